//! Reads files of cases. A mistake in one case, or in one file, leaves the others readable.

pub(crate) mod delimited;
mod found;
mod gherkin;
mod headings;
mod keywords;
mod prose;
pub(crate) mod sheet;
pub(crate) mod table;
pub(crate) mod workbook;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use self::found::Found;
use self::headings::Headings;
use self::sheet::Sheet;
use self::table::Layout;
use crate::case::{Case, Problem, Section};
use crate::limits;

pub struct ReadOptions {
    encoding: &'static Encoding,
    headings: Headings,
}

impl ReadOptions {
    /// Each of `columns` is `FIELD=HEADING`.
    pub fn new(encoding: Option<&str>, columns: &[String]) -> Result<Self, String> {
        let named = |label: &str| {
            Encoding::for_label(label.as_bytes())
                .ok_or(format!("`{label}` is no encoding; try gbk, big5, utf-16le or windows-1252"))
        };
        let mut headings = Headings::default();
        columns.iter().try_for_each(|mapping| headings.add(mapping))?;
        Ok(Self { encoding: encoding.map_or(Ok(UTF_8), named)?, headings })
    }
}

pub struct CaseFile {
    pub path: PathBuf,
    pub cases: Vec<Case>,
    pub problems: Vec<Problem>,
    /// Notes on the sheets and columns that were not read.
    pub notes: Vec<String>,
    pub(crate) source: Source,
}

/// What a copy with results is made from.
#[derive(Default)]
pub(crate) enum Source {
    Workbook(Vec<u8>, Vec<(Sheet, Option<Layout>)>),
    Delimited(Sheet, Layout, u8),
    #[default]
    Other,
}

/// Each file once. Cases that share an id are all left out, as no result could say which it is for.
pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Vec<CaseFile> {
    let mut seen = std::collections::HashSet::new();
    let once = paths.iter().filter(|path| seen.insert(path.canonicalize().unwrap_or(path.to_path_buf())));
    let mut files: Vec<_> = once.map(|path| read_file(path, options)).collect();
    let mut places = HashMap::<_, Vec<_>>::new();
    for case in files.iter().flat_map(|file| &file.cases) {
        places.entry(case.id.to_lowercase()).or_default().push(format!("{}, {}", case.file, case.place));
    }
    for file in &mut files {
        file.cases.retain(|case| {
            let own = format!("{}, {}", case.file, case.place);
            let all = &places[&case.id.to_lowercase()];
            let other = all.iter().find(|other| **other != own).unwrap_or(&own);
            let message = match () {
                _ if case.id.is_empty() => "the case has no id; give it one".to_owned(),
                _ if case.id.chars().count() > limits::ID_CHARS => {
                    format!("an id has at most {} characters", limits::ID_CHARS)
                }
                _ if all.len() > 1 => format!("{other} has this id too; give each case its own"),
                _ => return true,
            };
            file.problems.push(case.problem(message));
            false
        });
    }
    files
}

fn read_file(path: &Path, options: &ReadOptions) -> CaseFile {
    let (mut found, file) = (Found::default(), path.display().to_string());
    let source = parse(path, options, &mut found).and_then(|source| match found.cases.len() {
        0 if found.problems.is_empty() => Err("it holds no case; a case has an id, steps and expected results, each under its heading, and --column names others".into()),
        count if count > limits::CASES => Err(limits::too_long()),
        _ => Ok(source),
    });
    let source = source.unwrap_or_else(|message| {
        found = Found {
            problems: vec![Problem { file: String::new(), place: None, case: None, message }],
            ..Found::default()
        };
        Source::Other
    });
    found.cases.iter_mut().for_each(|case| case.file.clone_from(&file));
    found.problems.iter_mut().for_each(|problem| problem.file.clone_from(&file));
    let notes = found.notes.iter().map(|note| format!("{file}, {note}")).collect();
    CaseFile { path: path.to_owned(), cases: found.cases, problems: found.problems, notes, source }
}

fn parse(path: &Path, options: &ReadOptions, found: &mut Found) -> Result<Source, String> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if !["xlsx", "xlsm", "xls", "csv", "tsv", "feature", "md", "markdown", "txt"].contains(&ending.as_str()) {
        return Err("cases are read from .xlsx, .xls, .csv, .tsv, .feature, .md and .txt files".into());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| format!("cannot read it: {cause}"))?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(limits::too_large());
    } else if ending.starts_with("xls") {
        let mut sheets = Vec::new();
        for (sheet, is_shown) in workbook::sheets(&bytes)? {
            let layout = is_shown.then(|| table::read(&sheet, &options.headings, found)).flatten();
            let why = if is_shown { "it has no heading for steps or expected results" } else { "it is hidden" };
            found.notes.extend(
                (layout.is_none() && !sheet.rows.is_empty())
                    .then(|| format!("sheet {}: passed over, as {why}", sheet.name)),
            );
            sheets.push((sheet, layout));
        }
        return Ok(Source::Workbook(bytes, sheets));
    }
    let (text, encoding, is_malformed) = options.encoding.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(format!(
            "it is not {} text; name its encoding, as in --encoding gbk, or save it as UTF-8",
            encoding.name()
        ));
    } else if text.lines().count() > 5 * limits::ROWS {
        return Err(limits::too_long());
    }
    if ending == "feature" {
        gherkin::read(&text, &path.file_stem().unwrap_or_default().to_string_lossy(), found)?;
        return Ok(Source::Other);
    }
    // Excel saves "Unicode text" with tabs as .txt.
    if ending.ends_with("sv")
        || ending == "txt" && text.lines().take(50).any(|line| line.trim().matches('\t').count() > 1)
    {
        let (sheet, separator) = delimited::sheet(&text, &options.headings)?;
        if let Some(layout) = table::read(&sheet, &options.headings, found) {
            return Ok(Source::Delimited(sheet, layout, separator));
        }
    }
    if !ending.ends_with("sv") {
        prose::read(&text, &options.headings, found)?;
    }
    Ok(Source::Other)
}

impl Case {
    /// Says what the case lacks to be a test, such as an expected result.
    pub(crate) fn gap(&self) -> Option<&'static str> {
        let lacks = |section| self.variants.iter().any(|variant| !variant.has(section));
        match () {
            _ if self.variants.is_empty() => Some("its examples have no row; add one"),
            _ if lacks(Section::Step) && lacks(Section::Precondition) => Some("it has no steps; write them"),
            _ if lacks(Section::Expected) => Some("it has no expected result; write one"),
            _ => None,
        }
    }
}
