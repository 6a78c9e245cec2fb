//! A check of one field: its name, a comparison and a value, in that order.

use std::ops::Range;

use serde_json::{Value, json};
use skillflow_plan::Op;

use super::{Claim, Expected, Test, View};
use crate::sketch::Sketch;
use crate::vocabulary::{Field, Form};
use crate::words::{Role, Token, Words};

/// Each comparison's role and operator, and the operator of its negation if there is one.
const COMPARISONS: [(Role, Op, Option<Op>); 8] = [
    (Role::Ne, Op::Ne, Some(Op::Eq)),
    (Role::Gt, Op::Gt, Some(Op::Le)),
    (Role::Ge, Op::Ge, Some(Op::Lt)),
    (Role::Lt, Op::Lt, Some(Op::Ge)),
    (Role::Le, Op::Le, Some(Op::Gt)),
    (Role::Contains, Op::Contains, Some(Op::NotContains)),
    (Role::StartsWith, Op::StartsWith, None),
    (Role::EndsWith, Op::EndsWith, None),
];

/// The words that may stand between a field's name and its value.
const LINKS: [Role; 14] = [
    Role::Is,
    Role::Equals,
    Role::Colon,
    Role::Has,
    Role::Returns,
    Role::Of,
    Role::As,
    Role::Filler,
    Role::Currency,
    Role::Verify,
    Role::The,
    Role::To,
    Role::Read,
    Role::Items,
];

fn compare(op: Op, value: Value) -> Test {
    Test::Compare(op, Expected::Value(value))
}

/// Takes a number that stands straight before the field's name, as in "3 comments".
fn take_count(field: &Field, said: &Range<usize>, words: &mut Words) -> Option<u64> {
    let at = said.start.checked_sub(1)?;
    let token = words.free(at).filter(|token| !token.role().is_glue() && token.role() != Role::Has)?;
    if !field.is_list && field.form != Form::Number {
        return None;
    }
    let count = token.value.as_u64()?;
    words.take([at]);
    Some(count)
}

/// The position of the first free word after the field's name that is more than a link.
fn value_position(said: &Range<usize>, words: &Words) -> Option<usize> {
    let is_a_link = |token: &Token| {
        LINKS.contains(&token.role())
            || token.role() == Role::In && token.is_han()
            || token.role() == Role::It && said.is_empty()
    };
    (said.end..words.tokens.len()).find(|at| words.free(*at).is_some_and(|token| !is_a_link(token)))
}

pub(super) fn starts_with_none(words: &Words) -> bool {
    words.free(0).is_some_and(|first| ["no", "none", "没有"].contains(&first.spelling.as_str()))
}

/// Takes the comparison and its "not". With no word for one, it is equality.
pub(super) fn take_comparison(words: &mut Words) -> Option<Op> {
    // "Do not" leaves a step out, except in "the tags do not include …".
    let do_not = words.position(&[Role::Without]).filter(|at| *at > 0 && words.role(at + 1) == Role::Contains);
    words.take(do_not);
    let is_denied = do_not.is_some() || words.take_one(&[Role::Not]).is_some();
    let said = COMPARISONS.iter().find(|(role, ..)| words.take_one(&[*role]).is_some());
    let (_, op, denied) = said.unwrap_or(&(Role::Is, Op::Eq, Some(Op::Ne)));
    if is_denied { *denied } else { Some(*op) }
}

