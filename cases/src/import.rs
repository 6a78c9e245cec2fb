//! Brings one case's plan in step with it. Each case is saved as soon as it is done, so a batch can stop anywhere.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_plan::{Plan, Review, document_text};
use skillflow_planner::{
    Brief, PlanError, Planned, Planner, Question, QuestionKind, Session, Trial, TrialOptions, Verdict, masker_for,
};
use skillflow_project::{Project, ProjectError, Waiting, read_json, read_plan, save_plan, save_plan_from};
use tokio_util::sync::CancellationToken;

use crate::answering::{KnownAnswers, without_secrets};
use crate::case::{Case, Problem, fingerprint};
use crate::ledger::{Answer, Ledger, Stamp, Standing};
use crate::outline;

pub struct Importer<'i> {
    pub project: &'i Project,
    pub planner: &'i Planner<'i>,
    pub ledger: &'i Ledger,
    /// Whether a new plan gets a trial run.
    pub verifies: bool,
    pub interrupt: &'i CancellationToken,
}

/// What a person says about one case.
#[derive(Clone, Default)]
pub struct Choices {
    /// By the ids of their questions.
    pub answers: Vec<(String, String)>,
    /// The plan is right for the case as both stand.
    pub keep: bool,
    /// Plan anew, whatever was edited.
    pub overwrite: bool,
}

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
    /// From the edited plan to the one that the case gives now.
    pub diff: Option<String>,
    pub problem: Option<Problem>,
    pub trial: Option<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Planned,
    Unchanged,
    /// A person's edit stands, though nobody has said that it agrees with the case.
    Edited,
    Kept,
    Waiting,
    Conflict,
    Manual,
    Unusable,
}

#[derive(Serialize)]
pub struct Asked {
    #[serde(flatten)]
    pub question: Question,
    /// The cell or the line.
    pub place: String,
    /// Whether it is an expected result that cannot be checked.
    #[serde(rename = "vague")]
    pub is_vague: bool,
}

pub enum ImportError {
    Project(ProjectError),
    Plan(PlanError),
    Interrupted,
}

impl From<ProjectError> for ImportError {
    fn from(error: ProjectError) -> Self {
        Self::Project(error)
    }
}

impl From<PlanError> for ImportError {
    fn from(error: PlanError) -> Self {
        if let PlanError::Project(error) = error { Self::Project(error) } else { Self::Plan(error) }
    }
}

impl Asked {
    /// `places` has the cell or the line of each line of the case's text.
    fn new(question: &Question, places: &[Option<&str>], case: &Case) -> Self {
        let place = question.line.and_then(|line| *places.get(line)?).unwrap_or(&case.place).to_owned();
        let is_vague = question.kind == QuestionKind::Expectation && question.id.starts_with("clause");
        Self { question: question.clone(), place, is_vague }
    }
}

