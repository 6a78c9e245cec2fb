//! Whether the words of a clause name a skill.

use std::cmp::Reverse;

use super::{Match, Which};
use crate::sketch::Sketch;
use crate::vocabulary::{Field, Name, Skill};
use crate::words::{Role, Token, Word, Words};

/// The most terms of a plain name, which is a verb and a noun.
const LONGEST_PLAIN_NAME: usize = 2;

/// How much of one name a clause says. The fields are compared in their order, and less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SaidName {
    unsaid: usize,
    lacks_its_own_word: bool,
    length: Reverse<usize>,
    is_indirect: bool,
    /// Whether the clause says more of the name than a verb of every API.
    has_its_own_word: bool,
    positions: Vec<usize>,
}

/// Whether the token says the term, and if so, whether only by another word.
fn says(token: &Token, term: &Word, skill: &Skill) -> Option<bool> {
    let stands_in = match term.role {
        Role::Create => matches!(token.role(), Role::Opens | Role::New),
        Role::Read | Role::List => {
            matches!(token.role(), Role::Read | Role::Verify)
                || token.role() == Role::List && (skill.list.is_some() || token.word.stem == "find")
        }
        Role::Verify => !skill.is_write() && token.role() == Role::Read,
        _ => false,
    };
    // "List" and "search" are often two skills, where "add" and "create" seldom are.
    let is_direct =
        term.stem == token.word.stem || term.role.is_verb() && term.role != Role::List && term.role == token.role();
    (!token.is_quoted && (term.is(&token.word) || stands_in)).then_some(!is_direct)
}

