//! Writes the generated plans under `plans/generated/`. Each carries the digest of its own content, so a later run can tell
//! which ones a person has edited, and leaves those alone.

use std::collections::BTreeMap;
use std::fs;

use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use skillflow_plan::Plan;
use skillflow_project::{Project, ProjectError, read_plan, save_plan_from};

pub const FOLDER: &str = "generated";

/// The files, by their names under `plans/`.
#[derive(Default, Serialize)]
pub struct Files {
    pub written: Vec<String>,
    /// A person has edited or written these, so they stay as they are.
    pub kept: Vec<String>,
    /// An earlier run wrote these, and this one has no such plan.
    pub removed: Vec<String>,
}

fn digest(plan: &Plan) -> String {
    let mut document = Plan { imported: None, schema: None, ..plan.clone() }.to_json();
    document.sort_all_objects();
    hex::encode(&Sha256::digest(document.to_string())[..8])
}

/// The files in the folder, each with its plan if that is still as it was generated.
fn present(project: &Project) -> Result<BTreeMap<String, Option<Plan>>, ProjectError> {
    let is_unedited = |plan: &Plan| plan.imported.as_ref().is_some_and(|stamp| stamp["generated"] == digest(plan));
    let names = project.saved_names()?.into_iter().filter(|name| name.starts_with(&format!("{FOLDER}/")));
    Ok(names
        .map(|name| (name.clone(), read_plan(&project.plans_folder().join(name)).ok().filter(is_unedited)))
        .collect())
}

/// Untried plans would take the place of ones that trial runs have corrected.
pub(super) fn refuse_to_replace_tried(project: &Project) -> Result<(), ProjectError> {
    match present(project)?
        .into_values()
        .flatten()
        .any(|plan| plan.imported.is_some_and(|stamp| stamp["tried"] == true))
    {
        true => Err(ProjectError::Usage(format!(
            "plans/{FOLDER}/ holds plans that were tried in a disposable environment; generate in such an environment again, or delete that folder"
        ))),
        false => Ok(()),
    }
}

/// `plans` are by their names under `plans/`.
pub(super) fn write(project: &Project, plans: &BTreeMap<String, Plan>, is_tried: bool) -> Result<Files, ProjectError> {
    let (present, folder, mut files) = (present(project)?, project.plans_folder(), Files::default());
    for (name, plan) in plans.iter().filter(|(name, _)| present.get(*name).is_none_or(Option::is_some)) {
        let stamp = json!({"generated": digest(plan), "tried": is_tried});
        save_plan_from(None, &folder.join(name), &Plan { imported: Some(stamp), ..plan.clone() })?;
        files.written.push(name.clone());
    }
    for (name, unedited) in present {
        if unedited.is_none() {
            files.kept.push(name);
        } else if !plans.contains_key(&name) {
            fs::remove_file(folder.join(&name))
                .map_err(|cause| ProjectError::Write { path: folder.join(&name), cause })?;
            files.removed.push(name);
        }
    }
    Ok(files)
}
