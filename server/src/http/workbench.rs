//! The routes beside conversations: skills, saved plans and their runs, reviews and written cases.

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::{Json, Router};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use super::extract::{Asked, Body, too_large};
use super::streams;
use crate::chat::{Decision, Upload};
use crate::conversation::Actor;
use crate::error::{Code, Result};
use crate::{Chat, limits};

type Here = State<Chat>;
type Id = Path<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Search {
    query: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Environment {
    env: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SheetIn {
    name: String,
    env: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    file: String,
    version: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Decided {
    case_file: String,
    case: String,
    decision: Decision,
}

pub(super) fn routes() -> Router<Chat> {
    let done = |()| StatusCode::NO_CONTENT;
    let sheets = get(async |State(chat): Here| chat.sheets().await.map(Json))
        .delete(async move |State(chat): Here, Asked(Named { name })| chat.remove_sheet(name).await.map(done))
        .merge(put(upload).layer(DefaultBodyLimit::max(limits::UPLOAD_BYTES)));
    Router::new()
        .route("/project", get(async |State(chat): Here| chat.overview().await.map(Json)))
        .route("/skills", get(async |State(chat): Here, Asked(Search { query })| chat.skills(query).await.map(Json)))
        .route("/skills/{name}", get(async |State(chat): Here, Path(name): Id| chat.skill(name).await.map(Json)))
        .route(
            "/skills/{name}/call",
            post(async |State(chat): Here, Path(name): Id, Body(call)| chat.call(name, call).await.map(Json)),
        )
        .route("/plans", get(async |State(chat): Here, Asked(Environment { env })| chat.plans(env).await.map(Json)))
        .route(
            "/suite-runs",
            post(async |State(chat): Here, by: Actor, Body(asked)| chat.run_suite(asked, by).await.map(Json)),
        )
        .route("/runs", get(async |State(chat): Here, Asked(filter)| chat.runs(&filter).await.map(Json)))
        .route("/runs/{id}", get(async |State(chat): Here, Path(id): Id| chat.store().run(&id).await.map(Json)))
        .route("/runs/{id}/events", get(streams::run))
        .route("/runs/{id}/results", get(results))
        .route("/runs/{id}/report", get(report))
        .route("/runs/{id}/cancel", post(async |State(chat): Here, Path(id): Id| chat.cancel_run(&id).await.map(Json)))
        .route("/figures", get(async |State(chat): Here| chat.figures().await.map(Json)))
        .route("/reviews", get(async |State(chat): Here| chat.review_queue().await.map(Json)))
        .route(
            "/reviews/approve",
            post(async move |State(chat): Here, Body(Approval { file, version })| {
                chat.approve_file(file, version).await.map(done)
            }),
        )
        .route("/reviews/decide", post(decide))
        .route("/sheets", sheets)
        .route(
            "/sheets/import",
            post(async |State(chat): Here, Body(Named { name })| chat.import(name).await.map(Json)),
        )
        .route("/sheets/results", get(sheet_results))
        .route(
            "/sheets/orphans",
            axum::routing::delete(async move |State(chat): Here, Asked(Named { name })| {
                chat.remove_orphan(name).await.map(done)
            }),
        )
}

async fn results(State(chat): Here, Path(id): Id) -> Result<Json<Vec<Value>>> {
    chat.store().run(&id).await?;
    chat.store().results(&id).await.map(Json)
}

async fn report(State(chat): Here, Path(id): Id) -> Result<Response> {
    Ok(download(&format!("skillflow-report-{id}.html"), "text/html; charset=utf-8", chat.report(&id).await?.into()))
}

async fn decide(State(chat): Here, Body(Decided { case_file, case, decision }): Body<Decided>) -> Result<Json<Value>> {
    chat.decide(case_file, case, decision).await.map(Json)
}

async fn upload(
    State(chat): Here,
    Asked(upload): Asked<Upload>,
    body: Result<Bytes, BytesRejection>,
) -> Result<Json<Value>> {
    let bytes = body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(limits::UPLOAD_BYTES),
        _ => Code::BadRequest.because(rejection.body_text()),
    })?;
    chat.upload(upload, bytes.into()).await.map(Json)
}

async fn sheet_results(State(chat): Here, Asked(SheetIn { name, env }): Asked<SheetIn>) -> Result<Response> {
    let (name, bytes) = chat.sheet_results(name, env).await?;
    Ok(download(&name, "application/octet-stream", bytes))
}

fn download(name: &str, media_type: &str, bytes: Vec<u8>) -> Response {
    let name = utf8_percent_encode(name, NON_ALPHANUMERIC).to_string().replace("%2E", ".").replace("%2D", "-");
    let disposition = format!("attachment; filename*=UTF-8''{name}");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], bytes).into_response()
}
