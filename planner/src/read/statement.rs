//! Finds what some tokens say of one field of a skill's output: a test and a value.

use serde_json::{Value, json};
use skillflow_validator::Op;

use super::costs::is_idle;
use super::literals::{Form, Literal};
use super::parse::span_of;
use super::values::commands;
use crate::sketch::{Given, Test};
use crate::sources::Origin;
use crate::text::{Marks, Role, Said, Token, marks, positions, sense};
use crate::vocabulary::{Kind, Output, Vocabulary};

pub(super) struct Statement {
    pub output: usize,
    pub test: Test,
    /// `None` for "the value that was just written".
    pub expected: Option<Given>,
    pub said: Said,
    /// Whether the value is a bare word, which may as well describe it.
    pub is_bare: bool,
}

pub(super) struct Finder<'f, 'a> {
    pub words: &'f Vocabulary<'a>,
    pub tokens: &'f [Token],
    pub free: Marks,
    pub literals: &'f [Literal],
}

impl Finder<'_, '_> {
    fn having(&self, test: impl Fn(Role) -> bool) -> Marks {
        marks(self.tokens, |token| test(token.role())) & self.free
    }

    pub fn is_claimed(&self) -> bool {
        self.having(|role| matches!(role, Role::Check | Role::Modal | Role::Compare(_) | Role::Cannot)) != 0
    }

    pub fn all(&self, outputs: &[Output]) -> Vec<Statement> {
        let names: Vec<_> = outputs
            .iter()
            .take_while(|output| output.within.is_none())
            .map(|output| {
                output
                    .words
                    .named(self.tokens, self.free & !marks(self.tokens, |token| token.takes_object))
                    .filter(|said| said.cost < 0.7)
            })
            .collect();
        let mut statements = Vec::new();
        for (at, output) in outputs.iter().enumerate() {
            let Some(holder) = output.within else {
                // A list may come in pages, so its total is the better count.
                let is_a_total = |one: &Output| {
                    one.within.is_none()
                        && one.kind == Kind::Integer
                        && !one.is_list
                        && (one.words.is(sense::TOTAL) || one.words.is(sense::COUNT))
                };
                if let Some(list) = outputs
                    .iter()
                    .position(|list| list.is_content)
                    .filter(|_| is_a_total(output) && !self.tokens.iter().any(|token| token.meaning.is(sense::LENGTH)))
                {
                    let counting =
                        marks(self.tokens, |token| token.meaning.is(sense::TOTAL) || token.meaning.is(sense::COUNT))
                            & self.free;
                    self.about(
                        at,
                        output,
                        Some(Said {
                            marks: counting | names[list].map_or(0, |name| name.marks),
                            cost: if names[list].is_some() { 0.0 } else { 0.05 } - 0.15,
                        }),
                        false,
                        &mut statements,
                    );
                }
                self.about(at, output, names[at], false, &mut statements);
                continue;
            };
            let Some(outer) = names[holder].or(outputs[holder].is_content.then(Said::default)) else { continue };
            let is_handle = output.words.names[0].terms.len() == 1
                && [sense::NAME, sense::TITLE, sense::USERNAME, sense::LOG_IN, sense::CONTENT]
                    .iter()
                    .any(|key| output.words.is(*key));
            let own = output
                .words
                .named(self.tokens, self.free & !outer.marks)
                .filter(|said| said.cost < 0.7)
                .or((is_handle || !output.words.choices.is_empty()).then_some(Said { marks: 0, cost: 0.3 }));
            let name = own.map(|own| Said { marks: own.marks | outer.marks, cost: own.cost + outer.cost + 0.15 });
            if name.is_some() {
                self.about(at, output, name, outputs[holder].is_list, &mut statements);
            }
        }
        statements
    }

