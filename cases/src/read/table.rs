//! Finds the cases in a sheet: below its header, one a row or one step a row.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::found::Found;
use super::headings::{Field, Headings, id_and_title, tags};
use super::sheet::Sheet;
use crate::case::{Case, Section, Variant, tidy};
use crate::limits;

const ROWS_ABOVE_A_HEADER: usize = 50;
const STEP: Field = Field::Text(Section::Step);
const EXPECTED: Field = Field::Text(Section::Expected);
const SECTIONS: [Section; 4] = [Section::Precondition, Section::Step, Section::Data, Section::Expected];
const AS_ABOVE: [&str; 5] = ["同上", "ditto", "same as above", "as above", "〃"];

static FIRST_STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^\s*(step ?|步骤|[(（])?1\s*[.)）、．:：]").expect("a valid pattern"));

pub(crate) struct Header {
    pub row: u32,
    columns: Vec<(Field, u32)>,
    /// For each column, the first row of each merged area, with its last row and its first column.
    merges: BTreeMap<u32, BTreeMap<u32, (u32, u32)>>,
}

/// Where a sheet's cases are, so that their results can be written beside them.
pub(crate) struct Layout {
    pub header: u32,
    /// The first row of each case.
    pub rows: Vec<(u32, String)>,
}

/// A known heading: its field, its rank among that field's headings, and its column.
type Heading = (Field, usize, u32);

fn fields(cells: &BTreeMap<u32, String>, headings: &Headings) -> Vec<Heading> {
    let field = |(column, text): (&u32, &String)| headings.field(text).map(|(field, rank)| (field, rank, *column));
    cells.iter().filter_map(field).collect()
}

fn has(known: &[Heading], wanted: Field) -> bool {
    known.iter().any(|(field, ..)| *field == wanted)
}

/// The first row with a heading for the steps and one for the expected results, or failing that, with one of the two and
/// another known heading. Its headings are sorted by rank.
fn row_of_headings(sheet: &Sheet, headings: &Headings) -> Option<(u32, Vec<Heading>)> {
    let rows = || sheet.rows.iter().take(ROWS_ABOVE_A_HEADER).map(|(row, cells)| (*row, fields(cells, headings)));
    let (row, mut known) = rows()
        .find(|(_, known)| has(known, STEP) && has(known, EXPECTED))
        .or_else(|| rows().find(|(_, known)| (has(known, STEP) || has(known, EXPECTED)) && known.len() > 1))?;
    // In a header of two rows, a heading that is merged down from the row above counts too.
    let spanning = sheet.merges.iter().filter(|(rows, _)| rows.contains(&row) && *rows.start() < row);
    known.extend(spanning.filter_map(|(rows, columns)| {
        let (field, rank) = headings.field(sheet.text(*rows.start(), *columns.start()))?;
        Some((field, rank, *columns.start()))
    }));
    known.sort_by_key(|(_, rank, _)| *rank);
    Some((row, known))
}

impl Header {
    /// The most known headings in one row.
    pub fn best_count(sheet: &Sheet, headings: &Headings) -> usize {
        sheet.rows.values().take(ROWS_ABOVE_A_HEADER).map(|cells| fields(cells, headings).len()).max().unwrap_or(0)
    }

