//! The manual's examples and links. The end-to-end suite builds its Rust.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::skillflow;
use crate::support::Sandbox;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The README first, as later pages go on from it.
fn pages() -> Vec<(PathBuf, String)> {
    let first =
        ["README.md", "README.zh-CN.md", "ARCHITECTURE.md", "CHANGELOG.md", "benchmarks/README.md", "evals/README.md"];
    let docs = walkdir::WalkDir::new(Path::new(ROOT).join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = first.map(|name| Path::new(ROOT).join(name)).into_iter().chain(docs);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The end-to-end suite follows the tutorials and the task pages from start to end, so their blocks are left out here.
fn blocks(language: &str) -> Vec<String> {
    let of_page = |(_, text): (_, String)| {
        let fenced = text.split("```").skip(1).step_by(2);
        fenced.filter_map(|block| Some(block.strip_prefix(language)?.to_owned())).collect::<Vec<_>>()
    };
    let is_followed = |path: &Path| ["/tasks/", "/tutorial"].iter().any(|part| path.to_string_lossy().contains(part));
    pages().into_iter().filter(|(path, _)| !is_followed(path)).flat_map(of_page).collect()
}

/// Those that need a server, a browser or minutes are only parsed.
#[test]
fn every_command_is_taken_and_those_on_the_demo_pass() {
    let program = Path::new(env!("CARGO_BIN_EXE_skillflow"));
    let shell = Sandbox::new("/bin/sh").env("PATH", program.parent().unwrap().to_str().unwrap());
    let (shell, mut ran) = (shell.folder("plans", crate::SUITE), 0);
    for line in blocks("sh").concat().replace("cargo run --", "skillflow").lines() {
        let Some(arguments) = line.strip_prefix("skillflow ") else { continue };
        let arguments = arguments.split(" #").next().unwrap().trim_end_matches([' ', '&']);
        let runs = ["skills", "ask", "run", "generate"]
            .iter()
            .any(|command| arguments.starts_with(&format!("--demo {command}")))
            && !arguments.contains(" page");
        shell.run(&["-c", &format!("skillflow {arguments} {}", if runs { "" } else { "--help" })]).exits(0);
        ran += usize::from(runs);
    }
    assert!(ran >= 7);
}

#[test]
fn every_plan_is_valid() {
    let documents = blocks("json").into_iter().filter_map(|block| block.parse::<Value>().ok());
    let plans: Vec<_> = documents.filter(|document| document["plan"].is_array()).collect();
    assert!(plans.len() >= 2);
    for plan in plans {
        let command = if plan.to_string().contains("web_open") { "check" } else { "run" };
        skillflow().plan(plan).run(&["--demo", command, "plan.json"]).exits(0);
    }
}

#[test]
fn every_configuration_fits_the_schema() {
    let schema = jsonschema::validator_for(&skillflow().run(&["schema", "config"]).json()).unwrap();
    assert!(blocks("toml").len() > 10);
    for block in blocks("toml") {
        let config: Value = toml::from_str(&block).unwrap();
        schema.validate(&config).unwrap_or_else(|error| panic!("{error} in {block}"));
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = |letter: &char| letter.is_alphanumeric() || [' ', '-'].contains(letter);
        heading.chars().filter(kept).collect::<String>().trim().replace(' ', "-").to_lowercase()
    };
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_part = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == part);
            if !target.exists() || !part.is_empty() && !std::fs::read_to_string(target).is_ok_and(has_part) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
