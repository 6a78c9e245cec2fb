//! A model's reply: a plan in the plan format with the words that each part stands for, or questions.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use skillflow_plan::Plan;

/// The keys of a plan that a model may write. `allow`, `review` and `skip` are not among them, because they are a person's word.
const PLAN_KEYS: [&str; 9] =
    ["plan", "asserts", "finally", "matrix", "vars", "identities", "keep_going", "locks", "assumes"];
/// A model that adds one of these does no harm, so they are passed over.
const IGNORED_KEYS: [&str; 6] = ["version", "name", "description", "intent", "tags", "$schema"];
/// Far above any test that one sentence describes. Grounding compares the steps with each other.
const MOST_ITEMS: usize = 300;

pub(super) enum Reply {
    Plan(Box<Written>),
    Questions(Vec<Asked>),
    /// What the skills that it lacks must do.
    MoreSkills(String),
    /// The model says, after a trial run, that the plan is right as it is.
    Unchanged,
}

#[derive(Clone, Default)]
pub(super) struct Written {
    pub plan: Plan,
    /// Why each part is in the plan. The key is the JSON pointer of a step, an assert, an `expect_error`, an `until` or the matrix.
    pub claims: BTreeMap<String, Claim>,
    pub conversions: Vec<Conversion>,
    pub remarks: Vec<String>,
    /// The words of a follow-up that remove something.
    pub removed: Vec<String>,
}

/// What the model says about one part of its plan.
#[derive(Clone, Default)]
pub(super) struct Claim {
    pub quotes: Vec<String>,
    pub why: Option<String>,
    pub no_cleanup: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Conversion {
    pub quote: String,
    pub value: Value,
    #[serde(default)]
    pub why: String,
}

#[derive(Deserialize)]
pub(super) struct Asked {
    #[serde(default)]
    pub quote: String,
    #[serde(default)]
    pub kind: String,
    pub text: String,
    #[serde(default)]
    pub choices: Vec<String>,
}

impl Reply {
    /// The error tells the model what to mend.
    pub fn read(reply: &Value) -> Result<Self, String> {
        let mut keys = reply.as_object().cloned().unwrap_or_default();
        keys.retain(|key, value| {
            !value.is_null() && *value != Value::Array(Vec::new()) && !IGNORED_KEYS.contains(&key.as_str())
        });
        let questions: Vec<Asked> = take(&mut keys, "questions")?;
        if questions.iter().any(|question| question.text.trim().is_empty()) {
            return Err("a question has no `text`".into());
        } else if !questions.is_empty() {
            return Ok(Self::Questions(questions));
        } else if let Some(need) = keys.get("more_skills") {
            return Ok(Self::MoreSkills(skillflow_registry::plain(need)));
        } else if keys.contains_key("unchanged") {
            return Ok(Self::Unchanged);
        }
        let (conversions, remarks) = (take(&mut keys, "conversions")?, texts(keys.shift_remove("remarks")));
        let removed = texts(keys.shift_remove("removed"));
        match keys.keys().find(|key| !PLAN_KEYS.contains(&key.as_str())) {
            Some(key) if key == "allow" => return Err("only a person can waive a rule; leave `allow` out".into()),
            Some(key) => return Err(format!("a plan has no key `{key}`")),
            None if !keys.contains_key("plan") => return Err("the answer has neither `plan` nor `questions`".into()),
            None => {}
        }
        let mut claims = BTreeMap::new();
        take_claims(&mut keys, "", &mut claims);
        if claims.len() > MOST_ITEMS {
            return Err(format!("the plan has more than {MOST_ITEMS} steps and asserts; use `repeat` or `for_each`"));
        }
        let plan = Plan::from_json(&keys.into())?;
        if plan.all_steps().any(|step| step.tolerate.is_some()) {
            return Err("only a person can let a step pass on a refusal; leave `tolerate` out".into());
        }
        Ok(Self::Plan(Box::new(Written { plan, claims, conversions, remarks, removed })))
    }
}

fn take<T: for<'de> Deserialize<'de>>(keys: &mut Map<String, Value>, key: &str) -> Result<Vec<T>, String> {
    let list = keys.shift_remove(key).map(serde_json::from_value).transpose();
    list.map(Option::unwrap_or_default).map_err(|error| format!("in `{key}`: {error}"))
}

/// One text or a list of them, without the blank ones.
fn texts(value: Option<Value>) -> Vec<String> {
    let items =
        value.map(|value| if let Value::Array(items) = value { items } else { vec![value] }).unwrap_or_default();
    items.iter().filter_map(Value::as_str).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

/// Moves what is no part of the plan format out of `item` and of the items inside it.
fn take_claims(item: &mut Map<String, Value>, pointer: &str, claims: &mut BTreeMap<String, Claim>) {
    for (key, part) in item.iter_mut() {
        let inner: Vec<_> = match (key.as_str(), part) {
            ("plan" | "steps" | "asserts" | "finally", Value::Array(items)) => {
                items.iter_mut().enumerate().map(|(at, item)| (format!("{pointer}/{key}/{at}"), item)).collect()
            }
            ("expect_error" | "until" | "matrix", part) => vec![(format!("{pointer}/{key}"), part)],
            _ => continue,
        };
        for (pointer, part) in inner.into_iter().filter_map(|(pointer, part)| Some((pointer, part.as_object_mut()?))) {
            // Sources follow from the checks, whatever the model claims.
            part.shift_remove("sources");
            let [quotes, mut why, mut no_cleanup] =
                ["quote", "why", "no_cleanup"].map(|key| texts(part.shift_remove(key)));
            claims.insert(pointer.clone(), Claim { quotes, why: why.pop(), no_cleanup: no_cleanup.pop() });
            if key != "matrix" {
                take_claims(part, &pointer, claims);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quotes_leave_the_plan_but_an_input_called_quote_stays() {
        let step = json!({"quote": ["a", "b"], "skill": "s", "inputs": {"quote": 7}, "expect_error": {"quote": "c", "status": 404}});
        let Ok(Reply::Plan(written)) = Reply::read(&json!({"plan": [{"repeat": 2, "why": "w", "steps": [step]}]}))
        else {
            panic!()
        };
        assert_eq!(written.claims["/plan/0"].why.as_deref(), Some("w"));
        assert_eq!(written.claims["/plan/0/steps/0"].quotes, ["a", "b"]);
        assert_eq!(written.claims["/plan/0/steps/0/expect_error"].quotes, ["c"]);
        assert_eq!(written.plan.steps[0].steps[0].input("quote"), Some(&json!(7)));
    }

    #[test]
    fn a_model_can_neither_waive_a_rule_nor_approve_a_plan() {
        for (key, value) in [("allow", json!(["single-payment"])), ("review", json!("approved"))] {
            assert!(Reply::read(&json!({"plan": [{"skill": "s"}], key: value})).is_err());
        }
        assert!(Reply::read(&json!({"plan": [{"skill": "s", "tolerate": "4xx"}]})).is_err());
    }
}
