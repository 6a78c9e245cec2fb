mod show;

use serde_json::json;
use skillflow_healer::{Cause, HealError, Healer, Kind};
use skillflow_project::{Project, read_text};
use skillflow_report::inert;

use crate::arguments::Heal;
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

const CHANGELOG_BYTES: usize = 1 << 20;

pub(super) async fn heal(project: &Project, arguments: &Heal) -> Result<Exit, Stop> {
    let answers = arguments.answers()?.into_iter().map(|(id, choice)| (id.into(), choice.into())).collect();
    let changelog = arguments.changelog.as_deref().map(|path| read_text(path, CHANGELOG_BYTES)).transpose()?;
    let interrupt = &interrupt::listen().map_err(Stop::usage)?;
    let healer =
        Healer { project, changelog: changelog.unwrap_or_default(), answers, jobs: arguments.jobs.into(), interrupt };
    let healing = healer.heal(&arguments.plans.selection()).await.map_err(|error| match error {
        HealError::Project(error) => error.into(),
        HealError::Model(error) => Stop { exit: Exit::Unreachable, message: error.to_string() },
        HealError::Interrupted => Stop::interrupted(),
    })?;
    if healing.causes.is_empty() && !healing.is_live {
        return Err(Stop::usage(
            "no failure of these plans is recorded; `run` them first, or choose an environment that has `disposable = true`",
        ));
    }
    let masker = project.validator().variables.masker();
    let say = |mut line: String| {
        masker.mask_text(&mut line);
        output::out(&(inert(line) + "\n"))
    };
    if !arguments.json {
        show::lines(&healing).into_iter().for_each(say);
    }
    let is_written = !healing.files.is_empty() && (arguments.apply || arguments.commit);
    let branch = (is_written && arguments.commit).then(|| healing.commit(&project.folder())).transpose()?;
    if is_written && branch.is_none() {
        healing.apply()?;
    }
    let changes_a_request = |cause: &Cause| {
        let adapter = cause.fix.as_ref().and_then(|fix| fix.adapter.as_ref());
        cause.state.is_fixed()
            && adapter.is_some_and(|adapter| {
                !adapter.change.is_of_the_response()
                    && !matches!(adapter.change, skillflow_registry::Change::Control(_))
            })
    };
    if !arguments.json && !project.environments().is_empty() && healing.causes.iter().any(changes_a_request) {
        say("An adapter applies in every environment. If one has not drifted yet, give the adapter `envs`.".into());
    }
    match &branch {
        _ if arguments.json => {
            let mut whole = json!(healing);
            (whole["applied"], whole["branch"]) = (is_written.into(), json!(branch));
            masker.mask(&mut whole);
            output::json(format_args!("{whole:#}"));
        }
        Some(branch) => say(format!("Committed on the new branch {branch}.")),
        None if is_written => healing.files.iter().for_each(|file| say(format!("Wrote {}", file.path.display()))),
        None if !healing.files.is_empty() => say("Nothing is written yet; add --apply, or --commit.".into()),
        None => {}
    }
    let exit = |cause: &Cause| match cause.kind {
        _ if cause.state.is_fixed() => Exit::Passed,
        Kind::Bug => Exit::Failed,
        Kind::Environment => Exit::Unreachable,
        _ => Exit::NeedsPerson,
    };
    Ok(healing.causes.iter().map(exit).fold(Exit::Passed, Exit::or))
}
