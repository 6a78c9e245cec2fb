//! How a step ends: its HTTP status, its refusal, its duration, and that what it removed is gone.

use std::rc::Rc;

use skillflow_plan::{Assert, ExpectError, FromMatrix, Of, Op, Status};

use super::View;
use crate::DoubtKind;
use crate::actions::Which;
use crate::sketch::{Sketch, Why, follows, said};
use crate::split::{Number, Section};
use crate::vocabulary::Form;
use crate::words::{Role, Token, Words};

/// "Within 2 seconds", in milliseconds.
pub(crate) fn take_time_limit(words: &mut Words) -> Option<u64> {
    let unit = words.position(&[Role::Unit])?;
    let amount = words.free(unit.checked_sub(1)?)?.value.as_f64()?;
    words.take_one(&[Role::Within, Role::Lt, Role::Le])?;
    words.take([unit - 1, unit]);
    Some((amount * words.tokens[unit].word.number as f64) as u64)
}

/// A number is an HTTP status after a word for one, or where nothing else in the clause could be its subject.
fn take_status(words: &mut Words) -> Option<u16> {
    let named = words.take_one(&[Role::StatusName]).map(|at| words.tokens[at].word.number as u16);
    let is_a_status = |token: &Token| {
        token
            .value
            .as_u64()
            .is_some_and(|number| (200..600).contains(&number) && named.is_none_or(|own| u64::from(own) == number))
            && !token.is_count
            && token.others.is_empty()
    };
    let is_money = |at: usize| [words.role_before(at), words.role(at + 1)].contains(&Role::Currency);
    let Some((at, token)) = words.all_free().find(|(at, token)| is_a_status(token) && !is_money(*at)) else {
        return named;
    };
    let has_the_word = words.tokens.iter().any(|token| ["status", "状 态"].contains(&token.word.stem.as_str()));
    let is_marked = has_the_word
        || words.has(&[
            Role::Http,
            Role::Returns,
            Role::Refused,
            Role::Success,
            Role::Gone,
            Role::StatusName,
            Role::Response,
        ]);
    if words.has(&[Role::Is, Role::Has, Role::Equals]) && !is_marked {
        token.value.as_u64().filter(|status| *status >= 400)?;
        words.guess(at..at + 1, "the HTTP status");
    }
    words.take([at]);
    words.take_all(|token| ["status", "状 态", "code", "ok"].contains(&token.word.stem.as_str()));
    token.value.as_u64().map(|status| status as u16)
}

