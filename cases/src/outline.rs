//! The plans of an outline's rows as one plan with a matrix: where they differ, it reads the row.

use serde_json::{Map, Value, json};
use skillflow_plan::Plan;

const AXIS: &str = "example";
/// Only for readers, so the first row's stand for all.
const REMARKS: [&str; 5] = ["intent", "sources", "assumes", "completeness", "confidence"];
const MAY_DIFFER: [&str; 7] = ["skill", "step", "as", "inputs", "expected", "status", "message"];

/// `None` where the rows need different steps or checks.
pub(crate) fn merge(plans: &[Plan]) -> Option<Plan> {
    let (documents, mut rows) = (plans.iter().map(Plan::to_json).collect::<Vec<_>>(), vec![Map::new(); plans.len()]);
    let mut plan = Plan::from_json(&common(&documents.iter().collect::<Vec<_>>(), "", false, &mut rows)?).ok()?;
    if !rows[0].is_empty() {
        plan.matrix.insert(AXIS.into(), json!(rows));
    }
    Some(plan)
}

/// Walks the plans as JSON, so that it compares every key, at any depth of groups.
fn common(values: &[&Value], key: &str, is_data: bool, rows: &mut [Map<String, Value>]) -> Option<Value> {
    let first = values[0];
    if !is_data && REMARKS.contains(&key) || values.iter().all(|value| *value == first) {
        return Some(first.clone());
    }
    let has_same_keys = |members: &Map<String, Value>| {
        !members.contains_key("$expr")
            && values.iter().all(|value| value.as_object().is_some_and(|own| own.keys().eq(members.keys())))
    };
    match first {
        Value::Object(members) if has_same_keys(members) => {
            let member = |name: &String| {
                let all: Vec<_> = values.iter().map(|value| &value[name]).collect();
                Some((name.clone(), common(&all, name, is_data || key == "inputs" || key == "expected", rows)?))
            };
            members.keys().map(member).collect()
        }
        Value::Array(items) if !is_data && !MAY_DIFFER.contains(&key) => {
            values.iter().all(|value| value.as_array().is_some_and(|own| own.len() == items.len())).then_some(())?;
            (0..items.len())
                .map(|at| common(&values.iter().map(|value| &value[at]).collect::<Vec<_>>(), "", false, rows))
                .collect()
        }
        _ if is_data || MAY_DIFFER.contains(&key) => {
            let is_this = |name: &&String| rows.iter().zip(values).all(|(row, value)| row[*name] == **value);
            let base = key.replace(|letter: char| !letter.is_alphanumeric(), "_");
            let names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}_{number}")));
            let known = if key == "step" { rows[0].keys().find(is_this).cloned() } else { None };
            let name = known.or_else(|| names.into_iter().find(|name| !rows[0].contains_key(name)))?;
            rows.iter_mut().zip(values).for_each(|(row, value)| drop(row.insert(name.clone(), (*value).clone())));
            Some(format!("$matrix.{AXIS}.{name}").into())
        }
        _ => None,
    }
}
