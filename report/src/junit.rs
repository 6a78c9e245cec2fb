//! JUnit XML, within the schema of Jenkins' xUnit plugin (`junit-10.xsd`) but for a written case's id: a suite for
//! each plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use skillflow_runner::{CaseRecord, CaseReport, Event, Outcome};

use crate::events::story;
use crate::text::{inert, name_of, unstyled};

#[derive(Default)]
pub struct Junit {
    suites: BTreeMap<Arc<str>, Suite>,
}

#[derive(Default)]
struct Suite {
    /// With their numbers, so that the order does not depend on which ended first.
    cases: Vec<(usize, String)>,
    failures: usize,
    errors: usize,
    skipped: usize,
    millis: f64,
}

/// A test that could not run: an invalid plan, or a written case that has no plan.
pub struct Unrun<'u> {
    pub name: &'u str,
    pub file: &'u str,
    /// The id of its written case.
    pub written: Option<&'u str>,
    /// The type of its error. With none, it is reported as skipped.
    pub error: Option<&'u str>,
    pub message: &'u str,
}

impl Suite {
    fn add(&mut self, number: usize, name: &str, file: &str, millis: f64, body: &str) {
        // Jenkins reads a dot as the end of a package.
        let class = file.trim_start_matches("./").trim_end_matches(".json").replace(['/', '\\'], ".");
        let (name, class, time) = (attribute(name), attribute(&class), seconds(millis));
        self.millis += millis;
        self.cases.push((
            number,
            format!("    <testcase name=\"{name}\" classname=\"{class}\" time=\"{time}\">{body}</testcase>\n"),
        ));
    }
}

impl Junit {
    pub const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"skillflow\"";

    pub fn add(&mut self, record: &CaseRecord) {
        let (suite, mut body) =
            (self.suites.entry(Arc::clone(&record.id.file)).or_default(), properties(record.id.written.as_deref()));
        for (report, events) in record.attempts().filter(|(report, _)| report.outcome != Outcome::Passed) {
            let is_last = matches!(events.last(), Some(Event::CaseFinished(_)));
            // Only an assert's or a step's verdict is a failure. Review and Ctrl-C are errors too, as a skip is green.
            let tags = match report.outcome {
                Outcome::Failed => ["failure", "flakyFailure", "rerunFailure"],
                _ => ["error", "flakyError", "rerunError"],
            };
            body += &fault(
                tags[if is_last {
                    0
                } else if record.passed() {
                    1
                } else {
                    2
                }],
                report,
                events,
            );
        }
        match record.report().map(|report| report.outcome) {
            Some(Outcome::Passed) => {}
            Some(Outcome::Failed) => suite.failures += 1,
            Some(_) => suite.errors += 1,
            None => {
                suite.skipped += 1;
                body += &format!(
                    "<skipped message=\"{}\"/>",
                    attribute(record.id.skip.as_deref().unwrap_or("the run had stopped"))
                );
            }
        }
        let warnings: String = record.warnings().map(|warning| inert(warning) + "\n").collect();
        if !warnings.is_empty() {
            body += &format!("<system-out>{}</system-out>", html_escape::encode_text(&warnings));
        }
        let millis: f64 = record.attempts().map(|(report, _)| report.duration_ms).sum();
        suite.add(record.id.number, &record.id.name, &record.id.file, millis, &body);
    }

    pub fn add_unrun(&mut self, Unrun { name, file, written, error, message }: &Unrun) {
        let (suite, first) =
            (self.suites.entry((*file).into()).or_default(), attribute(message.lines().next().unwrap_or_default()));
        let all: Vec<_> = message.lines().map(inert).collect();
        let verdict = match error {
            Some(kind) => format!(
                "<error type=\"{kind}\" message=\"{first}\">{}</error>",
                html_escape::encode_text(&all.join("\n"))
            ),
            None => format!("<skipped message=\"{first}\"/>"),
        };
        *if error.is_some() { &mut suite.errors } else { &mut suite.skipped } += 1;
        suite.add(suite.cases.len(), name, file, 0.0, &(properties(*written) + &verdict));
    }

    pub fn finish(self, duration_ms: f64) -> String {
        let sum = |count: fn(&Suite) -> usize| self.suites.values().map(count).sum::<usize>();
        let mut xml = format!(
            "{} tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{}\">\n",
            Self::START,
            sum(|suite| suite.cases.len()),
            sum(|suite| suite.failures),
            sum(|suite| suite.errors),
            seconds(duration_ms),
        );
        for (file, Suite { mut cases, failures, errors, skipped, millis }) in self.suites {
            let (file, tests, time) = (attribute(&file), cases.len(), seconds(millis));
            xml += &format!(
                "  <testsuite name=\"{file}\" file=\"{file}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\" time=\"{time}\">\n"
            );
            cases.sort();
            xml.extend(cases.into_iter().map(|(_, case)| case));
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }
}

/// TestRail's CLI reads `test_id` as its own case number, and Xray reads `test_key` as an issue's key.
fn properties(written: Option<&str>) -> String {
    let Some(id) = written else { return String::new() };
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_digit());
    let is_project = |text: &str| text.bytes().all(|letter| matches!(letter, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    let is_key = id.split_once('-').is_some_and(|(project, number)| is_project(project) && is_number(number));
    let names = [("case_id", true), ("test_id", id.strip_prefix('C').is_some_and(is_number)), ("test_key", is_key)];
    let property = |(name, _)| format!("<property name=\"{name}\" value=\"{}\"/>", attribute(id));
    format!(
        "<properties>{}</properties>",
        names.into_iter().filter(|(_, fits)| *fits).map(property).collect::<String>()
    )
}

fn fault(tag: &str, report: &CaseReport, events: &[Event]) -> String {
    let (kind, message) = (name_of(report.outcome), attribute(report.cause.as_deref().unwrap_or_default()));
    let mut text = html_escape::encode_text(unstyled(&story(events)).trim_end()).into_owned();
    if tag.contains(char::is_uppercase) {
        text = format!("<stackTrace>{text}</stackTrace>");
    }
    format!("<{tag} type=\"{kind}\" message=\"{message}\">{text}</{tag}>")
}

fn attribute(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&inert(text)).into_owned()
}

fn seconds(millis: f64) -> String {
    // A sum of nothing is -0.
    format!("{:.3}", millis.abs() / 1000.0)
}
