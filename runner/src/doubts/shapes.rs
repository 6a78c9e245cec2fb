//! An assert that holds only because the value has another shape than the assert takes for granted.

use serde_json::Value;
use skillflow_registry::{JsonType, is_in};
use skillflow_validator::{Expression, Of, Op, Scope};

use super::{Doubt, Held, values_at};
use crate::bus::View;
use crate::operators::type_of;
use crate::step_result::Source;

const ONE_ELEMENT: &str = "this is one XML element, so its size is the number of its fields; count its children by their name, \
    or declare it as an array in the skill's `output`";
/// The keywords of JSON Schema that only apply to values of one type.
const KEYWORDS: [(JsonType, &str); 4] = [
    (JsonType::Object, "properties required additionalProperties minProperties maxProperties"),
    (JsonType::Array, "items prefixItems contains minItems maxItems uniqueItems"),
    (JsonType::String, "pattern format minLength maxLength"),
    (JsonType::Number, "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
];

pub(super) fn of_check(held: &Held) -> Doubt {
    let (actual, expected) = held.actual.zip(held.expected)?;
    let is_an_element = || actual.is_object() && held.sources[0].answer.text_behind_output().is_some();
    match held.check.op {
        Op::Schema => passed_by(expected, &[actual], true),
        Op::Length if held.check.of == Of::Output && is_an_element() => Some(ONE_ELEMENT.into()),
        _ => None,
    }
}

pub(super) fn of_expression(expression: &Expression, sources: &[Source], bus: &View) -> Doubt {
    let is_from_xml = |chain: &&Vec<String>| {
        sources.iter().any(|source| {
            source.answer.text_behind_output().is_some() && bus.get(&chain[0]) == Ok(&*source.answer.output)
        })
    };
    let mut counted = expression.claims().counted_lists.iter().filter(is_from_xml);
    counted.any(|chain| values_at(chain, bus).iter().any(Value::is_object)).then(|| ONE_ELEMENT.into())
}

/// A keyword only applies to values of its own type, and `properties` only to the fields that are there. `values` are all those
/// that this part of the schema is about. An inner object may well be empty, where all its fields are optional.
fn passed_by(schema: &Value, values: &[&Value], is_outermost: bool) -> Doubt {
    let keywords = schema.as_object()?;
    let typed = keywords.keys().filter_map(|key| Some((key, KEYWORDS.iter().find(|(_, own)| is_in(own, key))?.0)));
    let (applying, idle): (Vec<_>, Vec<_>) =
        typed.partition(|(_, kind)| values.iter().any(|value| kind.includes(JsonType::of(value))));
    if let (Some((keyword, _)), Some(value), true) =
        (idle.first(), values.first(), applying.is_empty() && !keywords.contains_key("type"))
    {
        return Some(format!(
            "a value is {}, to which `{keyword}` does not apply; give that part of the schema a `type`",
            type_of(value)
        ));
    }
    let items: Vec<_> = values.iter().filter_map(|value| value.as_array()).flatten().collect();
    let of_fields = || {
        let names = schema["properties"].as_object().filter(|names| !names.is_empty())?;
        let fields = |name: &String| Vec::from_iter(values.iter().filter_map(|value| value.get(name)));
        let has_others = values.iter().filter_map(|value| value.as_object()).any(|own| is_outermost || !own.is_empty());
        if has_others && schema["additionalProperties"] != false && names.keys().all(|name| fields(name).is_empty()) {
            let fix = "correct the names or the `field`, or list them in `required`";
            return Some(format!(
                "a value has none of the schema's `properties`, such as `{}`, so they check nothing; {fix}",
                names.keys().next()?
            ));
        }
        names.iter().find_map(|(name, inner)| passed_by(inner, &fields(name), false))
    };
    passed_by(&schema["items"], &items, false).or_else(of_fields)
}
