//! The second reader: a language model suggests a sketch, and rules decide what stands.

mod client;
mod prompt;
mod reply;
mod verify;

use serde_json::{Value, json};
use skillflow_validator::{Validator, plain};

pub use self::client::{Model, Provider};
use self::reply::ModelReading;
use crate::link::{Linked, link};
use crate::read::read;
use crate::sketch::{Question, QuestionKind};
use crate::vocabulary::Vocabulary;
use crate::{Example, PlanError, retrieve};

const REPAIRS: usize = 3;
const SAME_ERROR: usize = 3;
/// Of a wrong answer, when it is shown to the model again.
const ECHOED_CHARS: usize = 2_000;

pub(crate) struct Job<'a, 'j> {
    pub validator: &'a Validator,
    pub vocabulary: &'j Vocabulary<'a>,
    pub sentence: &'j str,
    pub examples: &'j [Example],
}

impl<'a> Job<'a, '_> {
    /// The inner error is the model's last mistake, when it never gave a usable answer.
    pub async fn read_with(&self, model: &Model) -> Result<Result<Linked, String>, PlanError> {
        let (catalogue, skills) = (self.vocabulary.catalogue, retrieve::skills(self.vocabulary, self.sentence));
        let system =
            prompt::system(catalogue, &skills, &retrieve::examples(self.vocabulary, self.sentence, self.examples));
        let schema = prompt::schema(catalogue, &skills);
        let mut messages = vec![message("system", &system), message("user", &format!("Sentence: {}", self.sentence))];
        let mut errors = Vec::new();
        loop {
            let completion = model.complete(&messages, &schema).await?;
            let reading = reply::parse(&completion, self.vocabulary, self.sentence);
            let error = match reading.and_then(|reading| self.weigh(&reading)) {
                Ok(linked) => return Ok(Ok(linked)),
                Err(error) => error,
            };
            errors.push(error.clone());
            if errors.len() > REPAIRS || errors.iter().filter(|earlier| **earlier == error).count() >= SAME_ERROR {
                return Ok(Err(error));
            }
            // Only the latest attempt is kept: a small context would drop the instructions first.
            messages.truncate(2);
            messages.push(message("assistant", &completion.content.chars().take(ECHOED_CHARS).collect::<String>()));
            messages.push(message("user", &format!("That is wrong: {error}. Answer again, in full.")));
        }
    }

    fn weigh(&self, reading: &ModelReading<'a>) -> Result<Linked, String> {
        let alone = link(reading.sketch(), self.validator, self.sentence);
        if alone.questions.is_empty() && !alone.steps.is_empty() {
            self.validate(&alone)?;
        }
        let sketch =
            read(self.vocabulary, self.sentence, &|clause, sketch| reading.fill(clause, sketch, self.sentence));
        let mut linked = link(sketch, self.validator, self.sentence);
        let is_settled = linked.questions.iter().all(|question| question.kind == QuestionKind::Confirm);
        let (ours, theirs) = (self.outline(&linked), self.outline(&alone));
        if is_settled && ours != theirs {
            let text = "The built-in reader and the model read the sentence differently; the draft is the first. Which is right?";
            linked.questions.push(Question::new(QuestionKind::Doubt, text).offering([ours, theirs]));
        }
        Ok(linked)
    }

    /// A broken rule is the sentence's doing, and a model would mend it by dropping a clause.
    fn validate(&self, linked: &Linked) -> Result<(), String> {
        let document = json!({"plan": linked.steps, "asserts": linked.asserts});
        let invalid = self.validator.validate("", document.to_string()).err();
        let errors = invalid.iter().flat_map(|invalid| &invalid.diagnostics).filter(|one| !one.code.is_rule());
        let messages: Vec<_> = errors.map(|one| one.message.as_str()).collect();
        if messages.is_empty() { Ok(()) } else { Err(messages.join("; ")) }
    }

    /// All that matters of a plan, in one line. A value that is the input's default says nothing.
    fn outline(&self, linked: &Linked) -> String {
        let step = |step: &Value| {
            let name = step["skill"].as_str().unwrap_or_default();
            let spec = self.vocabulary.catalogue.spec(name);
            let default = |input: &str| spec?.input(input)?.shape.keyword("default");
            let inputs =
                step["inputs"].as_object().into_iter().flatten().filter(|(input, value)| default(input) != Some(value));
            format!(
                "{name}({})",
                inputs.map(|(input, value)| format!("{input}={}", plain(value))).collect::<Vec<_>>().join(", ")
            )
        };
        let assert = |one: &Value| {
            format!(
                "{}.{} {} {}",
                plain(&one["step"]),
                plain(&one["field"]),
                one["op"].as_str().unwrap_or("eq"),
                one["expected"]
            )
        };
        linked.steps.iter().map(step).chain(linked.asserts.iter().map(assert)).collect::<Vec<_>>().join(" → ")
    }
}

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}
