//! A `Cookie` header as its `name=value` pairs. A name is sent once, or the server's parser would decide who calls.

use http::header::COOKIE;
use http::{HeaderMap, HeaderValue};

pub(crate) fn pairs(headers: &HeaderMap) -> Vec<String> {
    let Some(line) = headers.get(COOKIE) else { return Vec::new() };
    String::from_utf8_lossy(line.as_bytes())
        .split(';')
        .map(str::trim)
        .filter(|pair| !pair.is_empty())
        .map(str::to_owned)
        .collect()
}

pub(crate) fn name(pair: &str) -> &str {
    pair.split('=').next().unwrap_or(pair)
}

/// Each layer replaces the cookies of its names in the layers before it.
pub(crate) fn set(headers: &mut HeaderMap, layers: impl IntoIterator<Item = Vec<String>>) {
    let mut all: Vec<String> = Vec::new();
    for layer in layers {
        all.retain(|earlier| layer.iter().all(|pair| name(pair) != name(earlier)));
        all.extend(layer);
    }
    if !all.is_empty()
        && let Ok(line) = HeaderValue::from_bytes(all.join("; ").as_bytes())
    {
        headers.insert(COOKIE, line);
    }
}
