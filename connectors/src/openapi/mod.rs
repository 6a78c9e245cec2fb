//! Swagger 2.0 and OpenAPI 3.0 to 3.2 documents as skills.

mod document;
mod endpoint;
mod inputs;
mod links;
mod names;
mod operation;
mod rpc;
mod schema;
mod survey;
mod things;
mod wiring;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

pub use self::document::{Document, parse_document};
use self::names::unique;
use self::operation::Operation;
pub use self::operation::Warning;
#[cfg(any(feature = "graphql", feature = "grpc"))]
pub(crate) use self::rpc::Procedure;
use self::schema::Definitions;
pub use self::survey::Credential;
use crate::Endpoint;

#[derive(Default)]
pub struct Import {
    pub endpoints: Vec<Endpoint>,
    pub warnings: Vec<Warning>,
}

impl Document {
    /// One skill for each operation. `namespace` goes before the names of entities.
    pub fn import(&self, namespace: &str) -> Import {
        let (mut import, mut definitions, mut imported) = (Import::default(), Definitions::new(self), Vec::new());
        let operations = operation::all(self, &mut import.warnings);
        for (operation, name) in operations.iter().zip(names(&operations)) {
            let mut warn = |message: String| {
                let message = format!("`{name}` ({} {}) {message}", operation.method, operation.path);
                import.warnings.push(Warning { skill: name.clone(), message });
            };
            if let Some(own) = operation.own_server(self) {
                warn(format!(
                    "has its own server, {own}, but goes to `base_url`; declare it in another service, or hide it"
                ));
            }
            match operation.endpoint(&name, &mut definitions) {
                Ok(endpoint) => {
                    import.endpoints.push(endpoint);
                    imported.push(operation);
                }
                Err(cause) => warn(format!("is left out: {cause}")),
            }
            definitions.unread.drain(..).for_each(|cause| warn(format!("has a value that goes unchecked: {cause}")));
        }
        wiring::infer(&mut import.endpoints, &mut definitions, namespace);
        let shared: Arc<Value> = Arc::new(definitions.root);
        import.endpoints.iter_mut().for_each(|endpoint| endpoint.spec.definitions = Some(Arc::clone(&shared)));
        links::follow(self, &imported, &mut import.endpoints);
        import
    }
}

/// Operations whose ids give one name all go by method and path, so that none depends on its place in the document.
fn names(operations: &[Operation]) -> Vec<String> {
    let wanted: Vec<_> = operations.iter().map(Operation::name_by_id).collect();
    let mut sharers: HashMap<&str, usize> = HashMap::new();
    wanted.iter().flatten().for_each(|name| *sharers.entry(name).or_default() += 1);
    let own = |name: &Option<String>| name.clone().filter(|name| sharers[name.as_str()] == 1);
    let mut taken: HashSet<_> = wanted.iter().filter_map(own).collect();
    let name = |(operation, wanted): (&Operation, _)| {
        own(wanted).unwrap_or_else(|| unique(&operation.name_by_route(), |name| taken.insert(name.to_owned())))
    };
    operations.iter().zip(&wanted).map(name).collect()
}
