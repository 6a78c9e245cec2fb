use skillflow_project::ProjectError;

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
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
