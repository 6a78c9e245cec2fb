//! `--demo`: the shop on a free port, and its skills.

mod updates;

use std::collections::HashMap;
use std::sync::Arc;

use skillflow_registry::page::Page;
use skillflow_registry::{FunctionSkill, Service, Skill};
use tokio::net::TcpListener;

use crate::ProjectError;

pub(crate) fn is_demo_skill(skill: &FunctionSkill) -> bool {
    skill.spec.source.is_some_and(|source| source.module.starts_with(skillflow_skills::shop::MODULE))
}

/// The shop lives as long as the runtime. Where the project has a `shop` of its own, the demo's is called `demo`.
pub(crate) async fn start(
    mut skills: Vec<FunctionSkill>,
    own: &[FunctionSkill],
    url: Option<&str>,
    services: &mut HashMap<String, Service>,
) -> Result<Vec<Arc<dyn Skill>>, ProjectError> {
    let is_taken =
        |name: &str| services.contains_key(name) || own.iter().any(|skill| skill.spec.service.as_deref() == Some(name));
    let name = ["shop", "demo"].into_iter().find(|name| !is_taken(name)).unwrap_or("skillflow_demo");
    let base_url = match url {
        Some(url) => crate::services::base_url(url, "--demo").map_err(ProjectError::Usage)?,
        None => serve().await.map_err(|cause| ProjectError::Demo(cause.to_string()))?,
    };
    skills.iter_mut().for_each(|skill| skill.spec.service = Some(name.to_owned()));
    services.insert(name.to_owned(), Service::new(base_url));
    let of_updates = updates::skills(&skills);
    Ok(skills.into_iter().map(|skill| Arc::new(skill) as _).chain(of_updates).collect())
}

pub(crate) fn pages(service: &str) -> impl Iterator<Item = Page> {
    skillflow_demo::PAGES.iter().map(move |(text, picture)| Page {
        service: service.into(),
        screenshot: Some((*picture).into()),
        ..serde_json::from_str(text).expect("a captured page")
    })
}

async fn serve() -> std::io::Result<url::Url> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let base_url = format!("http://{}", listener.local_addr()?).parse().expect("an address is a host");
    tokio::spawn(skillflow_demo::serve(listener));
    Ok(base_url)
}
