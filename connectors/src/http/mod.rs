//! HTTP over reqwest.

mod codings;
mod size;
mod tls;

use std::any::Any;
use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use http::HeaderMap;
use http::header::{ACCEPT_ENCODING, CONTENT_TYPE, RANGE};
use reqwest::{Client, Proxy, redirect, retry};
use skillflow_registry::json::count_values;
use skillflow_registry::{Request, Response, Transport, TransportError, light_thread};
use url::{Host, Url};

pub(crate) use self::size::MAX_RESPONSE_MIB;
use self::size::too_large;
use self::tls::Certificates;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LIGHT_BODY_BYTES: usize = 16 << 10;
/// A value takes over 100 bytes of memory, however short its text is. This many still fit into 1 GiB.
const MAX_MILLIONS_OF_VALUES: usize = 5;

/// Share one, so that every plan draws on the same connections.
#[derive(Default)]
pub struct HttpTransport {
    network: Network,
    /// For each [`Version`], one client for other hosts and one for loopback. Each is built on first use.
    clients: [[OnceLock<Result<Client, String>>; 2]; 3],
}

/// The version of HTTP that a protocol needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Version {
    Any,
    #[cfg_attr(not(feature = "websocket"), expect(dead_code))]
    Http1,
    #[cfg_attr(not(feature = "grpc"), expect(dead_code))]
    Http2,
}

/// What a service needs beyond the system's certificates and the proxy in the environment.
#[derive(Default)]
pub struct Network {
    pub certificates: Certificates,
    proxy: Option<Proxy>,
}

impl Network {
    pub fn go_through(&mut self, proxy: Url) -> Result<(), String> {
        self.proxy = Some(Proxy::all(proxy).map_err(|error| root_cause(&error))?);
        Ok(())
    }
}

impl HttpTransport {
    pub fn new(network: Network) -> Self {
        Self { network, ..Self::default() }
    }

    /// Prepares a request without its body, for a protocol that reads the response itself.
    pub(crate) fn outgoing(
        transport: &dyn Transport,
        request: &Request,
        version: Version,
    ) -> Result<reqwest::RequestBuilder, TransportError> {
        let own = (transport as &dyn Any).downcast_ref::<Self>();
        let own = own.ok_or_else(|| TransportError::NotSent("this protocol needs a real connection".into()))?;
        let client = own.client(&request.url, version)?;
        Ok(client.request(request.method.clone(), request.url.clone()).headers(request.headers.clone()))
    }

    fn client(&self, url: &Url, version: Version) -> Result<&Client, TransportError> {
        let loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let built = self.clients[version as usize][usize::from(loopback)].get_or_init(|| {
            let mut builder = Client::builder()
                .user_agent(concat!("skillflow/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .redirect(redirect::Policy::none())
                // By default a POST is sent again when an HTTP/2 server refuses its stream.
                .retry(retry::never());
            let Network { certificates, proxy } = &self.network;
            builder = match proxy {
                Some(proxy) => builder.proxy(proxy.clone()),
                // The loopback of the environment's proxy is not ours.
                None if loopback => builder.no_proxy(),
                None => builder,
            };
            let (builder, offered): (_, &[&str]) = match version {
                Version::Any => (builder, &["h2", "http/1.1"]),
                Version::Http1 => (builder.http1_only(), &["http/1.1"]),
                Version::Http2 => (builder.http2_prior_knowledge(), &["h2"]),
            };
            builder
                .tls_backend_preconfigured(certificates.configuration(offered)?)
                .build()
                .map_err(|error| root_cause(&error))
        });
        built.as_ref().map_err(|cause| TransportError::NotSent(cause.clone()))
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn send(&self, request: &Request) -> Result<Response, TransportError> {
        self.send_explaining(request, &drop).await
    }

    async fn send_explaining(
        &self,
        request: &Request,
        explain: &(dyn Fn(String) + Sync),
    ) -> Result<Response, TransportError> {
        light_thread::take_turns().await;
        let mut outgoing = Self::outgoing(self, request, Version::Any)?;
        // A range counts the bytes of the body as it is sent, and a part of a compressed body cannot be decoded.
        if !request.headers.contains_key(ACCEPT_ENCODING) && !request.headers.contains_key(RANGE) {
            outgoing = outgoing.header(ACCEPT_ENCODING, "gzip");
        }
        if !request.body.is_empty() {
            outgoing = outgoing.body(request.body.clone());
        } else if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            // Some servers answer 411 without it.
            outgoing = outgoing.header("content-length", 0);
        }
        let incoming = outgoing.send().await.map_err(classify)?;
        if is_an_event_stream(incoming.headers()) {
            explain(r#"the response is an event stream that is still open; to read its events, give the skill stream = { kind = "sse", count = 1 }"#.into());
        }
        read_whole(incoming).await
    }
}

pub(crate) fn is_an_event_stream(headers: &HeaderMap) -> bool {
    let media_type = headers.get(CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
    media_type.is_some_and(|media_type| media_type.starts_with(b"text/event-stream"))
}

/// Reads a response to its end and decodes it, within the limits of size.
pub(crate) async fn read_whole(mut incoming: reqwest::Response) -> Result<Response, TransportError> {
    let (status, headers) = (incoming.status().as_u16(), std::mem::take(incoming.headers_mut()));
    let announced = incoming.content_length().unwrap_or(0).min((MAX_RESPONSE_MIB as u64) << 20);
    let mut body = Vec::with_capacity(announced as usize);
    while let Some(chunk) = incoming.chunk().await.map_err(classify)? {
        if body.len() + chunk.len() > MAX_RESPONSE_MIB << 20 {
            return Err(TransportError::Unreadable { status, cause: too_large() });
        }
        body.extend_from_slice(&chunk);
    }
    let unreadable = |cause| TransportError::Unreadable { status, cause };
    make_way_for(&body).await;
    let body = codings::decoded(&headers, body).map_err(unreadable)?;
    make_way_for(&body).await;
    let body = within_the_limit_of_values(body).map_err(unreadable)?;
    light_thread::take_turns().await;
    Ok(Response::new(status, headers, body))
}

/// Decompressing or parsing a large body would hold up the other cases on the light thread. A body is measured before each of
/// the two, because a small compressed body can become a large one.
async fn make_way_for(body: &[u8]) {
    if body.len() > LIGHT_BODY_BYTES {
        light_thread::leave().await;
    }
}

fn within_the_limit_of_values(body: Vec<u8>) -> Result<Vec<u8>, String> {
    let limit = MAX_MILLIONS_OF_VALUES * 1_000_000;
    if body.len() > limit && count_values(&body) > limit {
        return Err(format!(
            "the response has more values than the limit of {MAX_MILLIONS_OF_VALUES} million; ask for a smaller page"
        ));
    }
    Ok(body)
}

pub(crate) fn classify(error: reqwest::Error) -> TransportError {
    if let Some(cause) = tls::failed_handshake(&error) {
        TransportError::Handshake(cause)
    } else if error.is_connect() || error.is_builder() {
        TransportError::NotSent(root_cause(&error))
    } else {
        TransportError::NoAnswer(root_cause(&error))
    }
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
