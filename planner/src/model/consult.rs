//! The calls to the model for one request: pick the skills, write the plan, and compare its read-back with the request.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;
use skillflow_llm::{Model, Prompt, REPAIRS, Usage, object_in};
use skillflow_plan::{Language, Plan, ReadBack};

use super::examine::Examined;
use super::reply::Reply;
use super::show::{self, Chosen, examples};
use super::{Fault, ModelDraft, Turn};
use crate::trial::keeps;
use crate::{PlanError, Progress, Stage};

const FAULTS_SENT: usize = 12;

/// What a trial run found wrong with a plan that had passed every check.
pub(super) struct Mending<'m> {
    pub plan: &'m Plan,
    pub finding: String,
}

/// One consultation of the model.
pub(super) struct Consultation<'c, 'p> {
    pub draft: &'c ModelDraft<'p>,
    pub model: &'c Model,
    pub progress: Progress<'c>,
    pub usage: Usage,
    pub turn: Turn,
}

enum Written {
    Plan(Box<Examined>),
    /// The model asks the tester, or leaves the plan as it was.
    NoPlan,
    MoreSkills(String),
}

#[derive(Deserialize)]
struct Comparison {
    differences: Vec<Difference>,
}

#[derive(Deserialize)]
struct Difference {
    #[serde(default)]
    quote: String,
    problem: String,
}

impl<'p> ModelDraft<'p> {
    /// Has the model read the sentence and the answers so far.
    pub async fn consult(&mut self, progress: Progress<'_>) -> Result<(), PlanError> {
        let mut consultation = self.consultation(Turn { answers: self.answer_texts(), ..Turn::default() }, progress)?;
        consultation.plan(None).await?;
        let Consultation { usage, turn, model, .. } = consultation;
        (self.memory.model, self.memory.usage) = (model.name.clone(), usage);
        self.keep(turn);
        Ok(())
    }

    pub(super) fn consultation<'c>(
        &'c self,
        turn: Turn,
        progress: Progress<'c>,
    ) -> Result<Consultation<'c, 'p>, PlanError> {
        let model = self.planner.model().ok_or(PlanError::NoModel)?;
        Ok(Consultation { draft: self, model, progress, usage: self.memory.usage, turn })
    }

    /// The sentence, and each question with its answer.
    pub(super) fn request_text(&self) -> String {
        let mut text = format!("# Request\n{}\n", &self.redacted.text[self.sentence.clone()]);
        for answer in &self.answers {
            let about = answer.question.quote.as_ref().map(|quote| format!(" about \"{quote}\"")).unwrap_or_default();
            let _ = writeln!(
                text,
                "\nThe tester was asked{about}: {}\nAnswer: {}",
                answer.question.text,
                &self.redacted.text[answer.span.clone()]
            );
        }
        text
    }

    pub(super) fn read_back(&self, plan: &Plan) -> String {
        let lines = ReadBack::new(plan, &self.planner.validator.catalogue, Language::English).unmasked().lines();
        lines.iter().map(|line| format!("{line}\n")).collect()
    }
}

impl Consultation<'_, '_> {
    /// Leaves the model's last reply in the turn, with what is still wrong with it.
    pub async fn plan(&mut self, mending: Option<&Mending<'_>>) -> Result<(), PlanError> {
        let whole = match self.turn.chosen {
            None => show::whole_catalogue(self.draft.planner, self.model, &self.draft.redacted),
            Some(_) => None,
        };
        if whole.is_none() && self.turn.chosen.is_none() && !self.choose(None).await? {
            return Ok(());
        }
        let mut feedback =
            mending.map(|own| self.about_last_reply(&format!("{}\n{}", own.finding, include_str!("prompts/mend.md"))));
        let (mut repairs, mut may_ask_for_more, mut compared) = (REPAIRS, whole.is_none(), None);
        loop {
            let prompt =
                Prompt { repairs, ..self.writing_prompt(whole.as_deref(), may_ask_for_more, feedback.as_deref()) };
            let calls_before = self.usage.calls;
            let written = self.write(&prompt, may_ask_for_more, mending, feedback.is_some()).await?;
            repairs = repairs.saturating_sub((self.usage.calls - calls_before).saturating_sub(1) as usize);
            let examined = match written {
                Written::NoPlan => return Ok(()),
                Written::Plan(examined) => examined,
                Written::MoreSkills(need) => {
                    may_ask_for_more = false;
                    if self.choose(Some(&need)).await? { continue } else { return Ok(()) }
                }
            };
            // A model that stands by its plan would only be told the same again.
            if let Some((_, faults)) = compared.take_if(|(plan, _)| *plan == examined.plan) {
                self.turn.faults = faults;
                return Ok(());
            }
            self.turn.faults = if examined.expects_nothing { Vec::new() } else { self.compare(&examined).await? };
            if self.turn.faults.is_empty() || repairs == 0 {
                return Ok(());
            }
            repairs -= 1;
            let findings = format!(
                "A reviewer compared it with the request, and found:\n{}\nAnswer again, in full.",
                listed(&self.turn.faults)
            );
            (feedback, compared) =
                (Some(self.about_last_reply(&findings)), Some((examined.plan, self.turn.faults.clone())));
        }
    }

