//! A sentence that changes a saved plan. It swaps a skill within its group, changes a value, removes a step, or adds steps and checks.

use std::rc::Rc;

use serde_json::json;
use skillflow_plan::{Plan, Step};
use skillflow_registry::plain;

use crate::sketch::{Call, Sketch, said, set};
use crate::split::Clause;
use crate::words::{Role, Token, Words};
use crate::{DoubtKind, Draft, only};

pub(crate) fn read<'r>(empty: Sketch<'r>, plan: &Plan, clauses: &'r [Clause]) -> Draft {
    let is_plain = |step: &Step| {
        step.skill
            .as_ref()
            .and_then(|name| empty.words.find(name))
            .is_some_and(|id| !empty.words[id].spec.abilities.drives_pages)
    };
    let is_editable = plan.steps.iter().all(is_plain) && plan.named_files().next().is_none();
    let (Some(first), true) = (clauses.first(), is_editable) else {
        let mut own = empty.at(clauses.first().unwrap_or(&Clause::default()));
        own.doubt(DoubtKind::Unplaced, "The built-in reader does not change a plan with browser steps, a group, a sub-plan, a file of rows or skills in its matrix. Edit the file.");
        return Draft { plan: plan.clone(), ..own.finish(&[]) };
    };
    let whole = adopt(empty.clone(), plan, 0..plan.steps.len());
    let edited = (clauses.len() == 1).then(|| whole.at(first).edited()).flatten();
    let mut sketch = edited.unwrap_or_else(|| with_more(empty, whole, plan, clauses));
    sketch.matrix.extend(plan.matrix.clone());
    let mut draft = sketch.finish(clauses);
    draft.plan = Plan {
        finally: plan.finally.clone(),
        vars: plan.vars.clone(),
        identities: plan.identities.clone(),
        keep_going: plan.keep_going,
        ..draft.plan
    };
    draft
}

/// Takes saved steps and their asserts in as they are written.
fn adopt<'r>(mut sketch: Sketch<'r>, plan: &Plan, steps: std::ops::Range<usize>) -> Sketch<'r> {
    sketch.clause = Rc::default();
    for (at, step) in plan.steps.iter().enumerate().take(steps.end).skip(steps.start) {
        let skill = step.skill.as_ref().and_then(|name| sketch.words.find(name)).unwrap_or_default();
        let is_read = |thing: &usize| {
            sketch.things[*thing].giver.is_some_and(|giver| {
                sketch.words[sketch.calls[giver].skill].verb != Role::LogIn && reads(step, &sketch.calls[giver].step)
            })
        };
        let things = (0..sketch.things.len()).filter(is_read).collect();
        let call = sketch.push(Call { skill, step: step.clone(), things, ..Call::default() });
        let texts = step.inputs().filter_map(|(_, value)| value.as_str()).map(|text| text.replace("-${run.id}", ""));
        sketch.record(call, texts.map(|text| sketch.words.dictionary.label(&text)).collect(), None);
        let is_last = at + 1 == plan.steps.len();
        for assert in &plan.asserts {
            let position =
                plan.steps.iter().position(|own| assert.step.as_ref().is_some_and(|name| own.answers_to(name)));
            sketch.checks.extend(
                position.map_or(is_last, |own| own == at).then(|| Rc::new((position.map(|_| call), assert.clone()))),
            );
        }
    }
    sketch
}

fn reads(step: &Step, giver: &Step) -> bool {
    giver.outputs_as.as_ref().is_some_and(|name| json!(step.inputs).to_string().contains(&format!("{name}.")))
}

