//! The changes that are tried on a case's responses, each with its importance and the asserts that might notice it.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_plan::{Assert, Of, Op};
use skillflow_registry::{Effect, Error, ErrorKind, Masker, Shape, SkillSpec, plain};
use skillflow_runner::{CallError, CallReport};
use skillflow_validator::{Step, Template};

use super::contradiction::claimed;
use super::passed::Passed;
use super::replay::Replay;
use crate::fields::{
    ENVELOPES, at, field_of, has_word, is_a_state, is_generated, is_of_the_thing_itself, leaves, written_path,
};

/// The most changes that are tried on one case. The least important are left out.
const CHANGES: usize = 300;
/// How many objects deep a value is looked for that the plan wrote.
const DEPTH: usize = 3;
const SHOWN_CHARS: usize = 60;
const AMOUNTS: &str = "total subtotal price amount balance quantity qty cost fee tax discount sum stock credit point";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The run itself has a value that contradicts the write before it, and the plan passes with either.
    Contradiction,
    /// A value that the plan itself sent comes back wrong.
    Written,
    /// A read after a write gives what the thing was before it.
    NoEffect,
    /// A thing that the plan made is missing from a list.
    MissingItem,
    State,
    Amount,
    /// No later step could tell whether a write had any effect.
    Unread,
    /// Any other value. These are tried only where a response has nothing more telling.
    Value,
    MissingField,
    Status,
}

pub(super) struct Change {
    pub kind: Kind,
    pub weight: u32,
    pub step: usize,
    /// The position on the tape of the call that gives `report` instead.
    pub call: usize,
    pub report: CallReport,
    pub field: Option<String>,
    pub words: String,
    /// Asserts that name no step yet, the most readable first.
    pub candidates: Vec<Assert>,
}

/// A step's last call.
pub(super) struct Reply<'p> {
    position: usize,
    pub step: &'p Step,
    call: usize,
    report: &'p CallReport,
    pub output: &'p Value,
    /// What it was sent: each value with its name, and as the plan writes it.
    pub sent: Vec<(String, &'p Value, Option<Value>)>,
}

struct Scene<'p> {
    case: &'p Passed,
    replies: Vec<Reply<'p>>,
    masker: Masker,
}

pub(super) fn changes(case: &Passed, replay: &Replay) -> Vec<Change> {
    let scene = Scene::of(case, replay);
    let mut all = Vec::new();
    for (at, reply) in scene.replies.iter().enumerate() {
        let earlier = &scene.replies[..=at];
        let mut own: Vec<_> = scene.of_values(reply, earlier, false);
        own.extend(scene.of_items(reply, earlier).into_iter().chain(scene.of_no_effect(reply, earlier)));
        if own.is_empty() && reply.step.skill.spec().effect == Effect::Read {
            own = scene.of_values(reply, earlier, true);
        }
        own.extend(scene.of_unread_write(reply).into_iter().chain(of_status(reply, own.is_empty())));
        all.extend(own);
    }
    all.sort_by_key(|change| std::cmp::Reverse(change.weight));
    all.truncate(CHANGES);
    all
}

impl Reply<'_> {
    pub fn has_written(&self) -> bool {
        self.step.skill.spec().effect == Effect::Write && self.report.result.is_ok()
    }
}

/// Whether the input says which thing the call is about.
pub(super) fn is_a_key(spec: &SkillSpec, input: &str) -> bool {
    spec.input(input).is_some_and(|input| input.goes_in("path") || input.shape.entity().is_some())
}

impl Kind {
    fn weight(self) -> u32 {
        match self {
            Self::Contradiction => 10,
            Self::Written | Self::NoEffect => 8,
            Self::MissingItem => 6,
            Self::State | Self::Amount => 5,
            Self::Unread => 4,
            Self::Value => 2,
            Self::MissingField | Self::Status => 1,
        }
    }
}

