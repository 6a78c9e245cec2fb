//! The tail of an RFC 9535 JSONPath: what follows `$name` in a reference.

use std::borrow::Cow;
use std::fmt;

use jsonpath_rust::parser::model::{Filter, JpQuery, Segment, Selector};
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

use super::big_numbers::StandIns;
use super::filters::{self, Probe, flaw};
use super::holes::{self, Hole, UNKNOWN_NAME};
use super::template::{Scope, Template};
use crate::limits;

#[derive(Clone, Debug)]
pub struct Path {
    tail: String,
    query: JpQuery,
    /// The references in it. While it has any, `query` holds stand-ins for them.
    holes: Vec<Hole>,
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.query == other.query
    }
}

/// One segment of a path, as far as a schema can follow it.
#[derive(PartialEq)]
pub(crate) enum Hop<'a> {
    Name(&'a str),
    Index(i64),
    /// One child, whose name or index a reference gives.
    Chosen,
    /// Any number of a value's children, of which a filter may keep some.
    Children {
        probes: Vec<Probe>,
    },
    Untraceable,
}

impl Path {
    /// The path to the value itself.
    pub fn root() -> Self {
        Self { tail: String::new(), query: JpQuery::new(Vec::new()), holes: Vec::new() }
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
            return Ok(Self { tail: tail.to_owned(), query: JpQuery::new(segments), holes: Vec::new() });
        }
        if tail.is_empty() {
            return Ok(Self::root());
        }
        let holes = holes::find(tail)?;
        let path = Self::compile(&holes::with_stand_ins(tail, &holes));
        let path = path.map_err(|flaw| flaw.map_or_else(|| format!("`{tail}` is not a JSONPath"), str::to_owned))?;
        Ok(Self { tail: tail.to_owned(), holes, ..path })
    }

    /// The error is `None` for text that is no JSONPath at all.
    fn compile(tail: &str) -> Result<Self, Option<&'static str>> {
        let disguised = StandIns::new(tail, &Value::Null).map(|stand_ins| stand_ins.disguise_query(tail));
        let query = parse_query(disguised.as_deref().unwrap_or(tail)).ok_or(None)?;
        flaw(&query.segments)
            .map_or(Ok(Self { tail: tail.to_owned(), query, holes: Vec::new() }), |flaw| Err(Some(flaw)))
    }

    /// The path through these segments, if each is a name or an index.
    pub(super) fn of_segments(segments: &[Segment]) -> Option<Self> {
        segments.iter().try_fold(Self::root(), |mut path, segment| match segment {
            Segment::Selector(Selector::Name(name)) => Some(path.join(name)),
            Segment::Selector(Selector::Index(index)) => {
                path.tail += &format!("[{index}]");
                path.query.segments.push(segment.clone());
                Some(path)
            }
            _ => None,
        })
    }

    /// The references inside it, such as the one in `[?@.name == "${user.name}"]`.
    pub fn references(&self) -> impl Iterator<Item = &Template> {
        self.holes.iter().flat_map(|hole| hole.template.computed_parts())
    }

    /// Gives the path with the values of its references in it. Only such a path can select anything.
    pub fn bind(&self, scope: &dyn Scope) -> Result<Cow<'_, Self>, String> {
        if self.holes.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let bound = Self::compile(&holes::filled(&self.tail, &self.holes, scope)?);
        bound.map(Cow::Owned).map_err(|_| format!("the value of a reference has no place in `{self}`"))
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
        let query = JpQuery::new(self.query.segments.iter().skip(1).cloned().collect());
        Self { holes: holes::find(&tail).unwrap_or_default(), tail, query }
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
            Segment::Selector(Selector::Name(name)) if name == UNKNOWN_NAME => Hop::Chosen,
            Segment::Selector(Selector::Name(name)) => Hop::Name(name),
            Segment::Selector(Selector::Index(index)) => Hop::Index(*index),
            Segment::Selector(Selector::Filter(filter)) => Hop::Children { probes: filters::probes(filter, false) },
            Segment::Selector(_) => Hop::Children { probes: Vec::new() },
            Segment::Selectors(_) | Segment::Descendant(_) => Hop::Untraceable,
        })
    }

    fn singular_length(&self) -> usize {
        let is_singular =
            |segment: &&Segment| matches!(segment, Segment::Selector(Selector::Name(_) | Selector::Index(_)));
        self.query.segments.iter().take_while(is_singular).count()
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

    /// Whether `selected`, which [`select`](Self::select) gave, holds a match. A search gives an empty list for none.
    pub fn has_a_match(&self, selected: &Value) -> bool {
        self.is_singular() || selected.get(0).is_some()
    }

    /// The value that the path reaches by its leading names, before any index, filter or search.
    pub fn start<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        self.follow(self.hops().take_while(|hop| matches!(hop, Hop::Name(_))).count(), root)
    }

    /// Whether its leading names are followed by an index.
    pub fn picks_an_item(&self) -> bool {
        matches!(self.hops().find(|hop| !matches!(hop, Hop::Name(_))), Some(Hop::Index(_)))
    }

    /// Whether it starts with a search at any depth, such as `..name`.
    pub fn searches_everywhere(&self) -> bool {
        matches!(self.query.segments.first(), Some(Segment::Descendant(_)))
    }

    /// For a path that ends in a name: that name, and the objects in which the path looks for it.
    pub fn last_name<'v>(&self, root: &'v Value) -> Option<(&str, Vec<Cow<'v, Value>>)> {
        let (last, before) = self.query.segments.split_last()?;
        let (Segment::Selector(Selector::Name(name)), _) = at_any_depth(last) else { return None };
        let mut holders = self.looked_into(before.len(), root);
        holders.retain(|holder| holder.is_object());
        Some((name, holders))
    }

    /// The values to which the segment at `position` is applied.
    fn looked_into<'v>(&self, position: usize, root: &'v Value) -> Vec<Cow<'v, Value>> {
        let mut reached: Vec<Cow<Value>> = match position <= self.singular_length() {
            true => Vec::from_iter(self.follow(position, root).map(Cow::Borrowed)),
            false => self.search(position, root).unwrap_or_default(),
        };
        let mut next = 0;
        while next < reached.len() && at_any_depth(&self.query.segments[position]).1 {
            reached.extend(children_of(&reached[next]));
            next += 1;
        }
        reached
    }

    fn filters(&self) -> impl Iterator<Item = (usize, &Filter)> {
        self.query.segments.iter().enumerate().flat_map(|(position, segment)| {
            let selectors = match at_any_depth(segment).0 {
                Segment::Selector(selector) => std::slice::from_ref(selector),
                Segment::Selectors(selectors) => selectors,
                Segment::Descendant(_) => &[],
            };
            selectors
                .iter()
                .filter_map(move |one| if let Selector::Filter(filter) = one { Some((position, filter)) } else { None })
        })
    }

    pub fn has_a_filter(&self) -> bool {
        self.filters().next().is_some()
    }

    /// Says what is wrong with a pattern in one of its filters.
    pub fn pattern_flaw(&self) -> Option<&'static str> {
        self.filters().find_map(|(_, filter)| filters::pattern_flaw(filter))
    }

    /// For each of its filters: what the filter asks, and the items that it chooses among.
    pub fn probes<'v>(&self, root: &'v Value) -> Vec<(Vec<Probe>, Vec<Cow<'v, Value>>)> {
        let items = |position| self.looked_into(position, root).iter().flat_map(children_of).collect();
        self.filters().map(|(position, filter)| (filters::probes(filter, false), items(position))).collect()
    }

    /// Whether the object or list that the path looks into is there.
    pub fn parent_exists(&self, root: &Value) -> bool {
        if let Some((_, holders)) = self.last_name(root) {
            return !holders.is_empty();
        }
        let Some((_, before)) = self.query.segments.split_last() else { return true };
        let fits = |parent: &Cow<Value>| {
            parent.is_array() || parent.is_object() && !matches!(self.hops().last(), Some(Hop::Index(_)))
        };
        self.looked_into(before.len(), root).iter().any(fits)
            || !self.is_singular() && self.ends_for_lack_of_items(root)
    }

    /// For a path that matches nothing: whether that is because a list is empty or a filter left out every item.
    /// Otherwise the value does not have the form that the path assumes.
    pub fn ends_for_lack_of_items(&self, root: &Value) -> bool {
        let reached =
            |position| Some((self.looked_into(position, root), position)).filter(|(found, _)| !found.is_empty());
        let Some((parents, position)) = (0..self.query.segments.len()).rev().find_map(reached) else { return false };
        let is_filtered = self.filters().any(|(own, _)| own == position);
        let are_lists =
            parents.iter().any(|one| one.is_array()) && parents.iter().all(|one| one.is_array() || one.is_null());
        match self.hops().nth(position) {
            Some(Hop::Children { .. }) => are_lists,
            Some(Hop::Untraceable) => is_filtered || are_lists && parents.iter().all(|list| list.get(0).is_none()),
            _ => false,
        }
    }

    /// `None` means missing. A search in something that is missing is missing too, not an empty list.
    pub fn select(&self, root: &Value) -> Option<Value> {
        self.find(root).map(Cow::into_owned)
    }

    /// The same as [`select`](Self::select), with no copy of a value that `root` already has.
    pub fn find<'v>(&self, root: &'v Value) -> Option<Cow<'v, Value>> {
        let start = self.follow(self.singular_length(), root)?;
        match (&self.query.segments[self.singular_length()..], start) {
            ([], _) | ([Segment::Selector(Selector::Wildcard)], Value::Array(_)) => Some(Cow::Borrowed(start)),
            (_, Value::Object(_) | Value::Array(_)) => Some(Cow::Owned(
                self.search(self.query.segments.len(), root)?.into_iter().map(Cow::into_owned).collect(),
            )),
            _ => None,
        }
    }

    /// What the first `hops` segments match.
    fn search<'v>(&self, hops: usize, root: &'v Value) -> Option<Vec<Cow<'v, Value>>> {
        let Some(stand_ins) = StandIns::new(&self.tail, root) else {
            return Some(matches(self.query.clone(), hops, root)?.map(Cow::Borrowed).collect());
        };
        let mut disguised = root.clone();
        stand_ins.disguise(&mut disguised);
        let restored = |found: &Value| {
            let mut found = found.clone();
            stand_ins.restore(&mut found);
            Cow::Owned(found)
        };
        Some(matches(parse_query(&stand_ins.disguise_query(&self.tail))?, hops, &disguised)?.map(restored).collect())
    }

    /// The member names that it starts with. Whatever it finds is within the value that they lead to.
    pub fn leading_names(&self) -> Vec<&str> {
        self.names_from(0)
    }

    /// For a path into a list, the member names that it starts with inside each item. `[*].user.name` gives `user` and `name`.
    pub fn leading_names_in_items(&self) -> Vec<&str> {
        match self.query.segments.first() {
            Some(Segment::Selector(Selector::Index(_) | Selector::Wildcard | Selector::Slice(..))) => {
                self.names_from(1)
            }
            _ => Vec::new(),
        }
    }

    fn names_from(&self, position: usize) -> Vec<&str> {
        // A filter may compare with `$`, which is the whole value.
        if self.has_a_filter() && self.tail.contains('$') {
            return Vec::new();
        }
        self.hops().skip(position).map_while(|hop| if let Hop::Name(name) = hop { Some(name) } else { None }).collect()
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

/// Gives the segment without any `..` before it, and whether it had one.
fn at_any_depth(segment: &Segment) -> (&Segment, bool) {
    if let Segment::Descendant(inner) = segment { (inner, true) } else { (segment, false) }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

fn children_of<'v>(parent: &Cow<'v, Value>) -> Vec<Cow<'v, Value>> {
    match parent {
        Cow::Borrowed(value) => children(value).map(Cow::Borrowed).collect(),
        Cow::Owned(value) => children(value).cloned().map(Cow::Owned).collect(),
    }
}

fn parse_query(tail: &str) -> Option<JpQuery> {
    parse_json_path(&format!("${tail}")).ok()
}

fn matches(mut query: JpQuery, hops: usize, root: &Value) -> Option<impl Iterator<Item = &Value>> {
    query.segments.truncate(hops);
    Some(js_path_process(&query, root).ok()?.into_iter().map(|found| found.val))
}
