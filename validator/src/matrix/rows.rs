//! The values of an axis from a CSV, TSV or JSON file, and the types that its text takes.

use serde_json::{Map, Number, Value};

use crate::diagnostic::{Findings, Place};
use crate::limits;
use crate::source::Source;

/// The cause and the fix.
type Fault = (String, &'static str);

pub(crate) fn read(file: &str, bytes: &[u8]) -> Result<Vec<Value>, Fault> {
    if bytes.len() > limits::PLAN_BYTES {
        return Err((format!("it is larger than the limit of {} MiB", limits::PLAN_BYTES >> 20), "split it"));
    }
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or(("it is not UTF-8 text".into(), "save it as UTF-8 (in Excel, as \"CSV UTF-8\")"))?;
    if file.to_lowercase().ends_with(".json") { json(text) } else { table(text.trim_start_matches('\u{feff}')) }
}

fn json(text: &str) -> Result<Vec<Value>, Fault> {
    let (mut source, mut findings) = (Source::new(""), Findings::default());
    match (source.parse(text.as_bytes(), &Place::default(), &mut findings), findings.0.first()) {
        (Some(Value::Array(rows)), None) => Ok(rows),
        (_, None) => Err(("it is not a list".into(), r#"write [{"name": "value"}, …]"#)),
        (_, Some(finding)) => {
            let cause = finding.message.replace("the plan", "it");
            Err((format!("on line {}, {cause}", source.line(&finding.place)), "mend that line"))
        }
    }
}

fn table(text: &str) -> Result<Vec<Value>, Fault> {
    // Where the decimal mark is a comma, spreadsheets write semicolons.
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = ['\t', ';', ','].into_iter().max_by_key(|mark| first_line.matches(*mark).count()).unwrap_or(',');
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let is_blank = |cell: &str| cell.trim().is_empty();
    let mut records = reader.into_records().flatten().filter(|record| !record.iter().all(is_blank));
    let header = records.next().unwrap_or_default();
    let names: Vec<_> = header.iter().map(str::trim).collect();
    if (0..names.len()).any(|at| !names[at].is_empty() && names[..at].contains(&names[at])) {
        return Err(("two columns have one name".into(), "rename one in the first row"));
    }
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let row = |record: csv::StringRecord| {
        let line = record.position().map_or(0, csv::Position::line);
        let is_unnamed =
            |(at, cell): (usize, &str)| !is_blank(cell) && names.get(at).is_none_or(|name| name.is_empty());
        if record.len() < named || record.iter().enumerate().any(is_unnamed) {
            let help = "the first row names every column, and a cell that holds the separator is in quotes";
            return Err((format!("the cells on line {line} do not match the {named} names in the first row"), help));
        }
        // An open quote would swallow the later rows, and with them their cases.
        if record.iter().any(|cell| cell.contains('\n') && cell.matches(delimiter).count() + 1 >= named)
            && text.matches('"').count() % 2 == 1
        {
            return Err((format!("a quote on line {line} is never closed"), "close it"));
        }
        let cells = names.iter().zip(&record).filter(|(name, _)| !name.is_empty());
        Ok(cells.map(|(name, cell)| (name.to_string(), cell.into())).collect::<Map<_, _>>().into())
    };
    records.map(row).collect()
}

/// What a cell means where text is not wanted. A spreadsheet writes `TRUE`, and cuts a long id to `1.2E+15`, which
/// is refused like "007".
pub(crate) fn typed(cell: &str) -> Option<Value> {
    match cell.trim() {
        text if text.starts_with(['[', '{']) => serde_json::from_str(text).ok(),
        text if text.contains('.') && !text.contains(['e', 'E']) => text.parse::<Number>().ok().map(Value::from),
        text => text.to_lowercase().parse::<Value>().ok().filter(|value| !value.is_f64() && !value.is_string()),
    }
}
