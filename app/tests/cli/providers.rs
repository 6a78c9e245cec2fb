//! Choosing a model, and reaching it through each provider.

use std::io::Read;

use serde_json::{Value, json};

use crate::model::{KEY, project};
use crate::skillflow;
use crate::support::model::completion;
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, Sandbox};

const SENTENCE: &str = "log in by email";
const QUESTION: &str = "What should be true?";

/// A usable reply that takes one call, and ends the command with exit 5.
fn question() -> String {
    json!({"questions": [{"quote": SENTENCE, "kind": "expectation", "text": QUESTION, "choices": []}]}).to_string()
}

/// Answers in the form of whichever API is called.
fn asking() -> Server {
    Server::start(|request| match request.line.as_str() {
        "POST /v1/messages" => reply(200, json!({"content": [{"type": "text", "text": question()}]})),
        "POST /api/chat" => reply(200, json!({"message": {"content": question()}})),
        _ => completion(&question()),
    })
}

fn plan(sandbox: &Sandbox, flags: &[&str]) -> Ended {
    sandbox.run(&[&["--demo", "plan", SENTENCE], flags].concat())
}

fn bodies(server: &Server) -> Vec<Value> {
    server.received().iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
}

fn with_settings(sandbox: Sandbox, settings: &str) -> Sandbox {
    let config = format!("{}\n{settings}", sandbox.read("skillflow.toml"));
    sandbox.file("skillflow.toml", config)
}

#[test]
fn each_provider_gets_the_request_that_its_api_takes() {
    let request = |provider: &str| {
        let server = asking();
        plan(&project(&server.url, provider), &[]).exits(5).says(QUESTION);
        let ([request], mut body) = (&server.received()[..], bodies(&server).remove(0)) else { panic!("not one call") };
        assert!(request.body.contains("JSON"), "`json_object` needs the word in the prompt");
        for long in ["/system/0/text", "/messages/0/content", "/messages/1/content"] {
            body.pointer_mut(long).into_iter().for_each(|part| *part = "…".into());
        }
        let header = |name: &str| Some(format!(", {name}: {}", request.headers.get(name)?.replace(KEY, "KEY")));
        let headers: String =
            ["authorization", "x-api-key", "api-key", "anthropic-version"].into_iter().filter_map(header).collect();
        format!("{provider}: {}{headers}\n    {body}\n", request.line)
    };
    let all = ["anthropic", "azure", "deepseek", "gemini", "openai", "openrouter", "qwen", "ollama", "compatible"];
    insta::assert_snapshot!(all.map(request).concat());
}

