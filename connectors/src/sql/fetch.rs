//! What the drivers of all the databases share: the statement to run, and how its rows are collected.

use std::time::Duration;

use futures_util::{Stream, StreamExt, TryStreamExt};
use serde_json::Value;
use skillflow_registry::{Context, plain};
use sqlx::{Column, Row};

use super::query::Query;

/// One statement to run.
pub(super) struct Fetch<'a> {
    pub query: &'a Query,
    pub values: Vec<&'a Value>,
    pub rows: usize,
    pub timeout: Duration,
    /// The step's call, which knows how the numbers are written.
    pub cx: Option<&'a Context>,
}

impl Fetch<'_> {
    /// An object goes as JSON.
    pub fn as_text(&self, value: &Value) -> Option<String> {
        (!value.is_null()).then(|| self.cx.map_or_else(|| plain(value), |cx| cx.terms.spellings.plain(value)))
    }

    /// Reads a cell that holds JSON.
    pub fn json(&self, text: &str) -> sqlx::Result<Value> {
        self.cx.inspect(|cx| cx.note_numbers(text));
        text.parse().map_err(|error: serde_json::Error| sqlx::Error::Decode(error.into()))
    }
}

pub(super) type Cells = Vec<(String, Value)>;

/// Reads no more of `rows` than `most`.
pub(super) async fn collect<R: Row>(
    rows: impl Stream<Item = sqlx::Result<R>>,
    most: usize,
    cell: impl Fn(&R, usize) -> sqlx::Result<Value>,
) -> sqlx::Result<Vec<Cells>> {
    let cells =
        |row: R| row.columns().iter().map(|one| Ok((one.name().to_owned(), cell(&row, one.ordinal())?))).collect();
    rows.take(most).map(|row| cells(row?)).try_collect().await
}

/// Writes bytes as PostgreSQL does, as `\x` and hexadecimal digits.
pub(super) fn bytes_as_text(bytes: &[u8]) -> Value {
    format!("\\x{}", hex::encode(bytes)).into()
}
