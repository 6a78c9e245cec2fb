//! Changes a saved plan as a short sentence says. What the sentence does not touch stays as it is written.

use std::sync::Arc;

use serde_json::Value;
use skillflow_validator::Template;

use crate::answers::clause_id;
use crate::job::Job;
use crate::link::{Document, link_after};
use crate::read::{as_step, is_idle, names_skill, read};
use crate::sketch::{Given, Place, Sketch, Step, Target};
use crate::sources::Origin;
use crate::text::{Joint, Role, Token, sense};
use crate::{Question, QuestionKind};

/// Readings this close are equally good.
const TIE: f32 = 0.12;

const BY_HAND: &str =
    "A sentence cannot change a plan with a sub-plan or a file of rows, or with skills in its matrix. Edit the file.";

enum Change {
    Remove(usize),
    /// The sketch ends with what takes the step's place.
    Replace(usize, Sketch),
    /// The sketch's steps from this position on are new.
    Insert(usize, Sketch),
}

pub(crate) fn apply(job: &Job, tokens: &[Token], plan: &Value) -> (Document, Vec<Question>) {
    let list = |key: &str| plan[key].as_array().cloned().unwrap_or_default();
    let steps = list("plan");
    let weights = vec![plan["confidence"].as_f64().unwrap_or(1.0); steps.len()];
    let mut document = Document {
        places: vec![Place::default(); steps.len()],
        steps,
        asserts: list("asserts"),
        finally: list("finally"),
        weights,
        ..Document::default()
    };
    let old = lift(job, &document.steps);
    let has_rows = plan["matrix"].as_object().into_iter().flatten().any(|(_, axis)| axis.get("file").is_some());
    let is_editable = old.steps.len() == document.steps.len() && !has_rows;
    let questions = match if is_editable { change(job, tokens, &old) } else { Err(BY_HAND) } {
        Ok(Change::Remove(at)) => {
            remove(job, &mut document, &old, at);
            Vec::new()
        }
        Ok(Change::Replace(at, sketch)) => splice(job, &mut document, &old, at, sketch, true),
        Ok(Change::Insert(at, sketch)) => splice(job, &mut document, &old, at, sketch, false),
        Err(text) => vec![
            Question::new(clause_id(1), QuestionKind::NotUnderstood, text)
                .about(job, &Place { clause: 1, span: job.sentence.clone() }),
        ],
    };
    (document, questions)
}

/// As much of the plan as a later sentence can refer to.
fn lift(job: &Job, steps: &[Value]) -> Sketch {
    let mut sketch = Sketch::default();
    for (skill, written) in steps.iter().filter_map(|step| Some((job.words.find(step["skill"].as_str()?)?, step))) {
        let mut step = Step::new(skill, Origin::follows("the plan has it"), Place::default());
        for (at, slot) in job.words[skill].slots.iter().enumerate() {
            let inputs = slot.within.map_or(&written["inputs"], |object| &written["inputs"][object]);
            let Some(value) =
                [slot.field.name].into_iter().chain(slot.field.shape.aliases()).find_map(|name| inputs.get(name))
            else {
                continue;
            };
            match (slot.thing, value.as_str().map(Template::parse)) {
                (Some(thing), Some(Ok(Template::Reference { name, .. }))) => {
                    let maker = steps
                        .iter()
                        .position(|step| step["outputs_as"] == name.as_str())
                        .filter(|maker| *maker < sketch.steps.len());
                    step.operands.extend(
                        maker.filter(|_| step.operand(thing).is_none()).map(|maker| (thing, Target::Step(maker))),
                    );
                }
                (Some(thing), _) => step.operands.push((thing, Target::Key(skillflow_validator::plain(value)))),
                _ => step.values.push((at, Given::new(value.clone(), step.origin.clone()))),
            }
        }
        step.refusal =
            written.get("expect_error").map(|error| Given::new(error["status"].clone(), step.origin.clone()));
        sketch.steps.push(Arc::new(step));
    }
    sketch
}

fn before(old: &Sketch, at: usize) -> Sketch {
    Sketch { steps: old.steps[..at].to_vec(), ..Sketch::default() }
}

/// The one step that the tokens name, as closely as any.
fn step_named(job: &Job, tokens: &[Token], old: &Sketch) -> Option<usize> {
    let fits = |at: usize| {
        as_step(job, tokens, &before(old, at), old.steps[at].skill, false).filter(|(_, sketch)| {
            sketch.doubts.iter().all(|doubt| !matches!(doubt.what, crate::sketch::What::Words(_)))
        })
    };
    let named: Vec<_> = (0..old.steps.len()).filter(|at| fits(*at).is_some()).collect();
    let in_full: Vec<_> =
        named.iter().copied().filter(|at| names_skill(&job.words[old.steps[*at].skill], tokens)).collect();
    [in_full, named].into_iter().find_map(|steps| if let [only] = steps[..] { Some(only) } else { None })
}

