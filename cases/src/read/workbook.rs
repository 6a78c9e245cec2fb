//! The sheets of an .xlsx or .xls file.

use std::collections::HashSet;
use std::io::{self, Cursor, Read};

use calamine::{Data, DataType, Dimensions, Reader, SheetType, SheetVisible, Xls, Xlsx};

use super::sheet::Sheet;
use crate::limits;

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK")
}

/// Each with whether it is shown. The content decides the format, as exports often have the wrong ending.
pub(super) fn sheets(bytes: &[u8]) -> Result<Vec<(Sheet, bool)>, String> {
    let damaged = |cause: String| {
        format!("it cannot be read as a workbook ({cause}); remove any password and save it again as .xlsx")
    };
    let mut budget = limits::FILE_BYTES as usize;
    let mut put = |sheet: &mut Sheet, (row, column), value: &Data| {
        let text = text(value);
        budget = budget.checked_sub(text.len()).ok_or_else(limits::too_large)?;
        sheet.set(row, column, text)
    };
    let mut sheets = Vec::new();
    if is_zip(bytes) {
        if unpacked_size(bytes).map_err(|error| damaged(error.to_string()))? > limits::FILE_BYTES {
            return Err(limits::too_large());
        }
        let damaged = |error: calamine::XlsxError| damaged(error.to_string());
        let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        for (name, is_shown) in worksheets(book.sheets_metadata()) {
            let mut sheet = start(&name, book.merge_cells_by_sheet_name(&name).map_err(damaged)?);
            let mut valued = HashSet::new();
            // Cell by cell: one stray value far away would make a whole range huge.
            let mut cells = book.worksheet_cells_reader(&name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell().map_err(damaged)? {
                valued.extend((!cell.get_value().is_empty()).then(|| cell.get_position()));
                put(&mut sheet, cell.get_position(), &cell.get_value().clone().into())?;
            }
            drop(cells);
            // A formula that no spreadsheet has worked out yet must not pass for an empty cell.
            let mut cells = book.worksheet_cells_reader(&name).map_err(damaged)?;
            while let Some(cell) = cells.next_formula().map_err(damaged)? {
                let (row, column) = cell.get_position();
                if !cell.get_value().is_empty() && !valued.contains(&(row, column)) {
                    put(&mut sheet, (row, column), &Data::String(format!("={}", cell.get_value())))?;
                }
            }
            sheets.push((sheet, is_shown));
        }
    } else {
        let damaged = |error: calamine::XlsError| damaged(error.to_string());
        let mut book = Xls::new(Cursor::new(bytes)).map_err(damaged)?;
        for (name, is_shown) in worksheets(book.sheets_metadata()) {
            let mut sheet = start(&name, book.merge_cells_by_sheet_name(&name).map_err(damaged)?);
            let range = book.worksheet_range(&name).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                put(&mut sheet, (top + row as u32, left + column as u32), value)?;
            }
            sheets.push((sheet, is_shown));
        }
    }
    Ok(sheets)
}

fn worksheets(all: &[calamine::Sheet]) -> Vec<(String, bool)> {
    let tables = all.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    tables.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).collect()
}

fn start(name: &str, merges: Vec<Dimensions>) -> Sheet {
    let merges = merges.into_iter().map(|area| (area.start.0..=area.end.0, area.start.1..=area.end.1)).collect();
    Sheet { name: name.to_owned(), merges, ..Sheet::default() }
}

fn text(value: &Data) -> String {
    // A time of day, or a length of time, is stored as a fraction of a day.
    if let Some(time) = value.get_datetime().filter(|time| time.is_duration() || (0.0..1.0).contains(&time.as_f64())) {
        let seconds = (time.as_f64() * 86_400.0).round() as u64;
        let rest = if seconds.is_multiple_of(60) { String::new() } else { format!(":{:02}", seconds % 60) };
        return format!("{:02}:{:02}{rest}", seconds / 3600, seconds / 60 % 60);
    }
    match value.as_datetime() {
        Some(time) if value.is_datetime() => time.to_string().trim_end_matches(" 00:00:00").replace(' ', "T"),
        // As a spreadsheet shows it: 0.1 + 0.2 is stored with a seventeenth digit.
        _ => value
            .get_float()
            .and_then(|number| format!("{number:.14e}").parse::<f64>().ok())
            .map_or(value.to_string(), |number| number.to_string()),
    }
}

/// Measured, since the sizes that an archive states may be false. It stops just past the limit.
fn unpacked_size(bytes: &[u8]) -> io::Result<u64> {
    let (mut archive, mut size) = (zip::ZipArchive::new(Cursor::new(bytes))?, 0);
    for at in 0..archive.len() {
        size += io::copy(&mut archive.by_index(at)?.take(limits::FILE_BYTES + 1 - size), &mut io::sink())?;
        if size > limits::FILE_BYTES {
            break;
        }
    }
    Ok(size)
}
