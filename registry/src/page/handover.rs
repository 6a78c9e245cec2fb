//! What a browser takes over from the API steps of its case.

use std::collections::BTreeMap;

use cookie_store::CookieDomain;
use http::header::COOKIE;
use url::Url;

use crate::credentials::Lease;
use crate::exchange::header_texts;
use crate::{Context, Result, cookies};

#[derive(Default)]
pub struct Login {
    /// The headers for every request to the site's origin.
    pub headers: BTreeMap<String, String>,
    pub query: Vec<(String, String)>,
    pub cookies: Vec<Cookie>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// `None` for the site's host alone.
    pub domain: Option<String>,
    pub path: String,
    pub is_http_only: bool,
}

impl Cookie {
    pub fn new(name: &str, value: &str) -> Self {
        Self { name: name.into(), value: value.into(), domain: None, path: "/".into(), is_http_only: false }
    }
}

impl Context {
    /// A guest gets only the headers that do not say who calls.
    #[doc(hidden)]
    pub async fn login_for(&self, site: &Url, is_guest: bool) -> Result<Login> {
        let (service, identity) = (self.service()?, self.identity()?);
        let identifies = |name: &http::HeaderName| service.identifies(name) || crate::is_secret_name(name.as_str());
        let inherited = service.headers.iter().filter(|(name, _)| match is_guest {
            true => !identifies(name),
            false => identity.is_none() || !service.identifies(name),
        });
        let mut headers: http::HeaderMap = inherited.map(|(name, value)| (name.clone(), value.clone())).collect();
        let (mut login, mut kept) = (Login::default(), Vec::new());
        if !is_guest && let Some(identity) = identity {
            headers.extend(identity.headers.clone());
            login.query.clone_from(&identity.query);
            if let Some(Lease { grant, .. }) = self.lease().await? {
                headers.extend(grant.headers.clone());
                login.query.extend(grant.query.clone());
                kept.extend(grant.jars.values().flat_map(|jar| jar.iter_unexpired().cloned()));
            }
        }
        let configured = cookies::pairs(&headers);
        login.cookies.extend(
            configured.iter().filter_map(|pair| pair.split_once('=')).map(|(name, value)| Cookie::new(name, value)),
        );
        headers.remove(COOKIE);
        let kept = kept.into_iter().chain(self.cookies()).filter(|cookie| !is_guest && cookie.domain.matches(site));
        login.cookies.extend(kept.map(|cookie| Cookie {
            domain: if let CookieDomain::Suffix(domain) = &cookie.domain { Some(domain.clone()) } else { None },
            path: String::from(&cookie.path),
            is_http_only: cookie.http_only() == Some(true),
            ..Cookie::new(cookie.name(), cookie.value())
        }));
        Ok(Login { headers: header_texts(&headers), ..login })
    }
}