    fn about_last_reply(&self, remark: &str) -> String {
        format!("\n# Your earlier answer\n{}\n\n{remark}", self.turn.reply.clone().unwrap_or_default())
    }

    /// No known secret leaves in a prompt, whatever a document or a reply holds.
    pub fn prompt(&self, mut system: String, mut user: String) -> Prompt {
        let masker = self.draft.planner.validator.variables.masker();
        [&mut system, &mut user].into_iter().for_each(|text| masker.mask_values(text));
        Prompt::new(system, user)
    }

    /// Whether the model named any skills in a form that could be read.
    async fn choose(&mut self, need: Option<&str>) -> Result<bool, PlanError> {
        (self.progress)(Stage::Choosing);
        let (draft, planner) = (self.draft, self.draft.planner);
        let mut user = draft.request_text();
        let earlier_skills = draft.earlier.iter().flat_map(Plan::all_steps).filter_map(|step| step.skill.clone());
        if let Some(plan) = &draft.earlier {
            let _ = write!(user, "\nThe request changes this test:\n{}", draft.read_back(plan));
        }
        user.extend(need.map(|need| format!("\nThe plan's writer has some skills already, and still needs: {need}\n")));
        let index = show::index(planner, self.model, &format!("{} {}", draft.redacted.text, need.unwrap_or_default()));
        let prompt =
            self.prompt(format!("{}\n{index}\n{}", include_str!("prompts/choose.md"), show::project(planner)), user);
        match self.model.ask(&prompt, &mut self.usage, |reply| Chosen::read(reply, planner)).await? {
            Ok(Chosen { skills, pages }) => {
                let chosen = self.turn.chosen.get_or_insert_default();
                chosen.skills.splice(0..0, skills.into_iter().chain(earlier_skills));
                chosen.pages.extend(pages);
                Ok(true)
            }
            Err(mistake) => {
                (self.turn.reply, self.turn.faults) = (None, vec![unusable(&mistake)]);
                Ok(false)
            }
        }
    }

    fn writing_prompt(&self, whole_catalogue: Option<&str>, may_ask_for_more: bool, feedback: Option<&str>) -> Prompt {
        let (draft, planner) = (self.draft, self.draft.planner);
        let system = format!(
            "{}\n# This project\n{}\n{}",
            include_str!("prompts/write.md"),
            show::project(planner),
            whole_catalogue.unwrap_or_default()
        );
        let (mut user, pictures) = self
            .turn
            .chosen
            .as_ref()
            .map(|chosen| chosen.in_full(planner, self.model, &draft.redacted))
            .unwrap_or_default();
        user.extend(may_ask_for_more.then_some(include_str!("prompts/more.md")));
        user += &examples::saved(planner, &draft.redacted.text, draft.file.as_deref());
        if let Some(plan) = &draft.like {
            let lead = "\n# Another row of the same case\nGive your plan the same steps, names and checks, with this request's values.";
            let _ = write!(user, "{lead}\n{}", examples::example(planner, plan));
        }
        if let Some(plan) = &draft.earlier {
            let _ = writeln!(user, "\n{}{}", include_str!("prompts/change.md"), examples::bare(plan));
        }
        let _ = write!(user, "\n{}{}", draft.request_text(), feedback.unwrap_or_default());
        Prompt { pictures, ..self.prompt(system, user) }
    }

