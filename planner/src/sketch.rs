//! What a reader makes of a sentence: actions with their literal values, and nothing yet of how they connect.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Map, Value};
use skillflow_registry::SkillSpec;
use skillflow_validator::{Op, plain};

#[derive(Clone, Default)]
pub(crate) struct Sketch<'a> {
    pub actions: Vec<Action<'a>>,
    pub questions: Vec<Question>,
}

#[derive(Clone)]
pub(crate) struct Action<'a> {
    pub skill: &'a SkillSpec,
    /// Its words in the sentence. `None` for a step that the planner added.
    pub span: Option<Range<usize>>,
    pub values: Map<String, Value>,
    /// Inputs that the words refer to, with or without a value.
    pub mentioned: Vec<&'a str>,
    /// Optional inputs that the sentence leaves out.
    pub omitted: Vec<&'a str>,
    /// Skills that the sentence rules out here, so none is added for it.
    pub ruled_out: Vec<&'a SkillSpec>,
    pub expectations: Vec<Expectation>,
}

impl<'a> Action<'a> {
    pub fn new(skill: &'a SkillSpec, span: Option<Range<usize>>) -> Self {
        let (mentioned, omitted, ruled_out, expectations) = Default::default();
        Self { skill, span, values: Map::new(), mentioned, omitted, ruled_out, expectations }
    }

    pub fn is_write(&self) -> bool {
        self.skill.effect == skillflow_registry::Effect::Write
    }

    /// Whether the sentence or the project's default gives the input a value.
    pub fn has_value(&self, input: &str) -> bool {
        self.values.contains_key(input) || self.skill.defaults.contains_key(input)
    }

    /// The value that the sentence gives for an entity: 7 in "close ticket 7".
    pub fn names(&self, entity: &str) -> Option<&Value> {
        let is_it = |name: &str| self.skill.input(name).is_some_and(|input| input.shape.entity() == Some(entity));
        self.values.iter().find(|(name, _)| is_it(name)).map(|(_, value)| value)
    }

    /// Whether it changes the field that is the entity, as a new `name` does. Only its own answer is then right.
    pub fn renames(&self, entity: &str) -> bool {
        let is_new = |name: &&String| self.skill.input(name).is_some_and(|input| input.shape.entity().is_none());
        let is_changed = |key: &&str| self.values.keys().filter(is_new).any(|name| name.ends_with(key));
        self.is_write() && self.skill.path_to(entity).is_some_and(|path| path.iter().any(is_changed))
    }

    pub fn rules_out(&self, skill: &SkillSpec) -> bool {
        self.ruled_out.iter().any(|out| std::ptr::eq(*out, skill))
    }

    pub fn is(&self, skill: &SkillSpec) -> bool {
        std::ptr::eq(self.skill, skill)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Expectation {
    pub field: String,
    pub op: Op,
    pub value: Value,
}

/// Something that a person must settle before the plan may run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Question {
    pub kind: QuestionKind,
    pub text: String,
    /// The words that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Empty where the answer is free text.
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QuestionKind {
    /// No skill accounts for some words.
    NotUnderstood,
    Skill,
    Value,
    Expectation,
    /// The draft holds a model's reading of words that the catalogue lacks.
    Confirm,
    /// The model and the built-in reader differ, or the model gave nothing usable.
    Doubt,
    /// The validator refuses the plan that the sentence asks for.
    Refused,
}

impl Question {
    pub(crate) fn new(kind: QuestionKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), quote: None, choices: Vec::new() }
    }

    pub(crate) fn about(self, sentence: &str, span: Option<&Range<usize>>) -> Self {
        Self { quote: span.map(|span| sentence[span.clone()].trim().to_owned()), ..self }
    }

    pub(crate) fn offering(self, choices: impl IntoIterator<Item = String>) -> Self {
        Self { choices: choices.into_iter().collect(), ..self }
    }
}

/// The values of an enum, as a tester would type them.
pub(crate) fn choice_names(shape: skillflow_registry::Shape) -> Vec<String> {
    shape.choices().iter().map(|choice| plain(choice.value)).collect()
}
