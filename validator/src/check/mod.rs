//! Walks a document once, noting every mistake and building the plan as it goes.

mod asserts;
mod calls;
mod captures;
mod combination;
mod fit;
mod groups;
mod headers;
mod identities;
mod inputs;
mod invalid;
mod keys;
mod kind;
mod names;
mod object;
mod order;
mod parts;
mod references;
mod refusals;
mod rules;
mod steps;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};
use skillflow_registry::{Catalogue, Masker, Rule};

pub use self::calls::Purpose;
use self::combination::Pick;
pub use self::identities::{Identities, IdentityFacts};
use self::kind::Kind;
use self::names::Head;
use self::object::Object;
use self::parts::Part;
pub use self::parts::is_sub_plan;
use self::values::{Site, Want};
use crate::diagnostic::{Findings, Place};
use crate::documents::Documents;
use crate::matrix::{self, Axis, Matrix};
use crate::portable::Texts;
use crate::variables::typed_like;
use crate::{Code, Files, Group, Invalid, Path, Plan, Portable, Sampling, Template, ValidPlan, Variables, limits};

const VERSION: u64 = 1;

/// Everything that a plan is checked against.
#[derive(Default)]
pub struct Validator {
    pub catalogue: Catalogue,
    pub variables: Variables,
    /// The most steps that a plan may have of each group.
    pub group_limits: BTreeMap<String, usize>,
    /// The identities of each service, by the service's name.
    pub identities: BTreeMap<String, Identities>,
    pub rules: Vec<Rule>,
    /// Refuses every write.
    pub read_only: bool,
}

impl Validator {
    /// The cases of a plan that names no other file.
    pub fn validate(&self, file: &str, text: impl AsRef<[u8]>) -> Result<Vec<ValidPlan>, Invalid> {
        self.validate_file(file, text.as_ref(), &(), Sampling::All)
    }

    /// The cases of a plan: at least one, or none for a sub-plan, which is checked where it is used. `file` is its name
    /// in diagnostics and reports.
    pub fn validate_file(
        &self,
        file: &str,
        text: &[u8],
        files: &dyn Files,
        sampling: Sampling,
    ) -> Result<Vec<ValidPlan>, Invalid> {
        self.validate_with(&self.variables, file, text, files, sampling)
    }

    /// Does the same as [`validate_file`](Self::validate_file), with other variables than the project's.
    pub fn validate_with(
        &self,
        variables: &Variables,
        file: &str,
        text: &[u8],
        files: &dyn Files,
        sampling: Sampling,
    ) -> Result<Vec<ValidPlan>, Invalid> {
        let (mut findings, mut masker) = (Findings::default(), variables.masker());
        let documents = Documents::load(file, text, files, &mut findings);
        let is_readable = findings.0.iter().all(|finding| finding.code != Code::BadFile);
        let cases = match &documents.list[0].value {
            Some(document) if is_readable && !is_sub_plan(document) => {
                self.cases(variables, document, &documents, sampling, &mut masker, &mut findings)
            }
            _ => Vec::new(),
        };
        if findings.0.is_empty() {
            return Ok(cases);
        }
        documents.list[0].value.iter().for_each(|document| masker.learn(&document["matrix"]));
        Err(documents.locate(findings, &masker))
    }

    /// The case that another process checked, with this one's skills, variables and secrets.
    pub fn validate_portable(&self, case: &Portable) -> Result<ValidPlan, Invalid> {
        let variables = Variables { overrides: case.overrides.clone(), ..self.variables.clone() };
        let (mut findings, mut masker) = (Findings::default(), variables.masker());
        let documents = case.documents(&mut findings);
        let values = case.matrix.as_object().into_iter().flatten();
        let axes: Vec<_> =
            values.map(|(name, value)| Axis::of_one(name, value, documents.rows.contains_key(name))).collect();
        let picks = axes.iter().map(|axis| Pick { axis, value: &axis.values[0], is_read: false }).collect();
        let mut checker = Checker::new(self, &variables, &documents, picks, &mut findings, &mut masker);
        let document = documents.list.first().and_then(|document| document.value.as_ref());
        match document.and_then(|document| checker.plan(document, Texts::of(&documents))) {
            Some(plan) if findings.0.is_empty() => {
                Ok(ValidPlan(Arc::new(plan.into_case(case.combination.clone(), masker))))
            }
            _ => Err(documents.locate(findings, &masker)),
        }
    }

