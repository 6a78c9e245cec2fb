//! Each case's result, and copies of the files with those beside the cases.

mod columns;
mod xlsx;

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use skillflow_runner::{CaseReport, Outcome};

use self::columns::Columns;
use crate::read::delimited::guarded;
use crate::read::sheet::Sheet;
use crate::read::table::Layout;
use crate::read::{CaseFile, Source};

const HEADINGS: [&str; 4] = ["skillflow status", "skillflow duration (s)", "skillflow message", "skillflow report"];
const MESSAGE_CHARS: usize = 2_000;

/// A case's result. If a case has several runs, the status that comes last in this list counts.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Manual,
    NotRun,
    NeedsReview,
    Error,
    Failed,
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Failed => Self::Failed,
            Outcome::NeedsReview => Self::NeedsReview,
            Outcome::Interrupted => Self::NotRun,
            _ => Self::Error,
        }
    }
}

#[derive(Clone, Serialize)]
struct Entry {
    status: Status,
    duration_ms: Option<f64>,
    message: Option<String>,
    report: Option<String>,
}

pub struct Results {
    /// The results, by the id of their case in lower case.
    entries: HashMap<String, Entry>,
    /// The path or the URL of the HTML report.
    report: Option<String>,
}

impl Results {
    pub fn new(report: Option<String>) -> Self {
        Self { entries: HashMap::new(), report }
    }

    /// Sets the result of a case that does not run.
    pub fn set(&mut self, id: &str, status: Status, message: Option<String>) {
        self.entries.insert(id.to_lowercase(), Entry { status, duration_ms: None, message, report: None });
    }

    /// One run of a case's plan, which has several if it has a matrix.
    pub fn add(&mut self, run: &CaseReport) {
        self.note(run.case.written.as_deref(), run.outcome.into(), run.duration_ms, run.cause.clone());
    }

    /// A run that never started. `why` is the `skip` of its plan.
    pub fn skip(&mut self, id: Option<&str>, why: Option<&str>) {
        self.note(id, Status::NotRun, 0.0, Some(why.unwrap_or("the run had stopped").into()));
    }

    /// Adds one run to the result of the case `id`.
    pub fn note(&mut self, id: Option<&str>, status: Status, millis: f64, message: Option<String>) {
        let Some(id) = id else { return };
        let report = self.report.as_ref().map(|page| {
            format!("{page}#case={}", utf8_percent_encode(id, NON_ALPHANUMERIC).to_string().replace("%2D", "-"))
        });
        let entry = self.entries.entry(id.to_lowercase()).or_insert(Entry {
            status: Status::Passed,
            duration_ms: None,
            message: None,
            report,
        });
        entry.duration_ms = Some(entry.duration_ms.unwrap_or_default() + millis);
        if status > entry.status || status == entry.status && entry.message.is_none() {
            (entry.status, entry.message) = (status, message);
        }
    }

    fn entry(&self, id: &str) -> Entry {
        let unknown = Entry { status: Status::NotRun, duration_ms: None, message: None, report: None };
        self.entries.get(&id.to_lowercase()).cloned().unwrap_or(unknown)
    }

    /// The body for a webhook, with every case that has an id.
    pub fn json(&self, files: &[CaseFile]) -> Value {
        let case = |file: &CaseFile, (id, title): (&str, &str)| {
            let Entry { status, duration_ms, message, report } = self.entry(id);
            json!({"id": id, "title": title, "file": file.path, "status": status, "duration_ms": duration_ms, "message": message, "report": report})
        };
        files.iter().flat_map(|file| ids(file).map(|one| case(file, one))).collect()
    }

    fn cells(&self, id: &str) -> [String; 4] {
        let Entry { status, duration_ms, message, report } = self.entry(id);
        let seconds = duration_ms.map(|millis| format!("{:.3}", millis / 1e3)).unwrap_or_default();
        let is_text = |letter: &char| !letter.is_control() && !matches!(letter, '\u{fffe}' | '\u{ffff}');
        let message =
            message.unwrap_or_default().replace('\n', " ").chars().filter(is_text).take(MESSAGE_CHARS).collect();
        [skillflow_registry::plain(&json!(status)).replace('_', " "), seconds, message, report.unwrap_or_default()]
    }

