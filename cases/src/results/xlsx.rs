//! Adds cells to a workbook and leaves every other byte of it, so that styles, formulas and pictures stay as they are.

use std::collections::HashMap;
use std::error::Error;
use std::io::{self, Cursor, Write};
use std::ops::Range;

use roxmltree::{Document, Node};
use rust_xlsxwriter::utility::column_name_to_number;
use rust_xlsxwriter::{Format, Workbook};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::columns::Columns;
use crate::read::sheet::{Sheet, reference};
use crate::read::workbook::is_zip;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// `added` is by the names of the sheets.
pub(super) fn copy<'s>(
    bytes: &[u8],
    sheets: impl Iterator<Item = &'s Sheet>,
    added: &HashMap<&str, Columns>,
) -> Fallible<Vec<u8>> {
    let bytes = if is_zip(bytes) { bytes.to_vec() } else { rebuilt(sheets)? };
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut part = |name: &str| -> Fallible<String> { Ok(io::read_to_string(archive.by_name(name)?)?) };
    let (book, links) = (part("xl/workbook.xml")?, part("xl/_rels/workbook.xml.rels")?);
    let (book, links, mut changed) = (Document::parse(&book)?, Document::parse(&links)?, HashMap::new());
    for sheet in book.descendants().filter(|node| node.has_tag_name("sheet")) {
        let Some(columns) = sheet.attribute("name").and_then(|name| added.get(name)) else { continue };
        let id = sheet.attributes().find(|attribute| attribute.name() == "id").map(|attribute| attribute.value());
        let target = links
            .descendants()
            .find(|link| id.is_some() && link.attribute("Id") == id)
            .and_then(|link| link.attribute("Target"));
        let target = target.ok_or("a sheet has no part")?;
        let name = target.strip_prefix('/').map_or(format!("xl/{target}"), str::to_owned);
        changed.insert(name.clone(), with_columns(&part(&name)?, columns)?);
    }
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for at in 0..archive.len() {
        let file = archive.by_index_raw(at)?;
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        match changed.get(&name) {
            Some(xml) => {
                writer.start_file(name, SimpleFileOptions::default())?;
                writer.write_all(xml.as_bytes())?;
            }
            None => writer.raw_copy_file(file)?,
        }
    }
    Ok(writer.finish()?.into_inner())
}

/// Nothing writes .xls, so its text and its merged cells go into a new workbook.
fn rebuilt<'s>(sheets: impl Iterator<Item = &'s Sheet>) -> Fallible<Vec<u8>> {
    let (mut book, format) = (Workbook::new(), Format::new().set_text_wrap());
    for sheet in sheets {
        let page = book.add_worksheet().set_name(&sheet.name)?.set_column_range_width(0, 25, 24)?;
        for (rows, columns) in
            sheet.merges.iter().filter(|(rows, columns)| rows.start() < rows.end() || columns.start() < columns.end())
        {
            page.merge_range(*rows.start(), *columns.start() as u16, *rows.end(), *columns.end() as u16, "", &format)?;
        }
        for (row, cells) in &sheet.rows {
            for (column, text) in cells {
                page.write_string_with_format(*row, *column as u16, text, &format)?;
            }
        }
    }
    Ok(book.save_to_buffer()?)
}

fn with_columns(xml: &str, Columns { first, rows }: &Columns) -> Fallible<String> {
    let (document, mut edits) = (Document::parse(xml)?, Vec::<(Range<usize>, String)>::new());
    // The stated extent is optional, and some readers stop at it.
    edits.extend(
        document.descendants().find(|node| node.has_tag_name("dimension")).map(|node| (node.range(), String::new())),
    );
    for (row, node) in numbered(document.descendants().filter(|node| node.has_tag_name("row")), |name| {
        Some(name.parse::<u32>().ok()?.saturating_sub(1))
    }) {
        let column = |name: &str| {
            let letters = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
            ((1..=3).contains(&letters.len()) && letters.bytes().all(|letter| letter.is_ascii_uppercase()))
                .then(|| column_name_to_number(letters).into())
        };
        let cells: Vec<_> = numbered(node.children().filter(|cell| cell.has_tag_name("c")), column).collect();
        let Some((texts, (_, before))) = rows.get(&row).zip(cells.iter().rfind(|(column, _)| column < first)) else {
            continue;
        };
        let end = cells.iter().rfind(|(column, _)| *column < first + 4).map_or(0, |(_, cell)| cell.range().end);
        let tag = xml[before.range().start + 1..].split([' ', '>', '/']).next().unwrap_or_default();
        let prefix = tag.strip_suffix('c').unwrap_or_default();
        // A heading looks like those beside it.
        let is_a_heading = rows.keys().next() == Some(&row);
        let style = if is_a_heading { before.attribute("s").and_then(|style| style.parse::<u32>().ok()) } else { None };
        let style = style.map(|style| format!(" s=\"{style}\"")).unwrap_or_default();
        let cell = |(column, text): (u32, &String)| {
            let (at, escaped) = (reference(row, column), html_escape::encode_text(text));
            match text.parse::<f64>().is_ok() && column == first + 1 {
                true => format!("<{prefix}c r=\"{at}\"><{prefix}v>{text}</{prefix}v></{prefix}c>"),
                false => format!(
                    "<{prefix}c r=\"{at}\"{style} t=\"inlineStr\"><{prefix}is><{prefix}t>{escaped}</{prefix}t></{prefix}is></{prefix}c>"
                ),
            }
        };
        edits.extend(node.attribute_node("spans").map(|spans| (spans.range(), String::new())));
        edits.push((
            before.range().end..end,
            (*first..).zip(texts).filter(|(_, text)| !text.is_empty()).map(cell).collect(),
        ));
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut changed, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        changed.extend([xml.get(copied..range.start).ok_or("a sheet's rows are out of order")?, &text]);
        copied = range.end;
    }
    Ok(changed + &xml[copied..])
}

/// A row or a cell without an `r` follows the one before it.
fn numbered<'d, 'x: 'd>(
    nodes: impl Iterator<Item = Node<'d, 'x>>,
    parse: impl Fn(&str) -> Option<u32>,
) -> impl Iterator<Item = (u32, Node<'d, 'x>)> {
    nodes.scan(0, move |next: &mut u32, node| {
        let own = node.attribute("r").and_then(&parse).unwrap_or(*next);
        *next = own.saturating_add(1);
        Some((own, node))
    })
}
