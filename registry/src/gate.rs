//! How many requests a service gets at once and each second, over all cases.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::lock;

/// Keeps the open connections well under the usual limits on file descriptors.
const OPEN_REQUESTS: usize = 128;

pub struct Gate {
    open: Semaphore,
    /// The time between two requests, and when the next may go.
    pace: Option<(Duration, tokio::sync::Mutex<Instant>)>,
}

impl Gate {
    pub fn new(interval: Option<Duration>) -> Self {
        Self { open: Semaphore::new(OPEN_REQUESTS), pace: interval.map(|interval| (interval, Instant::now().into())) }
    }

    /// First come, first served. A request that gives up waiting takes no turn.
    pub(crate) async fn enter(&self, queue_time: &QueueTime) -> Option<SemaphorePermit<'_>> {
        if let (None, Ok(permit)) = (&self.pace, self.open.try_acquire()) {
            return Some(permit);
        }
        let _waiting = queue_time.start();
        let permit = self.open.acquire().await.ok();
        if let Some((interval, next)) = &self.pace {
            let mut next = next.lock().await;
            *next = Instant::now().max(*next);
            tokio::time::sleep_until(*next).await;
            *next += *interval;
        }
        permit
    }
}

/// How long one call's requests have waited at gates and for logins, which is not the service's time.
#[derive(Default)]
pub(crate) struct QueueTime(Mutex<Waits>);

#[derive(Default)]
struct Waits {
    ended: Duration,
    since: Option<Instant>,
    under_way: usize,
}

pub(crate) struct Waiting<'a>(&'a QueueTime);

impl QueueTime {
    pub fn total(&self) -> Duration {
        let waits = lock(&self.0);
        waits.ended + waits.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn start(&self) -> Waiting<'_> {
        let mut waits = lock(&self.0);
        waits.since.get_or_insert_with(Instant::now);
        waits.under_way += 1;
        Waiting(self)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let waits = &mut *lock(&self.0.0);
        waits.under_way -= 1;
        if let Some(since) = waits.since.take_if(|_| waits.under_way == 0) {
            waits.ended += since.elapsed();
        }
    }
}
