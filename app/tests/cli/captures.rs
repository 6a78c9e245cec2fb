//! `capture`, a step's `headers`, and `follow_link`.

use serde_json::{Value, json};

use crate::support::server::{Server, reply};
use crate::{calls, probes, reply_with};

fn notes() -> Server {
    Server::start(|request| match request.line.as_str() {
        "POST /v1/notes" => {
            let location = format!("/v1/note-{}?full=1", request.repeats);
            let cookies = ["theme=dark; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "XSRF-TOKEN=cross-site-42; Path=/"];
            let headers =
                [("etag", "\"v1\""), ("location", &location), ("set-cookie", cookies[0]), ("set-cookie", cookies[1])];
            reply_with(201, &headers, r#"{"text":  "your code=X7, thanks", "away": "http://127.0.0.1:9/x"}"#)
        }
        _ => reply(200, json!({"state": "ok"})),
    })
}

fn create(capture: Value) -> Value {
    json!({"skill": "send", "inputs": {"name": "notes"}, "outputs_as": "note", "capture": capture})
}

#[test]
fn captured_values_go_on_in_headers_and_a_cookie_stays_secret() {
    let server = notes();
    let capture = json!({
        "etag": {"header": "ETag"}, "guard": {"cookie": "XSRF-TOKEN"}, "code": {"regex": "\":  \"your code=(\\w+)"},
        "number": {"header": "Location", "regex": "note-(\\d+)"},
    });
    let edit = json!({"skill": "send", "inputs": {"name": "${code}-${number}", "text": "$guard"}, "headers": {"If-Match": "$etag", "X-Guard": "$guard"}});
    let plan = json!({"plan": [create(capture), edit], "asserts": [{"expr": "code == 'X7'"}]});
    probes(&server, "")
        .plan(plan)
        .run(&["run", "plan.json", "--verbose"])
        .exits(0)
        .says("code = \"X7\"")
        .never_says("cross-site-42");
    let sent = &server.received()[1];
    assert_eq!(
        [&sent.line, &sent.headers["if-match"], &sent.headers["x-guard"]],
        ["POST /v1/X7-0", "\"v1\"", "cross-site-42"]
    );
}

#[test]
fn finding_nothing_fails_the_step_and_its_thing_is_still_removed() {
    let server = notes();
    for (capture, cause) in [
        (json!({"header": "X-None"}), "the response has no header `x-none`"),
        (json!({"cookie": "TOKEN"}), "the response sets no cookie `TOKEN`"),
        (json!({"regex": "pin=(\\d*)"}), "the pattern finds no text"),
    ] {
        let steps = [create(json!({"lost": capture, "number": {"header": "Location", "regex": "\\d+\\?"}}))];
        let finally = json!([{"skill": "send", "inputs": {"name": "delete", "text": "$number"}}]);
        let plan =
            json!({"plan": steps, "asserts": [{"step": "note", "of": "status", "expected": 201}], "finally": finally});
        probes(&server, "").replays(plan).exits(1).says(cause).says("✓ finally");
    }
}

#[test]
fn in_a_loop_or_a_group_a_capture_is_a_list() {
    let mut each = create(json!({"numbers": {"header": "Location", "regex": "note-(\\d)"}}));
    each["for_each"] = json!([1, 2]);
    let group = json!({"repeat": 2, "steps": [{"skill": "send", "inputs": {"name": "notes"}, "capture": {"later": {"header": "Location", "regex": "note-(\\d)"}}}]});
    probes(&notes(), "")
        .replays(json!({"plan": [each, group], "asserts": [{"expr": "(numbers + later).join(',') == '0,1,2,3'"}]}))
        .exits(0);
}

#[test]
fn mistakes_in_captures_and_headers_are_refused_before_the_run() {
    let sandbox = probes(&notes(), "");
    let refused = |step: Value| calls(&sandbox, json!([step])).exits(3);
    refused(create(json!({"note": {"header": "ETag"}}))).says("is also the `outputs_as`");
    refused(create(json!({"a": {"header": "ETag", "cookie": "a"}}))).says("from one place");
    refused(create(json!({"a": {"regex": "("}}))).says("not a regular expression");
    let with = |headers: Value| refused(json!({"skill": "look", "inputs": {"name": "it"}, "headers": headers}));
    with(json!({"Host": "elsewhere"})).says("would decide where the request goes");
    with(json!({"X-A": "a\r\nX-B: b"})).says("line break");
    with(json!({"If-Match": "$etag"})).says("no step has `etag`");
}

#[test]
fn a_link_is_followed_only_within_its_service() {
    let server = notes();
    let sandbox = probes(&server, "identity = \"kim\"\nidentities.kim.bearer = \"token-of-kim\"");
    let follow = |url: &str| {
        calls(
            &sandbox,
            json!([create(json!({"location": {"header": "Location"}})), {"skill": "follow_link", "inputs": {"url": url}}]),
        )
    };
    follow("$location").exits(0);
    let followed = &server.received()[1];
    assert_eq!([&followed.line, &followed.headers["authorization"]], ["GET /v1/note-0?full=1", "Bearer token-of-kim"]);
    follow("$note.away").exits(1).says("a plan only reaches its service");
    follow("/v1/admin").exits(3).says("takes a link that an earlier step got");
}
