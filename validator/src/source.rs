//! A plan's text: read as JSON, and searched for the place of each mistake.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;
use skillflow_registry::Masker;

use crate::diagnostic::{Finding, Findings, Place};
use crate::value::template::has_reference;
use crate::{Code, Diagnostic, limits};

const FOUND_CHARS: usize = 80;

pub(crate) struct Source {
    pub file: String,
    pub text: Arc<str>,
    /// The position of the syntax error, if the text has one.
    broken_at: Option<usize>,
    /// The lines that have been looked up, by JSON Pointer. The cases of a large matrix tend to fail on the same few lines.
    lines: Mutex<HashMap<String, usize>>,
}

impl Source {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), text: Arc::default(), broken_at: None, lines: Mutex::default() }
    }

    /// Gives the document, unless it is broken or too large to check.
    pub fn parse(&mut self, bytes: &[u8], root: &Place, findings: &mut Findings) -> Option<Value> {
        if bytes.len() > limits::PLAN_BYTES {
            let message = format!("the plan is larger than the limit of {} MiB", limits::PLAN_BYTES >> 20);
            findings.add(Code::OverLimit, root, message, "split it into several plans");
            return None;
        }
        let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
            findings.add(Code::InvalidJson, root, "the plan is not UTF-8 text", "save it as UTF-8");
            return None;
        };
        self.text = text.trim_start_matches('\u{feff}').into();
        let document = serde_json::from_str(&self.text).map_err(|error| self.refuse(&error, root, findings)).ok()?;
        let is_whole = count_keys(&document, 0) == Some(count_colons(&self.text));
        (is_whole || inspect(&self.tree()?, root, 0, findings)).then_some(document)
    }

    /// The positions that serde_json does not keep.
    fn tree(&self) -> Option<ast::Value<'_>> {
        if self.broken_at.is_some() {
            return None;
        }
        jsonc_parser::parse_to_ast(&self.text, &Default::default(), &Default::default()).ok()?.value
    }

    /// The line of a place, counted from 1.
    pub fn line(&self, place: &Place) -> usize {
        let find = || self.text[..self.span(self.tree().as_ref(), place).start].matches('\n').count() + 1;
        *self.lines.lock().unwrap_or_else(PoisonError::into_inner).entry(place.pointer()).or_insert_with(find)
    }

    fn refuse(&mut self, error: &serde_json::Error, root: &Place, findings: &mut Findings) {
        let line_start: usize =
            self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = *self.broken_at.insert(self.text.floor_char_boundary(line_start + error.column().saturating_sub(1)));
        let text = error.to_string();
        let cause = text.split(" at line ").next().unwrap_or_default();
        if cause == "recursion limit exceeded" {
            return too_deep(root, findings);
        }
        let help = match self.text[at..].chars().next() {
            _ if self.text.trim().is_empty() => r#"the file is empty; a plan is {"plan": […], "asserts": […]}"#,
            _ if error.is_eof() => "a closing bracket or quote is missing",
            Some('/' | '#') => "JSON has no comments; use `name` or `intent` to describe the plan",
            Some('\'' | '“' | '”' | '，' | '：') => {
                "JSON takes straight double quotes, and ASCII commas and colons"
            }
            _ if cause == "trailing comma" => "remove the comma before this bracket",
            _ => "check the quotes, commas and brackets here",
        };
        findings.add(Code::InvalidJson, root, format!("the plan is not JSON: {cause}"), help);
    }

    fn span(&self, tree: Option<&ast::Value>, place: &Place) -> Range<usize> {
        let Some(mut node) = tree else {
            let at = self.broken_at.unwrap_or(0);
            return at..self.text.ceil_char_boundary(at + 1);
        };
        let mut key = None;
        for segment in place.segments() {
            let property = node
                .as_object()
                .and_then(|object| object.properties.iter().rev().find(|property| property.name.as_str() == segment));
            let item = node.as_array().and_then(|array| array.elements.get(segment.parse::<usize>().ok()?));
            let Some(inner) = property.map(|property| &property.value).or(item) else { break };
            (node, key) = (inner, property.map(|property| property.name.range()));
        }
        let range = match key {
            Some(key) if place.on_key => key,
            _ => node.range(),
        };
        // An underline of many lines hides what it points at.
        let first_line = self.text[range.start..range.end].lines().next().unwrap_or_default();
        range.start..range.start + first_line.len()
    }

    /// Secrets give way to stars of the same length, so that every span holds.
    fn masked(&self, masker: &Masker) -> String {
        let mut masked = self.text.to_string();
        // A reference under a secret's name gives nothing away, unless it is really a secret that starts with `$`.
        let is_secret = |text: &str| !has_reference(text) || !masker.find(text).is_empty();
        for range in masker.find(&self.text).into_iter().filter(|range| is_secret(&self.text[range.clone()])) {
            masked.replace_range(range.clone(), &"*".repeat(range.len()));
        }
        masked
    }

    pub fn locate(&self, findings: Vec<Finding>, masker: &Masker) -> Vec<Diagnostic> {
        let (source, tree) = (Arc::<str>::from(self.masked(masker)), self.tree());
        let mut spanned: Vec<_> = findings.into_iter().map(|one| (self.span(tree.as_ref(), &one.place), one)).collect();
        spanned.sort_by_key(|(span, _)| span.start);
        let (mut line, mut column, mut counted) = (1, 1, 0);
        let diagnostic = |(span, Finding { code, place, mut message, mut help, rule }): (Range<usize>, Finding)| {
            for letter in self.text[counted..span.start].chars() {
                (line, column) = if letter == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            counted = span.start;
            masker.mask_text(&mut message);
            masker.mask_text(&mut help);
            let found = source[span.clone()].chars().take(FOUND_CHARS).collect();
            Diagnostic {
                code,
                message,
                file: self.file.clone(),
                line,
                column,
                pointer: place.pointer(),
                found,
                help,
                rule,
                source: Arc::clone(&source),
                span,
            }
        };
        spanned.into_iter().map(diagnostic).collect()
    }
}

