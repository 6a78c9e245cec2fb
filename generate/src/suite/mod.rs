//! A first suite from the catalogue, with no model: the life of each kind of thing, each action on a thing, the reads, and the
//! requests that must be refused. In a disposable environment each plan is tried, and refusals teach what the document left out.

mod checks;
mod files;
mod flow;
mod lessons;
mod operations;
mod recipes;
mod refusals;
mod scenarios;
mod scope;
mod settle;
mod trial;
mod values;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde_json::Value;
use skillflow_plan::Plan;
use skillflow_project::{Project, ProjectError, read_plans};
use tokio_util::sync::CancellationToken;

pub use self::files::{FOLDER, Files};
use self::flow::{Flow, Unreachable};
use self::lessons::{Lesson, Search};
use self::operations::{Operation, Operations};
use self::recipes::{Draft, Recipe};
pub use self::scenarios::{Scenario, propose};

#[derive(Default, Serialize)]
pub struct Generated {
    #[serde(flatten)]
    pub files: Files,
    /// Whether the plans were run.
    pub tried: bool,
    pub operations: usize,
    /// The skills that a plan calls and expects to succeed.
    pub reached: BTreeSet<String>,
    /// Each other skill, with the reason.
    pub left_out: BTreeMap<String, String>,
    pub findings: Vec<Finding>,
    pub corrections: Vec<Correction>,
    /// The clean-up steps that failed in a trial run.
    pub left_behind: Vec<String>,
    /// The skills whose things nothing removes.
    pub never_removed: Vec<String>,
    pub requests: usize,
}

/// A server error, or a response that contradicts the request or the document.
#[derive(Serialize)]
pub struct Finding {
    pub skill: String,
    pub summary: String,
    /// The plan that reproduces it, under `plans/`.
    pub file: String,
}

/// What trial runs showed that a skill needs, and its document does not say.
#[derive(Serialize)]
pub struct Correction {
    pub skill: String,
    /// The inputs that a refusal asked for by name.
    pub required: Vec<String>,
    /// The further inputs with which it was then accepted. Not all of them need be required.
    pub also_sent: Vec<String>,
    /// The skills that had to run first.
    pub after: Vec<String>,
    /// The name for a file that it asks for, and that its document gives it no input for. No plan can send one until the
    /// configuration adds that input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_input: Option<String>,
}

pub enum GenerateError {
    Project(ProjectError),
    Interrupted,
}

impl From<ProjectError> for GenerateError {
    fn from(error: ProjectError) -> Self {
        Self::Project(error)
    }
}

/// What all the plans are written from, and what has been learnt so far.
struct Context<'c> {
    project: &'c Project,
    operations: &'c Operations<'c>,
    is_disposable: bool,
    interrupt: &'c CancellationToken,
    /// The operations that must never be called, each with the reason.
    out_of_scope: HashMap<&'c str, &'static str>,
    /// The values that the project's own plans give to inputs, by skill and input.
    known_values: HashMap<(String, String), Value>,
    searches: RefCell<HashMap<String, Search>>,
    given_up: RefCell<HashMap<String, String>>,
    /// The plans so far, by their paths under `plans/`.
    plans: RefCell<BTreeMap<String, Plan>>,
    report: RefCell<Generated>,
}

/// Writes the suite. `progress` hears the name of each plan as its turn comes. Nothing is written unless it gets to its end.
pub async fn generate(
    project: &Project,
    interrupt: &CancellationToken,
    progress: &dyn Fn(&str),
) -> Result<Generated, GenerateError> {
    let (operations, is_disposable) = (&Operations::of(&project.validator().catalogue), project.is_disposable());
    if operations.0.is_empty() {
        return Err(ProjectError::NoSkills.into());
    } else if !is_disposable {
        files::refuse_to_replace_tried(project)?;
    }
    let out_of_scope = operations
        .0
        .iter()
        .filter_map(|own| Some((own.name.as_str(), scope::objection(own, operations, is_disposable)?)))
        .collect();
    let (searches, given_up, plans, report) = Default::default();
    let context = &Context {
        project,
        operations,
        is_disposable,
        interrupt,
        out_of_scope,
        known_values: known_values(project),
        searches,
        given_up,
        plans,
        report,
    };
    context.write_all(progress).await?;
    let mut generated = context.report.take();
    for operation in &operations.0 {
        if !generated.reached.contains(&operation.name) {
            let reason = Flow::new(context).add(operation, "", None).err();
            generated.corrections.extend(missing_file(operation, reason.as_deref().unwrap_or_default()));
            generated.left_out.insert(operation.name.clone(), reason.unwrap_or_else(|| "no plan for it passed".into()));
            continue;
        }
        generated.corrections.extend(context.correction(operation));
        let is_kept = operation.is_maker
            && !operation.skill.logs_in()
            && operation.slots.is_empty()
            && operations.life_of(operation).remover.is_none();
        generated.never_removed.extend(is_kept.then(|| operation.name.clone()));
    }
    let files = files::write(project, &context.plans.borrow(), is_disposable)?;
    Ok(Generated { files, tried: is_disposable, operations: operations.0.len(), ..generated })
}

