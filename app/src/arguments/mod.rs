//! The commands, and the flags that all of them take.

mod cases;
mod heal;
mod help;
mod interop;
mod pages;
mod run;
mod sentence;

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{ArgGroup, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use skillflow_project::{ModelChoice, Options};

pub(crate) use self::cases::Cases;
pub(crate) use self::heal::Heal;
#[cfg(feature = "interop")]
pub(crate) use self::interop::Format;
pub(crate) use self::interop::{Export, Import, Record};
pub(crate) use self::pages::Pages;
pub(crate) use self::run::{Plans, ReportOptions, Run, Strength, Temporal};
pub(crate) use self::sentence::Sentence;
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
    pub config: Option<PathBuf>,
    /// Apply [env.NAME] of the configuration
    #[arg(long, global = true, help_heading = "Project", value_name = "NAME")]
    env: Option<String>,
    /// Set a variable, over the project's and the plan's
    #[arg(long = "var", global = true, help_heading = "Project", value_name = "NAME=VALUE")]
    vars: Vec<String>,
    /// The language model that plans, or `none` for the built-in reader [default: SKILLFLOW_MODEL, or else [model]]
    #[arg(long, global = true, help_heading = "Project", value_name = "PROVIDER/NAME")]
    model: Option<String>,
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
    /// Call one skill, and show its response
    Call {
        skill: String,
        /// The skill's inputs. A value is text where the input takes text, and otherwise JSON; a.b=1 sets a field of an input
        #[arg(value_name = "NAME=VALUE")]
        inputs: Vec<String>,
        /// The identity that calls [default: the service's]
        #[arg(long = "as", value_name = "IDENTITY")]
        identity: Option<String>,
        /// Print only the output
        #[arg(long)]
        json: bool,
    },
    /// Plan a sentence, show the plan and run it
    Ask(Sentence),
    /// Plan a sentence without running it
    Plan {
        #[command(flatten)]
        sentence: Sentence,
        /// Print {"plan": …, "questions": […]}
        #[arg(long)]
        json: bool,
    },
    /// Serve the page where testers type a sentence, review the plan and watch it run
    Chat {
        /// The address to serve on. Any but a loopback address needs SKILLFLOW_CHAT_TOKEN. Port 0 takes any free port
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
    /// Run the clean-up that killed runs left undone
    Clean,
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
        /// Plans, or folders of them [default: the project's]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Print {"skills": …, "operations": …, "enum_values": …}
        #[arg(long)]
        json: bool,
    },
    /// Write a first suite under plans/generated/, with no model
    Generate {
        /// Write nothing, and have the model propose sentences for what no plan tests yet
        #[arg(long)]
        scenarios: bool,
        /// Print {"written": …, "reached": …, "left_out": …, "findings": …, "corrections": …}
        #[arg(long)]
        json: bool,
    },
    /// Measure what the checks of passing plans would miss
    Strength(Strength),
    /// Make plans of Postman collections, HAR files, curl commands or Arazzo documents
    Import(Import),
    /// Forward requests to a service, and make a plan of them on Ctrl-C
    Record(Record),
    /// Write plans as Arazzo, Hurl or curl
    Export(Export),
    /// Print a JSON Schema for completion in editors
    Schema { of: Document },
    /// Print a script for completion in a shell
    Completions { shell: Shell },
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

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Document {
    /// A plan, with this project's skills
    Plan,
    /// skillflow.toml
    Config,
}

/// Splits each `NAME=VALUE`. This is not left to clap, because its error would quote the value, which may be a secret.
pub(crate) fn pairs<'t>(texts: &'t [String], usage: &str) -> Result<Vec<(&'t str, &'t str)>, Stop> {
    let pairs = texts.iter().map(|text| text.split_once('=').filter(|(name, _)| !name.is_empty()));
    pairs.collect::<Option<_>>().ok_or(Stop::usage(usage))
}

impl Arguments {
    /// Reads the process's arguments. It prints the help or a usage error and exits, if that is what they call for.
    pub fn read() -> Self {
        Self::from_arg_matches(&help::grouped(Self::command()).get_matches()).unwrap_or_else(|error| error.exit())
    }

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
            Command::Ask(_)
                | Command::Plan { .. }
                | Command::Cases(_)
                | Command::Eval { .. }
                | Command::Skills { .. }
                | Command::Chat { .. }
                | Command::Mcp
        );
        let submits = matches!(&self.command, Command::Run(run) if run.temporal.address.is_some());
        self.check_temporal(submits)?;
        let only_reads = matches!(
            self.command,
            Command::Check { .. }
                | Command::Coverage { .. }
                | Command::Schema { .. }
                | Command::Import(_)
                | Command::Record(_)
                | Command::Export(_)
                | Command::Run(Run { list: true, .. })
        );
        Ok(Options {
            without_secrets: submits || only_reads,
            is_offline: only_reads,
            config: self.config.clone(),
            config_text: None,
            env: self.env.clone(),
            vars,
            model: self.model.as_deref().map(|text| ModelChoice::parse(text, "--model")).transpose()?,
            demo: self.demo.is_some(),
            demo_url: self.demo.clone().flatten(),
            with_tables,
        })
    }
}
