//! Puts a request together from a skill's values, the service's headers and the identity's credentials.

mod send;
mod swap;

use http::header::{AUTHORIZATION, CONTENT_TYPE, COOKIE};
use http::method::InvalidMethod;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde::Serialize;
use serde_json::{Map, Value};
use url::Url;

pub(crate) use self::swap::Swap;
use crate::adapter::Adapting;
use crate::formats::FORM;
use crate::paging::Turn;
use crate::parameters::{form, texts};
use crate::{
    Carrier, Context, Error, ErrorKind, Formula, Grant, Identity, Request, Result, Service, charset, computed, cookies,
    path,
};

/// A request being put together. A mistake in any part is reported when it is sent.
#[must_use = "a request does nothing until it is sent"]
pub struct RequestBuilder<'a> {
    cx: &'a Context,
    method: Method,
    path: String,
    /// The path before its values are filled in.
    template: String,
    /// A link that the service gave, which is requested in place of the path.
    link: Option<Url>,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    /// The headers that must be missing, although the service or the identity has them.
    withheld: Vec<String>,
    computed_headers: Vec<(HeaderName, Formula)>,
    /// The values that computed headers read as `inputs`.
    inputs: Map<String, Value>,
    body: Vec<u8>,
    /// Whether the body is text, which is still to be encoded in the charset of its `Content-Type`.
    is_text: bool,
    carrier: Option<&'a dyn Carrier>,
    lookup: bool,
    follow_redirects: bool,
    mistake: Option<String>,
}

impl<'a> RequestBuilder<'a> {
    pub(crate) fn new(cx: &'a Context, method: Result<Method, InvalidMethod>, path: &str) -> Self {
        Self {
            cx,
            mistake: method.as_ref().err().map(ToString::to_string),
            method: method.unwrap_or_default(),
            path: path.to_owned(),
            template: path.to_owned(),
            link: None,
            query: Vec::new(),
            headers: HeaderMap::new(),
            withheld: Vec::new(),
            computed_headers: Vec::new(),
            inputs: Map::new(),
            body: Vec::new(),
            is_text: false,
            carrier: None,
            lookup: false,
            follow_redirects: false,
        }
    }

    pub(crate) fn mistaken(mut self, message: String) -> Self {
        self.mistake.get_or_insert(message);
        self
    }

    /// Hands `add` the texts of a value, or notes why it has none.
    fn with_texts(self, name: &str, value: impl Serialize, add: impl FnOnce(Self, Vec<String>) -> Self) -> Self {
        match texts(name, value, &self.cx.terms.spellings) {
            Ok(texts) => add(self, texts),
            Err(mistake) => self.mistaken(mistake),
        }
    }

    /// Fills `{name}` in the path, percent-encoded.
    pub fn path(self, name: &str, value: impl Serialize) -> Self {
        let slot = format!("{{{name}}}");
        if !self.path.contains(&slot) {
            return self.mistaken(format!("the path has no {slot}"));
        }
        self.with_texts(name, value, |request, texts| match path::path_value(name, &texts.join(",")) {
            Ok(encoded) => Self { path: request.path.replace(&slot, &encoded), ..request },
            Err(mistake) => request.mistaken(mistake),
        })
    }

    /// Adds a parameter: none for `None`, and one for each item of a list.
    pub fn query(self, name: &str, value: impl Serialize) -> Self {
        self.with_texts(name, value, |mut request, texts| {
            request.query.extend(texts.into_iter().map(|text| (name.to_owned(), text)));
            request
        })
    }

    /// Sets a header, in place of the service's own of that name. `None` sets none.
    pub fn header(self, name: &str, value: impl Serialize) -> Self {
        self.with_texts(name, value, |mut request, texts| {
            match (HeaderName::try_from(name), HeaderValue::try_from(texts.join(", "))) {
                _ if texts.is_empty() => request,
                (Ok(name), Ok(value)) => {
                    request.headers.insert(name, value);
                    request
                }
                _ => request.mistaken(format!("the header `{name}` holds a line break or another forbidden character")),
            }
        })
    }

    #[doc(hidden)]
    pub fn template(self, template: &str) -> Self {
        Self { template: template.to_owned(), ..self }
    }

    /// Sends the request in another protocol.
    #[doc(hidden)]
    pub fn over(self, carrier: &'a dyn Carrier) -> Self {
        Self { carrier: Some(carrier), ..self }
    }

