//! Talks to a language model: its providers, their limits, a cache, and one loop that asks, checks and repairs.

mod ask;
mod client;
mod provider;

pub use ask::{Picture, Prompt, REPAIRS, object_in};
pub use client::{Model, ModelError, ReplyCache, Usage};
pub use provider::Provider;
