//! The words of the catalogue: what it calls its skills, the things that they pass to each other, and their fields.

mod fields;
mod search;
mod skills;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, Range};
use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::{Catalogue, bare_type_name, thing_of};

pub(crate) use self::fields::{Field, Form};
pub use self::search::Lint;
pub(crate) use self::skills::{Name, Operand, Skill};
use crate::words::{Dictionary, Label, Role, Token, Word, is_han};

/// The words for a key, which are no part of a thing's name: `orderId`, 订单编号.
pub(crate) const KEY_WORDS: [&str; 7] = ["id", "number", "no", "index", "编 号", "号", "#"];
const LONGEST_NOUN: usize = 3;

pub struct Vocabulary<'a> {
    pub(crate) dictionary: Dictionary,
    pub(crate) skills: Vec<Skill<'a>>,
    pub(crate) kinds: Vec<Kind>,
    kind_ids: HashMap<String, usize>,
}

/// A kind of thing that one skill gives and another takes, such as an order.
#[derive(Default)]
pub(crate) struct Kind {
    pub name: String,
    pub nouns: Vec<Label>,
    /// The plainest skills that give one. There are several where they form a group, as the ways to log in do.
    pub makers: Vec<usize>,
    /// The plainest read that shows one, and all such reads from the plainest on.
    pub reader: Option<usize>,
    pub readers: Vec<usize>,
}

impl<'a> Index<usize> for Vocabulary<'a> {
    type Output = Skill<'a>;

    fn index(&self, skill: usize) -> &Skill<'a> {
        &self.skills[skill]
    }
}

/// The parts of a description between its punctuation and its languages.
fn phrases(description: &str) -> impl Iterator<Item = &str> {
    static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\p{Han}[\p{Han}[:alpha:]]*|[[:alnum:]][[:word:]'/ -]*").expect("a valid pattern")
    });
    PHRASE.find_iter(description).map(|found| found.as_str().trim())
}

impl<'a> Vocabulary<'a> {
    pub fn new(catalogue: &'a Catalogue, aliases: &[Vec<String>]) -> Self {
        let (skills, kinds, kind_ids) = Default::default();
        let mut own = Self { dictionary: Dictionary::new(aliases), skills, kinds, kind_ids };
        own.note_words_in_use(catalogue);
        for skill in catalogue.skills() {
            let skill =
                own.skill(skill.spec(), catalogue.canonical_name(skill.spec()), &skill.operation().unwrap_or_default());
            own.skills.push(skill);
        }
        (0..own.skills.len()).for_each(|skill| own.learn_noun(skill));
        let in_words = own.ids().filter(|skill| !own[*skill].spec.abilities.drives_pages);
        for (skill, names) in in_words.map(|skill| (skill, own.names(&own[skill]))).collect::<Vec<_>>() {
            own.skills[skill].names = names;
        }
        (0..own.kinds.len()).for_each(|kind| own.choose_plainest(kind));
        own
    }

    fn note_words_in_use(&mut self, catalogue: &Catalogue) {
        let mut texts = HashSet::new();
        for spec in catalogue.specs() {
            texts.extend(
                spec.names().chain(phrases(&spec.description).take(2)).chain(spec.phrases.iter().map(String::as_str)),
            );
            for field in spec.inputs().iter().chain(&spec.output().fields()) {
                let choices = field.shape.choices();
                let described = choices
                    .iter()
                    .map(|choice| choice.description)
                    .chain([field.shape.description()])
                    .flat_map(phrases);
                texts.extend(described.filter(|text| text.split(' ').count() <= LONGEST_NOUN).chain([field.name]));
                texts.extend(choices.iter().filter_map(|choice| choice.value.as_str()));
            }
        }
        let terms: Vec<_> = texts.into_iter().flat_map(|text| self.dictionary.label(text).terms).collect();
        let senses = terms.iter().flat_map(|term| &term.senses).copied().collect();
        self.dictionary.in_use = Some((terms.into_iter().map(|term| term.stem).collect(), senses));
    }

    fn kind_of(&mut self, entity: &str) -> usize {
        let service = entity.rsplit_once('/').map_or("", |(service, _)| service);
        let (name, next) = (bare_type_name(thing_of(entity)), self.kinds.len());
        let id = *self.kind_ids.entry(format!("{service}/{name}")).or_insert(next);
        if id == next {
            self.kinds.push(Kind { name: name.to_owned(), nouns: self.nouns([name]), ..Kind::default() });
        }
        id
    }

