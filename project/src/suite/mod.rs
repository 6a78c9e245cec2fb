//! The cases of one run: every plan validated first, then selected.

mod failures;
mod library;
mod log;
mod needs;
mod notebook;
mod selection;
mod variables;
mod version;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use skillflow_plan::{Plan, Step};
use skillflow_runner::{Runner, Shard};
use skillflow_validator::{Invalid, Sampling, ValidPlan};

use self::library::DraftFiles;
pub(crate) use self::library::Library;
pub use self::log::{ListedPlan, LoggedRun, RunLog};
use self::needs::Needs;
pub use self::notebook::Notebook;
use self::selection::Filter;
pub use self::selection::Selection;
use crate::files::{self, PlanPath};
use crate::{Project, ProjectError};

/// A checked case takes about ten times the memory of its text. Past this many, a plan is kept as text, and checked again
/// when its turn comes.
const CASES_KEPT: usize = 20_000;
/// How many plans are checked side by side.
const BATCH: usize = 128;

pub struct Suite<'p> {
    project: &'p Project,
    library: Library,
    sampling: Sampling,
    needs: Needs,
    /// The variables that the checked plans set or read, whether or not they are selected.
    variables: BTreeSet<String>,
    plans: Vec<PlanFile>,
    pub cases: Vec<Case>,
    pub shard: Option<Shard>,
    pub invalid: Vec<Invalid>,
    /// The sub-plans that no selected plan uses. They are neither validated nor run.
    pub unused_sub_plans: Vec<PathBuf>,
}

struct PlanFile {
    path: PlanPath,
    /// The digest of the file's text.
    version: String,
    kept: Kept,
}

enum Kept {
    Cases(Vec<ValidPlan>),
    Text(Box<[u8]>),
}

#[non_exhaustive]
pub struct Case {
    pub pending_review: bool,
    /// Within the project, so the same on every machine.
    file: String,
    combination: String,
    /// Changes with the values of its plan's matrix, after which a position in a combination may mean another row. It is too short
    /// to give a secret among them away.
    revision: u16,
    locks: BTreeSet<String>,
    plan: usize,
    /// Among the cases of that plan.
    position: usize,
}

impl Case {
    fn key(&self) -> String {
        format!("{} [{}]", self.file, self.combination)
    }
}

