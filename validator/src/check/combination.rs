//! What `$matrix` reads in the case in hand.

use serde_json::Value;

use super::Checker;
use super::kind::Kind;
use super::object::Object;
use super::values::{Site, Want};
use crate::diagnostic::Place;
use crate::matrix::Axis;
use crate::{Code, Path, Template};

/// One axis with its value in this case.
pub(super) struct Pick<'a> {
    pub axis: &'a Axis<'a>,
    pub value: &'a Value,
    pub is_read: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn picked(&self) -> Value {
        self.picks.iter().map(|pick| (pick.axis.name, pick.value.clone())).collect()
    }

    /// The one value at `path`, and whether it is from a file.
    fn pick_at(&mut self, path: &Path) -> Option<(&'a Value, bool)> {
        let pick = self.picks.iter_mut().find(|pick| Some(pick.axis.name) == path.first_name())?;
        pick.is_read = true;
        Some((path.without_first().only(pick.value)?, pick.axis.is_from_file))
    }

    pub(super) fn pick_written(&mut self, written: &Value) -> Option<(&'a Value, bool)> {
        match Template::parse(written.as_str().filter(|text| text.starts_with("$matrix"))?) {
            Ok(Template::Reference { name, path }) if name == "matrix" => self.pick_at(&path),
            _ => None,
        }
    }

    /// Lets the matrix fill keys that are settled before the run, such as a step's `skill`.
    pub(super) fn fill_from_matrix(&mut self, object: &mut Object<'a>, keys: &[&str]) {
        for key in keys {
            let picked = object.get(key).and_then(|written| self.pick_written(written));
            // A file's text must not become references.
            if let Some((value, _)) = picked.filter(|(value, is_from_file)| !is_from_file || !value.is_object()) {
                object.replace(key, value);
            }
        }
    }

    pub(super) fn is_empty_cell(&mut self, written: &Value) -> bool {
        self.pick_written(written).is_some_and(|(value, is_from_file)| is_from_file && value == "")
    }

    /// A reference that stands alone is checked as if its value were written in its place.
    pub(super) fn matrix_value(
        &mut self,
        path: &Path,
        place: &Place,
        want: &Want<'a>,
        site: &mut Site<'a>,
    ) -> Option<Template> {
        let (value, is_from_file) = self.pick_at(path)?;
        if site.in_matrix {
            return None;
        }
        self.note_secret_source("matrix", path, site);
        site.secret |= self.reads_secret(path.names());
        if !is_from_file {
            site.in_matrix = true;
            let template = self.value(value, place, want, site);
            site.in_matrix = false;
            return Some(template);
        }
        let value = want.typed(value);
        let pick = self.picks.iter().find(|pick| Some(pick.axis.name) == path.first_name());
        let row = pick.and_then(|pick| {
            self.documents.rows.get(pick.axis.name)?.places.get(pick.axis.values.element_offset(pick.value)?)
        });
        let cell = if site.secret { String::new() } else { format!("{value} ") };
        let row = row.map(|row| format!(", {cell}on {row},")).unwrap_or_default();
        self.fit(&Kind::Value(value.clone()), format_args!("`$matrix{path}`{row}"), place, want);
        Some(Template::Literal(value))
    }

    /// Text and expressions read the values as they are written, so these must mean what they say.
    pub(super) fn note_matrix_read(&mut self, path: &Path, place: &Place) {
        let mut read = self.picks.iter_mut().filter(|pick| path.first_name().is_none_or(|name| name == pick.axis.name));
        let holds_reference = read.by_ref().fold(false, |found, pick| {
            pick.is_read = true;
            found || !pick.axis.is_from_file && !is_plain(path.without_first().only(pick.value).unwrap_or(pick.value))
        });
        if holds_reference {
            let message = format!("`matrix{path}` holds a reference or an escaped `$`, so it can only stand alone");
            self.findings.add(Code::BadReference, place, message, "put it in the plan's `vars`, and read that here");
        }
    }
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::String(text) => Template::escape(text) == *text,
        Value::Array(items) => items.iter().all(is_plain),
        Value::Object(fields) => !fields.contains_key("$expr") && fields.values().all(is_plain),
        _ => true,
    }
}
