//! What is known about a value before the run.

use std::sync::LazyLock;

use serde_json::{Value, json};
use skillflow_registry::{JsonType, Shape};

use crate::diagnostic::suggest;
use crate::value::path::{Hop, item_at};
use crate::{Path, Probe, Question};

static SCHEMAS: LazyLock<Value> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    json!({
        "boolean": {"type": "boolean"},
        "integer": {"type": "integer"},
        "number": {"type": "number"},
        "string": text,
        "ordered": {"type": ["number", "string"]},
        "scalar": {"type": ["string", "number", "boolean"]},
        "count": {"type": "integer", "minimum": 0},
        "headers": {"type": "object", "additionalProperties": text},
        "run": {"type": "object", "properties": {"id": text, "now": text}},
        "type": {"type": "string", "enum": JsonType::ALL.map(JsonType::name)},
    })
});

#[derive(Clone, Debug)]
pub(super) enum Kind<'a> {
    Shape(Shape<'a>),
    /// A literal or a fixed variable.
    Value(Value),
    /// Each of these in turn: the items of a fixed `for_each`.
    Each(Vec<Value>),
    List(Box<Kind<'a>>),
    /// A sub-plan's inputs or outputs.
    Fields(Vec<(&'a str, Kind<'a>)>),
}

/// Why a path leads nowhere.
pub(super) struct DeadEnd {
    pub problem: String,
    pub help: String,
}

impl<'a> Kind<'a> {
    pub const ANY: Self = Self::Shape(Shape::ANY);

    /// One of [`SCHEMAS`].
    pub fn named(name: &str) -> Self {
        Self::Shape(Shape::new(&SCHEMAS[name]))
    }

    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn shape(&self) -> Shape<'a> {
        if let Self::Shape(shape) = self { *shape } else { Shape::ANY }
    }

    /// Empty when it may have any.
    pub fn types(&self) -> Vec<JsonType> {
        match self {
            Self::Shape(shape) => shape.types(),
            Self::Value(value) => vec![JsonType::of(value)],
            Self::Each(values) => {
                JsonType::ALL.into_iter().filter(|kind| values.iter().any(|one| JsonType::of(one) == *kind)).collect()
            }
            Self::List(_) => vec![JsonType::Array],
            Self::Fields(_) => vec![JsonType::Object],
        }
    }

    /// Whether every value of it, null aside, passes `test`.
    pub fn is(&self, test: impl Fn(JsonType) -> bool) -> bool {
        let types: Vec<_> = self.types().into_iter().filter(|kind| *kind != JsonType::Null).collect();
        !types.is_empty() && types.into_iter().all(test)
    }

    pub fn may_be(&self, wanted: &[JsonType]) -> bool {
        let types = self.types();
        types.is_empty() || types.iter().any(|own| wanted.iter().any(|one| one.overlaps(*own)))
    }

    /// "an integer or null".
    pub fn describe(&self) -> String {
        self.types().into_iter().map(JsonType::with_article).collect::<Vec<_>>().join(" or ")
    }

    pub fn field_names(&self) -> Vec<&str> {
        match self {
            Self::Value(Value::Object(fields)) => fields.keys().map(String::as_str).collect(),
            Self::Each(values) => values[0].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect(),
            Self::Fields(fields) => fields.iter().map(|(name, _)| *name).collect(),
            _ => self.shape().fields().iter().map(|field| field.name).collect(),
        }
    }

    pub fn member(&self, name: &str) -> Result<Self, DeadEnd> {
        let member = match self {
            Self::Shape(shape) => shape.member(name).map(Self::Shape),
            Self::Value(value) => value.get(name).cloned().map(Self::Value),
            Self::Each(values) => {
                let members: Vec<_> = values.iter().filter_map(|value| value.get(name).cloned()).collect();
                (!members.is_empty()).then_some(Self::Each(members))
            }
            Self::List(_) => None,
            Self::Fields(fields) => fields.iter().find(|(own, _)| *own == name).map(|(_, kind)| kind.clone()),
        };
        member.ok_or_else(|| {
            let help = match self.item() {
                _ if self.may_be(&[JsonType::Object]) => suggest(name, &self.field_names()),
                Some(_) => format!("it is a list; write `[0].{name}` for its first item or `[*].{name}` for all"),
                None => format!("it is {}, which has no fields", self.describe()),
            };
            DeadEnd { problem: format!("has no field `{name}`"), help }
        })
    }

    /// `None` when it is no list.
    pub fn item(&self) -> Option<Self> {
        match self {
            Self::Shape(shape) => shape.item().map(Self::Shape),
            Self::Value(_) | Self::Each(_) => self.may_be(&[JsonType::Array]).then_some(Self::ANY),
            Self::List(item) => Some((**item).clone()),
            Self::Fields(_) => None,
        }
    }

    pub fn follow(&self, path: &Path) -> Result<Self, DeadEnd> {
        self.follow_with(path, &mut |_, _| {})
    }

    /// Also hands `compared` each comparison in the path's filters, with what is known of the field that it looks at.
    pub fn follow_with(&self, path: &Path, compared: &mut dyn FnMut(Probe, Self)) -> Result<Self, DeadEnd> {
        let no_list = |kind: &Self| DeadEnd {
            problem: format!("has {} where the path expects a list with that item", kind.describe()),
            help: "change or remove the part in square brackets".into(),
        };
        let mut kind = self.clone();
        for (depth, hop) in path.hops().enumerate() {
            kind = match (hop, &kind) {
                (Hop::Name(name), _) if depth == 0 => kind.member(name)?,
                (Hop::Name(name), _) => kind.member(name).map_err(|inner| DeadEnd {
                    problem: format!("{} in `{}`", inner.problem, path.to_string().trim_start_matches('.')),
                    ..inner
                })?,
                (Hop::Index(index), Self::Value(Value::Array(items))) => {
                    Self::Value(item_at(items, index).ok_or_else(|| no_list(&kind))?.clone())
                }
                (Hop::Index(_), _) => kind.item().ok_or_else(|| no_list(&kind))?,
                (Hop::Children { .. } | Hop::Chosen | Hop::Untraceable, _) if kind.is(JsonType::is_scalar) => {
                    return Err(no_list(&kind));
                }
                (Hop::Children { probes }, _) => {
                    let child = kind.item().unwrap_or(Self::ANY);
                    for probe in probes.into_iter().filter(|probe| probe.question != Question::IsThere) {
                        let field = child.follow(&probe.field)?;
                        compared(probe, field);
                    }
                    child
                }
                (Hop::Chosen | Hop::Untraceable, _) => Self::ANY,
            };
        }
        Ok(if path.is_singular() { kind } else { kind.list() })
    }
}
