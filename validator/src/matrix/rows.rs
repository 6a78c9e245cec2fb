//! The values of an axis from a CSV, TSV or JSON file, and the types that its text takes.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Number, Value};

use crate::diagnostic::{Findings, Place};
use crate::limits;
use crate::source::Source;
use crate::table::{Cell, Record, Table};

/// The cause and the fix.
type Fault = (String, &'static str);

/// How many records may stand above the one that names the columns.
const ABOVE_A_HEADER: usize = 50;
/// A spreadsheet shows a sum rounded to cents, so it may differ from the exact sum by this much.
const HALF_A_CENT: f64 = 0.005;

#[derive(Default)]
pub(crate) struct Rows {
    pub values: Vec<Value>,
    /// For a table, the place of each row, such as "line 3 of users.csv".
    pub places: Vec<String>,
}

/// `wanted` are the columns that the plan reads, by which the header is told from a title above it.
pub(crate) fn read(file: &str, bytes: &[u8], wanted: &[&str]) -> Result<Rows, Fault> {
    if bytes.len() > limits::PLAN_BYTES {
        return Err((format!("it is larger than the limit of {} MiB", limits::PLAN_BYTES >> 20), "split it"));
    }
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or(("it is not UTF-8 text".into(), "save it as UTF-8 (in Excel, as \"CSV UTF-8\")"))?;
    if file.to_lowercase().ends_with(".json") {
        json(text).map(|values| Rows { values, places: Vec::new() })
    } else {
        table(file, text, wanted)
    }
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

fn table(file: &str, text: &str, wanted: &[&str]) -> Result<Rows, Fault> {
    let rank = |records: &[Record]| header(records, wanted).map(|(at, found)| (found, filled(&records[at])));
    let table = Table::read(text, rank)
        .map_err(|open| (format!("a quote on line {} is never closed", open.line), "close it"))?;
    let Some((at, _)) = header(&table.records, wanted) else { return Ok(Rows::default()) };
    let (header, names) = (&table.records[at], texts(&table.records[at]));
    if (0..names.len()).any(|at| !names[at].is_empty() && names[..at].contains(&names[at])) {
        return Err(("two columns have one name".into(), "rename one in the header"));
    }
    let records: Vec<_> =
        table.records[at + 1..].iter().filter(|record| texts(record) != names && !is_a_rule(record)).collect();
    refuse_a_footer(&records, &names)?;
    refuse_mixed_marks(&records, &names, table.separator)?;
    // Where the header is spaced out, so are the rows.
    let is_spaced = header.cells.iter().any(is_padded);
    Ok(Rows {
        values: records.iter().map(|record| row(record, &names, is_spaced)).collect::<Result<_, _>>()?,
        places: records.iter().map(|record| format!("line {} of {file}", record.line)).collect(),
    })
}

fn texts(record: &Record) -> Vec<&str> {
    record.cells.iter().map(|cell| cell.text.trim()).collect()
}

fn filled(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !cell.is_blank()).count()
}

/// Whether it is the line of dashes below the header of a Markdown table.
fn is_a_rule(record: &Record) -> bool {
    texts(record)
        .iter()
        .all(|text| text.is_empty() || text.trim_matches(':').len() > 2 && text.trim_matches(['-', ':']).is_empty())
        && filled(record) > 1
}

fn is_padded(cell: &Cell) -> bool {
    !cell.is_quoted && cell.text.trim() != cell.text
}

/// Finds the first record that names most of the `wanted` columns, and says how many it names. With none of them in the
/// file, it is the first record that is not a title of one cell.
fn header(records: &[Record], wanted: &[&str]) -> Option<(usize, usize)> {
    let found = |record: &Record| wanted.iter().filter(|name| texts(record).contains(name)).count();
    let candidates = records.iter().take(ABOVE_A_HEADER).enumerate().rev();
    let (at, best) = candidates.max_by_key(|(_, record)| (found(record), found(record) == 0 && filled(record) > 1))?;
    Some((at, found(best)))
}

fn row(record: &Record, names: &[&str], is_spaced: bool) -> Result<Value, Fault> {
    let (line, named) = (record.line, names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    let is_unnamed = |(at, cell): (usize, &Cell)| {
        // pandas and R write the number of the row in a first column with no name.
        let is_its_number = at == 0 && cell.text.parse::<usize>().is_ok();
        !cell.is_blank() && !is_its_number && names.get(at).is_none_or(|name| name.is_empty())
    };
    if record.cells.len() < named || record.cells.iter().enumerate().any(is_unnamed) {
        let help = "the header names every column, and a cell that holds the separator is in quotes";
        return Err((format!("the cells on line {line} do not match the {named} names in the header"), help));
    }
    let mut row = Map::new();
    for (name, cell) in names.iter().zip(&record.cells).filter(|(name, _)| !name.is_empty()) {
        if is_padded(cell) && !is_spaced {
            let help = "remove the space, or put the cell in quotes to keep it";
            return Err((format!("on line {line}, the cell of `{name}` starts or ends with a space"), help));
        }
        row.insert((*name).into(), if cell.is_quoted { &cell.text } else { cell.text.trim() }.into());
    }
    Ok(row.into())
}

/// A last line that sums up the others, or a note below them, must not run as a case.
fn refuse_a_footer(records: &[&Record], names: &[&str]) -> Result<(), Fault> {
    static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^((grand |sub ?)?totals?|sum|average|summe|gesamt|平均|合计|总计|小计|汇总)\s*([:：(（].*)?$")
            .expect("a valid pattern")
    });
    for (at, record) in records.iter().enumerate().skip(1) {
        let Some((cell, name)) = record.cells.iter().zip(names).find(|(cell, _)| !cell.is_blank()) else { continue };
        let is_apart = record.row > records[at - 1].row + 1 && filled(record) == 1 && names.len() > 1;
        let is_last = at + 1 == records.len();
        if TOTAL.is_match(cell.text.trim()) && (is_last || filled(record) < filled(records[0]))
            || is_last && (is_apart || is_a_bare_sum(record, &records[..at]))
        {
            let message = format!("line {} looks like a total or a note, by its cell of `{name}`", record.line);
            return Err((message, "remove that line, or if it is a case, make it the first row"));
        }
    }
    Ok(())
}

/// Whether a record has no first cell, and holds only the sums of the records `above` it.
fn is_a_bare_sum(record: &Record, above: &[&Record]) -> bool {
    let number = |record: &Record, column: usize| typed(&record.cells.get(column)?.text)?.as_f64();
    let is_a_sum = |column: usize| {
        let sum: f64 = above.iter().filter_map(|one| number(one, column)).sum();
        number(record, column).is_some_and(|own| own != 0.0 && (own - sum).abs() < HALF_A_CENT)
    };
    let mut cells = record.cells.iter().enumerate();
    above.len() > 1 && record.cells[0].is_blank() && cells.all(|(column, cell)| cell.is_blank() || is_a_sum(column))
}

/// Refuses a column that has both decimal commas and points. Beside `1250,50`, the cell `1.250` may well mean 1250.
fn refuse_mixed_marks(records: &[&Record], names: &[&str], separator: char) -> Result<(), Fault> {
    static GROUPED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").expect("a valid pattern"));
    let find = |column: usize, form: &Regex| {
        records.iter().find(|record| record.cells.get(column).is_some_and(|cell| form.is_match(cell.text.trim())))
    };
    // Between commas, a cell such as "1,2" in another column is more likely a list.
    let is_anywhere = separator != ',' && (0..names.len()).any(|column| find(column, &DECIMAL_COMMA).is_some());
    let mut columns =
        names.iter().enumerate().filter(|(column, _)| is_anywhere || find(*column, &DECIMAL_COMMA).is_some());
    let mixed = columns.find_map(|(column, name)| Some((find(column, &GROUPED)?.line, name)));
    mixed.map_or(Ok(()), |(line, name)| {
        let message = format!("on line {line}, the point in the cell of `{name}` may group thousands, as in 1.250,50");
        Err((message, "other cells have a decimal comma, so write it without the point, or with a comma"))
    })
}

/// Matches a number with a decimal comma. It does not match one such as `1,250`, whose comma may group thousands.
static DECIMAL_COMMA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^-?(0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,})|[0-9]{4,},[0-9]+)$").expect("a valid pattern")
});

/// What a cell means where text is not wanted. A spreadsheet writes `TRUE`, and cuts a long id to `1.2E+15`, which
/// is refused like "007".
pub(crate) fn typed(cell: &str) -> Option<Value> {
    match cell.trim() {
        text if text.starts_with(['[', '{']) => serde_json::from_str(text).ok(),
        text if DECIMAL_COMMA.is_match(text) => text.replace(',', ".").parse::<Number>().ok().map(Value::from),
        text if text.contains('.') && !text.contains(['e', 'E']) => text.parse::<Number>().ok().map(Value::from),
        text => text.to_lowercase().parse::<Value>().ok().filter(|value| !value.is_f64() && !value.is_string()),
    }
}
