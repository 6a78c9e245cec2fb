#[cfg(feature = "planner")]
use std::path::Path;
use std::path::PathBuf;

use clap::Args;

#[cfg(feature = "planner")]
use super::pairs;
#[cfg(feature = "planner")]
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
    /// Do not try a model's plan first, as is done where the environment is disposable
    #[arg(long)]
    pub no_trial: bool,
    /// Change this saved plan as the sentence says: "use a card instead"
    #[arg(long, value_name = "FILE")]
    pub edit: Option<PathBuf>,
    /// Write the plan to this file
    #[arg(short = 'o', long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "save")]
    overwrite: bool,
}

#[cfg(feature = "planner")]
impl Sentence {
    /// The file to which the plan is saved.
    pub fn file(&self) -> Option<&Path> {
        self.save.as_deref().or(self.edit.as_deref())
    }

    /// Comes before planning, so that no answer is given in vain.
    pub fn check_file(&self) -> Result<(), Stop> {
        // A device or a pipe takes anything.
        let is_a_stream = |file: &Path| file.parent().is_some_and(|folder| folder == "/dev" || folder == "/dev/fd");
        let is_plain = |file: &&PathBuf| (file.is_file() || !file.exists()) && !is_a_stream(file);
        let Some(file) = self.save.as_ref().filter(is_plain) else { return Ok(()) };
        let [saved, edited] = [&self.save, &self.edit].map(|file| file.as_ref()?.canonicalize().ok());
        if !file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
            Err(Stop::usage(format!("a suite would pass over {}; end its name with .json", file.display())))
        } else if saved.is_some() && saved != edited && !self.overwrite {
            Err(Stop::usage(format!("{} exists; choose another name, or pass --overwrite", file.display())))
        } else {
            Ok(())
        }
    }

    pub fn answers(&self) -> Result<Vec<(&str, &str)>, Stop> {
        pairs(&self.answers, "--answer takes ID=VALUE")
    }
}
