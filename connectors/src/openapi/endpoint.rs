//! Turns one operation into an endpoint.

use serde_json::{Value, json};
use skillflow_registry::Effect;
use skillflow_registry::formats::is_json;

use super::inputs;
use super::names::members;
use super::operation::Operation;
use super::schema::Definitions;
use crate::Endpoint;
use crate::endpoint::binary_output;

impl<'a> Operation<'a> {
    pub fn endpoint(&self, name: &str, definitions: &mut Definitions<'a>) -> Result<Endpoint, String> {
        if !definitions.document.resolve(self.node)?.is_object() {
            return Err("it is not an object".into());
        }
        let mut endpoint = Endpoint { method: self.method.clone(), path: self.path.to_owned(), ..Endpoint::default() };
        (endpoint.spec.inputs, endpoint.body) = inputs::read(self, definitions)?;
        self.read_responses(&mut endpoint, definitions);
        let mut texts: Vec<_> =
            ["summary", "description"].iter().filter_map(|key| self.node[key].as_str()).map(str::trim).collect();
        texts.dedup();
        let route = format!("{} {}", self.method, self.path);
        endpoint.spec.name = name.to_owned();
        // Each item is one way to be let in, and an empty one lets anybody in.
        let ways = self.node.get("security").unwrap_or(&definitions.document.root["security"]).as_array();
        endpoint.spec.needs_credentials =
            ways.is_some_and(|ways| !ways.is_empty() && ways.iter().all(|way| members(way).next().is_some()));
        let statuses = members(&self.node["responses"]).filter_map(|(status, _)| status.parse().ok());
        endpoint.spec.refusals = statuses.filter(|status| (400..500).contains(status)).collect();
        endpoint.spec.description =
            Some(texts.join("\n").trim().to_owned()).filter(|text| !text.is_empty()).unwrap_or(route);
        endpoint.spec.effect =
            if ["GET", "HEAD"].contains(&self.method.as_str()) { Effect::Read } else { Effect::Write };
        Ok(endpoint)
    }

    fn read_responses(&self, endpoint: &mut Endpoint, definitions: &mut Definitions<'a>) {
        let mut bodies = Vec::new();
        for (status, response) in self.successes() {
            let response = definitions.document.resolve(response).map_err(|cause| definitions.unread.push(cause));
            let body = response.ok().and_then(|response| self.response_body(response, endpoint, definitions));
            bodies.push((status, if self.method == "HEAD" { None } else { body }));
        }
        let mut kinds: Vec<_> = bodies.iter().filter_map(|(_, body)| body.clone()).collect();
        kinds.dedup();
        let is_one_kind = kinds.len() == 1;
        endpoint.spec.outputs = match kinds.len() {
            // Many documents leave out a body that the service does send.
            0 => json!({}),
            1 => kinds.remove(0),
            _ => json!({"anyOf": kinds}),
        };
        for (status, body) in bodies {
            let is_the_output = is_one_kind && body.is_some();
            endpoint.replies.declare(status, (!is_the_output).then(|| body.unwrap_or(json!({}))));
        }
    }

    fn response_body(
        &self,
        response: &'a Value,
        endpoint: &mut Endpoint,
        definitions: &mut Definitions<'a>,
    ) -> Option<Value> {
        let document = definitions.document;
        let offered: Vec<_> = if document.is_swagger() {
            let types = Some(self.media_types(document, "produces")).filter(|types| !types.is_empty());
            types.unwrap_or(vec!["*/*"]).into_iter().map(|media_type| (media_type, response)).collect()
        } else {
            members(&response["content"]).collect()
        };
        endpoint.replies.media_types.extend(offered.iter().map(|(media_type, _)| media_type.to_string()));
        let in_json = offered.iter().find(|(media_type, _)| is_json(media_type));
        endpoint.accept = endpoint.accept.take().or(in_json.map(|(media_type, _)| media_type.to_string()));
        let (media_type, content) = in_json.or(offered.first())?;
        let schema = definitions.convert(document.resolve(content).ok()?.get("schema")?);
        Some(match definitions.shape(&schema) {
            shape if shape.keyword("format").is_some_and(|format| format == "binary") => binary_output(),
            _ if in_json.is_some() || media_type.contains('*') => schema,
            // It describes XML or the like, whose elements and lists are not named as the schema's properties are.
            _ => json!({}),
        })
    }
}
