//! Reads some tokens as a step of one skill.

use super::Reading;
use super::costs::is_idle;
use super::parse::{Parse, Span};
use crate::job::Job;
use crate::link::succeeds;
use crate::sketch::{Datum, Given, Sketch, Step, Target, What};
use crate::sources::Origin;
use crate::text::{Key, Lead, Marks, Role, Said, Token, marks, positions, sense};
use crate::vocabulary::{Kind, SkillId};

/// The names of an identity that is nobody.
const NOBODY: [&str; 4] = ["guest", "anonymous", "anon", "nobody"];

pub(super) fn read(job: &Job, sketch: &Sketch, span: &Span, id: SkillId, is_pinned: bool) -> Option<Reading> {
    let identity = identity(job, span, job.words[id].spec.service.as_deref());
    let mut parse = Parse::new(job, sketch, span, &span.negation, id, identity.as_ref().map_or(0, |(said, _)| *said));
    let omitted = parse.take_omissions(identity.is_some());
    parse.take_copies();
    parse.take_keys();
    parse.take_values();
    parse.take_links();
    parse.take_known_secret();
    parse.weigh_name(is_pinned)?;
    let (to_check, count) = (parse.take_outputs(), parse.take_spare_count());
    parse.take_small_words();
    parse.take_passive();
    parse.weigh_clauses();
    parse.weigh_keys(None);
    parse.finish_words();

    parse.weigh_object();

    let origin = match parse.doubts.is_empty() {
        true => Origin::said(span.place.span.clone(), "a name of the skill"),
        false => Origin::likely(Some(span.place.span.clone()), "the skill that fits these words best"),
    };
    let mut step = Step {
        values: std::mem::take(&mut parse.values),
        omitted,
        to_check,
        ..Step::new(id, origin, span.place.clone())
    };
    let mut sketch = parse.link(&mut step);
    if let Some((_, given)) = identity {
        (step.identity, sketch.identity) = (Some(given.clone()), Some((given, false)));
    } else if let Some((given, is_lasting)) = sketch.identity.clone() {
        if !is_lasting {
            sketch.doubt(&span.place, What::Confirm(format!("this is still done as {}", given.json()?)));
        }
        step.identity = Some(given);
    }
    if span.tokens.iter().any(|token| token.role() == Role::Success)
        && parse.given & marks(span.tokens, |token| token.role() == Role::Success) == 0
    {
        step.expectations
            .push(succeeds(parse.skill, Origin::said(span.place.span.clone(), "it says that the step succeeds")));
    }
    parse.push(&mut sketch, step, count);
    Some(Reading { cost: parse.cost, sketch, skill: Some(id), is_claim: false })
}

/// "As bob", 以 bob 身份, "bob opens…", "without logging in".
pub(super) fn identity(job: &Job, span: &Span, service: Option<&str>) -> Option<(Marks, Given)> {
    let tokens = span.tokens;
    let services = job.validator.identities.iter().filter(|(own, _)| service.is_none_or(|service| service == *own));
    let names = || services.clone().flat_map(|(_, names)| names.keys());
    let nobody = names().find(|name| NOBODY.contains(&name.as_str()));
    let logs_in = |token: &Token| token.meaning.is(sense::LOG_IN);
    if marks(tokens, logs_in) & span.negation.marks != 0 {
        return Some((0, Given::new(nobody?.as_str(), Origin::said(span.place.span.clone(), "it names an identity"))));
    }
    tokens.iter().enumerate().take(crate::text::MAX_SPAN_TOKENS - 1).find_map(|(at, token)| {
        let is_nobody = token.meaning.is(Key::of("guest")) || token.meaning.is(Key::of("anonym"));
        let name = names().find(|name| name.eq_ignore_ascii_case(&token.text)).or(nobody.filter(|_| is_nobody))?;
        let has_word = tokens.get(at + 1).is_some_and(|next| ["身份", "user"].contains(&next.text.as_str()));
        let is_actor = token.lead == Some(Lead::As)
            || has_word
            || token.joint.is_some() && token.lead.is_none()
            || token.text.ends_with("ly");
        is_actor.then(|| {
            (
                (1 + 2 * Marks::from(has_word)) << at,
                Given::new(name.as_str(), Origin::said(token.span.clone(), "it names an identity")),
            )
        })
    })
}

impl Parse<'_, '_> {
    pub(super) fn having(&self, test: impl Fn(&Token) -> bool) -> Marks {
        marks(self.tokens, test) & self.free()
    }

