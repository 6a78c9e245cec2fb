//! Reads what a response says about the page of one of its lists.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Paging;
use super::lists::{LEVELS, PAGE_OBJECTS, at, declared_path};
use crate::{folded, is_in};

// Names are compared in lower case, without `_`, `-` and the like.
const NEXT: &str = "next nextpage nexturl nextlink nextpageurl nextpageuri nextcursor nextpagetoken nexttoken nextmarker \
    nextoffset odatanextlink continuationtoken continue";
const HAS_MORE: &str = "hasmore hasnext hasnextpage hasmorepages more istruncated";
const TOTALS: &str = "totalcount totalitems totalelements totalresults totalentries totalrecords totalrows totalsize \
    totalobjects odatacount contentrange";
/// These may also be a sum of money or of quantities.
const BARE_TOTALS: &str = "total count";
const PAGE_COUNTS: &str = "totalpages pagecount lastpage pages";
const PAGE_NUMBERS: &str = "page currentpage current pageno pagenum pagenumber pageindex number";
const POSITIONS: &str = "limit offset skip start perpage pagesize size previous prev startat startindex maxresults";
const MONEY: &str = "subtotal discount tax shipping currency amount price fee quantity qty";
const ENVELOPE: &str = "code status message msg success ok error errors object kind requestid timestamp";

/// What a header says of the page. `X-WP-Total` is read as `total`, and `Content-Range: items 0-9/57` as a total of 57.
fn header_fact<'h>(name: &'h str, text: &str) -> Option<(&'h str, String, Value)> {
    let is_known = |key: &String| [NEXT, HAS_MORE, TOTALS, PAGE_COUNTS, "page"].iter().any(|names| is_in(names, key));
    if name.ends_with("per-page") {
        return None;
    }
    let starts = [0].into_iter().chain(name.match_indices('-').map(|(at, _)| at));
    let key = starts
        .map(|at| folded(&name[at..]))
        .map(|key| if key == "total" { "totalcount".into() } else { key })
        .find(is_known)?;
    // A quota and a time have totals too.
    let is_of_the_list =
        !["limit", "quota", "time", "cost"].iter().any(|word| name.contains(word)) && !text.starts_with("bytes");
    let text = if key == "contentrange" { text.rsplit('/').next().unwrap_or(text) } else { text };
    is_of_the_list.then(|| (name, key, text.parse().unwrap_or_else(|_| text.into())))
}

/// What a response says about one of its lists: the fields around the list, and for the main list also the headers.
pub(super) struct Page<'p> {
    pub items: &'p [Value],
    /// Each has its name as written, its folded name and its value.
    facts: Vec<(&'p str, String, Value)>,
    pub link: Option<&'p str>,
    /// Whether the list is part of a thing, as the lines of an order are.
    pub is_in_a_thing: bool,
    paging: &'p Paging,
}

impl<'p> Page<'p> {
    pub fn of(
        body: &'p Value,
        path: &[String],
        headers: Option<&'p BTreeMap<String, String>>,
        paging: &'p Paging,
    ) -> Option<Self> {
        let items = at(body, path)?.as_array()?;
        let mut page = Self { items, facts: Vec::new(), link: None, is_in_a_thing: false, paging };
        let holders = (0..path.len()).rev().take(if headers.is_some() { LEVELS } else { 1 });
        for (level, holder) in holders.filter_map(|depth| at(body, &path[..depth])?.as_object()).enumerate() {
            if holder.contains_key("id") {
                page.is_in_a_thing |= level == 0;
                break;
            }
            page.add_facts(holder);
        }
        page.facts.extend(headers.into_iter().flatten().filter_map(|(name, text)| header_fact(name, text)));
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
        // A response may give the next cursor under the name of the input that takes it.
        let cursor = if self.items.is_empty() { None } else { self.paging.cursor.as_deref().map(folded) };
        let by_input =
            self.facts.iter().filter(|(_, key, _)| Some(key) == cursor.as_ref()).map(|(name, _, value)| (*name, value));
        let has_no_next = self.facts_named(NEXT).next().is_none();
        let is_a_word = |value: &Value| {
            value.as_str().is_some_and(|text| text.chars().all(|one| one.is_alphabetic() || one == '/'))
        };
        // Beside a user or a state, `"next": "review"` is where the flow goes on.
        let is_of_a_flow = |name: &str, value: &Value| {
            name == "next" && cursor.is_none() && is_a_word(value) && !self.is_only_a_page()
        };
        let all = self
            .facts_named(NEXT)
            .chain(self.facts_named(names))
            .chain(has_no_next.then_some(by_input).into_iter().flatten());
        let field = all.into_iter().find(|(name, value)| leads_on(value) && !is_of_a_flow(name, value));
        let field = if has_more == Some(false) { None } else { field.map(|(name, value)| (name, value.clone())) };
        self.link.map(|link| ("Link", link.into())).or(field)
    }

    /// Whether all the fields around the list are about paging, or belong to any response.
    fn is_only_a_page(&self) -> bool {
        let names = [NEXT, HAS_MORE, TOTALS, BARE_TOTALS, PAGE_COUNTS, PAGE_NUMBERS, POSITIONS, ENVELOPE];
        self.facts.iter().all(|(_, key, _)| names.iter().any(|names| is_in(names, key)))
    }

    /// Whether nothing in the response says if this is the last page.
    pub fn is_silent(&self) -> bool {
        let counts_pages = self.facts_named(PAGE_COUNTS).next().is_some();
        self.facts_named(NEXT).next().is_none() && self.says_more().is_none() && self.total().is_none() && !counts_pages
    }

    /// The response's own number for this page.
    pub fn number(&self) -> Option<u64> {
        self.facts_named(PAGE_NUMBERS).find_map(|(_, value)| whole_number(value))
    }

    /// How many items the whole list has, with the name of the field that says so.
    pub fn total(&self) -> Option<(&'p str, u64)> {
        let has_a_position = self.facts_named(POSITIONS).chain(self.facts_named(PAGE_NUMBERS)).next().is_some();
        let mut fields = self.items.first().and_then(Value::as_object).into_iter().flat_map(Map::keys);
        let is_a_cart = self.facts_named(MONEY).next().is_some()
            || !self.is_only_a_page() && fields.any(|name| is_in("quantity qty", &folded(name)));
        // Beside an empty list, as in `{"total": 12, "failures": []}`, a total counts something else.
        let is_a_count = has_a_position || !self.items.is_empty() && (self.paging.has_a_parameter() || !is_a_cart);
        let bare = self.facts_named(if is_a_count { BARE_TOTALS } else { "" });
        let totals =
            self.facts_named(TOTALS).chain(bare).filter_map(|(name, value)| Some((name, whole_number(value)?)));
        totals
            .filter(|(name, total)| has_a_position || name.contains('-') || !is_a_sum(self.items, *total))
            .max_by_key(|(_, total)| *total)
    }

    /// Whether the response says in so many words that there is, or is not, another page.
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
        let value = root.get(path).or_else(|| at(root, &declared_path(root, path)));
        value.filter(|value| leads_on(value) && !matches!(self.says_more(), Some((_, false)))).cloned()
    }

    /// For a skill that declares its paging, a page is the last one only if something shows it.
    pub fn may_have_more(&self, body: &Value, seen: usize) -> bool {
        match &self.paging.next {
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
