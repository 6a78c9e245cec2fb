//! What `--rerun-failed` reads: for each environment, the cases that did not pass when they were last due to run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Case;
use crate::config::Config;
use crate::{Project, ProjectError, output_file};

const VERSION: u64 = 1;

#[derive(Default, Deserialize, Serialize)]
struct Record {
    version: u64,
    /// The cases that failed, by environment and then by file.
    failed: BTreeMap<String, BTreeMap<String, Failed>>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
struct Failed {
    revision: u16,
    combinations: BTreeSet<String>,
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

/// Where a matrix has changed since, any of its cases may be the one that failed.
pub(super) fn keep_failed(config: &Config, cases: &mut Vec<Case>) -> Result<(), ProjectError> {
    let files = load(config)?.failed.remove(config.env.as_deref().unwrap_or_default()).unwrap_or_default();
    cases.retain(|case| {
        files
            .get(&case.file)
            .is_some_and(|failed| failed.revision != case.revision || failed.combinations.contains(&case.combination))
    });
    Ok(())
}

/// Takes whether each case passed. A project where nothing ever failed gets no file.
pub(super) fn update<'a>(
    project: &Project,
    results: impl Iterator<Item = (&'a Case, bool)> + Clone,
) -> Result<(), ProjectError> {
    let config = &project.config;
    if !path(config).exists() && results.clone().all(|(_, passed)| passed) {
        return Ok(());
    }
    let _writing = project.lock("failures", || {})?;
    let mut record = Record { version: VERSION, ..load(config)? };
    let files = record.failed.entry(config.env.clone().unwrap_or_default()).or_default();
    let before = files.clone();
    for (case, passed) in results.filter(|(case, passed)| !passed || before.contains_key(&case.file)) {
        let failed = files.entry(case.file.clone()).or_default();
        if failed.revision != case.revision {
            *failed = Failed { revision: case.revision, ..Failed::default() };
        }
        if passed {
            failed.combinations.remove(&case.combination)
        } else {
            failed.combinations.insert(case.combination.clone())
        };
    }
    files.retain(|_, failed| !failed.combinations.is_empty());
    if *files == before {
        Ok(())
    } else {
        output_file::save_ignored(&path(config), serde_json::json!(record).to_string().as_bytes())
    }
}