    #[doc(hidden)]
    pub fn without_header(mut self, name: &str) -> Self {
        self.withheld.push(name.to_owned());
        self
    }

    /// Requests a link that the service gave. A relative link starts from the base URL.
    #[doc(hidden)]
    pub fn link(self, link: &str) -> Self {
        let Ok(service) = self.cx.service() else { return self };
        let base = path::under(&service.base_url, "").unwrap_or_else(|_| service.base_url.clone());
        let url = if link.trim().is_empty() { None } else { base.join(link.trim()).ok() };
        match url {
            Some(url) if url.origin() == base.origin() && url.password().is_none() => Self { link: Some(url), ..self },
            Some(url) => self.mistaken(format!(
                "the link leads to {}, and a plan only reaches its service at {}",
                url.origin().ascii_serialization(),
                base.origin().ascii_serialization()
            )),
            None => self.mistaken("the link is not a URL".into()),
        }
    }

    #[doc(hidden)]
    pub fn computed_headers(self, headers: &[(HeaderName, Formula)], inputs: Map<String, Value>) -> Self {
        Self { computed_headers: headers.to_vec(), inputs, ..self }
    }

    /// Sets `Authorization: Bearer TOKEN`. `None` sets nothing.
    pub fn bearer(self, token: impl Serialize) -> Self {
        self.with_texts("the token", token, |request, texts| {
            request.header(AUTHORIZATION.as_str(), texts.first().map(|token| format!("Bearer {token}")))
        })
    }