/// New steps go at the end, or where "before paying" or "after ordering" puts them.
fn with_more<'r>(empty: Sketch<'r>, whole: Sketch<'r>, plan: &Plan, clauses: &'r [Clause]) -> Sketch<'r> {
    let place = |at: usize| {
        if !clauses[at].is_a_time || clauses.len() < 2 {
            return None;
        }
        Some((at, whole.only_step_named(&clauses[at].tokens)?))
    };
    let (new, position) = match [0, clauses.len() - 1].into_iter().find_map(place) {
        Some((0, step)) => (&clauses[1..], step + 1),
        Some((last, step)) => (&clauses[..last], step),
        None => (clauses, plan.steps.len()),
    };
    let before = adopt(empty, plan, 0..position);
    let mut sketch = before.clone().read_all(new);
    let added: Vec<_> = sketch.calls[before.calls.len()..].iter().filter(|call| !call.is_added).cloned().collect();
    for call in added {
        // "Add it to the cart first" says no place, and "use a wrong password" means the login that is there.
        let says_when = call
            .clause
            .tokens
            .iter()
            .any(|token| matches!(token.role(), Role::Ordinal | Role::Instead) || token.text == "先");
        let group = &sketch.words[call.skill].spec.group;
        let is_there = whole
            .calls
            .iter()
            .any(|own| own.skill == call.skill || group.is_some() && sketch.words[own.skill].spec.group == *group);
        let is_unused = call.made.is_some()
            && position < plan.steps.len()
            && whole.calls[position..].iter().any(|later| {
                sketch.words[later.skill].operands.iter().any(|own| Some(own.kind) == sketch.words[call.skill].returns)
            });
        sketch.clause = call.clause.clone();
        if says_when && position == plan.steps.len() || is_unused {
            sketch.doubt(DoubtKind::Unplaced, "A follow-up adds a step at the end, or with `before` or `after` and a step. It does not change what later steps take.");
        } else if is_there
            && sketch.words[call.skill].is_write()
            && !call.clause.tokens.iter().any(|token| token.role() == Role::Again)
        {
            sketch.guess(format!(
                "`{}` is one more step, and the plan keeps the one that it has",
                sketch.words[call.skill].name
            ));
        }
    }
    adopt(sketch, plan, position..plan.steps.len())
}

