//! What a document says about reaching its service, for a first configuration.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Document;
use super::names::members;

/// An API key in `Authorization` has a word before it, which only the description gives: `"token"`, or `Token xxx`.
static KEY_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:["'`]|Authorization: )(bearer|token|apikey|api-key|key)["'` ]"#).expect("a valid pattern")
});

/// A way to authenticate, the most convenient first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Credential {
    Bearer,
    /// `Authorization`, with this text before the key.
    Authorization(String),
    ClientCredentials {
        token_url: String,
        scopes: Vec<String>,
    },
    /// OAuth's password grant.
    Password {
        token_url: String,
    },
    /// `place` is `header`, `query` or `cookie`.
    ApiKey {
        place: String,
        name: String,
    },
    Basic,
    /// A flow that needs a browser, whose token is then a bearer.
    OtherToken,
}

impl Document {
    pub fn title(&self) -> &str {
        self.root["info"]["title"].as_str().unwrap_or_default()
    }

    /// The first server. It may be only a path, or lack a scheme, and then the rest is that of the document's own address.
    pub fn server(&self) -> String {
        let (root, text) = (&self.root, |value: &Value| value.as_str().unwrap_or_default().to_owned());
        if !self.is_swagger() {
            let server = &root["servers"][0];
            let fill = |url: String, (name, variable): (&str, &Value)| {
                url.replace(&format!("{{{name}}}"), variable["default"].to_string().trim_matches('"'))
            };
            return members(&server["variables"]).fold(text(&server["url"]), fill);
        }
        let listed =
            |scheme: &&str| root["schemes"].as_array().is_some_and(|schemes| schemes.contains(&(*scheme).into()));
        let scheme = ["https", "http"].into_iter().find(listed).map(|scheme| format!("{scheme}:")).unwrap_or_default();
        let origin = root["host"].as_str().map(|host| format!("{scheme}//{host}"));
        origin.unwrap_or_default() + &text(&root["basePath"])
    }

    /// Schemes that a request needs all at once, where no single one does.
    pub fn joint_schemes(&self) -> Vec<&str> {
        let ways = self.root["security"].as_array().into_iter().flatten();
        let simplest = ways.map(|way| members(way).map(|(name, _)| name).collect::<Vec<_>>()).min_by_key(Vec::len);
        simplest.filter(|names| names.len() > 1).unwrap_or_default()
    }

    pub fn credentials(&self) -> Vec<Credential> {
        let schemes =
            members(&self.root["securityDefinitions"]).chain(members(&self.root["components"]["securitySchemes"]));
        let mut found: Vec<_> = schemes.filter_map(|(_, scheme)| credential(self.resolve(scheme).ok()?)).collect();
        // Among keys of one kind, the document's order stands.
        found.sort_by(|one, other| match (one, other) {
            (Credential::ApiKey { place, .. }, Credential::ApiKey { place: other, .. }) => {
                (place != "header").cmp(&(other != "header"))
            }
            _ => one.cmp(other),
        });
        found.dedup();
        found
    }
}

fn credential(scheme: &Value) -> Option<Credential> {
    let text = |key: &str| scheme[key].as_str().unwrap_or_default();
    let flow = scheme["flows"].get("clientCredentials").or((text("flow") == "application").then_some(scheme));
    Some(match (text("type"), text("scheme").to_ascii_lowercase().as_str(), flow) {
        _ if scheme["deprecated"] == true || text("description").to_lowercase().contains("deprecated") => return None,
        ("basic", ..) | ("http", "basic", _) => Credential::Basic,
        ("http", "bearer", _) => Credential::Bearer,
        ("apiKey", ..) if text("name").eq_ignore_ascii_case("authorization") => {
            let prefix = KEY_PREFIX.captures(text("description")).map(|found| format!("{} ", &found[1]));
            Credential::Authorization(prefix.unwrap_or_default())
        }
        ("apiKey", ..) if ["header", "query", "cookie"].contains(&text("in")) => {
            Credential::ApiKey { place: text("in").into(), name: text("name").into() }
        }
        ("oauth2", _, Some(flow)) => Credential::ClientCredentials {
            token_url: flow["tokenUrl"].as_str()?.into(),
            scopes: members(&flow["scopes"]).map(|(scope, _)| scope.to_owned()).collect(),
        },
        ("oauth2", ..) if text("flow") == "password" || scheme["flows"].get("password").is_some() => {
            Credential::Password {
                token_url: scheme["flows"].get("password").unwrap_or(scheme)["tokenUrl"].as_str()?.into(),
            }
        }
        ("oauth2" | "openIdConnect", ..) => Credential::OtherToken,
        _ => return None,
    })
}
