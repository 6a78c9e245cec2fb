//! What every importer makes of its files: requests and checks, with no skills, services or plan files yet.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::term::Term;

const MOST_NOTES: usize = 100;

#[derive(Default)]
pub(crate) struct Draft {
    pub name: String,
    pub steps: Vec<Step>,
    pub checks: Vec<Check>,
    /// Each becomes a plan, unless it shares a value with another.
    pub folders: Vec<Folder>,
    /// Whether the folders ran one after the other, so that their plans must too.
    pub is_in_sequence: bool,
    /// Whether the source goes on after a check has failed.
    pub keeps_going: bool,
    /// The names of the environments, in the order of [`Variable::values`](crate::term::Variable).
    pub environments: Vec<String>,
    pub tables: Vec<Table>,
    /// The OpenAPI documents that describe its requests.
    pub documents: Vec<ApiDocument>,
    /// Credentials that the files hold, whether or not a request uses them.
    pub secrets: Vec<String>,
    /// Notes to show the user after the import.
    pub notes: Vec<String>,
}

pub(crate) struct Folder {
    pub name: String,
    pub steps: Range<usize>,
}

/// The rows of a data file.
#[derive(Clone)]
pub(crate) struct Table {
    pub file: String,
    pub rows: Vec<Map<String, Value>>,
}

pub(crate) struct ApiDocument {
    pub service: String,
    pub file: PathBuf,
    /// The URL of its first server, which may be relative.
    pub server: String,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub name: String,
    pub request: Request,
    /// The position of the OpenAPI document that has its operation. The request's `base` then says nothing.
    pub document: Option<usize>,
    /// Whether a script sends it, so that it is not one of the source's own requests.
    pub is_from_a_script: bool,
    /// Whether the source says that a redirect is not to be followed.
    pub keeps_redirects: bool,
    /// Further keys of the plan's step, such as `retry`.
    pub keys: Map<String, Value>,
    /// For a step that creates something: the paths at which a DELETE may remove it, the likeliest first.
    pub removals: Vec<Removal>,
}

#[derive(Clone)]
pub(crate) struct Removal {
    pub path: Vec<Term>,
    /// Whether the recording has this very request.
    pub was_seen: bool,
}

impl Step {
    pub fn new(name: impl Into<String>, request: Request) -> Self {
        Self {
            name: name.into(),
            request,
            document: None,
            is_from_a_script: false,
            keeps_redirects: false,
            keys: Map::new(),
            removals: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Request {
    pub method: String,
    /// The start of the URL, with the host. If it reads a response, it is the whole URL.
    pub base: Term,
    /// The segments of the path, without percent-encoding.
    pub path: Vec<Term>,
    pub query: Vec<(String, Term)>,
    pub headers: Vec<(String, Term)>,
    pub body: Body,
    pub auth: Option<Auth>,
}

#[derive(Clone, Default)]
pub(crate) enum Body {
    #[default]
    None,
    Json(Term),
    Form(Vec<(String, Term)>),
    /// The fields, and then the files as a plan writes an upload.
    Multipart(Vec<(String, Term)>, Vec<(String, Term)>),
    /// A body of text, whose type is in the request's `Content-Type`.
    Text(Term),
    File(Term),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Auth {
    Bearer(Term),
    Basic(Term, Term),
    Header(String, Term),
    /// The session is in a cookie that a step of the plan gets.
    Cookies,
}

impl Request {
    pub fn new(method: &str, base: Term) -> Self {
        let (path, query, headers, body, auth) = Default::default();
        Self { method: method.to_ascii_uppercase(), base, path, query, headers, body, auth }
    }

    pub fn header(&self, name: &str) -> Option<&Term> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn is_a_read(&self) -> bool {
        ["GET", "HEAD"].contains(&self.method.as_str())
    }

    /// Every value that it sends, under its name. A value that has no name has an empty one.
    pub fn values_mut(&mut self) -> Vec<(&str, &mut Term)> {
        fn named(pairs: &mut [(String, Term)]) -> impl Iterator<Item = (&str, &mut Term)> {
            pairs.iter_mut().map(|(name, value)| (name.as_str(), value))
        }
        let mut values: Vec<_> = self.path.iter_mut().map(|segment| ("", segment)).collect();
        values.extend(named(&mut self.query).chain(named(&mut self.headers)));
        match &mut self.body {
            Body::None => {}
            Body::Json(whole) | Body::Text(whole) | Body::File(whole) => values.push(("", whole)),
            Body::Form(fields) => values.extend(named(fields)),
            Body::Multipart(fields, files) => values.extend(named(fields).chain(named(files))),
        }
        match &mut self.auth {
            None | Some(Auth::Cookies) => {}
            Some(Auth::Bearer(token)) => values.push(("token", token)),
            Some(Auth::Basic(user, password)) => values.extend([("username", user), ("password", password)]),
            Some(Auth::Header(name, value)) => {
                values.push((if skillflow_registry::is_secret_name(name) { name } else { "api_key" }, value))
            }
        }
        values
    }

    pub fn terms(&self) -> Vec<Term> {
        self.clone().values_mut().into_iter().map(|(_, value)| value.clone()).chain([self.base.clone()]).collect()
    }
}

/// A condition that must be true for the source's run to pass.
#[derive(Clone)]
pub(crate) struct Check {
    /// The step in whose plan it belongs.
    pub step: usize,
    pub condition: Term,
    pub role: Role,
    /// Checks that one statement makes, as in a loop, share this and count as one.
    pub source: Arc<Source>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The source's author wrote it as a check.
    Written,
    /// The source would stop with an error if it were false, as a script does when it reads a field of null.
    Implied,
    /// The source does something here that a plan cannot, so the condition is unknown.
    Obstacle,
}

/// A place in an imported file, and what is written there.
#[derive(Default)]
pub(crate) struct Source {
    pub place: String,
    pub code: String,
}

impl Draft {
    pub fn add_check(&mut self, step: usize, condition: Term, place: &str, code: &str) {
        let source = Arc::new(Source { place: place.into(), code: code.into() });
        self.checks.push(Check { step, condition, role: Role::Written, source });
    }

    pub fn add_obstacle(&mut self, step: usize, reason: impl Into<String>, place: &str, code: &str) {
        let source = Arc::new(Source { place: place.into(), code: code.into() });
        self.checks.push(Check { step, condition: Term::unknown(reason), role: Role::Obstacle, source });
    }

    /// Makes all the steps one plan.
    pub fn in_one_folder(mut self) -> Self {
        self.folders = vec![Folder { name: self.name.clone(), steps: 0..self.steps.len() }];
        self
    }

    pub fn note(&mut self, note: String) {
        if self.notes.len() < MOST_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
