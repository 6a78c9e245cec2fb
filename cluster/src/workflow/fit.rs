//! Leaves out as much evidence as it takes to fit a payload.

use skillflow_runner::{Allowance, Event};

use crate::limits::PAYLOAD_BYTES;
use crate::messages::Reply;
use crate::seal::Sealed;
use crate::site::Site;

pub(super) fn first_that_fits(allowances: &[Allowance], seal: impl FnMut(Allowance) -> Sealed) -> Option<Sealed> {
    allowances.iter().copied().map(seal).find(|sealed| sealed.0.len() <= PAYLOAD_BYTES)
}

pub(super) fn sealed_events(site: &Site, mut events: Vec<Event>) -> Sealed {
    let cut = first_that_fits(&Allowance::ALL, |allowance| {
        events.iter_mut().for_each(|event| allowance.cut_event(event));
        site.party.seal.close_masked(&Reply::Ok(&events))
    });
    cut.unwrap_or_else(|| site.party.seal.close_masked(&Reply::Ok([events.first(), events.last()])))
}