    /// The cells of results to add to a sheet. If it has columns from an earlier run, they are overwritten.
    fn columns(&self, sheet: &Sheet, layout: &Layout) -> Columns {
        let earlier =
            sheet.rows[&layout.header].iter().find(|(_, text)| *text == HEADINGS[0]).map(|(column, _)| *column);
        let used = sheet.rows.values().filter_map(|cells| cells.keys().next_back());
        let merged =
            sheet.merges.iter().filter(|(rows, _)| *rows.end() >= layout.header).map(|(_, columns)| columns.end());
        let first = earlier.unwrap_or_else(|| used.chain(merged).max().map_or(0, |last| last + 1));
        let cases = layout.rows.iter().map(|(row, id)| (*row, self.cells(id)));
        Columns { first, rows: cases.chain([(layout.header, HEADINGS.map(str::to_owned))]).collect() }
    }

    /// The file with the results, in the format of [`ending`](Self::ending).
    pub fn copy(&self, file: &CaseFile) -> Result<Vec<u8>, String> {
        let (mut rows, separator) = match &file.source {
            Source::Workbook(bytes, sheets) => {
                let columns = sheets
                    .iter()
                    .filter_map(|(sheet, layout)| Some((sheet.name.as_str(), self.columns(sheet, layout.as_ref()?))));
                return xlsx::copy(bytes, sheets.iter().map(|(sheet, _)| sheet), &columns.collect())
                    .map_err(|cause| cause.to_string());
            }
            Source::Delimited(sheet, layout, separator) => {
                let Columns { first, rows: added } = self.columns(sheet, layout);
                let width = sheet
                    .rows
                    .values()
                    .filter_map(|cells| cells.keys().next_back())
                    .fold(first + 3, |most, own| most.max(*own));
                let cell = |row: u32, column: u32| match added.get(&row).zip(column.checked_sub(first)) {
                    Some((cells, at @ 0..4)) => cells[at as usize].clone(),
                    _ => sheet.text(row, column).to_owned(),
                };
                let last = sheet.rows.keys().next_back().copied().unwrap_or_default();
                ((0..=last).map(|row| (0..=width).map(|column| cell(row, column)).collect()).collect(), *separator)
            }
            Source::Other => {
                let row = |(id, title): (&str, &str), cells: [String; 4]| {
                    [id.to_owned(), title.to_owned()].into_iter().chain(cells).collect::<Vec<_>>()
                };
                let header = row(("id", "title"), HEADINGS.map(str::to_owned));
                ([header].into_iter().chain(ids(file).map(|one| row(one, self.cells(one.0)))).collect::<Vec<_>>(), b',')
            }
        };
        // Without the mark, Excel does not take it for UTF-8.
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer("\u{feff}".as_bytes().to_vec());
        rows.drain(..)
            .try_for_each(|row| writer.write_record(row.iter().map(|cell| guarded(cell))))
            .map_err(|cause| cause.to_string())?;
        writer.into_inner().map_err(|cause| cause.to_string())
    }

    /// The file extension for the copy with the results.
    pub fn ending(file: &CaseFile) -> &str {
        let own = Path::extension(&file.path).and_then(|ending| ending.to_str()).unwrap_or_default();
        match &file.source {
            Source::Workbook(..) if !own.eq_ignore_ascii_case("xlsm") => "xlsx",
            Source::Other => "csv",
            _ => own,
        }
    }
}

fn ids(file: &CaseFile) -> impl Iterator<Item = (&str, &str)> {
    let unread = file.problems.iter().filter_map(|problem| Some((problem.case.as_deref()?, "")));
    file.cases.iter().map(|case| (case.id.as_str(), case.title.as_str())).chain(unread)
}
