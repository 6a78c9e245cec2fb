//! The ways in which a value may belong to an input, and what each costs.

use super::literals::{Form, Literal};
use super::parse::Parse;
use super::values::commands;
use crate::sketch::Given;
use crate::sources::Origin;
use crate::text::{Article, Key, Lead, Marks, Role, Said, Token, marks, positions, sense};
use crate::vocabulary::{Kind, SkillWords, Slot};
use heck::ToSnakeCase;
use skillflow_validator::Op;

/// A name that is said more loosely than this makes its tie a guess.
const LOOSE: f32 = 0.55;
pub(super) const BY_ITS_WORD: &str = "a name of this value";
pub(super) const BY_FORM: &str = "it has the form of this input";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Own(usize),
    /// A slot of the maker of a mention's thing.
    Maker(usize, usize),
    /// The name of a mention's thing.
    Name(usize),
}

pub(super) struct Tie {
    pub goal: Goal,
    pub cost: f32,
    /// The tokens of the value, and those that name its field.
    pub value: Marks,
    pub name: Marks,
    pub given: Given,
    pub is_guess: bool,
}

/// Of an input such as `from_shelf` or `target_shelf`.
fn direction_of(slot: &Slot) -> Option<Lead> {
    slot.field.name.to_snake_case().split('_').find_map(|word| match word {
        "from" | "source" | "src" | "origin" => Some(Lead::From),
        "to" | "target" | "destination" | "dest" => Some(Lead::To),
        _ => None,
    })
}