/// The drafts of a case, one for each of its variants.
struct Reading<'i> {
    drafts: Vec<(Session<'i>, Planned)>,
    /// Those that were used.
    answers: Vec<Answer>,
    questions: Vec<Asked>,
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
            (Standing::InStep, _) if !choices.overwrite && choices.answers.is_empty() => return Ok(done),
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
            None => match self.read(case, &stamp, choices).await {
                Err(ImportError::Plan(error @ (PlanError::Empty | PlanError::TooLong))) => {
                    Err(error.to_string().replace("the sentence", "the case"))
                }
                other => Ok(other?),
            },
        };
        let plan = reading.as_ref().map_err(String::clone).and_then(|reading| self.settled(reading));
        if let Some(path) = path.as_ref().filter(|_| is_a_conflict) {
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

    async fn read(&self, case: &Case, stamp: &Stamp, choices: &Choices) -> Result<Reading<'i>, ImportError> {
        let waiting = self.project.waiting_case(&case.id).map(|waiting| waiting.kept).unwrap_or_default();
        let mut known: Vec<Answer> = serde_json::from_value(waiting["answers"].clone()).unwrap_or_default();
        known.extend(stamp.answers.iter().cloned());
        let mut answers = KnownAnswers::new(self.planner, &case.id, choices.answers.clone(), known);
        let (mut drafts, mut questions) = (Vec::<(Session, Planned)>::new(), Vec::<Asked>::new());
        for (at, variant) in case.variants.iter().enumerate() {
            let (text, places) = variant.text();
            let brief = Brief { like: drafts.first().and_then(|(_, first)| first.plan.clone()), ..Brief::new(&text) };
            let is_current = |memory: &&Value| {
                !memory.is_null() && waiting["case"] == case.fingerprint() && self.planner.model().is_some()
            };
            let resumed = waiting["opinions"]
                .get(at)
                .filter(is_current)
                .and_then(|memory| self.planner.resume(brief.clone(), Some(memory)).ok());
            let mut session = resumed.map_or_else(|| self.planner.begin(brief), Ok)?;
            answers.begin(text);
            let planned = self
                .interrupt
                .run_until_cancelled(session.settle(&mut answers, &|_| {}))
                .await
                .ok_or(ImportError::Interrupted)??;
            for asked in planned.questions.iter().map(|question| Asked::new(question, &places, case)) {
                questions.extend(questions.iter().all(|other| other.question != asked.question).then_some(asked));
            }
            drafts.push((session, planned));
        }
        Ok(Reading { drafts, answers: answers.finish()?, questions })
    }

    /// `None` while a question is open.
    fn settled(&self, reading: &Reading) -> Result<Option<Plan>, String> {
        let plans: Option<Vec<_>> = reading.drafts.iter().map(|(_, planned)| planned.settled().cloned()).collect();
        let Some(plans) = plans else { return Ok(None) };
        let is_valid = |plan: &Plan| plans.len() == 1 || self.project.validate_draft(plan, None).is_ok();
        let plan = outline::merge(&plans).filter(is_valid);
        plan.map(Some)
            .ok_or("the rows of its examples need different steps or checks; make an outline for each kind".into())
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
        for (session, planned) in &mut reading.drafts {
            planned.plan = planned.plan.as_ref().map(|plan| session.without_typed_secrets(plan)).transpose()?;
        }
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
        let path = done.plan.clone().unwrap_or_else(|| self.free_path(case));
        // With no verdict it stays new, so that the next import tries it.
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
        let sentence = without_secrets(self.planner, &text, false).filter(|_| case.variants.len() == 1);
        let intent = planned.plan.as_ref().and_then(|plan| plan.intent.as_deref());
        if let Some(name) = intent
            .or(sentence.as_deref())
            .and_then(|intent| self.ledger.unclaimed(intent))
            .filter(|_| done.plan.is_none())
        {
            return self.keep(case, self.ledger.folder.join(name), Stamp::default(), done);
        }
        let opinions: Vec<_> = reading.drafts.iter().map(|(draft, _)| draft.memory()).collect();
        let kept = json!({"case": case.fingerprint(), "answers": reading.answers, "opinions": opinions});
        let mut title = format!("{} {}", case.id, case.title);
        reading.drafts[0].0.masker().mask_text(&mut title);
        let sentence = sentence.filter(|_| done.plan.is_none());
        self.project.set_waiting(
            &case.id,
            Some(&Waiting { title, file: case.file.clone(), sentence, confidence: planned.confidence, kept }),
        )?;
        self.retire(case)?;
        Ok(Imported { state: State::Waiting, questions: reading.questions, ..done })
    }

    /// The plan of an earlier wording must not pass for this one.
    fn retire(&self, case: &Case) -> Result<(), ProjectError> {
        let Some(path) = self.ledger.plan_of(case).filter(|_| self.ledger.standing(case) != Standing::InStep) else {
            return Ok(());
        };
        let mut plan = read_plan(&path)?;
        let stamp = plan.imported.take().filter(Value::is_object).unwrap_or_default();
        (plan.review, plan.imported.insert(stamp)["case"]) = (Some(Review::Pending), "".into());
        save_plan(&path, &plan)
    }

    fn keep(&self, case: &Case, path: PathBuf, stamp: Stamp, done: Imported) -> Result<Imported, ImportError> {
        let masker = masker_for(self.project, std::iter::once(case.title.as_str()));
        let plan = self.ledger.stamped(read_plan(&path)?, case, &masker, Stamp { edited: true, ..stamp });
        save_plan(&path, &plan)?;
        self.project.set_waiting(&case.id, None)?;
        Ok(Imported { state: State::Kept, plan: Some(path), is_pending: plan.is_pending(), ..done })
    }

    /// Named after the case, and never that of another plan.
    fn free_path(&self, case: &Case) -> PathBuf {
        let plain = case.id.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "_");
        let name =
            Project::file_name(&plain).ok().filter(|name| plain == case.id && !self.ledger.folder.join(name).exists());
        self.ledger.folder.join(name.unwrap_or_else(|| format!("case-{plain}-{}.json", &fingerprint(&case.id)[..6])))
    }
}

/// Of what the plans do, with their secrets masked.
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
