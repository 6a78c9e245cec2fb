//! What the catalogue calls things: all that the planner knows of the business.

use heck::ToSnakeCase;
use serde_json::Value;
use skillflow_registry::{Catalogue, Field, Shape, SkillSpec, thing_of};

use crate::text::{Label, Marks, Token, Tokenizer, is_han, marks, parts_of, whole_of};

pub(crate) struct Vocabulary<'a> {
    pub catalogue: &'a Catalogue,
    pub tokenizer: Tokenizer,
    pub skills: Vec<SkillWords<'a>>,
}

pub(crate) struct SkillWords<'a> {
    pub spec: &'a SkillSpec,
    /// Each names the skill when said in full. The things that it acts on are left out: "refund" needs no object.
    pub names: Vec<Label>,
    /// What the project says that testers call it, things included.
    pub phrases: Vec<Label>,
    /// Any part of these points to the skill.
    pub hints: Vec<Label>,
    /// Words that fit the skill and do not point to it.
    pub context: Vec<Label>,
    pub inputs: Vec<FieldWords<'a>>,
    pub outputs: Vec<FieldWords<'a>>,
}

pub(crate) struct FieldWords<'a> {
    pub field: Field<'a>,
    /// Its name, after its envelope's if it is in one.
    pub path: String,
    /// Its name and its aliases, its entity, and its description in Chinese, which has no name of its own.
    pub names: Vec<Label>,
    pub description: Vec<Label>,
    pub omit: Vec<Label>,
    pub choices: Vec<(&'a Value, Vec<Label>)>,
}

impl FieldWords<'_> {
    pub fn mentioned(&self, tokens: &[Token]) -> Marks {
        parts_of(&self.names, tokens) | whole_of(&self.names, tokens) | whole_of(&self.description, tokens)
    }

    pub fn covers(&self, tokens: &[Token]) -> Marks {
        self.mentioned(tokens) | parts_of(&self.description, tokens)
    }

    /// The enum value that the clause says at most length, apart from the tokens that are `taken`.
    pub fn choice(&self, tokens: &[Token], taken: Marks) -> Option<(&Value, Marks)> {
        let said = self.choices.iter().map(|(value, labels)| (*value, whole_of(labels, tokens) & !taken));
        said.filter(|(_, found)| *found != 0).max_by_key(|(_, found)| found.count_ones())
    }
}

/// The tokens that mention an entity among `fields`.
pub(crate) fn things_mentioned(fields: &[FieldWords], tokens: &[Token]) -> Marks {
    fields.iter().filter(|one| one.field.shape.entity().is_some()).fold(0, |all, one| all | one.mentioned(tokens))
}

