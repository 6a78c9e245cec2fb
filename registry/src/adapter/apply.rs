//! The adapters of one request, at work.

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{Adapter, Change, Move, moves, route};
use crate::formats::FORM;
use crate::page::{Locator, Page, Retarget};
use crate::{Exchange, Request, Response, Service, path, plain};

#[derive(Clone, Default)]
pub(crate) struct Adapting<'a> {
    pub route: String,
    adapters: Vec<&'a Adapter>,
    pub used: Vec<&'a Adapter>,
    /// The outdated adapters, and those for a response that already has what they would give it.
    pub needless: Vec<&'a Adapter>,
}

impl Adapter {
    pub fn is_for(&self, route: &str) -> bool {
        route::matches(&self.route, route)
    }

    /// What to look for in place of `locator` on the page at `path`.
    pub fn retarget(&self, path: &str, locator: &Locator) -> Option<&Retarget> {
        let Change::Control(own) = &self.change else { return None };
        let page = Page { path: self.route.trim_start_matches("GET ").into(), ..Page::default() };
        (own.from == *locator && (self.route == route::EVERY_ROUTE || page.is_at(path))).then_some(own)
    }

    pub fn was_used_in(&self, exchange: &Exchange) -> bool {
        self.is_for(&exchange.route) && exchange.adapted.contains(&self.change)
    }
}

impl<'a> Adapting<'a> {
    pub fn new(service: &'a Service, route: String) -> Self {
        let (needless, adapters) =
            service.adapters.iter().filter(|adapter| adapter.is_for(&route)).partition(|adapter| adapter.is_outdated);
        Self { route, adapters, needless, ..Self::default() }
    }

    fn each(&mut self, mut apply: impl FnMut(&Change) -> bool) {
        self.used.extend(self.adapters.iter().filter(|adapter| apply(&adapter.change)));
    }

    /// Gives the request's URL. If several adapters move the route, the latest counts.
    pub fn url(&mut self, base: &Url, path: &str) -> Result<Url, String> {
        if self.adapters.is_empty() {
            return path::under(base, path);
        }
        let (mut base, mut target) = (base.clone(), path.to_owned());
        for adapter in &self.adapters {
            match &adapter.change {
                Change::BasePath(new) => base.set_path(new),
                Change::Path(new) => target = route::rewritten(&adapter.route, path, new),
                _ => continue,
            }
            self.used.push(adapter);
        }
        path::under(&base, &target)
    }

    /// Adapts the request's body, query and headers. This must happen before any signature is computed.
    pub fn content(&mut self, request: &mut Request) {
        self.each(|change| match change {
            Change::Query(_) | Change::QueryDefault { .. } => {
                let query = pairs(request.url.query().unwrap_or_default().as_bytes(), change);
                query.map(|query| request.url.set_query(Some(&query))).is_some()
            }
            Change::Body(_) | Change::BodyDefault { .. } => {
                body(request, change).map(|body| request.body = body).is_some()
            }
            Change::HeaderDefault { name, value } => {
                let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
                let header = header.filter(|(name, _)| !request.headers.contains_key(name));
                header.map(|(name, value)| request.headers.insert(name, value)).is_some()
            }
            _ => false,
        });
    }

    /// Last, so that a token or a signature can move too. `None` where nothing would.
    pub fn headers(&mut self, request: &Request) -> Option<Request> {
        self.adapters.iter().find(|adapter| matches!(adapter.change, Change::Header(_)))?;
        let mut request = request.clone();
        self.each(|change| matches!(change, Change::Header(names) if rename(&mut request.headers, names)));
        Some(request)
    }

    pub fn response(&mut self, response: &mut Response) {
        if !response.is_success() || self.adapters.is_empty() {
            return;
        }
        self.each(|change| matches!(change, Change::ResponseHeader(names) if rename(&mut response.headers, names)));
        let Ok(raw) = response.json::<Value>() else { return };
        let mut body = raw.clone();
        self.each(|change| matches!(change, Change::Response(fields) if fields.apply_to_response(&mut body)));
        if body != raw {
            response.set_json(&body);
        }
        let has = |pointer: &str| raw.pointer(&pointer.replace("/*", "/0")).is_some();
        let is_needless = |adapter: &&&Adapter| {
            matches!(&adapter.change, Change::Response(Move { from, to, .. }) if has(to) && !has(from))
                && !self.used.contains(adapter)
        };
        self.needless.extend(self.adapters.iter().filter(is_needless));
    }
}

fn rename(headers: &mut HeaderMap, Move { from, to, .. }: &Move) -> bool {
    let to = HeaderName::try_from(to).ok().filter(|to| !headers.contains_key(to));
    to.and_then(|to| headers.remove(from).map(|value| headers.insert(to, value))).is_some()
}

fn body(request: &Request, change: &Change) -> Option<Vec<u8>> {
    if request.headers.get(CONTENT_TYPE)?.as_bytes().starts_with(FORM.as_bytes()) {
        return pairs(&request.body, change).map(String::into_bytes);
    }
    let mut body: Value = serde_json::from_slice(&request.body).ok()?;
    let is_changed = match change {
        Change::Body(fields) => fields.apply(&mut body),
        Change::BodyDefault { field, value } => moves::put(&mut body, &moves::segments(field), value.clone()),
        _ => false,
    };
    is_changed.then(|| body.to_string().into_bytes())
}

/// A query or a form, if the change does anything to it.
fn pairs(encoded: &[u8], change: &Change) -> Option<String> {
    let mut pairs: Vec<_> = form_urlencoded::parse(encoded).into_owned().collect();
    let (from, to, value) = match change {
        Change::Query(Move { from, to, .. }) | Change::Body(Move { from, to, .. }) => (Some(from), to, None),
        Change::QueryDefault { name, value } => (None, name, Some(value.clone())),
        Change::BodyDefault { field, value } => (None, field, Some(plain(value))),
        _ => return None,
    };
    let (from, to) = (from.map(|from| from.trim_start_matches('/')), to.trim_start_matches('/'));
    let has = |wanted| pairs.iter().any(|(name, _)| name == wanted);
    if has(to) || from.is_some_and(|from| !has(from)) {
        return None;
    }
    pairs.iter_mut().filter(|(name, _)| Some(name.as_str()) == from).for_each(|(name, _)| *name = to.to_owned());
    pairs.extend(value.map(|value| (to.to_owned(), value)));
    Some(form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}