impl Sketch<'_> {
    /// The position of the one step that the words name.
    fn only_step_named(&self, tokens: &[Token]) -> Option<usize> {
        let words = Words::new(tokens);
        let is_named = |call: &usize| {
            let skill = self.calls[*call].skill;
            self.named(skill, &words)
                .is_some_and(|(found, name)| !name.is_empty() && (found.unsaid == 0 || !found.is_only_a_verb))
                && tokens.iter().all(|token| {
                    token.role().is_glue() || token.role() == Role::It || self.words.has_word(skill, &token.word)
                })
        };
        only((0..self.calls.len()).filter(is_named))
    }

    fn edited(self) -> Option<Self> {
        let tokens = self.clause.tokens.clone();
        let removes =
            tokens.first().is_some_and(|first| matches!(first.role(), Role::Without | Role::Not | Role::Delete));
        if removes && let Some(call) = self.only_step_named(&tokens[1..]) {
            return Some(self.without(call));
        }
        let replaces = |token: &Token| {
            matches!(token.role(), Role::Instead | Role::Update) || ["make", "use"].contains(&token.word.stem.as_str())
        };
        let is_idle = |token: &&Token| replaces(token) || matches!(token.role(), Role::It | Role::Is);
        let rest: Vec<_> = tokens
            .iter()
            .take_while(|token| token.role() != Role::Rather)
            .filter(|token| !is_idle(token))
            .cloned()
            .collect();
        (tokens.iter().any(|token| replaces(token) || token.role() == Role::Rather) && !rest.is_empty())
            .then_some(())?;
        self.clone().with_a_value(&rest).or_else(|| self.with_another_skill(&rest))
    }

    fn without(mut self, call: usize) -> Self {
        let is_needed = self.calls.iter().any(|other| reads(&other.step, &self.calls[call].step));
        let is_its_success = |check: &(Option<usize>, skillflow_plan::Assert)| {
            check.1.sources.get("expected").is_some_and(|source| source.quote.is_none())
        };
        if is_needed
            || self.checks.iter().any(|check| check.0 == Some(call) && !is_its_success(check))
            || self.calls[call].step.expect_error.is_some()
        {
            self.doubt(DoubtKind::Unplaced, "A later step or a check needs this step. Edit the file.");
        } else {
            self.order.retain(|own| *own != call);
            self.checks.retain(|check| check.0 != Some(call));
        }
        self
    }

    /// "Make it 3" is a quantity. Any other value names its input, or is a choice of one.
    fn with_a_value(mut self, tokens: &[Token]) -> Option<Self> {
        let counted: Vec<_> =
            tokens.iter().map(|token| Token { is_count: tokens.len() == 1, ..token.clone() }).collect();
        let takers: Vec<_> = (0..self.calls.len())
            .filter_map(|call| Some((call, self.values_only(self.calls[call].skill, &counted)?)))
            .collect();
        let has_it = |(call, found): &&(usize, crate::actions::Match)| {
            found
                .given
                .iter()
                .all(|given| self.words.inputs(found.skill)[given.input].value_in(&self.calls[*call].step).is_some())
        };
        let (call, found) = only(takers.iter()).or_else(|| only(takers.iter().filter(has_it)))?.clone();
        for given in &found.given {
            let field = &self.words.inputs(found.skill)[given.input];
            let old = field.value_in(&self.calls[call].step).map(plain).unwrap_or_default();
            if let Some(variable) = old.strip_prefix("$vars.")
                && json!(self.request.earlier).to_string().matches(&old[1..]).count() > 1
            {
                self.doubt(
                    DoubtKind::Unplaced,
                    format!(
                        "This value is the variable `{variable}`, which the plan uses more than once. Edit the file."
                    ),
                );
                return Some(self);
            }
            set(
                self.step_mut(call),
                field,
                only(given.values.iter())?.clone(),
                said(&given.quote, "a follow-up gives this value"),
            );
        }
        self.settle(&found.words);
        Some(self)
    }

    /// "Use Alipay instead" names one skill of a group that the plan has one step of.
    fn with_another_skill(mut self, tokens: &[Token]) -> Option<Self> {
        let is_named = |id: &usize| {
            self.words[*id].spec.group.is_some()
                && tokens.iter().all(|token| {
                    token.role().is_glue() || token.role() == Role::Kind || self.words.has_word(*id, &token.word)
                })
        };
        let skill = only(self.words.ids().filter(is_named))?;
        let call = only(
            (0..self.calls.len())
                .filter(|call| self.words[self.calls[*call].skill].spec.group == self.words[skill].spec.group),
        )?;
        let (own, source) = (&self.words[skill], said(self.quote(), "a name of the skill"));
        let changed = Rc::make_mut(&mut self.calls[call]);
        (changed.skill, changed.step.skill) = (skill, Some(own.name.clone()));
        changed
            .step
            .inputs
            .iter_mut()
            .filter_map(|inputs| inputs.written_mut())
            .for_each(|inputs| inputs.retain(|name, _| own.spec.input(name).is_some()));
        changed
            .step
            .sources
            .retain(|key, _| key.strip_prefix("inputs.").is_none_or(|name| own.spec.input(name).is_some()));
        changed.step.sources.insert("skill".into(), source);
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{draft, outline};

    fn after(follow_up: &str) -> String {
        let earlier =
            draft(r#"create project Atlas, add a task "a" with priority low, add the tag "x", complete it"#, None).plan;
        outline(&draft(follow_up, Some(&earlier)), follow_up, 1).replace("taskId=$task.id", "")
    }

    #[test]
    fn a_follow_up_changes_only_what_it_names() {
        assert_eq!(after("skip the tag"), "create_task(priority=low title=a); complete_task()");
        assert!(
            after("use priority high instead")
                .starts_with("create_task(priority=high title=a); add_tag( tag=x); complete_task()")
        );
        assert!(after(r#"add a comment "c" before completing it"#).ends_with("add_comment( body=c); complete_task()"));
    }

    #[test]
    fn a_step_with_no_clear_place_is_not_exact() {
        assert!(after(r#"add a comment "c" first"#).ends_with('?') && after(r#"add the tag "y""#).ends_with('?'));
    }
}
