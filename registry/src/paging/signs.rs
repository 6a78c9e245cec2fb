//! Finds the lists in a reply, and the signs that one of them has further pages.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Paging;
use crate::folded;

// Names are compared in lower case, without `_`, `-` and the like.
const LISTS: &str = "items data results result records rows list content entries nodes edges value values hits objects";
/// Objects beside a list that describe its page.
const PAGE_OBJECTS: &str = "meta metadata pagination paging page pageinfo links cursor cursors responsemetadata";
const NEXT: &str = "next nextpage nexturl nextlink nextpageurl nextpageuri nextcursor nextpagetoken nexttoken nextmarker \
    nextoffset odatanextlink continuationtoken xnextpage xnextcursor";
const HAS_MORE: &str = "hasmore hasnext hasnextpage hasmorepages more istruncated xhasmore";
const TOTALS: &str = "totalcount totalitems totalelements totalresults totalentries totalrecords totalrows totalsize \
    totalobjects odatacount xtotal xtotalcount";
/// These may also be a sum of money or of quantities.
const BARE_TOTALS: &str = "total count";
const PAGE_COUNTS: &str = "totalpages pagecount lastpage pages xtotalpages";
const PAGE_NUMBERS: &str = "page currentpage current pageno pagenum pagenumber pageindex number xpage";
const POSITIONS: &str = "limit offset skip start perpage pagesize size previous prev";
const ENVELOPE: &str = "code status message msg success ok error errors object kind requestid timestamp";
const LEVELS: usize = 5;

/// A list that is one page of several.
#[derive(Clone, Debug, PartialEq)]
pub struct Unfinished {
    /// The fields that lead to the list.
    pub path: Vec<String>,
    /// What shows that there is more, such as "`total` is 57".
    pub sign: String,
}

fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

pub(super) fn at<'v>(body: &'v Value, path: &[String]) -> Option<&'v Value> {
    path.iter().try_fold(body, |value, name| value.get(name))
}