impl<'p> Scene<'p> {
    fn of(case: &'p Passed, replay: &'p Replay) -> Self {
        let (mut masker, mut replies) = (case.plan.masker.clone(), Vec::new());
        for (position, step) in
            case.plan.steps.iter().enumerate().filter(|(_, step)| !step.cleanup && !step.passes_on())
        {
            let Some(call) = case.tape.calls.iter().rposition(|(own, _)| *own == position) else { continue };
            let (spec, report) = (step.skill.spec(), &case.tape.calls[call].1);
            let (output, mut sent) = (report.result.as_ref().unwrap_or(&Value::Null), Vec::new());
            spec.secret_fields.iter().for_each(|name| masker.add_field(name));
            masker.learn(output);
            for (name, value) in replay.inputs.get(&position).into_iter().flatten() {
                masker.learn(&json!({name: value}));
                if spec.is_secret_input(name) {
                    masker.add_all(value);
                    continue;
                }
                let written = step.inputs.iter().find(|(own, _)| own == name).map(|(_, template)| template.written());
                let accepted = if report.result.is_ok() { leaves(value, DEPTH) } else { Vec::new() };
                for (path, leaf) in accepted {
                    let as_written = written.as_ref().and_then(|written| at(written, &path)).cloned();
                    sent.push((path.last().unwrap_or(name).clone(), leaf, as_written));
                }
            }
            replies.extend(spec.abilities.looks_again_for.is_none().then_some(Reply {
                position,
                step,
                call,
                report,
                output,
                sent,
            }));
        }
        Self { case, replies, masker }
    }

    fn is_secret(&self, path: &[String], value: &Value) -> bool {
        path.iter().any(|name| self.masker.is_secret_field(name)) || !self.masker.find(&value.to_string()).is_empty()
    }