/// `None` where the value is too deep, or a number may have lost digits.
fn count_keys(value: &Value, depth: usize) -> Option<usize> {
    let within = |inner| count_keys(inner, depth + 1);
    match value {
        _ if depth > limits::NESTING => None,
        Value::Object(fields) => fields.values().map(|field| Some(1 + within(field)?)).sum(),
        Value::Array(items) => items.iter().map(within).sum(),
        Value::Number(number) if number.is_f64() && number.as_f64()?.abs() > 9e18 => None,
        _ => Some(0),
    }
}

/// There is one for each key that is written, so a key that is written twice shows without a second parse.
fn count_colons(json: &str) -> usize {
    let (mut bytes, mut is_quoted, mut colons) = (json.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' => drop(bytes.next()),
            b':' if !is_quoted => colons += 1,
            _ => {}
        }
    }
    colons
}

/// Finds what serde_json would drop in silence. False when the document is nested too deeply to go on.
fn inspect(node: &ast::Value, place: &Place, depth: usize, findings: &mut Findings) -> bool {
    if depth > limits::NESTING {
        too_deep(place, findings);
        return false;
    }
    let children: Vec<(String, _)> = match node {
        ast::Value::Object(object) => {
            object.properties.iter().map(|one| (one.name.as_str().into(), &one.value)).collect()
        }
        ast::Value::Array(array) => array.elements.iter().enumerate().map(|(at, one)| (at.to_string(), one)).collect(),
        ast::Value::NumberLit(ast::NumberLit { value, .. }) => {
            if !value.contains(['.', 'e', 'E']) && value.parse::<i64>().is_err() && value.parse::<u64>().is_err() {
                findings.add(Code::BadValue, place, "an integer past 64 bits would lose digits", "write it as text");
            }
            return true;
        }
        _ => return true,
    };
    let mut seen = HashSet::new();
    children.into_iter().all(|(name, child)| {
        if !seen.insert(name.clone()) {
            let message = format!("`{name}` is written twice, so one value would be lost");
            findings.add(Code::DuplicateKey, &place.key(&name), message, "keep one, or merge them");
        }
        inspect(child, &place.join(name), depth + 1, findings)
    })
}

fn too_deep(place: &Place, findings: &mut Findings) {
    let message = format!("the plan is nested deeper than the limit of {} levels", limits::NESTING);
    findings.add(Code::OverLimit, place, message, "flatten this value");
}
