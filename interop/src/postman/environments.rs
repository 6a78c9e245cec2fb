//! The values that a collection's variables have when its run starts.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use skillflow_registry::{JsonType, is_secret_name};

use super::script::{Level, Run};
use crate::draft::Table;
use crate::term::{Kind, Term, Variable};

/// The files beside the collections.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// Each with its name. The first is the default.
    pub environments: Vec<(String, Value)>,
    pub globals: Vec<Value>,
    pub tables: Vec<Table>,
}

/// The variables of a list of `{key, value}`, each with whether it is a secret.
fn entries(list: &Value) -> BTreeMap<&str, (&Value, bool)> {
    let entries =
        list.as_array().into_iter().flatten().filter(|own| own["enabled"] != false && own["disabled"] != true);
    entries
        .filter_map(|entry| {
            let name = entry["key"].as_str().or(entry["id"].as_str())?;
            Some((name, (&entry["value"], entry["type"] == "secret" || is_secret_name(name))))
        })
        .collect()
}

impl Surroundings {
    pub(super) fn define_variables(&self, collection: &Value, run: &mut Run) {
        let (own, globals) = (
            entries(&collection["variable"]),
            BTreeMap::from_iter(self.globals.iter().flat_map(|own| entries(&own["values"]))),
        );
        for (level, variables) in [(Level::Collection, &own), (Level::Global, &globals)] {
            variables.iter().for_each(|(name, entry)| define(run, level, name, vec![Some(*entry)]));
        }
        let environments = Vec::from_iter(self.environments.iter().map(|(_, own)| entries(&own["values"])));
        for name in BTreeSet::from_iter(environments.iter().flat_map(BTreeMap::keys)) {
            let values = environments.iter().map(|one| one.get(name).or(own.get(name)).or(globals.get(name)).copied());
            define(run, Level::Environment, name, values.collect());
        }
        let mut columns = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, cell) in self.tables.iter().flat_map(|table| &table.rows).flatten() {
            columns.entry(name).or_default().insert(if cell.is_number() {
                "number"
            } else {
                JsonType::of(cell).name()
            });
            if let Some(text) = cell.as_str()
                && is_secret_name(name)
            {
                run.draft.secrets.push(text.to_owned());
            }
        }
        for (name, types) in columns {
            let only_type = if types.len() == 1 { types.first().copied() } else { None };
            let column = Kind::Column(name.clone(), only_type);
            run.define(Level::Data, name, Term::leaf(column));
        }
    }
}

fn define(run: &mut Run, level: Level, name: &str, entries: Vec<Option<(&Value, bool)>>) {
    let is_secret = entries.iter().flatten().any(|(_, is_secret)| *is_secret);
    // Postman exports a secret as empty text.
    let is_given = |value: &&Value| !(value.is_null() || is_secret && *value == "");
    let mut values = Vec::from_iter(entries.iter().map(|entry| Some((*entry)?.0).filter(is_given).cloned()));
    run.draft.secrets.extend(
        values
            .iter()
            .flatten()
            .filter_map(Value::as_str)
            .filter(|own| is_secret && !own.contains("{{"))
            .map(str::to_owned),
    );
    if values.iter().all(|value| *value == values[0]) {
        values.truncate(1);
    }
    match &values[..] {
        [None] => {}
        [Some(value)] if value == "" || value.is_array() || value.is_object() => {
            run.define(level, name, value.clone().into())
        }
        _ => run.define(level, name, Term::leaf(Kind::Variable(Variable { name: name.into(), values, is_secret }))),
    }
}
