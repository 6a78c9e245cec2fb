//! Talks to a language model: its providers, their limits, a cache, and one loop that asks, checks and repairs.
//! A caller gives a [`Model`] a [`Prompt`], with a function that checks the reply.
//!
//! The three wire formats in `api/` are written here and not taken from a crate such as `genai`. They are about 150 lines,
//! and this way every request goes through skillflow's own transport, which limits a reply's size and masks the key.

mod api;
mod ask;
mod availability;
mod chat;
mod error;
mod model;
mod object;
mod program;
mod provider;
mod server;
#[cfg(test)]
mod tests;
mod usage;

pub use ask::{Picture, Prompt, REPAIRS};
pub use availability::Availability;
pub use error::ModelError;
pub use model::{Backend, Model, ReplyCache};
pub use object::object_in;
pub use provider::Provider;
pub use server::{Server, secrets_in_query};
pub use usage::Usage;
