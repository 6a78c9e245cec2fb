//! The written cases that wait for a person's answers. Their drafts are no plans yet, so they stay out of `plans/`.

use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Project, ProjectError, output_file};

#[derive(Serialize, Deserialize)]
pub struct Waiting {
    pub title: String,
    /// The file that the case is written in.
    pub file: String,
    /// The case's text. It is `None` where the text holds a typed secret, or the case is an outline.
    pub sentence: Option<String>,
    pub confidence: f64,
    /// The open questions, for the review queue to show.
    #[serde(default)]
    pub questions: Vec<Value>,
    /// The answers so far and the model's replies, for the next import.
    pub kept: Value,
}

impl Project {
    fn waiting_file(&self, id: &str) -> PathBuf {
        self.config.stored("review").join(format!("{}.json", hex::encode(&Sha256::digest(id.to_lowercase())[..8])))
    }

    /// One that cannot be read is asked anew.
    pub fn waiting_case(&self, id: &str) -> Option<Waiting> {
        serde_json::from_slice(&fs::read(self.waiting_file(id)).ok()?).ok()
    }

    /// Every waiting case, with the file that holds its record.
    pub fn waiting_cases(&self) -> Vec<(PathBuf, Waiting)> {
        let files = fs::read_dir(self.config.stored("review")).into_iter().flatten().flatten().map(|file| file.path());
        let read = |path: PathBuf| serde_json::from_slice(&fs::read(&path).ok()?).ok().map(|waiting| (path, waiting));
        let mut all: Vec<(_, Waiting)> = files.filter_map(read).collect();
        all.sort_by(|(_, left), (_, right)| left.title.cmp(&right.title));
        all
    }

    pub fn set_waiting(&self, id: &str, waiting: Option<&Waiting>) -> Result<(), ProjectError> {
        let path = self.waiting_file(id);
        match waiting {
            Some(waiting) => output_file::save_ignored(&path, format!("{:#}\n", serde_json::json!(waiting)).as_bytes()),
            None => match fs::remove_file(&path) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(ProjectError::Write { path, cause }),
                _ => Ok(()),
            },
        }
    }
}
