//! Keeps processes that work in one project from losing each other's changes to a file.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::{Project, ProjectError, output_file};

/// A file lock that is held until it is dropped. The system also releases it if the process is killed.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

fn open(path: &Path) -> Result<File, ProjectError> {
    output_file::ignore(&path.with_file_name(""))?;
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .map_err(|cause| ProjectError::Write { path: path.to_owned(), cause })
}

impl Project {
    /// Waits until no other process or thread holds the lock `name` of this project. `if_busy` is called before any wait.
    pub fn lock(&self, name: &str, if_busy: impl FnOnce()) -> Result<Lock, ProjectError> {
        let path = self.config.stored("locks").join(name);
        let file = open(&path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            if_busy();
            file.lock().map_err(|cause| ProjectError::Write { path, cause })?;
        }
        Ok(Lock(file))
    }

    /// Takes the lock `name` without waiting. Gives `None` if another process or thread holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>, ProjectError> {
        let file = open(&self.config.stored("locks").join(name))?;
        Ok((!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(Lock(file)))
    }
}
