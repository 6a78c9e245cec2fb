//! Gives each request a skill: one of the project's if that can send it, and otherwise a new one for its route.

use std::collections::HashMap;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use indexmap::IndexMap;
use regex::Regex;
use serde_json::{Map, Value, json};
use skillflow_connectors::Encoding;
use skillflow_project::Project;
use skillflow_registry::{JsonType, RequestLayout, Skill, frames_a_request, percent_encode};

use super::routes::{Routes, route_of, slot_name};
use super::settings::{Settings, literal};
use crate::draft::{Body, Request};
use crate::names::{Namer, identifier};
use crate::term::{Kind, Term};

/// A request as a step makes it.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub skill: String,
    pub inputs: Vec<(String, Term)>,
    pub headers: Vec<(String, Term)>,
    /// Whether the project had the skill before.
    pub is_known: bool,
    /// The required inputs that it does not give.
    pub missing: Vec<String>,
}

/// A value with its place and its name in the request.
struct Placed {
    place: &'static str,
    name: String,
    value: Term,
    is_a_file: bool,
}

struct NewSkill {
    name: String,
    settings: Value,
    slots: Vec<String>,
    /// The name of each input, by its place and its name in the request.
    inputs: HashMap<(&'static str, String), String>,
    namer: Namer,
}

pub(super) struct Skills<'p> {
    project: &'p Project,
    routes: &'p Routes,
    /// The new skills, by their service, method, route and kind of body.
    new: IndexMap<String, NewSkill>,
    namer: Namer,
}

fn media_type(request: &Request) -> Option<String> {
    let given = request.header("content-type").and_then(|own| own.in_environment(0).as_str().map(str::to_owned));
    Some(match &request.body {
        Body::None => return None,
        Body::Json(_) => given.filter(|own| Encoding::of(own) == Encoding::Json).unwrap_or("application/json".into()),
        Body::Form(_) => "application/x-www-form-urlencoded".into(),
        Body::Multipart(..) => "multipart/form-data".into(),
        Body::Text(_) => given.filter(|own| Encoding::of(own) == Encoding::Raw).unwrap_or("text/plain".into()),
        Body::File(_) => given.unwrap_or("application/octet-stream".into()),
    })
}

/// The query and the body. A name that is repeated has the list of its values.
fn placed(request: &Request, is_body_whole: bool) -> Vec<Placed> {
    let grouped = |place, pairs: &[(String, Term)], is_a_file| {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        pairs.iter().for_each(|(name, value)| groups.entry(name.clone()).or_default().push(value.clone()));
        let value = |mut values: Vec<Term>| if values.len() == 1 { values.remove(0) } else { Term::list(values) };
        Vec::from_iter(groups.into_iter().map(|(name, values)| Placed { place, name, value: value(values), is_a_file }))
    };
    let whole = |value: &Term, is_a_file| {
        vec![Placed { place: "whole_body", name: "body".into(), value: value.clone(), is_a_file }]
    };
    let body = match &request.body {
        Body::None => Vec::new(),
        Body::Json(value) => match value
            .fields()
            .filter(|own| !own.is_empty() && !is_body_whole && own.iter().all(|(name, _)| !name.is_empty()))
        {
            Some(fields) => grouped("body", &fields, false),
            None => whole(value, false),
        },
        Body::Form(fields) => grouped("body", fields, false),
        Body::Multipart(fields, files) => {
            grouped("body", fields, false).into_iter().chain(grouped("body", files, true)).collect()
        }
        Body::Text(text) => whole(text, false),
        Body::File(file) => whole(file, true),
    };
    grouped("query", &request.query, false).into_iter().chain(body).collect()
}

/// The headers that a step has to add to those of a skill with this type of body.
fn own_headers(request: &Request, sent_type: Option<&str>) -> Vec<(String, Term)> {
    let mut headers = IndexMap::<String, (String, Term)>::new();
    for (name, value) in request.headers.iter().filter(|(name, _)| !frames_a_request(name)) {
        let separator = if name.eq_ignore_ascii_case("cookie") { "; " } else { ", " };
        let joined = |(_, earlier): &mut (String, Term)| {
            *earlier = Term::text([earlier.clone(), separator.into(), value.clone()])
        };
        headers.entry(name.to_ascii_lowercase()).and_modify(joined).or_insert((name.clone(), value.clone()));
    }
    let is_sent = headers.get("content-type").is_some_and(|(_, own)| own.in_environment(0).as_str() == sent_type);
    // A multipart body brings its own boundary.
    if is_sent && sent_type.is_some() || matches!(request.body, Body::Multipart(..)) {
        headers.shift_remove("content-type");
    }
    headers.into_values().collect()
}

