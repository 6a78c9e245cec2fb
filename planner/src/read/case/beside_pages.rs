//! The API's share of a case that uses pages. What comes before the first page is set-up, whose open choices are free.

use std::ops::Range;

use super::preconditions;
use crate::job::Job;
use crate::read::{rewording, search};
use crate::sketch::Sketch;
use crate::text::{Part, Section, Token, in_order};

pub(crate) struct Stretch {
    pub span: Range<usize>,
    pub section: Section,
    pub is_set_up: bool,
    /// Words in it that are not for this reader.
    pub idle: Vec<Range<usize>>,
}

/// Also gives the number of each stretch's last clause.
pub(crate) fn beside_pages(job: &Job, stretches: &[Stretch], logs_in_first: bool) -> (Sketch, Vec<usize>) {
    let (mut clauses, mut ends, mut reword) = (0, Vec::new(), rewording(job));
    let (mut given, mut set_up, mut later) = (Vec::new(), Vec::new(), Vec::new());
    for (line, stretch) in stretches.iter().enumerate() {
        let mut tokens = job.words.tokens(job.text, stretch.span.clone());
        tokens.retain(|token| !stretch.idle.iter().any(|idle| idle.contains(&token.span.start)));
        let part = (stretch.section != Section::Steps).then_some(Part {
            section: stretch.section,
            line,
            number: None,
            scope: 0,
        });
        let tokens = in_order(tokens, &mut clauses, &mut reword).into_iter().map(|token| Token { part, ..token });
        match stretch.section {
            Section::Precondition => given.extend(tokens),
            Section::Steps if stretch.is_set_up => set_up.extend(tokens),
            _ => later.extend(tokens),
        }
        ends.push(clauses);
    }
    let given = preconditions::sort(job, &given);
    let mut login = in_order(job.words.tokens("login", 0..5), &mut 0, &mut |_| None);
    login.truncate(logs_in_first.into());
    login.iter_mut().for_each(|token| (token.span, token.clause) = (job.sentence.start..job.sentence.start, 0));
    let start = Sketch { assumed: given.assumed, ..Sketch::default() };
    let mut actions = [login, given.actions, set_up].concat();
    let unused = super::data::place(job, &given.facts, &mut actions, &mut later, &|tokens| {
        preconditions::set_up(job, tokens, start.clone())
    });
    let mut sketch = search(job, &later, preconditions::set_up(job, &actions, start));
    unused
        .iter()
        .for_each(|place| sketch.doubt(place, crate::sketch::What::Unsure("no step brings this about".into())));
    (sketch, ends)
}