impl SkillWords<'_> {
    /// The tokens that point to the skill.
    pub fn named(&self, tokens: &[Token]) -> Marks {
        whole_of(&self.names, tokens) | parts_of(&self.hints, tokens)
    }

    /// The tokens that fit the skill, values aside.
    pub fn covers(&self, tokens: &[Token]) -> Marks {
        self.inputs
            .iter()
            .fold(self.named(tokens) | parts_of(&self.context, tokens), |all, input| all | input.covers(tokens))
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        let of_fields = self.inputs.iter().chain(&self.outputs).flat_map(|field| {
            field
                .names
                .iter()
                .chain(&field.description)
                .chain(&field.omit)
                .chain(field.choices.iter().flat_map(|(_, labels)| labels))
        });
        self.names.iter().chain(&self.context).chain(of_fields)
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        let mut tokenizer = Tokenizer::default();
        catalogue.specs().for_each(|spec| tokenizer.learn(&serde_json::json!(spec).to_string()));
        let mut vocabulary = Self { catalogue, tokenizer, skills: Vec::new() };
        vocabulary.skills = catalogue.specs().map(|spec| vocabulary.skill_words(spec)).collect();
        vocabulary
    }

    pub fn words_of(&self, spec: &SkillSpec) -> Option<&SkillWords<'a>> {
        self.skills.iter().find(|skill| std::ptr::eq(skill.spec, spec))
    }

    pub fn knows(&self, token: &Token) -> bool {
        let is_token = |term: &[String]| term == std::slice::from_ref(&token.key);
        self.skills.iter().flat_map(SkillWords::labels).any(|label| label.terms().any(is_token))
    }

    fn labels<S: AsRef<str>>(&self, texts: impl IntoIterator<Item = S>) -> Vec<Label> {
        texts.into_iter().filter_map(|text| Label::new(&self.tokenizer.tokens(text.as_ref()), 0)).collect()
    }

    fn skill_words(&self, spec: &'a SkillSpec) -> SkillWords<'a> {
        let inputs: Vec<_> = spec.inputs().into_iter().map(|field| self.field_words(field)).collect();
        let things: Vec<_> = inputs
            .iter()
            .filter(|input| input.field.shape.entity().is_some())
            .flat_map(|input| input.names.clone())
            .collect();
        // The label of `text` without the things acted on, and without the tokens that are `also` left out.
        let label = |text: &str, also: fn(usize, &Token) -> bool| {
            let tokens = self.tokenizer.tokens(text);
            let dropped = (0..)
                .zip(&tokens)
                .take(Marks::BITS as usize)
                .filter(|(at, token)| also(*at, token))
                .fold(0, |all, (at, _)| all | 1 << at);
            // A phrase that is only a thing ("checkout") still names the skill.
            let is_thing = parts_of(&things, &tokens);
            Label::new(&tokens, dropped | if is_thing == marks(&tokens, |_| true) { 0 } else { is_thing })
        };
        let own_names: Vec<_> = spec.names().map(spaced).collect();
        let [english, chinese] =
            [false, true].map(|han| segments(&spec.description).find(|one| one.contains(is_han) == han));
        let phrases = || spec.phrases.iter().map(String::as_str);
        let summaries = || own_names.iter().map(String::as_str).chain(chinese);

        let names = summaries().chain(english).chain(phrases()).filter_map(|text| label(text, |_, _| false)).collect();
        let mut hints: Vec<_> =
            summaries().chain(spec.group.as_deref()).filter_map(|text| label(text, |_, _| false)).collect();
        // Past its verb a description may say anything, and a phrase's verb ("check out") may mean nothing alone.
        hints.extend(english.and_then(|text| label(text, |at, _| at > 0)));
        hints.extend(phrases().filter_map(|text| label(text, |_, token| token.role.is_verb())));
        let context = self.labels(segments(&spec.description).chain(summaries()));
        let outputs = spec
            .output_fields()
            .into_iter()
            .map(|(path, field)| FieldWords { path, ..self.field_words(field) })
            .collect();
        SkillWords { spec, names, phrases: self.labels(phrases()), hints, context, inputs, outputs }
    }

    fn field_words(&self, field: Field<'a>) -> FieldWords<'a> {
        let shape = field.shape;
        let (chinese, english): (Vec<_>, Vec<_>) = segments(shape.description()).partition(|one| one.contains(is_han));
        let own = [field.name].into_iter().chain(shape.aliases()).chain(shape.entity().map(entity_word)).map(spaced);
        let mut names = self.labels(own);
        names.extend(self.labels(segments(shape.entity_description()).chain(chinese)));
        FieldWords {
            field,
            path: field.name.to_owned(),
            names,
            description: self.labels(english),
            omit: self.labels(shape.omit_phrases()),
            choices: self.choices(shape),
        }
    }

    fn choices(&self, shape: Shape<'a>) -> Vec<(&'a Value, Vec<Label>)> {
        let spellings = |value: &Value| {
            value.as_str().into_iter().flat_map(|text| [text.to_owned(), spaced(text)]).collect::<Vec<_>>()
        };
        let words = |choice: skillflow_registry::Choice<'a>| {
            let mut labels = self.labels(spellings(choice.value));
            labels.extend(self.labels(segments(choice.description)));
            (choice.value, labels)
        };
        shape.choices().into_iter().map(words).collect()
    }
}

/// `Ticket.number` is said as "ticket".
fn entity_word(entity: &str) -> &str {
    if entity.contains('.') { thing_of(entity) } else { entity }
}

fn spaced(name: &str) -> String {
    name.to_snake_case().replace('_', " ")
}

fn segments(description: &str) -> impl Iterator<Item = &str> {
    description
        .split(['.', ',', ';', '\n', '。', '，', '；', '、'])
        .map(str::trim)
        .filter(|segment| !segment.is_empty())
}
