//! A fresh plan and its questions.

use serde_json::Value;
use skillflow_planner::{Planned, Question};
use skillflow_registry::{Catalogue, MASK, is_secret_name};
use skillflow_validator::Template;

use crate::text::{FAINT, OPEN, STRONG, inert, lines, paint};

pub fn plan(planned: &Planned, catalogue: &Catalogue) -> String {
    let title = match (&planned.plan, planned.questions.is_empty()) {
        (None, _) => "No plan",
        (_, true) => "Plan",
        (_, false) => "Draft",
    };
    let mut shown = vec![format!("{} {}", paint(STRONG, title), paint(FAINT, format!("by {}", planned.planned_by)))];
    let list = |key: &str| planned.plan.as_ref().and_then(|plan| plan[key].as_array()).into_iter().flatten();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let call = |step: &Value| {
        let skill = text(&step["skill"]);
        let spec = catalogue.spec(&skill);
        let input = |(name, value): (&String, &Value)| {
            format!(
                " {name}={}",
                written(value, spec.and_then(|spec| spec.input(name)).is_some_and(|input| input.is_secret()))
            )
        };
        let inputs: String = step["inputs"].as_object().into_iter().flatten().map(input).collect();
        let output = step["outputs_as"].as_str().map(|name| format!(" → ${name}")).unwrap_or_default();
        inert(skill) + &paint(FAINT, inputs + &output)
    };
    for (at, step) in list("plan").enumerate() {
        let added = if planned.added.contains(&at) { paint(OPEN, " (added)") } else { String::new() };
        shown.push(format!("  {}. {}{added}", at + 1, call(step)));
    }
    for assert in list("asserts") {
        let (field, op) = (text(&assert["field"]), assert["op"].as_str().unwrap_or("eq"));
        let expected = written(&assert["expected"], is_secret_name(&field));
        shown.push(inert(format!("  assert {}: {field} {op} {expected}", text(&assert["step"]))));
    }
    shown.extend(list("finally").map(|step| format!("  finally {}", call(step))));
    shown.push(String::new());
    lines(shown)
}

fn written(value: &Value, is_secret: bool) -> String {
    match value.as_str().map(Template::parse) {
        Some(Ok(reference @ Template::Reference { .. })) => reference.to_string(),
        _ if is_secret => MASK.into(),
        _ => value.to_string(),
    }
}

pub fn questions(questions: &[Question]) -> String {
    let mut shown = Vec::new();
    for question in questions {
        let quote = question.quote.as_ref().map(|quote| format!("\"{quote}\": ")).unwrap_or_default();
        shown.push(format!("{} {}{}", paint(OPEN, "?"), paint(STRONG, quote), inert(&question.text)));
        shown.extend(question.choices.iter().map(|choice| format!("    - {}", inert(choice))));
    }
    lines(shown)
}
