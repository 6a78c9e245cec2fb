//! Markdown and plain text: tables of cases, or cases whose parts stand under labels.

use std::sync::LazyLock;

use regex::Regex;

use super::found::Found;
use super::gherkin::cells;
use super::headings::{Field, Headings, id_and_title, tags};
use super::sheet::Sheet;
use super::table;
use crate::case::{Case, Section, Variant, tidy};
use crate::limits;

/// Emphasis, and the marks that start a heading, a quotation or a list item.
static MARKS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(?:>\s*)*(?:#{1,6}\s+|[-*+]\s+(?:\[[ xX]\]\s+)?)?").expect("a valid pattern"));
static EMPHASIS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\*\*([^*]+)\*\*|\b__([^_]+)__\b").expect("a valid pattern"));
static BREAK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)<br\s*/?>").expect("a valid pattern"));

struct Reader<'r> {
    headings: &'r Headings,
    found: &'r mut Found,
    case: Case,
    variant: Variant,
    /// The field that the next lines belong to.
    field: Option<Field>,
    /// The level of the heading that began the case.
    level: Option<usize>,
}

pub(super) fn read(text: &str, headings: &Headings, found: &mut Found) -> Result<(), String> {
    let text = EMPHASIS.replace_all(text, "$1$2");
    let lines: Vec<_> = (0..).zip(text.lines()).collect();
    let is_a_row = |line: &str| line.trim_start().starts_with('|');
    let mut reader =
        Reader { headings, found, case: Case::default(), variant: Variant::default(), field: None, level: None };
    let mut is_apart = true;
    for run in lines.chunk_by(|(_, one), (_, next)| is_a_row(one) && is_a_row(next)) {
        let (row, line) = run[0];
        if is_a_row(line) {
            reader.table(run)?;
        } else if !is_a_rule(line) && !line.trim_start().starts_with("```") {
            reader.line(line, &format!("line {}", row + 1), is_apart);
        }
        is_apart = is_a_rule(line);
    }
    reader.end_case();
    Ok(())
}

fn is_a_rule(line: &str) -> bool {
    line.chars().all(|mark| "-=*_|: \t".contains(mark))
}

impl Reader<'_> {
    fn table(&mut self, lines: &[(u32, &str)]) -> Result<(), String> {
        let mut sheet = Sheet { is_text: true, is_delimited: true, ..Sheet::default() };
        for (row, line) in lines.iter().filter(|(_, line)| !is_a_rule(line)) {
            for (column, cell) in (0..).zip(cells(&format!("{}|", line.replace('\\', "\\\\").replace("\\\\|", "\\|"))))
            {
                sheet.set(*row, column, BREAK.replace_all(&cell, "\n").into_owned())?;
            }
        }
        let Some((_, first)) = sheet.rows.first_key_value() else { return Ok(()) };
        let field_of = |column: &u32| Some(self.headings.field(first.get(column)?)?.0);
        let fields: Vec<_> = first.keys().filter_map(field_of).collect();
        let has_steps = fields.contains(&Field::Text(Section::Step)) && fields.len() > 1;
        // Within a case, a table of steps may number them.
        if has_steps && (self.case.id.is_empty() || fields.contains(&Field::Title)) {
            self.end_case();
            table::read(&sheet, self.headings, self.found);
            return Ok(());
        }
        let has_header =
            has_steps || lines.get(1).is_some_and(|(_, line)| is_a_rule(line)) && fields.first() != Some(&Field::Id);
        for (row, cells) in sheet.rows.iter().skip(usize::from(has_header)) {
            let place = sheet.row_name(*row);
            if !has_steps {
                let line = cells.values().map(String::as_str).collect::<Vec<_>>().join(": ");
                line.lines().for_each(|line| self.line(line, &place, false));
                continue;
            }
            for (column, text) in cells.iter().filter(|(_, text)| text.parse::<u8>().is_err()) {
                if let Some(Field::Text(section)) =
                    first.get(column).and_then(|heading| Some(self.headings.field(heading)?.0))
                {
                    self.variant.add(section, text, &format!("{place}, column {}", column + 1));
                }
            }
        }
        Ok(())
    }

    fn line(&mut self, written: &str, place: &str, is_apart: bool) {
        let marks = MARKS.find(written).map_or("", |found| found.as_str());
        let (line, is_heading) = (written[marks.len()..].trim(), marks.contains('#'));
        let level = is_heading.then(|| marks.matches('#').count());
        let (label, rest) = line
            .split_once([':', '：'])
            .or(line.strip_prefix('【').and_then(|rest| rest.split_once('】')))
            .unwrap_or((line, ""));
        let is_labelled = label.len() < line.len() || is_heading || marks.is_empty();
        let field = if is_labelled { self.headings.field(label).map(|(field, _)| field) } else { None };
        // "status: PAID" and "type: vip" are what a section says, and end none.
        let is_content = matches!(self.field, Some(Field::Text(_)))
            && !is_heading
            && match field {
                Some(Field::Text(_)) => {
                    label.trim_end().ends_with(char::is_numeric)
                        || label.contains(['(', '（']) && rest.is_empty() && label == line
                }
                Some(Field::Other | Field::Tags) => {
                    !["priority", "notes", "note", "remarks", "tags", "优先级", "备注", "标签"]
                        .contains(&label.to_lowercase().as_str())
                }
                _ => !is_apart && (!self.variant.has(Section::Expected) || id_and_title(rest.trim()).is_none()),
            };
        let start = if is_heading || is_apart && marks.is_empty() { id_and_title(line) } else { None };
        match (if is_content { None } else { field }, start) {
            (Some(field), _) => {
                if matches!(field, Field::Id | Field::Title) && !self.variant.lines.is_empty()
                    || field == Field::Id && !self.case.id.is_empty()
                {
                    self.end_case();
                }
                self.field = Some(field);
                self.content(rest, place);
            }
            (None, Some((id, title))) => self.start_case(id, title, place, level),
            // A heading within a section only groups its lines.
            (None, None)
                if matches!(self.field, Some(Field::Text(_))) && self.level.is_some() && level > self.level => {}
            (None, None) if is_heading => self.start_case("", line, place, level),
            _ => self.content(line, place),
        }
    }

    fn content(&mut self, text: &str, place: &str) {
        if text.trim().is_empty() {
            return;
        } else if self.case.place.is_empty() {
            self.case.place = place.to_owned();
        }
        match self.field {
            Some(Field::Text(section)) => return self.variant.add(section, text, place),
            Some(Field::Id) => self.case.id = tidy(text),
            Some(Field::Title) if self.case.title.is_empty() || self.case.place != place => {
                self.case.title = tidy(text)
            }
            Some(Field::Tags) => self.case.tags.extend(tags(text)),
            _ => {}
        }
        self.field = None;
    }

    fn start_case(&mut self, id: &str, title: &str, place: &str, level: Option<usize>) {
        self.end_case();
        self.level = level;
        self.case = Case { id: id.to_owned(), title: tidy(title), place: place.to_owned(), ..Case::default() };
    }

    fn end_case(&mut self) {
        let (case, variant) = (std::mem::take(&mut self.case), std::mem::take(&mut self.variant));
        if variant.lines.iter().map(|line| line.text.len()).sum::<usize>() > limits::CASE_BYTES {
            self.found.problem(case.place, Some(case.id), limits::case_too_long());
        } else if !variant.lines.is_empty() || !case.id.is_empty() {
            self.found.cases.push(Case { variants: vec![Variant { title: case.title.clone(), ..variant }], ..case });
        }
        self.field = None;
    }
}
