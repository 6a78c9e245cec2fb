//! A plan's step fails on a status outside 2xx, where Postman only goes by the checks. This works out what to allow.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use skillflow_plan::REDIRECTS;

use crate::term::{Kind, Term};

/// A longer list of statuses is written as its class, and the asserts then narrow it down.
const MOST_LISTED: usize = 8;

pub(super) enum Allowed {
    Success,
    /// Only refusals, and whether the statuses say all that the checks of the status do.
    Refusal(Value, bool),
    SuccessOr(Value),
}

/// Whether the condition reads the step's status, and nothing else.
pub(super) fn is_only_about_status(condition: &Term, step: usize) -> bool {
    let status = Term::status(step);
    condition.any(&|part| *part == status)
        && !condition.any(&|part| part.parts().is_empty() && part.value().is_none() && *part != status)
}

/// `conditions` are all that read the step's response.
pub(super) fn allowed(step: usize, conditions: &[Term], goes_by_checks: bool) -> Allowed {
    let status = Term::status(step);
    let of_status = Vec::from_iter(conditions.iter().filter(|own| is_only_about_status(own, step)).cloned());
    if of_status.is_empty() {
        return match conditions.iter().any(|own| own.any(&|part| *part == status)) {
            true => Allowed::SuccessOr(json!(["4xx", "5xx"])),
            // With no check at all, a refusal would pass unseen.
            false if goes_by_checks && !conditions.is_empty() => Allowed::SuccessOr(json!("4xx")),
            false => Allowed::Success,
        };
    }
    let accepted = accepted(&Term::all(of_status), &status);
    let (mut listed, mut is_exact) = (Vec::new(), true);
    for class in 3..=5 {
        let own = Vec::from_iter(accepted.iter().filter(|code| *code / 100 == class));
        is_exact &= own.len() <= MOST_LISTED || own.len() == 100;
        listed.extend(if own.len() > MOST_LISTED {
            vec![json!(format!("{class}xx"))]
        } else {
            own.iter().map(|code| json!(code)).collect()
        });
    }
    match if listed.len() == 1 { listed.remove(0) } else { listed.into() } {
        listed if listed == json!([]) => Allowed::Success,
        listed if accepted.iter().any(|code| *code < 300) => Allowed::SuccessOr(listed),
        listed => Allowed::Refusal(listed, is_exact),
    }
}

/// The statuses from 200 to 599 that meet the condition.
fn accepted(condition: &Term, status: &Term) -> Vec<u64> {
    // A comparison only changes its result at a number that it names.
    let mut changes = BTreeSet::from([200]);
    condition.walk(&mut |part| match part.kind() {
        Kind::Const(value) => {
            changes.extend(value.as_f64().into_iter().flat_map(|own| [own as u64, (own as u64).saturating_add(1)]))
        }
        Kind::Reply(..)
        | Kind::And
        | Kind::Or
        | Kind::Not
        | Kind::If
        | Kind::Function("same")
        | Kind::Operator("<" | "<=" | ">" | ">=") => {}
        _ => changes.extend(200..600),
    });
    let mut is_met = false;
    let meets = |code: &u64| {
        if changes.contains(code) {
            is_met = condition.replace(&mut |part| (part == status).then(|| (*code).into())).is(true);
        }
        is_met
    };
    (200..600).filter(meets).collect()
}

impl Allowed {
    /// A read follows a redirect unless its `tolerate` names that status.
    pub fn with_redirects(self, are_kept: bool) -> Self {
        let mut listed = match self {
            Self::Refusal(..) => return self,
            Self::Success => Vec::new(),
            Self::SuccessOr(Value::Array(listed)) => listed,
            Self::SuccessOr(one) => vec![one],
        };
        listed.retain(|status| !REDIRECTS.iter().any(|own| status == own));
        if are_kept {
            listed.extend(REDIRECTS.map(Value::from));
        }
        match listed.len() {
            0 => Self::Success,
            1 => Self::SuccessOr(listed.remove(0)),
            _ => Self::SuccessOr(listed.into()),
        }
    }
}
