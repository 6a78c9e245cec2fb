//! A fresh plan and its questions.

use serde_json::Value;
use skillflow_plan::{Assert, FromMatrix, Line, LineKind, Of, Plan, Status, Step};
use skillflow_planner::{Lint, Planned, PlannedBy, Question, QuestionKind};
use skillflow_registry::{Catalogue, MASK, is_secret_name, is_secret_pair};
use skillflow_validator::Template;
use unicode_width::UnicodeWidthStr;

use crate::text::{FAINT, OPEN, STRONG, inert, lines, paint};

pub fn plan(planned: &Planned, catalogue: &Catalogue) -> String {
    let title = match (&planned.plan, planned.questions.is_empty()) {
        (None, _) => "No plan",
        (_, true) => "Plan",
        (_, false) => "Draft",
    };
    let mut shown = vec![format!("{} {}", paint(STRONG, title), paint(FAINT, format!("by {}", planned.planned_by)))];
    shown.extend(match (&planned.plan, &planned.planned_by) {
        (None, _) => Vec::new(),
        // A reading that is to be confirmed is shown in words.
        (Some(plan), PlannedBy::BuiltIn) if planned.questions.iter().all(|open| open.kind != QuestionKind::Confirm) => {
            outline(plan, &planned.added, catalogue)
        }
        (Some(plan), _) => planned.read_back.iter().map(|line| in_words(line, plan)).collect(),
    });
    shown.extend(planned.remarks.iter().map(|remark| format!("  {}", paint(OPEN, remark))));
    let usage = planned.usage.map(|usage| match usage.calls {
        0 => "; the model's reply is from the cache".to_owned(),
        _ => format!(
            "; {} model {}, {} tokens in, {} out, {:.1} s",
            usage.calls,
            if usage.calls == 1 { "call" } else { "calls" },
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

/// A line of the read-back, with the skill that a step calls.
fn in_words(line: &Line, plan: &Plan) -> String {
    let step = plan.located_steps().find(|(pointer, _)| *pointer == line.pointer && line.kind != LineKind::Check);
    let skill = step.and_then(|(_, step)| step.skill.as_ref()).map(|skill| paint(FAINT, format!("  [{skill}]")));
    format!("  {}{}", inert(line.to_string()), skill.unwrap_or_default())
}

/// The plan in its own terms: skills, inputs and references.
fn outline(plan: &Plan, added: &[usize], catalogue: &Catalogue) -> Vec<String> {
    let mut shown: Vec<_> =
        plan.matrix.iter().map(|(axis, values)| inert(format!("  for each $matrix.{axis} of {values}"))).collect();
    shown.extend(plan.assumes.iter().map(|fact| inert(format!("  assumes {}", Value::from(fact.as_str())))));
    for (at, step) in plan.steps.iter().enumerate() {
        let added = if added.contains(&at) { paint(OPEN, " (added)") } else { String::new() };
        shown.push(format!("  {}. {}{added}", at + 1, call(step, catalogue)));
    }
    shown.extend(plan.asserts.iter().map(|assert| inert(format!("  assert {}", claim(assert)))));
    shown.extend(plan.finally.iter().map(|step| format!("  finally {}", call(step, catalogue))));
    shown
}

fn call(step: &Step, catalogue: &Catalogue) -> String {
    let skill = step.skill.clone().unwrap_or_default();
    let spec = catalogue.spec(&skill);
    let is_a_pair = step.inputs.as_ref().and_then(FromMatrix::written).is_some_and(is_secret_pair);
    let input = |(name, value): (&String, &Value)| {
        let is_secret = spec.and_then(|spec| spec.input(name)).is_some_and(|input| input.is_secret());
        format!(" {name}={}", written(value, is_secret || is_a_pair && name == "value"))
    };
    let inputs: String = step.inputs().map(input).collect();
    let output = step.outputs_as.as_ref().map(|name| format!(" → ${name}")).unwrap_or_default();
    let identity = step.identity.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
    let expected = step.expect_error.as_ref().map(FromMatrix::written);
    let refusal = expected.map(|own| {
        let status = own.and_then(|own| own.status.as_ref()).map_or("?".into(), Status::to_string);
        format!(" must be refused with {status}")
    });
    let saying = expected.flatten().and_then(|own| own.message.as_ref()).map(|message| format!(" saying {message}"));
    let until = step.until.as_ref().map(|until| {
        let [field, within] = [&until.field, &until.within].map(|text| text.as_deref().unwrap_or_default());
        let (op, expected) = (until.op.unwrap_or_default().name(), until.expected.clone().unwrap_or_default());
        format!(" until {field} {op} {expected}, within {within}")
    });
    let claims: String = [refusal, saying, until].into_iter().flatten().collect();
    inert(skill + &identity) + &paint(FAINT, inputs + &output) + &inert(claims)
}

fn claim(assert: &Assert) -> String {
    let part = assert.of.map(|of| if of == Of::Status { "HTTP status" } else { of.name() });
    let field = assert.field.as_deref().or(part).unwrap_or("its output");
    let expected = written(assert.expected.as_ref().unwrap_or(&Value::Null), is_secret_name(field));
    let (step, op) = (assert.step.as_deref().unwrap_or_default(), assert.op.unwrap_or_default().name());
    assert.expr.clone().unwrap_or_else(|| format!("{step}: {field} {op} {expected}"))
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
    let id = paint(OPEN, format!("? [{}]", question.id));
    let mut shown = match &question.quote {
        Some(quote) if !question.pieces.is_empty() => {
            let mark = |piece: &skillflow_planner::Piece| {
                (if piece.unplaced { "^" } else { " " }).repeat(inert(&piece.text).width())
            };
            let marks: String = question.pieces.iter().map(mark).collect();
            let underline = format!("{}{}", " ".repeat(question.id.len() + 6), paint(OPEN, marks.trim_end()));
            let text =
                question.text.split_inclusive(". ").map(|sentence| format!("    {}", inert(sentence.trim_end())));
            [format!("{id} {}", paint(STRONG, format!("\"{quote}\""))), underline].into_iter().chain(text).collect()
        }
        Some(quote) => vec![format!("{id} {}{}", paint(STRONG, format!("\"{quote}\": ")), inert(&question.text))],
        None => vec![format!("{id} {}", inert(&question.text))],
    };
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

/// Shows a question with numbered choices, for a person at a terminal.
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
