//! The values of a plan one by one, and what became of each through the plan's versions.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const LISTS: [&str; 3] = ["plan", "asserts", "finally"];
/// The lists inside a step with `repeat`.
const GROUP_LISTS: [&str; 3] = ["steps", "asserts", "finally"];
/// The parts of a plan whose values have no `sources`.
const TABLES: [&str; 2] = ["matrix", "vars"];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Field {
    /// The name that the page shows, such as `create_order.quantity`.
    pub label: String,
    /// `None` once the plan has lost it.
    pub pointer: Option<String>,
    pub value: Value,
    /// Where the value came from, with the plan's `source`, `quote` and `reason`.
    pub source: Value,
    /// `None` for what came later.
    pub first: Option<Guess>,
    pub changed: Option<Change>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Guess {
    pub value: Value,
    pub source: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Change {
    pub by: String,
    /// The position of the conversation's entry.
    pub entry: usize,
    #[serde(rename = "edited")]
    pub is_edit: bool,
}

/// Where a value is in a plan.
struct Spot {
    label: String,
    /// The pointer of its step, assert or table.
    item: String,
    /// The keys that lead from there to the value.
    keys: Vec<String>,
}

impl Field {
    pub fn is_edited_since(&self, entry: usize) -> bool {
        self.pointer.is_some() && self.changed.as_ref().is_some_and(|change| change.is_edit && change.entry >= entry)
    }

    pub fn is_corrected(&self) -> bool {
        // To fill in what was unknown mends no mistake.
        let is_kept = |first: &Guess| {
            first.source.as_deref() == Some("unknown") || self.pointer.is_some() && first.value == self.value
        };
        !self.first.as_ref().is_some_and(is_kept)
    }
}

impl Spot {
    fn pointer(&self) -> String {
        self.keys.iter().fold(self.item.clone(), |path, key| path + "/" + &key.replace('~', "~0").replace('/', "~1"))
    }

    fn field(self, plan: &Value, first: Option<Guess>, changed: Option<Change>) -> Field {
        let (pointer, at) = (self.pointer(), |pointer: &str| plan.pointer(pointer).cloned().unwrap_or_default());
        let source = at(&format!("{}/sources", self.item))[self.keys.join(".")].clone();
        Field { label: self.label, value: at(&pointer), pointer: Some(pointer), source, first, changed }
    }

    fn set_source(&self, plan: &mut Value, source: Value) {
        let item = plan
            .pointer_mut(&self.item)
            .filter(|item| item["sources"].is_object() && !TABLES.contains(&&self.item[1..]));
        item.into_iter().for_each(|item| item["sources"][self.keys.join(".")] = source.clone());
    }
}

/// `list` is a pointer.
fn items<'p>(plan: &'p Value, list: &str) -> &'p [Value] {
    plan.pointer(list).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The steps and asserts of a list with their pointers, each group followed by its own.
fn nested_items<'p>(plan: &'p Value, list: &str) -> Vec<(String, &'p Value)> {
    let with_inner = |(at, item)| {
        let inner = GROUP_LISTS.map(|inner| nested_items(plan, &format!("{list}/{at}/{inner}")));
        std::iter::once((format!("{list}/{at}"), item)).chain(inner.into_iter().flatten())
    };
    items(plan, list).iter().enumerate().flat_map(with_inner).collect()
}

/// A step's skill, or what an assert is about.
fn subject(item: &Value) -> String {
    let parts = ["skill", "use", "step", "of", "field"].iter().filter_map(|key| item[key].as_str());
    parts.collect::<Vec<_>>().join(".")
}

fn spots(plan: &Value) -> Vec<Spot> {
    let mut spots = Vec::new();
    for (pointer, item) in LISTS.iter().flat_map(|list| nested_items(plan, &format!("/{list}"))) {
        let mut paths: Vec<Vec<&str>> = vec![vec!["skill"], vec!["use"], vec!["repeat"], vec!["as"]];
        for (name, value) in item["inputs"].as_object().into_iter().flatten() {
            let has_source = |member: &&String| item["sources"].get(format!("inputs.{name}.{member}")).is_some();
            match value.as_object().filter(|members| members.keys().any(|member| has_source(&member))) {
                Some(members) => paths.extend(members.keys().map(|member| vec!["inputs", name, member])),
                None => paths.push(vec!["inputs", name]),
            }
        }
        paths.extend([vec!["expect_error"], vec!["expected"], vec!["expr"]]);
        for keys in paths.into_iter().filter(|keys| item.get(keys[0]).is_some()) {
            let name = keys[usize::from(keys[0] == "inputs")..].join(".");
            let label = format!("{}.{name}", subject(item)).trim_start_matches('.').to_owned();
            spots.push(Spot { label, item: pointer.clone(), keys: keys.into_iter().map(str::to_owned).collect() });
        }
    }
    for table in TABLES {
        let names = plan[table].as_object().into_iter().flatten().map(|(name, _)| name);
        spots.extend(names.map(|name| Spot {
            label: format!("{table}.{name}"),
            item: format!("/{table}"),
            keys: vec![name.clone()],
        }));
    }
    spots
}

/// The words that a step or an assert came from.
fn quotes(item: &Value) -> Vec<&str> {
    item["sources"].as_object().into_iter().flatten().filter_map(|(_, source)| source["quote"].as_str()).collect()
}

