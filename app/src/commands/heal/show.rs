//! A healing as text.

use skillflow_healer::{Healing, Kind, State};

const CASES_SHOWN: usize = 3;

pub(super) fn lines(healing: &Healing) -> Vec<String> {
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
        if cause.state == State::HandedOver
            && let Some(source) = &cause.source
        {
            lines.push(format!("    handed over: the skill is {source}"));
        }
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