#[test]
fn the_limit_and_the_temperature_are_settings_and_missing_counts_are_estimated() {
    let server = asking();
    let sandbox = with_settings(project(&server.url, "compatible"), "max_tokens = 500\ntemperature = 0.5");
    let usage = plan(&sandbox, &["--json"]).exits(5).json()["usage"].take();
    assert!(bodies(&server)[0]["max_tokens"] == 500 && bodies(&server)[0]["temperature"] == 0.5);
    assert!(usage["estimated"] == true && usage["input_tokens"].as_u64() > Some(100), "{usage}");
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_table() {
    let server = asking();
    let sandbox = project(&server.url, "compatible");
    plan(&sandbox, &[]).exits(5);
    let sandbox = sandbox.env("SKILLFLOW_MODEL", "compatible/from-variable");
    plan(&sandbox, &[]).exits(5);
    plan(&sandbox, &["--model", "compatible/from/flag"]).exits(5);
    plan(&sandbox, &["--model", "none"]).never_says(QUESTION).says("login_email");
    let names: Vec<_> = bodies(&server).into_iter().map(|mut body| body["model"].take()).collect();
    assert_eq!(names, ["tiny", "from-variable", "from/flag"]);
}

#[test]
fn a_key_goes_only_to_the_server_that_it_was_set_for() {
    for provider in ["openai", "compatible"] {
        let (configured, chosen) = (asking(), asking());
        let sandbox = project(&configured.url, provider).env("SKILLFLOW_MODEL_URL", &format!("{}/v1?a=b", chosen.url));
        plan(&sandbox, &["--model", "compatible/other"]).exits(5);
        assert_eq!((configured.lines().len(), chosen.lines()), (0, vec!["POST /v1/chat/completions?a=b".into()]));
        assert_eq!(chosen.received()[0].headers.get("authorization"), None);
    }

    let (configured, other) = (asking(), asking());
    let config = format!("[model]\nprovider = \"compatible\"\nname = \"m\"\nbase_url = \"{}\"", configured.url);
    let sandbox = skillflow().file("skillflow.toml", config).env("SKILLFLOW_MODEL_URL", &other.url);
    let sandbox = sandbox.env("SKILLFLOW_MODEL_KEY", KEY);
    plan(&sandbox, &[]).exits(5);
    assert_eq!(configured.received()[0].headers.get("authorization"), None);
    plan(&sandbox, &["--model", "compatible/m"]).exits(5);
    assert_eq!(other.received()[0].headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn azure_needs_only_its_usual_variables() {
    let server = asking();
    let sandbox = skillflow().env("AZURE_OPENAI_ENDPOINT", &server.url).env("AZURE_OPENAI_API_KEY", KEY);
    plan(&sandbox, &["--model", "azure/mine"]).exits(5).says(QUESTION);
    assert_eq!(server.lines(), ["POST /openai/v1/chat/completions"]);
    assert_eq!(server.received()[0].headers["api-key"], KEY);
}

#[test]
fn a_mistake_in_the_choice_names_its_fix() {
    for (choice, words) in [
        ("opnai/m", "did you mean `openai`?"),
        ("openai", "as in openai/NAME"),
        ("deepseek/m", "set DEEPSEEK_API_KEY"),
        ("compatible/m", "set SKILLFLOW_MODEL_URL"),
        ("azure/m", "set AZURE_OPENAI_ENDPOINT"),
        ("command/./gone", "there is no program `./gone`"),
    ] {
        plan(&skillflow().env("DEEPSEEK_API_KEY", ""), &["--model", choice]).exits(2).says(words);
    }
    plan(&skillflow().env("SKILLFLOW_MODEL", KEY), &[]).exits(2).says("SKILLFLOW_MODEL takes").never_says(KEY);
    for (settings, words) in [
        ("provider = \"command\"", "needs `command`"),
        ("provider = \"command\"\ncommand = [\"/bin/sh\"]\nimages = true", "remove `model.images`"),
        ("provider = \"compatible\"", "needs a `name`"),
        ("provider = \"compatible\"\nname = \"m\"\ntemperature = 3", "from 0 to 2"),
    ] {
        plan(&skillflow().file("skillflow.toml", format!("[model]\n{settings}")), &[]).exits(2).says(words);
    }
}

#[test]
fn a_key_alone_chooses_no_model_and_is_only_suggested() {
    let server = asking();
    let sandbox = skillflow().env("AZURE_OPENAI_ENDPOINT", &server.url).env("AZURE_OPENAI_API_KEY", KEY);
    let line = "`--model azure/NAME` (AZURE_OPENAI_API_KEY is set)";
    sandbox.run(&["--demo", "doctor"]).exits(0).says(line).never_says(KEY);
    plan(&sandbox, &[]).never_says(QUESTION).says("login_email");
    sandbox.run(&["init", "--rust"]).exits(0).says(line);
    assert!(server.lines().is_empty());

    skillflow().run(&["--demo", "doctor"]).exits(0).never_says("--model");
    skillflow().env("GEMINI_API_KEY", KEY).run(&["init", "--rust", "--model", "none"]).exits(0).never_says("--model");
}

#[test]
fn a_models_key_is_masked_in_a_run() {
    let server = Server::start(|_| reply(500, json!({"message": format!("saw {KEY} and key-from-the-table")})));
    let skill = "[skills.ping]\nservice = \"api\"\nmethod = \"GET\"\npath = \"/\"";
    let model = "[model]\nprovider = \"compatible\"\napi_key = \"key-from-the-table\"";
    let sandbox = crate::project(&server, &format!("{skill}\n{model}")).env("GEMINI_API_KEY", KEY);
    crate::calls(&sandbox, json!([{"skill": "ping"}])).says("saw ").never_says(KEY).never_says("key-from-the-table");
}

#[test]
fn a_model_that_is_down_or_asks_for_a_long_wait_is_exit_4() {
    plan(&project(&Server::stopped_url(), "compatible"), &[]).exits(4).says("--model none");
    for (wait, code, requests) in [("Wed, 21 Oct 2015 07:28:00 GMT", 5, 2), ("3600", 4, 1)] {
        let server = Server::start(move |request| match request.repeats {
            0 => Reply::Raw(429, vec![("retry-after", wait.into())], String::new()),
            _ => completion(&question()),
        });
        plan(&project(&server.url, "compatible"), &[]).exits(code);
        assert_eq!(server.received().len(), requests);
    }
}

/// A project whose model is this shell script.
fn scripted(script: &str, settings: &str) -> Sandbox {
    let config =
        format!("[model]\nprovider = \"command\"\ncommand = [\"/bin/sh\", \"model.sh\", \"a; b\"]\n{settings}");
    let sandbox = skillflow().file("skillflow.toml", config).file("model.sh", script).file("reply", question());
    sandbox.env("PATH", "/usr/bin:/bin")
}

#[test]
fn a_program_reads_the_prompt_and_is_told_of_its_mistake() {
    let script = "if [ -e first ]; then cat > second; cat reply; else cat > first; echo \"sorry $1\"; fi";
    let sandbox = scripted(script, "");
    sandbox.run(&["--demo", "doctor"]).exits(0).says("it runs /bin/sh");
    assert!(!sandbox.path().join("first").exists());

    plan(&sandbox, &[]).exits(5).says(QUESTION);
    let (first, second) = (sandbox.read("first"), sandbox.read("second"));
    assert!(first.contains(SENTENCE) && first.contains("login_email"));
    let repair = second.strip_prefix(&first).unwrap();
    assert!(repair.contains("sorry a; b") && repair.contains("That reply is wrong"), "{repair}");
}

#[cfg(unix)]
#[test]
fn a_program_is_chosen_in_one_line() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = skillflow().file("bin/ask", format!("#!/bin/sh\necho '{}'", question()));
    sandbox.run(&["--demo", "doctor", "--model", "command/bin/ask"]).exits(2).says("make it executable");
    std::fs::set_permissions(sandbox.path().join("bin/ask"), PermissionsExt::from_mode(0o755)).unwrap();
    plan(&sandbox, &["--model", "command/bin/ask"]).exits(5).says(QUESTION);
}

#[test]
fn a_program_that_fails_or_prints_without_end_is_exit_4() {
    let failing =
        scripted("cat reply; echo \"$OPENAI_API_KEY has expired\" >&2; exit 3", "").env("OPENAI_API_KEY", KEY);
    plan(&failing, &[]).exits(4).says("exit status: 3").says("has expired").never_says(KEY);
    plan(&scripted("yes", ""), &[]).exits(4).says("larger than the limit");
}

#[test]
fn a_program_that_takes_too_long_is_ended_with_its_children() {
    let sandbox = scripted("sleep 600 > held & wait", "timeout = \"2s\"");
    let pipe = sandbox.path().join("held");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The pipe ends when the grandchild that holds it does.
    let (ended, has_ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || ended.send(std::fs::File::open(pipe).unwrap().read_to_end(&mut Vec::new()).is_ok()));
    plan(&sandbox, &[]).exits(4).says("raise `timeout`");
    assert_eq!(has_ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(true));
}
