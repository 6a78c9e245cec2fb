use std::time::Duration;

use http::header::{AUTHORIZATION, CONTENT_TYPE, COOKIE};
use http::method::InvalidMethod;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use url::Url;

use crate::adapter::Adapting;
use crate::parameters::{form, texts};
use crate::redirect::{self, MAX_REDIRECTS};
use crate::{
    Context, Effect, Error, ErrorKind, Formula, Identity, Request, Response, Result, Service, TransportError, computed,
    cookies, path,
};

const READ_BACKOFF: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

/// A request being put together. A mistake in any part is reported when it is sent.
#[must_use = "a request does nothing until it is sent"]
pub struct RequestBuilder<'a> {
    cx: &'a Context,
    method: Method,
    path: String,
    /// The path before its values are filled in.
    template: String,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    computed_headers: Vec<(HeaderName, Formula)>,
    /// What those read as `inputs`.
    inputs: Map<String, Value>,
    body: Vec<u8>,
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
            query: Vec::new(),
            headers: HeaderMap::new(),
            computed_headers: Vec::new(),
            inputs: Map::new(),
            body: Vec::new(),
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
        match texts(name, value) {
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
        self.body = body.into();
        self.header(CONTENT_TYPE.as_str(), content_type)
    }

    /// Sends this as JSON.
    pub fn json(self, body: &impl Serialize) -> Self {
        match serde_json::to_vec(body) {
            Ok(bytes) => self.body("application/json", bytes),
            Err(error) => self.mistaken(format!("the body cannot be written as JSON: {error}")),
        }
    }

    /// Sends a struct, a map or a list of pairs as a form. Its values are written as in a [`query`](Self::query).
    pub fn form(self, fields: &(impl Serialize + ?Sized)) -> Self {
        match form(fields) {
            Ok(body) => self.body("application/x-www-form-urlencoded", body),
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

    /// Sends the request and reads the response as JSON.
    pub async fn fetch<T: DeserializeOwned>(self) -> Result<T> {
        self.send().await?.json()
    }

    /// Sends the request. A status outside 2xx is an error, which a plan can expect or retry on.
    pub async fn send(self) -> Result<Response> {
        let (mut request, adapting) = self.build()?;
        let mut write = self.cx.effect == Effect::Write && !self.lookup;
        for hop in 0..=MAX_REDIRECTS {
            let (response, stale_token) = match hop {
                0 => self.deliver_authorised(&mut request, write, &adapting).await?,
                _ => (self.deliver(&request, write, &adapting).await?, false),
            };
            let may_follow = (!write || self.follow_redirects) && (self.lookup || !self.cx.terms.expects_redirect);
            match redirect::follow(&request, &response, write).filter(|_| may_follow) {
                Some(next) => {
                    write &= next.method == request.method;
                    request = next;
                }
                None if response.is_success() => return Ok(response),
                None => {
                    let status = response.status;
                    // Another origin got no credentials, so its refusal says nothing of the service.
                    let lookup =
                        self.lookup || stale_token || request.url.origin() != self.cx.service()?.base_url.origin();
                    let kind = ErrorKind::Refused { status, body: response.text(), lookup };
                    let why = if stale_token {
                        "; its token was revoked early, and the next request gets a new one"
                    } else {
                        ""
                    };
                    return Err(Error::new(kind, format!("{} was refused with status {status}{why}", label(&request))));
                }
            }
        }
        Err(Error::msg(format!("{} was redirected more than {MAX_REDIRECTS} times", label(&request))))
    }

    fn build(&self) -> Result<(Request, Adapting<'a>)> {
        let mistaken = |mistake: &String| Error::msg(format!("the request cannot be built: {mistake}"));
        let unfilled = self.path.contains('{').then(|| format!("`{}` needs a call to .path()", self.path));
        if let Some(mistake) = self.mistake.as_ref().or(unfilled.as_ref()) {
            return Err(mistaken(mistake));
        }
        let (service, identity) = (self.cx.service()?, self.cx.identity()?);
        let template = self.template.split(['?', '#']).next().unwrap_or_default().trim_start_matches('/');
        let mut adapting = Adapting::new(service, [self.method.as_str(), " /", template].concat());
        let mut url = adapting.url(&service.base_url, &self.path).map_err(|mistake| mistaken(&mistake))?;
        for (name, value) in &self.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        let chosen = identity.filter(|_| self.cx.identity_is_chosen);
        if let Some(name) = chosen.and_then(|identity| self.own_credential(service, identity, &url)) {
            let message = format!("the skill sets `{name}` itself, so `as` would not decide who calls");
            return Err(Error::new(ErrorKind::Misconfigured, message));
        }
        for (name, value) in identity.iter().flat_map(|identity| &identity.query) {
            if !has_parameter(&url, name) {
                url.query_pairs_mut().append_pair(name, value);
            }
        }
        let is_inherited = |name: &HeaderName| identity.is_none() || !service.identifies(name);
        let inherited = service.headers.iter().filter(|(name, _)| is_inherited(name));
        let mut headers: HeaderMap = inherited.map(|(name, value)| (name.clone(), value.clone())).collect();
        headers.extend(identity.map(|identity| identity.headers.clone()).unwrap_or_default());
        let layers = [&headers, &self.headers].map(cookies::pairs);
        headers.extend(self.headers.clone());
        cookies::set(&mut headers, layers);

        let mut request = Request { method: self.method.clone(), url, headers, body: self.body.clone() };
        adapting.content(&mut request);
        let of_service = service.computed_headers.iter();
        let of_service = of_service.filter(|(name, _)| is_inherited(name) && self.own_headers().all(|own| own != name));
        let of_skill = self.computed_headers.iter().filter(|(name, _)| !self.headers.contains_key(name));
        let formulas: Vec<_> = of_service.chain(of_skill).collect();
        if !formulas.is_empty() {
            computed::add_headers(&mut request, &formulas, self.cx.scope(&self.inputs))?;
        }
        Ok((request, adapting))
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

    /// Sends the request with the identity's OAuth token, if it has one. Also says whether the answer only refuses a
    /// token that was kept too long.
    async fn deliver_authorised(
        &self,
        request: &mut Request,
        write: bool,
        adapting: &Adapting<'_>,
    ) -> Result<(Response, bool)> {
        let oauth = self.cx.identity()?.and_then(|identity| identity.oauth.as_ref());
        let Some(oauth) = oauth.filter(|_| !self.headers.contains_key(AUTHORIZATION)) else {
            return Ok((self.deliver(request, write, adapting).await?, false));
        };
        let mut may_repeat = !write || self.cx.idempotent;
        loop {
            let token = oauth.token(self.cx).await?;
            request.headers.insert(AUTHORIZATION, token.header.clone());
            let response = self.deliver(request, write, adapting).await?;
            let is_stale = response.status == 401 && !token.fresh;
            if is_stale {
                oauth.discard(&token).await;
            }
            if !(is_stale && std::mem::take(&mut may_repeat)) {
                return Ok((response, is_stale));
            }
        }
    }

    async fn deliver(&self, request: &Request, write: bool, adapting: &Adapting<'_>) -> Result<Response> {
        let mut adapting = adapting.clone();
        let renamed = adapting.headers(request);
        let request = renamed.as_ref().unwrap_or(request);
        let at_risk = write && !self.cx.idempotent;
        if at_risk && self.cx.lost_before(request) {
            let message = format!("{} got no answer before, so it is not sent again", label(request));
            return Err(Error::new(ErrorKind::UnknownOutcome, message));
        }
        let mut pauses = READ_BACKOFF.iter().filter(|_| !write);
        loop {
            let error = match self.cx.exchange(request, write, self.lookup, adapting.clone()).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let kind = match error {
                TransportError::TooLarge { .. } => ErrorKind::Other,
                TransportError::NoAnswer(_) if at_risk => ErrorKind::UnknownOutcome,
                _ => ErrorKind::Unreachable,
            };
            match pauses.next() {
                Some(pause) if kind == ErrorKind::Unreachable => tokio::time::sleep(*pause).await,
                _ => return Err(Error::new(kind, format!("{} {}: {error}", request.method, request.url))),
            }
        }
    }
}

fn label(request: &Request) -> String {
    format!("{} {}", request.method, request.url.path())
}

fn has_parameter(url: &Url, name: &str) -> bool {
    url.query_pairs().any(|(own, _)| own == name)
}
