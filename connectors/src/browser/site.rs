//! Where a service's pages are.

use std::time::Duration;

use url::{Origin, Url};

use super::Launch;

pub struct Site {
    pub service: String,
    /// Paths are under it.
    pub url: Url,
    pub token_place: Option<TokenPlace>,
    /// The origins of all the project's services. A step never uses a page of any other origin.
    pub origins: Vec<Origin>,
    /// How long a step waits for an element, or for an assert to pass.
    pub wait: Duration,
    pub launch: Launch,
}

/// Where its pages keep a login's token.
pub enum TokenPlace {
    Cookie(String),
    LocalStorage(String),
}

impl Site {
    pub(super) fn url_of(&self, path: &str) -> Result<Url, String> {
        let url = Url::parse(&format!("{}/{}", self.base(), path.strip_prefix('/').unwrap_or(path))).ok();
        let is_a_host = path.starts_with("//") || path.contains('\\') || Url::parse(path).is_ok();
        url.filter(|url| !is_a_host && self.path_of(url.as_str()).is_some()).ok_or_else(|| {
            format!("`path` must stay on the service `{}`; write a path such as /login, with no host", self.service)
        })
    }

    /// The URL's path and query, or `None` if the URL is not on this site.
    pub(super) fn path_of(&self, url: &str) -> Option<String> {
        let rest = url.strip_prefix(self.base()).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))?;
        let (path, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
        Some(format!(
            "/{}{query}",
            percent_encoding::percent_decode_str(path.trim_start_matches('/')).decode_utf8_lossy()
        ))
    }

    pub(super) fn may_be_used(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.origins.contains(&url.origin()))
    }

    fn base(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }
}
