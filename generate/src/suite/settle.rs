//! Brings one recipe to a plan that is valid and, in a disposable environment, that passes. Each refusal teaches something or
//! drops something, and what contradicts the plan becomes a finding.

use serde_json::Value;
use skillflow_plan::{Assert, Plan};
use skillflow_runner::{AssertReport, StepReport};
use skillflow_validator::Template;

use super::checks::{MADE, REPORTED, WRITTEN, reason_of};
use super::recipes::{ACTION, Draft, Notes, Recipe};
use super::trial::{Tried, said, status};
use super::{Context, GenerateError};
use crate::fields::{ENVELOPES, at, field_of, is_a_state, is_generated, is_of_the_thing_itself, is_respelt, leaves};

/// More than any plan needs, as each round settles at least one thing.
const ROUNDS: usize = 40;

impl<'o> Context<'o> {
    /// Gives `None` where no plan comes of it. The reason is then noted for the operation that is to blame.
    pub async fn settle(&'o self, recipe: &Recipe<'o>) -> Result<Option<Plan>, GenerateError> {
        let (mut notes, mut has_observed) = (Notes::default(), false);
        for _ in 0..ROUNDS {
            let Ok(draft) = recipe.write(self, &notes) else {
                // A guess led to a plan that cannot be written, so the refusal that prompted it stands.
                let unreached = |name| self.operations.named(name).filter(|own| !self.is_reached(own));
                for (name, reason) in &notes.first_refusals {
                    unreached(name).into_iter().for_each(|operation| self.give_up(operation, reason.clone()));
                }
                break;
            };
            if let Err(invalid) = self.project.validate_draft(&draft.plan, None) {
                let first = &invalid.diagnostics[0];
                self.drop_invalid(&draft, &first.pointer, &first.message, &mut notes);
                continue;
            } else if !self.is_disposable {
                return Ok(Some(draft.plan));
            }
            let Some(tried) = self.try_out(&draft.plan).await?.pop() else { break };
            if tried.has_passed && (std::mem::replace(&mut has_observed, true) || !observe(&draft, &tried, &mut notes))
            {
                return Ok(Some(draft.plan));
            }
            tried
                .failed_steps()
                .for_each(|step| self.learn(&draft, step, matches!(recipe, Recipe::Reads(_)), &mut notes));
            let mut own = tried
                .failed_asserts
                .iter()
                .filter_map(|report| Some((draft.plan.asserts.get(report.index?)?, report)))
                .peekable();
            if !tried.has_passed && tried.failed_steps().next().is_none() && own.peek().is_none() {
                let last = draft.flow.steps.iter().rfind(|added| !added.operation.is_read());
                last.into_iter().for_each(|added| self.give_up(added.operation, "the clean-up after it failed".into()));
                break;
            }
            own.for_each(|(assert, report)| self.drop_assert(&draft, assert, report, &mut notes));
        }
        Ok(None)
    }

    fn drop_invalid(&self, draft: &Draft, pointer: &str, message: &str, notes: &mut Notes) {
        let position = |list: &str| pointer.strip_prefix(list)?.split('/').next()?.parse::<usize>().ok();
        let assert = position("/asserts/").and_then(|at| draft.plan.asserts.get(at));
        if let Some(assert) = assert.filter(|own| own.of.is_none()) {
            notes.dropped_asserts.insert((assert.step.clone().unwrap_or_default(), assert.field.clone()));
            return;
        }
        let of_assert =
            || draft.flow.steps.iter().position(|added| Some(&added.step.outputs_as) == assert.map(|own| &own.step));
        let of_clean_up = || draft.flow.steps.iter().rposition(|added| added.operation.is_maker);
        let at = position("/plan/").or_else(of_assert).or_else(of_clean_up).unwrap_or(draft.flow.steps.len() - 1);
        let (operation, reason) = (draft.flow.steps[at].operation, format!("its plan would be invalid: {message}"));
        if !self.guess(draft, at, "") {
            self.give_up(operation, reason);
        }
    }

    /// A step that was refused, or that was not refused as expected.
    fn learn(&self, draft: &Draft, step: &StepReport, is_among_reads: bool, notes: &mut Notes) {
        let (at, status, said) = (step.id.index, status(step), said(step));
        let (added, optional) = (&draft.flow.steps[at], draft.optional.get(&at));
        if let Some(status @ 500..) = status {
            self.find(
                added.operation,
                "server-error",
                format!("it answers {status} (\"{said}\")"),
                reproduction(draft, at, None),
            );
        }
        match (status, optional) {
            (Some(status @ (403 | 404 | 410)), _)
                if added.step.expect_error.is_some()
                    && notes.statuses.insert(added.name().into(), status).is_none() => {}
            (Some(200..300), Some(name)) if added.step.expect_error.is_some() => {
                if name == "gone" {
                    self.find(
                        added.operation,
                        "not-gone",
                        "it still gives a thing that was deleted".into(),
                        reproduction(draft, at, None),
                    );
                }
                notes.dropped_steps.insert(name.clone());
            }
            // It gets a plan of its own later, where its refusal is looked into.
            (_, Some(name)) if !is_among_reads => drop(notes.dropped_steps.insert(name.clone())),
            (Some(status @ 400..), _) => {
                let reason = format!("it was refused with {status} (\"{said}\")");
                // A later refusal may only be that of a wrong guess.
                let reason = notes.first_refusals.entry(added.operation.name.clone()).or_insert(reason).clone();
                if status == 401 || !self.guess(draft, at, &said) {
                    self.give_up(added.operation, reason);
                }
            }
            _ => self.give_up(added.operation, format!("it failed: {said}")),
        }
    }

