//! The third stage: a clause becomes a step. Each skill that shares a word with it is fitted to it, and the best fit wins.

mod labelled;
mod manner;
mod matched;
mod naming;
mod text;
mod things;
mod values;

use serde_json::Value;

use self::manner::Manner;
pub(crate) use self::matched::{Given, Match, Which};
use crate::DoubtKind;
use crate::sketch::{Misfit, Sketch, UNPLACED_WEIGHT, Why};
use crate::words::{Role, Words};

/// Every skill that the words name in full is tried, and this many of those that they name in part.
const SHORTLIST: usize = 24;
/// The most steps that one clause may make by counting or repeating.
const MOST_ROUNDS: usize = 50;
/// The most skills that a question offers.
const MOST_CHOICES: usize = 6;
/// The most missing things that count against a skill's fit.
const MOST_MISSING: usize = 2;

/// How well a skill fits. The fields are compared in their order, and less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// The words with no place, the guesses, and the things that are needed but neither named nor made.
    gaps: usize,
    unsaid: usize,
    unplaced: usize,
    /// "A repo" lacks only "create" to make one, but it lacks "migrate" to migrate one.
    lacks_its_own_word: bool,
    /// "Merge it" does so, and does not ask whether it is merged.
    is_a_read_with_no_verb: bool,
    /// How far back "it" has to reach for the thing that the skill acts on.
    reach: usize,
    misfit: Misfit,
    /// "Complete it" is the skill of that name before it is an edit of the state.
    is_an_unnamed_edit: bool,
    is_indirect: bool,
    is_deprecated: bool,
    /// Whether a create that the words hardly name would make a second thing of its kind.
    is_a_second: bool,
    /// Whether "get it" would take another read than the thing's plainest.
    is_a_further_read: bool,
    /// Whether it lists things of the whole service. A list inside something that the sentence has comes first.
    is_a_wide_list: bool,
    /// The things that it takes and that the words do not name.
    unnamed: usize,
}

impl<'r> Sketch<'r> {
    /// Reads the clause in hand as a step.
    pub fn action(mut self) -> Option<Self> {
        let clause = self.clause.clone();
        let mut words = Words::new(&clause.tokens);
        let manner = self.take_manner(&mut words);
        if words.unplaced().is_empty() && manner.only_leaves_out() {
            // "Don't ship and refund" may or may not refund.
            if self.ahead.first().is_some_and(|next| next.joint_role() == Role::And) {
                self.guess("only the first of these steps is left out");
            }
            self.left_out.extend(manner.left_out);
            return (!self.is_checking).then_some(self);
        }
        if self.only_says_the_missing_verb(&words, &manner) {
            self.guess(format!("\"{}\" is the step before it", self.quote()));
            return Some(self);
        }
        if self.take_up_a_thing(&words) {
            return Some(self);
        }
        let pinned = self.answers(&clause.id()).find_map(|(_, text)| self.words.find(text));
        let mut fits = self.fits(&words, &manner, pinned);
        let (fit, mut best) = (!fits.is_empty()).then(|| fits.remove(0))?;
        let tied = self.tied_skills(best.skill, fit, &fits);
        let axis = self.skill_axis(&mut best, &tied, &manner);
        if axis.is_none() && tied.len() > 1 {
            self.doubt_which_skill(&mut best, &tied, fits.first().is_some_and(|(own, _)| *own == fit));
        }
        if pinned.is_some() {
            best.words.guesses = Vec::new();
            best.words.take(0..clause.tokens.iter().take_while(|token| !token.role().is_joint()).count());
        }
        self.apply_manner(&mut best, &manner);
        let state = self.take_wanted_state(&mut best);
        self.add_steps(best, &manner, axis);
        if let Some((state, thing)) = state.zip(self.focus.first().copied()) {
            self.bring(thing, &state, clause.id(), 0);
        }
        Some(self)
    }

    /// In "org acme: create it", the second clause says the verb that the first one lacks.
    fn only_says_the_missing_verb(&self, words: &Words, manner: &Manner) -> bool {
        let has_just_made = self.last_said().is_some_and(|call| {
            self.words[self.calls[call].skill].creates()
                && !self.calls[call].clause.tokens.iter().any(|token| token.role() == Role::Create)
        });
        let is_a_bare_create = words
            .all_free()
            .filter(|(_, token)| !token.role().is_glue() && !matches!(token.role(), Role::It | Role::Ordinal))
            .map(|(_, token)| token.role())
            .eq([Role::Create]);
        has_just_made && is_a_bare_create && !manner.is_again && manner.times == 1 && !self.is_checking
    }

