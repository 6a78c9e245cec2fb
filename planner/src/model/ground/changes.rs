//! A follow-up changes only what its words ask for.

use super::Grounding;
use super::items::{Item, Part, items};
use crate::model::Fault;

impl Grounding<'_, '_> {
    /// Marks the items that the earlier plan had just so, and finds those that it has lost without a word.
    pub(super) fn compare_with_earlier(&mut self) -> Vec<Fault> {
        let Some(earlier) = self.ground.earlier else { return Vec::new() };
        let mut lost = items(earlier, &self.ground.planner.validator.catalogue);
        self.earlier_values = lost.iter().flat_map(|item| item.values.clone()).collect();
        for item in &mut self.items {
            let content = item.content(self.plan);
            let same =
                lost.iter().position(|old| old.is_clean_up() == item.is_clean_up() && old.content(earlier) == content);
            item.is_kept = same.map(|at| lost.remove(at)).is_some();
        }
        for item in self.items.iter().filter(|item| !item.is_kept) {
            if let Some(at) = lost.iter().position(|old| may_replace(item, old)) {
                lost.remove(at);
            }
        }
        let fault = |old: &Item| Fault {
            quote: None,
            problem: format!("The changed plan has lost {}, which the request does not remove.", old.content(earlier)),
            remedy: "Keep it, or put the words that remove it into `removed`.".into(),
        };
        if self.removed.is_empty() { lost.iter().map(fault).collect() } else { Vec::new() }
    }
}

fn may_replace(new: &Item, old: &Item) -> bool {
    match (&new.part, &old.part) {
        (Part::Step(_), Part::Step(_)) => new.is_clean_up() == old.is_clean_up(),
        // "Expect a refusal instead" takes the place of a check, and the other way round.
        _ if new.is_check() && old.is_check() => !new.quotes.is_empty() || new.why.is_some(),
        (new, old) => matches!((new, old), (Part::Matrix, Part::Matrix)),
    }
}
