use std::io;
use std::path::PathBuf;

use skillflow_registry::{CatalogueError, Masker};

/// A mistake in usage or configuration, or a document out of reach.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProjectError {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{}: {message}", path.display())]
    Config { path: PathBuf, message: String },
    #[error("there is no plan under {}; a plan is a .json file", .0.display())]
    NoPlans(PathBuf),
    #[error("nothing to run: {0}")]
    NothingSelected(String),
    #[error("{0}")]
    Usage(String),
    #[error(
        "this project has no skills; run `skillflow init --openapi FILE_OR_URL`, or pass --demo for the demo shop's"
    )]
    NoSkills,
    #[error("`{skill}` needs the service `{service}`; add [services.{service}] with a base_url to skillflow.toml")]
    NoService { skill: String, service: String },
    #[error("the demo shop cannot start: {0}")]
    Demo(String),
    #[error("{0}")]
    Init(String),
    #[error("{0}")]
    Unreachable(String),
    #[error(transparent)]
    Catalogue(#[from] CatalogueError),
}

impl ProjectError {
    /// Hides the secrets in an error that may quote a request.
    pub(crate) fn masked(mut self, masker: &Masker) -> Self {
        if let Self::Unreachable(message) | Self::Config { message, .. } = &mut self {
            masker.mask_text(message);
        }
        self
    }
}
