//! `record`: a proxy to one service, whose traffic becomes a plan.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use http::header::{self, HeaderMap, HeaderValue};
use http::{Response, StatusCode};
use skillflow_project::{Options, Project, ProjectError};
use skillflow_registry::{Request, Transport, is_in};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use url::{Host, Url};

use crate::import::{Choices, Imported, add_to_project};
use crate::traffic::{self, Exchange, Reply};

/// How long the requests that are under way may take once the recording is stopped.
const GRACE_PERIOD: Duration = Duration::from_secs(3);
const MOST_BODY_BYTES: usize = 32 << 20;
const MOST_KEPT_BYTES: usize = 512 << 20;
const MOST_EXCHANGES: usize = 50_000;
/// These are about one connection, or about an encoding that the proxy has undone.
const NOT_PASSED_ON: &str = "host connection keep-alive proxy-connection proxy-authorization te trailer upgrade transfer-encoding \
    content-length expect accept-encoding";

/// Forwards requests to one service and keeps each exchange, so that they can be saved as a plan.
pub struct RecordingProxy {
    base: Url,
    transport: Arc<dyn Transport>,
    /// The exchanges, and the bytes that they hold.
    kept: Mutex<(Vec<Exchange>, usize)>,
    show: Box<dyn Fn(String) + Send + Sync>,
}

type ProxyError = (StatusCode, String);

fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}

