//! Lists and figures. Each query gives JSON as `openapi.yaml` describes it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::types::Json;

use super::Store;
use crate::error::{Code, Result};
use crate::limits;

const PAGE: u32 = 100;

/// Which runs to list.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunFilter {
    offset: u32,
    /// Words that must all be found, in any order.
    query: String,
    outcome: Option<Ending>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Passed,
    NotPassed,
    Running,
}

/// Whether the plan of the row `result` is flaky: its last 10 decided runs, with this text and in this environment, went from
/// pass to failure, or back, twice or more. Once is a bug or its fix.
macro_rules! is_flaky {
    () => {
        "(SELECT coalesce(sum(flipped), 0) >= 2 FROM (
            SELECT (outcome = 'passed') != lag(outcome = 'passed') OVER (ORDER BY started_at) AS flipped FROM (
                SELECT outcome, started_at FROM results WHERE plan = result.plan AND environment IS result.environment
                    AND version = result.version AND ended = cases AND outcome IN ('passed', 'failed')
                ORDER BY started_at DESC LIMIT 10)))"
    };
}

/// The outcomes of that plan's last 10 runs up to this one, the oldest first.
macro_rules! trend {
    () => {
        "json((SELECT json_group_array(outcome ORDER BY started_at) FROM (
            SELECT outcome, started_at FROM results WHERE plan = result.plan AND environment IS result.environment
                AND started_at <= result.started_at AND ended = cases AND outcome != 'not_run'
            ORDER BY started_at DESC LIMIT 10)))"
    };
}

macro_rules! result {
    () => {
        concat!(
            "json_object('run', run, 'plan', first_case, 'name', name, 'file', file, 'started_at', started_at, 'cases', cases,
                'ended', ended, 'passed', passed, 'cause', cause, 'duration_ms', duration_ms,
                'outcome', CASE WHEN ended = cases THEN outcome WHEN has_started THEN 'running' ELSE 'waiting' END,
                'flaky', json(iif(", is_flaky!(), ", 'true', 'false')), 'trend', ", trend!(), ")"
        )
    };
}

/// A run of one plan has that plan's name, flakiness and trend.
macro_rules! select_runs {
    ($more:literal, $rest:literal) => {
        concat!(
            "SELECT json_object('id', id, 'conversation', conversation, 'title', title, 'name', coalesce(result.name, title),
                'env', runs.environment, 'by', started_by, 'started_at', runs.started_at, 'cases', runs.cases,
                'plans', (SELECT count() FROM results WHERE run = id), 'outcome', coalesce(runs.outcome, 'running'),
                'names', json((SELECT json_group_array(name) FROM (
                    SELECT name FROM results WHERE run = id ORDER BY outcome IS NOT 'failed', first_case LIMIT 3))),
                'ended', (SELECT coalesce(sum(ended), 0) FROM results WHERE run = id), 'passed', runs.passed,
                'duration_ms', runs.duration_ms, 'flaky', json(iif(", is_flaky!(), ", 'true', 'false')), 'trend', ", trend!(), $more, ")
            FROM runs LEFT JOIN results AS result ON result.run = id AND result.first_case = 0 AND result.cases = runs.cases ",
            $rest
        )
    };
}

/// The words of a query, in the lower case that SQLite knows.
fn words(query: &str) -> Result<Json<Vec<String>>> {
    limits::check_query(query)?;
    Ok(Json(query.split_whitespace().map(str::to_ascii_lowercase).collect()))
}

fn values(rows: Vec<Json<Value>>) -> Vec<Value> {
    rows.into_iter().map(|Json(row)| row).collect()
}

impl Store {
    async fn one(&self, sql: &'static str) -> Result<Value> {
        Ok(sqlx::query_scalar::<_, Json<Value>>(sql).fetch_one(&self.pool).await?.0)
    }

