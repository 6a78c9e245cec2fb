//! `[databases]`, and the SQL skills on them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use skillflow_connectors::sql::{Database, SqlSkill};
use skillflow_registry::{Effect, Masker, Result, SkillSpec};

use crate::config::Config;
use crate::services::hide_password;
use crate::skills::{Draft, Rows, SkillSettings, chosen, put_field};

/// A step outlasts its query, whose own limit gives the better message.
const STEP_MARGIN: Duration = Duration::from_secs(5);

pub(crate) struct Databases(BTreeMap<String, Arc<Database>>);

impl Databases {
    pub fn new(config: &Config, masker: &mut Masker) -> Result<Self, String> {
        let mut databases = BTreeMap::new();
        for (name, settings) in &config.settings.databases {
            if config.settings.services.contains_key(name) {
                return Err(format!("`{name}` is both a service and a database; rename one"));
            }
            hide_password(&settings.url, masker);
            let database = Database::new(name, &settings.url, &config.folder());
            let mut database = database.map_err(|cause| format!("`databases.{name}.url` {cause}"))?;
            database.max_rows = settings.max_rows.unwrap_or(database.max_rows);
            database.timeout = settings.timeout.map_or(database.timeout, |time| time.0);
            databases.insert(name.clone(), Arc::new(database));
        }
        Ok(Self(databases))
    }

    /// `query_database`, where it is turned on. Only planning needs its tables, so a replay does not look them up.
    pub async fn open_ended(&self, config: &Config, with_tables: bool, warnings: &mut Vec<String>) -> Vec<Draft> {
        let mut skills = Vec::new();
        for (name, database) in self.0.iter().filter(|(name, _)| config.settings.databases[*name].query_database) {
            let tables = if with_tables { database.tables().await } else { Ok(Vec::new()) };
            let tables = tables.map_err(|error| warnings.push(format!("`query_database` knows no tables: {error}")));
            let mut skill = SqlSkill::open_ended(Arc::clone(database), &tables.unwrap_or_default());
            place(&mut skill.spec, name, database);
            skills.push(Draft::Sql(skill.into()));
        }
        skills
    }

    pub fn named_query(&self, mut spec: SkillSpec, sql: &str, settings: &SkillSettings) -> Result<Draft, String> {
        let key = format!("skills.{}", spec.name);
        let (name, database) = chosen(&self.0, &settings.database, &key, "database")?;
        let query = database.admit(sql).map_err(|refusal| format!("in `{key}.sql`: {refusal}"))?;
        if let Some(unused) = settings.inputs.keys().find(|input| !query.parameters().contains(input)) {
            return Err(format!(
                "`{key}.sql` does not use the input `{unused}`; write :{unused} in it, or remove the input"
            ));
        }
        for parameter in query.parameters().iter().filter(|name| !settings.inputs.contains_key(*name)) {
            put_field(&mut spec.inputs, parameter, json!({}), Some(true));
        }
        place(&mut spec, name, database);
        Ok(Draft::Sql(SqlSkill::named(spec, Arc::clone(database), query, settings.result == Some(Rows::Row)).into()))
    }

    pub async fn tables(&self) -> Vec<(&String, Result<Vec<String>>)> {
        let mut all = Vec::new();
        for (name, database) in &self.0 {
            all.push((name, database.tables().await));
        }
        all
    }
}

fn place(spec: &mut SkillSpec, name: &str, database: &Database) {
    spec.service = Some(name.to_owned());
    spec.effect = Effect::Read;
    spec.timeout = Some(database.timeout + STEP_MARGIN);
}
