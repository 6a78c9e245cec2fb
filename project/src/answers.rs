//! What people have answered, by the topic of the question.

use std::collections::BTreeMap;
use std::io;

use serde_json::json;

use crate::{Project, ProjectError, output_file, read_json};

const FILE_NAME: &str = "answers.json";
const VERSION: u64 = 1;

impl Project {
    pub fn past_answers(&self) -> Result<BTreeMap<String, String>, ProjectError> {
        let path = self.config.stored(FILE_NAME);
        let file = match read_json(&path) {
            Err(ProjectError::Read { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {
                return Ok(BTreeMap::new());
            }
            file => file.ok().filter(|file| file["version"] == VERSION),
        };
        file.and_then(|mut file| serde_json::from_value(file["answers"].take()).ok()).ok_or_else(|| {
            let fault = "it is not a file of answers of version 1; mend it, or delete it to forget them";
            ProjectError::Read { path, cause: io::Error::other(fault) }
        })
    }

    /// Makes `answer` the recommendation for later questions on `topic`.
    pub fn remember(&self, topic: &str, answer: &str) -> Result<(), ProjectError> {
        self.change_answers(|answers| drop(answers.insert(topic.to_owned(), answer.to_owned())))
    }

    /// Stops recommending `answer` for `topic`. A later answer on that topic stays.
    pub fn forget(&self, topic: &str, answer: &str) -> Result<(), ProjectError> {
        if self.past_answers()?.get(topic).is_none_or(|own| own != answer) {
            return Ok(());
        }
        self.change_answers(|answers| answers.retain(|own, kept| own != topic || kept != answer))
    }

    fn change_answers(&self, change: impl FnOnce(&mut BTreeMap<String, String>)) -> Result<(), ProjectError> {
        let _writing = self.lock("answers", || {})?;
        let mut answers = self.past_answers()?;
        change(&mut answers);
        let file = json!({"version": VERSION, "answers": answers});
        output_file::save(&self.config.stored(FILE_NAME), format!("{file:#}\n").as_bytes())
    }
}
