//! Asks for one page after another, and joins their items into one response.

use std::collections::BTreeMap;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use serde_json::Value;
use url::Url;

use super::Paging;
use super::lists::{at, main_list, siblings};
use super::signs::Page;
use crate::exchange::header_texts;
use crate::{Request, Response, plain};

const MAX_PAGES: usize = 1_000;
const MAX_MIB: usize = 32;

/// How the request for a further page differs from the first.
#[derive(Clone, PartialEq)]
pub(crate) enum Turn {
    Link(Url),
    Parameter(String, Value),
}

impl Turn {
    pub fn apply(&self, request: &mut Request) {
        let (name, value) = match self {
            Self::Link(url) => return request.url.clone_from(url),
            Self::Parameter(name, value) => (name, value),
        };
        if let Some(mut body) = body_with_parameters(request, name) {
            parameters_in(&mut body)[name] = value.clone();
            request.body = body.to_string().into_bytes();
            request.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
            return;
        }
        let others: Vec<_> = request.url.query_pairs().into_owned().filter(|(own, _)| own != name).collect();
        request.url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, &plain(value));
    }
}

/// A search that is sent as JSON takes its paging there too, unless the parameter is in its query already.
fn body_with_parameters(request: &Request, name: &str) -> Option<Value> {
    let is_an_empty_search = request.method == Method::POST && request.body.is_empty() && request.url.query().is_none();
    let body =
        serde_json::from_slice(if is_an_empty_search { b"{}" } else { &request.body }).ok().filter(Value::is_object);
    if request.url.query_pairs().any(|(own, _)| own == name) { None } else { body }
}

/// A GraphQL request has its parameters under `variables`.
fn parameters_in(body: &mut Value) -> &mut Value {
    if body.get("query").is_some_and(Value::is_string) && body.get("variables").is_some_and(Value::is_object) {
        &mut body["variables"]
    } else {
        body
    }
}

fn number_sent(request: &Request, name: &str) -> Option<u64> {
    let in_query = || request.url.query_pairs().find(|(own, _)| own == name)?.1.parse().ok();
    body_with_parameters(request, name)
        .and_then(|mut body| parameters_in(&mut body).get(name)?.as_u64())
        .or_else(in_query)
}

/// The pages of one list so far.
pub(crate) struct Collector<'c> {
    paging: &'c Paging,
    /// The fields that lead to the list, once the first page has shown them.
    path: Option<Vec<String>>,
    items: Vec<Value>,
    /// The other lists beside it, such as JSON:API's `included`, by their paths.
    others: BTreeMap<Vec<String>, Vec<Value>>,
    /// What the latest page with items said of the whole list's length.
    total: Option<u64>,
    /// Whether the first page said nothing of further pages, so that asking for them is only a try.
    is_trying: bool,
    last_page_start: usize,
    last_body: Value,
    bytes: usize,
    turns: Vec<Turn>,
}

impl<'c> Collector<'c> {
    pub fn new(paging: &'c Paging) -> Self {
        let (path, items, last_page_start, last_body, bytes, turns) = Default::default();
        let (others, total, is_trying) = Default::default();
        Self { paging, path, items, others, total, is_trying, last_page_start, last_body, bytes, turns }
    }

