//! The tail of an RFC 9535 JSONPath: what follows `$name` in a reference.

use std::fmt;

use jsonpath_rust::parser::model::{JpQuery, Segment, Selector};
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

use super::big_numbers::StandIns;
use super::filters::{flaw, tested_fields};
use crate::limits;

#[derive(Clone, Debug)]
pub struct Path {
    tail: String,
    query: JpQuery,
}

/// One segment of a path, as far as a schema can follow it.
#[derive(PartialEq)]
pub(crate) enum Hop<'a> {
    Name(&'a str),
    Index(i64),
    /// Any number of a value's children; a filter tests these fields of each.
    Children {
        tested: Vec<&'a str>,
    },
    Untraceable,
}

impl Path {
    /// The path to the value itself.
    pub fn root() -> Self {
        Self { tail: String::new(), query: JpQuery::new(Vec::new()) }
    }

    /// The path through these fields.
    pub fn of(names: &[&str]) -> Self {
        names.iter().fold(Self::root(), |path, name| path.join(name))
    }

    pub fn parse(tail: &str) -> Result<Self, String> {
        super::check_size(tail, limits::PATH_NESTING)?;
        // Most paths are only names, and need no parser.
        if let Some(names) =
            tail.strip_prefix('.').filter(|names| names.is_ascii() && names.split('.').all(super::template::is_name))
        {
            let mut segments = Vec::with_capacity(names.split('.').count());
            segments.extend(names.split('.').map(Segment::name));
            return Ok(Self { tail: tail.to_owned(), query: JpQuery::new(segments) });
        }
        if tail.is_empty() {
            return Ok(Self::root());
        }
        let disguised = StandIns::new(tail, &Value::Null).map(|stand_ins| stand_ins.disguise_query(tail));
        let query = parse_query(disguised.as_deref().unwrap_or(tail))?;
        flaw(&query.segments).map_or(Ok(Self { tail: tail.to_owned(), query }), |flaw| Err(flaw.to_owned()))
    }

    /// This path followed by the member `name`.
    pub fn join(mut self, name: &str) -> Self {
        self.tail += &name_hop(name);
        self.query.segments.push(Segment::name(name));
        self
    }

    pub fn every_item(mut self) -> Self {
        self.tail += "[*]";
        self.query.segments.push(Segment::Selector(Selector::Wildcard));
        self
    }

    /// The member that it starts with.
    pub fn first_name(&self) -> Option<&str> {
        if let Some(Hop::Name(name)) = self.hops().next() { Some(name) } else { None }
    }

    /// What follows its [first name](Self::first_name).
    pub(crate) fn without_first(&self) -> Self {
        let mut starts = super::outside_quotes(&self.tail).filter(|(_, letter)| matches!(letter, '.' | '['));
        let tail = starts.nth(1).map_or("", |(start, _)| &self.tail[start..]).to_owned();
        Self { tail, query: JpQuery::new(self.query.segments.iter().skip(1).cloned().collect()) }
    }

    pub fn is_root(&self) -> bool {
        self.query.segments.is_empty()
    }

    /// Whether it names one value at most. Any other path gives a list, however many match.
    pub fn is_singular(&self) -> bool {
        self.singular_length() == self.query.segments.len()
    }

