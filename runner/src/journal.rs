//! The record of what a case has made. It is written before the case goes on, so it outlives a process that is killed.

use skillflow_registry::Effect;
use skillflow_validator::ValidPlan;

use crate::scheduler::Journaled;
use crate::{Command, RunInfo, Scheduler, Trace};

/// Where the cases that have clean-up are recorded.
pub trait Journal: Send + Sync {
    /// Gives `None` where nothing can be recorded. The case then runs all the same.
    fn open(&self, plan: &ValidPlan, run: &RunInfo) -> Option<Box<dyn Entry>>;
}

/// The record of one case. The traces that it gets are masked already.
pub trait Entry: Send {
    fn append(&mut self, traces: &[Trace]);

    /// The case has ended. The record is only kept if it `is_owed` clean-up that may work later.
    fn close(self: Box<Self>, is_owed: bool);
}

/// Keeps a case's entry up to date.
pub(crate) struct Keeper<'k> {
    /// Set until the entry has been opened, which waits for the case's first write.
    unopened: Option<(&'k dyn Journal, RunInfo)>,
    entry: Option<Box<dyn Entry>>,
    journaled: Vec<Journaled>,
}

impl<'k> Keeper<'k> {
    pub fn new(journal: Option<&'k dyn Journal>, plan: &ValidPlan, run: &RunInfo) -> Self {
        let journal = if plan.has_cleanup() { journal } else { None };
        let journaled = vec![Journaled::default(); journal.map_or(0, |_| plan.steps.len())];
        Self { unopened: journal.map(|journal| (journal, run.clone())), entry: None, journaled }
    }

    pub fn resuming(entry: Option<Box<dyn Entry>>, scheduler: &Scheduler) -> Self {
        Self { unopened: None, entry, journaled: scheduler.journaled_so_far() }
    }

    /// Call it before the `commands` are carried out.
    pub fn record(&mut self, plan: &ValidPlan, scheduler: &Scheduler, commands: &[Command]) {
        let is_a_write = |command: &Command| match command {
            Command::Call { step, .. } => plan.steps[*step].skill.spec().effect == Effect::Write,
            _ => false,
        };
        if let Some((journal, run)) = self.unopened.take_if(|_| commands.iter().any(is_a_write)) {
            self.entry = journal.open(plan, &run);
        }
        if let Some(entry) = &mut self.entry {
            entry.append(&scheduler.new_traces(&mut self.journaled));
        }
    }

    pub fn close(self, scheduler: &Scheduler) {
        self.entry.into_iter().for_each(|entry| entry.close(scheduler.is_owed_cleanup()));
    }
}
