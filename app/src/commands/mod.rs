//! One module for each command, and the table that leads from the arguments to it.

mod call;
#[cfg(feature = "cases")]
mod cases;
#[cfg(feature = "chat")]
mod chat;
mod clean;
mod demo;
mod doctor;
mod drift;
#[cfg(feature = "planner")]
mod eval;
#[cfg(feature = "generate")]
mod generate;
mod heal;
mod init;
#[cfg(feature = "interop")]
mod interop;
#[cfg(any(feature = "chat", feature = "demo", feature = "interop"))]
mod listening;
mod merge;
mod pages;
#[cfg(feature = "planner")]
mod plan;
mod run;
mod skills;
#[cfg(feature = "generate")]
mod strength;
#[cfg(feature = "temporal")]
mod temporal;
mod warnings;

use clap::CommandFactory;
use skillflow_plan::plan_schema;
use skillflow_project::init::Api;
use skillflow_project::{Options, Project, config_schema};

use self::warnings::warn;
use crate::arguments::{Arguments, Command, Document};
use crate::exit::{Exit, Stop};
use crate::{output, reports};

pub(crate) async fn execute(arguments: Arguments) -> Result<Exit, Stop> {
    remove_earlier_reports(&arguments.command);
    let options = arguments.project_options()?;
    let project = open(options.clone());
    match arguments.command {
        Command::Init { openapi, service, base_url, rust } => {
            init::init(&options, openapi.map(|document| Api { document, service, base_url }), rust).await
        }
        Command::Doctor => Ok(doctor::doctor(&Project::open(options).await?).await),
        Command::Call { skill, inputs, identity, json } => {
            call::call(&project.await?, &skill, &inputs, identity.as_deref(), json).await
        }
        #[cfg(feature = "planner")]
        Command::Ask(sentence) => plan::ask(&project.await?, &sentence).await,
        #[cfg(feature = "planner")]
        Command::Plan { sentence, json } => plan::plan(&project.await?, &sentence, json).await,
        #[cfg(feature = "planner")]
        Command::Eval { file, run, json } => eval::eval(&project.await?, &file, run, json).await,
        #[cfg(feature = "planner")]
        Command::Skills { lint: true, json, .. } => skills::lint(&project.await?, json),
        #[cfg(not(feature = "planner"))]
        Command::Ask(_) | Command::Plan { .. } | Command::Eval { .. } | Command::Skills { lint: true, .. } => {
            Err(Stop::without("planner"))
        }
        #[cfg(feature = "chat")]
        Command::Chat { listen } => chat::chat(project.await?, options, listen).await,
        #[cfg(feature = "chat")]
        Command::Mcp => chat::mcp(project.await?, options).await,
        #[cfg(not(feature = "chat"))]
        Command::Chat { .. } | Command::Mcp => Err(Stop::without("chat")),
        #[cfg(feature = "cases")]
        Command::Cases(arguments) => cases::cases(&project.await?, &arguments).await,
        #[cfg(not(feature = "cases"))]
        Command::Cases(_) => Err(Stop::without("cases")),
        Command::Pages { command } => pages::pages(&project.await?, command).await,
        Command::Check { plans, json } => run::check(&project.await?, &plans.selection(), json),
        Command::Clean => clean::clean(&project.await?).await,
        Command::Run(run) => run::run(&project.await?, &run).await,
        #[cfg(feature = "temporal")]
        Command::Worker { temporal, jobs } => temporal::worker(project.await?, &temporal, jobs).await,
        #[cfg(not(feature = "temporal"))]
        Command::Worker { .. } => Err(Stop::without("temporal")),
        Command::Heal(arguments) => heal::heal(&project.await?, &arguments).await,
        Command::Drift { old, new, paths, json } => drift::drift(project.await, &old, &new, paths, json),
        Command::Report { files, reports } => merge::merge(&files, &reports),
        Command::Coverage { paths, json } => run::coverage(&project.await?, paths, json),
        #[cfg(feature = "generate")]
        Command::Generate { scenarios: true, json } => generate::scenarios(&project.await?, json).await,
        #[cfg(feature = "generate")]
        Command::Generate { json, .. } => generate::generate(&project.await?, json).await,
        #[cfg(feature = "generate")]
        Command::Strength(arguments) => strength::strength(&project.await?, &arguments).await,
        #[cfg(not(feature = "generate"))]
        Command::Generate { .. } | Command::Strength(_) => Err(Stop::without("generate")),
        #[cfg(feature = "interop")]
        Command::Import(arguments) => interop::import(options, &arguments).await,
        #[cfg(feature = "interop")]
        Command::Record(arguments) => interop::record(&project.await?, options, &arguments).await,
        #[cfg(feature = "interop")]
        Command::Export(arguments) => interop::export(&project.await?, &arguments).await,
        #[cfg(not(feature = "interop"))]
        Command::Import(_) | Command::Record(_) | Command::Export(_) => Err(Stop::without("interop")),
        Command::Schema { of: Document::Plan } => Ok(print_schema(plan_schema(&project.await?.validator().catalogue))),
        Command::Schema { of: Document::Config } => Ok(print_schema(config_schema())),
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Skills { name, json, .. } => skills::skills(&project.await?, name.as_deref(), json),
        Command::Demo { listen } => demo::serve(listen).await,
    }
}

/// Runs before anything can fail, so that an old report is never taken for the report of this command.
fn remove_earlier_reports(command: &Command) {
    match command {
        Command::Run(run) => reports::remove_earlier(&run.reports.files()),
        Command::Cases(cases) => reports::remove_earlier(&cases.reports.files()),
        Command::Strength(strength) => reports::remove_earlier(&[&strength.html]),
        // The --events file is kept, because the user may have named a shard's events there by mistake.
        Command::Report { reports: own, .. } => reports::remove_earlier(&[&own.junit, &own.html]),
        _ => {}
    }
}

fn print_schema(schema: impl std::fmt::Display) -> Exit {
    output::json(format_args!("{schema:#}"));
    Exit::Passed
}

fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "skillflow", &mut script);
    output::out(&String::from_utf8_lossy(&script));
    Exit::Passed
}

async fn open(options: Options) -> Result<Project, Stop> {
    let project = Project::open(options).await?;
    warn(project.warnings());
    Ok(project)
}
