use skillflow_project::ProjectError;
use temporalio_client::tonic::Status;

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("{0}")]
    Usage(String),
    /// The server, or every worker.
    #[error("{0}")]
    Unreachable(String),
    #[error(transparent)]
    Project(#[from] ProjectError),
}

/// The innermost error: gRPC's outer ones only say "transport error".
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    root.downcast_ref::<Status>().map_or_else(|| root.to_string(), |status| status.message().into())
}
