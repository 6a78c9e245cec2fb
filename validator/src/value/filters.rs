//! Looks inside a path's filters.

use jsonpath_rust::parser::model::{
    Comparable, Filter, FilterAtom, FnArg, Segment, Selector, SingularQuery, SingularQuerySegment, Test, TestFunction,
};

/// The fields of each item that the filter compares.
pub(super) fn tested_fields(filter: &Filter) -> Vec<&str> {
    match filter {
        Filter::Or(filters) | Filter::And(filters) => filters.iter().flat_map(tested_fields).collect(),
        Filter::Atom(FilterAtom::Filter { expr, .. }) => tested_fields(expr),
        Filter::Atom(FilterAtom::Comparison(comparison)) => {
            let (left, right) = comparison.vals();
            [left, right].into_iter().filter_map(compared_field).collect()
        }
        Filter::Atom(FilterAtom::Test { .. }) => Vec::new(),
    }
}

fn compared_field(side: &Comparable) -> Option<&str> {
    let Comparable::SingularQuery(SingularQuery::Current(segments)) = side else { return None };
    let SingularQuerySegment::Name(name) = segments.first()? else { return None };
    Some(name)
}

/// Why jsonpath-rust, which parses the segments, would not answer them as RFC 9535 does. It gives an empty list for
/// these, on which `absent` would pass.
pub(super) fn flaw(segments: &[Segment]) -> Option<&'static str> {
    let in_selector =
        |selector: &Selector| if let Selector::Filter(filter) = selector { flaw_in(filter) } else { None };
    segments.iter().find_map(|segment| match segment {
        Segment::Descendant(inner) => flaw(std::slice::from_ref(inner)),
        Segment::Selector(selector) => in_selector(selector),
        Segment::Selectors(selectors) => selectors.iter().find_map(in_selector),
    })
}

fn flaw_in(filter: &Filter) -> Option<&'static str> {
    match filter {
        Filter::Or(filters) | Filter::And(filters) => filters.iter().find_map(flaw_in),
        Filter::Atom(FilterAtom::Filter { expr, .. }) => flaw_in(expr),
        Filter::Atom(FilterAtom::Test { expr, .. }) => match &**expr {
            Test::RelQuery(segments) if matches!(segments.first(), Some(Segment::Selector(Selector::Filter(_)))) => {
                Some("a filter directly on `@` is not supported")
            }
            Test::RelQuery(segments) => flaw(segments),
            Test::AbsQuery(query) => flaw(&query.segments),
            function => {
                (!function.is_res_bool()).then_some("the result of count(), length() or value() must be compared")
            }
        },
        Filter::Atom(FilterAtom::Comparison(comparison)) => {
            let (left, right) = comparison.vals();
            [left, right]
                .into_iter()
                .any(is_length_of_many)
                .then_some("length() takes one value; count() counts matches")
        }
    }
}

fn is_length_of_many(side: &Comparable) -> bool {
    let Comparable::Function(TestFunction::Length(argument)) = side else { return false };
    let FnArg::Test(test) = &**argument else { return false };
    let Test::RelQuery(segments) = &**test else { return false };
    segments.iter().any(|segment| !matches!(segment, Segment::Selector(Selector::Name(_) | Selector::Index(_))))
}
