//! Takes each clause through the stages. A clause is a step, a check, or more values for the step before it. The reading
//! that leaves the fewest words without a place wins, and then the one with the fewest doubts.

use crate::sketch::Sketch;
use crate::split::{Clause, Section, clauses};
use crate::words::{MOST_TOKENS, Role, Token};
use crate::{Draft, EXISTS, EXPECT, Request, SKIP, Vocabulary, YES, follow_up, pages};

/// The most words of a clause in which the reader looks for two steps with no joint between them.
const LONGEST_RUN: usize = 24;
/// How many of the following clauses may complete one, as 登录 does 账号tester，密码123.
const MOST_JOINED: usize = 2;
/// The most words of a fragment that carries a check on, as "archived" does in "it is private and archived".
const LONGEST_FRAGMENT: usize = 2;
/// A precondition with one of these words describes the surroundings, which no step can set up.
const SURROUNDINGS: &str = "running|available|reachable|healthy|deployed|enough|sufficient|registered|account exists|in stock|\
    is empty|运行|正常|可用|部署|充足|足够|已注册|有货|为空";

pub fn read(request: &Request) -> Draft {
    let mut sketch = Sketch::new(request);
    let all = with_answers(&sketch);
    let (data, steps): (Vec<_>, Vec<_>) = all.iter().cloned().partition(|clause| clause.section == Section::Data);
    sketch.data = data.iter().map(|clause| (clause, 0)).collect();
    match request.earlier {
        Some(earlier) => follow_up::read(sketch, earlier, &steps),
        None if pages::are_meant(&sketch, &steps) => pages::read(sketch, &steps).finish(&all),
        None => sketch.read_all(&steps).finish(&all),
    }
}

pub fn count_clauses(vocabulary: &Vocabulary, text: &str) -> usize {
    clauses(&vocabulary.dictionary, text, 0..text.len()).len()
}

/// The clauses of the sentence. An answer in other words stands in the place of its clause, under that clause's id.
fn with_answers(sketch: &Sketch) -> Vec<Clause> {
    let split = |span| clauses(&sketch.words.dictionary, sketch.request.text, span);
    let mut all = split(sketch.request.sentence.clone());
    for (answer, _) in sketch.answers(EXPECT).collect::<Vec<_>>().into_iter().rev() {
        let before = all.iter().map(|clause| clause.number).max().unwrap_or(0);
        all.extend(split(answer.span.clone()).into_iter().map(|own| Clause { number: before + own.number, ..own }));
    }
    let in_other_words = |clause: Clause| {
        let id = clause.id();
        let is_words =
            |text: &str| !text.eq_ignore_ascii_case(YES) && text != EXISTS && sketch.words.find(text).is_none();
        match sketch
            .answers(&id)
            .chain(sketch.answers(&id.replace("clause", "clause-web")))
            .find(|(_, text)| is_words(text))
        {
            Some((_, text)) if text.eq_ignore_ascii_case(SKIP) => Vec::new(),
            Some((answer, _)) => split(answer.span.clone())
                .into_iter()
                .map(|own| Clause { tokens: own.tokens, joint: own.joint, ..clause.clone() })
                .collect(),
            None => vec![clause.clone()],
        }
    };
    all.into_iter().flat_map(in_other_words).collect()
}

/// The state before the latest step, and that step's words, for a clause that adds values to it.
type LastStep<'r> = Option<(Sketch<'r>, Clause)>;

impl<'r> Sketch<'r> {
    pub(crate) fn read_all(mut self, mut clauses: &'r [Clause]) -> Self {
        let mut last = None;
        while !clauses.is_empty() {
            (self, clauses) = self.read_next(clauses, &mut last);
        }
        self
    }

