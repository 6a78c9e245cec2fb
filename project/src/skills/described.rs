//! The skills of services that are described by `.proto` files, gRPC reflection or a GraphQL schema.

use std::collections::HashMap;

use skillflow_connectors::Endpoint;
use skillflow_registry::Service;

use super::Draft;
use super::import::fit;
#[cfg(any(feature = "graphql", feature = "grpc"))]
use super::import::namespace;
use crate::ProjectError;
use crate::config::Config;
use crate::settings::{GraphqlSource, ServiceSettings};

/// One service whose skills are to be imported.
#[cfg_attr(not(any(feature = "graphql", feature = "grpc")), expect(dead_code))]
pub(super) struct Described<'a> {
    pub config: &'a Config,
    pub services: &'a HashMap<String, Service>,
    pub name: &'a str,
    settings: &'a ServiceSettings,
    /// Whether a stored schema is used without asking the server, as it is for commands that run nothing.
    pub prefers_stored: bool,
}

pub(crate) async fn described(
    config: &Config,
    services: &HashMap<String, Service>,
    prefers_stored: bool,
    warnings: &mut Vec<String>,
) -> Result<Vec<Draft>, ProjectError> {
    let mut drafts = Vec::new();
    for (name, settings) in &config.settings.services {
        let (service, mut endpoints) = (Described { config, services, name, settings, prefers_stored }, Vec::new());
        if settings.grpc {
            endpoints.extend(service.grpc(warnings).await?);
        } else if !settings.proto.is_empty() || !settings.proto_path.is_empty() {
            return Err(config.mistake(format!("`services.{name}` names .proto files; add `grpc = true`")));
        }
        match &settings.graphql {
            None if settings.graphql_path.is_some() => {
                return Err(config
                    .mistake(format!("`services.{name}` has `graphql_path`; add `graphql = true`, or a schema file")));
            }
            None | Some(GraphqlSource::Introspection(false)) => {}
            Some(source) => endpoints.extend(service.graphql(source, warnings).await?),
        }
        for mut endpoint in endpoints {
            fit(&mut endpoint, name, settings);
            drafts.push(Draft::Endpoint(endpoint.into()));
        }
    }
    Ok(drafts)
}

impl Described<'_> {
    #[cfg(feature = "grpc")]
    async fn grpc(&self, warnings: &mut Vec<String>) -> Result<Vec<Endpoint>, ProjectError> {
        use skillflow_connectors::protocols::grpc::Descriptors;

        let (ServiceSettings { proto, proto_path, .. }, folder) = (self.settings, self.config.folder());
        let descriptors = if proto.is_empty() {
            let instead = r#"list its files with proto = ["NAME.proto"]"#;
            let cx = self.context();
            self.schema(("binpb", instead), Descriptors::reflect(&cx), Descriptors::decode, warnings).await?
        } else {
            let files: Vec<_> = proto.iter().map(|file| folder.join(file)).collect();
            if let Some(missing) = proto.iter().find(|file| !folder.join(file).is_file()) {
                return Err(self.config.mistake(format!(
                    "`services.{}.proto` names {}, which is no file",
                    self.name,
                    missing.display()
                )));
            }
            let beside_the_files = files.iter().map(|file| file.with_file_name(""));
            let folders: Vec<_> =
                proto_path.iter().map(|own| folder.join(own)).chain(beside_the_files).chain([folder.clone()]).collect();
            let unusable =
                |cause| self.config.mistake(format!("cannot compile `services.{}.proto`: {cause}", self.name));
            Descriptors::compile(&files, &folders).map_err(unusable)?
        };
        Ok(descriptors.import(&namespace(self.config, self.name)))
    }

    #[cfg(not(feature = "grpc"))]
    async fn grpc(&self, _: &mut Vec<String>) -> Result<Vec<Endpoint>, ProjectError> {
        Err(self.config.mistake(format!(
            "`services.{}` has `grpc`, but {}",
            self.name,
            skillflow_connectors::built_without("grpc")
        )))
    }

    #[cfg(feature = "graphql")]
    async fn graphql(&self, source: &GraphqlSource, warnings: &mut Vec<String>) -> Result<Vec<Endpoint>, ProjectError> {
        use skillflow_connectors::graphql::Schema;
        const MAX_SCHEMA_BYTES: usize = 64 << 20;

        let is_the_endpoint = self.settings.base_url.trim_end_matches('/').ends_with("/graphql");
        let path = self.settings.graphql_path.as_deref().unwrap_or(if is_the_endpoint { "" } else { "/graphql" });
        let schema = match source {
            GraphqlSource::File(file) => {
                let unusable = |cause| self.config.mistake(format!("{} is no GraphQL schema: {cause}", file.display()));
                Schema::parse(&crate::read_text(&self.config.folder().join(file), MAX_SCHEMA_BYTES)?)
                    .map_err(unusable)?
            }
            GraphqlSource::Introspection(_) => {
                let (cx, instead) = (self.context(), r#"give its schema with graphql = "schema.graphql""#);
                let parse = |bytes: &[u8]| Schema::parse(&String::from_utf8_lossy(bytes));
                self.schema(("json", instead), Schema::introspect(&cx, path), parse, warnings).await?
            }
        };
        Ok(schema.import(path, &namespace(self.config, self.name)))
    }

    #[cfg(not(feature = "graphql"))]
    async fn graphql(&self, _: &GraphqlSource, _: &mut Vec<String>) -> Result<Vec<Endpoint>, ProjectError> {
        Err(self.config.mistake(format!(
            "`services.{}` has `graphql`, but {}",
            self.name,
            skillflow_connectors::built_without("graphql")
        )))
    }
}
