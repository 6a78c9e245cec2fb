//! Reads a user's file: whole, within a limit, as UTF-8 with or without a byte-order mark.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;
use skillflow_validator::limits;

use crate::ProjectError;

/// Stops one byte past the limit, which is enough to refuse the file.
pub(crate) fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, ProjectError> {
    let mut bytes = Vec::with_capacity(8 << 10);
    let read = File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| ProjectError::Read { path: path.to_owned(), cause })
}

pub fn read_text(path: &Path, limit: usize) -> Result<String, ProjectError> {
    let bytes = read_bytes(path, limit)?;
    let fault = match std::str::from_utf8(&bytes) {
        _ if bytes.len() > limit => format!("it is larger than the limit of {} MiB; shorten it", limit >> 20),
        Ok(text) => return Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(_) => "it is not UTF-8 text; save it as UTF-8".to_owned(),
    };
    Err(ProjectError::Read { path: path.to_owned(), cause: io::Error::other(fault) })
}

/// A plan, or another of a project's documents, unchecked.
pub fn read_json(path: &Path) -> Result<Value, ProjectError> {
    serde_json::from_str(&read_text(path, limits::PLAN_BYTES)?)
        .map_err(|cause| ProjectError::Read { path: path.to_owned(), cause: cause.into() })
}
