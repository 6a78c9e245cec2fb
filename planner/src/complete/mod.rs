//! Completes a draft by rule, with what a tester would take for granted.

mod cleanup;
mod references;
mod steps;
mod success;
mod unique;

use skillflow_plan::Plan;
use skillflow_registry::Catalogue;

pub(crate) use self::cleanup::{Left, is_cleaned_up, remover};
pub(crate) use self::references::add_references;

/// Adds unique names, declared successes and clean-up, and returns what no rule can remove. The steps at the pointers in
/// `kept` stay as they are, and those in `staying` get no clean-up.
pub(crate) fn complete(plan: &mut Plan, catalogue: &Catalogue, kept: &[String], staying: &[String]) -> Vec<Left> {
    unique::make_names_unique(plan, catalogue, kept);
    success::add_success(plan, catalogue, kept);
    cleanup::add_cleanup(plan, catalogue, &[kept, staying].concat())
}

/// Adds the keys that neither a model nor the reader writes. A follow-up keeps those of the plan that it changes.
pub(crate) fn whole(earlier: Option<&Plan>, sentence: &str, written: Plan) -> Plan {
    let mut base = earlier.cloned().unwrap_or(Plan { version: Some(1), ..Plan::default() });
    base.intent = Some(base.intent.map_or(sentence.to_owned(), |first| format!("{first}; {sentence}")));
    for (list, new) in [(&mut base.assumes, written.assumes), (&mut base.locks, written.locks)] {
        let new: Vec<_> = new.into_iter().filter(|item| !list.contains(item)).collect();
        list.extend(new);
    }
    Plan {
        vars: written.vars,
        matrix: written.matrix,
        identities: written.identities,
        keep_going: written.keep_going,
        steps: written.steps,
        asserts: written.asserts,
        finally: written.finally,
        ..base
    }
}
