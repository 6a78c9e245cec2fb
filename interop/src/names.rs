//! Names for steps, skills, variables and files, made from users' words.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use skillflow_registry::is_in;

use crate::term::is_plain_name;

const LONGEST: usize = 48;
/// Plans or their expressions give these a meaning of their own.
const RESERVED: &str =
    "vars run item matrix random round inputs x x2 x3 x4 bool bytes double int list map null_type string type uint";

/// A name that references and expressions can read. `fallback` stands in for words with no ASCII letter.
pub(crate) fn identifier(words: &str, fallback: &str) -> String {
    let name = match is_plain_name(words) {
        true => words.to_owned(),
        false => words.replace(|letter: char| !letter.is_ascii_alphanumeric(), " ").to_snake_case(),
    };
    let name: String =
        name.trim_start_matches(|first: char| !first.is_ascii_alphabetic()).chars().take(LONGEST).collect();
    match name.trim_end_matches('_') {
        "" => fallback.to_owned(),
        name if is_plain_name(name) => name.to_owned(),
        keyword => format!("{keyword}_"),
    }
}

pub(crate) fn output_name(words: &str, fallback: &str) -> String {
    let name = identifier(words, fallback).to_snake_case();
    if is_in(RESERVED, &name) || !is_plain_name(&name) { format!("{name}_reply") } else { name }
}

/// A file's name with no folder or extension, whatever the words hold.
pub(crate) fn file_stem(words: &str) -> String {
    let words = words.to_lowercase();
    let words = words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = Vec::from_iter(words).join("-").chars().take(LONGEST).collect();
    if stem.is_empty() { "imported".into() } else { stem.trim_end_matches('-').to_owned() }
}

/// An imported file must not be able to name a file of the user's, so only the last part of a path is kept.
pub(crate) fn upload_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().filter(|own| !own.is_empty() && !own.starts_with('.')).unwrap_or("file")
}

/// Hands out each name once.
#[derive(Default)]
pub(crate) struct Namer {
    taken: HashSet<String>,
    counts: HashMap<String, usize>,
}

impl Namer {
    pub fn with(taken: impl IntoIterator<Item = String>) -> Self {
        Self { taken: taken.into_iter().collect(), ..Self::default() }
    }

    pub fn take(&mut self, wanted: &str) -> String {
        self.take_if(wanted, |_| true)
    }

    /// The first of `wanted`, `wanted_2` and so on that is free and that `suits`.
    pub fn take_if(&mut self, wanted: &str, suits: impl Fn(&str) -> bool) -> String {
        let count = self.counts.entry(wanted.to_owned()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { wanted.to_owned() } else { format!("{wanted}_{count}") };
            if suits(&name) && self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}
