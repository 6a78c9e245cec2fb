//! `call`: one step, from a skill's name and the `NAME=VALUE` words of the command line.

use serde_json::{Map, Value, json};
use skillflow_registry::{JsonType, Shape, SkillSpec};
use skillflow_validator::{Invalid, Purpose, Template, ValidPlan};

use crate::Project;

/// The `outputs_as` of the call's step.
pub const CALL_OUTPUT: &str = "output";

impl Project {
    pub fn validate_call(
        &self,
        skill: &str,
        inputs: &[(&str, &str)],
        identity: Option<&str>,
    ) -> Result<ValidPlan, Invalid> {
        let (spec, mut given) = (self.validator().catalogue.spec(skill), Value::from(Map::new()));
        for (name, text) in inputs {
            let (path, shape) = place_of(spec, name);
            put(&mut given, &path, typed(text, shape));
        }
        let step = json!({"skill": skill, "inputs": given, "as": identity, "outputs_as": CALL_OUTPUT});
        self.validator().validate_call(Purpose::Call, "", &json!({"plan": [step]}), &())
    }
}

/// `data.title` is a field of the input `data`, unless an input has that very name.
fn place_of<'n, 's>(spec: Option<&'s SkillSpec>, name: &'n str) -> (Vec<&'n str>, Shape<'s>) {
    let input = |name| spec.and_then(|spec| spec.input(name)).map(|input| input.shape);
    let path: Vec<_> = name.split('.').collect();
    match (input(name), input(path[0])) {
        (None, Some(outer)) => {
            let inner = path[1..].iter().try_fold(outer, |shape, name| shape.member(name));
            (path, inner.unwrap_or(Shape::ANY))
        }
        (whole, _) => (vec![name], whole.unwrap_or(Shape::ANY)),
    }
}

fn put(holder: &mut Value, path: &[&str], value: Value) {
    let Some((name, rest)) = path.split_first() else { return *holder = value };
    if !holder.is_object() {
        *holder = Map::new().into();
    }
    put(&mut holder[*name], rest, value);
}

/// A word stays text where the input takes text, so that `007` keeps its zeros. Otherwise it is read as JSON.
fn typed(text: &str, shape: Shape) -> Value {
    let types = shape.types();
    let is_meant = |value: &Value| {
        !types.contains(&JsonType::String) || !JsonType::of(value).is_scalar() && types.contains(&JsonType::of(value))
    };
    let is_a_reference = ["$vars.", "$random.", "$run."].iter().any(|start| text.starts_with(start));
    match text.parse().ok().filter(is_meant) {
        Some(value) => escaped(value),
        None if is_a_reference => text.into(),
        None => escaped(text.into()),
    }
}

fn escaped(value: Value) -> Value {
    match value {
        Value::String(text) => Template::escape(&text).into(),
        Value::Array(items) => items.into_iter().map(escaped).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, escaped(field))).collect(),
        other => other,
    }
}
