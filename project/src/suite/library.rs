//! The files that plans name: sub-plans and rows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use skillflow_validator::{Files, limits};

use crate::ProjectError;
use crate::text_file::read_bytes;

/// Each file is read once, so a run sees what was checked.
#[derive(Default)]
pub(crate) struct Library {
    /// The folders that a plan may reach into.
    roots: Vec<PathBuf>,
    here: PathBuf,
    pub drafts: HashMap<PathBuf, String>,
    /// The content of each file that has been read, by its canonical path.
    read: Mutex<HashMap<PathBuf, Arc<[u8]>>>,
}

impl Library {
    pub fn new(project_folder: PathBuf, paths: &[PathBuf]) -> Self {
        let real = [&project_folder].into_iter().chain(paths).filter_map(|path| path.canonicalize().ok());
        let mut roots: Vec<_> =
            real.filter_map(|path| Some(if path.is_dir() { &path } else { path.parent()? }.to_owned())).collect();
        roots.dedup();
        Self { roots, here: Path::new(".").canonicalize().unwrap_or_default(), ..Self::default() }
    }

    pub fn text(&self, given: &Path, real: &Path) -> Result<Vec<u8>, ProjectError> {
        self.drafts
            .get(real)
            .map_or_else(|| read_bytes(given, limits::PLAN_BYTES), |draft| Ok(draft.clone().into_bytes()))
    }

    pub fn texts(&self) -> Vec<Arc<[u8]>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub fn has(&self, real: &Path) -> bool {
        self.read.lock().unwrap_or_else(PoisonError::into_inner).contains_key(real)
    }
}

/// The real path of what the file `from` calls `path`.
pub(super) fn resolve(from: &str, path: &str) -> std::io::Result<PathBuf> {
    Path::new(from).with_file_name("").join(path).canonicalize()
}

impl Files for Library {
    fn read(&self, from: &str, path: &str) -> Result<(String, Arc<[u8]>), String> {
        let real = resolve(from, path).map_err(|cause| cause.to_string())?;
        if !self.roots.iter().any(|root| real.starts_with(root)) {
            return Err("it is outside the project's folder and the folders given".into());
        }
        let is_data =
            |ending: &std::ffi::OsStr| ["json", "csv", "tsv"].iter().any(|known| ending.eq_ignore_ascii_case(known));
        if !real.is_file() || !real.extension().is_some_and(is_data) {
            return Err("it is not a .json, .csv or .tsv file".into());
        }
        let name = real.strip_prefix(&self.here).unwrap_or(&real).to_string_lossy().into_owned();
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = read.get(&real) {
            return Ok((name, Arc::clone(bytes)));
        }
        let bytes = self.text(&real, &real).map_err(|error| error.to_string())?;
        Ok((name, Arc::clone(read.entry(real).or_insert(bytes.into()))))
    }
}

/// The files that a draft names. Its own text is in no file, so it has no name in diagnostics and reports.
pub(super) struct DraftFiles {
    library: Library,
    /// Where the draft would be saved.
    file: String,
}

impl DraftFiles {
    pub fn new(project_folder: PathBuf, file: &Path) -> Self {
        let folder = Path::new(".").join(file).with_file_name("");
        Self { library: Library::new(project_folder, &[folder]), file: file.to_string_lossy().into_owned() }
    }
}

impl Files for DraftFiles {
    fn read(&self, from: &str, path: &str) -> Result<(String, Arc<[u8]>), String> {
        self.library.read(if from.is_empty() { &self.file } else { from }, path)
    }
}
