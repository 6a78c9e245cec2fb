//! The words that say how a step is done, whatever its skill: who acts, how often, and what is left out.

use super::{Match, Which};
use crate::DoubtKind;
use crate::sketch::Sketch;
use crate::words::{Role, Token, Words};

/// The most words of a phrase that is left out, such as "the shopping cart".
const LONGEST_OMISSION: usize = 5;

#[derive(Default)]
pub(super) struct Manner {
    identity: Option<String>,
    /// The words that say that nobody is logged in.
    guest: Option<std::ops::Range<usize>>,
    pub times: usize,
    pub is_again: bool,
    /// The skills that are not to be called.
    pub left_out: Vec<usize>,
    /// The words that leave them out, if those could also describe a state, as "not archived" and 未支付 do.
    state: Option<std::ops::Range<usize>>,
    /// The alternatives that are turned down, as in "WeChat rather than balance".
    pub rather: Vec<Token>,
}

impl Manner {
    pub fn only_leaves_out(&self) -> bool {
        !self.left_out.is_empty()
            && self.state.is_none()
            && self.guest.is_none()
            && self.identity.is_none()
            && !self.is_again
            && self.times == 1
    }
}

impl Sketch<'_> {
    pub(super) fn take_manner(&self, words: &mut Words) -> Manner {
        let mut manner = Manner { times: 1, ..Manner::default() };
        for (at, token) in words.all_free() {
            // "As bob, …", "bob deletes it" and "have bob delete it". In "add bob to the team", bob is a value.
            let is_the_actor = words.role_before(at) == Role::As
                && words.role_before(at.wrapping_sub(1)) != Role::LogIn
                && !words.has(&[Role::LogIn])
                || at == 0
                || at == 1 && (words.role(0) == Role::Has || words.tokens[0].text == "让");
            match token.role() {
                _ if words.free(at).is_none() => {}
                _ if self.is_an_identity(token) && is_the_actor && manner.identity.is_none() && !token.is_quoted => {
                    manner.identity = Some(token.text.clone());
                    words.take(at.saturating_sub(1)..=at);
                }
                Role::Again => {
                    manner.is_again = true;
                    words.take([at]);
                }
                Role::Times => manner.times = take_times(words, at).unwrap_or(manner.times),
                Role::Rather if !words.free(at + 1).is_some_and(|next| next.text.ends_with("ing")) => {
                    self.take_alternative(words, at, &mut manner)
                }
                Role::Without | Role::Not | Role::Rather => self.take_omission(words, at, &mut manner),
                _ => {}
            }
        }
        let phrases = self
            .words
            .skills
            .iter()
            .flat_map(|skill| skill.operands.iter().filter(|own| own.is_login).map(move |own| (skill, own)));
        let phrases = phrases
            .filter_map(|(skill, operand)| skill.spec.input(&operand.inputs[0].0))
            .flat_map(|input| input.shape.omit_phrases());
        let is_led = |found: &std::ops::Range<usize>| {
            words.role_before(
                words.tokens[..found.start].iter().rposition(|token| token.role() != Role::A).map_or(0, |at| at + 1),
            ) == Role::As
        };
        let labels: Vec<_> = phrases.map(|phrase| self.words.dictionary.label(phrase)).collect();
        let guest = words.find(&labels).or_else(|| words.find([&self.words.dictionary.label("guest")]).filter(is_led));
        manner.guest = manner.guest.or(guest.inspect(|found| words.take(found.clone())));
        manner
    }

    fn take_alternative(&self, words: &mut Words, at: usize, manner: &mut Manner) {
        let start = words.skip(at + 1, &[Role::A, Role::The, Role::By, Role::With]);
        // A Chinese name may start with a word of the dictionary. Its last character tells it apart.
        let is_its_end = |next: &Token| {
            next.is_han() && next.role() == Role::Word && next.word.senses.is_empty() && next.text.chars().count() == 1
        };
        let start = start + usize::from(words.free(start + 1).is_some_and(is_its_end));
        if let Some(token) = words.free(start) {
            manner.rather.push(token.clone());
            words.take(at..start + 1 + usize::from(words.free(start + 1).is_some_and(|next| next.text == "one")));
        }
    }

    /// "Without paying", "skip the cart", 不登录. The phrase must be a whole name of a write, or the noun of a thing.
    fn take_omission(&self, words: &mut Words, at: usize, manner: &mut Manner) {
        let start = words.skip(at + 1, &[Role::A, Role::The, Role::With]);
        if words.role(start) == Role::LogIn {
            manner.guest = Some(at..start + 1);
            words.take(at..=start);
            return;
        }
        let is_a_flag = self.words.ids().any(|id| {
            words.free(start).is_some_and(|own| {
                self.words[id].spec.input(&own.text).is_some_and(|input| input.shape.entity().is_none())
            })
        });
        if is_a_flag {
            return;
        }
        for end in start + 1..=words.tokens.len().min(start + LONGEST_OMISSION) {
            let phrase = words.only(start..end);
            let is_named = |id: &usize| {
                self.named(*id, &phrase)
                    .is_some_and(|(found, name)| found.unsaid == 0 && name.iter().any(|at| !words.role(*at).is_verb()))
            };
            let kinds = self.words.kinds.iter().filter(|kind| phrase.find(&kind.nouns) == Some(start..end));
            let skills: Vec<_> = self
                .words
                .ids()
                .filter(|id| self.words[*id].is_write())
                .filter(is_named)
                .chain(kinds.flat_map(|kind| kind.makers.clone()))
                .collect();
            let is_its_object = |at: &usize| {
                words.free(*at).is_some_and(|token| {
                    matches!(token.role(), Role::It | Role::The)
                        || token.text == "first"
                        || skills.iter().any(|id| {
                            self.words[*id].subject_kind().is_some_and(|kind| {
                                self.words.kinds[kind].is_called(&token.word) && token.text != "下单"
                            })
                        })
                })
            };
            if !skills.is_empty()
                && phrase.all_free().all(|(_, token)| {
                    token.role().is_glue() || skills.iter().any(|id| self.words.has_word(*id, &token.word))
                })
            {
                let after = (end..).find(|at| !is_its_object(at)).unwrap_or(end);
                words.take(at..after);
                if words.role(after) == Role::And {
                    words.guess(at..after, "all that is left out");
                }
                manner.state = (words.role(at) == Role::Not && words.tokens[at].text != "不").then_some(at..end);
                return manner.left_out.extend(skills);
            }
        }
    }

    /// Gives the step its identity, and doubts each part of the manner that does not suit the step.
    pub(super) fn apply_manner(&mut self, found: &mut Match, manner: &Manner) {
        let (skill, last) = (&self.words[found.skill], self.last_said().map(|call| self.calls[call].clone()));
        found.identity = manner.identity.clone();
        if let Some(said) = &manner.guest {
            self.act_as_a_guest(found, said.clone());
        }
        // "As bob" holds for one step. Whether the next is still bob's is anyone's guess, unless bob's was refused.
        if let Some((last, name)) = last
            .as_ref()
            .and_then(|last| Some((last, last.step.identity.as_ref()?)))
            .filter(|(last, _)| found.identity.is_none() && (last.step.expect_error.is_none() || manner.is_again))
        {
            found.identity =
                (last.made.is_some() || manner.is_again || self.clause.joint_role() == Role::And).then(|| name.clone());
            found.words.guesses.push(format!(
                "this step is {}done as {name}",
                if found.identity.is_some() { "also " } else { "not " }
            ));
        }
        match manner.state.clone() {
            Some(said) if skill.is_write() && !skill.creates() => found.words.guess(said, "a step that is left out"),
            said => self
                .unplaced
                .extend(found.words.tokens[said.unwrap_or_default()].iter().map(|token| token.span.clone())),
        }
        let is_tied = self.clause.joint_role() == Role::And && !self.is_checking && last.is_some();
        if is_tied
            && (manner.times > 1
                || manner.is_again
                || found.identity.is_some() && last.as_ref().is_some_and(|last| last.step.identity != found.identity))
        {
            found.words.guesses.push(format!("\"{}\" says nothing about the step before it", self.quote()));
        }
        if self.clause.is_moved_far && skill.verb != Role::LogIn {
            found.words.guesses.push(format!("\"{}\" comes before all the steps that \"and\" joins", self.quote()));
        }
        let unmet: Vec<_> = manner
            .rather
            .iter()
            .filter(|token| !self.is_an_alternative(found, token))
            .map(|token| token.span.clone())
            .collect();
        self.unplaced.extend(unmet);
        self.doubt_what_is_left_out(found, manner);
    }

    /// A guest sends no login token, or else acts as the service's guest identity. `said` is where the words ask for a guest.
    fn act_as_a_guest(&mut self, found: &mut Match, said: std::ops::Range<usize>) {
        let skill = &self.words[found.skill];
        let identities = skill.spec.service.as_ref().and_then(|service| self.request.validator.identities.get(service));
        let identities = || identities.into_iter().flatten();
        let by_name = identities().find(|(name, _)| ["guest", "anonymous"].contains(&name.as_str()));
        let guest = by_name.or_else(|| crate::only(identities().filter(|(_, facts)| facts.is_guest)));
        match (skill.operands.iter().find(|operand| operand.is_login), guest) {
            (Some(token), _) if !token.is_required => found.omitted.push(token.inputs[0].0.clone()),
            (None, Some((name, _))) if found.identity.is_none() => found.identity = Some(name.clone()),
            _ => self.unplaced.extend(found.words.tokens[said].iter().map(|token| token.span.clone())),
        }
    }

    /// The words cannot leave out a step that is already planned, or that this step needs.
    fn doubt_what_is_left_out(&mut self, found: &Match, manner: &Manner) {
        let skill = &self.words[found.skill];
        let is_left_out =
            |kind: usize| self.words.kinds[kind].makers.iter().any(|maker| manner.left_out.contains(maker));
        let had_it = self.calls.iter().any(|call| manner.left_out.contains(&call.skill));
        if had_it
            || manner.left_out.contains(&found.skill)
            || skill.operands.iter().any(|operand| operand.is_required && is_left_out(operand.kind))
        {
            self.doubt(
                DoubtKind::Unplaced,
                "This leaves out something that the test has done or needs. Say only the steps to take.",
            );
        }
    }

    /// Whether the word names another skill of the match's group, or another choice for one of its values.
    fn is_an_alternative(&self, found: &Match, token: &Token) -> bool {
        let (group, word) = (&self.words[found.skill].spec.group, [token.clone()]);
        let in_group = self.words.ids().filter(|id| group.is_some() && self.words[*id].spec.group == *group);
        let sharers: Vec<_> = in_group.map(|id| self.words.has_word(id, &token.word)).collect();
        let is_a_choice = found.given.iter().any(|given| {
            let mut others = self.words.inputs(found.skill)[given.input]
                .choices
                .iter()
                .filter(|(value, _)| !given.values.contains(value));
            others.any(|(_, labels)| Words::new(&word).find(labels).is_some())
        });
        let of_a_new_thing = found
            .mentions
            .iter()
            .any(|which| matches!(which, Some(Which::New(maker, _)) if self.is_an_alternative(maker, token)));
        sharers.contains(&true) && sharers.contains(&false) || is_a_choice || of_a_new_thing
    }
}

/// Takes "3 times" or "twice", whose last word is at `at`, and returns the number.
fn take_times(words: &mut Words, at: usize) -> Option<usize> {
    let (start, times) = match words.tokens[at].word.number {
        1 => {
            let start = at.checked_sub(1)?;
            (start, words.free(start)?.value.as_u64().filter(|count| *count > 0)?)
        }
        2 => (at, 2),
        _ => return None,
    };
    words.take(start..=at);
    Some(times.min(u16::MAX.into()) as usize)
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn an_identity_holds_for_one_step() {
        assert_eq!(after_a_task("as bob, complete it"), "complete_task(taskId=$task.id as bob)");
        assert_eq!(after_a_task("complete it without logging in"), "complete_task(taskId=$task.id as guest)");
        assert!(!is_exact(r#"as bob, add a task "b", complete it"#));
    }

    #[test]
    fn a_repeat_sends_the_same_again() {
        assert_eq!(after_a_task("add the task again"), "create_task(title=a)");
        assert_eq!(after_a_task("complete it twice"), "complete_task(taskId=$task.id); complete_task(taskId=$task.id)");
        assert!(!is_exact("get it and complete it twice"));
    }
}