    /// Reads the first clause, with the following clauses that complete it, and returns the clauses that are left.
    pub(crate) fn read_next(mut self, clauses: &'r [Clause], last: &mut LastStep<'r>) -> (Self, &'r [Clause]) {
        let (mut clause, mut rest) = (clauses[0].clone(), &clauses[1..]);
        self.is_set_up = clause.section == Section::Precondition || self.browser.sets_up;
        self.ahead = rest;
        let mut best = self.read_whole(&clause);
        if let Some((before, step)) = last.as_mut()
            && let Some((amended, joined)) = self.amended(before, step, &clause, &best)
        {
            *step = joined;
            return (amended, rest);
        }
        if self.is_a_heading(&best, rest) {
            return (self.unread(&clause), rest);
        }
        if self.may_be_incomplete(&clause, &best, rest)
            && let Some(completed) = self.completed(&clause, rest)
        {
            (best, clause, rest) = completed;
        }
        if !self.is_exact(&best) {
            let others = [self.read_in_parts(&clause), self.assumed(&clause)];
            best = [last.as_ref().and_then(|(_, step)| self.with_the_verb_of(step, &clause)), Some(best)]
                .into_iter()
                .chain(others)
                .flatten()
                .min_by_key(Sketch::badness)
                .expect("one reading");
        }
        let is_a_step = !best.is_checking && best.calls.len() > self.calls.len();
        if last.is_some() && clause.joint_role() == Role::And {
            // "Buy a pen and a book" buys both, though "a book" alone only picks one.
            if is_a_step && self.is_exact(&best) && matches!(clause.tokens[0].role(), Role::A | Role::Number) {
                best.guess(format!("\"{}\" is a step of its own", best.quote()));
            }
            // In "book it for member 5 and class 9", the last words are more likely an input.
            if best.is_checking && !clause.has_words_of_a_check() {
                best.guess(format!("\"{}\" is a check, and no input of the step before it", best.quote()));
            }
        }
        *last = is_a_step.then_some((self, clause));
        (best, rest)
    }

    /// Words before a colon at the very start are a heading, unless they are a step or a check just as they stand.
    fn is_a_heading(&self, reading: &Self, rest: &[Clause]) -> bool {
        self.calls.is_empty()
            && rest.len() > 1
            && rest[0].joint_role() == Role::Colon
            && (reading.flaws().0 > 0 || reading.calls.len() > 1 && reading.flaws().1 > 0)
            && rest[0].tokens.iter().any(|token| !token.role().is_value() && !token.role().is_glue())
            && !self.read_whole(&rest[0]).calls.is_empty()
    }

    /// Whether the clause may need the words after it, because it reads badly alone or only starts a check.
    fn may_be_incomplete(&self, clause: &Clause, reading: &Self, rest: &[Clause]) -> bool {
        let ends_in_a_new_write = || {
            let latest = reading.latest_calls().next();
            latest.is_some_and(|(at, call)| at >= self.calls.len() && self.words[call.skill].is_write())
        };
        !self.is_exact(reading) || self.starts_a_check(clause, rest) && !ends_in_a_new_write()
    }

    /// Joins the next clauses to this clause until it reads exactly. Returns the reading, the joined clause and the rest.
    fn completed(&self, clause: &Clause, rest: &'r [Clause]) -> Option<(Self, Clause, &'r [Clause])> {
        let mut joined = clause.clone();
        for (at, next) in rest.iter().enumerate().take(MOST_JOINED) {
            let is_a_check_of_its_own = next.has_words_of_a_check() && next.joint_role() != Role::Colon;
            if is_a_check_of_its_own {
                return None;
            }
            joined = joined.joined(next)?;
            let whole = Self { ahead: &rest[at + 1..], ..self.clone() }.read_whole(&joined);
            // "Check the name and the status" is two checks, and joining them would lose one.
            if self.is_exact(&whole) && (!whole.is_checking || next.joint_role() == Role::Colon) {
                return Some((whole, joined, &rest[at + 1..]));
            }
        }
        None
    }

    /// Whether a reading of one more clause adds no unplaced word, and no doubt about its words, to this sketch.
    fn is_exact(&self, reading: &Self) -> bool {
        reading.badness().0 == self.badness().0
    }

    /// Whether a reading of one more clause has a place for each of its words.
    pub(crate) fn places_every_word(&self, reading: &Self) -> bool {
        reading.flaws().0 == self.flaws().0
    }