impl Parse<'_, '_> {
    pub(super) fn tie_slot(
        &self,
        skill: &SkillWords,
        at: usize,
        slot: &Slot,
        goal: Goal,
        literals: &[Literal],
        ties: &mut Vec<Tie>,
    ) {
        let tokens = self.tokens;
        let is_own = goal == Goal::Own(at);
        let is_alternative = skill.spec.one_of.iter().any(|member| member == slot.field.name);
        // Of two inputs that fit equally, the required one is meant, or else the first.
        let bias =
            if skill.needs(slot) { 0.02 * at.min(4) as f32 } else { 0.12 } + if is_alternative { 0.5 } else { 0.0 };
        // The word for a thing is no loose name of some optional input.
        let things =
            self.mentions.iter().fold(self.own | marks(tokens, |token| token.is_thing), |all, found| all | found.marks);
        let named = |at: usize| {
            slot.words
                .named_at(tokens, at, self.free())
                .filter(|said| said.marks & !things != 0 || said.cost < 0.15 || skill.needs(slot))
        };
        let name_before = |first: usize| {
            self.before(first).find_map(|(at, skipped)| {
                named(at).map(|said| Said {
                    marks: (said.marks | skipped) & ((1 << first) - 1),
                    cost: said.cost + 0.03 * skipped.count_ones() as f32,
                })
            })
        };

        for (value, said) in slot.words.chosen(tokens, self.free()) {
            let first = said.marks.trailing_zeros() as usize;
            let after = positions(said.marks)
                .next_back()
                .map(|last| last + 1)
                .filter(|next| tokens.get(*next).is_some_and(|next| next.joint.is_none()));
            let name = name_before(first).or_else(|| named(after?)).filter(|name| name.marks & said.marks == 0);
            let is_state = value.as_str().is_some_and(|value| value.to_lowercase().ends_with("ed"));
            let is_misplaced =
                name.is_none() && is_state && !skill.is(sense::UPDATE) && commands(tokens, first) && !skill.lists;
            // One word may say both the thing and its kind, as "credit card" does.
            let says_more = positions(said.marks).all(|at| {
                let mut terms = skill.names.iter().flat_map(|name| &name.label.terms);
                things >> at & 1 == 1 && terms.all(|term| tokens[at].meaning.keys().all(|key| !term.is(key)))
            });
            let is_only_its_name = said.marks & !self.used == 0;
            // 中 is mostly "in", and only beside its input's name "medium".
            let is_misplaced =
                is_misplaced || name.is_none() && positions(said.marks).all(|at| tokens[at].role() == Role::Soft);
            if !is_misplaced
                && (!is_only_its_name
                    || says_more
                    || is_own && (skill.needs(slot) || skill.is(sense::UPDATE) && said.marks & self.fit.telling != 0))
            {
                let cost = said.cost
                    + bias
                    + if name.is_some() { 0.0 } else { 0.15 }
                    + if is_only_its_name { 0.4 } else { 0.0 }
                    - 0.08 * (said.marks.count_ones() - 1) as f32;
                let given = Given::new(value.clone(), Origin::said(self.span_of(said.marks), BY_ITS_WORD));
                ties.push(Tie {
                    goal,
                    cost,
                    value: said.marks,
                    name: name.map_or(0, |name| name.marks & !self.fit.said.marks),
                    given,
                    is_guess: false,
                });
            }
        }
        if slot.kind == Kind::Flag {
            ties.extend(self.flag(skill, slot).map(|(said, truth)| {
                let given = Given::new(truth, Origin::said(self.span_of(said.marks), "it names this flag"));
                Tie { goal, cost: said.cost + bias + 0.2, value: said.marks, name: 0, given, is_guess: false }
            }));
        }
        for literal in literals.iter().filter(|literal| slot.words.choices.is_empty() || literal.form == Form::Number) {
            let (token, next) = (&tokens[literal.at], tokens.get(literal.end()).filter(|next| next.joint.is_none()));
            // In `saying "x"`, the word only leads to the value, and 一个 is mostly an article.
            let introduces = literal.form >= Form::Strange
                && next.is_some_and(|next| next.is_quoted && next.lead.is_none())
                || token.role() == Role::Count
                    && token.text == "1"
                    && self.job.text[token.span.clone()].starts_with('一')
                    && next.is_some();
            let mut tie = |cost: f32, name: Marks, reason, is_guess| {
                let given = self.given_for(slot, literal, reason);
                ties.extend(given.map(|given| Tie {
                    goal,
                    cost: cost + bias + literal.cost() + if introduces { 0.6 } else { 0.0 },
                    value: literal.marks,
                    name,
                    given,
                    is_guess: is_guess || token.role() == Role::Soft,
                }));
            };
            // "Raise it by 2" gives no value.
            let is_relative = token.lead == Some(Lead::With)
                && literal.form == Form::Number
                && skill.is(sense::UPDATE)
                && slot.kind.is_numeric();
            if let Some(name) = name_before(literal.at).filter(|_| !is_relative) {
                let last = positions(name.marks).next().unwrap_or(0);
                let counts_the_one_before = last > 0
                    && tokens[last - 1].role().is_number()
                    && tokens[last].joint.is_none()
                    && tokens[last].lead.is_none();
                let is_apart = token.lead.is_some_and(|lead| !matches!(lead, Lead::To | Lead::Of | Lead::As))
                    || token.article.is_some() && literal.form >= Form::Strange;
                let edits = positions(name.marks).any(|at| tokens[at].meaning.is(sense::UPDATE))
                    && skill.is_write()
                    && !skill.is(sense::UPDATE);
                let has_an_editor = || {
                    skill
                        .makes
                        .iter()
                        .flat_map(|thing| &self.job.words[*thing].editors)
                        .any(|editor| self.job.words[*editor].slot(slot.field.name).is_some())
                };
                let is_reversed = direction_of(slot)
                    .zip(tokens[last].lead)
                    .is_some_and(|(own, said)| matches!((own, said), (Lead::From, Lead::To) | (Lead::To, Lead::From)));
                let cost = name.cost
                    + if counts_the_one_before { 0.3 } else { 0.0 }
                    + if is_apart { 0.35 } else { 0.0 }
                    + if is_reversed { LOOSE } else { 0.0 };
                tie(
                    cost + if edits && has_an_editor() { 1.5 } else { 0.0 },
                    name.marks,
                    "it follows the input's name",
                    cost > LOOSE
                        || edits
                            && (token.clause == tokens[0].clause
                                || !positions(name.marks)
                                    .any(|at| ["set", "设", "设置"].contains(&tokens[at].text.as_str()))),
                );
            }
            let may_lead = |next: &&Token| {
                matches!(literal.form, Form::Number | Form::Date) && next.lead.is_none()
                    || next.lead == Some(Lead::As)
                    || next.is_chinese() && literal.form < Form::Strange
            };
            let unit = literal.end() + usize::from(next.is_some_and(|next| next.role() == Role::Soft));
            if let Some(name) = next
                .filter(may_lead)
                .and(tokens.get(unit))
                .and_then(|_| named(unit))
                .filter(|name| name.marks & literal.marks == 0)
            {
                tie(name.cost + 0.15, name.marks, "the input's name follows it", name.cost > LOOSE);
            }
            if let Some((cost, is_guess)) = self.by_form(skill, slot, literal).filter(|_| !is_relative) {
                tie(cost, 0, BY_FORM, is_guess);
            }
            if is_own && skill.handle == Some(at) && literal.form != Form::Keyword {
                let follows = |(at, _): &(usize, Marks)| {
                    (self.own | self.fit.head) >> at & 1 == 1
                        || tokens[*at].role() == Role::Named
                        || self.mentions.iter().any(|found| found.marks >> at & 1 == 1)
                            && tokens[*at].article == Some(Article::The)
                            && positions(self.fit.telling).any(|verb| verb < *at)
                            && literal.form >= Form::Strange
                            && skill.makes.is_empty()
                };
                // "A new employee, Ada King".
                let is_in_apposition =
                    literal.form == Form::Name && literal.at > 0 && self.own >> (literal.at - 1) & 1 == 1;
                let is_after_a_choice = literal.at > 0
                    && token.joint.is_none()
                    && skill
                        .slots
                        .iter()
                        .any(|other| other.words.chosen(tokens, 1 << (literal.at - 1)).next().is_some());
                let is_named = literal.at > 0 && tokens[literal.at - 1].role() == Role::Named;
                let is_renamed = skill.is(sense::UPDATE)
                    && token.lead == Some(Lead::To)
                    && tokens
                        .iter()
                        .any(|token| token.meaning.hints.contains(&sense::NAME) && token.meaning.may_be(sense::UPDATE));
                if is_renamed
                    || !skill.is(sense::UPDATE)
                        && (is_named
                            || token.lead.is_none()
                                && (is_after_a_choice
                                    || is_in_apposition
                                    || self.before(literal.at).any(|one| follows(&one))))
                {
                    // With no noun to go by, quoted words are a title and capitalised ones a name.
                    let is_unlike = self.own == 0
                        && (literal.form == Form::Quoted) != slot.words.is(sense::TITLE)
                        && matches!(literal.form, Form::Quoted | Form::Name);
                    tie(
                        if is_named {
                            0.0
                        } else if is_unlike {
                            0.55
                        } else {
                            0.15
                        } - bias,
                        0,
                        "it names the thing",
                        literal.form == Form::Plain && token.is_chinese()
                            || literal.form >= Form::Strange && self.own == 0 && !is_named && !is_renamed,
                    );
                }
            }
        }
    }

