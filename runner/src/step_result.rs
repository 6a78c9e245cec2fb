//! What a step gave, and what the service sent before the skill or an adapter changed it.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillflow_registry::{
    Asked, Exchange, Paging, Reply, SharedValue, Unfinished, folded, formats, main_list, plain, unfinished_lists,
};
use skillflow_validator::{Of, Pages, Path, Step, difference, even_null};

use crate::event::millis;

/// How deep in an envelope the thing that a Rust skill returns is looked for.
const ENVELOPE_LEVELS: usize = 3;

/// What a step gave for one item, or for its only call.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StepResult {
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub item: Option<Value>,
    /// Kept only for a write, to tell whether clean-up would repeat it.
    pub inputs: Map<String, Value>,
    pub output: SharedValue,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub captured: Map<String, Value>,
    pub duration: Duration,
    pub exchanges: Vec<Arc<Exchange>>,
}

/// An answer with the step that gave it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'s> {
    pub step: &'s Step,
    pub answer: &'s StepResult,
}

pub(crate) fn is_matched(path: &Path, root: &Value) -> bool {
    path.find(root).is_some_and(|found| path.has_a_match(&found))
}

impl StepResult {
    /// The skill's own requests that were answered, the last one first.
    pub fn answered(&self) -> impl Iterator<Item = &Exchange> {
        self.exchanges.iter().rev().map(|one| &**one).filter(|one| !one.lookup && one.response.is_some())
    }

