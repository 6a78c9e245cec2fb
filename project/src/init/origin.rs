//! Where a new crate gets `skillflow` from: where this program came from, if other machines can reach that.

use std::path::Path;

use url::Url;

use super::quoted;

/// The keys of its dependency. `folder` is that of the `skillflow` crate which this program was built from.
pub(super) fn origin(folder: &Path) -> String {
    let source = option_env!("SKILLFLOW_SOURCE").map(str::to_owned).or_else(installed_from).unwrap_or_default();
    if let Some(mut git) = source.strip_prefix("git+").and_then(|url| Url::parse(url).ok()) {
        let commit = quoted(git.fragment().unwrap_or_default());
        git.set_fragment(None);
        git.set_query(None);
        // A token in the address must not end up in the user's repository. SSH needs its user.
        if git.scheme() != "ssh" {
            let _ = (git.set_password(None), git.set_username(""));
        }
        return format!("git = {}, rev = {commit}", quoted(git.as_str()));
    }
    // Cargo leaves this file in a package, and so in its cache of a registry.
    let is_a_checkout = folder.join("Cargo.toml").exists() && !folder.join("Cargo.toml.orig").exists();
    match folder.to_str() {
        Some(path) if is_a_checkout => format!("path = {}", quoted(path)),
        _ => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
    }
}

/// `cargo install` lists what it put in `bin/` as `skillflow 0.1.0 (git+URL#COMMIT)`.
fn installed_from() -> Option<String> {
    let list = std::env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
    let list: toml::Table = std::fs::read_to_string(list).ok()?.parse().ok()?;
    let own = concat!("skillflow ", env!("CARGO_PKG_VERSION"), " (");
    list.get("v1")?.as_table()?.keys().find_map(|key| Some(key.strip_prefix(own)?.strip_suffix(')')?.to_owned()))
}