    fn drop_assert(&self, draft: &Draft, assert: &Assert, report: &AssertReport, notes: &mut Notes) {
        let name = assert.step.clone().unwrap_or_default();
        let Some(at) = draft.flow.steps.iter().position(|added| added.name() == name) else { return };
        let (operation, actual) =
            (draft.flow.steps[at].operation, report.actual.as_deref().filter(|own| !own.is_null()));
        let subject = assert.field.as_deref().unwrap_or("its output");
        let summary = match (reason_of(assert), report.expected.as_ref().zip(actual)) {
            (WRITTEN, Some((sent, got))) if !is_respelt(sent, got) => {
                Some(format!("`{subject}` was written as {sent}, and comes back as {got}"))
            }
            (WRITTEN, None) => report
                .expected
                .as_ref()
                .map(|sent| format!("`{subject}` was written as {sent}, and comes back with no value")),
            (REPORTED, Some((said, got))) => {
                Some(format!("`{subject}` was reported as {said}, and is then read as {got}"))
            }
            (MADE, Some((_, Value::Array(_)))) => Some("its list lacks the thing that was just made".into()),
            (MADE, Some((made, got))) => Some(format!("it gives the thing {got} when it is asked for {made}")),
            _ => None,
        };
        if let Some(summary) = summary {
            self.find(
                operation,
                &format!("wrong-{}", crate::fields::words(subject).join("-")),
                summary,
                reproduction(draft, at, Some(assert)),
            );
        }
        if assert.of.is_some() || !notes.dropped_asserts.insert((name, assert.field.clone())) {
            self.give_up(operation, format!("it failed: {}", report.message.as_deref().unwrap_or_default()));
        }
    }
}

/// Notes the state in which the plan left its thing. Gives whether there is anything new to expect.
fn observe(draft: &Draft, tried: &Tried, notes: &mut Notes) -> bool {
    let output = |at: usize| tried.steps.get(at)?.output.as_deref();
    let Some((after, now)) = draft.witness.and_then(|(after, _)| Some((&draft.flow.steps[after], output(after)?)))
    else {
        return false;
    };
    let before = draft.witness.and_then(|(_, before)| output(before?));
    for (path, value) in
        leaves(now, 2).into_iter().filter(|(path, _)| after.step.expect_error.is_none() && is_of_the_thing_itself(path))
    {
        let name = path.last().map_or("", String::as_str);
        let has_changed = before.and_then(|before| at(before, &path)).is_some_and(|old| old != value);
        let is_telling = match value {
            Value::Array(items) => {
                path.len() < 2
                    && path.iter().all(|name| ENVELOPES.contains(&name.as_str()))
                    && items.is_empty()
                    && draft.flow.steps.iter().any(|added| added.operation.is_removal())
            }
            Value::Bool(_) => has_changed,
            // A size or a count may be worked out in the background.
            Value::String(text) => {
                (has_changed || is_a_state(name)) && !text.contains(&tried.run_id) && !text.contains("***")
            }
            Value::Number(_) => has_changed && !crate::fields::has_word(name, "size count counter"),
            _ => false,
        };
        let (key, value) = (
            (after.name().to_owned(), field_of(&path)),
            value.as_str().map_or(value.clone(), |text| Template::escape(text).into()),
        );
        // What has contradicted the plan is a finding, and never an expectation.
        if !is_telling || is_generated(name, &value) || notes.dropped_asserts.contains(&key) {
            continue;
        }
        let is_on_it = |own: &&Assert| own.of.is_none() && own.step.as_ref() == Some(&key.0) && own.field == key.1;
        match draft.plan.asserts.iter().find(is_on_it).map(reason_of) {
            None => drop(notes.observed.insert(key, value)),
            // The read is held to the action's response, so that response is where the value is expected.
            Some(REPORTED) => drop(notes.observed.insert((ACTION.into(), key.1), value)),
            Some(_) => {}
        }
    }
    !notes.observed.is_empty()
}

/// The plan up to the step at `last`, which expects what should have happened there.
fn reproduction(draft: &Draft, last: usize, assert: Option<&Assert>) -> Plan {
    let is_needed = |at: &usize| {
        *at == last || *at < last && !(draft.optional.contains_key(at) && draft.flow.steps[*at].operation.is_read())
    };
    let steps: Vec<_> = (0..draft.plan.steps.len()).filter(is_needed).map(|at| draft.plan.steps[at].clone()).collect();
    let mut flow = draft.flow.clone();
    flow.asserts.clear();
    if assert.is_none() && flow.steps[last].step.expect_error.is_none() {
        flow.expect_success(last);
    }
    let is_unmade = |step: &&skillflow_plan::Step| {
        draft.flow.steps[last + 1..]
            .iter()
            .any(|later| serde_json::json!(step).to_string().contains(&format!("${}.", later.name())))
    };
    let finally = draft.plan.finally.iter().filter(|step| !is_unmade(step)).cloned().collect();
    Plan { steps, finally, asserts: assert.into_iter().cloned().chain(flow.asserts).collect(), ..Plan::default() }
}
