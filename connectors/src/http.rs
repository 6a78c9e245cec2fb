use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Client, redirect, retry};
use skillflow_registry::{Request, Response, Transport, TransportError};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_RESPONSE_MIB: usize = 32;

/// HTTP over reqwest. Share one, so that every plan draws on the same connections.
#[derive(Default)]
pub struct HttpTransport {
    /// By `[loopback][https]`, each built on first use: reading the system's certificates is slow.
    clients: [[OnceLock<Result<Client, String>>; 2]; 2],
}

impl HttpTransport {
    fn client(&self, url: &Url) -> Result<&Client, TransportError> {
        let loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let https = url.scheme() == "https";
        let built = self.clients[usize::from(loopback)][usize::from(https)].get_or_init(|| {
            let mut builder = Client::builder()
                .user_agent(concat!("skillflow/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .redirect(redirect::Policy::none())
                // By default a POST is sent again when an HTTP/2 server refuses its stream.
                .retry(retry::never());
            if loopback {
                // A proxy's loopback is not ours.
                builder = builder.no_proxy();
            }
            if loopback && !https {
                builder = builder.tls_certs_only([]);
            }
            builder.build().map_err(|error| root_cause(&error))
        });
        built.as_ref().map_err(|cause| TransportError::NotSent(cause.clone()))
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn send(&self, request: &Request) -> Result<Response, TransportError> {
        let mut outgoing = self
            .client(&request.url)?
            .request(request.method.clone(), request.url.clone())
            .headers(request.headers.clone());
        if !request.body.is_empty() {
            outgoing = outgoing.body(request.body.clone());
        } else if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            // Some servers answer 411 without it.
            outgoing = outgoing.header("content-length", 0);
        }
        let mut incoming = outgoing.send().await.map_err(classify)?;
        let (status, headers) = (incoming.status().as_u16(), std::mem::take(incoming.headers_mut()));
        let mut body = Vec::new();
        while let Some(chunk) = incoming.chunk().await.map_err(classify)? {
            if body.len() + chunk.len() > MAX_RESPONSE_MIB << 20 {
                return Err(TransportError::TooLarge { status, limit_mib: MAX_RESPONSE_MIB });
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Response { status, headers, body })
    }
}

fn classify(error: reqwest::Error) -> TransportError {
    if error.is_connect() || error.is_builder() {
        TransportError::NotSent(root_cause(&error))
    } else {
        TransportError::NoAnswer(root_cause(&error))
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
