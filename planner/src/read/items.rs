//! Which items of a list a claim is about. A plan can check that one of them has a value, that none has, or that all have.

use skillflow_validator::Op;

use super::parse::Parse;
use super::statement::Statement;
use crate::sketch::{Given, Sketch, Test, What};
use crate::text::{Role, Token, marks, positions, sense};
use crate::vocabulary::Kind;

pub(super) const ALL: &str = "all|全部|所有|都";

impl Parse<'_, '_> {
    fn is_about_items(&self, statement: &Statement) -> bool {
        let outputs = self.job.words.outputs(self.id);
        outputs[statement.output].within.is_some_and(|holder| outputs[holder].is_list)
    }

    /// The statement's test, unless the words say that it holds for every item.
    pub(super) fn take_quantifier(&mut self, statement: &Statement) -> Test {
        let (tokens, output) = (self.tokens, &self.job.words.outputs(self.id)[statement.output]);
        let Some(last) = positions(statement.said.marks).next_back().filter(|_| self.is_about_items(statement)) else {
            return statement.test;
        };
        let before = |test: &dyn Fn(&Token) -> bool| {
            marks(&tokens[..last], |token| token.clause == tokens[last].clause && test(token))
        };
        let (all, copulas) =
            (before(&|token| token.is_one_of(ALL)), before(&|token| token.role() == Role::Compare(Op::Eq)));
        let is_plain = statement.expected.as_ref().and_then(Given::json).is_some_and(|value| !value.is_object());
        let is_a_state = !output.words.choices.is_empty() || output.kind == Kind::Flag;
        let is_of_several = is_a_state
            && before(&|token| token.is_one_of("are|were")) != 0
            && before(&|token| token.is_one_of("some|any|there")) == 0;
        match statement.test {
            Test::Value(Op::Contains) if all != 0 && copulas > all && is_plain && !output.is_list => {
                self.explain(all, 0.0);
                return Test::Every;
            }
            Test::Value(Op::Contains) if all != 0 || is_of_several => {
                self.doubts.push(What::Unsure("one such item is enough; for every item, say \"all are\"".into()));
            }
            // "Not all are open" allows some.
            Test::Lacks if before(&|token| token.role() == Role::Not) & all >> 1 != 0 => {
                self.doubts.push(What::Unsure("there is no such item at all".into()));
            }
            _ => {}
        }
        statement.test
    }

    /// Whether the words pick out some of the items, where the check of step `at` accepts any.
    pub(super) fn means_certain_items(&self, statement: &Statement, sketch: &Sketch, at: usize) -> bool {
        if !self.is_about_items(statement) {
            return false;
        }
        let (words, tokens, step) = (self.job.words, self.tokens, &sketch.steps[at]);
        let says = |test: fn(&Token) -> bool| tokens.iter().any(test);
        // "The first line", or "the last one" where there is only one thing with such a list.
        let alike = sketch.in_play(words).into_iter().filter(|(thing, _)| Some(*thing) == self.skill.subject()).count();
        let ordinals = marks(tokens, |token| matches!(token.role(), Role::Ordinal(_)))
            | marks(tokens, |token| token.is_one_of("first")) & statement.said.marks >> 1;
        let is_by_position =
            ordinals != 0 && (alike < 2 || ordinals << 1 & statement.said.marks != 0 && self.skill.lists);
        let is_a_search = says(|token| {
            token.role() == Role::Compare(Op::Contains)
                || token.meaning.may_be(sense::LIST)
                || token.is_one_of("there|有")
        });
        // "Its owner is active" is not about any of all the users.
        let is_of_one = step.is_added
            && at >= self.sketch.steps.len()
            && self.skill.lists
            && step.operands.is_empty()
            && !is_a_search
            && !says(|token| token.is_plural() || token.is_one_of(ALL));
        // In "2 are open" and "list those that are open", it says which are counted or listed.
        let is_announced =
            says(|token| matches!(token.role(), Role::Check | Role::Modal | Role::Compare(Op::Contains)));
        let qualifies = tokens[0].joint.is_none() && !is_announced && !says(|token| token.is_one_of(ALL));
        is_by_position || is_of_one || qualifies
    }
}
