//! A claim about a whole list, of which the step got only one page, or only the first messages of a stream.

use serde_json::Value;
use skillflow_validator::{Expression, Op, Scope, Template};

use super::{Doubt, Held, values_at};
use crate::bus::View;
use crate::step_result::Source;

pub(super) fn of_check(held: &Held) -> Doubt {
    let (path, is_written) = (held.path, matches!(held.check.expected, Some(Template::Literal(_))));
    let is_about_the_whole = match held.check.op {
        Op::Absent | Op::NotContains | Op::Length => true,
        Op::Exists | Op::Contains | Op::Type => false,
        Op::Schema => held.found_nothing() || held.expected.is_some_and(limits_the_items),
        // Expecting a written list checks this page. Expecting another step's list claims that nothing has changed.
        op => {
            held.found_nothing()
                || op == Op::Eq && !is_written && !path.has_a_filter() && held.actual.is_some_and(Value::is_array)
        }
    };
    if !is_about_the_whole {
        return None;
    }
    let start = path.start(held.root)?;
    // One item of a page, and whatever is in it, is the same however many pages follow.
    let is_of_one_item = path.picks_an_item() && (held.actual.is_some() || path.last_name(held.root).is_some());
    let only_counts = held.check.op == Op::Length && !path.has_a_filter();
    if is_of_one_item { None } else { partial(start, !path.is_singular(), only_counts, held.sources) }
}

/// Explains a failed assert on a length, where the missing items may be on later pages.
pub(crate) fn of_short_list(held: &Held) -> Doubt {
    let (list, wanted) = (held.actual?, held.expected?.as_u64()?);
    let is_short = held.check.op == Op::Length && (list.as_array()?.len() as u64) < wanted;
    if is_short { partial(list, false, false, held.sources) } else { None }
}

/// Whether one more item could break the schema of a list, although that item fits `items`.
fn limits_the_items(schema: &Value) -> bool {
    ["maxItems", "maxContains", "uniqueItems", "not"]
        .iter()
        .any(|keyword| schema.get(keyword).is_some_and(|own| *own != false))
}

pub(super) fn of_expression(expression: &Expression, sources: &[Source], bus: &View) -> Doubt {
    let claims = expression.claims();
    let whole = claims.whole_lists.iter().map(|chain| (chain, false));
    let counted = claims.counted_lists.iter().map(|chain| (chain, claims.counted_lists.len() == 1));
    whole.chain(counted).find_map(|(chain, only_counts)| {
        values_at(chain, bus).iter().find_map(|list| partial(list, false, only_counts, sources))
    })
}

/// An assert on a step that goes through every item of a list is about the whole list too.
pub(crate) fn of_each_item(list: &Template, items: usize, sources: &[Source], bus: &View) -> Doubt {
    let Template::Reference { name, path } = list else { return None };
    let start = path.start(bus.get(name).ok()?).filter(|start| start.as_array().map(Vec::len) == Some(items))?;
    partial(start, false, false, sources)
}

/// `looks_inside` is for a search, which also covers the lists in the fields of `value`. An assert that `only_counts` the
/// items is about the page if the step asked for a page of that size.
fn partial(value: &Value, looks_inside: bool, only_counts: bool, sources: &[Source]) -> Doubt {
    sources.iter().find_map(|source| {
        // The step waited for the messages that it has, so counting them is fair.
        let is_counted = |items: &Value| only_counts && items.get(0).is_some();
        if source
            .answer
            .messages_cut_short()
            .is_some_and(|items| holds(value, items, looks_inside) && !is_counted(items))
        {
            let fix = r#"listen for a stated time with "stream": {"for": "2s"}, or use `expect_no_message`"#;
            let step = &source.step.label;
            return Some(format!(
                "this is about all the messages, and `{step}` stopped listening as soon as it had enough; {fix}"
            ));
        }
        let is_the_size = |items: &Value| items.as_array().map(|items| items.len() as u64) == source.page_size();
        let is_meant = |items: &Value| holds(value, items, looks_inside) && !(only_counts && is_the_size(items));
        let (_, sign) = source.unfinished_lists().into_iter().find(|(items, _)| is_meant(items))?;
        let fix = r#"give that step "pages": "all", or "first" to mean only this page"#;
        Some(format!("this is about the whole list, and `{}` got one page of it ({sign}); {fix}", source.step.label))
    })
}

fn holds(value: &Value, items: &Value, looks_inside: bool) -> bool {
    let mut fields = value.as_object().into_iter().flatten();
    value == items || looks_inside && fields.any(|(_, field)| holds(field, items, true))
}
