use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, Method};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::adapter::Adapting;
use crate::exchange::UNDER_WAY;
use crate::gate::QueueTime;
use crate::page::{Sighting, Witness};
use crate::request::Swap;
use crate::{
    Carrier, Effect, Error, ErrorKind, Exchange, Grant, Identity, Kept, Request, RequestBuilder, Response, Result,
    Service, Session, SkillSpec, Spellings, Terms, TransportError, lock,
};

/// How much of a call's log is kept. The start of a longer log is dropped.
const LOG_BYTES: usize = 64 << 10;

/// What a call has to say beside its result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    pub warnings: Vec<String>,
    /// What the call has logged, such as a program's standard error.
    pub log: String,
    /// The element that a browser step looked for.
    pub sighting: Option<Box<Sighting>>,
    /// Values that only the call knows to be secret, under the field that holds them where it is an input or an output.
    pub secrets: Vec<(Option<String>, String)>,
    /// How the numbers in its responses were written.
    pub spellings: Spellings,
    /// Whether it was made with credentials that its identity had obtained, which the service should therefore take.
    #[serde(default)]
    pub was_logged_in: bool,
    /// The body of its last response, for a step that searches it.
    #[serde(default)]
    pub reply_text: Option<String>,
}

/// A skill's way to its service, the plan's variables and its idempotency key.
pub struct Context {
    pub(crate) session: Arc<Session>,
    /// Whether the skill is the one by which the calling identity logs in.
    pub(crate) calls_its_login: bool,
    pub(crate) service: Option<String>,
    pub(crate) identity: Option<String>,
    /// Takes the place of the configured identity, where the plan gives the credentials.
    pub(crate) own_identity: Option<Identity>,
    pub(crate) step_headers: HeaderMap,
    /// The invalid inputs that a Rust function could not take, and that go straight into its request.
    pub(crate) swaps: OnceLock<Vec<Swap>>,
    /// Whether the step names its identity.
    pub(crate) identity_is_chosen: bool,
    pub(crate) effect: Effect,
    pub(crate) idempotent: bool,
    idempotency_key: String,
    #[doc(hidden)]
    pub terms: Terms,
    exchanges: Mutex<Vec<Arc<Exchange>>>,
    notes: Mutex<Notes>,
    pub(crate) queue_time: QueueTime,
}

impl Session {
    /// The context for one call of a skill, as `identity` or else as the service's default.
    pub fn context(self: &Arc<Self>, spec: &SkillSpec, identity: Option<String>, idempotency_key: String) -> Context {
        let service = spec.service.as_ref().and_then(|name| self.service(name));
        let logging_in = self.logging_in.as_ref().filter(|(own, _)| Some(own) == spec.service.as_ref());
        let (identity_is_chosen, identity) =
            (identity.is_some(), identity.or_else(|| logging_in.map(|(_, own)| own.clone())));
        let identity = identity.or_else(|| service?.default_identity.clone());
        let configured = service.zip(identity.as_ref()).and_then(|(service, name)| service.identities.get(name));
        Context {
            session: Arc::clone(self),
            calls_its_login: configured
                .and_then(|own| own.credentials.as_ref())
                .is_some_and(|own| own.is_obtained_by(spec)),
            service: spec.service.clone(),
            identity_is_chosen,
            identity,
            own_identity: None,
            step_headers: HeaderMap::new(),
            swaps: OnceLock::new(),
            effect: spec.effect,
            idempotent: spec.idempotent,
            idempotency_key,
            terms: Terms::default(),
            exchanges: Mutex::default(),
            notes: Mutex::default(),
            queue_time: QueueTime::default(),
        }
    }
}

