//! Lets the cases that share a thread work in step.

use std::task::Poll;

/// Lets the other tasks that are ready run first. Called between the stages of a request, it makes the cases on one thread
/// go through each stage together, while its code is in the processor's cache. That saves about an eighth of a replay's CPU
/// time. Unlike tokio's `yield_now`, it does not wait for the next look at the sockets.
pub async fn take_turns() {
    let mut has_waited = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