/// For the pointer of each step and assert of `new`, that of the one in `old` that it is or replaces. Where two could
/// be meant, there is none.
pub(crate) fn forerunners(old: &Value, new: &Value) -> HashMap<String, String> {
    let likenesses: [fn(&Value) -> String; 4] = [
        |item| format!("{} {:?}", subject(item), quotes(item)),
        |item| format!("{} {:?}", subject(item), quotes(item).first()),
        subject,
        |_| String::new(),
    ];
    let mut pairs = HashMap::from(TABLES.map(|table| (format!("/{table}"), format!("/{table}"))));
    let mut lists = Vec::from(LISTS.map(|list| (format!("/{list}"), format!("/{list}"))));
    while let Some((old_list, new_list)) = lists.pop() {
        let [mut before, mut after] =
            [items(old, &old_list), items(new, &new_list)].map(|items| items.iter().enumerate().collect::<Vec<_>>());
        for likeness in likenesses {
            let [old_groups, new_groups] = [&before, &after].map(|items| {
                let mut groups = HashMap::<_, Vec<_>>::new();
                items.iter().for_each(|(at, item)| groups.entry(likeness(item)).or_default().push(*at));
                groups
            });
            for (key, news) in new_groups {
                let Some(olds) = old_groups.get(&key).filter(|olds| olds.len() == news.len()) else { continue };
                for (new_at, old_at) in news.iter().zip(olds) {
                    let (old_item, new_item) = (format!("{old_list}/{old_at}"), format!("{new_list}/{new_at}"));
                    lists.extend(GROUP_LISTS.map(|list| (format!("{old_item}/{list}"), format!("{new_item}/{list}"))));
                    pairs.insert(new_item, old_item);
                }
                before.retain(|(at, _)| !olds.contains(at));
                after.retain(|(at, _)| !news.contains(at));
            }
        }
    }
    pairs
}

pub(crate) fn of_first(plan: &Value) -> Vec<Field> {
    let field = |spot: Spot| {
        let field = spot.field(plan, None, None);
        let first = Guess { value: field.value.clone(), source: field.source["source"].as_str().map(str::to_owned) };
        Field { first: Some(first), ..field }
    };
    spots(plan).into_iter().map(field).collect()
}

/// The fields of `plan`, which `change` made from `old_plan`. An edited value gets its editor as its source. Where
/// the planner drafted anew, the edits from the entry `edits_from` on are made again.
pub(crate) fn of_next(
    old: &[Field],
    old_plan: &Value,
    plan: &mut Value,
    change: &Change,
    edits_from: usize,
) -> Vec<Field> {
    let (forerunners, mut left, mut fields) = (forerunners(old_plan, plan), old.to_vec(), Vec::new());
    for spot in spots(plan) {
        let pointer = spot.pointer();
        let old_pointer = forerunners.get(&spot.item).map(|item| format!("{item}{}", &pointer[spot.item.len()..]));
        let earlier = left.iter().position(|field| field.pointer.is_some() && field.pointer == old_pointer);
        let earlier = earlier.map(|at| left.remove(at));
        if let Some(edited) = earlier.as_ref().filter(|field| field.is_edited_since(edits_from)) {
            plan.pointer_mut(&pointer).into_iter().for_each(|value| *value = edited.value.clone());
            spot.set_source(plan, edited.source.clone());
        }
        let is_same = earlier.as_ref().map(|field| &field.value) == plan.pointer(&pointer);
        if !is_same && change.is_edit {
            // The quote stays, as the step is known by its words.
            let mut source = json!({"source": "extracted"});
            earlier
                .iter()
                .filter_map(|field| field.source.get("quote"))
                .for_each(|quote| source["quote"] = quote.clone());
            source["reason"] = "it was set by hand".into();
            spot.set_source(plan, source);
        }
        let is_answered = change.entry > edits_from && (old_pointer.is_some() || spot.item.contains("/asserts/"));
        let unknown = is_answered.then(|| Guess { value: Value::Null, source: Some("unknown".into()) });
        let (first, changed) = earlier.map_or((unknown, None), |field| (field.first, field.changed));
        fields.push(spot.field(plan, first, if is_same { changed } else { Some(change.clone()) }));
    }
    let lose = |field: Field| match field.pointer {
        Some(_) => {
            Field { pointer: None, value: Value::Null, source: Value::Null, changed: Some(change.clone()), ..field }
        }
        None => field,
    };
    fields.extend(left.into_iter().filter(|field| field.first.is_some()).map(lose));
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_inside_a_group_are_followed_when_the_group_moves() {
        let group = json!({
            "repeat": 3,
            "steps": [{"skill": "order", "inputs": {"count": 1}}],
            "asserts": [{"step": "order", "field": "total", "expected": 5}],
            "finally": [{"skill": "cancel"}],
        });
        let (old, mut new) = (json!({"plan": [group]}), json!({"plan": [{"skill": "login"}, group]}));
        new["plan"][1]["steps"][0]["inputs"]["count"] = 2.into();
        let change = Change { by: "kim".into(), entry: 1, is_edit: true };
        let fields = of_next(&of_first(&old), &old, &mut new, &change, usize::MAX);
        let found: Vec<_> =
            fields.iter().map(|field| (field.pointer.as_deref().unwrap(), field.is_corrected())).collect();
        let expected = [
            ("/plan/0/skill", true),
            ("/plan/1/repeat", false),
            ("/plan/1/steps/0/skill", false),
            ("/plan/1/steps/0/inputs/count", true),
            ("/plan/1/asserts/0/expected", false),
            ("/plan/1/finally/0/skill", false),
        ];
        assert_eq!(found, expected);
    }
}
