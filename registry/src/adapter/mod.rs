//! Adapters: data that fits what skills send and expect to a service that has drifted. No change can name a host or put
//! a value into a response.

mod apply;
mod moves;
mod route;
mod verdict;

use std::fmt;

use http::HeaderName;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::apply::Adapting;
pub use self::moves::Move;
pub use self::route::{EVERY_ROUTE, is_slot, route_key, route_pattern, without_slot_names};
use crate::page::Retarget;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adapter {
    pub service: String,
    /// The route as the skills call it, such as `GET /orders/{id}`.
    pub route: String,
    pub change: Change,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The environments where it applies. With none, all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub envs: Vec<String>,
    /// Whether a passing run has shown that its two fields are different ones. It then moves nothing.
    #[serde(skip)]
    pub is_outdated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Change {
    /// Moves a field of the response from where the service now has it to where the skills expect it.
    Response(Move),
    ResponseHeader(Move),
    /// From where the skills put it to where the service wants it.
    Body(Move),
    Query(Move),
    Header(Move),
    /// The route's new path, which has the same slots in the same order.
    Path(String),
    /// A path to use in place of the path of the service's `base_url`.
    BasePath(String),
    BodyDefault {
        field: String,
        value: Value,
    },
    QueryDefault {
        name: String,
        value: String,
    },
    HeaderDefault {
        name: String,
        value: String,
    },
    /// Uses another control on the page whose path is the route's.
    Control(Box<Retarget>),
}

impl Adapter {
    pub fn new(service: &str, route: &str, change: Change) -> Self {
        Self {
            service: service.into(),
            route: route.into(),
            change,
            reason: String::new(),
            envs: Vec::new(),
            is_outdated: false,
        }
    }

    /// Why it cannot be used.
    pub fn mistake(&self) -> Option<&'static str> {
        let slots = |path: &str| path.split('/').filter(|segment| is_slot(segment)).count();
        let is_a_path = |path: &str| {
            path.starts_with('/')
                && !path.contains("//")
                && !path.contains(['?', '#', '\\', '%'])
                && !path.contains(char::is_whitespace)
                && path.split('/').all(|segment| ![".", ".."].contains(&segment))
        };
        let steers = |name: &String| {
            let name = name.to_lowercase();
            HeaderName::try_from(&name).is_err()
                || ["content-length", "transfer-encoding", "forwarded"].contains(&name.as_str())
                || ["host", "-url", "-override"].iter().any(|ending| name.ends_with(ending))
        };
        let is_for_all = self.route == EVERY_ROUTE;
        match &self.change {
            _ if !is_for_all
                && self.route.split_once(" /").is_none_or(|(method, _)| method.contains(char::is_lowercase)) =>
            {
                Some("a route is a method and a path, as in GET /orders/{id}")
            }
            Change::Path(path) | Change::BasePath(path) if !is_a_path(path) => {
                Some("a path starts with one `/`, and holds no host, query or `..`")
            }
            Change::Path(path) if is_for_all || slots(path) != slots(&self.route) => {
                Some("a new path is for one route, and keeps its {slots}")
            }
            Change::Header(Move { to: name, .. })
            | Change::HeaderDefault { name, .. }
            | Change::ResponseHeader(Move { to: name, .. })
                if steers(name) =>
            {
                Some("that is no header which an adapter may set")
            }
            Change::Control(own)
                if own.from.name.is_empty() && own.from.test_id.is_empty() || own.to.name.is_empty() =>
            {
                Some("a control is known by its `name`")
            }
            Change::Control(own) if !own.from.text.is_empty() => {
                Some("`text` is what a page should show, and is never adapted")
            }
            Change::Response(_) if is_for_all => Some("a response is adapted for one route"),
            Change::Response(fields) | Change::Body(fields) => fields.mistake(),
            Change::BodyDefault { field, .. } if !field.starts_with('/') => {
                Some("a field is a JSON Pointer, as in /currency")
            }
            _ => None,
        }
    }
}

impl Change {
    pub fn is_of_the_response(&self) -> bool {
        matches!(self, Self::Response(_) | Self::ResponseHeader(_))
    }

    /// The two names of what it moves.
    pub(crate) fn names(&self) -> Option<[&str; 2]> {
        match self {
            Self::Response(own)
            | Self::ResponseHeader(own)
            | Self::Body(own)
            | Self::Query(own)
            | Self::Header(own) => {
                Some([&own.from, &own.to].map(|pointer| pointer.rsplit('/').next().unwrap_or_default()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |pointer: &String| match pointer.trim_start_matches('/') {
            "" => "the whole body".to_owned(),
            path => format!("`{}`", path.replace("/*", "[*]").replace('/', ".")),
        };
        match self {
            Self::Response(Move { from, to, .. }) => write!(f, "read {} as {}", shown(from), shown(to)),
            Self::ResponseHeader(Move { from, to, .. }) => write!(f, "read the header `{from}` as `{to}`"),
            Self::Body(Move { from, to, .. }) => write!(f, "send {} as {}", shown(from), shown(to)),
            Self::Query(Move { from, to, .. }) => write!(f, "send the parameter `{from}` as `{to}`"),
            Self::Header(Move { from, to, .. }) => write!(f, "send the header `{from}` as `{to}`"),
            Self::Path(path) => write!(f, "send it to {path}"),
            Self::BasePath(path) => write!(f, "send it under {path}"),
            Self::BodyDefault { field, value } => write!(f, "send {} = {value}", shown(field)),
            Self::QueryDefault { name, value } => write!(f, "send the parameter `{name}` = {value}"),
            Self::HeaderDefault { name, value } => write!(f, "send the header `{name}` = {value}"),
            Self::Control(own) => write!(f, "take the {} for the {}", own.to, own.from),
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let route = if self.route == EVERY_ROUTE { "every route" } else { &self.route };
        write!(f, "{}, {route}: {}", self.service, self.change)
    }
}
