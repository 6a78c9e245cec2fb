//! The way to the Temporal server.

use std::path::PathBuf;
use std::time::Duration;

use skillflow_project::{Project, TemporalSettings};
use temporalio_client::errors::ClientConnectError;
use temporalio_client::tonic::{Code, Request, Status};
use temporalio_client::{Client, ClientOptions, ClientTlsOptions, Connection, ConnectionOptions, TlsOptions};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use url::Url;

use crate::ClusterError;
use crate::error::root_cause;

const USUAL_PORT: u16 = 7233;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// What the command line says. It wins over `[temporal]`.
pub struct Target {
    pub address: String,
    pub namespace: Option<String>,
    pub task_queue: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Server {
    pub client: Client,
    /// The server's name in messages.
    pub name: String,
    pub namespace: String,
    pub queue: String,
    pub wait: Option<Duration>,
}

impl Server {
    pub async fn connect(project: &Project, target: Target) -> Result<Self, ClusterError> {
        let settings = project.temporal_settings()?;
        let (url, tls) = (url(&target.address, &settings)?, tls(project, &settings)?);
        let name = format!("Temporal at {}", url.authority());
        let options = ConnectionOptions::new(url.clone())
            .identity(process_name())
            .maybe_tls_options((url.scheme() == "https").then_some(tls))
            .maybe_api_key(settings.api_key.clone().filter(|key| !key.is_empty()))
            .connect_timeout(CONNECT_TIMEOUT)
            .dns_load_balancing(None)
            .build();
        let out_of_reach = |cause: String| {
            ClusterError::Unreachable(format!(
                "cannot reach {name}: {cause}; check the address, and TLS under [temporal]"
            ))
        };
        let failure = |status: Status| {
            if may_pass(&status) { out_of_reach(root_cause(&status)) } else { refusal(&name, &status) }
        };
        let connection = match tokio::time::timeout(CONNECT_TIMEOUT, Connection::connect(options)).await {
            Ok(Ok(connection)) => connection,
            Ok(Err(ClientConnectError::SystemInfoCallError(status))) => return Err(failure(status)),
            Ok(Err(error)) => return Err(out_of_reach(root_cause(&error))),
            Err(_) => return Err(out_of_reach("no answer came".into())),
        };
        let namespace = target.namespace.or(settings.namespace.clone()).unwrap_or("default".into());
        let question = DescribeNamespaceRequest { namespace: namespace.clone(), ..Default::default() };
        connection.workflow_service().describe_namespace(Request::new(question)).await.map_err(failure)?;
        let client = Client::new(connection, ClientOptions::new(&namespace).build());
        Ok(Self {
            client: client.map_err(|error| ClusterError::Usage(error.to_string()))?,
            queue: target.task_queue.or(settings.task_queue.clone()).unwrap_or("skillflow".into()),
            wait: settings.wait(),
            name,
            namespace,
        })
    }
}

pub(crate) fn process_name() -> String {
    format!("{}@{}", std::process::id(), gethostname::gethostname().to_string_lossy())
}

/// Whether the same request may succeed later.
pub(crate) fn may_pass(status: &Status) -> bool {
    use Code::*;
    !matches!(
        status.code(),
        InvalidArgument | NotFound | PermissionDenied | Unauthenticated | FailedPrecondition | Unimplemented
    )
}

pub(crate) fn refusal(server: &str, status: &Status) -> ClusterError {
    let key =
        if matches!(status.code(), Code::PermissionDenied | Code::Unauthenticated) { "api_key" } else { "namespace" };
    let cause = if status.message().is_empty() { status.code().description() } else { status.message() };
    let cause = cause.trim_end_matches('.');
    ClusterError::Usage(format!("{server} refuses: {cause}; check the address, and `{key}` under [temporal]"))
}

fn url(address: &str, settings: &TemporalSettings) -> Result<Url, ClusterError> {
    let (scheme, authority) = address.split_once("://").map_or((None, address), |(scheme, rest)| (Some(scheme), rest));
    let has_certificate = settings.ca_cert.is_some() || settings.client_cert.is_some();
    let by_default = has_certificate || settings.api_key.as_ref().is_some_and(|key| !key.is_empty());
    let is_secure = scheme == Some("https") || settings.tls.unwrap_or(by_default);
    // Under a scheme with no usual port, :443 and :80 are kept.
    let parts = Url::parse(&format!("temporal://{}", authority.trim_end_matches('/'))).ok();
    let is_bare = |parts: &Url| parts.username().is_empty() && parts.password().is_none() && parts.path().is_empty();
    let url =
        parts.filter(|parts| is_bare(parts) && matches!(scheme, None | Some("http" | "https"))).and_then(|parts| {
            let (scheme, port) = (if is_secure { "https" } else { "http" }, parts.port().unwrap_or(USUAL_PORT));
            format!("{scheme}://{}:{port}", parts.host_str()?).parse().ok()
        });
    url.ok_or(ClusterError::Usage("--temporal takes HOST:PORT, such as localhost:7233".into()))
}

fn tls(project: &Project, settings: &TemporalSettings) -> Result<TlsOptions, ClusterError> {
    let read = |key: &str, path: &Option<PathBuf>| {
        // The path is not quoted: a key may have been pasted in its place.
        let read = path.as_ref().map(|path| std::fs::read(project.folder().join(path))).transpose();
        read.map_err(|cause| ClusterError::Usage(format!("cannot read the file that `temporal.{key}` names: {cause}")))
    };
    let own = match (read("client_cert", &settings.client_cert)?, read("client_key", &settings.client_key)?) {
        (None, None) => None,
        (None, Some(_)) => return Err(ClusterError::Usage("`temporal.client_key` needs a `client_cert`".into())),
        (Some(certificate), key) => {
            let key = key.unwrap_or_else(|| certificate.clone());
            Some(ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build())
        }
    };
    Ok(TlsOptions::builder()
        .maybe_server_root_ca_cert(read("ca_cert", &settings.ca_cert)?)
        .maybe_domain(settings.server_name.clone())
        .maybe_client_tls_options(own)
        .build())
}
