use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use skillflow_project::{Options, Selection};
use skillflow_validator::Sampling;

use crate::exit::Stop;

const EXIT_CODES: &str = "Exit codes: 0 passed; 1 a test failed; 2 usage, configuration, or nothing to run; 3 invalid \
plan;\n4 a service or model could not be reached, or a write's outcome is unknown;\n5 a person must answer or review \
first; 130 interrupted.";

/// API-flow testing: one sentence to a checked plan that CI replays.
#[derive(Parser)]
#[command(name = "skillflow", version, after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The configuration [default: the nearest skillflow.toml]
    #[arg(long, global = true, help_heading = "Project", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Apply [env.NAME] of the configuration
    #[arg(long, global = true, help_heading = "Project", value_name = "NAME")]
    env: Option<String>,
    /// Set a variable, over the project's and the plan's
    #[arg(long = "var", global = true, help_heading = "Project", value_name = "K=V")]
    vars: Vec<String>,
    /// Add the demo shop's skills, and start it on a free port unless it is at this URL
    #[arg(long, global = true, help_heading = "Project", value_name = "URL", require_equals = true)]
    demo: Option<Option<String>>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Start a project from an OpenAPI document, or a crate for Rust skills
    #[command(group = ArgGroup::new("start").required(true).multiple(true))]
    Init {
        /// A Swagger 2.0 or OpenAPI 3 document, JSON or YAML
        #[arg(long, value_name = "FILE_OR_URL", group = "start")]
        openapi: Option<String>,
        /// The service's name [default: from the document's title]
        #[arg(long, value_name = "NAME", requires = "openapi")]
        service: Option<String>,
        /// Where the service is [default: the document's first server]
        #[arg(long, value_name = "URL", requires = "openapi")]
        base_url: Option<String>,
        /// Make a crate with one example skill
        #[arg(long, group = "start")]
        rust: bool,
    },
    /// Check the configuration, services, databases and the model
    Doctor,
    /// Plan a sentence, show the plan and run it
    Ask {
        #[command(flatten)]
        sentence: Sentence,
        /// Also write the plan to this file
        #[arg(long, value_name = "FILE")]
        save: Option<PathBuf>,
    },
    /// Plan a sentence without running it
    Plan {
        #[command(flatten)]
        sentence: Sentence,
        /// Write the plan to this file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Print {"plan": …, "questions": […]}
        #[arg(long)]
        json: bool,
    },
    /// Serve the page where testers type a sentence, review the plan and watch it run
    Chat {
        /// Any but a loopback address needs SKILLFLOW_CHAT_TOKEN. Port 0 takes any free one
        #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7979")]
        listen: SocketAddr,
    },
    /// Let a coding agent plan, check, run and save, over MCP on stdio
    Mcp,
    /// Plan written test cases, keep their plans in step, and write results back
    Cases(Box<Cases>),
    /// List the page library that browser steps are planned from, or add to it
    Pages {
        #[command(subcommand)]
        command: Option<Pages>,
    },
    /// Score the planner on a file of sentences and their right plans
    Eval {
        /// One JSON object a line: {"intent", "skills", "inputs", "expect", "expect_error"}
        file: PathBuf,
        /// Also run the plans that are right with no question
        #[arg(long)]
        run: bool,
        /// Print {"summary": …, "results": […]}
        #[arg(long)]
        json: bool,
    },
    /// Validate saved plans
    Check {
        #[command(flatten)]
        plans: Plans,
        /// Print the errors as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Validate saved plans, then replay them with no model
    Run(Run),
    /// Carry out the cases that `run --temporal` submits
    #[command(mut_arg("address", |address| address.required(true)))]
    Worker {
        /// How many steps run at once
        #[arg(short, long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..=1024))]
        jobs: u16,
        #[command(flatten)]
        temporal: Temporal,
    },
    /// Sort failures by cause, and propose verified fixes where the API has drifted
    Heal(Heal),
    /// Name what a new OpenAPI document breaks, and the plans that it hits; sends nothing
    Drift {
        old: PathBuf,
        new: PathBuf,
        /// Plans, or folders of them [default: the project's]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Merge the --events files of a run's shards into one report, and exit as the whole run would
    Report {
        #[arg(required = true, value_name = "EVENTS")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        reports: ReportOptions,
    },
    /// List the skills, operations and enum values that no plan touches
    Coverage {
        /// Plans, or folders of them
        #[arg(default_value = "plans", value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Print {"skills": …, "operations": …, "enum_values": …}
        #[arg(long)]
        json: bool,
    },
    /// Print a JSON Schema for completion in editors
    Schema { of: Document },
    /// List the skills, or describe one
    Skills {
        name: Option<String>,
        /// Name the skills that are too vague or too alike to plan with
        #[arg(long, conflicts_with = "name")]
        lint: bool,
        /// Print a JSON array with the schemas
        #[arg(long)]
        json: bool,
    },
    /// Serve the demo shop alone
    Demo {
        /// Port 0 takes any free one
        #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7878")]
        listen: SocketAddr,
    },
}

#[derive(Subcommand)]
pub(crate) enum Pages {
    /// Record a page's controls and its screenshot under pages/; with no arguments, every page again
    #[command(group = ArgGroup::new("page").multiple(true))]
    Capture {
        /// On the service, such as /login or '/orders/${order.id}' [default: where --after ends]
        #[arg(group = "page")]
        path: Option<String>,
        /// Run this plan first, to log in or to make what the page shows
        #[arg(long, value_name = "PLAN", group = "page")]
        after: Option<PathBuf>,
        /// What testers call the page [default: the end of its path]
        #[arg(long, requires = "page")]
        name: Option<String>,
        /// What it is for [default: its title]
        #[arg(long, value_name = "TEXT", requires = "page")]
        description: Option<String>,
        /// Plans log in before they open it
        #[arg(long, requires = "page")]
        needs_login: bool,
        /// The identity to open it as
        #[arg(long = "as", value_name = "NAME", requires = "page")]
        identity: Option<String>,
        /// Where several have `browser = true`
        #[arg(long, value_name = "NAME", requires = "page")]
        service: Option<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Document {
    /// A plan, with this project's skills
    Plan,
    /// skillflow.toml
    Config,
}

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
    #[arg(long = "answer", value_name = "ID=CHOICE")]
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
        pairs(&self.answers, "--answer takes ID=CHOICE")
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("reading").args(["check", "list"]).conflicts_with_all([
    "answers", "review", "keep", "overwrite", "verify", "run", "results", "webhook", "junit", "html", "events",
]))]
pub(crate) struct Cases {
    /// .xlsx, .xls, .csv, .tsv, .feature, .md or .txt
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Of text that is not UTF-8, such as gbk
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Which heading holds the id, title, preconditions, steps, data, expected or tags; or none
    #[arg(long = "column", value_name = "FIELD=HEADING")]
    pub columns: Vec<String>,
    /// Print the cases as they are read, and plan nothing
    #[arg(long)]
    pub list: bool,
    /// Fail if a case and its plan have drifted apart; needs no model and writes nothing
    #[arg(long)]
    pub check: bool,
    /// How many cases are with the model, or run, at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=64))]
    pub jobs: u16,
    /// Give each new plan a trial run, on a disposable environment
    #[arg(long)]
    pub verify: bool,
    /// Answer a question about a case
    #[arg(long = "answer", value_name = "CASE:ID=VALUE", help_heading = "Review")]
    pub answers: Vec<String>,
    /// Ask the open questions one by one
    #[arg(long, conflicts_with = "json", help_heading = "Review")]
    pub review: bool,
    /// Take this case's edited plan as right for it
    #[arg(long, value_name = "CASE", help_heading = "Review")]
    pub keep: Vec<String>,
    /// Plan this case anew, over any edit
    #[arg(long, value_name = "CASE", help_heading = "Review")]
    pub overwrite: Vec<String>,
    /// Then run the cases' plans; any report implies it
    #[arg(long, help_heading = "Reports")]
    pub run: bool,
    /// Write a copy with the results: a file, or a folder for several
    #[arg(long, value_name = "PATH", help_heading = "Reports")]
    pub results: Option<PathBuf>,
    /// Where the --html report will be found [default: its path]
    #[arg(long, value_name = "URL", help_heading = "Reports")]
    pub report_url: Option<String>,
    /// POST the results as JSON
    #[arg(long, value_name = "URL", help_heading = "Reports")]
    pub webhook: Option<String>,
    #[command(flatten)]
    pub reports: ReportOptions,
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
    /// Print the steps of every case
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
}

/// Not left to clap, whose error would quote the value.
fn pairs<'t>(texts: &'t [String], usage: &str) -> Result<Vec<(&'t str, &'t str)>, Stop> {
    let pairs = texts.iter().map(|text| text.split_once('=').filter(|(name, _)| !name.is_empty()));
    pairs.collect::<Option<_>>().ok_or(Stop::usage(usage))
}

