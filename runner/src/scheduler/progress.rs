//! A case part way, so that another process can go on with it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillflow_registry::Learnt;
use skillflow_validator::{Origin, ValidPlan};

use super::going_on::GoingOn;
use super::pages::Pages;
use super::{RunInfo, Scheduler, State};
use crate::bus::Bus;
use crate::step::StepRun;
use crate::{Allowance, Event, Outcome};

/// All that a [`Scheduler`] holds beside its plan, unmasked.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    bus: Bus,
    learnt: Learnt,
    states: Vec<State>,
    runs: Vec<StepRun>,
    open_asserts: Vec<usize>,
    asserts_passed: usize,
    cause: Option<(Outcome, String)>,
    #[serde(default)]
    going_on: Option<GoingOn>,
    blamed: Option<Origin>,
    interrupted: bool,
    now: Duration,
    held: Option<Vec<Event>>,
    pages: Pages,
    revived: Vec<usize>,
}

impl Scheduler {
    /// Saves the state of a case that has not finished. Only evidence is cut to the `allowance`, so the cut changes no verdict.
    pub fn progress(&self, allowance: Allowance) -> Progress {
        let mut runs = self.runs.clone();
        runs.iter_mut().for_each(|run| allowance.cut_run(run));
        Progress {
            bus: self.bus.clone(),
            learnt: self.masker.beyond(&self.plan.masker),
            states: self.states.clone(),
            runs,
            open_asserts: self.open_asserts.clone(),
            asserts_passed: self.asserts_passed,
            cause: self.cause.clone(),
            going_on: self.going_on.clone(),
            blamed: self.blamed,
            interrupted: self.interrupted,
            now: self.now,
            held: self.held.clone(),
            pages: self.pages.clone(),
            revived: self.revived.clone(),
        }
    }

    /// The calls and sleeps that were under way are still to be answered.
    pub fn resume(plan: ValidPlan, run: RunInfo, progress: Progress) -> Self {
        let Self { plan, case, run, masker, finished, commands, is_resumed, removed_earlier, .. } =
            Self::new(plan, run);
        let Progress {
            bus,
            learnt,
            states,
            runs,
            open_asserts,
            asserts_passed,
            cause,
            going_on,
            blamed,
            interrupted,
            now,
            held,
            pages,
            revived,
        } = progress;
        Self {
            masker: masker.with(learnt),
            plan,
            case,
            run,
            finished,
            commands,
            is_resumed,
            removed_earlier,
            bus,
            states,
            runs,
            open_asserts,
            asserts_passed,
            cause,
            going_on,
            blamed,
            interrupted,
            now,
            held,
            pages,
            revived,
        }
    }
}
