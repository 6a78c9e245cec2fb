//! The fourth stage: a clause becomes an expectation, about how a step ends (`outcome`) or about a value (`fields`, `lists`).

mod asserts;
mod fields;
mod lists;
mod outcome;
mod paths;

use serde_json::Value;
use skillflow_plan::Op;

pub(crate) use self::outcome::take_time_limit;
use crate::actions::{Match, Which};
use crate::sketch::Sketch;
use crate::split::Section;
use crate::vocabulary::{Field, Operand};
use crate::words::{Role, Words};

/// The words at which the subject of a check ends.
const PREDICATES: [Role; 15] = [
    Role::Is,
    Role::Equals,
    Role::Has,
    Role::Ne,
    Role::Gt,
    Role::Ge,
    Role::Lt,
    Role::Le,
    Role::Contains,
    Role::StartsWith,
    Role::EndsWith,
    Role::Rises,
    Role::Falls,
    Role::Unchanged,
    Role::Gone,
];

/// The response in which a check looks for its field.
#[derive(Clone)]
enum View<'t> {
    /// The response of a step that is already in the plan.
    Call(usize),
    /// The response of a read that is added for the check.
    Fresh(Box<Match<'t>>),
}

/// One way to read a check of a value.
#[derive(Clone)]
struct Claim<'t> {
    words: Words<'t>,
    /// `None` for the list that the response is or holds.
    field: Option<&'t Field>,
    /// If the field belongs to a list's items, how many of them the claim is about.
    quantifier: Option<Quantifier>,
    test: Test,
}

#[derive(Clone, Copy, PartialEq)]
enum Quantifier {
    All,
    Some,
    None,
    /// The words do not say, and no reading is safe.
    Unsaid,
}

#[derive(Clone)]
enum Expected {
    Value(Value),
    /// A field of an earlier step's output.
    Output(usize, Vec<String>),
    /// A thing's key.
    Key(usize, String),
}

#[derive(Clone)]
enum Test {
    Compare(Op, Expected),
    Size(Op, u64),
    /// A comparison with the field's earlier value, by `Gt`, `Lt` or `Eq`, with the difference if the words give one.
    Change(Op, Option<Expected>),
    /// "Note the balance" only reads it.
    Note,
    /// "Check the state" says no value.
    Open,
}

impl<'r> Sketch<'r> {
    /// Reads the clause in hand as an expectation. In a clause that is no statement, a value needs its field's name.
    pub fn check(self, is_a_statement: bool) -> Option<Self> {
        let clause = self.clause.clone();
        let mut words = Words::new(&clause.tokens);
        words.take_all(|token| matches!(token.role(), Role::Must | Role::Already));
        if let Some(at) = words.take_one(&[Role::Person]) {
            words.guess(at..at + 1, "someone whom an earlier step names");
        }
        if self.has_two_topics
            && let Some(at) =
                words.tokens.iter().position(|token| ["it", "its", "它", "它的"].contains(&token.spelling.as_str()))
        {
            words.guess(at..at + 1, "the thing of the last check, and not that of the last step");
        }
        // "Before cancelling it" names a step, though "cancelled" is a state.
        let of_a_value = (!clause.is_a_time).then(|| self.clone().value_check(&words, is_a_statement)).flatten();
        let readings = [of_a_value, self.clone().outcome(&words)];
        let [of_a_value, of_the_outcome] = readings.each_ref().map(|own| own.as_ref().map(Sketch::flaws));
        // "It is rejected" may be a state of the thing, or the refusal of the step. Only the state's own word speaks for the state.
        let is_spelt = |own: &Self| {
            let expected = own.checks.last().and_then(|check| check.1.expected.as_ref()?.as_str());
            expected.is_some_and(|text| {
                clause.tokens.iter().any(|token| token.is_han() || token.text.eq_ignore_ascii_case(text))
            })
        };
        let mut best = readings
            .into_iter()
            .enumerate()
            .filter_map(|(at, own)| Some((at, own?)))
            .min_by_key(|(at, own)| (own.flaws(), *at == 0 && !is_spelt(own) && !own.checks_what_the_step_brings()))?
            .1;
        if of_a_value == of_the_outcome && !best.checks_what_the_step_brings() {
            let about =
                if best.noted.is_some() { ["a field", "how the step ends"] } else { ["how the step ends", "a field"] };
            best.guess(format!("\"{}\" is about {}, and not about {}", best.quote(), about[0], about[1]));
        }
        // In "it is not paid and shipped", the "not" may be meant for both.
        let was_denied = self.is_checking
            && self.checks.last().is_some_and(|last| matches!(last.1.op, Some(Op::Ne | Op::NotContains)));
        if was_denied
            && clause.joint_role() == Role::And
            && clause.tokens.iter().filter(|token| token.role() != Role::Already).count() == 1
        {
            best.guess(format!("\"{}\" is not denied", best.quote()));
        }
        best.is_checking = true;
        Some(best)
    }

