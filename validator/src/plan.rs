//! A plan after its checks: every name resolved, every path parsed, every wait spelt out.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{Masker, Skill, Spellings};

use crate::diagnostic::Place;
use crate::portable::Texts;
use crate::{Capture, Expression, Headers, Of, Op, Pages, Path, PlanIdentity, Purpose, Status, Template};

/// One case of a plan that passed every check. It holds its skills and variables, so running it needs no catalogue.
#[derive(Clone)]
pub struct ValidPlan(pub(crate) Arc<Plan>);

impl Deref for ValidPlan {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.0
    }
}

#[non_exhaustive]
pub struct Plan {
    /// The plan's `name`, or else its file, and then its combination.
    pub name: String,
    /// Tells the cases of a matrix apart, as in "pay=pay_card, type=vip".
    pub combination: String,
    /// The id of the written case that it came from.
    pub case: Option<String>,
    pub tags: Vec<String>,
    /// Cases that share one never run at once.
    pub locks: BTreeSet<String>,
    pub pending_review: bool,
    pub description: Option<String>,
    /// Why the case is not run.
    pub skip: Option<String>,
    pub keep_going: bool,
    pub purpose: Purpose,
    /// Each part of the plan that reads `$random`, with a name that it reads there.
    pub random: BTreeSet<(usize, String)>,
    /// The project's variables and secrets, and those of the command line.
    pub project_vars: Map<String, Value>,
    /// This case's values from the matrix, which `$matrix` reads.
    pub matrix: Value,
    /// The plan's own, resolved in order when a run starts.
    pub vars: Vec<(String, Template)>,
    /// The variables that the plan sets or references.
    pub variables_named: BTreeSet<String>,
    /// The secrets known before a run.
    pub masker: Masker,
    /// How the plan, its sub-plans and its rows write their numbers.
    pub spellings: Spellings,
    /// The steps of `plan`, then those of `finally`. Other fields name steps by their position here.
    pub steps: Vec<Step>,
    pub asserts: Vec<Assert>,
    pub groups: Vec<Group>,
    /// Each reference to the output of a step with `for_each`: that step, and the path into its list of outputs.
    pub list_reads: Vec<(usize, Path)>,
    pub(crate) texts: Arc<Texts>,
}

impl Plan {
    pub fn has_cleanup(&self) -> bool {
        self.steps.last().is_some_and(|step| step.cleanup)
    }

    pub(crate) fn into_case(mut self, combination: String, masker: Masker) -> Self {
        if !combination.is_empty() {
            self.name += &format!(" [{combination}]");
        }
        Self { combination, masker, ..self }
    }

    /// For a step of a group: that group, and the same step in each of its rounds.
    pub fn in_every_round(&self, step: usize) -> Option<(&Group, &[usize])> {
        self.groups.iter().find_map(|group| Some((group, group.in_every_round(step)?)))
    }

    pub fn file(&self) -> &str {
        &self.texts.plan().file
    }

    /// The line in the file, counted from 1.
    pub fn line(&self, origin: Origin) -> usize {
        let (list, at) = match origin {
            Origin::Step(at) => ("plan", at),
            Origin::Assert(at) => ("asserts", at),
            Origin::Cleanup(at) => ("finally", at),
        };
        self.texts.plan().line(&Place::default().join(list).join(at))
    }
}

/// A group of steps with `repeat`. The steps of all its rounds are among the plan's steps.
#[derive(Default)]
#[non_exhaustive]
pub struct Group {
    /// The part that the group is written in. Its rounds also read that part's names.
    pub outer: usize,
    /// The part of each round.
    pub rounds: Vec<usize>,
    /// Whether `$round` is the round's number. An output that the plan names `round` takes its place.
    pub gives_round: bool,
    /// For each step that the group has, its position in the plan in each round.
    pub(crate) steps: Vec<Vec<usize>>,
}

impl Group {
    pub(crate) fn in_every_round(&self, step: usize) -> Option<&[usize]> {
        self.steps.iter().find(|rounds| rounds.contains(&step)).map(Vec::as_slice)
    }
}

/// An item of the plan's file. What a sub-plan or a group holds has the origin of the step that brings it in.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Origin {
    Step(usize),
    Assert(usize),
    Cleanup(usize),
}