    async fn write(
        &mut self,
        prompt: &Prompt,
        may_ask_for_more: bool,
        mending: Option<&Mending<'_>>,
        is_again: bool,
    ) -> Result<Written, PlanError> {
        let Self { draft, model, progress, usage, turn } = self;
        progress(if is_again { Stage::Mending } else { Stage::Writing });
        let mut examine = |text: &str| {
            let reply: Value = object_in(text)?;
            let (written, faults) = match Reply::read(&reply)? {
                Reply::MoreSkills(need) if may_ask_for_more => return Ok(Written::MoreSkills(need)),
                Reply::MoreSkills(_) => {
                    return Err("there are no further skills; write the plan, or ask the tester".into());
                }
                Reply::Unchanged if mending.is_none() => return Err("answer with the whole plan".into()),
                Reply::Unchanged | Reply::Questions(_) => (Written::NoPlan, Vec::new()),
                Reply::Plan(written) => {
                    let mut examined = draft.examine(&written, turn);
                    let is_weakened = mending.is_some_and(|mending| !keeps(mending.plan, &examined.plan));
                    let problem = "The mended plan has lost or changed a check or a step of the request.".into();
                    examined.faults.extend(is_weakened.then_some(Fault {
                        quote: None,
                        problem,
                        remedy: String::new(),
                    }));
                    let faults = examined.faults.clone();
                    (Written::Plan(Box::new(examined)), faults)
                }
            };
            (turn.reply, turn.faults) = (Some(reply), faults);
            if turn.faults.is_empty() { Ok(written) } else { Err(listed(&turn.faults)) }
        };
        let check = |text: &str| examine(text).inspect_err(|_| progress(Stage::Mending));
        Ok(model.ask(prompt, usage, check).await?.unwrap_or_else(|mistake| {
            if turn.faults.is_empty() {
                (turn.reply, turn.faults) = (None, vec![unusable(&mistake)]);
            }
            Written::NoPlan
        }))
    }

    /// A second look that sees only the request and the read-back, which says what the plan really does. It finds what
    /// the rules cannot, such as a flipped boolean or a check on the wrong field.
    async fn compare(&mut self, examined: &Examined) -> Result<Vec<Fault>, PlanError> {
        (self.progress)(Stage::Comparing);
        let draft = self.draft;
        let mut user = format!("{}\n{}", show::identities(draft.planner), draft.request_text());
        if let Some(earlier) = &draft.earlier {
            let _ = write!(
                user,
                "\n# The earlier test\nThe request changes this test, and all else must stay.\n{}",
                draft.read_back(earlier)
            );
        }
        let _ = write!(user, "\n# The test\n{}", draft.read_back(&examined.plan));
        user.extend(examined.remarks.iter().map(|remark| format!("Note: {remark}\n")));
        let prompt = Prompt { repairs: 1, ..self.prompt(include_str!("prompts/compare.md").into(), user) };
        let request = draft.request();
        let fault = |Difference { quote, problem }| {
            let quote = request.places(&quote).first().map(|place| request.text[place.clone()].to_owned());
            Fault { quote, problem, remedy: String::new() }
        };
        Ok(match self.model.ask(&prompt, &mut self.usage, object_in::<Comparison>).await? {
            Ok(comparison) => comparison.differences.into_iter().map(fault).collect(),
            Err(mistake) => {
                vec![Fault { problem: format!("The model could not review the plan: {mistake}."), ..unusable("") }]
            }
        })
    }
}

fn unusable(mistake: &str) -> Fault {
    Fault { quote: None, problem: format!("Its answer could not be used: {mistake}."), remedy: String::new() }
}

fn listed(faults: &[Fault]) -> String {
    let line = |fault: &Fault| {
        let about =
            fault.quote.as_ref().filter(|quote| !fault.problem.contains(*quote)).map(|quote| format!("\"{quote}\": "));
        format!("- {}{} {}", about.unwrap_or_default(), fault.problem, fault.remedy).trim_end().to_owned()
    };
    faults.iter().take(FAULTS_SENT).map(line).collect::<Vec<_>>().join("\n")
}
