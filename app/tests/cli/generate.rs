//! `skillflow generate`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::skillflow;
use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};

type Boards = Arc<Mutex<BTreeMap<u64, Value>>>;

fn document() -> Value {
    let board = json!({"$ref": "#/components/schemas/Board"});
    let gives = |schema: &Value| json!({"200": {"description": "", "content": {"application/json": {"schema": schema}}}, "404": {"description": ""}, "422": {"description": ""}});
    let takes = |required: &[&str], properties: Value| json!({"content": {"application/json": {"schema": {"type": "object", "required": required, "properties": properties}}}});
    let (text, id) = (
        json!({"type": "string"}),
        json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}]),
    );
    let fields = json!({"name": text, "description": text, "lanes": {"type": "integer", "maximum": 9}, "kind": {"type": "string", "enum": ["open", "team"]}});
    let on = |name: &str| json!({"operationId": name, "parameters": id, "responses": gives(&board)});
    let plain = |name: &str| json!({"operationId": name, "responses": gives(&json!({}))});
    let with = |mut operation: Value, body: Value| {
        operation["requestBody"] = body;
        operation
    };
    json!({"openapi": "3.0.0", "components": {"schemas": {"Board": {"type": "object", "properties": {"id": {"type": "integer"}, "name": text, "description": text, "state": text}}}}, "paths": {
        "/boards": {
            "post": with(json!({"operationId": "createBoard", "responses": gives(&board)}), takes(&["name"], fields)),
            "get": {"operationId": "listBoards", "responses": gives(&json!({"type": "array", "items": board}))},
            "delete": plain("deleteAllBoards"),
        },
        "/boards/{id}": {"get": on("getBoard"), "patch": with(on("editBoard"), takes(&[], json!({"description": text}))), "delete": on("deleteBoard")},
        "/boards/{id}/archive": {"post": on("archiveBoard")},
        "/boards/{id}/activate": {"post": on("activateBoard")},
        "/boards/{id}/export": {"get": on("exportBoard")},
        "/boards/{id}/subscribers": {"post": with(on("subscribe"), takes(&["url"], json!({"url": text})))},
        "/boards/{id}/pay": {"post": on("payBoard")},
        "/me/password": {"put": with(plain("changePassword"), takes(&["password"], json!({"password": text})))},
        "/admin/cache": {"post": plain("flushCache")},
    }})
}

/// A board needs `lanes`, which the document does not say, and is activated only once it is archived. With `has_bugs`, an
/// edit is lost, a payment is only reported, an export fails, and any user may delete a board.
fn service(has_bugs: bool) -> (Server, Boards) {
    let boards = Arc::new(Mutex::new(BTreeMap::from([(1, json!({"id": 1, "name": "not ours", "state": "new"}))])));
    let kept = Arc::clone(&boards);
    let server = Server::start(move |request| {
        let (mut boards, body) = (kept.lock().unwrap(), request.body.parse::<Value>().unwrap_or_default());
        let (method, path) = request.line.split_once(" /v1/").unwrap();
        let (parts, caller) =
            (Vec::from_iter(path.split('/')), request.headers.get("authorization").cloned().unwrap_or_default());
        let refuse = |status: u16, message: &str| -> Reply { reply(status, json!({"message": message})) };
        let id = parts.get(1).and_then(|id| id.parse().ok()).unwrap_or_default();
        match (method, &parts[..]) {
            _ if caller.is_empty() => refuse(401, "sign in"),
            ("GET", ["boards"]) => reply(200, json!(Vec::from_iter(boards.values()))),
            ("POST", ["boards"]) if !body["name"].is_string() => refuse(422, "name must be text"),
            ("POST", ["boards"]) if body["lanes"].as_u64().is_none_or(|lanes| lanes > 9) => {
                refuse(422, "Lanes must be from 1 to 9")
            }
            ("POST", ["boards"]) if body.get("kind").is_some_and(|kind| kind != "open") => refuse(422, "no such kind"),
            ("POST", ["boards"]) => {
                let id = 2 + request.repeats as u64;
                reply(
                    200,
                    boards
                        .entry(id)
                        .or_insert(
                            json!({"id": id, "name": body["name"], "description": body["description"], "state": "new"}),
                        )
                        .clone(),
                )
            }
            _ if !boards.contains_key(&id) => refuse(404, "no such board"),
            ("DELETE", _) if caller.contains("bob") && !has_bugs => refuse(403, "not yours"),
            ("DELETE", _) => reply(200, boards.remove(&id).unwrap()),
            (_, [.., "export"]) if has_bugs => refuse(500, "nil pointer"),
            (_, [.., "pay"]) if has_bugs => reply(200, json!({"id": id, "state": "paid"})),
            (_, [.., "activate"]) if boards[&id]["state"] != "archived" => refuse(409, "the board is not archived"),
            (_, parts) => {
                let board = boards.get_mut(&id).unwrap();
                match (method, parts.last().copied()) {
                    ("PATCH", _) if !has_bugs => board["description"] = body["description"].clone(),
                    (_, Some("archive")) => board["state"] = "archived".into(),
                    (_, Some("activate")) => board["state"] = "active".into(),
                    _ => {}
                }
                reply(200, board.clone())
            }
        }
    });
    (server, boards)
}