impl Sketch<'_> {
    pub(super) fn outcome(mut self, words: &Words) -> Option<Self> {
        let mut words = words.clone();
        let (limit, status) = (take_time_limit(&mut words), take_status(&mut words));
        let [is_refused, is_a_success, is_gone] =
            [Role::Refused, Role::Success, Role::Gone].map(|role| words.position(&[role]).is_some());
        let is_refused =
            is_refused && status.is_none_or(|own| own >= 400) || status.is_some_and(|own| own >= 400) || is_gone;
        let is_a_success = is_a_success && !is_refused;
        words.take_all(|token| {
            is_refused && matches!(token.role(), Role::Refused | Role::Gone)
                || is_a_success && token.role() == Role::Success
        });
        let call = if is_gone { self.read_of_what_is_gone(&mut words)? } else { self.last_said()? };
        let was_refused = self.calls[call].step.expect_error.is_some() && words.has(&[Role::Message, Role::Returns]);
        let message = words
            .all_free()
            .find(|(_, token)| token.is_quoted && token.others.is_empty() && (is_refused || was_refused));
        if !(is_refused || is_a_success || status.is_some() || limit.is_some() || message.is_some()) {
            return None;
        }
        words.take(message.map(|(at, _)| at));
        let names_the_step = self.take_words_for_the_step(&mut words, call, message.is_some(), limit.is_some());
        self.doubt_which_step(&words, call, names_the_step, status.is_some());
        self.settle(&words);
        self.noted = None;
        if status.is_none() {
            self.doubt_request_or_thing(&words, call, limit.is_some());
        }
        let on = |of, op, expected: u64| Assert {
            of: Some(of),
            op: Some(op),
            expected: Some(expected.into()),
            ..Assert::default()
        };
        if is_refused || message.is_some() {
            let message = message.map(|(_, token)| skillflow_validator::Template::escape(&token.text).into());
            self.refuse(call, status.or(is_gone.then_some(404)), message);
        } else if status.is_some() || is_a_success {
            self.add_check(
                Some(call),
                status.map_or(on(Of::Status, Op::Lt, 300), |status| on(Of::Status, Op::Eq, status.into())),
            );
        }
        // A case's time limit that names no step is for every step.
        let is_for_all = self.clause.section == Section::Expected && !names_the_step;
        let is_timed = |own: &usize| {
            *own == call
                || is_for_all && !self.calls[*own].is_added && self.calls[*own].clause.section == Section::Steps
        };
        for (limit, call) in limit
            .iter()
            .flat_map(|limit| self.order.iter().filter(|own| is_timed(own)).map(|own| (*limit, *own)))
            .collect::<Vec<_>>()
        {
            self.add_check(Some(call), on(Of::DurationMs, if words.has(&[Role::Lt]) { Op::Lt } else { Op::Le }, limit));
        }
        Some(self)
    }

    /// "The run succeeds" may be about the state of the run, and not about the request that starts it.
    fn doubt_request_or_thing(&mut self, words: &Words, call: usize, has_a_limit: bool) {
        let Some(kind) = self.focus.first().map(|thing| self.things[*thing].kind) else { return };
        let has_a_state = self.state_of(kind).is_some() && self.words[self.calls[call].skill].spec.success.is_none();
        let names_the_thing = Words::new(words.tokens).find(&self.words.kinds[kind].nouns).is_some();
        let is_an_ending = words.tokens.iter().any(|token| {
            token.role() == Role::Success || token.role() == Role::Refused && token.word.stem.starts_with(['f', '失'])
        });
        if has_a_state && is_an_ending && (has_a_limit || names_the_thing && !self.has_a_verb_of(call, words)) {
            let question = "Is this about the request or about the thing? Say `it returns …`, or name the state.";
            self.doubt(DoubtKind::Expectation, format!("{question} {}", self.sample_checks()));
        }
    }

    /// 创建订单失败 names the step, and 订单失败 only its thing.
    fn has_a_verb_of(&self, call: usize, words: &Words) -> bool {
        let is_a_noun = |token: &Token| self.words.kinds.iter().any(|kind| kind.is_called(&token.word));
        words.tokens.iter().any(|token| self.words.has_word(self.calls[call].skill, &token.word) && !is_a_noun(token))
    }

    /// "The second refund gets 409" says again which step it is about.
    fn take_words_for_the_step(&self, words: &mut Words, call: usize, has_a_message: bool, has_a_limit: bool) -> bool {
        let skill = self.calls[call].skill;
        let is_alike = |other: usize| {
            other == skill
                || self.words[skill].spec.group.is_some()
                    && self.words[other].spec.group == self.words[skill].spec.group
        };
        let repeats =
            self.latest_calls().filter(|(_, own)| !own.is_added).take_while(|(_, own)| is_alike(own.skill)).count()
                as i64;
        let is_a_term = |token: &Token| {
            !token.is_quoted
                && self.words[skill].names.iter().flat_map(|name| &name.terms).any(|term| term.is(&token.word))
        };
        // "Deleting it fails" after a delete is a second attempt, and "the payment fails" is the first.
        let names_it = words.all_free().any(|(_, token)| is_a_term(token)) && !words.has(&[Role::It]);
        let is_next = self.clause.joint.as_ref().is_some_and(|joint| {
            joint.role() != Role::Comma && joint.text.contains(char::is_alphabetic) && joint.role() != Role::And
        });
        let starts_with_its_verb = words
            .tokens
            .first()
            .is_some_and(|first| !first.is_han() && is_a_term(first) && !first.text.ends_with("ment"));
        if names_it && (is_next || starts_with_its_verb) && !words.has(&[Role::Ordinal, Role::Again]) {
            words.guess(0..words.tokens.len(), "how the step before it ends, and not as one more step");
        }
        words.take_all(|token| match token.role() {
            Role::Verify | Role::Is | Role::Equals | Role::Returns | Role::Http | Role::Response | Role::Person => true,
            Role::It => !token.is_them(),
            Role::Read => token.word.stem == "get" || names_it && is_a_term(token),
            Role::Ordinal | Role::Again => token.word.number == repeats && repeats > 1 || token.word.number == -1,
            Role::Message => has_a_message,
            Role::Duration => has_a_limit,
            _ => names_it && is_a_term(token),
        });
        names_it
    }

    /// The last step is meant, unless something in the words makes another as likely.
    fn doubt_which_step(&mut self, words: &Words, call: usize, names_the_step: bool, has_a_status: bool) {
        let own = self.calls[call].clone();
        let is_one_of_several = self.is_one_of_several(call) && !words.has(&[Role::Ordinal, Role::Again]);
        let is_an_early_result = matches!((self.clause.line_number, own.clause.line_number), (Some(Number::Listed(result)), Some(Number::Listed(step)))
            if self.clause.section == Section::Expected && result < step && self.ahead.iter().any(|later| later.line_number == own.clause.line_number));
        let follows_a_pair = own.clause.is_tied
            || self
                .latest_calls()
                .filter(|(_, other)| !other.is_added)
                .nth(1)
                .is_some_and(|(_, other)| other.clause.is_tied && other.clause.joint_role() == Role::Before);
        // "The response code is 200" may be about a `code` in the response.
        let is_said = |name: &str| words.tokens.iter().any(|token| token.spelling.ends_with(name));
        let mut numbers = self.words.outputs(own.skill).iter().filter(|field| field.form == Form::Number);
        if let Some(field) =
            numbers.find(|field| has_a_status && ["code", "status"].contains(&field.name()) && is_said(field.name()))
        {
            self.guess(format!(
                "\"{}\" is about the HTTP status, and not the response's `{}`",
                self.quote(),
                field.name()
            ));
        }
        let is_a_bare_number = has_a_status
            && !words.has(&[Role::Http, Role::Returns, Role::Refused, Role::Gone, Role::StatusName])
            && !self.words[own.skill].is_write()
            && self.words.outputs(own.skill).len() == 1;
        if is_one_of_several || (is_an_early_result || follows_a_pair) && !names_the_step || is_a_bare_number {
            self.guess(format!("\"{}\" says how the last `{}` ends", self.quote(), self.words[own.skill].name));
        }
    }

    /// "It is gone" is a read of the thing that gets 404.
    fn read_of_what_is_gone(&mut self, words: &mut Words) -> Option<usize> {
        let last = self.last_said();
        let named = (0..self.words.kinds.len()).find_map(|kind| {
            let mut own = words.clone();
            Some((kind, self.subject(&mut own, kind)?, own))
        });
        let is_bare = named.is_none() && !words.has(&[Role::It]) || words.has(&[Role::Returns, Role::Number]);
        let (kind, which) = match named {
            Some((kind, which, own)) => (*words = own, (kind, which)).1,
            None if is_bare
                && last.is_some_and(|call| {
                    self.words[self.calls[call].skill].verb != Role::Delete || words.has(&[Role::Returns, Role::Number])
                }) =>
            {
                return last;
            }
            None => self.focus.first().map(|thing| (self.things[*thing].kind, Which::Known(*thing)))?,
        };
        let thing = if let Which::Known(thing) = which { Some(thing) } else { None };
        let is_removed = self.calls.iter().any(|call| {
            self.words[call.skill].verb == Role::Delete
                && self.words[call.skill].shortest_name() == 1
                && call.things.last().copied() == thing
        });
        if thing.is_some_and(|thing| self.things[thing].giver.is_some()) && !is_removed {
            self.guess(format!("reading the {} must get 404, though no step deletes it", self.words.kinds[kind].name));
        }
        let view = self
            .views_of(kind, which, words)
            .into_iter()
            .next()
            .filter(|(view, _)| !self.words[self.skill_of(view)].is_write())?;
        Some(match view.0 {
            View::Call(call) => call,
            View::Fresh(found) => {
                let call = self.call(&found, 0, Why::Added(follows("it shows that the thing is gone"), 0));
                Rc::make_mut(&mut self.calls[call]).is_added = false;
                call
            }
        })
    }

    /// With no status, any 4xx is a refusal.
    fn refuse(&mut self, call: usize, status: Option<u16>, message: Option<serde_json::Value>) {
        let id = format!("{}.refusal", self.words[self.calls[call].skill].name);
        let before =
            self.calls[call].step.expect_error.as_ref().and_then(FromMatrix::written).cloned().unwrap_or_default();
        let earlier = if let Some(Status::Code(code)) = before.status { Some(code) } else { None };
        if earlier.zip(status).is_some_and(|(one, other)| one != other) || before.message.is_some() && message.is_some()
        {
            self.doubt(
                DoubtKind::Expectation,
                "The last step is already expected to be refused in another way. Name the step that this is about.",
            );
        }
        let is_missing = status == Some(404);
        let answer = self.answers(&id).next().map(|(_, text)| text.parse::<u16>().ok());
        self.ask(
            id,
            if answer == Some(None) { DoubtKind::Value } else { DoubtKind::Optional },
            "With which status is it refused? Give a number.",
        );
        let status = Some(status.or(earlier).or(answer.flatten()).map_or(Status::Text("4xx".into()), Status::Code));
        let (own, source) = (self.calls[call].clone(), said(self.quote(), "the words expect a refusal"));
        // A value that no choice allows is sent on purpose.
        let is_no_choice = |field: &&crate::vocabulary::Field| {
            !field.choices.is_empty()
                && !field.is_list
                && field.value_in(&own.step).is_some_and(|value| {
                    field.choices.iter().all(|(choice, _)| choice != value) && !value.to_string().contains('$')
                })
        };
        let mut invalid: Vec<_> =
            self.words.inputs(own.skill).iter().filter(is_no_choice).map(|field| field.path.join(".")).collect();
        let step = self.step_mut(call);
        invalid.extend(
            step.invalid
                .iter()
                .filter_map(FromMatrix::written)
                .flatten()
                .filter(|name| !invalid.contains(name))
                .cloned()
                .collect::<Vec<_>>(),
        );
        step.invalid = (!invalid.is_empty()).then_some(FromMatrix::Written(invalid));
        step.expect_error =
            Some(FromMatrix::Written(ExpectError { status, message: message.or(before.message), optional: false }));
        step.sources.insert("expect_error".into(), source);
        // "It" and "the car" are not what has just been found missing.
        if let Some(&thing) = own.things.last().filter(|thing| is_missing && self.things[**thing].giver.is_none()) {
            Rc::make_mut(&mut self.things[thing]).is_missing = true;
            self.focus.retain(|other| *other != thing);
        }
        // A refused step has made nothing.
        if let Some(made) = own.made.filter(|made| made + 1 == self.things.len() && self.order.last() == Some(&call)) {
            (_, Rc::make_mut(&mut self.calls[call]).made) = (self.things.pop(), None);
            self.focus.retain(|thing| *thing != made);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_number_after_returns_is_the_http_status() {
        assert_eq!(after_a_task("list tasks, returns 200"), "list_tasks(); status eq 200");
        assert_eq!(after_a_task("complete it, 应返回409"), "complete_task(taskId=$task.id !409)");
    }

    #[test]
    fn a_refusal_needs_no_status_and_gone_is_a_read() {
        assert_eq!(after_a_task("complete it, it is refused"), "complete_task(taskId=$task.id !4xx)");
        assert_eq!(
            after_a_task("delete it, it is gone"),
            "delete_task(taskId=$task.id); get_task(taskId=$task.id !404)"
        );
    }

    #[test]
    fn a_refusal_that_could_be_of_two_steps_is_not_exact() {
        assert!(!is_exact("complete it twice, it fails"));
        assert!(!is_exact("complete it before deleting it, it fails"));
        assert!(!is_exact("complete it, it does not fail"));
    }
}
