//! What one skill is called, which things it takes, and which it gives.

use std::sync::OnceLock;

use skillflow_registry::{EACH_ITEM, Effect, JsonType, SkillSpec, envelope_content};

use super::{Field, Kind, Vocabulary, phrases};
use crate::words::{Label, Role, Word, is_han};

pub struct Skill<'a> {
    pub spec: &'a SkillSpec,
    /// The name that a plan uses.
    pub name: String,
    pub(crate) names: Vec<Name>,
    /// Which of the verbs of every API it is, or `Role::Word` for an action of the business.
    pub verb: Role,
    /// The things that it takes, outermost first.
    pub(crate) operands: Vec<Operand>,
    /// The kind of thing that its output is, or is a list of.
    pub returns: Option<usize>,
    /// Whether it gives a thing of that kind without being given one.
    pub makes: bool,
    /// The path of the list in its output, if it lists something.
    pub list: Option<Vec<String>>,
    pub(super) inputs: OnceLock<Vec<Field>>,
    pub(super) outputs: OnceLock<Vec<Field>>,
    pub(super) items: OnceLock<Vec<Field>>,
}

/// One way to say a skill. A clause names the skill when it has all the terms, in any order.
#[derive(Default)]
pub(crate) struct Name {
    /// Without the nouns of the things that it takes, which "it" can stand for.
    pub terms: Vec<Word>,
    /// Whether the reader made it up from what the skill does, as "create a loan" for `borrow_book`.
    pub is_derived: bool,
    /// Whether it has a preposition of its own, as "add to cart" does.
    pub has_preposition: bool,
}

/// A thing that a skill takes, by one input or by several such as `{owner}/{repo}`.
pub(crate) struct Operand {
    pub kind: usize,
    /// The name of each input, and its entity.
    pub inputs: Vec<(String, String)>,
    pub is_required: bool,
    /// Whether it is a login's token.
    pub is_login: bool,
    /// Whether its key may be text, and not only a number.
    pub has_text_key: bool,
    /// What this skill calls the thing, such as "collaborator" for a user, beside the nouns of its kind.
    pub nouns: Vec<Label>,
    /// The words that tell it from another operand of its kind, such as "from" in `from_account_id`.
    pub cue: Vec<Word>,
}