    fn about(&self, at: usize, output: &Output, name: Option<Said>, is_in_list: bool, statements: &mut Vec<Statement>) {
        let tokens = self.tokens;
        let named = name.unwrap_or_default();
        let rest = self.free & !named.marks;
        let mut state = |value: Said, expected: Option<Value>, is_size: bool, is_bare: bool| {
            let Some((op, is_denied, operator)) = self.operator(value.marks, named.marks) else { return };
            // "The tags are x" says more than that x is among them.
            let is_all = output.is_list
                && !is_size
                && op == Op::Eq
                && !is_denied
                && named.marks != 0
                && positions(operator)
                    .any(|at| at > named.marks.trailing_zeros() as usize && at < value.marks.trailing_zeros() as usize);
            let expected = expected.map(|expected| if is_all { json!([expected]) } else { expected });
            let test = match (op, is_denied) {
                _ if is_all => Test::Value(Op::Eq),
                (Op::Contains, _) if is_size => Test::Size(if is_denied { Op::Ne } else { Op::Eq }),
                (Op::Eq | Op::Contains, false) if (is_in_list || output.is_list) && !is_size => {
                    Test::Value(Op::Contains)
                }
                (Op::Eq | Op::Contains, true) if (is_in_list || output.is_list) && !is_size => Test::Lacks,
                (Op::Contains, false) if output.kind == Kind::Text => Test::Value(Op::Contains),
                (Op::Contains, _) if output.kind.is_numeric() => Test::Value(if is_denied { Op::Ne } else { Op::Eq }),
                (Op::Contains, _) => return,
                _ if is_size => Test::Size(if is_denied { opposite(op) } else { op }),
                (Op::Eq | Op::Ne, _) => Test::Value(if is_denied { opposite(op) } else { op }),
                _ if is_in_list || !output.kind.is_numeric() && !output.words.is(sense::DATE) => return,
                _ => Test::Value(if is_denied { opposite(op) } else { op }),
            };
            let counting = marks(tokens, |token| {
                [sense::COUNT, sense::LENGTH, sense::TOTAL, sense::NUMBER, sense::QUANTITY]
                    .iter()
                    .any(|key| token.meaning.is(*key))
            }) & if is_size { self.free } else { 0 };
            let said = Said {
                marks: named.marks | value.marks | operator | counting,
                cost: named.cost + value.cost + 0.2 * (counting & !named.marks).count_ones() as f32,
            };
            let expected = expected.map(|expected| {
                Given::new(expected, Origin::said(span_of(tokens, said.marks), "the sentence expects it"))
            });
            statements.push(Statement { output: at, test, expected, said, is_bare });
        };

        // "Cancel it" is no claim that it is cancelled.
        let is_stated = |state: &Value, said: &Said| {
            let first = said.marks.trailing_zeros() as usize;
            let is_past = tokens[first].text.ends_with("ed")
                || tokens[first].is_name
                || tokens[first].is_quoted
                || first > 0 && tokens[first - 1].role() == Role::Past
                || tokens[first].role() == Role::Past;
            // "Check the refund status" does not say that it is refunded.
            let is_a_verb = self.words.is_verb(&Token { article: None, ..tokens[first].clone() })
                && !tokens[first].text.eq_ignore_ascii_case(state.as_str().unwrap_or_default());
            let follows_is = tokens[..first].iter().any(|token| {
                matches!(token.role(), Role::Compare(_))
                    || token.role() == Role::Not && token.joint.is_none() && token.text.starts_with(['没', '未'])
                    || token.role() == Role::Check && (!is_a_verb || said.marks.count_ones() > 1)
            });
            is_past
                || follows_is && !tokens[first].text.ends_with("ing")
                || follows_is && said.cost == 0.0
                || named.marks & !said.marks != 0
                    && !commands(tokens, first)
                    && !(is_a_verb && first < named.marks.trailing_zeros() as usize)
        };
        for (value, said) in output
            .words
            .chosen(tokens, self.free)
            .filter(|(value, said)| is_stated(value, said) && (said.marks & !named.marks != 0 || named.cost > 0.0))
        {
            let cost = said.cost + if name.is_some() { 0.0 } else { 0.15 } - 0.1 * (said.marks.count_ones() - 1) as f32;
            state(Said { cost, ..said }, Some(value.clone()), false, false);
        }
        if output.kind == Kind::Flag && self.having(|role| matches!(role, Role::Truth(_))) == 0 {
            let last = output.words.names[0].terms.last();
            let denied = positions(self.free)
                .find(|at| tokens[*at].meaning.denies.iter().any(|key| last.is_some_and(|last| last.is(*key))));
            let said = name
                .filter(|name| name.cost < 0.35 && name.marks != 0)
                .map(|name| (Said { cost: 0.1, ..name }, true))
                .or(denied.map(|at| (Said { marks: 1 << at, cost: 0.3 }, false)));
            if let Some((said, truth)) = said.filter(|(said, _)| {
                is_stated(&Value::Null, said)
                    || self.is_claimed() && !commands(tokens, said.marks.trailing_zeros() as usize)
            }) {
                state(said, Some(truth.into()), false, false);
            }
        }
        if name.is_none() && !output.is_content {
            // "It stuck."
            let same = self.having(|role| role == Role::Same);
            return if same != 0 {
                state(Said { marks: same, cost: 0.4 }, None, false, false)
            };
        }
        let unnamed = if name.is_none() { 0.2 } else { 0.0 };
        for empty in positions(self.having(|role| role == Role::Empty) & rest) {
            state(
                Said { marks: 1 << empty, cost: unnamed },
                Some(if output.is_list || output.kind.is_numeric() { json!(0) } else { json!("") }),
                output.is_list,
                false,
            );
        }
        for literal in self.literals.iter().filter(|literal| {
            literal.marks & rest == literal.marks && (output.words.choices.is_empty() || literal.form == Form::Number)
        }) {
            let is_size = output.is_list && literal.form == Form::Number;
            let is_compared = self.having(|role| matches!(role, Role::Compare(_))) != 0 && !is_size;
            if !is_compared
                && (is_size || named.cost > 0.0)
                && super::outcome::status_of(&tokens[literal.at]).is_some_and(|status| status >= 400)
            {
                continue;
            }
            let is_before = named.marks != 0 && literal.at < named.marks.trailing_zeros() as usize;
            // In "get ticket 1, check the title", the value belongs to the clause before.
            let between = || &tokens[literal.at + 1..=named.marks.trailing_zeros() as usize];
            if is_before && between().iter().any(|token| token.joint.is_some()) {
                continue;
            }
            let value = match literal.form {
                _ if is_size => Kind::Integer.value(&literal.text),
                Form::Keyword if tokens[literal.at].role() == Role::Null => Some(Value::Null),
                Form::Keyword => {
                    Kind::Flag.value(&literal.text).filter(|_| matches!(output.kind, Kind::Flag | Kind::Any))
                }
                Form::Date => Some(json!({"$expr": format!("date({})", literal.text)}))
                    .filter(|_| output.field.shape.keyword("format").is_some_and(|format| format == "date")),
                Form::Number
                    if output.kind == Kind::Text
                        && (super::outcome::status_of(&tokens[literal.at]).is_some()
                            && self.having(|role| matches!(role, Role::Compare(_))) == 0
                            || tokens[literal.at].role() == Role::Count
                            || is_before && is_in_list
                            || named.marks == 0) =>
                {
                    None
                }
                Form::Quoted if output.kind == Kind::Any => Kind::Text.value(&literal.text),
                _ => output.kind.value(&literal.text),
            };
            let is_next_to_it = (literal.end()..named.marks.trailing_zeros() as usize)
                .take(60)
                .all(|at| is_before && is_idle(&tokens[at]));
            let apart =
                if is_before && !(is_next_to_it && literal.form == Form::Number) && !is_in_list { 0.6 } else { 0.0 };
            // "By 5" is a change, and "for 5" is something else.
            let is_led = tokens[literal.at].lead.is_some_and(|lead| {
                matches!(lead, crate::text::Lead::With | crate::text::Lead::For)
                    || lead == crate::text::Lead::To && !self.is_claimed()
            }) && !is_next_to_it
                || tokens[literal.at].lead == Some(crate::text::Lead::With) && !is_before;
            if value.is_some() && !is_led {
                state(
                    Said { marks: literal.marks, cost: literal.cost() + apart + unnamed },
                    value,
                    is_size,
                    literal.form >= Form::Strange,
                );
            }
        }
        let is_definite = positions(named.marks)
            .next()
            .is_some_and(|at| at > 0 && tokens[at].article.is_some() && self.having(|role| role == Role::Modal) != 0);
        let same = self.having(|role| matches!(role, Role::Same | Role::New));
        if named.marks != 0
            && (same != 0 || is_definite || self.having(|role| role == Role::Check) != 0)
            && self.having(|role| matches!(role, Role::Not | Role::Cannot)) == 0
        {
            state(Said { marks: same, cost: 0.25 }, None, false, false);
        }
    }

