//! Writes one plan of a draft.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use skillflow_plan::Capture;

use super::corrections::Corrections;
use super::grouping::Group;
use super::identities::Caller;
use super::secrets::Secrets;
use super::settings::Settings;
use super::skills::Call;
use super::statuses::{self, Allowed, is_only_about_status};
use crate::draft::{Auth, Draft, Table};
use crate::names::{Namer, identifier, output_name};
use crate::term::{Kind, Names, Printer, Term, escaped, is_plain_name};

/// The statuses with which a service says that it does not have a route.
const NO_SUCH_ROUTE: [u16; 3] = [404, 405, 501];

/// A step of a draft, once it has a skill and an identity.
pub(super) struct Prepared {
    pub call: Call,
    pub caller: Caller,
    /// What removes the thing that the step makes, and whether its route is a guess.
    pub removal: Option<(Call, bool)>,
}

pub(super) struct WrittenPlan {
    pub document: Value,
    /// The draft's step for each step of the plan, and for each of its clean-up.
    pub steps: Vec<usize>,
    pub removed: Vec<usize>,
    /// The draft's check for each assert. It is `None` for one that the import adds.
    pub checks: Vec<Option<usize>>,
    /// What the plan lacks.
    pub faults: Vec<String>,
}

pub(super) struct PlanWriter<'w, 'p> {
    draft: &'w Draft,
    settings: &'w mut Settings<'p>,
    secrets: &'w Secrets,
    table: Option<&'w Table>,
    namer: Namer,
    step_names: HashMap<usize, String>,
    captures: HashMap<usize, IndexMap<Capture, String>>,
    constants: IndexMap<Term, String>,
    /// The name in the matrix of each column that the plan reads. A secret one is not in the matrix.
    columns: IndexMap<String, Option<String>>,
    identities: IndexMap<Auth, (String, Value)>,
}

impl Names for PlanWriter<'_, '_> {
    fn step(&mut self, step: usize) -> String {
        self.step_names.get(&step).cloned().unwrap_or_default()
    }

    fn capture(&mut self, step: usize, capture: Capture) -> String {
        let what = capture
            .of
            .map(|own| own.name())
            .or(capture.header.as_deref())
            .or(capture.cookie.as_deref())
            .unwrap_or("value");
        let wanted = format!("{}_{}", self.step(step), output_name(what, "value"));
        self.captures.entry(step).or_default().entry(capture).or_insert_with(|| self.namer.take(&wanted)).clone()
    }

    fn stored(&mut self, term: &Term) -> String {
        match term.kind() {
            Kind::Variable(variable) => {
                let path = format!("vars.{}", self.settings.variable(variable));
                // A secret comes from the environment, as text.
                let is_typed =
                    self.settings.is_secret(variable) && variable.value().is_some_and(|own| !own.is_string());
                if is_typed { format!("from_json({path})") } else { path }
            }
            Kind::Column(column, kind) => self.column(column, *kind),
            _ => {
                let name = format!("constant_{}", self.constants.len() + 1);
                format!("vars.{}", self.constants.entry(term.clone()).or_insert(name))
            }
        }
    }
}

/// The conditions of a group's checks, each with the position of its check.
fn conditions(draft: &Draft, checks: &[usize]) -> Vec<(usize, Term)> {
    let mut seen = HashSet::new();
    let conjuncts =
        |&at: &usize| draft.checks[at].condition.without_implied().conjuncts().into_iter().map(move |own| (at, own));
    checks.iter().flat_map(conjuncts).filter(|(_, own)| seen.insert(own.clone())).collect()
}

impl<'w, 'p> PlanWriter<'w, 'p> {
    pub fn new(draft: &'w Draft, settings: &'w mut Settings<'p>, secrets: &'w Secrets) -> Self {
        let (table, namer, step_names, captures, constants, columns, identities) = Default::default();
        Self { draft, settings, secrets, table, namer, step_names, captures, constants, columns, identities }
    }

