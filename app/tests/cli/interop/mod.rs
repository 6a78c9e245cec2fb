//! `import`, `record` and `export`.

mod arazzo;
mod export;
mod postman;
mod traffic;

use crate::support::Sandbox;

/// Every file of the project, with its content, in order.
fn files(sandbox: &Sandbox) -> Vec<(String, String)> {
    let entries = walkdir::WalkDir::new(sandbox.path()).sort_by_file_name().into_iter().map(Result::unwrap);
    let name = |entry: &walkdir::DirEntry| entry.path().strip_prefix(sandbox.path()).unwrap().display().to_string();
    entries.map(|entry| (name(&entry), std::fs::read_to_string(entry.path()).unwrap_or_default())).collect()
}

#[track_caller]
fn only_env_file_has(sandbox: &Sandbox, secret: &str) {
    let holders =
        files(sandbox).into_iter().filter(|(name, content)| !name.starts_with("in/") && content.contains(secret));
    assert_eq!(Vec::from_iter(holders.map(|(name, _)| name)), [".env"], "{secret}");
}
