//! What needs a download, a server or an optimised build. `e2e/run` prepares those, names them in the environment, and runs this.

mod browser;
mod builds;
mod databases;
mod documents;
mod everyday;
mod examples;
mod gherkin;
mod interop;
mod manual;
mod page;
mod protocols;
#[path = "../../../app/tests/support/mod.rs"]
mod support;
mod temporal;
mod tls;

use std::process::Stdio;

use serde_json::{Value, json};
use skillflow_validator::{Scope, Template};
use support::Sandbox;
use support::server::{Reply, Server};

fn prepared(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run e2e/run"))
}

fn skillflow() -> Sandbox {
    Sandbox::new(&prepared("E2E_BINARY"))
}

/// A process that is killed, as by `kill -9`, when this is dropped.
struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// What another program prints. It must succeed.
fn output(command: &mut std::process::Command) -> String {
    let ended = support::Ended::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    ended.exits(0).stdout.trim().to_owned()
}

/// The smallest model cannot be expected to plan well. It shows that a real server takes the request and holds the
/// answer to JSON, and that whatever comes back ends as a valid plan or a question.
#[test]
#[ignore = "run by e2e/run"]
fn a_real_model_gives_a_valid_plan_or_a_question() {
    let (ollama, (answers, answered)) = (prepared("E2E_OLLAMA_URL"), std::sync::mpsc::channel());
    let recorder = Server::start(move |request| {
        let url = format!("{ollama}{}", request.line.trim_start_matches("POST "));
        // It may ramble to the limit, which takes minutes on two cores.
        let mut body: Value = request.body.parse().unwrap();
        body["options"]["num_predict"] = 200.into();
        let curl = ["--silent", "--noproxy", "*", "--write-out", "\n%{http_code}", "--json", &body.to_string(), &url];
        let output = String::from_utf8(std::process::Command::new("curl").args(curl).output().unwrap().stdout).unwrap();
        let (body, status) = output.rsplit_once('\n').unwrap();
        answers.send(body.to_owned()).unwrap();
        Reply::Raw(status.parse().unwrap(), Vec::new(), body.to_owned())
    });
    // Its context holds only 8,192 tokens.
    let model = "[model]\nprovider = \"ollama\"\nname = \"smollm2\"\nprompt_bytes = 18000";
    let config = format!("{model}\nbase_url = \"{}\"", recorder.url);
    let sandbox = Sandbox::new(&prepared("E2E_INVENTORY_BINARY")).file("skillflow.toml", config);
    let ended = sandbox.run(&["--demo", "plan", "--json", "log in by phone, buy a VIP product, pay by card"]);
    assert!(matches!(ended.code, 0 | 5), "{}", ended.text());
    println!("{}", ended.text());

    let (requests, answers): (_, Vec<_>) = (recorder.received(), answered.try_iter().collect());
    assert!(!requests.is_empty() && answers.len() == requests.len());
    for answer in &answers {
        let answer: Value = answer.parse().unwrap();
        let (end, prompt_tokens) = (&answer["done_reason"], answer["prompt_eval_count"].as_u64().unwrap());
        let content = answer["message"]["content"].as_str().unwrap();
        println!("{end} after {prompt_tokens} prompt tokens: {content:.300}");
        assert!(prompt_tokens > 500, "the prompt was cut");
        assert!(content.trim_start().starts_with('{'), "{content}");
        assert!(end != "stop" || content.parse::<Value>().is_ok(), "{content}");
    }
    let planned = ended.json();
    assert_eq!(planned["questions"] == json!([]), ended.code == 0);
    if ended.code == 0 {
        sandbox.plan(planned["plan"].clone()).run(&["--demo", "run", "plan.json"]).exits(0);
    }
}

struct Document<'a>(&'a Value);

impl Scope for Document<'_> {
    fn get(&self, _: &str) -> Result<&Value, String> {
        Ok(self.0)
    }
}

/// Whether `$doc` followed by the case's selector behaves as the case says.
fn complies(case: &Value) -> bool {
    let text = case["selector"].as_str().unwrap().replacen('$', "$doc", 1);
    let Ok(Template::Reference { path, .. }) = Template::parse(&text) else { return case["invalid_selector"] == true };
    let nodes = match Template::parse(&text).unwrap().resolve(&Document(&case["document"])) {
        Ok(value) if path.is_singular() => json!([value]),
        found => found.unwrap_or(json!([])),
    };
    case["result"] == nodes || case["results"].as_array().is_some_and(|allowed| allowed.contains(&nodes))
}

#[test]
#[ignore = "run by e2e/run"]
fn references_follow_the_jsonpath_compliance_suite() {
    let suite: Value = serde_json::from_slice(&std::fs::read(prepared("E2E_JSONPATH_SUITE")).unwrap()).unwrap();
    let cases = suite["tests"].as_array().unwrap();
    let deviations: Vec<_> =
        cases.iter().filter(|case| !complies(case)).map(|case| case["name"].as_str().unwrap()).collect();
    let summary = format!(
        "{} of {} comply; these do not:\n{}",
        cases.len() - deviations.len(),
        cases.len(),
        deviations.join("\n")
    );
    insta::assert_snapshot!(summary);
}
