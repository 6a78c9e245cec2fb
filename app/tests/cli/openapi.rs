//! Skills from an OpenAPI document, and the project's corrections to it.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};
use crate::{SNAPSHOTS, calls, project};

pub const DOCUMENT: &str = include_str!("library/openapi.yaml");
pub const SCHEMAS: &str = include_str!("library/schemas.yaml");

fn library(server: &Server, rest: &str) -> Sandbox {
    let sandbox = project(server, &format!("openapi = \"spec/openapi.yaml\"\n{rest}"));
    sandbox.file("spec/openapi.yaml", DOCUMENT).file("spec/schemas.yaml", SCHEMAS)
}

fn agreeable() -> Server {
    Server::start(|request| {
        let sent: Value = serde_json::from_str(&request.body).unwrap_or_default();
        match request.line.as_str() {
            line if line.starts_with("DELETE") => Reply::Raw(204, Vec::new(), String::new()),
            line if line.contains("/loans") => reply(200, json!({"id": 90, "number": 3, "state": "returned"})),
            _ => reply(
                200,
                json!({"id": 7, "name": sent["name"].as_str().unwrap_or("old"), "barcode": "B-7", "pin": "opensesame"}),
            ),
        }
    })
}

#[test]
fn every_operation_is_a_skill_and_a_bad_one_is_a_warning() {
    let sandbox = library(&agreeable(), "");
    sandbox.run(&["skills"]).looks_like("imported_skills", SNAPSHOTS);
    sandbox.run(&["skills", "get_loan"]).says("from create_shelf.name").says("from open_loan.number");
    sandbox.run(&["skills", "print_label"]).says("from create_shelf.barcode");
}

#[test]
fn parameters_are_spelt_in_their_styles() {
    let server = agreeable();
    let inputs = json!({
        "plain": ["a/b#c", 2], "dotted": ["x", "y"], "matrix": {"r": 1, "g": "a;b"}, "tag": ["a b", "c&d"],
        "csv": [1, "2,3"], "pipes": [1, 2], "range": {"min": 9007199254740993u64}, "where": {"a": 1},
        "page": {"size": 5, "sort": ["a", "b"]}, "X-Trace": ["t", 1], "theme": "dark; admin=1",
    });
    calls(&library(&server, ""), json!([{"skill": "search", "inputs": inputs}])).exits(0);
    let request = &server.received()[0];
    let query = "tag=a%20b&tag=c%26d&csv=1,2%2C3&pipes=1%7C2&range%5Bmin%5D=9007199254740993&size=5&sort=a&sort=b&where=%7B%22a%22%3A1%7D";
    assert_eq!(request.line, format!("GET /v1/search/a%2Fb%23c,2/.x.y/;r=1;g=a%3Bb?{query}"));
    assert_eq!([&request.headers["x-trace"], &request.headers["cookie"]], ["t,1", "theme=dark%3B%20admin%3D1"]);
}

#[test]
fn bodies_go_as_json_form_multipart_or_bytes() {
    let server = agreeable();
    let steps = json!([
        {"skill": "open_loan", "inputs": {"shelf": "a", "title": "书"}},
        {"skill": "pay_fine", "inputs": {"amount": 1.5, "note": "a&b=c"}},
        {"skill": "embed_cover", "inputs": {"data": {"text": "hi there"}}},
        {"skill": "replace_cover", "inputs": {"body": "files/a.png"}},
        {"skill": "upload_cover", "inputs": {"caption": "Front", "image": {"file": "files/a.png", "name": "a\"\r\nX: y.png"}}},
    ]);
    calls(&library(&server, "").file("files/a.png", "PNG\0"), steps).exits(0);
    let sent: Vec<_> =
        server.received().into_iter().map(|one| format!("{} {}", one.headers["content-type"], one.body)).collect();
    let simple = [
        r#"application/json {"title":"书"}"#,
        "application/x-www-form-urlencoded amount=1.5&note=a%26b%3Dc",
        r#"application/json {"data":"aGkgdGhlcmU="}"#,
        "application/octet-stream PNG\0",
    ];
    assert_eq!(sent[..4], simple);
    let boundary = sent[4].split(['=', ' ']).nth(2).unwrap();
    let parts = [
        "multipart/form-data; boundary=B --B",
        "Content-Disposition: form-data; name=\"caption\"\r\n\r\nFront\r\n--B",
        "Content-Disposition: form-data; name=\"image\"; filename=\"a%22%0D%0AX: y.png\"",
        "Content-Type: image/png\r\n\r\nPNG\0\r\n--B--\r\n",
    ];
    assert_eq!(sent[4].replace(boundary, "B"), parts.join("\r\n"));
}

