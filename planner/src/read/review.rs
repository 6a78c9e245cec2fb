//! Compares the finished sketch with the sentence, for words that each clause's own reading may pass over.

use skillflow_validator::Op;

use super::costs::is_idle;
use super::items::ALL;
use crate::job::Job;
use crate::sketch::{Expectation, Place, Sketch, Target, Test, What};
use crate::text::{Joint, Lead, Role, Token, sense};
use crate::vocabulary::Kind;

pub(super) fn doubt_lost_words(job: &Job, sketch: &mut Sketch, tokens: &[Token]) {
    let clauses: Vec<_> = tokens.chunk_by(|_, next| next.joint.is_none()).collect();
    for [first, second] in clauses.array_windows() {
        let is_joined = second[0].joint == Some(Joint::And);
        let field =
            unchecked_field(job, sketch, first, second).filter(|_| is_joined || second[0].joint == Some(Joint::Comma));
        let doubts = [
            (is_joined && shares_a_negation(first, second)).then(|| "the \"not\" before this does not cover it".into()),
            (is_joined && shares_all(sketch, first, second))
                .then(|| "the \"all\" before this does not cover it".into()),
            (is_joined && splits_an_item(sketch, first, second)).then(|| "this may hold of another item".into()),
            field.map(|field| format!("`{field}` is not checked; give each field its own value")),
            is_all_lost(job, sketch, second).then(|| "this is not checked of every item; say \"all are\"".into()),
            is_repeat_lost(sketch, second).then(|| "no step is repeated; say the step again".into()),
        ];
        doubts.into_iter().flatten().for_each(|text| sketch.doubt(&place_of(second), What::Unsure(text)));
    }
    if let Some((place, thing)) = made_in_vain(job, sketch) {
        sketch.doubt(&place, What::Unsure(format!("this is about a new {thing}")));
    }
    for clause in clauses {
        if let Some(flag) = unchecked_flag(job, sketch, clause) {
            sketch.doubt(&place_of(clause), What::Unsure(format!("`{flag}` is not checked; say `{flag} is true`")));
        }
    }
}

fn place_of(clause: &[Token]) -> Place {
    Place { clause: clause[0].clause, span: clause[0].span.start..clause[clause.len() - 1].span.end }
}

fn ends_in(expectation: &Expectation, clause: &[Token]) -> bool {
    let within = place_of(clause).span;
    expectation.expected.origin.quote.as_ref().is_some_and(|quote| within.start < quote.end && quote.end <= within.end)
}

/// "Not X and Y" may mean "neither".
fn shares_a_negation(first: &[Token], second: &[Token]) -> bool {
    let is_denied = first[0].role() == Role::Not
        || first.windows(2).any(|pair| {
            pair.iter().any(|token| token.role() == Role::Not)
                && pair.iter().any(|token| matches!(token.role(), Role::Compare(_) | Role::Light))
        });
    let stands_alone =
        second.iter().any(|token| matches!(token.role(), Role::Not | Role::Compare(_) | Role::Modal | Role::Check));
    is_denied && !stands_alone
}

/// "X and Y are 0" is also about X.
fn unchecked_field<'j>(job: &'j Job, sketch: &Sketch, first: &[Token], second: &[Token]) -> Option<&'j str> {
    let noun = &first[first.len() - 1..];
    let step = sketch.steps.iter().find(|step| step.expectations.iter().any(|one| ends_in(one, second)))?;
    let has_a_value = first.iter().any(|token| token.role().is_value() || matches!(token.role(), Role::Compare(_)));
    let is_checked = |name: &str| step.expectations.iter().any(|one| one.field.ends_with(name));
    let outputs = job.words.outputs(step.skill).iter().filter(|output| output.within.is_none() && !output.is_content);
    let mut named = outputs.filter(|output| output.named(noun, 1).is_some());
    let field = named.clone().next()?.field.name;
    (noun[0].role() == Role::Word
        && !noun[0].is_thing
        && noun[0].lead.is_none()
        && !has_a_value
        && !job.words.is_verb(&noun[0])
        && !named.any(|output| is_checked(output.field.name)))
    .then_some(field)
}

/// The tests that the words of a clause ask for.
fn tests_of(sketch: &Sketch, clause: &[Token]) -> Vec<Test> {
    let expectations = sketch.steps.iter().flat_map(|step| &step.expectations);
    expectations.filter(|one| ends_in(one, clause)).map(|one| one.test).collect()
}

