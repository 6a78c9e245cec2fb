use std::path::{Path, PathBuf};

use clap::Args;

use super::pairs;
use crate::exit::Stop;

#[derive(Args)]
pub(crate) struct Sentence {
    /// What to do and what to check, in English or Chinese
    pub sentence: String,
    /// Answer the question that has this id
    #[arg(long = "answer", value_name = "ID=VALUE")]
    answers: Vec<String>,
    /// Accept the recommended answers; a plan saved so stays pending review
    #[arg(long)]
    pub yes: bool,
    /// Change this saved plan as the sentence says: "use a card instead"
    #[arg(long, value_name = "FILE")]
    pub edit: Option<PathBuf>,
    /// Write the plan to this file
    #[arg(short = 'o', long, value_name = "FILE")]
    save: Option<PathBuf>,
}

impl Sentence {
    /// Where its plan goes.
    pub fn file(&self) -> Option<&Path> {
        self.save.as_deref().or(self.edit.as_deref())
    }

    pub fn answers(&self) -> Result<Vec<(&str, &str)>, Stop> {
        pairs(&self.answers, "--answer takes ID=VALUE")
    }
}
