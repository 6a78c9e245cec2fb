//! CSV and TSV.

use skillflow_validator::table::{Record, Table};

use super::headings::Headings;
use super::sheet::Sheet;
use super::table::Header;

/// Reads the text as a sheet, and gives its separator too. That is the separator with which the text has a known header.
pub(super) fn sheet(text: &str, headings: &Headings) -> Result<(Sheet, u8), String> {
    let known = |records: &[Record]| Header::best_count(&filled(records).unwrap_or_default(), headings);
    let table = Table::read(text, known)
        .map_err(|open| format!("a quote in row {} is never closed; close it", open.row + 1))?;
    Ok((filled(&table.records)?, u8::try_from(table.separator).unwrap_or(b',')))
}

fn filled(records: &[Record]) -> Result<Sheet, String> {
    let mut sheet = Sheet { is_delimited: true, ..Sheet::default() };
    for record in records {
        for (column, cell) in (0..).zip(&record.cells) {
            sheet.set(record.row as u32, column, unguarded(&cell.text).to_owned())?;
        }
    }
    Ok(sheet)
}

fn is_formula(cell: &str) -> bool {
    cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.trim().len() > 1 && cell.parse::<f64>().is_err()
}

/// Puts an apostrophe before a cell that a spreadsheet would run as a formula.
pub(crate) fn guarded(cell: &str) -> String {
    if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() }
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}
