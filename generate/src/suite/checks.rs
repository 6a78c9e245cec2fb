//! The asserts of a generated plan. Each says in its source whether it follows from the plan, is documented, or was only
//! observed.

use serde_json::Value;
use skillflow_plan::{Assert, ExpectError, FromMatrix, Of, Op, Source, SourceKind, Sources};
use skillflow_registry::EACH_ITEM;

use super::flow::Flow;
use super::operations::Operation;
use crate::fields::{ENVELOPES, field_of, is_a_state, is_of_the_thing_itself, leaves};

pub(super) const WRITTEN: &str = "the plan wrote it";
pub(super) const MADE: &str = "the plan made it";
pub(super) const REPORTED: &str = "the response to the action said so";
pub(super) const DOCUMENTED: &str = "it is documented";
pub(super) const OBSERVED: &str = "it was only observed in a trial run, and is not documented";
pub(super) const USUAL: &str = "it is usual for such a request, and is not documented";

pub(super) fn because(key: &str, reason: &str) -> Sources {
    let source = if [OBSERVED, USUAL].contains(&reason) { SourceKind::CommonSense } else { SourceKind::ContextBased };
    [(key.to_owned(), Source { source, quote: None, reason: reason.into() })].into()
}

pub(super) fn reason_of(assert: &Assert) -> &str {
    assert.sources.get("expected").map_or("", |source| &source.reason)
}

pub(super) fn refusal(status: Value) -> Option<FromMatrix<ExpectError>> {
    serde_json::from_value(serde_json::json!({"status": status})).ok()
}

impl<'o> Flow<'o> {
    pub fn expect(&mut self, step: usize, field: Option<String>, op: Option<Op>, expected: Value, reason: &str) {
        let step = Some(self.steps[step].name().to_owned());
        if self.asserts.iter().all(|own| (&own.step, &own.field, own.of) != (&step, &field, None)) {
            self.asserts.push(Assert {
                step,
                field,
                op,
                expected: Some(expected),
                sources: because("expected", reason),
                ..Assert::default()
            });
        }
    }

    /// The success that the skill declares, or else that it was accepted.
    pub fn expect_success(&mut self, step: usize) {
        match &self.steps[step].operation.spec.success {
            Some(success) => self.expect(step, Some(success.field.clone()), None, success.expected.clone(), DOCUMENTED),
            None => {
                let (step, expected) = (Some(self.steps[step].name().to_owned()), Some(300.into()));
                self.asserts.push(Assert {
                    step,
                    of: Some(Of::Status),
                    op: Some(Op::Lt),
                    expected,
                    ..Assert::default()
                });
            }
        }
    }

    /// Compares each value that the step `write` sent with the field of that name in the output of `read`.
    pub fn expect_as_sent(&mut self, write: usize, read: usize) {
        let (write, output) = (self.steps[write].clone(), self.steps[read].operation.spec.output());
        let spec = write.operation.spec;
        // A file's name and text say what to upload, and are no fields of the thing.
        let is_a_file = |name: &str| spec.input(name).is_some_and(|input| input.shape.keyword("x-file").is_some());
        for (name, sent) in write
            .step
            .inputs()
            .filter(|(name, _)| !spec.has_in_its_path(name) && !spec.is_secret_input(name) && !is_a_file(name))
        {
            let is_comparable = |value: &Value| {
                !value.is_array()
                    && !value.as_str().is_some_and(|text| text.starts_with('$') && !text.starts_with("$random"))
            };
            for (inner, value) in leaves(sent, 2).into_iter().filter(|(_, value)| is_comparable(value)) {
                let path = [vec![name.to_owned()], inner].concat();
                let is_declared = |path: &Vec<String>| {
                    output.fields().iter().any(|field| field.name == path[0])
                        && path.iter().try_fold(output, |shape, name| shape.member(name)).is_some()
                };
                let in_envelopes = ENVELOPES.map(|name| [vec![name.to_owned()], path.clone()].concat());
                if let Some(path) = [path].into_iter().chain(in_envelopes).find(is_declared) {
                    self.expect(read, field_of(&path), None, value.clone(), WRITTEN);
                }
            }
        }
    }

    /// A read of the thing must give the state that the action on it has reported.
    pub fn expect_as_reported(&mut self, action: usize, read: usize) {
        let (action, reader) = (self.steps[action].clone(), self.steps[read].operation);
        let (reported, output) = (action.operation.spec.output(), reader.spec.output());
        let keys = output.sources();
        let gives_the_thing = |key: &&skillflow_registry::Source| {
            is_of_the_thing_itself(&key.path) && action.operation.spec.path_to(key.entity).as_ref() == Some(&key.path)
        };
        let Some((_, envelope)) = keys.iter().find(gives_the_thing).and_then(|key| key.path.split_last()) else {
            return;
        };
        let [reported, output] = [reported, output].map(|shape| {
            envelope.iter().try_fold(shape, |own, name| own.member(name)).map(|own| own.fields()).unwrap_or_default()
        });
        for state in
            output.iter().filter(|field| is_a_state(field.name) && reported.iter().any(|own| own.name == field.name))
        {
            let path = [envelope, &[state.name]].concat();
            self.expect(read, field_of(&path), None, action.reference(&path), REPORTED);
        }
    }

    /// A list must hold the thing that the step `made` made, and a read of one thing must give that one.
    pub fn expect_the_thing(&mut self, made: usize, read: usize) {
        let (made, reader): (_, &Operation) = (self.steps[made].clone(), self.steps[read].operation);
        let sources = reader.spec.output().sources();
        let found = sources.iter().find_map(|source| {
            let key = made.operation.spec.path_to(source.entity)?;
            made.operation.produces().any(|own| own == source.entity).then_some((source, key))
        });
        if let Some((source, key)) =
            found.filter(|(source, _)| source.path.iter().filter(|own| **own == EACH_ITEM).count() < 2)
        {
            self.expect(
                read,
                field_of(&source.path),
                source.is_listed().then_some(Op::Contains),
                made.reference(&key),
                MADE,
            );
        }
    }

    /// After its removal, a read of the thing must be refused.
    pub fn expect_gone(&mut self, read: usize) {
        let added = &mut self.steps[read];
        let reason = if added.operation.spec.refusals.contains(&404) { DOCUMENTED } else { USUAL };
        (added.step.expect_error, added.step.sources) = (refusal(404.into()), because("expect_error", reason));
    }
}
