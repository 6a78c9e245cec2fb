//! What browser steps add to a case: the asserts that a read waits for, and a look at the pages when the case fails.

use serde::{Deserialize, Serialize};
use skillflow_registry::page::Snapshot;
use skillflow_validator::{Check, Claim, Of, Plan};

use super::{Command, Evidence, Scheduler, State};
use crate::bus::{Bus, View};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Pages {
    Unseen,
    Awaited,
    Seen(Vec<Snapshot>),
}

impl Pages {
    pub fn take(&mut self) -> Vec<Snapshot> {
        if let Self::Seen(snapshots) = self { std::mem::take(snapshots) } else { Vec::new() }
    }
}

pub(super) fn checks<'a>(
    plan: &'a Plan,
    index: usize,
    states: &[State],
    bus: &'a Bus,
) -> Vec<(&'a Check, Option<View<'a>>)> {
    if plan.steps[index].skill.spec().abilities.looks_again_for.is_none() {
        return Vec::new();
    }
    let has_ended = |other: &usize| *other == index || matches!(states[*other], State::Ended(_));
    let own = plan.asserts.iter().filter_map(|assert| match &assert.claim {
        Claim::Field { step, check } if *step == index && check.of == Of::Output => {
            Some((&**check, assert.needs.iter().all(has_ended).then(|| bus.view(assert.part))))
        }
        _ => None,
    });
    own.collect()
}

impl Scheduler {
    /// Asks for the pages once, before clean-up changes them or the case ends.
    pub(super) fn is_looking(&mut self) -> bool {
        let is_wanted = self.cause.is_some() || self.run.evidence == Evidence::WithPages;
        let has_a_page = || {
            self.plan
                .steps
                .iter()
                .zip(&self.runs)
                .any(|(step, run)| run.calls > 0 && step.skill.spec().abilities.drives_pages)
        };
        if matches!(self.pages, Pages::Unseen) && is_wanted && !self.interrupted && has_a_page() {
            self.pages = Pages::Awaited;
            self.commands.push(Command::Look(self.masker.clone().into()));
        }
        matches!(self.pages, Pages::Awaited)
    }
}
