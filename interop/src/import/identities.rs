//! Turns a request's authorization into an identity. One with fixed credentials belongs to the project, and one that
//! uses a response belongs to the plan.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skillflow_project::Project;

use super::settings::{Settings, literal};
use crate::draft::{Auth, Request};
use crate::names::Namer;
use crate::term::{Kind, Term};

#[derive(Clone)]
pub(super) enum Caller {
    /// The step needs no `as`.
    Default,
    OfProject(String),
    OfPlan(Auth),
}

pub(super) struct Identities<'p> {
    project: &'p Project,
    known: HashMap<(String, Option<Auth>), Caller>,
    namers: HashMap<String, Namer>,
}

impl Auth {
    /// Writes the credentials as an identity, using `write` for each value. Gives `None` if a value cannot be written.
    pub fn written(&self, mut write: impl FnMut(&Term) -> Option<Value>) -> Option<Value> {
        Some(match self {
            Self::Bearer(token) => json!({"bearer": write(token)?}),
            Self::Basic(user, password) => json!({"basic": {"username": write(user)?, "password": write(password)?}}),
            Self::Header(name, value) => json!({"headers": {name: write(value)?}}),
            Self::Cookies => json!({}),
        })
    }

    /// The header that it sends, if that is known now.
    fn header(&self) -> Option<(&str, String)> {
        let known = |term: &Term| term.in_environment(0).as_str().map(str::to_owned);
        Some(match self {
            Self::Bearer(token) => ("authorization", format!("Bearer {}", known(token)?)),
            Self::Basic(user, password) => {
                ("authorization", format!("Basic {}", BASE64_STANDARD.encode(known(user)? + ":" + &known(password)?)))
            }
            Self::Header(name, value) => (name, known(value)?),
            Self::Cookies => return None,
        })
    }
}

impl<'p> Identities<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self { project, known: HashMap::new(), namers: HashMap::new() }
    }

    pub fn caller(&mut self, service: &str, request: &Request, settings: &mut Settings) -> Caller {
        if request.auth.is_none() && request.header("authorization").is_some() {
            return Caller::Default;
        }
        let key = (service.to_owned(), request.auth.clone());
        if !self.known.contains_key(&key) {
            let caller = match &request.auth {
                Some(auth) => self.with_credentials(service, auth, settings).unwrap_or(Caller::OfPlan(auth.clone())),
                None => self.guest(service, settings),
            };
            self.known.insert(key.clone(), caller);
        }
        self.known[&key].clone()
    }

    /// A request that had no credentials must not get the service's.
    fn guest(&mut self, service: &str, settings: &mut Settings) -> Caller {
        match self.project.services().get(service) {
            Some(own) if own.default_identity.is_some() || !own.credentials.is_empty() => {
                self.added(service, "guest", json!({}), settings)
            }
            _ => Caller::Default,
        }
    }

    fn with_credentials(&mut self, service: &str, auth: &Auth, settings: &mut Settings) -> Option<Caller> {
        if let Some((own, (name, value))) = self.project.services().get(service).zip(auth.header()) {
            let sends_it = |headers: &http::HeaderMap| headers.get(name).is_some_and(|own| *own == value);
            if let Some((identity, _)) = own.identities.iter().find(|(_, identity)| sends_it(&identity.headers)) {
                return Some(Caller::OfProject(identity.clone()));
            } else if own.default_identity.is_none() && sends_it(&own.headers) {
                return Some(Caller::Default);
            }
        }
        let is_fixed = |piece: &Term| {
            piece.value().is_some() || matches!(piece.kind(), Kind::Variable(own) if own.values.len() == 1)
        };
        let has_fixed_values = auth.written(|term| term.pieces().iter().all(is_fixed).then_some(Value::Null)).is_some();
        if !has_fixed_values || *auth == Auth::Cookies {
            return None;
        }
        let written = auth.written(|term| {
            let piece = |piece: Term| match piece.kind() {
                Kind::Variable(variable) => settings.in_configuration(variable),
                _ => Term::text([piece]).as_str().map(literal),
            };
            term.pieces().into_iter().map(piece).collect::<Option<String>>().map(Value::from)
        })?;
        Some(self.added(service, "user", written, settings))
    }

    fn added(&mut self, service: &str, wanted: &str, written: Value, settings: &mut Settings) -> Caller {
        let existing = &settings.existing["services"][service]["identities"];
        if let Some((name, _)) = existing.as_object().into_iter().flatten().find(|(_, own)| **own == written) {
            return Caller::OfProject(name.clone());
        }
        let name =
            self.namers.entry(service.to_owned()).or_default().take_if(wanted, |name| existing.get(name).is_none());
        settings.add(&["services", service, "identities", &name], written);
        Caller::OfProject(name)
    }
}
