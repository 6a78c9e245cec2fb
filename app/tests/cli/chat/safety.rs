//! Who may call, what may be written, the limits, and secrets.

use std::fs;

use serde_json::{Value, json};

use super::{Chat, field, path, run_path, stalling_plan, stalling_server};
use crate::support::server::{Server, reply};
use crate::{HEADLINE, probe, probes, project, skillflow};

const TOKEN: &str = "a-token-for-the-tests";

#[test]
fn other_sites_and_names_are_refused() {
    let sandbox = skillflow().file("skillflow.toml", "chat.hosts = [\"qa.example\"]");
    let chat = Chat::demo(&sandbox);
    let begin =
        |headers: &str| chat.request("POST /api/conversations", headers, &json!({"sentence": HEADLINE}).to_string());
    begin("Host: rebound.example\r\nOrigin: http://rebound.example\r\n").refused(403, "`hosts`");
    begin("Host: localhost.rebound.example\r\n").refused(403, "`hosts`");
    for headers in
        ["Origin: http://other.example", "Origin: http://127.0.0.1:1", "Origin: null", "Sec-Fetch-Site: same-site"]
    {
        begin(&format!("{headers}\r\n")).refused(403, "another site");
    }
    begin("Content-Type: text/plain\r\n").refused(400, "application/json");
    assert_eq!(chat.get("conversations"), json!([]));
    for host in ["qa.example", "localhost:8000", "[::1]:8000"] {
        begin(&format!("Host: {host}\r\nOrigin: https://{host}\r\n")).ok();
    }
    let page = chat.request("GET /", "Sec-Fetch-Site: cross-site\r\n", "");
    assert!(page.status == 200 && page.head.contains("default-src 'none'; script-src 'self';"), "{page:?}");
}

#[test]
fn another_address_needs_a_token_and_a_token_guards_the_api() {
    let everywhere = ["--demo", "chat", "--listen", "0.0.0.0:0"];
    skillflow().run(&everywhere).exits(2).says("set SKILLFLOW_CHAT_TOKEN");
    skillflow().env("SKILLFLOW_CHAT_TOKEN", "short").run(&everywhere).exits(2).says("at least 16");

    let sandbox = skillflow().env("SKILLFLOW_CHAT_TOKEN", TOKEN);
    let chat = Chat::demo(&sandbox);
    let plans = |headers: &str| chat.request("GET /api/plans", headers, "");
    plans("").refused(401, "unauthorized");
    plans("Authorization: Bearer another-token-entirely\r\n").refused(401, "unauthorized");
    plans(&format!("Authorization: Bearer {TOKEN}\r\n")).ok();
    chat.post("session", json!({"token": ""})).refused(401, "unauthorized");
    let head = chat.post("session", json!({"token": TOKEN})).head;
    let cookie = head.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    assert!(cookie.ends_with("HttpOnly; SameSite=Strict") && !cookie.contains(TOKEN));
    plans(&format!("Cookie: a=b; {}\r\n", cookie.split(';').next().unwrap())).ok();
}

#[test]
fn a_name_leads_nowhere_but_into_plans() {
    let sandbox = skillflow().file("outside/kept.json", "{}").file("plans/broken.json", "{");
    #[cfg(unix)]
    for (link, to) in [("plans/folder", "outside"), ("plans/file.json", "outside/kept.json")] {
        std::os::unix::fs::symlink(sandbox.path().join(to), sandbox.path().join(link)).unwrap();
    }
    let chat = Chat::demo(&sandbox);
    let ready = chat.begin("sentence", HEADLINE);
    let (absolute, long) = (sandbox.path().join("outside/new"), "x".repeat(300));
    let mut names = vec![
        "../outside/new",
        absolute.to_str().unwrap(),
        "a/../../b",
        "..\\b",
        "C:b",
        ".hidden",
        "",
        "a\0",
        "nul",
        &long,
    ];
    names.extend(cfg!(unix).then_some(["folder/new", "file"]).into_iter().flatten());
    for name in names {
        chat.try_to(&ready, "save", json!({"name": name, "overwrite": true})).refused(400, "name");
    }
    assert_eq!(
        (fs::read_dir(sandbox.path().join("outside")).unwrap().count(), sandbox.read("outside/kept.json")),
        (1, "{}".into())
    );
    chat.post("conversations", json!({"file": "../outside/kept.json"})).refused(404, "no such file");
    chat.post("conversations", json!({"file": "broken.json"})).refused(422, "invalid-json");
    chat.act(&ready, "save", json!({"name": "结账/会员 1"}));
    assert_eq!(sandbox.read("plans/结账/会员 1.json"), ready["plan_text"]);
}

#[test]
fn limits_are_refused_by_name() {
    let server = stalling_server();
    let sandbox = probes(&server, "[chat]\nmax_runs = 2");
    let chat = Chat::start(&sandbox, &[]);
    chat.request("POST /api/conversations", "Content-Length: 2000000\r\n", "").refused(413, "at most 1 MiB");
    chat.post("conversations", json!({"sentence": "look ".repeat(500)})).refused(400, "limit of 2000 characters");
    let run = |plan: String| chat.try_to(&chat.begin("plan_text", &plan), "run", json!({}));
    let names: Vec<_> = (0..501).map(|number| number.to_string()).collect();
    run(probe("look", "$matrix.name", json!({"matrix": {"name": names}}))).refused(413, "up to 500 cases");
    let locked = probe("look", "stall", json!({"locks": ["till"]}));
    let first = run(locked.clone()).ok();
    run(locked).refused(429, "the lock `till`");
    run(stalling_plan()).ok();
    run(stalling_plan()).refused(429, "`max_runs`");
    chat.act(&first, "cancel", json!({}));
    run(stalling_plan()).ok();
}