impl Default for Origin {
    fn default() -> Self {
        Self::Step(0)
    }
}

#[non_exhaustive]
pub struct Step {
    /// The step's `id`, or else its skill's name; where several steps share that, its `outputs_as`.
    pub label: String,
    pub skill: Arc<dyn Skill>,
    pub description: Option<String>,
    /// The identity that the step's `as` names.
    pub identity: Option<String>,
    /// The credentials of that identity, if the plan defines it.
    pub plan_identity: Option<Box<PlanIdentity>>,
    pub headers: Headers,
    /// The inputs that are wrong, missing or undeclared on purpose, or that have such a field.
    pub invalid: Vec<String>,
    pub raw_body: Option<Box<Template>>,
    pub captures: Vec<Capture>,
    pub outputs_as: Option<String>,
    /// The step's inputs, under their own names and not their aliases.
    pub inputs: Vec<(String, Template)>,
    pub when: Option<Box<Template>>,
    pub for_each: Option<Box<Template>>,
    pub timeout: Option<Duration>,
    pub until: Option<Box<Until>>,
    pub retry: Option<Box<Retry>>,
    pub expect_error: Option<Box<ExpectError>>,
    /// The statuses outside 2xx that do not fail it.
    pub tolerate: Option<Box<Status>>,
    pub pages: Option<Pages>,
    /// The steps that must end first. For a clean-up step, those that must have run.
    pub waits_for: Vec<usize>,
    /// The steps whose output it references.
    pub reads: Vec<usize>,
    pub cleanup: bool,
    /// The part whose names it reads: 0 for the plan, and another number for each use of a sub-plan and each round.
    pub part: usize,
    /// The part in which `outputs_as` names it. It differs for a step that passes a sub-plan's inputs or outputs.
    pub home: usize,
    pub origin: Origin,
}

impl Step {
    /// Whether references read its output, or a value that it captures, as `name`.
    pub fn gives(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.outputs_as.iter().chain(self.captures.iter().map(|capture| &capture.name)).map(String::as_str)
    }

    /// Its inputs, its headers and the credentials that the plan gives it, each under its name.
    pub fn sent_values(&self) -> impl Iterator<Item = &(String, Template)> {
        self.inputs.iter().chain(&self.headers.0).chain(self.plan_identity.iter().flat_map(|own| own.templates()))
    }

    /// Whether it only passes on a sub-plan's inputs or outputs.
    pub fn passes_on(&self) -> bool {
        self.home != self.part
    }
}

pub struct Until {
    pub check: Check,
    pub within: Duration,
    pub interval: Option<Duration>,
    /// The value, or the list of values, at which the step fails at once.
    pub fail_on: Option<Template>,
    pub optional: bool,
}

pub struct Retry {
    pub on: ExpectedRefusal,
    pub within: Duration,
}

pub struct ExpectError {
    pub refusal: ExpectedRefusal,
    pub optional: bool,
}

pub struct ExpectedRefusal {
    pub status: Status,
    /// Text that the response must contain.
    pub message: Option<Template>,
}

pub struct Assert {
    pub claim: Claim,
    /// The steps that must end before it is evaluated.
    pub needs: Vec<usize>,
    /// Whether it may be left out when one of those ran zero times.
    pub optional: bool,
    /// The part of the plan that the assert belongs to, as in a step.
    pub part: usize,
    pub origin: Origin,
}

pub enum Claim {
    Field { step: usize, check: Box<Check> },
    Expr(Expression),
}

/// One comparison on a step's result.
#[derive(Clone)]
pub struct Check {
    pub of: Of,
    pub field: Path,
    /// The path without its first name, which is the step's `outputs_as`; for an output with no such field.
    pub unprefixed: Option<Path>,
    pub op: Op,
    pub expected: Option<Template>,
    /// The tolerance of `approx`.
    pub tolerance: f64,
    /// Whether either side is a secret, however short.
    pub secret: bool,
    /// Whether the skill's schema has the field, so that its name is no slip.
    pub is_declared: bool,
    /// Whether the schema also has every field that the filters in its path compare.
    pub has_declared_filters: bool,
}