    /// Each mistake is noted once, with the first case that has it. `masker` becomes that of the mistaken cases.
    fn cases(
        &self,
        variables: &Variables,
        document: &Value,
        documents: &Documents,
        sampling: Sampling,
        masker: &mut Masker,
        findings: &mut Findings,
    ) -> Vec<ValidPlan> {
        let Some(matrix) = Matrix::read(&document["matrix"], &documents.rows, findings) else { return Vec::new() };
        let (mut cases, mut seen, mut unread) = (Vec::new(), HashSet::new(), vec![true; matrix.axes.len()]);
        let (combinations, texts) = (matrix.combinations(sampling, findings), Texts::of(documents));
        for combination in &combinations {
            let picks = matrix.axes.iter().zip(&combination.picks);
            let picks = picks.map(|(axis, &at)| Pick { axis, value: &axis.values[at], is_read: false }).collect();
            let (mut found, mut own_masker) = (Findings::default(), masker.clone());
            let mut checker = Checker::new(self, variables, documents, picks, &mut found, &mut own_masker);
            let plan = checker.plan(document, Arc::clone(&texts));
            unread.iter_mut().zip(&checker.picks).for_each(|(unread, pick)| *unread &= !pick.is_read);
            if plan
                .as_ref()
                .is_some_and(|plan| combinations.len() * (plan.steps.len() + plan.asserts.len()) > limits::MATRIX_STEPS)
            {
                let message =
                    format!("its cases have more steps and asserts in all than the limit of {}", limits::MATRIX_STEPS);
                findings.add(Code::OverLimit, &matrix::place(), message, "split it into several plans");
                break;
            }
            let label = matrix.label(&combination.picks, &own_masker);
            if found.0.is_empty() {
                if let Some(plan) = plan
                    && combination.runs
                    && findings.0.is_empty()
                {
                    cases.push(ValidPlan(Arc::new(plan.into_case(label, own_masker))));
                }
                continue;
            }
            found.0.retain(|one| seen.insert((one.place.document, one.place.pointer(), one.message.clone())));
            if !found.0.is_empty() {
                *masker = own_masker;
            }
            if !label.is_empty() {
                for finding in &mut found.0 {
                    finding.message += &format!(", first in the case [{label}]");
                }
            }
            findings.0.append(&mut found.0);
        }
        if !findings.0.is_empty() {
            return cases;
        }
        for (axis, _) in matrix.axes.iter().zip(unread).filter(|(_, unread)| *unread) {
            let message = format!("nothing reads `{}`, so its cases would all test the same", axis.name);
            let help = format!("write \"$matrix.{}\" where it belongs, or remove it", axis.name);
            findings.add(Code::UnusedAxis, &matrix::place().key(axis.name), message, help);
        }
        cases
    }
}

/// Checks one case. A method that gives `None` has noted why.
struct Checker<'a> {
    validator: &'a Validator,
    variables: &'a Variables,
    documents: &'a Documents,
    picks: Vec<Pick<'a>>,
    findings: &'a mut Findings,
    masker: &'a mut Masker,
    parts: Vec<Part<'a>>,
    groups: Vec<Group>,
    /// The one whose names are in use.
    part: usize,
    /// The steps of `plan`, then those of `finally`.
    heads: Vec<Head<'a>>,
    vars: BTreeMap<String, Kind<'a>>,
    variables_named: BTreeSet<String>,
    random: BTreeSet<(usize, String)>,
    list_reads: Vec<(usize, Path)>,
    purpose: Purpose,
}

impl<'a> Checker<'a> {
    fn new(
        validator: &'a Validator,
        variables: &'a Variables,
        documents: &'a Documents,
        picks: Vec<Pick<'a>>,
        findings: &'a mut Findings,
        masker: &'a mut Masker,
    ) -> Self {
        let (parts, groups, part, heads, vars, variables_named, random, list_reads, purpose) = Default::default();
        Self {
            validator,
            variables,
            documents,
            picks,
            findings,
            masker,
            parts,
            groups,
            part,
            heads,
            vars,
            variables_named,
            random,
            list_reads,
            purpose,
        }
    }

