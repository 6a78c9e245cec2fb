//! The browser skills of the services that have pages.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use skillflow_connectors::browser::{BrowserSkill, Launch, Site, TokenPlace};
use skillflow_registry::{Service, Skill};

use crate::config::Config;
use crate::services::base_url;

const WAIT: Duration = Duration::from_secs(5);

/// Those of the configured services, and those of the demo shop, which is the service that is not configured.
pub(crate) fn skills(config: &Config, services: &HashMap<String, Service>) -> Result<[Vec<Arc<dyn Skill>>; 2], String> {
    let mut origins: Vec<_> = services.values().map(|service| service.base_url.origin()).collect();
    let mut sites = Vec::new();
    for (name, service) in services {
        let Some(settings) = config.settings.services.get(name) else {
            sites.push((name, service.base_url.clone(), Some(TokenPlace::Cookie("session".into()))));
            continue;
        };
        let token_place = match (&settings.token_cookie, &settings.token_storage) {
            (Some(_), Some(_)) => {
                return Err(format!("`services.{name}` has both `token_cookie` and `token_storage`; keep one"));
            }
            (cookie, key) => cookie.clone().map(TokenPlace::Cookie).or(key.clone().map(TokenPlace::LocalStorage)),
        };
        let url =
            settings.pages_url.as_ref().map(|url| base_url(url, &format!("services.{name}.pages_url"))).transpose()?;
        if settings.browser {
            origins.extend(url.iter().map(url::Url::origin));
            sites.push((name, url.unwrap_or(service.base_url.clone()), token_place));
        } else if url.is_some() || token_place.is_some() {
            return Err(format!("`services.{name}` has settings for its pages; add `browser = true`"));
        }
    }
    let mut skills = [Vec::new(), Vec::new()];
    for (name, url, token_place) in sites {
        let (origins, wait) = (origins.clone(), config.settings.browser.wait.map_or(WAIT, |time| time.0));
        let site = Site { service: name.clone(), url, token_place, origins, wait, launch: launch(config) };
        let is_the_demo = !config.settings.services.contains_key(name);
        skills[usize::from(is_the_demo)].extend(BrowserSkill::all(site).map(|skill| Arc::new(skill) as _));
    }
    Ok(skills)
}

pub(crate) fn program(config: &Config) -> Result<PathBuf, String> {
    launch(config).locate()
}

fn launch(config: &Config) -> Launch {
    let settings = &config.settings.browser;
    Launch {
        program: settings.program.clone(),
        arguments: settings.arguments.clone(),
        is_shown: settings.show,
        folder: config.folder(),
    }
}
