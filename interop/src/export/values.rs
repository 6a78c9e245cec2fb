//! Works out a plan's values for an export. What is only known in a run, and every secret, becomes a hole.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use skillflow_project::{Project, environment_variable};
use skillflow_registry::{JsonType, Masker, Shape, is_secret_name, may_be_ordinary, percent_encode, plain};
use skillflow_validator::{Scope, Template, ValidPlan};

use super::holes::{Hole, Holes};
use super::paths::{self, Hop, is_singular};
use crate::names::identifier;

/// A shorter secret could be part of any text by chance, so texts are not searched for it.
const SHORTEST_DISTINCT_SECRET: usize = 4;
static ENVIRONMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$?)\$\{([A-Za-z_]\w*)\}").expect("a valid pattern"));

/// The project's secrets, so that none is written out.
pub(super) struct Secrets {
    masker: Masker,
    /// The name under which the project has each value.
    names: HashMap<String, String>,
}

impl Secrets {
    pub fn of(project: &Project) -> Self {
        let (variables, settings) = (&project.validator().variables, project.written_settings().to_string());
        let of_environment = ENVIRONMENT
            .captures_iter(&settings)
            .filter_map(|found| Some((environment_variable(&found[2])?, found[2].to_owned())));
        let declared = variables
            .values
            .iter()
            .filter(|(name, _)| variables.secrets.contains(*name))
            .map(|(name, value)| (plain(value), name.clone()));
        let mut secrets = Self { masker: variables.masker(), names: HashMap::new() };
        secrets.names = of_environment.filter(|(value, _)| secrets.has(value)).chain(declared).collect();
        secrets
    }

    fn has(&self, text: &str) -> bool {
        let mut masked = text.to_owned();
        self.masker.mask_values(&mut masked);
        masked != text
    }

    /// The text with a hole for each secret in it. A short word only counts as the whole value under a secret's name.
    pub fn taken_out(&self, name: &str, text: &str, holes: &mut Holes) -> String {
        let mut hole = |name: &str| Holes::as_text(&holes.marker(Hole::Input(identifier(name, "secret"))));
        if is_secret_name(name) && self.has(text) && !text.contains(' ') {
            return hole(self.names.get(text).map_or(name, String::as_str));
        }
        let mut distinct = Vec::from_iter(
            self.names.iter().filter(|(value, _)| value.len() >= SHORTEST_DISTINCT_SECRET && !may_be_ordinary(value)),
        );
        distinct.sort_by_key(|(value, _)| (std::cmp::Reverse(value.len()), *value));
        let forms = |value: &String| {
            [value.clone(), percent_encode(value), Value::from(value.as_str()).to_string().trim_matches('"').to_owned()]
        };
        let found = distinct.into_iter().flat_map(|(value, name)| forms(value).map(|form| (form, name)));
        found.fold(
            text.to_owned(),
            |text, (form, name)| if text.contains(&form) { text.replace(&form, &hole(name)) } else { text },
        )
    }
}

/// What a name of a plan stands for.
#[derive(Clone)]
pub(super) enum Binding {
    /// The output of a call: its position, the path to the output in the response, and the step.
    Output(usize, Vec<Hop>, usize),
    Value(Value),
}

/// The names of one plan.
pub(super) struct Values<'v> {
    pub plan: &'v ValidPlan,
    project: &'v Project,
    secrets: &'v Secrets,
    /// What each name stands for, by the part of the plan that defines it and the name.
    pub bindings: HashMap<(usize, String), Binding>,
    pub vars: Map<String, Value>,
}

struct Known(Map<String, Value>);

impl Scope for Known {
    fn get(&self, name: &str) -> Result<&Value, String> {
        self.0.get(name).ok_or_else(String::new)
    }
}

/// Whether the schema says that the place holds text, or that it does not.
pub(super) fn is_text(output: Shape, hops: &[Hop]) -> Option<bool> {
    let shape = hops.iter().try_fold(output, |shape, hop| match hop {
        Hop::Name(name) => shape.member(name),
        Hop::Index(_) => shape.item(),
        _ => None,
    })?;
    let types = Vec::from_iter(shape.types().into_iter().filter(|own| *own != JsonType::Null));
    (!types.is_empty() && (types.len() == 1 || !types.contains(&JsonType::String)))
        .then(|| types[0] == JsonType::String)
}

impl<'v> Values<'v> {
    pub fn new(
        plan: &'v ValidPlan,
        project: &'v Project,
        secrets: &'v Secrets,
        holes: &mut Holes,
    ) -> Result<Self, String> {
        let mut values = Self { plan, project, secrets, bindings: HashMap::new(), vars: Map::new() };
        let variables = &project.validator().variables;
        for name in plan.project_vars.keys().chain(&variables.absent) {
            let is_plain = |value: &&Value| {
                !variables.secrets.contains(name) && !is_secret_name(name) && !secrets.has(&value.to_string())
            };
            let value = plan.project_vars.get(name).filter(is_plain).cloned();
            values.vars.insert(
                name.clone(),
                value.unwrap_or_else(|| holes.marker(Hole::Input(identifier(name, "secret"))).into()),
            );
        }
        for (name, template) in &plan.vars {
            let value = values.resolve(template, 0, holes)?;
            values.vars.insert(name.clone(), value);
        }
        Ok(values)
    }

    pub fn text(&self, template: &Template, part: usize, holes: &mut Holes) -> Result<String, String> {
        Ok(Holes::as_text(&plain(&self.resolve(template, part, holes)?)))
    }

