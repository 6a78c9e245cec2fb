//! Which thing the words mean: "it", "the first order", "booking 5012", "a VIP product".

use std::ops::Range;

use super::{Match, Which};
use crate::sketch::Sketch;
use crate::vocabulary::{KEY_WORDS, Operand};
use crate::words::{Role, Token, Words};

const PHONE_DIGITS: usize = 7;

impl Sketch<'_> {
    pub(super) fn take_things(&self, found: &mut Match) {
        let skill = &self.words[found.skill];
        for (at, operand) in skill.operands.iter().enumerate().rev() {
            let is_subject = skill.subject() == Some(at);
            // "Delete from the project" does not delete the project.
            let must_be_direct = is_subject && matches!(skill.verb, Role::Delete) && skill.shortest_name() == 1;
            found.mentions[at] = self.mention(&mut found.words, operand, is_subject, must_be_direct);
        }
        let is_a_list = skill.list.is_some() || found.words.has(&[Role::List]);
        for (at, token) in found.words.all_free().filter(|(_, token)| {
            matches!(token.role(), Role::It | Role::Person)
                || is_a_list && ["its", "their", "它的"].contains(&token.spelling.as_str())
        }) {
            let is_open = |own: &usize| {
                found.mentions[*own].is_none()
                    && !skill.operands[*own].is_login
                    && !self.known(skill.operands[*own].kind).is_empty()
            };
            let reach = |own: &usize| {
                self.focus
                    .iter()
                    .position(|thing| self.things[*thing].kind == skill.operands[*own].kind)
                    .unwrap_or(usize::MAX)
            };
            let open = (0..skill.operands.len()).rev().filter(is_open);
            let meant = if token.role() != Role::Person { open.min_by_key(reach) } else { open.min() };
            // "Them" after several things needs a step for each, and nothing says which thing is a person.
            let is_many = token.is_them() && self.things.iter().any(|thing| self.known(thing.kind).len() > 1);
            if token.role() == Role::Person {
                found.words.guess(at..at + 1, "someone whom an earlier step names");
            } else if meant.is_none() && token.role() == Role::The && skill.operands.is_empty() {
                found.words.guess(at..at + 1, "no limit on the list");
            } else if meant.is_none() || is_many {
                continue;
            }
            meant.into_iter().for_each(|own| found.mentions[own] = Some(Which::It));
            found.words.take([at]);
        }
    }

    /// "Given booking 1599" makes nothing, and only says what the next steps are about.
    pub(super) fn take_up_a_thing(&mut self, words: &Words) -> bool {
        let named = self.words.kinds.iter().find_map(|kind| {
            let (reader, mut words) = (kind.reader?, words.clone());
            let operand = &self.words[reader].operands[self.words[reader].subject()?];
            // In "room 801", the number is as likely to be the name of a new one.
            let is_named_by_text = |maker: &usize| {
                self.words
                    .inputs(*maker)
                    .iter()
                    .any(|field| field.is_required && field.is_free_text() && field.entity.is_none())
            };
            match self.mention(&mut words, operand, false, false)? {
                Which::Key(key)
                    if key.role() == Role::Number
                        && words.unplaced().is_empty()
                        && !kind.makers.iter().any(is_named_by_text) =>
                {
                    Some((reader, operand, key))
                }
                _ => None,
            }
        });
        let Some((reader, operand, key)) = named.filter(|_| self.calls.is_empty()) else { return false };
        self.focus = vec![self.keyed(reader, operand, &key)];
        self.guess(format!("\"{}\" names something that exists, and is no step", self.quote()));
        true
    }

    /// Takes the phrase that names a thing for this operand.
    pub fn mention<'t>(
        &self,
        words: &mut Words<'t>,
        operand: &Operand,
        is_subject: bool,
        must_be_direct: bool,
    ) -> Option<Which<'t>> {
        let kind = &self.words.kinds[operand.kind];
        let is_cued = |noun: &Range<usize>| {
            operand.cue.iter().all(|cue| {
                words.tokens[noun.start.saturating_sub(4)..noun.start]
                    .iter()
                    .rfind(|token| token.role().is_preposition() || cue.is(&token.word))
                    .is_some_and(|token| cue.is(&token.word))
            })
        };
        let Some(noun) = words.find_all(kind.nouns.iter().chain(&operand.nouns)).into_iter().find(is_cued) else {
            return self.without_a_noun(words, operand, is_subject).filter(|_| operand.cue.is_empty());
        };
        let ends_the_phrase = |at: &usize| {
            words.free(*at).is_none_or(|token| {
                token.role().is_preposition()
                    || matches!(
                        token.role(),
                        Role::Number | Role::It | Role::Verify | Role::Comma | Role::And | Role::Of
                    ) && token.text != "的"
                        && token.text != "后的"
            })
        };
        let start = (0..noun.start).rfind(ends_the_phrase).map_or(0, |at| at + 1);
        let start = (start..noun.start).rfind(|at| matches!(words.role(*at), Role::A | Role::The)).unwrap_or(start);
        let is_counted = words.role_before(start) == Role::Number;
        if words.tokens[noun.end - 1].is_plural() && !is_counted
            || must_be_direct && words.role_before(start).is_preposition()
        {
            return None;
        }
        words.take(
            noun.clone().chain(
                (start..noun.start)
                    .filter(|at| operand.cue.iter().any(|cue| cue.is(&words.tokens[*at].word)))
                    .collect::<Vec<_>>(),
            ),
        );
        let lead = (noun.end..)
            .find(|at| {
                words
                    .free(*at)
                    .is_none_or(|token| token.role() != Role::Named && !KEY_WORDS.contains(&token.word.stem.as_str()))
            })
            .unwrap_or(noun.end);
        let name = self
            .text_at(words, lead)
            .filter(|(_, token, _)| !token.is_count && token.role() != Role::Date && token.others.is_empty());
        let has = |role| (start..noun.start).any(|at| words.role(at) == role);
        let has_an_article = has(Role::A);
        let is_new = has_an_article || is_counted || has(Role::New) && !has(Role::The);
        let (is_called_new, mut among) = (has(Role::New), self.known(operand.kind));
        among.retain(|thing| !is_called_new || self.things[*thing].giver.is_some());
        let mut window = words.only(start..noun.start);
        window.take_one(&[Role::New]);
        if !is_new && let Some(which) = self.among(&mut window, &mut among, name.as_ref().map(|(_, token, _)| token)) {
            words.adopt(&window, start..noun.start);
            let is_its_name = |(_, token, _): &&(_, Token, _)| self.is_marked(&among, token);
            words.take(name.iter().filter(is_its_name).flat_map(|(range, ..)| noun.end..range.end));
            return Some(which);
        }
        let is_described = window.all_free().any(|(_, token)| token.role() == Role::Word);
        // "Ada Byron" is a name, and no id.
        let is_a_name = |key: &Token| {
            (key.is_quoted || !key.role().is_value())
                && operand.inputs.iter().any(|(_, entity)| entity.to_lowercase().ends_with("id"))
        };
        match name {
            Some((range, key, is_sure))
                if !is_new
                    && !is_called_new
                    && (key.role() == Role::Number || operand.has_text_key)
                    && key.text.split('/').count() >= operand.inputs.len()
                    && !is_a_name(&key)
                    && !is_described =>
            {
                words.take(noun.end..range.end);
                if !is_sure {
                    words.guess(range, format!("the key of a {}", kind.name));
                }
                Some(Which::Key(Box::new(key)))
            }
            name => {
                let any_word = words.free(lead).filter(|token| {
                    token.role() == Role::Word
                        && (is_called_new
                            || words.has(&[Role::Every])
                            || among.is_empty() && !token.is_han() && words.role_before(start) == Role::In)
                });
                let end = name.map_or(noun.end + usize::from(any_word.is_some()), |(range, ..)| range.end);
                // A phone number or an email address may follow the name.
                let end = (end..)
                    .find(|at| {
                        words.free(*at).is_none_or(|token| {
                            token.is_quoted
                                || !token.role().is_value()
                                || token.text.len() < PHONE_DIGITS
                                || token.text.contains('-')
                        })
                    })
                    .unwrap_or(end);
                let Some(maker) = kind.makers.first() else { return Some(Which::Latest) };
                let mut made = Match::of(self.words, *maker, words.only(start..end));
                made.words.take_one(&[Role::New]);
                self.take_values(&mut made);
                self.take_text(&mut made, &[noun.end - 1]);
                words.adopt(&made.words, start..end);
                let is_only_the_noun = made.given.is_empty() && !is_new && !is_called_new;
                Some(if is_only_the_noun {
                    Which::Latest
                } else {
                    Which::New(Box::new(made), is_called_new || has_an_article && self.known(operand.kind).is_empty())
                })
            }
        }
    }

    pub fn is_marked(&self, things: &[usize], token: &Token) -> bool {
        things.iter().any(|thing| {
            self.things[*thing].marks.iter().any(|mark| mark.spelling == token.spelling && !mark.spelling.is_empty())
        })
    }

    /// Narrows the known things down by the name, the position or the values that the words give. `None` where the words
    /// describe another thing.
    fn among<'t>(&self, window: &mut Words<'t>, among: &mut Vec<usize>, name: Option<&Token>) -> Option<Which<'t>> {
        let all = among.len();
        if let Some(name) = name
            .filter(|name| self.is_marked(among, name) || name.role().is_value() && !name.is_han() || among.is_empty())
        {
            among.retain(|thing| self.is_marked(&[*thing], name));
        }
        let place_of = |thing: &usize| window.find(&self.things[*thing].marks);
        if let Some(said) = among.iter().filter_map(place_of).max_by_key(Range::len) {
            among.retain(|thing| place_of(thing) == Some(said.clone()));
            window.take(said);
        }
        if let Some(at) = window.position(&[Role::Ordinal]) {
            let position = window.tokens[at].word.number;
            let thing = *if position < 0 { among.last() } else { among.get((position as usize).checked_sub(1)?) }?;
            *among = vec![thing];
            window.take([at]);
        }
        let describes_another = window.all_free().any(|(_, token)| {
            token.role() == Role::Word
                && among.first().is_some_and(|thing| self.describes_a_new(self.things[*thing].kind, token))
        });
        match among[..] {
            [] => None,
            _ if describes_another => None,
            [only] => Some(Which::Known(only)),
            [.., last] if among.len() < all => Some(Which::Known(last))
                .inspect(|_| window.guesses.push("the words fit several things, and the latest is taken".into())),
            _ => Some(Which::Latest),
        }
    }

    /// Whether the word picks something from a fixed range, as "VIP" does a product.
    fn describes_a_new(&self, kind: usize, token: &Token) -> bool {
        let pickers = self.words.kinds[kind].makers.iter().filter(|maker| !self.words[**maker].is_write());
        let mut labels = pickers
            .flat_map(|maker| self.words.inputs(*maker))
            .flat_map(|field| &field.choices)
            .flat_map(|(_, labels)| labels);
        labels.any(|label| label.terms.first().is_some_and(|term| term.is(&token.word)))
    }

    /// "Close "Paper jam"", "cancel the first one", "buy a notebook".
    fn without_a_noun<'t>(&self, words: &mut Words<'t>, operand: &Operand, is_subject: bool) -> Option<Which<'t>> {
        let known = self.known(operand.kind);
        for (range, name, _) in words.all_free().filter_map(|(at, _)| self.text_at(words, at)).collect::<Vec<_>>() {
            let is_a_new_value = is_subject && words.role_before(range.start) == Role::To && words.has(&[Role::Update]);
            let named: Vec<_> = known
                .iter()
                .filter(|thing| {
                    !is_a_new_value
                        && name.role() != Role::Number
                        && name.others.is_empty()
                        && self.is_marked(&[**thing], &name)
                })
                .collect();
            if let [only] = named[..] {
                words.take(range);
                return Some(Which::Known(*only));
            }
        }
        // "The urgent one", or "the dog" for a pet of that kind.
        let marked = known.iter().filter_map(|thing| Some((words.find(&self.things[*thing].marks)?, *thing)));
        let stands_for_it = |said: &Range<usize>| {
            let inputs = self.words.kinds[operand.kind].makers.iter().flat_map(|maker| self.words.inputs(*maker));
            let is_a_choice =
                inputs.flat_map(|field| &field.choices).any(|(_, labels)| words.find(labels).as_ref() == Some(said));
            words.role_before(said.start) == Role::The
                && words.tokens.get(said.end).map_or(is_a_choice, |next| next.text == "one")
        };
        if let Some((said, thing)) = crate::only(marked.filter(|(said, _)| is_subject && stands_for_it(said))) {
            words.take(said.start..=said.end);
            return Some(Which::Known(thing));
        }
        // The "first" of "first, cancel it" is no position.
        let position = words
            .position(&[Role::Ordinal])
            .filter(|at| is_subject && (words.tokens[*at].text != "first" || words.role_before(*at) == Role::The));
        let is_alone = |at: &usize| {
            words
                .tokens
                .get(at + 1)
                .is_none_or(|next| next.role() != Role::Word || next.is_han() || words.tokens[*at].text.contains("one"))
        };
        if let Some(at) = position.filter(is_alone).filter(|_| known.len() > 1) {
            let which = self.among(&mut words.only(at..at + 1), &mut known.clone(), None)?;
            words.take([at]);
            return Some(which);
        }
        let (maker, all) = (*self.words.kinds[operand.kind].makers.first()?, 0..words.tokens.len());
        let mut made = Match::of(self.words, maker, words.only(all.clone()));
        self.take_choices(&mut made, &[]);
        made.given.iter().any(|given| self.words.inputs(maker)[given.input].is_required).then_some(())?;
        let choice = all.clone().rfind(|at| words.free(*at).is_some() && made.words.free(*at).is_none())?;
        words.adopt(&made.words, all);
        made.words = words.only(choice..(choice + 2).min(words.tokens.len()));
        self.take_text(&mut made, &[choice]);
        words.adopt(&made.words, choice..(choice + 2).min(words.tokens.len()));
        Some(Which::New(Box::new(made), false))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_thing_is_found_by_its_position_its_name_or_its_key() {
        assert_eq!(
            after_a_task(r#"add a task "b", delete the first one"#),
            "create_task(title=b); delete_task(taskId=$task.id)"
        );
        assert_eq!(
            after_a_task(r#"add a task "b", delete task "a""#),
            "create_task(title=b); delete_task(taskId=$task.id)"
        );
        assert_eq!(
            after_a_task(r#"add an urgent task "b", add a task "c", delete the urgent one"#),
            "create_task(priority=urgent title=b); create_task(title=c); delete_task(taskId=$task.id)"
        );
        assert_eq!(after_a_task("get task 5"), "get_task(taskId=5)");
    }

    #[test]
    fn words_that_fit_several_things_are_not_exact() {
        assert!(!is_exact(r#"add a task "b", delete the task"#));
        assert!(!is_exact(r#"add a task "b", delete them"#));
        assert!(!is_exact("delete the tasks"));
    }
}
