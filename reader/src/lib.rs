//! The built-in reader turns a test's steps into a draft plan, by a fixed grammar and with no model. A reading is
//! **exact** when the grammar has a place for every word and nothing was guessed. Anything else comes with a [`Doubt`].
//!
//! Start at [`read`]. The stages are `words` (tokens), `split` (clauses), `actions` (the skill and its values), `checks`
//! (expectations) and `pages` (browser steps). `reading` takes each clause through them, and `sketch` holds the plan so far.

mod actions;
mod checks;
mod follow_up;
mod lessons;
mod more_values;
mod pages;
mod reading;
mod sketch;
mod split;
#[cfg(test)]
mod testing;
mod vocabulary;
mod words;

use std::ops::Range;

use skillflow_plan::Plan;
use skillflow_registry::page::Page;
use skillflow_validator::Validator;

pub use self::lessons::Lesson;
pub use self::reading::{count_clauses, read};
pub use self::split::{Section, labels};
pub use self::vocabulary::{Lint, Vocabulary};
pub use self::words::{Role, Token, is_han, leading_number};

/// The answer that accepts a reading.
pub const YES: &str = "yes";
/// The answer that leaves a clause out.
pub const SKIP: &str = "skip";
/// The answer that says that the thing which a clause names is not to be made first.
pub const EXISTS: &str = "exists";
/// The id of the answer that says what should be true, where the sentence does not.
pub const EXPECT: &str = "expect";

pub struct Request<'r> {
    pub vocabulary: &'r Vocabulary<'r>,
    pub validator: &'r Validator,
    pub pages: &'r [Page],
    /// The sentence and then the answers, with placeholders for their secrets.
    pub text: &'r str,
    pub sentence: Range<usize>,
    pub answers: &'r [DoubtAnswer],
    /// The plan that the sentence changes.
    pub earlier: Option<&'r Plan>,
    pub lessons: &'r [Lesson],
}

#[derive(Clone)]
pub struct DoubtAnswer {
    pub id: String,
    /// Where it stands in the request's text.
    pub span: Range<usize>,
    /// Otherwise it is an agent's, or a recommendation that `--yes` accepted.
    pub is_by_person: bool,
}

pub struct Draft {
    /// The draft's steps, checks and matrix. The planner's rules add unique names, clean-up and declared successes later.
    pub plan: Plan,
    pub doubts: Vec<Doubt>,
    /// For each step, the id of its clause and where that stands.
    pub places: Vec<(String, Range<usize>)>,
    /// The positions of the steps that the sentence does not ask for.
    pub added: Vec<usize>,
    /// The pointers of the steps that a follow-up has left as they were.
    pub kept: Vec<String>,
    /// For each key that a step has changed, the reference to the old key and that to the new one, which clean-up needs.
    pub renamed: Vec<(serde_json::Value, serde_json::Value)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Doubt {
    pub id: String,
    pub kind: DoubtKind,
    pub text: String,
    /// The words that it is about, and those of them that have no place.
    pub span: Range<usize>,
    pub unplaced: Vec<Range<usize>>,
    /// For `SetUp`, the first choice is the one in the draft.
    pub choices: Vec<String>,
    pub is_secret: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DoubtKind {
    /// The words of a step have no place, so the draft may do less than they say.
    #[default]
    Unplaced,
    /// The words of a check have no place or say too little. Only other words settle that.
    Expectation,
    /// The words name several skills.
    Skill,
    Value,
    /// Every word has a place, but the grammar does not fix it. A person confirms the read-back.
    Guess,
    /// The draft has a write that the sentence needs and does not say.
    SetUp,
    /// Nothing needs asking, but an answer with this id would be used.
    Optional,
}

/// The item, if there is exactly one.
fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}
