//! Looks inside a path's filters.

use jsonpath_rust::parser::model::{
    Comparable, Comparison, Filter, FilterAtom, FnArg, Literal, Segment, Selector, SingularQuery, SingularQuerySegment,
    Test, TestFunction,
};
use serde_json::Value;

use super::path::Path;
use super::pointless::holds_for_anything;
use crate::Op;

/// One thing that a filter asks of a field of each item.
#[derive(Debug, PartialEq)]
pub struct Probe {
    pub field: Path,
    pub question: Question,
    /// Whether an item matches by failing the test, as with `!=`.
    pub is_negated: bool,
}

#[derive(Debug, PartialEq)]
pub enum Question {
    IsThere,
    Equals(Value),
    IsOrderedAgainst(Value),
    MatchesAPattern,
    /// It is compared with another field or measured, so all that is known is that it should be there.
    Other,
}

pub(super) fn probes(filter: &Filter, is_negated: bool) -> Vec<Probe> {
    let probe = |field: Option<Path>, question, not: bool| {
        field.map(|field| Probe { field, question, is_negated: is_negated != not })
    };
    match filter {
        Filter::Or(filters) | Filter::And(filters) => filters.iter().flat_map(|one| probes(one, is_negated)).collect(),
        Filter::Atom(FilterAtom::Filter { expr, not }) => probes(expr, is_negated != *not),
        Filter::Atom(FilterAtom::Test { expr, not }) => Vec::from_iter(match &**expr {
            Test::RelQuery(segments) => probe(Path::of_segments(segments), Question::IsThere, *not),
            Test::Function(function) => match &**function {
                TestFunction::Match(text, _) | TestFunction::Search(text, _) => {
                    probe(field_in(text), Question::MatchesAPattern, *not)
                }
                _ => None,
            },
            Test::AbsQuery(_) => None,
        }),
        Filter::Atom(FilterAtom::Comparison(comparison)) => {
            let (left, right) = comparison.vals();
            let of_side = |(side, other): (&Comparable, &Comparable)| {
                let question = match (side, other, &**comparison) {
                    (Comparable::Function(_), ..) => Question::Other,
                    (_, Comparable::Literal(value), Comparison::Eq(..) | Comparison::Ne(..)) => {
                        Question::Equals(json_of(value))
                    }
                    (_, Comparable::Literal(value), _) => Question::IsOrderedAgainst(json_of(value)),
                    _ => Question::Other,
                };
                probe(compared_field(side), question, matches!(**comparison, Comparison::Ne(..)))
            };
            [(left, right), (right, left)].into_iter().filter_map(of_side).collect()
        }
    }
}

fn compared_field(side: &Comparable) -> Option<Path> {
    let segment = |segment: &SingularQuerySegment| match segment {
        SingularQuerySegment::Name(name) => Segment::name(name),
        SingularQuerySegment::Index(index) => Segment::Selector(Selector::Index(*index)),
    };
    match side {
        Comparable::SingularQuery(SingularQuery::Current(segments)) => {
            Path::of_segments(&segments.iter().map(segment).collect::<Vec<_>>())
        }
        Comparable::Function(TestFunction::Length(argument)) => field_in(argument),
        Comparable::Function(TestFunction::Value(argument)) => field_in(argument),
        _ => None,
    }
}

fn field_in(argument: &FnArg) -> Option<Path> {
    let FnArg::Test(test) = argument else { return None };
    if let Test::RelQuery(segments) = &**test { Path::of_segments(segments) } else { None }
}

fn json_of(literal: &Literal) -> Value {
    match literal {
        Literal::Int(number) => (*number).into(),
        Literal::Float(number) => (*number).into(),
        Literal::String(text) => text.as_str().into(),
        Literal::Bool(flag) => (*flag).into(),
        Literal::Null => Value::Null,
    }
}

/// Says what is wrong with a pattern in the filter. JSONPath takes a broken pattern to match nothing.
pub(super) fn pattern_flaw(filter: &Filter) -> Option<&'static str> {
    let function = match filter {
        Filter::Or(filters) | Filter::And(filters) => return filters.iter().find_map(pattern_flaw),
        Filter::Atom(FilterAtom::Filter { expr, .. }) => return pattern_flaw(expr),
        Filter::Atom(FilterAtom::Test { expr, .. }) => {
            if let Test::Function(function) = &**expr {
                &**function
            } else {
                return None;
            }
        }
        Filter::Atom(FilterAtom::Comparison(_)) => return None,
    };
    let pattern = match function {
        TestFunction::Match(_, FnArg::Literal(Literal::String(pattern))) => format!("^(?:{pattern})$"),
        TestFunction::Search(_, FnArg::Literal(Literal::String(pattern))) => pattern.clone(),
        _ => return None,
    };
    match regex::Regex::new(&pattern) {
        Err(_) => Some("a pattern in its filter is not a regular expression, so it would match nothing"),
        Ok(_) => holds_for_anything(Op::Matches, &pattern.into()).then_some("a pattern in its filter matches any text"),
    }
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
