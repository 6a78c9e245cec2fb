//! Keeps processes that work in one project from losing each other's changes to a file.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::{Project, ProjectError, output_file};

/// It is held until it is dropped. The system also releases it when its process is killed.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    fn take(file: &Path, if_busy: impl FnOnce()) -> Result<Self, ProjectError> {
        output_file::ignore(&file.with_file_name(""))?;
        let locked = File::options().create(true).append(true).open(file).and_then(|file| {
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                if_busy();
                file.lock()?;
            }
            Ok(Self(file))
        });
        locked.map_err(|cause| ProjectError::Write { path: file.to_owned(), cause })
    }
}

impl Project {
    /// Waits until no other process or thread holds the lock `name` of this project. `if_busy` is called before any wait.
    pub fn lock(&self, name: &str, if_busy: impl FnOnce()) -> Result<Lock, ProjectError> {
        Lock::take(&self.config.stored("locks").join(name), if_busy)
    }
}