    fn checks_what_the_step_brings(&self) -> bool {
        let Some((call, check)) = self.last_said().zip(self.checks.last()) else { return false };
        let declared = self.words[self.calls[call].skill].spec.success.as_ref().map(|success| &success.expected);
        check.1.expected.is_some()
            && [declared, self.state_after(self.calls[call].skill)].contains(&check.1.expected.as_ref())
    }

    /// Every way to read the words as a check of a value, with the response that each is about. `paths` are the fields that
    /// the words name by their paths.
    fn claims<'t>(&self, words: &Words<'t>, paths: &'t [Field], is_a_statement: bool) -> Vec<(View<'t>, Claim<'t>)>
    where
        'r: 't,
    {
        let mut all = Vec::new();
        for (view, words) in self.views(words) {
            let skill = self.skill_of(&view);
            let of_the_list = self.words[skill].list.as_ref().map(|_| self.list_claims(skill, &words, is_a_statement));
            let unlisted = paths
                .iter()
                .filter(|field| self.may_have_unlisted(skill, field) && words.find(&field.labels).is_some());
            let of_a_path = |field| self.field_claims(std::slice::from_ref(field), &words, is_a_statement, Some(&view));
            for mut claim in self
                .field_claims(self.words.outputs(skill), &words, is_a_statement, Some(&view))
                .into_iter()
                .chain(of_the_list.into_iter().flatten())
                .chain(unlisted.flat_map(of_a_path))
            {
                self.take_idle_words(&mut claim, &view);
                all.push((view.clone(), claim));
            }
        }
        all
    }

    fn value_check(mut self, words: &Words, is_a_statement: bool) -> Option<Self> {
        let paths = self.written_paths(words);
        let all = self.claims(words, &paths, is_a_statement);
        let flaws = |claim: &Claim| {
            (claim.words.unplaced().len(), claim.quantifier == Some(Quantifier::Unsaid), claim.words.guesses.len())
        };
        let is_by_a_synonym = |claim: &Claim| {
            let is_said = |stem: &String| claim.words.tokens.iter().any(|token| token.word.stem == *stem);
            claim.field.is_none_or(|field| !field.labels[0].terms.iter().all(|term| is_said(&term.stem)))
        };
        let (view, mut claim) = all.iter().min_by_key(|(_, claim)| (flaws(claim), is_by_a_synonym(claim)))?.clone();
        // A thing with no read of its own, such as a payment, may not be what the tester has in mind.
        let is_passing = |view: &View| matches!(*view, View::Call(call) if self.calls[call].made.is_some_and(|made| self.words.kinds[self.things[made].kind].reader.is_none()));
        let is_a_rival = |(own, other): &&(View, Claim)| {
            let is_elsewhere = self.skill_of(own) != self.skill_of(&view);
            flaws(other) <= flaws(&claim)
                && if is_elsewhere {
                    is_passing(own)
                        || is_passing(&view)
                        || matches!((own, &view), (View::Fresh(a), View::Fresh(b)) if a.is_indirect && b.is_indirect)
                } else {
                    other.field.zip(claim.field).is_some_and(|(a, b)| a.path != b.path)
                }
        };
        if let Some(field) = claim.field
            && all.iter().any(|own| is_a_rival(&own))
        {
            claim.words.guesses.push(format!(
                "this is about the `{}` that `{}` gives",
                field.name(),
                self.words[self.skill_of(&view)].name
            ));
        }
        // A check on one thing says less than the same check on a list, so no `yes` may accept it in that place.
        let names_a_thing = words.has(&[Role::It, Role::Person, Role::Ordinal])
            || self.words.kinds.iter().any(|kind| words.find(&kind.nouns).is_some());
        if self.follows_a_list() && self.words[self.skill_of(&view)].list.is_none() && !names_a_thing {
            self.doubt(
                crate::DoubtKind::Expectation,
                "This follows a list. Say `all …`, `some …` or `no …`, or name one thing.",
            );
        }
        let view = self.fresh_view(&view, &claim, &all).unwrap_or(view);
        // A case lists its results after all its steps, so there a person may confirm that an earlier response is meant.
        if let View::Call(call) = view
            && let Some(write) = self.write_after(call)
            && self.clause.section != Section::Expected
        {
            let text = format!(
                "No skill reads this again after `{}`. Put the check straight after the step that gives it.",
                self.words[write].name
            );
            self.doubt(crate::DoubtKind::Expectation, text);
        }
        self.add_claim(&view, claim);
        Some(self)
    }

