use std::sync::Mutex;

use chrono::{FixedOffset, NaiveDate, NaiveDateTime};
use serde_json::Value;
use sqlx::mysql::types::MySqlTime;
use sqlx::mysql::{MySqlConnectOptions, MySqlConnection, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, Row, TypeInfo, ValueRef};

use super::fetch::{Cells, Fetch, bytes_as_text, collect};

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
    for (at, value) in fetch.values.iter().enumerate() {
        // Against a column of text, MySQL compares a number as a float, so that 7 equals '007' and long numbers equal their
        // neighbours. Text is compared exactly with a column of either kind.
        let integer = if fetch.query.is_matched(at) { None } else { value.as_i64() };
        let whole = integer.or(value.as_bool().map(i64::from));
        query = match whole {
            Some(whole) => query.bind(whole),
            None => query.bind(fetch.as_text(value)),
        };
    }
    let timestamps = Mutex::new(Vec::new());
    let read = |row: &MySqlRow, at| {
        if row.try_get_raw(at)?.type_info().name() == "TIMESTAMP" {
            timestamps.lock().into_iter().for_each(|mut columns| columns.push(at));
        }
        cell(row, at, &fetch)
    };
    let mut rows = collect(query.fetch(&mut connection), fetch.rows, read).await?;
    let timestamps = timestamps.into_inner().unwrap_or_default();
    for (_, (_, value)) in
        rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()).filter(|(at, _)| timestamps.contains(at))
    {
        if let Value::String(time) = value {
            *time += &offset_at(time, &mut connection).await?;
        }
    }
    Ok(rows)
}

/// A TIMESTAMP comes in the session's zone, whose offset depends on the date where there is daylight saving time.
async fn offset_at(time: &str, connection: &mut MySqlConnection) -> sqlx::Result<String> {
    let seconds =
        sqlx::query_scalar("SELECT CAST(TIMESTAMPDIFF(SECOND, '1970-01-01', ?) - FLOOR(UNIX_TIMESTAMP(?)) AS SIGNED)");
    let seconds: i64 = seconds.bind(time).bind(time).fetch_one(connection).await?;
    Ok(i32::try_from(seconds).ok().and_then(FixedOffset::east_opt).map(|offset| offset.to_string()).unwrap_or_default())
}

fn cell(row: &MySqlRow, at: usize, fetch: &Fetch) -> sqlx::Result<Value> {
    let raw = row.try_get_raw(at)?;
    Ok(match raw.type_info().name() {
        _ if raw.is_null() => Value::Null,
        // This is the name of any TINYINT(1), and only an unsigned one can be read as such.
        "BOOLEAN" if row.try_get::<u64, _>(at).is_ok() => row.try_get::<u64, _>(at)?.into(),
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
        "DATETIME" | "TIMESTAMP" => format!("{:?}", row.try_get_unchecked::<NaiveDateTime, _>(at)?).into(),
        "JSON" => fetch.json(row.try_get_unchecked(at)?)?,
        // Text, and DECIMAL, which comes as text. Text in a binary collation is reported as bytes.
        _ => {
            let bytes: &[u8] = row.try_get_unchecked(at)?;
            std::str::from_utf8(bytes).map_or_else(|_| bytes_as_text(bytes), Value::from)
        }
    })
}
