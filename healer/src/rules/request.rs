//! A refusal that names what the request lacks.

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde_json::Value;
use skillflow_project::outline;
use skillflow_registry::{Change, EVERY_ROUTE, Exchange, Move, Reply, plain};

use super::{Diagnosis, Proposal, RENAMING, Scene, mentions};
use crate::Kind;
use crate::names::{Likeness, Subject, is_a_variant, last, parent, words};
use crate::refusal::{self, QUOTED, UNKNOWN, WANTS, said};

const SWITCHES: [&str; 8] = ["skip", "bypass", "force", "ignore", "override", "disable", "unsafe", "unchecked"];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Body,
    Query,
    Header,
}

/// Pointers for the body, and names for the rest.
fn sent(exchange: &Exchange) -> Vec<(Place, String)> {
    let names = |encoded: &str| {
        url::form_urlencoded::parse(encoded.as_bytes()).map(|(name, _)| name.into_owned()).collect::<Vec<_>>()
    };
    let body: Vec<_> = match &*exchange.body {
        Value::String(form) => names(form).iter().map(|name| format!("/{name}")).collect(),
        json => outline(json).into_keys().filter(|pointer| !["", "*"].contains(&last(pointer))).collect(),
    };
    let query = names(exchange.url.split_once('?').map_or("", |(_, query)| query));
    let headers = exchange
        .headers
        .keys()
        .filter(|name| !["content-type", "accept", "cookie"].contains(&name.as_str()))
        .cloned()
        .collect();
    [(Place::Body, body), (Place::Query, query), (Place::Header, headers)]
        .into_iter()
        .flat_map(|(place, all)| all.into_iter().map(move |name| (place, name)))
        .collect()
}

/// Of a name such as `lines.0.sku`.
fn pointer(name: &str) -> String {
    name.split('.').map(|own| format!("/{}", if own.parse::<usize>().is_ok() { "*" } else { own })).collect()
}

pub(crate) fn sends(exchange: &Exchange, name: &str) -> bool {
    sent(exchange).iter().any(|(_, own)| own == name)
}