/// The input of a skill that is sent in this place and under this name.
fn input_at(layout: &RequestLayout, place: &str, name: &str) -> Option<String> {
    let has_the_name = |own: &str| match place {
        "whole_body" => true,
        "header" => own.eq_ignore_ascii_case(name),
        _ => own == name,
    };
    layout.inputs.iter().find(|own| own.place == place && has_the_name(&own.name)).map(|own| own.input.clone())
}

/// A value that travels as text needs no conversion to text.
fn bare(value: &Term) -> Term {
    if let [only] = &value.pieces()[..] { only.clone() } else { value.clone() }
}

/// A value from a path, a query or a form, as the type that the skill's input has.
fn typed(value: &Term, types: &[JsonType]) -> Term {
    let parsed = value
        .in_environment(0)
        .as_str()
        .and_then(|text| text.parse().ok().filter(|own: &Value| own.to_string().eq(text)));
    match parsed.filter(|own| types.iter().any(|kind| kind.is_scalar() && kind.includes(JsonType::of(own)))) {
        _ if types.is_empty() || types == [JsonType::String] => value.clone(),
        _ if types.contains(&JsonType::Array) && value.items().is_none() => Term::list(vec![bare(value)]),
        Some(_) if !types.contains(&JsonType::String) => value.clone().apply("from_json"),
        _ => bare(value),
    }
}

/// Whether a fixed segment names one thing among many, as `42` does.
fn is_an_id(segment: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\d+|[0-9a-fA-F-]{16,})$").expect("a valid pattern"));
    ID.is_match(segment)
}

impl<'p> Skills<'p> {
    pub fn new(project: &'p Project, routes: &'p Routes) -> Self {
        let taken = project.validator().catalogue.specs().flat_map(|spec| spec.names()).map(str::to_owned);
        Self { project, routes, new: IndexMap::new(), namer: Namer::with(taken) }
    }

    /// The call of one of the project's skills that sends this very request.
    pub fn known(&self, service: &str, path: &[Term], request: &Request) -> Option<Call> {
        self.routes.find(service, &request.method, path).into_iter().find_map(|skill| {
            let layout = skill.request_layout().filter(|own| !own.is_templated)?;
            [false, true]
                .into_iter()
                .find_map(|is_body_whole| self.call_of(&**skill, &layout, path, request, is_body_whole))
        })
    }

    fn call_of(
        &self,
        skill: &dyn Skill,
        layout: &RequestLayout,
        path: &[Term],
        request: &Request,
        is_body_whole: bool,
    ) -> Option<Call> {
        let (spec, wanted_type) = (skill.spec(), media_type(request));
        if wanted_type
            .as_deref()
            .is_some_and(|own| layout.media_type.as_deref().map(Encoding::of) != Some(Encoding::of(own)))
        {
            return None;
        }

        let slots = route_of(skill)?.1.into_iter().zip(path).filter_map(|(segment, value)| {
            Some(Placed {
                place: "path",
                name: slot_name(&segment)?.to_owned(),
                value: value.clone(),
                is_a_file: false,
            })
        });
        let mut call =
            Call { skill: self.project.validator().catalogue.canonical_name(spec), is_known: true, ..Call::default() };
        let as_text = |input: &str, value: &Term| {
            typed(value, &spec.input(input).map(|own| own.shape.types()).unwrap_or_default())
        };
        for Placed { place, name, value, is_a_file } in slots.chain(placed(request, is_body_whole)) {
            let further = || {
                (place == "body" && spec.further_input(&name).is_some() && spec.input(&name).is_none())
                    .then(|| name.clone())
            };
            let input = input_at(layout, place, &name).or_else(further)?;
            let keeps_its_type =
                is_a_file || place == "whole_body" || place == "body" && matches!(request.body, Body::Json(_));
            call.inputs.push((input.clone(), if keeps_its_type { value } else { as_text(&input, &value) }));
        }
        let sent_type = if wanted_type.is_some() { layout.media_type.as_deref() } else { None };
        for (name, value) in own_headers(request, sent_type) {
            match input_at(layout, "header", &name) {
                Some(input) => call.inputs.push((input.clone(), as_text(&input, &value))),
                None => call.headers.push((name, value)),
            }
        }
        let is_given = |name: &str| call.inputs.iter().any(|(own, _)| own == name) || spec.defaults.contains_key(name);
        call.missing = spec
            .inputs()
            .iter()
            .filter(|own| own.required && !is_given(own.name))
            .map(|own| own.name.to_owned())
            .collect();
        Some(call)
    }