impl Sketch<'_> {
    /// The skill's best name for the words, with the positions of the words that say it.
    pub fn named<'t>(&self, id: usize, words: &Words<'t>) -> Option<(Match<'t>, Vec<usize>)> {
        let skill = &self.words[id];
        let found = || Match::of(self.words, id, words.clone());
        let is_its_identifier = |token: &Token| {
            let is_an_identifier = token.role() == Role::Text || token.text.chars().skip(1).any(char::is_uppercase);
            is_an_identifier
                && !token.is_quoted
                && (skill.spec.answers_to(&token.text) || skill.spec.name.replace('_', "") == token.spelling)
        };
        if !skill.names.is_empty()
            && let Some((at, _)) = words.all_free().find(|(_, token)| is_its_identifier(token))
        {
            return Some((Match { is_explicit: true, ..found() }, vec![at]));
        }
        let Some(best) = skill.names.iter().filter_map(|name| self.said_name(id, name, words)).min() else {
            return self.named_by_values(id, words);
        };
        let SaidName { unsaid, lacks_its_own_word, is_indirect, has_its_own_word, positions, .. } = best;
        Some((
            Match { unsaid, lacks_its_own_word, is_indirect, is_only_a_verb: !has_its_own_word, ..found() },
            positions,
        ))
    }

    /// How much of one name of the skill the words say, if they say enough of it.
    fn said_name(&self, id: usize, name: &Name, words: &Words) -> Option<SaidName> {
        let skill = &self.words[id];
        let (mut positions, mut is_indirect, mut own_words) = (Vec::new(), name.is_derived, 0);
        let is_generic = |term: &&Word| {
            term.role.is_verb() && term.role != Role::LogIn || term.role == Role::Verify && !skill.is_write()
        };
        // The nouns choose first, because "issue" may be a noun or a verb.
        for term in name.terms.iter().filter(|term| !is_generic(term)).chain(name.terms.iter().filter(is_generic)) {
            // The "new" of "fine a new reader" is the reader's.
            let is_free = |at: usize| {
                !positions.contains(&at) && (words.role(at) != Role::New || self.is_new_noun(id, words, at, &positions))
            };
            let sayers = words.all_free().filter_map(|(at, token)| Some((says(token, term, skill)?, at))).filter(
                |(by_another_word, at)| {
                    is_free(*at) && !(*by_another_word && self.is_a_foreign_noun(skill, &words.tokens[*at]))
                },
            );
            let Some((by_another_word, at)) = sayers.min() else { continue };
            is_indirect |= by_another_word;
            own_words += usize::from(!is_generic(&term));
            positions.push(at);
        }
        // A part of a name counts only with a word of its own.
        let unsaid = name.terms.len() - positions.len();
        (unsaid == 0 || own_words > 0 && unsaid <= positions.len()).then(|| SaidName {
            unsaid,
            lacks_its_own_word: name.terms.iter().filter(|term| !is_generic(term)).count() > own_words,
            length: Reverse(positions.len()),
            is_indirect,
            has_its_own_word: own_words > 0,
            positions,
        })
    }

    /// Values alone may name an edit, as in "close it", a create, as in "add a king", or a list, as in "list the suites".
    fn named_by_values<'t>(&self, id: usize, words: &Words<'t>) -> Option<(Match<'t>, Vec<usize>)> {
        let skill = &self.words[id];
        let found = || Match { unsaid: 1, is_indirect: true, ..Match::of(self.words, id, words.clone()) };
        let is_at_hand = |kind: usize| {
            self.focus.iter().any(|thing| self.things[*thing].kind == kind)
                || words.find(&self.words.kinds[kind].nouns).is_some()
        };
        let verb = words.position(if skill.creates() { &[Role::Create, Role::Opens] } else { &[Role::Update] });
        let has_a_choice = || {
            self.words
                .inputs(id)
                .iter()
                .filter(|field| field.is_required || !skill.is_write())
                .flat_map(|field| &field.choices)
                .any(|(_, labels)| words.find(labels).is_some())
        };
        let has_its_things = skill.operands.iter().all(|own| !own.is_required || !self.known(own.kind).is_empty());
        let is_an_edit = skill.verb == Role::Update
            && skill.subject_kind().map_or(verb.is_some() && skill.shortest_name() <= LONGEST_PLAIN_NAME, |kind| {
                skill.shortest_name() == 1 && is_at_hand(kind)
            });
        let is_plain = has_its_things && skill.shortest_name() <= LONGEST_PLAIN_NAME;
        let reads = words.position(&[Role::List, Role::Read]);
        let is_a_create =
            skill.creates() && (is_plain && verb.is_some() || has_its_things && reads.is_none() && has_a_choice());
        if skill.list.is_some() && is_plain && reads.is_some() && has_a_choice() {
            return Some((Match { lacks_its_own_word: true, ..found() }, Vec::from_iter(reads)));
        }
        (is_an_edit || is_a_create)
            .then(|| (Match { is_only_a_verb: true, lacks_its_own_word: is_a_create, ..found() }, Vec::from_iter(verb)))
    }

    /// Where "book" is the noun of a thing, it is no synonym for "reserve".
    fn is_a_foreign_noun(&self, skill: &Skill, token: &Token) -> bool {
        let is_its_noun = |kind: &crate::vocabulary::Kind| {
            kind.nouns.first().is_some_and(|noun| matches!(&noun.terms[..], [term] if term.stem == token.word.stem))
        };
        token.role() == Role::Word
            && self.words.kinds.iter().position(is_its_noun).is_some_and(|kind| skill.returns != Some(kind))
    }

    /// Whether the first noun after `at` is one of those at `positions`.
    fn is_new_noun(&self, skill: usize, words: &Words, at: usize, positions: &[usize]) -> bool {
        (at + 1..words.tokens.len())
            .find(|next| self.words.has_word(skill, &words.tokens[*next].word))
            .is_some_and(|next| positions.contains(&next))
    }

    /// A clause may say more of the skill's names than it needs to: "pay by *bank* card", "*place* an order".
    pub(super) fn take_other_words_of_the_name(&self, found: &mut Match) {
        let skill = &self.words[found.skill];
        let is_a_business_action = skill.is_write() && matches!(skill.verb, Role::Word | Role::Create | Role::LogIn);
        let is_described = self.is_set_up || skill.verb == Role::LogIn;
        let is_a_term = |token: &Token| {
            skill.names.iter().flat_map(|name| &name.terms).any(|term| says(token, term, skill).is_some())
        };
        let is_first_word = |token: &Token| {
            token.text.eq_ignore_ascii_case("first")
                && found
                    .words
                    .tokens
                    .first()
                    .into_iter()
                    .chain(found.words.tokens.last())
                    .any(|own| own.span == token.span)
        };
        let is_idle = |token: &Token| match token.role() {
            Role::Opens => {
                is_a_business_action
                    || skill.verb == Role::Update && token.spelling == "make" && found.words.has(&[Role::It, Role::The])
            }
            Role::New => skill.creates(),
            Role::Read => skill.verb == Role::List,
            Role::Kind => skill.spec.group.is_some() && !found.words.has(&[Role::Every]),
            // "The user is logged in" and "an order has been paid" describe a step.
            Role::Is | Role::Has | Role::Already | Role::Exists => {
                is_described
                    || token.is_han()
                        && matches!((skill.verb, token.role()), (Role::Update, Role::Is) | (Role::List, Role::Already))
            }
            _ => is_first_word(token) || is_described && ["user", "用 户"].contains(&token.word.stem.as_str()),
        };
        // "Get it by id" says how every thing is found.
        let is_by_id = |at: usize| {
            found.words.tokens[at].spelling == "id"
                && found.words.role_before(at).is_preposition()
                && !found.words.role(at + 1).is_value()
                && skill.subject().is_some()
        };
        // "Log in with email and password" uses the defaults of both.
        let is_a_credential = |token: &Token| {
            let is_its_name = |field: &Field| !field.is_required && field.labels[0].spelling == token.spelling;
            skill.verb == Role::LogIn && self.words.inputs(found.skill).iter().any(is_its_name)
        };
        let idle: Vec<_> = found
            .words
            .all_free()
            .filter(|(at, token)| is_idle(token) || is_a_term(token) || is_by_id(*at) || is_a_credential(token))
            .map(|(at, _)| at)
            .collect();
        found.words.take(idle);
    }

    /// The rules by which a name that is said in full still does not fit, or fits only as a guess. `reach` says how far
    /// back the thing that the skill acts on came up.
    pub(super) fn judge_name(
        &self,
        found: &mut Match,
        name: &[usize],
        is_subject_named: bool,
        reach: usize,
    ) -> Option<()> {
        let skill = &self.words[found.skill];
        if found.is_explicit {
            return Some(());
        }
        let is_only_a_verb = found.is_only_a_verb;
        let (is_unnamed, has_no_values) =
            (is_only_a_verb && found.unsaid > 0, found.given.is_empty() && found.keys.is_empty());
        let has_nothing_to_act_on = is_only_a_verb && !skill.creates() && !is_subject_named && reach == usize::MAX;
        if is_denied(found, name)
            || is_unnamed && has_no_values
            || is_only_a_verb && skill.creates() && self.needs_more_than_create(found, name)
            || self.names_a_place(found, name)
            || name.iter().any(|at| self.is_another_skills_verb(found, *at))
            || self.clause.says_in_the_list()
            || has_nothing_to_act_on
        {
            return None;
        }
        // "Create" alone says nothing of what is made.
        found.unsaid = found.unsaid.max(usize::from(is_only_a_verb && skill.creates()));
        if is_unnamed && skill.verb == Role::Update && self.is_named_by_a_state(found) {
            (found.unsaid, found.is_indirect) = (0, true);
        }
        // "Delete the project" is not about the task in it.
        let names_another_thing = found.mentions.iter().any(|which| !matches!(which, None | Some(Which::It)));
        found.unsaid += usize::from(!is_subject_named && names_another_thing && !skill.creates() && is_only_a_verb);
        found.unsaid += usize::from(self.confuses_one_and_many(found, name));
        found.unsaid += usize::from(self.means_a_known_thing(found, name));
        let changes_nothing = skill.verb == Role::Update && is_only_a_verb && has_no_values;
        let is_vague = !is_subject_named && self.is_vague_it(found, reach);
        if found.unsaid > 0 || self.may_be_a_report(found) || is_vague || changes_nothing {
            let quote = found.words.text(0..found.words.tokens.len());
            found.words.guesses.push(format!("\"{quote}\" is taken as `{}`", skill.name));
        }
        Some(())
    }

    /// Whether "create" alone is too little to name this skill, although the skill creates something.
    fn needs_more_than_create(&self, found: &Match, name: &[usize]) -> bool {
        let skill = &self.words[found.skill];
        let is_plainest =
            skill.returns.is_none_or(|kind| !skill.makes || self.words.kinds[kind].makers.contains(&found.skill));
        // Where "generate" takes a repo and gives one, "create" does not mean it.
        let is_a_copy = skill.subject_kind().is_some()
            && skill.subject_kind() == skill.returns
            && skill.names.iter().any(|own| own.terms.len() == 1)
            && !name.iter().any(|at| skill.spec.name.contains(&found.words.tokens[*at].spelling));
        // "Create" alone adds nothing to things that would have to be made for it.
        let lacks_a_thing =
            skill.operands.iter().zip(&found.mentions).any(|(own, which)| {
                own.is_required && !own.is_login && which.is_none() && self.known(own.kind).is_empty()
            });
        !is_plainest || is_a_copy || !skill.makes && lacks_a_thing
    }

    /// "In that milestone" makes no milestone.
    fn names_a_place(&self, found: &Match, name: &[usize]) -> bool {
        let (skill, tokens) = (&self.words[found.skill], found.words.tokens);
        let is_a_place = |at: &usize| {
            let before = tokens[..*at].iter().rfind(|token| token.role() != Role::The);
            before.is_some_and(|token| token.role() == Role::In)
                && skill.returns.is_some_and(|kind| self.words.kinds[kind].is_called(&tokens[*at].word))
        };
        self.means_a_known_thing(found, name) && name.iter().any(is_a_place)
    }

    /// "Enrol two students" makes no students, where another skill enrols them.
    fn is_another_skills_verb(&self, found: &Match, at: usize) -> bool {
        let (skill, words) = (&self.words[found.skill], &found.words);
        let is_said = |term: &Word| words.tokens.iter().any(|token| term.is(&token.word));
        let is_its_verb = |other: &Skill| {
            other.names.iter().any(|name| {
                name.terms[0].is(&words.tokens[at].word)
                    && !name.terms[0].role.is_verb()
                    && (name.terms.len() <= LONGEST_PLAIN_NAME || name.terms.iter().all(is_said))
            })
        };
        let takes_its_thing =
            |other: &&Skill| other.is_write() && other.operands.iter().any(|own| Some(own.kind) == skill.returns);
        skill.creates()
            && words.role(at) == Role::Opens
            && !is_its_verb(skill)
            && self.words.skills.iter().filter(takes_its_thing).any(is_its_verb)
    }

    /// Whether the words ask for a list and the skill reads one thing, or the other way round.
    fn confuses_one_and_many(&self, found: &Match, name: &[usize]) -> bool {
        let (skill, words) = (&self.words[found.skill], &found.words);
        let is_plural = |at: &usize| words.tokens[*at].is_plural() && !words.role(*at).is_verb() && *at > 0;
        let asks_for_a_list = words.tokens.iter().any(|token| token.role() == Role::List && token.word.stem != "find")
            || name.iter().any(is_plural) && found.count.is_none();
        let has_a_plural = || {
            self.words.tokens(&skill.spec.name.replace('_', " "), 0..skill.spec.name.len()).iter().any(Token::is_plural)
        };
        !skill.is_write() && asks_for_a_list != skill.list.is_some() && (skill.list.is_some() || !has_a_plural())
    }

    /// "It" is unclear when the skill acts on an older thing than the one that came up last, or when several came up.
    fn is_vague_it(&self, found: &Match, reach: usize) -> bool {
        let has_a_reader = |thing: &usize| self.words.kinds[self.things[*thing].kind].reader.is_some();
        let skips_a_thing = reach > 0 && (found.is_only_a_verb || self.focus.first().is_none_or(has_a_reader));
        (found.is_only_a_verb || found.words.has(&[Role::It]))
            && !self.words[found.skill].creates()
            && (reach == usize::MAX
                || self.has_two_topics
                || skips_a_thing
                || self.follows_a_list()
                || found.is_only_a_verb && self.made_something_unknown())
    }

    /// 订单发货了 may report what has happened, rather than ask for a write.
    fn may_be_a_report(&self, found: &Match) -> bool {
        self.words[found.skill].is_write()
            && !self.is_set_up
            && found.words.tokens.last().is_some_and(|last| last.text == "了")
            && found.words.tokens.iter().all(|token| !["把", "将"].contains(&token.text.as_str()))
    }

    /// "Close it" is an edit, if "closed" is a state of the thing. "Open the issue" could as well mean to look at it.
    fn is_named_by_a_state(&self, found: &Match) -> bool {
        let verb = found.words.tokens.iter().find(|token| {
            !token.role().is_glue()
                && token.role() != Role::It
                && found.given.iter().any(|given| given.quote == token.text)
        });
        let is_first = |verb: &&Token| {
            verb.is_han()
                || found.words.tokens.iter().take_while(|token| token.span != verb.span).all(|token| {
                    token.role() == Role::Filler
                        || found.identity.is_some()
                        || token.role() == Role::Word && !self.words.knows(token)
                })
        };
        let is_a_state = |verb: &Token| {
            found
                .given
                .iter()
                .any(|given| given.quote == verb.text && self.words.inputs(found.skill)[given.input].is_a_state())
        };
        let is_a_verb = |verb: &Token| {
            verb.role() == Role::Word && !verb.text.ends_with("ed") && verb.text != verb.text.to_ascii_uppercase()
                || verb.is_han() && verb.role() == Role::Word
        };
        verb.filter(is_first).is_some_and(|verb| is_a_state(verb) && is_a_verb(verb))
            && found.mentions.iter().any(Option::is_some)
    }

    /// Whether the last step made something that no skill takes, so that "it" cannot be passed on.
    fn made_something_unknown(&self) -> bool {
        self.last_said().is_some_and(|call| {
            self.words[self.calls[call].skill].creates()
                && self.calls[call].made.is_none()
                && self.calls[call].step.expect_error.is_none()
        })
    }

    /// "The order" is one that exists, and so no reason to make another. "Orders" with no number are too many.
    fn means_a_known_thing(&self, found: &Match, name: &[usize]) -> bool {
        let (skill, words) = (&self.words[found.skill], &found.words);
        let Some(kind) = skill.returns else { return false };
        if !skill.creates() || skill.names.iter().any(|name| name.has_preposition) {
            return false;
        }
        name.iter().filter(|at| self.words.kinds[kind].is_called(&words.tokens[**at].word)).any(|at| {
            let is_definite = matches!(words.role_before(*at), Role::The | Role::Ordinal | Role::To | Role::In)
                || words.tokens[*at].text.ends_with("订单") && name.len() == 1;
            is_definite
                && self.things.iter().any(|thing| {
                    self.words.kinds[thing.kind].is_called(&words.tokens[*at].word)
                        && (thing.kind == kind || found.given.is_empty())
                })
                && !words.has(&[Role::Again])
                || *at > 0
                    && words.tokens[*at].is_plural()
                    && !words.has(&[Role::Number])
                    && found.given.iter().all(|given| given.values.len() == 1)
                    && name.len() > 1
        })
    }
}

