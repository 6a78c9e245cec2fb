//! Checks of a list: how long it is, whether it has a thing, and what holds of its items.

use skillflow_plan::Op;

use super::fields::{starts_with_none, take_comparison};
use super::{Claim, Expected, Quantifier, Test};
use crate::actions::Which;
use crate::sketch::Sketch;
use crate::words::{Role, Words};

impl<'r> Sketch<'r> {
    pub(super) fn list_claims<'t>(&self, skill: usize, words: &Words<'t>, is_a_statement: bool) -> Vec<Claim<'t>>
    where
        'r: 't,
    {
        let mut rest = words.clone();
        // In "the names contain x" it is each name that contains something, and in "it contains name x" it is the list.
        let contains = words
            .position(&[Role::Contains])
            .filter(|at| self.words.items(skill).iter().all(|field| words.only(0..*at).find(&field.labels).is_none()));
        let quantifier = take_quantifier(&mut rest, contains);
        let mut claims = self.field_claims(self.words.items(skill), &rest, is_a_statement, None);
        claims.retain(|claim| matches!(claim.test, Test::Compare(..)));
        claims.iter_mut().for_each(|claim| claim.quantifier = Some(quantifier));
        if matches!(quantifier, Quantifier::Some | Quantifier::None) && words.position(&[Role::Some]).is_none() {
            claims.splice(0..0, self.member(skill, rest).map(|claim| Claim { quantifier: Some(quantifier), ..claim }));
        }
        claims.extend(size(words.clone()));
        claims
    }

    /// Reads a check that a list has an item, such as "it is in the list" or "the list contains "Atlas"".
    fn member<'t>(&self, skill: usize, mut words: Words<'t>) -> Option<Claim<'t>>
    where
        'r: 't,
    {
        let (items, own) = (self.words.items(skill), &self.words[skill]);
        let claim = |words, field, expected| {
            Some(Claim { words, field: Some(field), quantifier: None, test: Test::Compare(Op::Eq, expected) })
        };
        let text = words.all_free().find_map(|(at, _)| {
            self.text_at(&words, at)
                .filter(|(_, token, is_sure)| *is_sure && token.role() != Role::Number && token.others.is_empty())
        });
        // After an edit, a name may no longer be the thing's, so it is looked for as it is written.
        let is_as_made = |thing: &usize| {
            self.calls
                .iter()
                .all(|call| self.words[call.skill].verb != Role::Update || call.things.last() != Some(thing))
        };
        let marked = text.as_ref().and_then(|(_, name, _)| {
            crate::only(self.known(own.returns?).into_iter().filter(|thing| self.is_marked(&[*thing], name)))
                .filter(is_as_made)
        });
        if let (Some((range, token, _)), None) = (text.clone(), marked) {
            let mut names = ["name", "title", "login", "username", "body"]
                .iter()
                .filter_map(|name| items.iter().find(|field| field.path == [*name]));
            let field = names.next()?;
            if names.next().is_some_and(|other| other.name() == "title") {
                words.guess(range.clone(), format!("the `{}` of an item", field.name()));
            }
            words.take(range);
            return claim(words, field, Expected::Value(field.value_of(&token)?));
        }
        let kind = own.returns?;
        // The "it" of "it contains the task" is the list.
        let pronoun = words.all_free().find(|(at, token)| {
            token.role() == Role::It && !words.tokens[*at..].iter().any(|later| later.role() == Role::Contains)
        });
        let (thing, is_sure) = match pronoun {
            _ if let Some(((range, ..), thing)) = text.zip(marked) => {
                words.take(range);
                (thing, true)
            }
            Some(_) => self.pronoun_in_a_list(kind)?,
            None if let Which::Known(thing) = self.subject(&mut words, kind)? => (thing, true),
            None => return None,
        };
        words.guesses.extend((!is_sure).then(|| format!("this is about the latest {}", self.words.kinds[kind].name)));
        let sources = own.spec.output().sources();
        let keys = sources.iter().filter(|source| source.is_listed() && self.words.is_of_kind(source.entity, kind));
        let field_of = |source: &skillflow_registry::Source| {
            items.iter().find(|field| field.path.len() == 1 && source.path.ends_with(&["*", field.name()]))
        };
        let (field, entity) = keys.filter_map(|source| Some((field_of(source)?, source.entity.to_owned()))).next()?;
        claim(words, field, Expected::Key(thing, entity))
    }

    /// The thing that "it" means in "it is in the list", and whether that is certain. Steps that list things are passed over.
    fn pronoun_in_a_list(&self, kind: usize) -> Option<(usize, bool)> {
        let (thing, is_sure) = self.latest(&self.known(kind), true)?;
        let mut steps = self.latest_calls().filter(|(_, call)| self.words[call.skill].list.is_none());
        Some(match steps.find_map(|(_, call)| call.topic()) {
            Some(topic) if self.things[topic].kind == kind => (topic, true),
            topic => (thing, is_sure && topic.is_none()),
        })
    }
}

