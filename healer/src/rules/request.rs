//! Diagnoses a refusal that names a field, a parameter or a header which the request lacks.

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde_json::Value;
use skillflow_project::outline;
use skillflow_registry::{Change, EVERY_ROUTE, Exchange, Move, Reply, plain};

use super::{Diagnosis, Proposal, Scene};
use crate::Kind;
use crate::changelog::RENAMING;
use crate::names::{Likeness, Subject, is_a_variant, last, mentions, parent, words};
use crate::refusal::{self, QUOTED, UNKNOWN, WANTS, said};

/// Words in the name of an input that would turn off one of the service's checks.
const SWITCHES: [&str; 8] = ["skip", "bypass", "force", "ignore", "override", "disable", "unsafe", "unchecked"];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Body,
    Query,
    Header,
}

/// A part of a request: a JSON Pointer into its body, or the name of a parameter or a header.
type Sent = (Place, String);

fn sent(exchange: &Exchange) -> Vec<Sent> {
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

/// Turns a name such as `lines.0.sku` into `/lines/*/sku`.
fn pointer(name: &str) -> String {
    name.split('.').map(|own| format!("/{}", if own.parse::<usize>().is_ok() { "*" } else { own })).collect()
}

pub(crate) fn sends(exchange: &Exchange, name: &str) -> bool {
    sent(exchange).iter().any(|(_, own)| own == name)
}

/// Where a part of the request would be under the name that the service asks for.
fn target((place, from): &Sent, name: &str) -> String {
    match place {
        Place::Body if name.contains('.') => pointer(name),
        Place::Body => format!("{}/{name}", parent(from)),
        _ => name.to_owned(),
    }
}

/// A refused request, and what the service says about it.
struct Complaint<'c> {
    scene: &'c Scene<'c>,
    exchange: &'c Exchange,
    subject: Subject,
    sent: Vec<Sent>,
    /// The words of the refusal, and of the changelog's renames of anything that was sent.
    text: String,
    /// The reason that each proposal gives.
    reason: String,
}

pub(super) fn diagnose(scene: &Scene, exchange: &Exchange, reply: &Reply, diagnosis: &mut Diagnosis) {
    let (sent, mut text) = (sent(exchange), said(&reply.body));
    let reason = format!("the service answers {}: {text}", reply.status);
    let logged = sent.iter().flat_map(|(_, name)| scene.logged(last(name))).filter(|line| RENAMING.is_match(line));
    text.extend(logged.map(|line| format!(" {line}")));
    if !WANTS.is_match(&text) && !RENAMING.is_match(&text) {
        return;
    }
    let complaint = Complaint { scene, exchange, subject: Subject::of_route(&exchange.route), sent, text, reason };
    // A name that passing requests had belongs to another field, so it cannot be a new name.
    let was_sent =
        |name: &str| scene.passed(exchange).is_some_and(|passed| passed.sent.iter().any(|own| last(own) == name));
    let wanted = refusal::wanted(&complaint.text, |name| !complaint.is_sent(name) && !was_sent(name));
    for name in &wanted {
        complaint.supply(name, &wanted, diagnosis);
    }
    diagnosis.proposals.sort_by(|one, other| other.confidence.total_cmp(&one.confidence));
    // Guessing another letter case is safe here, because a service that refuses unknown names also refuses a wrong guess.
    if let [only] = complaint.named()[..]
        && wanted.is_empty()
        && UNKNOWN.is_match(&complaint.text)
    {
        let recased = [last(&only.1).to_lower_camel_case(), last(&only.1).to_snake_case()];
        diagnosis.proposals.extend(complaint.guessed_renames(only, recased));
    }
}

