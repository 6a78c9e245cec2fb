//! Leaves out of recorded traffic what is not a call of the API.

use std::collections::HashMap;

use skillflow_registry::is_in;
use url::{Origin, Url};

use super::exchange::Exchange;

/// How many of the hosts that were left out the note names.
const HOSTS_NAMED: usize = 10;
/// What data in the response and credentials in the request add to an exchange's weight, which starts at 1.
const WEIGHT_OF_DATA: usize = 3;
const WEIGHT_OF_CREDENTIALS: usize = 2;
const STATIC_EXTENSIONS: &str =
    "js mjs css map png jpg jpeg gif svg ico webp avif woff woff2 ttf otf eot mp4 webm mp3 wasm webmanifest";
const STATIC_TYPES: [&str; 8] =
    ["image/", "font/", "video/", "audio/", "text/css", "javascript", "application/wasm", "text/event-stream"];
/// Headers that a browser or the connection adds, or that make a response depend on a cache.
const INCIDENTAL_HEADERS: &str = "host connection keep-alive content-length accept-encoding accept-language user-agent referer \
    cache-control pragma dnt te priority upgrade-insecure-requests if-none-match if-modified-since proxy-connection \
    proxy-authorization transfer-encoding expect postman-token traceparent tracestate baggage sentry-trace cookie";

/// A curl command keeps more, because someone has picked it for what it sends.
pub(super) fn is_incidental(name: &str, value: &str, is_a_command: bool) -> bool {
    let name = name.to_ascii_lowercase();
    if is_a_command && is_in("accept-language origin referer user-agent if-none-match if-modified-since", &name) {
        return value.starts_with("Mozilla/");
    }
    is_in(INCIDENTAL_HEADERS, &name)
        || name.starts_with([':'])
        || name.starts_with("sec-")
        || name == "origin"
        || name == "accept" && value == "*/*"
}

fn is_static(exchange: &Exchange) -> bool {
    let extension = exchange.url.path().rsplit_once('.').map_or(String::new(), |(_, own)| own.to_ascii_lowercase());
    let media_type = exchange.reply.as_ref().and_then(|own| own.header("content-type")).unwrap_or_default();
    let is_so_named = is_in(STATIC_EXTENSIONS, &extension) && !media_type.contains("json");
    exchange.method == "GET" && (is_so_named || STATIC_TYPES.iter().any(|own| media_type.contains(own)))
}

/// How much the exchange looks like the work of an API. A tracker also posts, but it gets no data back.
fn weight(exchange: &Exchange) -> usize {
    let has_data =
        exchange.reply.as_ref().is_some_and(|own| own.body.trim_start().starts_with(['{', '[']) && own.body.len() > 2);
    let has_credentials = exchange.header("authorization").or(exchange.header("cookie")).is_some();
    1 + WEIGHT_OF_DATA * usize::from(has_data) + WEIGHT_OF_CREDENTIALS * usize::from(has_credentials)
}

/// The exchanges to keep, and a sentence about the others. A host among `hosts` wins over the busiest one.
pub(super) fn api_calls(mut exchanges: Vec<Exchange>, hosts: &[Url]) -> (Vec<Exchange>, Option<String>) {
    // Commands that someone has picked are all meant.
    if exchanges.iter().all(|own| own.reply.is_none()) && exchanges.len() == 1 {
        return (exchanges, None);
    }
    let all = exchanges.len();
    let is_a_preflight = |own: &Exchange| own.method == "OPTIONS";
    exchanges.retain(|own| {
        let is_an_upgrade = own.reply.as_ref().is_some_and(|reply| reply.status < 200);
        ["http", "https"].contains(&own.url.scheme())
            && !(own.is_unwanted || is_an_upgrade || is_a_preflight(own) || is_static(own))
    });
    let mut weights = HashMap::<Origin, (usize, usize)>::new();
    exchanges
        .iter()
        .enumerate()
        .for_each(|(at, own)| weights.entry(own.url.origin()).or_insert((0, all - at)).0 += weight(own));
    let main =
        weights.iter().max_by_key(|(origin, weight)| (hosts.iter().any(|own| own.origin() == **origin), **weight));
    let (main, calls) = (main.map(|(origin, _)| origin.clone()), exchanges.len());
    exchanges.retain(|own| Some(own.url.origin()) == main);
    let mut others =
        Vec::from_iter(weights.keys().filter(|own| Some(*own) != main.as_ref()).map(Origin::ascii_serialization));
    others.sort();
    others.truncate(HOSTS_NAMED);
    let parts = [
        (all > calls).then(|| format!("{} for static files, preflights or with no response", all - calls)),
        (!others.is_empty()).then(|| format!("{} to other hosts ({})", calls - exchanges.len(), others.join(", "))),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    (exchanges, (!parts.is_empty()).then(|| format!("Requests that were left out: {}.", parts.join("; "))))
}
