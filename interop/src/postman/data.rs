//! The data files of a collection run. Each row is one iteration.

use serde_json::{Map, Value};

use crate::draft::Table;

/// A longer number may not be exact as a float, so it stays text.
const LONGEST_NUMBER: usize = 15;

/// Reads a CSV file as Newman does: spaces around a cell are dropped, and a cell with no quotes that is a number is one.
pub(crate) fn from_csv(file: &str, text: &str) -> Result<Table, String> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
    let unreadable = |error: csv::Error| match (error.kind(), error.position()) {
        (csv::ErrorKind::UnequalLengths { .. }, Some(at)) => {
            format!("line {} has more or fewer cells than the header", at.line())
        }
        _ => format!("it is not a CSV file: {error}"),
    };
    let names = reader.headers().map_err(unreadable)?.clone();
    if names.len() == 1 && names[0].contains([';', '\t']) {
        return Err("its cells are not separated by commas; save it as CSV with commas".into());
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(unreadable)?;
        let mut rest = text[record.position().map_or(0, |at| at.byte() as usize)..].trim_start_matches(['\r', '\n']);
        let cell = |(name, cell): (&str, &str)| {
            let is_quoted = rest.trim_start_matches([' ', '\t']).starts_with('"');
            rest = after_a_cell(rest);
            let may_be_a_number = !is_quoted && (1..=LONGEST_NUMBER).contains(&cell.len());
            let number = if may_be_a_number { skillflow_validator::to_number(&cell.into()) } else { None };
            let number = number.and_then(|own| own.to_string().parse::<Value>().ok());
            (name.to_owned(), number.unwrap_or(cell.into()))
        };
        rows.push(names.iter().zip(&record).map(cell).collect());
    }
    table(file, rows)
}

fn after_a_cell(text: &str) -> &str {
    let mut is_in_quotes = false;
    let end = text.find(|letter| {
        is_in_quotes ^= letter == '"';
        !is_in_quotes && matches!(letter, ',' | '\n')
    });
    end.map_or("", |end| &text[end + 1..])
}

pub(crate) fn from_json(file: &str, rows: Vec<Value>) -> Result<Table, String> {
    let row = |(at, row): (usize, Value)| match row {
        Value::Object(row) => Ok(row),
        _ => Err(format!("item {} of its list is not an object, as each row of a data file is", at + 1)),
    };
    table(file, rows.into_iter().enumerate().map(row).collect::<Result<_, _>>()?)
}

fn table(file: &str, rows: Vec<Map<String, Value>>) -> Result<Table, String> {
    if rows.is_empty() { Err("it is a data file with no rows".into()) } else { Ok(Table { file: file.into(), rows }) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_cell_with_no_quotes_is_a_number() {
        let table = from_csv("", "a,b,c,d\r\n\"x,\n1\",12,\"12\", 007 \r\n\r\n1.50,,\"\"\"\",-3\r\n").unwrap();
        assert_eq!(
            json!(table.rows),
            json!([{"a": "x,\n1", "b": 12, "c": "12", "d": 7}, {"a": 1.5, "b": "", "c": "\"", "d": -3}])
        );
        assert!(from_csv("", "a,b\n1\n").is_err_and(|fault| fault.contains("line 2")));
    }
}
