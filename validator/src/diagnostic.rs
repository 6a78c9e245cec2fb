use std::fmt;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    InvalidJson,
    OverLimit,
    Unsupported,
    UnknownKey,
    DuplicateKey,
    MissingKey,
    BadValue,
    UnknownSkill,
    AmbiguousSkill,
    UnknownIdentity,
    UnknownInput,
    MissingInput,
    OneOf,
    BadReference,
    BadExpression,
    UnknownName,
    UnknownField,
    UseBeforeProduction,
    DuplicateName,
    UnknownStep,
    AmbiguousStep,
    Cycle,
    BadFile,
    NoCase,
    UnusedAxis,
    WrongType,
    WrongEnumValue,
    WrongEntity,
    NoAssert,
    AssertOnNothing,
    CleanupWithoutOwner,
    ReadOnly,
    SinglePayment,
    GroupLimit,
    ProjectRule,
}

impl Code {
    /// Whether the plan is sound but forbidden, which only a person may overrule.
    pub fn is_rule(self) -> bool {
        matches!(self, Self::SinglePayment | Self::GroupLimit | Self::ProjectRule | Self::ReadOnly)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One mistake in a plan, with its secrets masked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// The place in the document, as a JSON Pointer.
    pub pointer: String,
    /// The start of what is written there.
    pub found: String,
    pub help: String,
    /// The name that the plan's `allow` takes to waive it. An ordinary mistake and `read_only` have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The file's text with its secrets masked.
    #[serde(skip)]
    pub source: Arc<str>,
    /// The bytes of `source` to underline.
    #[serde(skip)]
    pub span: Range<usize>,
}

/// Every independent mistake in one plan, in the order of the file.
#[derive(Clone, Debug)]
pub struct Invalid {
    pub diagnostics: Vec<Diagnostic>,
}

/// A value in a document, or the key before it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    /// 0 is the plan, and the others are the files that it names.
    pub document: usize,
    /// Every value gets a place and few are ever looked at, so places share their beginnings.
    last: Option<Rc<(Place, String)>>,
    pub on_key: bool,
}

impl Place {
    pub fn root(document: usize) -> Self {
        Self { document, ..Self::default() }
    }

    pub fn join(&self, segment: impl ToString) -> Self {
        Self { last: Some(Rc::new((self.clone(), segment.to_string()))), ..Self::root(self.document) }
    }

    pub fn key(&self, name: &str) -> Self {
        Self { on_key: true, ..self.join(name) }
    }

    pub fn segments(&self) -> Vec<&str> {
        let links = std::iter::successors(self.last.as_deref(), |(before, _)| before.last.as_deref());
        let mut segments: Vec<_> = links.map(|(_, segment)| segment.as_str()).collect();
        segments.reverse();
        segments
    }

    pub fn pointer(&self) -> String {
        self.segments().iter().map(|segment| format!("/{}", segment.replace('~', "~0").replace('/', "~1"))).collect()
    }
}

/// A mistake that is not yet located in the text.
pub(crate) struct Finding {
    pub code: Code,
    pub place: Place,
    pub message: String,
    pub help: String,
    pub rule: Option<String>,
}

#[derive(Default)]
pub(crate) struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn add(&mut self, code: Code, place: &Place, message: impl Into<String>, help: impl Into<String>) {
        self.0.push(Finding { code, place: place.clone(), message: message.into(), help: help.into(), rule: None });
    }

    pub fn add_broken_rule(&mut self, rule: &str, code: Code, place: &Place, message: String, help: String) {
        self.0.push(Finding { code, place: place.clone(), message, help, rule: Some(rule.to_owned()) });
    }
}

/// Offers the near one of `known`, or else lists them.
pub(crate) fn suggest<S: AsRef<str>>(word: &str, known: &[S]) -> String {
    match skillflow_registry::nearest(word, known.iter().map(AsRef::as_ref)) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "there is none to choose from".into(),
        None => format!("use {}", either(known)),
    }
}

/// "`a`, `b` or `c`".
pub(crate) fn either<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 20;
    let mut quoted: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{}`", name.as_ref())).collect();
    if names.len() > SHOWN {
        quoted.push(format!("{} more", names.len() - SHOWN));
    }
    match quoted.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}
