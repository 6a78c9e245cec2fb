//! An order's changes of status, as server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use futures_util::Stream;
use futures_util::stream::unfold;
use serde_json::json;

use crate::shop::Shared;

/// A card payment settles by time and not by a request, so a subscriber looks for changes at this interval.
const INTERVAL: Duration = Duration::from_millis(10);

/// Sends an event for each change of the order from now on.
pub fn of_order(shop: Shared, order_id: u64) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let first = shop.open().changes.len();
    Sse::new(unfold((shop, first), move |(shop, mut next)| async move {
        loop {
            let change = shop.open().changes.get(next).copied();
            next += usize::from(change.is_some());
            match change {
                Some((id, status, total)) if id == order_id => {
                    let data = json!({"status": status, "total": total}).to_string();
                    return Some((Ok(Event::default().event("order").id(next.to_string()).data(data)), (shop, next)));
                }
                Some(_) => {}
                None => tokio::time::sleep(INTERVAL).await,
            }
        }
    }))
}
