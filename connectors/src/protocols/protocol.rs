//! The trait that a protocol other than plain HTTP implements.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillflow_registry::{Context, RequestBuilder, Result};

use super::listen::Listening;

#[async_trait]
pub trait Protocol: Send + Sync {
    /// Sends the request, and gives the skill's output.
    async fn converse(&self, cx: &Context, request: RequestBuilder<'_>, inputs: &Map<String, Value>) -> Result<Value>;

    /// The protocol's settings for listening, if it collects the messages of a stream.
    fn listening(&self) -> Option<&Listening>;

    fn listening_mut(&mut self) -> Option<&mut Listening>;

    fn time_to_wait(&self, inputs: &Map<String, Value>) -> Duration {
        self.listening().map_or(Duration::ZERO, |listening| listening.time_to_wait(inputs))
    }

    /// Says why the protocol would refuse these inputs. They are as the plan writes them, with references unresolved.
    fn objection(&self, inputs: &Map<String, Value>) -> Option<String> {
        self.listening()?.objection(inputs)
    }
}