    /// Where no name stands beside it: the cost, and whether the tie is a guess.
    pub(super) fn by_form(&self, skill: &SkillWords, slot: &Slot, literal: &Literal) -> Option<(f32, bool)> {
        let (token, text) = (&self.tokens[literal.at], literal.text.as_str());
        let is = |keys: &[Key]| keys.iter().any(|key| slot.words.is(*key));
        let is_money = [literal.at.wrapping_sub(1), literal.end()]
            .iter()
            .any(|at| self.tokens.get(*at).is_some_and(|near| near.role() == Role::Currency));
        let is_phone = text.len() > 6
            && text.len() < 17
            && text.bytes().all(|digit| digit.is_ascii_digit() || b"+-".contains(&digit))
            && !literal.is_day();
        let is_a_path = |slot: &Slot| {
            ["path", "filename", "file_name"].iter().any(|end| slot.field.name.to_lowercase().ends_with(end))
                && slot.field.required
        };
        let is_money = is_money
            || literal.form == Form::Number
                && matches!(token.lead, Some(Lead::In | Lead::For))
                && self.tokens.get(literal.end()).is_none_or(|next| next.joint.is_some() || next.role() == Role::Soft)
                && skill.slots.iter().any(|other| other.words.is(sense::PRICE));
        let forms = [
            (text.contains('@'), is(&[sense::EMAIL]) || slot.has_format("email")),
            (text.contains("://"), is(&[sense::URL, sense::IMAGE]) || slot.has_format("ur")),
            (text.starts_with('#'), is(&[sense::COLOR])),
            (literal.is_day(), is(&[sense::DATE]) || slot.has_format("date")),
            (token.meaning.hints.contains(&sense::FILE) && skill.slots.iter().any(is_a_path), is_a_path(slot)),
            (token.lead == Some(Lead::As) && skill.is(sense::LOG_IN) && !is_phone, is(&[sense::USERNAME])),
            (is_phone, is(&[sense::PHONE])),
            (text.starts_with(crate::secrets::PLACEHOLDER), slot.field.is_secret()),
            (is_money, is(&[sense::PRICE, sense::AMOUNT])),
        ];
        if let Some((_, fits)) =
            forms.iter().find(|(has_form, _)| *has_form && (literal.form != Form::Quoted || !text.contains(' ')))
        {
            return fits.then_some((0.25, false));
        }
        let is_needed = skill.needs(slot);
        let is_only = |test: &dyn Fn(&Slot) -> bool| {
            skill.slots.iter().filter(|other| other.thing.is_none() && test(other)).count() == 1
        };
        // "For 2 large rooms" counts them, where "for 2" is a price or a party.
        let counted =
            self.tokens[literal.end()..].iter().take(3).take_while(|next| next.joint.is_none() && next.lead.is_none());
        let counts = counted.into_iter().any(|next| {
            next.is_thing || next.is_plural() && next.is_known || next.is_one_of("items|units|copies|pieces")
        });
        match literal.form {
            _ if forms.iter().any(|(_, wants_form)| *wants_form) && !slot.kind.is_numeric() => None,
            Form::Number
                if slot.kind.is_numeric()
                    && is(&[sense::QUANTITY, sense::COUNT])
                    && (token.lead != Some(Lead::For) || counts) =>
            {
                Some((if token.role() == Role::Count { 0.1 } else { 0.3 }, false))
            }
            Form::Number if slot.kind.is_numeric() && !is(&[sense::ID]) && token.text != "1" => {
                let is_sure = (token.lead.is_none() && token.role() == Role::Number
                    || is_needed && token.lead != Some(Lead::To))
                    && is_only(&|other| other.kind.is_numeric() && (skill.needs(other) || !is_needed));
                Some((if is_sure { 0.55 } else { 1.2 }, !is_sure))
            }
            Form::Quoted | Form::Code | Form::Name if slot.is_free_text() && !is(&[sense::ID]) => {
                let is_sure = is_needed && is_only(&|other| other.is_free_text() && skill.needs(other))
                    || is_only(&|other| other.is_free_text());
                let is_handle = skill.handle.is_some_and(|handle| std::ptr::eq(&skill.slots[handle], slot))
                    && !skill.is(sense::UPDATE)
                    && token.lead.is_none();
                let is_content = is(&[sense::CONTENT]) && literal.form == Form::Quoted;
                let is_sure = (is_sure || is_handle || is_content && is_needed)
                    && (literal.form != Form::Name || token.lead.is_none());
                Some((
                    if is_sure {
                        0.55
                    } else if is_needed || is_content {
                        0.8
                    } else {
                        1.4
                    } + if is_content { -0.1 } else { 0.0 },
                    !is_sure,
                ))
            }
            Form::Strange if is_needed && slot.is_free_text() => Some((1.0, true)),
            _ => None,
        }
    }

