//! Plan files: which ones a path means, and reading and writing them.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use skillflow_planner::Example;
use walkdir::{DirEntry, WalkDir};

use crate::{ProjectError, output_file, read_json};

#[derive(Clone, Default)]
pub(crate) struct PlanPath {
    pub given: PathBuf,
    /// Absolute, and past any link.
    pub real: PathBuf,
}

/// Each plan once, in the order given and then by name. A folder with none is an error, even beside others.
pub(crate) fn select(paths: &[PathBuf]) -> Result<Vec<PlanPath>, ProjectError> {
    let (mut selected, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        // Resolving every path would cost a system call for each of its folders.
        let (mut files, mut real_folders) = (Vec::new(), Vec::<PathBuf>::new());
        for entry in WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry))
        {
            let entry = entry.map_err(|error| ProjectError::Read {
                path: error.path().unwrap_or(path).to_owned(),
                cause: error.into_io_error().unwrap_or(io::Error::other("a link leads back to a folder above it")),
            })?;
            real_folders.truncate(entry.depth());
            let real = match real_folders.last().filter(|_| !entry.path_is_symlink()) {
                Some(folder) => folder.join(entry.file_name()),
                None => entry.path().canonicalize().unwrap_or(entry.path().to_owned()),
            };
            let is_json = entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
            if entry.file_type().is_dir() {
                real_folders.push(real);
            } else if is_json || entry.depth() == 0 {
                files.push(PlanPath { given: entry.into_path(), real });
            }
        }
        if files.is_empty() {
            return Err(ProjectError::NoPlans(path.clone()));
        }
        selected.extend(files.into_iter().filter(|file| seen.insert(file.real.clone())));
    }
    Ok(selected)
}

/// The approved plans under `folder` that say where they came from.
pub(crate) fn examples(folder: PathBuf) -> Vec<Example> {
    let example = |path: &PlanPath| {
        let plan = read_json(&path.given).ok().filter(|plan| plan["review"] != "pending")?;
        let skills = plan["plan"]
            .as_array()?
            .iter()
            .map(|step| Some(step["skill"].as_str()?.to_owned()))
            .collect::<Option<_>>()?;
        Some(Example { intent: plan["intent"].as_str()?.to_owned(), skills })
    };
    select(&[folder]).unwrap_or_default().iter().filter_map(example).collect()
}

/// Every plan that the paths name, with its file, as it is written.
pub fn read_plans(paths: &[PathBuf]) -> Result<Vec<(String, Value)>, ProjectError> {
    select(paths)?.iter().map(|path| Ok((path.given.display().to_string(), read_json(&path.given)?))).collect()
}

pub fn save_plan(path: &Path, plan: &Value) -> Result<(), ProjectError> {
    output_file::save(path, plan_text(plan).as_bytes())
}

/// Each source takes one line, so that the steps stay easy to read.
pub fn plan_text(plan: &Value) -> String {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\{\n +("source": "\w+",)\n(?: +("quote": .*,)\n)? +("reason": .*)\n +\}"#)
            .expect("a valid pattern")
    });
    let one_line = |parts: &Captures| {
        format!("{{{}}}", parts.iter().skip(1).flatten().map(|part| part.as_str()).collect::<Vec<_>>().join(" "))
    };
    SOURCE.replace_all(&format!("{plan:#}\n"), one_line).into_owned()
}
