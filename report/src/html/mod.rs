//! One self-contained page, written as the cases end. Each case is a block of data that the page reads when it is
//! opened, so thousands cost little.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter};
use skillflow_runner::{AssertReport, CaseRecord, CaseReport, Event, RunReport, StepReport};

use crate::curl::curl;

/// The modules that draw what a case did, each under its path. The chat's page uses them too.
pub const EVIDENCE_SCRIPTS: [(&str, &str); 4] = [
    ("/evidence.js", include_str!("evidence.js")),
    ("/evidence-chinese.js", include_str!("evidence-chinese.js")),
    ("/matrix.js", include_str!("matrix.js")),
    ("/strength.js", include_str!("strength.js")),
];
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

/// One attempt at a case, as the page reads it.
#[derive(Serialize)]
struct Attempt<'r> {
    report: &'r CaseReport,
    steps: Vec<Step<'r>>,
    asserts: Vec<&'r AssertReport>,
}

#[derive(Serialize)]
struct Step<'r> {
    step: &'r StepReport,
    curls: Vec<String>,
}

impl<'r> Attempt<'r> {
    fn new((report, events): (&'r CaseReport, &'r [Event])) -> Self {
        let (mut steps, mut asserts) = (Vec::new(), Vec::new());
        for event in events {
            match event {
                Event::StepFinished(step) => {
                    steps.push(Step { step, curls: step.exchanges.iter().map(|exchange| curl(exchange)).collect() });
                }
                Event::Assert(assert) => asserts.push(&**assert),
                _ => {}
            }
        }
        Self { report, steps, asserts }
    }
}

pub fn case(record: &CaseRecord) -> String {
    let attempts: Vec<_> = record.attempts().map(Attempt::new).collect();
    let summary = record.report().map_or_else(|| block("summary", &record.id), |report| block("summary", report));
    summary + &block("attempts", &attempts)
}

/// A list with the `file`, the `score` and what is `missed` of each plan that was measured.
pub fn strength(plans: &impl Serialize) -> String {
    block("strength", plans)
}

pub fn end(run: &RunReport) -> String {
    // The modules are joined into one, which has nothing to import.
    let modules = EVIDENCE_SCRIPTS.map(|(_, text)| text).into_iter().chain([include_str!("report.js")]);
    let lines = modules.flat_map(|text| text.split_inclusive('\n')).filter(|line| !line.starts_with("import "));
    format!("{}<script type=\"module\">\n{}</script>\n", block("run", run), String::from_iter(lines))
}

/// Writes data as a script element. Each `<` is escaped, so that no text can end the element.
fn block(class: &str, data: &impl Serialize) -> String {
    let mut json = Vec::with_capacity(8 << 10);
    data.serialize(&mut Serializer::with_formatter(&mut json, KeepDigits)).expect("a report is plain data");
    let json = String::from_utf8(json).expect("JSON is UTF-8");
    format!("<script type=\"application/json\" class=\"{class}\">{}</script>\n", json.replace('<', "\\u003c"))
}

/// JavaScript would round a 64-bit id, so it travels as text behind a mark, which the page takes off.
struct KeepDigits;

impl Formatter for KeepDigits {
    fn write_i64<W: ?Sized + Write>(&mut self, writer: &mut W, number: i64) -> io::Result<()> {
        write_whole(writer, number.into())
    }

    fn write_u64<W: ?Sized + Write>(&mut self, writer: &mut W, number: u64) -> io::Result<()> {
        write_whole(writer, number.into())
    }
}

fn write_whole(writer: &mut (impl Write + ?Sized), number: i128) -> io::Result<()> {
    if number.abs() < 1 << 53 {
        CompactFormatter.write_i64(writer, number as i64)
    } else {
        write!(writer, "\"\u{fdd0}{number}\"")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::block;

    #[test]
    fn data_cannot_end_its_script_element() {
        assert_eq!(block("case", &json!("</script>")).matches("</script>").count(), 1);
    }

    #[test]
    fn only_an_integer_that_javascript_would_round_becomes_text() {
        assert!(block("case", &json!([7, 9_007_199_254_740_993_u64])).contains("[7,\"\u{fdd0}9007199254740993\"]"));
    }
}
