//! What `--rerun-failed` reads: for each environment, the cases that did not pass when they were last due to run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::{ProjectError, files};

const VERSION: u64 = 1;

#[derive(Default, Deserialize, Serialize)]
struct Record {
    version: u64,
    failed: BTreeMap<String, BTreeSet<String>>,
}

fn path(config: &Config) -> PathBuf {
    config.stored("runs").join("failed.json")
}

fn load(config: &Config) -> Result<Record, ProjectError> {
    let parse = |bytes: Vec<u8>| {
        let record = serde_json::from_slice(&bytes).ok().filter(|record: &Record| record.version == VERSION);
        record.ok_or(io::Error::other("it is not a record of failures of version 1; delete it, and run every plan"))
    };
    match fs::read(path(config)).and_then(parse) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Record::default()),
        record => record.map_err(|cause| ProjectError::Read { path: path(config), cause }),
    }
}

pub(super) fn read(config: &Config) -> Result<BTreeSet<String>, ProjectError> {
    Ok(load(config)?.failed.remove(config.env.as_deref().unwrap_or_default()).unwrap_or_default())
}

/// Takes each case's key and whether it passed. A project where nothing ever failed gets no file.
pub(super) fn update<'a>(config: &Config, results: impl Iterator<Item = (&'a str, bool)>) -> Result<(), ProjectError> {
    let (mut record, mut is_changed) = (Record { version: VERSION, ..load(config)? }, false);
    let failed = record.failed.entry(config.env.clone().unwrap_or_default()).or_default();
    for (key, passed) in results {
        is_changed |= if passed { failed.remove(key) } else { failed.insert(key.to_owned()) };
    }
    if is_changed {
        files::save_ignored(&path(config), serde_json::json!(record).to_string().as_bytes())
    } else {
        Ok(())
    }
}