    fn take_omissions(&mut self, is_an_identity: bool) -> Vec<usize> {
        let (tokens, negated, mut omitted) = (self.tokens, self.negation.marks, Vec::new());
        let mut is_understood =
            negated == 0 || is_an_identity || !self.negation.skills.is_empty() || self.negation.is_contrast;
        for (at, slot) in self.skill.slots.iter().enumerate() {
            let said = slot
                .words
                .omit
                .iter()
                .filter_map(|label| label.whole(tokens, self.free()))
                .fold(0, |all, said| all | said.marks);
            self.used |= said;
            let is_negated = negated != 0
                && slot.words.named(tokens, negated).is_some_and(|said| said.cost < 0.45)
                && !self.negation.is_contrast;
            is_understood |= is_negated || negated != 0 && slot.words.chosen(tokens, negated).next().is_some();
            omitted.extend((said != 0 || is_negated && slot.kind != Kind::Flag && slot.thing.is_none()).then_some(at));
        }
        // Of a read, "no refund reason" expects something.
        let is_a_claim = self.skill.only_shows()
            && !self.skill.lists
            && omitted.is_empty()
            && self.job.words.outputs(self.id).iter().any(|output| output.named(tokens, negated).is_some());
        if !is_understood || is_a_claim {
            self.cost += 0.6;
            self.doubts.push(What::Words(vec![self.span_of(negated)]));
        }
        omitted
    }

    /// "shelf_id 7", wherever it stands, says which shelf is meant.
    fn take_keys(&mut self) {
        let tokens = self.tokens;
        for at in positions(self.having(|token| matches!(token.role(), Role::Number | Role::Literal)) & !self.used) {
            let end = at - usize::from(at > 0 && tokens[at - 1].role() == Role::Compare(skillflow_validator::Op::Eq));
            let before = (1 << end) - (1 << end.saturating_sub(2));
            for slot in self.skill.slots.iter().filter(|slot| slot.field.name.to_lowercase().ends_with("id")) {
                let said =
                    slot.words.names.iter().filter_map(|name| name.whole(tokens, before)).max_by_key(|said| said.marks);
                let said = said.filter(|said| {
                    let is_a_key = |last: &Token| last.text.to_lowercase().ends_with("id") || last.text.ends_with('号');
                    said.marks << 1 >> end & 1 == 1 && slot.field.name.len() > 2 && is_a_key(&tokens[end - 1])
                });
                let found = self.mentions.iter_mut().find(|found| Some(found.mention.thing) == slot.thing);
                if let Some((said, found)) = said.zip(found) {
                    found.mention.name = Some((tokens[at].text.clone(), tokens[at].span.clone()));
                    (found.mention.is_by_id, found.mention.is_indefinite) = (true, false);
                    self.used |= said.marks | 1 << end | 1 << at;
                }
            }
        }
    }

    /// An input that is named and given no value means the latest thing of that name: "in that milestone", "assign it to her".
    fn take_links(&mut self) {
        let (words, tokens) = (self.job.words, self.tokens);
        let in_play = self.sketch.in_play(words);
        let is_personal = tokens.iter().any(|token| token.has_person);
        let open = |(at, slot): &(usize, &crate::vocabulary::Slot)| {
            slot.thing.is_none()
                && slot.words.choices.is_empty()
                && self.values.iter().all(|(own, _)| own != at)
                && self.skill.handle != Some(*at)
        };
        for (at, slot) in self.skill.slots.iter().enumerate().filter(open).collect::<Vec<_>>() {
            let free = self.free()
                & (!self.used | self.fit.telling & !self.fit.head)
                & !if self.skill.makes.is_empty() { 0 } else { self.own };
            let Some(said) =
                slot.words.named(tokens, free).filter(|said| said.cost < if is_personal { 0.45 } else { 0.2 })
            else {
                continue;
            };
            let is_meant = |(thing, _): &&(crate::vocabulary::ThingId, Target)| {
                let thing = &words[*thing];
                let is_person = thing.labels[0].has(sense::USER) || thing.labels[0].has(sense::MEMBER);
                let described = slot.words.description.iter().flat_map(|label| label.terms.iter().take(1));
                slot.words.names[0].terms.iter().any(|term| thing.is_called(term))
                    || is_personal && (is_person || described.into_iter().any(|term| thing.is_called(term)))
            };
            let Some(datum) =
                in_play.iter().find(is_meant).and_then(|(_, target)| self.sketch.key_for(slot, target, words))
            else {
                continue;
            };
            let datum = if slot.is_list { Datum::List(vec![datum]) } else { datum };
            self.values.push((
                at,
                Given { datum, origin: Origin::said(self.span_of(said.marks), "the latest thing of this kind") },
            ));
            self.is_command |= positions(said.marks).any(|at| super::values::commands(tokens, at));
            self.explain(said.marks, 0.1 + said.cost);
            (self.given, self.named) = (self.given | said.marks, self.named | said.marks);
        }
    }