    /// The labels of the texts that are short enough to name a thing, without their words for a key.
    fn nouns<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<Label> {
        let mut nouns: Vec<_> = texts.into_iter().map(|text| self.dictionary.label(text)).collect();
        nouns.iter_mut().for_each(|noun| noun.terms.retain(|term| !KEY_WORDS.contains(&term.stem.as_str())));
        nouns.retain(|noun| (1..=LONGEST_NOUN).contains(&noun.terms.len()));
        nouns
    }

    /// A description such as 新建报销单 says what the thing is called in Chinese.
    fn learn_noun(&mut self, id: usize) {
        let skill = &self.skills[id];
        let Some(kind) = skill.returns.filter(|kind| skill.creates() || skill.subject_kind() == Some(*kind)) else {
            return;
        };
        let Some(text) = phrases(&skill.spec.description).find(|text| text.contains(is_han)) else { return };
        let is_plain =
            self.dictionary.label(&skill.spec.name).terms.iter().filter(|term| term.role != Role::Filler).count() == 2;
        if let [verb, noun @ ..] = &self.dictionary.phrase(text).terms[..]
            && is_plain
            && (verb.role.is_verb() || verb.role == Role::Opens)
            && (1..=LONGEST_NOUN).contains(&noun.len())
        {
            // 图书 shows that this "book" is no reservation.
            let is_shared = |sense: &usize| noun.iter().any(|term| term.senses.contains(sense));
            let terms = self.kinds[kind].nouns.iter_mut().flat_map(|own| &mut own.terms);
            terms
                .filter(|term| term.stem.is_ascii() && term.senses.iter().any(is_shared))
                .for_each(|term| term.senses.retain(is_shared));
            self.kinds[kind].learn([Label { terms: noun.to_vec(), ..Label::default() }]);
        }
    }

    /// Finds the skills that make and read a thing with the least ado, and lets "create" and "get" name them.
    fn choose_plainest(&mut self, kind: usize) {
        let ado = |id: &usize| {
            let skill = &self[*id];
            let needs = skill.operands.iter().filter(|operand| operand.is_required && !operand.is_login).count();
            (
                !skill.is_write(),
                skill.returns != Some(kind),
                skill.shortest_name().max(2),
                needs,
                skill.verb != Role::Create,
                skill.name.len(),
            )
        };
        let makers: Vec<_> = self.ids().filter(|id| self[*id].makes && self[*id].returns == Some(kind)).collect();
        let plainest = makers.iter().copied().min_by_key(ado);
        let group = plainest.and_then(|id| self[id].spec.group.as_ref());
        let makers = Vec::from_iter(
            makers
                .into_iter()
                .filter(|id| Some(*id) == plainest || group.is_some() && self[*id].spec.group.as_ref() == group),
        );
        let shows_it = |id: &usize| {
            let skill = &self[*id];
            let needs_no_value =
                || skill.spec.inputs().iter().all(|input| !input.required || input.shape.entity().is_some());
            skill.verb == Role::Read
                && skill.subject_kind() == Some(kind)
                && skill.returns.is_none_or(|own| own == kind)
                && needs_no_value()
        };
        let mut readers: Vec<_> = self.ids().filter(shows_it).collect();
        readers.sort_by_key(ado);
        let reader = readers.first().copied();
        let verb = |role| Word { role, stem: format!("{role:?}"), ..Word::default() };
        let is_a_plain_list =
            |id: &usize| self[*id].list.is_some() && self[*id].returns == Some(kind) && self[*id].shortest_name() <= 2;
        for id in makers.iter().copied().chain(self.ids().filter(is_a_plain_list)).collect::<Vec<_>>() {
            let role = if self[id].is_write() { Role::Create } else { self[id].verb };
            let name = |noun: &Label| Name {
                terms: [&[verb(role)], &noun.terms[..]].concat(),
                is_derived: true,
                ..Name::default()
            };
            self.skills[id].names.extend(self.kinds[kind].nouns.iter().map(name));
        }
        if let Some(id) = reader {
            self.skills[id].names.push(Name { terms: vec![verb(Role::Read)], is_derived: true, ..Name::default() });
        }
        self.kinds[kind] = Kind { makers, reader, readers, ..std::mem::take(&mut self.kinds[kind]) };
    }

    pub(crate) fn is_of_kind(&self, entity: &str, kind: usize) -> bool {
        bare_type_name(thing_of(entity)) == self.kinds[kind].name
    }

    pub(crate) fn ids(&self) -> Range<usize> {
        0..self.skills.len()
    }

