//! A document's security schemes as identities.

use heck::ToShoutySnakeCase;
use skillflow_connectors::openapi::Credential;

use super::quoted;

/// The TOML of an identity, and the environment variables that it needs.
pub(super) fn identity(credential: &Credential, service: &str) -> (String, Vec<String>) {
    let mut variables = Vec::new();
    let mut variable =
        |name: &str| format!("${{{}}}", variables.push_mut(format!("{}_{name}", service.to_shouty_snake_case())));
    let toml = match credential {
        Credential::Bearer | Credential::OtherToken => format!("bearer = \"{}\"", variable("TOKEN")),
        Credential::Authorization(prefix) => {
            format!("headers = {{ Authorization = \"{prefix}{}\" }}", variable("TOKEN"))
        }
        Credential::ApiKey { place, name } => {
            format!("api_key = {{ {place} = {}, value = \"{}\" }}", quoted(name), variable("API_KEY"))
        }
        Credential::Basic => {
            format!("basic = {{ username = \"{}\", password = \"{}\" }}", variable("USERNAME"), variable("PASSWORD"))
        }
        Credential::ClientCredentials { token_url, scopes } => {
            let scope =
                if scopes.is_empty() { String::new() } else { format!(", scope = {}", quoted(&scopes.join(" "))) };
            let (id, secret) = (variable("CLIENT_ID"), variable("CLIENT_SECRET"));
            format!(
                "oauth2 = {{ token_url = {}, client_id = \"{id}\", client_secret = \"{secret}\"{scope} }}",
                quoted(token_url)
            )
        }
    };
    (format!("{{ {toml} }}"), variables)
}
