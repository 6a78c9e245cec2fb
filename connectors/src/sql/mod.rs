//! Read-only SQL as skills. A parser admits the statement, and the database runs it unable to write.

mod database;
mod fetch;
mod mysql;
mod postgres;
mod query;
mod sqlite;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use skillflow_registry::{Context, Error, Result, Skill, SkillSpec};

pub use self::database::Database;
pub use self::query::Query;

pub struct SqlSkill {
    pub spec: SkillSpec,
    database: Arc<Database>,
    /// The skill's query. It is `None` for `query_database`, where each step gives its own.
    query: Option<Query>,
    /// Whether the output is the only row, and not a list of rows.
    one_row: bool,
}

impl SqlSkill {
    /// The output of `spec` describes a row.
    pub fn named(mut spec: SkillSpec, database: Arc<Database>, query: Query, one_row: bool) -> Self {
        if !one_row {
            spec.outputs = Self::list_of(spec.outputs);
        }
        Self { spec, database, query: Some(query), one_row }
    }

    /// `query_database`. `tables` is what a planner is told of the database.
    pub fn open_ended(database: Arc<Database>, tables: &[String]) -> Self {
        let mut spec = SkillSpec::default();
        spec.name = "query_database".into();
        spec.description = format!("Query the database with one read-only {} SELECT.", database.dialect);
        spec.description.extend(tables.iter().map(|table| format!("\n{table}")));
        let literal = "write :name in the SQL, and give the value under `params`";
        spec.inputs = json!({"type": "object", "required": ["sql"], "additionalProperties": false, "properties": {
            "sql": {"type": "string", "description": "One SELECT, with :name for each value.", "x-literal": literal},
            "params": {"type": "object", "description": "The value of each :name.", "x-binds": "sql"},
        }});
        spec.outputs = Self::list_of(json!({"type": "object"}));
        Self { spec, database, query: None, one_row: false }
    }

    /// The schema of an output whose rows have the schema `row`.
    fn list_of(row: Value) -> Value {
        json!({"type": "object", "required": ["rows", "count"], "properties": {
            "rows": {"type": "array", "items": row},
            "count": {"type": "integer", "description": "The number of rows."},
            "value": {"description": "The only cell, where there is one row of one column."},
        }})
    }

    /// A declared column that the result lacks would satisfy `absent`, and a filter on it would match nothing.
    fn check_columns(&self, rows: &[Map<String, Value>]) -> Result<()> {
        let output = self.spec.output();
        let row = if self.one_row { Some(output) } else { output.member("rows").and_then(|rows| rows.item()) };
        let declared = row.map(|row| row.fields()).unwrap_or_default();
        let missing =
            rows.first().and_then(|row| Some((row, declared.iter().find(|column| !row.contains_key(column.name))?)));
        missing.map_or(Ok(()), |(row, column)| {
            let found: Vec<_> = row.keys().map(String::as_str).collect();
            Err(Error::msg(format!("the result has no column `{}`; it has {}", column.name, found.join(", "))))
        })
    }
}

#[async_trait]
impl Skill for SqlSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    fn objection(&self, input: &str, value: &Value) -> Option<String> {
        if self.query.is_none() && input == "sql" { self.database.admit(value.as_str()?).err() } else { None }
    }

    async fn call(&self, cx: &Context, inputs: Map<String, Value>) -> Result<Value> {
        let mut rows = match &self.query {
            // An optional input that is left out is NULL.
            Some(query) => {
                self.database.fetch(cx, query, |name| Some(inputs.get(name).unwrap_or(&Value::Null))).await?
            }
            None => {
                let sql = inputs.get("sql").and_then(Value::as_str).unwrap_or_default();
                let (query, given) = (self.database.admit(sql).map_err(Error::msg)?, inputs.get("params"));
                let mut names = given.and_then(Value::as_object).into_iter().flat_map(Map::keys);
                if let Some(name) = names.find(|name| !query.parameters().contains(name)) {
                    return Err(Error::msg(format!("`params` has `{name}`, but the SQL has no :{name}")));
                }
                self.database.fetch(cx, &query, |name| given?.get(name)).await?
            }
        };
        self.check_columns(&rows)?;
        match (self.one_row, rows.as_slice()) {
            (true, [_]) => Ok(rows.remove(0).into()),
            (true, _) => Err(Error::msg(format!("the query must find one row, and found {}", rows.len()))),
            (false, [row]) if row.len() == 1 => Ok(json!({"rows": rows, "count": 1, "value": row.values().next()})),
            (false, _) => Ok(json!({"rows": rows, "count": rows.len()})),
        }
    }
}
