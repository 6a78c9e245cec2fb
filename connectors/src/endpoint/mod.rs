//! One HTTP request as a skill. Each input's schema says where it goes: `x-in` (a [`Place`]), `x-name` (its name
//! there), `x-style` and `x-explode` (as in OpenAPI), and `x-content-type` (of its part in a multipart body).

mod body;
pub(crate) mod content;
mod reply;
mod styles;

use std::path::PathBuf;

use async_trait::async_trait;
use http::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillflow_registry::{Context, Error, Field, Formula, Result, Shape, Skill, SkillSpec, Spellings};

use self::body::Encoded;
pub use self::body::{Body, Encoding};
pub use self::content::{base64_input, file_input};
pub use self::reply::{Replies, Strictness};
pub(crate) use self::reply::{binary_output, is_json};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
    /// A field of the body.
    Body,
    WholeBody,
    /// Only where a template puts it.
    Template,
}

#[derive(Default)]
pub struct Endpoint {
    pub spec: SkillSpec,
    pub method: String,
    pub path: String,
    pub body: Option<Body>,
    /// The document to send, with the body's fields as its variables.
    pub graphql: Option<String>,
    pub accept: Option<String>,
    pub headers: Vec<(HeaderName, Formula)>,
    pub replies: Replies,
    /// The only folder whose files may be sent.
    pub folder: PathBuf,
}

/// An input with its value, under its name in the request.
#[derive(Clone, Copy)]
struct Given<'a> {
    name: &'a str,
    shape: Shape<'a>,
    value: &'a Value,
    spellings: &'a Spellings,
}

impl<'a> Given<'a> {
    fn new(input: &Field<'a>, value: &'a Value, spellings: &'a Spellings) -> Self {
        Self { name: name_in_request(input), shape: input.shape, value, spellings }
    }

    fn plain(&self, value: &Value) -> String {
        self.spellings.plain(value)
    }
}

fn name_in_request<'a>(input: &Field<'a>) -> &'a str {
    input.shape.own_keyword("x-name").and_then(Value::as_str).unwrap_or(input.name)
}

/// Whether a header decides where a request goes or where it ends, so that no input may set it.
pub fn frames_a_request(header: &str) -> bool {
    ["host", "content-length", "transfer-encoding"].iter().any(|name| header.eq_ignore_ascii_case(name))
}

/// The names between braces in a path.
pub fn slots(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

impl Endpoint {
    pub fn place(&self, input: &Field) -> Place {
        input.shape.own_keyword("x-in").and_then(|place| Place::deserialize(place).ok()).unwrap_or_else(|| match &self
            .body
        {
            _ if self.has_slot(input) => Place::Path,
            Some(Body { template: Some(_), .. }) => Place::Template,
            Some(_) => Place::Body,
            None => Place::Query,
        })
    }

    pub fn has_slot(&self, input: &Field) -> bool {
        slots(&self.path).any(|slot| slot == name_in_request(input))
    }

    /// A computed header is left out with the optional input that it reads, so it is only sure to be sent if none is left out.
    fn has_fixed_headers(&self, given: &[&str]) -> bool {
        self.spec.inputs().iter().all(|input| self.place(input) != Place::Template || given.contains(&input.name))
    }

    fn target<'a>(&self, at: impl Fn(Place) -> Vec<Given<'a>>) -> Result<String, String> {
        // Documents tell operations on one path apart by a fragment, which would swallow the query.
        let mut target = self.path.split('#').next().unwrap_or_default().to_owned();
        for given in at(Place::Path) {
            target = target.replace(&["{", given.name, "}"].concat(), &styles::in_path(given)?);
        }
        for pair in at(Place::Query).into_iter().flat_map(styles::in_query) {
            target.push(if target.contains('?') { '&' } else { '?' });
            target.push_str(&pair);
        }
        Ok(target)
    }
}

