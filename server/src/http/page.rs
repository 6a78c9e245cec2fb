//! The page's files, built into the program.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use skillflow_report::html::{EVIDENCE_SCRIPTS, EVIDENCE_STYLE};

macro_rules! files {
    ($($name:literal),+) => { [$((concat!("/", $name), include_str!(concat!("../../page/", $name)))),+] };
}

pub(super) fn routes() -> Router {
    let own = files![
        "address.js",
        "api.js",
        "app.css",
        "app.js",
        "chinese.js",
        "composer.js",
        "conversation.css",
        "conversation.js",
        "editor.js",
        "figures.js",
        "heal.js",
        "history.js",
        "icon.svg",
        "language.js",
        "lists.css",
        "model.js",
        "navigation.js",
        "opening.js",
        "options.js",
        "parts.js",
        "planner-chinese.js",
        "plans.js",
        "progress.js",
        "question.js",
        "reply.js",
        "results.js",
        "reviews.js",
        "run.js",
        "save.js",
        "session.js",
        "sheets.js",
        "skills.js",
        "start.js",
        "steps.js",
        "thread.js",
        "toolbar.js",
        "values.js",
        "words.js"
    ];
    let others = [
        ("/", include_str!("../../page/index.html")),
        ("/evidence.css", EVIDENCE_STYLE),
        ("/openapi.yaml", include_str!("../../openapi.yaml")),
    ];
    own.into_iter().chain(others).chain(EVIDENCE_SCRIPTS).fold(Router::new(), |router, (path, text)| {
        let media_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("yaml") => "text/yaml; charset=utf-8",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(async move || ([(CONTENT_TYPE, media_type)], text)))
    })
}