impl Sentence {
    pub fn answers(&self) -> Result<Vec<(&str, &str)>, Stop> {
        pairs(&self.answers, "--answer takes ID=VALUE")
    }
}

impl Arguments {
    fn check_temporal(&self, submits: bool) -> Result<(), Stop> {
        let is_worker = matches!(self.command, Command::Worker { .. });
        if !submits && !is_worker {
            Ok(())
        } else if !cfg!(feature = "temporal") {
            Err(Stop::without("temporal"))
        } else if self.demo == Some(None) {
            Err(Stop::usage("each process would start a shop of its own; run `skillflow demo`, and pass --demo=URL"))
        } else if is_worker && !self.vars.is_empty() {
            Err(Stop::usage("--var belongs to a run; pass it to `skillflow run`"))
        } else {
            Ok(())
        }
    }

    pub fn project_options(&self) -> Result<Options, Stop> {
        let vars = pairs(&self.vars, "--var takes NAME=VALUE")?
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let with_tables = matches!(
            self.command,
            Command::Ask { .. }
                | Command::Plan { .. }
                | Command::Cases(_)
                | Command::Eval { .. }
                | Command::Skills { .. }
                | Command::Chat { .. }
                | Command::Mcp
        );
        let submits = matches!(&self.command, Command::Run(run) if run.temporal.address.is_some());
        self.check_temporal(submits)?;
        Ok(Options {
            without_secrets: submits,
            config: self.config.clone(),
            env: self.env.clone(),
            vars,
            demo: self.demo.is_some(),
            demo_url: self.demo.clone().flatten(),
            with_tables,
        })
    }
}
