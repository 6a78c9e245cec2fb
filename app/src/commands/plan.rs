//! `ask` and `plan`.

use serde_json::json;
use skillflow_plan::Plan;
use skillflow_planner::{
    Brief, PlanError, Planned, Planner, Question, Respondent, Session, Trial, TrialOptions, Verdict,
};
use skillflow_project::{Project, Selection, read_plan, save_plan_from};
use skillflow_registry::Masker;
use skillflow_report as report;
use skillflow_runner::RunOptions;
use skillflow_validator::TYPED_SECRET;
use tokio_util::sync::CancellationToken;

use super::run::{replay, show_invalid};
use crate::arguments::{ReportOptions, Sentence};
use crate::exit::{Exit, Stop};
use crate::progress::Waiting;
use crate::reports::Reports;
use crate::{interrupt, output, prompt};

pub(super) async fn plan(project: &Project, sentence: &Sentence, json: bool) -> Result<Exit, Stop> {
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let (planned, trial, _) = settle(project, sentence, !json, &interrupt).await?;
    if trial.as_ref().is_some_and(|trial| trial.verdict == Verdict::Interrupted) {
        return Err(Stop::interrupted());
    }
    if json {
        let mut whole = json!(planned);
        trial.iter().for_each(|trial| whole["trial"] = json!(trial));
        output::json(format_args!("{whole:#}"));
    } else {
        trial.iter().for_each(|trial| output::out(&report::trial_verdict(trial)));
    }
    match planned.settled() {
        Some(plan) => save(project, plan, sentence).map(|()| Exit::Passed),
        None => Ok(needs_answers(&planned, if sentence.file().is_some() { "Nothing was saved. " } else { "" })),
    }
}

pub(super) async fn ask(project: &Project, sentence: &Sentence) -> Result<Exit, Stop> {
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let (planned, trial, typed) = settle(project, sentence, true, &interrupt).await?;
    let Some(plan) = planned.settled() else {
        return Ok(needs_answers(&planned, if trial.is_some() { "" } else { "Nothing ran. " }));
    };
    save(project, plan, sentence)?;
    let suite = project.suite_of_draft(plan, sentence.file()).map_err(|invalid| {
        output::err(&report::diagnostics(&invalid));
        Stop { exit: Exit::Invalid, message: "the plan is invalid, so nothing ran".into() }
    })?;
    let mut reports = Reports::open(&ReportOptions::default(), suite.cases.len())?;
    let mut renamed = project.renamed_secrets();
    let show = |mut event| {
        renamed.hide_in(&mut event);
        skillflow_runner::redact(&mut event, &typed);
        drop(reports.add(event));
    };
    super::clean::remind(project);
    match trial {
        // The trial was a run of this very plan, so nothing happens a second time.
        Some(Trial { events, outcome, .. }) => {
            events.into_iter().for_each(show);
            Ok(outcome.into())
        }
        None => Ok(replay(&suite, RunOptions::default(), &interrupt, show).await?.into()),
    }
}

/// Plans the sentence, settles its questions, tries the plan where that is due, and shows the result. The masker knows the
/// passwords that were typed, which the plan may have put into a field that is not secret.
async fn settle(
    project: &Project,
    sentence: &Sentence,
    is_shown: bool,
    interrupt: &CancellationToken,
) -> Result<(Planned, Option<Trial>, Masker), Stop> {
    sentence.check_file()?;
    let planner = Planner::of(project)?;
    let mut session = planner.begin(brief(project, sentence)?)?;
    let waiting = Waiting::on(planner.model().map(|model| model.name.as_str()));
    let progress = |stage| waiting.show(stage);
    let mut tester = Tester {
        project,
        given: sentence.answers()?,
        accepts: sentence.yes,
        is_shown,
        waiting: &waiting,
        last_asked: None,
    };
    let (mut planned, trial) = loop {
        let settling = interrupt.run_until_cancelled(session.settle(&mut tester, &progress));
        let planned = settling.await.ok_or_else(Stop::interrupted)??;
        if !session.wants_trial() || sentence.no_trial || !planned.questions.is_empty() {
            break (planned, None);
        }
        let trial = match session.try_out(TrialOptions { interrupt, progress: &progress }).await {
            // A missing credential or browser is no reason to lose the plan. A run reports it as an error.
            Err(PlanError::Project(error)) => {
                waiting.clear();
                output::err(&report::warning(format!("there was no trial run: {error}")));
                None
            }
            other => other?,
        };
        // A trial can raise a question of its own.
        let planned = session.planned();
        if planned.questions.is_empty() || tester.given.is_empty() && !tester.can_ask() {
            break (planned, trial);
        }
    };
    waiting.clear();
    tester.refuse_unused_answers(&planned)?;
    if is_shown && tester.last_asked.as_ref().is_none_or(|asked| *asked != planned.questions) {
        let mut shown = planned.clone();
        shown.plan = shown.plan.map(|plan| session.masked(&plan));
        output::out(&report::plan(&shown, &project.validator().catalogue));
        trial.iter().for_each(|trial| output::out(&report::trial_changes(trial)));
        output::out(&report::questions(&planned.questions));
    }
    // A plan that is only shown and run leaves its password nowhere.
    if !is_shown || sentence.file().is_some() && planned.settled().is_some() {
        planned.plan = planned.plan.map(|plan| session.without_typed_secrets(&plan)).transpose()?;
    }
    Ok((planned, trial, session.masker()))
}

