//! The last stop before an event leaves the scheduler: secrets are masked, then large values are cut.

use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::page::Sighting;
use skillflow_registry::{Exchange, Masker};

use crate::{AssertReport, Event, Verdict};

/// The subject of an assert on that header.
const SET_COOKIE: &str = r#"headers["set-cookie"]"#;

const VALUE_BYTES: usize = 64 << 10;
const START_BYTES: usize = 3 * VALUE_BYTES;

/// Masks the secrets in an event, and cuts its large values.
pub fn redact(event: &mut Event, masker: &Masker) {
    match event {
        Event::StepFinished(step) => {
            let texts =
                step.message.iter_mut().chain(&mut step.warnings).chain(&mut step.description).chain([&mut step.log]);
            masker.mask_fields(&mut step.captured);
            step.captured.values_mut().for_each(|value| redact_value(value, masker));
            texts.for_each(|text| masker.mask_text(text));
            std::iter::once(&mut step.inputs).chain(&mut step.output).for_each(|value| redact_value(value, masker));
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
        None => assert.expected.clone().zip(assert.actual.clone()),
    };
    let before = (assert.outcome == Verdict::Failed && assert.op == "eq").then(|| sides(assert)).flatten();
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
    // A schema names secret fields, and has no value of theirs.
    for side in assert.expected.iter_mut().filter(|_| assert.op != "schema").chain(&mut assert.actual) {
        match side {
            Value::String(header) if assert.subject == SET_COOKIE && assert.op != "type" => {
                *header = masker.masked_cookies(header)
            }
            _ if assert.secret && !matches!(assert.op.as_str(), "type" | "length") => Masker::mask_all(side),
            _ => redact_value(side, masker),
        }
    }
    if let Some((before, message)) =
        before.filter(|before| sides(assert).as_ref() != Some(before)).zip(assert.message.as_mut())
    {
        message.extend(how_secrets_differ(&before.0, &before.1).map(|how| format!(": {how}")));
    }
    if let Some(schema) = assert.expected.as_mut().filter(|_| assert.op == "schema") {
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
    masker.mask_exchange(Arc::make_mut(exchange), |body| redact_value(body, masker));
}

fn redact_value(value: &mut Value, masker: &Masker) {
    let cut =
        |text: String, bytes| format!("{}… ({bytes} bytes in all)", &text[..text.floor_char_boundary(VALUE_BYTES)]);
    // Masking megabytes takes long, and only their start is kept.
    if size(value) > 2 * START_BYTES {
        let mut start = start_of(value);
        masker.mask(&mut start);
        // Otherwise masking has shrunk it so much that a secret which was cut in two could come into view.
        if let Some(text) = Some(start.to_string()).filter(|text| text.len() > START_BYTES - VALUE_BYTES) {
            *value = cut(text, value.to_string().len()).into();
            return;
        }
    }
    masker.mask(value);
    let text = value.to_string();
    let bytes = text.len();
    if bytes > VALUE_BYTES {
        *value = cut(text, bytes).into();
    }
}

/// No more than that of its JSON.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 2,
        Value::Object(fields) => fields.iter().map(|(name, field)| name.len() + 3 + size(field)).sum::<usize>() + 2,
        _ => 1,
    }
}

/// Long texts and lists lose their ends. Objects keep every field, as one may say that another is secret.
fn start_of(value: &Value) -> Value {
    let mut taken = 0;
    let has_room = |item: &&Value| {
        let before = taken;
        taken += size(item);
        before < START_BYTES
    };
    match value {
        Value::String(text) => text[..text.floor_char_boundary(START_BYTES)].into(),
        Value::Array(items) => items.iter().take_while(has_room).map(start_of).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), start_of(field))).collect(),
        other => other.clone(),
    }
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
