//! The last stop before an event leaves the scheduler: secrets are masked, then large values are cut.

use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::json::least_size;
use skillflow_registry::page::Sighting;
use skillflow_registry::{Exchange, Masker, SharedValue};

use crate::{AssertReport, Event, Verdict};

/// The subject of an assert on that header.
const SET_COOKIE: &str = r#"headers["set-cookie"]"#;

const VALUE_BYTES: usize = 64 << 10;
/// How much of a large value is masked before it is cut. This is more than is kept, so that a secret that crosses the cut is
/// still found.
pub(crate) const START_BYTES: usize = 3 * VALUE_BYTES;

/// Masks the secrets in an event, and cuts its large values.
pub fn redact(event: &mut Event, masker: &Masker) {
    match event {
        Event::StepFinished(step) => {
            let texts =
                step.message.iter_mut().chain(&mut step.warnings).chain(&mut step.description).chain([&mut step.log]);
            masker.mask_fields(&mut step.captured);
            step.captured.values_mut().for_each(|value| redact_value(value, masker));
            texts.for_each(|text| masker.mask_text(text));
            redact_value(&mut step.inputs, masker);
            step.output.iter_mut().for_each(|output| redact_shared(output, masker));
            step.exchanges.iter_mut().for_each(|exchange| redact_exchange(exchange, masker));
            step.element.iter_mut().for_each(|sighting| redact_sighting(sighting, masker));
        }
        Event::Assert(assert) => redact_assert(assert, masker),
        Event::CaseFinished(case) | Event::AttemptFailed(case) => {
            let texts = case
                .cause
                .iter_mut()
                .chain(&mut case.unknown_writes)
                .chain(&mut case.tags)
                .chain(&mut case.description);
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
    let sides = |assert: &AssertReport| match &assert.difference {
        Some(difference) => difference.expected.clone().zip(difference.actual.clone()),
        None => assert.expected.clone().zip(assert.actual.as_ref().map(SharedValue::to_value)),
    };
    let before = (assert.outcome == Verdict::Failed && assert.op == "eq").then(|| sides(assert)).flatten();
    if let Some(difference) = &mut assert.difference {
        let secret = assert.secret || names_a_secret(&difference.path);
        for side in difference.expected.iter_mut().chain(&mut difference.actual) {
            if secret { Masker::mask_all(side) } else { redact_value(side, masker) }
        }
        masker.mask_text(&mut difference.path);
    }
    let is_secret = assert.secret && !matches!(assert.op.as_str(), "type" | "length");
    if let Some(actual) = assert.actual.as_mut().filter(|own| (is_secret || assert.op == "expr") && is_large(own)) {
        *actual = actual.abridged(START_BYTES);
    }
    if assert.op == "expr" {
        let read = assert.actual.iter_mut().filter_map(|read| read.as_object_mut()).flatten();
        read.filter(|(name, _)| names_a_secret(name)).for_each(|(_, value)| Masker::mask_all(value));
    }
    let is_of_cookies = assert.subject == SET_COOKIE && assert.op != "type";
    let redact_side = |side: &mut SharedValue| match is_of_cookies.then(|| side.as_str()).flatten() {
        Some(header) => *side = Value::from(masker.masked_cookies(header)).into(),
        None if is_secret => Masker::mask_all(side),
        None => redact_shared(side, masker),
    };
    assert.actual.iter_mut().for_each(redact_side);
    // A schema names secret fields, and has no value of theirs.
    if assert.op != "schema"
        && let Some(expected) = &mut assert.expected
    {
        as_shared(expected, redact_side);
    }
    if let Some((before, message)) =
        before.filter(|before| sides(assert).as_ref() != Some(before)).zip(assert.message.as_mut())
    {
        message.extend(how_secrets_differ(&before.0, &before.1).map(|how| format!(": {how}")));
    }
    if assert.op == "schema"
        && let Some(schema) = &mut assert.expected
    {
        let mut text = schema.to_string();
        masker.mask_values(&mut text);
        *schema = text.parse().unwrap_or(text.into());
    }
    assert.secret = false;
    std::iter::once(&mut assert.subject).chain(&mut assert.message).for_each(|text| masker.mask_text(text));
    assert.exchanges.iter_mut().for_each(|exchange| redact_exchange(exchange, masker));
}

/// Both sides are shown as `***`, so this describes their difference without showing either.
fn how_secrets_differ(expected: &Value, actual: &Value) -> Option<String> {
    let (expected, actual) = expected.as_str().zip(actual.as_str())?;
    let [wanted, got] = [expected, actual].map(|text| text.chars().count());
    Some(match () {
        _ if actual.is_empty() => "the actual text is empty".into(),
        _ if expected.trim() == actual.trim() => "only in the spaces at their ends".into(),
        _ if expected.to_lowercase() == actual.to_lowercase() => "only in their capitals".into(),
        _ if actual.contains(expected) => {
            format!("the actual text has the expected one and {} more characters", got - wanted)
        }
        _ if wanted != got => format!("the expected text has {wanted} characters, and the actual one {got}"),
        _ => {
            let differing = expected.chars().zip(actual.chars()).filter(|(one, other)| one != other).count();
            format!("both have {got} characters, and {differing} of them differ")
        }
    })
}

fn redact_sighting(sighting: &mut Sighting, masker: &Masker) {
    let texts = sighting.locator.texts().into_iter().chain(sighting.neighbours.iter_mut().flatten());
    texts.chain([&mut sighting.path]).for_each(|text| masker.mask_text(text));
    sighting.others.retain(|other| masker.find(other).is_empty());
}

fn redact_exchange(exchange: &mut Arc<Exchange>, masker: &Masker) {
    masker.mask_exchange(Arc::make_mut(exchange), |body| redact_shared(body, masker));
}

fn redact_value(value: &mut Value, masker: &Masker) {
    if is_short(value) { masker.mask(value) } else { as_shared(value, |shared| redact_shared(shared, masker)) }
}

fn as_shared(value: &mut Value, change: impl FnOnce(&mut SharedValue)) {
    let mut shared = value.take().into();
    change(&mut shared);
    *value = Value::take(&mut shared);
}

/// Whether it needs no cut, even if each of its bytes is escaped and each of its numbers is of the longest kind.
fn is_short(value: &Value) -> bool {
    least_size(value) * 32 < VALUE_BYTES
}

/// Masking megabytes takes long, and only their start is shown.
fn is_large(value: &SharedValue) -> bool {
    value.is_over(2 * START_BYTES)
}

fn redact_shared(value: &mut SharedValue, masker: &Masker) {
    if is_large(value) {
        let mut start = value.abridged(START_BYTES);
        // If masking shrinks the start so much that too little of it can be shown, the whole value is masked after all.
        if mask_and_cut(&mut start, masker) || !value.is_whole() {
            *value = start;
            return;
        }
    }
    mask_and_cut(value, masker);
}

/// Gives false if the value is only a start, and less of it can be shown than there is room for.
fn mask_and_cut(value: &mut SharedValue, masker: &Masker) -> bool {
    let bytes_in_all = (!value.is_whole()).then(|| value.bytes());
    masker.mask(value);
    if bytes_in_all.is_none() && is_short(value) {
        return true;
    }
    let text = value.to_string();
    // A start may end in a part of a secret, which masking cannot recognise. So its end is never shown.
    let room =
        if bytes_in_all.is_some() { text.len().saturating_sub(VALUE_BYTES).min(VALUE_BYTES) } else { VALUE_BYTES };
    if text.len() > room {
        let shown = &text[..text.floor_char_boundary(room)];
        *value = Value::from(format!("{shown}… ({} bytes in all)", bytes_in_all.unwrap_or(text.len()))).into();
    }
    room == VALUE_BYTES
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_large_value_starts_as_if_all_of_it_had_been_masked() {
        let (mut masker, secret) = (Masker::default(), "s3cret-".repeat(20));
        masker.add_value(&secret);
        let (rows, filler) =
            (vec![json!({"id": 1, "token": "abc", "note": secret}); 3_000], "x".repeat(3 * START_BYTES));
        for mut value in [
            json!({"rows": rows}),
            json!(format!("{}{secret}{filler}", &filler[..VALUE_BYTES - 30])),
            json!([secret.repeat(4_000), filler]),
            json!({"value": filler, "name": "password"}),
        ] {
            let mut whole = value.clone();
            masker.mask(&mut whole);
            redact_value(&mut value, &masker);
            let shown = value.as_str().map_or(value.to_string(), |text| text.split_once('…').unwrap().0.into());
            assert!(whole.to_string().starts_with(&shown) && shown.len() == whole.to_string().len().min(VALUE_BYTES));
        }
    }
}