impl Project {
    /// Validates every plan that the paths name. Where none is invalid, an empty selection is an error.
    pub fn suite(&self, selection: &Selection) -> Result<Suite<'_>, ProjectError> {
        // A long-running process may not know the secrets of plans that were saved since it started.
        let _ = self.load_typed_secrets();
        let mut filter = Filter::new(selection, &self.validator().catalogue)?;
        let mut suite = Suite::new(self, Library::new(self.config.folder(), &selection.paths), selection.sampling);
        suite.library.drafts.clone_from(&selection.drafts);
        let (folder, mut others) = (self.config.folder().canonicalize().unwrap_or_default(), Vec::new());
        let (mut checked, mut digests) = (0, BTreeSet::new());
        for batch in files::select(&selection.paths)?.chunks(BATCH) {
            let validate = |path: &PlanPath| {
                suite.library.text(&path.given, &path.real).map(|text| (suite.validate(path, &text), text))
            };
            for (path, result) in batch.iter().cloned().zip(on_every_core(batch, validate)) {
                match result? {
                    (Ok(cases), text) if !cases.is_empty() => {
                        let within = path.real.strip_prefix(&folder).unwrap_or(&path.given);
                        suite.add_cases(&cases, &within.to_string_lossy().replace('\\', "/"), &mut filter);
                        let version = selection::digest(&text);
                        digests.extend(selection.shard.map(|_| version.clone()));
                        checked += cases.len();
                        let kept =
                            if checked <= CASES_KEPT { Kept::Cases(cases) } else { Kept::Text(text.as_slice().into()) };
                        suite.plans.push(PlanFile { path, version, kept });
                    }
                    (other, _) => others.push((path, other.err())),
                }
            }
        }
        // Rows and sub-plans lie among the plans that use them.
        for (path, invalid) in
            others.into_iter().filter(|(path, _)| !suite.library.has(&path.real) && !self.is_a_login_file(&path.real))
        {
            match invalid {
                Some(invalid) => suite.invalid.push(invalid),
                None if self.is_a_lost_test(&path.real) => {
                    return Err(ProjectError::Usage(format!(
                        "{} would never run: `inputs` or `outputs` makes it a sub-plan, and no plan uses it; \
                         for a test, remove them, and put its variables under `vars`",
                        path.given.display()
                    )));
                }
                None => suite.unused_sub_plans.push(path.given),
            }
        }
        if suite.invalid.is_empty() {
            filter.refuse_unmet()?;
            suite.narrow(selection, digests)?;
        }
        Ok(suite)
    }

    /// A sub-plan that expects something, and that no plan outside the selection uses either.
    fn is_a_lost_test(&self, real: &Path) -> bool {
        let plan = Plan::salvage(&crate::read_json(real).unwrap_or_default());
        let expects = |step: &Step| step.until.is_some() || step.expect_error.is_some();
        let uses_it = |(file, other): &(String, Plan)| {
            other.named_files().any(|used| library::resolve(file, used).is_ok_and(|used| used == real))
        };
        (plan.all_asserts().next().is_some() || plan.all_steps().any(expects))
            && !files::read_plans(&[self.plans_folder()]).iter().flatten().any(uses_it)
    }

    /// The cases that `text` would have as the plan `name` under `plans/`.
    pub fn validate_as(&self, name: &str, text: &str) -> Result<Vec<ValidPlan>, Invalid> {
        // Another process may have saved this plan, with a secret that was typed there. If that file is damaged, the plan says what it lacks.
        let _ = self.load_typed_secrets();
        let (file, library) = (self.plans_folder().join(name), Library::new(self.config.folder(), &[]));
        self.validator().validate_file(&file.to_string_lossy(), text.as_bytes(), &library, Sampling::All)
    }

    /// The cases of a draft, or none if it is a sub-plan. It names sub-plans and rows from the folder of `file`, which
    /// need not exist yet. With no `file`, it names them from `plans/`.
    pub fn validate_draft(&self, plan: &Plan, file: Option<&Path>) -> Result<Vec<ValidPlan>, Invalid> {
        let file = file.map_or_else(|| self.plans_folder().join("draft.json"), Path::to_owned);
        let files = DraftFiles::new(self.config.folder(), &file);
        self.validator().validate_file("", plan.to_text().as_bytes(), &files, Sampling::All)
    }

    /// For one run now, even where it is saved as pending or skipped. `file` is as for [`validate_draft`](Self::validate_draft).
    pub fn suite_of_draft(&self, plan: &Plan, file: Option<&Path>) -> Result<Suite<'_>, Invalid> {
        // A sub-plan has no case, and would pass with nothing run. So it is checked as a test.
        let test =
            Plan { review: None, skip: None, name: Some("Run".into()), inputs: None, outputs: None, ..plan.clone() };
        Ok(self.suite_of(self.validate_draft(&test, file)?))
    }

    /// Makes a suite from the cases of a plan that is not saved in a file.
    pub fn suite_of(&self, cases: Vec<ValidPlan>) -> Suite<'_> {
        let mut suite = Suite::new(self, Library::default(), Sampling::All);
        suite.add_cases(&cases, "", &mut Filter::default());
        suite.plans.push(PlanFile { path: PlanPath::default(), version: String::new(), kept: Kept::Cases(cases) });
        suite
    }
}

fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let share = items.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let all = |items: &[T]| items.iter().map(&work).collect::<Vec<_>>();
    let (own, others) = items.split_at(share);
    std::thread::scope(|scope| {
        let threads: Vec<_> = others.chunks(share).map(|items| scope.spawn(move || all(items))).collect();
        let joined = threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        all(own).into_iter().chain(joined).collect()
    })
}