    /// The value as a plan writes it, with `${run.id}` where it has this run's id.
    fn literal(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => Template::escape(text).replace(&self.case.tape.run.id, "${run.id}").into(),
            other => other.clone(),
        }
    }

    /// Changes each telling value, and then leaves it out. With `takes_any`, every value that is not generated is telling.
    fn of_values(&self, reply: &Reply, earlier: &[Reply], takes_any: bool) -> Vec<Change> {
        let mut all = Vec::new();
        for (path, value) in
            leaves(reply.output, DEPTH).into_iter().filter(|(path, value)| !self.is_secret(path, value))
        {
            let (name, shape) = (path.last().map_or("", String::as_str), shape_at(reply, &path));
            let is_own = is_of_the_thing_itself(&path);
            if let Some(contradiction) = self.of_contradiction(reply, earlier, &path, value) {
                all.push(contradiction);
                continue;
            }
            let written = sent_as(earlier, name, value, is_own);
            let kind = match value {
                Value::Array(items) if takes_any && is_own && !items.is_empty() => {
                    all.push(emptied(reply, &path));
                    continue;
                }
                Value::Null | Value::Array(_) => continue,
                _ if written.is_some() => Kind::Written,
                _ if !is_own || is_generated(name, value) || shape.is_some_and(|own| own.entity().is_some()) => {
                    continue;
                }
                Value::Number(number) if has_word(name, AMOUNTS) || number.is_f64() => Kind::Amount,
                Value::String(_) | Value::Number(_) if is_a_state(name) => Kind::State,
                Value::String(_) if shape.is_some_and(|own| own.choices().len() > 1) => Kind::State,
                _ if takes_any && all.len() < 8 => Kind::Value,
                _ => continue,
            };
            let (other, field) = (another(value, shape), field_of(&path));
            let before = if kind == Kind::Amount { &earlier[..earlier.len() - 1] } else { &[] };
            let same_before = before
                .iter()
                .rev()
                .filter(|own| at(own.output, &path) == Some(value))
                .find_map(|own| Some(format!("${}{}", own.step.outputs_as.as_ref()?, written_path(&path))));
            let expected = [written.flatten(), Some(self.literal(value)), same_before.map(Value::from)];
            let check = |expected| Assert { field: field.clone(), expected: Some(expected), ..Assert::default() };
            let candidates: Vec<_> = expected.into_iter().flatten().map(check).collect();
            let subject = format!(
                "{} of `{}`",
                field.as_ref().map_or("the output".into(), |field| format!("`{field}`")),
                reply.step.label
            );
            let words = format!("{subject} were {}, and not {}", self.shown(&other), self.shown(value));
            all.push(Change {
                field: field.clone(),
                candidates: candidates.clone(),
                ..changed(reply, kind, words, &path, Some(other))
            });
            // A skill in Rust fails by itself on a response that lacks a field of its type.
            if reply.step.skill.spec().source.is_none() && !path.is_empty() {
                all.push(Change {
                    field,
                    candidates,
                    ..changed(reply, Kind::MissingField, format!("{subject} were missing"), &path, None)
                });
            }
        }
        all
    }

    /// A value that contradicts the write before it may be a bug, so no assert is suggested that would expect it.
    fn of_contradiction(&self, reply: &Reply, earlier: &[Reply], path: &[String], value: &Value) -> Option<Change> {
        let (write, other) = claimed(earlier, path, value).filter(|(_, other)| !self.is_secret(path, other))?;
        let (field, claim, now) = (field_of(path)?, self.shown(other), self.shown(value));
        let (read, write) = (&reply.step.label, &write.step.label);
        let words = format!("`{field}` of `{read}` were {claim}, as `{write}` has it. It is {now}, which may be a bug");
        Some(Change { field: Some(field), ..changed(reply, Kind::Contradiction, words, path, Some(other.clone())) })
    }

    /// Takes out of each list the first item that the plan made or sent.
    fn of_items(&self, reply: &Reply, earlier: &[Reply]) -> Vec<Change> {
        let change = |(path, list): (Vec<String>, &Value)| {
            let items = list.as_array()?;
            let (position, inner, value, written) = items.iter().enumerate().find_map(|(position, item)| {
                let known = |(inner, value): (Vec<String>, _)| {
                    let name = inner.last().or(path.last()).map_or("", String::as_str);
                    let written = made_as(earlier, path.last(), name, value)?;
                    (!self.is_secret(&inner, value)).then_some((position, inner, value, written))
                };
                // A name reads better than an id.
                leaves(item, 1).into_iter().filter_map(known).min_by_key(|(_, _, value, _)| !value.is_string())
            })?;
            let (mut rest, field) = (items.clone(), field_of(&path));
            rest.remove(position);
            let each =
                if inner.is_empty() { field.clone() } else { field_of(&[&path[..], &["*".into()], &inner].concat()) };
            let check = |expected| Assert {
                field: each.clone(),
                op: Some(Op::Contains),
                expected: Some(expected),
                ..Assert::default()
            };
            let list = field.as_ref().map_or("the list".into(), |field| format!("`{field}`"));
            let words = format!("{list} of `{}` lacked the item with {}", reply.step.label, self.shown(value));
            let candidates = written.into_iter().chain([self.literal(value)]).map(check).collect();
            Some(Change { field, candidates, ..changed(reply, Kind::MissingItem, words, &path, Some(rest.into())) })
        };
        leaves(reply.output, 2)
            .into_iter()
            .filter(|(path, _)| !self.is_secret(path, &Value::Null))
            .filter_map(change)
            .collect()
    }

    /// Gives a read, one field at a time, the value that its thing had before the writes.
    fn of_no_effect(&self, read: &Reply, earlier: &[Reply]) -> Vec<Change> {
        let is_of_the_thing = |own: &Reply| match std::ptr::eq(own.step.skill.spec(), read.step.skill.spec()) {
            true => own.sent.iter().map(|(_, value, _)| value).eq(read.sent.iter().map(|(_, value, _)| value)),
            false => read.step.reads.contains(&own.position),
        };
        let is_a_read = read.step.skill.spec().effect == Effect::Read;
        let last_write = if is_a_read { earlier.iter().rposition(Reply::has_written) } else { None };
        let Some(start) = last_write.and_then(|write| earlier[..write].iter().rposition(is_of_the_thing)) else {
            return Vec::new();
        };
        let writes = earlier[start + 1..].iter().filter(|own| own.has_written());
        let writes = Vec::from_iter(writes.map(|own| format!("`{}`", own.step.label))).join(" and ");
        let undone = |(path, value): (Vec<String>, &Value)| {
            let is_telling = is_of_the_thing_itself(&path) && !value.is_array() && !is_generated(path.last()?, value);
            let is_telling = is_telling && claimed(earlier, &path, value).is_none();
            let old = at(earlier[start].output, &path).filter(|old| *old != value && is_telling)?;
            let (field, name) = (field_of(&path), &earlier[start].step.outputs_as);
            let check =
                |op, expected| Assert { field: field.clone(), op, expected: Some(expected), ..Assert::default() };
            // A balance is another on each run, and still moves the same way.
            let moved = match value.as_f64().zip(old.as_f64()) {
                Some((now, before)) if now < before => Op::Lt,
                Some(_) => Op::Gt,
                None => Op::Ne,
            };
            let relative =
                name.as_ref().map(|name| check(Some(moved), format!("${name}{}", written_path(&path)).into()));
            let candidates = [check(None, self.literal(value))].into_iter().chain(relative).collect();
            let words = format!("{writes} had no effect on `{}` of `{}`", field.as_ref()?, read.step.label);
            Some(Change { field, candidates, ..changed(read, Kind::NoEffect, words, &path, Some(old.clone())) })
        };
        leaves(read.output, 2)
            .into_iter()
            .filter(|(path, value)| !self.is_secret(path, value))
            .filter_map(undone)
            .collect()
    }

    /// A write with no read after it, and whose output nothing uses, could as well do nothing. Its own response stays as it is.
    fn of_unread_write(&self, write: &Reply) -> Option<Change> {
        let (skill, later) = (&write.step.skill, &self.case.plan.steps[write.position + 1..]);
        let could_tell = |step: &Step| {
            !step.cleanup
                && (step.skill.spec().effect == Effect::Read
                    || step.expect_error.is_some()
                    || step.reads.contains(&write.position))
        };
        let is_unread = write.has_written() && !skill.logs_in() && !later.iter().any(could_tell);
        let words = format!("`{}` had no effect, because no step reads anything after it", write.step.label);
        is_unread.then(|| with_report(write, Kind::Unread, words, write.report.clone()))
    }

    fn shown(&self, value: &Value) -> String {
        let text = value.to_string().replace(&self.case.tape.run.id, "${run.id}");
        match text.char_indices().nth(SHOWN_CHARS) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }
}

