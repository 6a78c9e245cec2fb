//! The second stage: a sentence or a written case becomes clauses, in the order in which they are to be carried out.

mod sections;

use std::ops::Range;

pub(crate) use self::sections::Number;
pub use self::sections::{Section, labels};
use crate::words::{Dictionary, Role, Token};

/// The most bytes of spaces and further punctuation between a clause and the joint after it, as in `(a), b`.
const LONGEST_GAP: usize = 6;

/// The words between two joints, such as a comma or "and".
#[derive(Clone, Debug, Default)]
pub(crate) struct Clause {
    /// The clause's position in the text, counted from 1. A question about the second clause has the id `clause2`.
    pub number: usize,
    pub tokens: Vec<Token>,
    /// The joint before it. The first clause of a line has none.
    pub joint: Option<Token>,
    pub section: Section,
    pub line_number: Option<Number>,
    /// Whether it only says when its neighbour happens, as "after paying" does. It may name a step that is already planned.
    pub is_a_time: bool,
    /// Whether "before" or "after" ties it to its neighbour, so that a later "it fails" could be about either.
    pub is_tied: bool,
    /// Whether it was moved past several clauses, of which the tester may have meant only the last.
    pub is_moved_far: bool,
}

impl Clause {
    pub fn id(&self) -> String {
        format!("clause{}", self.number)
    }

    pub fn span(&self) -> Range<usize> {
        let end = |last: &Token| last.others.last().unwrap_or(last).span.end;
        self.tokens.first().zip(self.tokens.last()).map_or(0..0, |(first, last)| first.span.start..end(last))
    }

    pub fn joint_role(&self) -> Role {
        self.joint.as_ref().map_or(Role::Then, Token::role)
    }

    pub fn has_words_of_a_check(&self) -> bool {
        self.section != Section::Precondition
            && (self.tokens.iter().any(|token| token.role().is_of_a_check()) || self.says_in_the_list())
    }

    /// 它在列表中 has no verb.
    pub fn says_in_the_list(&self) -> bool {
        self.tokens.iter().skip_while(|token| token.text != "在").take(3).any(|token| token.role() == Role::List)
    }

    pub fn with_tokens(&self, tokens: &[Token]) -> Self {
        Self { tokens: tokens.to_vec(), ..self.clone() }
    }

    /// The two clauses as one, if only a comma, a colon or "and" stands between them in the text.
    pub fn joined(&self, next: &Self) -> Option<Self> {
        let joint =
            next.joint.as_ref().filter(|joint| matches!(joint.role(), Role::Comma | Role::Colon | Role::And))?;
        let is_adjacent = joint.span.start.checked_sub(self.span().end).is_some_and(|gap| gap <= LONGEST_GAP);
        is_adjacent.then(|| self.with_tokens(&[&self.tokens[..], std::slice::from_ref(joint), &next.tokens].concat()))
    }
}

pub(crate) fn clauses(dictionary: &Dictionary, text: &str, within: Range<usize>) -> Vec<Clause> {
    let (mut all, mut count) = (Vec::<Clause>::new(), 0);
    let mut lines = sections::lines(text, within);
    // A title only describes its case. Without other sections, "title: x" is a value.
    let is_a_case = lines.iter().any(|(section, ..)| *section == Section::Expected);
    lines.retain(|(section, ..)| *section != Section::Title || !is_a_case);
    for (section, line_number, span) in lines {
        let mut line = cut(gather_lists(dictionary.tokens(text, span)), section);
        for clause in &mut line {
            count += 1;
            (clause.number, clause.section, clause.line_number) = (count, section, line_number);
        }
        // "Step 2: …" is expected straight after that step.
        let is_its_step = |clause: &Clause| match (line_number, clause.line_number) {
            (Some(Number::OfStep(own)), Some(Number::Listed(other))) => {
                own == other && clause.section == Section::Steps
            }
            (Some(Number::OfStep(own)), Some(Number::OfStep(other))) => own == other,
            _ => false,
        };
        let at = if section == Section::Expected { all.iter().rposition(is_its_step) } else { None };
        let at = at.map_or(all.len(), |at| at + 1);
        all.splice(at..at, in_order(line));
    }
    all
}

/// Makes one token of `"a" and "b"` and of `10 and 20`, unless the last value starts a clause of its own.
fn gather_lists(tokens: Vec<Token>) -> Vec<Token> {
    let (mut gathered, mut at) = (Vec::<Token>::new(), 0);
    while at < tokens.len() {
        let token = &tokens[at];
        let is_between = token.role() == Role::And || [",", "、"].contains(&token.text.as_str()) && !token.is_quoted;
        let next = at + usize::from(is_between);
        let is_item = |last: &&mut Token| {
            let after = tokens.get(next + 1).map_or(Role::Then, Token::role);
            let ends_here = after.is_joint()
                || after.is_preposition() && after != Role::As
                || last.is_quoted && after == Role::Number;
            let is_alike = |other: &Token| {
                last.is_quoted && other.is_quoted
                    || token.role() == Role::And && last.role() == Role::Number && other.role() == Role::Number
            };
            tokens.get(next).is_some_and(is_alike) && (ends_here || last.is_quoted && tokens[next + 1].is_quoted)
        };
        match gathered.last_mut().filter(is_item) {
            Some(last) => {
                last.others.push(tokens[next].clone());
                at = next;
            }
            None => gathered.push(token.clone()),
        }
        at += 1;
    }
    gathered
}

