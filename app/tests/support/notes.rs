//! A small service with a login and notes, and a project whose plan tests it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::Sandbox;
use super::server::{Reply, Server, reply};

pub const PASSWORD: &str = "c0rrect-horse";
/// Shells, Hurl and JSON each read some of this as their own.
pub const AWKWARD: &str = "it's \"$(touch pwned)\" `x` {{y}} \\ #1 中\n!";

/// Each server has its own token and its own ids. With `bug`, a note forgets that it is done.
pub fn notes(first_id: u64, bug: bool) -> Server {
    let state = Mutex::new((first_id, BTreeMap::<String, Value>::new()));
    Server::start(move |request| {
        let (token, (next, notes)) = (format!("t0ken-of-{first_id}"), &mut *state.lock().unwrap());
        let body: Value = request.body.parse().unwrap_or_default();
        let (method, path) = request.line.split('?').next().unwrap().split_once(" /v1/").unwrap_or_default();
        let id = path.strip_prefix("notes/").filter(|id| notes.contains_key(*id));
        match (method, path, id) {
            ("POST", "login", _) if body["password"] == PASSWORD => reply(200, json!({"token": token})),
            _ if request.headers.get("authorization") != Some(&format!("Bearer {token}")) => {
                reply(401, json!({"error": "who"}))
            }
            ("POST", "notes", _) if notes.values().any(|own| own["name"] == body["name"]) => {
                reply(409, json!({"error": "taken"}))
            }
            ("POST", "notes", _)
                if !(body["parent_id"].is_null()
                    || body["parent_id"].is_u64() && notes.contains_key(&body["parent_id"].to_string())) =>
            {
                reply(422, json!({"error": "no such parent"}))
            }
            ("POST", "notes", _) => {
                *next += 1;
                let note = json!({"id": next, "name": body["name"], "text": body["text"], "state": "open", "tags": ["a"], "size": 1});
                notes.insert(next.to_string(), note.clone());
                Reply::Raw(201, vec![("etag", format!("\"v{next}\""))], note.to_string())
            }
            ("GET", "notes", _) => reply(200, notes.values().cloned().collect()),
            ("GET", _, Some(id)) => reply(200, notes[id].clone()),
            ("PATCH", _, Some(id)) if request.headers.get("if-match") == Some(&format!("\"v{id}\"")) => {
                if !bug {
                    notes.get_mut(id).unwrap()["state"] = body["state"].clone();
                }
                reply(200, json!({"ok": true}))
            }
            ("DELETE", _, Some(id)) => reply(200, notes.remove(id).unwrap()),
            _ => reply(404, json!({"error": "no such note"})),
        }
    })
}

pub fn notes_project(sandbox: Sandbox, server: &Server) -> Sandbox {
    let config = r#"
        [services.notes.identities]
        ann = { login = { skill = "sign_in", inputs = { user = "ann", password = "${NOTES_PASSWORD}" } }, bearer = "${login.token}" }
        guest = {}
        [skills]
        sign_in = { method = "POST", path = "/login", inputs = { user = "string", password = "string" } }
        add_note = { method = "POST", path = "/notes", inputs = { name = "string", text = "string", parent_id = { type = "any", required = false } } }
        list_notes = { method = "GET", path = "/notes", inputs.q = "string" }
        get_note = { method = "GET", path = "/notes/{id}" }
        edit_note = { method = "PATCH", path = "/notes/{id}", inputs.state = "string" }
        remove_note = { method = "DELETE", path = "/notes/{id}" }
    "#;
    let plan = json!({
        "name": "Notes",
        "plan": [
            {"skill": "add_note", "inputs": {"name": "first-${run.id}", "text": AWKWARD}, "outputs_as": "first", "capture": {"etag": {"header": "ETag"}}},
            {"skill": "add_note", "inputs": {"name": "$random.username", "text": "$first.text", "parent_id": "$first.id"}, "outputs_as": "second"},
            {"skill": "edit_note", "inputs": {"id": "$first.id", "state": "done"}, "headers": {"If-Match": "$etag"}},
            {"skill": "get_note", "inputs": {"id": "$first.id"}, "outputs_as": "read"},
            {"skill": "list_notes", "inputs": {"q": AWKWARD}, "outputs_as": "all"},
            {"skill": "get_note", "inputs": {"id": "$first.id"}, "as": "guest", "expect_error": {"status": 401, "message": "who"}},
        ],
        "asserts": [
            {"step": "first", "of": "status", "expected": 201},
            {"step": "first", "of": "headers", "field": "etag", "op": "starts_with", "expected": "\"v"},
            {"step": "read", "field": "state", "expected": "done"},
            {"step": "read", "field": "id", "expected": "$first.id"},
            {"step": "read", "field": "text", "expected": AWKWARD},
            {"step": "read", "field": "size", "op": "one_of", "expected": [1, 2]},
            {"step": "read", "field": "tags[0]", "op": "ne", "expected": "b"},
            {"step": "second", "field": "text", "expected": "$first.text"},
            {"step": "read", "field": "name", "op": "matches", "expected": "^first-[a-z0-9-]+$"},
            {"step": "all", "field": "[*].state", "op": "contains", "expected": "open"},
        ],
        "finally": [{"skill": "remove_note", "inputs": {"id": "$second.id"}}, {"skill": "remove_note", "inputs": {"id": "$first.id"}}],
    });
    let config = format!("[services.notes]\nbase_url = \"{}/v1\"\nidentity = \"ann\"\n{config}", server.url);
    sandbox.file("skillflow.toml", config).file("plans/notes.json", plan.to_string()).env("NOTES_PASSWORD", PASSWORD)
}
