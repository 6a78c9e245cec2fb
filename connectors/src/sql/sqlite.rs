use std::path::Path;
use std::time::Instant;

use serde_json::Value;
use sqlx::sqlite::{SqliteConnectOptions, SqliteRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Row, TypeInfo, ValueRef};

use super::fetch::{Cells, Fetch, bytes_as_text, collect};

pub(super) const COLUMNS: &str = "SELECT t.name AS t, c.name AS c, c.type AS d FROM sqlite_master AS t, \
    pragma_table_info(t.name) AS c WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite_%' ORDER BY 1, c.cid";

const INSTRUCTIONS_BETWEEN_CHECKS: i32 = 10_000;

pub(super) async fn fetch(path: &Path, fetch: Fetch<'_>, is_connected: &mut bool) -> sqlx::Result<Vec<Cells>> {
    let mut connection = SqliteConnectOptions::new().filename(path).read_only(true).connect().await?;
    *is_connected = true;
    let (started, timeout) = (Instant::now(), fetch.timeout);
    connection
        .lock_handle()
        .await?
        .set_progress_handler(INSTRUCTIONS_BETWEEN_CHECKS, move || started.elapsed() < timeout);

    let mut query = sqlx::query(AssertSqlSafe(fetch.query.text(|_| "?".into())));
    for &value in &fetch.values {
        query = match (value.as_i64().or(value.as_bool().map(i64::from)), value.as_f64()) {
            (Some(whole), _) => query.bind(whole),
            (None, Some(fraction)) => query.bind(fraction),
            _ => query.bind(fetch.as_text(value)),
        };
    }
    collect(query.fetch(&mut connection), fetch.rows, cell).await
}

fn cell(row: &SqliteRow, at: usize) -> sqlx::Result<Value> {
    let raw = row.try_get_raw(at)?;
    Ok(match raw.type_info().name() {
        _ if raw.is_null() => Value::Null,
        "INTEGER" => row.try_get::<i64, _>(at)?.into(),
        "REAL" => row.try_get::<f64, _>(at)?.into(),
        "BLOB" => bytes_as_text(row.try_get(at)?),
        _ => row.try_get::<String, _>(at)?.into(),
    })
}