    /// The answer with its output parsed. A `for_each` keeps large outputs as text, and this parsed copy is freed after use.
    pub fn unpacked(&self) -> Cow<'_, Self> {
        match self.item {
            Some(_) => Cow::Owned(Self { output: self.output.unpacked(), ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    /// Whether any response set a cookie, including a redirect that was followed.
    pub fn has_set_a_cookie(&self) -> bool {
        self.answered().filter_map(|one| one.response.as_ref()).any(|reply| reply.headers.contains_key("set-cookie"))
    }

    pub fn last_reply(&self) -> Option<&Reply> {
        self.answered().next()?.response.as_ref()
    }

    /// The messages in the output, if they are only the start of a stream.
    pub fn messages_cut_short(&self) -> Option<&Value> {
        if self.last_reply()?.is_cut_short { self.output.get("messages") } else { None }
    }

    /// The responses to the last request, and to the earlier ones of its route, which are the list's other pages.
    fn pages(&self) -> impl Iterator<Item = &Reply> {
        let route = self.answered().next().map(|last| &last.route);
        let of_the_route =
            self.answered().filter(move |one| Some(&one.route) == route).filter_map(|one| one.response.as_ref());
        of_the_route.enumerate().filter(|(at, reply)| *at == 0 || reply.status < 300).map(|(_, reply)| reply)
    }

    /// The text of the response, if that was XML or a form and the output was read from it.
    pub fn text_behind_output(&self) -> Option<&Value> {
        let reply = self.last_reply()?;
        let is_data = formats::is_data(reply.headers.get("content-type")?);
        (is_data && reply.body.is_string() && self.output.is_object()).then(|| &*reply.body)
    }

    pub fn part(&self, of: Of) -> Option<Cow<'_, Value>> {
        Some(match of {
            Of::Output => Cow::Borrowed(&self.output),
            Of::Status => Cow::Owned(self.last_reply()?.status.into()),
            Of::Headers => Cow::Owned(json!(self.answered().next()?.adapted_headers())),
            Of::DurationMs => Cow::Owned(millis(self.duration).into()),
        })
    }
}

impl<'s> Source<'s> {
    /// Whether Rust code made the output, so that it may have dropped fields of the response or filled some in.
    fn is_converted(&self) -> bool {
        self.step.skill.spec().source.is_some()
    }

    /// Whether the output was made from the responses, so that an assert may need to look at those too.
    pub fn may_differ_from_its_replies(&self) -> bool {
        self.is_converted() || self.is_adapted() || self.answer.text_behind_output().is_some()
    }

    fn is_adapted(&self) -> bool {
        self.answer.answered().any(|one| !one.adapted.is_empty())
    }

    /// Whether the output only describes a response that was not text.
    pub fn is_about_bytes(&self) -> bool {
        let (output, body) = (&self.answer.output, self.answer.last_reply().map(|reply| &reply.body));
        output.as_object().is_some_and(|fields| fields.keys().eq(["size", "sha256", "base64"]))
            && body.is_some_and(|body| body != output)
    }

    /// Where `path` would look in the responses, if the output differs from them.
    pub fn bodies_as_they_came(&self, path: &Path) -> Vec<&'s Value> {
        if !self.is_adapted() && !self.is_converted() {
            return Vec::new();
        }
        let bodies = self.answer.pages().map(|reply| &*reply.body);
        if self.is_converted() && !path.searches_everywhere() {
            bodies.map(|body| origin(&self.answer.output, body, 0).unwrap_or(body)).collect()
        } else {
            bodies.collect()
        }
    }

    /// Whether the output has `found` at `path` only because the skill's type has an `Option` or a default there.
    pub fn has_filled_in(&self, path: &Path, found: &Value) -> bool {
        let found = match found {
            Value::Array(matches) if !path.is_singular() => matches.as_slice(),
            one => std::slice::from_ref(one),
        };
        let lacks_it = |body: SharedValue| {
            let Some((name, holders)) = origin(&self.answer.output, &body, 0).and_then(|own| path.last_name(own))
            else {
                return false;
            };
            let mut names = holders.iter().filter_map(|holder| holder.as_object()).flat_map(|fields| fields.keys());
            !holders.is_empty() && !names.any(|own| folded(own) == folded(name))
        };
        self.is_converted()
            && found.iter().all(is_a_default)
            && self.answer.answered().next().and_then(Exchange::adapted_body).is_some_and(lacks_it)
    }

    /// The lists in the output that are one page of several, each with the sign of that.
    pub fn unfinished_lists(&self) -> Vec<(&'s Value, String)> {
        let (output, paging) = (&*self.answer.output, &self.step.skill.spec().paging_or_guess());
        if self.step.passes_on() || self.step.pages.is_none() && self.asked_for_a_later_page(paging) {
            return Vec::new();
        }
        let at = |path: &[String]| path.iter().try_fold(output, |value, name| value.get(name));
        let last = self.answer.answered().next();
        let headers = last.and_then(Exchange::adapted_headers).unwrap_or_default();
        let (body, paging_of_output) =
            if self.is_converted() { (last.and_then(Exchange::adapted_body), None) } else { (None, Some(paging)) };
        let main = main_list(output, paging_of_output).and_then(|path| at(&path));
        let asked = Asked { paging, size: self.page_size(), has_joined_pages: self.answer.pages().nth(1).is_some() };
        let in_output = |list: Unfinished| {
            let items = if list.is_main && self.is_converted() { main } else { at(&list.path) };
            let is_settled = self.step.pages == Some(Pages::First) || list.is_main && self.step.pages.is_some();
            if is_settled { None } else { Some((items?, list.sign)) }
        };
        unfinished_lists(body.as_deref().unwrap_or(output), &headers, &asked)
            .into_iter()
            .filter_map(in_output)
            .collect()
    }

    /// The value of the request's parameter for the size of a page, such as `limit`, or else that parameter's default.
    pub fn page_size(&self) -> Option<u64> {
        let is_a_size = |name: &str| {
            let words = ["limit", "size", "perpage", "first", "top", "take", "maxresults", "rows"];
            ["count", "max"].contains(&name) || words.iter().any(|word| folded(name).ends_with(word))
        };
        let mut sent = self.answer.answered().take(1).flat_map(parameters).filter(|(name, _)| is_a_size(name));
        let mut inputs = self.step.skill.spec().inputs().into_iter().filter(|input| is_a_size(input.name));
        sent.find_map(|(_, value)| value.parse().ok())
            .or_else(|| inputs.find_map(|input| input.shape.keyword("default")?.as_u64()))
    }

    /// A step that asks for page 3 is a test of that page, and never of the whole list.
    fn asked_for_a_later_page(&self, Paging { cursor, offset, page, .. }: &Paging) -> bool {
        self.answer.answered().last().into_iter().flat_map(parameters).any(|(name, value)| {
            let (is, number) = (|own: &Option<String>| own.as_deref() == Some(name), value.parse::<u64>().ok());
            // `after=2027-01-01` filters by a date, and is no cursor.
            let is_a_date = chrono::NaiveDate::parse_and_remainder(&value, "%Y-%m-%d").is_ok();
            is(page) && number > Some(1)
                || is(offset) && number > Some(0)
                || is(cursor) && !is_a_date && !["", "0", "*", "null"].contains(&value.as_str())
        })
    }
}

/// The names and values in a request's query, in its JSON body, or among its GraphQL variables.
fn parameters(request: &Exchange) -> impl Iterator<Item = (&str, String)> {
    let query = request.url.split(['?', '&']).filter_map(|pair| pair.split_once('='));
    let fields = [&*request.body, &request.body["variables"]].into_iter().filter_map(Value::as_object).flatten();
    query.map(|(name, value)| (name, value.to_owned())).chain(fields.map(|(name, value)| (name.as_str(), plain(value))))
}

fn is_a_default(value: &Value) -> bool {
    [json!(null), json!(false), json!(0), json!(0.0), json!(""), json!([]), json!({})].contains(value)
}

/// Finds the part of a response that a Rust skill read `output` from: the body itself, or a value in its envelope.
fn origin<'v>(output: &Value, body: &'v Value, level: usize) -> Option<&'v Value> {
    let is_it = match (output, body) {
        (Value::Array(own), Value::Array(items)) => {
            own.first().is_none_or(|own| items.iter().any(|item| shares_a_field(own, item)))
        }
        _ => shares_a_field(output, body),
    };
    if is_it {
        Some(body)
    } else if level < ENVELOPE_LEVELS {
        body.as_object()?.values().find_map(|field| origin(output, field, level + 1))
    } else {
        None
    }
}

fn shares_a_field(output: &Value, body: &Value) -> bool {
    let is_shared = |(name, own): (&String, &Value)| {
        body.get(name).is_some_and(|other| match own {
            Value::Object(_) => shares_a_field(own, other),
            Value::Array(_) => other.is_array(),
            _ => !own.is_null() && difference(own, other).is_none(),
        })
    };
    output.as_object().is_some_and(|fields| fields.iter().any(is_shared))
}
