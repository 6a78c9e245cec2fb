//! What a person has answered. The reader and the linker look here before they doubt or ask.

use std::ops::Range;

use heck::ToSnakeCase;

use crate::vocabulary::Thing;

/// The draft is right about the clause.
pub(crate) const YES: &str = "yes";
/// The step that the draft adds is not wanted.
pub(crate) const NO: &str = "no";
/// The clause is no part of the test.
pub(crate) const SKIP: &str = "skip";
/// What the clause names is not to be made first.
pub(crate) const EXISTS: &str = "exists";
/// The id of what the test should check, where the sentence does not say.
pub(crate) const EXPECT: &str = "expect";
pub(crate) const REVIEW: &str = "review";
pub(crate) const READING: &str = "reading";

#[derive(Clone)]
pub(crate) struct Stored {
    pub id: String,
    /// In the job's text.
    pub span: Range<usize>,
    /// Otherwise it is an agent's, or a recommendation that `--yes` accepted.
    pub is_by_person: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Answers<'j> {
    pub text: &'j str,
    pub stored: &'j [Stored],
}

#[derive(Clone)]
pub(crate) struct Answer<'j> {
    pub text: &'j str,
    pub span: Range<usize>,
    pub is_by_person: bool,
}

pub(crate) fn clause_id(clause: usize) -> String {
    format!("clause{clause}")
}

pub(crate) fn maker_id(thing: &Thing) -> String {
    thing.name.to_snake_case()
}

impl<'j> Answers<'j> {
    /// The latest first.
    pub fn all(self, id: &str) -> impl Iterator<Item = Answer<'j>> {
        let stored = self.stored.iter().rev().filter(move |stored| stored.id == id);
        stored.map(move |stored| Answer {
            text: &self.text[stored.span.clone()],
            span: stored.span.clone(),
            is_by_person: stored.is_by_person,
        })
    }

    pub fn get(self, id: &str) -> Option<Answer<'j>> {
        self.all(id).next()
    }

    pub fn find(self, clause: usize, test: impl Fn(&str) -> bool) -> Option<Answer<'j>> {
        if self.stored.is_empty() { None } else { self.all(&clause_id(clause)).find(|answer| test(answer.text)) }
    }

    pub fn says(self, clause: usize, word: &str) -> bool {
        self.find(clause, |text| text.eq_ignore_ascii_case(word)).is_some()
    }
}
