//! One HTTP request as a skill. Each input's schema says where it goes: `x-in` (a [`Place`]), `x-name` (its name
//! there), `x-style` and `x-explode` (as in OpenAPI), and `x-content-type` (of its part in a multipart body).

mod body;
pub(crate) mod content;
mod link;
mod placement;
mod reply;
mod styles;
mod wrong_kind;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use http::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use skillflow_registry::{
    Context, Error, Field, Formula, JsonType, PlacedInput, RequestBuilder, RequestLayout, Response, Result, Shape,
    Skill, SkillSpec, Spellings,
};

use self::body::Encoded;
pub use self::body::{Body, Encoding};
pub use self::content::{base64_input, file_input};
pub use self::link::FollowLink;
use self::placement::{Given, name_in_request};
pub use self::placement::{Place, slots};
pub use self::reply::{Replies, Strictness};
pub(crate) use self::reply::{binary_output, graphql_data};
use crate::protocols::Protocol;

#[derive(Default)]
pub struct Endpoint {
    pub spec: SkillSpec,
    pub method: String,
    pub path: String,
    pub body: Option<Body>,
    /// The document to send, with the body's fields as its variables.
    pub graphql: Option<String>,
    /// Carries the request in place of plain HTTP.
    pub protocol: Option<Box<dyn Protocol>>,
    pub accept: Option<String>,
    pub headers: Vec<(HeaderName, Formula)>,
    pub replies: Replies,
    /// The only folder whose files may be sent.
    pub folder: PathBuf,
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

    pub fn may_have_a_body(&self) -> bool {
        self.body.is_some() || !["GET", "HEAD"].contains(&self.method.as_str())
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

    fn graphql_document(&self) -> Option<&str> {
        self.graphql.as_deref()
    }

    fn time_to_wait(&self, inputs: &Map<String, Value>) -> Duration {
        self.protocol.as_ref().map_or(Duration::ZERO, |protocol| protocol.time_to_wait(inputs))
    }

    fn objection_to_all(&self, inputs: &Map<String, Value>) -> Option<String> {
        self.protocol.as_ref()?.objection(inputs)
    }

    fn request_layout(&self) -> Option<RequestLayout> {
        if self.protocol.is_some() {
            return None;
        }
        let placed = |input: &Field| PlacedInput {
            input: input.name.to_owned(),
            place: skillflow_registry::plain(&json!(self.place(input))),
            name: name_in_request(input).to_owned(),
        };
        Some(RequestLayout {
            media_type: self.body.as_ref().map(|body| body.media_type.clone()),
            is_templated: self.graphql.is_some() || self.body.as_ref().is_some_and(|body| body.template.is_some()),
            inputs: self.spec.inputs().iter().map(placed).collect(),
        })
    }

    fn has_in_its_body(&self, input: &str) -> bool {
        let input = self.spec.input(input).or_else(|| self.spec.further_input(input));
        let is_templated = self.body.as_ref().is_some_and(|body| body.template.is_some());
        input.is_some_and(|input| match self.place(&input) {
            Place::Body | Place::WholeBody => true,
            Place::Template => is_templated && self.headers.is_empty(),
            _ => false,
        })
    }

    fn objection_to_invalid(&self, input: &str, value: Option<&Value>) -> Option<String> {
        let is_whole = |own: &Field| self.place(own) == Place::WholeBody;
        let has_no_fields =
            self.body.as_ref().is_some_and(|body| body.template.is_some()) || self.spec.inputs().iter().any(is_whole);
        match self.spec.input(input) {
            Some(own) if value.is_none() && self.place(&own) == Place::Path => {
                Some(format!("`{input}` is a part of the path, so it cannot be left out; give it a wrong value"))
            }
            None if has_no_fields => {
                Some(format!("the body has no place for `{input}`; give the whole body as `raw_body`"))
            }
            own => {
                let own = own.unwrap_or(Field { name: input, shape: Shape::ANY, required: false });
                let is_json = self.graphql.is_some()
                    || self.body.as_ref().is_some_and(|body| Encoding::of(&body.media_type) == Encoding::Json);
                let fault = match (self.place(&own), value?) {
                    (Place::Template | Place::WholeBody, _) => return None,
                    (Place::Body, _) if is_json => return None,
                    (_, value) if value.is_null() || *value == json!([]) => {
                        "only JSON has null and empty lists, so this would be left out"
                    }
                    (Place::Query, Value::Object(fields))
                        if !fields.contains_key("$expr") && !own.shape.types().contains(&JsonType::Object) =>
                    {
                        "in a query, an object would become other parameters"
                    }
                    _ => return None,
                };
                Some(format!(
                    "{fault}; give `{input}` a wrong text, or remove it from `inputs` to test that it is missing"
                ))
            }
        }
    }

    fn parameters_set_by(&self, inputs: &[&str]) -> Vec<String> {
        let given = inputs.iter().filter_map(|name| self.spec.input(name));
        let given = given.filter(|input| matches!(self.place(input), Place::Header | Place::Query | Place::Cookie));
        let fixed = if self.has_fixed_headers(inputs) { &self.headers[..] } else { &[] };
        let headers = fixed.iter().map(|(name, _)| name.as_str());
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
        let names: Vec<_> = inputs.keys().cloned().collect();
        let fields = self.fields_for(cx, &names);
        for field in &fields {
            if let Some(value) = inputs.get_mut(field.name)
                && !(is_invalid(cx, field.name) && value.is_string())
            {
                content::encode_base64(field.name, field.shape, value, &self.folder).map_err(unbuilt)?;
            }
        }
        let request = self.request(cx, &fields, &inputs)?;
        if let Some(protocol) = &self.protocol {
            return protocol.converse(cx, request.computed_headers(&self.headers, inputs.clone()), &inputs).await;
        }
        let response = request.computed_headers(&self.headers, inputs).send().await?;
        self.output_of(cx, &response)
    }
}

fn unbuilt(mistake: String) -> Error {
    Error::msg(format!("the request cannot be built: {mistake}"))
}

/// Whether the step sends this input wrong on purpose.
fn is_invalid(cx: &Context, input: &str) -> bool {
    cx.terms.invalid.iter().any(|own| own == input)
}

impl Endpoint {
    /// The declared inputs, and those of `given` that are additional properties or are wrong on purpose.
    fn fields_for<'a>(&'a self, cx: &Context, given: &'a [String]) -> Vec<Field<'a>> {
        let mut fields = self.spec.inputs();
        let further: Vec<_> = given.iter().filter(|name| fields.iter().all(|field| field.name != *name)).collect();
        let undeclared = |name| is_invalid(cx, name).then_some(Field { name, shape: Shape::ANY, required: false });
        fields
            .extend(further.into_iter().filter_map(|name| self.spec.further_input(name).or_else(|| undeclared(name))));
        fields
    }

