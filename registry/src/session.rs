use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use cookie_store::{CookieStore, RawCookie};
use http::HeaderMap;
use http::header::SET_COOKIE;
use serde_json::{Map, Value};
use url::Url;

use crate::jars::{JarOwner, Jars};
use crate::page::{Snapshot, Witness};
use crate::{Cookies, Grant, Grants, Kept, Masker, Request, Response, Service, Transport, cookies, lock};

/// What the steps of one plan run share.
pub struct Session {
    pub(crate) transport: Arc<dyn Transport>,
    services: Arc<HashMap<String, Service>>,
    pub(crate) vars: Map<String, Value>,
    pub(crate) cookies: Mutex<Jars>,
    pub(crate) witnesses: Mutex<Vec<Arc<dyn Witness>>>,
    pub(crate) of_case: Kept,
    pub(crate) of_run: Arc<Kept>,
    pub(crate) grants: Arc<Grants>,
    /// In the session of a login, the service and the identity that logs in.
    pub(crate) logging_in: Option<(String, String)>,
}

impl Session {
    pub fn new(
        transport: Arc<dyn Transport>,
        services: Arc<HashMap<String, Service>>,
        vars: Map<String, Value>,
    ) -> Arc<Self> {
        Self::within(Arc::default(), Arc::default(), transport, services, vars)
    }

    /// Makes the session of one case. The cases of a run share `of_run` and `grants`.
    pub fn within(
        of_run: Arc<Kept>,
        grants: Arc<Grants>,
        transport: Arc<dyn Transport>,
        services: Arc<HashMap<String, Service>>,
        vars: Map<String, Value>,
    ) -> Arc<Self> {
        let (cookies, witnesses, of_case) = Default::default();
        Arc::new(Self { transport, services, vars, cookies, witnesses, of_case, of_run, grants, logging_in: None })
    }

    pub(crate) fn for_login(&self, logging_in: Option<(String, String)>, vars: Map<String, Value>) -> Arc<Self> {
        let (cookies, witnesses, of_case) = Default::default();
        let (transport, services) = (Arc::clone(&self.transport), Arc::clone(&self.services));
        let (of_run, grants) = (Arc::clone(&self.of_run), Arc::clone(&self.grants));
        Arc::new(Self { transport, services, vars, cookies, witnesses, of_case, of_run, grants, logging_in })
    }

    pub fn cookies(&self) -> Cookies {
        Cookies::of(&lock(&self.cookies))
    }

    pub fn set_cookies(&self, cookies: &Cookies) {
        *lock(&self.cookies) = cookies.jars();
    }

    /// A snapshot of each page that the case has open.
    pub async fn snapshots(&self, masker: &Masker) -> Vec<Snapshot> {
        let (witnesses, mut snapshots) = (lock(&self.witnesses).clone(), Vec::new());
        for witness in witnesses {
            snapshots.extend(witness.snapshot(masker).await);
        }
        snapshots
    }

    /// There are few, and each request asks several times.
    pub(crate) fn service(&self, name: &str) -> Option<&Service> {
        self.services.iter().find(|(own, _)| *own == name).map(|(_, service)| service)
    }

    /// Adds the cookies of the identity's login, and over those the ones that the service has set in this case. Both replace a
    /// `configured` cookie, and neither replaces one that the skill sends.
    pub(crate) fn with_cookies(
        &self,
        owner: &JarOwner,
        request: &Request,
        configured: Option<&HeaderMap>,
        grant: Option<&Grant>,
    ) -> Option<Request> {
        let jars = lock(&self.cookies);
        // A login may call another service, which it does with no identity.
        let of_login =
            grant.into_iter().flat_map(|grant| [(None, owner.1), owner.clone()].map(|own| grant.jars.get(&own)));
        let mut layers: Vec<_> =
            of_login.chain([jars.get(owner)]).flatten().map(|jar| pairs_for(jar, &request.url)).collect();
        if layers.is_empty() {
            return None;
        }
        let (mut request, configured) = (request.clone(), configured.map(cookies::pairs).unwrap_or_default());
        let (configured, own) =
            cookies::pairs(&request.headers).into_iter().partition(|pair| configured.contains(pair));
        layers.insert(0, configured);
        cookies::set(&mut request.headers, layers.into_iter().chain([own]));
        Some(request)
    }

    /// Removes the identity's cookies that have the name of one in `expired`, as they would hide those of its next login.
    pub(crate) fn forget_cookies_like(&self, identity: &Option<String>, expired: &Jars) {
        let names: Vec<_> = expired.values().flat_map(CookieStore::iter_any).map(|cookie| cookie.name()).collect();
        for (_, jar) in lock(&self.cookies).iter_mut().filter(|((own, _), _)| own == identity) {
            let others = jar.iter_any().filter(|cookie| !names.contains(&cookie.name())).cloned();
            let Ok(rest) = CookieStore::from_cookies(others.map(Ok::<_, Infallible>), false);
            *jar = rest;
        }
    }

    pub(crate) fn keep_cookies(&self, owner: JarOwner, url: &Url, response: &Response) {
        let values = response.headers.get_all(SET_COOKIE).iter();
        let cookies =
            values.filter_map(|value| RawCookie::parse(str::from_utf8(value.as_bytes()).ok()?.to_owned()).ok());
        if response.headers.contains_key(SET_COOKIE) {
            lock(&self.cookies).entry(owner).or_default().store_response_cookies(cookies, url);
        }
    }
}

fn pairs_for(jar: &CookieStore, url: &Url) -> Vec<String> {
    let mut kept = jar.matches(url);
    // RFC 6265 puts longer paths first, and servers take the first cookie of a name.
    kept.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
    kept.into_iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect()
}
