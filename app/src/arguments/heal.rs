use std::path::PathBuf;

use clap::Args;

use super::{Plans, pairs};
use crate::exit::Stop;

#[derive(Args)]
pub(crate) struct Heal {
    #[command(flatten)]
    pub plans: Plans,
    /// Write the fixes
    #[arg(long)]
    pub apply: bool,
    /// Write them, and commit just those files on a new git branch
    #[arg(long)]
    pub commit: bool,
    /// The service's own account of what changed, as text
    #[arg(long, value_name = "FILE")]
    pub changelog: Option<PathBuf>,
    /// Choose for the cause that has this id
    #[arg(long = "answer", value_name = "ID=VALUE")]
    answers: Vec<String>,
    /// How many cases run at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: u16,
    /// Print {"causes": […], "files": […], …}
    #[arg(long)]
    pub json: bool,
}

impl Heal {
    pub fn answers(&self) -> Result<Vec<(&str, &str)>, Stop> {
        pairs(&self.answers, "--answer takes ID=VALUE")
    }
}
