//! Redirects are followed here, not by the HTTP client, which forwards custom credentials to other origins.

use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, Method};

use crate::{Request, Response};

pub(crate) const MAX_REDIRECTS: usize = 10;

/// The request that `response` redirects to, if it is safe to send.
pub(crate) fn follow(request: &Request, response: &Response, write: bool) -> Option<Request> {
    let keeps_method = match response.status {
        307 | 308 => true,
        301..=303 => matches!(request.method, Method::GET | Method::HEAD),
        _ => return None,
    };
    let url = request.url.join(response.header("location")?).ok()?;
    let mut next = Request { url, ..request.clone() };
    if !keeps_method {
        next.method = Method::GET;
        next.body.clear();
        next.headers.remove(CONTENT_TYPE);
        next.headers.remove(CONTENT_LENGTH);
    }
    if next.url.origin() != request.url.origin() {
        if write || !next.body.is_empty() || !matches!(next.url.scheme(), "http" | "https") {
            return None;
        }
        // Any header may be a credential. Later hops start from this request, so none comes back.
        next.headers = HeaderMap::from_iter(request.headers.get(ACCEPT).map(|accept| (ACCEPT, accept.clone())));
    }
    Some(next)
}
