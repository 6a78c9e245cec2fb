//! Reads what fits and passes over the rest: for the keys that never change a run, and for documents that are not plans yet.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::{Assert, Plan, Source, Sources, Step};

/// A value of another type counts as left out.
pub(crate) fn or_none<'de, D: Deserializer<'de>, T: DeserializeOwned>(value: D) -> Result<Option<T>, D::Error> {
    Ok(T::deserialize(Value::deserialize(value)?).ok())
}

/// The texts in a list.
pub(crate) fn texts<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    Ok(items(&Value::deserialize(value)?).filter_map(Value::as_str).map(str::to_owned).collect())
}

/// The sources that are well formed.
pub(crate) fn sources<'de, D: Deserializer<'de>>(value: D) -> Result<Sources, D::Error> {
    let written = Value::deserialize(value)?;
    let entries = written.as_object().into_iter().flatten();
    Ok(entries.filter_map(|(key, source)| Some((key.clone(), Source::deserialize(source).ok()?))).collect())
}

impl Plan {
    /// As much of a document as has the shape of a plan, with every step and assert in its place. This is for looking
    /// at a draft or a broken file. Never run or save the result, because it may lack a check that the document has.
    pub fn salvage(document: &Value) -> Self {
        Self::deserialize(document).unwrap_or_else(|_| Self {
            steps: items(&document["plan"]).map(step).collect(),
            asserts: items(&document["asserts"]).map(assert).collect(),
            finally: items(&document["finally"]).map(step).collect(),
            ..fitting_keys(document, json!({"plan": []}))
        })
    }
}

fn step(written: &Value) -> Step {
    Step {
        steps: items(&written["steps"]).map(step).collect(),
        asserts: items(&written["asserts"]).map(assert).collect(),
        finally: items(&written["finally"]).map(step).collect(),
        ..fitting_keys(written, json!({}))
    }
}

fn assert(written: &Value) -> Assert {
    fitting_keys(written, json!({}))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Tries each key of `written` on its own. `least` is the smallest object that is a `T`.
fn fitting_keys<T: DeserializeOwned + Default>(written: &Value, least: Value) -> T {
    let with = |entries: Map<String, Value>| {
        let mut object = least.clone();
        entries.into_iter().for_each(|(key, value)| object[key] = value);
        T::deserialize(object).ok()
    };
    let mut entries = written.as_object().cloned().unwrap_or_default();
    entries.retain(|key, value| with(Map::from_iter([(key.clone(), value.clone())])).is_some());
    with(entries).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_values_in_the_keys_for_readers_do_not_stop_a_plan_from_opening() {
        for odd in [json!(7), json!("high"), json!([1, {}]), json!({"a": [null]}), json!(true), json!(null)] {
            let document = json!({
                "$schema": odd, "name": odd, "intent": odd, "assumes": odd, "completeness": odd, "confidence": odd,
                "imported": odd,
                "plan": [{"skill": "a", "sources": odd}],
                "asserts": [{"step": "a", "sources": {"expected": odd, "op": {"source": odd, "quote": odd}}}],
            });
            assert_eq!(Plan::from_json(&document).map(|plan| plan.steps.len()), Ok(1), "{odd}");
        }
    }

    #[test]
    fn the_well_formed_values_beside_odd_ones_are_read() {
        let sources = json!({"skill": {"source": "extracted"}, "as": {"source": "my guess"}});
        let plan = Plan::from_json(&json!({"assumes": [1, "stock"], "plan": [{"sources": sources}]})).unwrap();
        assert_eq!(plan.assumes, ["stock"]);
        assert_eq!(plan.steps[0].sources.keys().collect::<Vec<_>>(), ["skill"]);
    }

    #[test]
    fn a_broken_document_keeps_its_steps_in_place() {
        let group = json!({"repeat": "twice", "steps": [{"skill": "pay", "imputs": {}}]});
        let document = json!({"case": "TC-1", "tags": 3, "plan": [5, group], "asserts": [{"step": "pay", "op": "?"}]});
        assert!(Plan::from_json(&document).is_err());
        let kept = json!({"case": "TC-1", "plan": [{}, {"steps": [{"skill": "pay"}]}], "asserts": [{"step": "pay"}]});
        assert_eq!(Plan::salvage(&document).to_json(), kept);
    }
}
