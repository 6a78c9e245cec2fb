//! The rule that an assert which holds must have been able to fail on this response.
//!
//! "It is absent", "it differs" and "all of them are" also hold when the assert looks in the wrong place, compares with
//! something that could never be there, or sees only a part of a list. So every assert that holds is examined here, and a
//! doubt makes it fail with the reason and the fix. The validator has already refused the asserts in which the plan
//! alone shows such a fault.

mod digits;
mod names;
mod pages;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;

use serde_json::Value;
use skillflow_validator::{Check, Expression, Of, Op, Path, Scope, Template, holds_for_anything};

pub(crate) use self::pages::{of_each_item, of_short_list};
use crate::bus::View;
use crate::step_result::Source;

/// Why an assert that holds shows nothing.
type Doubt = Option<String>;

/// An assert on a field, with what it found.
pub(crate) struct Held<'h> {
    pub check: &'h Check,
    /// The check's path, with the values of its references in it.
    pub path: &'h Path,
    pub root: &'h Value,
    pub actual: Option<&'h Value>,
    pub expected: Option<&'h Value>,
    /// The step that it looks at comes first, and then any steps whose outputs that one only passes on.
    pub sources: &'h [Source<'h>],
    pub bus: &'h View<'h>,
}

impl Held<'_> {
    fn found_nothing(&self) -> bool {
        self.actual.is_none_or(|actual| !self.path.has_a_match(actual))
    }

    pub fn doubt(&self) -> Doubt {
        self.empty_expectation()
            .or_else(|| {
                values::blind_filter(self.path, self.root, self.found_nothing(), self.check.has_declared_filters)
            })
            .or_else(|| self.blind_filter_in_expected())
            .or_else(|| self.wrong_place())
            .or_else(|| values::never_comparable(self))
            .or_else(|| if self.check.of == Of::Output { pages::of_check(self) } else { None })
            .or_else(|| shapes::of_check(self))
            .or_else(|| digits::of_check(self))
    }

    fn empty_expectation(&self) -> Doubt {
        let (op, expected) = (self.check.op, self.expected?);
        let is_empty = holds_for_anything(op, expected) || op == Op::NotContains && expected == "";
        is_empty.then(|| "the expected value is empty, so this would pass whatever happened".into())
    }

    fn blind_filter_in_expected(&self) -> Doubt {
        self.check.expected.as_ref()?.computed_parts().into_iter().find_map(|part| {
            let Template::Reference { name, path } = part else { return None };
            let (path, root) =
                (Some(path).filter(|path| path.has_a_filter())?.bind(self.bus).ok()?, self.bus.get(name).ok()?);
            values::blind_filter(&path, root, path.find(root)?.get(0).is_none(), false)
        })
    }

    /// Finding nothing only counts where the path led to the place in which the value would be.
    fn wrong_place(&self) -> Doubt {
        if !self.found_nothing() {
            return None;
        }
        let (path, root) = (self.path, self.root);
        match self.check.op {
            Op::Ne => Some("the path matches nothing, so there is nothing to differ".into()),
            Op::Schema => (!path.ends_for_lack_of_items(root))
                .then(|| "the path matches nothing, so the schema checks nothing".into()),
            Op::NotContains => (!path.ends_for_lack_of_items(root))
                .then(|| "the path leads to no list, or no item has that field, so the absence shows nothing".into()),
            Op::Absent if !path.parent_exists(root) => {
                Some("what should hold it is missing too, so its absence shows nothing".into())
            }
            _ if !path.parent_exists(root) && !path.ends_for_lack_of_items(root) => {
                Some("the path leads to no list, so finding nothing there shows nothing".into())
            }
            _ => names::there_after_all(path, self.check.of, root, self.sources, self.check.is_declared),
        }
    }
}

/// `sources` are the steps whose outputs the expression reads.
pub(crate) fn of_expression(expression: &Expression, sources: &[Source], bus: &View) -> Doubt {
    let tested = |chain: &Vec<String>| {
        let (path, root) = (Expression::path_of(chain), bus.get(&chain[0]).ok()?);
        let own: Vec<_> = sources.iter().copied().filter(|source| *source.answer.output == *root).collect();
        match path.find(root).filter(|found| path.has_a_match(found)) {
            None => names::there_after_all(&path, Of::Output, root, &own, false),
            Some(found) => own.first().filter(|source| source.has_filled_in(&path, &found)).map(|_| {
                format!(
                    "the response has no `{}`, and only the skill's type fills it in; check it with `exists` or `absent`",
                    chain.join(".")
                )
            }),
        }
    };
    let claims = expression.claims();
    claims
        .presence_tests
        .iter()
        .find_map(tested)
        .or_else(|| values::of_expression(expression, bus))
        .or_else(|| pages::of_expression(expression, sources, bus))
        .or_else(|| shapes::of_expression(expression, sources, bus))
        .or_else(|| digits::of_expression(expression, bus))
}

/// The values that one of an expression's reads leads to. There are several where it is read in a loop.
fn values_at<'b>(chain: &[String], bus: &'b View) -> Cow<'b, [Value]> {
    let path = Expression::path_of(chain);
    match bus.get(&chain[0]).ok().and_then(|root| path.find(root)) {
        Some(Cow::Borrowed(Value::Array(values))) if !path.is_singular() => Cow::Borrowed(values),
        Some(Cow::Borrowed(value)) => Cow::Borrowed(std::slice::from_ref(value)),
        Some(Cow::Owned(Value::Array(values))) => Cow::Owned(values),
        _ => Cow::Borrowed(&[]),
    }
}
