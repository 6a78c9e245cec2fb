//! Whether what a place gets is what it wants: type, enum value, range and entity.

use std::fmt::Display;

use serde_json::Value;
use skillflow_registry::{JsonType, SkillSpec};

use super::Checker;
use super::kind::Kind;
use super::values::Want;
use crate::diagnostic::{Place, either, suggest};
use crate::{Code, Path, compare_numbers, difference, plain};

pub(super) const OUT_OF_RANGE: &str = "use a value in range, or expect the refusal with `expect_error`";

impl<'a> Checker<'a> {
    /// Where an object is given for a scalar, extends `path` to the one field with the wanted entity or name.
    pub(super) fn pick(
        &mut self,
        kind: Kind<'a>,
        name: &str,
        path: &mut Path,
        place: &Place,
        want: &Want<'a>,
    ) -> Option<Kind<'a>> {
        // Many documents list properties and leave out the type.
        let is_an_object =
            kind.is(|one| one == JsonType::Object) || kind.types().is_empty() && !kind.field_names().is_empty();
        if !is_an_object || want.may_misfit || !want.kind.is(JsonType::is_scalar) {
            return Some(kind);
        }
        let (wanted, sources) = (want.kind.shape(), kind.shape().sources());
        let same_entity = sources.iter().filter(|source| Some(source.entity) == wanted.entity() && !source.is_listed());
        let mut fitting: Vec<_> = same_entity.map(|source| source.path.clone()).collect();
        let fields = || kind.field_names().into_iter().map(|field| vec![field]);
        if fitting.is_empty() {
            fitting.extend(fields().filter(|field| field[0] == want.name || wanted.aliases().contains(&field[0])));
        }
        let extended = |path: &Path, names: &[&str]| names.iter().fold(path.clone(), |path, name| path.join(name));
        if let [only] = &fitting[..] {
            *path = extended(path, only);
            return kind.follow(&Path::of(only)).ok().or(Some(Kind::ANY));
        }
        let needed = wanted.entity().map_or(want.kind.describe(), |entity| format!("of the entity {entity}"));
        let (code, holds, help) = match (fitting.is_empty(), wanted.entity()) {
            (true, Some(entity)) => (Code::WrongEntity, "none", self.producers_hint(entity)),
            (none, _) => {
                let fields = if none { fields().collect() } else { fitting };
                let spelt: Vec<_> = fields.iter().map(|field| format!("${name}{}", extended(path, field))).collect();
                (
                    Code::WrongType,
                    if none { "no field of that name" } else { "several" },
                    format!("name one field: {}", either(&spelt)),
                )
            }
        };
        let message = format!("`{}` is {needed}, and `${name}{path}` is an object that holds {holds}", want.name);
        self.findings.add(code, place, message, help);
        None
    }

    /// Notes the first way in which `subject`, of the kind `found`, is not what is wanted.
    pub(super) fn fit(&mut self, found: &Kind<'a>, subject: impl Display, place: &Place, want: &Want<'a>) -> bool {
        if want.may_misfit {
            return true;
        }
        let Some((code, fault, help)) = self.misfit(found, &want.kind) else { return true };
        self.findings.add(
            code,
            place,
            format!("`{}` {}, and {subject} {}", want.name, fault.wanted, fault.found),
            help,
        );
        false
    }

    fn misfit(&self, found: &Kind<'a>, wanted: &Kind<'a>) -> Option<(Code, Fault, String)> {
        if let Kind::Each(values) = found {
            return values.iter().find_map(|value| self.misfit(&Kind::Value(value.clone()), wanted));
        }
        let fault = |wanted: String, found: String| Fault { wanted, found };
        if let (Some(need), Some(have)) = (wanted.shape().entity(), found.shape().entity())
            && wanted.shape().refuses_entity_of(found.shape())
        {
            let fault = fault(format!("is of the entity {need}"), format!("is of {have}"));
            return Some((Code::WrongEntity, fault, self.producers_hint(need)));
        }
        if !types_meet(found, wanted) {
            let fault = fault(format!("is {}", wanted.describe()), format!("is {}", found.describe()));
            return Some((Code::WrongType, fault, type_hint(found, wanted)));
        }
        let choices: Vec<_> = wanted.shape().choices().iter().map(|choice| choice.value).collect();
        let offered = match found {
            _ if choices.is_empty() => Vec::new(),
            Kind::Value(value) => vec![value],
            _ => found.shape().choices().iter().map(|choice| choice.value).collect(),
        };
        let allowed =
            |value: &&Value| value.is_null() || choices.iter().any(|choice| difference(value, choice).is_none());
        if !offered.is_empty() && !offered.iter().any(allowed) {
            let names: Vec<_> = choices.into_iter().map(plain).collect();
            let fault = fault(format!("is one of {}", either(&names)), "is not".into());
            return Some((Code::WrongEnumValue, fault, suggest(&plain(offered[0]), &names)));
        }
        match (found, wanted.item()) {
            (Kind::Value(Value::Number(number)), _) => {
                [("minimum", "least"), ("maximum", "most")].into_iter().find_map(|(key, word)| {
                    let bound = wanted.shape().keyword(key)?.as_number()?;
                    let order = compare_numbers(number, bound)?;
                    let fault = fault(format!("is at {word} {bound}"), "is not".into());
                    (order.is_ne() && order.is_lt() == (key == "minimum"))
                        .then(|| (Code::BadValue, fault, OUT_OF_RANGE.into()))
                })
            }
            (Kind::Value(Value::Array(items)), Some(item)) => {
                items.iter().find_map(|one| self.misfit(&Kind::Value(one.clone()), &item)).map(Fault::in_items)
            }
            (Kind::List(inner), Some(item)) => self.misfit(inner, &item).map(Fault::in_items),
            _ => None,
        }
    }

    pub(super) fn producers_hint(&self, entity: &str) -> String {
        let catalogue = &self.validator.catalogue;
        let source = |spec: &&SkillSpec| {
            format!("{}{}", catalogue.canonical_name(spec), Path::of(&spec.path_to(entity).unwrap_or_default()))
        };
        let producers: Vec<_> = catalogue.producers(entity).iter().map(source).collect();
        if producers.is_empty() {
            return format!("no skill produces {entity}; give it as a value or a variable");
        }
        format!("{entity} comes from {}", either(&producers))
    }
}

