//! Writes flows as the workflows of an Arazzo 1.0 document.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use skillflow_plan::{Capture, Op};

use super::flow::{Call, Check, Flow, Subject};
use super::holes::Hole;
use super::losses::Losses;
use super::paths::{Hop, is_singular, json_path};
use super::sources::Sources;
use crate::arazzo::FRESH_VALUE;

struct Writer<'w> {
    flow: &'w Flow,
    inputs: Map<String, Value>,
    /// For each call, the outputs that later steps read.
    outputs: BTreeMap<usize, Map<String, Value>>,
    /// The call that is being written.
    current: usize,
}

/// `$response.body#/items/0/id`.
fn in_body(hops: &[Hop]) -> Option<String> {
    let key = |hop: &Hop| match hop {
        Hop::Name(name) if !name.contains(|own: char| own.is_whitespace() || "(){}=!<>&|".contains(own)) => {
            Some(format!("/{}", name.replace('~', "~0").replace('/', "~1")))
        }
        Hop::Index(at @ 0..) => Some(format!("/{at}")),
        _ => None,
    };
    Some(format!(
        "$response.body{}{}",
        if hops.is_empty() { "" } else { "#" },
        hops.iter().map(key).collect::<Option<String>>()?
    ))
}

pub(super) fn workflow(id: &str, flow: &Flow, sources: &mut Sources, losses: &mut Losses) -> Result<Value, String> {
    let (mut writer, mut steps) =
        (Writer { flow, inputs: Map::new(), outputs: BTreeMap::new(), current: 0 }, Vec::new());
    for (at, call) in flow.calls.iter().enumerate() {
        writer.current = at;
        let mut step = writer.request(call).map_err(|fault| format!("in the step `{}`, {fault}", call.id))?;
        let (key, operation) = sources.operation(call, &step);
        step.shift_insert(1, key.into(), operation.into());
        let mut criteria = Vec::new();
        for check in call.checks.iter().rev() {
            match writer.criterion(check) {
                Some(criterion) => criteria.push(criterion),
                None => losses.check(&check.label, "Arazzo has no criterion that means the same"),
            }
        }
        // What a poll waits for stays the last.
        criteria.insert(0, json!({"condition": status_condition(call)}));
        step.insert("successCriteria".into(), criteria.into());
        let retry = |(count, pause): (u128, u128)| json!([{"name": "poll", "type": "retry", "retryAfter": pause as f64 / 1000.0, "retryLimit": count as u64}]);
        step.extend(call.poll.map(|poll| ("onFailure".to_owned(), retry(poll))));
        steps.push(step);
    }
    writer.outputs.into_iter().for_each(|(at, outputs)| drop(steps[at].insert("outputs".into(), outputs.into())));
    let mut workflow = json!({"workflowId": id, "summary": flow.name});
    if !writer.inputs.is_empty() {
        workflow["inputs"] =
            json!({"type": "object", "required": Vec::from_iter(writer.inputs.keys()), "properties": writer.inputs});
    }
    workflow["steps"] = steps.into();
    Ok(workflow)
}

fn status_condition(call: &Call) -> String {
    let one = |status: &String| match status.contains('x') {
        true => format!(
            "$statusCode >= {} && $statusCode <= {}",
            status.replace('x', "0").trim_start_matches("00"),
            status.replace('x', "9")
        ),
        false => format!("$statusCode == {status}"),
    };
    match &call.statuses[..] {
        [only] => one(only),
        several => Vec::from_iter(several.iter().map(|own| format!("({})", one(own)))).join(" || "),
    }
}

/// The place, the name and the value of everything that the call sends in its path, its query and its headers.
fn sent_values(call: &Call) -> Result<Vec<(&'static str, String, String)>, String> {
    let (path, query) = call.url.split_once('?').unwrap_or((&call.url, ""));
    let segments = call.route.split('/').zip(path.strip_prefix(&call.base_url).unwrap_or_default().split('/'));
    let mut sent = Vec::new();
    for (slot, value) in segments.filter(|(slot, _)| slot.contains('{')) {
        let name = slot
            .strip_prefix('{')
            .and_then(|own| own.strip_suffix('}'))
            .filter(|own| !own.contains('{'))
            .ok_or("a segment of its path has several parts")?;
        sent.push((
            "path",
            name.to_owned(),
            percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned(),
        ));
    }
    sent.extend(
        url::form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| ("query", name.into_owned(), value.into_owned())),
    );
    sent.extend(
        call.headers
            .iter()
            .filter(|(name, _)| !name.eq_ignore_ascii_case("content-type"))
            .map(|(name, value)| ("header", name.clone(), value.clone())),
    );
    Ok(sent)
}

