use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Abilities, Context, Field, Paging, Result, Shape};

/// One business action that a plan can name.
#[async_trait]
pub trait Skill: Send + Sync {
    fn spec(&self) -> &SkillSpec;

    /// `inputs` come under their canonical names, with every reference resolved.
    async fn call(&self, cx: &Context, inputs: Map<String, Value>) -> Result<Value>;

    /// Whether it runs users' code, which may block its thread.
    fn may_block(&self) -> bool {
        false
    }

    /// What it needs and this machine does not have, such as a program. A run checks this before its first request.
    fn lack(&self) -> Option<String> {
        None
    }

    /// How long these inputs tell it to wait. A step with no `timeout` of its own gets this much more time.
    fn time_to_wait(&self, _inputs: &Map<String, Value>) -> Duration {
        Duration::ZERO
    }

    /// The method and path of a skill that is one request.
    fn operation(&self) -> Option<String> {
        None
    }

    /// How a skill that is one request lays its inputs out in it.
    fn request_layout(&self) -> Option<RequestLayout> {
        None
    }

    /// The GraphQL document that it sends. Its output is the response's `data`, which holds only the fields that this names.
    fn graphql_document(&self) -> Option<&str> {
        None
    }

    /// Whether it calls its service over HTTP, so that a step can add headers and follow pages.
    fn sends_requests(&self) -> bool {
        self.operation().is_some() || self.spec().source.is_some() && self.spec().service.is_some()
    }

    /// Whether the input is known to go into the body of its request.
    fn has_in_its_body(&self, _input: &str) -> bool {
        false
    }

    /// Why a step could not make this input invalid on purpose. `value` is as the plan writes it, and `None` if it is left out.
    fn objection_to_invalid(&self, _input: &str, _value: Option<&Value>) -> Option<String> {
        None
    }

    /// Whether its request is an HTTP DELETE.
    fn deletes(&self) -> bool {
        self.operation().is_some_and(|route| route.starts_with("DELETE "))
    }

    /// Whether its name or its route says that it logs in, so that calling it once more does no harm.
    fn logs_in(&self) -> bool {
        static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(^|[_/])(log_?-?[io]n|sign_?-?in|authenticate)([_/ ]|$)|登录|POST \S*/(sessions?|oauth2?/token|auth/token)$").expect("a valid pattern")
        });
        static OTHER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i)^(add|create|delete|remove|set|update|edit|change|reset|record|register|sign_?up)_")
                .expect("a valid pattern")
        });
        let name = &self.spec().name;
        LOGIN.is_match(name) && !OTHER.is_match(name)
            || self
                .operation()
                .is_some_and(|route| route.starts_with("POST") && !route.contains('{') && LOGIN.is_match(&route))
    }

    /// Whether it gives a token and is named for that, as `get_token` is. A sign-up or an invitation may give a token too.
    fn is_for_a_token(&self) -> bool {
        let is_named_so = |name: &str| {
            ["token", "session", "auth", "jwt"].iter().any(|word| name.trim_end_matches(['s', '/']).ends_with(word))
        };
        self.spec().token().is_some()
            && (is_named_so(&self.spec().name) || self.operation().is_some_and(|route| is_named_so(&route)))
    }

    /// The headers, query parameters and cookies that a call with these inputs sets, as far as the skill can tell.
    fn parameters_set_by(&self, _inputs: &[&str]) -> Vec<String> {
        Vec::new()
    }

    /// Why the skill would refuse this value of an input, so that a plan that spells it out is refused before it runs.
    fn objection(&self, _input: &str, _value: &Value) -> Option<String> {
        None
    }

    /// Says why these inputs do not go together. They are as the plan writes them, with references unresolved.
    fn objection_to_all(&self, _inputs: &Map<String, Value>) -> Option<String> {
        None
    }
}

/// Where the inputs of a skill go in its request.
pub struct RequestLayout {
    /// The type of the body, if the request can have one.
    pub media_type: Option<String>,
    /// Whether a template or a GraphQL document shapes the body.
    pub is_templated: bool,
    pub inputs: Vec<PlacedInput>,
}

pub struct PlacedInput {
    pub input: String,
    /// `path`, `query`, `header`, `cookie`, `body`, `whole_body` or `template`.
    pub place: String,
    /// The input's name in the request.
    pub name: String,
}

/// Whatever may change something is a write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    #[default]
    Write,
}

/// The output value by which a skill shows that it worked.
#[derive(Clone, Debug, Serialize)]
pub struct Success {
    pub field: String,
    pub expected: Value,
}

