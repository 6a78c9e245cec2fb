//! Applies one `[skills.NAME]` table to the skills that it matches.

use http::header::CONTENT_TYPE;
use skillflow_connectors::{Encoding, Endpoint, Place};
use skillflow_registry::{Field, RetryRule, SkillSpec, Success};

use super::links::Link;
use super::settings::FieldSettings;
use super::{Draft, SkillSettings, bodies, fields, streams};
use crate::formula::{Readable, did_you_mean, formula, header_name, uses_input};

/// Corrects the `matched` skills. It returns the links that the table asks for, which are made once every skill is corrected.
pub(super) fn all(
    drafts: &mut [Draft],
    matched: &[usize],
    settings: &SkillSettings,
    key: &str,
) -> Result<Vec<Link>, String> {
    for &at in matched {
        if !settings.declares()
            && let Draft::Endpoint(endpoint) = &mut drafts[at]
        {
            bodies::make_room(endpoint, settings);
        }
    }
    let links = inputs(drafts, matched, settings, key)?;
    for &at in matched {
        if !settings.declares() {
            fields::correct_outputs(drafts[at].spec_mut(), settings, key)?;
        }
        facts(drafts[at].spec_mut(), settings, key)?;
        match &mut drafts[at] {
            Draft::Endpoint(endpoint) => {
                streams::apply(endpoint, settings, key)?;
                request(endpoint, settings, key)?;
            }
            _ if is_a_pattern(key)
                || (settings.headers.is_empty()
                    && settings.stream.is_none()
                    && settings.responses.is_none()
                    && settings.content_type.is_none()
                    && settings.body.is_none()) => {}
            _ => {
                return Err(format!(
                    "`{key}` is no HTTP or OpenAPI skill, so it cannot have `body`, `headers`, `content_type`, `stream` or `responses`"
                ));
            }
        }
    }
    Ok(links)
}

fn is_a_pattern(key: &str) -> bool {
    key.contains(['*', '?'])
}

fn inputs(drafts: &mut [Draft], matched: &[usize], settings: &SkillSettings, key: &str) -> Result<Vec<Link>, String> {
    let (mut links, is_pattern) = (Vec::new(), is_a_pattern(key));
    for (name, written) in &settings.inputs {
        let key = format!("{key}.inputs.{name}");
        let input = FieldSettings::read(written, &key)?;
        let has_it = |at: &usize| fields::has_input(drafts[*at].spec(), name);
        // A pattern with only a `type` corrects the skills that have the input, if there are any.
        let is_new = match is_pattern {
            true => input.kind.is_some() && (input.place.is_some() || !matched.iter().any(has_it)),
            false => settings.declares() || input.kind.is_some() || input.place.is_some(),
        };
        let can_take_it = |at: &usize| match &drafts[*at] {
            Draft::Endpoint(own) if is_pattern => !input.needs_a_body() || own.may_have_a_body(),
            _ => !is_pattern,
        };
        let holders: Vec<_> = matched.iter().copied().filter(|at| has_it(at) || is_new && can_take_it(at)).collect();
        if holders.is_empty() && !matched.is_empty() {
            let near =
                did_you_mean(name, matched.iter().flat_map(|&at| drafts[at].spec().inputs()).map(|input| input.name));
            return Err(format!(
                "`{key}` is no input of the skill{}",
                if near.is_empty() { "; to add it, give it a `type`" } else { &near }
            ));
        }
        for at in holders {
            let is_added = !fields::has_input(drafts[at].spec(), name);
            fields::correct_input(&mut drafts[at], name, &input, &key)?;
            if is_pattern && is_added && input.required.is_none() {
                fields::set_required(&mut drafts[at].spec_mut().inputs, name, false);
            }
            links.extend(Link::of(at, name, &input, &key));
        }
    }
    Ok(links)
}

fn facts(spec: &mut SkillSpec, settings: &SkillSettings, key: &str) -> Result<(), String> {
    let set = |own: &mut Option<String>, given: &Option<String>| {
        *own = given.clone().or(own.take()).filter(|name| !name.is_empty());
    };
    set(&mut spec.group, &settings.group);
    set(&mut spec.cleanup, &settings.cleanup);
    if let Some(description) = &settings.description {
        spec.description.clone_from(description);
    }
    spec.phrases.extend(settings.phrases.clone());
    spec.aliases.extend(settings.aliases.clone());
    spec.secret_fields.extend(settings.secret.clone());
    spec.effect = settings.effect.unwrap_or(spec.effect);
    spec.idempotent = settings.idempotent.unwrap_or(spec.idempotent);
    spec.timeout = settings.timeout.map(|time| time.0).or(spec.timeout);
    if let Some(retry) = &settings.retry {
        if !(300..600).contains(&retry.on.status) || retry.on.message.as_deref() == Some("") {
            return Err(format!(
                "`{key}.retry.on` needs a `status` from 300 to 599, and a `message` that is not empty"
            ));
        }
        spec.retry = Some(RetryRule {
            status: retry.on.status,
            message: retry.on.message.clone(),
            within: retry.within.map(|time| time.0),
        });
    }
    if let Some(paging) = &settings.paging {
        paging.mistake().map_or(Ok(()), |mistake| Err(format!("`{key}.paging` {mistake}")))?;
        spec.paging = Some(paging.clone());
    }
    if let Some(success) = &settings.success {
        let only = if success.len() == 1 { success.iter().next() } else { None };
        let (field, expected) =
            only.ok_or_else(|| format!("`{key}.success` takes one field and its value, as in {{ state = \"done\" }}"))?;
        spec.success = Some(Success { field: field.clone(), expected: expected.clone() });
    }
    Ok(())
}