    /// The skill of this name or alias.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let by_alias = || self.ids().find(|id| self[*id].spec.answers_to(name));
        self.ids().find(|id| self[*id].name == name).or_else(by_alias)
    }

    pub fn tokens(&self, text: &str, within: Range<usize>) -> Vec<Token> {
        self.dictionary.tokens(text, within)
    }

    /// Whether the grammar, the glossary or the catalogue has the word. Any other word may be a name or a password.
    pub fn knows(&self, token: &Token) -> bool {
        !token.role().is_value()
            && (token.role() != Role::Word || !token.word.senses.is_empty() || self.dictionary.is_in_use(&token.word))
    }

    /// Whether the word is one for a password or the like, or the name of an input that is secret.
    pub fn names_a_secret(&self, token: &Token) -> bool {
        let is_an_input = |skill: &Skill| skill.spec.is_secret_input(&token.text);
        let is_a_password = token.word.is(&self.dictionary.label("password").terms[0])
            || token.is_quoted && token.text.to_lowercase().contains("password");
        is_a_password
            || !token.is_quoted
                && (skillflow_registry::is_secret_name(&token.text) || self.skills.iter().any(is_an_input))
    }

    fn nouns_of(&self, id: usize) -> &[Label] {
        self[id].returns.or(self[id].subject_kind()).map_or(&[], |kind| &self.kinds[kind].nouns)
    }

    pub(crate) fn inputs(&self, id: usize) -> &[Field] {
        self[id].inputs.get_or_init(|| {
            let inputs = self[id].spec.inputs().into_iter().map(|field| (vec![field.name.to_owned()], field));
            self.with_states(id, self.fields(inputs.collect(), self.nouns_of(id)))
        })
    }

    pub(crate) fn outputs(&self, id: usize) -> &[Field] {
        self[id].outputs.get_or_init(|| {
            let outputs = self[id].spec.output_fields().into_iter();
            self.named_outputs(
                id,
                outputs.map(|(path, field)| (path.split('.').map(String::from).collect(), field)).collect(),
            )
        })
    }

    /// The fields of each item that the skill lists.
    pub(crate) fn items(&self, id: usize) -> &[Field] {
        self[id].items.get_or_init(|| {
            let list = self[id]
                .list
                .as_ref()
                .and_then(|path| path.iter().try_fold(self[id].spec.output(), |shape, name| shape.member(name)));
            let fields = list.and_then(|list| list.item()).map(|item| item.fields()).unwrap_or_default();
            let mut items =
                self.named_outputs(id, fields.into_iter().map(|field| (vec![field.name.to_owned()], field)).collect());
            items.extend(self.unlisted_keys(id, &items));
            items
        })
    }

    /// The keys that a list's items are known to have, although the document does not list them among the `listed` fields.
    fn unlisted_keys(&self, id: usize, listed: &[Field]) -> Vec<Field> {
        let Some(list) = &self[id].list else { return Vec::new() };
        let key_of = |source: skillflow_registry::Source| match &source.path[..] {
            [outer @ .., "*", name] if outer == list && listed.iter().all(|field| field.path != [*name]) => {
                let key = self.field(vec![(*name).to_owned()], skillflow_registry::Shape::ANY, false, &[]);
                Some(Field { entity: Some(source.entity.to_owned()), ..key })
            }
            _ => None,
        };
        self[id].spec.output().sources().into_iter().filter_map(key_of).collect()
    }

    /// A field inside an object of the output needs that object's name too: "owner login", and not "login".
    fn named_outputs(&self, id: usize, outer: Vec<(Vec<String>, skillflow_registry::Field)>) -> Vec<Field> {
        let paths: Vec<_> = outer.iter().map(|(path, _)| path.clone()).collect();
        let mut fields = self.fields(outer, self.nouns_of(id));
        for field in fields.iter_mut().filter(|field| !paths.contains(&field.path)) {
            field.labels = vec![self.dictionary.label(&field.path[field.path.len() - 2..].join("_"))];
            (field.hints, field.opposite) = (Vec::new(), None);
        }
        self.with_states(id, fields)
    }

    /// Documents often list the values of a state in one place only, such as the filter of a list.
    fn with_states(&self, id: usize, mut fields: Vec<Field>) -> Vec<Field> {
        let is_open_state = |field: &&mut Field| {
            field.is_free_text() && field.path.len() == 1 && ["state", "status"].contains(&field.name())
        };
        for field in fields.iter_mut().filter(is_open_state) {
            let alike = self.skills.iter().filter(|other| other.returns.is_some() && other.returns == self[id].returns);
            let mut listed = alike.filter_map(|other| Some(self.choices(other.spec.input(field.name())?.shape)));
            field.choices = listed.find(|choices| !choices.is_empty()).unwrap_or_default();
            field.choices.retain(|(value, _)| value != "all");
        }
        fields
    }
}
