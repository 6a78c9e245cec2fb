//! The configured services, and the credentials in their headers.

use std::collections::HashMap;

use http::{HeaderMap, HeaderName, HeaderValue};
use skillflow_registry::{Masker, Service};
use url::Url;

use crate::ProjectError;
use crate::config::Config;

pub(crate) fn services(config: &Config, credentials: &mut Masker) -> Result<HashMap<String, Service>, ProjectError> {
    let mut services = HashMap::new();
    for (name, settings) in &config.settings.services {
        let mut headers = HeaderMap::new();
        for (header, value) in &settings.headers {
            let key = format!("services.{name}.headers.{header}");
            // What a header takes from the environment is a credential, whatever the header is called.
            for (_, taken) in config.from_environment.iter().filter(|(at, _)| *at == key) {
                credentials.add_field(header);
                credentials.add_value(taken);
            }
            credentials.learn_header(header, value);
            let parsed = HeaderName::try_from(header).ok().zip(HeaderValue::try_from(value).ok());
            let (header, value) = parsed
                .ok_or_else(|| config.mistake(format!("`{key}` holds a line break or another forbidden character")))?;
            headers.insert(header, value);
        }
        let base_url = base_url(&settings.base_url, &format!("services.{name}.base_url"), config)?;
        services.insert(name.clone(), Service { base_url, headers });
    }
    Ok(services)
}

pub(crate) fn base_url(text: &str, key: &str, config: &Config) -> Result<Url, ProjectError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| config.mistake(format!("`{key}` must be a URL that starts with http:// or https://")))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err(config.mistake(format!(
            "`{key}` cannot hold a user, a password, a query or a fragment; put credentials in a header"
        )));
    }
    Ok(url)
}