    fn request<'c>(
        &self,
        cx: &'c Context,
        fields: &[Field],
        inputs: &Map<String, Value>,
    ) -> Result<RequestBuilder<'c>> {
        let spellings = &cx.terms.spellings;
        let placed = fields
            .iter()
            .filter_map(|field| Some((Given::new(field, inputs.get(field.name)?, spellings), self.place(field))));
        let placed: Vec<_> = placed.collect();
        let at = |place| placed.iter().filter(|(_, own)| *own == place).map(|(given, _)| *given).collect::<Vec<_>>();
        let mut request = cx.request(&self.method, &self.target(at).map_err(unbuilt)?).template(&self.path);
        if let Some(accept) = &self.accept {
            request = request.header("accept", accept);
        }
        if let Some(raw) = &cx.terms.raw_body {
            request =
                request.body(self.body.as_ref().map_or("application/json", |body| &body.media_type), raw.as_str());
        } else if let Some(document) = &self.graphql {
            request = request.json(&json!({"query": document, "variables": body::object(&at(Place::Body))}));
        } else if let Some(body) = &self.body {
            let templated = body.template.as_ref().map(|template| template(&cx.scope(inputs), spellings));
            let templated = templated.transpose().map_err(unbuilt)?;
            let templated = templated.as_ref().map(|value| Given { name: "body", shape: Shape::ANY, value, spellings });
            let whole = templated.or(at(Place::WholeBody).pop());
            // A test of a missing field sends a body, even if that is empty. With none, it would test a missing body.
            let lacks_a_field = fields.iter().any(|own| is_invalid(cx, own.name) && self.place(own) == Place::Body);
            request = match body.encode(whole, at(Place::Body), lacks_a_field, &self.folder).map_err(unbuilt)? {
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
        for field in fields.iter().filter(|own| {
            is_invalid(cx, own.name) && !inputs.contains_key(own.name) && self.place(own) == Place::Header
        }) {
            request = request.without_header(name_in_request(field));
        }
        let cookies: Vec<_> = at(Place::Cookie).into_iter().flat_map(styles::in_query).collect();
        if !cookies.is_empty() {
            request = request.header("cookie", cookies.join("; "));
        }
        Ok(request)
    }

    fn output_of(&self, cx: &Context, response: &Response) -> Result<Value> {
        let asked_for = cx.terms.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("accept"));
        if asked_for.is_some_and(|(_, accept)| reply::is_in_another_format(response, accept)) {
            return link::undeclared_output(response, &self.path);
        }
        self.refuse_another_kind(response)?;
        let output =
            if self.graphql.is_some() { graphql_data(response)? } else { reply::output(response, self.spec.output())? };
        self.replies.check(&self.spec, response.status, &output, cx)?;
        Ok(output)
    }
}
