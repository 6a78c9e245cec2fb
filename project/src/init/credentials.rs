//! A document's security schemes as identities.

use heck::ToShoutySnakeCase;
use skillflow_connectors::Endpoint;
use skillflow_connectors::openapi::{Credential, Document};
use url::Url;

use super::login::LoginOperation;
use super::{Started, quoted};

/// The service's `identity` and its table of identities, as TOML.
pub(super) fn identities(
    document: &Document,
    offered: &[Credential],
    endpoints: &[Endpoint],
    (service, address): (&str, &str),
    started: &mut Started,
) -> String {
    let login = LoginOperation::among(endpoints);
    let by_login = login.as_ref().and_then(|login| {
        let has_a_token = login.endpoint.spec.token().is_some();
        let carries_it = |own: &&Credential| match own {
            Credential::ApiKey { place, name } => {
                place == "cookie" || has_a_token && name.to_lowercase().contains("token")
            }
            Credential::Bearer | Credential::Authorization(_) | Credential::OtherToken => has_a_token,
            _ => false,
        };
        let credential =
            offered.iter().find(carries_it).or((offered.is_empty() && has_a_token).then_some(&Credential::Bearer))?;
        Some(identity(credential, Some(login), (service, address)))
    });
    let mut ways = by_login.into_iter().chain(offered.iter().map(|own| identity(own, None, (service, address))));
    let Some((first, variables)) = ways.next() else {
        started.notes.push("The document names no credentials. If the service needs some, add an identity.".into());
        return "# identity = \"tester\"\n# identities.tester = { bearer = \"${TOKEN}\" }\n".into();
    };
    started.next.push(format!("Set {} in the environment, or in a file .env here.", variables.join(" and ")));
    if let joint @ [_, ..] = document.joint_schemes().as_slice() {
        let help = "give the identity `tester` the others too, under `headers`";
        started.next.push(format!("The service needs {} together; {help}.", joint.join(" and ")));
    }
    let others: String = ways.map(|(other, _)| format!("# tester = {other}\n")).collect();
    let others = if others.is_empty() { others } else { format!("# The document also takes:\n{others}") };
    format!(
        "identity = \"tester\"  # for steps with no \"as\"\n\n[services.{service}.identities]\ntester = {first}\n{others}guest = {{}}\n"
    )
}

/// The TOML of an identity, and the environment variables that it needs. With a `login`, the token comes from that.
fn identity(
    credential: &Credential,
    login: Option<&LoginOperation>,
    (service, address): (&str, &str),
) -> (String, Vec<String>) {
    let mut variables = Vec::new();
    let mut variable =
        |name: &str| format!("${{{}}}", variables.push_mut(format!("{}_{name}", service.to_shouty_snake_case())));
    let logging_in = login.map(|login| format!("login = {}", login.to_toml(service, &mut variable)));
    let from_login =
        login.and_then(|login| login.endpoint.spec.token()).map(|path| format!("${{login.{}}}", path.join(".")));
    let mut token = |name: &str| from_login.clone().unwrap_or_else(|| variable(name));
    // In OpenAPI, a relative URL starts from the service's base URL.
    let token_url = |written: &str| {
        let is_relative = !written.starts_with('/') && !written.contains("://");
        match Url::parse(address) {
            Ok(base) if is_relative => quoted(&format!("{}/{written}", base.path().trim_end_matches('/'))),
            _ => quoted(written),
        }
    };
    let toml = match credential {
        Credential::ApiKey { place, .. } if place == "cookie" && login.is_some() => None,
        Credential::Bearer | Credential::OtherToken => Some(format!("bearer = \"{}\"", token("TOKEN"))),
        Credential::Authorization(prefix) => {
            Some(format!("headers = {{ Authorization = \"{prefix}{}\" }}", token("TOKEN")))
        }
        Credential::ApiKey { place, name } => {
            Some(format!("api_key = {{ {place} = {}, value = \"{}\" }}", quoted(name), token("API_KEY")))
        }
        Credential::Basic => Some(format!(
            "basic = {{ username = \"{}\", password = \"{}\" }}",
            variable("USERNAME"),
            variable("PASSWORD")
        )),
        Credential::Password { token_url: url } => {
            let (url, user, password) = (token_url(url), variable("USERNAME"), variable("PASSWORD"));
            Some(format!("oauth2 = {{ token_url = {url}, username = \"{user}\", password = \"{password}\" }}"))
        }
        Credential::ClientCredentials { token_url: url, scopes } => {
            let scope =
                if scopes.is_empty() { String::new() } else { format!(", scope = {}", quoted(&scopes.join(" "))) };
            let (url, id, secret) = (token_url(url), variable("CLIENT_ID"), variable("CLIENT_SECRET"));
            Some(format!("oauth2 = {{ token_url = {url}, client_id = \"{id}\", client_secret = \"{secret}\"{scope} }}"))
        }
    };
    (format!("{{ {} }}", Vec::from_iter(logging_in.into_iter().chain(toml)).join(", ")), variables)
}