/// "All are open and urgent".
fn shares_all(sketch: &Sketch, first: &[Token], second: &[Token]) -> bool {
    tests_of(sketch, first).contains(&Test::Every)
        && tests_of(sketch, second) != [Test::Lacks]
        && !second.iter().any(|token| token.is_one_of(ALL) || token.is_one_of("there|有"))
}

/// "One is named x and has size 5" is about one item, and each check looks through the list anew.
fn splits_an_item(sketch: &Sketch, first: &[Token], second: &[Token]) -> bool {
    sketch.steps.iter().any(|step| {
        let [one, other] = [first, second].map(|clause| {
            let own =
                step.expectations.iter().find(|one| one.test == Test::Value(Op::Contains) && ends_in(one, clause));
            own?.field.split_once("[*]")
        });
        one.zip(other)
            .is_some_and(|((list, field), (other_list, other_field))| list == other_list && field != other_field)
    })
}

/// In "list the tickets, all open", a filter would hide those that are not.
fn is_all_lost(job: &Job, sketch: &Sketch, clause: &[Token]) -> bool {
    clause[0].is_one_of(ALL)
        && !clause.iter().any(|token| token.role() == Role::Verb)
        && sketch.steps.iter().any(|step| job.words[step.skill].lists && step.place.clause < clause[0].clause)
        && !tests_of(sketch, clause).iter().any(|test| matches!(test, Test::Every | Test::Lacks))
}

/// "Again", or "the same for ticket 7", where no skill is used twice.
fn is_repeat_lost(sketch: &Sketch, clause: &[Token]) -> bool {
    let is_only_again = clause.iter().all(is_idle) && clause.iter().any(|token| token.role() == Role::Again);
    let is_likewise =
        clause.array_windows().any(|[same, next]| same.role() == Role::Same && next.lead == Some(Lead::For));
    let said = || sketch.steps.iter().filter(|step| !step.is_added);
    (is_only_again || is_likewise) && said().all(|step| said().filter(|other| other.skill == step.skill).count() == 1)
}

/// A flag such as `full` or `verified`, whose word may also mean nothing or "check".
fn unchecked_flag<'j>(job: &'j Job, sketch: &Sketch, clause: &[Token]) -> Option<&'j str> {
    let is_stated = |at: &usize| {
        let may_be_idle =
            is_idle(&clause[*at]) || clause[*at].role() == Role::Check || clause[*at].meaning.is(sense::READ);
        let is_alone = clause[at + 1..].is_empty() && (*at == 0 || clause[at - 1].role() == Role::Not);
        may_be_idle
            && (is_alone
                || *at > 0 && matches!(clause[at - 1].role(), Role::Compare(_))
                || clause[*at].text.ends_with("ed"))
    };
    let is_used = |name: &str| {
        sketch.steps.iter().any(|step| {
            step.expectations.iter().any(|one| one.field.ends_with(name))
                || job.words[step.skill].slot(name).is_some_and(|slot| step.value(slot).is_some())
        })
    };
    let outputs = sketch.steps.iter().flat_map(|step| job.words.outputs(step.skill));
    let mut flags = outputs.filter(|output| output.kind == Kind::Flag).map(|output| output.field.name);
    flags.find(|name| {
        let word = name.trim_start_matches("is").trim_start_matches('_');
        (0..clause.len()).filter(is_stated).any(|at| clause[at].is_one_of(word)) && !is_used(name)
    })
}

/// "Close ticket 7, but first edit it" is put in order, and then says "it" before it says which.
fn made_in_vain<'j>(job: &'j Job, sketch: &Sketch) -> Option<(Place, &'j str)> {
    sketch.steps.iter().enumerate().filter(|(_, step)| step.is_added && !step.origin.is_certain).find_map(
        |(at, step)| {
            let said_before = sketch.steps[at..].iter().filter(|later| later.place.span.start < step.place.span.start);
            let (thing, _) = said_before.flat_map(|later| &later.operands).find(|(thing, target)| {
                matches!(target, Target::Key(_)) && job.words[step.skill].makes.contains(thing)
            })?;
            Some((step.place.clone(), job.words[*thing].name))
        },
    )
}
