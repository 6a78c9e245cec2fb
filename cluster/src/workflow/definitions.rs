//! The types that name the two workflows. Their code is in `mod.rs`.

use std::sync::Arc;

use temporalio_macros::workflow;

use crate::site::Site;

/// The record of a run. It ends at once, which shows that a worker is there and has the same project.
#[workflow]
pub(crate) struct RunWorkflow(pub Arc<Site>);

/// One attempt at one case. Its result is the case's events, masked.
#[workflow]
pub(crate) struct CaseWorkflow(pub Arc<Site>);