    /// The best skill, followed by the other skills that fit as well.
    fn tied_skills(&self, best: usize, fit: Fit, others: &[(Fit, Match)]) -> Vec<usize> {
        let skill = &self.words[best];
        let is_tied = |own: &Fit| {
            *own == fit
                || *own == Fit { unnamed: own.unnamed, is_a_wide_list: own.is_a_wide_list, ..fit }
                    && (skill.creates() || skill.list.is_some())
        };
        let rivals = others.iter().filter(|(own, _)| is_tied(own)).map(|(_, own)| own.skill);
        [best].into_iter().chain(rivals).collect()
    }

    /// An exact tie is a question, and a near tie is a guess. To set a test up, any skill of one group will do.
    fn doubt_which_skill(&mut self, best: &mut Match, tied: &[usize], is_an_exact_tie: bool) {
        let group = self.words[best.skill].spec.group.as_ref();
        if self.is_set_up && group.is_some() && tied.iter().all(|id| self.words[*id].spec.group.as_ref() == group) {
            return;
        }
        let names: Vec<_> = tied.iter().take(MOST_CHOICES).map(|id| self.words[*id].name.clone()).collect();
        if is_an_exact_tie {
            self.doubt(DoubtKind::Skill, "Which skill is meant?").choices = names;
        } else {
            best.words.guesses.push(format!("this is `{}`, and not `{}`", names[0], names[1]));
        }
    }

    /// Takes the state in which a precondition wants its new thing, as in "a paid order".
    fn take_wanted_state(&self, found: &mut Match) -> Option<Value> {
        let skill = &self.words[found.skill];
        if !self.is_set_up || !skill.creates() {
            return None;
        }
        let states = &self.state_of(skill.returns?)?.choices;
        let (said, state) = states.iter().find_map(|(state, labels)| Some((found.words.find(labels)?, state)))?;
        found.words.take(said);
        Some(state.clone())
    }

