//! A configured service, and who may call it.

use std::collections::BTreeMap;
use std::sync::Arc;

use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderName};
use serde_json::{Map, Value};
use url::Url;

use crate::{Adapter, Credentials, Gate, Spellings, Transport};

/// A value that the configuration works out from named values, such as `inputs`, `vars` and `request`.
pub type Formula = Arc<dyn Fn(&Map<String, Value>, &Spellings) -> Result<Value, String> + Send + Sync>;

#[derive(Clone)]
#[non_exhaustive]
pub struct Service {
    pub base_url: Url,
    /// Sent with every request.
    pub headers: HeaderMap,
    /// Worked out from each finished request.
    pub computed_headers: Vec<(HeaderName, Formula)>,
    /// The names of the service's headers that hold a credential. Only a step with no identity sends them.
    pub credentials: Vec<HeaderName>,
    pub identities: BTreeMap<String, Identity>,
    /// The identity of the steps that have no `as`.
    pub default_identity: Option<String>,
    /// Where it has its own certificates or proxy.
    pub transport: Option<Arc<dyn Transport>>,
    pub gate: Arc<Gate>,
    pub adapters: Vec<Adapter>,
}

/// Who calls. An identity with no credentials is a guest.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Identity {
    pub headers: HeaderMap,
    pub query: Vec<(String, String)>,
    /// What it has to obtain, beside the fixed headers and parameters above.
    pub credentials: Option<Arc<dyn Credentials>>,
}

impl Identity {
    pub(crate) fn sets(&self, header: &HeaderName) -> bool {
        self.headers.contains_key(header) || self.credentials.as_ref().is_some_and(|own| own.headers().contains(header))
    }
}

impl Service {
    pub fn new(base_url: Url) -> Self {
        let (headers, computed_headers, identities, default_identity, transport) = Default::default();
        Self {
            base_url,
            headers,
            computed_headers,
            identities,
            default_identity,
            transport,
            credentials: Vec::new(),
            gate: Arc::new(Gate::new(None)),
            adapters: Vec::new(),
        }
    }

    /// Whether a header says who is calling, so that an identity must not inherit it.
    pub fn identifies(&self, header: &HeaderName) -> bool {
        [AUTHORIZATION, COOKIE].contains(header)
            || self.credentials.contains(header)
            || self.identities.values().any(|identity| identity.sets(header))
    }
}