impl<'a> Vocabulary<'a> {
    pub(super) fn skill(&mut self, spec: &'a SkillSpec, name: String, operation: &str) -> Skill<'a> {
        let method = operation.split(' ').next().unwrap_or_default();
        let in_name =
            self.dictionary.phrase(&spec.name).terms.iter().map(|term| term.role).find(|role| {
                role.is_verb() && (spec.effect == Effect::Read || !matches!(role, Role::Read | Role::List))
            });
        let list = if spec.effect == Effect::Read { list_in(spec) } else { None };
        let verb = match (in_name, method) {
            _ if list.is_some() => Role::List,
            _ if spec.effect == Effect::Read && in_name != Some(Role::LogIn) => Role::Read,
            (Some(verb), _) => verb,
            (_, "DELETE") => Role::Delete,
            (_, "PATCH") => Role::Update,
            _ => Role::Word,
        };
        let sources = spec.output().sources();
        let own = sources.iter().filter(|source| source.is_listed() == list.is_some());
        let returned = own.min_by_key(|source| source.path.iter().filter(|name| **name != EACH_ITEM).count());
        let mut returns = returned.map(|source| self.kind_of(source.entity));
        let mut operands = self.operands(spec, operation);
        // A create that is given the key of what it makes, such as a file's path, takes that key as a plain value.
        let is_own_key = |operand: &Operand| {
            let is_last = operand.inputs.iter().any(|(name, _)| operation.ends_with(&format!("{{{name}}}")));
            verb == Role::Create && is_last && (method == "POST" || Some(operand.kind) == returns)
        };
        if let Some(own) = operands.iter().position(is_own_key) {
            returns = Some(operands.remove(own).kind);
        }
        let is_taken = operands.iter().any(|operand| Some(operand.kind) == returns);
        let makes = returns.is_some() && list.is_none() && !is_taken && !matches!(verb, Role::Update | Role::Delete);
        let (names, inputs, outputs, items) = Default::default();
        Skill { spec, name, names, verb, operands, returns, makes, list, inputs, outputs, items }
    }

    fn operands(&mut self, spec: &SkillSpec, operation: &str) -> Vec<Operand> {
        let (mut operands, mut inputs) = (Vec::<Operand>::new(), spec.inputs());
        inputs.sort_by_key(|input| operation.find(&format!("{{{}}}", input.name)).unwrap_or(usize::MAX));
        for (input, entity) in inputs.iter().filter_map(|input| Some((input, input.shape.entity()?))) {
            let (kind, pair) = (self.kind_of(entity), (input.name.to_owned(), entity.to_owned()));
            let mut nouns = self.nouns([input.name].into_iter().chain(phrases(input.shape.description()).take(2)));
            let described = self.nouns(phrases(input.shape.entity_description()));
            // Only a description that is written for the thing itself, as a Rust skill's is, says what else it is called.
            let is_trusted =
                |noun: &Label| spec.source.is_some() || noun.spelling.contains(is_han) && noun.terms.len() > 1;
            self.kinds[kind].learn(described.into_iter().chain(nouns.iter().skip(1).cloned()).filter(is_trusted));
            nouns.truncate(usize::from(input.name != "id"));
            let is_part =
                |operand: &&mut Operand| operand.kind == kind && operand.inputs.iter().all(|own| own.1 != entity);
            match operands.iter_mut().find(is_part) {
                Some(operand) => {
                    operand.nouns = nouns;
                    operand.inputs.push(pair);
                }
                None => operands.push(Operand {
                    is_required: input.required && !spec.defaults.contains_key(input.name),
                    is_login: input.is_secret() || skillflow_registry::is_secret_name(input.name),
                    has_text_key: input.shape.may_be(JsonType::String),
                    inputs: vec![pair],
                    cue: Vec::new(),
                    kind,
                    nouns,
                }),
            }
        }
        let kinds: Vec<_> = operands.iter().map(|operand| operand.kind).collect();
        for operand in operands.iter_mut().filter(|own| kinds.iter().filter(|kind| **kind == own.kind).count() > 1) {
            let terms = std::mem::take(&mut operand.nouns).into_iter().flat_map(|noun| noun.terms);
            operand.cue = terms.filter(|term| !self.kinds[operand.kind].is_called(term)).collect();
        }
        operands
    }

    /// Its identifier, the first phrase of its description in each language, its `phrases`, its aliases and its group.
    pub(super) fn names(&self, skill: &Skill) -> Vec<Name> {
        let spec = skill.spec;
        let first = |in_chinese| phrases(&spec.description).find(|text| text.contains(is_han) == in_chinese);
        let texts = spec.names().chain(first(false)).chain(first(true)).chain(spec.phrases.iter().map(String::as_str));
        let is_taken = |term: &Word| {
            let made = if skill.makes || skill.list.is_some() { skill.returns } else { None };
            skill.operands.iter().any(|operand| !operand.is_login && self.kinds[operand.kind].is_called(term))
                && made.is_none_or(|kind| !self.kinds[kind].is_called(term))
        };
        let name = |text: &str| {
            let mut terms = Vec::<Word>::new();
            let mut label = self.dictionary.phrase(text);
            // The "note" of `create_note` and the "list" of `get_list` are nouns.
            let is_its_verb = |role: Role| {
                role == skill.verb
                    || !skill.is_write() && role == Role::Read
                    || skill.verb == Role::Word && role == Role::Create
            };
            label
                .terms
                .iter_mut()
                .filter(|term| term.role.is_verb() && !is_its_verb(term.role))
                .for_each(|term| term.role = Role::Word);
            let telling = label
                .terms
                .iter()
                .filter(|term| !term.role.is_glue() && term.role != Role::New && term.role != Role::Every);
            telling.for_each(|term| terms.extend((!terms.iter().any(|own| own.is(term))).then(|| term.clone())));
            if !terms.iter().all(is_taken) {
                terms.retain(|term| !is_taken(term));
            }
            // "Get an order by id" says no more than "get an order".
            terms.retain(|term| term.stem != "id");
            let has_preposition = label.terms.iter().any(|term| term.role.is_preposition()) || text.contains("入");
            Name { terms, is_derived: false, has_preposition }
        };
        texts.chain(spec.group.as_deref()).map(name).filter(|name| !name.terms.is_empty()).collect()
    }
}

/// The output is a list itself, or an object with one list of objects and a few facts about it.
fn list_in(spec: &SkillSpec) -> Option<Vec<String>> {
    let (mut shape, mut path) = (spec.output(), Vec::new());
    while !shape.types().contains(&JsonType::Array) {
        let fields = shape.fields();
        if path.len() >= 2 {
            return None;
        }
        let content = envelope_content(&fields).or(crate::only(fields.iter().copied()))?;
        shape = content.shape;
        path.push(content.name.to_owned());
    }
    Some(path)
}

impl Skill<'_> {
    pub fn is_write(&self) -> bool {
        self.spec.effect == Effect::Write
    }

    /// Whether it brings something new into being, whether or not other skills take that thing.
    pub fn creates(&self) -> bool {
        self.is_write() && self.verb != Role::LogIn && (self.makes || self.verb == Role::Create)
    }

    /// The position of the operand that it acts on, which is its innermost one.
    pub fn subject(&self) -> Option<usize> {
        self.operands
            .iter()
            .rposition(|operand| !operand.is_login && (operand.is_required || !self.spec.one_of.is_empty()))
    }

    pub fn subject_kind(&self) -> Option<usize> {
        self.subject().map(|at| self.operands[at].kind)
    }

    pub(crate) fn takes_a_thing_by(&self, field: &Field) -> bool {
        self.operands.iter().flat_map(|operand| &operand.inputs).any(|(input, _)| field.path == [input.as_str()])
    }

    pub fn shortest_name(&self) -> usize {
        self.names.iter().map(|name| name.terms.len()).min().unwrap_or(usize::MAX)
    }
}

impl Kind {
    pub fn is_called(&self, term: &Word) -> bool {
        self.nouns.iter().flat_map(|noun| &noun.terms).any(|own| own.is(term))
    }

    pub(super) fn learn(&mut self, nouns: impl IntoIterator<Item = Label>) {
        for noun in nouns {
            self.nouns.extend(self.nouns.iter().all(|own| own.terms != noun.terms).then_some(noun));
        }
    }
}
