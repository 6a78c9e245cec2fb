use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use cookie_store::RawCookie;
use http::HeaderMap;
use http::header::SET_COOKIE;
use serde_json::{Map, Value};
use url::Url;

use crate::jars::{JarOwner, Jars};
use crate::page::{Snapshot, Witness};
use crate::{Cookies, Kept, Masker, Request, Response, Service, Transport, cookies, lock};

/// What the steps of one plan run share.
pub struct Session {
    pub(crate) transport: Arc<dyn Transport>,
    services: Arc<HashMap<String, Service>>,
    pub(crate) vars: Map<String, Value>,
    pub(crate) cookies: Mutex<Jars>,
    pub(crate) witnesses: Mutex<Vec<Arc<dyn Witness>>>,
    pub(crate) of_case: Kept,
    pub(crate) of_run: Arc<Kept>,
}

impl Session {
    pub fn new(
        transport: Arc<dyn Transport>,
        services: Arc<HashMap<String, Service>>,
        vars: Map<String, Value>,
    ) -> Arc<Self> {
        Self::within(Arc::default(), transport, services, vars)
    }

    /// For one of the cases that share `of_run`.
    pub fn within(
        of_run: Arc<Kept>,
        transport: Arc<dyn Transport>,
        services: Arc<HashMap<String, Service>>,
        vars: Map<String, Value>,
    ) -> Arc<Self> {
        let (cookies, witnesses, of_case) = Default::default();
        Arc::new(Self { transport, services, vars, cookies, witnesses, of_case, of_run })
    }

    pub fn cookies(&self) -> Cookies {
        Cookies::of(&lock(&self.cookies))
    }

    pub fn set_cookies(&self, cookies: &Cookies) {
        *lock(&self.cookies) = cookies.jars();
    }

    /// Of each page that the case has open.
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

    /// What the service has set replaces a `configured` cookie, and not one that the skill sends.
    pub(crate) fn with_cookies(
        &self,
        owner: &JarOwner,
        request: &Request,
        configured: Option<&HeaderMap>,
    ) -> Option<Request> {
        let jars = lock(&self.cookies);
        let (jar, mut request) = (jars.get(owner)?, request.clone());
        let configured = configured.map(cookies::pairs).unwrap_or_default();
        let mut kept = jar.matches(&request.url);
        // RFC 6265 puts longer paths first, and servers take the first cookie of a name.
        kept.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        let kept = kept.into_iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
        let (configured, own) =
            cookies::pairs(&request.headers).into_iter().partition(|pair| configured.contains(pair));
        cookies::set(&mut request.headers, [configured, kept, own]);
        Some(request)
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
