//! The journal: one file under `.skillflow/journal/` for each case that has made something and not yet cleaned up.
//!
//! The first line of a file names the case, and each further line is the trace of a step. The running process holds a lock
//! on the file, and the system releases that however the process ends. So a file with no lock is work for `clean`.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::json;
use skillflow_registry::Service;
use skillflow_runner::{self as runner, CaseId, CaseReport, Event, Evidence, Leftovers, RunInfo, Trace, known_secrets};
use skillflow_validator::{Portable, Sampling, ValidPlan, Variables, limits};

use crate::config::Config;
use crate::suite::Library;
use crate::text_file::read_bytes;
use crate::{Project, ProjectError, output_file};

const VERSION: u64 = 1;

pub(crate) struct Journal {
    folder: PathBuf,
    env: Option<String>,
    addresses: BTreeMap<String, String>,
    /// The values of `--var` that are no secrets.
    overrides: BTreeMap<String, String>,
    /// Why a case could not be recorded.
    failure: Arc<OnceLock<String>>,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    version: u64,
    case: String,
    run: RunInfo,
    env: Option<String>,
    /// The address of each service that the plan calls. At another address, the same id would name another thing.
    addresses: BTreeMap<String, String>,
    plan: Portable,
    /// The plan's file, if the plan spells out a secret that is masked here.
    file: Option<PathBuf>,
}

struct Entry {
    file: File,
    path: PathBuf,
    failure: Arc<OnceLock<String>>,
}

impl Journal {
    pub fn of(config: &Config, variables: &Variables, services: &HashMap<String, Service>) -> Self {
        let (mut overrides, masker) = (variables.overrides.clone(), variables.masker());
        overrides.retain(|name, value| !variables.is_secret(name) && masker.find(value).is_empty());
        let addresses = services.iter().map(|(name, service)| (name.clone(), service.base_url.to_string())).collect();
        Self {
            folder: config.stored("journal"),
            env: config.env.clone(),
            addresses,
            overrides,
            failure: Arc::default(),
        }
    }

    fn create(&self, plan: &ValidPlan, run: &RunInfo) -> Result<Entry, ProjectError> {
        let (masker, mut addresses) = (known_secrets(plan), self.addresses.clone());
        addresses.retain(|name, _| plan.steps.iter().any(|step| step.skill.spec().service.as_ref() == Some(name)));
        addresses.values_mut().for_each(|address| masker.mask_text(address));
        let mut overrides = self.overrides.clone();
        overrides.retain(|name, value| !masker.is_secret_field(name) && masker.find(value).is_empty());
        let mut portable = plan.portable(overrides);
        let file = portable.mask(&masker).then(|| std::path::absolute(plan.file()).ok()).flatten();
        let case = CaseId::of(plan, 0).name.to_string();
        let heading = Heading {
            version: VERSION,
            case,
            run: run.clone(),
            env: self.env.clone(),
            addresses,
            plan: portable,
            file,
        };
        output_file::ignore(&self.folder)?;
        let path = self.folder.join(format!("{}.jsonl", run.id));
        let written = File::create_new(&path).and_then(|mut file| {
            file.lock()?;
            file.write_all(format!("{}\n", json!(heading)).as_bytes()).map(|()| file)
        });
        match written {
            Ok(file) => Ok(Entry { file, path, failure: Arc::clone(&self.failure) }),
            Err(cause) => Err(ProjectError::Write { path, cause }),
        }
    }
}

impl runner::Journal for Journal {
    fn open(&self, plan: &ValidPlan, run: &RunInfo) -> Option<Box<dyn runner::Entry>> {
        let entry = self.create(plan, run).map_err(|error| self.failure.get_or_init(|| error.to_string()));
        Some(Box::new(entry.ok()?))
    }
}

impl runner::Entry for Entry {
    fn append(&mut self, traces: &[Trace]) {
        let lines: String = traces.iter().map(|trace| format!("{}\n", json!(trace))).collect();
        if let Err(cause) = self.file.write_all(lines.as_bytes()) {
            self.failure.get_or_init(|| ProjectError::Write { path: self.path.clone(), cause }.to_string());
        }
    }

    fn close(self: Box<Self>, is_owed: bool) {
        if !is_owed {
            // A process that has opened the file and waits for its lock must find nothing to do.
            let _ = self.file.set_len(0).and_then(|()| fs::remove_file(&self.path));
        }
    }
}

/// A case whose clean-up was left undone. No other process takes it while this one holds it.
pub struct Unfinished {
    entry: Entry,
    text: String,
}

impl Unfinished {
    pub fn file(&self) -> &Path {
        &self.entry.path
    }