#[test]
fn empty_and_binary_replies_have_a_status_and_headers() {
    let server = Server::start(|request| match request.line.starts_with("GET") {
        true => Reply::Raw(200, vec![("content-type", "image/png".into())], "PNG\0".into()),
        false => Reply::Raw(204, vec![("x-left", "0".into())], String::new()),
    });
    let plan = json!({
        "plan": [{"skill": "print_label", "inputs": {"code": "a"}}, {"skill": "delete_shelf", "inputs": {"shelf": "a"}}],
        "asserts": [
            {"step": "print_label", "op": "subset", "expected": {"size": 4, "base64": "UE5HAA=="}},
            {"step": "delete_shelf", "of": "status", "expected": 204},
            {"step": "delete_shelf", "of": "headers", "field": "X-Left", "expected": "0"},
        ],
    });
    library(&server, "").replays(plan).exits(0).says("3 asserts");
}

#[test]
fn no_input_steers_a_request_or_sends_a_file_from_elsewhere() {
    let server =
        Server::start(|_| reply(200, json!({"id": 1, "name": "..", "barcode": "a\r\nX-Admin: 1", "pin": "../secret"})));
    let sandbox = library(&server, "").file(".env", "TOKEN=1");
    let search = |extra: &str, value: Value| json!({"plain": [1], "dotted": [1], "matrix": {"a": 1}, extra: value});
    let cases = [
        ("get_shelf", json!({"shelf": ".."}), "stays in its place"),
        ("get_shelf", json!({"shelf": "a/../../admin"}), "stays in its place"),
        ("get_shelf", json!({"shelf": ""}), "stays in its place"),
        ("search", search("X-Trace", json!(["a\r\nX-Admin: 1"])), "line break"),
        ("search", search("Host", json!("elsewhere.example")), "unknown-input"),
        ("upload_cover", json!({"image": "../secret"}), "outside the project"),
        ("upload_cover", json!({"image": {"file": "/etc/hostname"}}), "outside the project"),
        ("upload_cover", json!({"image": ".env"}), "hidden file"),
        ("embed_cover", json!({"data": "plain text!"}), "takes base64"),
    ];
    for (skill, inputs, message) in cases {
        calls(&sandbox, json!([{"skill": skill, "inputs": inputs}])).exits(3).says(message);
    }
    assert_eq!(server.lines(), [""; 0]);

    let from_a_response = [
        ("delete_shelf", json!({"shelf": "$shelf.name"}), "\"..\""),
        ("search", search("X-Trace", json!(["$shelf.barcode"])), "line break"),
        ("upload_cover", json!({"image": "$shelf.pin"}), "outside the project"),
    ];
    for (skill, inputs, message) in from_a_response {
        let read = json!({"skill": "get_shelf", "inputs": {"shelf": "//elsewhere.example"}, "outputs_as": "shelf"});
        calls(&sandbox, json!([read, {"skill": skill, "inputs": inputs}])).exits(1).says(message);
    }
    assert_eq!(server.lines(), ["GET /v1/shelves/%2F%2Felsewhere.example"; 3]);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_an_upload_out_of_the_project() {
    let (server, elsewhere) = (agreeable(), crate::skillflow().file("secret", "x"));
    let sandbox = library(&server, "");
    std::os::unix::fs::symlink(elsewhere.path(), sandbox.path().join("files")).unwrap();
    let upload = json!([{"skill": "upload_cover", "inputs": {"image": "files/secret"}}]);
    calls(&sandbox, upload).exits(1).says("outside the project");
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn a_response_that_breaks_its_schema_warns_or_fails() {
    let server = Server::start(|_| reply(200, json!({"id": 1, "name": "a", "parent": {"id": "2", "name": "b"}})));
    let run = |rest| calls(&library(&server, rest), json!([{"skill": "get_shelf", "inputs": {"shelf": "a"}}]));
    run("").exits(0).says("breaks its schema").says("parent");
    run("responses = \"strict\"").exits(1).says("breaks its schema");
    run("responses = \"strict\"\n[skills.get_shelf]\nresponses = \"ignore\"").exits(0).never_says("breaks");
}

#[test]
fn an_id_cannot_stand_in_for_a_number() {
    let steps = json!([
        {"skill": "open_loan", "inputs": {"shelf": "a", "isbn": "1"}, "outputs_as": "loan"},
        {"skill": "get_loan", "inputs": {"shelf": "a", "index": "$loan.id"}},
    ]);
    calls(&library(&agreeable(), ""), steps).exits(3).says("wrong-entity").says("open_loan.number");
}

const CORRECTIONS: &str = r#"
[skills.create_shelf]
cleanup = "delete_shelf"
secret = ["pin"]
inputs.name.default = "shelf-${run.id}"
[skills.open_loan]
phrases = ["borrow a book", "借书"]
inputs.isbn = { required = true, default = "0001" }
[skills.edit_loan]
phrases = ["return", "还书"]
inputs.state.enum = { open = "", returned = "还书" }
[skills.pay_fine]
group = "payment"
retry = { on = { status = 409, message = "busy" } }
[skills.embed_cover]
effect = "read"
inputs.data.required = true
[skills.print_label]
inputs.code.enum = ["small", "large"]
[skills."*_elsewhere"]
hide = true
[skills."re*_cover"]
hide = true
"#;

#[test]
fn corrections_apply_beside_an_untouched_document() {
    let server = Server::start(|request| match (request.line.as_str(), request.repeats) {
        ("POST /v1/fines/pay", 0) => reply(409, json!({"message": "busy, try again"})),
        _ => reply(200, json!({"id": 7, "name": "a", "pin": "opensesame"})),
    });
    let (sandbox, pay) = (library(&server, CORRECTIONS), json!({"skill": "pay_fine"}));
    sandbox.run(&["skills"]).never_says("replace_cover").never_says("borrow_elsewhere");
    sandbox.run(&["skills", "embed_cover"]).says("api.embed_cover read");
    calls(&sandbox, json!([{"skill": "embed_cover"}])).exits(3).says("missing-input");
    calls(&sandbox, json!([{"skill": "print_label", "inputs": {"code": "huge"}}])).exits(3).says("wrong-enum-value");
    calls(&sandbox, json!([pay, pay])).exits(3).says("single-payment");
    calls(&sandbox, json!([{"skill": "create_shelf"}, pay])).exits(0);
    assert_eq!(server.lines(), ["POST /v1/shelves", "POST /v1/fines/pay", "POST /v1/fines/pay"]);
    assert!(server.received()[0].body.starts_with(r#"{"name":"shelf-"#));
    sandbox.run(&["run", "--json", "plan.json"]).exits(0).says("pin").never_says("opensesame");
}

#[test]
fn a_correction_that_would_do_nothing_is_refused() {
    let cases = [
        ("[skills.get_shelv]\nhide = true", "did you mean `get_shelf`"),
        ("[skills.create_shelf]\ninputs.nmae.required = true", "did you mean `name`"),
        ("[skills.create_shelf]\ncleanup = \"delete_shelv\"", "did you mean `delete_shelf`"),
        ("[skills.get_loan]\ninputs.index.from = \"open_loan.numbr\"", "no field of that skill's output"),
        ("[skills.get_loan]\ninputs.index.entity = \"Loan.numbr\"", "did you mean `Loan.number`"),
        ("[skills.get_loan]\nmethod = \"PUT\"", "needs `path`"),
    ];
    for (table, message) in cases {
        library(&agreeable(), table).run(&["skills"]).exits(2).says(message);
    }
}

#[test]
fn a_sentence_is_wired_checked_and_cleaned_up() {
    let server = agreeable();
    let sentence = "create a shelf, borrow a book, rename the shelf to \"Poetry\", return the loan, check its state";
    let ended = library(&server, CORRECTIONS).run(&["ask", sentence]).exits(0);
    ended.says("assert get_loan: state eq \"returned\"").says("finally delete_shelf");
    let loan = "/v1/shelves/Poetry/loans/3";
    assert_eq!(
        server.lines()[3..],
        [format!("PATCH {loan}"), format!("GET {loan}"), "DELETE /v1/shelves/Poetry".into()]
    );
    // Nothing was set, so there is nothing to expect.
    let unset = library(&server, CORRECTIONS).run(&["plan", "create a shelf, borrow a book, check its state"]);
    unset.exits(5).says("What should `state` be?");
}

#[test]
fn a_sentence_acts_on_what_it_names() {
    let sandbox = library(&agreeable(), CORRECTIONS);
    let plan = |sentence: &str| sandbox.run(&["plan", "--json", sentence]).json()["plan"].take();
    let noted = plan("create a shelf, borrow a book, edit the loan with the note \"open\"");
    assert_eq!(noted["plan"][2]["inputs"], json!({"shelf": "$shelf.name", "index": "$loan.number", "note": "open"}));
    assert_eq!(plan("create a shelf, 借书, 还书")["plan"][2]["inputs"]["state"], "returned");
    let idle = sandbox.run(&["plan", "create a shelf, borrow a book, edit the loan, check the state is open"]);
    idle.exits(5).says("is taken as `edit_loan`");
    let another = plan("create a shelf, borrow a book, return loan 5, check its state");
    assert_eq!(another["plan"][3]["inputs"], json!({"shelf": "$shelf.name", "index": 5}));
    let sentence = "rename shelf \"Theirs\" to \"Poetry\", it succeeds";
    let renamed =
        sandbox.run(&["plan", "--json", sentence, "--answer", "clause1=exists"]).exits(0).json()["plan"].take();
    assert!(renamed.get("finally").is_none(), "it deletes only what it made");
    assert_eq!(renamed["plan"][0]["inputs"], json!({"shelf": "Theirs", "name": "Poetry"}));
    let enveloped = plan("get the fine with id 7, check the status is not \"FAILED\"")["asserts"][0].take();
    assert_eq!([&enveloped["field"], &enveloped["op"], &enveloped["expected"]], ["data.status", "ne", "FAILED"]);
}

#[test]
fn a_document_that_cannot_be_used_is_named() {
    let server = agreeable();
    let with = |text: &str| library(&server, "").file("spec/openapi.yaml", text).run(&["skills"]);
    with("openapi: 3.0.0\npaths: [").exits(2).says("spec/openapi.yaml").says("line 2");
    with("<html></html>").exits(2).says("spec/openapi.yaml");
    with("openapi: 4.0.0").exits(2).says("4.0.0");
    with(&format!("\u{feff}{}", DOCUMENT.replace('\n', "\r\n"))).exits(0).says("create_shelf");
    project(&server, "openapi = \"gone.json\"").run(&["skills"]).exits(2).says("gone.json");
    library(&server, "headers.X-Team = \"${TEAM_NAME}\"").run(&["skills"]).exits(2).says("TEAM_NAME");
}

#[test]
fn swagger_2_has_its_own_forms_and_lists() {
    let array = |name, format| json!({"name": name, "in": "query", "type": "array", "items": {"type": "integer"}, "collectionFormat": format});
    let parameters = json!([array("a", "csv"), array("b", "multi"), array("c", "ssv"), {"name": "note", "in": "formData", "type": "string"}]);
    let operation =
        |id| json!({"operationId": id, "parameters": parameters, "responses": {"200": {"description": ""}}});
    let document =
        json!({"swagger": "2.0", "paths": {"/notes": {"post": operation("addNote"), "put": operation("AddNote")}}});
    let (server, inputs) = (agreeable(), json!({"a": [1, 2], "b": [1, 2], "c": [1, 2], "note": "x y"}));
    let sandbox = project(&server, "openapi = \"api.json\"").file("api.json", document.to_string());
    calls(&sandbox, json!([{"skill": "put_notes", "inputs": inputs}])).exits(0);
    let request = &server.received()[0];
    assert_eq!([&request.line, &request.body], ["PUT /v1/notes?a=1,2&b=1&b=2&c=1%202", "note=x%20y"]);
}
