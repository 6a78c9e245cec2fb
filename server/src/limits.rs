//! Each is far above real use; past it, a request is refused before any work.

use crate::error::{Code, Result};

pub(crate) const BODY_BYTES: usize = 1 << 20;
/// The largest file of written cases that can be uploaded.
pub(crate) const UPLOAD_BYTES: usize = skillflow_cases::FILE_BYTES as usize;
/// The most entries in one conversation.
pub(crate) const ENTRIES: usize = 200;
/// Of all that one conversation holds, as each of its entries has a whole plan.
pub(crate) const CONVERSATION_BYTES: usize = 32 << 20;
/// Sentences that are being read at once.
pub(crate) const READINGS: usize = 256;
/// The most cases in a conversation's run, whose events are all stored and shown.
pub(crate) const CASES: usize = 500;
const QUERY_CHARS: usize = 200;
pub(crate) const NAME_CHARS: usize = 64;
/// The most results of healing that can wait to be applied.
pub(crate) const PROPOSALS: usize = 64;
/// The cases of one run of saved plans. Past [`CASES`], only the failures keep their requests and responses.
pub(crate) const SUITE_CASES: usize = 10_000;

pub(crate) fn check_query(query: &str) -> Result<()> {
    match query.chars().count() {
        0..=QUERY_CHARS => Ok(()),
        _ => Err(Code::BadRequest.because(format!("a query has at most {QUERY_CHARS} characters"))),
    }
}
