//! Server-sent events. Each stream reads the database from the client's `Last-Event-ID`, so a reconnect loses nothing.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream::{self, StreamExt};
use serde::Deserialize;
use skillflow_planner::Stage;

use super::extract::Asked;
use crate::Chat;
use crate::chat::Watch;
use crate::error::{Code, Result};

/// How long a browser waits before it opens a broken stream again.
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub(super) struct OfPlan {
    plan: Option<u32>,
}

/// Where a client is in a stream.
struct Cursor {
    chat: Chat,
    id: String,
    after: u32,
    /// The planner's stage that was last sent to the client.
    stage: Option<Stage>,
    /// The first case of the one plan whose events are wanted.
    plan: Option<u32>,
    watch: Watch,
    has_ended: bool,
}

impl Cursor {
    fn new(chat: Chat, id: String, headers: &HeaderMap) -> Self {
        let after = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok()).unwrap_or_default();
        Self { watch: chat.watch(&id), chat, id, after, stage: None, plan: None, has_ended: false }
    }

    fn event(&mut self, id: u32, data: String) -> Event {
        self.after = id;
        Event::default().id(id.to_string()).data(data)
    }

    /// Tells a browser not to reconnect.
    fn end(&mut self) -> Vec<Event> {
        self.has_ended = true;
        vec![Event::default().event("end").data("{}")]
    }

    async fn of_conversation(&mut self) -> Result<Vec<Event>> {
        Ok(match self.chat.store().conversation(&self.id).await {
            Ok(found) if (found.revision, self.chat.stage(&found)) == (self.after, self.stage) => Vec::new(),
            Ok(found) => {
                self.stage = self.chat.stage(&found);
                vec![self.event(found.revision, self.chat.view(&found).to_string())]
            }
            Err(refusal) if refusal.code == Code::NotFound => self.end(),
            Err(refusal) => return Err(refusal),
        })
    }

    async fn of_run(&mut self) -> Result<Vec<Event>> {
        // Asked first: the last events are stored together with the end.
        let has_ended = self.chat.store().has_ended(&self.id).await?;
        let events = self.chat.store().events(&self.id, self.after, self.plan).await?;
        Ok(match events.is_empty() && has_ended {
            true => self.end(),
            false => events.into_iter().map(|(number, data)| self.event(number, data)).collect(),
        })
    }

    /// A failure of the database closes the stream with no `end`, and the client resumes.
    fn stream(self, is_run: bool) -> impl IntoResponse {
        let batches = stream::unfold(self, move |mut cursor| async move {
            while !cursor.has_ended {
                let events = if is_run { cursor.of_run().await } else { cursor.of_conversation().await }.ok()?;
                if !events.is_empty() {
                    return Some((stream::iter(events), cursor));
                }
                cursor.watch.changed().await;
            }
            None
        });
        let opening = stream::iter([Event::default().retry(RECONNECT_AFTER)]);
        let events =
            Sse::new(opening.chain(batches.flatten()).map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
        // nginx would hold the events back.
        ([("x-accel-buffering", "no")], events)
    }
}

/// The whole conversation after each change and each stage of planning, with its revision as the id.
pub(super) async fn conversation(
    State(chat): State<Chat>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    chat.store().conversation(&id).await?;
    Ok(Cursor::new(chat, id, &headers).stream(false))
}

pub(super) async fn run(
    State(chat): State<Chat>,
    Path(id): Path<String>,
    Asked(OfPlan { plan }): Asked<OfPlan>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    chat.store().run(&id).await?;
    Ok(Cursor { plan, ..Cursor::new(chat, id, &headers) }.stream(true))
}