/// A list of things that the plan did not make.
fn emptied(reply: &Reply, path: &[String]) -> Change {
    let field = field_of(path);
    let list = field.as_ref().map_or("the list".into(), |field| format!("`{field}`"));
    let words = format!("{list} of `{}` were empty", reply.step.label);
    let first = field_of(&[path, &["0".into()]].concat());
    let candidates = vec![Assert { field: first, op: Some(Op::Exists), ..Assert::default() }];
    Change { field, candidates, ..changed(reply, Kind::Value, words, path, Some(json!([]))) }
}

/// Another success, or another refusal. The status of a read is tried only where nothing else of it could be.
fn of_status(reply: &Reply, is_alone: bool) -> Option<Change> {
    let (mut report, skill) = (reply.report.clone(), &reply.step.skill);
    let exchange = Arc::make_mut(report.exchanges.iter_mut().rfind(|exchange| !exchange.lookup)?);
    // Only plain HTTP has several statuses for success.
    if exchange.protocol.is_some() && report.result.is_ok() {
        return None;
    }
    let response = exchange.response.as_mut()?;
    let status = response.status;
    response.status = match status {
        200 => 202,
        201..300 => 200,
        400 => 409,
        _ => 400,
    };
    if let Some(name) = &mut response.status_name {
        *name = if response.status == 400 { "INVALID_ARGUMENT" } else { "ALREADY_EXISTS" }.into();
    }
    let (other, is_refused) = (response.status, report.result.is_err());
    if let Err(CallError::Skill(error)) = &mut report.result {
        let ErrorKind::Refused { body, .. } = error.kind() else { return None };
        *error = Error::refused(other, body.clone(), &*error);
    }
    let candidates = vec![Assert { of: Some(Of::Status), expected: Some(status.into()), ..Assert::default() }];
    let words = format!("`{}` answered with the status {other}, and not {status}", reply.step.label);
    let change = Change { candidates, ..with_report(reply, Kind::Status, words, report) };
    // The reason for a refusal is all that its step tests.
    let weight = if is_refused { Kind::State.weight() } else { change.weight };
    (is_refused || !skill.logs_in() && (is_alone || skill.spec().effect == Effect::Write))
        .then_some(Change { weight, ..change })
}

