use fastrand::Rng;
use serde_json::{Value, json};

use super::edit::edit;
use crate::{Assert, Plan, Review, Step};

const BY_HAND: &str = r#"{
    "plan": [
        {"outputs_as": "a", "skill": "first", "when": null},

        {
            "skill"  : "second",
            "inputs" : {"price": 1.50, "note": "caf\u00e9"},
            "sources": {"skill": "my own"}
        },
        {"skill": "third"}
    ],
    "asserts": [{"step": "a", "op": "lte", "expected": 1e2}],
    "confidence": "high", "assumes": [7, "stock"], "vars": {"b": 1, "a": 2}
}"#;

/// Checks that `change` replaces only the text `from` with `to`, also in a file as Windows saves it.
#[track_caller]
fn assert_edits(change: impl Fn(&mut Plan), from: &str, to: &str) {
    assert_eq!(BY_HAND.matches(from).count(), 1);
    for (mark, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let file = |text: &str| format!("{mark}{}", text.replace('\n', newline));
        let mut plan = Plan::parse(&file(BY_HAND)).unwrap();
        change(&mut plan);
        assert_eq!(plan.to_text_like(&file(BY_HAND)), file(&BY_HAND.replace(from, to)));
    }
}

fn call(skill: &str) -> Step {
    Step { skill: Some(skill.into()), ..Step::default() }
}