/// Whether a free "not" or "without" stands before a word of the name, or a "not" is among the words of a partial name.
fn is_denied(found: &Match, name: &[usize]) -> bool {
    let words = &found.words;
    let follows_a_denial = |at: &usize| {
        let before = (0..*at).rfind(|at| !words.role(*at).is_glue()).and_then(|at| words.free(at));
        before.is_some_and(|token| matches!(token.role(), Role::Not | Role::Without))
    };
    name.iter().any(follows_a_denial) || found.unsaid > 0 && name.iter().any(|at| words.role(*at) == Role::Not)
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_skill_is_named_by_its_words_their_synonyms_or_its_identifier() {
        assert_eq!(after_a_task("complete it"), "complete_task(taskId=$task.id)");
        assert_eq!(after_a_task("finish the task"), "complete_task(taskId=$task.id)");
        assert_eq!(after_a_task("完成任务"), "complete_task(taskId=$task.id)");
        assert_eq!(after_a_task("complete_task"), "complete_task(taskId=$task.id)");
    }

    #[test]
    fn a_verb_of_every_api_acts_on_the_thing_that_is_named() {
        assert_eq!(after_a_task("delete it"), "delete_task(taskId=$task.id)");
        assert_eq!(after_a_task("delete the project"), "delete_project()");
        assert!(!is_exact("delete it from the project"));
    }

    #[test]
    fn a_part_of_a_name_is_a_guess() {
        assert_eq!(after_a_task(r#"task "b""#), "create_task(title=b); ?");
        assert!(!is_exact("add a comment, delete it"));
    }
}
