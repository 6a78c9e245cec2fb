use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use skillflow_project::Selection;
use skillflow_validator::Sampling;

#[derive(Args)]
pub(crate) struct Plans {
    /// Plans, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Of each matrix, take a small set of cases in which every two values meet
    #[arg(long)]
    pairwise: bool,
}

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    plans: Plans,
    /// Only plans with one of these tags
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',', help_heading = "Selection")]
    tags: Vec<String>,
    /// Only cases with this text in their name
    #[arg(long = "name", value_name = "TEXT", help_heading = "Selection")]
    names: Vec<String>,
    /// Only cases that call one of these skills
    #[arg(long, value_name = "SKILL", value_delimiter = ',', help_heading = "Selection")]
    uses: Vec<String>,
    /// Only the K-th of N parts
    #[arg(long, value_name = "K/N", value_parser = shard, help_heading = "Selection")]
    shard: Option<(u64, u64)>,
    /// Only cases that did not pass when they were last due to run
    #[arg(long, help_heading = "Selection")]
    rerun_failed: bool,
    /// Print the selected cases, and run nothing
    #[arg(long, conflicts_with_all = ["junit", "html", "events"], help_heading = "Selection")]
    pub list: bool,
    /// How many cases run at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: u16,
    /// Start no case after one has failed
    #[arg(long)]
    pub fail_fast: bool,
    /// After a failure, go on with the steps of that case that do not depend on it
    #[arg(long)]
    pub keep_going: bool,
    /// Run a failed case again, where that is safe; a pass is then reported as flaky
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=20))]
    pub retries: u32,
    #[command(flatten)]
    pub temporal: Temporal,
    /// Go on with the run that this same command began, and report all of it
    #[arg(long, value_name = "RUN_ID", requires = "address", help_heading = "Temporal")]
    pub attach: Option<String>,
    #[command(flatten)]
    pub reports: ReportOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Temporal")]
pub(crate) struct Temporal {
    /// The Temporal server through which cases reach the workers, such as localhost:7233
    #[arg(long = "temporal", value_name = "ADDRESS")]
    pub address: Option<String>,
    /// [default: that of [temporal], or "default"]
    #[arg(long, value_name = "NAME", requires = "address", value_parser = NonEmptyStringValueParser::new())]
    pub namespace: Option<String>,
    /// [default: that of [temporal], or "skillflow"]
    #[arg(long, value_name = "NAME", requires = "address", value_parser = NonEmptyStringValueParser::new())]
    pub task_queue: Option<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Reports")]
pub(crate) struct ReportOptions {
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write one JSON event per line, for `skillflow report`
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Print JSON: for a run, one event per line
    #[arg(long)]
    pub json: bool,
    /// Print the steps of every case, with their requests and responses
    #[arg(short, long, conflicts_with = "json")]
    pub verbose: bool,
}

fn shard(text: &str) -> Result<(u64, u64), &'static str> {
    let numbers = text.split_once('/').and_then(|(number, of)| Some((number.parse().ok()?, of.parse().ok()?)));
    numbers.filter(|(number, of)| (1..=*of).contains(number)).ok_or("write K/N with K from 1 to N, as in 2/4")
}

impl Plans {
    pub fn selection(&self) -> Selection {
        let sampling = if self.pairwise { Sampling::Pairwise } else { Sampling::All };
        Selection { paths: self.paths.clone(), sampling, ..Selection::default() }
    }
}

impl Run {
    pub fn selection(&self) -> Selection {
        let [tags, names, uses] = [&self.tags, &self.names, &self.uses].map(Vec::clone);
        Selection { tags, names, uses, shard: self.shard, only_failed: self.rerun_failed, ..self.plans.selection() }
    }
}

impl ReportOptions {
    pub fn files(&self) -> [&Option<PathBuf>; 3] {
        [&self.junit, &self.html, &self.events]
    }
}

#[derive(Args)]
pub(crate) struct Strength {
    #[command(flatten)]
    pub plans: Plans,
    /// Exit with 1 if the mean score is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub min: Option<f64>,
    /// Run the plans twice, and add the suggested asserts that hold both times
    #[arg(long)]
    pub apply: bool,
    /// How many cases run at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: u16,
    /// Write the run's report, with each plan's score, as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Print {"score": …, "plans": [{"file": …, "score": …, "missed": […]}]}
    #[arg(long)]
    pub json: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("write a percentage from 0 to 100, as in 80")
}
