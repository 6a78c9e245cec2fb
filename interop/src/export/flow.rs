//! One case as the writers of every format take it: requests in order, each with its checks.

use serde_json::Value;
use skillflow_plan::{Op, Status};

use super::holes::Holes;
use super::paths::{Hop, is_singular};

#[derive(Default)]
pub(super) struct Flow {
    pub name: String,
    pub calls: Vec<Call>,
    pub holes: Holes,
}

#[derive(Default)]
pub(super) struct Call {
    /// A name that is unique in its flow, and that any format can take.
    pub id: String,
    pub service: String,
    pub base_url: String,
    pub method: String,
    /// The skill's route, such as `/orders/{id}`.
    pub route: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// The user and the password of Basic authentication.
    pub basic: Option<(String, String)>,
    pub body: Option<String>,
    /// Each is three characters, such as `404` or `2xx`.
    pub statuses: Vec<String>,
    pub checks: Vec<Check>,
    /// For a poll: how often to try again, and the milliseconds between two tries. Its first check is what it waits for.
    pub poll: Option<(u128, u128)>,
    pub is_cleanup: bool,
}

#[derive(Clone)]
pub(super) struct Check {
    pub subject: Subject,
    pub op: Op,
    pub expected: Value,
    /// A name by which a person can find this in the plan.
    pub label: String,
}

#[derive(Clone, PartialEq)]
pub(super) enum Subject {
    Status,
    Duration,
    Header(String),
    Text,
    /// A place in the JSON body, and whether it is known to be text or known not to be.
    Body(Vec<Hop>, Option<bool>),
}

pub(super) fn status_patterns(status: &Status) -> Vec<String> {
    match status {
        Status::AnyOf(choices) => choices.iter().flat_map(status_patterns).collect(),
        one => vec![one.to_string().to_lowercase()],
    }
}

impl Call {
    pub fn content_type(&self) -> &str {
        self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type")).map_or("", |(_, value)| value)
    }

    pub fn has_json(&self) -> bool {
        skillflow_registry::formats::is_json(self.content_type())
            && self.body.as_ref().is_some_and(|own| own.parse::<Value>().is_ok())
    }

    pub fn has_a_form(&self) -> bool {
        self.content_type().starts_with("application/x-www-form-urlencoded")
    }

    /// A plan's read follows redirects, unless it expects one.
    pub fn follows_redirects(&self) -> bool {
        ["GET", "HEAD"].contains(&self.method.as_str()) && !self.statuses.iter().any(|own| own.starts_with('3'))
    }

    /// A regular expression for its statuses.
    pub fn status_pattern(&self) -> String {
        format!("^({})$", self.statuses.join("|").replace('x', "."))
    }
}

impl Check {
    fn at(&self, hops: Vec<Hop>, op: Op, expected: Value) -> Self {
        Self { subject: Subject::Body(hops, None), op, expected, label: self.label.clone() }
    }

    /// Checks that together mean the same, and that more tools can express.
    pub fn into_simpler(self, tolerance: f64) -> Vec<Self> {
        if let (Op::Approx, Some(middle)) = (self.op, self.expected.as_f64()) {
            return [(Op::Ge, middle - tolerance), (Op::Le, middle + tolerance)]
                .map(|(op, bound)| Self { op, expected: bound.into(), ..self.clone() })
                .into();
        }
        let Subject::Body(hops, _) = &self.subject else { return vec![self] };
        let name = |hop: &Hop| if let Hop::Name(name) = hop { Some(name.clone()) } else { None };
        let (list, in_each) = hops.split_at(hops.iter().position(|hop| *hop == Hop::Each).unwrap_or(hops.len()));
        match (
            self.op,
            &self.expected,
            in_each.split_first().and_then(|(_, rest)| rest.iter().map(name).collect::<Option<Vec<_>>>()),
        ) {
            (Op::Subset, Value::Object(fields), _) if is_singular(hops) => fields
                .iter()
                .map(|(name, own)| {
                    self.at(
                        [&hops[..], &[Hop::Name(name.clone())]].concat(),
                        if own.is_object() || own.is_array() { Op::Subset } else { Op::Eq },
                        own.clone(),
                    )
                })
                .flat_map(|own| own.into_simpler(tolerance))
                .collect(),
            (Op::Contains | Op::NotContains, item, Some(names))
                if is_singular(list) && !item.is_object() && !item.is_array() =>
            {
                let op = if self.op == Op::Contains { Op::Exists } else { Op::Absent };
                self.at([list, &[Hop::Where(names, item.clone())]].concat(), op, Value::Null).into_simpler(tolerance)
            }
            // A plan's `absent` also wants the place in which it looks to be there.
            (Op::Absent, ..) => {
                let parent = &hops[..hops
                    .iter()
                    .position(|hop| !is_singular(std::slice::from_ref(hop)))
                    .unwrap_or(hops.len().saturating_sub(1))];
                let kind = if matches!(hops.get(parent.len()), Some(Hop::Name(_))) { "object" } else { "array" };
                let is_searched = matches!(hops.get(parent.len()), Some(Hop::Rest(rest)) if rest.starts_with(".."));
                vec![
                    self.at(parent.to_vec(), if is_searched { Op::Exists } else { Op::Type }, kind.into()),
                    self.clone(),
                ]
            }
            _ => vec![self],
        }
    }
}
