//! What the catalogue calls things: all that the planner knows of the business.

mod fields;
mod lint;
mod skills;
mod things;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, Range};
use std::sync::Mutex;

use serde_json::Value;
use skillflow_registry::{Catalogue, SkillSpec};

pub(crate) use self::fields::{FieldWords, Kind, Output, Slot};
pub use self::lint::{Lint, lint};
pub(crate) use self::skills::{Name, Operand, SkillWords};
pub(crate) use self::things::Thing;
use crate::text::{Dictionary, Key, Marks, Role, Token, is_han, marks, positions, sense};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SkillId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ThingId(usize);

pub(crate) struct Vocabulary<'a> {
    pub catalogue: &'a Catalogue,
    pub dictionary: Dictionary,
    skills: Vec<SkillWords<'a>>,
    things: Vec<Thing<'a>>,
    /// The skills that each word points to, and how strongly.
    index: HashMap<Key, Vec<(SkillId, f32)>>,
    /// The words that skills' names start with.
    verbs: HashSet<Key>,
    /// The words for the things that skills make.
    nouns: HashSet<Key>,
    known_fields: Mutex<fields::Cache<'a>>,
}

impl<'a> Index<SkillId> for Vocabulary<'a> {
    type Output = SkillWords<'a>;

    fn index(&self, id: SkillId) -> &SkillWords<'a> {
        &self.skills[id.0]
    }
}

impl<'a> Index<ThingId> for Vocabulary<'a> {
    type Output = Thing<'a>;

    fn index(&self, id: ThingId) -> &Thing<'a> {
        &self.things[id.0]
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(catalogue: &'a Catalogue, aliases: &[Vec<String>]) -> Self {
        let dictionary = dictionary(catalogue, aliases);
        let (mut things, mut known_fields) = (things::Table::default(), fields::Cache::default());
        let mut skills: Vec<_> = api_skills(catalogue)
            .map(|spec| SkillWords::new(spec, &dictionary, &mut things, &mut known_fields))
            .collect();
        let things = things.describe(&mut skills, &dictionary);
        let mut vocabulary = Self {
            catalogue,
            dictionary,
            skills,
            things,
            index: HashMap::new(),
            verbs: HashSet::new(),
            nouns: HashSet::new(),
            known_fields: Mutex::new(known_fields),
        };
        vocabulary.build_index();
        vocabulary
    }

    fn build_index(&mut self) {
        const IN_A_FIELD: f32 = 0.4;
        for (at, skill) in self.skills.iter().enumerate() {
            let named =
                skill.names.iter().map(|name| (&name.label, 1.0 / (1.0 + 0.08 * name.label.terms.len() as f32)));
            let fields = skill.slots.iter().filter(|slot| slot.thing.is_none()).flat_map(|slot| slot.words.labels());
            let things = skill.makes.iter().flat_map(|thing| &self.things[thing.0].labels);
            for (label, weight) in
                named.chain(things.map(|label| (label, 0.7))).chain(fields.map(|label| (label, IN_A_FIELD)))
            {
                for key in label.terms.iter().flat_map(|term| term.keys()) {
                    match self.index.entry(key).or_default() {
                        list if list.last().is_none_or(|(id, _)| id.0 != at) => list.push((SkillId(at), weight)),
                        list => list.last_mut().into_iter().for_each(|(_, own)| *own = own.max(weight)),
                    }
                }
            }
            let nouns = skill
                .makes
                .iter()
                .filter(|_| skill.originates())
                .flat_map(|thing| &self.things[thing.0].labels)
                .filter(|label| label.terms.len() == 1);
            self.nouns.extend(nouns.flat_map(|label| label.terms[0].keys()));
            self.verbs.extend(
                skill
                    .names
                    .iter()
                    .filter(|name| !name.is_derived)
                    .filter_map(|name| name.head())
                    .flat_map(|head| head.keys()),
            );
        }
    }

    pub fn skills(&self) -> impl Iterator<Item = SkillId> + use<> {
        (0..self.skills.len()).map(SkillId)
    }

    pub fn id_of(&self, spec: &SkillSpec) -> Option<SkillId> {
        self.skills.iter().position(|skill| std::ptr::eq(skill.spec, spec)).map(SkillId)
    }

    pub fn find(&self, name: &str) -> Option<SkillId> {
        self.id_of(self.catalogue.spec(name)?)
    }

    pub fn name(&self, skill: SkillId) -> String {
        self.catalogue.canonical_name(self[skill].spec)
    }

    pub fn outputs(&self, skill: SkillId) -> &[Output<'a>] {
        self[skill].outputs.get_or_init(|| fields::outputs(self, &self[skill]))
    }

