//! The `.env` beside `skillflow.toml`. Its variables join those of the process, which win.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock};

use regex::Regex;

use crate::config::{self, FILE_BYTES, FILE_NAME};
use crate::{ProjectError, output_file, read_text};

pub(crate) const ENV_FILE: &str = ".env";

/// The names that the file added to the process's environment when the program started.
static ADDED_AT_START: OnceLock<BTreeSet<String>> = OnceLock::new();
/// The file's variables as they were last read. A program with threads cannot safely change its own environment, so the
/// values of a later reading stay here.
static LATEST: RwLock<BTreeMap<String, String>> = RwLock::new(BTreeMap::new());

fn is_of_the_process(name: &str) -> bool {
    std::env::var_os(name).is_some() && ADDED_AT_START.get().is_none_or(|added| !added.contains(name))
}

/// The value of an environment variable, from the process or else from the latest reading of `.env`.
pub fn variable(name: &str) -> Option<String> {
    match is_of_the_process(name) {
        true => std::env::var(name).ok(),
        false => LATEST.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned(),
    }
}

#[derive(Default)]
pub struct EnvFile {
    /// The file's variables that the process does not already have. If two lines set one name, the later line counts.
    pub variables: BTreeMap<String, String>,
    /// About the lines that were left out. They never quote a line, which may hold a secret.
    pub warnings: Vec<String>,
}

impl EnvFile {
    /// Reads the file, and makes its variables the ones that a project sees when it is next opened. Other tools may share
    /// the file, so a line that cannot be read does not stop the rest.
    pub fn read(config: Option<&Path>) -> Self {
        let path =
            config.map(Path::to_owned).or_else(config::nearest).unwrap_or(FILE_NAME.into()).with_file_name(ENV_FILE);
        let file = match path.is_file().then(|| read_text(&path, FILE_BYTES)) {
            Some(Ok(text)) => Self::parse(&path, &text.replace("\r\n", "\n").replace('\r', "\n")),
            Some(Err(error)) => Self { warnings: vec![error.to_string()], ..Self::default() },
            None => Self::default(),
        };
        ADDED_AT_START.get_or_init(|| file.variables.keys().cloned().collect());
        LATEST.write().unwrap_or_else(PoisonError::into_inner).clone_from(&file.variables);
        file
    }

    fn parse(path: &Path, text: &str) -> Self {
        let mut file = Self::default();
        for entry in dotenvy::from_read_iter(text.as_bytes()) {
            let (line, fault) = match entry {
                Ok((name, value)) if value.contains('\0') => (line_of(text, &name), "has a NUL character; remove that"),
                Ok((name, value)) => match line_of(text, &name).filter(|(_, line)| file.would_lose_text(line)) {
                    None => {
                        file.variables.insert(name, value);
                        continue;
                    }
                    line => {
                        (line, "has a `$` that is not part of a ${NAME} that is set; put the value in single quotes")
                    }
                },
                Err(error) => {
                    let whole = if let dotenvy::Error::LineParse(unread, _) = &error { unread.trim() } else { "" };
                    let unread = whole.lines().next();
                    let line =
                        text.lines().enumerate().find(|(_, line)| unread.is_some_and(|own| line.contains(own.trim())));
                    match whole.contains('\n') {
                        true => {
                            (line, "has a quote that is never closed; close it, or the later lines are left out too")
                        }
                        false => {
                            (line, "is not NAME=value; put a value with spaces, quotes or backslashes in single quotes")
                        }
                    }
                }
            };
            let line = line.map_or("a line".into(), |(at, _)| format!("line {}", at + 1));
            file.warnings.push(format!("{line} of {} is left out, because it {fault}", path.display()));
        }
        file.variables.retain(|name, _| !is_of_the_process(name));
        file
    }

    /// Outside single quotes, `$word` is read as a variable. That would silently turn the password `pa$word` into `pa`.
    fn would_lose_text(&self, line: &str) -> bool {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^[^=]*=\s*'[^']*'?|\\.|\s#.*|\$\{(?<name>\w+)\}|(?<bare>\$)").expect("a valid pattern")
        });
        let is_unset = |name: &str| !self.variables.contains_key(name) && std::env::var_os(name).is_none();
        PARTS
            .captures_iter(line)
            .any(|part| part.name("bare").is_some() || part.name("name").is_some_and(|own| is_unset(own.as_str())))
    }
}

/// The last line that sets the variable, with its position.
fn line_of<'t>(text: &'t str, name: &str) -> Option<(usize, &'t str)> {
    let sets_it = |line: &str| {
        line.split_once('=').is_some_and(|(own, _)| own.trim().trim_start_matches("export ").trim() == name)
    };
    text.lines().enumerate().filter(|(_, line)| sets_it(line)).last()
}

/// Adds `.env` to the `.gitignore` beside the configuration. Gives that file if it had to be changed.
pub(crate) fn keep_out_of_git(config: &Path) -> Result<Option<PathBuf>, ProjectError> {
    let path = config.with_file_name(".gitignore");
    let lines = if path.exists() { read_text(&path, FILE_BYTES)? } else { String::new() };
    let Some(lines) = with_env_file_ignored(lines) else { return Ok(None) };
    output_file::save(&path, lines.as_bytes()).map(|()| Some(path))
}

/// The text of a `.gitignore` with `.env` added. Gives `None` if it has that already.
pub fn with_env_file_ignored(lines: String) -> Option<String> {
    let is_ignored = lines.lines().any(|line| [".env", "/.env", ".env*", "*.env"].contains(&line.trim()));
    let addition = if lines.is_empty() || lines.ends_with('\n') { ".env\n" } else { "\n.env\n" };
    (!is_ignored).then(|| lines + addition)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> EnvFile {
        EnvFile::parse(Path::new(ENV_FILE), text)
    }

    #[test]
    fn a_dollar_that_would_lose_text_leaves_its_line_out() {
        let file = parse("DESK_A='pa$word'\nDESK_B=pa$word\nDESK_C=${DESK_A}!\n");
        assert_eq!(Vec::from_iter(file.variables.values()), ["pa$word", "pa$word!"]);
        assert!(file.warnings[0].starts_with("line 2 of .env is left out"));
    }

    #[test]
    fn a_warning_never_quotes_its_line() {
        let file = parse("DESK_A=two hunter2\nDESK_B=1\n");
        assert_eq!((file.warnings.len(), file.variables.len()), (1, 1));
        assert!(!file.warnings[0].contains("hunter2"));
    }

    #[test]
    fn the_file_is_ignored_once_and_on_a_line_of_its_own() {
        assert_eq!(with_env_file_ignored("target".into()).unwrap(), "target\n.env\n");
        assert_eq!(with_env_file_ignored("target\n/.env\n".into()), None);
    }
}
