//! `init --rust`: a crate whose program is the whole command line, with its own skills.

use std::path::Path;

use heck::ToKebabCase;

use super::origin::origin;
use super::{Started, config_path};
use crate::ProjectError;

const MAIN: &str = include_str!("templates/main.rs.txt");
const PLAN: &str = include_str!("templates/order-total.json");

/// `source` is the folder of the `skillflow` crate that this program was built from.
pub fn rust(config: Option<&Path>, source: &Path) -> Result<Started, ProjectError> {
    let (config, mut started) = (config_path(config), Started::default());
    let here = |name: &str| config.with_file_name(name);
    if let Some(taken) = ["Cargo.toml", "src/main.rs"].map(here).iter().find(|path| path.exists()) {
        let help = "run this in another folder, or add `skillflow` to that crate and call `skillflow::main()`";
        return Err(ProjectError::Init(format!("{} exists; {help}", taken.display())));
    }
    let folder =
        std::path::absolute(config).ok().and_then(|path| Some(path.parent()?.file_name()?.to_str()?.to_kebab_case()));
    let folder = folder
        .filter(|name| name.is_ascii() && name.starts_with(char::is_alphabetic) && !name.starts_with("skillflow"));
    let origin = origin(source);
    let uses_sql = std::fs::read_to_string(config).is_ok_and(|text| text.contains("[databases"));
    let manifest = format!(
        include_str!("templates/Cargo.toml.txt"),
        name = folder.as_deref().unwrap_or("api"),
        origin = origin,
        features = if uses_sql { "\"sql\"" } else { "" },
    );
    started.write(here("Cargo.toml"), manifest)?;
    started.write(here("src/main.rs"), MAIN)?;
    let service = "# [services.shop]\n# base_url = \"http://localhost:8080\"\n";
    for (path, content) in
        [(here("plans/order-total.json"), PLAN), (here(".gitignore"), "/target\n.env\n"), (config.to_owned(), service)]
    {
        if !path.exists() {
            started.write(path, content)?;
        }
    }
    started.written.extend(crate::env_file::keep_out_of_git(config)?);
    started.notes.push(
        "`cargo run --` is now `skillflow` with the skills in src/main.rs and those of the configuration.".into(),
    );
    started.next.extend(["cargo run -- skills".into(), "cargo run -- run plans/order-total.json".into()]);
    Ok(started)
}