pub(super) fn names_in(path: &str) -> Vec<String> {
    path.split('.').filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// For each object in the body that holds lists and is in no list itself, the path to the list that it is most about.
fn lists(body: &Value, path: &[String]) -> Vec<Vec<String>> {
    let Some(fields) = body.as_object().filter(|_| path.len() < LEVELS) else {
        return Vec::from_iter(body.is_array().then(|| path.to_vec()));
    };
    let under = |name: &String| [path, std::slice::from_ref(name)].concat();
    let content = || fields.iter().filter(|(name, _)| !is_in(PAGE_OBJECTS, &folded(name)));
    let own = content().filter_map(|(name, field)| Some((name, field.as_array()?)));
    let own = own.max_by_key(|(name, items)| (is_in(LISTS, &folded(name)), items.len())).map(|(name, _)| under(name));
    let inner = content().filter(|(_, field)| field.is_object()).flat_map(|(name, field)| lists(field, &under(name)));
    own.into_iter().chain(inner).collect()
}

/// The path to the list that the whole reply is about.
pub fn main_list(body: &Value, paging: Option<&Paging>) -> Option<Vec<String>> {
    if let Some(items) = paging.and_then(|paging| paging.items.as_deref()) {
        return Some(names_in(items));
    }
    let rank = |path: &Vec<String>| {
        let length = at(body, path).and_then(Value::as_array).map(Vec::len);
        (path.last().is_none_or(|name| is_in(LISTS, &folded(name))), length)
    };
    lists(body, &[]).into_iter().rev().max_by_key(rank)
}

/// What a reply says about one of its lists: the fields around the list, and for the main list also the headers.
pub(super) struct Page<'p> {
    pub items: &'p [Value],
    /// Each has its name as written, its folded name and its value.
    facts: Vec<(&'p str, String, Value)>,
    link: Option<&'p str>,
    /// Whether the list is part of a thing, as the lines of an order are.
    is_in_a_thing: bool,
}

impl<'p> Page<'p> {
    pub fn of(body: &'p Value, path: &[String], headers: Option<&'p BTreeMap<String, String>>) -> Option<Self> {
        let items = at(body, path)?.as_array()?;
        let mut page = Self { items, facts: Vec::new(), link: None, is_in_a_thing: false };
        let holders = (0..path.len()).rev().take(if headers.is_some() { LEVELS } else { 1 });
        for (level, holder) in holders.filter_map(|depth| at(body, &path[..depth])?.as_object()).enumerate() {
            if holder.contains_key("id") {
                page.is_in_a_thing |= level == 0;
                break;
            }
            page.add_facts(holder);
        }
        for (name, text) in headers.into_iter().flatten() {
            let value = text.parse().unwrap_or_else(|_| text.as_str().into());
            page.facts.extend(
                [NEXT, HAS_MORE, TOTALS, PAGE_COUNTS, PAGE_NUMBERS]
                    .iter()
                    .any(|names| is_in(names, &folded(name)))
                    .then(|| (name.as_str(), folded(name), value)),
            );
        }
        page.link = headers.and_then(|headers| next_link(headers.get("link")?));
        Some(page)
    }

    fn add_facts(&mut self, holder: &'p Map<String, Value>) {
        for (name, value) in holder {
            match (folded(name), value) {
                (key, Value::Object(inner)) if is_in(PAGE_OBJECTS, &key) => self.add_facts(inner),
                (_, Value::Object(inner)) if inner.values().any(Value::is_array) => {}
                (key, Value::Object(inner)) => {
                    let meant = ["href", "link", "url", "value"].iter().find_map(|key| inner.get(*key));
                    self.facts.push((name, key, meant.cloned().unwrap_or_default()));
                }
                (_, Value::Array(_)) => {}
                (key, _) => self.facts.push((name, key, value.clone())),
            }
        }
    }

    fn facts_named(&self, names: &'static str) -> impl Iterator<Item = (&'p str, &Value)> {
        self.facts.iter().filter(move |(_, key, _)| is_in(names, key)).map(|(name, _, value)| (*name, value))
    }

    /// The link or the cursor that leads to the next page, with the name of its place.
    pub fn next(&self) -> Option<(&'p str, Value)> {
        let has_more = self.facts_named(HAS_MORE).map(|(_, value)| value == true).next();
        let names = if has_more == Some(true) { "endcursor cursor" } else { "" };
        let field = self.facts_named(NEXT).chain(self.facts_named(names)).find(|(_, value)| leads_on(value));
        let field = field.filter(|_| has_more != Some(false)).map(|(name, value)| (name, value.clone()));
        self.link.map(|link| ("Link", link.into())).or(field)
    }

    /// The reply's own number for this page.
    pub fn number(&self) -> Option<u64> {
        self.facts_named(PAGE_NUMBERS).find_map(|(_, value)| whole_number(value))
    }

    /// How many items the whole list has, with the name of the field that says so.
    pub fn total(&self) -> Option<(&'p str, u64)> {
        let names = [NEXT, HAS_MORE, TOTALS, BARE_TOTALS, PAGE_COUNTS, ENVELOPE];
        let has_a_position = self.facts_named(POSITIONS).chain(self.facts_named(PAGE_NUMBERS)).next().is_some();
        let is_only_a_page = self.facts.iter().all(|(_, key, _)| names.iter().any(|names| is_in(names, key)));
        let bare = self.facts_named(if has_a_position || is_only_a_page { BARE_TOTALS } else { "" });
        let totals =
            self.facts_named(TOTALS).chain(bare).filter_map(|(name, value)| Some((name, whole_number(value)?)));
        totals
            .filter(|(name, total)| has_a_position || name.contains('-') || !is_a_sum(self.items, *total))
            .max_by_key(|(_, total)| *total)
    }

    /// Whether the reply says in so many words that there is, or is not, another page.
    pub fn says_more(&self) -> Option<(&'p str, bool)> {
        let flag = |names, more: bool| {
            self.facts_named(names).find_map(|(name, value)| Some((name, value.as_bool()? == more)))
        };
        flag(HAS_MORE, true).or_else(|| flag("last islast", false))
    }

    /// Says what shows that the list has more than the `seen` items.
    pub fn sign_of_more(&self, seen: usize) -> Option<String> {
        if let Some((name, _)) = self.next() {
            return Some(format!("`{name}` leads to a next page"));
        }
        if let Some((name, true)) = self.says_more() {
            return Some(format!("`{name}` says that there is more"));
        }
        match self.total() {
            Some((name, total)) => (total > seen as u64).then(|| format!("`{name}` is {total}, and {seen} came")),
            None => {
                let (name, pages) =
                    self.facts_named(PAGE_COUNTS).find_map(|(name, value)| Some((name, whole_number(value)?)))?;
                (pages > 1).then(|| format!("`{name}` is {pages}"))
            }
        }
    }

    /// The value of the field that a skill's `paging` names as `next`.
    pub fn declared_next(&self, body: &Value, next: &str) -> Option<Value> {
        let (root, path) = match next.strip_prefix("[-1]") {
            Some(path) => (self.items.last()?, path),
            None => (body, next),
        };
        let value = root.get(path).or_else(|| at(root, &names_in(path)));
        value.filter(|value| leads_on(value) && !matches!(self.says_more(), Some((_, false)))).cloned()
    }

    /// For a skill that declares its paging, a page is the last one only if something shows it.
    pub fn may_have_more(&self, body: &Value, paging: &Paging, seen: usize) -> bool {
        match &paging.next {
            Some(next) => self.declared_next(body, next).is_some(),
            None if self.items.is_empty() => false,
            None => {
                let by_total = self.total().map(|(_, total)| total > seen as u64);
                self.says_more().map(|(_, more)| more).or(by_total).unwrap_or(true)
            }
        }
    }
}

fn leads_on(next: &Value) -> bool {
    next.as_str().map_or(next.as_i64().is_some_and(|number| number > 0), |text| !["", "0"].contains(&text))
}

/// Some services give a count as text.
fn whole_number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether `total` adds up a field of the items, or the product of two, as the total of a cart does.
fn is_a_sum(items: &[Value], total: u64) -> bool {
    const FIELDS: usize = 20;
    let first = items.first().and_then(Value::as_object).into_iter().flatten();
    let amounts = first.filter(|(name, value)| value.is_number() && !folded(name).ends_with("id"));
    let names: Vec<_> = amounts.map(|(name, _)| name).take(FIELDS).collect();
    let of = |item: &Value, name: &String| item[name].as_f64().unwrap_or_default();
    let adds_up = |term: &dyn Fn(&Value) -> f64| (items.iter().map(term).sum::<f64>() - total as f64).abs() < 0.005;
    names.iter().enumerate().any(|(at, one)| {
        adds_up(&|item| of(item, one))
            || names[..at].iter().any(|other| adds_up(&|item| of(item, one) * of(item, other)))
    })
}

/// The target of `rel="next"` in a `Link` header (RFC 8288).
fn next_link(header: &str) -> Option<&str> {
    header.split('<').filter_map(|link| link.split_once('>')).find_map(|(target, parameters)| {
        let mut relations = parameters.split([';', ',']).filter_map(|one| one.split_once('='));
        let (_, relations) = relations.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        relations.split([' ', '"', '\'']).any(|one| one.eq_ignore_ascii_case("next")).then_some(target)
    })
}

/// The lists in a reply that are one page of several. `seen` is the length of the main list where a skill has joined pages itself.
pub fn unfinished_lists(
    body: &Value,
    headers: &BTreeMap<String, String>,
    paging: Option<&Paging>,
    seen: usize,
) -> Vec<Unfinished> {
    let main = main_list(body, paging);
    let others = lists(body, &[]).into_iter().filter(|path| Some(path) != main.as_ref());
    let unfinished = |path: Vec<String>| {
        let is_main = Some(&path) == main.as_ref();
        let page = Page::of(body, &path, is_main.then_some(headers))
            .filter(|page| !page.is_in_a_thing || page.link.is_some())?;
        let seen = page.items.len().max(if is_main { seen } else { 0 });
        let is_declared = || paging.is_some_and(|paging| is_main && page.may_have_more(body, paging, seen));
        let sign = page.sign_of_more(seen).or_else(|| is_declared().then(|| "its skill declares `paging`".into()))?;
        Some(Unfinished { path, sign })
    };
    main.clone().into_iter().chain(others).filter_map(unfinished).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unfinished(body: Value, headers: &[(&str, &str)]) -> Vec<String> {
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        unfinished_lists(&body, &headers, None, 0).into_iter().map(|list| list.path.join(".")).collect()
    }

    #[test]
    fn the_usual_signs_of_another_page_are_found() {
        let items = json!([{"id": 1, "price": 5}, {"id": 2, "price": 6}]);
        for (body, path) in [
            (json!({"items": items, "next": "/things?page=2"}), "items"),
            (json!({"things": items, "errors": [], "total": 3}), "things"),
            (json!({"count": 9, "previous": null, "results": items}), "results"),
            (json!({"data": items, "has_more": true}), "data"),
            (json!({"data": items, "meta": {"pagination": {"totalPages": 4}}}), "data"),
            (json!({"code": 0, "data": {"list": items, "total": "11", "pageNum": 1, "facets": 1}}), "data.list"),
            (json!({"_embedded": {"things": items}, "_links": {"next": {"href": "?p=2"}}}), "_embedded.things"),
            (json!({"content": items, "last": false}), "content"),
            (
                json!({"repo": {"id": 1, "issues": {"nodes": items, "pageInfo": {"hasNextPage": true}}}}),
                "repo.issues.nodes",
            ),
        ] {
            assert_eq!(unfinished(body.clone(), &[]), [path], "{body}");
        }
        for header in [("link", r#"<a,b>; rel="prev", </c>; rel="next last""#), ("x-total-count", "11")] {
            assert_eq!(unfinished(items.clone(), &[header]), [""]);
        }
    }

    #[test]
    fn a_whole_list_and_a_sum_of_money_are_no_page() {
        let lines = json!([{"price": 12.5, "quantity": 2}, {"price": 5, "quantity": 1}]);
        for body in [
            json!({"items": lines, "next": null, "total": 2}),
            json!({"items": lines, "next_cursor": "abc", "has_more": false}),
            json!({"items": lines, "total": 30}),
            json!({"items": lines, "count": 3}),
            json!({"items": lines, "total": 27, "discount": 3}),
            json!({"id": 7, "items": lines, "total": 99, "next": "ship"}),
        ] {
            assert_eq!(unfinished(body.clone(), &[("link", "</a>; rel=\"first\"")]), [""; 0], "{body}");
        }
    }
}
