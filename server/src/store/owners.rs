//! The processes that share a database, such as a chat and an MCP server. Each locks a file for as long as it lives.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::conversation::new_id;

pub(super) struct Owner {
    pub name: String,
    folder: PathBuf,
    _lock: File,
}

/// Until the file is dropped, no other process migrates the database, or takes a new owner for a dead one.
pub(super) fn take_turn(folder: &Path) -> io::Result<File> {
    let file = File::create(folder.join("turn.lock"))?;
    file.lock().map(|()| file)
}

impl Owner {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let name = format!("{}.owner", new_id());
        let lock = File::create(folder.join(&name))?;
        lock.lock().map(|()| Self { name, folder: folder.to_owned(), _lock: lock })
    }

    /// The names of the others that live. The files of the dead are removed.
    pub fn others(&self) -> io::Result<Vec<String>> {
        let (_alone, mut alive) = (take_turn(&self.folder)?, Vec::new());
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.ends_with(".owner") && name != self.name {
                let path = self.folder.join(&name);
                let is_free = File::options().write(true).open(&path)?.try_lock().is_ok();
                if is_free { fs::remove_file(path)? } else { alive.push(name) }
            }
        }
        Ok(alive)
    }
}
