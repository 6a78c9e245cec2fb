//! Command skills.

use std::io::Read;

use serde_json::{Value, json};

use crate::skillflow;
use crate::support::Sandbox;

fn wrapping(script: &str, keys: &str) -> Sandbox {
    let config = format!("[skills.old]\ncommand = [\"/bin/sh\", \"old.sh\", \"$HOME; *\"]\n{keys}");
    skillflow().env("PATH", "/usr/bin:/bin").file("skillflow.toml", config).file("old.sh", script)
}

fn gives(inputs: Value, expected: Value) -> Value {
    json!({"plan": [{"skill": "old", "inputs": inputs}], "asserts": [{"step": "old", "expected": expected}]})
}

#[test]
fn json_goes_in_and_out_and_no_shell_reads_the_arguments() {
    let script = r#"echo "a note" >&2; printf '{"got": %s, "argument": "%s", "mode": "%s"}' "$(cat)" "$1" "$MODE""#;
    let inputs = json!({"text": "`id` $(id) 你好"});
    let sandbox = wrapping(script, "inputs.text = \"string\"\nenv.MODE = \"quick\"");
    sandbox.replays(gives(inputs.clone(), json!({"got": inputs, "argument": "$HOME; *", "mode": "quick"}))).exits(0);
    sandbox.run(&["run", "--json", "plan.json"]).says("a note");
}

#[test]
fn a_failure_shows_standard_error_less_its_secrets() {
    let plan = gives(json!({}), json!({"total": 1}));
    let keys = "outputs.total = \"integer\"\nenv.API_TOKEN = \"${TOKEN}\"\nenv.DB = \"${DB}\"";
    let run = |script| {
        wrapping(script, keys).env("TOKEN", "a-long-token").env("DB", "mysql://me:in-a-url@db").replays(plan.clone())
    };
    let failed = run(r#"echo '{"total": 1}'; echo "refused $API_TOKEN $DB" >&2; exit 3"#).exits(1);
    failed
        .says("exit status: 3")
        .says("refused")
        .never_says("a-long-token")
        .never_says("in-a-url")
        .never_says("mysql://");
    run(r#"echo starting; echo '{"total": 1}'"#).exits(1).says("not one JSON value").says("starting");
    run(r#"echo '{"total": "1"}'"#).exits(1).says("breaks the skill's `outputs`");
    run("true").exits(1).says("breaks the skill's `outputs`");
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let sandbox = wrapping("sleep 600 > held & echo waiting >&2; wait", "timeout = \"2s\"\neffect = \"read\"");
    let pipe = sandbox.path().join("held");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The pipe ends when the grandchild that holds it does.
    let (ended, has_ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || ended.send(std::fs::File::open(pipe).unwrap().read_to_end(&mut Vec::new()).is_ok()));
    sandbox.replays(gives(json!({}), json!(1))).exits(1).says("2s").says("waiting");
    assert_eq!(has_ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(true));
}

#[test]
fn a_missing_program_is_a_mistake_in_the_configuration() {
    let sandbox = skillflow().file("skillflow.toml", "[skills.old]\ncommand = [\"python3 old.py\"]");
    sandbox.replays(gives(json!({}), json!(1))).exits(2).says("there is no shell");
    sandbox.run(&["doctor"]).exits(2).says("python3 old.py");
}
