use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::Control;
use crate::Masker;

/// A page as it was when a case failed, or was captured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    pub service: String,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    pub url: String,
    pub path: String,
    pub title: String,
    /// A JPEG in base64. Empty where the browser gave none.
    pub screenshot: String,
    pub console: Vec<String>,
    pub requests: Vec<PageRequest>,
    pub controls: Vec<Control>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PageRequest {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    /// Why it did not end well.
    pub error: Option<String>,
}

/// Something that has a page open for a case, such as a browser tab.
#[async_trait]
pub trait Witness: Send + Sync {
    /// Describes the page, with any secrets hidden in the screenshot.
    async fn snapshot(&self, masker: &Masker) -> Option<Snapshot>;
}

impl Snapshot {
    pub fn mask(&mut self, masker: &Masker) {
        let requests = self.requests.iter_mut().flat_map(|one| std::iter::once(&mut one.url).chain(&mut one.error));
        let controls = self.controls.iter_mut();
        let controls = controls
            .flat_map(|one| [&mut one.name, &mut one.within, &mut one.link].into_iter().chain(&mut one.options));
        let own = [&mut self.url, &mut self.path, &mut self.title].into_iter().chain(&mut self.console);
        own.chain(requests).chain(controls).for_each(|text| masker.mask_text(text));
    }
}