    /// The comparison, whether it is denied, and its tokens. `None` for a mixture that one operator cannot say.
    fn operator(&self, value: Marks, name: Marks) -> Option<(Op, bool, Marks)> {
        let outside = |test: fn(Role) -> bool| self.having(test) & !value & !name;
        let (compares, denials) = (
            outside(|role| matches!(role, Role::Compare(_))),
            outside(|role| matches!(role, Role::Not | Role::Cannot)),
        );
        let mut ops = positions(compares)
            .filter_map(|at| if let Role::Compare(op) = self.tokens[at].role() { Some((at, op)) } else { None })
            .filter(|(_, op)| *op != Op::Eq);
        let (first, second) = (ops.next(), ops.next());
        // In "5 is less than the total" the comparison points the other way.
        let is_reversed =
            first.is_some_and(|(at, op)| op != Op::Contains && op != Op::Ne && at > value.trailing_zeros() as usize);
        // In "unfinished tasks are 0", the "un" is not the comparison's.
        let is_of_it = |at: usize| {
            (at + 1..self.tokens.len())
                .find(|next| !is_idle(&self.tokens[*next]))
                .is_some_and(|next| (value | compares) >> next & 1 == 1 || self.tokens[next].role() == Role::Modal)
                || at > 0 && matches!(self.tokens[at - 1].role(), Role::Modal | Role::Compare(_))
        };
        (positions(denials).all(is_of_it) && second.is_none() && denials.count_ones() < 2 && !is_reversed)
            .then(|| (first.map_or(Op::Eq, |(_, op)| op), denials != 0, compares | denials))
    }
}

fn opposite(op: Op) -> Op {
    let pairs = [(Op::Eq, Op::Ne), (Op::Lt, Op::Ge), (Op::Gt, Op::Le)];
    pairs
        .iter()
        .find_map(|(one, other)| if op == *one { Some(*other) } else { (op == *other).then_some(*one) })
        .unwrap_or(op)
}
