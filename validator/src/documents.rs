//! A plan with the files that it names, each read once for all its cases.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::Masker;

use crate::diagnostic::{Findings, Place};
use crate::matrix::rows::{self, Rows};
use crate::source::Source;
use crate::{Code, Invalid, limits};

/// Where a plan's sub-plans and rows come from.
pub trait Files {
    /// The name and the bytes of the file that `path` means in the file `from`.
    fn read(&self, from: &str, path: &str) -> Result<(String, Arc<[u8]>), String>;
}

/// A plan that is not in a file can name no other files.
impl Files for () {
    fn read(&self, _: &str, _: &str) -> Result<(String, Arc<[u8]>), String> {
        Err("only a saved plan can name a file".into())
    }
}

pub(crate) struct Document {
    pub source: Arc<Source>,
    pub value: Option<Value>,
    /// The document that each of its `use` paths means.
    pub uses: BTreeMap<String, usize>,
}

/// The plan comes first.
#[derive(Default)]
pub(crate) struct Documents {
    pub list: Vec<Document>,
    /// The rows that were read from files, by the name of their axis.
    pub rows: HashMap<String, Rows>,
}

impl Documents {
    pub fn load(file: &str, bytes: &[u8], files: &dyn Files, findings: &mut Findings) -> Self {
        let mut documents = Self::default();
        documents.add(file, bytes, files, &mut Vec::new(), findings);
        let axes = documents.list[0].value.as_ref().and_then(|plan| plan["matrix"].as_object());
        for (axis, path) in axes.into_iter().flatten().filter_map(|(axis, value)| Some((axis, value["file"].as_str()?)))
        {
            let (start, texts) =
                (format!("matrix.{axis}."), documents.list.iter().map(|document| &document.source.text));
            let rests = texts.flat_map(|text| text.split(&start).skip(1));
            let wanted: Vec<_> = rests
                .filter_map(|rest| rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next())
                .collect();
            let unread = |cause| (cause, "the path starts from this plan's folder");
            match files.read(file, path).map_err(unread).and_then(|(name, bytes)| rows::read(&name, &bytes, &wanted)) {
                Ok(rows) => drop(documents.rows.insert(axis.clone(), rows)),
                Err((cause, help)) => {
                    let place = Place::default().join("matrix").join(axis).join("file");
                    findings.add(Code::BadFile, &place, format!("cannot take rows from `{path}`: {cause}"), help);
                }
            }
        }
        documents
    }

    /// `users` are the documents through which this one is reached.
    fn add(
        &mut self,
        file: &str,
        bytes: &[u8],
        files: &dyn Files,
        users: &mut Vec<usize>,
        findings: &mut Findings,
    ) -> usize {
        let (at, mut source) = (self.list.len(), Source::new(file));
        let value = source.parse(bytes, &Place::root(at), findings);
        let paths = value.as_ref().map(|plan| uses(plan, "plan", &Place::root(at))).unwrap_or_default();
        self.list.push(Document { source: Arc::new(source), value, uses: BTreeMap::new() });
        users.push(at);
        for (place, path) in paths.into_iter().take(limits::STEPS) {
            match self.sub_plan(file, &path, files, users, findings) {
                Ok(used) => drop(self.list[at].uses.insert(path, used)),
                Err((code, message, help)) => findings.add(code, &place, message, help),
            }
        }
        users.pop();
        at
    }

    fn sub_plan(
        &mut self,
        from: &str,
        path: &str,
        files: &dyn Files,
        users: &mut Vec<usize>,
        findings: &mut Findings,
    ) -> Result<usize, (Code, String, &'static str)> {
        let (name, bytes) = files.read(from, path).map_err(|cause| {
            (Code::BadFile, format!("cannot use `{path}`: {cause}"), "the path starts from this plan's folder")
        })?;
        match self.list.iter().position(|document| document.source.file == name) {
            Some(known) if users.contains(&known) => {
                Err((Code::Cycle, format!("`{path}` comes to use itself"), "remove this step"))
            }
            Some(known) => Ok(known),
            None if users.len() > limits::SUB_PLAN_DEPTH => {
                let message = format!("sub-plans nest deeper than the limit of {}", limits::SUB_PLAN_DEPTH);
                Err((Code::OverLimit, message, "write the steps in place"))
            }
            None => Ok(self.add(&name, &bytes, files, users, findings)),
        }
    }

    pub fn locate(&self, mut findings: Findings, masker: &Masker) -> Invalid {
        let mut diagnostics = Vec::new();
        for (at, document) in self.list.iter().enumerate() {
            let mut own: Vec<_> = findings.0.extract_if(.., |finding| finding.place.document == at).collect();
            if at > 0 {
                for finding in &mut own {
                    finding.message += &format!(", as {} uses it", self.list[0].source.file);
                }
            }
            diagnostics.extend(document.source.locate(own, masker));
        }
        Invalid { diagnostics }
    }
}

/// The place and the path of each `use` among the steps under `key`, and in their groups.
fn uses(owner: &Value, key: &str, place: &Place) -> Vec<(Place, String)> {
    let mut found = Vec::new();
    for (at, step) in owner[key].as_array().into_iter().flatten().enumerate() {
        let place = || place.join(key).join(at);
        found.extend(step["use"].as_str().map(|path| (place().join("use"), path.to_owned())));
        if step["steps"].is_array() {
            found.extend(uses(step, "steps", &place()));
        }
    }
    found
}
