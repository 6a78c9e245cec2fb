//! The run-time half of `#[skill]`: a function's types become schemas, and JSON becomes its arguments.

use std::pin::Pin;

use async_trait::async_trait;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::request::Swap;
use crate::{Context, Error, Result, Skill, SkillSpec, is_secret_name};

type Call = for<'a> fn(&'a Context, Arguments) -> Pin<Box<dyn Future<Output = Result<Value>> + Send + 'a>>;

/// A skill made from a `#[skill]` function.
pub struct FunctionSkill {
    pub spec: SkillSpec,
    #[doc(hidden)]
    pub call: Call,
}

#[async_trait]
impl Skill for FunctionSkill {
    fn may_block(&self) -> bool {
        true
    }

    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    async fn call(&self, cx: &Context, mut inputs: Map<String, Value>) -> Result<Value> {
        Swap::prepare(cx, &self.spec, &mut inputs);
        (self.call)(cx, Arguments(inputs)).await
    }
}

pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.0.remove(name)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of a skill",
    label = "needs a JSON form",
    note = "mark the type #[data] or #[entity], and take it by value",
    note = "another crate's type needs its `serde` feature, and a feature of `schemars` 1 such as `uuid1`"
)]
pub trait SkillInput: Sized {
    fn declare(inputs: &mut InputsBuilder, input: InputDecl<Self>);
    fn read(name: &str, secret: bool, value: Option<Value>) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + JsonSchema> SkillInput for T {
    fn declare(inputs: &mut InputsBuilder, input: InputDecl<T>) {
        let mut schema = inputs.generator.subschema_for::<T>();
        let property = schema.ensure_object();
        let secret = input.secret || is_secret_name(input.name);
        let optional = input.default.is_some() || T::deserialize(Value::Null).is_ok();
        let notes = [
            ("description", (!input.description.is_empty()).then(|| json!(input.description))),
            // The catalogue is printed and shown to models, so a secret's default stays out of it.
            ("default", if secret { None } else { input.default.and_then(|value| serde_json::to_value(value).ok()) }),
            ("x-aliases", (!input.aliases.is_empty()).then(|| json!(input.aliases))),
            ("x-omit-phrases", (!input.omit_phrases.is_empty()).then(|| json!(input.omit_phrases))),
            ("x-secret", secret.then_some(Value::Bool(true))),
        ];
        property.extend(notes.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        inputs.properties.insert(input.name.to_owned(), schema.to_value());
        if !optional {
            inputs.required.push(input.name);
        }
    }

    fn read(name: &str, secret: bool, value: Option<Value>) -> Result<T> {
        serde_path_to_error::deserialize(value.unwrap_or_default()).map_err(|error| {
            // serde quotes the value that it refuses.
            let cause = if secret || is_secret_name(name) { "wrong type".to_owned() } else { error.to_string() };
            Error::msg(format!("the input `{name}` does not fit the skill: {cause}"))
        })
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the output of a skill",
    label = "needs a JSON form",
    note = "mark the type #[data] or #[entity]",
    note = "another crate's type needs its `serde` feature, and a feature of `schemars` 1 such as `uuid1`"
)]
pub trait SkillOutput {
    fn schema() -> Value;
    fn into_json(self) -> Result<Value>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> SkillOutput for T {
    fn schema() -> Value {
        settings().for_serialize().into_generator().into_root_schema_for::<T>().to_value()
    }

    fn into_json(self) -> Result<Value> {
        Ok(serde_json::to_value(self)?)
    }
}

#[diagnostic::on_unimplemented(
    message = "a skill returns `Result<T>`, not `{Self}`",
    label = "use skillflow's `Result`"
)]
pub trait SkillReturn {
    fn schema() -> Value;
    fn into_json(self) -> Result<Value>;
}

impl<T: SkillOutput, E: Into<Error>> SkillReturn for Result<T, E> {
    fn schema() -> Value {
        T::schema()
    }

    fn into_json(self) -> Result<Value> {
        self.map_err(Into::into)?.into_json()
    }
}

pub struct InputDecl<T> {
    pub name: &'static str,
    pub description: &'static str,
    pub aliases: &'static [&'static str],
    pub omit_phrases: &'static [&'static str],
    pub secret: bool,
    pub default: Option<T>,
}

pub struct InputsBuilder {
    generator: SchemaGenerator,
    properties: Map<String, Value>,
    required: Vec<&'static str>,
}

impl Default for InputsBuilder {
    fn default() -> Self {
        Self { generator: settings().into_generator(), properties: Map::new(), required: Vec::new() }
    }
}

impl InputsBuilder {
    pub fn finish(mut self) -> Value {
        let mut schema = json!({"type": "object", "properties": self.properties, "required": self.required});
        let recursive_types = self.generator.take_definitions(true);
        if !recursive_types.is_empty() {
            schema["$defs"] = recursive_types.into();
        }
        schema
    }
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    })
}
