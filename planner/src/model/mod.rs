//! The second reader: a language model suggests a sketch, and rules decide what stands.

mod client;
mod prompt;
mod provider;
mod reply;
mod verify;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::client::{Model, ReplyCache, Usage};
pub use self::provider::Provider;
use self::reply::Reply;
use self::verify::Comparison;
use crate::answers::{READING, YES};
use crate::describe::describe;
use crate::job::Job;
use crate::link::link;
use crate::secrets::Redacted;
use crate::sketch::{Sketch, What};
use crate::text::Token;
use crate::{Example, PlanError, PlannedBy, Question, QuestionKind, read, retrieve};

pub(crate) const REPAIRS: usize = 3;
const SAME_ERROR: usize = 3;
/// Of a wrong answer, when it is shown to the model again.
const ECHOED_CHARS: usize = 2_000;
const BUILT_IN: &str = "built-in";
const MODEL: &str = "model";

/// What a model made of a sentence. Conversations store it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Opinion {
    name: String,
    /// The error is its last mistake, when it never gave a usable answer.
    reply: Result<Reply, String>,
    /// Whether its last answer was at least steps of this catalogue, so that it works and only misread.
    is_in_form: bool,
    pub usage: Usage,
}

pub(crate) struct Verdict {
    pub sketch: Sketch,
    pub question: Option<Question>,
    pub by: PlannedBy,
}

impl Opinion {
    pub async fn ask(
        model: &Model,
        job: &Job<'_, '_>,
        examples: &[Example],
        refusal: Option<&str>,
    ) -> Result<Self, PlanError> {
        let tokens = read::tokens(job);
        let ours = read::read(job, &tokens, Sketch::default());
        let masked = |example: &Example| {
            let mut intent = Redacted::default();
            intent.add(&example.intent, false, job.words, &job.validator.variables);
            Example { intent: intent.mask(&intent.text), skills: example.skills.clone() }
        };
        let examples: Vec<_> = retrieve::examples(job.words, &tokens, examples).into_iter().map(masked).collect();
        let (mut system, skills) =
            prompt::system(job.words, &tokens, &retrieve::skills(job.words, &tokens, &ours), &examples);
        job.validator.variables.masker().mask_text(&mut system);
        let schema = prompt::schema(job.words, &skills);
        let mut request = format!("Sentence: {}", &job.text[job.sentence.clone()]);
        request.extend(refusal.map(|refusal| format!("\n\n{refusal}\nMend the steps. Keep every expectation.")));
        let mut messages = vec![message("system", &system), message("user", &request)];

        let check = |content: &str| Reply::parse(content).and_then(|reply| validate(job, &tokens, &ours, reply));
        let (key, mut usage, mut errors) = (model.cache_key(&messages, &schema), Usage::default(), Vec::new());
        let mut reply = model.cache.as_ref().and_then(|cache| check(&cache.get(&key)?).ok());
        let mut is_in_form = true;
        while reply.is_none() {
            let content = model.complete(&messages, &schema, &mut usage).await?;
            is_in_form = content
                .as_deref()
                .is_ok_and(|content| Reply::parse(content).is_ok_and(|said| said.has_known_skills(job)));
            let error = match content
                .as_deref()
                .map_err(|error| error.to_string())
                .and_then(|content| Ok((check(content)?, content)))
            {
                Ok((usable, content)) => {
                    model.cache.iter().for_each(|cache| cache.put(&key, content));
                    reply = Some(usable);
                    break;
                }
                Err(error) => error,
            };
            errors.push(error.clone());
            if errors.len() > REPAIRS || errors.iter().filter(|earlier| **earlier == error).count() >= SAME_ERROR {
                break;
            }
            // Only the latest attempt is kept: a small context would drop the instructions first.
            messages.truncate(2);
            messages.push(message(
                "assistant",
                &content.as_deref().unwrap_or("{}").chars().take(ECHOED_CHARS).collect::<String>(),
            ));
            messages.push(message("user", &format!("That is wrong: {error}. Answer again, in full.")));
        }
        Ok(Self {
            name: model.name.clone(),
            reply: reply.ok_or_else(|| errors.pop().unwrap_or_default()),
            is_in_form,
            usage,
        })
    }

