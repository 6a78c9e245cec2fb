//! What the scripts of one collection share.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tree_sitter::Parser;

use super::syntax::Syntax;
use super::value::{Cell, Scope};
use crate::draft::Draft;
use crate::term::{Facts, Kind, Term};

pub(crate) struct Run {
    pub draft: Draft,
    /// The request that is being imported, as the collection has it. A pre-request script can change its headers.
    pub request: Term,
    pub request_name: String,
    /// The name of the request after it.
    pub next_name: Option<String>,
    /// The variables that some request uses as `{{name}}`, and that no script sets.
    pub needed: HashSet<String>,
    /// Postman's variables, at each [`Level`](super::Level).
    pub(super) variables: [HashMap<String, Cell>; 5],
    /// The JavaScript variables that were assigned with no declaration. Later scripts see them.
    pub(super) globals: Rc<Scope>,
    /// What the checks so far guarantee in a run that passes.
    pub(super) facts: Facts,
    /// The code of each `pm.sendRequest` that has become a step.
    pub(super) sent: HashSet<String>,
    parser: Parser,
    scripts: HashMap<String, Result<Rc<Syntax>, String>>,
    count: usize,
    random_counts: HashMap<&'static str, usize>,
}

impl Run {
    pub fn new(draft: Draft) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).expect("a grammar of this version");
        let (request_name, next_name, needed, variables, globals, facts, sent, scripts, count, random_counts) =
            Default::default();
        let request = Term::null();
        Self {
            draft,
            request,
            request_name,
            next_name,
            needed,
            variables,
            globals,
            facts,
            sent,
            parser,
            scripts,
            count,
            random_counts,
        }
    }

    pub(super) fn syntax_of(&mut self, source: &str) -> Result<Rc<Syntax>, String> {
        self.scripts.entry(source.to_owned()).or_insert_with(|| Syntax::parse(&mut self.parser, source)).clone()
    }

    pub(super) fn next_number(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    /// A value of `$random` that differs from all the earlier ones.
    pub(super) fn random(&mut self, kind: &'static str, step: usize) -> Term {
        let count = self.random_counts.entry(kind).or_default();
        *count += 1;
        Term::leaf(Kind::Fresh(step, "random", if *count == 1 { kind.into() } else { format!("{kind}{count}") }))
    }

    pub(super) fn note_unset(&mut self, name: &str) {
        self.draft.note(format!("A script asks whether `{name}` is set. No file sets it, so it was read as not set."));
    }
}
