//! One case as it travels to another process, which checks it again with its own skills and secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_registry::Spellings;

use crate::Plan;
use crate::diagnostic::{Findings, Place};
use crate::documents::{Document, Documents};
use crate::source::Source;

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
    /// Of the command line.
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
    pub(crate) fn documents(&self, findings: &mut Findings) -> Documents {
        let mut documents = Documents::default();
        for (at, (file, text, uses)) in self.documents.iter().enumerate() {
            let mut source = Source::new(file);
            let value = source.parse(text.as_bytes(), &Place::root(at), findings);
            documents.list.push(Document { source: Arc::new(source), value, uses: uses.clone() });
        }
        documents.rows.extend(self.axes_from_files.iter().map(|axis| (axis.clone(), Vec::new())));
        documents
    }
}