    /// Takes the answer to `request`, and gives the way to the next page, or `None` after the last.
    pub fn add(&mut self, request: &Request, response: &Response) -> Result<Option<Turn>, String> {
        let (body, headers) = (response.value().unwrap_or_default(), header_texts(&response.headers));
        self.path = self.path.take().or_else(|| main_list(&body, Some(self.paging)));
        // A Rust skill may also send requests that are about no list.
        let Some(path) = self.path.clone() else { return Ok(None) };
        let page = Page::of(&body, &path, Some(&headers), self.paging)
            .ok_or(format!("a page has no list at `{}`", path.join(".")))?;
        let is_repeated = !page.items.is_empty() && page.items == &self.items[self.last_page_start..];
        // Some services count pages from 0 and others from 1, so page 1 may be the first page again.
        let first_page = self.paging.page.clone().map(|name| Turn::Parameter(name, 1.into()));
        let may_be_the_first = self.turns.len() == 1 && self.turns.first() == first_page.as_ref();
        self.is_trying |= self.turns.is_empty() && self.paging.is_guessed && page.is_silent();
        if is_repeated && !may_be_the_first && self.is_trying {
            return Ok(None);
        } else if is_repeated && !may_be_the_first {
            return Err("the service gave the same page twice; check the skill's `paging`".into());
        } else if !is_repeated {
            self.last_page_start = self.items.len();
            self.items.extend_from_slice(page.items);
            if !page.items.is_empty()
                && let Some((_, total)) = page.total()
            {
                self.total = Some(total);
            }
            for (path, items) in siblings(&body, &path) {
                let known = self.others.entry(path).or_default();
                // A list that every page repeats, such as the columns of a table, is kept once.
                if known != items {
                    known.extend_from_slice(items);
                }
            }
        }
        self.bytes += response.body.len();
        let turn = self.turn(request, &body, &page)?;
        self.last_body = body;
        let Some(turn) = turn else {
            let (came, lacking) = (self.items.len(), self.total.filter(|total| *total > self.items.len() as u64));
            return lacking
                .map_or(Ok(None), |total| Err(format!("its total is {total}, and its pages gave only {came} items")));
        };
        if self.turns.contains(&turn) {
            return Err("its pages lead in a circle".into());
        } else if self.turns.len() + 1 >= MAX_PAGES || self.bytes > MAX_MIB << 20 {
            return Err(format!(
                "the list is past the limit of {MAX_PAGES} pages or {MAX_MIB} MiB; narrow it with a filter"
            ));
        }
        self.turns.push(turn.clone());
        Ok(Some(turn))
    }

    fn turn(&self, request: &Request, body: &Value, page: &Page) -> Result<Option<Turn>, String> {
        let Paging { cursor, next, offset, page: number, is_guessed, .. } = self.paging;
        let is_counting = matches!(self.turns.last(), Some(Turn::Parameter(name, _)) if Some(name) != cursor.as_ref());
        let next = match next {
            Some(field) => page.declared_next(body, field),
            None if *is_guessed && !is_counting => page.next().map(|(_, next)| next),
            None => None,
        };
        let link = if *is_guessed || cursor.is_none() { next.as_ref().and_then(Value::as_str) } else { None };
        let link = link.filter(|text| text.starts_with('/') || text.contains("://") || text.contains('?'));
        let link = link.and_then(|text| request.url.join(text).ok());
        match (&link, &next, cursor) {
            (Some(url), ..) if url.origin() == request.url.origin() => return Ok(link.map(Turn::Link)),
            (None, Some(next), Some(name)) => return Ok(Some(Turn::Parameter(name.clone(), next.clone()))),
            _ => {}
        }
        let sign = page.sign_of_more(self.items.len());
        let has_more = match (self.turns.is_empty() && *is_guessed, is_counting || !is_guessed) {
            (true, _) => {
                // A bare list has no field for a cursor, so the lack of one does not show that the list has ended.
                let may_go_on = offset.is_some() || number.is_some() || cursor.is_some() && body.is_array();
                sign.is_some() || self.is_trying && !page.items.is_empty() && may_go_on
            }
            (_, true) => page.may_have_more(body, self.items.len()),
            _ => next.is_some() || matches!(page.says_more(), Some((_, true))),
        };
        let counted = |name: &String, count: u64| Ok(Some(Turn::Parameter(name.clone(), count.into())));
        match (offset, number, link) {
            _ if !has_more => Ok(None),
            (Some(name), ..) => counted(name, number_sent(request, name).unwrap_or(0) + page.items.len() as u64),
            (_, Some(name), _) => {
                counted(name, number_sent(request, name).or(page.number()).map_or(1, |own| own.saturating_add(1)))
            }
            (.., Some(url)) => {
                Err(format!("its next page is at {}, outside the service", url.origin().ascii_serialization()))
            }
            _ => Err(format!(
                "{}, but nothing says how to ask for the rest; declare `paging` on the skill",
                sign.unwrap_or("it may have more pages".into())
            )),
        }
    }

    /// Gives the last page, with the items of all the pages in its list.
    pub fn joined(mut self, mut last: Response) -> Response {
        let path = self.path.unwrap_or_default();
        if !self.turns.is_empty() && at(&self.last_body, &path).is_some() {
            for (path, items) in self.others.into_iter().chain([(path, self.items)]) {
                *path.iter().fold(&mut self.last_body, |value, name| &mut value[name]) = items.into();
            }
            last.set_json(&self.last_body);
        }
        last
    }
}
