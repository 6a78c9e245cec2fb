//! The files of written cases that were imported on this machine, so that the chat can read them again.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::typed_secrets::keep_private;
use crate::{Project, ProjectError, output_file};

/// A file of cases, with the options that it is read with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownSheet {
    /// The file's path from the project's folder, or its absolute path if it is outside that folder.
    pub path: PathBuf,
    pub encoding: Option<String>,
    /// Each is `FIELD=HEADING`.
    pub columns: Vec<String>,
}

impl Project {
    fn sheets_file(&self) -> PathBuf {
        self.config.stored("sheets").join("known.json")
    }

    /// Where the chat keeps the sheets that testers upload. They may hold passwords, so git ignores the folder.
    pub fn uploads_folder(&self) -> PathBuf {
        self.folder().join(".skillflow/sheets/uploads")
    }

    pub fn make_uploads_folder(&self) -> Result<PathBuf, ProjectError> {
        let path = self.uploads_folder();
        output_file::ignore(&path)?;
        keep_private(&path).map_err(|cause| ProjectError::Write { path: path.clone(), cause })?;
        Ok(path)
    }

    /// The latest import comes first. A list that cannot be read counts as empty, and the next import begins it anew.
    pub fn known_sheets(&self) -> Vec<KnownSheet> {
        fs::read(self.sheets_file()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// The caller holds the lock `import`.
    pub fn remember_sheet(&self, sheet: KnownSheet) -> Result<(), ProjectError> {
        let sheet = KnownSheet { path: self.within(&sheet.path), ..sheet };
        let others = self.known_sheets().into_iter().filter(|other| other.path != sheet.path).collect();
        self.save_sheets([vec![sheet], others].concat())
    }

    /// The caller holds the lock `import`.
    pub fn forget_sheet(&self, path: &Path) -> Result<(), ProjectError> {
        let path = self.within(path);
        self.save_sheets(self.known_sheets().into_iter().filter(|other| other.path != path).collect())
    }

    fn save_sheets(&self, sheets: Vec<KnownSheet>) -> Result<(), ProjectError> {
        let text = serde_json::to_string_pretty(&sheets).map_err(|cause| ProjectError::Usage(cause.to_string()))?;
        output_file::save_ignored(&self.sheets_file(), text.as_bytes())
    }

    fn within(&self, path: &Path) -> PathBuf {
        let (real, folder) = (path.canonicalize().unwrap_or(path.to_owned()), self.folder());
        let inside = real.strip_prefix(folder.canonicalize().unwrap_or_default()).or(real.strip_prefix(&folder));
        inside.unwrap_or(&real).to_owned()
    }
}