impl<'r> Sketch<'r> {
    /// The claim on each field that the words name, or whose value they name.
    pub(super) fn field_claims<'t>(
        &self,
        fields: &'t [Field],
        words: &Words<'t>,
        is_a_statement: bool,
        view: Option<&View>,
    ) -> Vec<Claim<'t>> {
        let values: Vec<_> = fields.iter().filter(|field| field.entity.is_none() && field.name() != "id").collect();
        let is_in_mind = |field: &Field| match (view, &self.noted) {
            // "Note the count, …, it goes up by 1" and "get the balance, it is above 0".
            (Some(view), Some((call, path))) => self.calls[*call].skill == self.skill_of(view) && *path == field.path,
            (Some(View::Call(call)), None) => {
                !self.words[self.calls[*call].skill].is_write() && values.len() == 1 && values[0].path == field.path
            }
            _ => false,
        };
        let mut claims = Vec::new();
        for field in fields {
            let (mut words, exact) = (words.clone(), words.find(&field.labels));
            let said = if exact.is_none() && is_a_statement { words.find(&field.hints) } else { exact.clone() };
            if let Some(said) = &said {
                words.take(said.clone());
                let is_its_own_name =
                    words.only(0..0).tokens[said.start].word.stem == field.labels[0].terms[0].stem || said.len() > 1;
                let has_a_namesake = || {
                    fields.iter().any(|other| {
                        other.labels[0].spelling == words.tokens[said.start].spelling
                            && other.path != field.path
                            && other.path.len() <= field.path.len()
                    })
                };
                if exact.is_none() && !is_in_mind(field) || !is_its_own_name && has_a_namesake() {
                    words.guess(said.clone(), format!("`{}`", field.name()));
                }
            } else if !is_a_statement || field.path.len() > 1 && field.hints.is_empty() {
                continue;
            }
            let test = self.test_of(
                field,
                said.or((is_in_mind(field) && !words.has(&[Role::Returns, Role::Http])).then_some(0..0)),
                &mut words,
            );
            let test = test.filter(|test| !matches!(test, Test::Open) || words.has(&[Role::Verify]) && exact.is_some());
            let test = test.filter(|test| {
                !matches!(test, Test::Note)
                    || !words.has(&super::PREDICATES)
                        && !words.has(&[Role::Must, Role::Verify, Role::List])
                        && exact.is_some()
            });
            claims.extend(test.map(|test| Claim { words, field: Some(field), quantifier: None, test }));
        }
        claims
    }

    /// `said` is where the field is named. Without it, only one of the field's own choices can be meant.
    fn test_of(&self, field: &Field, said: Option<Range<usize>>, words: &mut Words) -> Option<Test> {
        if let Some((at, _)) = words.position(&[Role::Rises, Role::Falls, Role::Unchanged]).zip(said.as_ref()) {
            return self.change(field, at, words);
        }
        // In "no task is done", "no" is about the tasks.
        let start = said.as_ref().map_or(0, |said| said.start);
        if starts_with_none(words) && (start != 1 || words.has(&[Role::Is])) {
            return None;
        }
        let op = take_comparison(words)?;
        let is_an_equality = matches!(op, Op::Eq | Op::Ne);
        let choices = field.choices.iter().filter_map(|(value, labels)| Some((words.find(labels)?, value)));
        if let Some((range, value)) = choices.max_by_key(|(range, _)| range.len()).filter(|(range, value)| {
            said.as_ref().is_some_and(|said| said.end <= range.start)
                || !value.is_number() && is_a_state(words, range.start, value)
        }) {
            words.take(range);
            let test = compare(if field.is_list && op == Op::Eq { Op::Contains } else { op }, value.clone());
            return (!op.orders()).then_some(test);
        }
        let is_denied = op == Op::Ne;
        if field.form == Form::Flag && !field.is_list {
            let test = self.test_of_a_flag(field, said, is_denied, words);
            return if is_an_equality { test } else { None };
        }
        let said = said?;
        if let Some(count) = take_count(field, &said, words) {
            return Some(if field.is_list { Test::Size(op, count) } else { compare(op, count.into()) });
        }
        let value = value_position(&said, words);
        // "The thread has 1 reply" counts something, and says nothing of a `thread_id`.
        if value.is_some_and(|at| (said.end..at).any(|link| words.role(link) == Role::Has)) && !field.is_list {
            return None;
        }
        let is_there = words.has(&[Role::Has, Role::Returns, Role::Exists])
            && value.is_none_or(|at| words.role(at) == Role::Exists);
        if is_there
            || value.is_some_and(|at| words.role(at) == Role::Empty)
            || words.role_before(said.start) == Role::Empty
        {
            words.take_one(&[Role::Exists, Role::Empty]);
            // In "the parcel is not returned", the last word may be a state.
            if is_denied && words.has(&[Role::Returns]) {
                words.guess(0..words.tokens.len(), format!("a check that `{}` is empty", field.name()));
            }
            let test = emptiness(field, is_there == is_denied, words.tokens[said.end.max(1) - 1].is_plural());
            return if is_an_equality { test } else { None };
        }
        let Some(at) = value.filter(|at| words.role(*at) != Role::Within && !words.role(*at).is_preposition()) else {
            return (!said.is_empty() && op == Op::Eq)
                .then(|| if words.has(&[Role::Read]) { Test::Note } else { Test::Open });
        };
        if let Some(other) = words.has(&super::PREDICATES).then(|| self.earlier_output(words, at)).flatten() {
            return Some(Test::Compare(op, other));
        }
        self.test_of_a_value(field, op, at, at == said.end, words)
    }

    /// Reads a check of a boolean field, such as "it is private", "it is public" or "private is false".
    fn test_of_a_flag(
        &self,
        field: &Field,
        said: Option<Range<usize>>,
        is_denied: bool,
        words: &mut Words,
    ) -> Option<Test> {
        let Some(said) = said else {
            words.take(words.find(&field.opposite)?);
            return Some(compare(Op::Eq, is_denied.into()));
        };
        let truth = words.take_one(&[Role::Truth]).map(|at| words.tokens[at].word.number == 1);
        // "It is private" gives a value, but "check the private field" does not.
        let is_claimed = words.has(&[Role::Is, Role::Not, Role::Already, Role::Must]) || self.is_checking;
        let truth = truth.or((is_claimed && !said.is_empty()).then_some(true));
        Some(truth.map_or(Test::Open, |truth| compare(Op::Eq, (truth != is_denied).into())))
    }

    /// Reads the value that the words give at `at`. `follows_the_name` says that nothing stands between it and the field.
    fn test_of_a_value(
        &self,
        field: &Field,
        op: Op,
        at: usize,
        follows_the_name: bool,
        words: &mut Words,
    ) -> Option<Test> {
        let bare = || {
            let (token, is_null) = (words.free(at)?, words.role(at) == Role::Null);
            let is_a_value = words.role(at) == Role::Word
                && (words.has(&super::PREDICATES) || follows_the_name && self.was_sent(&json!(token.text)));
            (is_null || is_a_value).then(|| (at..at + 1, token.clone(), is_null))
        };
        let (range, token, is_sure) =
            self.text_at(words, at).or_else(bare).filter(|(_, token, _)| token.others.is_empty())?;
        if field.is_list && !matches!(op, Op::Contains | Op::NotContains) && !token.value.is_array() {
            words.take(range);
            return Some(Test::Size(op, token.value.as_u64()?));
        }
        let expected = field.value_of(&token)?;
        let is_a_choice = token.is_quoted && field.choices.iter().any(|(own, _)| *own == expected);
        if !field.choices.is_empty() && token.role() != Role::Null && !is_a_choice {
            return None;
        }
        if !is_sure && !self.was_sent(&expected) {
            words.guess(range.clone(), "the expected text");
        }
        // A service may give an amount as text, such as "900.00", which a test compares as a number.
        let expected = if token.role() == Role::Number && field.is_free_text() && op.orders() {
            token.value.clone()
        } else {
            expected
        };
        let unit = match field.form {
            Form::Number => field.hints.iter().find_map(|hint| words.label_at(range.end, hint)),
            _ => None,
        };
        words.take(range.chain(unit.unwrap_or_default()));
        Some(compare(op, expected))
    }

    /// Whether an earlier step was given this text, or declares it as its success.
    fn was_sent(&self, value: &Value) -> bool {
        self.calls.iter().any(|call| {
            json!([
                call.step.inputs.as_ref().map(|inputs| json!(inputs)),
                self.words[call.skill].spec.success.as_ref().map(|own| own.expected.clone())
            ])
            .to_string()
            .contains(&value.to_string())
        })
    }

    /// "The balance decreased by the order total", "is unchanged". "Rose *to* 5" is no change by 5, and stays unplaced.
    fn change(&self, field: &Field, at: usize, words: &mut Words) -> Option<Test> {
        words.take([at]);
        let op = match words.role(at) {
            Role::Unchanged => return Some(Test::Change(Op::Eq, None)),
            _ if !matches!(field.form, Form::Number | Form::Text | Form::Any) || field.is_list => return None,
            Role::Rises => Op::Gt,
            _ => Op::Lt,
        };
        let next = words.skip(at + 1, &[Role::By, Role::Filler, Role::Currency, Role::The]);
        let number = words
            .free(next)
            .filter(|token| token.role() == Role::Number)
            .map(|token| Expected::Value(token.value.clone()));
        words.take(number.iter().map(|_| next));
        Some(Test::Change(op, number.or_else(|| self.earlier_output(words, next))))
    }

    /// "The order total" as a value: a field that the latest step with such a field gave.
    fn earlier_output(&self, words: &mut Words, at: usize) -> Option<Expected> {
        let rest = at..words.tokens.len();
        let of_call = |(call, own): (usize, &crate::sketch::Call)| {
            let mut part = words.only(rest.clone());
            let labelled =
                self.words.outputs(own.skill).iter().filter_map(|field| Some((field, part.find(&field.labels)?)));
            let (field, said) = labelled
                .max_by_key(|(field, said)| (said.len(), part.label_at(said.start, &field.labels[0]).is_some()))?;
            part.take(said);
            let kind = own.topic().map(|thing| self.things[thing].kind);
            let noun =
                kind.and_then(|kind| part.find(&self.words.kinds[kind].nouns)).inspect(|noun| part.take(noun.clone()));
            let is_changed_since = self
                .latest_calls()
                .take_while(|(other, _)| *other != call)
                .any(|(_, later)| self.words[later.skill].verb == Role::Update);
            if noun.is_none() && words.role_before(at) != Role::The && !words.tokens[at].is_han()
                || kind.is_some_and(|kind| self.known(kind).len() > 1)
                || is_changed_since
            {
                part.guess(
                    rest.clone(),
                    format!("the `{}` that `{}` last gave", field.name(), self.words[own.skill].name),
                );
            }
            (part.unplaced().is_empty() && own.step.expect_error.is_none())
                .then(|| (Expected::Output(call, field.path.clone()), part))
        };
        let (expected, part) = self.latest_calls().find_map(of_call)?;
        words.adopt(&part, rest);
        Some(expected)
    }
}

