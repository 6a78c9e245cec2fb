//! The columns of results that are added to a sheet.

use std::collections::BTreeMap;

/// The cells to put into a sheet: from this column on, in each of these rows.
pub(super) struct Columns {
    pub first: u32,
    pub rows: BTreeMap<u32, [String; 4]>,
}
