//! A strong model's recorded replies to the everyday sentences, planned again and run against real servers.

use crate::support::everyday::{EVERYDAY, Everyday};
use crate::{prepared, skillflow};

/// The project in `evals/everyday/`, with `document` as the path that its configuration names.
fn project<'e>(api: &'e str, document: &str, variables: &[&str]) -> Everyday<'e> {
    let sandbox = variables.iter().fold(skillflow(), |sandbox, name| sandbox.env(name, &prepared(name)));
    let config = std::fs::read_to_string(format!("{EVERYDAY}/{api}/skillflow.toml")).unwrap();
    Everyday { api, sandbox, config: config.replace(document, &format!("{EVERYDAY}/{api}/{document}")), flags: &[] }
}

#[test]
#[ignore = "run by e2e/run"]
fn on_gitea_the_sentences_pass_their_twins_fail_and_damage_is_noticed() {
    let gitea =
        project("gitea", "../../../examples/gitea/swagger.json", &["GITEA_URL", "GITEA_TOKEN", "GITEA_BOB_PASSWORD"]);
    assert_eq!(gitea.misses(&["examples", "tuning", "held-out"]), [""; 0]);
    assert_eq!(gitea.unnoticed_damage(), [""; 0]);
}

#[test]
#[ignore = "run by e2e/run"]
fn on_kinto_the_sentences_pass_their_twins_fail_and_damage_is_noticed() {
    let kinto = project(
        "kinto",
        "../../../examples/kinto/swagger.json",
        &["KINTO_URL", "KINTO_ALICE_PASSWORD", "KINTO_BOB_PASSWORD"],
    );
    assert_eq!(kinto.misses(&["tuning", "held-out"]), [""; 0]);
    // Another assert implies the first, and the second repeats what the sentence asks for.
    assert_eq!(kinto.unnoticed_damage(), ["kinto-h13 assert dropped", "kinto-h15 extra write"]);
}

#[test]
#[ignore = "run by e2e/run"]
fn on_the_shops_pages_the_sentences_pass_and_their_twins_fail() {
    let sandbox = skillflow().env("PATH", &prepared("PATH"));
    let pages = Everyday { api: "browser", sandbox, config: String::new(), flags: &["--demo"] };
    assert_eq!(pages.misses(&["held-out"]), [""; 0]);
}
