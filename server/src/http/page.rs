//! The page's files, built into the program.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use skillflow_report::html::{EVIDENCE_SCRIPT, EVIDENCE_STYLE};

macro_rules! files {
    ($($name:literal),+) => { [$((concat!("/", $name), include_str!(concat!("../../page/", $name)))),+] };
}

pub(super) fn routes() -> Router {
    let own = files![
        "api.js",
        "app.js",
        "app.css",
        "chinese.js",
        "conversation.js",
        "conversation.css",
        "editor.js",
        "figures.js",
        "heal.js",
        "icon.svg",
        "language.js",
        "lists.js",
        "parts.js",
        "run.js",
        "save.js",
        "start.js",
        "steps.js",
        "thread.js"
    ];
    let others = [
        ("/", include_str!("../../page/index.html")),
        ("/evidence.js", EVIDENCE_SCRIPT),
        ("/evidence.css", EVIDENCE_STYLE),
        ("/openapi.yaml", include_str!("../../openapi.yaml")),
    ];
    own.into_iter().chain(others).fold(Router::new(), |router, (path, text)| {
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
