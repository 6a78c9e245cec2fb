use std::time::Duration;

use skillflow_registry::ErrorKind;
use url::{Position, Url};

use crate::ProjectError;
use crate::services::reading_at;

const PATIENCE: Duration = Duration::from_secs(60);

/// Sent as a skill's read is, so it follows redirects and has the same limit of size.
pub(super) async fn download(url: &Url) -> Result<Vec<u8>, ProjectError> {
    let origin = url.origin().ascii_serialization().parse().expect("the origin of an http URL is one too");
    let cx = reading_at(origin);
    let answer = tokio::time::timeout(PATIENCE, cx.get(&url[Position::BeforePath..Position::AfterQuery]).send()).await;
    let unreachable = |cause: String| ProjectError::Unreachable(format!("cannot download the document: {cause}"));
    match answer.map_err(|_| unreachable(format!("it took over {PATIENCE:?}")))? {
        Ok(response) => Ok(response.body),
        Err(error) if *error.kind() == ErrorKind::Unreachable => {
            // The query may hold a key.
            Err(unreachable(error.to_string().replace(&url[Position::AfterPath..Position::AfterQuery], "")))
        }
        Err(error) => {
            Err(ProjectError::Init(format!("{error}; check the URL, or save the document and pass the file")))
        }
    }
}
