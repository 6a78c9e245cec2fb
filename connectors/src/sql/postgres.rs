use serde_json::Value;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Executor, Row, SqlSafeStr, Statement, TypeInfo};

use super::fetch::{Cells, Fetch, collect};

pub(super) const COLUMNS: &str = "SELECT CASE WHEN table_schema = current_schema() THEN table_name::text \
    ELSE table_schema || '.' || table_name END AS t, column_name::text AS c, data_type::text AS d \
    FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema') \
    ORDER BY 1, ordinal_position";

/// The zone that is set for the account or the database, the most exact setting first.
const ZONE_OF_THE_ACCOUNT: &str = "SELECT substr(setting, 10) FROM pg_db_role_setting, unnest(setconfig) AS setting \
    WHERE lower(setting) LIKE 'timezone=%' AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user)) \
    AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) \
    ORDER BY setrole <> 0 DESC, setdatabase <> 0 DESC LIMIT 1";
/// Only a superuser may read this by default.
const ZONE_OF_THE_SERVER: &str =
    "SELECT setting FROM pg_file_settings WHERE lower(name) = 'timezone' AND applied ORDER BY seqno DESC LIMIT 1";
/// `initdb` gives the server and its log the same zone.
const ZONE_OF_THE_LOG: &str = "SELECT current_setting('log_timezone')";

/// sqlx always asks for UTC, where `now()` and `current_date` may not be the service's, and the server then forgets its own
/// zone for this session. So that zone is looked up where it can have been set.
async fn use_the_servers_zone(options: &PgConnectOptions, connection: &mut PgConnection) -> sqlx::Result<()> {
    let mut settings = options.get_options().unwrap_or_default().split(' ').filter_map(|option| option.split_once('='));
    let mut zone = settings.rfind(|(name, _)| name.eq_ignore_ascii_case("timezone")).map(|(_, zone)| zone.to_owned());
    for place in [ZONE_OF_THE_ACCOUNT, ZONE_OF_THE_SERVER, ZONE_OF_THE_LOG] {
        if zone.is_none() {
            zone = sqlx::query_scalar(place).fetch_optional(&mut *connection).await.unwrap_or_default();
        }
    }
    sqlx::query("SELECT set_config('TimeZone', coalesce($1, 'UTC'), false)")
        .bind(zone)
        .execute(connection)
        .await
        .map(drop)
}

/// The server converts both ways, from text and to JSON, so that every type that it has works and stays exact.
pub(super) async fn fetch(
    options: &PgConnectOptions,
    fetch: Fetch<'_>,
    is_connected: &mut bool,
) -> sqlx::Result<Vec<Cells>> {
    let mut connection = options.connect().await?;
    *is_connected = true;
    use_the_servers_zone(options, &mut connection).await?;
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
        query = query.bind(fetch.as_text(fetch.values[first]));
    }
    let cell = |row: &PgRow, at| {
        row.try_get_unchecked::<Option<&str>, _>(at)?.map_or(Ok(Value::Null), |text| fetch.json(text))
    };
    collect(query.fetch(&mut connection), fetch.rows, cell).await
}