/// "Confirm the booking" is a step. "The booking is confirmed" has a verb before its state, or the state's own form.
fn is_a_state(words: &Words, at: usize, state: &Value) -> bool {
    let text = &words.tokens[at].text;
    let is_led = words.tokens[..at]
        .iter()
        .any(|token| token.role() != Role::Word && !token.role().is_glue() && token.role() != Role::It);
    let is_a_bare_verb = text.is_ascii()
        && !words.has(&[Role::Is, Role::Equals])
        && state.as_str().is_none_or(|own| !own.eq_ignore_ascii_case(text));
    is_led && !is_a_bare_verb
        || text.ends_with("ed")
        || text == "paid"
        || text.starts_with(['待', '未'])
        || text.is_ascii() && *text == text.to_uppercase()
}

/// "The note is empty", "it has no comments", "it has a token".
fn emptiness(field: &Field, is_empty: bool, is_plural: bool) -> Option<Test> {
    let (op, value) = match field.form {
        _ if field.is_list => return Some(Test::Size(if is_empty { Op::Eq } else { Op::Gt }, 0)),
        Form::Number if is_plural || field.name().to_lowercase().contains("count") => {
            (if is_empty { Op::Eq } else { Op::Gt }, json!(0))
        }
        Form::Number if !is_empty => (Op::Type, json!("number")),
        Form::Number | Form::Object | Form::Any => (if is_empty { Op::Eq } else { Op::Ne }, Value::Null),
        _ if is_empty && field.schema["nullable"] == true => (Op::OneOf, json!(["", null])),
        _ if field.schema["nullable"] == true => (Op::Matches, json!(".")),
        _ => (if is_empty { Op::Eq } else { Op::Ne }, json!("")),
    };
    Some(Test::Compare(op, Expected::Value(value)))
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_field_is_compared_on_a_fresh_read() {
        assert_eq!(after_a_task("the estimate is not more than 3"), "get_task(taskId=$task.id); estimate le 3");
        assert_eq!(after_a_task("it is not done"), "get_task(taskId=$task.id); status ne done");
    }

    #[test]
    fn a_check_in_another_order_or_with_a_vague_value_is_not_exact() {
        assert!(!is_exact("3 is less than the estimate"));
        assert!(!is_exact("the title is different"));
        assert!(!is_exact("the estimate is about 3"));
        assert!(!is_exact("it should not complete"));
    }
}
