//! One self-contained page, written as the cases end. Each case is a block of data that the page reads when it is
//! opened, so thousands cost little.

use serde_json::{Value, json};
use skillflow_runner::{CaseRecord, Event, RunReport};

use crate::curl::curl;

/// A module that draws what a case did. The chat's page uses it too.
pub const EVIDENCE_SCRIPT: &str = include_str!("evidence.js");
pub const EVIDENCE_STYLE: &str = include_str!("evidence.css");
/// Tells a report from any other page.
pub const TITLE: &str = "<title>skillflow report</title>";
pub const START: &str = concat!(
    include_str!("start.html"),
    "<style>\n",
    include_str!("evidence.css"),
    include_str!("report.css"),
    "</style>\n"
);

pub fn case(record: &CaseRecord) -> String {
    let attempt = |(report, events): (_, &[Event])| {
        let (mut steps, mut asserts) = (Vec::new(), Vec::new());
        for event in events {
            match event {
                Event::StepFinished(step) => {
                    let curls: Vec<_> = step.exchanges.iter().map(|exchange| curl(exchange)).collect();
                    steps.push(json!({"step": step, "curls": curls}));
                }
                Event::Assert(assert) => asserts.push(assert),
                _ => {}
            }
        }
        json!({"report": report, "steps": steps, "asserts": asserts})
    };
    let attempts: Value = record.attempts().map(attempt).collect();
    let summary = record.report().map_or_else(|| json!(record.id), |report| json!(report));
    block("summary", summary) + &block("attempts", attempts)
}

pub fn end(run: &RunReport) -> String {
    // In one module, the first line has nothing to import.
    let (_, script) = include_str!("report.js").split_once('\n').unwrap_or_default();
    format!("{}<script type=\"module\">\n{EVIDENCE_SCRIPT}{script}</script>\n", block("run", json!(run)))
}

/// With no `<` in it, no text can end the block.
fn block(class: &str, mut data: Value) -> String {
    keep_digits(&mut data);
    format!(
        "<script type=\"application/json\" class=\"{class}\">{}</script>\n",
        data.to_string().replace('<', "\\u003c")
    )
}

/// JavaScript would round a 64-bit id, so it travels as text behind a mark, which the page takes off.
fn keep_digits(value: &mut Value) {
    match value {
        Value::Number(number) if number.as_i128().is_some_and(|whole| whole.abs() >= 1 << 53) => {
            *value = format!("\u{fdd0}{number}").into();
        }
        Value::Array(items) => items.iter_mut().for_each(keep_digits),
        Value::Object(fields) => fields.values_mut().for_each(keep_digits),
        _ => {}
    }
}