fn change(job: &Job, tokens: &[Token], old: &Sketch) -> Result<Change, &'static str> {
    let without =
        |test: &dyn Fn(&Token) -> bool| tokens.iter().filter(|token| !test(token)).cloned().collect::<Vec<_>>();
    let first = tokens.iter().find(|token| !is_idle(token)).ok_or("What should change?")?;
    let is_instead = |token: &Token| token.text.eq_ignore_ascii_case("instead");
    let appended = read(job, &without(&is_instead), old.clone());

    if matches!(first.role(), Role::Not | Role::Without)
        || first.meaning.may_be(sense::DELETE) && !appended.doubts.is_empty()
    {
        if let Some(at) = step_named(job, &without(&|token| token.span == first.span), old) {
            return Ok(Change::Remove(at));
        } else if appended.steps.len() == old.steps.len() {
            return Err("Which one step of the plan should go?");
        }
    }
    if let Some(start) = tokens.iter().position(|token| token.joint == Some(Joint::Foresees)).filter(|start| *start > 0)
    {
        let mut named = tokens[start..].to_vec();
        named[0].joint = None;
        let at = step_named(job, &named, old).ok_or("Before which one step of the plan?")?;
        return Ok(Change::Insert(at, read(job, &tokens[..start], before(old, at))));
    }
    let is_a_claim = tokens.iter().any(|token| {
        matches!(token.role(), Role::Check | Role::Modal)
            || matches!(token.role(), Role::Compare(_)) && appended.doubts.is_empty()
    });
    let is_a_swap =
        tokens.iter().any(|token| is_instead(token) || token.role() == Role::Without && token.text != "without");
    let is_an_edit = |token: &Token| token.meaning.may_be(sense::UPDATE);
    // "Change the title" is a step where a skill does that, and otherwise a change to the plan.
    let is_a_step = appended.doubts.is_empty()
        && appended.steps[old.steps.len()..].iter().any(|new| job.words[new.skill].is(sense::UPDATE));
    if is_a_claim || !is_a_swap && (is_a_step || !tokens.iter().any(is_an_edit)) {
        return Ok(Change::Insert(old.steps.len(), appended));
    }
    replacement(job, &without(&|token| is_instead(token) || is_an_edit(token)), old)
}

/// Another skill of a step's group, or other values for its own.
fn replacement(job: &Job, tokens: &[Token], old: &Sketch) -> Result<Change, &'static str> {
    let mut readings = Vec::new();
    for (at, step) in old.steps.iter().enumerate() {
        let group = job.words[step.skill].spec.group.as_ref();
        let is_alike = |skill: &crate::vocabulary::SkillId| {
            *skill == step.skill || group.is_some() && job.words[*skill].spec.group.as_ref() == group
        };
        for skill in job.words.skills().filter(is_alike) {
            let Some((cost, sketch)) = as_step(job, tokens, &before(old, at), skill, skill == step.skill) else {
                continue;
            };
            let is_a_change = sketch
                .steps
                .last()
                .is_some_and(|new| skill != step.skill || !new.values.is_empty() && !step.has(&new.values));
            // Almost any word could be some value, so naming another skill counts for more.
            let cost = cost + if skill == step.skill { 0.4 } else { 0.0 };
            let is_whole = sketch.doubts.iter().all(|doubt| !matches!(doubt.what, crate::sketch::What::Words(_)));
            readings.extend((is_a_change && is_whole && sketch.steps.len() == at + 1).then_some((cost, at, sketch)));
        }
    }
    readings.sort_by(|left, right| left.0.total_cmp(&right.0));
    match &readings[..] {
        [] => Err("No step of the plan can be changed so. What should change?"),
        [(best, ..), (next, ..), ..] if next - best < TIE => {
            Err("This could change the plan in more than one way. Which step is meant, and what should it become?")
        }
        [(_, at, sketch), ..] => Ok(Change::Replace(*at, sketch.clone())),
    }
}

fn is_about(job: &Job, assert: &Value, written: &Value, step: &Step) -> bool {
    assert["step"].as_str().is_some_and(|name| {
        written["id"] == name || written["outputs_as"] == name || job.words[step.skill].spec.answers_to(name)
    })
}

/// What else refers to the step is left for the validator to name.
fn remove(job: &Job, document: &mut Document, old: &Sketch, at: usize) {
    let written = document.steps.remove(at);
    document.places.remove(at);
    let has_a_twin = old.steps.iter().filter(|step| step.skill == old.steps[at].skill).count() > 1;
    document.asserts.retain(|assert| {
        !is_about(job, assert, &written, &old.steps[at])
            || has_a_twin && job.words.find(assert["step"].as_str().unwrap_or_default()).is_some()
    });
}

