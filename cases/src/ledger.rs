//! Which saved plan belongs to which case, and whether either has changed since. All that is needed for it is in the
//! plans, so a fresh clone can tell with no model.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_project::{Project, ProjectError, read_json, read_text};
use skillflow_registry::Masker;
use skillflow_validator::limits::PLAN_BYTES;

use crate::case::{Case, fingerprint};
use crate::read::CaseFile;

/// A plan's `imported`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stamp {
    /// The file of cases, as [`Ledger::file_name`] names it.
    pub file: String,
    /// The fingerprints of the case and of the plan, when they last agreed.
    pub case: String,
    pub plan: String,
    /// Whether a person has had a hand in the plan.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<StoredAnswer>,
}

/// It applies wherever the same thing is asked about the same words.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredAnswer {
    pub question: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    pub answer: String,
}

pub(crate) struct Saved {
    /// The plan's path under `plans/`.
    pub name: String,
    /// The case's text when the plan was made.
    pub intent: Option<String>,
    pub stamp: Stamp,
    pub is_pending: bool,
    is_changed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    InStep,
    NoPlan,
    CaseChanged,
    PlanEdited,
    /// The case has changed, and a person has edited its plan.
    Both,
}

pub struct Ledger {
    pub(crate) folder: PathBuf,
    project_folder: PathBuf,
    uploads_folder: PathBuf,
    /// The saved plans, by the id of their case in lower case.
    saved: HashMap<String, Saved>,
    /// The plan files that cannot be used, each of which blocks only its own case.
    troubles: Vec<Trouble>,
}

struct Trouble {
    /// The ids, in lower case, of the cases that the file may be for.
    cases: Vec<String>,
    message: String,
}

