//! How each plan of a run did, counted as the run's events are stored.

use serde_json::Value;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use super::new_run::NewRun;
use crate::error::Result;

/// A plan's outcome is that of its case which stands last in this list.
const OUTCOMES: [&str; 9] = [
    "skipped",
    "passed",
    "not_run",
    "needs_review",
    "unreachable",
    "unknown",
    "interrupted",
    "misconfigured",
    "failed",
];

pub(super) async fn start(id: &str, run: &NewRun, database: &mut SqliteConnection) -> Result<()> {
    let sql = "INSERT INTO results (run, first_case, cases, name, file, plan, version, environment, started_at)
        SELECT ?, sum(value ->> 'cases') OVER (ORDER BY key) - (value ->> 'cases'), value ->> 'cases', value ->> 'name',
            value ->> 'file', value ->> 'plan', value ->> 'version', ?, ? FROM json_each(?)";
    let query = sqlx::query(sql).bind(id).bind(&run.environment).bind(&run.started_at).bind(Json(&run.plans));
    Ok(query.execute(database).await.map(drop)?)
}

pub(super) async fn count(run: &str, events: &[Value], database: &mut SqliteConnection) -> Result<()> {
    for event in events {
        let outcome = match event["event"].as_str() {
            Some("case_started") => None,
            Some("case_finished") => event["outcome"].as_str(),
            Some("case_skipped") if event["skip"].is_null() => Some("not_run"),
            Some("case_skipped") => Some("skipped"),
            _ => continue,
        };
        let milder = OUTCOMES.iter().take_while(|own| outcome.is_some_and(|outcome| outcome != **own));
        let sql =
            "UPDATE results SET has_started = 1, ended = ended + (?3 IS NOT NULL), passed = passed + (?3 IS 'passed'),
                duration_ms = duration_ms + ?4,
                cause = iif(outcome IS NULL OR outcome IN (SELECT value FROM json_each(?6)), ?5, cause),
                outcome = iif(outcome IS NULL OR outcome IN (SELECT value FROM json_each(?6)), ?3, outcome)
            WHERE run = ?1 AND first_case = (SELECT max(first_case) FROM results WHERE run = ?1 AND first_case <= ?2)";
        sqlx::query(sql)
            .bind(run)
            .bind(event["number"].as_i64())
            .bind(outcome)
            .bind(event["duration_ms"].as_f64().unwrap_or_default())
            .bind(event["cause"].as_str().or(event["skip"].as_str()))
            .bind(Json(Vec::from_iter(milder)))
            .execute(&mut *database)
            .await?;
    }
    Ok(())
}

/// Settles the plans whose cases the run did not get through. A failure among the cases that did end stays a failure.
pub(super) async fn end(run: &str, database: &mut SqliteConnection) -> Result<()> {
    let sql = "UPDATE results SET ended = cases,
        outcome = CASE WHEN outcome = 'failed' THEN outcome WHEN has_started THEN 'interrupted' ELSE 'not_run' END
        WHERE run = ? AND ended < cases";
    Ok(sqlx::query(sql).bind(run).execute(database).await.map(drop)?)
}
