//! `init`: the first files of a project. None that exists is overwritten.

mod credentials;
mod download;
mod login;
mod openapi;
mod origin;
mod payments;
mod probe;
mod rust;

use std::path::{Path, PathBuf};

pub use self::openapi::{Api, UNKNOWN_HOST, openapi, relative, service_name};
pub(crate) use self::payments::takes_payment;
pub use self::rust::rust;
use crate::config::{FILE_BYTES, FILE_NAME};
use crate::{ModelChoice, Options, ProjectError, model, output_file, read_text};

/// What `init` has done, for showing to the user.
#[derive(Default)]
pub struct Started {
    pub written: Vec<PathBuf>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    /// The user's next steps, in order.
    pub next: Vec<String>,
}

impl Started {
    fn write(&mut self, path: PathBuf, content: impl AsRef<[u8]>) -> Result<(), ProjectError> {
        output_file::save(&path, content.as_ref())?;
        self.written.push(path);
        Ok(())
    }
}

/// How to choose a model whose key is in the environment, unless the user has chosen one already.
pub fn model_suggestion(options: &Options) -> Option<String> {
    let text = read_text(config_path(options.config.as_deref()), FILE_BYTES).ok();
    let table = text.and_then(|text| text.parse::<toml::Table>().ok());
    let has_table = table.is_some_and(|table| table.contains_key("model"));
    let is_chosen = has_table || options.model.is_some() || !matches!(ModelChoice::from_environment(), Ok(None));
    if is_chosen { None } else { model::suggestion() }
}

/// The file to write. By default it is in this folder, even if a folder above has a configuration.
fn config_path(chosen: Option<&Path>) -> &Path {
    chosen.unwrap_or(Path::new(FILE_NAME))
}

/// Text from a document, as a TOML value that means just that text.
fn quoted(text: &str) -> String {
    serde_json::json!(text.replace("${", "$${")).to_string()
}
