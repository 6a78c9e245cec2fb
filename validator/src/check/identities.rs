//! A step's `as`, which names an identity of the project or one that the plan defines.

use std::collections::BTreeMap;

use serde_json::Value;
use skillflow_plan::keys_of;

use super::Checker;
use super::names::Head;
use super::object::Object;
use super::values::Site;
use crate::diagnostic::{Place, suggest};
use crate::{Code, Headers, PlanIdentity, Template};

const AUTHORIZATION: &str = "authorization";

/// The identities of one service, by their names.
pub type Identities = BTreeMap<String, IdentityFacts>;

pub struct IdentityFacts {
    /// The headers, query parameters and cookies by which an input would say that somebody else calls.
    pub overridden_by: Vec<String>,
    pub is_guest: bool,
}

impl<'a> Checker<'a> {
    /// Gives the identity's name, and its credentials if the plan defines them.
    pub(super) fn identity(
        &mut self,
        head: &Head<'a>,
        (inputs, headers): (&[(String, Template)], &Headers),
        site: &mut Site<'a>,
    ) -> Option<(String, Option<PlanIdentity>)> {
        let (name, spec) = (head.object.text("as", self.findings)?, head.spec()?);
        let configured = spec.service.as_ref().and_then(|service| self.validator.identities.get(service));
        let (part, has_requests) =
            (self.plan_of(head.part), head.skill?.sends_requests() || spec.abilities.takes_identity);
        let root = self.parts[part].root.clone();
        let defined = root.get("identities").and_then(Value::as_object);
        let written = if has_requests { defined.and_then(|all| all.get(name)) } else { None };
        let given = inputs.iter().filter(|(_, value)| !value.written().is_null()).map(|(input, _)| input.as_str());
        let by_inputs = head.skill?.parameters_set_by(&given.collect::<Vec<_>>());
        let overriding = |facts: &IdentityFacts| overridden(facts, &by_inputs, headers);
        let (message, help) = match (written, configured.and_then(|all| all.get(name)), &spec.service) {
            (Some(_), Some(_), _) => (
                format!("both the plan and skillflow.toml have an identity `{name}`"),
                "give the plan's another name".into(),
            ),
            (Some(written), ..) => {
                let own = self.plan_identity(written, root.place("identities").join(name), site)?;
                let overridden_by =
                    own.headers.0.iter().map(|(name, _)| name.clone()).chain([AUTHORIZATION.into()]).collect();
                let is_guest = own.templates().next().is_none();
                match overriding(&IdentityFacts { overridden_by, is_guest }) {
                    // A sub-plan's user is not the plan's user of the same name, and has other cookies.
                    None => return Some((format!("{}{name}", self.parts[part].prefix), Some(own))),
                    Some(fault) => fault,
                }
            }
            (_, Some(facts), _) => match overriding(facts) {
                None => return Some((name.to_owned(), None)),
                Some(fault) => fault,
            },
            (.., Some(service)) if configured.is_some() || defined.is_some() && has_requests => {
                let of_plan = defined.into_iter().flat_map(|all| all.keys());
                let known: Vec<_> = configured.into_iter().flat_map(Identities::keys).chain(of_plan).collect();
                unknown(name, service, &known)
            }
            _ => (format!("`{}` calls no configured service, so it has no identity", spec.name), "remove `as`".into()),
        };
        self.findings.add(Code::UnknownIdentity, &head.object.place("as"), message, help);
        None
    }

    /// Its references are read by each step that acts as it, so those steps wait for what they name.
    fn plan_identity(&mut self, written: &'a Value, place: Place, site: &mut Site<'a>) -> Option<PlanIdentity> {
        let identity =
            Object::open(written, place, "an identity", keys_of::<skillflow_plan::Identity>(), self.findings)?;
        let names = identity.get("headers").and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
        names.filter(|name| !says_where(name)).for_each(|name| self.masker.add_field(name));
        let headers = self.headers(&identity, site);
        let mut parts = Vec::from_iter(identity.get("bearer").map(|token| ("bearer", token, identity.place("bearer"))));
        if let Some(basic) = identity.get("basic") {
            let basic = Object::open(
                basic,
                identity.place("basic"),
                "`basic`",
                keys_of::<skillflow_plan::Basic>(),
                self.findings,
            )?;
            for key in ["username", "password"] {
                parts.push((key, basic.require(key, "\"…\"", self.findings)?, basic.place(key)));
            }
        }
        let has_the_header = headers.0.iter().any(|(name, _)| name.eq_ignore_ascii_case(AUTHORIZATION));
        if parts.len() > 2 || has_the_header && !parts.is_empty() {
            self.findings.add(Code::BadValue, &identity.at, "this sets `Authorization` in two ways", "keep one");
        }
        let part = |(key, value, place): (&str, _, _)| (key.to_owned(), self.header_value(key, value, &place, site));
        Some(PlanIdentity { headers, authorization: parts.into_iter().map(part).collect() })
    }

    /// An identity that no step acts as means that an `as` was forgotten, so the test is about the wrong user.
    pub(super) fn refuse_unused_identities(&mut self) {
        for part in (0..self.parts.len()).filter(|&part| self.parts[part].round.is_none()).collect::<Vec<_>>() {
            let root = self.parts[part].root.clone();
            for (name, _) in root.entries("identities", self.findings) {
                let acts_as_it = |head: &Head| {
                    self.plan_of(head.part) == part && head.object.get("as").is_some_and(|own| own == name)
                };
                let has_it = |value: &Value| {
                    value == name || value.as_object().is_some_and(|row| row.values().any(|cell| cell == name))
                };
                let is_in_the_matrix = self.picks.iter().any(|pick| pick.axis.values.iter().any(has_it));
                if !self.heads.iter().any(acts_as_it) && !is_in_the_matrix {
                    let help = format!("add \"as\": \"{name}\" to its steps, or remove it");
                    self.findings.add(
                        Code::UnknownIdentity,
                        &root.place("identities").key(name),
                        format!("no step acts as `{name}`"),
                        help,
                    );
                }
            }
        }
    }
}

/// Gives a message and its help if the step's own inputs or headers would replace the identity's credentials.
fn overridden(facts: &IdentityFacts, set_by_inputs: &[String], headers: &Headers) -> Option<(String, String)> {
    let by_header = headers.0.iter().map(|(own, _)| own).find(|own| own.eq_ignore_ascii_case(AUTHORIZATION));
    let by_input = set_by_inputs.iter().find(|own| facts.overridden_by.iter().any(|one| one.eq_ignore_ascii_case(own)));
    let own = if facts.is_guest { by_input } else { by_input.or(by_header) }?;
    Some((
        format!("the step sets `{own}` itself, so `as` would not decide who calls"),
        "remove `as`, or that input or header".into(),
    ))
}

/// Gives the message and its help for a name that is none of the `known` identities.
fn unknown(name: &str, service: &str, known: &[&String]) -> (String, String) {
    if known.is_empty() {
        let help = format!("add [services.{service}.identities.{name}] to skillflow.toml, or `identities` to the plan");
        return (format!("the service `{service}` has no identities"), help);
    }
    (format!("the service `{service}` has no identity `{name}`"), suggest(name, known))
}

/// Whether a header of an identity only gives its tenant or its preferences. All the others are credentials.
fn says_where(header: &str) -> bool {
    let name = header.to_lowercase();
    name.ends_with("-id")
        || ["tenant", "org", "workspace", "project", "accept", "agent", "role", "version"]
            .iter()
            .any(|word| name.contains(word))
}
