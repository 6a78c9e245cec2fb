//! The OpenAPI documents that an Arazzo document names, and their operations. None is ever downloaded.

use std::path::Path;

use serde_json::Value;
use skillflow_connectors::openapi::Document;

use crate::draft::ApiDocument;
use crate::names::identifier;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub(super) struct Source {
    /// Its name in the Arazzo document.
    name: String,
    pub about: ApiDocument,
    document: Document,
}

pub(super) struct Operation<'s> {
    /// The position of its source.
    pub source: usize,
    pub method: &'static str,
    pub path: &'s str,
    pub definition: &'s Value,
}

/// `known` are the documents that the project has already.
pub(super) fn read(arazzo: &Value, path: &Path, known: &[ApiDocument]) -> Result<Vec<Source>, String> {
    let mut sources = Vec::new();
    for description in
        arazzo["sourceDescriptions"].as_array().into_iter().flatten().filter(|own| own["type"] != "arazzo")
    {
        let [name, url] = ["name", "url"].map(|key| description[key].as_str().unwrap_or_default());
        let (service, url) = (
            heck::AsSnakeCase(identifier(name, "api")).to_string(),
            percent_encoding::percent_decode_str(url).decode_utf8_lossy(),
        );
        let beside = path.with_file_name(if url.contains("://") {
            url.rsplit('/').next().unwrap_or_default()
        } else {
            url.trim_start_matches("./")
        });
        let is_the_same = |own: &&ApiDocument| {
            beside.is_file()
                && beside.metadata().ok().map(|own| own.len()) == own.file.metadata().ok().map(|own| own.len())
                && std::fs::read(&beside).ok() == std::fs::read(&own.file).ok()
        };
        let stand_in = || match known {
            [only] if !beside.is_file() => Some(only),
            _ => known.iter().find(|own| own.service == service || own.service == name),
        };
        let (service, file) = match known.iter().find(is_the_same).or_else(stand_in) {
            Some(own) => (own.service.clone(), own.file.clone()),
            None if beside.is_file() => (service, beside),
            None => {
                return Err(format!(
                    "its source `{name}` is not on this machine, and import downloads nothing; save that document as {}, or add it with `skillflow init --openapi`",
                    beside.display()
                ));
            }
        };
        let document =
            Document::read(&file).map_err(|fault| format!("its source {} cannot be read: {fault}", file.display()))?;
        sources.push(Source {
            name: name.to_owned(),
            about: ApiDocument { service, file, server: document.server() },
            document,
        });
    }
    Ok(sources)
}

/// The operation that a step names by `operationId` or `operationPath`.
pub(super) fn operation<'s>(sources: &'s [Source], step: &Value) -> Option<Operation<'s>> {
    let named = step["operationId"].as_str().or(step["operationPath"].as_str())?;
    let pointer =
        named.split_once("#/paths/").map(|(_, own)| percent_encoding::percent_decode_str(own).decode_utf8_lossy());
    let pointer = pointer.map(|own| own.replace("~1", "/").replace("~0", "~"));
    sources.iter().enumerate().find_map(|(at, source)| {
        let id = match named.trim_start_matches('{').strip_prefix("$sourceDescriptions.") {
            Some(rest) => rest.strip_prefix(source.name.as_str())?.strip_prefix('.')?,
            None => named,
        };
        source.document.root["paths"].as_object()?.iter().find_map(|(path, item)| {
            let item = source.document.resolve(item).ok()?;
            let is_it = |method: &&str| match &pointer {
                Some(pointer) => {
                    item[method].is_object() && (pointer == path || *pointer == format!("{path}/{method}"))
                }
                // Published documents spell an id with other capitals than its operation has.
                None => item[method]["operationId"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(id)),
            };
            METHODS.into_iter().find(is_it).map(|method| Operation {
                source: at,
                method,
                path,
                definition: &item[method],
            })
        })
    })
}
