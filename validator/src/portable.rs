//! One case as it travels to another process, which checks it again with its own skills and secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_registry::{Masker, Spellings, is_secret_pair};

use crate::diagnostic::{Findings, Place};
use crate::documents::{Document, Documents};
use crate::source::Source;
use crate::{Plan, Template};

/// What a checked case keeps of its [`Documents`].
pub(crate) struct Texts {
    documents: Vec<(Arc<Source>, BTreeMap<String, usize>)>,
    axes_from_files: Vec<String>,
    spellings: Spellings,
}

impl Texts {
    pub fn of(documents: &Documents) -> Arc<Self> {
        let mut spellings = Spellings::default();
        documents.list.iter().for_each(|one| spellings.merge(&Spellings::of(&one.source.text)));
        Arc::new(Self {
            spellings,
            documents: documents.list.iter().map(|one| (Arc::clone(&one.source), one.uses.clone())).collect(),
            axes_from_files: documents.rows.keys().cloned().collect(),
        })
    }

    /// The numbers of the plans, and those in `texts`, which are cells or the values of `--var`.
    pub fn spellings_with<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Spellings {
        let mut spellings = self.spellings.clone();
        let is_json = |text: &&str| text.contains('.') && text.parse::<Value>().is_ok();
        texts.filter(is_json).for_each(|text| spellings.merge(&Spellings::of(text)));
        spellings
    }

    pub fn plan(&self) -> &Source {
        &self.documents[0].0
    }
}

/// The texts of its plan and sub-plans, and its own value of each axis. It holds nothing of the project.
#[derive(Clone, Serialize, Deserialize)]
pub struct Portable {
    documents: Vec<(String, Arc<str>, BTreeMap<String, usize>)>,
    axes_from_files: Vec<String>,
    pub(crate) matrix: Value,
    pub(crate) combination: String,
    /// The variables that `--var` has set.
    pub(crate) overrides: BTreeMap<String, String>,
}

impl Plan {
    pub fn portable(&self, overrides: BTreeMap<String, String>) -> Portable {
        let Texts { documents, axes_from_files, .. } = &*self.texts;
        Portable {
            documents: documents.iter().map(|(own, uses)| (own.file.clone(), own.text.clone(), uses.clone())).collect(),
            axes_from_files: axes_from_files.clone(),
            matrix: self.matrix.clone(),
            combination: self.combination.clone(),
            overrides,
        }
    }
}

impl Portable {
    /// Masks the secrets that the case spells out, and says whether it had any. References stay as they are.
    pub fn mask(&mut self, masker: &Masker) -> bool {
        let mut had_a_secret = mask_literals(&mut self.matrix, false, masker);
        for (_, text, _) in &mut self.documents {
            let mut document: Value = text.parse().unwrap_or_default();
            if mask_literals(&mut document, false, masker) {
                (*text, had_a_secret) = (document.to_string().into(), true);
            }
        }
        had_a_secret
    }

    /// Whether both are the same case of the same plan, wherever its files were.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.matrix == other.matrix
            && self.documents.iter().map(|own| &own.1).eq(other.documents.iter().map(|own| &own.1))
    }

    /// The values of `--var` that the case runs with.
    pub fn overrides_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.overrides
    }

    pub(crate) fn documents(&self, findings: &mut Findings) -> Documents {
        let mut documents = Documents::default();
        for (at, (file, text, uses)) in self.documents.iter().enumerate() {
            let mut source = Source::new(file);
            let value = source.parse(text.as_bytes(), &Place::root(at), findings);
            documents.list.push(Document { source: Arc::new(source), value, uses: uses.clone() });
        }
        documents.rows.extend(self.axes_from_files.iter().map(|axis| (axis.clone(), Default::default())));
        documents
    }
}

/// Whether anything was masked.
fn mask_literals(value: &mut Value, is_secret: bool, masker: &Masker) -> bool {
    match value {
        Value::Array(items) => {
            items.iter_mut().filter_map(|item| mask_literals(item, is_secret, masker).then_some(())).count() > 0
        }
        Value::Object(fields) => {
            let is_a_pair = is_secret_pair(fields);
            let is_secret = |name: &str| {
                name != "$expr" && (is_secret || masker.is_secret_field(name) || is_a_pair && name == "value")
            };
            let has_a_schema = fields.get("op").is_some_and(|op| op == "schema");
            fields
                .iter_mut()
                // These name secret fields, and hold no value of theirs.
                .filter(|(name, _)| !(*name == "capture" || has_a_schema && *name == "expected"))
                .filter_map(|(name, field)| mask_literals(field, is_secret(name), masker).then_some(()))
                .count()
                > 0
        }
        _ => {
            let (before, is_a_reference) =
                (value.clone(), matches!(Template::of(value), Ok(Template::Reference { .. })));
            let is_only_references = || {
                Template::of(&before)
                    .is_ok_and(|own| !own.reads().is_empty() && own.reads().iter().all(|(name, _)| *name != "run"))
            };
            match value {
                _ if is_a_reference => {}
                _ if is_secret && !is_only_references() => Masker::mask_all(value),
                Value::String(text) => masker.mask_values(text),
                _ => {}
            }
            *value != before
        }
    }
}
