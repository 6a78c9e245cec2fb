//! An `absent` assert passes all the more easily when its field has drifted too, and nothing would ever point at it.

use skillflow_project::{Recording, outline};
use skillflow_runner::{Event, Verdict};

use crate::declared::{asserted, shown};
use crate::names::{Likeness, Subject, last};

/// Of a case that has passed with adapters: a field that should be absent, and seems to be there by another name.
pub(crate) fn in_doubt(recording: &Recording) -> Option<String> {
    if crate::failure::Failure::of(recording).is_some() {
        return None;
    }
    recording.events.iter().find_map(|event| {
        let Event::Assert(assert) = event else { return None };
        let is_it = assert.op == "absent" && assert.outcome == Verdict::Passed;
        let step = recording.steps().find(|step| is_it && Some(&step.id.step) == assert.step.as_ref())?;
        let exchange = step.exchanges.last().filter(|exchange| !exchange.adapted.is_empty())?;
        let (subject, absent) = (Subject::of_route(&exchange.route), asserted(assert)?);
        let is_alike = |pointer: &String| {
            last(pointer) != "*" && *pointer != absent && subject.likeness(&absent, pointer) > Likeness::Related
        };
        let alike = outline(&exchange.adapted_body()?).into_keys().find(is_alike)?;
        Some(format!("`{}` must be absent, and the response has `{}`", shown(&absent), shown(&alike)))
    })
}
