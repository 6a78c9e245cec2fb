use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use skillflow_connectors::HttpTransport;
use skillflow_registry::{Effect, ErrorKind, Service, Session, SkillSpec};
use url::{Position, Url};

use crate::ProjectError;

const PATIENCE: Duration = Duration::from_secs(60);

/// Sent as a skill's read is, so it follows redirects and has the same limit of size.
pub(super) async fn download(url: &Url) -> Result<Vec<u8>, ProjectError> {
    let origin = url.origin().ascii_serialization().parse().expect("the origin of an http URL is one too");
    let services = Arc::new(HashMap::from([(String::new(), Service::new(origin))]));
    let mut spec = SkillSpec::default();
    (spec.service, spec.effect) = (Some(String::new()), Effect::Read);
    let cx = Session::new(Arc::new(HttpTransport::default()), services, Default::default()).context(
        &spec,
        None,
        String::new(),
    );
    let answer = tokio::time::timeout(PATIENCE, cx.get(&url[Position::BeforePath..Position::AfterQuery]).send()).await;
    match answer.map_err(|_| ProjectError::Unreachable(format!("it took over {PATIENCE:?}")))? {
        Ok(response) => Ok(response.body),
        Err(error) if *error.kind() == ErrorKind::Unreachable => {
            // The query may hold a key.
            Err(ProjectError::Unreachable(
                error.to_string().replace(&url[Position::AfterPath..Position::AfterQuery], ""),
            ))
        }
        Err(error) => {
            Err(ProjectError::Init(format!("{error}; check the URL, or save the document and pass the file")))
        }
    }
}
