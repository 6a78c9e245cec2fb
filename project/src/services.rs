//! The configured services: their addresses, headers and ways through the network.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use skillflow_connectors::{HttpTransport, Network};
use skillflow_registry::{Context, Effect, Gate, Masker, Service, Session, SkillSpec, is_secret_name};
use skillflow_validator::{Identities, IdentityFacts, Template, plain};
use url::Url;

use crate::config::Config;
use crate::environment::unset_among;
use crate::formula::{Readable, did_you_mean, forbidden, formula, header_name};
use crate::identities::IdentitySettings;
use crate::settings::ServiceSettings;

pub(crate) fn services(config: &Config, masker: &mut Masker) -> Result<HashMap<String, Service>, String> {
    let service = |(name, settings): (&String, _)| Ok((name.clone(), service(name, settings, config, masker)?));
    config.settings.services.iter().map(service).collect()
}

fn service(name: &str, settings: &ServiceSettings, config: &Config, masker: &mut Masker) -> Result<Service, String> {
    let key = format!("services.{name}");
    // A WebSocket is opened by an HTTP request, so ws:// and wss:// stand for http:// and https://.
    let address = settings.base_url.strip_prefix("ws").map_or(settings.base_url.clone(), |rest| format!("http{rest}"));
    let mut service = Service::new(base_url(&address, &format!("{key}.base_url"))?);
    for (header, written) in &settings.headers {
        let key = format!("{key}.headers.{header}");
        if is_a_credential(config, name, header, written) {
            service.credentials.push(header_name(header, &key)?);
        }
        if let Ok(Template::Literal(value)) = Template::of(written) {
            masker.learn_header(header, &plain(&value));
            let value = HeaderValue::try_from(plain(&value)).map_err(|_| forbidden(&key))?;
            service.headers.insert(header_name(header, &key)?, value);
        } else {
            let formula = formula(written, &key, Readable { inputs: &[], request: true }, "")?;
            service.computed_headers.push((header_name(header, &key)?, formula));
        }
    }
    for (identity, settings) in
        settings.identities.iter().filter(|(identity, _)| unset(config, name, identity).is_none())
    {
        let made = settings.identity(&format!("{key}.identities.{identity}"), &service.base_url, masker)?;
        service.identities.insert(identity.clone(), made);
    }
    if let Some(unknown) = settings.identity.as_ref().filter(|chosen| !settings.identities.contains_key(*chosen)) {
        let near = did_you_mean(unknown, settings.identities.keys().map(String::as_str));
        return Err(format!("`{key}.identity` is `{unknown}`, which is not under [{key}.identities]{near}"));
    }
    if let Some(rate) = settings.requests_per_second {
        if !(0.001..=1e6).contains(&rate) {
            return Err(format!("`{key}.requests_per_second` is a number from 0.001 to 1000000"));
        }
        service.gate = Arc::new(Gate::new(Some(Duration::from_secs_f64(1.0 / rate))));
    }
    service.default_identity = settings.identity.clone();
    if settings.ca_cert.is_some()
        || settings.client_cert.is_some()
        || settings.client_key.is_some()
        || settings.proxy.is_some()
    {
        service.transport = Some(Arc::new(HttpTransport::new(network(settings, &key, &config.folder(), masker)?)));
    }
    Ok(service)
}

/// Whether a header of the service says who calls: by its name, or by the secret that it holds. A signature is worked out
/// from each request and vouches for the client program, so every identity sends it.
fn is_a_credential(config: &Config, service: &str, header: &str, written: &Value) -> bool {
    let template = Template::of(written);
    let reads: Vec<_> = template.iter().flat_map(Template::reads).collect();
    let is_secret = |name: &str| {
        is_secret_name(name) || name.to_lowercase().ends_with("key") || config.settings.secrets.contains_key(name)
    };
    let mut taken = config
        .from_environment
        .iter()
        .filter(|taken| taken.key.starts_with(&["services", service, "headers", header].map(str::to_owned)));
    let own = header.to_lowercase();
    let is_named_so = ["-key", "-auth"].iter().any(|ending| own.ends_with(ending))
        && !["idempotency", "partition", "routing", "cache", "tenant"].iter().any(|word| own.contains(word));
    // Without its tenant, a write would go to the default one.
    let is_a_tenant = own.contains("tenant") || own.ends_with("-id");
    reads.iter().all(|(name, _)| *name != "request")
        && (is_secret_name(header)
            || is_named_so
            || !is_a_tenant && taken.any(|taken| is_secret(&taken.name))
            || reads.iter().filter_map(|(_, field)| *field).any(is_secret))
}

