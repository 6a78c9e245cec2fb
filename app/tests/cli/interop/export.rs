use serde_json::json;

use crate::skillflow;
use crate::support::notes::{PASSWORD, notes, notes_project};

#[test]
fn a_hurl_file_has_every_check_and_no_secret() {
    let server = notes(10, false);
    let hurl = notes_project(skillflow(), &server)
        .run(&["export", "plans", "--to", "hurl"])
        .exits(0)
        .never_says(PASSWORD)
        .stdout;
    insta::assert_snapshot!(hurl.replace(&server.url, "http://notes.example"));
    assert!(server.received().is_empty());
}

#[test]
fn an_arazzo_document_comes_back_as_a_plan_that_finds_the_same_bug() {
    for (bug, code) in [(false, 0), (true, 1)] {
        let server = notes(10, bug);
        let source = notes_project(skillflow(), &server);
        source.run(&["export", "plans", "--to", "arazzo", "-o", "out/n.arazzo.yaml"]).exits(0);
        let document = source.path().join("out/n.arazzo.yaml");
        let sandbox = skillflow().env("SF_NOTES_PASSWORD", PASSWORD);
        sandbox.run(&["import", document.to_str().unwrap()]).exits(0).says(", 0 left");
        sandbox.run(&["run", "plans"]).exits(code);
    }
}

#[test]
fn what_cannot_be_expressed_is_named_in_the_output_and_in_the_file() {
    let read = json!({"skill": "get_note", "inputs": {"id": 1}, "outputs_as": "note"});
    let partly = json!({"plan": [read], "asserts": [{"expr": "note.size * 2 == 2"}, {"step": "note", "field": "id", "expected": 1}]});
    let looping = json!({"plan": [{"skill": "get_note", "inputs": {"id": "$item"}, "for_each": [1, 2]}], "asserts": [{"step": "get_note", "field": "id", "op": "exists"}]});
    let sandbox = notes_project(skillflow(), &notes(10, false))
        .file("partly.json", partly.to_string())
        .file("looping.json", looping.to_string());
    for format in ["hurl", "curl", "arazzo"] {
        let file = format!("out.{format}");
        let ended = sandbox.run(&["export", "partly.json", "looping.json", "--to", format, "-o", &file]).exits(5);
        ended.says("note.size * 2 == 2").says("for_each").says("Exported 1 of 2");
        assert!(sandbox.read(&file).contains("NOT CHECKED HERE: asserts[0]"));
        sandbox.run(&["export", "plans", "--to", format, "-o", &file]).exits(2).says("--overwrite");
    }
    skillflow()
        .run(&["--demo", "export", &format!("{}/totals.json", crate::SUITE), "--to", "hurl"])
        .exits(5)
        .says("is not one HTTP request");
}
