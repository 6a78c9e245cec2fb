use std::io;

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_planner::PlanError;
use skillflow_project::ProjectError;
use skillflow_validator::{Diagnostic, Invalid};

pub(crate) type Result<T, E = ChatError> = std::result::Result<T, E>;

/// Why a request was not carried out. Nothing has changed.
#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct ChatError {
    pub(crate) code: Code,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) diagnostics: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    /// The conversation has changed since the caller saw it.
    Stale,
    WrongState,
    Exists,
    TooLarge,
    InvalidPlan,
    Busy,
    Internal,
}

impl Code {
    pub fn because(self, message: impl ToString) -> ChatError {
        ChatError { code: self, message: message.to_string(), diagnostics: Vec::new() }
    }
}

impl From<Invalid> for ChatError {
    fn from(invalid: Invalid) -> Self {
        let shown = |Diagnostic { code, message, help, pointer, file, line, column, .. }: &Diagnostic| json!({"code": code, "message": message, "help": help, "pointer": pointer, "file": file, "line": line, "column": column});
        Self {
            diagnostics: invalid.diagnostics.iter().map(shown).collect(),
            ..Code::InvalidPlan.because("the plan is invalid")
        }
    }
}

impl From<ProjectError> for ChatError {
    fn from(error: ProjectError) -> Self {
        match &error {
            ProjectError::Write { path, cause } if cause.kind() == io::ErrorKind::AlreadyExists && path.is_file() => {
                Code::Exists.because(format!("{} exists; choose another name, or replace it", path.display()))
            }
            _ => Code::BadRequest.because(error),
        }
    }
}

impl From<PlanError> for ChatError {
    fn from(error: PlanError) -> Self {
        Code::BadRequest.because(error)
    }
}

impl From<sqlx::Error> for ChatError {
    fn from(error: sqlx::Error) -> Self {
        Code::Internal.because(format!("the chat's database failed: {error}"))
    }
}

impl From<tokio::task::JoinError> for ChatError {
    fn from(_: tokio::task::JoinError) -> Self {
        Code::Internal.because("skillflow failed at this; its terminal says where")
    }
}