    /// Finds the row of headings, or gives `None` if the sheet holds no cases. An error has the row and the message.
    fn find(sheet: &Sheet, headings: &Headings, found: &mut Found) -> Option<Result<Self, (u32, String)>> {
        let (row, known) = row_of_headings(sheet, headings)?;
        let below = |column: u32| sheet.rows.range(row + 1..).filter_map(move |(_, cells)| cells.get(&column));
        let says_more = |column| below(column).any(|text| *text != sheet.text(row, column) && !is_a_step_number(text));

        let mut columns = Vec::new();
        for wanted in [Field::Id, Field::Title, Field::Tags].into_iter().chain(SECTIONS.map(Field::Text)) {
            let all: Vec<_> = known.iter().filter(|(field, ..)| *field == wanted).collect();
            let is_text = matches!(wanted, Field::Text(_));
            let used: Vec<_> = all
                .iter()
                .filter(|(.., column)| if is_text { says_more(*column) } else { below(*column).next().is_some() })
                .collect();
            match used[..] {
                // A heading that --column names has rank 0, and wins over the usual headings.
                [(_, rank, one), (_, other_rank, other), ..] if is_text && (*rank > 0 || *other_rank == 0) => {
                    let [one, other] = [one, other].map(|column| tidy(sheet.text(row, *column)));
                    let name = wanted.name();
                    let message = match rank {
                        0 => format!("one column holds the {name}; join \"{one}\" and \"{other}\""),
                        _ => format!(
                            "both \"{one}\" and \"{other}\" could hold the {name}; choose with --column {name}=HEADING"
                        ),
                    };
                    return Some(Err((row, message)));
                }
                _ => columns.extend(used.first().copied().or(all.first()).map(|(.., column)| (wanted, *column))),
            }
        }
        // A usual heading that --column has displaced is unread too.
        let is_unknown = |(column, _): &(&u32, &String)| match known.iter().find(|(.., own)| own == *column) {
            Some((Field::Text(_), ..)) => columns.iter().all(|(_, own)| own != *column) && says_more(**column),
            Some(_) => false,
            None => below(**column).next().is_some(),
        };
        let unknown: Vec<_> =
            sheet.rows[&row].iter().filter(is_unknown).map(|(_, text)| format!("\"{}\"", tidy(text))).collect();
        let others = if unknown.is_empty() { String::new() } else { format!(" among {}", unknown.join(", ")) };
        if let Some(lacked) = [Field::Id, STEP, EXPECTED].into_iter().find(|wanted| !has(&known, *wanted)) {
            let name = lacked.name();
            return Some(Err((
                row,
                format!("no heading{others} is known for `{name}`; name it with --column {name}=HEADING"),
            )));
        }
        if !unknown.is_empty() {
            found.notes.push(format!("{}: no case reads {}; see --column", sheet.row_name(row), unknown.join(", ")));
        }
        Some(Ok(Self::new(sheet, row, columns)))
    }

    fn new(sheet: &Sheet, row: u32, columns: Vec<(Field, u32)>) -> Self {
        let mut merges = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (rows, across) in &sheet.merges {
            for (_, column) in columns.iter().filter(|(_, column)| across.contains(column)) {
                merges.entry(*column).or_default().insert(*rows.start(), (*rows.end(), *across.start()));
            }
        }
        Self { row, columns, merges }
    }

    /// The cell that gives `field` its text in `row`: in a merged area, the first.
    fn cell(&self, field: Field, row: u32) -> Option<(u32, u32)> {
        let column = self.columns.iter().find(|(own, _)| *own == field)?.1;
        let area = self.merges.get(&column).and_then(|areas| areas.range(..=row).next_back());
        let (top, left) =
            area.filter(|(_, (last, _))| *last >= row).map_or((row, column), |(top, (_, left))| (*top, *left));
        // What spans several fields belongs to the first of them.
        self.columns.iter().all(|(_, other)| !(left..column).contains(other)).then_some((top, left))
    }
}

fn is_a_step_number(text: &str) -> bool {
    text.to_lowercase()
        .trim_start_matches("step")
        .trim_start_matches("步骤")
        .trim()
        .trim_end_matches('.')
        .parse::<u8>()
        .is_ok()
}

/// `None` where the sheet has no header.
pub(super) fn read(sheet: &Sheet, headings: &Headings, found: &mut Found) -> Option<Layout> {
    let header = match Header::find(sheet, headings, found)? {
        Ok(header) => header,
        Err((row, message)) => {
            found.problem(sheet.row_name(row), None, message);
            return Some(Layout { header: row, rows: Vec::new() });
        }
    };
    let text = |field, row| header.cell(field, row).map_or("", |(row, column)| sheet.text(row, column));
    let mut groups = Vec::<Vec<u32>>::new();
    for (&row, cells) in sheet.rows.range(header.row + 1..) {
        let is_header = [STEP, EXPECTED].iter().all(|field| text(*field, row) == text(*field, header.row));
        let says_nothing = SECTIONS.iter().all(|section| text(Field::Text(*section), row).is_empty());
        let (id, title) = (tidy(text(Field::Id, row)), tidy(text(Field::Title, row)));
        // A line that only heads the next cases, or sums them up.
        let is_a_caption = says_nothing
            && !id.parse::<u64>().is_ok_and(|_| cells.len() > 1)
            && id_and_title(&id).is_none_or(|(_, more)| !more.is_empty());
        let goes_on = |rows: &&mut Vec<u32>| {
            let is_merged = header.cell(Field::Id, row) == header.cell(Field::Id, rows[0]);
            let is_same = |field, own: &str| own.is_empty() || own == tidy(text(field, rows[0]));
            let starts_anew = FIRST_STEP.is_match(text(STEP, row)) && !text(STEP, rows[0]).is_empty()
                || !id.is_empty() && text(STEP, row) == text(STEP, rows[0]);
            is_merged || is_same(Field::Id, &id) && is_same(Field::Title, &title) && !starts_anew
        };
        match groups.last_mut().filter(goes_on) {
            _ if is_header || is_a_caption => {}
            Some(rows) => rows.push(row),
            None => groups.push(vec![row]),
        }
    }
    let mut above = [None; 4];
    let mut layout = Layout { header: header.row, rows: Vec::new() };
    for rows in groups {
        let (id, title) = (tidy(text(Field::Id, rows[0])), tidy(text(Field::Title, rows[0])));
        layout.rows.push((rows[0], id.clone()));
        match variant(sheet, &header, &rows, &mut above) {
            Ok(variant) => {
                let (tags, place) = (tags(text(Field::Tags, rows[0])).collect(), sheet.row_name(rows[0]));
                let variants = vec![Variant { title: title.clone(), ..variant }];
                found.cases.push(Case { id, title, tags, place, variants, ..Case::default() });
            }
            Err((place, message)) => found.problem(place, Some(id), message),
        }
    }
    Some(layout)
}