fn cut(tokens: Vec<Token>, section: Section) -> Vec<Clause> {
    let mut line = vec![Clause::default()];
    for (at, token) in tokens.iter().enumerate() {
        // "login > order" has an arrow, and "total > 5" a comparison.
        let is_an_arrow =
            token.text == ">" && !token.is_quoted && tokens.get(at + 1).is_some_and(|next| !next.role().is_value());
        // "Password: 1234" is one clause, and "cancel it: 409" is two.
        let is_a_value = |next: &Token| {
            next.role().is_value() && next.others.is_empty() && (next.role() != Role::Number || next.text.len() != 3)
        };
        let has_one_value =
            tokens.get(at + 1).is_some_and(is_a_value) && tokens.get(at + 2).is_none_or(|next| next.role().is_joint());
        let is_a_joint =
            token.role().is_joint() && !(token.role() == Role::Colon && (section == Section::Data || has_one_value));
        let Some(last) = line.last_mut() else { break };
        match token.role() {
            _ if !is_a_joint && !is_an_arrow => last.tokens.push(token.clone()),
            // Of several joints in a row, the one that says most counts.
            Role::Comma | Role::And | Role::Then if last.tokens.is_empty() && says_when(last.joint_role()) => {}
            _ if last.tokens.is_empty() => {
                let starts_a_sentence = at == 0 || [".", ";", "。", "；"].contains(&tokens[at - 1].text.as_str());
                (last.joint, last.is_a_time) =
                    (Some(token.clone()), starts_a_sentence || last.joint_role() == Role::Comma);
            }
            _ => line.push(Clause { joint: Some(token.clone()), ..Clause::default() }),
        }
    }
    // A "once" or a "before" with nothing after it is a word like any other.
    if let [.., clause, Clause { tokens, joint: Some(joint), .. }] = &mut line[..]
        && tokens.is_empty()
        && says_when(joint.role())
    {
        clause.tokens.push(joint.clone());
        line.pop();
    }
    line
}

fn says_when(role: Role) -> bool {
    matches!(role, Role::After | Role::Afterwards | Role::Before | Role::Beforehand | Role::Earlier)
}

/// Puts "pay after ordering" and 付款前先用优惠券 in the order of their steps. `cut` has set `is_a_time` on each clause
/// whose joint leads it, as in "after ordering, pay".
fn in_order(mut line: Vec<Clause>) -> Vec<Clause> {
    let leads: Vec<_> = line.iter_mut().map(|clause| std::mem::take(&mut clause.is_a_time)).collect();
    let mut order: Vec<usize> = (0..line.len()).collect();
    let is_said = |clause: &Clause| !clause.tokens.is_empty();
    for at in 0..line.len() {
        // The clauses that "and" ties to this one, and to the one before it.
        let end = (at + 1..line.len()).find(|next| line[*next].joint_role() != Role::And).unwrap_or(line.len());
        let start = (0..at).rfind(|before| line[*before].joint_role() != Role::And).unwrap_or(0);
        let has_next = line.get(end).is_some_and(is_said);
        match line[at].joint_role() {
            Role::After if leads[at] && has_next => line[at].is_a_time = true,
            Role::Afterwards if at > 0 => line[at - 1].is_a_time = true,
            Role::Before if leads[at] && has_next => {
                order[at..=end].rotate_right(1);
                (line[at].is_a_time, line[at].is_tied) = (true, true);
            }
            Role::Before => (line[at].is_a_time, line[at].is_tied) = (true, true),
            Role::Beforehand if at > 0 => {
                order[at - 1..end].rotate_left(1);
                (line[at - 1].is_a_time, line[at - 1].is_tied) = (true, true);
            }
            role @ (Role::After | Role::Earlier) => {
                let end = if role == Role::After { at + 1 } else { end };
                // "But first" goes before a step, and so before that step's checks too.
                let is_a_step = |own: &usize| {
                    !line[*own].has_words_of_a_check()
                        && line[*own].joint_role() != Role::And
                        && line[*own].tokens.iter().any(|token| !token.role().is_value())
                };
                let start = if role == Role::Earlier { (0..=start).rfind(is_a_step).unwrap_or(0) } else { start };
                order[start..end].rotate_left(at - start);
                (line[at].is_a_time, line[at].is_tied) = (role == Role::After, role == Role::After);
                line[at].is_moved_far = at - start > 1;
            }
            _ => {}
        }
    }
    order.into_iter().map(|at| line[at].clone()).filter(is_said).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        clauses(&Dictionary::new(&[]), text, 0..text.len()).iter().map(|clause| &text[clause.span()]).collect()
    }

    #[test]
    fn joints_cut_a_sentence_except_in_quotes_and_lists() {
        assert_eq!(
            split(r#"add "a, b" and "c" -> pay > ship; total > 5"#),
            [r#"add "a, b" and "c""#, "pay", "ship", "total > 5"]
        );
        assert_eq!(split(r#"it shows "a" and "b" is gone"#), [r#"it shows "a""#, r#""b" is gone"#]);
    }

    #[test]
    fn before_and_after_give_the_order() {
        for text in [
            "B after A, C",
            "after A, B, C",
            "before B, A, C",
            "A before B, C",
            "B, but first A, C",
            "B前A，C",
            "A后B，C",
        ] {
            assert_eq!(split(text), ["A", "B", "C"], "{text}");
        }
    }

    #[test]
    fn a_result_that_names_its_step_follows_that_step() {
        assert_eq!(split("Title: T\nSteps:\n1. A\n2. C\nExpected:\nStep 1: B\nD"), ["A", "B", "C", "D"]);
    }
}
