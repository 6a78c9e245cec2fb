//! A page as evidence: its picture, console, requests and controls.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use skillflow_registry::page::{Control, Snapshot, Witness};
use skillflow_registry::{Masker, Result, is_secret_name, plain};

use super::tab::Tab;
use super::tree::{Node, Tree};

/// A page may be stuck in a script.
const PATIENCE: Duration = Duration::from_secs(10);

#[async_trait]
impl Witness for Tab {
    async fn snapshot(&self, masker: &Masker) -> Option<Snapshot> {
        let (path, mut masker) = (self.path(), masker.clone());
        let mut snapshot = {
            let activity = self.activity();
            activity.secrets.iter().for_each(|secret| masker.add_value(secret));
            Snapshot {
                service: self.site.service.clone(),
                identity: self.identity.clone(),
                url: activity.url.clone(),
                path,
                console: activity.console.iter().cloned().collect(),
                requests: activity.requests.iter().map(|(_, request)| request.clone()).collect(),
                ..Snapshot::default()
            }
        };
        let _ = tokio::time::timeout(PATIENCE, self.depict(&mut snapshot, &masker)).await;
        snapshot.mask(&masker);
        Some(snapshot)
    }
}

impl Tab {
    async fn depict(&self, snapshot: &mut Snapshot, masker: &Masker) -> Result<()> {
        // A page that is on its way answers nothing.
        self.page.send("Page.stopLoading", json!({})).await?;
        let tree = self.tree().await?;
        snapshot.title = tree.0.first().map(|root| root.name.clone()).unwrap_or_default();
        snapshot.controls = self.controls(&tree);
        let shows_a_secret = |node: &&Node| {
            let holds_a_value =
                ["textbox", "definition", "cell", "status"].contains(&node.role.as_str()) && !node.labels.is_empty();
            [&node.name, &node.value].iter().any(|text| !masker.find(text).is_empty())
                || holds_a_value && is_secret_name(&node.name)
        };
        for node in tree.0.iter().skip(1).filter(shows_a_secret).filter(|node| !node.element.is_null()) {
            self.on(&node.element, "hide", "").await?;
        }
        let picture = self.page.send("Page.captureScreenshot", json!({"format": "jpeg", "quality": 70})).await?;
        snapshot.screenshot = plain(&picture["data"]);
        Ok(())
    }

    fn controls(&self, tree: &Tree) -> Vec<Control> {
        let (mut controls, mut forms) = (tree.controls().map(|at| tree.control(at)).collect::<Vec<_>>(), Vec::new());
        for control in &mut controls {
            control.link = self.site.path_of(&control.link).unwrap_or_default();
            forms.extend(control.form.filter(|form| !forms.contains(form)));
            control.form = forms.iter().position(|form| Some(*form) == control.form).map(|at| at + 1);
        }
        controls
    }
}
