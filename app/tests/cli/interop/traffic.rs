use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::only_env_file_has;
use crate::support::notes::{PASSWORD, notes};
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, send_ctrl_c};
use crate::{project, skillflow};

fn entry(
    line: &str,
    headers: &[(&str, &str)],
    body: &str,
    (status, reply_headers, text): (u16, &[(&str, &str)], &str),
) -> Value {
    let listed = |pairs: &[(&str, &str)]| {
        Vec::from_iter(pairs.iter().map(|(name, value)| json!({"name": name, "value": value})))
    };
    let ((method, url), kind) = (
        line.split_once(' ').unwrap(),
        if body.starts_with('{') { "application/json" } else { "application/x-www-form-urlencoded" },
    );
    let mut request = json!({"method": method, "url": url, "headers": listed(headers)});
    if !body.is_empty() {
        request["postData"] = json!({"mimeType": kind, "text": body});
    }
    json!({"request": request, "response": {"status": status, "headers": listed(reply_headers), "content": {"text": text}}})
}

#[test]
fn a_har_file_replays_with_fresh_values_and_cleans_up() {
    let (ann, shop) =
        ([("Authorization", "Bearer recorded-t0ken"), ("User-Agent", "Firefox")], "https://notes.example/v1");
    let entries = [
        entry("GET https://notes.example/app.js", &[], "", (200, &[], "")),
        entry(&format!("OPTIONS {shop}/login"), &[], "", (204, &[], "")),
        entry("POST https://tracker.example/hit", &[], "{}", (204, &[], "")),
        entry(
            &format!("POST {shop}/login"),
            &[],
            &json!({"username": "ann", "password": PASSWORD}).to_string(),
            (200, &[], r#"{"token": "recorded-t0ken"}"#),
        ),
        entry(
            &format!("POST {shop}/notes"),
            &ann,
            r#"{"name": "milk"}"#,
            (201, &[("ETag", "\"v1\"")], r#"{"id": 1, "name": "milk", "state": "open"}"#),
        ),
        entry(
            &format!("POST {shop}/notes"),
            &ann,
            r#"{"name": "eggs", "parent_id": 1, "text": 1}"#,
            (201, &[], r#"{"id": 2, "name": "eggs"}"#),
        ),
        entry(
            &format!("PATCH {shop}/notes/1"),
            &[ann[0], ("If-Match", "\"v1\"")],
            r#"{"state": "done"}"#,
            (200, &[], r#"{"ok": true}"#),
        ),
        entry(
            &format!("GET {shop}/notes/1?page=1"),
            &ann,
            "",
            (200, &[], r#"{"id": 1, "name": "milk", "state": "done", "at": 1712}"#),
        ),
    ];
    let har = json!({"log": {"entries": entries}}).to_string();
    let (good, buggy) = (notes(70, false), notes(70, true));
    let sandbox = skillflow().file("in/s.har", &har);
    sandbox.run(&["import", "in/s.har", "--base-url", &good.url]).exits(0).says("5 requests").says("tracker.example");
    only_env_file_has(&sandbox, PASSWORD);
    assert!(
        !sandbox.read("plans/s.json").contains("recorded-t0ken") && !sandbox.read("plans/s.json").contains("Firefox")
    );
    (0..2).for_each(|_| drop(sandbox.run(&["run", "plans"]).exits(0)));
    assert_eq!(good.lines()[11..], ["GET /v1/notes/73?page=1", "DELETE /v1/notes/74", "DELETE /v1/notes/73"]);
    assert!(good.received()[2].body.ends_with(r#""parent_id":71,"text":1}"#));
    assert_ne!(good.received()[1].body, good.received()[8].body);

    let sandbox = skillflow().file("s.har", har);
    sandbox.run(&["import", "s.har", "--base-url", &buggy.url]).exits(0);
    sandbox.run(&["run", "plans"]).exits(1).says("state");
}

#[test]
fn a_form_login_gets_its_own_csrf_value_and_cookie() {
    let server =
        Server::start(|request| match (request.line.as_str(), request.headers.get("cookie").map(String::as_str)) {
            ("GET /login", _) => Reply::Raw(
                200,
                vec![("content-type", "text/html".into())],
                r#"<input type="hidden" name="_csrf" value="new-csrf-22">"#.into(),
            ),
            ("POST /login", _) if request.body.contains("_csrf=new-csrf-22") => {
                Reply::Raw(302, vec![("set-cookie", "sid=new".into()), ("location", "/me".into())], String::new())
            }
            ("GET /me", Some("sid=new")) => reply(200, json!({"id": 1})),
            _ => reply(403, json!({})),
        });
    let entries = [
        entry(
            "GET http://shop.example/login",
            &[],
            "",
            (200, &[], r#"<input type="hidden" name="_csrf" value="old-csrf-11">"#),
        ),
        entry(
            "POST http://shop.example/login",
            &[],
            "_csrf=old-csrf-11&user=ann&password=pass-w0rd",
            (302, &[("Set-Cookie", "sid=old-session; Path=/")], ""),
        ),
        entry("GET http://shop.example/me", &[("Cookie", "_ga=1; sid=old-session")], "", (200, &[], r#"{"id": 1}"#)),
    ];
    let sandbox = skillflow().file("in/s.har", json!({"log": {"entries": entries}}).to_string());
    sandbox.run(&["import", "in/s.har", "--base-url", &server.url]).exits(0);
    assert!(!sandbox.read("plans/s.json").contains("old-") && sandbox.read("plans/s.json").contains("identities"));
    sandbox.run(&["run", "plans"]).exits(0);
}

#[test]
fn curl_commands_are_read_and_never_run() {
    let server = Server::start(|_| reply(200, json!({})));
    let commands = format!(
        "curl '{0}/v1/a?q=1%202' \\\n  -H 'accept: */*' -H 'X-Shop: east' -b 'sid=c00kie-value' \\\n  -H 'content-type: application/json' --data-raw $'{{\"a\":\"it\\'s\"}}' ;\n\
         curl -sS -XPUT -u ann:pass-w0rd {0}/v1/b -d x=1 --data-urlencode 'y=a&b' -H \"X-Shop: $SHOP\"\n",
        server.url
    );
    let sandbox = project(&server, "")
        .file("in/two.txt", commands)
        .file("in/bad.txt", "curl http://127.0.0.1:9/$(touch pwned)")
        .env("SF_SHOP", "west");
    sandbox.run(&["import", "in/bad.txt"]).exits(2).says("line 1");
    sandbox.run(&["import", "in/two.txt"]).exits(0);
    ["c00kie-value", "pass-w0rd"].iter().for_each(|secret| only_env_file_has(&sandbox, secret));
    sandbox.run(&["run", "plans"]).exits(0);
    let [first, second] = &server.received()[..] else { panic!("two requests") };
    assert_eq!(
        [&first.line, &first.body, &first.headers["cookie"]],
        ["POST /v1/a?q=1%202", r#"{"a":"it's"}"#, "sid=c00kie-value"]
    );
    assert_eq!([&second.line, &second.body, &second.headers["x-shop"]], ["PUT /v1/b", "x=1&y=a%26b", "west"]);
    assert_eq!(second.headers["authorization"], "Basic YW5uOnBhc3MtdzByZA==");
    assert!(!sandbox.path().join("pwned").exists());
}

#[test]
fn a_recording_only_reaches_its_service_and_becomes_a_plan() {
    let (server, other) = (notes(10, false), Server::start(|_| reply(200, json!({}))));
    let sandbox = project(&server, "");
    sandbox.run(&["record", "--service", "api", "--save", "r.json", "--listen", "0.0.0.0:0"]).exits(2).says("loopback");
    sandbox.run(&["record", "--service", "apo", "--save", "r.json"]).exits(2).says("api");
    let mut recorder =
        sandbox.spawn(&["record", "--service", "api", "--save", "plans/r.json", "--listen", "127.0.0.1:0"]);
    let (mut first_line, mut stdout) = (String::new(), BufReader::new(recorder.stdout.take().unwrap()));
    stdout.read_line(&mut first_line).unwrap();
    let address = first_line.trim().trim_start_matches("Recording at http://").trim_end_matches("/v1");
    let send = |line: &str, host: &str, body: &str| {
        let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        let token = if line.contains("login") { "" } else { "Authorization: Bearer t0ken-of-10\r\n" };
        let head = format!(
            "Host: {host}\r\n{token}Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        write!(stream, "{line} HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer[9..12].to_owned()
    };
    assert_eq!(send("POST /v1/login", address, &json!({"password": PASSWORD}).to_string()), "200");
    assert_eq!(send("POST /notes", address, r#"{"name": "milk"}"#), "201");
    assert_eq!(send(&format!("GET {}/v1/notes/11", server.url), "anything", ""), "200");
    assert_eq!(
        [send(&format!("GET {}/", other.url), address, ""), send("GET /v1/notes", "rebound.example", "")],
        ["403"; 2]
    );
    send_ctrl_c(&recorder);
    recorder.stdout = Some(stdout.into_inner());
    Ended::of(recorder).exits(0).never_says(PASSWORD).says("3 requests");
    assert!(other.received().is_empty());

    only_env_file_has(&sandbox, PASSWORD);
    (0..2).for_each(|_| drop(sandbox.run(&["run", "plans"]).exits(0)));
    assert_eq!(server.lines().last().unwrap(), "DELETE /v1/notes/13");
    sandbox.run(&["record", "--service", "api", "--save", "plans/r.json"]).exits(2).says("--overwrite");
}
