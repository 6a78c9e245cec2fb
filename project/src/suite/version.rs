//! Tells whether a plan is still the one that ran, counting the sub-plans and rows that it names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillflow_plan::Plan;
use skillflow_validator::limits;

use super::{library, selection};
use crate::Project;
use crate::text_file::read_bytes;

impl Project {
    /// The present [`ListedPlan::version`](crate::ListedPlan::version) of a saved plan.
    pub fn saved_version(&self, name: &str) -> Option<String> {
        version_of(&self.plans_folder().join(name), &mut BTreeSet::new())
    }
}

/// For a plan that names no file, it is the digest of its text.
pub(super) fn version_of(path: &Path, seen: &mut BTreeSet<PathBuf>) -> Option<String> {
    let text = read_bytes(Some(path).filter(|path| path.is_file())?, limits::PLAN_BYTES).ok()?;
    let document =
        serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text)).unwrap_or_default();
    let mut version = selection::digest(&text);
    for name in Plan::salvage(&document).named_files() {
        let named = library::resolve(&path.to_string_lossy(), name).ok().filter(|named| seen.insert(named.clone()));
        let own = named.and_then(|named| version_of(&named, seen)).unwrap_or_default();
        version = selection::digest((version + &own).as_bytes());
    }
    Some(version)
}