    /// `checks` are the positions of the checks to carry over.
    pub fn write(
        mut self,
        group: &Group,
        checks: &[usize],
        prepared: &[Prepared],
        corrections: &Corrections,
    ) -> WrittenPlan {
        let mut conditions = conditions(self.draft, checks);
        let mut faults = Vec::from_iter(self.choose_table(group, &conditions));
        let mut by_step = HashMap::<_, Vec<_>>::new();
        conditions.iter().for_each(|(_, own)| {
            own.steps().into_iter().for_each(|at| by_step.entry(at).or_default().push(own.clone()))
        });
        self.name_steps(group, prepared);
        let (mut steps, mut refused_exactly) = (Vec::new(), HashSet::new());
        for (position, &at) in group.steps.iter().enumerate() {
            let earlier = position.checked_sub(1).map(|own| group.steps[own]);
            let mut step = self.request_step(at, earlier, &prepared[at]);
            let (source, own) = (&self.draft.steps[at], by_step.remove(&at).unwrap_or_default());
            match self.allowed_statuses(at, &own) {
                Allowed::Refusal(status, is_exact) => {
                    step["expect_error"] = json!({"status": status});
                    let invalid =
                        prepared[at].call.missing.iter().chain(corrections.invalid.get(&at).into_iter().flatten());
                    step["invalid"] = invalid.cloned().collect();
                    refused_exactly.extend(is_exact.then_some(at));
                }
                Allowed::SuccessOr(status) => step["tolerate"] = status,
                Allowed::Success => {}
            }
            if source.request.method == "GET" && step["expect_error"].is_null() && own.iter().any(is_about_a_whole_list)
            {
                step["pages"] = "first".into();
            }
            source.keys.iter().for_each(|(key, value)| step[key] = value.clone());
            steps.push(step);
        }
        conditions.retain(|(_, own)| {
            !own.steps().first().is_some_and(|at| refused_exactly.contains(at) && is_only_about_status(own, *at))
        });
        let (asserts, checks) = self.asserts(group, &conditions, &steps);
        let (removed, finally): (Vec<_>, Vec<_>) =
            group.steps.iter().copied().rev().filter_map(|at| Some((at, self.removal(at, &prepared[at])?))).unzip();
        for (step, at) in steps.iter_mut().zip(&group.steps) {
            let captures = self.captures.remove(at).unwrap_or_default();
            step["capture"] = captures.into_iter().map(|(capture, name)| (name, json!(capture))).collect();
        }
        let matrix = self.matrix(&mut faults);
        let document = self.into_document(group, matrix, steps, asserts, finally);
        WrittenPlan { document, steps: group.steps.clone(), removed, checks, faults }
    }

    /// Gives each step the name under which the plan reads its response.
    fn name_steps(&mut self, group: &Group, prepared: &[Prepared]) {
        let skill_of = |at: usize| prepared[at].call.skill.rsplit('.').next().unwrap_or_default();
        let skills = HashSet::<_>::from_iter(group.steps.iter().map(|at| skill_of(*at)));
        for &at in &group.steps {
            let name = output_name(&self.secrets.masked(&self.draft.steps[at].name), skill_of(at));
            // An assert's `step` could also mean any step that calls a skill of that name.
            let name = self.namer.take(&if skills.contains(name.as_str()) { format!("{name}_reply") } else { name });
            self.step_names.insert(at, name);
        }
    }

    /// The keys of a step that say what it sends and when. `earlier` is the step before it in the plan.
    fn request_step(&mut self, at: usize, earlier: Option<usize>, prepared: &Prepared) -> Value {
        let (mut step, source) = (self.call(&prepared.call, &prepared.caller), &self.draft.steps[at]);
        step["outputs_as"] = self.step(at).into();
        if !source.name.is_empty() && output_name(&source.name, "") != source.name {
            step["description"] = self.secrets.masked(&source.name).into();
        }
        // Two reads in a row would otherwise run at once.
        if let Some(earlier) = earlier
            && source.request.is_a_read()
            && self.draft.steps[earlier].request.is_a_read()
        {
            step["after"] = json!([self.step(earlier)]);
        }
        step
    }

    /// The statuses that the step may get, given the `conditions` that read its response.
    fn allowed_statuses(&self, at: usize, conditions: &[Term]) -> Allowed {
        let (source, allowed) = (&self.draft.steps[at], statuses::allowed(at, conditions, self.draft.keeps_going));
        if source.request.is_a_read() || source.keeps_redirects {
            allowed.with_redirects(source.keeps_redirects)
        } else {
            allowed
        }
    }

    /// The asserts, and the draft's check for each. A plan that would check nothing gets an assert on its last status.
    fn asserts(
        &mut self,
        group: &Group,
        conditions: &[(usize, Term)],
        steps: &[Value],
    ) -> (Vec<Value>, Vec<Option<usize>>) {
        let mut asserts = Vec::from_iter(conditions.iter().map(|(_, own)| Printer::new(self).assert(own)));
        let mut checks = Vec::from_iter(conditions.iter().map(|(at, _)| Some(*at)));
        if asserts.is_empty() && steps.iter().all(|step| step["expect_error"].is_null()) {
            let succeeds = |at: &usize| json!({"step": self.step(*at), "of": "status", "op": "lt", "expected": 300});
            asserts.extend(group.steps.last().map(succeeds));
            checks.push(None);
        }
        (asserts, checks)
    }

    /// Puts the plan together. This comes last, because writing the other parts adds variables and identities.
    fn into_document(
        self,
        group: &Group,
        matrix: Option<Value>,
        steps: Vec<Value>,
        asserts: Vec<Value>,
        finally: Vec<Value>,
    ) -> Value {
        without_empty_keys(json!({
            "name": self.secrets.masked(&group.name),
            "keep_going": self.draft.keeps_going.then_some(true),
            "vars": Value::from_iter(self.constants.iter().map(|(term, name)| (name.clone(), term.value().map(escaped)))),
            "matrix": matrix,
            "identities": Value::from_iter(self.identities.into_values()),
            "plan": Vec::from_iter(steps.into_iter().map(without_empty_keys)),
            "asserts": asserts,
            "finally": finally,
        }))
    }

