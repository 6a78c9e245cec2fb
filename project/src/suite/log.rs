//! The runs of the command line, left as files for the chat's history to take in. A run needs no database for this, and a
//! folder that cannot be written only leaves the run out of the history.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_runner::{CaseRecord, Event, RunReport};

use super::Suite;
use super::version::version_of;
use crate::{OutputFile, Project, output_file};

const VERSION: u64 = 1;
/// Where no chat takes them in, only the latest runs stay.
const RUNS_KEPT: usize = 100;
/// The failed cases of one run whose requests and responses are kept.
const FAILURES_KEPT: usize = 100;
/// A draft that has not been written to for this long belongs to a run that was killed.
const DRAFT_AGE: Duration = Duration::from_secs(24 * 60 * 60);

/// One plan of a run. Its cases follow those of the plan before it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ListedPlan {
    /// The name under `plans/` if `is_saved`, and otherwise the path as it was given.
    pub file: String,
    pub is_saved: bool,
    /// Changes whenever the file's text does, or that of a file which it names.
    pub version: String,
    pub cases: usize,
}

/// The first line of a log. Each later line is an event.
#[derive(Serialize, Deserialize)]
pub struct LoggedRun {
    version: u64,
    pub id: String,
    pub environment: Option<String>,
    pub started_at: SystemTime,
    pub plans: Vec<ListedPlan>,
    #[serde(skip)]
    pub events: Vec<Value>,
}

pub struct RunLog {
    folder: PathBuf,
    file: Option<OutputFile>,
    failures: usize,
}

impl Suite<'_> {
    /// The plans of the selected cases, in the order of the run.
    pub fn listing(&self) -> Vec<ListedPlan> {
        let folder = self.project.plans_folder();
        let real_folder = folder.canonicalize().unwrap_or(folder.clone());
        // Where no plan names a file, none needs to be read again.
        let names_files = !self.library.texts().is_empty();
        let listed = |cases: &[super::Case]| {
            let super::PlanFile { path, version, .. } = &self.plans[cases[0].plan];
            let name = path.real.strip_prefix(&real_folder).or(path.given.strip_prefix(&folder)).ok();
            let file = name.unwrap_or(&path.given).to_string_lossy().replace('\\', "/");
            let version = names_files
                .then(|| version_of(&path.given, &mut Default::default()))
                .flatten()
                .unwrap_or(version.clone());
            ListedPlan { file, is_saved: name.is_some(), version, cases: cases.len() }
        };
        self.cases.chunk_by(|one, next| one.plan == next.plan).map(listed).collect()
    }

    pub fn log(&self) -> RunLog {
        let (folder, id) = (self.project.logs_folder(), String::from_iter((0..12).map(|_| fastrand::digit(36))));
        let is_wanted = !self.cases.is_empty() && output_file::ignore(&folder).is_ok();
        let file = is_wanted.then(|| OutputFile::create(&folder.join(format!("{id}.jsonl"))).ok()).flatten();
        let (environment, started_at) = (self.project.config.env.clone(), SystemTime::now());
        let mut log = RunLog { folder, file, failures: 0 };
        log.write(&LoggedRun {
            version: VERSION,
            id,
            environment,
            started_at,
            plans: self.listing(),
            events: Vec::new(),
        });
        log
    }
}

impl RunLog {
    fn write(&mut self, line: &impl Serialize) {
        if let Some((file, mut bytes)) = self.file.as_mut().zip(serde_json::to_vec(line).ok()) {
            bytes.push(b'\n');
            file.write(bytes);
        }
    }

    /// Keeps how the case ended, and all of its events if it failed.
    pub fn add(&mut self, record: &CaseRecord) {
        let has_failed = record.report().is_some() && !record.passed();
        self.failures += usize::from(has_failed);
        let first =
            if has_failed && self.failures <= FAILURES_KEPT { 0 } else { record.events.len().saturating_sub(1) };
        record.events[first..].iter().for_each(|event| self.write(event));
    }

    pub fn finish(mut self, report: RunReport) {
        self.write(&Event::RunFinished(report));
        let _ = self.file.map(OutputFile::finish);
        let (logs, drafts): (Vec<_>, Vec<_>) =
            files_by_age(&self.folder).into_iter().partition(|(_, path)| is_a_log(path));
        let is_abandoned = |(changed, path): &&(SystemTime, PathBuf)| {
            !path.ends_with(".gitignore") && changed.elapsed().is_ok_and(|age| age > DRAFT_AGE)
        };
        let unwanted = logs.iter().rev().skip(RUNS_KEPT).chain(drafts.iter().filter(is_abandoned));
        unwanted.for_each(|(_, path)| drop(fs::remove_file(path)));
    }
}

impl Project {
    fn logs_folder(&self) -> PathBuf {
        self.config.stored("runs").join("log")
    }

    /// The files of the runs that have ended, the oldest first.
    pub fn run_logs(&self) -> Vec<PathBuf> {
        files_by_age(&self.logs_folder()).into_iter().map(|(_, path)| path).filter(|path| is_a_log(path)).collect()
    }
}

impl LoggedRun {
    /// Gives `None` for a file that is damaged, or that another release wrote in another form.
    pub fn read(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let mut lines = text.lines();
        let run = serde_json::from_str::<Self>(lines.next()?).ok().filter(|run| run.version == VERSION)?;
        Some(Self { events: lines.map(serde_json::from_str).collect::<Result<_, _>>().ok()?, ..run })
    }
}

fn is_a_log(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "jsonl")
}

fn files_by_age(folder: &Path) -> Vec<(SystemTime, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    files.sort();
    files
}