    /// "Private", "non-smoking", "unarchive it".
    pub(super) fn flag(&self, skill: &SkillWords, slot: &Slot) -> Option<(Said, bool)> {
        let tokens = self.tokens;
        let free = (self.free() | self.negation.marks)
            & (!self.used | if skill.originates() { self.fit.head } else { 0 })
            & !marks(tokens, |token| token.role() != Role::Word);
        let last = slot.words.names[0].terms.last()?;
        let denied = positions(free).find(|at| tokens[*at].meaning.denies.iter().any(|key| last.is(*key)));
        let named = slot
            .words
            .named(tokens, free)
            .filter(|said| said.cost < 0.25 || said.cost < 0.5 && last.find(tokens, said.marks).is_some());
        let (said, truth) =
            named.map(|said| (said, true)).or(denied.map(|at| (Said { marks: 1 << at, cost: 0.1 }, false)))?;
        let first = said.marks.trailing_zeros() as usize;
        if slot.field.name.ends_with("ed") && !skill.is(sense::UPDATE) && !skill.lists && commands(tokens, first) {
            return None;
        }
        let turns_off = |at: &usize| {
            tokens[*at].role() == Role::Not
                || tokens[*at].role() == Role::Without && !self.negation.is_contrast
                || tokens[*at].meaning.is(Key::of("disabl"))
        };
        match (first.saturating_sub(2)..first).find(turns_off).filter(|at| tokens[*at].clause == tokens[first].clause) {
            Some(not) => Some((Said { marks: said.marks | 1 << not, ..said }, !truth)),
            None => (self.negation.marks >> first & 1 == 0).then_some((said, truth)),
        }
    }

