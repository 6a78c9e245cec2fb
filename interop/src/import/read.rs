//! Tells the files of an import apart by what they hold, and reads each into a draft.

use std::path::{Path, PathBuf};

use serde_json::Value;
use skillflow_connectors::openapi::parse_document;
use skillflow_project::{ProjectError, read_text};
use url::Url;

use crate::draft::{ApiDocument, Draft};
use crate::postman::{self, Surroundings};
use crate::{arazzo, traffic};

const MOST_BYTES: usize = 128 << 20;
const KINDS: &str = "import takes a Postman collection (v2.0 or v2.1) with its environments and data files, a HAR file, \
    curl commands, or an Arazzo document";

fn unreadable(path: &Path, fault: String) -> ProjectError {
    ProjectError::Read { path: path.to_owned(), cause: std::io::Error::other(fault) }
}

/// `shop` for `shop.postman_collection.json`.
fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').find(|part| !part.is_empty()).unwrap_or_default().to_owned()
}

/// `hosts` are the addresses of the user's services, and `documents` their OpenAPI documents.
pub(super) fn drafts(files: &[PathBuf], hosts: &[Url], documents: &[ApiDocument]) -> Result<Vec<Draft>, ProjectError> {
    let (mut drafts, mut collections, mut surroundings) = (Vec::new(), Vec::new(), Surroundings::default());
    for path in files {
        let (text, name) = (read_text(path, MOST_BYTES)?, stem(path));
        let mut read = || {
            if path.extension().is_some_and(|own| own.eq_ignore_ascii_case("csv")) {
                return postman::data::from_csv(&name, &text).map(|table| surroundings.tables.push(table));
            } else if traffic::curl::is_a_command(&text) {
                return traffic::curl::read(&text)
                    .and_then(|sent| traffic::draft(&name, sent, hosts))
                    .map(|own| drafts.push(own));
            }
            let mut document = match text.trim_start().starts_with('[') {
                true => serde_json::from_str(&text).map_err(|error| format!("it is not valid JSON: {error}"))?,
                false if text.trim_start().starts_with('<') => return Err(format!("it is a web page or XML; {KINDS}")),
                false => parse_document(text.as_bytes())?,
            };
            // Postman's own API wraps what it exports.
            if let Some(inner) = ["collection", "environment"].into_iter().find(|key| document[key].is_object()) {
                document = document[inner].take();
            }
            match document {
                Value::Array(rows) => surroundings.tables.push(postman::data::from_json(&name, rows)?),
                own if own.get("item").is_some() => collections.push((path, own)),
                own if own["_postman_variable_scope"] == "globals" => surroundings.globals.push(own),
                own if own["values"].is_array() => {
                    surroundings.environments.push((own["name"].as_str().unwrap_or(&name).to_owned(), own))
                }
                own if own.get("log").is_some() => {
                    drafts.push(traffic::draft(&name, traffic::har::read(&own)?, hosts)?)
                }
                own if own.get("arazzo").is_some() => drafts.push(arazzo::read(&own, path, documents)?),
                own if own["requests"].is_array() => {
                    return Err("it is a Postman collection of version 1; export it as v2.1".into());
                }
                own if own.get("openapi").or(own.get("swagger")).is_some() => {
                    return Err("it is an OpenAPI document; use `skillflow init --openapi FILE`".into());
                }
                _ => return Err(format!("it is of no known kind; {KINDS}")),
            }
            Ok(())
        };
        read().map_err(|fault| unreadable(path, fault))?;
    }
    let has_surroundings = surroundings.environments.len() + surroundings.globals.len() + surroundings.tables.len() > 0;
    if collections.is_empty() && has_surroundings {
        return Err(ProjectError::Usage(
            "an environment or a data file belongs to a Postman collection; name that file too".into(),
        ));
    }
    for (path, collection) in collections {
        drafts.push(postman::read(&collection, &stem(path), &surroundings).map_err(|fault| unreadable(path, fault))?);
    }
    Ok(drafts)
}
