//! Runs light cases side by side on one thread.
//!
//! Most cases only build a few small requests and wait. On tokio's usual runtime, they and their connections move between
//! threads that wake each other, which costs a third of a replay's CPU time. One thread avoids that. A case with real work
//! to do, such as reading large replies, would hold up the others there, so such cases use every core.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle};

/// A case that computes for longer than this is not light.
const LIGHT_WORK: Duration = Duration::from_millis(3);
/// With more cases than this at once, one thread would add to the times of their requests.
const MOST_CASES: usize = 32;

static RUNTIME: LazyLock<Option<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().ok()?;
    let handle = runtime.handle().clone();
    // It lives as long as the process does, because later runs use the connections that were opened on it.
    std::thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>())).ok()?;
    Some(handle)
});

tokio::task_local! {
    static MAIN: Handle;
}

/// The runtime for work that may block its thread, such as a skill of the user's.
pub(crate) fn main_runtime() -> Handle {
    MAIN.try_with(Handle::clone).unwrap_or_else(|_| Handle::current())
}

/// The runtime for the next case. It is taken to need as much `work` as the one that ended last.
pub(crate) fn runtime_for(work: Duration, jobs: usize) -> Handle {
    let is_light = work < LIGHT_WORK && jobs <= MOST_CASES;
    is_light.then(|| RUNTIME.clone()).flatten().unwrap_or_else(Handle::current)
}

/// Prepares a case for either runtime. It gives its result, and how long it computed.
pub(crate) fn timed<T>(case: impl Future<Output = T>) -> impl Future<Output = (T, Duration)> {
    let (mut case, mut work) = (Box::pin(MAIN.scope(Handle::current(), case)), Duration::ZERO);
    std::future::poll_fn(move |cx| {
        let began = Instant::now();
        let progress = case.as_mut().poll(cx);
        work += began.elapsed();
        progress.map(|result| (result, work))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn only_computing_makes_a_case_heavy_and_blocking_work_leaves_the_light_thread() {
        let is_main = |runtime: Handle| runtime.id() == Handle::current().id();
        assert!(!is_main(runtime_for(Duration::ZERO, 8)));
        assert!(is_main(runtime_for(Duration::ZERO, MOST_CASES + 1)));
        let case = timed(async {
            std::thread::sleep(LIGHT_WORK);
            main_runtime()
        });
        let (for_blocking, work) = runtime_for(Duration::ZERO, 8).spawn(case).await.unwrap();
        assert!(is_main(for_blocking) && is_main(runtime_for(work, 8)));
    }
}
