//! A reading in words, for a question about it.

use skillflow_validator::plain;

use crate::sketch::{Datum, Sketch, Step, Test};
use crate::vocabulary::Vocabulary;

/// What `sketch` has that `before` has not, in a line.
pub(crate) fn describe(words: &Vocabulary, sketch: &Sketch, before: &Sketch) -> String {
    fn show(datum: &Datum) -> String {
        match datum {
            Datum::Json(value) => plain(value),
            Datum::Of { step, path } => format!("step {}{path}", step + 1),
            Datum::Shifted { step, path, by } => format!("step {}{path} {by:+}", step + 1),
            Datum::List(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", ")),
            Datum::Object(members) => {
                members.iter().map(|(name, member)| format!("{name}: {}", show(member))).collect::<Vec<_>>().join(", ")
            }
        }
    }
    let step = |step: &Step| {
        let values = step
            .values
            .iter()
            .filter(|(slot, _)| words[step.skill].slots[*slot].thing.is_none())
            .map(|(slot, given)| format!("{} = {}", words[step.skill].slots[*slot].name(), show(&given.datum)));
        let omitted = step.omitted.iter().map(|slot| format!("no {}", words[step.skill].slots[*slot].name()));
        let expected = step.expectations.iter().map(|one| {
            match (one.field.trim_start_matches('.'), show(&one.expected.datum), one.test) {
                (field, value, Test::Value(op) | Test::Until(op, _)) => {
                    format!("expecting {field} {} {value}", op.name())
                }
                (field, value, Test::Size(op)) => format!(
                    "expecting the size of {} {} {value}",
                    if field.is_empty() { "the list" } else { field },
                    op.name()
                ),
                (field, value, Test::Lacks) => format!("expecting no {field} {value}"),
                (field, value, Test::Every) => format!("expecting every {field} {value}"),
                (_, value, Test::Duration(op)) => format!("expecting a time {} {value} ms", op.name()),
                (_, value, Test::Status(op)) => format!("expecting HTTP status {} {value}", op.name()),
            }
        });
        let refused = step.refusal.iter().map(|status| format!("refused with {}", show(&status.datum)));
        let identity = step.identity.iter().map(|name| format!("as {}", show(&name.datum)));
        let details: Vec<_> = values.chain(omitted).chain(identity).chain(expected).chain(refused).collect();
        format!(
            "`{}`{}",
            words.name(step.skill),
            if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) }
        )
    };
    let is_new = |(at, step): &(usize, &std::sync::Arc<Step>)| {
        before.steps.get(*at).is_none_or(|old| !std::sync::Arc::ptr_eq(old, step))
    };
    let steps: Vec<_> = sketch.steps.iter().enumerate().filter(is_new).map(|(_, one)| step(one)).collect();
    format!("this is {}", if steps.is_empty() { "no step".into() } else { steps.join(", then ") })
}