    /// The skills that fit the words, the best first.
    fn fits<'t>(&self, words: &Words<'t>, manner: &Manner, pinned: Option<usize>) -> Vec<(Fit, Match<'t>)> {
        let mut named: Vec<_> = match pinned {
            Some(skill) => {
                vec![self.named(skill, words).unwrap_or((Match::of(self.words, skill, words.clone()), Vec::new()))]
            }
            None => self.words.ids().filter_map(|skill| self.named(skill, words)).collect(),
        };
        // "Again" alone repeats the last step.
        let is_only_again =
            manner.is_again && words.all_free().all(|(_, token)| token.role().is_glue() || token.role() == Role::It);
        let last = if is_only_again { self.last_said() } else { None };
        named.extend(last.map(|call| (Match::of(self.words, self.calls[call].skill, words.clone()), Vec::new())));
        let strangers =
            |skill: usize| words.all_free().filter(|(_, token)| !self.words.has_word(skill, &token.word)).count();
        named.sort_by_cached_key(|(found, _)| found.unsaid + strangers(found.skill));
        let (in_full, in_part): (Vec<_>, Vec<_>) = named.into_iter().partition(|(found, _)| found.unsaid == 0);
        let fitted = in_full
            .into_iter()
            .chain(in_part.into_iter().take(SHORTLIST))
            .filter_map(|(found, name)| self.fitted(found, &name, pinned.is_some() || last.is_some()));
        let mut fits: Vec<_> = fitted.collect();
        fits.sort_by_key(|(fit, _)| *fit);
        fits
    }

    /// Gives the rest of the words their places. `name` has the positions of those that name the skill.
    fn fitted<'t>(&self, mut found: Match<'t>, name: &[usize], is_chosen: bool) -> Option<(Fit, Match<'t>)> {
        let skill = &self.words[found.skill];
        self.take_labelled(&mut found, name);

        found.words.take(name.iter().copied());
        self.take_things(&mut found);
        self.take_by_form(&mut found);
        self.take_other_words_of_the_name(&mut found);
        self.take_count(&mut found);
        // Without the verb of an edit, any word could be taken for a new name.
        if !(found.unsaid > 0 && found.is_only_a_verb && skill.verb == Role::Update) {
            self.take_text(&mut found, name);
            self.take_text(&mut found, name);
        }
        let subject = skill.subject().map(|at| (&skill.operands[at], &found.mentions[at]));
        let in_focus = subject
            .and_then(|(operand, _)| self.focus.iter().position(|thing| self.things[*thing].kind == operand.kind));
        let is_named =
            matches!(subject, None | Some((_, Some(Which::Known(_) | Which::Key(_) | Which::New(..) | Which::Latest))));
        let reach = if is_named { 0 } else { in_focus.unwrap_or(usize::MAX) };
        if !is_chosen {
            self.judge_name(&mut found, name, is_named, reach)?;
        }
        self.doubt_loose_ends(&mut found, name);
        let reach = if skill.creates() || skill.list.is_some() && in_focus.is_some() { 0 } else { reach };
        Some((self.fit_of(&found, name, reach), found))
    }

    fn fit_of(&self, found: &Match, name: &[usize], reach: usize) -> Fit {
        let skill = &self.words[found.skill];
        let unnamed = skill
            .operands
            .iter()
            .zip(&found.mentions)
            .filter(|(operand, which)| operand.is_required && !operand.is_login && which.is_none());
        let (missing, unplaced) = (
            unnamed.clone().filter(|(operand, _)| self.known(operand.kind).is_empty()).count(),
            found.words.unplaced().len(),
        );
        Fit {
            gaps: UNPLACED_WEIGHT * unplaced + found.words.guesses.len().max(found.unsaid) + missing.min(MOST_MISSING),
            unsaid: found.unsaid,
            lacks_its_own_word: found.lacks_its_own_word,
            is_a_read_with_no_verb: !skill.is_write()
                && !skill.makes
                && !found.words.has(&[Role::Read, Role::List, Role::Verify]),
            is_a_further_read: skill.verb == Role::Read
                && skill.subject_kind().is_none_or(|kind| self.words.kinds[kind].reader != Some(found.skill)),
            is_a_wide_list: skill.list.is_some() && skill.subject().is_none(),
            misfit: self.misfit_of_subject(found),
            is_an_unnamed_edit: name.is_empty(),
            is_indirect: found.is_indirect,
            is_deprecated: skill.name.contains("deprecated"),
            is_a_second: found.is_only_a_verb
                && skill.creates()
                && self.calls.iter().any(|call| call.skill == found.skill),
            unnamed: unnamed.count(),
            reach,
            unplaced,
        }
    }

    /// How badly the skill suits the latest thing that it could act on. This matters only for the verbs of every API.
    fn misfit_of_subject(&self, found: &Match) -> Misfit {
        let skill = &self.words[found.skill];
        if (found.is_only_a_verb || skill.verb.is_verb() && !skill.creates() && skill.list.is_none())
            && let Some(kind) = skill.subject_kind()
            && let Some((thing, _)) = self.latest(&self.known(kind), true)
        {
            return self.misfit(found.skill, thing);
        }
        Misfit { is_of_another_family: skill.verb == Role::Read, ..Misfit::default() }
    }

    /// "Every payment method" makes an axis of the matrix from the skills of a group.
    fn skill_axis(&mut self, found: &mut Match, tied: &[usize], manner: &Manner) -> Option<String> {
        if tied.len() < 2 || found.words.position(&[Role::Kind]).is_none() {
            return None;
        }
        let group = self.words[found.skill].spec.group.as_ref()?;
        found.words.take_one(&[Role::Every])?;
        found.words.take_one(&[Role::Kind]);
        let is_wanted = |id: &&usize| {
            self.words[**id].spec.group.as_ref() == Some(group)
                && !manner.rather.iter().any(|token| self.words.has_word(**id, &token.word))
        };
        self.matrix
            .insert(group.clone(), tied.iter().filter(is_wanted).map(|id| self.words[*id].name.clone()).collect());
        Some(format!("$matrix.{group}"))
    }

    fn add_steps(&mut self, mut found: Match, manner: &Manner, axis: Option<String>) {
        let before = self.latest_calls().find(|(_, call)| call.skill == found.skill).map(|(at, _)| at);
        let says_more = !found.given.is_empty()
            || found.mentions.iter().any(|which| matches!(which, Some(Which::New(..) | Which::Key(_))));
        if let Some(before) = before
            && self.clause.is_a_time
            && !says_more
            && !manner.is_again
        {
            // In 下单，下单后取消, the second 下单 only recalls the first.
            if Some(before) != self.last_said()
                || self.clause.is_tied && !self.words[found.skill].is_write()
                || self.clause.joint_role() == Role::Before
            {
                self.doubt(
                    DoubtKind::Unplaced,
                    "This is about an earlier step. Put the steps and checks in the order in which they happen.",
                );
            }
            return self.settle(&found.words);
        }
        if manner.is_again {
            if let Some(before) = before {
                self.repeat_values(&mut found, before);
            } else if self.words[found.skill].is_write()
                && !self.calls.iter().any(|call| self.words[call.skill].is_write() && call.things.last().is_some())
            {
                found.words.guesses.push("no earlier step is repeated".into());
            }
        }
        let listed = found.given.iter().map(|given| given.values.len()).filter(|count| *count > 1);
        let rounds = listed.clone().chain([found.rounds]).max().unwrap_or(1);
        if listed.chain([found.rounds]).any(|count| count > 1 && count != rounds) || rounds * manner.times > MOST_ROUNDS
        {
            self.doubt(
                DoubtKind::Unplaced,
                format!("Give one value for each thing, and at most {MOST_ROUNDS} things or repeats."),
            );
        }
        self.value_axes(&found, manner);
        self.left_out.extend(&manner.left_out);
        self.settle(&found.words);
        let mut focus = Vec::new();
        for round in 0..(rounds * manner.times).min(MOST_ROUNDS) {
            let call = self.call(&found, round % rounds, Why::Said);
            self.step_mut(call).skill = axis.clone().or(self.calls[call].step.skill.clone());
            focus.splice(0..0, self.calls[call].made);
            self.repeat_things(&mut found, call);
        }
        focus.retain(|thing| !self.focus.contains(thing) && self.words[found.skill].verb != Role::LogIn);
        self.focus.extend(focus);
        (self.is_checking, self.has_two_topics, self.noted) = (false, false, None);
    }

    /// A later round acts on the same things as the first.
    fn repeat_things(&self, found: &mut Match, call: usize) {
        let mut things = self.calls[call].things.clone();
        for (operand, which) in self.words[found.skill].operands.iter().zip(&mut found.mentions) {
            let at = things.iter().position(|thing| self.things[*thing].kind == operand.kind);
            *which = at.map(|at| Which::Known(things.remove(at))).or(which.take());
        }
    }

    /// "Again" sends what the step sent before, except for what the words give anew.
    fn repeat_values(&self, found: &mut Match, before: usize) {
        if found.mentions.iter().all(|which| matches!(which, None | Some(Which::Latest))) {
            self.repeat_things(found, before);
        }
        for (input, field) in self
            .words
            .inputs(found.skill)
            .iter()
            .enumerate()
            .filter(|(_, field)| field.entity.is_none() && field.path.len() == 1)
        {
            let is_given = found.given.iter().any(|given| given.input == input);
            if !is_given && let Some(value) = field.value_in(&self.calls[before].step) {
                let values = vec![value.get("text").unwrap_or(value).clone()];
                found.given.insert(0, Given { input, values, quote: self.quote().into() });
            }
        }
    }

    /// "Every product type" has left `$matrix.NAME` as a value, whose axis is that input's choices.
    fn value_axes(&mut self, found: &Match, manner: &Manner) {
        for given in &found.given {
            let field = &self.words.inputs(found.skill)[given.input];
            if given.values == [format!("$matrix.{}", field.name())] {
                self.matrix.insert(
                    field.name().into(),
                    field
                        .choices
                        .iter()
                        .filter(|(_, labels)| Words::new(&manner.rather).find(labels).is_none())
                        .map(|(value, _)| value.clone())
                        .collect(),
                );
            }
        }
        for which in found.mentions.iter().flatten() {
            if let Which::New(maker, _) = which {
                self.value_axes(maker, manner);
            }
        }
    }
}
