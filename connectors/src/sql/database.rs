//! A configured database, and the limits on what is fetched from it.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde_json::{Map, Value};
use skillflow_registry::{Context, Error, ErrorKind, Result};

use sqlx::mysql::MySqlConnectOptions;
use sqlx::postgres::PgConnectOptions;

use super::fetch::{Cells, Fetch};
use super::query::{Dialect, Query};
use super::{mysql, postgres, sqlite};

const DEFAULT_MAX_ROWS: usize = 50;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The server stops a query a little after its step has failed, so that the step never sees a result cut short.
const SERVER_GRACE: Duration = Duration::from_millis(500);
const MAX_COLUMNS_TOLD: usize = 2_000;

pub struct Database {
    pub max_rows: usize,
    pub timeout: Duration,
    pub(super) dialect: Dialect,
    name: String,
    address: Address,
}

enum Address {
    Postgres(Box<PgConnectOptions>),
    MySql(Box<MySqlConnectOptions>),
    Sqlite(PathBuf),
}

impl Database {
    /// A SQLite file is relative to `folder`.
    pub fn new(name: &str, url: &str, folder: &Path) -> Result<Self, String> {
        let unreadable = |_| "is not a valid URL; percent-encode any /, ? or # in its password".to_owned();
        let (dialect, address) = match url.split_once(':').unwrap_or_default() {
            // Other drivers read these, and this one would pass them over.
            ("postgres" | "postgresql", rest)
                if rest.split(['?', '&']).skip(1).any(|pair| pair.to_lowercase().contains("schema=")) =>
            {
                return Err("names a schema in a way that has no effect; write ?options[search_path]=NAME".into());
            }
            ("postgres" | "postgresql", _) => {
                (Dialect::Postgres, Address::Postgres(PgConnectOptions::from_str(url).map_err(unreadable)?.into()))
            }
            ("mysql" | "mariadb", _) => {
                // By default sqlx changes what `||` means, and puts the session in UTC, where NOW() may not be the service's.
                let options = MySqlConnectOptions::from_str(url).map_err(unreadable)?.pipes_as_concat(false);
                let options = if url.contains("timezone=") || url.contains("time-zone=") {
                    options
                } else {
                    options.timezone(None)
                };
                (Dialect::MySql, Address::MySql(options.into()))
            }
            ("sqlite", path) => {
                (Dialect::Sqlite, Address::Sqlite(folder.join(path.strip_prefix("//").unwrap_or(path))))
            }
            _ => return Err("must start with postgres://, mysql:// or sqlite:".into()),
        };
        Ok(Self { max_rows: DEFAULT_MAX_ROWS, timeout: DEFAULT_TIMEOUT, dialect, name: name.to_owned(), address })
    }

    pub fn admit(&self, sql: &str) -> Result<Query, String> {
        Query::admit(sql, self.dialect)
    }

    /// Each table as `name(column type, …)`.
    pub async fn tables(&self) -> Result<Vec<String>> {
        let query = self.admit(match self.dialect {
            Dialect::Postgres => postgres::COLUMNS,
            Dialect::MySql => mysql::COLUMNS,
            Dialect::Sqlite => sqlite::COLUMNS,
        });
        let rows = self.run(&query.map_err(Error::msg)?, Vec::new(), MAX_COLUMNS_TOLD, None).await?;
        let text = |row: &Cells, at: usize| row[at].1.as_str().unwrap_or_default().to_owned();
        let table = |columns: &[Cells]| {
            let listed: Vec<_> = columns.iter().map(|row| format!("{} {}", text(row, 1), text(row, 2))).collect();
            format!("{}({})", text(&columns[0], 0), listed.join(", "))
        };
        Ok(rows.chunk_by(|one, next| one[0] == next[0]).map(table).collect())
    }

    /// The whole result or an error: any assert on a part of it could pass because of the cut.
    pub(super) async fn fetch<'a>(
        &self,
        cx: &Context,
        query: &'a Query,
        value: impl Fn(&str) -> Option<&'a Value>,
    ) -> Result<Vec<Map<String, Value>>> {
        let bound = |name: &String| {
            value(name).ok_or_else(|| Error::msg(format!("the SQL has :{name}, but `params` has no `{name}`")))
        };
        let values = query.parameters().iter().map(bound).collect::<Result<_>>()?;
        let (query, values) = query.spread(values).map_err(Error::msg)?;
        let rows = self.run(&query, values, self.max_rows.saturating_add(1), Some(cx)).await?;
        if rows.len() > self.max_rows {
            return Err(Error::msg(format!(
                "the result was cut at {} rows, so nothing is checked against it; narrow the query, count in SQL, or raise `databases.{}.max_rows`",
                self.max_rows, self.name
            )));
        }
        let keyed = |cells: Cells| {
            let mut row = Map::new();
            for (name, value) in cells {
                if row.insert(name.clone(), value).is_some() {
                    return Err(Error::msg(format!("two columns are called `{name}`; rename one with AS")));
                }
            }
            Ok(row)
        };
        rows.into_iter().map(keyed).collect()
    }

    /// On a connection of its own, so that nothing that one query sets can reach the next.
    async fn run(&self, query: &Query, values: Vec<&Value>, rows: usize, cx: Option<&Context>) -> Result<Vec<Cells>> {
        let (name, fetch) =
            (&self.name, Fetch { query, values, rows, timeout: self.timeout.saturating_add(SERVER_GRACE), cx });
        let mut is_connected = false;
        let fetched = tokio::time::timeout(self.timeout, async {
            match &self.address {
                Address::Postgres(options) => postgres::fetch(options, fetch, &mut is_connected).await,
                Address::MySql(options) => mysql::fetch(options, fetch, &mut is_connected).await,
                Address::Sqlite(path) => sqlite::fetch(path, fetch, &mut is_connected).await,
            }
        });
        let (fetched, limit) = (fetched.await, self.timeout);
        let (kind, message) = match fetched {
            Ok(Ok(rows)) => return Ok(rows),
            Ok(Err(sqlx::Error::Database(error))) if is_connected => {
                (ErrorKind::Other, format!("refused the query: {}", error.message()))
            }
            Ok(Err(sqlx::Error::Database(error))) => (
                ErrorKind::Misconfigured,
                format!("cannot be opened: {}; check `databases.{name}.url`", error.message()),
            ),
            Ok(Err(error @ sqlx::Error::ColumnDecode { .. })) => {
                (ErrorKind::Other, format!("gave a value that cannot be read: {error}; cast it to text"))
            }
            Ok(Err(error)) => (ErrorKind::Unreachable, format!("cannot be reached: {error}")),
            Err(_) if is_connected => (
                ErrorKind::Other,
                format!("took over {limit:?}; narrow the query, or raise `databases.{name}.timeout`"),
            ),
            Err(_) => (ErrorKind::Unreachable, format!("did not answer within {limit:?}")),
        };
        Err(Error::new(kind, format!("the database `{name}` {message}")))
    }
}
