//! Plan files: which ones a path means, and reading and writing them.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use skillflow_plan::Plan;
use skillflow_validator::limits;
use walkdir::{DirEntry, WalkDir};

use crate::text_file::read_bytes;
use crate::{ProjectError, output_file, read_json, read_text};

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
            let real = match real_folders.last() {
                Some(folder) if !entry.path_is_symlink() => folder.join(entry.file_name()),
                _ => entry.path().canonicalize().unwrap_or(entry.path().to_owned()),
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

/// Every plan that the paths name, with its file. Of a broken plan, it gives the part that has the shape of one.
pub fn read_plans(paths: &[PathBuf]) -> Result<Vec<(String, Plan)>, ProjectError> {
    let read = |path: &PlanPath| Ok((path.given.display().to_string(), Plan::salvage(&read_json(&path.given)?)));
    select(paths)?.iter().map(read).collect()
}

/// The plan in a file, which has not been validated.
pub fn read_plan(path: &Path) -> Result<Plan, ProjectError> {
    Plan::parse(&read_text(path, limits::PLAN_BYTES)?)
        .map_err(|cause| ProjectError::Read { path: path.to_owned(), cause: io::Error::other(cause) })
}

/// Saves a changed version of the plan at `path`, and leaves the rest of that file as it was. For a plan that has nothing
/// to do with a file that may be there, use [`save_plan_from`].
pub fn save_plan(path: &Path, plan: &Plan) -> Result<(), ProjectError> {
    save_plan_from(Some(path), path, plan)
}

/// Saves a plan at `path`. It keeps the layout of the file `original`, of which it is a changed version. With no
/// `original`, the text is new.
pub fn save_plan_from(original: Option<&Path>, path: &Path, plan: &Plan) -> Result<(), ProjectError> {
    let text = original.and_then(exact_text).map_or_else(|| plan.to_text(), |text| plan.to_text_like(&text));
    output_file::save(path, text.as_bytes())
}

/// A file's text with any byte-order mark. A device or a pipe is not read, because that could wait for ever.
pub(crate) fn exact_text(path: &Path) -> Option<String> {
    String::from_utf8(read_bytes(Some(path).filter(|path| path.is_file())?, limits::PLAN_BYTES).ok()?).ok()
}
