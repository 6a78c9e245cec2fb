//! A file's new text, with its diff against the file on disk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use skillflow_project::{OutputFile, ProjectError};

#[derive(Serialize)]
pub struct FileChange {
    #[serde(rename = "file")]
    pub path: PathBuf,
    pub diff: String,
    #[serde(skip)]
    old: String,
    #[serde(skip)]
    new: String,
}

/// Reads the file. A file that does not exist yet counts as empty.
fn current(path: &Path) -> Result<String, ProjectError> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(ProjectError::Read { path: path.to_owned(), cause })
        }
        text => Ok(text.unwrap_or_default()),
    }
}

impl FileChange {
    pub(crate) fn new(path: PathBuf, new: String) -> Result<Self, ProjectError> {
        let (old, name) = (current(&path)?, path.display().to_string());
        let diff =
            similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(1).header(&name, &name).to_string();
        Ok(Self { path, diff, old, new })
    }

    /// Prepares the new file, which replaces the old one when it is finished.
    pub(crate) fn stage(&self) -> Result<OutputFile, ProjectError> {
        if current(&self.path)? != self.old {
            return Err(ProjectError::Usage(format!("{} has changed meanwhile; heal again", self.path.display())));
        }
        let mut file = OutputFile::create(&self.path)?;
        file.write(&self.new);
        Ok(file)
    }
}
