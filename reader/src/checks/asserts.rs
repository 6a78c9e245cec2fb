//! Writes a claim as an assert, with the reads that it needs before and after a change.

use serde_json::{Value, json};
use skillflow_plan::{Assert, Op, Pages, Until};
use skillflow_registry::plain;

use super::outcome::take_time_limit;
use super::{Claim, Expected, Quantifier, Test, View};
use crate::DoubtKind;
use crate::sketch::{Call, Sketch, Why, follows, path_of, said};
use crate::split::Section;
use crate::vocabulary::{Field, Form};

/// A value of a plan as it is written in an expression.
fn in_expression(value: &Value) -> String {
    let reference = value.as_str().and_then(|text| text.strip_prefix('$')).filter(|rest| !rest.starts_with('$'));
    reference.or(value["$expr"].as_str()).map_or_else(|| value.to_string().replace("$$", "$"), str::to_owned)
}

fn comparison(left: &str, op: Op, right: &str) -> String {
    let signs = [(Op::Eq, "=="), (Op::Ne, "!="), (Op::Lt, "<"), (Op::Le, "<="), (Op::Gt, ">"), (Op::Ge, ">=")];
    match op {
        _ if let Some((_, sign)) = signs.iter().find(|(own, _)| *own == op) => format!("{left} {sign} {right}"),
        Op::OneOf => format!("{left} in {right}"),
        Op::NotContains => format!("!{left}.contains({right})"),
        _ => format!("{left}.{}({right})", heck::AsLowerCamelCase(op.name())),
    }
}

fn assert_on(path: &str, op: Op, expected: Value) -> Assert {
    let field = Some(path.trim_start_matches('.').to_owned()).filter(|path| !path.is_empty());
    Assert { field, op: Some(op), expected: Some(expected), ..Assert::default() }
}