#[async_trait]
impl Skill for Endpoint {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    fn operation(&self) -> Option<String> {
        Some(format!("{} {}", self.method, self.path))
    }

    fn parameters_set_by(&self, inputs: &[&str]) -> Vec<String> {
        let given = inputs.iter().filter_map(|name| self.spec.input(name));
        let given = given.filter(|input| matches!(self.place(input), Place::Header | Place::Query | Place::Cookie));
        let headers = self.headers.iter().map(|(name, _)| name.as_str()).filter(|_| self.has_fixed_headers(inputs));
        given.map(|input| name_in_request(&input)).chain(headers).map(str::to_owned).collect()
    }

    fn objection(&self, input: &str, value: &Value) -> Option<String> {
        let (input, spellings) = (self.spec.input(input)?, Spellings::default());
        let given = Given::new(&input, value, &spellings);
        match self.place(&input) {
            Place::Path => {
                styles::in_path(given).err().map(|mistake| mistake + "; a value stays in its place in the path")
            }
            Place::Header => HeaderValue::try_from(styles::in_header(given)?)
                .is_err()
                .then(|| format!("the header `{}` cannot hold a line break or a control character", given.name)),
            _ => content::objection(given),
        }
    }

    async fn call(&self, cx: &Context, mut inputs: Map<String, Value>) -> Result<Value> {
        let unbuilt = |mistake| Error::msg(format!("the request cannot be built: {mistake}"));
        let (mut fields, spellings) = (self.spec.inputs(), &cx.terms.spellings);
        let further: Vec<_> =
            inputs.keys().filter(|name| fields.iter().all(|field| field.name != *name)).cloned().collect();
        fields.extend(further.iter().filter_map(|name| self.spec.further_input(name)));
        for field in &fields {
            if let Some(value) = inputs.get_mut(field.name) {
                content::encode_base64(field.name, field.shape, value, &self.folder).map_err(unbuilt)?;
            }
        }
        let placed = fields
            .iter()
            .filter_map(|field| Some((Given::new(field, inputs.get(field.name)?, spellings), self.place(field))));
        let placed: Vec<_> = placed.collect();
        let at = |place| placed.iter().filter(|(_, own)| *own == place).map(|(given, _)| *given).collect::<Vec<_>>();
        let mut request = cx.request(&self.method, &self.target(at).map_err(unbuilt)?).template(&self.path);
        if let Some(accept) = &self.accept {
            request = request.header("accept", accept);
        }
        if let Some(document) = &self.graphql {
            request = request.json(&json!({"query": document, "variables": body::object(&at(Place::Body))}));
        } else if let Some(body) = &self.body {
            let templated = body.template.as_ref().map(|template| template(&cx.scope(&inputs), spellings));
            let templated = templated.transpose().map_err(unbuilt)?;
            let templated = templated.as_ref().map(|value| Given { name: "body", shape: Shape::ANY, value, spellings });
            let whole = templated.or(at(Place::WholeBody).pop());
            request = match body.encode(whole, at(Place::Body), &self.folder).map_err(unbuilt)? {
                Encoded::Nothing => request,
                Encoded::Text(text) => request.text(&body.media_type, text),
                Encoded::Bytes(media_type, bytes) => request.body(&media_type, bytes),
            };
        }
        for given in at(Place::Header) {
            if let Some(text) = styles::in_header(given) {
                request = request.header(given.name, text);
            }
        }
        let cookies: Vec<_> = at(Place::Cookie).into_iter().flat_map(styles::in_query).collect();
        if !cookies.is_empty() {
            request = request.header("cookie", cookies.join("; "));
        }
        let response = request.computed_headers(&self.headers, inputs).send().await?;
        self.refuse_another_kind(&response)?;
        let output = if self.graphql.is_some() { reply::graphql_data(&response)? } else { reply::output(&response)? };
        self.replies.check(&self.spec, response.status, &output, cx)?;
        Ok(output)
    }
}
