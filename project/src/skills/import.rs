//! The operations of each service's OpenAPI document, fitted to the service.

use serde_json::Value;
use skillflow_connectors::openapi::Document;
use skillflow_connectors::{Endpoint, Place};

use super::Draft;
use super::fields::set_required;
use crate::config::Config;
use crate::settings::ServiceSettings;

/// Gives each warning with the bare and the qualified name of its operation.
pub(super) fn documents(config: &Config, drafts: &mut Vec<Draft>) -> Result<Vec<([String; 2], String)>, String> {
    let services = &config.settings.services;
    let described: Vec<_> =
        services.iter().filter_map(|(name, service)| Some((name, service, service.openapi.as_ref()?))).collect();
    let (folder, mut warnings) = (config.folder(), Vec::new());
    for &(name, service, file) in &described {
        let key = format!("services.{name}.openapi");
        if file.contains("://") {
            return Err(format!(
                "`{key}` must be a file, so that every run reads the same document; save it in the project"
            ));
        }
        let document = Document::read(&folder.join(file))
            .map_err(|cause| format!("cannot read {file}, named by `{key}`: {cause}"))?;
        let import = document.import(&namespace(config, name));
        // Freeing a large document takes a tenth of the start-up.
        std::thread::spawn(move || drop(document));
        for mut endpoint in import.endpoints {
            endpoint.folder.clone_from(&folder);
            fit(&mut endpoint, name, service);
            drafts.push(Draft::Endpoint(endpoint.into()));
        }
        let named = import.warnings.into_iter();
        warnings.extend(
            named.map(|one| ([one.skill.clone(), format!("{name}.{}", one.skill)], format!("{file}: {}", one.message))),
        );
    }
    Ok(warnings)
}

/// What goes before the names of a service's entities. Two services may each have a `User`.
pub(super) fn namespace(config: &Config, service: &str) -> String {
    let described =
        config.settings.services.values().filter(|own| own.openapi.is_some() || own.grpc || own.graphql.is_some());
    if described.count() > 1 { format!("{service}/") } else { String::new() }
}

/// What the service's own settings send is not asked of a step.
pub(super) fn fit(endpoint: &mut Endpoint, name: &str, service: &ServiceSettings) {
    endpoint.spec.service = Some(name.to_owned());
    endpoint.replies.strictness = service.responses;
    let supplied =
        || service.headers.keys().chain(service.identities.values().flat_map(|identity| identity.supplies()));
    endpoint.accept.take_if(|_| supplied().any(|header| header.eq_ignore_ascii_case("accept")));
    let inputs = &mut endpoint.spec.inputs;
    let is_outside_body = |input: &str| {
        [Place::Header, Place::Query, Place::Cookie]
            .iter()
            .any(|place| inputs["properties"][input]["x-in"] == serde_json::json!(place))
    };
    let required = inputs["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let given =
        required.filter(|input| supplied().any(|name| name.eq_ignore_ascii_case(input)) && is_outside_body(input));
    for input in given.map(str::to_owned).collect::<Vec<_>>() {
        set_required(inputs, &input, false);
    }
}
