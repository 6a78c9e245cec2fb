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

    /// Reads the first clause, with those after it that complete it, and gives the rest.
    pub(crate) fn read_next(mut self, clauses: &'r [Clause], last: &mut LastStep<'r>) -> (Self, &'r [Clause]) {
        let (mut clause, mut rest) = (clauses[0].clone(), &clauses[1..]);
        self.is_set_up = clause.section == Section::Precondition || self.browser.sets_up;
        self.ahead = rest;
        let mut best = self.read_whole(&clause);
        if let Some((amended, joined)) =
            last.as_ref().and_then(|(before, step)| self.amended(before, step, &clause, &best))
        {
            last.iter_mut().for_each(|(_, step)| *step = joined.clone());
            return (amended, rest);
        }
        let is_exact = |own: &Self| own.badness().0 == self.badness().0;
        // Words before a colon at the very start are a heading, unless they are a step or a check just as they stand.
        let is_a_heading = self.calls.is_empty()
            && rest.len() > 1
            && rest[0].joint_role() == Role::Colon
            && (best.flaws().0 > 0 || best.calls.len() > 1 && best.flaws().1 > 0)
            && rest[0].tokens.iter().any(|token| !token.role().is_value() && !token.role().is_glue())
            && !self.read_whole(&rest[0]).calls.is_empty();
        if is_a_heading {
            return (self.unread(&clause), rest);
        }
        let mut joined = clause.clone();
        for (at, next) in rest.iter().enumerate().take(
            if is_exact(&best)
                && !(self.starts_a_check(&clause, rest)
                    && best
                        .latest_calls()
                        .next()
                        .is_none_or(|(at, call)| at < self.calls.len() || !self.words[call.skill].is_write()))
            {
                0
            } else {
                MOST_JOINED
            },
        ) {
            let is_a_check_of_its_own = next.has_words_of_a_check() && next.joint_role() != Role::Colon;
            let Some(longer) = joined.joined(next).filter(|_| !is_a_check_of_its_own) else { break };
            joined = longer;
            let whole = Self { ahead: &rest[at + 1..], ..self.clone() }.read_whole(&joined);
            // "Check the name and the status" is two checks, and joining them would lose one.
            if is_exact(&whole) && (!whole.is_checking || next.joint_role() == Role::Colon) {
                (best, clause, rest) = (whole, joined, &rest[at + 1..]);
                break;
            }
        }
        if !is_exact(&best) {
            let others = [self.read_in_parts(&clause), self.assumed(&clause)];
            best = [last.as_ref().and_then(|(_, step)| self.with_the_verb_of(step, &clause)), Some(best)]
                .into_iter()
                .chain(others)
                .flatten()
                .min_by_key(Sketch::badness)
                .expect("one reading");
        }
        let is_a_step = !best.is_checking && best.calls.len() > self.calls.len();
        // "Buy a pen and a book" buys both, though "a book" alone only picks one.
        if is_a_step
            && is_exact(&best)
            && last.is_some()
            && clause.joint_role() == Role::And
            && matches!(clause.tokens[0].role(), Role::A | Role::Number)
        {
            best.guess(format!("\"{}\" is a step of its own", best.quote()));
        }
        // In "book it for member 5 and class 9", the last words are more likely an input.
        if best.is_checking && last.is_some() && clause.joint_role() == Role::And && !clause.has_words_of_a_check() {
            best.guess(format!("\"{}\" is a check, and no input of the step before it", best.quote()));
        }
        *last = is_a_step.then_some((self, clause));
        (best, rest)
    }

    /// "Order status: PAID" starts with the name of a read, but is a check.
    fn starts_a_check(&self, clause: &Clause, rest: &[Clause]) -> bool {
        rest.first().is_some_and(|next| next.joint_role() == Role::Colon)
            && !clause.tokens.iter().any(|token| token.role().is_verb())
    }

    /// The better of the clause as one step and as one check. A statement is a check where both fit equally.
    fn read_whole(&self, clause: &Clause) -> Self {
        let unread = self.at(clause);
        let is_a_state = |token: &Token| {
            token.text.ends_with("ed")
                || ["paid", "done", "未", "没有", "没"].contains(&token.text.as_str())
                || token.text.len() > 2 && token.text.chars().all(|one| one.is_ascii_uppercase() || one == '_')
        };
        // "Change it to private" and 改为私有 start with a verb, whatever follows.
        let first = clause.tokens.iter().find(|token| token.role() != Role::Filler);
        let is_an_order = first.is_some_and(|first| {
            matches!(first.role(), Role::Create | Role::Update | Role::Delete) && !is_a_state(first)
        });
        let goes_on_checking = self.is_checking && clause.joint_role() == Role::And;
        let is_a_statement = clause.section == Section::Expected
            || goes_on_checking && clause.tokens.len() <= 2
            || !is_an_order
                && (clause.has_words_of_a_check() || !clause.is_a_time && clause.tokens.iter().any(is_a_state));
        let has_a_predicate = clause
            .tokens
            .iter()
            .any(|token| matches!(token.role(), Role::Is | Role::Must | Role::Already) || is_a_state(token))
            && is_a_statement;
        let is_short = clause.tokens.len() <= MOST_TOKENS;
        let check = (is_short && !self.is_set_up).then(|| unread.clone().check(is_a_statement)).flatten();

        let mut action = (is_short
            && !(has_a_predicate && check.as_ref().is_some_and(|own| own.flaws() == self.flaws())))
        .then(|| unread.clone().action())
        .flatten();
        // In "it is private and archived", nothing gets archived.
        let is_a_write = |own: &Self| {
            own.last_said().is_some_and(|call| call >= self.calls.len() && self.words[own.calls[call].skill].is_write())
        };
        let is_a_guess = |own: &Self| own.badness().0 > self.badness().0;
        action = action.filter(|own| {
            !(goes_on_checking
                && (first.is_some_and(is_a_state) || is_a_write(own) && is_a_guess(own) && clause.tokens.len() <= 2))
        });
        if let Some(own) =
            action.as_mut().filter(|own| clause.section == Section::Expected && own.calls.len() > self.calls.len())
        {
            own.guess(format!("\"{}\" is a step, though it stands among the results", own.quote()));
        }

        // "Verify the email" is a step where a write has that name.
        // "Get the tag list" is a step where a skill has that name, and otherwise it notes a field.
        let only_notes = |own: &Self| {
            own.checks.len() == self.checks.len()
                && own.noted.is_some()
                && own.flaws() == self.flaws()
                && !is_a_statement
        };
        let check =
            check.filter(|own| !only_notes(own) || action.as_ref().is_none_or(|step| step.flaws().0 > self.flaws().0));
        // "Return it with condition damaged" starts with the verb of a write.
        let is_its_verb = |own: &Self| {
            let verb = own.last_said().and_then(|call| self.words[own.calls[call].skill].spec.name.split('_').next());
            is_a_write(own)
                && own.flaws().0 == self.flaws().0
                && first.is_some_and(|first| first.role() == Role::Returns && Some(first.spelling.as_str()) == verb)
        };
        let check = check.filter(|_| !action.as_ref().is_some_and(is_its_verb));
        let readings = if has_a_predicate || is_a_statement && !action.as_ref().is_some_and(is_a_write) {
            [check, action]
        } else {
            [action, check]
        };
        readings.into_iter().flatten().chain([self.unread(clause)]).min_by_key(Sketch::badness).expect("one reading")
    }

    pub(crate) fn unread(&self, clause: &Clause) -> Self {
        let mut own = self.at(clause);
        own.unplaced
            .extend(clause.tokens.iter().filter(|token| !token.role().is_glue()).map(|token| token.span.clone()));
        own
    }

    /// "Password 123" and "due tomorrow" give the step before them more values.
    fn amended(&self, before: &Self, step: &Clause, clause: &Clause, alone: &Self) -> Option<(Self, Clause)> {
        let is_a_link = |token: &Token| token.is_han() && token.role() == Role::Is;
        let without_links =
            clause.with_tokens(&Vec::from_iter(clause.tokens.iter().filter(|token| !is_a_link(token)).cloned()));
        let may_be_a_value = !without_links.has_words_of_a_check() && clause.section == step.section;
        // "Change her number" and "buy another one" are steps, however loosely they are read.
        let is_a_step = !alone.is_checking
            && (alone.flaws() == self.flaws()
                || alone.flaws().0 == self.flaws().0
                    && clause
                        .tokens
                        .iter()
                        .any(|token| token.role() == Role::New || token.role() == Role::Update && token.text != "设"));
        // "As bob," is about the step after it.
        let names_an_actor = matches!(&clause.tokens[..], [word, name] if word.role() == Role::As
   && self.is_an_identity(name));
        if !may_be_a_value || is_a_step || names_an_actor {
            return None;
        }
        let joined = step.joined(clause)?;
        let mut amended = Self { ahead: self.ahead, ..before.at(&joined) }.action()?;
        let [old, new] = [self, &amended].map(|own| own.last_said().map(|call| own.calls[call].clone()));
        let (old, new) =
            old.zip(new).filter(|(old, new)| old.step.identity == new.step.identity).filter(|(old, new)| {
                old.skill == new.skill
                    || self.doubts[before.doubts.len()..].iter().any(|doubt| doubt.kind == crate::DoubtKind::Skill)
                    || old.step.sources.len() < 2 && self.flaws().0 > before.flaws().0
            })?;
        let is_denied = clause.tokens.iter().any(|token| matches!(token.role(), Role::Not | Role::Without));
        if (is_denied || alone.is_checking) && old.step.inputs == new.step.inputs && alone.flaws().0 == self.flaws().0 {
            return None;
        }
        if clause.tokens.iter().any(|token| token.role() == Role::Update) {
            let words = &self.request.text[clause.span()];
            amended.guess(format!("\"{words}\" is an input of `{}`, and no later change", self.words[new.skill].name));
        }
        // "Create a task, priority high" could as well expect that priority, unless the step lacked it or a later check names it.
        let is_named_later = |token: &Token| {
            token.role() == Role::Word
                && self.ahead.iter().flat_map(|later| &later.tokens).any(|later| later.word.is(&token.word))
        };
        let is_required = |name: &String| self.words[new.skill].spec.input(name).is_some_and(|input| input.required);
        let fills_a_gap =
            new.step.inputs().all(|(name, value)| old.step.input(name) == Some(value) || is_required(name));
        let goes_on_a_list = clause.joint_role() == Role::And
            && step.tokens.iter().any(|token| token.role() == Role::With)
            && without_links.tokens.len() == clause.tokens.len();
        if alone.is_checking
            && alone.flaws().0 == self.flaws().0
            && !fills_a_gap
            && !goes_on_a_list
            && !clause.tokens.iter().any(is_named_later)
        {
            if self.ahead.is_empty() {
                let mut check = alone.clone();
                let is_sure = clause.tokens.iter().any(is_a_link);
                (!is_sure).then(|| {
                    check.guess(format!(
                        "\"{}\" is a check, and no input of `{}`",
                        alone.quote(),
                        self.words[new.skill].name
                    ))
                })?;
                return Some((check, joined));
            }
            amended.guess(format!(
                "\"{}\" is an input of `{}`, and no check",
                &self.request.text[clause.span()],
                self.words[new.skill].name
            ));
        }
        // 关闭 alone is as likely a step as an input of the step before it.
        let is_one_word =
            clause.tokens.iter().filter(|token| !token.role().is_glue()).map(Token::role).eq([Role::Word]);
        if let Some(call) = alone
            .last_said()
            .filter(|call| is_one_word && *call >= self.calls.len() && alone.flaws().0 == self.flaws().0)
        {
            let (step, inputs) = (&alone.calls[call].step, self.words.inputs(alone.calls[call].skill));
            let is_an_edit = self.words[alone.calls[call].skill].verb == Role::Update;
            if is_an_edit && inputs.iter().any(|field| field.is_a_state() && step.input(field.name()).is_some()) {
                return None;
            } else if is_an_edit {
                amended.guess(format!(
                    "\"{}\" is an input of `{}`, and no step",
                    alone.quote(),
                    self.words[new.skill].name
                ));
            }
        }
        let is_better = amended.badness().0 <= alone.badness().0 + usize::from(alone.is_checking)
            && amended.flaws().0 <= alone.flaws().0
            && amended.flaws().0 < self.unread(clause).flaws().0;
        let names_a_credential = self.words[new.skill].verb == Role::LogIn
            && is_one_word
            && clause.joint_role() == Role::And
            && !alone.is_checking;
        // Words that change nothing have not been read, though each may pass for a part of the skill's name.
        let has_an_effect = (old.skill, &old.step.inputs) != (new.skill, &new.step.inputs)
            || amended.calls.len() != self.calls.len()
            || amended.flaws() < self.flaws()
            || names_a_credential;
        if !has_an_effect {
            amended.clause = clause.clone().into();
            amended.doubt(
                crate::DoubtKind::Unplaced,
                "This is no value for the step before it, and no whole check. Give each check its own field and value.",
            );
        }
        (is_better && (has_an_effect || amended.badness() < alone.badness())).then_some((amended, joined))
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
        in_more_parts
            .iter_mut()
            .filter(|_| spaces.len() < 2)
            .for_each(|more| more.doubt_parts(clause, &second.tokens[0].text));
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
        let verb = step.tokens.iter().find(|token| !token.role().is_glue()).filter(|_| {
            (clause.joint_role() == Role::And || is_one_word && clause.joint_role() == Role::Then)
                && !clause.has_words_of_a_check()
                && !matches!(clause.tokens[0].role(), Role::Without | Role::Not)
        })?;
        let borrowed = Token { span: clause.span().start..clause.span().start, ..verb.clone() };
        let mut own = self.at(&clause.with_tokens(&[&[borrowed], &clause.tokens[..]].concat())).action()?;
        own.guess(format!("\"{}\" is another step with \"{}\"", &self.request.text[clause.span()], verb.text));
        Some(own).filter(|own| own.flaws().0 == self.flaws().0)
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
