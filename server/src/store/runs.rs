//! A run and its events.

use serde_json::Value;
use skillflow_runner::Event;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use super::new_run::NewRun;
use super::{Store, results};
use crate::error::Result;

const EVENTS_AT_ONCE: u32 = 200;

#[derive(Clone, Copy)]
pub(crate) enum RunChange<'c> {
    Start(&'c NewRun),
    /// The last events, up to `run_finished`. They are stored with the end, so that whoever has read them finds the run ended.
    End(&'c [Value]),
    /// The run stopped without its last event, because its process died.
    Cut,
}

impl RunChange<'_> {
    pub(super) async fn write(
        self,
        id: &str,
        conversation: Option<&str>,
        database: &mut SqliteConnection,
    ) -> Result<()> {
        let query = match self {
            Self::Start(run) => {
                sqlx::query("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, NULL)")
                    .bind(id)
                    .bind(conversation)
                    .bind(&run.title)
                    .bind(&run.environment)
                    .bind(&run.by)
                    .bind(&run.started_at)
                    .bind(run.plans.iter().map(|plan| plan.cases as i64).sum::<i64>())
                    .bind(Json(&run.graph))
                    .execute(&mut *database)
                    .await?;
                return results::start(id, run, database).await;
            }
            Self::End(events) => {
                append(id, events, database).await?;
                let sql = "UPDATE runs SET (outcome, passed, duration_ms, owner)
                    = (coalesce(?1 ->> 'outcome', 'interrupted'), ?1 ->> 'passed', ?1 ->> 'duration_ms', NULL) WHERE id = ?2";
                sqlx::query(sql).bind(Json(events.last())).bind(id)
            }
            Self::Cut => sqlx::query("UPDATE runs SET outcome = 'interrupted', owner = NULL WHERE id = ?").bind(id),
        };
        query.execute(&mut *database).await?;
        results::end(id, database).await
    }
}

async fn append(run: &str, events: &[Value], database: &mut SqliteConnection) -> Result<()> {
    let sql = "INSERT INTO events SELECT ?1, key + 1 + (SELECT coalesce(max(number), 0) FROM events WHERE run = ?1), value FROM json_each(?2)";
    sqlx::query(sql).bind(run).bind(Json(events)).execute(&mut *database).await?;
    results::count(run, events, database).await
}

impl Store {
    /// Changes a run that belongs to no conversation. This process owns it from its start to its end.
    pub async fn change_run(&self, id: &str, change: RunChange<'_>) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        change.write(id, None, &mut transaction).await?;
        let owning = sqlx::query("UPDATE runs SET owner = ? WHERE id = ? AND outcome IS NULL");
        owning.bind(&self.owner.name).bind(id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Stores a run that has ended, unless another process has stored it already.
    pub async fn add_ended_run(&self, id: &str, run: &NewRun, events: &[Value]) -> Result<()> {
        let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
        if sqlx::query("SELECT 1 FROM runs WHERE id = ?").bind(id).fetch_optional(&mut *transaction).await?.is_none() {
            RunChange::Start(run).write(id, None, &mut transaction).await?;
            RunChange::End(events).write(id, None, &mut transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn set_strength(&self, run: &str, strength: &Value) -> Result<()> {
        let query = sqlx::query("UPDATE runs SET strength = ? WHERE id = ?").bind(Json(strength)).bind(run);
        Ok(query.execute(&self.pool).await.map(drop)?)
    }

    pub async fn append(&self, run: &str, events: &[Value]) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        append(run, events, &mut transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The next few events, each with its number, from 1. With `plan`, they are only those of the plan whose first case has
    /// that number.
    pub async fn events(&self, run: &str, after: u32, plan: Option<u32>) -> Result<Vec<(u32, String)>> {
        let sql = "SELECT number, data FROM events WHERE run = ?1 AND number > ?2 AND (?3 IS NULL OR data ->> 'number'
            BETWEEN ?3 AND (SELECT first_case + cases - 1 FROM results WHERE run = ?1 AND first_case = ?3)) ORDER BY number LIMIT ?4";
        Ok(sqlx::query_as(sql).bind(run).bind(after).bind(plan).bind(EVENTS_AT_ONCE).fetch_all(&self.pool).await?)
    }

    /// Gives each of the run's events to `take`, in order.
    pub async fn replay(&self, run: &str, mut take: impl FnMut(Event)) -> Result<()> {
        let mut after = 0;
        loop {
            let events = self.events(run, after, None).await?;
            let Some((last, _)) = events.last() else { return Ok(()) };
            after = *last;
            events.iter().filter_map(|(_, event)| serde_json::from_str(event).ok()).for_each(&mut take);
        }
    }

    /// The first events that tell of something other than a pass.
    pub async fn failures(&self, run: &str, limit: usize) -> Result<Vec<Value>> {
        let sql = "SELECT json_remove(data, '$.curls') FROM events WHERE run = ? AND data ->> 'event' != 'run_finished'
            AND data ->> 'outcome' NOT IN ('passed', 'skipped') ORDER BY number LIMIT ?";
        let events: Vec<Json<Value>> =
            sqlx::query_scalar(sql).bind(run).bind(limit as i64).fetch_all(&self.pool).await?;
        Ok(events.into_iter().map(|Json(event)| event).collect())
    }

    pub async fn has_ended(&self, run: &str) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT NOT EXISTS (SELECT 1 FROM runs WHERE id = ? AND outcome IS NULL)");
        Ok(query.bind(run).fetch_one(&self.pool).await?)
    }
}