    /// Whether the step that a reading ends with is a write that this sketch does not have yet.
    fn adds_a_write(&self, reading: &Self) -> bool {
        reading
            .last_said()
            .is_some_and(|call| call >= self.calls.len() && self.words[reading.calls[call].skill].is_write())
    }

    /// "Order status: PAID" starts with the name of a read, but is a check.
    fn starts_a_check(&self, clause: &Clause, rest: &[Clause]) -> bool {
        rest.first().is_some_and(|next| next.joint_role() == Role::Colon)
            && !clause.tokens.iter().any(|token| token.role().is_verb())
    }

    /// Reads the clause as one step and as one check, and keeps the better. A statement is a check where both fit equally.
    fn read_whole(&self, clause: &Clause) -> Self {
        if clause.tokens.len() > MOST_TOKENS {
            return self.unread(clause);
        }
        let is_a_statement = self.is_a_statement(clause);
        let has_a_predicate = is_a_statement
            && clause.tokens.iter().any(|token| {
                matches!(token.role(), Role::Is | Role::Must | Role::Already) || looks_like_a_state(token)
            });
        let check = if self.is_set_up { None } else { self.at(clause).check(is_a_statement) };
        let is_surely_a_check = has_a_predicate && check.as_ref().is_some_and(|own| own.flaws() == self.flaws());
        let action = if is_surely_a_check { None } else { self.read_as_a_step(clause) };
        let check = check.filter(|check| {
            action.as_ref().is_none_or(|step| !self.step_beats_check(clause, step, check, is_a_statement))
        });
        // "Verify the email" is a step where a write has that name.
        let is_a_write = action.as_ref().is_some_and(|step| self.adds_a_write(step));
        let readings = if has_a_predicate || is_a_statement && !is_a_write { [check, action] } else { [action, check] };
        readings.into_iter().flatten().chain([self.unread(clause)]).min_by_key(Sketch::badness).expect("one reading")
    }

    /// Whether "and" ties the clause to a check before it.
    fn goes_on_checking(&self, clause: &Clause) -> bool {
        self.is_checking && clause.joint_role() == Role::And
    }

    /// Whether the clause says how things are, rather than what to do.
    fn is_a_statement(&self, clause: &Clause) -> bool {
        // "Change it to private" and 改为私有 start with a verb, whatever follows.
        let is_an_order = first_word(clause).is_some_and(|first| {
            matches!(first.role(), Role::Create | Role::Update | Role::Delete) && !looks_like_a_state(first)
        });
        clause.section == Section::Expected
            || self.goes_on_checking(clause) && clause.tokens.len() <= LONGEST_FRAGMENT
            || !is_an_order
                && (clause.has_words_of_a_check() || !clause.is_a_time && clause.tokens.iter().any(looks_like_a_state))
    }

    fn read_as_a_step(&self, clause: &Clause) -> Option<Self> {
        let mut step = self.at(clause).action()?;
        // In "it is private and archived", nothing gets archived.
        if self.goes_on_checking(clause) {
            let is_a_guessed_write = self.adds_a_write(&step) && step.badness().0 > self.badness().0;
            if first_word(clause).is_some_and(looks_like_a_state)
                || is_a_guessed_write && clause.tokens.len() <= LONGEST_FRAGMENT
            {
                return None;
            }
        }
        if clause.section == Section::Expected && step.calls.len() > self.calls.len() {
            step.guess(format!("\"{}\" is a step, though it stands among the results", step.quote()));
        }
        Some(step)
    }

    /// Whether the clause is a step, however well it also reads as a check.
    fn step_beats_check(&self, clause: &Clause, step: &Self, check: &Self, is_a_statement: bool) -> bool {
        // "Get the tag list" is a step where a skill has that name, and otherwise it notes a field.
        let only_notes = check.checks.len() == self.checks.len()
            && check.noted.is_some()
            && check.flaws() == self.flaws()
            && !is_a_statement;
        // "Return it with condition damaged" starts with the verb of a write.
        let verb = step.last_said().and_then(|call| self.words[step.calls[call].skill].spec.name.split('_').next());
        let starts_with_its_verb = first_word(clause)
            .is_some_and(|first| first.role() == Role::Returns && Some(first.spelling.as_str()) == verb);
        only_notes && step.flaws().0 <= self.flaws().0
            || starts_with_its_verb && self.adds_a_write(step) && self.places_every_word(step)
    }

