//! Reads CSV and TSV as spreadsheets and people write them, for a plan's rows and for sheets of cases.
//!
//! The `csv` crate is not used for reading. It does not say whether a cell was in quotes, which decides whether a space in it
//! was meant, and it takes a quote that is never closed as a cell that runs to the end of the file.

/// Of these, a later one is preferred where a file reads as well with either.
const SEPARATORS: [char; 4] = ['|', '\t', ';', ','];
/// How much of a file is read with each separator to choose among them.
const SAMPLE_BYTES: usize = 64 << 10;

pub struct Table {
    pub separator: char,
    /// The rows that are not empty.
    pub records: Vec<Record>,
}

pub struct Record {
    /// The line of the file on which it starts, from 1.
    pub line: usize,
    /// The row as a spreadsheet shows it, counted from 0. Empty rows count, and a line break inside a cell does not.
    pub row: usize,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub text: String,
    pub is_quoted: bool,
}

/// Where a quote opens that is never closed.
pub struct OpenQuote {
    pub line: usize,
    pub row: usize,
}

impl Cell {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

impl Table {
    /// Takes the separator that a first line such as `sep=;` names, or else the one whose reading `rank` puts highest.
    pub fn read<R: Ord>(text: &str, rank: impl Fn(&[Record]) -> R) -> Result<Self, OpenQuote> {
        let text = text.trim_start_matches('\u{feff}');
        let (first, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        let named = first.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.chars().next());
        let (text, sample) =
            (if named.is_some() { rest } else { text }, &text[..text.floor_char_boundary(SAMPLE_BYTES)]);
        let best = || SEPARATORS.into_iter().max_by_key(|separator| rank(&records(sample, *separator).0));
        let separator = named.or_else(best).unwrap_or(',');
        let (mut records, open_quote) = records(text, separator);
        // A spreadsheet shows no row for the line that names the separator.
        records.iter_mut().for_each(|record| record.row -= usize::from(named.is_some()));
        open_quote.map_or(Ok(Self { separator, records }), Err)
    }
}

/// Gives the records before any quote that is never closed, and the place of that quote.
fn records(mut text: &str, separator: char) -> (Vec<Record>, Option<OpenQuote>) {
    let (mut records, mut cells) = (Vec::new(), Vec::new());
    let (mut line, mut row, mut inner_lines) = (1, 0, 0);
    loop {
        let Some((cell, rest)) = cell(text, separator) else {
            return (records, Some(OpenQuote { line: line + inner_lines, row }));
        };
        inner_lines += cell.text.matches('\n').count();
        cells.push(cell);
        if let Some(rest) = rest.strip_prefix(separator) {
            text = rest;
            continue;
        }
        let cells = std::mem::take(&mut cells);
        // In a file of one column, `""` is how an empty value is written.
        let is_an_empty_value = matches!(&cells[..], [only] if only.is_quoted)
            && records.last().is_some_and(|last: &Record| last.cells.len() == 1);
        records.extend((is_an_empty_value || !cells.iter().all(Cell::is_blank)).then_some(Record { line, row, cells }));
        (line, row) = (line + 1 + std::mem::take(&mut inner_lines), row + 1);
        match rest.strip_prefix("\r\n").or(rest.strip_prefix(['\r', '\n'])) {
            Some(rest) => text = rest,
            None => return (records, None),
        }
    }
}

/// Splits off the first cell. It gives `None` if the cell opens a quote and does not close it at its end.
fn cell(text: &str, separator: char) -> Option<(Cell, &str)> {
    let unquoted = |text: &'_ str| text.find([separator, '\r', '\n']).unwrap_or(text.len());
    let plain = || (Cell { text: text[..unquoted(text)].to_owned(), is_quoted: false }, &text[unquoted(text)..]);
    let Some(inside) = text.trim_start_matches(' ').strip_prefix('"') else { return Some(plain()) };
    let mut end = inside.find('"')?;
    while inside[end + 1..].starts_with('"') {
        end += 2 + inside[end + 2..].find('"')?;
    }
    let (inside, rest) = (&inside[..end], inside[end + 1..].trim_start_matches(' '));
    if unquoted(rest) > 0 {
        // In `"Pay" is shown`, the quotes are a part of the text.
        return (!inside.contains(['\r', '\n'])).then(plain);
    }
    Some((Cell { text: inside.replace("\"\"", "\"").replace("\r\n", "\n"), is_quoted: true }, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(usize, usize, String)>, usize> {
        let table =
            Table::read(text, |records| records.first().map(|first| first.cells.len())).map_err(|open| open.line)?;
        let joined = |record: &Record| Vec::from_iter(record.cells.iter().map(|cell| cell.text.as_str())).join("/");
        Ok(table.records.iter().map(|record| (record.line, record.row, joined(record))).collect())
    }

    #[test]
    fn records_keep_their_lines_and_rows() {
        let records = read("\u{feff}sep=;\r\na,b;c\r\n;\r\n \"x;\r\n\"\"y\"\"\" ;\"Pay\" shows\rlast").unwrap();
        assert_eq!(records, [(2, 0, "a,b/c".into()), (4, 2, "x;\n\"y\"/\"Pay\" shows".into()), (6, 3, "last".into())]);
    }

    #[test]
    fn a_quote_that_is_never_closed_is_an_error() {
        assert_eq!(read("a\tb\n1\t\"open\n2\tx"), Err(2));
        assert_eq!(read("a,b\n1,\"open\n2,\"closed\""), Err(2));
    }
}