/// For each identity of a service, the names by which a step's own request would override it.
pub(crate) fn identities(settings: &ServiceSettings, service: &Service) -> Identities {
    let of_any = settings.identities.values().flat_map(IdentitySettings::headers);
    let credentials = service.credentials.iter().map(HeaderName::as_str).filter(|name| *name != "cookie");
    let headers: Vec<_> =
        of_any.map(String::as_str).chain(credentials).chain(["authorization"]).map(str::to_owned).collect();
    let facts = |own: &IdentitySettings| IdentityFacts {
        overridden_by: headers.iter().chain(own.supplies()).cloned().collect(),
        is_guest: own.is_guest(),
    };
    settings.identities.iter().map(|(name, own)| (name.clone(), facts(own))).collect()
}

/// The variables that an identity lacks.
pub(crate) fn unset(config: &Config, service: &str, identity: &str) -> Option<String> {
    unset_among(config.from_environment.iter().filter(|taken| taken.identity() == Some((service, identity))))
}

/// For a read of the service `name` that is no step of a plan.
pub(crate) fn reading(session: &Arc<Session>, name: &str, identity: Option<String>) -> Context {
    let mut spec = SkillSpec::default();
    (spec.service, spec.effect) = (Some(name.to_owned()), Effect::Read);
    session.context(&spec, identity, String::new())
}

/// Makes a context for reading from an address that is not in any configuration yet.
pub(crate) fn reading_at(base_url: Url) -> Context {
    let services = Arc::new(HashMap::from([(String::new(), Service::new(base_url))]));
    reading(&Session::new(Arc::new(HttpTransport::default()), services, Default::default()), "", None)
}

fn network(settings: &ServiceSettings, key: &str, folder: &Path, masker: &mut Masker) -> Result<Network, String> {
    let mut network = Network::default();
    let read = |name: &str, path: &Option<PathBuf>| {
        // The path is not quoted: a key may have been pasted in its place.
        let read = path.as_ref().map(|path| std::fs::read(folder.join(path))).transpose();
        read.map_err(|cause| format!("cannot read the file that `{key}.{name}` names: {cause}"))
    };
    if let Some(pem) = read("ca_cert", &settings.ca_cert)? {
        network.certificates.trust(&pem).map_err(|cause| format!("`{key}.ca_cert` cannot be used: {cause}"))?;
    }
    let parts = [read("client_cert", &settings.client_cert)?, read("client_key", &settings.client_key)?];
    if parts.iter().any(Option::is_some) {
        let pem = parts.map(Option::unwrap_or_default).join(&b'\n');
        network
            .certificates
            .present(&pem)
            .map_err(|cause| format!("`{key}.client_cert` with `client_key` cannot be used: {cause}"))?;
    }
    if let Some(proxy) = &settings.proxy {
        hide_password(proxy, masker);
        network
            .go_through(http_url(proxy, &format!("{key}.proxy"))?)
            .map_err(|cause| format!("`{key}.proxy` cannot be used: {cause}"))?;
    }
    Ok(network)
}

pub(crate) fn hide_password(url: &str, masker: &mut Masker) {
    if let Some(password) = Url::parse(url).ok().as_ref().and_then(Url::password) {
        masker.add_value(&percent_decode_str(password).decode_utf8_lossy());
    }
}

pub(crate) fn http_url(text: &str, key: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| format!("`{key}` must be a URL that starts with http:// or https://"))
}

pub(crate) fn base_url(text: &str, key: &str) -> Result<Url, String> {
    let url = http_url(text, key)?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err(format!(
            "`{key}` cannot hold a user, a password, a query or a fragment; put credentials in a header"
        ));
    }
    Ok(url)
}
