//! What a project gives its planner and keeps for it: aliases, past answers, model replies and files of intents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillflow_planner::{Intent, Lint, Planner, ReplyCache, Settings};

use crate::config::Config;
use crate::formula::did_you_mean;
use crate::{Project, ProjectError, files, model};

const ANSWERS_VERSION: u64 = 1;
const INTENTS_BYTES: u64 = 16 << 20;

/// A cache that cannot be read or written only costs another call.
pub(crate) struct Replies(PathBuf);

impl Replies {
    pub fn of(config: &Config) -> Self {
        Self(config.stored("replies"))
    }

    fn file(&self, request: &str) -> PathBuf {
        self.0.join(hex::encode(Sha256::digest(request)))
    }
}

impl ReplyCache for Replies {
    fn get(&self, request: &str) -> Option<String> {
        fs::read_to_string(self.file(request)).ok()
    }

    fn put(&self, request: &str, reply: &str) {
        let _ = files::save_ignored(&self.file(request), reply.as_bytes());
    }
}

impl Project {
    pub fn planner(&self) -> Result<Planner<'_>, ProjectError> {
        if self.validator().catalogue.is_empty() {
            return Err(ProjectError::NoSkills);
        }
        let min_confidence = self.config.settings.planner.min_confidence;
        if !(0.0..=1.0).contains(&min_confidence) {
            return Err(self.config.mistake("`planner.min_confidence` is a number from 0 to 1"));
        }
        let model = model::model(self)?;
        let examples = model.iter().flat_map(|_| files::examples(self.plans_folder())).collect();
        Ok(Planner::new(
            self.validator(),
            Settings {
                model,
                examples,
                aliases: self.aliases(),
                past_answers: self.past_answers()?,
                min_confidence,
                pages: self.pages()?,
            },
        ))
    }

    pub fn lint(&self) -> Vec<Lint> {
        skillflow_planner::lint(&self.validator().catalogue, &self.aliases())
    }

    fn aliases(&self) -> Vec<Vec<String>> {
        self.config
            .settings
            .aliases
            .iter()
            .map(|(word, others)| [std::slice::from_ref(word), others].concat())
            .collect()
    }

    fn past_answers(&self) -> Result<BTreeMap<String, String>, ProjectError> {
        let path = self.config.stored("answers.json");
        let parse = |text: String| {
            let file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .ok()
                .filter(|file: &Value| file["version"] == ANSWERS_VERSION)?;
            serde_json::from_value(file["answers"].clone()).ok()
        };
        match fs::read_to_string(&path).map(parse) {
            Ok(Some(answers)) => Ok(answers),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(BTreeMap::new()),
            Err(cause) => Err(ProjectError::Read { path, cause }),
            Ok(None) => Err(ProjectError::Read {
                path,
                cause: io::Error::other(
                    "it is not a file of answers of version 1; mend it, or delete it to forget them",
                ),
            }),
        }
    }

    /// Makes `answer` the recommendation for later questions on `topic`.
    pub fn remember(&self, topic: &str, answer: &str) -> Result<(), ProjectError> {
        static WRITING: Mutex<()> = Mutex::new(());
        let _writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
        let mut answers = self.past_answers()?;
        answers.insert(topic.to_owned(), answer.to_owned());
        let file = json!({"version": ANSWERS_VERSION, "answers": answers});
        files::save(&self.config.stored("answers.json"), format!("{file:#}\n").as_bytes())
    }

    /// One on each line that is not blank. A skill that the project lacks would make every draft wrong, so it is refused.
    pub fn intents(&self, path: &Path) -> Result<Vec<Intent>, ProjectError> {
        let unfit = |cause: String| ProjectError::Read { path: path.to_owned(), cause: io::Error::other(cause) };
        let text = fs::File::open(path)
            .and_then(|file| io::read_to_string(io::Read::take(file, INTENTS_BYTES + 1)))
            .map_err(|cause| unfit(cause.to_string()))?;
        if text.len() as u64 > INTENTS_BYTES {
            return Err(unfit(format!("it is larger than the limit of {} MiB; split it", INTENTS_BYTES >> 20)));
        }
        let catalogue = &self.validator().catalogue;
        let intent = |line: &str| {
            let intent: Intent = serde_json::from_str(line).map_err(|error| {
                format!("{}; each line is one JSON object", error.to_string().replace(" line 1", ""))
            })?;
            match intent.skills.iter().find(|name| catalogue.spec(name).is_none()) {
                Some(name) => Err(format!(
                    "there is no skill `{name}`{}",
                    did_you_mean(name, catalogue.specs().map(|spec| spec.name.as_str()))
                )),
                None if intent.skills.is_empty() != intent.ask => {
                    Err("give it either `skills` or \"ask\": true".into())
                }
                None if !(1..=skillflow_planner::SENTENCE_CHARS).contains(&intent.intent.trim().chars().count()) => {
                    Err("its `intent` is empty or too long".into())
                }
                None => Ok(intent),
            }
        };
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
        let intents: Vec<_> = lines
            .map(|(number, line)| intent(line).map_err(|fault: String| unfit(format!("line {number}: {fault}"))))
            .collect::<Result<_, _>>()?;
        if intents.is_empty() { Err(unfit("it holds no intents".into())) } else { Ok(intents) }
    }
}
