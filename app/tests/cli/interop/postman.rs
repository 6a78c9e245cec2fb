use serde_json::{Value, json};

use super::{files, only_env_file_has};
use crate::support::Sandbox;
use crate::support::notes::{PASSWORD, notes, notes_project};
use crate::support::server::{Reply, Server, reply};
use crate::{project, skillflow};

fn item(name: &str, method: &str, url: &str, body: &str, test: &str) -> Value {
    let body = json!({"mode": "raw", "raw": body, "options": {"raw": {"language": "json"}}});
    json!({"name": name, "request": {"method": method, "url": url, "body": body}, "event": [{"listen": "test", "script": {"exec": [test]}}]})
}

fn collection(items: Value) -> String {
    json!({"info": {"name": "Shop"}, "item": items}).to_string()
}

fn environment(name: &str, values: &[(&str, &str)]) -> String {
    json!({"name": name, "values": Vec::from_iter(values.iter().map(|(key, value)| json!({"key": key, "value": value})))}).to_string()
}

fn with_notes_collection(sandbox: Sandbox) -> Sandbox {
    let login = "pm.environment.set('token', pm.response.json().token);";
    let created = "const note = pm.response.json(); pm.globals.set('note', note.id);
        pm.test('made', () => { pm.response.to.have.status(201); pm.expect(note.name).to.eql(pm.variables.get('name')); });
        pm.variables.set('etag', pm.response.headers.get('ETag'));";
    let mut add = item("Add", "POST", "{{base}}/notes", r#"{"name": "{{name}}", "text": "{{$randomWord}}"}"#, created);
    add["event"].as_array_mut().unwrap().push(
        json!({"listen": "prerequest", "script": {"exec": "pm.variables.set('name', 'n' + _.random(1, 99999999))"}}),
    );
    let mut finish = item("Finish", "PATCH", "{{base}}/notes/{{note}}", r#"{"state": "done"}"#, "");
    finish["request"]["header"] = json!([{"key": "If-Match", "value": "{{etag}}"}]);
    let items = json!([
        {"name": "Log in", "item": [item("Log in", "POST", "{{base}}/login", r#"{"user": "ann", "password": "{{pw}}"}"#, login)]},
        {"name": "Notes", "auth": {"type": "bearer", "bearer": {"token": "{{token}}"}}, "item": [
            add,
            finish,
            item("Read", "GET", "{{base}}/notes/{{note}}", "", "tests['done'] = JSON.parse(responseBody).state == 'done';"),
            item("Missing", "GET", "{{base}}/notes/0", "", "pm.test('gone', () => pm.response.to.be.notFound);"),
        ]},
        {"name": "Guests", "item": [item("List", "GET", "{{base}}/notes?q=a", "", "pm.test('no', () => pm.expect(pm.response.code).to.eql(401));")]},
    ]);
    sandbox.file("in/c.json", collection(items))
}

#[test]
fn a_collection_passes_fails_on_a_bug_and_keeps_its_password_out() {
    let (good, buggy) = (notes(10, false), notes(50, true));
    let sandbox = with_notes_collection(skillflow())
        .file("in/a.json", environment("Good", &[("base", &format!("{}/v1", good.url)), ("pw", PASSWORD)]))
        .file("in/b.json", environment("Buggy", &[("base", &format!("{}/v1", buggy.url)), ("pw", PASSWORD)]));
    let imported =
        sandbox.run(&["import", "in/c.json", "in/a.json", "in/b.json", "--json"]).exits(0).never_says(PASSWORD).json();
    assert_eq!(imported["plans"], json!(["plans/shop/01-log-in-notes.json", "plans/shop/02-guests.json"]));
    assert_eq!((&imported["requests"], &imported["checks"]), (&json!(6), &json!({"carried": 5, "left": 0})));
    assert!(good.received().is_empty());
    only_env_file_has(&sandbox, PASSWORD);
    assert_eq!(sandbox.read(".gitignore"), ".env\n");
    insta::assert_snapshot!(sandbox.read("plans/shop/01-log-in-notes.json"));

    sandbox.run(&["run", "plans"]).exits(0);
    sandbox.run(&["run", "plans", "--env", "buggy"]).exits(1).says("state");
    assert_eq!(good.lines()[4], "GET /v1/notes/0");
}

#[test]
fn requests_use_the_skills_that_the_project_has() {
    let server = notes(10, false);
    let sandbox = with_notes_collection(notes_project(skillflow(), &server))
        .file("in/e.json", environment("E", &[("pw", PASSWORD)]));
    let before = sandbox.read("skillflow.toml");
    assert_eq!(sandbox.run(&["import", "in/c.json", "in/e.json", "--json"]).exits(0).json()["new_skills"], 0);
    assert!(before.lines().all(|line| sandbox.read("skillflow.toml").contains(line.trim())));
    assert!(sandbox.read("plans/shop/02-guests.json").contains(r#""as": "guest""#));
    sandbox.run(&["run", "plans/shop"]).exits(0);
    assert!(sandbox.read("plans/shop/01-log-in-notes.json").contains("add_note"));
}

#[test]
fn a_check_that_is_not_carried_is_listed_and_its_plan_waits() {
    let server = Server::start(|_| reply(200, json!({"id": 1})));
    let script = "pm.test('a', () => pm.response.to.have.status(200));\npm.expect(CryptoJS.MD5('s3cret-of-the-file') + '').to.eql(pm.response.json().sum);";
    let mut request =
        item("Sum", "POST", &format!("{}/sum", server.url), r#"{"api_key": "s3cret-of-the-file"}"#, script);
    let sandbox = skillflow().file("in/c.json", collection(json!([request])));
    let ended =
        sandbox.run(&["import", "in/c.json"]).exits(0).says("1 carried over, 1 left").says("Sum, test script, line 2");
    ended.says("CryptoJS.MD5('***')");
    only_env_file_has(&sandbox, "s3cret-of-the-file");
    assert!(sandbox.read("plans/shop.not-carried.txt").contains("line 2"));
    sandbox.run(&["run", "plans"]).exits(5);
    assert!(server.received().is_empty());

    for script in [
        "if (",
        "helpers.checkAll(pm.response)",
        "eval(pm.globals.get('elsewhere'))",
        "while (true) { pm.expect(pm.response.code).to.eql(200); for (;;) {} }",
        "function again() { pm.expect(pm.response.code).to.eql(200); again(); again(); } again();",
        "setTimeout(() => pm.expect(pm.response.code).to.eql(200), 10)",
        "const b = pm.response.json(); delete b.id; pm.expect(b).to.eql({});",
        "let s = 'ab'; for (let i = 0; i < 99; i++) s += s; pm.expect(pm.response.text()).to.eql(s);",
        "pm.expect(pm.response.json().id).to.be.purple;",
        "if (pm.response.json().id) postman.setNextRequest('Sum');",
        &format!("pm.expect({}1{}).to.eql(2)", "(".repeat(5_000), ")".repeat(5_000)),
    ] {
        request["event"][0]["script"]["exec"] = script.into();
        let imported = skillflow()
            .file("c.json", collection(json!([request])))
            .run(&["import", "c.json", "--json"])
            .exits(0)
            .json();
        assert_eq!(imported["pending"], json!(["plans/shop.json"]), "{script:.80}");
    }
}

#[test]
fn a_model_only_proposes_and_sees_no_secret() {
    let answer = json!({"translations": [
        {"check": 0, "asserts": [{"step": "sum", "field": "id", "op": "exists"}]},
        {"check": 1, "asserts": [{"step": "nowhere", "expected": 1}]},
    ]});
    let script = "has(pm.response.json(), 'id', 's3cret-of-the-file');\nother();";
    let sandbox = skillflow()
        .file(
            "skillflow.toml",
            "[model]\nprovider = \"command\"\ncommand = [\"/bin/sh\", \"-c\", \"cat > in/prompt; cat in/answer\"]",
        )
        .file("in/answer", answer.to_string())
        .file(
            "in/c.json",
            collection(json!([item(
                "Sum",
                "POST",
                "http://127.0.0.1:9/add",
                r#"{"token": "s3cret-of-the-file"}"#,
                script
            )])),
        )
        .env("PATH", "/usr/bin:/bin");
    let imported = sandbox.run(&["import", "in/c.json", "--json"]).exits(0).json();
    assert_eq!(
        (&imported["not_carried"][0]["proposal"], &imported["not_carried"][1]["proposal"]),
        (&answer["translations"][0]["asserts"], &Value::Null)
    );
    assert!(sandbox.read("in/prompt").contains("other()") && !sandbox.read("in/prompt").contains("s3cret"));
    assert!(
        sandbox.read("plans/shop.not-carried.txt").contains("exists")
            && !sandbox.read("plans/shop.json").contains("exists")
    );
    assert_eq!(imported["checks"]["left"], 2);
}

#[test]
fn a_data_file_becomes_a_matrix_and_an_unknown_variable_is_asked_for() {
    let server = Server::start(|request| reply(if request.body.contains("right-pw1") { 200 } else { 401 }, json!({})));
    let test = "pm.test('t', () => pm.response.to.have.status(data.status));";
    let sandbox = project(&server, "")
        .file(
            "in/c.json",
            collection(json!([item(
                "Try",
                "POST",
                "{{url}}/try",
                r#"{"n": {{n}}, "password": "{{word}}", "shop": "{{shop}}"}"#,
                test
            )])),
        )
        .file("in/rows.csv", "\u{feff}n,word,status\r\n1,right-pw1,200\r\n2,wrong-pw2,401\r\n");
    sandbox.run(&["import", "in/c.json", "in/rows.csv"]).exits(0).says("SF_SHOP");
    only_env_file_has(&sandbox, "wrong-pw2");
    sandbox.run(&["run", "plans"]).exits(2).says("SF_SHOP");
    sandbox.env("SF_SHOP", "east").run(&["run", "plans"]).exits(0);
    let bodies = Vec::from_iter(server.received().into_iter().map(|own| own.body));
    assert!(
        bodies.len() == 2 && bodies.contains(&r#"{"n":2,"password":"wrong-pw2","shop":"east"}"#.into()),
        "{bodies:?}"
    );
}

#[test]
fn an_import_writes_all_or_nothing_and_replaces_nothing_unasked() {
    let good = collection(json!([item("A", "GET", "http://127.0.0.1:9/a?token=abcd1234", "", "")]));
    let sandbox = skillflow()
        .file("good.json", &good)
        .file("cut.json", &good[..good.len() - 9])
        .file("old.json", r#"{"requests": []}"#);
    let sandbox = sandbox
        .file("odd.json", collection(json!([{"name": "F", "item": [{"name": "G"}]}])))
        .file("env.json", environment("E", &[]));
    let before = files(&sandbox);
    for (file, cause) in
        [("cut.json", "line 1 column"), ("old.json", "v2.1"), ("odd.json", "F / G"), ("absent.json", "absent.json")]
    {
        sandbox.run(&["import", "good.json", file]).exits(2).says(cause);
    }
    sandbox.run(&["import", "env.json"]).exits(2).says("collection");
    assert_eq!(files(&sandbox), before);

    // The plan and `.gitignore` are written before this fails.
    std::fs::create_dir(sandbox.path().join(".env")).unwrap();
    sandbox.run(&["import", "good.json"]).exits(2).says(".env");
    std::fs::remove_dir(sandbox.path().join(".env")).unwrap();
    assert_eq!(files(&sandbox), before);

    sandbox.run(&["import", "good.json"]).exits(0);
    let imported = files(&sandbox);
    let sandbox = sandbox.file("plans/shop.json", "edited");
    sandbox.run(&["import", "good.json"]).exits(2).says("--overwrite");
    assert_eq!(sandbox.read("plans/shop.json"), "edited");
    sandbox.run(&["import", "good.json", "--overwrite"]).exits(0);
    assert_eq!(files(&sandbox), imported);
}

#[test]
fn a_collections_texts_name_no_file_variable_or_reference() {
    let server = Server::start(|_| reply(200, json!({})));
    let request = item(
        "${HOME}",
        "POST",
        &format!("{}/a", server.url),
        r#"{"a": "${HOME} $run.id", "b": "$vars.x", "c": "{{v}}"}"#,
        "",
    );
    let written =
        json!({"info": {"name": "../../up"}, "item": [request], "variable": [{"key": "v", "value": "${HOME}"}]});
    let sandbox = skillflow().file("c.json", written.to_string());
    sandbox.run(&["import", "c.json"]).exits(0).says("plans/up.json");
    sandbox.run(&["run", "plans"]).exits(0);
    assert_eq!(server.received()[0].body, r#"{"a":"${HOME} $run.id","b":"$vars.x","c":"${HOME}"}"#);
}

#[test]
fn a_long_folder_is_cut_and_each_part_logs_in() {
    let mut items =
        vec![item("Token", "POST", "http://127.0.0.1:9/t", "{}", "pm.globals.set('t', pm.response.json().t)")];
    items.extend(
        (0..1_100).map(|at| item("Use", "POST", &format!("http://127.0.0.1:9/use/{at}?t={{{{t}}}}"), "{}", "")),
    );
    let sandbox = skillflow().file("c.json", collection(items.into()));
    let imported = sandbox.run(&["import", "c.json", "--json"]).exits(0).json();
    assert_eq!(
        (&imported["requests"], &imported["new_skills"], &imported["pending"]),
        (&json!(1_101), &json!(2), &json!([]))
    );
    assert!(sandbox.read(imported["plans"][1].as_str().unwrap()).contains(r#""outputs_as": "token""#));
}

#[test]
fn a_redirect_is_only_followed_where_postman_follows_it() {
    let server = Server::start(|request| match request.line.as_str() {
        "GET /old" => Reply::Raw(302, vec![("location", "/new".into())], String::new()),
        _ => reply(200, json!({})),
    });
    for (follows, code) in [(true, 0), (false, 1)] {
        let mut request = item("Old", "GET", &format!("{}/old", server.url), "", "pm.response.to.have.status(200)");
        request["protocolProfileBehavior"] = json!({"followRedirects": follows});
        let sandbox = skillflow().file("c.json", collection(json!([request])));
        sandbox.run(&["import", "c.json"]).exits(0);
        sandbox.run(&["run", "plans"]).exits(code);
    }
}

#[test]
fn credentials_are_found_under_looser_names_and_inside_texts() {
    let soap = item(
        "Soap",
        "POST",
        "http://127.0.0.1:9/s?appkey=in-the-query-1&key=colour",
        r#"<w:Password Type="x">in-the-xml</w:Password>"#,
        "",
    );
    let mut graphql = item(
        "Query",
        "POST",
        "http://127.0.0.1:9/q",
        r#"{"query": "mutation { logIn(password: \"in-the-query\") }"}"#,
        "",
    );
    graphql["request"]["header"] = json!([{"key": "X-Auth", "value": "in-the-header-1"}]);
    let script = item("Script", "GET", "http://127.0.0.1:9/r", "", "check(() => { const secret = 'in-the-script'; })");
    let sandbox = skillflow().file("in/c.json", collection(json!([soap, graphql, script])));
    sandbox.run(&["import", "in/c.json"]).exits(0).says("const secret").never_says("in-the-");
    only_env_file_has(&sandbox, "in-the-");
    assert!(sandbox.read("plans/shop.json").contains("colour"));
}
