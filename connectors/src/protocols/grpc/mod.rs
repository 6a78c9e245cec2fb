//! gRPC methods as skills. A method's inputs become a JSON body, as for any request, and `call.rs` translates that body
//! and the answer by the proto3 JSON mapping.

mod call;
mod descriptors;
mod reflection;
mod schema;
mod wire;

use std::collections::HashMap;
use std::sync::Arc;

use heck::ToSnakeCase;
use prost_reflect::MethodDescriptor;
use serde_json::json;
use skillflow_registry::Effect;

use self::call::Method;
pub use self::descriptors::Descriptors;
use self::schema::{Direction, Schemas};
use super::Listening;
use crate::{Body, Endpoint, entities};

impl Descriptors {
    /// One skill for each method. `namespace` goes before the names of entities.
    pub fn import(&self, namespace: &str) -> Vec<Endpoint> {
        let services = self.0.services().filter(|service| !service.full_name().starts_with("grpc.reflection."));
        let methods: Vec<_> = services.flat_map(|service| Vec::from_iter(service.methods())).collect();
        let mut schemas = Schemas::new(&self.0);
        let mut endpoints: Vec<_> =
            methods.iter().zip(names(&methods)).map(|(method, name)| endpoint(method, name, &mut schemas)).collect();
        let definitions = Arc::new(schemas.finish());
        endpoints.iter_mut().for_each(|endpoint| endpoint.spec.definitions = Some(Arc::clone(&definitions)));
        entities::infer(&mut endpoints, namespace);
        endpoints
    }
}

/// A skill is named after its method. Methods that share a name also get that of their service, and then their package.
fn names(methods: &[MethodDescriptor]) -> Vec<String> {
    let candidates = |method: &MethodDescriptor| {
        let of_service = format!("{}_{}", method.parent_service().name(), method.name());
        [method.name(), &of_service, method.full_name()].map(ToSnakeCase::to_snake_case)
    };
    let mut uses = HashMap::<_, usize>::new();
    methods.iter().flat_map(candidates).for_each(|name| *uses.entry(name).or_default() += 1);
    let name = |method| {
        let [short, longer, full] = candidates(method);
        [short, longer].into_iter().find(|name| uses[name] == 1).unwrap_or(full)
    };
    methods.iter().map(name).collect()
}

fn endpoint(method: &MethodDescriptor, name: String, schemas: &mut Schemas) -> Endpoint {
    let mut endpoint = Endpoint {
        method: "POST".into(),
        path: format!("/{}/{}", method.parent_service().full_name(), method.name()),
        body: Some(Body { media_type: "application/json".into(), template: None, is_always_sent: true }),
        ..Endpoint::default()
    };
    let spec = &mut endpoint.spec;
    spec.description = schemas.comment(&method.parent_file(), method.path()).unwrap_or_else(|| name.replace('_', " "));
    (spec.name, spec.abilities.names_statuses) = (name, true);
    spec.effect = if is_a_read(method) { Effect::Read } else { Effect::Write };
    spec.inputs = if method.is_client_streaming() {
        let items = schemas.of_message(&method.input(), Direction::Sent);
        let messages = json!({"type": "array", "items": items, "description": "The messages to send, in order."});
        json!({"type": "object", "properties": {"messages": messages}, "additionalProperties": false})
    } else {
        schemas.inputs(&method.input())
    };
    spec.outputs = schemas.of_message(&method.output(), Direction::Received);
    let listening = method.is_server_streaming().then(|| Listening::on(spec, spec.outputs.clone()));
    endpoint.protocol = Some(Box::new(Method { descriptor: method.clone(), listening }));
    endpoint
}

/// Whether the method's options say that it changes nothing: by its idempotency level, or by mapping it to an HTTP GET.
fn is_a_read(method: &MethodDescriptor) -> bool {
    const NO_SIDE_EFFECTS: i32 = 1;
    let options = method.options();
    let level = options.get_field_by_name("idempotency_level").and_then(|level| level.as_enum_number());
    let mut rules = options.extensions().filter(|(extension, _)| extension.full_name() == "google.api.http");
    level == Some(NO_SIDE_EFFECTS)
        || rules.any(|(_, rule)| rule.as_message().is_some_and(|rule| rule.has_field_by_name("get")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORE: &str = r#"syntax = "proto3";
        package store;
        service Books {
            // Add a book.
            rpc CreateBook(CreateBookRequest) returns (Book);
            rpc GetBook(GetBookRequest) returns (Book) { option idempotency_level = NO_SIDE_EFFECTS; }
            rpc Watch(GetBookRequest) returns (stream Book);
        }
        service Shelves { rpc Watch(stream Book) returns (Book); }
        message CreateBookRequest { string page_title = 1; }
        message GetBookRequest { int64 id = 1; }
        message Book { int64 id = 1; repeated Book sequels = 2; }"#;

    #[test]
    fn methods_become_skills_with_names_effects_comments_and_entities() {
        let endpoints = Descriptors::of_text(STORE).import("");
        let specs: Vec<_> = endpoints.iter().map(|endpoint| &endpoint.spec).collect();
        let named: Vec<_> = specs.iter().map(|spec| (spec.name.as_str(), spec.effect == Effect::Read)).collect();
        assert_eq!(
            named,
            [("create_book", false), ("get_book", true), ("books_watch", false), ("shelves_watch", false)]
        );
        assert_eq!(specs[0].description, "Add a book.");
        assert_eq!(specs[0].input("page_title").unwrap().name, "pageTitle");
        assert_eq!(specs[0].path_to("Book.id"), Some(vec!["id"]));
        assert_eq!(specs[1].input("id").unwrap().shape.entity(), Some("Book.id"));
        assert!(specs[2].output().member("messages").is_some() && specs[3].input("messages").is_some());
    }
}
