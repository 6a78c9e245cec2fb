//! Decides which steps make one plan.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::draft::{Draft, Step};

/// A plan is cut at these sizes, which leaves room below its limits for the steps that it repeats.
const MOST_STEPS: usize = 800;
const MOST_CHECKS: usize = 4_000;

pub(super) struct Group {
    pub name: String,
    /// The steps whose checks it has.
    pub own: Range<usize>,
    /// Those, and before them the steps of an earlier part whose responses it needs.
    pub steps: Vec<usize>,
}

/// Whether the step may start a session in a cookie, which later requests would use without saying so.
fn may_set_a_session(step: &Step) -> bool {
    static LOGIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)log.?[io]n|sign.?in|session|authenticate|登录").expect("a valid pattern"));
    let mut words = step.request.path.iter().filter_map(|own| own.as_str()).chain([step.name.as_str()]);
    step.request.method == "POST" && words.any(|own| LOGIN.is_match(own))
}

pub(super) fn groups(draft: &Draft) -> Vec<Group> {
    let sent = Vec::from_iter(
        draft.steps.iter().map(|step| BTreeSet::from_iter(step.request.terms().iter().flat_map(|own| own.steps()))),
    );
    let (mut needs, mut checks) = (sent.clone(), vec![0; sent.len()]);
    for check in draft.checks.iter().filter(|own| own.condition.obstacle().is_none()) {
        needs[check.step].extend(check.condition.steps());
        checks[check.step] += 1;
    }
    let is_used = BTreeSet::from_iter(sent.iter().flatten());
    let session = (0..sent.len())
        .find(|at| draft.is_in_sequence && !is_used.contains(at) && may_set_a_session(&draft.steps[*at]));

    // The folders between two that share a value stay with them, so that the requests keep their order.
    let mut joined: Vec<(Vec<&str>, Range<usize>)> = Vec::new();
    for folder in draft.folders.iter().filter(|own| !own.steps.is_empty()) {
        let earliest = folder.steps.clone().filter_map(|at| needs[at].first().copied()).chain(session).min();
        let (mut names, mut steps) = (vec![folder.name.as_str()], folder.steps.clone());
        while let Some((mut earlier_names, earlier)) = joined.pop_if(|(_, own)| earliest.is_some_and(|at| at < own.end))
        {
            earlier_names.append(&mut names);
            (names, steps.start) = (earlier_names, earlier.start);
        }
        joined.push((names, steps));
    }
    let mut groups = Vec::new();
    for (names, steps) in joined {
        let name = match &names[..] {
            _ if steps.len() == sent.len() && names.len() > 1 => draft.name.clone(),
            [first, _, _, _, ..] => format!("{first} and {} more", names.len() - 1),
            _ => names.join(", "),
        };
        let parts = cut(steps, &checks, draft);
        for (own, number) in parts.iter().cloned().zip(1..) {
            let name = if parts.len() == 1 { name.clone() } else { format!("{name}, part {number}") };
            groups.push(Group { name, steps: with_producers(&own, &needs, &sent, session), own });
        }
    }
    groups
}

fn cut(steps: Range<usize>, checks: &[usize], draft: &Draft) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut size, mut count) = (Vec::new(), steps.start, 0, 0);
    for at in steps.clone() {
        if at > start && (size >= MOST_STEPS || count + checks[at] > MOST_CHECKS) {
            parts.push(start..at);
            (start, size, count) = (at, 0, 0);
        }
        // A clean-up step counts too.
        size += if draft.steps[at].removals.is_empty() { 1 } else { 2 };
        count += checks[at];
    }
    parts.push(start..steps.end);
    parts
}

fn with_producers(
    own: &Range<usize>,
    needs: &[BTreeSet<usize>],
    sent: &[BTreeSet<usize>],
    session: Option<usize>,
) -> Vec<usize> {
    let mut steps = BTreeSet::from_iter(own.clone());
    let mut open =
        Vec::from_iter(own.clone().flat_map(|at| &needs[at]).copied().chain(session.filter(|at| *at < own.start)));
    while let Some(at) = open.pop() {
        if steps.insert(at) {
            open.extend(&sent[at]);
        }
    }
    steps.into_iter().collect()
}