/// `above` is the cell that each section last had.
fn variant(
    sheet: &Sheet,
    header: &Header,
    rows: &[u32],
    above: &mut [Option<(u32, u32)>; 4],
) -> Result<Variant, (String, String)> {
    let width = sheet.rows[&header.row].keys().next_back();
    if let Some(row) = rows.iter().find(|row| sheet.is_delimited && sheet.rows[*row].keys().next_back() > width) {
        let message = "the row has more cells than the header; put quotes around a cell that holds the separator";
        return Err((sheet.row_name(*row), message.into()));
    }
    let spanned = sheet.merges.iter().filter(|(rows, _)| rows.contains(&header.row));
    let spanned = spanned.filter(|(_, across)| {
        header.columns.iter().any(|(field, own)| matches!(field, Field::Text(_)) && own == across.start())
    });
    let mut beside = spanned
        .flat_map(|(_, across)| across.clone().skip(1))
        .flat_map(|column| rows.iter().map(move |row| (*row, column)));
    if let Some((row, column)) = beside.find(|(row, column)| !sheet.text(*row, *column).is_empty()) {
        return Err((
            sheet.cell_name(row, column),
            "its heading spans several columns; keep the text in the first".into(),
        ));
    }
    let cell = |section, row| {
        header.cell(Field::Text(section), row).filter(|(row, column)| !sheet.text(*row, *column).is_empty())
    };
    // A result that only the first row has is for the whole case: it is what a merged cell leaves in a CSV file.
    let is_for_all = rows[1..].iter().all(|row| cell(Section::Expected, *row).is_none());
    let mut cells: Vec<_> =
        rows.iter().filter_map(|row| Some((Section::Precondition, cell(Section::Precondition, *row)?))).collect();
    for (at, row) in rows.iter().enumerate() {
        cells.extend(
            [Section::Step, Section::Data].into_iter().filter_map(|section| Some((section, cell(section, *row)?))),
        );
        let expected = cell(Section::Expected, if is_for_all { rows[0] } else { *row });
        let goes_on = rows.get(at + 1).is_some_and(|next| is_for_all || cell(Section::Expected, *next) == expected);
        if !goes_on && let Some(expected) = expected {
            cells.push((Section::Expected, expected));
        }
    }
    let (mut variant, mut seen, mut bytes) = (Variant::default(), HashSet::new(), 0);
    for (section, own) in cells.into_iter().filter(|(_, cell)| seen.insert(*cell)) {
        let is_as_above = AS_ABOVE.contains(&sheet.text(own.0, own.1).trim().to_lowercase().as_str());
        let (row, column) = if is_as_above { above[section as usize].unwrap_or(own) } else { own };
        above[section as usize] = Some((row, column));
        let (text, place) = (sheet.text(row, column), sheet.cell_name(own.0, own.1));
        bytes += text.len();
        if bytes > limits::CASE_BYTES {
            return Err((place, limits::case_too_long()));
        } else if text.starts_with('#') && (text.ends_with(['!', '?']) && !text.contains(' ') || text == "#N/A") {
            return Err((place, format!("the cell shows the error {text}; format it as text, and type it again")));
        }
        variant.add(section, text, &place);
    }
    Ok(variant)
}
