//! Brings one case's plan up to date. Each case is saved as soon as it is done, so a batch can stop anywhere.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_plan::{Plan, Review, document_text};
use skillflow_planner::{PlanError, Trial, TrialOptions, Verdict};
use skillflow_project::{ProjectError, Waiting, read_json, read_plan, save_plan, save_plan_from};

use crate::answering::without_secrets;
use crate::case::{Case, Problem};
use crate::drafting::Reading;
use crate::importer::{Asked, Choices, ImportError, Importer};
use crate::ledger::{Stamp, Standing};

#[derive(Serialize)]
pub struct Imported {
    pub id: String,
    pub title: String,
    pub state: State,
    #[serde(rename = "plan_file")]
    pub plan: Option<PathBuf>,
    #[serde(rename = "pending_review")]
    pub is_pending: bool,
    pub questions: Vec<Asked>,
    pub assumes: Vec<String>,
    /// The diff from the edited plan to the plan that the case gives now.
    pub diff: Option<String>,
    pub problem: Option<Problem>,
    pub trial: Option<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Planned,
    Unchanged,
    /// A person has edited the plan. The edit is kept, although nobody has confirmed that it agrees with the case.
    Edited,
    Kept,
    Waiting,
    Conflict,
    Manual,
    Unusable,
}

impl<'i> Importer<'i> {
    pub async fn import(&self, case: &Case, choices: &Choices) -> Result<Imported, ImportError> {
        let (saved, standing, path) = (self.ledger.saved(case), self.ledger.standing(case), self.ledger.plan_of(case));
        let (id, title, is_pending) =
            (case.id.clone(), case.title.clone(), saved.is_some_and(|saved| saved.is_pending));
        let (questions, assumes, diff, problem, trial) = Default::default();
        let done = Imported {
            id,
            title,
            state: State::Unchanged,
            plan: path.clone(),
            is_pending,
            questions,
            assumes,
            diff,
            problem,
            trial,
        };
        let stamp = saved.map(|saved| saved.stamp.clone()).unwrap_or_default();
        match (standing, &path) {
            _ if case.is_manual() => return Ok(Imported { state: State::Manual, ..done }),
            _ if let Some(trouble) = self.ledger.trouble(case) => {
                return Ok(Imported { state: State::Unusable, problem: Some(case.problem(trouble)), ..done });
            }
            (Standing::InStep, _) if !choices.overwrite && choices.answers.is_empty() && choices.replies.is_empty() => {
                return Ok(done);
            }
            (_, Some(path)) if choices.keep => return self.keep(case, path.clone(), stamp, done),
            (Standing::PlanEdited, _) if !choices.overwrite => return Ok(Imported { state: State::Edited, ..done }),
            (Standing::CaseChanged, _) if !choices.overwrite && self.ledger.is_of_another_file(case, &stamp) => {
                let message =
                    format!("{} has this id too; give each case its own, or use --overwrite {}", stamp.file, case.id);
                return Ok(Imported { state: State::Unusable, problem: Some(case.problem(message)), ..done });
            }
            _ => {}
        }
        let is_a_conflict = !choices.overwrite && (standing == Standing::Both || stamp.edited);
        let reading = match case.gap() {
            Some(gap) => Err(gap.to_owned()),
            None => match self.read(case, &self.memory(case), choices, &|_| {}).await {
                Err(ImportError::Plan(error @ (PlanError::Empty | PlanError::TooLong))) => {
                    Err(error.to_string().replace("the sentence", "the case"))
                }
                other => Ok(other?),
            },
        };
        let plan = reading.as_ref().map_err(String::clone).and_then(|reading| self.settled(reading));
        if is_a_conflict && let Some(path) = &path {
            let new = reading.ok().and_then(|reading| plan.unwrap_or_default().or(reading.drafts[0].1.plan.clone()));
            return Ok(Imported { state: State::Conflict, diff: Some(diff_of(read_json(path)?, json!(new))), ..done });
        }
        match (reading, plan) {
            (Ok(reading), Ok(Some(plan))) => self.save(case, reading, plan, done).await,
            (Ok(reading), Ok(None)) => self.wait(case, reading, done),
            (_, Err(message)) | (Err(message), _) => {
                self.retire(case)?;
                Ok(Imported { state: State::Unusable, problem: Some(case.problem(message)), ..done })
            }
        }
    }