fn missing_file(operation: &Operation, refusal: &str) -> Option<Correction> {
    let takes_a_file = operation.spec.inputs().iter().any(|input| input.shape.keyword("x-file").is_some());
    let wants_one =
        refusal.contains("multipart/form-data") && !takes_a_file && !operation.is_removal() && !operation.is_read();
    let file_input = Some(operation.route.last().filter(|last| wants_one && !last.contains(operations::SLOT))?.clone());
    let (required, also_sent, after) = Default::default();
    Some(Correction { skill: operation.name.clone(), required, also_sent, after, file_input })
}

/// A value that a person wrote in a plan, such as a valid code, is better than a made-up one.
fn known_values(project: &Project) -> HashMap<(String, String), Value> {
    let plans = read_plans(&[project.plans_folder()]).unwrap_or_default();
    let own = plans
        .iter()
        .map(|(_, plan)| plan)
        .filter(|plan| !plan.tags.iter().any(|tag| tag == FOLDER || tag == "finding"));
    let steps = own.flat_map(Plan::all_steps).filter(|step| step.expect_error.is_none());
    let inputs = steps.flat_map(|step| {
        step.inputs().map(|(name, value)| ((step.skill.clone().unwrap_or_default(), name.to_owned()), value.clone()))
    });
    inputs.filter(|(_, value)| !value.to_string().contains('$')).collect()
}

