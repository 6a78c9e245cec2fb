//! Values in the configuration that are worked out for each request. They are written as in a plan.

use std::sync::Arc;

use http::HeaderName;
use regex::Regex;
use serde_json::{Map, Number, Value};
use skillflow_registry::{Formula, REQUEST_FIELDS, Spellings, frames_a_request, nearest};
use skillflow_validator::{Scope, Template};

use crate::markup::Markup;

/// What a formula may read beside `vars`.
#[derive(Clone, Copy)]
pub(crate) struct Readable<'a> {
    pub inputs: &'a [&'a str],
    pub request: bool,
}

/// A name, and the field of it that is read.
type Read<'a> = (&'a str, Option<&'a str>);

/// Whether the value, as written, uses the input.
pub(crate) fn uses_input(written: &Value, input: &str) -> bool {
    let is_it = |(name, field): &Read| *name == "inputs" && field.is_none_or(|field| field == input);
    Template::of(written).is_ok_and(|template| template.reads().iter().any(is_it))
}

/// Whether a reference or an expression in `text` reads the variable.
pub(crate) fn reads_variable(text: &str, name: &str) -> bool {
    Regex::new(&format!(r"\bvars\W{{1,3}}{}\b", regex::escape(name))).is_ok_and(|reference| reference.is_match(text))
}

/// `media_type` is that of the body which the formula makes, and empty for a header.
pub(crate) fn formula(written: &Value, key: &str, readable: Readable, media_type: &str) -> Result<Formula, String> {
    let template = Template::of(written).map_err(|mistake| format!("in `{key}`: {mistake}"))?;
    for (name, field) in template.reads() {
        let known = match name {
            "vars" => continue,
            "inputs" => readable.inputs,
            "request" if readable.request => &REQUEST_FIELDS,
            _ => {
                let names = if readable.request { "`inputs`, `vars` and `request`" } else { "`inputs` and `vars`" };
                return Err(format!("`{key}` has a reference to something other than {names}; write $$ for a plain $"));
            }
        };
        if let Some(field) = field.filter(|field| !known.contains(field)) {
            return Err(format!(
                "`{key}` reads `{name}.{field}`, which does not exist{}",
                did_you_mean(field, known.iter().copied())
            ));
        }
    }
    let markup = Markup::of(media_type);
    Ok(Arc::new(move |values, spellings| {
        let (values, mut text) = (Values(values, spellings), String::new());
        let whole = resolve(&template, &values)?;
        let (Template::Text(pieces), Some(markup), Some(_)) = (&template, markup, &whole) else {
            return Ok(whole.unwrap_or_default());
        };
        for piece in pieces {
            let value = spellings.plain(&piece.resolve(&values)?);
            text += &if matches!(piece, Template::Literal(_)) { value } else { markup.escaped(&value, &text)? };
        }
        Ok(text.into())
    }))
}

pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

pub(crate) fn header_name(name: &str, key: &str) -> Result<HeaderName, String> {
    if frames_a_request(name) && !key.starts_with("services.") {
        return Err(format!("`{key}` would decide where the request goes or ends; remove it"));
    }
    HeaderName::try_from(name).map_err(|_| forbidden(key))
}

pub(crate) fn forbidden(key: &str) -> String {
    format!("`{key}` holds a line break or another forbidden character")
}

struct Values<'a>(&'a Map<String, Value>, &'a Spellings);

impl Scope for Values<'_> {
    fn get(&self, name: &str) -> Result<&Value, String> {
        self.0.get(name).ok_or_else(|| format!("there is no `{name}`"))
    }

    fn spell(&self, number: &Number) -> Result<String, String> {
        Ok(self.1.plain(&number.clone().into()))
    }
}

/// A field that only passes on optional inputs is left out with them.
fn resolve(template: &Template, values: &Values) -> Result<Option<Value>, String> {
    let is_absent = |(name, field): &Read| field.is_some_and(|field| values.0[*name].get(field).is_none());
    let has_no_input = || {
        let inputs: Vec<_> = template.reads().into_iter().filter(|(name, _)| *name == "inputs").collect();
        !inputs.is_empty() && inputs.iter().all(is_absent)
    };
    match template {
        Template::Reference { .. } | Template::Text(_) if has_no_input() => Ok(None),
        Template::List(items) => {
            items.iter().filter_map(|item| resolve(item, values).transpose()).collect::<Result<_, _>>().map(Some)
        }
        Template::Object(fields) => {
            let field = |(name, field): &(String, _)| {
                Some(resolve(field, values).transpose()?.map(|value| (name.clone(), value)))
            };
            fields.iter().filter_map(field).collect::<Result<_, _>>().map(Some)
        }
        _ => template.resolve(values).map(Some),
    }
}
