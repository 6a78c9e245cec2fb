//! Imports and exports, with the real programs on the other side.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::notes::{AWKWARD, PASSWORD, notes, notes_project};
use crate::support::{Ended, Sandbox, send_ctrl_c};
use crate::{output, prepared, skillflow};

const GITEA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/gitea");

fn ended(command: &mut Command, sandbox: &Sandbox) -> Ended {
    Ended::of(
        command
            .current_dir(sandbox.path())
            .env("no_proxy", "*")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    )
}

/// Runs the export of the notes plan twice on a sound service, and once on one with a bug.
fn passes_and_finds_the_bug(format: &str, program: &str, secret: &str) {
    for (bug, runs) in [(false, 2), (true, 1)] {
        let server = notes(10, bug);
        let sandbox = notes_project(skillflow(), &server);
        sandbox.run(&["export", "plans", "--to", format, "-o", "notes.txt"]).exits(0);
        for _ in 0..runs {
            let ended = ended(Command::new(program).arg("notes.txt").env(secret, PASSWORD), &sandbox);
            assert_eq!((ended.code != 0, ended.stderr.contains("state")), (bug, bug), "{}", ended.text());
        }
        assert_eq!(server.received()[1].body.parse::<Value>().unwrap()["text"], AWKWARD);
        assert!(!sandbox.path().join("pwned").exists());
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_curl_script_passes_and_finds_the_bug() {
    passes_and_finds_the_bug("curl", "bash", "NOTES_PASSWORD");
}

#[test]
#[ignore = "run by e2e/run --full"]
fn the_real_hurl_passes_and_finds_the_bug() {
    passes_and_finds_the_bug("hurl", &prepared("E2E_HURL"), "HURL_SECRET_NOTES_PASSWORD");
}

fn gitea_project() -> Sandbox {
    let sandbox =
        ["GITEA_URL", "GITEA_TOKEN"].iter().fold(skillflow(), |sandbox, name| sandbox.env(name, &prepared(name)));
    ["skillflow.toml", "swagger.json"]
        .iter()
        .fold(sandbox, |sandbox, name| sandbox.file(name, std::fs::read(format!("{GITEA}/{name}")).unwrap()))
}

#[test]
#[ignore = "run by e2e/run"]
fn exported_arazzo_fits_the_published_schema_and_the_published_examples_import() {
    let folder = prepared("E2E_ARAZZO_FOLDER");
    let schema: Value = std::fs::read_to_string(format!("{folder}/schema.json")).unwrap().parse().unwrap();
    let (of_notes, of_gitea) =
        (notes_project(skillflow(), &notes(10, false)), gitea_project().folder("plans", &format!("{GITEA}/plans")));
    for sandbox in [of_notes, of_gitea] {
        sandbox.run(&["export", "plans", "--to", "arazzo", "-o", "out.json"]).says("Wrote out.json");
        let mut document: Value = sandbox.read("out.json").parse().unwrap();
        let validator = jsonschema::validator_for(&schema).unwrap();
        assert_eq!(Vec::from_iter(validator.iter_errors(&document).map(|own| own.to_string())), [""; 0]);
        document["workflows"][0]["steps"][0]["stepId"] = json!(1);
        assert!(!validator.is_valid(&document));
    }
    for example in ["FAPI-PAR.arazzo.yaml", "bnpl-arazzo.yaml", "oauth.arazzo.yaml", "pet-coupons.arazzo.yaml"] {
        let sandbox = skillflow();
        sandbox.run(&["import", &format!("{folder}/{example}")]).exits(0);
        sandbox.run(&["check", "plans"]).exits(0);
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_session_with_gitea_replays_twice_on_a_new_server() {
    let sandbox = gitea_project();
    let mut recorder =
        sandbox.spawn(&["record", "--service", "gitea", "--save", "plans/session.json", "--listen", "127.0.0.1:0"]);
    let (mut line, mut stdout) = (String::new(), BufReader::new(recorder.stdout.take().unwrap()));
    stdout.read_line(&mut line).unwrap();
    let (address, token) =
        (line.trim().trim_start_matches("Recording at "), format!("Authorization: token {}", prepared("GITEA_TOKEN")));
    let send = |method: &str, path: &str, body: Value| -> Value {
        let mut curl = Command::new("curl");
        curl.args(["--fail", "--silent", "--noproxy", "*", "-H", &token, "-X", method, &format!("{address}{path}")]);
        output(curl.args((!body.is_null()).then(|| ["--json".to_owned(), body.to_string()]).into_iter().flatten()))
            .parse()
            .unwrap_or_default()
    };
    // In an organisation, so that the other tests find no repository of ada's.
    send("POST", "/orgs", json!({"username": "recorded"}));
    let team = send(
        "POST",
        "/orgs/recorded/teams",
        json!({"name": "testers", "permission": "read", "units": ["repo.issues"]}),
    )["id"]
        .clone();
    send("PUT", &format!("/teams/{team}/members/bob"), Value::Null);
    let label = send("POST", "/orgs/recorded/labels", json!({"name": "urgent", "color": "ff0000"}))["id"].clone();
    send("PATCH", &format!("/orgs/recorded/labels/{label}"), json!({"description": "Fix it today"}));
    send("GET", &format!("/orgs/recorded/labels/{label}"), Value::Null);
    send("GET", &format!("/teams/{team}/members/bob"), Value::Null);
    send_ctrl_c(&recorder);
    recorder.stdout = Some(stdout.into_inner());
    Ended::of(recorder).exits(0).says("7 requests, and 0 new skills");
    assert!(
        !sandbox.read("plans/session.json").contains(&prepared("GITEA_TOKEN")) && !sandbox.path().join(".env").exists()
    );

    let script = r#""$0" run plans && "$0" run plans && curl --silent -H "Authorization: token $GITEA_TOKEN" "$GITEA_URL/api/v1/orgs""#;
    let replayed = ended(
        Command::new(format!("{GITEA}/with-gitea")).args(["sh", "-c", script, &prepared("E2E_BINARY")]),
        &sandbox,
    )
    .exits(0);
    assert!(replayed.stdout.trim_end().ends_with("[]"), "{}", replayed.stdout);
}
