//! The review queue: everything that waits for a person, each with its reason, and the decisions that need no conversation.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};
use skillflow_cases::{Choices, Importer, Ledger, Reason, Shelved};
use skillflow_plan::Plan;
use skillflow_project::{Project, read_json, read_plan, save_plan};

use super::Chat;
use super::browsing::{Listed, saved_plans};
use super::projects::Opened;
use super::sheets::lock_imports;
use super::versions::cases;
use super::work::Work;
use super::written::{conversation_id, refuse_outdated, written_case};
use crate::conversation::in_words;
use crate::error::{Code, Result};

/// What a person decides about a case and its plan.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Decision {
    /// The plan is right for the case as both now stand.
    Keep,
    PlanAgain,
}

impl Chat {
    /// Saved plans, written cases and conversations, the least sure first.
    pub(crate) async fn review_queue(&self) -> Result<Vec<Value>> {
        let mut queue = self.look(rows_of_files).await?;
        let conversations =
            self.store().find_all(&Vec::from_iter(queue.iter().filter_map(|row| row["conversation"].as_str()))).await?;
        for row in queue.iter_mut().filter(|row| row["case"].is_string()) {
            // A conversation that has begun knows better than the last import what is still open.
            let begun = conversations.get(row["conversation"].as_str().unwrap_or_default());
            match begun.filter(|begun| !begun.is_saved).and_then(|begun| begun.version()) {
                Some(version) if ["questions", "unplanned", "changed"].iter().any(|own| row["reason"] == *own) => {
                    row["reason"] = if version.is_whole() { "answered" } else { "questions" }.into();
                    row["questions"] = json!(version.questions);
                }
                _ => drop(row.as_object_mut().map(|row| row.shift_remove("conversation"))),
            }
        }
        queue.extend(self.store().awaiting_review().await?);
        let confidence = |entry: &Value| entry["confidence"].as_f64().unwrap_or_default();
        queue.sort_by(|left, right| confidence(left).total_cmp(&confidence(right)));
        Ok(queue)
    }

    /// Approves a saved plan in place. `version` is that of the text which the person has read.
    pub(crate) async fn approve_file(&self, file: String, version: String) -> Result<()> {
        self.look(move |opened| {
            let project = &opened.project;
            let _importing = lock_imports(project)?;
            if !project.saved_names()?.contains(&file) || project.saved_version(&file) != Some(version) {
                return Err(Code::Stale.because("the plan has changed since you read it; look at it again"));
            }
            cases(project, &file, &project.saved_text(&file)?)?;
            let path = project.plans_folder().join(&file);
            let plan = read_plan(&path)?;
            refuse_outdated(opened, &plan)?;
            Ok(save_plan(&path, &Plan { review: None, ..plan })?)
        })
        .await
    }

    /// Does what `--keep` or `--overwrite` does for one case. A plan that is replaced is kept under `.skillflow/replaced/`.
    pub(crate) async fn decide(&self, sheet: String, id: String, decision: Decision) -> Result<Value> {
        self.0.projects.current().await?;
        let claim = self.0.claims.take(&format!("case {id}"), Work::Reading(None))?;
        self.look(move |opened| {
            let project = &*opened.project;
            let (_importing, ledger) = (lock_imports(project)?, &Ledger::open(project)?);
            let sheets = opened.shelf.sheets(project, ledger);
            let found = sheets.iter().find(|own| own.name == sheet).and_then(|sheet| Some((sheet, sheet.case(&id)?)));
            let (sheet, case) = found.ok_or_else(|| Code::NotFound.because("that file has no case with this id"))?;
            let name = ledger.name_for(case);
            if decision == Decision::PlanAgain
                && let Some(old) = project.original_text(&name)
            {
                project.keep_replaced(&name, &old)?;
            }
            let planner = &sheet.planner(project)?;
            let importer = Importer { project, planner, ledger, verifies: false, interrupt: &claim.cancelled };
            let (keep, overwrite) = (decision == Decision::Keep, decision == Decision::PlanAgain);
            let choices = Choices { keep, overwrite, ..Choices::default() };
            let mut imported = json!(tokio::runtime::Handle::current().block_on(importer.import(case, &choices))?);
            sheet.masker(project).mask(&mut imported);
            Ok(imported)
        })
        .await
    }
}