struct Fault {
    wanted: String,
    found: String,
}

impl Fault {
    fn in_items((code, fault, help): (Code, Self, String)) -> (Code, Self, String) {
        let (wanted, found) =
            (format!("is a list where each item {}", fault.wanted), format!("has one that {}", fault.found));
        (code, Self { wanted, found }, help)
    }
}

fn types_meet(found: &Kind, wanted: &Kind) -> bool {
    let (mut have, need) = (found.types(), wanted.types());
    if let Kind::Value(value) = found {
        return need.is_empty() || need.iter().any(|one| one.includes(JsonType::of(value)));
    }
    // That both may be null does not make them alike.
    have.retain(|one| *one != JsonType::Null);
    have.is_empty() || wanted.may_be(&have)
}

fn type_hint(found: &Kind, wanted: &Kind) -> String {
    match found {
        Kind::Value(Value::String(text))
            if serde_json::from_str(text).is_ok_and(|value| types_meet(&Kind::Value(value), wanted)) =>
        {
            "give it as that type, with no quotes".into()
        }
        Kind::Value(Value::Number(_) | Value::Bool(_)) if wanted.may_be(&[JsonType::String]) => {
            "put it in quotes".into()
        }
        Kind::List(_) => {
            "a path with a filter, a slice or `*` always gives a list, and so does a step with `for_each` or in a group"
                .into()
        }
        _ => format!("give {}", wanted.describe()),
    }
}
