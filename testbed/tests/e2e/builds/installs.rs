//! `cargo install`, from a git address and from the packages.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{ROOT, cargo, first_example};
use crate::{Running, Sandbox, output};

/// The files as they are now, committed or not, in a repository of their own.
fn repository() -> TempDir {
    let folder = TempDir::new().unwrap();
    let git = |arguments: &[&str]| {
        let author = ["-c", "user.name=skillflow", "-c", "user.email=", "-c", "commit.gpgsign=false"];
        output(Command::new("git").current_dir(&folder).args(author).args(arguments))
    };
    git(&["init"]);
    git(&["--work-tree", ROOT, "add", "--all"]);
    git(&["commit", "--message=A copy"]);
    git(&["reset", "--hard"]);
    folder
}

/// Gives the folder that has `bin/`.
fn install(from: &[String]) -> TempDir {
    let root = TempDir::new().unwrap();
    output(cargo(root.path(), "install").args(["--debug", "--locked", "--root", "."]).args(from));
    root
}

/// Runs the README's sentence at the terminal and in the chat. Gives the manifest of a new skill crate.
fn try_in_an_empty_folder(root: &TempDir) -> String {
    let sandbox = Sandbox::new(root.path().join("bin/skillflow").to_str().unwrap());
    let sentence = first_example();
    sandbox.run(&["--demo", "ask", sentence]).exits(0).says("PASSED 6 steps");

    let mut chat = Running(sandbox.spawn(&["--demo", "chat", "--listen=127.0.0.1:0"]));
    let line = BufReader::new(chat.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let curl = |path: &str, more: &[&str]| {
        let url = format!("{}/{path}", line.rsplit(' ').next().unwrap());
        output(Command::new("curl").args(["--silent", "--fail", "--noproxy", "*", &url]).args(more))
    };
    let script = curl("", &[]).split_once("src=\"").unwrap().1.split_once('"').unwrap().0.to_owned();
    assert!(curl(script.trim_start_matches('/'), &[]).contains("import "));
    curl("api/conversations", &["--json", &json!({"id": "first-try", "sentence": sentence}).to_string()]);
    let mut versions = (0..600).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        curl("api/conversations/first-try", &[]).parse::<Value>().unwrap()
    });
    let ready = versions.find(|version| version["state"] == "ready").unwrap();
    let running =
        curl("api/conversations/first-try/run", &["--json", &json!({"revision": ready["revision"]}).to_string()]);
    let run = format!("api/runs/{}", running.parse::<Value>().unwrap()["run"].as_str().unwrap());
    curl(&format!("{run}/events"), &[]);
    assert_eq!(curl(&run, &[]).parse::<Value>().unwrap()["outcome"], "passed");

    sandbox.run(&["init", "--rust"]).exits(0);
    sandbox.read("Cargo.toml")
}

#[test]
#[ignore = "run by e2e/run"]
fn from_a_git_address() {
    let repository = repository();
    let url = format!("file://{}", repository.path().display());
    let manifest = try_in_an_empty_folder(&install(&[format!("--git={url}"), "skillflow".into()]));
    assert!(manifest.contains(&format!("git = \"{url}\", rev = ")), "{manifest}");
}

/// The unpacked packages stand in for the registry that would serve them.
#[test]
#[ignore = "run by e2e/run"]
fn from_the_packages() {
    let (repository, unpacked, version) = (repository(), Sandbox::new(""), env!("CARGO_PKG_VERSION"));
    let unpublished = ["--exclude=skillflow-floor", "--exclude=skillflow-fuzz", "--exclude=skillflow-testbed"];
    let mut package = cargo(repository.path(), "package");
    output(package.args(["--workspace", "--no-verify", "--locked", "--target-dir=target"]).args(unpublished));
    let mut arguments = vec![format!("--path={}/skillflow-{version}", unpacked.path().display())];
    for file in repository.path().join("target/package").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Some(name) = file.file_name().unwrap().to_str().unwrap().strip_suffix(".crate") else { continue };
        output(Command::new("tar").arg("-xf").arg(&file).current_dir(unpacked.path()));
        let (folder, name) = (unpacked.path().join(name), name.trim_end_matches(&format!("-{version}")));
        assert!(folder.join("LICENSE-MIT").exists() && folder.join("LICENSE-APACHE").exists(), "{name}");
        arguments.extend((name != "skillflow").then(|| format!("--config=patch.crates-io.{name}.path={folder:?}")));
    }
    drop(repository);

    let lock = format!("skillflow-{version}/Cargo.lock");
    let from_no_registry = |entry: &str| {
        let is_ours = entry.starts_with("[[package]]\nname = \"skillflow-");
        let lines =
            entry.lines().filter(|line| !is_ours || !line.starts_with("source") && !line.starts_with("checksum"));
        lines.collect::<Vec<_>>().join("\n")
    };
    let patched = unpacked.read(&lock).split("\n\n").map(from_no_registry).collect::<Vec<_>>().join("\n\n") + "\n";
    let unpacked = unpacked.file(&lock, patched);
    let root = install(&arguments);
    drop(unpacked);
    assert!(try_in_an_empty_folder(&root).contains(&format!("skillflow = {{ version = \"{version}\"")));
}