    /// A write's response may echo what was never stored, so a read of the same thing and field takes its place.
    fn fresh_view<'t>(&self, view: &View, claim: &Claim, all: &[(View<'t>, Claim)]) -> Option<View<'t>> {
        let View::Call(call) = view else { return None };
        let (call, path) = (&self.calls[*call], &claim.field?.path);
        let write = Some(&self.words[call.skill])
            .filter(|own| own.is_write() && !claim.words.has(&[Role::Response, Role::Returns]))?;
        let thing = crate::only(
            call.made.iter().chain(&call.things).filter(|thing| Some(self.things[**thing].kind) == write.returns),
        )?;
        let reads_it = |found: &Match| {
            self.words[found.skill].returns == write.returns
                && found.mentions.iter().any(|which| matches!(which, Some(Which::Known(own)) if own == thing))
        };
        let is_its_read = |(own, other): &&(View, Claim)| {
            matches!(own, View::Fresh(found) if reads_it(found)) && other.field.is_some_and(|field| field.path == *path)
        };
        all.iter().find(is_its_read).map(|(own, _)| own.clone())
    }

    /// The skill of the latest write after this call, which the call's response cannot show the effect of.
    fn write_after(&self, call: usize) -> Option<usize> {
        let mut later = self.latest_calls().take_while(|(at, _)| *at != call).map(|(_, later)| later.skill);
        later.find(|skill| self.words[*skill].is_write())
    }

    /// Whether its clause has made more steps than this one, as "twice" does.
    fn is_one_of_several(&self, call: usize) -> bool {
        self.calls
            .iter()
            .filter(|other| !other.is_added && other.clause.span() == self.calls[call].clause.span())
            .count()
            > 1
    }

    fn skill_of(&self, view: &View) -> usize {
        match view {
            View::Call(call) => self.calls[*call].skill,
            View::Fresh(found) => found.skill,
        }
    }

    fn take_idle_words(&self, claim: &mut Claim, view: &View) {
        let (id, words) = (self.skill_of(view), &mut claim.words);
        let (skill, end) = (&self.words[id], words.position(&PREDICATES).unwrap_or(words.tokens.len()));
        let is_a_list = skill.list.is_some();
        let is_of_the_skill = |(at, token): &(usize, &crate::Token)| {
            let is_a_term = skill
                .names
                .iter()
                .flat_map(|name| &name.terms)
                .any(|term| term.is(&token.word) && !term.role.is_verb());
            let is_its_only_parent = skill
                .operands
                .iter()
                .any(|own| self.words.kinds[own.kind].is_called(&token.word) && self.known(own.kind).len() == 1);
            let is_named_by_it =
                matches!(view, View::Call(_)) || matches!(view, View::Fresh(found) if found.is_indirect);
            let is_a_state = skill.is_write()
                && !skill.returns.is_some_and(|kind| self.words.kinds[kind].is_called(&token.word))
                && !token.is_han();
            is_named_by_it && is_a_term && !is_a_state && !token.text.ends_with("ed") && (*at < end || is_a_list)
                || is_a_list && (is_its_only_parent || matches!(token.role(), Role::List | Role::Items))
        };
        words.take(words.all_free().filter(is_of_the_skill).map(|(at, _)| at).collect::<Vec<_>>());
        let says_should_read = words.has(&[Role::Must]) && !words.has(&[Role::Is]);
        let is_of_a_call = matches!(view, View::Call(_));
        words.take_all(|token| match token.role() {
            Role::Verify | Role::Is | Role::Equals | Role::Has | Role::Returns => true,
            Role::Read => !skill.is_write() || matches!(claim.test, Test::Note) || says_should_read,
            Role::Items => matches!(claim.test, Test::Size(..)),
            Role::It => is_a_list || !token.is_them(),
            role => role == Role::Response && is_of_a_call,
        });
    }

    /// Where the words may point, the likeliest first. Each view comes with the words that are left for the claim.
    fn views<'t>(&self, words: &Words<'t>) -> Vec<(View<'t>, Words<'t>)> {
        let mut views = Vec::new();
        let last = self.latest_calls().next().filter(|(_, call)| call.step.expect_error.is_none());
        let said = self.last_said().filter(|call| self.calls[*call].step.expect_error.is_none());
        // A read has just shown something, and so has a write that gives no thing of a known kind.
        let shows_it = |call: &usize| {
            !self.words[self.calls[*call].skill].is_write()
                || self.words[self.calls[*call].skill].returns.is_none()
                    && self.words[self.calls[*call].skill].creates()
                || words.has(&[Role::Response, Role::Returns])
        };
        views.extend(
            last.map(|(at, _)| at)
                .into_iter()
                .chain(said)
                .filter(shows_it)
                .map(|call| (View::Call(call), words.clone())),
        );
        let at_hand = views.len();
        let mut is_near = views.is_empty()
            || last.is_some_and(|(_, call)| {
                self.words[call.skill].list.is_none() && !self.words[call.skill].creates() && !call.things.is_empty()
            });
        for (at, thing) in self.focus.iter().enumerate() {
            let (mut words, kind) = (words.clone(), &self.words.kinds[self.things[*thing].kind]);
            if !is_near || self.focus[at + 1..].iter().any(|other| self.things[*other].kind == self.things[*thing].kind)
            {
                words.guesses.push(format!("\"{}\" is about the latest {}", self.quote(), kind.name));
            }
            views.extend(self.views_of(self.things[*thing].kind, Which::Known(*thing), &words));
            is_near &= kind.reader.is_none();
        }
        let subject = 0..words.position(&PREDICATES).unwrap_or(words.tokens.len());
        for kind in 0..self.words.kinds.len() {
            let mut part = words.only(subject.clone());
            let Some(which) = self.subject(&mut part, kind) else { continue };
            let mut words = words.clone();
            words.adopt(&part, subject.clone());
            views.extend(self.views_of(kind, which, &words));
        }
        views.extend(self.named_reads(words));
        views.extend(said.filter(|call| !self.is_one_of_several(*call)).map(|call| (View::Call(call), words.clone())));
        for thing in (0..self.things.len()).rev().filter(|thing| !self.focus.contains(thing)).take(3) {
            let mut words = words.clone();
            words.guesses.push(format!(
                "\"{}\" is about the {} of an earlier step",
                self.quote(),
                self.words.kinds[self.things[thing].kind].name
            ));
            views.extend(self.views_of(self.things[thing].kind, Which::Known(thing), &words));
        }
        views[at_hand..].sort_by_key(|(view, _)| self.words[self.skill_of(view)].is_write());
        views
    }

    /// The thing of this kind that the words name.
    fn subject<'t>(&self, words: &mut Words<'t>, kind: usize) -> Option<Which<'t>> {
        let of_reader =
            self.words.kinds[kind].reader.and_then(|id| Some(&self.words[id].operands[self.words[id].subject()?]));
        let plain = Operand {
            kind,
            inputs: Vec::new(),
            is_required: true,
            is_login: false,
            has_text_key: false,
            nouns: Vec::new(),
            cue: Vec::new(),
        };
        let is_in_focus = self
            .focus
            .iter()
            .find(|thing| self.known(self.things[**thing].kind).len() > 1)
            .is_some_and(|thing| self.things[*thing].kind == kind);
        match self.mention(words, of_reader.unwrap_or(&plain), is_in_focus, false)? {
            Which::Latest => {
                let (thing, is_sure) = self.latest(&self.known(kind), false)?;
                words.guesses.extend(
                    (!is_sure).then(|| format!("this is about the {} that was last used", self.words.kinds[kind].name)),
                );
                Some(Which::Known(thing))
            }
            Which::New(..) | Which::It => None,
            which => Some(which),
        }
    }

    /// A thing is seen on a fresh read where a skill has one. A field that only a write's response has is seen there.
    fn views_of<'t>(&self, kind: usize, which: Which<'t>, words: &Words<'t>) -> Vec<(View<'t>, Words<'t>)> {
        let (mut views, thing) = (Vec::new(), if let Which::Known(thing) = which { Some(thing) } else { None });
        let is_about_it = |call: &crate::sketch::Call| {
            thing.is_some()
                && (call.made == thing
                    || call.things.last().copied() == thing && call.made.is_none() && !self.words[call.skill].creates())
        };
        let since_the_last_write = self.latest_calls().take_while(|(_, call)| !self.words[call.skill].is_write());
        let is_a_view = |call: &crate::sketch::Call| {
            is_about_it(call) && call.step.expect_error.is_none() && self.words[call.skill].list.is_none()
        };
        let shown = since_the_last_write.filter(|(_, call)| is_a_view(call)).map(|(at, _)| at).next();
        views.extend(shown.map(|call| (View::Call(call), words.clone())));
        let readers = self.words.kinds[kind].readers.iter().copied();
        if let Some(reader) = readers
            .min_by_key(|id| thing.map(|thing| self.misfit(*id, thing)))
            .filter(|reader| shown.is_none_or(|call| self.calls[call].skill != *reader))
        {
            let mut found = Match::of(self.words, reader, Words::new(&[]));
            found.act_on(self.words, which);
            views.push((View::Fresh(Box::new(found)), words.clone()));
        }

        for (call, _) in self.latest_calls().filter(|(at, call)| is_a_view(call) && Some(*at) != shown).take(2) {
            let mut words = words.clone();
            if self.write_after(call).is_some() {
                words.guesses.push(format!(
                    "this is checked on the earlier response of `{}`",
                    self.words[self.calls[call].skill].name
                ));
            }
            views.extend(
                (self.words[self.calls[call].skill].is_write() || self.words.kinds[kind].reader.is_none())
                    .then_some((View::Call(call), words)),
            );
        }
        views
    }

    /// The reads that the words name, as "the balance" does `get_balance` and "the task list" does `list_tasks`.
    fn named_reads<'t>(&self, words: &Words<'t>) -> Vec<(View<'t>, Words<'t>)> {
        let is_named = |id: &usize| {
            let skill = &self.words[*id];
            let is_of_it = words.has(&[Role::List])
                && !self.follows_a_list()
                && self.focus.first().is_some_and(|thing| skill.returns == Some(self.things[*thing].kind));
            let is_said = |name: &crate::vocabulary::Name| {
                let mut terms = name
                    .terms
                    .iter()
                    .filter(|term| !matches!(term.role, Role::Read | Role::List | Role::Verify))
                    .peekable();
                terms.peek().is_some()
                    && (name.is_derived && is_of_it
                        || terms.all(|term| words.tokens.iter().any(|token| term.is(&token.word) && !token.is_quoted)))
            };
            let has_its_things =
                skill.operands.iter().all(|own| !own.is_required || own.is_login || !self.known(own.kind).is_empty());
            let is_wanted = if skill.list.is_some() {
                words.has(&[Role::List])
            } else {
                !skill.makes && skill.subject_kind().is_none_or(|kind| self.words.kinds[kind].reader != Some(*id))
            };
            !skill.is_write()
                && is_wanted
                && skill.names.iter().any(is_said)
                && has_its_things
                && skill.spec.inputs().iter().all(|input| !input.required || input.shape.entity().is_some())
        };
        let shown = |id: usize| {
            self.latest_calls()
                .take_while(|(_, call)| !self.words[call.skill].is_write())
                .find(|(_, call)| call.skill == id)
        };
        let fresh = |id: usize| {
            View::Fresh(Box::new(Match { is_indirect: true, ..Match::of(self.words, id, Words::new(&[])) }))
        };
        self.words
            .ids()
            .filter(is_named)
            .map(|id| (shown(id).map_or_else(|| fresh(id), |(call, _)| View::Call(call)), words.clone()))
            .collect()
    }
}