fn splice(
    job: &Job,
    document: &mut Document,
    old: &Sketch,
    at: usize,
    mut sketch: Sketch,
    replaces: bool,
) -> Vec<Question> {
    let is_same_skill = replaces && sketch.steps[at].skill == old.steps[at].skill;
    let stated: Vec<_> = sketch.steps.get(at).iter().flat_map(|new| new.values.clone()).collect();
    if is_same_skill {
        let written = Value::from([&document.steps[..], &document.asserts, &document.finally].concat()).to_string();
        let inputs = stated.iter().map(|(slot, _)| job.words[old.steps[at].skill].slots[*slot].field.name);
        let mut variables =
            inputs.filter_map(|name| document.steps[at]["inputs"][name].as_str()?.strip_prefix("$vars."));
        if let Some(name) = variables.find(|name| written.matches(&format!("vars.{name}")).count() > 1) {
            let text =
                format!("This value is the variable `{name}`, which the plan also uses elsewhere. Edit the variable.");
            return vec![Question::new(clause_id(1), QuestionKind::NotUnderstood, text)];
        }
        let kept = old.steps[at].values.iter().filter(|(slot, _)| stated.iter().all(|(own, _)| own != slot));
        sketch.step_mut(at).values.extend(kept.cloned());
    }
    let (new, questions) = link_after(job, sketch, at, &document.steps);
    for (written, linked) in
        document.steps.iter_mut().zip(&new.steps[..at]).filter(|(_, linked)| linked.get("outputs_as").is_some())
    {
        written["outputs_as"] = linked["outputs_as"].clone();
    }
    document.weights.extend(&new.weights);
    if is_same_skill {
        for (slot, given) in &stated {
            let input = &job.words[old.steps[at].skill].slots[*slot];
            let (name, source) = (input.within.unwrap_or(input.field.name), format!("inputs.{}", input.name()));
            input.field.shape.aliases().into_iter().for_each(|alias| {
                drop(document.steps[at]["inputs"].as_object_mut().map(|inputs| inputs.shift_remove(alias)))
            });
            document.steps[at]["inputs"][name] = new.steps[at]["inputs"][name].clone();
            document.steps[at]["sources"][&source] = new.steps[at]["sources"][&source].clone();
            // An assert that repeats the old value follows it.
            let repeats = |assert: &&mut Value| {
                old.steps[at].value(*slot).and_then(Given::json) == Some(&assert["expected"])
                    && assert["field"].as_str().is_some_and(|field| field.rsplit('.').next() == Some(input.field.name))
            };
            document
                .asserts
                .iter_mut()
                .filter(repeats)
                .for_each(|assert| assert["expected"] = given.json().cloned().unwrap_or_default());
        }
        return questions;
    }
    // An assert that named a step by its skill must still mean that step.
    for (position, step) in old.steps.iter().enumerate() {
        let is_replaced = replaces && position == at;
        if is_replaced || new.steps[at..].iter().any(|added| added["skill"] == document.steps[position]["skill"]) {
            let written = document.steps[position].clone();
            let is_free = |name: &&str| {
                job.words.find(name).is_none()
                    && document
                        .steps
                        .iter()
                        .chain(new.steps[at..].iter().filter(|_| !replaces))
                        .all(|one| one["id"] != *name && one["outputs_as"] != *name)
            };
            let label = written["id"]
                .as_str()
                .or(written["outputs_as"].as_str())
                .or(job.words[step.skill].spec.group.as_deref().filter(is_free))
                .map_or(format!("step_{}", position + 1), str::to_owned);
            let mut own: Vec<_> =
                document.asserts.iter_mut().filter(|assert| is_about(job, assert, &written, step)).collect();
            own.iter_mut().for_each(|assert| assert["step"] = label.as_str().into());
            if !own.is_empty() && written["outputs_as"] != label.as_str() {
                document.steps[position]["id"] = label.into();
            }
        }
    }
    if replaces {
        let taken = ["skill", "inputs", "sources"].map(|key| (key, new.steps[at][key].clone()));
        taken.into_iter().for_each(|(key, value)| document.steps[at][key] = value);
        return questions;
    }
    for assert in new.asserts {
        let position = document.steps[..at].iter().position(|written| written["outputs_as"] == assert["step"]);
        let is_outdated = |earlier: &Value| {
            position.is_some_and(|position| is_about(job, earlier, &document.steps[position], &old.steps[position]))
                && (&earlier["field"], &earlier["op"]) == (&assert["field"], &assert["op"])
        };
        document.asserts.retain(|earlier| !is_outdated(earlier));
        document.asserts.push(assert);
    }
    document.steps.splice(at..at, new.steps[at..].iter().cloned());
    document.places.splice(at..at, new.places[at..].iter().cloned());
    document.finally.splice(0..0, new.finally);
    document.added = new.added;
    questions
}