#[test]
fn no_secret_reaches_the_page_or_the_database() {
    let [typed, short, configured, filed, issued] =
        ["typed\"marker-1", "Zq7", "configured-marker-2", "filed-marker-3", "issued-marker-4"];
    let server =
        Server::start(move |request| reply(200, json!({"state": "ok", "token": issued, "echo": request.body})));
    let skill = format!(
        r#"[secrets]
        master = "{configured}"
        [skills.log_in]
        description = "Log in"
        method = "POST"
        path = "/login"
        inputs.password = "string""#
    );
    let saved = json!({"vars": {"word": filed}, "plan": [{"skill": "log_in", "inputs": {"password": "$vars.word"}}], "asserts": [{"step": "log_in", "field": "token", "expected": issued}]});
    let sandbox = project(&server, &skill).file("plans/old.json", saved.to_string());
    let (chat, mut shown) = (Chat::start(&sandbox, &[]), Vec::<Value>::new());
    let mut run = |chat: &Chat, conversation: &Value, password: &str| {
        let ended = chat.act(conversation, "run", json!({}));
        assert_eq!(chat.run_of(&ended)["outcome"], "passed");
        assert_eq!(server.received().last().unwrap().body, json!({"password": password}).to_string());
        shown.extend(chat.events(&run_path(&ended), 0).map(|(_, event)| event));
        shown.extend(["conversations", "runs", "plans", "project", &path(&ended, "")].map(|route| chat.get(route)));
        ended
    };
    let sentence = |password: &str| format!("log in with password {password}, the HTTP status is 200");
    run(&chat, &chat.begin("file", "old.json"), filed);
    let by_variable = run(&chat, &chat.begin("sentence", &sentence(configured)), configured);
    assert_eq!(field(&by_variable, "log_in.password")["value"], "$vars.master");
    let asked = chat.begin("sentence", "log in, the HTTP status is 200");
    run(&chat, &chat.act(&asked, "answers", super::answer("log_in.password", typed)), typed);
    let by_words = run(&chat, &chat.begin("sentence", &sentence(short)), short);
    let by_words = chat.act(&by_words, "save", json!({"name": "typed"}));
    assert!(!sandbox.read("plans/typed.json").contains(short));
    sandbox.run(&["run", "plans/typed.json"]).exits(0);
    assert_eq!(server.received().last().unwrap().body, json!({"password": short}).to_string());
    drop(chat);

    let chat = Chat::start(&sandbox, &[]);
    chat.try_to(&by_words, "run", json!({})).refused(409, "type it again");
    run(&chat, &chat.act(&by_words, "edits", json!({"pointer": "/plan/0/inputs/password", "value": typed})), typed);
    let files = fs::read_dir(sandbox.path().join(".skillflow/chat"))
        .unwrap()
        .map(|file| fs::read(file.unwrap().path()).unwrap());
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned();
    for place in [json!(shown).to_string(), stored] {
        let found = ["marker", &format!("{short}\""), &format!("{short},")]
            .map(|secret| place.find(secret).map(|at| &place[at.saturating_sub(200)..at + 20]));
        assert!(place.contains("log in with password") && found == [None; 3], "{found:?}");
    }
}

#[test]
fn a_plans_secrets_are_hidden_wherever_they_are_and_saved_as_they_were() {
    let log_in = |password: Value| json!({"skill": "login_password", "inputs": {"password": password}, "expect_error": {"status": 401}});
    let mut steps =
        [json!("long-marker"), json!("$vars.p"), json!({"$expr": "'marker2'"}), json!("password")].map(log_in).to_vec();
    steps.push(json!({"skill": "login_email", "sources": {"inputs.password": {"source": "extracted", "reason": "it is said"}}}));
    let asserts = json!([{"step": "login_email", "field": "token", "op": "type", "expected": "string"}]);
    let plan = json!({"intent": "a wrong password such as long-marker", "vars": {"p": "marker"}, "plan": steps, "asserts": asserts});
    let sandbox = skillflow().file("plans/a.json", plan.to_string());
    let chat = Chat::demo(&sandbox);
    let ended = chat.act(&chat.begin("file", "a.json"), "run", json!({}));
    let repeated =
        chat.begin("sentence", "log in by email with password marker-77, it must fail with 401, not marker-77");
    let events: Vec<_> = chat.events(&run_path(&ended), 0).collect();
    let shown = json!([ended, repeated, events, chat.get("plans"), chat.get("project")]).to_string();
    assert!(!shown.contains("marker") && !shown.contains("login_HIDDEN") && !shown.contains("login_*"), "{shown}");
    assert_eq!([&ended["plan"]["plan"][4], &ended["plan"]["asserts"]], [&plan["plan"][4], &asserts]);
    chat.act(&ended, "save", json!({"name": "b"}));
    assert_eq!(sandbox.read("plans/b.json").parse::<Value>().unwrap(), plan);
}

#[test]
fn what_only_names_a_secret_is_not_hidden() {
    let steps = json!([
        {"skill": "login_email", "outputs_as": "login", "capture": {"token_type": {"header": "Content-Type"}, "csrf": {"regex": "token"}}},
        {"skill": "login_email", "id": "again", "headers": {"Authorization": "Bearer ${login.token}"}},
    ]);
    let asserts = json!([{"step": "again", "op": "schema", "expected": {"properties": {"token": {"type": "string"}}}}]);
    let plan = json!({"plan": steps, "asserts": asserts});
    let sandbox = skillflow().file("plans/a.json", plan.to_string());
    let chat = Chat::demo(&sandbox);
    let ended = chat.act(&chat.begin("file", "a.json"), "run", json!({}));
    assert_eq!((&ended["plan"], &chat.run_of(&ended)["outcome"]), (&plan, &json!("passed")));
}