fn passed_on(headers: &HeaderMap) -> HeaderMap {
    headers
        .iter()
        .filter(|(name, _)| !is_in(NOT_PASSED_ON, name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

impl RecordingProxy {
    /// `show` gets a line for each request.
    pub fn new(
        project: &Project,
        service: &str,
        show: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<Arc<Self>, ProjectError> {
        let Some(own) = project.services().get(service) else {
            let mut names = Vec::from_iter(project.services().keys().map(String::as_str));
            names.sort_unstable();
            let known =
                if names.is_empty() { String::new() } else { format!(", or choose one of {}", names.join(", ")) };
            return Err(ProjectError::Usage(format!(
                "there is no service `{service}`; add [services.{service}] with a base_url to skillflow.toml{known}"
            )));
        };
        let masker = project.validator().variables.masker();
        let show = Box::new(move |mut line: String| {
            masker.mask_text(&mut line);
            show(line);
        });
        Ok(Arc::new(Self {
            base: own.base_url.clone(),
            transport: project.transport_to(own),
            kept: Mutex::default(),
            show,
        }))
    }

    /// The path of the service's `base_url`, with no `/` at its end.
    pub fn base_path(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }

    /// Forwards requests until `stop` is cancelled. Those that are under way then get a moment to end.
    pub async fn serve(self: &Arc<Self>, listener: TcpListener, stop: CancellationToken) {
        let router = Router::new().fallback(handle).with_state(Arc::clone(self));
        let server = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        let overdue = async {
            stop.cancelled().await;
            tokio::time::sleep(GRACE_PERIOD).await;
        };
        tokio::select! { _ = server.into_future() => {}, () = overdue => {} }
    }

    /// Writes the plan, and adds what it needs to the project.
    pub async fn save(&self, options: Options, path: PathBuf, overwrite: bool) -> Result<Imported, ProjectError> {
        let exchanges = std::mem::take(&mut self.kept.lock().unwrap_or_else(PoisonError::into_inner).0);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let draft = traffic::draft(&name, exchanges, &[])
            .map_err(|fault| ProjectError::Usage(format!("no plan was written, because {fault}")))?;
        let choices = Choices { save: Some(path), overwrite, ..Choices::default() };
        add_to_project(Project::open(options.clone()).await?, options, vec![draft], &choices).await
    }

    /// Where a request goes, and the address at which its client sees the proxy.
    fn target(&self, request: &http::request::Parts) -> Result<(Url, Option<Url>), ProxyError> {
        let refused = || {
            (
                StatusCode::FORBIDDEN,
                format!("skillflow record only forwards to {}", self.base.origin().ascii_serialization()),
            )
        };
        let host = request.headers.get(header::HOST).and_then(|own| own.to_str().ok()).unwrap_or_default();
        let own_address = Url::parse(&format!("http://{host}")).ok().filter(is_loopback);
        // A client that is set up to use a proxy names the whole URL. Under any other name, a web page could reach the service.
        let is_allowed = match request.uri.authority() {
            Some(_) => Url::parse(&request.uri.to_string()).is_ok_and(|url| url.origin() == self.base.origin()),
            None => own_address.is_some(),
        };
        if !is_allowed || request.method == http::Method::CONNECT {
            return Err(refused());
        }
        let (mut url, path) = (self.base.clone(), request.uri.path());
        let has_base_path = request.uri.authority().is_some()
            || path.strip_prefix(self.base_path()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        url.set_path(&if has_base_path { path.to_owned() } else { format!("{}{path}", self.base_path()) });
        url.set_query(request.uri.query());
        Ok((url, if request.uri.authority().is_none() { own_address } else { None }))
    }

    async fn forward(&self, request: http::Request<Body>) -> Result<Response<Body>, ProxyError> {
        let (parts, body) = request.into_parts();
        let (url, own_address) = self.target(&parts)?;
        let too_large = |_| (StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than the limit of 32 MiB".to_owned());
        let body = axum::body::to_bytes(body, MOST_BODY_BYTES).await.map_err(too_large)?.to_vec();
        if self.kept.lock().is_ok_and(|kept| kept.0.len() >= MOST_EXCHANGES || kept.1 >= MOST_KEPT_BYTES) {
            return Err((
                StatusCode::SERVICE_UNAVAILABLE,
                format!("the recording has reached its limit of {MOST_EXCHANGES} requests or 512 MiB; end it"),
            ));
        }
        let (ours, theirs) =
            (own_address.map(|own| own.origin().ascii_serialization()), self.base.origin().ascii_serialization());
        let mut headers = passed_on(&parts.headers);
        ours.iter().for_each(|ours| swap_origin(&mut headers, &[header::ORIGIN, header::REFERER], ours, &theirs));
        let sent = Request::new(parts.method, url, headers, body);
        let response =
            self.transport.send(&sent).await.map_err(|error| (StatusCode::BAD_GATEWAY, error.to_string()))?;
        (self.show)(format!("{} {} {}", sent.method, sent.url.path(), response.status));

        let text = String::from_utf8(response.body.clone()).unwrap_or_default();
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.1 += sent.body.len() + text.len();
        let reply = Reply { status: response.status, headers: pairs(&response.headers), body: text };
        kept.0.push(Exchange {
            headers: pairs(&sent.headers),
            body: sent.body,
            reply: Some(reply),
            ..Exchange::new(sent.method.as_str(), sent.url)
        });

        let mut answer = Response::new(Body::from(response.body));
        *answer.status_mut() = StatusCode::from_u16(response.status).unwrap_or(StatusCode::BAD_GATEWAY);
        *answer.headers_mut() = passed_on(&response.headers);
        answer.headers_mut().remove(header::CONTENT_ENCODING);
        ours.iter().for_each(|ours| swap_origin(answer.headers_mut(), &[header::LOCATION], &theirs, ours));
        Ok(answer)
    }
}

fn swap_origin(headers: &mut HeaderMap, names: &[header::HeaderName], from: &str, to: &str) {
    for name in names {
        let rest = headers
            .get(name)
            .and_then(|own| own.to_str().ok()?.strip_prefix(from))
            .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
        if let Some(value) = rest.and_then(|rest| HeaderValue::try_from(format!("{to}{rest}")).ok()) {
            headers.insert(name, value);
        }
    }
}

async fn handle(
    State(proxy): State<Arc<RecordingProxy>>,
    request: http::Request<Body>,
) -> Result<Response<Body>, ProxyError> {
    proxy
        .forward(request)
        .await
        .inspect_err(|(status, cause)| (proxy.show)(format!("Not recorded ({}): {cause}", status.as_u16())))
}
