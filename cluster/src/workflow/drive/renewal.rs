//! Decides when a case continues in a new history, and packs up its state for that.

use skillflow_runner::Allowance;

use super::Drive;
use crate::case::{Case, Renewal};
use crate::limits::LIGHT_BYTES;
use crate::seal::Sealed;
use crate::workflow::courier::Courier;
use crate::workflow::fit::first_that_fits;

/// How much a history grows, in events or bytes, before a case that was too large to move is tried again.
const RENEWAL_GAP: (u32, usize) = (2_000, 4_000_000);
/// Past this much JSON, large bodies are left behind however well they compress, because masking them could outlast a task.
const HEAVY_BYTES: usize = 64_000_000;

impl Drive {
    pub(super) fn wants_renewal(&self) -> bool {
        let (Courier { ctx, bytes, .. }, (events, size)) = (&self.courier, self.next_renewal);
        // Only a renewed history has long tasks.
        let bearable = if ctx.info().continued_from_run_id().is_none() { LIGHT_BYTES } else { HEAVY_BYTES };
        (self.weight > bearable || ctx.continue_as_new_suggested())
            && (ctx.history_length() >= events || bytes.get() >= size)
    }

    /// Gives the input for the new history, if it fits into a payload.
    pub(super) fn renewal(&mut self) -> Option<Sealed> {
        let Courier { ctx, site, bytes } = &self.courier;
        self.next_renewal = (ctx.history_length() + RENEWAL_GAP.0, bytes.get() + RENEWAL_GAP.1);
        first_that_fits(&Allowance::ALL[usize::from(self.weight > HEAVY_BYTES)..], |allowance| {
            let mut state = self.state.clone();
            state.events.iter_mut().for_each(|event| allowance.cut_event(event));
            let renewal = Some(Renewal { progress: self.scheduler.progress(allowance), state });
            site.party.request(Case { plan: self.case.plan.clone(), run: self.case.run.clone(), renewal })
        })
    }
}
