//! The cases of one run: every plan validated first, then selected.

mod failures;
mod library;
mod needs;
mod selection;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillflow_runner::{Runner, Shard};
use skillflow_validator::{Invalid, Sampling, ValidPlan};

use self::library::Library;
use self::needs::Needs;
use self::selection::Filter;
pub use self::selection::Selection;
use crate::files::{self, PlanPath};
use crate::{Project, ProjectError};

/// A checked case takes several times the memory of its text. Past this many, a plan is kept as text, and checked again
/// when its turn comes.
const CASES_KEPT: usize = 2_000;

pub struct Suite<'p> {
    project: &'p Project,
    library: Library,
    sampling: Sampling,
    needs: Needs,
    plans: Vec<PlanFile>,
    pub cases: Vec<Case>,
    pub shard: Option<Shard>,
    pub invalid: Vec<Invalid>,
    /// They are neither checked nor run.
    pub unused_sub_plans: Vec<PathBuf>,
}

struct PlanFile {
    path: PlanPath,
    kept: Kept,
}

enum Kept {
    Cases(Vec<ValidPlan>),
    Text(Box<[u8]>),
}

#[non_exhaustive]
pub struct Case {
    pub pending_review: bool,
    /// Its file within the project, and its combination: the same on every machine.
    key: String,
    locks: BTreeSet<String>,
    plan: usize,
    /// Among the cases of that plan.
    position: usize,
}

impl Project {
    /// Validates every plan that the paths name. Where none is invalid, an empty selection is an error.
    pub fn suite(&self, selection: &Selection) -> Result<Suite<'_>, ProjectError> {
        let mut filter = Filter::new(selection, &self.validator().catalogue)?;
        let mut suite = Suite::new(self, Library::new(self.config.folder(), &selection.paths), selection.sampling);
        let (folder, mut others) = (self.config.folder().canonicalize().unwrap_or_default(), Vec::new());
        let mut checked = 0;
        for path in files::select(&selection.paths)? {
            let text = files::read(&path.given)?;
            match suite.validate(&path, &text) {
                Ok(cases) if !cases.is_empty() => {
                    let within = path.real.strip_prefix(&folder).unwrap_or(&path.given);
                    suite.add_cases(&cases, &within.to_string_lossy().replace('\\', "/"), &mut filter);
                    checked += cases.len();
                    let kept =
                        if checked <= CASES_KEPT { Kept::Cases(cases) } else { Kept::Text(text.as_slice().into()) };
                    suite.plans.push(PlanFile { path, kept });
                }
                other => others.push((path, other.err())),
            }
        }
        // Rows and sub-plans lie among the plans that use them.
        for (path, invalid) in others.into_iter().filter(|(path, _)| !suite.library.has(&path.real)) {
            match invalid {
                Some(invalid) => suite.invalid.push(invalid),
                None => suite.unused_sub_plans.push(path.given),
            }
        }
        if suite.invalid.is_empty() {
            filter.refuse_unmet()?;
            suite.narrow(selection)?;
        }
        Ok(suite)
    }

    /// Of a plan that is in no file.
    pub fn suite_of(&self, cases: Vec<ValidPlan>) -> Suite<'_> {
        let mut suite = Suite::new(self, Library::default(), Sampling::All);
        suite.add_cases(&cases, "", &mut Filter::default());
        suite.plans.push(PlanFile { path: PlanPath::default(), kept: Kept::Cases(cases) });
        suite
    }
}

impl<'p> Suite<'p> {
    fn new(project: &'p Project, library: Library, sampling: Sampling) -> Self {
        let (needs, plans, cases, shard, invalid, unused_sub_plans) = Default::default();
        Self { project, library, sampling, needs, plans, cases, shard, invalid, unused_sub_plans }
    }

    fn validate(&self, path: &PlanPath, text: &[u8]) -> Result<Vec<ValidPlan>, Invalid> {
        self.project.validator().validate_file(&path.given.to_string_lossy(), text, &self.library, self.sampling)
    }

    fn add_cases(&mut self, cases: &[ValidPlan], file: &str, filter: &mut Filter) {
        for (position, case) in cases.iter().enumerate().filter(|(_, case)| filter.admits(case)) {
            self.needs.add(case, self.project);
            let key =
                if case.combination.is_empty() { file.to_owned() } else { format!("{file} [{}]", case.combination) };
            let (pending_review, locks) = (case.pending_review, case.locks.clone());
            self.cases.push(Case { pending_review, key, locks, plan: self.plans.len(), position });
        }
    }

    fn narrow(&mut self, selection: &Selection) -> Result<(), ProjectError> {
        let mut reason = match self.plans.is_empty() {
            true => "a file with `inputs` or `outputs` is a sub-plan, which runs within the plans that use it",
            false => "no case meets all of the filters",
        };
        if selection.only_failed && !self.cases.is_empty() {
            let failed = failures::read(&self.project.config)?;
            self.cases.retain(|case| failed.contains(&case.key));
            reason = "none of these cases failed when it last ran";
        }
        if self.cases.is_empty() {
            return Err(ProjectError::NothingSelected(reason.into()));
        }
        self.shard = selection.shard.map(|shard| selection::keep_shard(&mut self.cases, shard));
        Ok(())
    }

    /// How many plans are valid, selected or not.
    pub fn plans(&self) -> usize {
        self.plans.len()
    }

    /// Whether `path` is one of the files that the suite is made of.
    pub fn reads(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|real| self.library.has(&real) || self.plans.iter().any(|plan| plan.path.real == real))
    }

    /// The selected cases, in order.
    pub fn valid_plans(&self) -> impl ExactSizeIterator<Item = ValidPlan> {
        let mut latest = (usize::MAX, Vec::new());
        self.cases.iter().map(move |case| match &self.plans[case.plan] {
            PlanFile { kept: Kept::Cases(cases), .. } => cases[case.position].clone(),
            PlanFile { kept: Kept::Text(text), path } => {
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

    /// The names given with `--var` that neither the project nor any selected plan knows. A skill may still read one.
    pub fn unknown_overrides(&self) -> Vec<&String> {
        self.needs.unknown_overrides(&self.project.validator().variables)
    }

    /// Keeps for `--rerun-failed` which of the cases passed, by their numbers.
    pub fn remember(&self, passed: &[bool]) -> Result<(), ProjectError> {
        failures::update(
            &self.project.config,
            self.cases.iter().zip(passed).map(|(case, passed)| (case.key.as_str(), *passed)),
        )
    }
}
