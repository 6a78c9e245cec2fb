//! The server behind `skillflow chat` and `skillflow mcp`.
//!
//! [`Chat`] holds conversations, each of which leads from a sentence to a plan, a run and a saved file. It serves them
//! to people as a web page with an HTTP API (`http`), and to agents as MCP tools (`mcp`). A request that cannot be
//! carried out gives a [`ChatError`].
//!
//! The module `chat` has what can be done, `conversation` has the data, and `store` keeps that data in SQLite. Secrets
//! that people type are never stored: `conceal` finds them, and `vault` keeps them in memory.

mod chat;
mod conceal;
mod conversation;
mod error;
mod fields;
mod http;
mod limits;
mod mcp;
mod store;
mod vault;

pub use chat::Chat;
pub use error::ChatError;