    /// Sends these bytes.
    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        (self.body, self.is_text) = (body.into(), false);
        self.header(CONTENT_TYPE.as_str(), content_type)
    }

    /// Sends this text, in the charset that the request's `Content-Type` ends up with.
    #[doc(hidden)]
    pub fn text(self, content_type: &str, body: String) -> Self {
        Self { is_text: true, ..self.body(content_type, body) }
    }

    /// Sends this as JSON.
    pub fn json(self, body: &impl Serialize) -> Self {
        match serde_json::to_string(body) {
            Ok(text) => self.text("application/json", text),
            Err(error) => self.mistaken(format!("the body cannot be written as JSON: {error}")),
        }
    }

    /// Sends a struct, a map or a list of pairs as a form. Its values are written as in a [`query`](Self::query).
    pub fn form(self, fields: &(impl Serialize + ?Sized)) -> Self {
        match form(fields, &self.cx.terms.spellings) {
            Ok(body) => self.text(FORM, body),
            Err(mistake) => self.mistaken(mistake),
        }
    }

    /// Marks a request that has no effect and only supports the skill's own: a token fetch, a search, a poll.
    /// It is sent again after a lost connection, and its refusal never meets a step's `expect_error`.
    pub fn lookup(mut self) -> Self {
        self.lookup = true;
        self
    }

    /// Lets a write follow redirects within its origin. Reads follow them unless the step expects one.
    pub fn follow_redirects(mut self) -> Self {
        self.follow_redirects = true;
        self
    }

    /// Builds the request. With a `turn`, it builds the request for a further page of a list.
    fn build(&self, turn: Option<&Turn>, grant: Option<&Grant>) -> Result<(Request, Adapting<'a>)> {
        let mistaken = |mistake: &String| Error::msg(format!("the request cannot be built: {mistake}"));
        let unfilled = self.path.contains('{').then(|| format!("`{}` needs a call to .path()", self.path));
        if let Some(mistake) = self.mistake.as_ref().or(unfilled.as_ref()) {
            return Err(mistaken(mistake));
        }
        let (service, identity) = (self.cx.service()?, self.cx.identity()?);
        let template = self.template.split(['?', '#']).next().unwrap_or_default().trim_start_matches('/');
        let mut adapting = Adapting::new(service, [self.method.as_str(), " /", template].concat());
        let url = self.link.clone().map_or_else(|| adapting.url(&service.base_url, &self.path), Ok);
        let mut url = url.map_err(|mistake| mistaken(&mistake))?;
        for (name, value) in &self.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        let chosen = if self.cx.identity_is_chosen { identity } else { None };
        if let Some(name) = chosen.and_then(|identity| self.own_credential(service, identity, &url)) {
            let message = format!("the skill sets `{name}` itself, so `as` would not decide who calls");
            return Err(Error::new(ErrorKind::Misconfigured, message));
        }

        let is_inherited = |name: &HeaderName| identity.is_none() || !service.identifies(name);
        // What a step says is about the skill's own request.
        let of_step = if self.lookup { &HeaderMap::new() } else { &self.cx.step_headers };
        let inherited = service.headers.iter().filter(|(name, _)| is_inherited(name));
        let inherited = inherited.map(|(name, value)| (name.clone(), value.clone())).collect();
        let headers = self.layered_headers(inherited, identity, grant, of_step);
        let mut request = Request { method: self.method.clone(), url, headers, body: self.body.clone() };
        if !self.lookup {
            for swap in self.cx.swaps.get().into_iter().flatten() {
                swap.apply(&mut request).map_err(|mistake| mistaken(&mistake))?;
            }
        }
        adapting.content(&mut request);
        turn.inspect(|turn| turn.apply(&mut request));
        for (name, value) in identity.iter().flat_map(|own| &own.query).chain(grant.iter().flat_map(|own| &own.query)) {
            if !has_parameter(&request.url, name) {
                request.url.query_pairs_mut().append_pair(name, value);
            }
        }
        if !self.lookup
            && let Some(raw) = &self.cx.terms.raw_body
        {
            request.body = raw.clone().into_bytes();
            request.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        } else if self.is_text {
            request.body = self.encoded(&request).map_err(|mistake| mistaken(&mistake))?;
        }
        let of_service = service.computed_headers.iter();
        let of_service = of_service.filter(|(name, _)| is_inherited(name) && self.own_headers().all(|own| own != name));
        let of_skill = self.computed_headers.iter().filter(|(name, _)| !self.headers.contains_key(name));
        let formulas: Vec<_> = of_service.chain(of_skill).filter(|(name, _)| !of_step.contains_key(name)).collect();
        if !formulas.is_empty() {
            computed::add_headers(&mut request, &formulas, self.cx.scope(&self.inputs), &self.cx.terms.spellings)?;
        }
        self.withheld.iter().for_each(|name| drop(request.headers.remove(name)));
        Ok((request, adapting))
    }

    /// Each layer replaces the headers of those before it: the service's, the identity's, its login's, the skill's and the step's.
    fn layered_headers(
        &self,
        mut headers: HeaderMap,
        identity: Option<&Identity>,
        grant: Option<&Grant>,
        of_step: &HeaderMap,
    ) -> HeaderMap {
        headers.extend(identity.map(|identity| identity.headers.clone()).unwrap_or_default());
        headers.extend(grant.map(|grant| grant.headers.clone()).unwrap_or_default());
        let layers = [&headers, &self.headers, of_step].map(cookies::pairs);
        headers.extend(self.headers.clone());
        headers.extend(of_step.clone());
        cookies::set(&mut headers, layers);
        headers
    }

    fn encoded(&self, request: &Request) -> Result<Vec<u8>, String> {
        let text = String::from_utf8_lossy(&request.body);
        let is_json =
            request.headers.get(CONTENT_TYPE).and_then(|own| own.to_str().ok()).is_some_and(|own| own.contains("json"));
        charset::encode(
            &request.headers,
            &if is_json { self.cx.terms.spellings.restore(&text) } else { (&*text).into() },
        )
    }

    fn own_headers(&self) -> impl Iterator<Item = &HeaderName> {
        self.headers.keys().chain(self.computed_headers.iter().map(|(name, _)| name))
    }

    /// A header, a cookie or a parameter by which the request itself says who calls.
    fn own_credential(&self, service: &Service, identity: &Identity, url: &Url) -> Option<String> {
        let header = self.own_headers().find(|name| *name != COOKIE && service.identifies(name));
        let [own, configured] = [&self.headers, &identity.headers].map(cookies::pairs);
        let mut cookie_names = own.iter().map(|pair| cookies::name(pair));
        let cookie = cookie_names.find(|name| configured.iter().any(|pair| cookies::name(pair) == *name));
        let parameter = identity.query.iter().map(|(name, _)| name.as_str()).find(|name| has_parameter(url, name));
        header.map(HeaderName::as_str).or(cookie).or(parameter).map(str::to_owned)
    }
}

fn has_parameter(url: &Url, name: &str) -> bool {
    url.query_pairs().any(|(own, _)| own == name)
}
