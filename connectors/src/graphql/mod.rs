//! The queries and mutations of a GraphQL schema as skills. Subscriptions are left out.

mod inputs;
mod schema;
mod selection;

use std::collections::HashSet;
use std::sync::Arc;

use heck::ToSnakeCase;
use serde_json::json;
use skillflow_registry::Effect;

use self::schema::Field;
pub use self::schema::Schema;
use self::selection::Selection;
use crate::{Body, Endpoint, entities};

impl Schema {
    /// One skill for each field of the query and mutation types. `namespace` goes before the names of entities.
    pub fn import(&self, path: &str, namespace: &str) -> Vec<Endpoint> {
        let (definitions, mut names, mut endpoints) = (Arc::new(self.input_definitions()), HashSet::new(), Vec::new());
        for (operation, root) in [("query", &self.query), ("mutation", &self.mutation)] {
            for field in self.types.get(root).into_iter().flat_map(|root| &root.fields) {
                let mut endpoint = self.endpoint(operation, field, path);
                while !names.insert(endpoint.spec.name.clone()) {
                    endpoint.spec.name += &format!("_{operation}");
                }
                endpoint.spec.definitions = Some(Arc::clone(&definitions));
                endpoints.push(endpoint);
            }
        }
        entities::infer(&mut endpoints, namespace);
        endpoints
    }

    fn endpoint(&self, operation: &str, field: &Field, path: &str) -> Endpoint {
        let selection = Selection::of(self, &field.kind);
        let listed = |write: &dyn Fn(&Field) -> String| match &field.args[..] {
            [] => String::new(),
            arguments => format!("({})", Vec::from_iter(arguments.iter().map(write)).join(", ")),
        };
        // An argument with a default may be left out even if its type is not nullable.
        let variables = listed(&|own| {
            format!("${}: {}", own.name, if own.is_required() { &own.kind } else { own.kind.nullable() })
        });
        let arguments = listed(&|own| format!("{0}: ${0}", own.name));
        let mut endpoint = Endpoint {
            method: "POST".into(),
            path: path.into(),
            body: Some(Body { media_type: "application/json".into(), template: None, is_always_sent: true }),
            graphql: Some(format!("{operation}{variables} {{ {}{arguments}{} }}", field.name, selection.text)),
            ..Endpoint::default()
        };
        let spec = &mut endpoint.spec;
        spec.name = field.name.to_snake_case();
        spec.description = field.description.clone().unwrap_or_else(|| spec.name.replace('_', " "));
        spec.effect = if operation == "query" { Effect::Read } else { Effect::Write };
        spec.inputs = self.input_object(&field.args);
        spec.outputs =
            json!({"type": "object", "properties": {&field.name: selection.schema}, "required": [field.name]});
        endpoint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIBRARY: &str = r#"
        type Query {
            "Find a book."
            book(id: ID!): Book
            search(first: Int! = 10): [Hit!]!
        }
        type Mutation { createBook(input: NewBook!): Book! }
        extend type Query { count: Int! }
        input NewBook { title: String!, like: NewBook }
        union Hit = Book | Author
        type Book { id: ID!, title: String, old: String @deprecated, cover(size: Int!): String, author: Author }
        type Author { id: ID!, title: Int, books: [Book!]! }"#;

    #[test]
    fn each_root_field_is_a_skill_that_selects_plain_fields_and_the_objects_next_to_them() {
        let endpoints = Schema::parse(LIBRARY).unwrap().import("/graphql", "");
        let documents: Vec<_> = endpoints.iter().map(|endpoint| endpoint.graphql.as_deref().unwrap()).collect();
        assert_eq!(
            documents,
            [
                "query($id: ID!) { book(id: $id) { id title author { id title } } }",
                "query($first: Int) { search(first: $first) { __typename ... on Book { id title author { id title } } ... on Author { id } } }",
                "query { count }",
                "mutation($input: NewBook!) { createBook(input: $input) { id title author { id title } } }",
            ]
        );
        let (find, create) = (&endpoints[0].spec, &endpoints[3].spec);
        assert_eq!(
            (find.description.as_str(), find.effect, create.effect),
            ("Find a book.", Effect::Read, Effect::Write)
        );
        assert!(find.needs("Book.id") && create.produces("Book.id"));
    }
}