    fn values(&mut self, values: &[(String, Term)]) -> Value {
        values.iter().map(|(name, value)| (name.clone(), Printer::new(self).value(value))).collect()
    }

    fn call(&mut self, call: &Call, caller: &Caller) -> Value {
        let identity = match caller {
            Caller::Default => None,
            Caller::OfProject(name) => Some(name.clone()),
            Caller::OfPlan(auth) => {
                if !self.identities.contains_key(auth) {
                    let number = self.identities.len() + 1;
                    let name = if number == 1 { "signed_in".to_owned() } else { format!("signed_in_{number}") };
                    let written = auth.written(|term| Some(Printer::new(self).value(term))).unwrap_or_default();
                    self.identities.insert(auth.clone(), (name, written));
                }
                Some(self.identities[auth].0.clone())
            }
        };
        json!({"skill": call.skill, "description": null, "as": identity, "inputs": self.values(&call.inputs), "headers": self.values(&call.headers)})
    }

    fn removal(&mut self, at: usize, prepared: &Prepared) -> Option<Value> {
        let (call, is_a_guess) = prepared.removal.as_ref()?;
        let mut step = self.call(call, &prepared.caller);
        step["after"] = json!([self.step(at)]);
        if *is_a_guess {
            step["description"] = "The route of this clean-up is a guess. Check it, and then remove `tolerate`.".into();
            step["tolerate"] = json!(NO_SUCH_ROUTE);
        }
        Some(without_empty_keys(step))
    }

    /// Takes the data file that has the most of the columns that the plan reads. Gives a fault if it lacks one.
    fn choose_table(&mut self, group: &Group, conditions: &[(usize, Term)]) -> Option<String> {
        self.draft.tables.first()?;
        let sent = group.steps.iter().flat_map(|at| self.draft.steps[*at].request.terms());
        let mut columns = BTreeMap::new();
        for term in sent.chain(conditions.iter().map(|(_, own)| own.clone())) {
            term.walk(&mut |part| {
                columns.extend(if let Kind::Column(name, _) = part.kind() { Some((name.clone(), ())) } else { None })
            });
        }
        let lacked = |table: &Table| {
            Vec::from_iter(columns.keys().filter(|name| table.rows.iter().any(|row| !row.contains_key(*name))).cloned())
        };
        let table = self.draft.tables.iter().min_by_key(|table| lacked(table).len())?;
        self.table = Some(table);
        let lacked = lacked(table);
        (!lacked.is_empty())
            .then(|| format!("not every row of the data file `{}` has {}", table.file, lacked.join(", ")))
    }

    fn cells(&self, column: &str) -> Vec<Value> {
        self.table
            .iter()
            .flat_map(|table| &table.rows)
            .map(|row| row.get(column).cloned().unwrap_or_default())
            .collect()
    }

    fn column(&mut self, column: &str, kind: Option<&str>) -> String {
        if let Some(Some(name)) = self.columns.get(column) {
            return format!("matrix.row.{name}");
        }
        let cells = self.cells(column);
        if self.secrets.is_secret(column, cells.iter()) {
            self.columns.insert(column.to_owned(), None);
            let is_text = kind == Some("string");
            let cells =
                Vec::from_iter(cells.iter().map(|cell| if is_text { cell.clone() } else { cell.to_string().into() }));
            let path = format!("vars.{}[matrix.row.row_index]", self.settings.secret_column(column, &cells));
            return if is_text { path } else { format!("from_json({path})") };
        }
        let name = if is_plain_name(column) {
            column.to_owned()
        } else {
            format!("{}_{}", identifier(column, "column"), self.columns.len() + 1)
        };
        self.columns.insert(column.to_owned(), Some(name.clone()));
        format!("matrix.row.{name}")
    }

    fn matrix(&self, faults: &mut Vec<String>) -> Option<Value> {
        if self.columns.is_empty() {
            return None;
        }
        let table = self.table?;
        let row = |(at, row): (usize, &Map<String, Value>)| {
            let plain = self
                .columns
                .iter()
                .filter_map(|(column, name)| Some((name.clone()?, row.get(column).map(escaped).unwrap_or_default())));
            let index = self.columns.values().any(Option::is_none).then(|| ("row_index".to_owned(), at.into()));
            Value::Object(plain.chain(index).collect())
        };
        let has_variables =
            |column: &&String| self.cells(column).iter().filter_map(Value::as_str).any(|cell| cell.contains("{{"));
        faults.extend(
            self.columns
                .keys()
                .find(has_variables)
                .map(|own| format!("the column `{own}` has a {{{{variable}}}} in it, which is sent as it is")),
        );
        Some(json!({"row": Vec::from_iter(table.rows.iter().enumerate().map(row))}))
    }
}

/// The source only ever saw the one page, so such a check must not fail for that reason.
fn is_about_a_whole_list(condition: &Term) -> bool {
    condition.any(&|part| {
        matches!(
            part.kind(),
            Kind::Loop(..) | Kind::Query | Kind::Function("length" | "size" | "includes" | "index_of")
        )
    })
}

fn without_empty_keys(mut object: Value) -> Value {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !is_empty(value)));
    object
}
