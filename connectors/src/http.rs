use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Certificate, Client, Identity, Proxy, redirect, retry};
use skillflow_registry::{Request, Response, Transport, TransportError};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_RESPONSE_MIB: usize = 32;

/// HTTP over reqwest. Share one, so that every plan draws on the same connections.
#[derive(Default)]
pub struct HttpTransport {
    network: Network,
    /// By `[loopback][https]`, each built on first use: reading the system's certificates is slow.
    clients: [[OnceLock<Result<Client, String>>; 2]; 2],
}

/// What a service needs beyond the system's certificates and the proxy in the environment.
#[derive(Default)]
pub struct Network {
    authorities: Vec<Certificate>,
    client_certificate: Option<Identity>,
    proxy: Option<Proxy>,
}

impl Network {
    pub fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        self.authorities = Certificate::from_pem_bundle(pem).unwrap_or_default();
        if self.authorities.is_empty() { Err("it holds no certificate in PEM form".into()) } else { Ok(()) }
    }

    /// `pem` holds the certificate and its key.
    pub fn present(&mut self, pem: &[u8]) -> Result<(), String> {
        let unusable = |_| "it needs a certificate and an unencrypted private key, both in PEM form";
        self.client_certificate = Some(Identity::from_pem(pem).map_err(unusable)?);
        Ok(())
    }

    pub fn go_through(&mut self, proxy: Url) -> Result<(), String> {
        self.proxy = Some(Proxy::all(proxy).map_err(|error| root_cause(&error))?);
        Ok(())
    }
}

impl HttpTransport {
    pub fn new(network: Network) -> Self {
        Self { network, ..Self::default() }
    }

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
            let Network { authorities, client_certificate, proxy } = &self.network;
            builder = match proxy {
                Some(proxy) => builder.proxy(proxy.clone()),
                // The loopback of the environment's proxy is not ours.
                None if loopback => builder.no_proxy(),
                None => builder,
            };
            builder = match loopback && !https && proxy.is_none() {
                true => builder.tls_certs_only([]),
                false => builder.tls_certs_merge(authorities.clone()),
            };
            if let Some(certificate) = client_certificate {
                builder = builder.identity(certificate.clone());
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
        Ok(Response::new(status, headers, body))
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
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string();
    match cause {
        _ if cause.contains("UnknownIssuer") => format!("{cause}; to trust its authority, set the service's `ca_cert`"),
        _ if cause.contains("CertificateRequired") => format!("{cause}; set the service's `client_cert`"),
        _ => cause,
    }
}
