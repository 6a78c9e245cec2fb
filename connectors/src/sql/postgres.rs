use serde_json::Value;
use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Executor, Row, SqlSafeStr, Statement, TypeInfo};

use super::database::{Cells, Fetch, as_text, collect};

pub(super) const COLUMNS: &str = "SELECT CASE WHEN table_schema = current_schema() THEN table_name::text \
    ELSE table_schema || '.' || table_name END AS t, column_name::text AS c, data_type::text AS d \
    FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema') \
    ORDER BY 1, ordinal_position";

/// The server converts both ways, from text and to JSON, so that every type that it has works and stays exact.
pub(super) async fn fetch(
    options: &PgConnectOptions,
    fetch: Fetch<'_>,
    is_connected: &mut bool,
) -> sqlx::Result<Vec<Cells>> {
    let mut connection = options.connect().await?;
    *is_connected = true;
    let milliseconds = fetch.timeout.as_millis().min(i32::MAX as u128);
    connection.execute(AssertSqlSafe(format!("BEGIN READ ONLY; SET LOCAL statement_timeout = {milliseconds}"))).await?;

    // A name that is used twice is one parameter, so either use can tell its type.
    let names = fetch.query.parameters();
    let firsts: Vec<_> = (0..names.len()).filter(|&at| !names[..at].contains(&names[at])).collect();
    let number = |at: usize| firsts.iter().position(|&first| names[first] == names[at]).unwrap_or_default();
    let described =
        connection.prepare(AssertSqlSafe(fetch.query.text(|at| format!("${}", number(at) + 1))).into_sql_str()).await?;
    let mut types = Vec::new();
    for parameter in described.parameters().and_then(|either| either.left()).unwrap_or_default() {
        let name = sqlx::query_scalar::<_, String>("SELECT format_type($1, -1)").bind(parameter.oid());
        types.push(name.fetch_one(&mut connection).await?);
    }

    let inner = fetch.query.text(|at| format!("(${}::text::{})", number(at) + 1, types[number(at)]));
    let (mut selected, mut aliases) = (Vec::new(), Vec::new());
    for (at, column) in described.columns().iter().enumerate() {
        let exact = match column.type_info().name() {
            "NUMERIC" => "::text",
            "NUMERIC[]" => "::text[]",
            _ => "",
        };
        selected.push(format!("to_json(c{at}{exact}) AS \"{}\"", column.name().replace('"', "\"\"")));
        aliases.push(format!("c{at}"));
    }
    let (selected, aliases, limit) = (selected.join(", "), aliases.join(", "), fetch.rows.min(i64::MAX as usize));
    let mut query =
        sqlx::query(AssertSqlSafe(format!("SELECT {selected} FROM ({inner}) AS result({aliases}) LIMIT {limit}")));
    for &first in &firsts {
        query = query.bind(as_text(fetch.values[first]));
    }
    let cell = |row: &PgRow, at| Ok(row.try_get::<Option<Value>, _>(at)?.unwrap_or_default());
    collect(query.fetch(&mut connection), fetch.rows, cell).await
}
