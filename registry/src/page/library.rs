use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Control;

/// One entry of a project's page library.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Page {
    pub version: u64,
    pub name: String,
    /// Other names that testers use for the page.
    pub aliases: Vec<String>,
    pub description: String,
    pub service: String,
    /// The page's path, with `{Entity}` for each value that an earlier step gives.
    pub path: String,
    /// Whether it is only shown to someone who is logged in.
    pub needs_login: bool,
    /// The arguments that capture it again.
    pub captured_with: serde_json::Value,
    pub controls: Vec<Control>,
    /// A JPEG, from the file beside it.
    #[serde(skip)]
    pub screenshot: Option<Arc<[u8]>>,
}

impl Page {
    /// Whether `path`, without its query, is that of this page.
    pub fn is_at(&self, path: &str) -> bool {
        fn segments(path: &str) -> Vec<&str> {
            path.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/').split('/').collect()
        }
        let (own, other) = (segments(&self.path), segments(path));
        own.len() == other.len() && own.iter().zip(other).all(|(own, other)| *own == other || crate::is_slot(own))
    }
}
