//! What a run keeps for `heal`: the events of the cases that failed, and the outlines of exchanges that passed. A folder
//! that cannot be written only leaves `heal` with less to go on.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use skillflow_runner::{CaseRecord, Outcome, Recording};

use super::Suite;
use crate::{History, Project, output_file};

const FAILURES_KEPT: usize = 500;
/// The most steps of each skill that one run adds to the history.
const STEPS_OUTLINED: usize = 50;

pub struct Notebook<'j> {
    suite: &'j Suite<'j>,
    history: History,
    outlined: HashMap<String, usize>,
    earlier: HashSet<PathBuf>,
    failures: usize,
}

impl Suite<'_> {
    pub fn notebook(&self) -> Notebook<'_> {
        let earlier =
            fs::read_dir(self.failures_folder()).into_iter().flatten().flatten().map(|file| file.path()).collect();
        let (outlined, failures) = Default::default();
        Notebook { suite: self, history: self.project.history(), earlier, outlined, failures }
    }

    fn failures_folder(&self) -> PathBuf {
        self.project.config.stored("runs").join("failures")
    }

    fn recording_file(&self, number: usize) -> PathBuf {
        let key = format!("{:?} {}", self.project.config.env, self.cases[number].key());
        self.failures_folder().join(format!("{}.json", hex::encode(&Sha256::digest(key)[..12])))
    }

    /// Of a case that failed when it last ran, unless the adapters have changed since.
    pub fn recording(&self, number: usize) -> Option<Recording> {
        let file = self.recording_file(number);
        let [recorded, adapted] =
            [&file, &self.project.adapters_file()].map(|path| fs::metadata(path).and_then(|own| own.modified()).ok());
        if recorded >= adapted { serde_json::from_slice(&fs::read(&file).ok()?).ok() } else { None }
    }
}

impl Notebook<'_> {
    pub fn add(&mut self, record: CaseRecord) {
        let Some((number, recording)) = record.last_attempt() else { return };
        let file = || self.suite.recording_file(number);
        match recording.report().map(|report| report.outcome) {
            Some(Outcome::Passed) => {
                let is_wanted = |skill: &str| {
                    let count = self.outlined.entry(skill.to_owned()).or_default();
                    *count += 1;
                    *count <= STEPS_OUTLINED
                };
                outline(&recording, &mut self.history, is_wanted);
                if !self.earlier.is_empty() && self.earlier.contains(&file()) {
                    let _ = fs::remove_file(file());
                }
            }
            Some(Outcome::Interrupted | Outcome::NeedsReview) => {}
            _ if self.failures < FAILURES_KEPT => {
                self.failures += 1;
                let stored = serde_json::json!(recording.without_screenshots());
                let _ = output_file::save_ignored(&file(), stored.to_string().as_bytes());
            }
            _ => drop(fs::remove_file(file())),
        }
    }

    pub fn finish(self) {
        if self.history != self.suite.project.history() {
            let _ = self.suite.project.save_history(&self.history);
        }
    }
}

fn outline(passed: &Recording, history: &mut History, mut is_wanted: impl FnMut(&str) -> bool) {
    for (step, sighting) in passed.steps().filter_map(|step| Some((step, step.element.as_ref()?))) {
        history.add_sighting(step.id.service.as_deref().unwrap_or_default(), sighting, passed.run_id().unwrap_or("\0"));
    }
    for step in passed.steps().filter(|step| !step.exchanges.is_empty() && is_wanted(&step.id.skill)) {
        let service = step.id.service.as_deref().unwrap_or_default();
        step.exchanges.iter().for_each(|exchange| history.add(service, &step.id.skill, exchange));
    }
}

impl Project {
    /// Adds cases to the history that passed outside a suite, such as in the chat.
    pub fn remember_passes(&self, passed: &[Recording]) {
        let before = self.history();
        let mut history = before.clone();
        passed.iter().for_each(|recording| outline(recording, &mut history, |_| true));
        if history != before {
            let _ = self.save_history(&history);
        }
    }
}