    pub(crate) fn unread(&self, clause: &Clause) -> Self {
        let mut own = self.at(clause);
        own.unplaced
            .extend(clause.tokens.iter().filter(|token| !token.role().is_glue()).map(|token| token.span.clone()));
        own
    }

    /// Two parts with no joint between them. That is exact for a step and its outcome, as in "refunding it returns 409",
    /// and for Chinese with a space between its steps.
    fn read_in_parts(&self, clause: &Clause) -> Option<Self> {
        let tokens = Some(&clause.tokens).filter(|tokens| tokens.len() <= LONGEST_RUN)?;
        let is_spaced = |at: &usize| {
            tokens[at - 1].span.end < tokens[*at].span.start && tokens[at - 1].is_han() && tokens[*at].is_han()
        };
        let starts_an_outcome = |at: usize| {
            matches!(tokens[at].role(), Role::Must | Role::Returns | Role::Refused | Role::Success | Role::Verify)
                || tokens[at].role() == Role::Is && tokens.get(at + 1).is_some_and(|next| next.role() == Role::Refused)
        };
        let read = |at: usize| {
            let first = self.read_whole(&clause.with_tokens(&tokens[..at]));
            let has_read = |own: &Self, before: &Self| {
                own.calls.len() > before.calls.len()
                    || own.checks.len() > before.checks.len()
                    || own.left_out.len() > before.left_out.len()
                    || own.is_checking
            };
            let second = Clause { is_a_time: false, is_tied: false, ..clause.with_tokens(&tokens[at..]) };
            let mut both = Some(&first)
                .filter(|first| {
                    has_read(first, self) && first.badness() < self.unread(&clause.with_tokens(&tokens[..at])).badness()
                })?
                .read_whole(&second);
            if !(is_spaced(&at)
                || starts_an_outcome(at) && both.is_checking && !first.is_checking
                || tokens[at].role() == Role::With && both.is_checking && first.is_checking)
            {
                both.doubt_parts(clause, &tokens[at].text);
            }
            (has_read(&both, &first) || both.last_said() == first.last_said() && both.flaws().0 == first.flaws().0)
                .then_some((both, first, second))
        };
        let spaces: Vec<_> = (1..tokens.len()).filter(is_spaced).collect();
        let cuts = if spaces.len() > 1 { vec![spaces[0]] } else { (1..tokens.len()).collect() };
        // What follows "without" or "rather than" is no step to take.
        let is_denied = |at: &usize| {
            let last = tokens[..*at].iter().rfind(|token| !token.role().is_glue());
            tokens[*at].role() == Role::Rather
                || last.is_some_and(|last| matches!(last.role(), Role::Rather | Role::Without | Role::Not))
        };
        let (both, first, second) =
            cuts.into_iter().filter(|at| !is_denied(at)).filter_map(read).min_by_key(|(both, ..)| both.badness())?;
        let in_more_parts = (both.flaws().0 > first.flaws().0 && first.flaws().0 == self.flaws().0)
            .then(|| first.read_in_parts(&second))
            .flatten();
        let mut in_more_parts = in_more_parts.filter(|more| more.badness() < both.badness());
        if spaces.len() < 2
            && let Some(more) = &mut in_more_parts
        {
            more.doubt_parts(clause, &second.tokens[0].text);
        }
        in_more_parts.or(Some(both))
    }

    /// A check that is cut in the wrong place says less than the whole, and "before" may be meant for only one part. No `yes`
    /// may accept such a cut.
    fn doubt_parts(&mut self, clause: &Clause, second: &str) {
        let text = format!(
            "\"{}\" is read as several parts, with one from \"{second}\" on",
            &self.request.text[clause.span()]
        );
        self.clause = clause.clone().into();
        match clause.has_words_of_a_check() || clause.is_tied {
            true => drop(self.doubt(
                crate::DoubtKind::Expectation,
                format!("{text}. Put a comma between them, or say it another way. {}", self.sample_checks()),
            )),
            false => self.guess(text),
        }
    }

