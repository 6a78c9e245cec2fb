//! Guards `absent` asserts. If their field has been renamed too, they go on passing, and no failure would reveal that.

use skillflow_project::outline;
use skillflow_registry::{Adapter, Change};
use skillflow_runner::{Event, Recording, Verdict};

use crate::declared::{asserted, shown};
use crate::names::{Likeness, Subject, last, parent};

/// Finds a field that should be absent, and that the response seems to have under another name. That includes the asserts
/// which a later failure kept from being evaluated.
pub(crate) fn in_doubt(recording: &Recording) -> Option<String> {
    let changes = recording.steps().flat_map(|step| &step.exchanges).flat_map(|exchange| &exchange.adapted);
    let moves: Vec<_> =
        changes.filter_map(|change| if let Change::Response(own) = change { Some(own) } else { None }).collect();
    recording.events.iter().find_map(|event| {
        let Event::Assert(assert) = event else { return None };
        let is_it = assert.op == "absent" && assert.outcome != Verdict::Failed;
        let step = recording.steps().find(|step| is_it && Some(&step.id.step) == assert.step.as_ref())?;
        let exchange = step.exchanges.last()?;
        let (subject, absent) = (Subject::of_route(&exchange.route), asserted(assert)?);
        let is_alike = |pointer: &String| {
            // A route that needed no adapter may have the rename that another got.
            let mut names = moves.iter().flat_map(|own| own.from.rsplit('/').zip(own.to.rsplit('/')));
            let is_renamed_elsewhere = names.any(|pair| pair == (last(pointer), last(&absent)));
            let least = if exchange.adapted.is_empty() { Likeness::Same } else { Likeness::Synonym };
            let is_renamed =
                is_renamed_elsewhere && last(pointer) != last(&absent) && parent(pointer) == parent(&absent);
            last(pointer) != "*" && *pointer != absent && (is_renamed || subject.likeness(&absent, pointer) >= least)
        };
        let alike = outline(&*exchange.adapted_body()?).into_keys().find(is_alike)?;
        Some(format!("`{}` must be absent, and the response has `{}`", shown(&absent), shown(&alike)))
    })
}

/// Notes for the fix's reviewer, one for each `absent` assert on a response in which this adapter moves a field.
pub(crate) fn to_check(recording: &Recording, adapter: &Adapter) -> Vec<String> {
    let is_adapted = |name: &Option<String>| {
        let steps = recording.steps().filter(|step| Some(&step.id.step) == name.as_ref());
        steps.flat_map(|step| &step.exchanges).any(|own| adapter.was_used_in(own))
    };
    let moves_a_field = matches!(&adapter.change, Change::Response(own) if !own.to.is_empty());
    let note = |event: &Event| match event {
        Event::Assert(own) if moves_a_field && own.op == "absent" && is_adapted(&own.step) => Some(format!(
            "`{}` must be absent here; if that has a new name or place too, change the assert",
            own.subject
        )),
        _ => None,
    };
    recording.events.iter().filter_map(note).collect()
}