    /// The value of an input, with no secret in it.
    pub fn input(&self, name: &str, template: &Template, part: usize, holes: &mut Holes) -> Result<Value, String> {
        fn cleaned(name: &str, value: Value, secrets: &Secrets, holes: &mut Holes) -> Value {
            match value {
                Value::String(text) => secrets.taken_out(name, &text, holes).into(),
                Value::Array(items) => items.into_iter().map(|own| cleaned(name, own, secrets, holes)).collect(),
                Value::Object(fields) => {
                    fields.into_iter().map(|(name, own)| (name.clone(), cleaned(&name, own, secrets, holes))).collect()
                }
                other => other,
            }
        }
        Ok(cleaned(name, self.resolve(template, part, holes)?, self.secrets, holes))
    }

    pub fn resolve(&self, template: &Template, part: usize, holes: &mut Holes) -> Result<Value, String> {
        match template {
            Template::Literal(value) => Ok(value.clone()),
            Template::List(items) => items.iter().map(|own| self.resolve(own, part, holes)).collect(),
            Template::Object(fields) => {
                fields.iter().map(|(name, own)| Ok((name.clone(), self.resolve(own, part, holes)?))).collect()
            }
            Template::Text(pieces) => {
                pieces.iter().map(|own| self.text(own, part, holes)).collect::<Result<String, _>>().map(Value::from)
            }
            Template::Expr(expression) => {
                let is_known = |value: &Value| holes.within(&value.to_string()).is_empty();
                let vars = self
                    .vars
                    .iter()
                    .filter(|(_, value)| is_known(value))
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect();
                let known = Known(Map::from_iter([
                    ("vars".into(), Value::Object(vars)),
                    ("matrix".into(), self.plan.matrix.clone()),
                ]));
                expression
                    .evaluate(&known)
                    .map_err(|_| format!("`{template}` is an expression that depends on the run"))
            }
            Template::Reference { name, path } => {
                let cannot = || format!("`{template}` cannot be followed there");
                let hops = paths::hops(path, |own| self.resolve(own, part, holes))
                    .ok()
                    .filter(|own| is_singular(own))
                    .ok_or_else(cannot)?;
                let value = match (self.binding(name, part), name.as_str()) {
                    (Some(Binding::Output(call, start, step)), _) => {
                        let is_text = is_text(self.plan.steps[step].skill.spec().output(), &hops);
                        return Ok(holes.marker(Hole::Field(call, [start, hops].concat(), is_text)).into());
                    }
                    (Some(Binding::Value(value)), _) => value,
                    (None, "vars") => self.vars.clone().into(),
                    (None, "matrix") => self.plan.matrix.clone(),
                    (None, "run" | "random") => return Ok(holes.marker(Hole::Fresh(format!("{name}{path}"))).into()),
                    _ => return Err(cannot()),
                };
                select(value, &hops, holes).ok_or_else(cannot)
            }
        }
    }

    /// A round of a group also reads the names around the group.
    fn binding(&self, name: &str, part: usize) -> Option<Binding> {
        self.bindings.get(&(part, name.to_owned())).cloned().or_else(|| {
            let (group, round) = self
                .plan
                .groups
                .iter()
                .find_map(|group| Some((group, group.rounds.iter().position(|own| *own == part)?)))?;
            if name == "round" && group.gives_round {
                Some(Binding::Value((round + 1).into()))
            } else {
                self.binding(name, group.outer)
            }
        })
    }

    /// A text of the configuration. If `name` is given, the text is a credential, and is not written out even if it is plain.
    pub fn configured(&self, written: &Value, name: Option<&str>, holes: &mut Holes) -> Result<String, String> {
        let text = written
            .as_str()
            .filter(|own| !own.contains("request."))
            .ok_or("one of its headers is computed from the request")?;
        let marked = ENVIRONMENT.replace_all(text, |found: &regex::Captures| match environment_variable(&found[2]) {
            _ if !found[1].is_empty() => found[0].to_owned(),
            Some(value) if name.is_none() && !self.secrets.has(&value) => Template::escape(&value),
            _ => holes.marker(Hole::Input(found[2].to_owned())),
        });
        let text = self.text(&Template::parse(&marked)?, 0, holes)?;
        Ok(match name {
            Some(name) if holes.within(&text).is_empty() => {
                Holes::as_text(&holes.marker(Hole::Input(identifier(name, "secret"))))
            }
            _ => text,
        })
    }

    /// Gives the same project and secrets another plan, such as the plan of a login.
    pub fn for_plan(&self, plan: &'v ValidPlan, holes: &mut Holes) -> Result<Self, String> {
        Self::new(plan, self.project, self.secrets, holes)
    }
}

/// Follows a path into a value. It can go on inside a hole that is a field of a response.
fn select(value: Value, hops: &[Hop], holes: &mut Holes) -> Option<Value> {
    let Some((first, rest)) = hops.split_first() else { return Some(value) };
    if let Some(Hole::Field(call, start, _)) =
        value.as_str().and_then(|own| holes.whole(own)).map(|at| holes.0[at].clone())
    {
        return Some(holes.marker(Hole::Field(call, [&start, hops].concat(), None)).into());
    }
    let inner = match first {
        Hop::Name(name) => value.get(name),
        Hop::Index(at) => value.get(usize::try_from(*at).ok()?),
        _ => None,
    };
    select(inner?.clone(), rest, holes)
}