    fn plan(&mut self, document: &'a Value, texts: Arc<Texts>) -> Option<Plan> {
        self.version(document, 0)?;
        let root = Object::open(document, Place::default(), "a plan", &keys::PLAN, self.findings)?;
        let [name, _, case, description] =
            ["name", "intent", "case", "description"].map(|key| root.text(key, self.findings));
        let reason = |value: &'a Value| value.as_str().filter(|why| !why.trim().is_empty());
        let skip = root.read("skip", r#"the reason, such as "waits for the new invoice API""#, reason, self.findings);
        let keep_going = root.flag("keep_going", self.findings);
        let tags = root.texts("tags", self.findings).into_iter().map(|(tag, _)| tag.to_owned()).collect();
        let mut project_vars = self.declare_project_variables();

        self.read_heads(&root)?;
        let (locks, pending_review) = self.locks_and_review();
        self.part = 0;
        let vars = self.variables(&root, &mut project_vars);
        let steps: Vec<_> = (0..self.heads.len()).map(|index| self.step(index)).collect();
        let waits = self.order(&steps);
        let asserts = self.asserts();
        self.refuse_unused_identities();
        if self.purpose != Purpose::Login {
            self.rules(&root, &steps);
        }

        let mut finished = Vec::with_capacity(steps.len());
        for (step, waits_for) in steps.into_iter().zip(waits) {
            finished.push(step.finish(waits_for)?);
        }
        let (variables_named, groups) = (std::mem::take(&mut self.variables_named), self.finish_groups());
        let rows = self.picks.iter().filter(|pick| pick.axis.is_from_file).filter_map(|pick| pick.value.as_object());
        let cells = rows.flat_map(Map::values).filter_map(Value::as_str);
        Some(Plan {
            name: name.filter(|name| !name.is_empty()).unwrap_or(&texts.plan().file).to_owned(),
            combination: String::new(),
            case: case.map(str::to_owned),
            tags,
            locks,
            pending_review,
            description: description.map(str::to_owned),
            skip: skip.map(str::to_owned),
            keep_going,
            purpose: self.purpose,
            random: std::mem::take(&mut self.random),
            project_vars,
            matrix: self.picked(),
            vars,
            variables_named,
            masker: Masker::default(),
            spellings: texts.spellings_with(cells.chain(self.variables.overrides.values().map(String::as_str))),
            steps: finished,
            asserts,
            groups,
            list_reads: std::mem::take(&mut self.list_reads),
            texts,
        })
    }

    /// Makes the project's variables known to references, and gives their values.
    fn declare_project_variables(&mut self) -> Map<String, Value> {
        let values = self.variables.resolved();
        self.vars = values.iter().map(|(name, value)| (name.clone(), Kind::Value(value.clone()))).collect();
        self.vars.extend(self.variables.absent.iter().map(|name| (name.clone(), Kind::ANY)));
        values
    }

    /// Gives the locks of the plan and its sub-plans, and whether any of them awaits review.
    fn locks_and_review(&mut self) -> (BTreeSet<String>, bool) {
        let (mut locks, mut pending_review) = (BTreeSet::new(), false);
        for Part { root, .. } in &self.parts {
            // The description is read only to report one that is not text.
            root.text("description", self.findings);
            locks.extend(root.texts("locks", self.findings).into_iter().map(|(lock, _)| lock.to_owned()));
            pending_review |= root.choice("review", &["pending", "approved"], self.findings) == Some("pending");
        }
        (locks, pending_review)
    }

    /// A newer plan gets this one error, not one for each key that is new in it.
    fn version(&mut self, document: &Value, at: usize) -> Option<()> {
        let place = Place::root(at).join("version");
        match document.get("version").map(Value::as_u64) {
            None | Some(Some(VERSION)) => {}
            Some(Some(newer)) if newer > VERSION => {
                let message = format!("the plan has version {newer}, and this skillflow reads version {VERSION}");
                self.findings.add(Code::Unsupported, &place, message, "upgrade skillflow");
                return None;
            }
            _ => self.findings.add(Code::BadValue, &place, "`version` is not a version", "write 1, or leave it out"),
        }
        Some(())
    }

    fn variables(&mut self, root: &Object<'a>, fixed: &mut Map<String, Value>) -> Vec<(String, Template)> {
        let mut own = Vec::new();
        for (name, value) in root.entries("vars", self.findings) {
            self.variables_named.insert(name.clone());
            if let Some(text) = self.variables.overrides.get(name) {
                let value = typed_like(text, Some(value));
                self.vars.insert(name.clone(), Kind::Value(value.clone()));
                fixed.insert(name.clone(), value);
                continue;
            }
            let mut site = Site::default();
            let template = self.value(value, &root.place("vars").join(name), &Want::any(), &mut site);
            if site.secret {
                self.masker.add_field(name);
            }
            self.vars.insert(name.clone(), self.kind_of(&template, &site));
            own.push((name.clone(), template));
        }
        own
    }

    fn within_limit(&mut self, count: usize, limit: usize, what: &str, place: &Place) -> Option<()> {
        if count > limit {
            let message = format!("the plan has {count} {what}, more than the limit of {limit}");
            self.findings.add(Code::OverLimit, place, message, "split it into several plans");
        }
        (count <= limit).then_some(())
    }
}