/// "All", "some", "no …", "the list (does not) contain …" and "… is (not) in the list".
fn take_quantifier(words: &mut Words, contains: Option<usize>) -> Quantifier {
    let is_in_the_list = words.position(&[Role::In]).is_some() && words.has(&[Role::List, Role::Items, Role::Response])
        || words.has(&[Role::List]) && words.has(&[Role::Has]);
    if let Some(at) = words.position(&[Role::Every]) {
        // "Not all" and "all … not" are easy to mistake for each other.
        words.take(
            (!words.has(&[Role::Not]) || words.tokens[at].is_han() && words.position(&[Role::Not]) > Some(at))
                .then_some(at),
        );
        Quantifier::All
    } else if words.take_one(&[Role::Some]).is_some() {
        Quantifier::Some
    } else if contains.is_some() || is_in_the_list {
        words.take(contains);
        if words.take_one(&[Role::Not]).is_some() { Quantifier::None } else { Quantifier::Some }
    } else if starts_with_none(words) {
        words.take([0]);
        Quantifier::None
    } else {
        Quantifier::Unsaid
    }
}

/// "There are 2", "at least one result", "the list is empty".
fn size(mut words: Words) -> Option<Claim> {
    let is_about_items = words.has(&[Role::Has, Role::Items, Role::List, Role::Contains])
        || words.tokens.iter().any(|token| token.role() == Role::Word);
    words.take_one(&[Role::Contains]);
    let op = take_comparison(&mut words)?;
    let test = match words.take_one(&[Role::Number, Role::Empty, Role::Some]).map(|at| &words.tokens[at]) {
        Some(token) if token.role() == Role::Number && is_about_items => Test::Size(op, token.value.as_u64()?),
        Some(token) if token.role() == Role::Some && op == Op::Eq => Test::Size(Op::Ge, 1),
        Some(token) if token.role() == Role::Empty && !op.orders() => {
            Test::Size(if op == Op::Eq { Op::Eq } else { Op::Gt }, 0)
        }
        None if op == Op::Ne && words.has(&[Role::Has]) => Test::Size(Op::Eq, 0),
        _ => return None,
    };
    Some(Claim { words, field: None, quantifier: None, test })
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_claim_on_items_says_of_how_many() {
        assert_eq!(after_a_task("list tasks, some are done"), "list_tasks(); items[*].status contains done");
        assert_eq!(
            after_a_task("list tasks, it is not in the list"),
            "list_tasks(); items[*].id not_contains $task.id"
        );
        assert!(!is_exact("list tasks, they are done"));
        assert!(!is_exact("list tasks, not all are done"));
    }

    #[test]
    fn after_an_edit_a_name_is_looked_for_as_it_is_written() {
        let outline = after_a_task(r#"change its title to "b", list tasks, the list does not contain "a""#);
        assert!(outline.ends_with("items[*].title not_contains a"), "{outline}");
    }

    #[test]
    fn all_is_about_each_item_and_not_about_their_number() {
        assert_eq!(
            after_a_task("list tasks, all estimates are less than 9"),
            "list_tasks(); size(tasks.items) > 0 && tasks.items.all(each, each.estimate < 9)"
        );
    }
}