impl Complaint<'_> {
    /// Looks for a way to send `name`, which is one of the `wanted` names.
    fn supply(&self, name: &str, wanted: &[&str], diagnosis: &mut Diagnosis) {
        let ((best, alike), is_alone) = (self.most_alike(name), wanted.len() == 1);
        let objects_to_a_name = UNKNOWN.is_match(&self.text) || RENAMING.is_match(&self.text);
        let is_an_envelope = self.exchange.body.is_object() && words(name).len() == 1 && self.subject.is_a_holder(name);
        match (&alike[..], &self.named()[..], self.default_of(name, wanted)) {
            ([only], ..) if best.is_enough() => {
                diagnosis.proposals.push(self.rename(only, name, best.confidence()));
                diagnosis.proposals.extend(self.respellings(only, name));
            }
            (_, [only], None) if is_alone && objects_to_a_name => {
                diagnosis.proposals.push(self.rename(only, name, 0.85))
            }
            (.., Some(value)) => {
                // A broken service may offer a switch that turns off its own check, and only a person may choose that.
                let is_a_switch = value == true || words(name).iter().any(|word| SWITCHES.contains(&word.as_str()));
                let proposal = Proposal { is_one_of_several: !is_alone, ..self.adding(name, value) };
                if is_a_switch {
                    diagnosis.choices.push((name.to_owned(), proposal));
                } else {
                    diagnosis.proposals.push(proposal);
                }
            }
            // The service itself asks for the name, so a live run can confirm a looser match than in a response.
            ([only], ..)
                if is_a_variant(last(&only.1), last(&target(only, name))) && !self.subject.is_a_holder(name) =>
            {
                diagnosis.proposals.push(self.rename(only, name, 0.75).guessed());
                diagnosis.proposals.extend(self.respellings(only, name));
                diagnosis.choices.push((last(&only.1).to_owned(), self.rename(only, name, 0.5)));
            }
            _ if is_alone && is_an_envelope && (alike.is_empty() || self.subject.has(name)) => {
                let wrap = Change::Body(Move::new("", format!("/{name}")));
                diagnosis.proposals.push(self.proposal(&self.exchange.route, wrap, 0.75).guessed());
            }
            ([], ..) if is_alone => {
                if diagnosis.kind == Kind::Undecided && self.scene.passed(self.exchange).is_some() {
                    diagnosis.kind = Kind::Drift;
                }
                diagnosis.evidence.push(format!("the request lacks `{name}`, and nothing says what it should be"));
            }
            _ => {
                diagnosis.choices.extend(alike.iter().map(|own| (last(&own.1).to_owned(), self.rename(own, name, 0.5))))
            }
        }
    }

    fn is_sent(&self, name: &str) -> bool {
        let has_it =
            |(place, own): &Sent| last(own) == name || *place == Place::Header && own.eq_ignore_ascii_case(name);
        self.sent.iter().any(has_it)
    }

    fn is_a_header(&self, name: &str) -> bool {
        self.text.to_lowercase().contains("header")
            || self.text.contains("请求头")
            || name.to_lowercase().starts_with("x-")
    }

    /// The parts of the request that the refusal names.
    fn named(&self) -> Vec<&Sent> {
        let text = self.text.to_lowercase();
        self.sent.iter().filter(|(_, own)| mentions(&text, &last(own).to_lowercase())).collect()
    }

    /// The parts of the request whose names are most like `name`, and how alike they are.
    fn most_alike(&self, name: &str) -> (Likeness, Vec<&Sent>) {
        let is_a_header = self.is_a_header(name);
        let likeness = |own: &Sent| match own.0 {
            _ if (own.0 == Place::Header) != is_a_header => Likeness::None,
            Place::Body if last(&own.1) == name.rsplit('.').next().unwrap_or_default() => Likeness::Same,
            Place::Body if target(own, name).starts_with(&format!("{}/", own.1)) => Likeness::None,
            _ => self.subject.likeness(&own.1, &target(own, name)),
        };
        let best = self.sent.iter().map(likeness).max().unwrap_or(Likeness::None);
        (best, self.sent.iter().filter(|own| best > Likeness::None && likeness(own) == best).collect())
    }

    /// The default that the refusal states for `name`, or else the default in the skill's schema.
    fn default_of(&self, name: &str, wanted: &[&str]) -> Option<Value> {
        let stated =
            refusal::stated_default(&self.text, name, wanted).map(|text| text.parse().unwrap_or(Value::from(text)));
        stated.or_else(|| {
            let skill = &self.scene.plan.steps[self.scene.failure.step?.id.index].skill;
            skill.spec().input(name)?.shape.keyword("default").cloned()
        })
    }

    fn proposal(&self, route: &str, change: Change, confidence: f64) -> Proposal {
        Proposal::new(self.scene.failure.service(), route, change, confidence, &self.reason)
    }

    fn adding(&self, name: &str, value: Value) -> Proposal {
        let change = match *self.exchange.body {
            _ if self.is_a_header(name) => Change::HeaderDefault { name: name.to_owned(), value: plain(&value) },
            Value::Object(_) | Value::String(_) if !self.text.contains("query") => {
                Change::BodyDefault { field: pointer(name), value }
            }
            _ => Change::QueryDefault { name: name.to_owned(), value: plain(&value) },
        };
        self.proposal(&self.exchange.route, change, 0.85)
    }

    /// A header is renamed on every route, unless the service still accepts its old name somewhere.
    fn rename(&self, own: &Sent, name: &str, confidence: f64) -> Proposal {
        let (names, route) = (Move::new(&own.1, target(own, name)), &self.exchange.route);
        match own.0 {
            Place::Body => self.proposal(route, Change::Body(names), confidence),
            Place::Query => self.proposal(route, Change::Query(names), confidence),
            Place::Header if self.scene.accepted.iter().any(|other| sends(other, &own.1)) => {
                self.proposal(route, Change::Header(names), confidence)
            }
            Place::Header => self.proposal(EVERY_ROUTE, Change::Header(names), confidence),
        }
    }

    /// Some frameworks give the name that a field has in their code, such as `UserName`, and not its name in JSON.
    fn respellings(&self, own: &Sent, name: &str) -> Vec<Proposal> {
        if !name.starts_with(char::is_uppercase) || self.is_a_header(name) {
            return Vec::new();
        }
        self.guessed_renames(own, [name.to_snake_case(), name.to_lower_camel_case()])
    }

    fn guessed_renames(&self, own: &Sent, names: [String; 2]) -> Vec<Proposal> {
        names.iter().filter(|name| !self.is_sent(name)).map(|name| self.rename(own, name, 0.75).guessed()).collect()
    }
}

/// Offers the changelog's renames of anything that the case sent. A service that ignores an old name refuses nothing, and
/// only a later value is wrong. A bug looks the same, so a person must choose.
pub(super) fn offer_ignored_names(scene: &Scene, diagnosis: &mut Diagnosis) {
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