    /// The call of a new skill, which all the requests of one route share.
    pub fn declared(&mut self, service: &str, path: &[Term], request: &Request, description: &str) -> Call {
        let fixed = Vec::from_iter(path.iter().map(|segment| segment.as_str().filter(|own| !is_an_id(own))));
        let (media_type, values) = (media_type(request), placed(request, false));
        let whole = values.iter().find(|own| own.place == "whole_body").map(|own| own.is_a_file);
        let key = json!([service, request.method, fixed, media_type, whole]).to_string();
        if !self.new.contains_key(&key) {
            let skill = self.new_skill(service, &request.method, path, &fixed, description);
            let skill = self.new.entry(key.clone()).or_insert(skill);
            if let Some(media_type) = media_type.as_ref().filter(|own| *own != "application/json") {
                skill.settings["content_type"] = literal(media_type).into();
            }
        }
        let skill = &mut self.new[&key];
        let slot_values = path.iter().zip(&fixed).filter(|(_, fixed)| fixed.is_none()).map(|(value, _)| bare(value));
        let mut inputs = Vec::from_iter(skill.slots.iter().cloned().zip(slot_values));
        for own in values {
            inputs.push((skill.input_for(&own), own.value));
        }
        Call {
            skill: skill.name.clone(),
            inputs,
            headers: own_headers(request, media_type.as_deref()),
            ..Call::default()
        }
    }

    fn new_skill(
        &mut self,
        service: &str,
        method: &str,
        path: &[Term],
        fixed: &[Option<&str>],
        description: &str,
    ) -> NewSkill {
        let (mut namer, mut slots, mut route, mut words) =
            (Namer::default(), Vec::new(), String::new(), vec![method.to_lowercase()]);
        for (value, fixed) in path.iter().zip(fixed) {
            if let Some(segment) = fixed {
                // A path may hold these as they are.
                let encoded = |letter: char| {
                    if "!$&'()*+,;=:@".contains(letter) { letter.into() } else { percent_encode(&letter.to_string()) }
                };
                route += &format!("/{}", segment.chars().map(encoded).collect::<String>());
                words.push((*segment).to_owned());
                continue;
            }
            let own_name = match (bare(value).kind(), bare(value).parts()) {
                (Kind::Variable(variable), _) => variable.name.clone(),
                (Kind::Column(name, _), _) => name.clone(),
                (Kind::Field, [_, key]) => key.as_str().unwrap_or_default().to_owned(),
                _ => String::new(),
            };
            let slot = namer.take(&identifier(&own_name, "id").to_snake_case());
            route += &format!("/{{{slot}}}");
            words.push(slot.clone());
            slots.push(slot);
        }
        let name = self.namer.take(&identifier(&words.join(" "), "request").to_snake_case());
        let mut settings =
            json!({"description": literal(description), "service": service, "method": method, "path": literal(&route)});
        if description.is_empty() {
            settings.as_object_mut().map(|own| own.shift_remove("description"));
        }
        NewSkill { name, settings, slots, inputs: HashMap::new(), namer }
    }

    pub fn count(&self) -> usize {
        self.new.len()
    }

    pub fn add_to(self, settings: &mut Settings) {
        self.new.into_values().for_each(|skill| settings.add(&["skills", &skill.name], skill.settings));
    }
}

impl NewSkill {
    fn input_for(&mut self, value: &Placed) -> String {
        let name = self.inputs.entry((value.place, value.name.clone())).or_insert_with(|| {
            let prefix = if self.slots.contains(&value.name) { format!("{}_", value.place) } else { String::new() };
            let name = self.namer.take(&(prefix + &identifier(&value.name, "value")));
            let mut input = Map::from_iter([("type".into(), json!(if value.is_a_file { "file" } else { "any" }))]);
            input.extend([("in".into(), json!(value.place)), ("required".into(), json!(false))]);
            input.extend(
                (name != value.name && value.place != "whole_body")
                    .then(|| ("name".into(), literal(&value.name).into())),
            );
            self.settings["inputs"][&name] = input.into();
            // An input with the name of a slot would otherwise be taken for that slot's.
            if self.slots.contains(&value.name) {
                self.settings["inputs"][&value.name] = json!({"type": ["string", "integer"], "in": "path"});
            }
            name
        });
        name.clone()
    }
}