#[test]
fn a_changed_value_leaves_the_spelling_of_its_neighbours() {
    assert_edits(|plan| plan.steps[1].set_input("note", json!({"a": [1]})), r#""caf\u00e9""#, r#"{"a": [1]}"#);
    assert_edits(|plan| plan.steps[1].skill = Some("other".into()), "second", "other");
    assert_edits(|plan| plan.asserts[0].expected = Some(json!(3)), "1e2", "3");
    assert_edits(|plan| plan.steps[0].when = Some(json!("a.ok")), "null", r#""a.ok""#);
    assert_edits(|plan| plan.assumes.push("credit".into()), r#""stock""#, r#""stock", "credit""#);
}

#[test]
fn a_new_key_or_item_is_laid_out_like_the_one_before_it() {
    assert_edits(|plan| plan.steps[2].id = Some("x".into()), r#""third""#, r#""third", "id": "x""#);
    assert_edits(|plan| plan.steps[1].id = Some("x".into()), r#"9"},"#, "9\"},\n            \"id\": \"x\",");
    assert_edits(|plan| plan.steps.push(call("new")), r#""third"}"#, "\"third\"},\n        {\"skill\": \"new\"}");
    let on_lines = "\n\n        {\n            \"skill\": \"new\"\n        },\n        {\"skill\": \"third\"}";
    assert_edits(|plan| plan.steps.insert(2, call("new")), "\n        {\"skill\": \"third\"}", on_lines);
}

#[test]
fn a_removed_key_or_item_takes_its_comma_along() {
    assert_edits(|plan| drop(plan.steps.pop()), ",\n        {\"skill\": \"third\"}", "");
    let first = "{\"outputs_as\": \"a\", \"skill\": \"first\", \"when\": null},\n\n        ";
    assert_edits(|plan| drop(plan.steps.remove(0)), first, "");
    assert_edits(|plan| plan.asserts[0].op = None, r#""op": "lte", "#, "");
}

#[test]
fn variables_are_written_in_their_new_order() {
    assert_edits(|plan| plan.vars.sort_keys(), r#"{"b": 1, "a": 2}"#, r#"{"a": 2, "b": 1}"#);
}

#[test]
fn an_assert_that_becomes_an_expression_keeps_no_null_that_it_may_not_have() {
    let original = r#"{"plan": [], "asserts": [{"step": "a", "field": null, "optional": true}]}"#;
    let expression = Assert { expr: Some("a.ok".into()), optional: true, ..Assert::default() };
    let text = Plan { asserts: vec![expression], ..Plan::default() }.to_text_like(original);
    assert_eq!(text, r#"{"plan": [], "asserts": [{"expr": "a.ok", "optional": true}]}"#);
}

#[test]
fn what_is_no_plan_is_replaced_with_new_text() {
    let plan = Plan { steps: vec![call("a")], ..Plan::default() };
    for original in ["", "{", "[]", r#"{"plan": 3}"#] {
        assert_eq!(plan.to_text_like(original), "{\n  \"plan\": [\n    {\n      \"skill\": \"a\"\n    }\n  ]\n}\n");
    }
}

#[test]
fn each_source_takes_a_line_with_the_skill_first_and_then_the_inputs_in_order() {
    let keys = ["skill", "inputs.z", "inputs.a.b", "inputs.ab", "expect_error"];
    let sources: Value = keys.iter().rev().map(|key| (*key, json!({"source": "unknown", "reason": "r"}))).collect();
    let step = json!({"skill": "a", "inputs": {"z": 1, "a": {"b": 1}, "ab": 1}, "sources": sources});
    let lines = keys.map(|key| format!(r#"        "{key}": {{"source": "unknown", "reason": "r"}}"#));
    let text = Plan::from_json(&json!({"plan": [step]})).unwrap().to_text();
    assert!(text.contains(&lines.join(",\n")), "{text}");
}

#[test]
fn any_edit_parses_to_the_new_plan_and_keeps_the_text_of_the_other_steps() {
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let steps: Vec<_> = (0..random.usize(1..6)).map(|at| scrawl(&any_step(at, random), random)).collect();
        let rest = json!({"plan": "STEPS", "assumes": [1, "a", null, "b"], "confidence": "odd", "asserts": null});
        let mark = pick(&["", "\u{feff}", "\r\n"], random);
        let original =
            mark.to_owned() + &scrawl(&rest, random).replace("\"STEPS\"", &format!("[{}]", steps.join(",\n")));
        let old = Plan::parse(&original).unwrap();
        assert_eq!(edit(&original, &old).as_ref(), Some(&original), "seed {seed}");

        let mut new = old.clone();
        (0..random.usize(1..5)).for_each(|round| change(&mut new, 10 + round, random));
        let edited = edit(&original, &new).unwrap();
        assert_eq!(Plan::parse(&edited).as_ref(), Ok(&new), "seed {seed}: {edited}");
        assert!(edited.starts_with(mark) && edited.contains("\"odd\""), "seed {seed}: {edited}");
        for (_, text) in old.steps.iter().zip(&steps).filter(|(step, _)| new.steps.contains(step)) {
            assert!(edited.contains(text), "seed {seed}: {text} is not in {edited}");
        }
    }
}

fn pick<T: Clone>(choices: &[T], random: &mut Rng) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn any_value(depth: usize, random: &mut Rng) -> Value {
    let count = random.usize(..3);
    match random.usize(..if depth == 0 { 1 } else { 3 }) {
        0 => pick(&[json!(null), json!(1), json!(1.5), json!(false), json!("中\"},\n"), json!("$a.b")], random),
        1 => (0..count).map(|_| any_value(depth - 1, random)).collect(),
        _ => (0..count).map(|_| (pick(&["a", "b/~", "\"é"], random), any_value(depth - 1, random))).collect(),
    }
}

/// Its `id` makes it differ from every other step.
fn any_step(id: usize, random: &mut Rng) -> Value {
    let mut step = json!({"id": id.to_string(), "skill": pick(&["a", "b"], random)});
    let extras = [
        ("inputs", json!({"x": any_value(2, random), "y": any_value(2, random)})),
        ("when", any_value(1, random)),
        ("until", json!({"op": "gte", "expected": any_value(1, random), "tolerance": 1, "optional": false})),
        ("sources", json!({"skill": {"source": "extracted"}, "as": any_value(1, random)})),
        ("expect_error", json!({"message": null})),
        ("steps", json!([{"skill": "inner", "as": null}])),
    ];
    for (key, value) in extras {
        if random.bool() {
            step[key] = value;
        }
    }
    step
}

/// JSON with its keys in any order and any space between its parts.
fn scrawl(value: &Value, random: &mut Rng) -> String {
    let gap = |random: &mut Rng| pick(&["", "", " ", "\n  ", "\r\n\t", "\n\n"], random);
    let (open, close, mut members): (_, _, Vec<_>) = match value {
        Value::Array(items) => ('[', ']', items.iter().map(|item| scrawl(item, random)).collect()),
        Value::Object(fields) => {
            let member =
                |(key, field)| format!("{}{}:{}{}", json!(key), gap(random), gap(random), scrawl(field, random));
            ('{', '}', fields.iter().map(member).collect())
        }
        _ => return value.to_string().replace("1.5", "1.50"),
    };
    if value.is_object() {
        random.shuffle(&mut members);
    }
    let members: Vec<_> = members.iter().map(|member| [gap(random), member, gap(random)].concat()).collect();
    format!("{open}{}{}{close}", members.join(","), gap(random))
}

fn change(plan: &mut Plan, id: usize, random: &mut Rng) {
    let other: Step = serde_json::from_value(any_step(id, random)).unwrap();
    let Some(at) = random.choice(0..plan.steps.len()) else { return plan.steps.push(other) };
    match random.usize(..11) {
        0 => plan.steps.insert(at, other),
        1 => drop(plan.steps.remove(at)),
        2 => plan.steps.swap(0, at),
        3 => plan.steps[at] = Step { id: plan.steps[at].id.take(), ..other },
        4 => plan.steps[at].set_input(pick(&["x", "z"], random), any_value(2, random)),
        5 => plan.steps[at].steps.insert(0, other),
        6 => plan.steps[at].sources = other.sources,
        7 => plan.asserts.push(Assert { expected: Some(any_value(2, random)), ..Assert::default() }),
        8 => {
            plan.assumes =
                pick(&[&["b"][..], &["c", "a", "b"], &[]], random).iter().map(|text| text.to_string()).collect()
        }
        9 => plan.review = Some(Review::Pending),
        _ => plan.finally.push(other),
    }
}

#[test]
fn many_items_that_are_added_to_a_list_on_one_line_get_lines_of_their_own() {
    let mut plan = Plan::parse(BY_HAND).unwrap();
    let checks = (0..20).map(|number| Assert { expected: Some(number.into()), ..plan.asserts[0].clone() });
    plan.asserts.extend(Vec::from_iter(checks));
    let text = plan.to_text_like(BY_HAND);
    assert!(text.lines().all(|line| line.len() < 200) && text.contains("1e2"), "{text}");
    assert_eq!(Plan::parse(&text).unwrap().to_json(), plan.to_json());
}