impl Sketch<'_> {
    pub(super) fn add_claim(&mut self, view: &View, mut claim: Claim) {
        let limit = take_time_limit(&mut claim.words);
        self.settle(&claim.words);
        let call = self.call_for(view, &claim);
        let list = self.words[self.calls[call].skill].list.clone().unwrap_or_default();
        let path = claim.field.map_or(path_of(&list), |field| path_of(&field.path));
        self.noted = match (claim.field, claim.quantifier) {
            (Some(field), None) => Some((call, field.path.clone())),
            _ => None,
        };
        match (claim.test, claim.field, claim.quantifier) {
            (Test::Compare(op, expected), _, Some(quantifier)) => {
                self.compare_items(call, (&path_of(&list), &path), quantifier, op, &expected);
            }
            (Test::Compare(op, expected), field, None) => {
                let is_itself = |own: &[String]| field.is_some_and(|field| field.path == own);
                if matches!(&expected, Expected::Output(other, own) if *other == call && is_itself(own)) {
                    let text = "This compares a value with itself. Say `is unchanged`, or give the value.";
                    self.doubt(DoubtKind::Expectation, text);
                }
                let assert = assert_on(&path, op, self.written(&expected));
                let is_its_key = |(_, key): (_, &Value)| key.is_number() && assert.expected.as_ref() == Some(key);
                if matches!(view, View::Fresh(_)) && path == ".id" && self.calls[call].step.inputs().any(is_its_key) {
                    let text =
                        "This reads a thing by its id and checks that id, which cannot fail. Name the field in full.";
                    self.doubt(DoubtKind::Expectation, text);
                }
                self.doubt_a_passed_state(call, &assert);
                self.check_or_poll(call, assert, limit);
            }
            (Test::Size(op, count), field, _) => {
                if field.is_none_or(|field| field.path == list) {
                    self.want_all_pages(call);
                }
                self.compare_size(call, &path, field.is_none(), op, count);
            }
            (Test::Change(op, amount), Some(field), _) => self.compare_with_before(call, field, op, amount),
            // Among the steps of a case, "check the total" only reads it.
            (Test::Open, Some(field), _) if !self.is_a_case() || self.clause.section == Section::Expected => {
                if let Some(value) = self.written_before(call, field) {
                    self.add_check(Some(call), assert_on(&path, Op::Eq, value));
                } else {
                    let text = format!("What should `{}` be? {}", field.name(), self.sample_checks());
                    self.doubt(DoubtKind::Expectation, text);
                }
            }
            _ => {}
        }
    }

    /// The call whose response the claim is about. A fresh read is added to the plan here.
    fn call_for(&mut self, view: &View, claim: &Claim) -> usize {
        let found = match view {
            View::Call(call) => return *call,
            View::Fresh(found) => found,
        };
        let reason = "it shows what the sentence expects";
        let is_asked_for = claim.words.has(&[crate::Role::Verify, crate::Role::Read]);
        let source = if is_asked_for { said(self.quote(), reason) } else { follows(reason) };
        let topic = self.focus.first().copied();
        let call = self.call(found, 0, Why::Added(source, 0));
        self.has_two_topics |= topic != self.focus.first().copied() && self.words[found.skill].list.is_none();
        call
    }

    /// Checks one field in all, some or none of a list's items. `list` is the path to the list, and `field` the path in an item.
    fn compare_items(&mut self, call: usize, (list, field): (&str, &str), of: Quantifier, op: Op, expected: &Expected) {
        let expected = self.written(expected);
        self.want_all_pages(call);
        if of == Quantifier::Unsaid {
            let text = "This is about a list. Say `all …`, `some …` or `no …`, or how many items it has.";
            self.doubt(DoubtKind::Expectation, text);
        }
        if op == Op::Eq && of != Quantifier::All {
            let op = if of == Quantifier::None { Op::NotContains } else { Op::Contains };
            return self.add_check(Some(call), assert_on(&format!("{list}[*]{field}"), op, expected));
        }
        let items = format!("{}{list}", self.output_name(call));
        let test = comparison(&format!("each{field}"), op, &in_expression(&expected));
        self.add_expression(match of {
            Quantifier::All => format!("size({items}) > 0 && {items}.all(each, {test})"),
            Quantifier::None => format!("!{items}.exists(each, {test})"),
            _ => format!("{items}.exists(each, {test})"),
        });
    }

    /// Adds the assert. With a time limit in milliseconds, the read is repeated until the assert passes.
    fn check_or_poll(&mut self, call: usize, assert: Assert, limit: Option<u64>) {
        let Some(limit) = limit else { return self.add_check(Some(call), assert) };
        if self.words[self.calls[call].skill].is_write() || self.calls[call].step.until.is_some() {
            self.doubt(DoubtKind::Expectation, format!("No read can wait {limit} ms for this. Leave the time out."));
        } else {
            let (Assert { field, op, expected, .. }, within) = (assert, Some(format!("{limit}ms")));
            self.step_mut(call).until = Some(Until { field, op, expected, within, ..Until::default() });
        }
    }

    fn compare_size(&mut self, call: usize, path: &str, is_the_main_list: bool, op: Op, count: u64) {
        if is_the_main_list {
            if !self.matrix.is_empty() {
                self.guess("the list is counted in each case of the matrix on its own");
            }
            // If the response also has a total of its results, that must agree.
            let outputs = self.words.outputs(self.calls[call].skill);
            if let Some(total) = outputs.iter().find(|own| own.name() == "total" && own.form == Form::Number) {
                self.add_check(Some(call), assert_on(&path_of(&total.path), op, count.into()));
            }
        }
        if op == Op::Eq {
            self.add_check(Some(call), assert_on(path, Op::Length, count.into()));
        } else {
            let size = format!("size({}{path})", self.output_name(call));
            self.add_expression(comparison(&size, op, &count.to_string()));
        }
    }

    /// Compares a field with its value before the last write, either by `op` alone or with an exact difference.
    fn compare_with_before(&mut self, call: usize, field: &Field, op: Op, amount: Option<Expected>) {
        let Some(before) = self.read_before(call) else {
            let text = "No step can have changed this, or no skill reads it before the change. Give its value.";
            self.doubt(DoubtKind::Expectation, text);
            return;
        };
        let path = path_of(&field.path);
        let before = format!("{}{path}", self.output_name(before));
        let Some(amount) = amount else {
            return self.add_check(Some(call), assert_on(&path, op, format!("${before}").into()));
        };
        let (sign, amount) = (if op == Op::Gt { '+' } else { '-' }, in_expression(&self.written(&amount)));
        // Amounts with decimals do not add up exactly, and some services give them as text.
        if field.form == Form::Number {
            let expected = json!({"$expr": format!("{before} {sign} {amount}")});
            return self.add_check(Some(call), assert_on(&path, Op::Approx, expected));
        }
        let gap = format!("double({}{path}) - (double({before}) {sign} double({amount}))", self.output_name(call));
        self.add_expression(format!("{gap} < 0.000001 && {gap} > -0.000001"));
    }

    fn add_expression(&mut self, expression: String) {
        self.add_check(None, Assert { expr: Some(expression), ..Assert::default() });
    }

    fn written(&mut self, expected: &Expected) -> Value {
        match expected {
            Expected::Value(value) => value.clone(),
            Expected::Output(call, path) => format!("${}{}", self.output_name(*call), path_of(path)).into(),
            Expected::Key(thing, entity) => self.key(*thing, entity).unwrap_or_default(),
        }
    }

    /// A claim about a list is about all its pages, unless the step asks for one page.
    fn want_all_pages(&mut self, call: usize) {
        let (paging, step) = (self.words[self.calls[call].skill].spec.paging_or_guess(), &self.calls[call].step);
        let is_paged =
            !paging.is_guessed || paging.page.is_some() || paging.cursor.is_some() || paging.offset.is_some();
        if is_paged
            && step.inputs().all(|(_, value)| {
                !value.is_number()
                    || self.calls[call]
                        .things
                        .iter()
                        .any(|thing| self.things[*thing].keys.iter().any(|(_, key)| key == value))
            })
        {
            self.step_mut(call).pages = Some(Pages::All);
        }
    }

    /// "Close it, check its state" expects what the last write to the thing gave that field.
    fn written_before(&self, read: usize, field: &Field) -> Option<Value> {
        let thing = self.calls[read].topic()?;
        let (_, write) = self.latest_calls().find(|(_, call)| {
            self.words[call.skill].is_write() && (call.made == Some(thing) || call.things.last() == Some(&thing))
        })?;
        if write.step.expect_error.is_some() {
            return None;
        }
        let input = self.words.inputs(write.skill).iter().find(|input| input.name() == field.name());
        let declared = self.words[write.skill]
            .spec
            .success
            .as_ref()
            .filter(|success| success.field == field.name() && write.made.is_none());
        input.and_then(|input| input.value_in(&write.step)).or(declared.map(|success| &success.expected)).cloned()
    }

    /// A case lists its results after all its steps, so a state that the last step has left behind may be meant of an earlier one.
    fn doubt_a_passed_state(&mut self, read: usize, assert: &Assert) {
        if self.clause.section != Section::Expected || assert.op != Some(Op::Eq) {
            return;
        }
        let thing = self.calls[read].things.last();
        let Some(state) = thing
            .and_then(|thing| self.state_of(self.things[*thing].kind))
            .filter(|state| assert.field.as_deref() == Some(state.name()))
        else {
            return;
        };
        let writes =
            self.latest_calls().filter(|(_, call)| call.things.last() == thing && call.step.expect_error.is_none());
        let brought: Vec<_> = writes
            .filter_map(|(_, call)| self.state_after(call.skill))
            .chain(state.choices.first().map(|(first, _)| first))
            .collect();
        if let Some(expected) = assert.expected.as_ref().filter(|own| brought[0] != *own && brought.contains(own)) {
            self.guess(format!("{} is expected after the last step, and not after an earlier step", plain(expected)));
        }
    }

    /// The read to compare `after` with: the same read earlier in the plan, or else a copy of it before the last write.
    fn read_before(&mut self, after: usize) -> Option<usize> {
        let read = self.calls[after].clone();
        let is_a_write =
            |call: &Call| self.words[call.skill].is_write() && self.words[call.skill].verb != crate::Role::LogIn;
        if is_a_write(&read) {
            return None;
        }
        let last_write = self.order.iter().rposition(|call| is_a_write(&self.calls[*call]))?;
        let is_the_same = |call: &&usize| {
            (self.calls[**call].skill, &self.calls[**call].things) == (read.skill, &read.things)
                && self.calls[**call].step.inputs == read.step.inputs
        };
        if let Some(earlier) = self.order[..last_write].iter().rfind(is_the_same) {
            return Some(*earlier);
        }
        // The read needs its things and the login, so it can come no earlier than the steps that give them.
        let gives = |call: &usize| {
            self.calls[*call]
                .step
                .outputs_as
                .as_ref()
                .is_some_and(|name| json!(read.step.inputs).to_string().contains(&format!("${name}.")))
        };
        let ready = self.order.iter().rposition(gives).map_or(0, |at| at + 1);
        let clause = self.calls[self.order[last_write]].clause.clone();
        let start = (ready..=last_write).find(|at| self.calls[self.order[*at]].clause.span() == clause.span())?;
        let only_sets_up = |call: &Call| {
            call.made.is_some_and(|made| self.calls[self.order[last_write]].things.contains(&made))
                && !call.things.iter().any(|thing| read.things.contains(thing))
        };
        if self.order[ready..start]
            .iter()
            .map(|call| &self.calls[*call])
            .any(|call| is_a_write(call) && !only_sets_up(call))
        {
            self.guess(format!(
                "the value is compared with the one just before \"{}\"",
                &self.request.text[clause.span()]
            ));
        }
        let mut copy = Call { is_added: true, ..(*read).clone() };
        copy.step.outputs_as = None;
        copy.step.sources.insert("skill".into(), follows("it reads the value before the change"));
        let before = self.push(copy);
        self.order[start..].rotate_right(1);
        Some(before)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_change_is_read_before_and_after_the_last_write() {
        assert_eq!(
            after_a_task(r#"add a comment "c", the comment count increased by 1"#),
            r#"get_task(taskId=$task.id); add_comment(taskId=$task.id body=c); get_task(taskId=$task.id); comment_count approx {"$expr":"task_2.comment_count + 1"}"#
        );
    }

    #[test]
    fn a_reply_from_before_a_later_write_is_not_checked_unasked() {
        assert!(is_exact(r#"add a comment "c", the comment's body is "c""#));
        assert!(!is_exact(r#"add a comment "c", complete the task, the comment's body is "c""#));
    }

    #[test]
    fn an_id_is_not_checked_on_a_read_by_that_id() {
        assert!(!is_exact("complete task 9, the task id is 9"));
    }

    #[test]
    fn a_change_over_several_writes_is_not_exact() {
        assert!(!is_exact(r#"add a comment "c", complete it, the comment count is unchanged"#));
    }
}