fn brief(project: &Project, sentence: &Sentence) -> Result<Brief, Stop> {
    if let Some(file) = &sentence.edit {
        let selection = Selection { paths: vec![file.clone()], ..Selection::default() };
        show_invalid(&project.suite(&selection)?, ", so it cannot be edited")?;
    }
    let earlier = sentence.edit.as_deref().map(read_plan).transpose()?;
    Ok(Brief { earlier, file: sentence.file().map(Into::into), ..Brief::new(&sentence.sentence) })
}

/// Answers questions from the command line, by `--yes`, and then at the terminal.
struct Tester<'t> {
    project: &'t Project,
    given: Vec<(&'t str, &'t str)>,
    accepts: bool,
    is_shown: bool,
    waiting: &'t Waiting,
    /// The questions that were open when one was last asked at the terminal.
    last_asked: Option<Vec<Question>>,
}

impl Tester<'_> {
    fn can_ask(&self) -> bool {
        self.is_shown && self.given.is_empty() && prompt::is_possible()
    }

    fn refuse_unused_answers(&self, planned: &Planned) -> Result<(), Stop> {
        let Some((id, _)) = self.given.first() else { return Ok(()) };
        let open: Vec<_> = planned.questions.iter().map(|question| question.id.as_str()).collect();
        let open =
            if open.is_empty() { "nothing is asked".into() } else { format!("the open ones are {}", open.join(", ")) };
        Err(Stop::usage(format!("no question has the id `{}`; {open}", id.escape_debug())))
    }
}

impl Respondent for Tester<'_> {
    fn known_answer(&mut self, questions: &[Question]) -> Option<(Question, String)> {
        let open =
            |(at, (id, _)): (usize, &(&str, &str))| Some((at, questions.iter().find(|question| question.id == *id)?));
        let (at, question) = self.given.iter().enumerate().find_map(open)?;
        Some((question.clone(), self.given.remove(at).1.to_owned()))
    }

    fn accepts_recommended(&self) -> bool {
        self.accepts
    }

    async fn ask(&mut self, planned: &Planned) -> Option<String> {
        if !self.can_ask() {
            return None;
        }
        let question = planned.questions.first()?;
        self.waiting.clear();
        if self.last_asked.replace(planned.questions.clone()).is_none_or(|asked| asked != planned.questions) {
            output::out(&report::plan(planned, &self.project.validator().catalogue));
        }
        prompt::ask(question).await
    }

    fn taken(
        &mut self,
        session: &Session,
        question: &Question,
        answer: &str,
        result: Result<(), PlanError>,
    ) -> Result<(), PlanError> {
        match result.map(|()| session.remember(question, answer)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => output::err(&report::warning(format!("the answer is not kept for next time: {error}"))),
            // A person at the terminal can try again.
            Err(error) if self.last_asked.is_some() => output::err(&report::error(error)),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

fn save(project: &Project, plan: &Plan, sentence: &Sentence) -> Result<(), Stop> {
    if let Some(file) = sentence.file() {
        save_plan_from(sentence.edit.as_deref(), file, plan)?;
        let pending =
            if plan.is_pending() { ", pending review: read it, then remove its \"review\" to approve it" } else { "" };
        output::err(&format!("Saved {}{pending}\n", file.display()));
        if plan.to_text().contains(TYPED_SECRET) {
            let kept = project.typed_secrets_file();
            output::err(&format!(
                "Its password is a variable, kept in {}. For CI, set that variable under [secrets].\n",
                kept.display()
            ));
        }
    }
    Ok(())
}

fn needs_answers(planned: &Planned, consequence: &str) -> Exit {
    let by_yes = if planned.questions.iter().all(|question| question.may_be_assumed) {
        ", or pass --yes to accept the recommended ones"
    } else {
        ""
    };
    let example = planned.questions.first().map(|question| {
        let choice = if question.is_secret { None } else { question.recommended.as_ref().or(question.choices.first()) };
        let is_one_word =
            |choice: &&String| choice.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
        format!(", such as --answer {}={}", question.id, choice.filter(is_one_word).map_or("\"…\"", String::as_str))
    });
    let example = report::inert(example.unwrap_or_default());
    output::err(&format!("\n{consequence}Run it again with --answer ID=VALUE{example}{by_yes}.\n"));
    Exit::NeedsPerson
}
