//! Which thing the words mean: "it", "the first order", "booking 5012", "a VIP product".

use std::ops::Range;

use super::{Match, Which};
use crate::sketch::Sketch;
use crate::vocabulary::{KEY_WORDS, Operand};
use crate::words::{Role, Token, Words};

/// The fewest characters of a phone number.
const PHONE_DIGITS: usize = 7;
/// How many words before a noun may hold its cue, such as the "from" of "from the first account".
const CUE_REACH: usize = 4;

/// The words that name one thing, such as "a new VIP product called Pen".
struct NounPhrase {
    /// Where the article and the adjectives start.
    start: usize,
    noun: Range<usize>,
    /// Where a name or a key would start, after words such as "called" and "id".
    name_start: usize,
    /// The name or the key that is there, and whether it is certain to be one.
    name: Option<(Range<usize>, Token, bool)>,
    has_an_article: bool,
    /// Whether the phrase has a word such as "new" or "another".
    is_called_new: bool,
    /// Whether the phrase brings in a thing that has not come up before.
    is_new: bool,
}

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
        if !self.calls.is_empty() {
            return false;
        }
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
        let Some((reader, operand, key)) = named else { return false };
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
        let nouns = words.find_all(kind.nouns.iter().chain(&operand.nouns));
        let Some(noun) = nouns.into_iter().find(|noun| follows_its_cue(words, operand, noun.start)) else {
            // The words are taken in any case, but an operand with a cue gets its thing only by its noun.
            let which = self.without_a_noun(words, operand, is_subject)?;
            return operand.cue.is_empty().then_some(which);
        };
        let phrase = self.take_noun_phrase(words, operand, noun, must_be_direct)?;
        let mut among = self.known(operand.kind);
        among.retain(|thing| !phrase.is_called_new || self.things[*thing].giver.is_some());
        let adjectives = phrase.start..phrase.noun.start;
        let mut window = words.only(adjectives.clone());
        window.take_one(&[Role::New]);
        let name = phrase.name.as_ref();
        if !phrase.is_new
            && let Some(which) = self.among(&mut window, &mut among, name.map(|(_, token, _)| token))
        {
            words.adopt(&window, adjectives);
            if let Some((range, token, _)) = name
                && self.is_marked(&among, token)
            {
                words.take(phrase.noun.end..range.end);
            }
            return Some(which);
        }
        let is_described = window.all_free().any(|(_, token)| token.role() == Role::Word);
        if let Some((range, key, is_sure)) = name
            && !phrase.is_new
            && !phrase.is_called_new
            && !is_described
            && may_be_its_key(operand, key)
        {
            words.take(phrase.noun.end..range.end);
            if !is_sure {
                words.guess(range.clone(), format!("the key of a {}", kind.name));
            }
            return Some(Which::Key(Box::new(key.clone())));
        }
        Some(self.thing_to_make(words, operand.kind, &phrase, among.is_empty()))
    }

    /// Takes the noun and its cue, and finds the rest of their phrase. A plural with no number names no single thing.
    fn take_noun_phrase(
        &self,
        words: &mut Words,
        operand: &Operand,
        noun: Range<usize>,
        must_be_direct: bool,
    ) -> Option<NounPhrase> {
        let start = phrase_start(words, noun.start);
        let is_counted = words.role_before(start) == Role::Number;
        if words.tokens[noun.end - 1].is_plural() && !is_counted
            || must_be_direct && words.role_before(start).is_preposition()
        {
            return None;
        }
        let tokens = words.tokens;
        words.take(noun.clone());
        words.take((start..noun.start).filter(|at| operand.cue.iter().any(|cue| cue.is(&tokens[*at].word))));
        let leads_a_name = |token: &Token| token.role() == Role::Named || KEY_WORDS.contains(&token.word.stem.as_str());
        let name_start = (noun.end..).find(|at| !words.free(*at).is_some_and(leads_a_name)).unwrap_or(noun.end);
        let name = self
            .text_at(words, name_start)
            .filter(|(_, token, _)| !token.is_count && token.role() != Role::Date && token.others.is_empty());
        let has = |role| (start..noun.start).any(|at| words.role(at) == role);
        let (has_an_article, is_called_new) = (has(Role::A), has(Role::New));
        let is_new = has_an_article || is_counted || is_called_new && !has(Role::The);
        Some(NounPhrase { start, noun, name_start, name, has_an_article, is_called_new, is_new })
    }

    /// Reads the phrase as the values of a thing that a step must make first. A bare noun means the latest thing instead.
    fn thing_to_make<'t>(
        &self,
        words: &mut Words<'t>,
        kind: usize,
        phrase: &NounPhrase,
        fits_no_known_thing: bool,
    ) -> Which<'t> {
        let Some(&maker) = self.words.kinds[kind].makers.first() else { return Which::Latest };
        let has_a_bare_name = words.free(phrase.name_start).is_some_and(|token| {
            token.role() == Role::Word
                && (phrase.is_called_new
                    || words.has(&[Role::Every])
                    || fits_no_known_thing && !token.is_han() && words.role_before(phrase.start) == Role::In)
        });
        let end = phrase.name.as_ref().map_or(phrase.noun.end + usize::from(has_a_bare_name), |(range, ..)| range.end);
        // A phone number or an email address may follow the name.
        let is_a_contact = |token: &Token| {
            !token.is_quoted && token.role().is_value() && token.text.len() >= PHONE_DIGITS && !token.text.contains('-')
        };
        let end = (end..).find(|at| !words.free(*at).is_some_and(is_a_contact)).unwrap_or(end);
        let mut made = Match::of(self.words, maker, words.only(phrase.start..end));
        made.words.take_one(&[Role::New]);
        self.take_values(&mut made);
        self.take_text(&mut made, &[phrase.noun.end - 1]);
        words.adopt(&made.words, phrase.start..end);
        if made.given.is_empty() && !phrase.is_new && !phrase.is_called_new {
            return Which::Latest;
        }
        Which::New(Box::new(made), phrase.is_called_new || phrase.has_an_article && self.known(kind).is_empty())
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
        if known.len() > 1
            && let Some(at) = position.filter(is_alone)
        {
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

/// Whether the operand's cue stands before the noun at `at`, with no other preposition between them.
fn follows_its_cue(words: &Words, operand: &Operand, at: usize) -> bool {
    operand.cue.iter().all(|cue| {
        words.tokens[at.saturating_sub(CUE_REACH)..at]
            .iter()
            .rfind(|token| token.role().is_preposition() || cue.is(&token.word))
            .is_some_and(|token| cue.is(&token.word))
    })
}

/// Where the phrase of the noun at `noun` starts: at its article, or else after the last word that cannot belong to it.
fn phrase_start(words: &Words, noun: usize) -> usize {
    let ends_the_phrase = |token: &Token| {
        token.role().is_preposition()
            || matches!(token.role(), Role::Number | Role::It | Role::Verify | Role::Comma | Role::And | Role::Of)
                && token.text != "的"
                && token.text != "后的"
    };
    let start = (0..noun).rfind(|at| words.free(*at).is_none_or(ends_the_phrase)).map_or(0, |at| at + 1);
    (start..noun).rfind(|at| matches!(words.role(*at), Role::A | Role::The)).unwrap_or(start)
}

/// Whether the text has the form of the operand's key, with a part for each of its inputs.
fn may_be_its_key(operand: &Operand, key: &Token) -> bool {
    // "Ada Byron" is a name, and no id.
    let is_a_name = (key.is_quoted || !key.role().is_value())
        && operand.inputs.iter().any(|(_, entity)| entity.to_lowercase().ends_with("id"));
    (key.role() == Role::Number || operand.has_text_key)
        && key.text.split('/').count() >= operand.inputs.len()
        && !is_a_name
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
