use std::io::{self, Read};
use std::path::Path;

use serde_json::json;
use skillflow_healer::{Cause, HealError, Healer, Healing, Kind, State};
use skillflow_project::Project;
use skillflow_report::inert;

use crate::arguments::Heal;
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

const CHANGELOG_BYTES: u64 = 1 << 20;
const CASES_SHOWN: usize = 3;

pub(super) async fn heal(project: &Project, arguments: &Heal) -> Result<Exit, Stop> {
    let answers = arguments.answers()?.into_iter().map(|(id, choice)| (id.into(), choice.into())).collect();
    let changelog = arguments.changelog.as_deref().map(changelog).transpose()?.unwrap_or_default();
    let interrupt = &interrupt::listen().map_err(Stop::usage)?;
    let healer = Healer { project, changelog, answers, jobs: arguments.jobs.into(), interrupt };
    let healing = healer.heal(&arguments.plans.selection()).await.map_err(|error| match error {
        HealError::Project(error) => error.into(),
        HealError::Model(error) => error.into(),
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
        lines(&healing).into_iter().for_each(say);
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
            (whole["is_applied"], whole["branch"]) = (is_written.into(), json!(branch));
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

fn changelog(path: &Path) -> Result<String, Stop> {
    match std::fs::File::open(path).and_then(|file| io::read_to_string(file.take(CHANGELOG_BYTES + 1))) {
        Ok(text) if text.len() as u64 <= CHANGELOG_BYTES => Ok(text),
        Ok(_) => {
            Err(Stop::usage(format!("{} is larger than the limit of 1 MiB; keep its latest entries", path.display())))
        }
        Err(cause) => Err(Stop::usage(format!("cannot read {}: {cause}", path.display()))),
    }
}

fn lines(healing: &Healing) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in &healing.causes {
        let kind = match cause.kind {
            Kind::Environment => "environment",
            Kind::Drift => "drift",
            Kind::Bug => "product bug",
            Kind::Undecided => "undecided",
        };
        let (mark, state) = match cause.state {
            State::Verified => ('✓', "verified live"),
            State::VerifiedOffline => ('✓', "verified offline only, as the environment is not `disposable`"),
            State::VerifiedInPart => ('✓', "it works, and the plans then stop at the drift that is handed over"),
            State::HeldBack => ('!', "held back, as no plan passes with it"),
            State::Question => ('?', ""),
            State::HandedOver => ('✗', ""),
        };
        let more =
            cause.cases.len().checked_sub(CASES_SHOWN).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        lines.push(format!("{mark} {kind}: {}", cause.summary));
        lines.push(format!(
            "    in {}{}",
            cause.cases[..cause.cases.len().min(CASES_SHOWN)].join("; "),
            more.unwrap_or_default()
        ));
        lines.extend(cause.rounds.iter().map(|round| format!("    tried: {}, but {}", round.tried, round.result)));
        lines.extend(cause.evidence.iter().map(|fact| format!("    {fact}")));
        lines.extend(
            cause
                .fix
                .iter()
                .map(|fix| format!("    fix ({}, {:.2}): {}; {state}", fix.by, fix.confidence, fix.description)),
        );
        lines.extend(
            cause.choices.iter().map(|choice| format!("    if it is `{choice}`: --answer {}={choice}", cause.id)),
        );
        lines.extend(
            cause
                .source
                .iter()
                .filter(|_| cause.state == State::HandedOver)
                .map(|source| format!("    handed over: the skill is {source}")),
        );
        lines.push(String::new());
    }
    lines.extend(healing.files.iter().flat_map(|file| file.diff.lines().chain([""])).map(str::to_owned));
    lines.extend(healing.unneeded.iter().map(|adapter| format!("An adapter is no longer needed: {adapter}")));
    let fixed = healing.causes.iter().filter(|cause| cause.state.is_fixed()).count();
    lines.push(match healing.causes.len() {
        0 => "Every plan passes; there is nothing to heal.".into(),
        causes => format!("Causes with a fix: {fixed} of {causes}."),
    });
    lines
}
