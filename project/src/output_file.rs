//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::ProjectError;

pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// Where it is written, and what that replaces. A device or a pipe is written to directly.
    draft: Option<(TempPath, PathBuf)>,
    failure: Option<io::Error>,
}

impl OutputFile {
    /// Fails now if the file could not be written later.
    pub fn create(path: &Path) -> Result<Self, ProjectError> {
        let open = || {
            let target = path.canonicalize().unwrap_or(path.to_owned());
            if target.exists() && !target.is_file() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                return Ok((File::create(path)?, None));
            }
            let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // Opened plainly, so that it gets a new file's usual permissions.
            let (file, draft) = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?.into_parts();
            if let Ok(old) = target.metadata() {
                file.set_permissions(old.permissions())?;
            }
            Ok((file, Some((draft, target))))
        };
        let (file, draft) = open().map_err(|cause| ProjectError::Write { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), draft, failure: None })
    }

    /// Also removes the file that is there, so that an earlier run's report cannot pass for this one's.
    pub fn replace(path: &Path) -> Result<Self, ProjectError> {
        let file = Self::create(path)?;
        match file.draft.as_ref().map(|(_, target)| fs::remove_file(target)) {
            Some(Err(cause)) if cause.kind() != io::ErrorKind::NotFound => {
                Err(ProjectError::Write { path: file.path, cause })
            }
            _ => Ok(file),
        }
    }

    /// A failure is kept for [`finish`](Self::finish), so that a run goes on to its clean-up.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        if self.failure.is_none() {
            self.failure = self.writer.write_all(bytes.as_ref()).err();
        }
    }

    pub fn finish(self) -> Result<(), ProjectError> {
        self.keep(true)
    }

    /// Fails with `AlreadyExists` where a file is there and may not be replaced.
    pub(crate) fn keep(self, may_replace: bool) -> Result<(), ProjectError> {
        let Self { path, mut writer, draft, failure } = self;
        let written = failure.map_or_else(|| writer.flush(), Err);
        drop(writer);
        let persist = |(draft, target): (TempPath, PathBuf)| {
            Ok(if may_replace { draft.persist(target) } else { draft.persist_noclobber(target) }?)
        };
        let kept = written.and_then(|()| draft.map_or(Ok(()), persist));
        kept.map_err(|cause| ProjectError::Write { path, cause })
    }
}

/// Writes the whole file, or leaves what was there.
pub(crate) fn save(path: &Path, content: &[u8]) -> Result<(), ProjectError> {
    let mut file = OutputFile::create(path)?;
    file.write(content);
    file.finish()
}

/// Saves it in a folder that git passes over.
pub(crate) fn save_ignored(path: &Path, content: &[u8]) -> Result<(), ProjectError> {
    ignore(&path.with_file_name(""))?;
    save(path, content)
}

pub(crate) fn ignore(folder: &Path) -> Result<(), ProjectError> {
    let file = folder.join(".gitignore");
    if file.exists() { Ok(()) } else { save(&file, b"*\n") }
}