fn request(endpoint: &mut Endpoint, settings: &SkillSettings, key: &str) -> Result<(), String> {
    endpoint.replies.strictness = settings.responses.unwrap_or(endpoint.replies.strictness);
    let fields = endpoint.spec.inputs();
    let inputs: Vec<_> = fields.iter().map(|input| input.name).collect();
    for (name, written) in &settings.headers {
        let key = format!("{key}.headers.{name}");
        let name = header_name(name, &key)?;
        if name == CONTENT_TYPE {
            return Err(format!("`{key}` would only label the body; set `content_type`, which also encodes it so"));
        }
        endpoint.headers.retain(|(other, _)| *other != name);
        endpoint.headers.push((name, formula(written, &key, Readable { inputs: &inputs, request: true }, "")?));
    }
    let is_a_read = !endpoint.may_have_a_body();
    match &mut endpoint.body {
        Some(body) => {
            body.media_type = settings.content_type.clone().unwrap_or(body.media_type.clone());
            if let Some(written) = &settings.body {
                let is_json_text = written.as_str().is_some_and(|text| text.trim_start().starts_with(['{', '[']));
                if is_json_text && Encoding::of(&body.media_type) == Encoding::Json {
                    return Err(format!(
                        "`{key}.body` would be sent as one JSON string; write it as a table or a list"
                    ));
                }
                body.template = Some(formula(
                    written,
                    &format!("{key}.body"),
                    Readable { inputs: &inputs, request: false },
                    &body.media_type,
                )?);
            }
        }
        // A pattern passes over the reads that it matches.
        None if key.contains(['*', '?']) && is_a_read => {}
        None if settings.content_type.is_some() || settings.body.is_some() => {
            return Err(format!("`{key}` has a `body` or a `content_type`, but its request has no body"));
        }
        None => {}
    }
    let mut corrected = fields.iter().filter(|input| settings.inputs.contains_key(input.name));
    corrected.try_for_each(|input| check_place(endpoint, input, settings, &format!("{key}.inputs.{}", input.name)))
}

/// An input that goes nowhere would let a plan test something other than it says.
fn check_place(endpoint: &Endpoint, input: &Field, settings: &SkillSettings, key: &str) -> Result<(), String> {
    let (name, schema) = (input.name, input.shape.schema());
    let in_header = settings.headers.values().any(|written| uses_input(written, name));
    let in_stream = settings.stream.as_ref().is_some_and(|stream| stream.reads(name));
    let in_body = in_stream || settings.body.iter().any(|written| uses_input(written, name));
    let is_variable = |document: &String| {
        let variable = schema["x-name"].as_str().unwrap_or(name);
        let mut rests = document.split('$').skip(1).filter_map(|rest| rest.strip_prefix(variable));
        rests.any(|rest| rest.trim_start().starts_with(':'))
    };
    let unsent = |cause: &str| format!("`{key}` would never be sent: {cause}");
    Err(match endpoint.place(input) {
        // A token would end up in an access log.
        Place::Query | Place::Body if in_header && schema.get("x-in").is_none() => {
            format!("a header reads `{key}`; give it in = \"template\" to send it only there, or else its other place")
        }
        Place::Path if !input.required && !endpoint.spec.defaults.contains_key(name) => {
            format!("`{key}` is in the path, so it cannot be optional; give it a `default`")
        }
        Place::Body if endpoint.graphql.as_ref().is_some_and(|document| !is_variable(document)) => {
            unsent(&format!("`graphql` declares no variable `${name}`"))
        }
        Place::Template if (settings.declares() || settings.body.is_some()) && !in_body && !in_header => {
            unsent(&format!("`body` and `headers` do not read `$inputs.{name}`"))
        }
        Place::Body | Place::WholeBody if settings.body.is_some() => {
            unsent("`body` is the whole body, so remove its `in`")
        }
        Place::Body | Place::WholeBody if endpoint.body.is_none() => unsent("the request has no body"),
        Place::Path if !endpoint.has_slot(input) => unsent("the path has no place for it"),
        _ => return Ok(()),
    })
}
