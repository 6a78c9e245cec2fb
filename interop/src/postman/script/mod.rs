//! Reads Postman scripts without running them.
//!
//! The reader walks a script's syntax tree as an interpreter would, but its values are [`Term`]s, such as "the field `id`
//! of this step's response". At an `if` it walks both branches, and notes the condition, which is called a guard, on every
//! check and assignment there. What it cannot follow becomes an unknown term. A check that has one is not carried over.

mod arrays;
mod assignments;
mod calls;
mod chai;
mod claims;
mod conversions;
mod expressions;
mod globals;
mod guards;
mod loops;
mod operators;
mod patterns;
mod responses;
mod run;
mod sandbox;
mod schemas;
mod statements;
mod syntax;
mod texts;
mod value;
mod variables;

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use self::claims::Claim;
use self::guards::Exit;
use self::loops::OpenLoop;
pub(super) use self::run::Run;
use self::syntax::Syntax;
use self::value::{Js, Scope};
pub(super) use self::variables::Level;
use crate::draft::{Role, Source};
use crate::term::Term;

/// How many steps of reading one script may take. A loop that never ends stops here.
const MOST_STEPS: usize = 100_000;
const CODE_CHARS_SHOWN: usize = 600;

/// The reading of one script for one request.
pub(super) struct Script<'r> {
    run: &'r mut Run,
    /// Where the script is, such as "Orders / Create, test script".
    place: String,
    /// The step whose response the script sees. A pre-request script has none.
    step: Option<usize>,
    /// The conditions under which the code that is being read would run.
    guards: Vec<Term>,
    exits: Vec<(Exit, Vec<Term>)>,
    is_in_try: bool,
    loops: Vec<OpenLoop>,
    /// The functions that are being called, each with the number of guards at its call.
    calls: Vec<(Rc<Syntax>, usize)>,
    returned: Js,
    /// The values from responses that the script has changed in place.
    changed: Vec<Term>,
    /// What runs after the script's own statements: the guards, a function and its arguments.
    callbacks: VecDeque<(Vec<Term>, Js, Vec<Js>)>,
    statement: Option<Rc<Syntax>>,
    sources: HashMap<*const Syntax, (Rc<Syntax>, Arc<Source>)>,
    claims: Vec<Claim>,
    steps_left: usize,
}

impl<'r> Script<'r> {
    pub fn new(run: &'r mut Run, place: String, step: Option<usize>) -> Self {
        let (changed, guards, exits, loops, calls, callbacks, statement, sources, claims) = Default::default();
        let (returned, is_in_try, steps_left) = (Js::undefined(), false, MOST_STEPS);
        Self {
            changed,
            run,
            place,
            step,
            guards,
            exits,
            is_in_try,
            loops,
            calls,
            returned,
            callbacks,
            statement,
            sources,
            claims,
            steps_left,
        }
    }

    /// Adds the script's checks and requests to the draft, and its variables to the run.
    pub fn translate(mut self, source: &str) {
        match self.run.syntax_of(source) {
            Ok(program) => self.read_program(&program),
            Err(fault) => self.leave_all(source, &fault),
        }
        if self.steps_left == 0 {
            self.claims.clear();
            self.leave_all(source, &format!("the script takes more than {MOST_STEPS} steps to read"));
        }
        self.finish();
    }

    fn read_program(&mut self, program: &Rc<Syntax>) {
        let scope = Scope::inside(&self.run.globals);
        self.within(&[Exit::Return], |script| script.function_body(program, &scope));
        while let Some((guards, function, arguments)) = self.callbacks.pop_front() {
            self.guards = guards;
            self.call(&function, arguments);
        }
        self.guards.clear();
    }

    /// Lists each line that seems to check something, or else the script as a whole.
    fn leave_all(&mut self, source: &str, reason: &str) {
        static CHECK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\bexpect\s*\(|\btests\s*\[|\.to\.").expect("a valid pattern"));
        let lines: Vec<_> = source.lines().zip(1..).filter(|(line, _)| CHECK.is_match(line)).collect();
        let (role, lines) = if lines.is_empty() { (Role::Obstacle, vec![(source, 1)]) } else { (Role::Written, lines) };
        for (code, line) in lines {
            let source = self.source_at(line, code);
            self.claims.push(Claim { guards: Vec::new(), condition: Term::unknown(reason), role, source, name: None });
        }
    }

    fn source_at(&self, line: usize, code: &str) -> Arc<Source> {
        let mut shown: String = code.trim().chars().take(CODE_CHARS_SHOWN).collect();
        if shown.len() < code.trim().len() {
            // A word that is cut may be a part of a secret, which masking would no longer find.
            shown.truncate(shown.rfind(char::is_whitespace).unwrap_or(0));
            shown += " …";
        }
        Arc::new(Source { place: format!("{}, line {line}", self.place), code: shown })
    }

    /// The statement that is being read.
    fn source(&mut self) -> Arc<Source> {
        let Some(statement) = self.statement.clone() else {
            return Arc::new(Source { place: self.place.clone(), code: String::new() });
        };
        let source = self.source_at(statement.line, statement.text());
        Arc::clone(&self.sources.entry(Rc::as_ptr(&statement)).or_insert((statement, source)).1)
    }

    /// Gives false once the script has taken too long.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    /// The step in whose plan the script's checks belong.
    fn home(&self) -> usize {
        self.step.unwrap_or(self.run.draft.steps.len())
    }
}
