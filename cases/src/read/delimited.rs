//! CSV and TSV.

use super::headings::Headings;
use super::sheet::Sheet;
use super::table::Header;

/// Follows the last record, unless a quote is open and takes it in.
const END: &str = "\u{0}end";

/// With its separator: the one under which it has a header.
pub(super) fn sheet(text: &str, headings: &Headings) -> Result<(Sheet, u8), String> {
    let start = &text[..text.floor_char_boundary(64 << 10)];
    let known = |separator: &u8| Header::best_count(&parse(start, *separator).unwrap_or_default().0, headings);
    let separator = [b'|', b'\t', b';', b','].into_iter().max_by_key(known).unwrap_or(b',');
    match parse(text, separator)? {
        (_, Some(row)) => Err(format!("a quote in row {} is never closed; close it", row + 1)),
        (sheet, None) => Ok((sheet, separator)),
    }
}

/// Also the row of an open quote.
fn parse(text: &str, separator: u8) -> Result<(Sheet, Option<u32>), String> {
    let (text, mut sheet) = (format!("{}\n{END}", text.replace("\r\n", "\n").replace('\r', "\n")), Sheet::default());
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut row = 0;
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        // The reader passes over empty lines, which a spreadsheet counts.
        let rest = &text[record.position().map_or(0, |at| at.byte() as usize)..];
        row += (rest.len() - rest.trim_start_matches('\n').len()) as u32;
        if record.get(0) == Some(END) {
            sheet.is_delimited = true;
            return Ok((sheet, None));
        }
        for (column, cell) in (0..).zip(&record) {
            sheet.set(row, column, unguarded(cell).to_owned())?;
        }
        row += 1;
    }
    Ok((sheet, Some(row.saturating_sub(1))))
}

fn is_formula(cell: &str) -> bool {
    cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.trim().len() > 1 && cell.parse::<f64>().is_err()
}

/// With the apostrophe that keeps a spreadsheet from running it.
pub(crate) fn guarded(cell: &str) -> String {
    if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() }
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}
