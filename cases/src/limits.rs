//! Each is far above real use.

/// Of a file, and of a workbook's parts once they are unpacked.
pub const FILE_BYTES: u64 = 64 << 20;
/// Rows that hold something, or lines, in one file.
pub(crate) const ROWS: usize = 200_000;
pub(crate) const COLUMNS: usize = 1_000;
pub(crate) const CASES: usize = 50_000;
pub(crate) const ID_CHARS: usize = 60;
/// The most examples of one scenario outline. The limit is low because each row is planned separately.
pub(crate) const EXAMPLES: usize = 500;
/// A case's text, past which it is not even put together.
pub(crate) const CASE_BYTES: usize = 64 << 10;

pub(crate) fn too_large() -> String {
    format!("unpacked or filled in, it is larger than the limit of {} MiB; split it", FILE_BYTES >> 20)
}

pub(crate) fn case_too_long() -> String {
    format!("the case is longer than the limit of {} KiB; split it", CASE_BYTES >> 10)
}

pub(crate) fn too_long() -> String {
    format!("it has more than the limit of {ROWS} rows, {COLUMNS} columns or {CASES} cases; split it")
}