    /// Runs the clean-up. The error says why it cannot begin, and the record is then kept.
    pub async fn clean(mut self, project: &Project, emit: &(impl Fn(Event) + Sync)) -> Result<Box<CaseReport>, String> {
        let mut lines = self.text.lines();
        let heading = lines
            .next()
            .and_then(|line| serde_json::from_str::<Heading>(line).ok())
            .filter(|own| own.version == VERSION);
        let heading = heading.ok_or("it is not a journal of version 1")?;
        // The last line may have been cut short by the kill.
        let traces = lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
        heading.refuse_another_place(project)?;
        let plan = heading.plan(project)?;
        let run = RunInfo { evidence: Evidence::All, ..heading.run };
        self.entry.file.write_all(b"\n").map_err(|cause| cause.to_string())?;
        let runner = project.runner().map_err(|error| error.to_string())?;
        Ok(runner.clean(&plan, Leftovers::from_journal(&plan, run, traces), Some(Box::new(self.entry)), emit).await)
    }
}

impl Heading {
    fn refuse_another_place(&self, project: &Project) -> Result<(), String> {
        let (case, masker) = (&self.case, project.validator().variables.masker());
        if self.env != project.config.env {
            let flag = self.env.as_ref().map_or("no --env".into(), |env| format!("--env {env}"));
            return Err(format!("{case} ran in another environment; clean it with {flag}"));
        }
        let has_moved = |(name, address): &(&String, &String)| {
            let mut now = project.services.get(*name).map(|service| service.base_url.to_string()).unwrap_or_default();
            masker.mask_text(&mut now);
            now != **address
        };
        let moved = self.addresses.iter().find(has_moved);
        moved.map_or(Ok(()), |(name, address)| {
            Err(format!("{case} ran with `{name}` at {address}; clean it with that address"))
        })
    }

    /// The plan as it was when it ran. Secrets that it spells out come from its file, if that is unchanged.
    fn plan(&self, project: &Project) -> Result<ValidPlan, String> {
        let (validator, mut recorded) = (project.validator(), self.plan.clone());
        // The secrets among the values of --var must be given again.
        let again = validator.variables.overrides.iter().map(|(name, value)| (name.clone(), value.clone()));
        *recorded.overrides_mut() = again.chain(std::mem::take(recorded.overrides_mut())).collect();
        let variables = Variables { overrides: recorded.overrides_mut().clone(), ..validator.variables.clone() };
        let from_its_file = self.file.as_ref().and_then(|file| {
            let (text, library) = (
                read_bytes(file, limits::PLAN_BYTES).ok()?,
                Library::new(project.folder(), std::slice::from_ref(file)),
            );
            let cases =
                validator.validate_with(&variables, &file.to_string_lossy(), &text, &library, Sampling::All).ok()?;
            cases.into_iter().find(|case| {
                let mut own = case.portable(BTreeMap::new());
                own.mask(&known_secrets(case));
                own.is_same_as(&recorded)
            })
        });
        from_its_file.map_or_else(|| validator.validate_portable(&recorded), Ok).map_err(|invalid| {
            let first = invalid.diagnostics.first().map(|one| format!("{}; {}", one.message, one.help));
            format!("the plan of {} is no longer valid: {}", self.case, first.unwrap_or_default())
        })
    }
}

impl Project {
    /// The cases whose clean-up was left undone, the latest first. Each is locked as it is reached.
    pub fn unfinished(&self) -> impl Iterator<Item = Unfinished> {
        let files = fs::read_dir(self.config.stored("journal")).into_iter().flatten().flatten();
        let mut files: Vec<_> =
            files.filter(|file| file.path().extension().is_some_and(|ending| ending == "jsonl")).collect();
        files.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|own| own.modified()).ok()));
        files.into_iter().filter_map(|file| take(file.path()).ok().flatten())
    }

    /// Says why a case of this process could not be recorded in the journal.
    pub fn journal_failure(&self) -> Option<&String> {
        self.journal.as_ref()?.failure.get()
    }
}

/// Gives `None` for the file of a case that is still running, or that is only just being written.
fn take(path: PathBuf) -> io::Result<Option<Unfinished>> {
    let (mut file, mut bytes) = (File::options().read(true).append(true).open(&path)?, Vec::new());
    if file.try_lock().is_err() || file.read_to_end(&mut bytes)? == 0 {
        return Ok(None);
    }
    Ok(Some(Unfinished {
        entry: Entry { file, path, failure: Arc::default() },
        text: String::from_utf8_lossy(&bytes).into(),
    }))
}