/// Whether the plan sent this value, and how it wrote it. A short value could be there by chance, so it also needs its name,
/// and to stand in the thing itself.
fn sent_as(earlier: &[Reply], name: &str, value: &Value, is_own: bool) -> Option<Option<Value>> {
    let is_distinctive = value.as_str().is_some_and(|text| text.len() > 7);
    let sent =
        earlier.iter().rev().flat_map(|reply| reply.sent.iter().map(move |sent| (reply.step.skill.spec(), sent)));
    let mut found = sent.filter(|(spec, (own, sent, _))| {
        *sent == value
            && !is_a_key(spec, own)
            && spec.effect == Effect::Write
            && (own == name && (is_own || is_distinctive) || is_own && is_distinctive)
    });
    found.next().map(|(_, (.., written))| written.clone())
}

/// Whether an item's value shows that the plan made or sent the item, and how the plan would write that value. `list` is the
/// name of the field that holds the items.
fn made_as(earlier: &[Reply], list: Option<&String>, name: &str, value: &Value) -> Option<Option<Value>> {
    let writes = || earlier.iter().rev().filter(|reply| reply.step.skill.spec().effect == Effect::Write);
    let in_a_list =
        writes().flat_map(|reply| &reply.sent).filter(|(own, ..)| Some(own) == list).find_map(|(_, sent, written)| {
            let position = sent.as_array()?.iter().position(|item| item == value)?;
            Some(written.as_ref().and_then(|written| written.get(position)).cloned())
        });
    let as_a_key = || {
        writes().find_map(|reply| {
            let sources = reply.step.skill.spec().output().sources();
            let is_made = |entity| reply.step.skill.spec().produces(entity);
            let key = sources.iter().find(|own| {
                is_made(own.entity) && own.path.last() == Some(&name) && at(reply.output, &own.path) == Some(value)
            })?;
            // The things of two kinds may have the same number, so the lists of a thing itself count only by what was sent.
            let is_the_main_list = list.is_none_or(|own| ENVELOPES.contains(&own.as_str()) || own == "items");
            let output = reply.step.outputs_as.as_ref()?;
            is_the_main_list.then(|| Some(format!("${output}{}", written_path(&key.path)).into()))
        })
    };
    in_a_list
        .or_else(|| {
            sent_as(earlier, name, value, false).or(if value.is_string() {
                sent_as(earlier, name, value, true)
            } else {
                None
            })
        })
        .or_else(as_a_key)
}

fn shape_at<'p>(reply: &Reply<'p>, path: &[String]) -> Option<Shape<'p>> {
    path.iter().try_fold(reply.step.skill.spec().output(), |shape, name| shape.member(name))
}

/// A wrong value of the same type. Of an enum, it is another of its values, which a check of the type would not notice.
fn another(value: &Value, shape: Option<Shape>) -> Value {
    let choice =
        shape.and_then(|shape| shape.choices().into_iter().map(|choice| choice.value).find(|own| *own != value));
    match value {
        _ if let Some(choice) = choice => choice.clone(),
        Value::Bool(flag) => (!flag).into(),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| json!(number.as_f64().unwrap_or_default() + 1.0), |whole| json!(whole.wrapping_add(1))),
        other => format!("wrong-{}", plain(other).chars().rev().take(3).collect::<String>()).into(),
    }
}

fn with_report(reply: &Reply, kind: Kind, words: String, report: CallReport) -> Change {
    let (field, candidates) = Default::default();
    Change { kind, weight: kind.weight(), step: reply.position, call: reply.call, report, field, words, candidates }
}

/// The response with another value at `path`, or with none. The response's body changes with the output where it has that value,
/// because some checks look at both.
fn changed(reply: &Reply, kind: Kind, words: String, path: &[String], value: Option<Value>) -> Change {
    let mut report = reply.report.clone();
    report.result.iter_mut().for_each(|output| set(output, path, value.clone()));
    let response = report.exchanges.last_mut().and_then(|last| Arc::make_mut(last).response.as_mut());
    if let Some(response) = response.filter(|response| at(&response.body, path) == at(reply.output, path)) {
        let mut body = response.body.to_value();
        set(&mut body, path, value);
        response.body = body.into();
    }
    with_report(reply, kind, words, report)
}

fn set(holder: &mut Value, path: &[String], value: Option<Value>) {
    match (path, value) {
        ([], value) => *holder = value.unwrap_or_default(),
        ([name], None) => drop(holder.as_object_mut().map(|members| members.shift_remove(name))),
        ([name, rest @ ..], value) => {
            holder.get_mut(name).into_iter().for_each(|inner| set(inner, rest, value.clone()))
        }
    }
}
