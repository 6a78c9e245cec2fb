//! Invalid inputs for a skill that is a Rust function. Its types would refuse such a value, so the function is called with
//! a valid placeholder, and the plan's value takes the placeholder's place in the request.

use serde_json::{Map, Value, json};
use url::form_urlencoded;

use crate::formats::FORM;
use crate::{Context, JsonType, Request, Shape, SkillSpec, folded, plain};

/// How deep a placeholder's required fields are filled in. It ends the recursion of a type that holds itself.
const PLACEHOLDER_DEPTH: usize = 8;

pub(crate) struct Swap {
    name: String,
    /// What the function was given. It is `None` for an input that the function does not have.
    placeholder: Option<Value>,
    /// What the plan wants sent. It is `None` for an input that is left out.
    value: Option<Value>,
}

impl Swap {
    /// Puts placeholders into `inputs`, and has the call's requests undo that.
    pub fn prepare(cx: &Context, spec: &SkillSpec, inputs: &mut Map<String, Value>) {
        let swap = |name: &String| {
            let input = spec.input(name);
            if input.is_some_and(|input| inputs.get(name).is_some_and(|value| is_taken(input.shape, value))) {
                return None;
            }
            let (value, placeholder) = (inputs.shift_remove(name), input.map(|input| placeholder(input.shape, 0)));
            inputs.extend(placeholder.clone().map(|own| (name.clone(), own)));
            Some(Self { name: name.clone(), placeholder, value })
        };
        cx.swaps.get_or_init(|| cx.terms.invalid.iter().filter_map(swap).collect());
    }

    pub fn apply(&self, request: &mut Request) -> Result<(), String> {
        if let Ok(mut body @ Value::Object(_)) = serde_json::from_slice(&request.body) {
            if self.in_json(&mut body) {
                request.body = body.to_string().into_bytes();
                return Ok(());
            }
        } else if is_a_form(request)
            && let Some(form) = self.in_pairs(&request.body)
        {
            request.body = form.into_bytes();
            return Ok(());
        }
        let query = self.in_pairs(request.url.query().unwrap_or_default().as_bytes()).ok_or_else(|| {
            format!(
                "the Rust function cannot take this `{}`, and sends no field or parameter of that name; \
                 give the whole body as `raw_body`, or declare the request in skillflow.toml",
                self.name
            )
        })?;
        request.url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Ok(())
    }

    fn is_placeholder(&self, name: &str, text: &str) -> bool {
        let is_it = |own: &Value| own.is_object() || own.is_array() || plain(own) == text;
        folded(name) == folded(&self.name) && self.placeholder.as_ref().is_some_and(is_it)
    }

    /// Says whether the value has found its place.
    fn in_json(&self, body: &mut Value) -> bool {
        let Value::Object(fields) = body else { return false };
        let found = fields.iter().find(|(name, value)| self.is_placeholder(name, &plain(value))).map(|(name, _)| name);
        let Some(name) = found.or(self.placeholder.is_none().then_some(&self.name)).cloned() else {
            return fields.values_mut().any(|inner| self.in_json(inner));
        };
        match &self.value {
            Some(value) => fields.insert(name, value.clone()),
            None => fields.shift_remove(&name),
        };
        true
    }

    /// Makes the swap in a query or a form, and gives the new text.
    fn in_pairs(&self, encoded: &[u8]) -> Option<String> {
        let (found, others): (Vec<_>, Vec<_>) =
            form_urlencoded::parse(encoded).partition(|(name, text)| self.is_placeholder(name, text));
        let name = found.first().map(|(name, _)| &**name).or(self.placeholder.is_none().then_some(&*self.name))?;
        let own = self.value.iter().filter(|value| !value.is_null()).map(|value| (name, plain(value)));
        Some(form_urlencoded::Serializer::new(String::new()).extend_pairs(others).extend_pairs(own).finish())
    }
}

fn is_a_form(request: &Request) -> bool {
    request.headers.get("content-type").is_some_and(|own| own.as_bytes().starts_with(FORM.as_bytes()))
}

/// Whether the function's type surely takes the value and passes it on unchanged.
fn is_taken(shape: Shape, value: &Value) -> bool {
    let choices = shape.choices();
    let bound = |key, otherwise: i32| shape.keyword(key).and_then(Value::as_i64).unwrap_or(otherwise.into());
    let fits = match value.as_i64() {
        Some(number) => {
            shape.may_be(JsonType::Integer)
                && (bound("minimum", i32::MIN)..=bound("maximum", i32::MAX)).contains(&number)
        }
        None => value.is_string() && shape.may_be(JsonType::String) && shape.keyword("format").is_none(),
    };
    fits && (choices.is_empty() || choices.iter().any(|choice| choice.value == value))
}

fn placeholder(shape: Shape, depth: usize) -> Value {
    let kind = shape.types().into_iter().find(|kind| *kind != JsonType::Null);
    match (shape.choices().first(), kind, shape.keyword("format").and_then(Value::as_str)) {
        (Some(choice), ..) => choice.value.clone(),
        (_, Some(JsonType::Integer), _) => json!(1),
        (_, Some(JsonType::Number), _) => json!(1.5),
        (_, Some(JsonType::Boolean), _) => json!(true),
        (_, Some(JsonType::Array), _) => json!([]),
        (_, Some(JsonType::Object), _) => {
            let required = shape.fields().into_iter().filter(|field| field.required && depth < PLACEHOLDER_DEPTH);
            required.map(|field| (field.name, placeholder(field.shape, depth + 1))).collect()
        }
        (.., Some("uuid")) => json!("00000000-0000-4000-8000-000000000000"),
        (.., Some("date")) => json!("2000-01-01"),
        (.., Some("date-time")) => json!("2000-01-01T00:00:00Z"),
        _ => json!("placeholder"),
    }
}
