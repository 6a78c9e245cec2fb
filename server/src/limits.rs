//! Each is far above real use; past it, a request is refused before any work.

pub(crate) const BODY_BYTES: usize = 1 << 20;
/// Of one conversation.
pub(crate) const ENTRIES: usize = 200;
/// Of all that one conversation holds, as each of its entries has a whole plan.
pub(crate) const CONVERSATION_BYTES: usize = 32 << 20;
/// Sentences that are being read at once.
pub(crate) const READINGS: usize = 256;
/// Of one run. Its events are all stored and shown.
pub(crate) const CASES: usize = 500;
pub(crate) const QUERY_CHARS: usize = 200;
pub(crate) const NAME_CHARS: usize = 64;
/// Of healing, that wait to be applied.
pub(crate) const PROPOSALS: usize = 64;
