//! The routes of conversations.

use std::collections::HashMap;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::extract::{Asked, Body};
use super::streams;
use crate::Chat;
use crate::chat::{Start, Turn};
use crate::conversation::{Actor, Conversation};
use crate::error::{Code, Result};

type JsonReply = Result<Json<Value>>;
type Id = Path<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Page {
    offset: u32,
    query: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Revision {
    revision: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Beginning {
    id: Option<String>,
    sentence: Option<String>,
    file: Option<String>,
    plan_text: Option<String>,
    case: Option<String>,
    #[serde(default)]
    repair: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    plan_text: String,
    conversation: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Heal {
    revision: u32,
    #[serde(default)]
    changelog: String,
    #[serde(default)]
    answers: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Apply {
    #[serde(default)]
    commit: bool,
}

/// A handler that gives the fields of its body, after the revision, to the chat's method of the same name.
macro_rules! turn {
    ($method:ident $(, $(#[$option:meta])* $field:ident: $kind:ty)*) => {{
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            revision: u32,
            $($(#[$option])* $field: $kind,)*
        }
        async |State(chat): State<Chat>, Path(id): Id, by: Actor, Body(body): Body<Fields>| {
            shown(&chat, chat.$method(Turn { id, revision: body.revision, by }, $(body.$field),*).await)
        }
    }};
}

pub(super) fn routes() -> Router<Chat> {
    let conversation = Router::new()
        .route("/", get(conversation).delete(delete))
        .route("/events", get(streams::conversation))
        .route("/messages", post(turn!(say, text: String)))
        .route("/answers", post(turn!(answer, question: Option<String>, answer: String)))
        .route("/edits", post(turn!(edit, pointer: String, value: Value)))
        .route("/plan", put(turn!(replace, plan_text: String, #[serde(default)] drop_questions: bool)))
        .route("/approve", post(turn!(approve)))
        .route("/back", post(turn!(go_back, keep: usize)))
        .route("/run", post(turn!(run, env: Option<String>)))
        .route("/cancel", post(async |State(chat): State<Chat>, Path(id): Id| shown(&chat, chat.cancel(&id).await)))
        .route("/heal", post(heal))
        .route("/save", post(turn!(save, name: Option<String>, #[serde(default)] overwrite: bool)));
    Router::new()
        .nest("/conversations/{id}", conversation)
        .route("/conversations", get(conversations).post(start))
        .route("/proposals/{id}/apply", post(apply))
        .route("/check", post(check))
}

fn shown(chat: &Chat, conversation: Result<Conversation>) -> JsonReply {
    Ok(Json(chat.view(&conversation?)))
}

async fn conversations(State(chat): State<Chat>, Asked(page): Asked<Page>) -> Result<Json<Vec<Value>>> {
    chat.store().conversations(&page.query, page.offset).await.map(Json)
}

async fn conversation(State(chat): State<Chat>, Path(id): Id) -> JsonReply {
    shown(&chat, chat.store().conversation(&id).await)
}

async fn start(State(chat): State<Chat>, by: Actor, Body(body): Body<Beginning>) -> JsonReply {
    let file = body.file.map(if body.repair { Start::Repair } else { Start::File });
    let start = Start::one_of([
        body.sentence.map(Start::Sentence),
        file,
        body.plan_text.map(Start::Json),
        body.case.map(Start::Case),
    ]);
    let start =
        start.ok_or_else(|| Code::BadRequest.because("give one of `sentence`, `file`, `plan_text` and `case`"))?;
    shown(&chat, chat.start(body.id, start, by).await)
}

async fn delete(
    State(chat): State<Chat>,
    Path(id): Id,
    by: Actor,
    Asked(Revision { revision }): Asked<Revision>,
) -> Result<StatusCode> {
    chat.delete(Turn { id, revision, by }).await.map(|()| StatusCode::NO_CONTENT)
}

async fn check(State(chat): State<Chat>, by: Actor, Body(body): Body<Check>) -> JsonReply {
    Ok(Json(json!({"cases": chat.check(body.conversation.as_deref(), body.plan_text, by).await?})))
}

async fn heal(State(chat): State<Chat>, Path(id): Id, by: Actor, Body(body): Body<Heal>) -> JsonReply {
    chat.heal(Turn { id, revision: body.revision, by }, body.changelog, body.answers).await.map(Json)
}

async fn apply(State(chat): State<Chat>, Path(id): Id, Body(body): Body<Apply>) -> JsonReply {
    chat.apply(&id, body.commit).await.map(Json)
}
