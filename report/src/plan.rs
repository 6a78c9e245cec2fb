//! A fresh plan and its questions.

use serde_json::Value;
use skillflow_planner::{Lint, Planned, Question};
use skillflow_registry::{Catalogue, MASK, is_secret_name, is_secret_pair};
use skillflow_validator::{Status, Template};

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
        let is_a_pair = step["inputs"].as_object().is_some_and(is_secret_pair);
        let input = |(name, value): (&String, &Value)| {
            let is_secret = spec.and_then(|spec| spec.input(name)).is_some_and(|input| input.is_secret());
            format!(" {name}={}", written(value, is_secret || is_a_pair && name == "value"))
        };
        let inputs: String = step["inputs"].as_object().into_iter().flatten().map(input).collect();
        let output = step["outputs_as"].as_str().map(|name| format!(" → ${name}")).unwrap_or_default();
        let identity = step["as"].as_str().map(|name| format!(" as {name}")).unwrap_or_default();
        let refusal = step.get("expect_error").map(|error| {
            format!(
                " must be refused with {}",
                serde_json::from_value::<Status>(error["status"].clone())
                    .map_or("?".into(), |status| status.to_string())
            )
        });
        let saying = step["expect_error"].get("message").map(|message| format!(" saying {message}"));
        let until = step.get("until").map(|until| {
            let op = until["op"].as_str().unwrap_or("eq");
            format!(" until {} {op} {}, within {}", text(&until["field"]), until["expected"], text(&until["within"]))
        });
        let claims: String = [refusal, saying, until].into_iter().flatten().collect();
        inert(skill + &identity) + &paint(FAINT, inputs + &output) + &inert(claims)
    };
    for (axis, values) in planned.plan.iter().filter_map(|plan| plan["matrix"].as_object()).flatten() {
        shown.push(inert(format!("  for each $matrix.{axis} of {values}")));
    }
    shown.extend(list("assumes").map(|fact| inert(format!("  assumes {fact}"))));
    for (at, step) in list("plan").enumerate() {
        let added = if planned.added.contains(&at) { paint(OPEN, " (added)") } else { String::new() };
        shown.push(format!("  {}. {}{added}", at + 1, call(step)));
    }
    for assert in list("asserts") {
        if let Some(expression) = assert["expr"].as_str() {
            shown.push(inert(format!("  assert {expression}")));
            continue;
        }
        let field = assert["field"]
            .as_str()
            .or(assert["of"].as_str().map(|of| if of == "status" { "HTTP status" } else { of }))
            .unwrap_or("its output");
        let op = assert["op"].as_str().unwrap_or("eq");
        let expected = written(&assert["expected"], is_secret_name(field));
        shown.push(inert(format!("  assert {}: {field} {op} {expected}", text(&assert["step"]))));
    }
    shown.extend(list("finally").map(|step| format!("  finally {}", call(step))));
    let usage = planned.usage.map(|usage| match usage.calls {
        0 => "; the model's reply is from the cache".to_owned(),
        _ => format!(
            "; {} tokens in, {} out, {:.1} s",
            usage.input_tokens,
            usage.output_tokens,
            usage.duration_ms as f64 / 1e3
        ),
    });
    let figures = format!(
        "  completeness {:.2}, confidence {:.2}{}",
        planned.completeness,
        planned.confidence,
        usage.unwrap_or_default()
    );
    shown.extend([paint(FAINT, figures), String::new()]);
    lines(shown)
}

fn written(value: &Value, is_secret: bool) -> String {
    match value.as_str().map(Template::parse) {
        Some(Ok(reference @ Template::Reference { .. })) => reference.to_string(),
        _ if is_secret => MASK.into(),
        _ => match value.as_object() {
            Some(fields) => format!(
                "{{{}}}",
                fields
                    .iter()
                    .map(|(name, field)| format!("{name}: {}", written(field, is_secret_name(name))))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            None => value.to_string(),
        },
    }
}

fn question(question: &Question, bullet: fn(usize) -> String) -> Vec<String> {
    let quote = question.quote.as_ref().map(|quote| format!("\"{quote}\": ")).unwrap_or_default();
    let mut shown = vec![format!(
        "{} {}{}",
        paint(OPEN, format!("? [{}]", question.id)),
        paint(STRONG, quote),
        inert(&question.text)
    )];
    let mark = |choice: &String| if question.recommended.as_ref() == Some(choice) { " (recommended)" } else { "" };
    shown.extend(
        (1..)
            .zip(&question.choices)
            .map(|(number, choice)| format!("    {} {}{}", bullet(number), inert(choice), mark(choice))),
    );
    let other = question.recommended.iter().filter(|answer| !question.choices.contains(answer));
    shown.extend(other.map(|answer| format!("    recommended: {}", inert(answer))));
    shown
}

pub fn questions(questions: &[Question]) -> String {
    lines(questions.iter().flat_map(|one| question(one, |_| "-".into())).collect::<Vec<_>>())
}

/// For a person to answer now.
pub fn question_with_numbers(one: &Question) -> String {
    let by_number = if one.choices.is_empty() { "" } else { "a number, or " };
    let by_default = if one.recommended.is_some() { "Enter for the recommended answer, " } else { "" };
    let mut shown = question(one, |number| format!("{number}."));
    shown.push(paint(FAINT, format!("Type {by_default}{by_number}your answer. Ctrl-D stops.")));
    lines(shown)
}

pub fn lints(lints: &[Lint]) -> String {
    let shown = lints
        .iter()
        .map(|lint| format!("{} {}: {}", paint(OPEN, lint.kind), paint(STRONG, lint.skills.join(", ")), lint.message));
    lines(shown.chain(lints.is_empty().then(|| "Every skill can be told from the others.".into())).collect::<Vec<_>>())
}
