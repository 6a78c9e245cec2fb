//! Sizes are of sealed bytes. Temporal takes 2 MB in a payload, 4 MB in a message, and 51,200 events or 50 MB in a history.

use std::time::Duration;

pub(crate) const PAYLOAD_BYTES: usize = 1_500_000;
/// Of the calls that a case has under way, which may leave in one message.
pub(crate) const MESSAGE_BYTES: usize = 3_000_000;
/// The largest result of one call.
pub(crate) const ANSWER_BYTES: usize = 16_000_000;
/// Once a history is past these limits, only clean-up steps are sent. The limits leave room for them.
pub(crate) const HISTORY_BYTES: usize = 32_000_000;
pub(crate) const HISTORY_EVENTS: u32 = 40_000;

/// Of JSON, what a workflow can surely read and mask within Temporal's usual 10 s for a task, even in a debug build.
pub(crate) const LIGHT_BYTES: usize = 1_000_000;
/// The timeout for a workflow task of a case with much data. Other cases do not get it, because a case waits this long if its
/// worker dies during a task.
pub(crate) const LONG_TASK: Duration = Duration::from_secs(120);

pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);
/// A worker counts as lost after this long with no heartbeat.
pub(crate) const SILENCE: Duration = Duration::from_secs(10);
/// How many workers are given a call that may be repeated.
pub(crate) const ATTEMPTS: u32 = 5;

pub(crate) fn megabytes(bytes: usize) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