/// One row for each written case that waits, and one for each other saved plan that is pending review.
fn rows_of_files(opened: &Opened) -> Result<Vec<Value>> {
    let (project, ledger) = (&opened.project, Ledger::open(&opened.project)?);
    let (sheets, mut rows, mut seen) = (opened.shelf.sheets(project, &ledger), Vec::new(), HashSet::new());
    let plans = saved_plans(project)?;
    let by_file: HashMap<_, _> = plans.iter().map(|plan| (&plan.file, plan)).collect();
    for sheet in &sheets {
        for (case, wait) in
            sheet.file.cases.iter().filter_map(|case| Some((case, ledger.wait_of(project, sheet, case)?)))
        {
            if !seen.insert(case.id.to_lowercase()) {
                continue;
            }
            let written = written_case(opened, &ledger, sheet, case);
            // An outdated plan's confidence is about other words, so only a plan that speaks for its case is shown.
            let is_shown = matches!(wait.reason, Reason::Pending | Reason::Edited | Reason::Conflict);
            let plan = if is_shown { by_file.get(&written.file) } else { None };
            let mut row = json!(wait);
            // Another case of the file may show that one of these words is a password.
            sheet.masker(project).mask(&mut row);
            if row["sentence"] != json!(wait.sentence) {
                row["sentence"] = Value::Null;
            }
            merge(&mut row, plan.map(|plan| plan_row(project, plan)).unwrap_or_default());
            merge(
                &mut row,
                json!({"case": case.id, "title": written.title, "case_file": sheet.name, "place": case.place}),
            );
            (row["conversation"], row["reason"]) = (conversation_id(&written).into(), json!(wait.reason));
            rows.push(row);
        }
    }
    // The page of written cases lists the plans whose cases are gone.
    let orphans = HashSet::<_>::from_iter(ledger.orphans(sheets.iter().map(|sheet| &*sheet.file)));
    let has_own_row = |plan: &&Listed| {
        plan.pending_review
            && !plan.case.as_ref().is_some_and(|id| seen.contains(&id.to_lowercase()))
            && !orphans.contains(&project.plans_folder().join(&plan.file))
    };
    rows.extend(plans.iter().filter(has_own_row).map(|plan| plan_row(project, plan)));
    rows.extend(rows_of_lost_sheets(project, &sheets));
    Ok(rows)
}

fn plan_row(project: &Project, listed: &Listed) -> Value {
    let document = read_json(&project.plans_folder().join(&listed.file)).unwrap_or_default();
    let (plan, mut masker) = (Plan::salvage(&document), project.validator().variables.masker());
    let mut words = in_words(&plan, project);
    masker.learn(&document);
    let texts = words.as_object_mut().into_iter().flatten().filter_map(|(_, lines)| lines.as_array_mut()).flatten();
    texts.for_each(|line| masker.mask(&mut line["text"]));
    let is_retired = plan.imported.is_some_and(|stamp| stamp["case"] == "");
    json!({
        "file": listed.file,
        "title": listed.title(),
        "confidence": if is_retired { None } else { listed.confidence },
        "reason": if is_retired { "outdated" } else { "pending" },
        "version": project.saved_version(&listed.file),
        "in_words": words,
    })
}

/// The waiting cases whose files cannot be read here, so that none is dropped unseen.
fn rows_of_lost_sheets(project: &Project, sheets: &[Shelved]) -> Vec<Value> {
    let is_readable = |name: &str| {
        sheets.iter().any(|sheet| {
            sheet.is_readable() && (sheet.name == name || sheet.known.path.ends_with(name.trim_start_matches("./")))
        })
    };
    let lost = project.waiting_cases().into_iter().map(|(_, case)| case).filter(|case| !is_readable(&case.file));
    let row = |case: skillflow_project::Waiting| json!({"title": case.title, "case_file": case.file, "confidence": case.confidence, "reason": "lost", "sentence": case.sentence});
    lost.map(row).collect()
}

fn merge(row: &mut Value, more: Value) {
    more.as_object().into_iter().flatten().for_each(|(key, value)| row[key] = value.clone());
}