pub(super) fn diagnose(scene: &Scene, exchange: &Exchange, reply: &Reply, diagnosis: &mut Diagnosis) {
    let (sent, subject, mut text) = (sent(exchange), Subject::of_route(&exchange.route), said(&reply.body));
    let logged = sent.iter().flat_map(|(_, name)| scene.logged(last(name))).filter(|line| RENAMING.is_match(line));
    text.extend(logged.map(|line| format!(" {line}")));
    if !WANTS.is_match(&text) && !RENAMING.is_match(&text) {
        return;
    }
    let is_sent = |name: &str| {
        sent.iter().any(|(place, own)| last(own) == name || *place == Place::Header && own.eq_ignore_ascii_case(name))
    };
    // One that passing requests had is another field, and no new name.
    let was_sent =
        |name: &str| scene.passed(exchange).is_some_and(|passed| passed.sent.iter().any(|own| last(own) == name));
    let wanted = refusal::wanted(&text, |name| !is_sent(name) && !was_sent(name));

    let reason = format!("the service answers {}: {}", reply.status, said(&reply.body));
    let proposal =
        |route: &str, change, confidence| Proposal::new(scene.failure.service(), route, change, confidence, &reason);
    let target = |(place, from): &(Place, String), name: &str| match place {
        Place::Body if name.contains('.') => pointer(name),
        Place::Body => format!("{}/{name}", parent(from)),
        _ => name.to_owned(),
    };
    let rename = |own: &(Place, String), name: &str, confidence| {
        let names = Move::new(&own.1, target(own, name));
        match own.0 {
            Place::Body => proposal(&exchange.route, Change::Body(names), confidence),
            Place::Query => proposal(&exchange.route, Change::Query(names), confidence),
            Place::Header if scene.accepted.iter().any(|other| sends(other, &own.1)) => {
                proposal(&exchange.route, Change::Header(names), confidence)
            }
            Place::Header => proposal(EVERY_ROUTE, Change::Header(names), confidence),
        }
    };
    let says_header = text.to_lowercase().contains("header") || text.contains("请求头");
    let named: Vec<_> =
        sent.iter().filter(|(_, own)| mentions(&text.to_lowercase(), &last(own).to_lowercase())).collect();
    for name in &wanted {
        let is_a_header = says_header || name.to_lowercase().starts_with("x-");
        let likeness = |own: &(Place, String)| match own.0 {
            _ if (own.0 == Place::Header) != is_a_header => Likeness::None,
            Place::Body if last(&own.1) == name.rsplit('.').next().unwrap_or_default() => Likeness::Same,
            Place::Body if target(own, name).starts_with(&format!("{}/", own.1)) => Likeness::None,
            _ => subject.likeness(&own.1, &target(own, name)),
        };
        let best = sent.iter().map(likeness).max().unwrap_or(Likeness::None);
        let alike: Vec<_> = sent.iter().filter(|own| best > Likeness::None && likeness(own) == best).collect();
        let spec_default = scene.failure.step.and_then(|step| {
            scene.plan.steps[step.id.index].skill.spec().input(name)?.shape.keyword("default").cloned()
        });
        let default = refusal::stated_default(&text, name, &wanted)
            .map(|text| text.parse().unwrap_or(Value::from(text)))
            .or(spec_default);
        // Some frameworks give the name that a field has in their code.
        let respelt = |own| {
            let spellings = [name.to_snake_case(), name.to_lower_camel_case()].into_iter();
            let is_worth_a_try =
                |other: &String| name.starts_with(char::is_uppercase) && !is_a_header && !is_sent(other);
            spellings.filter(is_worth_a_try).map(|other| rename(own, &other, 0.75).guessed()).collect::<Vec<_>>()
        };
        match (&alike[..], &named[..], default) {
            ([only], ..) if best.is_enough() => {
                diagnosis.proposals.push(rename(only, name, best.confidence()));
                diagnosis.proposals.extend(respelt(only));
            }
            (_, [only], None) if wanted.len() == 1 && (UNKNOWN.is_match(&text) || RENAMING.is_match(&text)) => {
                diagnosis.proposals.push(rename(only, name, 0.85))
            }
            (.., Some(value)) => {
                // A service in trouble may offer a switch to get past its own check.
                let is_a_switch = value == true || words(name).iter().any(|word| SWITCHES.contains(&word.as_str()));
                let change = match *exchange.body {
                    _ if is_a_header => Change::HeaderDefault { name: name.to_string(), value: plain(&value) },
                    Value::Object(_) | Value::String(_) if !text.contains("query") => {
                        Change::BodyDefault { field: pointer(name), value }
                    }
                    _ => Change::QueryDefault { name: name.to_string(), value: plain(&value) },
                };
                let one = Proposal { is_one_of_several: wanted.len() > 1, ..proposal(&exchange.route, change, 0.85) };
                if is_a_switch {
                    diagnosis.choices.push((name.to_string(), one))
                } else {
                    diagnosis.proposals.push(one)
                }
            }
            // The service asks for it, so a live run can bear out more than a response's name could.
            ([only], ..) if is_a_variant(last(&only.1), last(&target(only, name))) && !subject.is_a_holder(name) => {
                diagnosis.proposals.push(rename(only, name, 0.75).guessed());
                diagnosis.proposals.extend(respelt(only));
                diagnosis.choices.push((last(&only.1).to_owned(), rename(only, name, 0.5)));
            }
            _ if wanted.len() == 1
                && (alike.is_empty() || subject.has(name))
                && exchange.body.is_object()
                && words(name).len() == 1
                && subject.is_a_holder(name) =>
            {
                diagnosis
                    .proposals
                    .push(proposal(&exchange.route, Change::Body(Move::new("", format!("/{name}"))), 0.75).guessed());
            }
            ([], ..) if wanted.len() == 1 => {
                if diagnosis.kind == Kind::Undecided && scene.passed(exchange).is_some() {
                    diagnosis.kind = Kind::Drift;
                }
                diagnosis.evidence.push(format!("the request lacks `{name}`, and nothing says what it should be"));
            }
            _ => diagnosis.choices.extend(alike.iter().map(|own| (last(&own.1).to_owned(), rename(own, name, 0.5)))),
        }
    }
    diagnosis.proposals.sort_by(|one, other| other.confidence.total_cmp(&one.confidence));
    // A service that refuses unknown names would also refuse a wrong guess.
    if let ([only], true) = (&named[..], wanted.is_empty() && UNKNOWN.is_match(&text)) {
        let recased = [last(&only.1).to_lower_camel_case(), last(&only.1).to_snake_case()]
            .into_iter()
            .filter(|name| !is_sent(name));
        diagnosis.proposals.extend(recased.map(|name| rename(only, &name, 0.75).guessed()));
    }
}

/// A service that passes over an old name refuses nothing, and only a later value is wrong. A bug looks the same, so even
/// with a changelog a person must choose.
pub(super) fn passed_over(scene: &Scene, diagnosis: &mut Diagnosis) {
    for step in scene.failure.recording.steps().filter(|step| !step.id.cleanup) {
        let Some((service, exchange)) = step.id.service.as_ref().zip(step.exchanges.last()) else { continue };
        for (place, old) in sent(exchange).into_iter().filter(|(place, _)| *place != Place::Header) {
            for line in scene.logged(last(&old)) {
                let renamed = RENAMING.find(line).filter(|verb| mentions(&line[..verb.start()], last(&old)));
                let Some(new) = renamed.and_then(|verb| QUOTED.captures(&line[verb.end()..])) else { continue };
                let change = match place {
                    Place::Body => Change::Body(Move::new(&old, format!("{}/{}", parent(&old), &new[1]))),
                    _ => Change::Query(Move::new(&old, &new[1])),
                };
                let (route, name) = (&exchange.route, format!("{}.{}", step.id.skill, &new[1]));
                let reason = format!("{route} may pass over `{}`, as the changelog says: {}", last(&old), line.trim());
                diagnosis.choices.push((name, Proposal::new(service, route, change, 0.5, reason).guessed()));
            }
        }
    }
}
