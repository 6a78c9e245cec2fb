//! `init` and `doctor`.

use serde_json::json;

use crate::openapi::{DOCUMENT, SCHEMAS};
use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};
use crate::{SNAPSHOTS, calls, project, skillflow};

fn guarded() -> Server {
    Server::start(|request| match request.line.as_str() {
        "GET /docs/openapi.yaml" => Reply::Raw(200, Vec::new(), DOCUMENT.into()),
        "GET /docs/schemas.yaml" => Reply::Raw(200, Vec::new(), SCHEMAS.into()),
        "GET /v1/models" => reply(200, json!({"data": [{"id": "small:latest"}]})),
        _ if request.headers.get("x-key").is_some_and(|key| key == "the-right-key") => reply(200, json!({})),
        _ => reply(401, json!({})),
    })
}

fn config(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path().join("skillflow.toml")).unwrap()
}

#[test]
fn init_leads_from_a_document_to_a_green_plan() {
    let server = guarded();
    let sandbox = skillflow().file("api/openapi.yaml", DOCUMENT).file("api/schemas.yaml", SCHEMAS);
    let init = ["init", "--openapi", "api/openapi.yaml", "--base-url", &server.url];
    sandbox.run(&init).looks_like("init", SNAPSHOTS);
    sandbox.run(&["run", "plans"]).exits(2).says("LIBRARY_API_KEY");
    let sandbox = sandbox.env("LIBRARY_API_KEY", "the-right-key");
    sandbox.run(&["doctor"]).exits(0);
    sandbox.run(&["run", "plans"]).exits(0);
    calls(&sandbox, json!([{"skill": "pay_fine"}, {"skill": "pay_fine"}])).exits(3).says("single-payment");

    let written = config(&sandbox);
    sandbox.run(&init).exits(2).says("--service");
    assert_eq!(config(&sandbox), written);
    sandbox.run(&[&init[..], &["--service", "branch"]].concat()).exits(0);
    sandbox.run(&["skills"]).exits(0).says("branch.get_shelf").says("library.get_shelf");
}

#[test]
fn init_saves_a_document_from_a_url_or_writes_nothing() {
    let (server, sandbox) = (guarded(), skillflow().env("LIBRARY_API_KEY", "the-right-key"));
    sandbox.run(&["init", "--openapi", &format!("{}/gone", server.url)]).exits(2).says("401");
    sandbox.run(&["init", "--openapi", "gone.yaml"]).exits(2).says("gone.yaml");
    assert_eq!(std::fs::read_dir(sandbox.path()).unwrap().count(), 0);
    sandbox.run(&["init", "--openapi", &format!("{}/docs/openapi.yaml", server.url)]).exits(0).says("schemas.yaml");
    sandbox.run(&["run", "plans"]).exits(0);
}

#[test]
fn doctor_says_what_to_fix() {
    let server = guarded();
    let doctor = |key: &str, rest: &str| {
        let identity = format!(
            "health = \"/me\"\nidentity = \"me\"\nidentities.me.api_key = {{ header = \"X-Key\", value = \"{key}\" }}"
        );
        project(
            &server,
            &format!("{identity}\n[skills.me]\nservice = \"api\"\nmethod = \"GET\"\npath = \"/me\"\n{rest}"),
        )
        .run(&["doctor"])
    };
    let model = |name| format!("[model]\nprovider = \"ollama\"\nname = \"{name}\"\nbase_url = \"{}/v1\"", server.url);
    let right = "the-right-key";
    doctor(right, &model("small")).exits(0).says("offers `small`");
    doctor(right, &model("large")).exits(2).says("does not offer `large`");
    doctor("a-wrong-key", "").exits(2).says("check the credentials").never_says("a-wrong-key");
    doctor("${UNSET_KEY}", "").exits(2).says("UNSET_KEY");
    doctor(right, &format!("[services.down]\nbase_url = \"{}\"", Server::stopped_url()))
        .exits(4)
        .says("services.down.base_url");
    doctor(right, "[databases.shop]\nurl = \"sqlite:gone.db\"").exits(2).says("databases.shop.url");
    doctor(right, "[skills.pay_order]\nmethod = \"POST\"\npath = \"/pay\"").exits(0).says("group = \"payment\"");
}

#[test]
fn init_says_what_one_address_and_one_credential_do_not_cover() {
    let key = |name| json!({"type": "apiKey", "in": "header", "name": name});
    let document = json!({
        "openapi": "3.0.0",
        "servers": [{"url": "https://api.example:{port}/v1", "variables": {"port": {"default": 8443}}}],
        "security": [{"app": [], "user": []}],
        "components": {"securitySchemes": {"app": key("X-App"), "user": key("X-User")}},
        "paths": {"/files": {"servers": [{"url": "https://files.example"}], "post": {}}},
    });
    let started = skillflow().file("api.json", document.to_string()).run(&["init", "--openapi", "api.json"]).exits(0);
    started
        .says("https://api.example:8443/v1")
        .says("app and user together")
        .says("its own server, https://files.example");
}
