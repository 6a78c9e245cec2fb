use std::fmt;

use serde::{Deserialize, Serialize};

/// What a skill returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a skill failed. An error type converts to it with `?`, and a boxed one with [`Error::msg`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What a failure says about the service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The service answered with a status outside 2xx.
    #[non_exhaustive]
    Refused {
        status: u16,
        body: String,
        /// The request was a [`lookup`](crate::RequestBuilder::lookup) or was redirected to another origin, so the
        /// refusal is not that of the skill's own request.
        lookup: bool,
    },
    /// The service gave no answer, and nothing can have changed.
    Unreachable,
    /// A write got no answer, so it may or may not have taken effect.
    UnknownOutcome,
    /// The project does not configure what the skill needs.
    Misconfigured,
    /// An identity could not log in, and another attempt would not help. The run stops.
    LoginRefused,
    /// A page is not ready for the step, and nothing was done. The step looks again until its time is up.
    #[doc(hidden)]
    NotYet,
    /// Any other error, such as a response that cannot be read, or an [`Error::msg`].
    Other,
}

impl Error {
    /// A failure that the skill itself found.
    pub fn msg(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// The error for a refusal of the skill's own request, which a step's `expect_error` can meet.
    #[doc(hidden)]
    pub fn refused(status: u16, body: String, message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused { status, body, lookup: false }, message)
    }

    /// The kind of error, which says how it came about.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `Error` does not implement the standard trait itself, which is what lets this conversion cover all that do.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::msg(error)
    }
}
