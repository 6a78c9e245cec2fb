//! A run and its events.

use serde_json::Value;
use skillflow_runner::RunReport;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use super::Store;
use crate::conversation::{Conversation, now};
use crate::refusal::Result;

const EVENTS_AT_ONCE: u32 = 200;

#[derive(Clone)]
pub(crate) struct NewRun {
    pub digest: String,
    pub environment: Option<String>,
    pub by: String,
    pub cases: usize,
    pub graph: Vec<Value>,
}

/// Of the run that its conversation names.
#[derive(Clone)]
pub(crate) enum RunChange<'c> {
    Start(NewRun),
    /// With its last events, so that whoever has read those finds the conversation at rest.
    End(&'c RunReport, &'c [Value]),
    /// Its process died.
    Cut,
}

impl RunChange<'_> {
    pub(super) async fn write(self, conversation: &Conversation, database: &mut SqliteConnection) -> Result<()> {
        let id = conversation.run.as_deref().unwrap_or_default();
        let query = match self {
            Self::Start(NewRun { digest, environment, by, cases, graph }) => {
                let title = conversation.file.clone().filter(|_| conversation.is_saved).unwrap_or(conversation.title());
                sqlx::query("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)")
                    .bind(id)
                    .bind(&conversation.id)
                    .bind(title)
                    .bind(digest)
                    .bind(environment)
                    .bind(by)
                    .bind(now())
                    .bind(cases as i64)
                    .bind(Json(graph))
            }
            Self::End(report, events) => {
                append(id, events, database).await?;
                sqlx::query("UPDATE runs SET outcome = ? ->> '$', passed = ?, duration_ms = ? WHERE id = ?")
                    .bind(Json(report.outcome))
                    .bind(report.passed as i64)
                    .bind(report.duration_ms)
                    .bind(id)
            }
            Self::Cut => sqlx::query("UPDATE runs SET outcome = 'interrupted' WHERE id = ?").bind(id),
        };
        Ok(query.execute(database).await.map(drop)?)
    }
}

async fn append(run: &str, events: &[Value], database: &mut SqliteConnection) -> Result<()> {
    let sql = "INSERT INTO events SELECT ?1, key + 1 + (SELECT coalesce(max(number), 0) FROM events WHERE run = ?1), value FROM json_each(?2)";
    Ok(sqlx::query(sql).bind(run).bind(Json(events)).execute(database).await.map(drop)?)
}

impl Store {
    pub async fn append(&self, run: &str, events: &[Value]) -> Result<()> {
        append(run, events, &mut *self.pool.acquire().await?).await
    }

    /// The next few, each with its number, from 1.
    pub async fn events(&self, run: &str, after: u32) -> Result<Vec<(u32, String)>> {
        let query =
            sqlx::query_as("SELECT number, data FROM events WHERE run = ? AND number > ? ORDER BY number LIMIT ?");
        Ok(query.bind(run).bind(after).bind(EVENTS_AT_ONCE).fetch_all(&self.pool).await?)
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
