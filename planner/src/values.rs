//! What the values of a plan spell out, and which names they read.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use skillflow_plan::{Plan, Step};
use skillflow_validator::{Path, Template};

/// One token of an expression or a path: a text, a position in a list, a name, or a number.
pub(crate) static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|\[-?[0-9]+\]|([^\W\d][\w.]*)|([0-9]+(?:\.[0-9]+)?)"#)
        .expect("a valid pattern")
});

/// The texts, numbers and booleans in a value. A reference to the matrix, to a variable of the plan or to the `$item` of
/// `step` counts as the values that it stands for.
pub(crate) fn literals(value: &Value, plan: &Plan, step: Option<&Step>) -> Vec<Value> {
    let mut found = Vec::new();
    collect(value, Some((plan, step)), &mut found);
    found
}

/// `scope` is `None` inside a value that a reference led to, so that variables which read each other cannot loop.
fn collect(value: &Value, scope: Option<(&Plan, Option<&Step>)>, found: &mut Vec<Value>) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| collect(item, scope, found)),
        Value::Object(members) => match members.get("$expr").and_then(Value::as_str) {
            Some(source) => {
                found.extend(expression_literals(source));
                for chain in chains(source) {
                    follow(
                        &chain[0],
                        &Path::of(&chain[1..].iter().map(String::as_str).collect::<Vec<_>>()),
                        scope,
                        found,
                    );
                }
            }
            None => members.values().for_each(|member| collect(member, scope, found)),
        },
        Value::String(text) => match Template::parse(text) {
            Ok(Template::Reference { name, path }) => follow(&name, &path, scope, found),
            Ok(Template::Text(pieces)) => {
                let plain = |piece: &Template| {
                    if let Template::Literal(Value::String(text)) = piece { text.clone() } else { String::new() }
                };
                let without_run_id = Template::parse(&text.replace("-${run.id}", ""));
                let rest: String = match &without_run_id {
                    Ok(Template::Text(pieces)) => pieces.iter().map(plain).collect(),
                    other => other.iter().map(plain).collect(),
                };
                found.extend(rest.contains(char::is_alphanumeric).then(|| rest.into()));
                for piece in &pieces {
                    if let Template::Reference { name, path } = piece {
                        follow(name, path, scope, found);
                    }
                }
            }
            Ok(literal) => found.push(literal.written()),
            Err(_) => found.push(value.clone()),
        },
        scalar => found.push(scalar.clone()),
    }
}

fn follow(name: &str, path: &Path, scope: Option<(&Plan, Option<&Step>)>, found: &mut Vec<Value>) {
    let Some((plan, step)) = scope else { return };
    let mut names = path.names();
    let values = match name {
        "matrix" => names.next().and_then(|axis| plan.matrix.get(axis)?.as_array().cloned()),
        "vars" => names.next().and_then(|variable| Some(vec![plan.vars.get(variable)?.clone()])),
        "item" => step.and_then(|step| step.for_each.as_ref()?.as_array().cloned()),
        _ => None,
    };
    let rest: Vec<_> = names.collect();
    for value in values.iter().flatten() {
        collect(rest.iter().fold(value, |value, name| &value[name]), None, found);
    }
}

pub(crate) fn expression_literals(source: &str) -> Vec<Value> {
    let literal = |token: regex::Captures| match (token.get(1).or(token.get(2)), token.get(3), token.get(4)) {
        (Some(text), ..) => Some(json!(text.as_str().trim_end_matches('-'))),
        (_, Some(name), _) => name.as_str().parse::<bool>().ok().map(Value::from),
        (.., number) => serde_json::from_str(number?.as_str()).ok(),
    };
    TOKEN.captures_iter(source).filter_map(literal).collect()
}

/// Each name in an expression, with the fields that it selects.
fn chains(source: &str) -> impl Iterator<Item = Vec<String>> {
    TOKEN.captures_iter(source).filter_map(|token| Some(token.get(3)?.as_str().split('.').map(str::to_owned).collect()))
}

/// The names that a value reads, such as `order` for `$order.id`.
pub(crate) fn names_read(value: &Value) -> Vec<String> {
    Template::of(value).iter().flat_map(Template::reads).map(|(name, _)| name.to_owned()).collect()
}

/// The names that a step reads or waits for.
pub(crate) fn names_read_by(step: &Step) -> Vec<String> {
    let mut names = names_read(&json!([step.inputs, step.for_each, step.headers, step.raw_body]));
    names.extend(step.after.iter().flatten().cloned());
    names
}

/// Whether an assert looks at the step, or compares something with its output.
pub(crate) fn is_looked_at(step: &Step, assert: &skillflow_plan::Assert) -> bool {
    let in_field = assert.field.as_ref().map(|field| format!("$_.{field}").replace("_.[", "_["));
    let read = names_read(&json!([
        assert.expected,
        in_field.filter(|field| Template::parse(field).is_ok()),
        assert.expr.as_ref().map(|source| json!({"$expr": source}))
    ]));
    assert.step.as_deref().is_some_and(|name| step.answers_to(name)) || read.iter().any(|name| step.gives(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_found_through_text_expressions_and_the_matrix() {
        let plan =
            Plan::from_json(&json!({"plan": [], "matrix": {"row": [{"n": 7, "other": 9}]}, "vars": {"a": "$vars.a"}}))
                .unwrap();
        let value = json!(["docs-${run.id}", "$order.id", "$matrix.row.n", "$vars.a", {"$expr": "a[0].b2 + 1.5 == size('x') || true"}]);
        assert_eq!(literals(&value, &plan, None), [json!("docs"), json!(7), json!(1.5), json!("x"), json!(true)]);
    }
}