    /// "Pay with WeChat and with balance" leaves the second verb out.
    fn with_the_verb_of(&self, step: &Clause, clause: &Clause) -> Option<Self> {
        let is_one_word =
            clause.tokens.iter().filter(|token| !token.role().is_glue() && token.role() != Role::Ordinal).count() == 1;
        let goes_on = clause.joint_role() == Role::And || is_one_word && clause.joint_role() == Role::Then;
        let verb = step.tokens.iter().find(|token| !token.role().is_glue())?;
        if !goes_on || clause.has_words_of_a_check() || matches!(clause.tokens[0].role(), Role::Without | Role::Not) {
            return None;
        }
        let borrowed = Token { span: clause.span().start..clause.span().start, ..verb.clone() };
        let mut own = self.at(&clause.with_tokens(&[&[borrowed], &clause.tokens[..]].concat())).action()?;
        own.guess(format!("\"{}\" is another step with \"{}\"", &self.request.text[clause.span()], verb.text));
        self.places_every_word(&own).then_some(own)
    }

    /// A precondition that no step can bring about is recorded for the reader of the plan.
    fn assumed(&self, clause: &Clause) -> Option<Self> {
        let mut own = self.at(clause);
        let text = own.quote().to_lowercase();
        let is_denied = clause.tokens.iter().any(|token| matches!(token.role(), Role::Not | Role::Without));
        let is_a_guest = is_denied
            && clause.tokens.iter().any(|token| token.role() == Role::LogIn)
            && self.request.validator.identities.values().all(|own| own.is_empty());
        // "The user is registered, the nickname is qa-demo".
        let says_more = self.assumes.last().is_some_and(|last| {
            self.request.text[..clause.span().start].trim_end_matches([',', '，', ' ']).ends_with(last)
        }) && clause.tokens.iter().any(|token| token.role() == Role::Is)
            && clause.tokens.last().is_some_and(|last| last.role() == Role::Text);
        own.assumes.push(own.quote().into());
        (clause.section == Section::Precondition
            && (is_a_guest || says_more || !is_denied && SURROUNDINGS.split('|').any(|word| text.contains(word))))
        .then_some(own)
    }
}

fn first_word(clause: &Clause) -> Option<&Token> {
    clause.tokens.iter().find(|token| token.role() != Role::Filler)
}

/// Whether the word has the form of a state, as "archived", "paid" and `IN_STOCK` do.
fn looks_like_a_state(token: &Token) -> bool {
    token.text.ends_with("ed")
        || ["paid", "done", "未", "没有", "没"].contains(&token.text.as_str())
        || token.text.len() > 2 && token.text.chars().all(|one| one.is_ascii_uppercase() || one == '_')
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_clause_may_give_more_values_or_hold_a_step_and_its_outcome() {
        assert_eq!(
            after_a_task(r#"add a task, title "b", complete it"#),
            "create_task(title=b); complete_task(taskId=$task.id)"
        );
        assert_eq!(after_a_task("completing it returns 409"), "complete_task(taskId=$task.id !409)");
    }

    #[test]
    fn a_value_that_could_be_an_input_or_a_check_is_not_exact() {
        assert!(!is_exact(r#"add a task "b", priority high"#));
        assert!(!is_exact(r#"add a task "b", priority high, complete it"#));
    }

    #[test]
    fn words_that_change_nothing_in_the_step_before_them_are_not_exact() {
        assert!(!is_exact("the task and the estimate are unchanged"));
        assert!(!is_exact(r#"add a task "b", new"#));
    }

    #[test]
    fn an_identity_between_two_steps_belongs_to_the_second() {
        assert_eq!(
            after_a_task("as bob, add a task, as ada, delete it"),
            "create_task(title=test2-${run.id} as bob); delete_task(taskId=$task.id as ada)"
        );
    }

    #[test]
    fn only_the_words_with_no_place_are_marked() {
        assert_eq!(after_a_task("complete it quickly"), "complete_task(taskId=$task.id); [quickly]");
    }
}
