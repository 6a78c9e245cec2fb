//! Runs light cases side by side on one thread.
//!
//! Most cases only build a few small requests and wait. On tokio's usual runtime, they and their connections move between
//! threads that wake each other, which costs a third of a replay's CPU time. One thread avoids that. A case with real work to
//! do would add to the other cases' response times there, so it moves to the main runtime, which uses every core.

use std::cell::Cell;
use std::future::poll_fn;
use std::sync::LazyLock;
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;

/// A case that has computed for longer than this is not light.
const LIGHT_WORK: Duration = Duration::from_millis(3);

static RUNTIME: LazyLock<Option<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().ok()?;
    let handle = runtime.handle().clone();
    // It lives as long as the process does, because later runs use the connections that were opened on it.
    std::thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>())).ok()?;
    Some(handle)
});

/// Whether the running case is on the light thread, and whether it has asked to leave it.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Elsewhere,
    Staying,
    Leaving,
}

thread_local!(static PLACE: Cell<Place> = const { Cell::new(Place::Elsewhere) });

/// Starts a case on the light thread. It goes on in the caller's runtime once it turns out to be heavy.
pub fn spawn<T: Send + 'static>(tasks: &mut JoinSet<T>, case: impl Future<Output = T> + Send + 'static) {
    let (main, mut case, mut work) = (Handle::current(), Box::pin(case), Duration::ZERO);
    let Some(light) = &*RUNTIME else { return drop(tasks.spawn(case)) };
    let hosted = async move {
        let while_light = poll_fn(|cx| {
            let began = Instant::now();
            PLACE.set(Place::Staying);
            let (progress, place) = (case.as_mut().poll(cx), PLACE.replace(Place::Elsewhere));
            work += began.elapsed();
            match progress {
                Poll::Pending if place == Place::Leaving || work > LIGHT_WORK => Poll::Ready(None),
                progress => progress.map(Some),
            }
        });
        if let Some(result) = while_light.await {
            return result;
        }
        // A `JoinSet` cancels its tasks when it is dropped, so cancelling this task also cancels the moved case.
        let mut rest = JoinSet::new();
        rest.spawn_on(case, &main);
        rest.join_all().await.remove(0)
    };
    tasks.spawn_on(hosted, light);
}

/// Moves the case off the light thread, if it is there. Call it before work that may take long or block.
pub async fn leave() {
    while PLACE.get() != Place::Elsewhere {
        PLACE.set(Place::Leaving);
        take_turns().await;
    }
}

/// Lets the other light cases that are ready run first. Called between the stages of a request, it makes them go through each
/// stage together, while its code is in the processor's cache. That saves about an eighth of a replay's CPU time. Unlike
/// tokio's `yield_now`, it does not wait until the runtime has polled its sockets.
pub async fn take_turns() {
    let mut has_waited = PLACE.get() == Place::Elsewhere;
    poll_fn(|cx| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a case is on the light thread before `work`, and after it.
    async fn places_around(work: impl Future<Output = ()> + Send + 'static) -> [bool; 2] {
        let (main, mut tasks) = (Handle::current().id(), JoinSet::new());
        spawn(&mut tasks, async move {
            let before = Handle::current().id() != main;
            work.await;
            [before, Handle::current().id() != main]
        });
        tasks.join_all().await.remove(0)
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_case_moves_when_it_asks_to_or_has_computed_for_long() {
        assert_eq!(places_around(async {}).await, [true, true]);
        assert_eq!(places_around(leave()).await, [true, false]);
        let computing = async {
            std::thread::sleep(2 * LIGHT_WORK);
            take_turns().await;
        };
        assert_eq!(places_around(computing).await, [true, false]);
    }
}