    pub fn weigh(&self, job: &Job, tokens: &[Token], ours: Sketch) -> Verdict {
        let built_in = |sketch, question, because: String| Verdict {
            sketch,
            question,
            by: PlannedBy::BuiltIn { because: Some(because) },
        };
        let by_model = |sketch| Verdict { sketch, question: None, by: PlannedBy::Model { name: self.name.clone() } };
        let answer = job.answers.get(READING).map(|answer| answer.text);
        if read::is_reworded(job) {
            return built_in(ours, None, "an answer changed the words that the model read".into());
        }
        let is_sure = ours.doubts.iter().all(|doubt| matches!(doubt.what, What::Makers(_)));
        let theirs = match self.reply.clone().and_then(|reply| reply.read(job, tokens, &ours)) {
            Ok(theirs) => theirs,
            Err(mistake) => {
                let because = format!("the model `{}` gave no usable answer ({mistake})", self.name);
                let question = Question::new(
                    READING.into(),
                    QuestionKind::Doubt,
                    format!("The draft is the built-in reader's, as {because}. Is it right?"),
                );
                // Like a reading that contradicts the words, one that cannot be mended is no reason to doubt a sure one.
                let is_settled = answer.is_some() || self.is_in_form && is_sure;
                return built_in(ours, (!is_settled).then(|| question.offering([YES.into()])), because);
            }
        };
        let comparison = Comparison { job, tokens, ours: &ours, theirs: &theirs };
        let [our_plan, their_plan] = [&ours, &theirs.sketch].map(|sketch| outline(job, sketch));
        let confirm = |same: Option<Sketch>| {
            let (sketch, readings) = comparison.confirmed();
            let text = format!("As the model reads it: {}. Is that right?", readings.join("; "));
            let question = Question::new(READING.into(), QuestionKind::Confirm, text)
                .offering([YES.into(), BUILT_IN.into()])
                .recommending(Some(YES.into()));
            let sketch = Sketch { doubts: sketch.doubts.clone(), ..same.unwrap_or(sketch) };
            Verdict { question: (answer.is_none() && !readings.is_empty()).then_some(question), ..by_model(sketch) }
        };
        match comparison.objection() {
            _ if answer == Some(BUILT_IN) => built_in(ours, None, "a person chose its reading".into()),
            _ if our_plan == their_plan && is_sure => by_model(ours),
            _ if our_plan == their_plan => confirm(Some(ours.clone())),
            Some(objection) => built_in(ours, None, objection),
            None if !is_sure => confirm(None),
            None if answer == Some(MODEL) => by_model(theirs.sketch),
            None => {
                let [first, second] =
                    [&ours, &theirs.sketch].map(|sketch| describe(job.words, sketch, &Sketch::default()));
                let text = format!(
                    "For the built-in reader, {first}. For the model, {second}. The draft is the first. Which is right?"
                );
                let question =
                    Question::new(READING.into(), QuestionKind::Doubt, text).offering([BUILT_IN.into(), MODEL.into()]);
                built_in(ours, answer.is_none().then_some(question), "the model read the sentence otherwise".into())
            }
        }
    }
}

/// A broken rule is the sentence's doing, and a model would mend it by dropping a clause.
fn validate(job: &Job, tokens: &[Token], ours: &Sketch, reply: Reply) -> Result<Reply, String> {
    let (document, questions) = link(job, reply.read(job, tokens, ours)?.sketch);
    let plan = json!({"plan": document.steps, "asserts": document.asserts}).to_string();
    let invalid = job.validator.validate("", plan).err().filter(|_| questions.is_empty() && !document.steps.is_empty());
    let errors = invalid.iter().flat_map(|invalid| &invalid.diagnostics).filter(|one| !one.code.is_rule());
    let messages: Vec<_> = errors.map(|one| one.message.as_str()).collect();
    if messages.is_empty() { Ok(reply) } else { Err(messages.join("; ")) }
}

/// What a sketch would write and check. A step that only finds something for another counts as its values.
fn outline(job: &Job, sketch: &Sketch) -> Vec<String> {
    let mut parts = Vec::new();
    let writes_before = |at: usize| sketch.steps[..at].iter().filter(|step| job.words[step.skill].is_write()).count();
    for (at, step) in sketch.steps.iter().enumerate() {
        let skill = &job.words[step.skill];
        let is_a_find = !skill.is_write() && !skill.makes.is_empty() && step.expectations.is_empty();
        let stated = step.values.iter().filter(|(slot, given)| {
            given.json().is_none() || skill.slots[*slot].field.shape.keyword("default") != given.json()
        });
        let name = |slot: usize| {
            if skill.slots[slot].words.choices.is_empty() { skill.slots[slot].name() } else { String::new() }
        };
        parts.extend(stated.map(|(slot, given)| format!("{} {} {:?}", writes_before(at), name(*slot), given.datum)));
        let made_by_writes = step.operands.iter().filter_map(|(_, target)| match target {
            crate::sketch::Target::Step(made) => {
                job.words[sketch.steps[*made].skill].is_write().then(|| writes_before(*made).to_string())
            }
            crate::sketch::Target::Key(key) => Some(key.clone()),
        });
        let is_declared = |one: &&crate::sketch::Expectation| {
            skill.spec.success.as_ref().is_some_and(|success| one.expected.json() == Some(&success.expected))
        };
        let expected: Vec<_> = step
            .expectations
            .iter()
            .filter(|one| !is_declared(one))
            .map(|one| format!("{} {:?} {:?}", one.field, one.test, one.expected.datum))
            .collect();
        let line = format!(
            "{} {} {:?} {expected:?} {:?}",
            writes_before(at),
            skill.spec.name,
            made_by_writes.collect::<Vec<_>>(),
            step.refusal.as_ref().map(|status| &status.datum)
        );
        parts.extend((!is_a_find).then_some(line));
    }
    parts.sort();
    parts
}

pub(crate) fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}
