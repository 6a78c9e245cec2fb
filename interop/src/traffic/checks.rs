//! Proposes checks on what a recorded response would have in any run.

use std::collections::HashMap;

use serde_json::Value;
use skillflow_registry::{is_in, is_secret_name};

use super::exchange::Reply;
use crate::draft::{Body, Request};
use crate::term::Term;

const MOST_FIELDS: usize = 12;
const STATE_FIELDS: &str = "status state success ok";

/// The thing that a response or a body is about, inside any envelope such as `{"data": …}`.
pub(super) fn content(value: &Value, term: Term) -> (&Value, Term) {
    let fields = value.as_object().into_iter().flatten();
    let inner = Vec::from_iter(fields.filter(|(name, own)| {
        own.is_object() && (is_in("data result", name) || value.as_object().is_some_and(|all| all.len() == 1))
    }));
    match inner[..] {
        [(name, inner)] if value.get("id").is_none() => (inner, term.field(name.as_str())),
        _ => (value, term),
    }
}

/// What the session has sent: for each name and recorded value, the term that the replay sends.
#[derive(Default)]
pub(super) struct Sent(HashMap<(String, Value), Term>);

impl Sent {
    pub fn note(&mut self, recorded: &Value, request: &Request) {
        let body = match &request.body {
            Body::Json(body) => body.clone(),
            Body::Form(fields) => Term::object(fields.clone()),
            _ => return,
        };
        let (recorded, body) = content(recorded, body);
        for (name, value) in
            recorded.as_object().into_iter().flatten().filter(|(_, own)| !own.is_object() && !own.is_array())
        {
            self.0.insert((name.clone(), value.clone()), body.clone().field(name.as_str()));
        }
    }

    pub fn checks(&self, step: usize, request: &Request, reply: &Reply) -> Vec<Term> {
        // The replay has no cache, so it gets the content again.
        let status = if reply.status == 304 { 200 } else { reply.status };
        let mut checks = vec![Term::status(step).same(status)];
        if reply.status >= 300 {
            return checks;
        }
        let Ok(body) = serde_json::from_str::<Value>(&reply.body) else { return checks };
        let (thing, term) = content(&body, Term::output(step));
        // What other users and earlier runs have made is not the same in each run.
        let is_its_own = !request.is_a_read() || request.path.last().is_some_and(|last| !last.steps().is_empty());
        for (name, value) in thing.as_object().into_iter().flatten().filter(|(name, _)| !is_secret_name(name)) {
            let field = term.clone().field(name.as_str());
            checks.extend(match self.0.get(&(name.clone(), value.clone())) {
                Some(sent) if is_its_own => Some(field.same(sent.clone())),
                _ if is_its_own && is_in(STATE_FIELDS, name) && !value.is_object() && !value.is_array() => {
                    Some(field.same(value.clone()))
                }
                _ if name == "id" => Some(term.clone().has("id")),
                _ if value.is_array() && !is_its_own => Some(field.is_of_type("array")),
                _ => None,
            });
        }
        checks.extend(thing.is_array().then(|| term.is_of_type("array")));
        checks.truncate(MOST_FIELDS);
        checks
    }
}
