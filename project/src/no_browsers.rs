//! `browser = true` in a program that was built without it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use skillflow_registry::{Service, Skill};

use crate::config::Config;

const TURN_ON: &str =
    r#"this program was built without browser steps; add features = ["browser"] to `skillflow` in Cargo.toml"#;

pub(crate) fn skills(config: &Config, _: &HashMap<String, Service>) -> Result<[Vec<Arc<dyn Skill>>; 2], String> {
    let mut services = config.settings.services.values();
    let has_pages = services.any(|own| {
        own.browser || [&own.pages_url, &own.token_cookie, &own.token_storage].iter().any(|key| key.is_some())
    });
    if has_pages { Err(TURN_ON.into()) } else { Ok(Default::default()) }
}

pub(crate) fn program(_: &Config) -> Result<PathBuf, String> {
    Err(TURN_ON.into())
}
