//! Schemas that the skills of one document share.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::SkillSpec;

impl SkillSpec {
    /// `schema`, the skill's inputs or outputs, with the shared definitions that it needs.
    pub fn standalone(&self, schema: &Value) -> Value {
        let Some(shared) = &self.definitions else { return schema.clone() };
        let (mut needed, mut seen, mut open) = (Map::new(), HashSet::new(), vec![schema]);
        while let Some(node) = open.pop() {
            let name = node.get("$ref").and_then(|to| to.as_str()?.strip_prefix("#/$defs/"));
            if let Some(name) = name.filter(|name| seen.insert(*name)) {
                needed.insert(name.to_owned(), shared["$defs"][name].clone());
                open.push(&shared["$defs"][name]);
            }
            open.extend(
                node.as_object().into_iter().flat_map(Map::values).chain(node.as_array().into_iter().flatten()),
            );
        }
        let mut schema = schema.clone();
        if !needed.is_empty() {
            schema["$defs"] = needed.into();
        }
        schema
    }
}