    /// The tokens that may name the value at `first`, nearest first, each with those that lie between.
    pub(super) fn before(&self, first: usize) -> impl Iterator<Item = (usize, Marks)> {
        let tokens = self.tokens;
        let mentioned = self.mentions.iter().fold(0, |all, found| all | found.marks);
        let is_led = tokens[first].lead == Some(Lead::To);
        let may_skip = move |at: usize| {
            let token = &tokens[at];
            let is_an_edit = token.meaning.is(sense::UPDATE)
                || token.meaning.is(Key::of("@select"))
                || token.is_chinese() && (token.meaning.may_be(sense::UPDATE) || token.text == "写");
            super::costs::is_idle(token)
                || is_an_edit
                || matches!(token.role(), Role::Compare(Op::Eq) | Role::Wrong | Role::New | Role::Same)
                || is_led && (mentioned >> at & 1 == 1 || token.role().is_value())
        };
        let is_joined = move |at: &usize| {
            tokens[at + 1].joint.is_none_or(|joint| {
                joint == crate::text::Joint::Colon
                    || at + 1 == first
                        && self.job.text[..tokens[first].span.start].ends_with(['(', '（', ' '])
                        && !self.job.text[..tokens[first].span.start]
                            .trim_end()
                            .ends_with([',', '，', '、', '/', ';', '.', '。'])
                        && joint == crate::text::Joint::Comma
            })
        };
        let reach =
            (0..first).rev().take(4).take_while(is_joined).take_while(move |at| at + 1 == first || may_skip(at + 1));
        reach.map(move |at| {
            (
                at,
                positions(((1 << first) - 1) & !((2 << at) - 1))
                    .filter(|at| !tokens[*at].role().is_value() && mentioned >> at & 1 == 0)
                    .fold(0, |all, at| all | 1 << at)
                    & !self.used,
            )
        })
    }
}
