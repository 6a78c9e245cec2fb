//! `import`, `record` and `export`.

use serde_json::json;
use skillflow_interop::export;
use skillflow_interop::import::{self, Choices, Imported};
use skillflow_interop::record::RecordingProxy;
use skillflow_project::{Options, Project, Selection};
use skillflow_report::{count, inert};

use crate::arguments::{Export, Format, Import, Record};
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

/// The rest is in the files beside the plans, and in `--json`.
const OMISSIONS_SHOWN: usize = 20;
const PLANS_SHOWN: usize = 30;
const CODE_LINES_SHOWN: usize = 4;

pub(super) async fn import(options: Options, arguments: &Import) -> Result<Exit, Stop> {
    let is_an_address =
        |url: &url::Url| ["http", "https"].contains(&url.scheme()) && url.password().is_none() && url.query().is_none();
    let wrong = || {
        Stop::usage(
            "--base-url takes an http or https URL with no password and no query, such as http://localhost:8080/api",
        )
    };
    let base_url = arguments
        .base_url
        .as_ref()
        .map(|text| url::Url::parse(text).ok().filter(is_an_address).ok_or_else(wrong))
        .transpose()?;
    let choices = Choices { base_url, overwrite: arguments.overwrite, save: None };
    let imported = import::import(options, &arguments.files, &choices).await?;
    if arguments.json {
        output::json(format_args!("{:#}", json!(imported)));
    } else {
        print(&imported);
    }
    Ok(Exit::Passed)
}

fn print(imported: &Imported) {
    let (mut lines, checks) = (Vec::new(), &imported.checks);
    for own in imported.not_carried.iter().take(OMISSIONS_SHOWN) {
        lines.extend([format!("Not carried over: {}", own.place), format!("  because {}", own.reason)]);
        lines.extend(own.code.lines().take(CODE_LINES_SHOWN).map(|line| format!("    {line}")));
        lines.extend(own.proposal.iter().map(|assert| format!("  The model proposes {assert}")));
    }
    let more = imported.not_carried.len().saturating_sub(OMISSIONS_SHOWN);
    lines.extend((more > 0).then(|| format!("… and {more} more.")));
    lines.extend((!lines.is_empty()).then(String::new));
    lines.push(format!(
        "Wrote {} with {}, and {}:",
        count(imported.plans.len(), "plan"),
        count(imported.requests, "request"),
        count(imported.new_skills, "new skill")
    ));
    let is_pending = std::collections::HashSet::<_>::from_iter(&imported.pending);
    lines.extend(
        imported
            .plans
            .iter()
            .take(PLANS_SHOWN)
            .map(|plan| format!("  {plan}{}", if is_pending.contains(plan) { "  (pending review)" } else { "" })),
    );
    lines.extend(
        (imported.plans.len() > PLANS_SHOWN).then(|| format!("  … and {} more", imported.plans.len() - PLANS_SHOWN)),
    );
    lines.push(format!("Checks: {} carried over, {} left.", checks.carried, checks.left));
    lines.extend(imported.notes.iter().cloned());
    if !imported.to_set.is_empty() {
        lines.push("No file has a value for these. Set them in the environment, or in .env:".into());
        lines.extend(imported.to_set.iter().map(|(name, source)| format!("  {name}  for {source}")));
    }
    if !imported.pending.is_empty() {
        lines.push(
            "A plan that is pending review does not run. The .not-carried.txt file beside it says what it lacks."
                .into(),
        );
    }
    lines.push(match &imported.plans[..] {
        [only] => format!("Next: skillflow run {only}"),
        _ => "Next: skillflow run plans".into(),
    });
    output::out(&lines.iter().map(|line| inert(line) + "\n").collect::<String>());
}

pub(super) async fn record(project: &Project, options: Options, arguments: &Record) -> Result<Exit, Stop> {
    let path = &arguments.save;
    if !arguments.listen.ip().is_loopback() {
        return Err(Stop::usage(
            "--listen takes a loopback address, such as 127.0.0.1:7980, so that no other machine can use the proxy",
        ));
    } else if path.extension().is_none_or(|own| own != "json") {
        return Err(Stop::usage("--save takes a file that ends in .json"));
    } else if path.exists() && !arguments.overwrite {
        return Err(Stop::usage(format!("{} exists; choose another file, or pass --overwrite", path.display())));
    }
    let proxy = RecordingProxy::new(project, &arguments.service, |line| output::err(&(inert(&line) + "\n")))?;
    // A session is not worth making if its plan cannot be written.
    drop(skillflow_project::OutputFile::create(path)?);
    let (interrupt, (listener, url)) =
        (interrupt::listen().map_err(Stop::usage)?, super::listening::bind(arguments.listen).await?);
    output::out(&format!(
        "Recording at {url}{}\nSend your requests there, and press Ctrl-C to write the plan.\n",
        proxy.base_path()
    ));
    proxy.serve(listener, interrupt).await;
    print(&proxy.save(options, path.clone(), arguments.overwrite).await?);
    Ok(Exit::Passed)
}

pub(super) async fn export(project: &Project, arguments: &Export) -> Result<Exit, Stop> {
    let suite = project.suite(&Selection { paths: arguments.paths.clone(), ..Selection::default() })?;
    super::run::show_invalid(&suite, "")?;
    let format = match arguments.to {
        Format::Arazzo => export::Format::Arazzo,
        Format::Hurl => export::Format::Hurl,
        Format::Curl => export::Format::Curl,
    };
    let cases = Vec::from_iter(suite.valid_plans());
    let exported = export::export(project, &cases, format, arguments.output.as_deref(), arguments.overwrite).await?;
    exported.text.iter().for_each(|text| output::json(format_args!("{}", text.trim_end())));
    let left_out = exported.left_out.iter().map(|own| format!("Not exported: {own}"));
    let files = exported.files.iter().map(|own| format!("Wrote {}", own.display()));
    let summary = format!("Exported {} of {}.", exported.cases, count(cases.len(), "case"));
    output::err(
        &left_out
            .chain(exported.notes)
            .chain(files)
            .chain([summary])
            .map(|line| inert(&line) + "\n")
            .collect::<String>(),
    );
    Ok(if exported.left_out.is_empty() && exported.cases > 0 { Exit::Passed } else { Exit::NeedsPerson })
}
