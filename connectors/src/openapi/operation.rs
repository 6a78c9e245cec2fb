//! The operations of a document, and what each one declares.

use heck::ToSnakeCase;
use serde_json::Value;

use super::Document;
use super::names::members;

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

pub(super) struct Operation<'a> {
    pub method: String,
    pub path: &'a str,
    /// The path item, which has the parameters that its operations share.
    pub item: &'a Value,
    pub node: &'a Value,
}

pub(super) fn all<'a>(document: &'a Document, warnings: &mut Vec<Warning>) -> Vec<Operation<'a>> {
    let mut operations = Vec::new();
    for (path, item) in members(&document.root["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
        match document.resolve(item) {
            Ok(item) => {
                let usual = members(item).filter(|(method, _)| METHODS.contains(method));
                let listed = usual.chain(members(&item["additionalOperations"]));
                operations.extend(listed.map(|(method, node)| {
                    // The standard has no `$ref` here, but documents in several files use one.
                    Operation {
                        method: method.to_ascii_uppercase(),
                        path,
                        item,
                        node: document.resolve(node).unwrap_or(node),
                    }
                }));
            }
            Err(cause) => {
                warnings.push(Warning { skill: String::new(), message: format!("{path} is left out: {cause}") })
            }
        }
    }
    operations
}

impl<'a> Operation<'a> {
    pub fn name_by_id(&self) -> Option<String> {
        self.node["operationId"].as_str().map(ToSnakeCase::to_snake_case).filter(|name| !name.is_empty())
    }

    pub fn name_by_route(&self) -> String {
        format!("{} {}", self.method, self.path).to_snake_case()
    }

    /// A plan reaches only what the project configured, so this is never called.
    pub fn own_server(&self, document: &Document) -> Option<&'a str> {
        let own = self.node.get("servers").unwrap_or(&self.item["servers"])[0]["url"].as_str()?;
        document.root["servers"].as_array().into_iter().flatten().all(|server| server["url"] != own).then_some(own)
    }

    /// Swagger 2.0's `consumes` or `produces`.
    pub fn media_types(&self, document: &'a Document, key: &str) -> Vec<&'a str> {
        let declared = self.node.get(key).unwrap_or(&document.root[key]);
        declared.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// The 2xx responses, or else the default one.
    pub fn successes(&self) -> Vec<(&'a str, &'a Value)> {
        let with = |start| members(&self.node["responses"]).filter(|(status, _)| status.starts_with(start)).collect();
        Some(with("2")).filter(|found: &Vec<_>| !found.is_empty()).unwrap_or_else(|| with("default"))
    }
}

/// What kept an operation, or a part of it, from being read.
pub struct Warning {
    pub skill: String,
    pub message: String,
}
