//! Asks a server for the descriptions of its services, by gRPC's reflection protocol.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use prost_reflect::prost::{Message, encoding};
use prost_reflect::prost_types::FileDescriptorProto;
use prost_reflect::{DescriptorPool, MethodDescriptor};
use serde_json::{Map, Value, json};
use skillflow_registry::{Context, Error, ErrorKind, Result};

use super::Descriptors;
use super::call::Method;
use crate::protocols::protocol::Protocol;

const MAX_FILES: usize = 5_000;
const UNIMPLEMENTED: u16 = 501;

/// The fields of the protocol that are used here. Both of its versions have the same messages. The server answers each
/// query with one message, so the response is declared as a single one.
const PROTOCOL: &str = r#"syntax = "proto3";
    service Reflection { rpc Ask(Query) returns (Answer); }
    message Query { oneof kind { string file = 3; string symbol = 4; string services = 7; } }
    message Answer { Files files = 4; Services services = 6; }
    message Files { repeated bytes all = 1; }
    message Services { repeated Service all = 1; }
    message Service { string name = 1; }"#;

struct Client<'a> {
    cx: &'a Context,
    method: MethodDescriptor,
    version: &'static str,
    /// Each file by its name, with its encoded form. Decoding and encoding it again would lose its custom options.
    files: BTreeMap<String, (FileDescriptorProto, Vec<u8>)>,
}

impl Descriptors {
    /// Gives the `FileDescriptorSet` of all the services of the context's server. It has the same bytes each time.
    pub async fn reflect(cx: &Context) -> Result<Vec<u8>> {
        let method =
            Self::of_text(PROTOCOL).0.services().find_map(|service| service.methods().next()).expect("one method");
        let mut client = Client { cx, method, version: "v1", files: BTreeMap::new() };
        for service in client.services().await?["services"]["all"].as_array().into_iter().flatten() {
            client.fetch(json!({"symbol": service["name"]})).await?;
        }
        while let Some(name) = client.missing_import() {
            client.fetch(json!({"file": name})).await?;
            // Servers often lack a file that is only imported for its options, and may lack the well-known ones.
            client.files.entry(name.clone()).or_insert_with(|| {
                let known =
                    DescriptorPool::global().get_file_by_name(&name).map(|file| file.file_descriptor_proto().clone());
                let file = known.unwrap_or(FileDescriptorProto { name: Some(name), ..FileDescriptorProto::default() });
                (file.clone(), file.encode_to_vec())
            });
            if client.files.len() > MAX_FILES {
                return Err(Error::msg(format!("the server describes more than the limit of {MAX_FILES} files")));
            }
        }
        let mut set = Vec::new();
        client.files.values().for_each(|(_, bytes)| encoding::bytes::encode(1, bytes, &mut set));
        Ok(set)
    }
}

impl Client<'_> {
    /// Lists the services, in the older version of the protocol if the server has only that.
    async fn services(&mut self) -> Result<Value> {
        for version in ["v1", "v1alpha"] {
            self.version = version;
            match self.ask(json!({"services": "*"})).await {
                Err(error) if matches!(error.kind(), ErrorKind::Refused { status: UNIMPLEMENTED, .. }) => {}
                answer => return answer,
            }
        }
        Err(Error::msg("the server does not offer reflection"))
    }

    async fn ask(&self, query: Value) -> Result<Value> {
        let path = format!("/grpc.reflection.{}.ServerReflection/ServerReflectionInfo", self.version);
        let method = Method { descriptor: self.method.clone(), listening: None };
        method.converse(self.cx, self.cx.post(&path).json(&query), &Map::new()).await
    }

    async fn fetch(&mut self, query: Value) -> Result<()> {
        for encoded in self.ask(query).await?["files"]["all"].as_array().into_iter().flatten() {
            let bytes = BASE64_STANDARD.decode(encoded.as_str().unwrap_or_default())?;
            let file = FileDescriptorProto::decode(&bytes[..])?;
            self.files.insert(file.name().to_owned(), (file, bytes));
        }
        Ok(())
    }

    fn missing_import(&self) -> Option<String> {
        self.files.values().flat_map(|(file, _)| &file.dependency).find(|name| !self.files.contains_key(*name)).cloned()
    }
}
