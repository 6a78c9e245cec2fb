//! What a step sends beside its inputs, with every reference resolved.

use serde::{Deserialize, Serialize};
use skillflow_registry::{MASK, plain};
use skillflow_validator::Step;

use crate::bus::View;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sent {
    pub headers: Vec<(String, String)>,
    pub identity_headers: Option<Vec<(String, String)>>,
    pub raw_body: Option<String>,
}

impl Sent {
    /// `is_resumed` says that this is the clean-up of an earlier run, whose values come masked from its journal.
    pub fn of(step: &Step, bus: &View, is_resumed: bool) -> Result<Self, String> {
        let mut values = step.sent_values().skip(step.inputs.len());
        if is_resumed
            && let Some((name, _)) =
                values.find(|(_, value)| value.resolve(bus).is_ok_and(|own| plain(&own).contains(MASK)))
        {
            return Err(format!("`{name}` needs a secret, and the journal keeps none"));
        }
        let identity_headers = step.plan_identity.as_ref().map(|own| own.resolve(bus)).transpose();
        let raw_body = step.raw_body.as_ref().map(|body| body.resolve(bus)).transpose();
        Ok(Self {
            headers: step.headers.resolve(bus)?,
            identity_headers: identity_headers.map_err(|cause| {
                format!("it cannot act as `{}`: {cause}", step.identity.as_deref().unwrap_or_default())
            })?,
            raw_body: raw_body.map_err(|cause| format!("`raw_body` has no value: {cause}"))?.as_ref().map(plain),
        })
    }
}