/// A damaged file may still say whose it is, and otherwise its name does.
fn likely_cases(name: &str, path: &Path) -> Vec<String> {
    static CASE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""case"\s*:\s*"([^"]+)""#).expect("a valid pattern"));
    let text = read_text(path, PLAN_BYTES).unwrap_or_default();
    let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    CASE.captures_iter(&text).map(|found| found[1].to_lowercase()).chain([stem.to_lowercase()]).collect()
}

impl Ledger {
    pub fn open(project: &Project) -> Result<Self, ProjectError> {
        let (folder, mut saved) = (project.plans_folder(), HashMap::<_, Saved>::new());
        let mut troubles = Vec::new();
        for name in project.saved_names()? {
            // A plan that cannot be read may be a case's, with a person's work in it.
            let document = match read_json(&folder.join(&name)) {
                Ok(document) => document,
                Err(error) => {
                    troubles.push(Trouble {
                        cases: likely_cases(&name, &folder.join(&name)),
                        message: format!("{error}; mend that file, or delete it"),
                    });
                    continue;
                }
            };
            let plan = Plan::salvage(&document);
            let Some(id) = &plan.case else { continue };
            let stamp = plan.imported.as_ref().and_then(|stamp| Stamp::deserialize(stamp).ok()).unwrap_or_default();
            let (is_changed, is_pending) = (!is_fingerprint_of(&stamp.plan, document), plan.is_pending());
            if let Some(other) = saved.insert(
                id.to_lowercase(),
                Saved { name: name.clone(), intent: plan.intent, stamp, is_changed, is_pending },
            ) {
                let message =
                    format!("both plans/{} and plans/{name} are for the case {id}; remove `case` from one", other.name);
                troubles.push(Trouble { cases: vec![id.to_lowercase()], message });
            }
        }
        Ok(Self {
            folder,
            project_folder: project.folder().canonicalize().unwrap_or_default(),
            uploads_folder: project.uploads_folder().canonicalize().unwrap_or(project.uploads_folder()),
            saved,
            troubles,
        })
    }

    /// Says what is wrong with the plan file of this case.
    pub(crate) fn trouble(&self, case: &Case) -> Option<&str> {
        self.troubles
            .iter()
            .find(|trouble| trouble.cases.contains(&case.id.to_lowercase()))
            .map(|trouble| trouble.message.as_str())
    }

    /// Says what is wrong with the plan files that are for none of these cases.
    pub fn warnings(&self, cases: &[&Case]) -> Vec<&str> {
        let all = self.troubles.iter().map(|trouble| trouble.message.as_str());
        all.filter(|message| cases.iter().all(|case| self.trouble(case) != Some(message))).collect()
    }

    pub(crate) fn saved(&self, case: &Case) -> Option<&Saved> {
        self.saved.get(&case.id.to_lowercase())
    }

    /// The files that the saved plans came from, by the names in their stamps.
    pub(crate) fn sheet_names(&self) -> impl Iterator<Item = &str> {
        self.saved.values().map(|saved| saved.stamp.file.as_str())
    }

    pub fn standing(&self, case: &Case) -> Standing {
        if self.trouble(case).is_some() {
            return Standing::NoPlan;
        }
        match self
            .saved(case)
            .map(|saved| (saved.stamp.case == case.fingerprint(), saved.is_changed, saved.stamp.edited))
        {
            None => Standing::NoPlan,
            Some((true, false, _)) => Standing::InStep,
            Some((true, true, _)) => Standing::PlanEdited,
            Some((false, false, false)) => Standing::CaseChanged,
            Some(_) => Standing::Both,
        }
    }

    /// Whether the case has changed since its plan was made. A case of another file with the same id has not.
    pub fn has_changed(&self, case: &Case) -> bool {
        matches!(self.standing(case), Standing::CaseChanged | Standing::Both)
            && self.saved(case).is_some_and(|saved| !self.is_of_another_file(case, &saved.stamp))
    }

    /// Whether a person has reworded the case in the chat, or kept an edited plan for it.
    pub fn is_edited(&self, case: &Case) -> bool {
        self.saved(case).is_some_and(|saved| saved.stamp.edited)
    }

    /// Whether the case has a plan that a new one may replace unasked, because it holds no person's edit and is no other
    /// file's.
    pub fn is_replaceable(&self, case: &Case) -> bool {
        self.saved(case).is_some_and(|saved| {
            !saved.is_changed && !saved.stamp.edited && !self.is_of_another_file(case, &saved.stamp)
        })
    }

    pub fn plan_of(&self, case: &Case) -> Option<PathBuf> {
        self.saved(case).map(|saved| self.folder.join(&saved.name))
    }

    /// The plans that came from one of the files, of cases that none of them has now.
    pub fn orphans<'f>(&self, files: impl IntoIterator<Item = &'f CaseFile>) -> Vec<PathBuf> {
        let files = Vec::from_iter(files);
        let is_whole = |file: &&CaseFile| file.problems.iter().all(|problem| problem.case.is_some());
        let names: Vec<_> = files.iter().copied().filter(is_whole).map(|file| self.file_name(&file.path)).collect();
        let ids = files.iter().flat_map(|file| {
            file.cases
                .iter()
                .map(|case| &case.id)
                .chain(file.problems.iter().filter_map(|problem| problem.case.as_ref()))
        });
        let ids: std::collections::HashSet<_> = ids.map(|id| id.to_lowercase()).collect();
        let left = self.saved.iter().filter(|(id, saved)| !ids.contains(*id) && names.contains(&saved.stamp.file));
        let mut paths: Vec<_> = left.map(|(_, saved)| self.folder.join(&saved.name)).collect();
        paths.sort();
        paths
    }

    pub(crate) fn is_of_another_file(&self, case: &Case, stamp: &Stamp) -> bool {
        let exists_in = |folder: &PathBuf| folder.join(&stamp.file).is_file();
        stamp.file != self.file_name(Path::new(&case.file))
            && [&self.project_folder, &self.uploads_folder].into_iter().any(exists_in)
    }

    /// A file of the project is known by its path there. An upload or a file from elsewhere is known by its bare name.
    pub(crate) fn file_name(&self, path: &Path) -> String {
        let real = path.canonicalize().unwrap_or(path.to_owned());
        let inside =
            if real.starts_with(&self.uploads_folder) { None } else { real.strip_prefix(&self.project_folder).ok() };
        inside.unwrap_or(Path::new(real.file_name().unwrap_or_default())).to_string_lossy().replace('\\', "/")
    }

    /// The name under `plans/` of the case's plan. A case with no plan gets one that is made from its id, and that no other
    /// plan has.
    pub fn name_for(&self, case: &Case) -> String {
        if let Some(saved) = self.saved(case) {
            return saved.name.clone();
        }
        let plain = case.id.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "_");
        let name = Project::file_name(&plain).ok().filter(|name| plain == case.id && !self.folder.join(name).exists());
        name.unwrap_or_else(|| format!("case-{plain}-{}.json", &fingerprint(&case.id)[..6]))
    }

    /// Makes `plan` the case's, as both now stand.
    pub(crate) fn stamped(&self, mut plan: Plan, case: &Case, masker: &Masker, stamp: Stamp) -> Plan {
        let mut name = format!("{} {}", case.id, case.title).trim().to_owned();
        masker.mask_text(&mut name);
        (plan.version, plan.name, plan.case) = (Some(1), Some(name), Some(case.id.clone()));
        plan.tags.retain(|own| !case.tags.contains(own));
        plan.tags.splice(..0, case.tags.iter().cloned());
        let (file, fingerprint) = (self.file_name(Path::new(&case.file)), plan_fingerprint(plan.to_json()));
        plan.imported = Some(json!(Stamp { file, case: case.fingerprint(), plan: fingerprint, ..stamp }));
        plan
    }
}

/// A file may spell a plan in several ways, such as `lte` for `le`. A stamp is of the plan as `to_json` spells it, or, from
/// release 0.1, as its file does.
fn is_fingerprint_of(stamped: &str, document: Value) -> bool {
    Plan::from_json(&document).is_ok_and(|plan| plan_fingerprint(plan.to_json()) == stamped)
        || plan_fingerprint(document) == stamped
}

/// Formatting a plan is no edit, and neither is approving it.
fn plan_fingerprint(mut plan: Value) -> String {
    plan.as_object_mut()
        .into_iter()
        .for_each(|keys| keys.retain(|key, _| !["imported", "review", "$schema"].contains(&key.as_str())));
    plan.sort_all_objects();
    fingerprint(&plan.to_string())
}
