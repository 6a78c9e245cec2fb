//! Brings one case's plan in step with it. Each case is saved as soon as it is done, so a batch can stop anywhere.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_plan::{Plan, Review, document_text};
use skillflow_planner::{Draft, PlanError, Planned, Planner, Question, QuestionKind};
use skillflow_project::{Project, ProjectError, Waiting, read_json, read_plan, save_plan, save_plan_from};
use tokio_util::sync::CancellationToken;

use crate::case::{Case, Problem, fingerprint};
use crate::ledger::{Answer, Ledger, Stamp, Standing};
use crate::outline;
use crate::trial::{self, Round, Trial, Verdict};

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

/// The drafts of a case, one for each of its variants.
struct Reading<'i> {
    drafts: Vec<(Draft<'i, 'i>, Planned)>,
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
                Err(ImportError::Plan(error)) if !matches!(error, PlanError::Model(_)) => {
                    Err(error.to_string().replace("the sentence", "the case"))
                }
                other => Ok(other?),
            },
        };
        let plan = reading.as_ref().map_err(String::clone).and_then(|reading| self.settled(reading));
        if let Some(path) = path.as_ref().filter(|_| is_a_conflict) {
            let new = reading.ok().and_then(|reading| plan.unwrap_or_default().or(reading.drafts[0].1.plan.clone()));
            return Ok(Imported {
                state: State::Conflict,
                diff: Some(diff_of(read_json(path)?, new.unwrap_or_default())),
                ..done
            });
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
        let (mut reading, mut given) =
            (Reading { drafts: Vec::new(), answers: Vec::new(), questions: Vec::new() }, choices.answers.clone());
        for (at, variant) in case.variants.iter().enumerate() {
            let (text, places) = variant.text();
            let draft = match waiting["opinions"]
                .get(at)
                .filter(|opinion| !opinion.is_null() && waiting["case"] == case.fingerprint())
            {
                Some(opinion) => self.planner.resume(&text, Some(opinion.clone())),
                None => self
                    .interrupt
                    .run_until_cancelled(self.planner.read(&text))
                    .await
                    .ok_or(ImportError::Interrupted)?,
            };
            let mut draft = draft.map_err(ImportError::Plan)?;
            let (mut planned, mut unused) = (draft.planned(), [&reading.answers[..], &known].concat());
            loop {
                let asked = |question: &Question, answer: &str| topic(question, &text, answer);
                let new = planned.questions.iter().find_map(|question| {
                    Some((question, given.remove(given.iter().position(|(id, _)| *id == question.id)?).1))
                });
                let old = || {
                    planned.questions.iter().find_map(|question| {
                        Some((
                            question,
                            unused.remove(unused.iter().position(|own| *own == asked(question, &own.answer))?).answer,
                        ))
                    })
                };
                let is_new = new.is_some();
                let Some((question, answer)) = new.or_else(old) else { break };
                match draft.answer(question, &answer, true) {
                    Err(error) if is_new => return Err(ProjectError::Usage(format!("{}: {error}", case.id)).into()),
                    Ok(()) if self.without_secrets(&answer, question.is_secret).as_ref() == Some(&answer) => {
                        let answer = asked(question, &answer);
                        reading.answers.extend((!reading.answers.contains(&answer)).then_some(answer));
                    }
                    _ => {}
                }
                planned = draft.planned();
            }
            for question in planned.questions.iter().cloned() {
                let place = question.line.and_then(|line| *places.get(line)?).unwrap_or(&case.place).to_owned();
                let is_vague = question.kind == QuestionKind::Expectation && question.id.starts_with("clause");
                if reading.questions.iter().all(|asked| asked.question != question) {
                    reading.questions.push(Asked { question, place, is_vague });
                }
            }
            reading.drafts.push((draft, planned));
        }
        match given.first() {
            Some((id, _)) => Err(ProjectError::Usage(format!("{} has no open question `{id}`", case.id)).into()),
            None => Ok(reading),
        }
    }

    /// With the project's secrets as variables. `None` where it holds another.
    fn without_secrets(&self, text: &str, is_secret: bool) -> Option<String> {
        let stand_in = |secret: &str| if secret.starts_with("$vars.") { secret.to_owned() } else { "\0".into() };
        self.planner.conceal(text, is_secret, stand_in).ok().filter(|text| !text.contains('\0'))
    }

    /// `None` while a question is open.
    fn settled(&self, reading: &Reading) -> Result<Option<Value>, String> {
        let plans: Option<Vec<_>> = reading.drafts.iter().map(|(_, planned)| planned.plan.clone()).collect();
        let Some(plans) = plans.filter(|_| reading.questions.is_empty()) else { return Ok(None) };
        let is_valid =
            |plan: &Value| plans.len() == 1 || self.project.validator().validate("", plan.to_string()).is_ok();
        let typed = plans.iter().map(Plan::from_json).collect::<Result<Vec<_>, _>>()?;
        let plan = outline::merge(&typed).map(|plan| plan.to_json()).filter(is_valid);
        plan.map(Some)
            .ok_or("the rows of its examples need different steps or checks; make an outline for each kind".into())
    }

    async fn save(
        &self,
        case: &Case,
        mut reading: Reading<'i>,
        plan: Value,
        done: Imported,
    ) -> Result<Imported, ImportError> {
        let (plan, trial) = match self.verifies {
            true => self.try_out(&mut reading, plan).await.map(|(plan, trial)| (plan, Some(trial)))?,
            false => (plan, None),
        };
        let plan = Plan::from_json(&plan).map_err(ProjectError::Usage)?;
        let mut plan = self.ledger.stamped(plan, case, Stamp { answers: reading.answers, ..Stamp::default() });
        plan.name.iter_mut().for_each(|name| self.project.validator().variables.masker().mask_text(name));
        let path = done.plan.clone().unwrap_or_else(|| self.free_path(case));
        // With no verdict it stays new, so that the next import tries it.
        if trial.as_ref().is_none_or(|trial| trial.verdict != Verdict::Unreachable) {
            save_plan_from(None, &path, &plan)?;
            self.project.set_waiting(&case.id, None)?;
        }
        let (is_pending, assumes) = (plan.is_pending(), plan.assumes);
        Ok(Imported { state: State::Planned, plan: path.exists().then_some(path), assumes, is_pending, trial, ..done })
    }

    /// The plan to save: a mended one only if the service then takes all its steps.
    async fn try_out(&self, reading: &mut Reading<'i>, plan: Value) -> Result<(Value, Trial), ImportError> {
        let (mut current, mut rounds) = (plan.clone(), Vec::new());
        loop {
            let (trial, refusal) = trial::run(self.project, &current, self.interrupt).await?;
            let mut change = None;
            for (draft, planned) in reading.drafts.iter_mut().filter(|_| rounds.len() < trial::ROUNDS) {
                let Some(refusal) = &refusal else { break };
                let learnt = match refusal.missed.as_ref().zip(refusal.page.as_ref()) {
                    Some((missed, page)) => draft.learn_page(missed, page).await,
                    None => draft.learn(refusal.step, &refusal.message).await,
                };
                change = learnt.map_err(ImportError::Plan)?.or(change);
                *planned = draft.planned();
                while draft.accept_recommended(planned) {
                    *planned = draft.planned();
                }
            }
            let is_settled = reading.drafts.iter().all(|(_, planned)| planned.questions.is_empty());
            let mended =
                self.settled(reading).unwrap_or_default().filter(|mended| is_settled && trial::keeps(&plan, mended));
            match (trial.verdict, change.zip(mended)) {
                (Verdict::Interrupted, _) => return Err(ImportError::Interrupted),
                (_, Some((change, mended))) => {
                    rounds.push(Round { change, because: trial.cause.unwrap_or_default() });
                    current = mended;
                    current["review"] = "pending".into();
                }
                (Verdict::Refused, None) => return Ok((plan, Trial { rounds, ..trial })),
                _ => return Ok((current, Trial { rounds, ..trial })),
            }
        }
    }

    fn wait(&self, case: &Case, reading: Reading, done: Imported) -> Result<Imported, ImportError> {
        let (text, planned) = (case.variants[0].text().0, &reading.drafts[0].1);
        let sentence = self.without_secrets(&text, false).filter(|_| case.variants.len() == 1);
        let intent = planned.plan.as_ref().and_then(|plan| plan["intent"].as_str());
        if let Some(name) = intent
            .or(sentence.as_deref())
            .and_then(|intent| self.ledger.unclaimed(intent))
            .filter(|_| done.plan.is_none())
        {
            return self.keep(case, self.ledger.folder.join(name), Stamp::default(), done);
        }
        let opinions: Vec<_> = reading.drafts.iter().map(|(draft, _)| draft.opinion()).collect();
        let kept = json!({"case": case.fingerprint(), "answers": reading.answers, "opinions": opinions});
        let mut title = format!("{} {}", case.id, case.title);
        self.project.validator().variables.masker().mask_text(&mut title);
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
        let plan = self.ledger.stamped(read_plan(&path)?, case, Stamp { edited: true, ..stamp });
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

/// A clause's number shifts with the text, so the question stands for it. What is asked of the whole holds for one text.
fn topic(question: &Question, text: &str, answer: &str) -> Answer {
    let asked = if question.id.starts_with("clause") { &question.text } else { &question.id };
    let about = question.quote.clone().or_else(|| Some(fingerprint(text)));
    Answer { question: asked.clone(), about, answer: answer.to_owned() }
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