fn project(server: &Server, is_disposable: bool) -> Sandbox {
    let identities = "identity = 'ann'\nidentities.ann.bearer = 'token-of-ann'\nidentities.bob.bearer = 'token-of-bob'";
    let config = format!(
        "disposable = {is_disposable}\n[services.api]\nbase_url = '{}/v1'\nopenapi = 'api.json'\n{identities}",
        server.url
    );
    skillflow().file("skillflow.toml", config).file("api.json", document().to_string())
}

#[test]
fn the_suite_learns_from_refusals_passes_twice_and_touches_only_its_own_things() {
    let (server, boards) = service(false);
    let sandbox = project(&server, true);
    let generated = sandbox.run(&["generate", "--json"]).exits(0).json();
    assert_eq!(generated["findings"], json!([]));
    assert_eq!(
        Vec::from_iter(generated["left_out"].as_object().unwrap().keys()),
        ["change_password", "delete_all_boards", "flush_cache", "subscribe"]
    );
    assert_eq!(
        generated["corrections"],
        json!([
            {"skill": "activate_board", "required": [], "also_sent": [], "after": ["archive_board"]},
            {"skill": "create_board", "required": ["lanes"], "also_sent": [], "after": []},
        ])
    );
    for _ in 0..2 {
        sandbox.run(&["run", "plans"]).exits(0);
    }
    let is_forbidden = |line: &&String| {
        line.contains("/boards/1/")
            || line.ends_with("/boards/1")
            || *line == "DELETE /v1/boards"
            || line.contains("subscribers")
    };
    assert_eq!(server.lines().iter().find(is_forbidden), None);
    assert_eq!(Vec::from_iter(boards.lock().unwrap().keys()), [&1]);

    let activate: Value = sandbox.read("plans/generated/actions/activate_board.json").parse().unwrap();
    let state = activate["asserts"].as_array().unwrap().iter().find(|own| own["field"] == "state").unwrap();
    assert!(
        state["expected"] == "active"
            && state["sources"]["expected"]["reason"].as_str().unwrap().contains("only observed")
    );
    let listed = sandbox.run(&["run", "plans/generated/refusals", "--list"]).exits(0).stdout;
    for row in [
        "no name",
        "name of the wrong type",
        "an unknown kind",
        "lanes out of bounds",
        "an unknown key",
        "no credentials",
        "another user",
    ] {
        assert!(listed.contains(&format!("[wrong={row}]")), "no {row} in {listed}");
    }
}

#[test]
fn a_bug_is_a_finding_with_a_plan_and_never_an_expectation() {
    let (server, boards) = service(true);
    let sandbox = project(&server, true);
    let generated = sandbox.run(&["generate", "--json"]).exits(0).json();
    let findings = generated["findings"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(findings.iter().map(|one| one["skill"].as_str().unwrap())),
        ["get_board", "get_board", "export_board", "delete_board"]
    );
    for finding in findings {
        sandbox.run(&["run", &format!("plans/{}", finding["file"].as_str().unwrap())]).exits(1);
    }
    sandbox.run(&["run", "plans", "--tag", "generated"]).exits(0);
    assert!(!sandbox.read("plans/generated/actions/pay_board.json").contains("\"state\""));
    assert_eq!(boards.lock().unwrap().len(), 1);

    // On a service without the bugs, every plan passes, and the findings go.
    let (mended, _) = service(false);
    let config = sandbox.read("skillflow.toml").replace(&server.url, &mended.url);
    let sandbox = sandbox.file("skillflow.toml", config);
    sandbox.run(&["run", "plans"]).exits(0);
    assert_eq!(sandbox.run(&["generate", "--json"]).exits(0).json()["removed"].as_array().unwrap().len(), 4);
}

#[test]
fn elsewhere_it_sends_nothing_and_leaves_payments_out() {
    let (server, _) = service(false);
    let sandbox = project(&server, false);
    sandbox.run(&["generate"]).exits(0).says("pay_board: it moves money").says("They were not tried");
    sandbox.run(&["check", "plans"]).exits(0);
    assert_eq!(server.lines().len(), 0);
}