/// A refusal on which every step of a skill is tried again, unless it has a `retry` of its own.
#[derive(Clone, Debug)]
pub struct RetryRule {
    pub status: u16,
    pub message: Option<String>,
    pub within: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub struct SourceLine {
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
}

/// Everything that the planner and the validator know about a skill.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SkillSpec {
    pub name: String,
    pub description: String,
    pub effect: Effect,
    /// JSON Schema of an object with one property per input.
    pub inputs: Value,
    /// JSON Schema of the output.
    pub outputs: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub idempotent: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phrases: Vec<String>,
    /// Exactly one of these inputs must be given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub one_of: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<Success>,
    #[serde(skip)]
    pub timeout: Option<Duration>,
    #[serde(skip)]
    pub source: Option<SourceLine>,
    /// Holds the `$defs` that `inputs` and `outputs` refer to, where skills share them.
    #[serde(skip)]
    pub definitions: Option<Arc<Value>>,
    /// What a step that leaves an input out gives it, written as in a plan.
    #[serde(skip)]
    pub defaults: Map<String, Value>,
    #[serde(skip)]
    pub retry: Option<RetryRule>,
    /// How it asks for the further pages of its list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paging: Option<Paging>,
    /// Fields to mask, at any depth.
    #[serde(skip)]
    pub secret_fields: Vec<String>,
    /// The 4xx statuses that its document lists.
    #[serde(skip)]
    pub refusals: Vec<u16>,
    /// Whether its document says that it needs credentials.
    #[serde(skip)]
    pub needs_credentials: bool,
    /// The skill that removes what this one makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cleanup: Option<String>,
    #[serde(skip)]
    pub abilities: Abilities,
}

impl SkillSpec {
    /// Whether its document lists the status 409, Conflict.
    pub fn may_conflict(&self) -> bool {
        self.refusals.contains(&409)
    }

    pub fn inputs(&self) -> Vec<Field<'_>> {
        self.shape(&self.inputs).fields()
    }

    fn shape<'a>(&'a self, schema: &'a Value) -> Shape<'a> {
        Shape::within(self.definitions.as_deref().unwrap_or(schema), schema)
    }

    /// Finds an input by its name or one of its aliases.
    pub fn input(&self, name: &str) -> Option<Field<'_>> {
        let by_alias = || self.inputs().into_iter().find(|input| input.shape.aliases().contains(&name));
        self.shape(&self.inputs).field(name).or_else(by_alias)
    }

    /// The input `name`, for a skill whose body takes further fields beside those that it lists.
    pub fn further_input<'a>(&'a self, name: &'a str) -> Option<Field<'a>> {
        let schema = self.inputs.get("additionalProperties").filter(|schema| schema.is_object())?;
        Some(Field { name, shape: self.shape(schema), required: false })
    }

    /// Whether the input goes into the path of the skill's request.
    pub fn has_in_its_path(&self, input: &str) -> bool {
        self.input(input).is_some_and(|input| input.goes_in("path"))
    }

    /// Whether the input of this name or alias is masked.
    pub fn is_secret_input(&self, name: &str) -> bool {
        self.input(name).is_some_and(|input| input.is_secret()) || self.secret_fields.iter().any(|field| field == name)
    }

    pub fn output(&self) -> Shape<'_> {
        self.shape(&self.outputs)
    }

    /// The name and the aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// Whether `name`, bare or as `service.name`, means this skill.
    pub fn answers_to(&self, name: &str) -> bool {
        let bare = self.service.as_ref().and_then(|service| name.strip_prefix(service.as_str())?.strip_prefix('.'));
        self.names().any(|own| own == bare.unwrap_or(name))
    }

    pub fn qualified_name(&self) -> String {
        match &self.service {
            Some(service) => format!("{service}.{}", self.name),
            None => self.name.clone(),
        }
    }

    pub fn needs(&self, entity: &str) -> bool {
        self.inputs().iter().any(|input| input.required && input.shape.entity() == Some(entity))
    }

    /// The path to the one `entity` in the output.
    pub fn path_to(&self, entity: &str) -> Option<Vec<&str>> {
        let mut sources = self.output().sources().into_iter();
        sources.find(|source| source.entity == entity && !source.is_listed()).map(|source| source.path)
    }

    /// The path to the token in its output.
    pub fn token(&self) -> Option<Vec<&str>> {
        let is_a_token = |name: &str| {
            ["token", "accesstoken", "jwt", "sessiontoken", "authtoken"]
                .contains(&name.replace('_', "").to_lowercase().as_str())
        };
        self.output().fields().into_iter().find_map(|field| match is_a_token(field.name) {
            true => Some(vec![field.name]),
            false => field
                .shape
                .fields()
                .into_iter()
                .find(|inner| is_a_token(inner.name))
                .map(|inner| vec![field.name, inner.name]),
        })
    }

    /// Whether the skill yields `entity` without being given one.
    pub fn produces(&self, entity: &str) -> bool {
        self.path_to(entity).is_some() && !self.needs(entity)
    }
}
