//! Lists and figures. Each query gives JSON as `openapi.yaml` describes it.

use serde_json::{Value, json};
use sqlx::types::Json;

use super::Store;
use crate::refusal::{Code, Result};

const PAGE: u32 = 100;

/// A plan is flaky in an environment where its last 10 decided runs went from pass to failure, or back, twice or more.
/// Once is a bug or its fix.
macro_rules! with_flaky {
    ($($query:expr),+) => {
        concat!(
            "WITH decided AS (
                SELECT digest, row_number() OVER latest AS age,
                    (outcome = 'passed') != lag(outcome = 'passed') OVER latest AS flipped
                FROM runs WHERE outcome IN ('passed', 'failed') WINDOW latest AS (PARTITION BY digest ORDER BY started_at DESC)
            ), flaky AS (SELECT digest FROM decided WHERE age <= 10 GROUP BY digest HAVING sum(flipped) >= 2) ",
            $($query),+
        )
    };
}

macro_rules! run {
    () => {
        "json_object('id', id, 'conversation', conversation, 'title', title, 'env', environment, 'by', started_by,
            'started_at', started_at, 'cases', cases, 'outcome', coalesce(outcome, 'running'), 'passed', passed,
            'duration_ms', duration_ms, 'flaky', json(iif(digest IN flaky, 'true', 'false')))"
    };
}

impl Store {
    async fn page(&self, sql: &'static str, offset: u32) -> Result<Vec<Value>> {
        let rows: Vec<Json<Value>> = sqlx::query_scalar(sql).bind(PAGE).bind(offset).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|Json(row)| row).collect())
    }

    async fn one(&self, sql: &'static str) -> Result<Value> {
        Ok(sqlx::query_scalar::<_, Json<Value>>(sql).fetch_one(&self.pool).await?.0)
    }

    pub async fn conversations(&self, offset: u32) -> Result<Vec<Value>> {
        let sql = "SELECT json_object('id', id, 'title', title, 'state', state, 'updated_at', updated_at)
            FROM conversations ORDER BY updated_at DESC LIMIT ? OFFSET ?";
        self.page(sql, offset).await
    }

    pub async fn awaiting_review(&self) -> Result<Vec<Value>> {
        let sql = "SELECT json_object('conversation', id, 'title', title, 'confidence', confidence)
            FROM conversations WHERE awaits_review ORDER BY updated_at DESC LIMIT ? OFFSET ?";
        self.page(sql, 0).await
    }

    pub async fn runs(&self, offset: u32) -> Result<Vec<Value>> {
        self.page(with_flaky!("SELECT ", run!(), " FROM runs ORDER BY started_at DESC LIMIT ? OFFSET ?"), offset).await
    }

    pub async fn run(&self, id: &str) -> Result<Value> {
        let sql = with_flaky!("SELECT json_set(", run!(), ", '$.graph', json(graph)) FROM runs WHERE id = ?");
        let run = sqlx::query_scalar(sql).bind(id).fetch_optional(&self.pool).await?;
        run.map(|Json(run)| run).ok_or_else(|| Code::NotFound.because("there is no such run; it may have been deleted"))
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
        let running = self.one(with_flaky!(
            "SELECT json_object('flaky_plans', (SELECT count() FROM flaky),
                'mean_duration_ms', (SELECT avg(duration_ms) FROM runs),
                'outcomes', json((SELECT json_group_object(outcome, total)
                    FROM (SELECT outcome, count() AS total FROM runs WHERE outcome IS NOT NULL GROUP BY outcome ORDER BY total DESC))))"
        ));
        Ok(json!({"planning": planning, "running": running.await?}))
    }
}