impl Writer<'_> {
    fn hole(&mut self, at: usize) -> Option<String> {
        let hole = &self.flow.holes.0[at];
        let (name, source) = match hole {
            Hole::Input(name) => (name.clone(), json!({"type": "string", "format": "password"})),
            Hole::Fresh(name) => {
                let kind = if hole.is_text() == Some(true) { "string" } else { "integer" };
                (
                    name.replace('.', "_"),
                    json!({"type": kind, "description": "Give a new value in each run.", FRESH_VALUE: format!("${name}")}),
                )
            }
            Hole::Field(_, hops, _) => (format!("value{at}"), in_body(hops)?.into()),
            Hole::Captured(_, Capture { header: Some(name), regex: None, .. }) => {
                (format!("value{at}"), format!("$response.header.{name}").into())
            }
            Hole::Captured(..) => return None,
        };
        Some(match hole.call() {
            Some(call) if call == self.current => source.as_str()?.to_owned(),
            Some(call) => {
                self.outputs.entry(call).or_default().insert(name.clone(), source);
                format!("$steps.{}.outputs.{name}", self.flow.calls[call].id)
            }
            None => {
                self.inputs.insert(name.clone(), source);
                format!("$inputs.{name}")
            }
        })
    }

    fn value(&mut self, value: &Value) -> Result<Value, String> {
        Ok(match value {
            Value::String(text) if crate::arazzo::reads_as_an_expression(text) => {
                return Err("Arazzo would read one of its texts as an expression".into());
            }
            Value::String(text) => {
                let holes = self.flow.holes.within(text).into_iter().map(|at| Some((at, self.hole(at)?)));
                let holes = holes
                    .collect::<Option<BTreeMap<_, _>>>()
                    .ok_or("it sends a value that a pattern or a cookie gives")?;
                let whole = self.flow.holes.whole(text).map(|at| holes[&at].clone());
                whole
                    .unwrap_or_else(|| self.flow.holes.write(text, str::to_owned, |at| format!("{{{}}}", holes[&at])))
                    .into()
            }
            Value::Array(items) => items.iter().map(|own| self.value(own)).collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                fields.iter().map(|(name, own)| Ok((name.clone(), self.value(own)?))).collect::<Result<_, String>>()?
            }
            scalar => scalar.clone(),
        })
    }

    fn request(&mut self, call: &Call) -> Result<Map<String, Value>, String> {
        let mut parameters = self.parameters(call)?;
        if let Some((user, password)) = &call.basic {
            parameters.push(self.basic_authorization(user, password)?);
        }
        let payload = call.body.as_ref().map(|body| match body.parse() {
            Ok(json) if call.has_json() => json,
            _ if call.has_a_form() => url::form_urlencoded::parse(body.as_bytes())
                .map(|(name, value)| (name.into_owned(), value.into_owned()))
                .collect(),
            _ => body.as_str().into(),
        });
        let mut step = Map::from_iter([("stepId".to_owned(), call.id.as_str().into())]);
        step.extend(
            call.is_cleanup.then(|| {
                ("description".to_owned(), "A clean-up step. It only runs if the steps before it pass.".into())
            }),
        );
        step.extend((!parameters.is_empty()).then(|| ("parameters".to_owned(), parameters.into())));
        if let Some(payload) = payload {
            step.insert(
                "requestBody".into(),
                json!({"contentType": call.content_type(), "payload": self.value(&payload)?}),
            );
        }
        Ok(step)
    }

    /// The step's parameters. A name that is sent more than once gets the list of its values.
    fn parameters(&mut self, call: &Call) -> Result<Vec<Value>, String> {
        let mut parameters: Vec<Value> = Vec::new();
        for (place, name, value) in sent_values(call)? {
            let value = self.value(&value.into())?;
            match parameters
                .iter_mut()
                .find(|own| own["name"] == name && own["in"] == place)
                .map(|own| &mut own["value"])
            {
                Some(Value::Array(earlier)) => earlier.push(value),
                Some(earlier) => *earlier = json!([earlier.take(), value]),
                None => parameters.push(json!({"name": name, "in": place, "value": value})),
            }
        }
        Ok(parameters)
    }

    /// The header of Basic authentication. Arazzo has no Base64, so the encoded text is an input of the workflow.
    fn basic_authorization(&mut self, user: &str, password: &str) -> Result<Value, String> {
        let holes = &self.flow.holes;
        if holes.within(&format!("{user}{password}")).iter().any(|at| !matches!(holes.0[*at], Hole::Input(_))) {
            return Err("Arazzo cannot encode the user and the password that the run makes".into());
        }
        let user = holes.write(user, str::to_owned, |at| at.to_string());
        let name = crate::names::identifier(&format!("basic {user}"), "basic");
        self.inputs.insert(
            name.clone(),
            json!({"type": "string", "format": "password", "description": "The Base64 of user:password."}),
        );
        Ok(json!({"name": "Authorization", "in": "header", "value": format!("Basic {{$inputs.{name}}}")}))
    }

    fn criterion(&mut self, check: &Check) -> Option<Value> {
        let is_plain = |value: &Value| self.flow.holes.within(&value.to_string()).is_empty();
        let found = |hops: &[Hop]| {
            Some(json_path(hops, Value::to_string))
                .filter(|own| is_plain(&own.as_str().into()))
                .map(|path| json!({"context": "$response.body", "condition": path, "type": "jsonpath"}))
        };
        let (subject, is_text) = match (&check.subject, check.op) {
            (Subject::Body(hops, _), Op::Exists) => return found(hops),
            (Subject::Body(hops, is_text), Op::Contains)
                if is_singular(hops) && (*is_text == Some(false) || check.expected.is_number()) =>
            {
                return found(&[&hops[..], &[Hop::Where(Vec::new(), check.expected.clone())]].concat());
            }
            (Subject::Body(hops, is_text), _) => (in_body(hops)?, *is_text),
            (Subject::Header(name), _) => (format!("$response.header.{name}"), Some(true)),
            (Subject::Text, _) => ("$response.body".to_owned(), Some(true)),
            (Subject::Status, _) => ("$statusCode".to_owned(), Some(false)),
            (Subject::Duration, _) => return None,
        };
        let choices = match &check.expected {
            Value::Array(choices) if check.op == Op::OneOf => choices.clone(),
            single => vec![single.clone()],
        };
        let escaped = |choice: &Value| if is_plain(choice) { choice.as_str().map(regex::escape) } else { None };
        let texts = choices.iter().map(escaped).collect::<Option<Vec<_>>>().map(|own| own.join("|"));
        // A simple condition would ignore capitals.
        let pattern = match (check.op, texts) {
            (Op::Eq | Op::OneOf, Some(texts)) => Some(format!("^({texts})$")),
            (Op::StartsWith, Some(text)) => Some(format!("^{text}")),
            (Op::EndsWith, Some(text)) => Some(format!("{text}$")),
            (Op::Contains, Some(text)) if is_text == Some(true) => Some(text),
            (Op::Matches, Some(_)) => check.expected.as_str().map(str::to_owned),
            _ => None,
        };
        if let Some(pattern) = pattern {
            return Some(json!({"context": subject, "condition": pattern, "type": "regex"}));
        }
        self.simple_criterion(check, &subject, &choices)
    }

    /// A criterion of the type `simple`, which holds if the comparison with any of the `choices` does.
    fn simple_criterion(&mut self, check: &Check, subject: &str, choices: &[Value]) -> Option<Value> {
        let operators = [
            (Op::Eq, "=="),
            (Op::OneOf, "=="),
            (Op::Ne, "!="),
            (Op::Exists, "!="),
            (Op::Lt, "<"),
            (Op::Le, "<="),
            (Op::Gt, ">"),
            (Op::Ge, ">="),
        ];
        let operator = operators.into_iter().find(|(own, _)| *own == check.op)?.1;
        let comparison = |value: &Value| {
            let literal = match value {
                Value::String(text) if let Some(at) = self.flow.holes.whole(text) => self.hole(at)?,
                Value::String(text) if check.op == Op::Ne && self.flow.holes.within(text).is_empty() => {
                    format!("'{}'", text.replace('\'', "''"))
                }
                Value::String(_) | Value::Array(_) | Value::Object(_) => return None,
                scalar => scalar.to_string(),
            };
            let is_there =
                if check.op == Op::Ne && !value.is_null() { format!("{subject} != null && ") } else { String::new() };
            Some(format!("{is_there}{subject} {operator} {literal}"))
        };
        Some(json!({"condition": choices.iter().map(comparison).collect::<Option<Vec<_>>>()?.join(" || ")}))
    }
}
