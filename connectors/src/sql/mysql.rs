use chrono::{NaiveDate, NaiveDateTime};
use serde_json::Value;
use sqlx::mysql::types::MySqlTime;
use sqlx::mysql::{MySqlConnectOptions, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, Row, TypeInfo, ValueRef};

use super::database::{Cells, Fetch, as_text, bytes_as_text, collect};

pub(super) const COLUMNS: &str = "SELECT CAST(table_name AS CHAR) AS t, CAST(column_name AS CHAR) AS c, \
    CAST(column_type AS CHAR) AS d FROM information_schema.columns WHERE table_schema = DATABASE() \
    ORDER BY 1, ordinal_position";

pub(super) async fn fetch(
    options: &MySqlConnectOptions,
    fetch: Fetch<'_>,
    is_connected: &mut bool,
) -> sqlx::Result<Vec<Cells>> {
    let mut connection = options.connect().await?;
    *is_connected = true;
    let version: String = sqlx::query_scalar("SELECT VERSION()").fetch_one(&mut connection).await?;
    let time_limit = match version.contains("MariaDB") {
        true => format!("max_statement_time = {}", fetch.timeout.as_secs_f64()),
        false => format!("max_execution_time = {}", fetch.timeout.as_millis()),
    };
    // The server's own limits on rows and on GROUP_CONCAT cut without an error.
    let uncut = format!("sql_select_limit = {}, group_concat_max_len = {}", fetch.rows, u32::MAX);
    connection.execute(AssertSqlSafe(format!("SET SESSION {time_limit}, {uncut}"))).await?;
    connection.execute("START TRANSACTION READ ONLY").await?;

    let mut query = sqlx::query(AssertSqlSafe(fetch.query.text(|_| "?".into())));
    for value in fetch.values {
        query = match value.as_i64().or(value.as_bool().map(i64::from)) {
            Some(whole) => query.bind(whole),
            None => query.bind(as_text(value)),
        };
    }
    collect(query.fetch(&mut connection), fetch.rows, cell).await
}

fn cell(row: &MySqlRow, at: usize) -> sqlx::Result<Value> {
    let raw = row.try_get_raw(at)?;
    let time = |zone| row.try_get_unchecked(at).map(|time: NaiveDateTime| format!("{time:?}{zone}").into());
    Ok(match raw.type_info().name() {
        _ if raw.is_null() => Value::Null,
        "BOOLEAN" | "TINYINT" | "SMALLINT" | "MEDIUMINT" | "INT" | "BIGINT" => {
            row.try_get_unchecked::<i64, _>(at)?.into()
        }
        name if name.ends_with("UNSIGNED") || ["BIT", "YEAR"].contains(&name) => {
            row.try_get_unchecked::<u64, _>(at)?.into()
        }
        // Widened directly, 0.1 would be 0.10000000149.
        "FLOAT" => row.try_get::<f32, _>(at)?.to_string().parse::<f64>().ok().into(),
        "DOUBLE" => row.try_get::<f64, _>(at)?.into(),
        "DATE" => row.try_get::<NaiveDate, _>(at)?.to_string().into(),
        "TIME" => row.try_get::<MySqlTime, _>(at)?.to_string().into(),
        "DATETIME" => time("")?,
        // sqlx sets the session's zone to UTC.
        "TIMESTAMP" => time("+00:00")?,
        "JSON" => row.try_get(at)?,
        // Text, and DECIMAL, which comes as text. Text in a binary collation is reported as bytes.
        _ => {
            let bytes: &[u8] = row.try_get_unchecked(at)?;
            std::str::from_utf8(bytes).map_or_else(|_| bytes_as_text(bytes), Value::from)
        }
    })
}