    /// The first input whose name starts at this token.
    pub(super) fn input_named_at(&self, at: usize) -> Option<(usize, Said)> {
        self.skill.slots.iter().enumerate().find_map(|(number, slot)| {
            Some((number, slot.words.named_at(self.tokens, at, self.free()).filter(|said| said.cost < 0.3)?))
        })
    }

    /// "The correct password" is the configured one, and "a wrong password" is any other.
    fn take_known_secret(&mut self) {
        for at in positions(self.having(|token| matches!(token.role(), Role::Correct | Role::Wrong)) & !self.used) {
            // 密码输错 names it first.
            let before = at.checked_sub(1).filter(|_| self.tokens[at].text.ends_with('错'));
            let name = before.or((at + 1..self.tokens.len()).find(|next| !is_idle(&self.tokens[*next])));
            let Some((slot, said)) = name.and_then(|name| self.input_named_at(name)) else { continue };
            let (quote, input) = (self.span_of(said.marks | 1 << at), &self.skill.slots[slot]);
            let value = match self.tokens[at].role() {
                _ if self.values.iter().any(|(own, _)| *own == slot) => None,
                Role::Correct => crate::link::variable_for(self.job, input)
                    .map(|value| Given::new(value, Origin::said(quote, "the project's variable"))),
                _ if input.field.is_secret() => {
                    Some(Given::new("wrong-${run.id}", Origin::said(quote, "any other value is wrong")))
                }
                _ => continue,
            };
            self.values.extend(value.map(|value| (slot, value)));
            self.given |= said.marks;
            self.explain(said.marks | 1 << at, 0.05);
        }
    }

    /// The outputs that a read is said to check.
    fn take_outputs(&mut self) -> Vec<Option<usize>> {
        if self.skill.is_write() {
            return Vec::new();
        }
        let checks = self.having(|token| token.role() == Role::Check);
        self.explain(
            checks
                | self.having(|token| {
                    token.meaning.is(sense::READ)
                        || token.meaning.is(sense::LIST)
                        || token.meaning.is(Key::of("filter"))
                }),
            0.1,
        );
        let free = self.having(|token| token.role() == Role::Word) & (!self.used | self.fit.telling & !self.own);
        let mut named = Vec::new();
        for (at, output) in self
            .job
            .words
            .outputs(self.id)
            .iter()
            .enumerate()
            .filter(|(_, output)| free != 0 && output.within.is_none() && !output.is_content)
        {
            if let Some(said) = output.named(self.tokens, free) {
                named.push(Some(at));
                self.explain(said.marks, 0.45);
            }
        }
        match (checks, named.is_empty()) {
            (0, _) => Vec::new(),
            (_, true) => vec![None],
            _ => named,
        }
    }

    /// In "pick two of them", the count is for a later step.
    fn take_spare_count(&mut self) -> Option<Given> {
        let at = positions(self.having(|token| token.role().is_number()) & !self.used).next()?;
        let token = &self.tokens[at];
        let is_article = token.text == "1"
            && token.role() == Role::Count
            && !token.has_pronoun
            && (self.tokens.get(at + 1).is_some_and(|next| next.joint.is_none()) || token.is_chinese());
        if is_article || !self.skill.is_write() && !self.skill.makes.is_empty() && token.lead.is_none() {
            self.explain(1 << at, if is_article { 0.02 } else { 0.3 });
            return Some(Given::new(
                Kind::Integer.value(&token.text)?,
                Origin::said(token.span.clone(), "the number that was picked"),
            ))
            .filter(|_| !is_article);
        }
        None
    }
}

impl Sketch {
    /// Asks about a count that no step has taken.
    pub(super) fn leave_count(&mut self) {
        if let Some((count, place)) = self.count.take() {
            self.doubt(&place, What::Words(count.origin.quote.into_iter().collect()));
        }
    }
}
