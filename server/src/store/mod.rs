//! The chat's SQLite database. What a method has written is on disk when it returns.

mod history;
mod new_run;
mod owners;
mod results;
mod runs;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::types::Json;
use sqlx::{SqlSafeStr, SqlitePool};

pub(crate) use self::history::RunFilter;
pub(crate) use self::new_run::{NewResult, NewRun};
use self::owners::Owner;
pub(crate) use self::runs::RunChange;
use crate::conversation::{Conversation, now};
use crate::error::{ChatError, Code, Result};

/// How long a query waits while another process writes to the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// The migrations, in order. Never change a migration that has been released.
const MIGRATIONS: [&str; 3] = [
    include_str!("../../migrations/1_conversations.sql"),
    include_str!("../../migrations/2_suites.sql"),
    include_str!("../../migrations/3_strength.sql"),
];

pub(crate) struct Store {
    /// Of one connection, so that only other processes can find the database busy.
    pool: SqlitePool,
    owner: Owner,
}

pub(crate) fn stale() -> ChatError {
    Code::Stale.because("the conversation has changed since that revision; look at it again")
}

impl Store {
    pub async fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("chat.sqlite");
        let failed = |cause: String, help: &str| {
            Code::Internal.because(format!("cannot open {}: {cause}{help}", path.display()))
        };
        let damaged = |cause: String| failed(cause, "; move it away to start afresh");
        let _alone = owners::take_turn(folder).map_err(|cause| failed(cause.to_string(), ""))?;
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .busy_timeout(BUSY_TIMEOUT)
            .pragma("secure_delete", "fast");
        let pool = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false).connect_with(options);
        let pool = pool.await.map_err(|cause| damaged(cause.to_string()))?;
        // A checkout with other line endings must give the same checksums.
        let migration = |(version, sql): (i64, &str)| {
            let sql = sqlx::AssertSqlSafe(sql.replace('\r', "")).into_sql_str();
            Migration::new(version, "".into(), MigrationType::Simple, sql, false)
        };
        match Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect()).run(&pool).await {
            Ok(()) => Ok(Self { pool, owner: Owner::new(folder).map_err(|cause| failed(cause.to_string(), ""))? }),
            Err(MigrateError::VersionMissing(_)) => {
                Err(failed("a newer skillflow wrote it".into(), "; upgrade this one"))
            }
            Err(other) => Err(damaged(other.to_string())),
        }
    }

    pub async fn find(&self, id: &str) -> Result<Option<Conversation>> {
        let query = sqlx::query_scalar("SELECT document FROM conversations WHERE id = ?").bind(id);
        Ok(query.fetch_optional(&self.pool).await?.map(|Json(conversation)| conversation))
    }

    /// Gives the stored conversations that have these ids, by id.
    pub async fn find_all(&self, ids: &[&str]) -> Result<HashMap<String, Conversation>> {
        let query =
            sqlx::query_as("SELECT id, document FROM conversations WHERE id IN (SELECT value FROM json_each(?))");
        let found: Vec<(String, Json<Conversation>)> = query.bind(Json(ids)).fetch_all(&self.pool).await?;
        Ok(found.into_iter().map(|(id, Json(conversation))| (id, conversation)).collect())
    }

    pub async fn conversation(&self, id: &str) -> Result<Conversation> {
        self.find(id)
            .await?
            .ok_or_else(|| Code::NotFound.because("there is no such conversation; it may have been deleted"))
    }

    /// Compare and swap: stores `conversation` as its next revision, together with the change of a run, unless
    /// another has done so first. Revision 0 is one that is not stored yet.
    pub async fn swap(&self, mut conversation: Conversation, run: Option<RunChange<'_>>) -> Result<Conversation> {
        conversation.revision += 1;
        let (document, version) = (json!(conversation).to_string(), conversation.version());
        let sql = match conversation.revision {
            1 => "INSERT OR IGNORE INTO conversations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
            _ => {
                "UPDATE conversations SET (revision, state, owner, title, updated_at, awaits_review, confidence, verdict, fields, document)
                 = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) WHERE id = ?1 AND revision = ?2 - 1"
            }
        };
        let query = sqlx::query(sql)
            .bind(&conversation.id)
            .bind(conversation.revision)
            .bind(json!(conversation.state()).as_str().map(str::to_owned))
            .bind(conversation.is_busy().then_some(&self.owner.name))
            .bind(conversation.title())
            .bind(now())
            .bind(conversation.awaits_review())
            .bind(version.and_then(|version| version.outline().confidence))
            .bind(conversation.verdict())
            .bind(Json(version.map_or(&[][..], |version| &version.fields)))
            .bind(document);
        let mut transaction = self.pool.begin().await?;
        if query.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(stale());
        }
        if let Some(run) = run {
            run.write(conversation.run.as_deref().unwrap_or_default(), Some(&conversation.id), &mut transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(conversation)
    }

    /// Whether no other process is at work on it.
    pub async fn is_own(&self, id: &str) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT NOT EXISTS (SELECT 1 FROM conversations WHERE id = ? AND owner != ?)");
        Ok(query.bind(id).bind(&self.owner.name).fetch_one(&self.pool).await?)
    }

    pub async fn delete(&self, conversation: &Conversation) -> Result<()> {
        let query = sqlx::query("DELETE FROM conversations WHERE id = ? AND revision = ?");
        let deleted = query.bind(&conversation.id).bind(conversation.revision).execute(&self.pool).await?;
        if deleted.rows_affected() == 0 { Err(stale()) } else { Ok(()) }
    }

    /// Deletes the conversations at rest that have not changed for so many days, and gives their ids. Runs of that age that
    /// belong to no conversation are deleted too.
    pub async fn expire(&self, days: u16) -> Result<Vec<String>> {
        let sql = "DELETE FROM runs WHERE conversation IS NULL AND owner IS NULL AND started_at < strftime('%FT%T', 'now', -? || ' days')";
        sqlx::query(sql).bind(days).execute(&self.pool).await?;
        let sql = "DELETE FROM conversations WHERE owner IS NULL AND updated_at < strftime('%FT%T', 'now', -? || ' days') RETURNING id";
        Ok(sqlx::query_scalar(sql).bind(days).fetch_all(&self.pool).await?)
    }

    /// The conversations that a process was planning or running when it died.
    pub async fn orphans(&self) -> Result<Vec<Conversation>> {
        let query = sqlx::query_as("SELECT owner, document FROM conversations WHERE owner IS NOT NULL AND owner != ?");
        let busy: Vec<(String, Json<Conversation>)> = query.bind(&self.owner.name).fetch_all(&self.pool).await?;
        let alive = self.living_owners()?;
        Ok(busy
            .into_iter()
            .filter(|(owner, _)| !alive.contains(owner))
            .map(|(_, Json(conversation))| conversation)
            .collect())
    }

    /// The runs of saved plans that a process was carrying out when it died.
    pub async fn orphaned_runs(&self) -> Result<Vec<String>> {
        let query = sqlx::query_as("SELECT owner, id FROM runs WHERE owner IS NOT NULL AND owner != ?");
        let busy: Vec<(String, String)> = query.bind(&self.owner.name).fetch_all(&self.pool).await?;
        let alive = self.living_owners()?;
        Ok(busy.into_iter().filter(|(owner, _)| !alive.contains(owner)).map(|(_, id)| id).collect())
    }

    fn living_owners(&self) -> Result<Vec<String>> {
        self.owner.others().map_err(|cause| Code::Internal.because(format!("cannot read the chat's folder: {cause}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn what_is_past_its_days_is_deleted_with_its_runs() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).await.unwrap();
        for (id, age, is_running) in
            [("old", "-31 days", false), ("recent", "-29 days", false), ("busy", "-31 days", true)]
        {
            let conversation =
                Conversation { id: id.into(), run: Some(id.into()), is_running, ..Conversation::default() };
            store.swap(conversation, Some(RunChange::Start(&NewRun::default()))).await.unwrap();
            store.append(id, &[json!({})]).await.unwrap();
            let aging = sqlx::query("UPDATE conversations SET updated_at = strftime('%FT%TZ', 'now', ?) WHERE id = ?");
            aging.bind(age).bind(id).execute(&store.pool).await.unwrap();
        }
        for (id, started_at) in [("old suite", "2001-01-01T00:00:00Z".into()), ("new suite", now())] {
            store.change_run(id, RunChange::Start(&NewRun { started_at, ..NewRun::default() })).await.unwrap();
            store.change_run(id, RunChange::Cut).await.unwrap();
        }
        assert_eq!(store.expire(30).await.unwrap(), ["old"]);
        let events =
            [store.events("old", 0, None).await.unwrap().len(), store.events("recent", 0, None).await.unwrap().len()];
        assert_eq!((store.runs(&RunFilter::default()).await.unwrap().len(), events), (3, [0, 1]));
        assert!(store.run("new suite").await.is_ok());
    }

    #[tokio::test]
    async fn a_database_of_a_later_release_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let later = sqlx::query("INSERT INTO _sqlx_migrations VALUES (999, '', '2030-01-01', true, x'00', 0)");
        later.execute(&Store::open(folder.path()).await.unwrap().pool).await.unwrap();
        assert!(Store::open(folder.path()).await.err().unwrap().message.contains("a newer skillflow wrote it"));
    }
}
