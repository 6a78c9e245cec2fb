//! A table of text, whatever file it came from.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::limits;

/// Rows and columns count from 0.
#[derive(Default)]
pub(crate) struct Sheet {
    /// Empty outside a workbook.
    pub name: String,
    /// Only the cells that hold something.
    pub rows: BTreeMap<u32, BTreeMap<u32, String>>,
    pub merges: Vec<(RangeInclusive<u32>, RangeInclusive<u32>)>,
    /// Whether a row is a line of a text file.
    pub is_text: bool,
    /// Whether a cell past the last heading shows a separator that was not quoted.
    pub is_delimited: bool,
}

impl Sheet {
    pub fn set(&mut self, row: u32, column: u32, text: String) -> Result<(), String> {
        if !text.trim().is_empty() {
            self.rows.entry(row).or_default().insert(column, text);
            if self.rows.len() > limits::ROWS || column as usize >= limits::COLUMNS {
                return Err(limits::too_long());
            }
        }
        Ok(())
    }

    pub fn text(&self, row: u32, column: u32) -> &str {
        self.rows.get(&row).and_then(|cells| cells.get(&column)).map_or("", String::as_str)
    }

    pub fn row_name(&self, row: u32) -> String {
        match () {
            _ if self.is_text => format!("line {}", row + 1),
            _ if self.name.is_empty() => format!("row {}", row + 1),
            _ => format!("sheet {}, row {}", self.name, row + 1),
        }
    }

    pub fn cell_name(&self, row: u32, column: u32) -> String {
        match () {
            _ if self.is_text => self.row_name(row),
            _ if self.name.is_empty() => reference(row, column),
            _ => format!("{}!{}", self.name, reference(row, column)),
        }
    }
}

/// A cell's name, such as `F12`.
pub(crate) fn reference(row: u32, column: u32) -> String {
    format!("{}{}", rust_xlsxwriter::utility::column_number_to_name(column as u16), row + 1)
}
