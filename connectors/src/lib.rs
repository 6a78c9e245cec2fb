//! skillflow's ways to the outside world. [`HttpTransport`] sends requests. An [`Endpoint`] is a skill that is one request,
//! and is made from a declaration, an OpenAPI document, a GraphQL schema or a gRPC method. [`protocols`] carries the requests
//! that are not plain HTTP. Programs, SQL queries and browser steps are skills of their own.

#[cfg(feature = "browser")]
pub mod browser;
mod command;
mod endpoint;
#[cfg(any(feature = "graphql", feature = "grpc"))]
mod entities;
#[cfg(feature = "graphql")]
pub mod graphql;
mod http;
pub mod openapi;
mod program;
pub mod protocols;
#[cfg(feature = "sql")]
pub mod sql;

pub use command::CommandSkill;
pub use endpoint::{Body, Encoding, Endpoint, FollowLink, Place, Replies, Strictness, base64_input, file_input, slots};
pub use program::Program;

pub use self::http::{HttpTransport, Network};

/// The message for a setting that needs a cargo feature which this program lacks.
pub fn built_without(feature: &str) -> String {
    format!(
        "this program was built without the `{feature}` feature; install it with `--features {feature}`, or add that feature to `skillflow` in Cargo.toml"
    )
}
