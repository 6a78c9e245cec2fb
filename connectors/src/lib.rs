//! The outside world: the HTTP transport, and skills made from OpenAPI documents, requests, programs, SQL and a browser.

#[cfg(feature = "browser")]
pub mod browser;
mod command;
mod endpoint;
mod http;
pub mod openapi;
mod program;
#[cfg(feature = "sql")]
pub mod sql;

pub use command::CommandSkill;
pub use endpoint::{Body, Encoding, Endpoint, FollowLink, Place, Replies, Strictness, base64_input, file_input, slots};
pub use program::Program;

pub use self::http::{HttpTransport, Network};