#[test]
fn a_second_run_keeps_what_a_person_has_edited() {
    let (server, _) = service(false);
    let sandbox = project(&server, true);
    sandbox.run(&["generate"]).exits(0);
    let (life, archive) = ("plans/generated/life/create_board.json", "plans/generated/actions/archive_board.json");
    let (edited, untouched) =
        (sandbox.read(life).replace("Generated description", "My own words"), sandbox.read(archive));
    // Another layout is no edit.
    let sandbox = sandbox
        .file(life, &edited)
        .file(archive, untouched.replace('\n', "\r\n"))
        .file("plans/generated/mine.json", "{");
    let again = sandbox.run(&["generate", "--json"]).exits(0).json();
    assert_eq!(again["kept"], json!(["generated/life/create_board.json", "generated/mine.json"]));
    assert_eq!([sandbox.read(life), sandbox.read(archive)], [edited, untouched]);

    let config = sandbox.read("skillflow.toml").replace("disposable = true", "");
    sandbox.file("skillflow.toml", config).run(&["generate"]).exits(2).says("were tried in a disposable environment");
}

#[test]
fn every_skill_of_the_shop_is_reached() {
    let sandbox = skillflow();
    assert_eq!(sandbox.run(&["--demo", "generate", "--json"]).exits(0).json()["left_out"], json!({}));
    sandbox.run(&["--demo", "run", "plans"]).exits(0);
}

#[test]
fn a_model_proposes_sentences_for_what_is_untested() {
    use crate::support::model::completion;
    let model = Server::start(|request| {
        let skill = if request.repeats == 0 { "no_such_skill" } else { "refund_order" };
        completion(&json!({"scenarios": [{"sentence": "buy, pay and get a refund; the order is REFUNDED", "skills": [skill]}]}).to_string())
    });
    skillflow().run(&["--demo", "generate", "--scenarios"]).exits(2).says("needs a model");
    let sandbox = crate::model::with(&model);
    sandbox
        .run(&["--demo", "generate", "--scenarios"])
        .exits(0)
        .says("the order is REFUNDED")
        .never_says("no_such_skill");
    assert!(!sandbox.path().join("plans").exists());
}

#[test]
fn a_thing_that_a_reply_only_mentions_is_not_the_plan_s_own() {
    let mut document = document();
    let (id, team) = (json!({"type": "integer"}), json!({"$ref": "#/components/schemas/Team"}));
    document["components"]["schemas"]["Team"] = json!({"type": "object", "properties": {"id": id}});
    document["components"]["schemas"]["Board"]["properties"]["team"] = team.clone();
    let on_team = |name: &str| json!({"operationId": name, "parameters": [{"name": "id", "in": "path", "required": true, "schema": id}], "responses": {"200": {"description": "", "content": {"application/json": {"schema": team}}}}});
    document["paths"]["/teams/{id}"] = json!({"get": on_team("getTeam"), "delete": on_team("deleteTeam")});
    let sandbox = project(&service(false).0, false).file("api.json", document.to_string());
    let generated = sandbox.run(&["generate", "--json"]).exits(0).json();
    assert!(generated["left_out"]["delete_team"].is_string(), "{generated}");
}

#[test]
fn strength_never_expects_a_value_that_contradicts_the_write_before_it() {
    let (server, _) = service(true);
    let on = |skill: &str| json!({"skill": skill, "inputs": {"id": "$board"}});
    let mut edit = on("edit_board");
    edit["inputs"]["description"] = "the new one".into();
    let create = json!({"skill": "create_board", "inputs": {"name": "b", "lanes": 1, "description": "the old one"}, "outputs_as": "board"});
    let plan = json!({"plan": [create, edit, on("pay_board"), on("get_board")], "asserts": [{"step": "get_board", "field": "name", "expected": "b"}]});
    let sandbox = project(&server, true).file("plans/a.json", plan.to_string());
    sandbox.run(&["strength", "plans", "--apply"]).exits(0).says("It is \"new\", which may be a bug");
    let applied: Value = sandbox.read("plans/a.json").parse().unwrap();
    let is_on = |step: &str, field: &str| {
        applied["asserts"].as_array().unwrap().iter().any(|own| own["step"] == step && own["field"] == field)
    };
    assert!(is_on("board", "description") && !is_on("edit_board", "description"), "{applied}");
    assert!(!is_on("get_board", "state") && !is_on("get_board", "description"), "{applied}");
}

#[test]
fn a_value_that_a_creation_loses_is_a_finding_in_any_envelope() {
    let mut document = document();
    let created = &mut document["paths"]["/boards"]["post"]["responses"]["200"]["content"]["application/json"];
    created["schema"] = json!({"type": "object", "properties": {"result": created["schema"]}});
    document["paths"]["/boards/{id}"]["patch"].as_object_mut().unwrap().remove("requestBody");
    let server = Server::start(|request| {
        let board = json!({"id": 7, "name": request.body.parse::<Value>().unwrap_or_default()["name"]});
        reply(200, if request.line == "POST /v1/boards" { json!({"result": board}) } else { board })
    });
    let sandbox = project(&server, true).file("api.json", document.to_string());
    sandbox.run(&["generate"]).exits(0).says("`result.description` was written as");
    // Its update has nothing to send, so the plan does not claim a change.
    let life: Value = sandbox.read("plans/generated/life/create_board.json").parse().unwrap();
    assert!(life["name"].as_str().is_some_and(|name| name.contains("created") && !name.contains("changed")), "{life}");
}
