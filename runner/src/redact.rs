//! The last stop before an event leaves the scheduler: secrets are masked, then large values are cut.

use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::page::Sighting;
use skillflow_registry::{Exchange, Masker};

use crate::{AssertReport, Event};

const VALUE_BYTES: usize = 64 << 10;

pub(crate) fn redact(event: &mut Event, masker: &Masker) {
    match event {
        Event::StepFinished(step) => {
            let texts = step.message.iter_mut().chain(&mut step.warnings).chain([&mut step.log]);
            texts.for_each(|text| masker.mask_text(text));
            std::iter::once(&mut step.inputs).chain(&mut step.output).for_each(|value| redact_value(value, masker));
            step.exchanges.iter_mut().for_each(|exchange| redact_exchange(exchange, masker));
            step.element.iter_mut().for_each(|sighting| redact_sighting(sighting, masker));
        }
        Event::Assert(assert) => redact_assert(assert, masker),
        Event::CaseFinished(case) | Event::AttemptFailed(case) => {
            let texts = case.cause.iter_mut().chain(&mut case.unknown_writes).chain(&mut case.tags);
            texts.for_each(|text| masker.mask_text(text));
            case.pages.iter_mut().for_each(|page| page.mask(masker));
        }
        Event::RunStarted(_)
        | Event::CaseStarted { .. }
        | Event::StepStarted(_)
        | Event::CaseSkipped(_)
        | Event::RunFinished(_) => {}
    }
}

fn redact_assert(assert: &mut AssertReport, masker: &Masker) {
    let names_a_secret = |path: &str| path.split(['.', '[', ']', '"']).any(|name| masker.is_secret_field(name));
    if let Some(difference) = &mut assert.difference {
        let secret = assert.secret || names_a_secret(&difference.path);
        for side in difference.expected.iter_mut().chain(&mut difference.actual) {
            if secret { Masker::mask_all(side) } else { redact_value(side, masker) }
        }
        masker.mask_text(&mut difference.path);
    }
    if assert.op == "expr" {
        let read = assert.actual.iter_mut().filter_map(Value::as_object_mut).flatten();
        read.filter(|(name, _)| names_a_secret(name)).for_each(|(_, value)| Masker::mask_all(value));
    }
    for side in assert.expected.iter_mut().chain(&mut assert.actual) {
        if assert.secret { Masker::mask_all(side) } else { redact_value(side, masker) }
    }
    assert.secret = false;
    std::iter::once(&mut assert.subject).chain(&mut assert.message).for_each(|text| masker.mask_text(text));
    assert.exchanges.iter_mut().for_each(|exchange| redact_exchange(exchange, masker));
}

fn redact_sighting(sighting: &mut Sighting, masker: &Masker) {
    let texts = sighting.locator.texts().into_iter().chain(sighting.neighbours.iter_mut().flatten());
    texts.chain([&mut sighting.path]).for_each(|text| masker.mask_text(text));
    sighting.others.retain(|other| masker.find(other).is_empty());
}

fn redact_exchange(exchange: &mut Arc<Exchange>, masker: &Masker) {
    let exchange = Arc::make_mut(exchange);
    masker.mask_exchange(exchange);
    std::iter::once(&mut exchange.body).chain(exchange.response.as_mut().map(|reply| &mut reply.body)).for_each(cut);
}

fn redact_value(value: &mut Value, masker: &Masker) {
    masker.mask(value);
    cut(value);
}

fn cut(value: &mut Value) {
    let text = value.to_string();
    if text.len() > VALUE_BYTES {
        *value = format!("{}… ({} bytes in all)", &text[..text.floor_char_boundary(VALUE_BYTES)], text.len()).into();
    }
}
