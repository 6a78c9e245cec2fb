//! Writes several files, or none of them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillflow_project::ProjectError;

pub(crate) struct NewFile {
    pub path: PathBuf,
    pub content: String,
    /// Whether its content goes on from what the file holds now, so that nothing is lost by replacing it.
    pub is_an_addition: bool,
    /// Whether only its owner may read it, if it is new.
    pub is_private: bool,
}

impl NewFile {
    pub fn new(path: PathBuf, content: String) -> Self {
        Self { path, content, is_an_addition: false, is_private: false }
    }

    pub fn addition(path: PathBuf, content: String) -> Self {
        Self { is_an_addition: true, ..Self::new(path, content) }
    }
}

/// What puts things back as they were.
enum Undo {
    RemoveFolder(PathBuf),
    RemoveFile(PathBuf),
    Restore(PathBuf, Vec<u8>),
}

/// A file that exists with other content is only replaced if `may_replace` says so.
pub(crate) fn write_all(files: &[NewFile], may_replace: bool) -> Result<(), ProjectError> {
    let is_changed = |file: &&NewFile| {
        !file.path.is_file() || fs::read(&file.path).ok().is_none_or(|old| old != file.content.as_bytes())
    };
    let files: Vec<_> = files.iter().filter(is_changed).collect();
    if let Some(file) =
        files.iter().find(|file| !may_replace && !file.is_an_addition && file.path.symlink_metadata().is_ok())
    {
        let path = file.path.display();
        return Err(ProjectError::Usage(format!(
            "{path} exists, so nothing was written; move it, or pass --overwrite to replace it"
        )));
    }
    let mut undo = Vec::new();
    let written = files.iter().try_for_each(|file| {
        write(file, &mut undo).map_err(|cause| ProjectError::Write { path: file.path.clone(), cause })
    });
    if written.is_err() {
        roll_back(undo);
    }
    written
}

fn roll_back(undo: Vec<Undo>) {
    for step in undo.into_iter().rev() {
        // A failure here is ignored, because the error of the write is the one to report.
        let _ = match step {
            Undo::RemoveFolder(path) => fs::remove_dir(path),
            Undo::RemoveFile(path) => fs::remove_file(path),
            Undo::Restore(path, content) => replace(&path, &content, false),
        };
    }
}

fn write(file: &NewFile, undo: &mut Vec<Undo>) -> io::Result<()> {
    let path = std::path::absolute(file.path.canonicalize().unwrap_or(file.path.clone()))?;
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        undo.push(Undo::RemoveFolder(folder.to_owned()));
    }
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let before =
        if path.exists() { Undo::Restore(path.clone(), fs::read(&path)?) } else { Undo::RemoveFile(path.clone()) };
    replace(&path, file.content.as_bytes(), file.is_private).map(|()| undo.push(before))
}

fn replace(path: &Path, content: &[u8], is_private: bool) -> io::Result<()> {
    let (folder, builder) = (path.with_file_name(""), tempfile::Builder::new());
    // A temporary file is private, and one that is opened plainly has a new file's usual permissions.
    let mut draft = if is_private {
        builder.tempfile_in(folder)?
    } else {
        builder.make_in(folder, |name| fs::File::create_new(name))?
    };
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(content)?;
    Ok(draft.persist(path).map(drop)?)
}
