//! What the calls to a model have cost.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The usual rule of thumb for English and JSON.
const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// 0 where the reply came from the cache.
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub duration_ms: u64,
    /// Whether a reply came with no token counts, so that they were worked out from the size of the text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Usage {
    /// Each pair is for the input and the output.
    pub(crate) fn add_call(&mut self, tokens: [Option<u64>; 2], bytes: [usize; 2], duration: Duration) {
        // Some servers that do not count report 0, which no prompt can be.
        let tokens = if tokens[0] == Some(0) { [None; 2] } else { tokens };
        let [input, output] = [0, 1].map(|side| tokens[side].unwrap_or(bytes[side].div_ceil(BYTES_PER_TOKEN) as u64));
        self.calls += 1;
        self.input_tokens = self.input_tokens.saturating_add(input);
        self.output_tokens = self.output_tokens.saturating_add(output);
        self.duration_ms += duration.as_millis() as u64;
        self.estimated |= tokens.contains(&None);
    }
}
