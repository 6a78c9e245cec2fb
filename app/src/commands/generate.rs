//! `generate`: a first suite from the catalogue, and a model's ideas for what is still untested.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use indicatif::ProgressBar;
use serde_json::json;
use skillflow_generate::suite::{self, Correction, FOLDER, GenerateError, Generated};
use skillflow_project::{Project, Selection};
use skillflow_report::{self as report, count, inert};

use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

/// The most skills that are named for each reason for leaving skills out.
const NAMES_SHOWN: usize = 6;

pub(super) async fn generate(project: &Project, json: bool) -> Result<Exit, Stop> {
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let _alone = project
        .lock("generate", || output::err("Another `generate` is at work in this project. Waiting for it to end…\n"))?;
    let spinner = if std::io::stderr().is_terminal() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    let generated = suite::generate(project, &interrupt, &|name| spinner.set_message(inert(name))).await;
    spinner.finish_and_clear();
    let generated = generated.map_err(|error| match error {
        GenerateError::Project(error) => error.into(),
        GenerateError::Interrupted => Stop::interrupted(),
    })?;
    if json {
        output::json(format_args!("{:#}", json!(generated)));
    } else {
        print(&described(&generated));
    }
    generated.left_behind.iter().for_each(|left| {
        output::err(&report::warning(format!("a trial run could not clean up; remove by hand what was left by {left}")))
    });
    match generated.reached.is_empty() {
        true => {
            Err(Stop::usage("no plan could be generated; `skillflow doctor` checks the services and their credentials"))
        }
        false => Ok(Exit::Passed),
    }
}

fn print(lines: &[String]) {
    output::out(&lines.iter().map(|line| inert(line) + "\n").collect::<String>());
}

fn described(generated: &Generated) -> Vec<String> {
    let Generated { files, findings, corrections, never_removed, .. } = generated;
    let mut lines = Vec::new();
    let mut section = |title: &str, items: Vec<String>| {
        lines.extend(
            (!items.is_empty())
                .then(|| [title.to_owned()].into_iter().chain(items).chain([String::new()]))
                .into_iter()
                .flatten(),
        );
    };
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    generated.left_out.iter().for_each(|(skill, reason)| by_reason.entry(reason).or_default().push(skill.as_str()));
    let left_out = by_reason.into_iter().map(|(reason, skills)| {
        let more = if skills.len() > NAMES_SHOWN {
            format!(" and {} more", skills.len() - NAMES_SHOWN)
        } else {
            String::new()
        };
        format!("  {}{more}: {reason}", skills[..skills.len().min(NAMES_SHOWN)].join(", "))
    });
    section("Left out:", left_out.collect());
    section(
        "Nothing removes what these make:",
        Vec::from_iter((!never_removed.is_empty()).then(|| format!("  {}", never_removed.join(", ")))),
    );
    section(
        "Learnt from refusals, as corrections and notes for skillflow.toml:",
        corrections.iter().flat_map(as_toml).collect(),
    );
    section(
        "Findings, each with a plan that fails until it is fixed:",
        findings
            .iter()
            .flat_map(|own| [format!("  {}: {}", own.skill, own.summary), format!("    plans/{}", own.file)])
            .collect(),
    );
    section(
        "Kept, because a person has edited or written them:",
        files.kept.iter().map(|file| format!("  plans/{file}")).collect(),
    );
    section(
        "Removed, because they are no longer generated:",
        files.removed.iter().map(|file| format!("  plans/{file}")).collect(),
    );
    let (written, reached) = (count(files.written.len(), "plan"), generated.reached.len());
    lines.push(format!(
        "Wrote {written} under plans/{FOLDER}/, which call {reached} of {}.",
        count(generated.operations, "skill")
    ));
    lines.push(match generated.tried {
        true => format!("They were tried with {}, which gave {}.", count(generated.requests, "request"), count(findings.len(), "finding")),
        false => "They were not tried, so some may need mending. In an environment with `disposable = true`, generate tries and mends them.".into(),
    });
    lines.push(format!("Run them with `skillflow run plans --tag {FOLDER}`."));
    lines
}

fn as_toml(Correction { skill, required, also_sent, after, file_input }: &Correction) -> Vec<String> {
    let key = |name: &str| {
        if name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter)) {
            name.into()
        } else {
            json!(name).to_string()
        }
    };
    let mut lines =
        Vec::from_iter((!required.is_empty() || file_input.is_some()).then(|| format!("  [skills.{}]", key(skill))));
    lines.extend(
        file_input
            .iter()
            .map(|input| format!("  inputs.{} = \"file\"  # check the name, and generate again", key(input))),
    );
    lines.extend(required.iter().map(|input| format!("  inputs.{}.required = true", key(input))));
    lines.extend(
        (!also_sent.is_empty()).then(|| format!("  # {skill} was accepted once it also had {}.", also_sent.join(", "))),
    );
    lines.extend((!after.is_empty()).then(|| format!("  # {skill} was accepted only after {}.", after.join(", "))));
    lines
}

pub(super) async fn scenarios(project: &Project, json: bool) -> Result<Exit, Stop> {
    let model = project
        .model()?
        .ok_or_else(|| Stop::usage("--scenarios needs a model; choose one with --model PROVIDER/NAME"))?;
    // A generated plan tests one operation, and says nothing of the business around it.
    let own = project.saved_names()?.into_iter().filter(|name| !name.starts_with(&format!("{FOLDER}/")));
    let paths: Vec<_> = own.map(|name| project.plans_folder().join(name)).collect();
    let suite = if paths.is_empty() {
        project.suite_of(Vec::new())
    } else {
        project.suite(&Selection { paths, ..Selection::default() })?
    };
    super::run::show_invalid(&suite, "")?;
    let coverage = project.coverage(&suite);
    let unreachable = |message| Stop { exit: Exit::Unreachable, message };
    let answer = suite::propose(project, &model, &coverage).await.map_err(|error| unreachable(error.to_string()))?;
    let scenarios = answer.map_err(|fault| unreachable(format!("the model's answer could not be used: {fault}")))?;
    if json {
        output::json(format_args!("{:#}", json!({"scenarios": scenarios})));
    } else if scenarios.is_empty() {
        output::out("There is nothing to propose.\n");
    } else {
        let listed =
            scenarios.iter().flat_map(|own| [own.sentence.clone(), format!("    tests {}", own.skills.join(", "))]);
        print(&Vec::from_iter(listed.chain([
            String::new(),
            "Review each, and plan those that you want with `skillflow ask` or in the chat.".into(),
        ])));
    }
    Ok(Exit::Passed)
}