    /// The member names that it goes through.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.query.segments.iter().filter_map(|segment| match segment {
            Segment::Selector(Selector::Name(name)) => Some(name.as_str()),
            Segment::Descendant(inner) => match &**inner {
                Segment::Selector(Selector::Name(name)) => Some(name.as_str()),
                _ => None,
            },
            _ => None,
        })
    }

    pub(crate) fn hops(&self) -> impl Iterator<Item = Hop<'_>> {
        self.query.segments.iter().map(|segment| match segment {
            Segment::Selector(Selector::Name(name)) => Hop::Name(name),
            Segment::Selector(Selector::Index(index)) => Hop::Index(*index),
            Segment::Selector(Selector::Filter(filter)) => Hop::Children { tested: tested_fields(filter) },
            Segment::Selector(_) => Hop::Children { tested: Vec::new() },
            Segment::Selectors(_) | Segment::Descendant(_) => Hop::Untraceable,
        })
    }

    fn singular_length(&self) -> usize {
        self.hops().take_while(|hop| matches!(hop, Hop::Name(_) | Hop::Index(_))).count()
    }

    fn follow<'v>(&self, hops: usize, root: &'v Value) -> Option<&'v Value> {
        self.hops().take(hops).try_fold(root, |value, hop| match hop {
            Hop::Name(name) => value.get(name),
            Hop::Index(index) => item_at(value.as_array()?, index),
            _ => None,
        })
    }

    /// The one value that a singular path names.
    pub(crate) fn only<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        self.follow(self.query.segments.len(), root)
    }

    /// Whether the object or list that the path looks into is there.
    pub fn parent_exists(&self, root: &Value) -> bool {
        if let (false, Some(Hop::Name(_))) = (self.is_singular(), self.hops().last()) {
            let parents = self.search(self.query.segments.len() - 1, root);
            return parents.is_some_and(|parents| parents.iter().any(Value::is_object));
        }
        let last = self.singular_length().min(self.query.segments.len().saturating_sub(1));
        self.follow(last, root).is_some_and(|parent| match self.hops().nth(last) {
            Some(Hop::Name(_)) => parent.is_object(),
            Some(Hop::Index(_)) => parent.is_array(),
            _ => parent.is_object() || parent.is_array(),
        })
    }

    /// For a path that matches nothing: whether that is because a list is empty or a filter left out every item.
    /// Otherwise the value does not have the form that the path assumes.
    pub fn ends_for_lack_of_items(&self, root: &Value) -> bool {
        let reached = |hops| {
            let found = match hops <= self.singular_length() {
                true => vec![self.follow(hops, root)?.clone()],
                false => self.search(hops, root)?,
            };
            Some((found, self.hops().nth(hops)?)).filter(|(found, _)| !found.is_empty())
        };
        let Some((parents, hop)) = (0..self.query.segments.len()).rev().find_map(reached) else { return false };
        let items: Vec<_> = parents.iter().filter_map(Value::as_array).flatten().collect();
        let are_lists =
            parents.iter().any(Value::is_array) && parents.iter().all(|one| one.is_array() || one.is_null());
        let is_in_an_item = |name: &&str| items.iter().any(|item| item.get(name).is_some());
        match hop {
            Hop::Name(_) | Hop::Index(_) => false,
            Hop::Children { tested } => are_lists && (items.is_empty() || tested.iter().all(is_in_an_item)),
            Hop::Untraceable => are_lists && items.is_empty(),
        }
    }

    /// `None` means missing. A search in something that is missing is missing too, not an empty list.
    pub fn select(&self, root: &Value) -> Option<Value> {
        let start = self.follow(self.singular_length(), root)?;
        if self.is_singular() {
            return Some(start.clone());
        }
        if !start.is_object() && !start.is_array() {
            return None;
        }
        self.search(self.query.segments.len(), root).map(Value::Array)
    }

    /// What the first `hops` segments match.
    fn search(&self, hops: usize, root: &Value) -> Option<Vec<Value>> {
        let Some(stand_ins) = StandIns::new(&self.tail, root) else { return matches(self.query.clone(), hops, root) };
        let mut disguised = root.clone();
        stand_ins.disguise(&mut disguised);
        let mut found =
            Value::Array(matches(parse_query(&stand_ins.disguise_query(&self.tail)).ok()?, hops, &disguised)?);
        stand_ins.restore(&mut found);
        found.as_array_mut().map(std::mem::take)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tail)
    }
}

/// A negative index counts from the end.
pub(crate) fn item_at(items: &[Value], index: i64) -> Option<&Value> {
    items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?)
}

/// `.name`, or `["name"]` where the short form does not do.
pub(crate) fn name_hop(name: &str) -> String {
    if super::template::is_name(name) { format!(".{name}") } else { format!("[{}]", Value::from(name)) }
}

fn parse_query(tail: &str) -> Result<JpQuery, String> {
    parse_json_path(&format!("${tail}")).map_err(|_| format!("`{tail}` is not a JSONPath"))
}

fn matches(mut query: JpQuery, hops: usize, root: &Value) -> Option<Vec<Value>> {
    query.segments.truncate(hops);
    Some(js_path_process(&query, root).ok()?.into_iter().map(|found| found.val.clone()).collect())
}