    async fn save(
        &self,
        case: &Case,
        mut reading: Reading<'i>,
        mut plan: Plan,
        done: Imported,
    ) -> Result<Imported, ImportError> {
        let trial = if self.verifies { self.try_out(case, &mut reading).await? } else { None };
        if !reading.questions.is_empty() {
            return self.wait(case, reading, done);
        }
        reading.keep_typed_secrets()?;
        plan = self.settled(&reading).unwrap_or_default().unwrap_or(plan);
        if trial.as_ref().is_some_and(|trial| !trial.rounds.is_empty() && !trial.is_undone) {
            plan.review = Some(Review::Pending);
        }
        let plan = self.ledger.stamped(
            plan,
            case,
            &reading.drafts[0].0.masker(),
            Stamp { answers: reading.answers, ..Stamp::default() },
        );
        let path = self.ledger.folder.join(self.ledger.name_for(case));
        // If the service could not be reached, the plan is not saved, so that the next import tries it again.
        if trial.as_ref().is_none_or(|trial| trial.verdict != Verdict::Unreachable) {
            save_plan_from(None, &path, &plan)?;
            self.project.set_waiting(&case.id, None)?;
        }
        let (is_pending, assumes) = (plan.is_pending(), plan.assumes);
        Ok(Imported { state: State::Planned, plan: path.exists().then_some(path), assumes, is_pending, trial, ..done })
    }

    /// Tries each row of the case. The result is that of the first row that did not pass, with the changes of them all.
    async fn try_out(&self, case: &Case, reading: &mut Reading<'i>) -> Result<Option<Trial>, ImportError> {
        let (mut trials, options) = (Vec::new(), TrialOptions { interrupt: self.interrupt, progress: &|_| {} });
        for (session, planned) in &mut reading.drafts {
            trials.extend(session.try_out(options).await?);
            if self.interrupt.is_cancelled() {
                return Err(ImportError::Interrupted);
            }
            *planned = session.planned();
            reading.questions.extend(planned.questions.iter().map(|question| Asked::new(question, &[], case)));
        }
        let mut rounds: Vec<_> = trials.iter().flat_map(|trial| trial.rounds.clone()).collect();
        rounds.dedup_by(|later, earlier| later.change == earlier.change);
        let worst = trials.into_iter().min_by_key(|trial| trial.verdict == Verdict::Passed);
        Ok(worst.map(|trial| Trial { rounds, events: Vec::new(), ..trial }))
    }

    fn wait(&self, case: &Case, reading: Reading, done: Imported) -> Result<Imported, ImportError> {
        let (text, planned) = (case.variants[0].text().0, &reading.drafts[0].1);
        let sentence = if case.variants.len() == 1 { without_secrets(self.planner, &text, false) } else { None };
        let mut title = format!("{} {}", case.id, case.title);
        reading.drafts[0].0.masker().mask_text(&mut title);
        let waiting = Waiting {
            title,
            file: self.ledger.file_name(Path::new(&case.file)),
            sentence,
            confidence: planned.confidence,
            questions: reading.questions.iter().map(|asked| json!(asked)).collect(),
            kept: json!(reading.memory(case)),
        };
        self.project.set_waiting(&case.id, Some(&waiting))?;
        self.retire(case)?;
        Ok(Imported { state: State::Waiting, questions: reading.questions, ..done })
    }

    /// Marks the plan as pending review if its case has changed, so that it cannot pass for the new wording.
    fn retire(&self, case: &Case) -> Result<(), ProjectError> {
        let Some(path) = self.ledger.plan_of(case) else { return Ok(()) };
        if self.ledger.standing(case) == Standing::InStep {
            return Ok(());
        }
        let mut plan = read_plan(&path)?;
        let stamp = plan.imported.take().filter(Value::is_object).unwrap_or_default();
        (plan.review, plan.imported.insert(stamp)["case"]) = (Some(Review::Pending), "".into());
        save_plan(&path, &plan)
    }

    fn keep(&self, case: &Case, path: PathBuf, stamp: Stamp, done: Imported) -> Result<Imported, ImportError> {
        let masker = self.planner.known_secrets();
        let plan = self.ledger.stamped(read_plan(&path)?, case, masker, Stamp { edited: true, ..stamp });
        save_plan(&path, &plan)?;
        self.project.set_waiting(&case.id, None)?;
        Ok(Imported { state: State::Kept, plan: Some(path), is_pending: plan.is_pending(), ..done })
    }
}

/// A diff of what the two plans do, with their secrets masked.
fn diff_of(old: Value, new: Value) -> String {
    let [old, new] = [old, new].map(|mut plan| {
        let Some(keys) = plan.as_object_mut() else { return String::new() };
        keys.retain(|key, _| {
            ["vars", "matrix", "plan", "asserts", "finally", "locks", "allow"].contains(&key.as_str())
        });
        let items = keys.values_mut().filter_map(Value::as_array_mut).flatten().filter_map(Value::as_object_mut);
        items.for_each(|item| drop(item.shift_remove("sources")));
        let mut masker = skillflow_registry::Masker::default();
        masker.learn(&plan);
        masker.mask(&mut plan);
        document_text(&plan)
    });
    similar::TextDiff::from_lines(&old, &new).unified_diff().header("the edited plan", "the case's plan").to_string()
}