impl<'p> Suite<'p> {
    fn new(project: &'p Project, library: Library, sampling: Sampling) -> Self {
        let (needs, variables, plans, cases, shard, invalid, unused_sub_plans) = Default::default();
        Self { project, library, sampling, needs, variables, plans, cases, shard, invalid, unused_sub_plans }
    }

    fn validate(&self, path: &PlanPath, text: &[u8]) -> Result<Vec<ValidPlan>, Invalid> {
        self.project.validator().validate_file(&path.given.to_string_lossy(), text, &self.library, self.sampling)
    }

    fn add_cases(&mut self, cases: &[ValidPlan], file: &str, filter: &mut Filter) {
        let rows = cases.iter().filter(|case| !case.combination.is_empty()).map(|case| case.matrix.to_string());
        let digest = rows.fold(Sha256::new(), Sha256::chain_update).finalize();
        let revision = u16::from_be_bytes([digest[0], digest[1]]);
        self.variables.extend(cases.iter().flat_map(|case| case.variables_named.iter().cloned()));
        for (position, case) in cases.iter().enumerate().filter(|(_, case)| filter.admits(case)) {
            self.needs.add(case, self.project);
            let (file, combination) = (file.to_owned(), case.combination.clone());
            let (pending_review, locks) = (case.pending_review, case.locks.clone());
            self.cases.push(Case {
                pending_review,
                file,
                combination,
                revision,
                locks,
                plan: self.plans.len(),
                position,
            });
        }
    }

    /// `digests` are of the plans' texts, on which shards must agree.
    fn narrow(&mut self, selection: &Selection, digests: BTreeSet<String>) -> Result<(), ProjectError> {
        let mut reason = match self.plans.is_empty() {
            true => "a file with `inputs` or `outputs` is a sub-plan, which runs within the plans that use it",
            false => "no case meets all of the filters",
        };
        if selection.only_failed && !self.cases.is_empty() {
            failures::keep_failed(&self.project.config, &mut self.cases)?;
            reason = "no failure of these cases is recorded for this environment";
        }
        if self.cases.is_empty() {
            return Err(ProjectError::NothingSelected(reason.into()));
        }
        if let Some(shard) = selection.shard {
            let named = self.library.texts().into_iter().map(|text| selection::digest(&text));
            let facts = digests.into_iter().chain(named).chain(self.project.config.env.clone());
            self.shard = Some(selection::keep_shard(&mut self.cases, shard, facts));
        }
        Ok(())
    }

    /// How many plans are valid, selected or not.
    pub fn plans(&self) -> usize {
        self.plans.len()
    }

    /// The selected cases, in order.
    pub fn valid_plans(&self) -> impl ExactSizeIterator<Item = ValidPlan> {
        let mut latest = (usize::MAX, Vec::new());
        self.cases.iter().map(move |case| match &self.plans[case.plan] {
            PlanFile { kept: Kept::Cases(cases), .. } => cases[case.position].clone(),
            PlanFile { kept: Kept::Text(text), path, .. } => {
                if latest.0 != case.plan {
                    latest = (case.plan, self.validate(path, text).expect("the same text was valid before"));
                }
                latest.1[case.position].clone()
            }
        })
    }

    pub fn runner(&self) -> Result<Runner, ProjectError> {
        self.needs.runner(self.project)
    }

    /// For cases that workers run, who have credentials and programs of their own.
    pub fn runner_of_services(&self) -> Result<Runner, ProjectError> {
        self.needs.runner_of_services(self.project)
    }

    /// Keeps for `--rerun-failed` which of the cases passed, by their numbers.
    pub fn remember(&self, passed: &[bool]) -> Result<(), ProjectError> {
        failures::update(self.project, self.cases.iter().zip(passed.iter().copied()))
    }
}
