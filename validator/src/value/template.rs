//! A plan's value with references in it.

use std::fmt;

use serde_json::{Number, Value, json};

use super::expression::Expression;
use super::path::Path;

/// The names that no step's output may take.
pub const RESERVED_NAMES: [&str; 4] = ["vars", "run", "item", "matrix"];

/// Inside a group, the number of the round. An output may take this name.
pub const ROUND: &str = "round";

/// The values that references read: outputs, `vars`, `run` and `item`.
pub trait Scope {
    /// The error says why the name has no value.
    fn get(&self, name: &str) -> Result<&Value, String>;

    /// Writes a number as the service or the plan wrote it. The error says why that is not known.
    fn spell(&self, number: &Number) -> Result<String, String> {
        Ok(number.to_string())
    }
}

#[derive(Clone, Debug)]
pub enum Template {
    Literal(Value),
    Reference {
        name: String,
        path: Path,
    },
    /// Literal text and references, joined.
    Text(Vec<Template>),
    Expr(Expression),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
}

impl Template {
    /// Reads one string of a plan.
    pub fn parse(text: &str) -> Result<Self, String> {
        if !text.contains('$') {
            return Ok(Self::Literal(text.into()));
        }
        if let Some((name, tail)) = text.strip_prefix('$').and_then(split_name) {
            return Ok(Self::Reference { name: name.to_owned(), path: Path::parse(tail)? });
        }
        let mut pieces = Vec::new();
        let (mut plain, mut rest) = match text.strip_prefix("$$") {
            Some(rest) => ("$".to_owned(), rest),
            None => (String::new(), text),
        };
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                plain.extend([before, "${"]);
                rest = after;
                continue;
            }
            let end =
                super::outside_quotes(after).find(|(_, letter)| *letter == '}').ok_or("`${` has no closing `}`")?.0;
            let (name, tail) =
                split_name(&after[..end]).ok_or("`${…}` holds a name and a path, as in `${order.id}`")?;
            pieces.push(Self::Literal((std::mem::take(&mut plain) + before).into()));
            pieces.push(Self::Reference { name: name.to_owned(), path: Path::parse(tail)? });
            rest = &after[end + 1..];
        }
        let last = Self::Literal((plain + rest).into());
        if pieces.is_empty() {
            return Ok(last);
        }
        pieces.push(last);
        pieces.retain(|piece| !matches!(piece, Self::Literal(text) if text == ""));
        pieces.shrink_to_fit();
        Ok(Self::Text(pieces))
    }

    /// Reads any value written as in a plan, with no check of what it references.
    pub fn of(value: &Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Self::parse(text),
            Value::Object(fields) => match fields.get("$expr") {
                Some(Value::String(source)) if fields.len() == 1 => Expression::parse(source).map(Self::Expr),
                Some(_) => Err("`$expr` stands alone, and holds text".into()),
                None => {
                    let field = |(name, field): (&String, _)| Ok((name.clone(), Self::of(field)?));
                    fields.iter().map(field).collect::<Result<_, String>>().map(Self::Object)
                }
            },
            Value::Array(items) => items.iter().map(Self::of).collect::<Result<_, _>>().map(Self::List),
            scalar => Ok(Self::Literal(scalar.clone())),
        }
    }

    /// How to write `text` in a plan so that it is sent as it is.
    pub fn escape(text: &str) -> String {
        let escaped = text.replace("${", "$${");
        let looks_special = text.starts_with("$$") || text.strip_prefix('$').and_then(split_name).is_some();
        if looks_special { format!("${escaped}") } else { escaped }
    }

    /// What is resolved is never expanded again.
    pub fn resolve(&self, scope: &dyn Scope) -> Result<Value, String> {
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::Reference { name, path } => {
                self.exact(path.bind(scope)?.select(scope.get(name)?).ok_or_else(|| format!("`{self}` is missing"))?)
            }
            Self::Expr(expression) => self.exact(expression.evaluate(scope)?),
            Self::List(items) => items.iter().map(|item| item.resolve(scope)).collect(),
            Self::Object(fields) => {
                fields.iter().map(|(name, field)| Ok((name.clone(), field.resolve(scope)?))).collect()
            }
            Self::Text(pieces) => {
                let text = |piece: &Self| match piece.resolve(scope)? {
                    Value::String(text) => Ok(text),
                    Value::Number(number) => scope.spell(&number),
                    Value::Bool(flag) => Ok(flag.to_string()),
                    other => Err(format!(
                        "`{piece}` is {}, which cannot stand in text",
                        skillflow_registry::JsonType::of(&other).with_article()
                    )),
                };
                pieces.iter().map(text).collect::<Result<String, _>>().map(Value::from)
            }
        }
    }

    /// The references and expressions in it, with the references inside their paths.
    pub fn computed_parts(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Reference { path, .. } => std::iter::once(self).chain(path.references()).collect(),
            Self::Expr(_) => vec![self],
            Self::Text(parts) | Self::List(parts) => parts.iter().flat_map(Self::computed_parts).collect(),
            Self::Object(fields) => fields.iter().flat_map(|(_, field)| field.computed_parts()).collect(),
        }
    }

    /// Each name that it reads, with the first field that it selects there.
    pub fn reads(&self) -> Vec<(&str, Option<&str>)> {
        let mut reads = Vec::new();
        for part in self.computed_parts() {
            match part {
                Self::Reference { name, path } => reads.push((name.as_str(), path.first_name())),
                Self::Expr(expression) => reads.extend(
                    expression.reads().iter().map(|chain| (chain[0].as_str(), chain.get(1).map(String::as_str))),
                ),
                _ => {}
            }
        }
        reads
    }

    fn exact(&self, value: Value) -> Result<Value, String> {
        // Only such a number differs from itself.
        match super::compare::difference(&value, &value) {
            Some(_) => Err(format!("`{self}` holds a number past 64 bits, which has lost digits")),
            None => Ok(value),
        }
    }

    /// The value as a plan would write it, for display.
    pub fn written(&self) -> Value {
        match self {
            Self::Literal(value) => value.clone(),
            Self::Reference { .. } | Self::Text(_) => self.to_string().into(),
            Self::Expr(expression) => json!({"$expr": expression.source()}),
            Self::List(items) => items.iter().map(Self::written).collect(),
            Self::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), field.written())).collect(),
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference { name, path } => write!(f, "${name}{path}"),
            Self::Expr(expression) => f.write_str(expression.source()),
            Self::Text(pieces) => pieces.iter().try_for_each(|piece| match piece {
                Self::Reference { name, path } => write!(f, "${{{name}{path}}}"),
                plain => f.write_str(plain.written().as_str().unwrap_or_default()),
            }),
            other => other.written().fmt(f),
        }
    }
}

pub(crate) fn has_reference(text: &str) -> bool {
    matches!(Template::parse(text), Ok(Template::Reference { .. } | Template::Text(_)))
}

/// Whether a reference can start with `$name`.
pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(is_name_letter)
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A name and its tail, where the text is meant as a reference: `$USD 5` is not.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, tail) = text.split_at(text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len()));
    (is_name(name) && (tail.is_empty() || tail.trim_start().starts_with(['.', '[']))).then_some((name, tail))
}