    pub fn tokens(&self, text: &str, within: Range<usize>) -> Vec<Token> {
        let mut tokens = self.dictionary.tokens(text, within);
        let mut next = None;
        for token in tokens.iter_mut().rev() {
            token.is_known = token
                .meaning
                .keys()
                .chain(token.meaning.hints.iter().copied().filter(|_| token.text.chars().count() > 1))
                .any(|key| self.index.contains_key(&key));
            // In "the desk answers 404", the service is what answers.
            let is_a_service = || self.skills.iter().any(|skill| skill.spec.service.as_deref() == Some(&token.text));
            if !token.is_known && token.role() == Role::Word && is_a_service() {
                token.turn_into(Role::Soft);
            }
            token.is_thing = token.meaning.keys().any(|key| self.nouns.contains(&key));
            // "Issue" is a verb in "issue a card", and otherwise what the catalogue says.
            if token.is_thing && !matches!(next, Some(Role::Article(_) | Role::Pronoun | Role::Count)) {
                token.meaning.hints.retain(|hint| !sense::VERBS.contains(hint));
            }
            next = Some(token.role());
        }
        tokens
    }

    /// Whether an action could start with it.
    pub fn is_verb(&self, token: &Token) -> bool {
        token.article.is_none()
            && (token.role() == Role::Verb
                || token.role() == Role::Word && token.meaning.keys().any(|key| self.verbs.contains(&key)))
    }

    /// The skills that share words with `tokens`, and those words. Skills that share rare words come first.
    pub fn ranked(&self, tokens: &[Token]) -> Vec<(SkillId, Marks)> {
        let mut scores = vec![(0.0_f32, 0 as Marks, 0.0_f32); self.skills.len()];
        for at in positions(marks(tokens, |token| token.role() != Role::Soft)) {
            let hints = tokens[at].meaning.hints.iter().map(|key| (*key, 0.7));
            for (key, closeness) in tokens[at].meaning.keys().map(|key| (key, 1.0)).chain(hints) {
                let skills = self.index.get(&key).map_or(&[][..], Vec::as_slice);
                let rarity = if sense::VERBS.contains(&key) {
                    2.0
                } else {
                    (1.0 + self.skills.len() as f32 / skills.len() as f32).ln()
                };
                for (skill, weight) in skills {
                    // A token counts once for a skill, in its best sense.
                    let (total, shared, gain) = &mut scores[skill.0];
                    let before = if *shared >> at & 1 == 1 { *gain } else { 0.0 };
                    (*shared, *gain) = (*shared | 1 << at, before.max(weight * rarity * closeness));
                    *total += *gain - before;
                }
            }
        }
        let mut ranked: Vec<_> = self.skills().filter(|skill| scores[skill.0].1 != 0).collect();
        ranked.sort_by(|left, right| scores[right.0].0.total_cmp(&scores[left.0].0));
        ranked.into_iter().map(|skill| (skill, scores[skill.0].1)).collect()
    }
}

/// Browser steps have a reader of their own.
fn api_skills(catalogue: &Catalogue) -> impl Iterator<Item = &SkillSpec> {
    catalogue.specs().filter(|spec| !spec.is_in_browser())
}

fn dictionary(catalogue: &Catalogue, aliases: &[Vec<String>]) -> Dictionary {
    let (mut dictionary, mut seen) = (Dictionary::new(aliases), HashSet::new());
    let mut shared = HashSet::new();
    for spec in api_skills(catalogue) {
        spec.names().chain(spec.phrases.iter().map(String::as_str)).for_each(|name| dictionary.learn_skill_name(name));
        let mut learn = |text| {
            if seen.insert(text) {
                learn(&mut dictionary, text);
            }
        };
        spec.names()
            .chain(spec.phrases.iter().map(String::as_str))
            .chain([spec.description.as_str()])
            .for_each(&mut learn);
        let definitions =
            spec.definitions.as_deref().filter(|definitions| shared.insert(std::ptr::from_ref(*definitions)));
        [&spec.inputs, &spec.outputs].into_iter().chain(definitions).for_each(|schema| each_text(schema, &mut learn));
    }
    dictionary
}

fn learn(dictionary: &mut Dictionary, text: &str) {
    if !text.is_ascii() && text.contains(is_han) {
        dictionary.learn_chinese(text);
    } else if text.len() < 64 && !text.contains([' ', '/', '.']) {
        dictionary.learn_identifier(text);
    }
}

fn each_text<'a>(schema: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match schema {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Value::Object(members) => {
            for (key, member) in
                members.iter().filter(|(key, _)| !key.starts_with("example") && !key.starts_with("x-entit"))
            {
                visit(key);
                each_text(member, visit);
            }
        }
        _ => {}
    }
}

/// The parts of a description, each in one language.
fn segments(description: &str) -> impl Iterator<Item = &str> {
    let parts = description.split(['.', ',', ';', ':', '\n', '(', ')', '。', '，', '；', '：', '、', '（', '）', '|']);
    let by_language = parts.flat_map(|part| {
        // "Create a room 新增房间" and "新增房间 / Create a room", but not "按 ID 查询".
        let first = part.find(is_han).unwrap_or(0);
        let last = part.rfind(is_han).map_or(part.len(), |at| at + '字'.len_utf8());
        let is_apart = |english: &str| {
            english.contains(char::is_lowercase) && (english.starts_with(' ') || english.ends_with(' '))
        };
        let (start, end) =
            (if is_apart(&part[..first]) { first } else { 0 }, if is_apart(&part[last..]) { last } else { part.len() });
        [&part[..start], &part[start..end], &part[end..]]
    });
    by_language.map(|part| part.trim_matches([' ', '/', '-'])).filter(|part| !part.is_empty())
}