    /// Lists the conversations whose titles have all the words of `query`.
    pub async fn conversations(&self, query: &str, offset: u32) -> Result<Vec<Value>> {
        let sql = "SELECT json_object('id', conversations.id, 'title', title, 'state', state, 'updated_at', updated_at) FROM conversations
            WHERE NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(lower(title), value)) ORDER BY updated_at DESC LIMIT ? OFFSET ?";
        Ok(values(sqlx::query_scalar(sql).bind(words(query)?).bind(PAGE).bind(offset).fetch_all(&self.pool).await?))
    }

    pub async fn awaiting_review(&self) -> Result<Vec<Value>> {
        let sql =
            "SELECT json_object('conversation', id, 'title', title, 'confidence', confidence, 'reason', 'unsaved')
            FROM conversations WHERE awaits_review ORDER BY updated_at DESC LIMIT ?";
        Ok(values(sqlx::query_scalar(sql).bind(PAGE).fetch_all(&self.pool).await?))
    }

    pub async fn runs(&self, filter: &RunFilter) -> Result<Vec<Value>> {
        let sql = select_runs!(
            "",
            "WHERE (?1 IS NULL OR ?1 = CASE WHEN runs.outcome IS NULL THEN 'running' WHEN runs.outcome = 'passed' THEN 'passed' ELSE 'not_passed' END)
                AND NOT EXISTS (SELECT 1 FROM json_each(?2) AS word
                    WHERE NOT instr(lower(concat_ws(' ', title, started_by, runs.environment)), word.value)
                    AND NOT EXISTS (SELECT 1 FROM results WHERE run = runs.id AND instr(lower(concat_ws(' ', name, file)), word.value)))
            ORDER BY runs.started_at DESC LIMIT ?3 OFFSET ?4"
        );
        let query = sqlx::query_scalar(sql)
            .bind(json!(filter.outcome).as_str().map(str::to_owned))
            .bind(words(&filter.query)?)
            .bind(PAGE)
            .bind(filter.offset);
        Ok(values(query.fetch_all(&self.pool).await?))
    }

    pub async fn run(&self, id: &str) -> Result<Value> {
        let sql = select_runs!(", 'graph', json(graph), 'strength', json(strength)", "WHERE id = ?");
        let run = sqlx::query_scalar(sql).bind(id).fetch_optional(&self.pool).await?;
        run.map(|Json(run)| run).ok_or_else(|| Code::NotFound.because("there is no such run; it may have been deleted"))
    }

    /// How each plan of the run did, in the order of the run.
    pub async fn results(&self, run: &str) -> Result<Vec<Value>> {
        let sql = concat!("SELECT ", result!(), " FROM results AS result WHERE run = ? ORDER BY first_case");
        Ok(values(sqlx::query_scalar(sql).bind(run).fetch_all(&self.pool).await?))
    }

    /// The latest result in this environment of each of the saved plans that has one, with the `version` of its text.
    pub async fn last_results(&self, files: &[&str], environment: Option<&str>) -> Result<Vec<Value>> {
        let sql = concat!(
            "SELECT json_set(",
            result!(),
            ", '$.version', version) FROM results AS result WHERE rowid IN (SELECT (
                SELECT rowid FROM results WHERE plan = wanted.value AND environment IS ?2 AND file IS NOT NULL
                    AND ended = cases AND outcome != 'not_run' ORDER BY started_at DESC LIMIT 1) FROM json_each(?1) AS wanted)"
        );
        Ok(values(sqlx::query_scalar(sql).bind(Json(files)).bind(environment).fetch_all(&self.pool).await?))
    }

    pub async fn figures(&self) -> Result<Value> {
        let mut planning = self
            .one(
                "SELECT json_object('right_first_time', count() FILTER (WHERE verdict = 'right_first_time'),
                    'confirmed', count() FILTER (WHERE verdict = 'confirmed'),
                    'corrected', count() FILTER (WHERE verdict = 'corrected'),
                    'unused', count() FILTER (WHERE verdict = 'unused')) FROM conversations",
            )
            .await?;
        planning["sources"] = self
            .one(
                "SELECT json_group_array(json_object('source', source, 'values', total, 'corrected', corrected)) FROM (
                    SELECT value ->> '$.first.source' AS source, count() AS total,
                        sum(value ->> 'pointer' IS NULL OR value -> 'value' != value -> '$.first.value') AS corrected
                    FROM conversations, json_each(fields) WHERE verdict != 'unused' AND source IS NOT NULL
                    GROUP BY source ORDER BY total DESC)",
            )
            .await?;
        let running = self.one(concat!(
            "SELECT json_object('flaky_plans', (SELECT count() FROM (
                    SELECT plan, environment, version, max(started_at) FROM results GROUP BY plan, environment) AS result WHERE ",
            is_flaky!(),
            "),
                'mean_duration_ms', (SELECT avg(duration_ms) FROM runs),
                'outcomes', json((SELECT json_group_object(outcome, total)
                    FROM (SELECT outcome, count() AS total FROM runs WHERE outcome IS NOT NULL GROUP BY outcome ORDER BY total DESC))))"
        ));
        Ok(json!({"planning": planning, "running": running.await?}))
    }
}
