//! The OpenAPI documents to which an exported Arazzo document refers. Skills with no document get a small one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use skillflow_connectors::openapi::Document;
use skillflow_project::Project;
use skillflow_project::init::relative;

use super::flow::Call;
use crate::names::identifier;

pub(super) struct Sources<'s> {
    project: &'s Project,
    settings: &'s Value,
    /// The Arazzo document's own file.
    output: &'s Path,
    documents: HashMap<String, Option<(PathBuf, Document)>>,
    /// The URL of each source that is used, by its name.
    used: IndexMap<String, String>,
    /// The documents to write beside the output.
    pub made: BTreeMap<PathBuf, Value>,
}

impl<'s> Sources<'s> {
    pub fn new(project: &'s Project, settings: &'s Value, output: &'s Path) -> Self {
        Self { project, settings, output, documents: HashMap::new(), used: IndexMap::new(), made: BTreeMap::new() }
    }

    /// The key and the value by which a step names its operation.
    pub fn operation(&mut self, call: &Call, step: &Map<String, Value>) -> (&'static str, String) {
        let document = self.documents.entry(call.service.clone()).or_insert_with(|| {
            let file = self.project.folder().join(self.settings["services"][&call.service]["openapi"].as_str()?);
            Document::read(&file).ok().map(|document| (file, document))
        });
        let (method, name) = (call.method.to_lowercase(), identifier(&call.service, "api"));
        let defined = document.as_ref().and_then(|(file, own)| {
            Some((
                file.clone(),
                own.resolve(&own.root["paths"][&call.route]).ok()?.get(&method)?["operationId"].clone(),
            ))
        });
        let name = if defined.is_none() && document.is_some() { format!("{name}_skills") } else { name };
        let (file, id) = defined.unwrap_or_else(|| self.made_operation(&name, call, step));
        self.used.insert(name.clone(), relative(&file, self.output).replace(' ', "%20"));
        match id.as_str().filter(|id| id.chars().all(|own| own.is_alphanumeric() || "_-".contains(own))) {
            Some(id) => ("operationId", format!("$sourceDescriptions.{name}.{id}")),
            None => (
                "operationPath",
                format!(
                    "{{$sourceDescriptions.{name}.url}}#/paths/{}/{method}",
                    call.route.replace('~', "~0").replace('/', "~1")
                ),
            ),
        }
    }

    fn made_operation(&mut self, name: &str, call: &Call, step: &Map<String, Value>) -> (PathBuf, Value) {
        let stem = self.output.file_name().unwrap_or_default().to_string_lossy();
        let file =
            self.output.with_file_name(format!("{}.{name}.openapi.json", stem.split('.').next().unwrap_or_default()));
        let new = || json!({"openapi": "3.1.0", "info": {"title": call.service, "version": "1"}, "servers": [{"url": call.base_url}], "paths": {}});
        let paths = &mut self.made.entry(file.clone()).or_insert_with(new)["paths"];
        let id = format!(
            "{}_{}",
            call.id,
            paths.as_object().into_iter().flatten().filter_map(|(_, own)| own.as_object()).map(Map::len).sum::<usize>()
                + 1
        );
        let operation = &mut paths[if call.route.is_empty() { "/" } else { &call.route }][call.method.to_lowercase()];
        if operation.is_null() {
            *operation = json!({"operationId": id, "parameters": [], "responses": {"default": {"description": "Any response."}}});
        }
        for own in
            step.get("parameters").and_then(Value::as_array).into_iter().flatten().filter(|own| own["in"] != "header")
        {
            let parameter =
                json!({"name": own["name"], "in": own["in"], "required": own["in"] == "path", "schema": {}});
            operation["parameters"]
                .as_array_mut()
                .filter(|all| !all.contains(&parameter))
                .into_iter()
                .for_each(|all| all.push(parameter.clone()));
        }
        if call.body.is_some() {
            operation["requestBody"]["content"][call.content_type()] = json!({"schema": {}});
        }
        (file, operation["operationId"].clone())
    }

    pub fn descriptions(&self) -> Value {
        self.used.iter().map(|(name, url)| json!({"name": name, "url": url, "type": "openapi"})).collect()
    }
}