impl<'c> Context<'c> {
    async fn write_all(&'c self, progress: &dyn Fn(&str)) -> Result<(), GenerateError> {
        // What a thing needs is learnt before the things inside it are made, and a link is set before it is removed.
        let mut all: Vec<_> = self.operations.0.iter().filter(|own| self.may_call(own)).collect();
        all.sort_by_key(|own| (own.is_removal(), own.slots.len().max(own.needs.len()), own.route.len()));
        let makers: Vec<_> = all.iter().copied().filter(|own| own.is_maker && !own.skill.logs_in()).collect();
        for maker in &makers {
            self.write(Recipe::Life(maker), progress).await?;
        }
        // An action that only prepares another one has no check of its own there, so it still gets a plan.
        let in_a_life = self.report.borrow().reached.clone();
        for action in all.iter().filter(|own| !own.is_read() && !makers.iter().any(|maker| maker.name == own.name)) {
            if !in_a_life.contains(&action.name) || action.skill.logs_in() {
                self.write(Recipe::Action(action), progress).await?;
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for read in all.iter().copied().filter(|own| own.is_read() && !self.is_reached(own)) {
            self.set_up_of(read)
                .into_iter()
                .for_each(|mut set_up| groups.entry((set_up.pop(), &read.spec.service)).or_default().push(read));
        }
        for reads in groups.into_values() {
            self.write(Recipe::Reads(reads), progress).await?;
        }
        for operation in
            all.iter().filter(|own| !own.is_read() && !own.is_removal() && !own.skill.logs_in() && self.is_reached(own))
        {
            // Every input of an update is usually optional, and its kinds of mistakes are those of the creation.
            let of_inputs = (!operation.is_update()).then(|| refusals::of_inputs(self, operation)).flatten();
            for matrix in
                of_inputs.into_iter().chain(operation.is_maker.then(|| refusals::of_access(self, operation)).flatten())
            {
                progress(&matrix.file);
                matrix.settle(self).await?.into_iter().for_each(|(file, plan)| drop(self.keep(&file, plan, FOLDER)));
            }
        }
        Ok(())
    }

    async fn write(&'c self, recipe: Recipe<'c>, progress: &dyn Fn(&str)) -> Result<(), GenerateError> {
        let file = recipe.file(self);
        progress(&file);
        if let Some(plan) = self.settle(&recipe).await? {
            let succeeding = plan.steps.iter().filter(|step| step.expect_error.is_none());
            self.report.borrow_mut().reached.extend(succeeding.filter_map(|step| step.skill.clone()));
            self.keep(&file, plan, FOLDER);
        }
        Ok(())
    }

    /// Gives the plan's name under `plans/`. Two skills may differ only in the case of a letter, which a file system may not.
    fn keep(&self, file: &str, plan: Plan, tag: &str) -> String {
        let file =
            file.replace(|letter: char| !letter.is_alphanumeric() && !"/-_".contains(letter), "_").to_lowercase();
        let endings = std::iter::once(String::new()).chain((2..).map(|number| format!("-{number}")));
        let name = endings
            .map(|ending| format!("{FOLDER}/{file}{ending}.json"))
            .find(|name| !self.plans.borrow().contains_key(name))
            .unwrap_or_default();
        self.plans.borrow_mut().insert(name.clone(), Plan { version: Some(1), tags: vec![tag.into()], ..plan });
        name
    }

    /// The writes that an operation needs before it, in order.
    fn set_up_of(&'c self, operation: &'c Operation<'c>) -> Result<Vec<String>, Unreachable> {
        let mut flow = Flow::new(self);
        flow.add(operation, "", None)?;
        Ok(flow
            .steps
            .iter()
            .filter(|added| !added.operation.is_read())
            .map(|added| added.operation.name.clone())
            .collect())
    }

    fn may_call(&self, operation: &Operation) -> bool {
        !self.out_of_scope.contains_key(operation.name.as_str())
    }

    fn objection(&self, operation: &Operation) -> Option<String> {
        let out_of_scope = self.out_of_scope.get(operation.name.as_str()).map(|reason| (*reason).to_owned());
        out_of_scope.or_else(|| self.given_up.borrow().get(&operation.name).cloned())
    }

    fn is_reached(&self, operation: &Operation) -> bool {
        self.report.borrow().reached.contains(&operation.name)
    }

    fn lesson(&self, operation: &Operation) -> Lesson {
        let mut searches = self.searches.borrow_mut();
        searches.entry(operation.name.clone()).or_insert_with(|| Search::begin(operation, self)).lesson.clone()
    }

    /// Whether there is another way to try the step at `at`. An operation that has worked before is called as it was then.
    fn guess(&self, draft: &Draft, at: usize, message: &str) -> bool {
        let (added, mut searches) = (&draft.flow.steps[at], self.searches.borrow_mut());
        let search = searches.get_mut(&added.operation.name);
        !self.is_reached(added.operation)
            && search.is_some_and(|search| search.guess(added.operation, self, message, &draft.flow, at))
    }

    fn give_up(&self, operation: &Operation, reason: String) {
        self.given_up.borrow_mut().entry(operation.name.clone()).or_insert(reason);
    }

    /// Each kind of finding is noted once for an operation.
    fn find(&self, operation: &Operation, kind: &str, summary: String, plan: Plan) {
        let file = format!("findings/{}-{kind}", operation.name);
        let name = Some(format!("Finding in {}: {}", operation.name, kind.replace('-', " ")));
        // A value that comes back wrong from the write is as wrong in the read after it.
        let is_repeated =
            kind.starts_with("wrong-") && self.report.borrow().findings.iter().any(|own| own.summary == summary);
        if !is_repeated
            && self.plans.borrow().values().all(|known| known.name != name)
            && self.project.validate_draft(&plan, None).is_ok()
        {
            let file = self.keep(
                &file,
                Plan { name, description: Some(format!("When it was generated, {summary}.")), ..plan },
                "finding",
            );
            self.report.borrow_mut().findings.push(Finding { skill: operation.name.clone(), summary, file });
        }
    }

    fn correction(&self, operation: &Operation) -> Option<Correction> {
        let searches = self.searches.borrow();
        let Search { lesson, named, .. } = searches.get(&operation.name)?;
        let is_learnt = |first: &&String| self.operations.named(first).is_some_and(|first| !first.is_beside(operation));
        let (required, also_sent): (Vec<_>, Vec<_>) =
            lesson.inputs.iter().cloned().partition(|input| named.contains(input));
        let after: Vec<_> = lesson.before.iter().filter(is_learnt).cloned().collect();
        (!lesson.inputs.is_empty() || !after.is_empty()).then(|| Correction {
            skill: operation.name.clone(),
            required,
            also_sent,
            after,
            file_input: None,
        })
    }

    /// A secret stays where it is, and a name must be new for each thing.
    fn known_value(&self, operation: &Operation, input: &str) -> Option<Value> {
        let is_reusable = !operation.spec.is_secret_input(input)
            && !(operation.is_maker && (values::is_a_name(input) || input == "title"));
        if is_reusable { self.known_values.get(&(operation.name.clone(), input.to_owned())).cloned() } else { None }
    }

    /// The identity that the operation's service calls as by default.
    fn caller(&self, operation: &Operation) -> Option<String> {
        self.project.default_identity(operation.spec.service.as_deref()?).map(str::to_owned)
    }

    fn other_user(&self, operation: &Operation) -> Option<String> {
        self.identity(operation, false)
    }

    fn guest(&self, operation: &Operation) -> Option<String> {
        self.identity(operation, true)
    }

    /// An identity beside the default one, whose credentials are at hand.
    fn identity(&self, operation: &Operation, is_guest: bool) -> Option<String> {
        let (all, caller) =
            (self.project.validator().identities.get(operation.spec.service.as_ref()?)?, self.caller(operation)?);
        let mut fitting =
            all.iter().filter(|(name, facts)| facts.is_guest == is_guest && **name != caller).map(|(name, _)| name);
        fitting.find(|name| self.project.lack(operation.skill, Some(name)).is_none()).cloned()
    }
}
