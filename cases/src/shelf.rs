//! The files of cases that a project knows, as they now are on disk.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use skillflow_planner::{Planner, masker_for};
use skillflow_project::{KnownSheet, Project, ProjectError};
use skillflow_registry::Masker;

use crate::case::Case;
use crate::ledger::Ledger;
use crate::read::{CaseFile, ReadOptions, read};

/// A file of cases that has been read.
#[derive(Clone)]
pub struct Shelved {
    /// The name that the stamps of its plans have for it.
    pub name: String,
    pub known: KnownSheet,
    pub file: Arc<CaseFile>,
    masker: Arc<OnceLock<Masker>>,
}

/// When a file was last changed, and its size.
type Mark = Option<(SystemTime, u64)>;

/// Reads a file again only when it has changed.
#[derive(Default)]
pub struct Shelf(Mutex<HashMap<PathBuf, (Mark, Shelved)>>);

impl Shelf {
    /// First the files that were imported here, from the latest on. Then those that plans and waiting cases name, so that a
    /// fresh clone knows the project's own files too.
    pub fn sheets(&self, project: &Project, ledger: &Ledger) -> Vec<Shelved> {
        let waiting = project.waiting_cases();
        let named: BTreeSet<_> =
            ledger.sheet_names().chain(waiting.iter().map(|(_, case)| case.file.as_str())).collect();
        let folder = project.folder().canonicalize().unwrap_or_default();
        // A plan may come from anyone, so the name in its stamp must not lead out of the project.
        let is_inside = |name: &&str| folder.join(name).canonicalize().is_ok_and(|real| real.starts_with(&folder));
        let named =
            named.into_iter().filter(is_inside).map(|name| KnownSheet { path: name.into(), ..KnownSheet::default() });
        let mut sheets = Vec::<Shelved>::new();
        for known in project.known_sheets().into_iter().chain(named) {
            let known = KnownSheet { path: folder.join(&known.path), ..known };
            let name = ledger.file_name(&known.path);
            if known.path.is_file() && sheets.iter().all(|other| other.name != name) {
                sheets.extend(self.read(name, known));
            }
        }
        sheets
    }

    fn read(&self, name: String, known: KnownSheet) -> Option<Shelved> {
        let mark = known.path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, sheet)) = cache.get(&known.path).filter(|(old, sheet)| *old == mark && sheet.known == known) {
            return Some(sheet.clone());
        }
        let options = ReadOptions::new(known.encoding.as_deref(), &known.columns).ok()?;
        let file = Arc::new(read(std::slice::from_ref(&known.path), &options).pop()?);
        let sheet = Shelved { name, known, file, masker: Arc::default() };
        cache.insert(sheet.known.path.clone(), (mark, sheet.clone()));
        Some(sheet)
    }
}

impl Shelved {
    /// Knows the project's secrets, and the passwords that are written in this file.
    pub fn masker(&self, project: &Project) -> &Masker {
        let texts = || Vec::from_iter(self.file.cases.iter().flat_map(Case::texts));
        self.masker.get_or_init(|| masker_for(project, texts().iter().map(String::as_str)))
    }

    /// Gives a planner for this file's cases, which keeps the file's passwords from models and from storage.
    pub fn planner<'p>(&self, project: &'p Project) -> Result<Planner<'p>, ProjectError> {
        Ok(Planner::of(project)?.with_known_secrets(self.masker(project).clone()))
    }

    pub fn case(&self, id: &str) -> Option<&Case> {
        self.file.cases.iter().find(|case| case.id.to_lowercase() == id.to_lowercase())
    }

    /// Whether the file as a whole could be read, so that a case which it does not have is really gone.
    pub fn is_readable(&self) -> bool {
        self.file.problems.iter().all(|problem| problem.place.is_some())
    }
}
