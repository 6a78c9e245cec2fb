//! Finds the lists in a response.

use serde_json::Value;

use super::Paging;
use crate::{folded, is_in};

// Names are compared in lower case, without `_`, `-` and the like.
const LISTS: &str = "items data results result records rows list content entries nodes edges value values hits objects";
/// Objects beside a list that describe its page.
pub(super) const PAGE_OBJECTS: &str =
    "meta metadata pagination paging page pageinfo links cursor cursors responsemetadata";
pub(super) const LEVELS: usize = 5;

pub(super) fn at<'v>(body: &'v Value, path: &[String]) -> Option<&'v Value> {
    path.iter().try_fold(body, |value, name| value.get(name))
}

/// The names in a path that `paging` gives. A GraphQL skill's paths start inside `data`, as its output does.
pub(super) fn declared_path(body: &Value, path: &str) -> Vec<String> {
    let names: Vec<_> = path.split('.').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let is_inside = names.first().is_some_and(|first| body.get(first).is_none() && body["data"].get(first).is_some());
    is_inside.then(|| "data".to_owned()).into_iter().chain(names).collect()
}

/// The other lists in the object that holds the list at `path`.
pub(super) fn siblings<'v>(body: &'v Value, path: &[String]) -> Vec<(Vec<String>, &'v Vec<Value>)> {
    let Some((own, holder)) = path.split_last() else { return Vec::new() };
    let fields = at(body, holder).and_then(Value::as_object).into_iter().flatten().filter(|(name, _)| *name != own);
    fields
        .filter_map(|(name, field)| Some(([holder, std::slice::from_ref(name)].concat(), field.as_array()?)))
        .collect()
}

/// For each object in the body that holds lists and is in no list itself, the path to the list that it is most about.
pub(super) fn lists(body: &Value, path: &[String]) -> Vec<Vec<String>> {
    let (Some(fields), true) = (body.as_object(), path.len() < LEVELS) else {
        return Vec::from_iter(body.is_array().then(|| path.to_vec()));
    };
    let under = |name: &String| [path, std::slice::from_ref(name)].concat();
    let content = || fields.iter().filter(|(name, _)| !is_in(PAGE_OBJECTS, &folded(name)));
    let own = content().filter_map(|(name, field)| Some((name, field.as_array()?)));
    let own = own.max_by_key(|(name, items)| (is_in(LISTS, &folded(name)), items.len())).map(|(name, _)| under(name));
    let inner = content().filter(|(_, field)| field.is_object()).flat_map(|(name, field)| lists(field, &under(name)));
    own.into_iter().chain(inner).collect()
}

/// The path to the list that the whole response is about.
pub fn main_list(body: &Value, paging: Option<&Paging>) -> Option<Vec<String>> {
    if let Some(items) = paging.and_then(|paging| paging.items.as_deref()) {
        return Some(declared_path(body, items));
    }
    let rank = |path: &Vec<String>| {
        let length = at(body, path).and_then(Value::as_array).map(Vec::len);
        (path.last().is_none_or(|name| is_in(LISTS, &folded(name))), length)
    };
    lists(body, &[]).into_iter().rev().max_by_key(rank)
}