impl Context {
    /// Starts a request to `path` under the service's base URL. Fill `{name}` with [`RequestBuilder::path`].
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder<'_> {
        RequestBuilder::new(self, Method::from_bytes(method.as_bytes()), path)
    }

    /// Starts a GET [`request`](Self::request).
    pub fn get(&self, path: &str) -> RequestBuilder<'_> {
        self.request("GET", path)
    }

    /// Starts a POST [`request`](Self::request).
    pub fn post(&self, path: &str) -> RequestBuilder<'_> {
        self.request("POST", path)
    }

    /// Starts a PUT [`request`](Self::request).
    pub fn put(&self, path: &str) -> RequestBuilder<'_> {
        self.write("PUT", path)
    }

    /// Starts a PATCH [`request`](Self::request).
    pub fn patch(&self, path: &str) -> RequestBuilder<'_> {
        self.write("PATCH", path)
    }

    /// Starts a DELETE [`request`](Self::request).
    pub fn delete(&self, path: &str) -> RequestBuilder<'_> {
        self.write("DELETE", path)
    }

    /// A read is repeated, and runs where `read_only` is set, so a `read` left in by mistake must not send these.
    fn write(&self, method: &str, path: &str) -> RequestBuilder<'_> {
        let request = self.request(method, path);
        match self.effect {
            Effect::Write => request,
            Effect::Read => request.mistaken(format!(
                "the skill is marked `read`; remove that, or use `cx.request(\"{method}\", …)` if this changes nothing"
            )),
        }
    }

    /// Reads a variable or a secret of the plan or the project.
    pub fn var<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let misconfigured = |message| Error::new(ErrorKind::Misconfigured, message);
        let value = self.session.vars.get(name).ok_or_else(|| {
            misconfigured(format!("the variable `{name}` is not set; add it under [vars] or pass --var {name}=VALUE"))
        })?;
        T::deserialize(value)
            .map_err(|_| misconfigured(format!("the variable `{name}` must be of type {}", std::any::type_name::<T>())))
    }

    /// Differs by case run, step and item, and stays the same when the step is retried.
    pub fn idempotency_key(&self) -> &str {
        &self.idempotency_key
    }

    /// The exchanges recorded so far, unmasked.
    #[doc(hidden)]
    pub fn exchanges(&self) -> Vec<Arc<Exchange>> {
        lock(&self.exchanges).clone()
    }

    #[doc(hidden)]
    pub fn queue_time(&self) -> Duration {
        self.queue_time.total()
    }

    /// Reports something that is wrong and does not fail the step.
    pub fn warn(&self, message: impl Into<String>) {
        lock(&self.notes).warnings.push(message.into());
    }

    /// Adds to the step's log, which reports show when it fails.
    pub fn log(&self, text: &str) {
        let log = &mut lock(&self.notes).log;
        log.push_str(text);
        if log.len() > LOG_BYTES {
            // Cut between words: the end of a secret could no longer be recognised.
            let from = log.ceil_char_boundary(log.len() - LOG_BYTES / 2);
            let cut = log[from..].find('\n').or(log[from..].find(' ')).map_or(log.len(), |gap| from + gap);
            log.replace_range(..cut, "…");
        }
    }

    #[doc(hidden)]
    pub fn take_notes(&self) -> Notes {
        std::mem::take(&mut lock(&self.notes))
    }

    /// What a [`Formula`](crate::Formula) reads.
    #[doc(hidden)]
    pub fn scope(&self, inputs: &Map<String, Value>) -> Map<String, Value> {
        Map::from_iter([("vars".into(), self.session.vars.clone().into()), ("inputs".into(), inputs.clone().into())])
    }

    #[doc(hidden)]
    pub fn note(&self, change: impl FnOnce(&mut Notes)) {
        change(&mut lock(&self.notes));
    }

    /// Remembers how the numbers in this JSON are written, so that they are compared and sent on exactly.
    #[doc(hidden)]
    pub fn note_numbers(&self, json: &str) {
        let known = &mut lock(&self.notes).spellings;
        known.note_text(json);
        known.absorb(Spellings::of(json));
    }

    /// What lasts as long as the case, and as long as the run.
    #[doc(hidden)]
    pub fn kept(&self) -> [&Kept; 2] {
        [&self.session.of_case, &self.session.of_run]
    }

    #[doc(hidden)]
    pub fn add_witness(&self, witness: Arc<dyn Witness>) {
        lock(&self.session.witnesses).push(witness);
    }

    #[doc(hidden)]
    pub fn identity_name(&self) -> Option<&String> {
        self.identity.as_ref()
    }

    #[doc(hidden)]
    pub fn adapters(&self) -> &[crate::Adapter] {
        self.service().map(|service| &service.adapters[..]).unwrap_or_default()
    }

    /// Records a write that a page sent, and that got no answer.
    #[doc(hidden)]
    pub fn record_lost(&self, request: &Request, cause: &str) {
        let lost = Exchange { error: Some(cause.into()), ..Exchange::begin(request, true, false) };
        lock(&self.exchanges).push(lost.into());
    }

    /// Records something that a skill did without a request, such as waiting on a stream that is already open.
    #[doc(hidden)]
    pub fn record(&self, exchange: Exchange) {
        lock(&self.exchanges).push(exchange.into());
    }

    /// Completes the record of the last exchange, for a response that went on arriving after its request had returned.
    #[doc(hidden)]
    pub fn amend_last_exchange(&self, change: impl FnOnce(&mut Exchange)) {
        lock(&self.exchanges).last_mut().map(Arc::make_mut).map(change);
    }

    /// Records the requests of a login that was made for this call.
    #[doc(hidden)]
    pub fn record_lookups(&self, exchanges: impl IntoIterator<Item = Exchange>) {
        let as_lookup = |exchange| Exchange { write: false, lookup: true, route: String::new(), ..exchange }.into();
        lock(&self.exchanges).extend(exchanges.into_iter().map(as_lookup));
    }

    /// The cookies that any service has set for this identity.
    pub(crate) fn cookies(&self) -> Vec<cookie_store::Cookie<'static>> {
        let jars = lock(&self.session.cookies);
        let own = jars.iter().filter(|((identity, _), _)| *identity == self.identity);
        own.flat_map(|(_, jar)| jar.iter_unexpired().cloned()).collect()
    }

    pub(crate) fn identity(&self) -> Result<Option<&Identity>> {
        let (Some(name), None) = (&self.identity, &self.own_identity) else {
            return Ok(self.own_identity.as_ref());
        };
        let unknown = || Error::new(ErrorKind::Misconfigured, format!("the service has no identity `{name}`"));
        self.service()?.identities.get(name).map(Some).ok_or_else(unknown)
    }

    pub(crate) fn service(&self) -> Result<&Service> {
        let misconfigured = |message| Error::new(ErrorKind::Misconfigured, message);
        let name = self.service.as_ref().ok_or_else(|| {
            misconfigured("the skill sends a request but names no service; add `service = \"…\"` to #[skill]".into())
        })?;
        self.session.service(name).ok_or_else(|| {
            misconfigured(format!("the service `{name}` has no base_url; add [services.{name}] to skillflow.toml"))
        })
    }

    /// Whether this very write was sent before and lost. Writes still under way carry another error text.
    pub(crate) fn lost_before(&self, request: &Request) -> bool {
        let is_lost = |earlier: &&Arc<Exchange>| {
            earlier.is_unanswered_write() && !earlier.error.as_ref().is_some_and(|error| error.starts_with(UNDER_WAY))
        };
        lock(&self.exchanges).iter().filter(is_lost).any(|earlier| {
            let again = Exchange::begin(request, true, false);
            (&earlier.method, &earlier.url, &earlier.body) == (&again.method, &again.url, &again.body)
        })
    }

    /// Sends a request once, with the run's cookies, and records it.
    pub(crate) async fn exchange(
        &self,
        request: &Request,
        write: bool,
        lookup: bool,
        adapting: Adapting<'_>,
        grant: Option<&Grant>,
        carrier: Option<&dyn Carrier>,
    ) -> Result<Response, TransportError> {
        // With the identity's session cookie, the service could ignore the step's own `Authorization`. So such a call has
        // cookies of its own, which are kept under its key.
        let has_its_own = self.own_identity.is_some() && self.step_headers.contains_key(AUTHORIZATION);
        let caller = if has_its_own { Some(self.idempotency_key.clone()) } else { self.identity.clone() };
        let owner = (caller, request.url.port());
        let of_identity = self.identity().ok().flatten().map(|identity| &identity.headers);
        let configured = of_identity.or(self.service().ok().map(|service| &service.headers));
        let with_cookies = self.session.with_cookies(&owner, request, configured, grant);
        let response =
            self.recorded(with_cookies.as_ref().unwrap_or(request), write, lookup, adapting, carrier).await?;
        self.session.keep_cookies(owner, &request.url, &response);
        if self.terms.wants_text && !lookup {
            lock(&self.notes).reply_text = Some(response.text());
        }
        Ok(response)
    }

    /// Sends a lookup that has no part in the run's cookies.
    pub(crate) async fn exchange_bare(&self, request: &Request) -> Result<Response, TransportError> {
        self.recorded(request, false, true, Adapting::default(), None).await
    }

    async fn recorded(
        &self,
        request: &Request,
        write: bool,
        lookup: bool,
        mut adapting: Adapting<'_>,
        carrier: Option<&dyn Carrier>,
    ) -> Result<Response, TransportError> {
        let service = self.service().ok();
        // Before the record: a write that is stopped while it waits was never sent.
        let _permit = match service {
            Some(service) => service.gate.enter(&self.queue_time).await,
            None => None,
        };
        let changes = |adapting: &Adapting| adapting.used.iter().map(|adapter| adapter.change.clone()).collect();
        let position = {
            let (route, adapted) = (std::mem::take(&mut adapting.route), changes(&adapting));
            let mut exchanges = lock(&self.exchanges);
            let protocol = carrier.and_then(Carrier::protocol).map(str::to_owned);
            exchanges.push(Exchange { protocol, route, adapted, ..Exchange::begin(request, write, lookup) }.into());
            exchanges.len() - 1
        };
        let transport = &**service.and_then(|service| service.transport.as_ref()).unwrap_or(&self.session.transport);
        let explain = |reason: String| {
            Arc::make_mut(&mut lock(&self.exchanges)[position]).error = Some(format!("{UNDER_WAY}: {reason}"));
        };
        let mut result = match carrier {
            Some(carrier) => carrier.carry(transport, request).await,
            None => transport.send_explaining(request, &explain).await,
        };
        let mut exchanges = lock(&self.exchanges);
        let exchange = Arc::make_mut(&mut exchanges[position]);
        exchange.end(&result);
        if let Ok((text, _)) = result.as_ref().map(Response::decoded)
            && serde_json::from_str::<IgnoredAny>(&text).is_ok()
        {
            self.note_numbers(&text);
        }
        result.iter_mut().for_each(|response| adapting.response(response));
        exchange.adapted = changes(&adapting);
        adapting.used.iter().for_each(|adapter| self.warn(format!("an adapter was used: {adapter}")));
        adapting.needless.iter().for_each(|adapter| self.warn(format!("an adapter was not needed: {adapter}")));
        result
    }
}
