//! The chat. [`Chat`] holds conversations that lead from a sentence to a run and a saved plan; the page, the HTTP API
//! and MCP are ways to it.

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
