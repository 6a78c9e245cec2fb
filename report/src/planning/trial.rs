//! What a plan's trial run showed.

use skillflow_planner::{Round, Trial, Verdict};

use crate::text::{BAD, FAINT, GOOD, OPEN, inert, lines, paint};

const MENDED: &str = "Mended after a trial run:";
const LEFT: &str = "A trial run left something behind:";
const CORRECTIONS: &str = "The API's document leaves this out. You can add it to skillflow.toml:";

/// What the trial changed in the plan, and the corrections that would spare the next plan the same refusal.
pub fn trial_changes(trial: &Trial) -> String {
    let round = |Round { change, because }: &Round| {
        format!("{} {} {}", paint(OPEN, MENDED), inert(change), paint(FAINT, format!("({because})")))
    };
    let mut shown: Vec<_> = kept_rounds(trial).map(round).collect();
    if !trial.corrections.is_empty() {
        shown.push(CORRECTIONS.into());
        shown.extend(trial.corrections.iter().flat_map(|text| text.lines()).map(|line| format!("    {}", inert(line))));
    }
    shown.extend(trial.left_behind.iter().map(|why| format!("{} {}", paint(BAD, LEFT), inert(why))));
    shown.extend((!shown.is_empty()).then(String::new));
    lines(shown)
}

pub fn trial_verdict(trial: &Trial) -> String {
    let style = match trial.verdict {
        Verdict::Passed => GOOD,
        Verdict::PossibleBug | Verdict::Refused => BAD,
        Verdict::Unreachable | Verdict::Interrupted => OPEN,
    };
    let cause = inert(trial.cause.as_deref().unwrap_or_default());
    lines(vec![format!("{} {cause}", paint(style, verdict(trial))).trim_end().to_owned()])
}

/// The changes, the corrections and the verdict as plain sentences, for a page.
pub fn trial_remarks(trial: &Trial) -> Vec<String> {
    let changes = kept_rounds(trial).map(|Round { change, because }| format!("{MENDED} {change} ({because})"));
    let corrections = trial.corrections.iter().map(|text| format!("{CORRECTIONS} `{text}`"));
    let verdict = format!("{} {}", verdict(trial), trial.cause.as_deref().unwrap_or_default());
    let left = trial.left_behind.iter().map(|why| format!("{LEFT} {why}"));
    changes.chain(corrections).chain(left).chain([verdict.trim_end().to_owned()]).collect()
}

fn kept_rounds(trial: &Trial) -> impl Iterator<Item = &Round> {
    if trial.is_undone { [].iter() } else { trial.rounds.iter() }
}

fn verdict(trial: &Trial) -> &'static str {
    match trial.verdict {
        Verdict::Passed => "The trial run passed.",
        Verdict::PossibleBug => "The trial run failed, which may be a bug:",
        Verdict::Refused => "The service refused a step of the trial run:",
        Verdict::Unreachable | Verdict::Interrupted => "The trial run did not finish:",
    }
}
