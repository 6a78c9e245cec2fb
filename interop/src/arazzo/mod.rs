//! Arazzo 1.0 documents. Each workflow becomes a plan, and one that calls another has that one's steps written in.

mod expressions;
mod sources;

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};
use skillflow_validator::Template;

use self::expressions::Context;
pub(crate) use self::expressions::reads_as_an_expression;
use self::sources::{Operation, Source};
use crate::draft::{ApiDocument, Body, Draft, Folder, Request, Step};
use crate::term::{Kind, Term, Variable};

/// How deeply workflows may call each other.
const MOST_LEVELS: usize = 8;
const SHORTEST_PAUSE_SECONDS: f64 = 0.1;
/// The bounds of the `within` that a retry action becomes.
const SHORTEST_RETRY_MS: f64 = 100.0;
const LONGEST_RETRY_MS: f64 = 3_600_000.0;
/// On an input of an exported workflow: the value that the plan had, such as `$run.id`.
pub(crate) const FRESH_VALUE: &str = "x-skillflow-value";

struct Reader<'a> {
    document: &'a Value,
    sources: Vec<Source>,
    draft: Draft,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text<'v>(holder: &'v Value, key: &str) -> &'v str {
    holder[key].as_str().unwrap_or_default()
}

pub(crate) fn read(document: &Value, path: &Path, known: &[ApiDocument]) -> Result<Draft, String> {
    if !skillflow_registry::plain(&document["arazzo"]).starts_with("1.0") {
        return Err(format!("its version is {}, and import reads Arazzo 1.0", document["arazzo"]));
    }
    let draft = Draft { name: text(&document["info"], "title").to_owned(), ..Draft::default() };
    let mut reader = Reader { document, sources: sources::read(document, path, known)?, draft };
    for workflow in list(&document["workflows"]) {
        let start = reader.draft.steps.len();
        reader.workflow(workflow, None, 0)?;
        reader
            .draft
            .folders
            .push(Folder { name: text(workflow, "workflowId").to_owned(), steps: start..reader.draft.steps.len() });
    }
    crate::limit::check_count(reader.draft.steps.len())?;
    Ok(Draft { documents: reader.sources.into_iter().map(|own| own.about).collect(), ..reader.draft })
}

impl<'a> Reader<'a> {
    /// What a `reference` to a component stands for. Any other value stands for itself.
    fn component(&self, value: &'a Value) -> &'a Value {
        let reference = text(value, "reference").strip_prefix("$components.").and_then(|own| own.split_once('.'));
        let by_pointer = || self.document.pointer(text(value, "$ref").strip_prefix('#')?);
        reference.map(|(kind, name)| &self.document["components"][kind][name]).or_else(by_pointer).unwrap_or(value)
    }

    fn named_workflow(&self, id: &str, place: &str) -> Result<&'a Value, String> {
        let found = list(&self.document["workflows"]).iter().find(|own| own["workflowId"] == id);
        found.ok_or_else(|| format!("{place} names the workflow `{id}`, which this document does not have"))
    }

    /// An input that nothing gives is a variable of the project. If another workflow leaves it out, it is not sent.
    fn inputs(&mut self, workflow: &'a Value, given: Option<HashMap<String, Term>>) -> Context {
        let (is_called, mut given) = (given.is_some(), given.unwrap_or_default());
        for (name, schema) in self.component(&workflow["inputs"])["properties"].as_object().into_iter().flatten() {
            let schema = self.component(schema);
            let variable = Variable {
                name: name.clone(),
                values: vec![schema.get("default").cloned()],
                is_secret: schema["format"] == "password",
            };
            let term = match (Template::parse(text(schema, FRESH_VALUE)), &schema["default"]) {
                (Ok(Template::Reference { ref name, ref path }), _)
                    if let Some((root, field)) =
                        ["run", "random"].into_iter().find(|own| own == name).zip(path.first_name()) =>
                {
                    Term::leaf(Kind::Fresh(self.draft.steps.len(), root, field.to_owned()))
                }
                (_, default) if default.is_object() || default.is_array() => default.clone().into(),
                (_, Value::Null) if is_called => Term::leaf(Kind::Missing),
                // What the user sets in the environment is text.
                (_, Value::Null) if schema["type"].as_str().is_some_and(|own| own != "string") => {
                    Term::leaf(Kind::Variable(variable)).apply("from_json")
                }
                _ => Term::leaf(Kind::Variable(variable)),
            };
            given.entry(name.clone()).or_insert(term);
        }
        Context {
            named: given.into_iter().map(|(name, value)| (format!("$inputs.{name}"), value)).collect(),
            step: None,
        }
    }

    /// Adds the workflow's steps, and gives its outputs.
    fn workflow(
        &mut self,
        workflow: &'a Value,
        given: Option<HashMap<String, Term>>,
        level: usize,
    ) -> Result<Vec<(String, Term)>, String> {
        let id = text(workflow, "workflowId");
        if level > MOST_LEVELS {
            return Err(format!("the workflow `{id}` calls itself, or is inside more than {MOST_LEVELS} others"));
        }
        let mut context = self.inputs(workflow, given);
        for earlier in list(&workflow["dependsOn"]).iter().filter_map(Value::as_str) {
            let outputs =
                self.workflow(self.named_workflow(earlier, &format!("the workflow `{id}`"))?, None, level + 1)?;
            context.named.extend(
                outputs.into_iter().map(|(name, value)| (format!("$workflows.{earlier}.outputs.{name}"), value)),
            );
        }
        let steps = list(&workflow["steps"]);
        for (at, step) in steps.iter().enumerate() {
            let place = format!("workflow {id}, step {}", text(step, "stepId"));
            let after = self.step(workflow, step, &context, &place, level)?;
            crate::limit::check_count(self.draft.steps.len())?;
            let last = self.draft.steps.len() - 1;
            for criterion in list(&step["successCriteria"]) {
                self.draft.add_check(last, after.criterion(criterion), &place, text(criterion, "condition"));
            }
            self.actions(workflow, step, steps.get(at + 1), &after, &place);
            let outputs = step["outputs"].as_object().into_iter().flatten();
            context.named.extend(
                outputs.map(|(name, value)| {
                    (format!("$steps.{}.outputs.{name}", text(step, "stepId")), after.value(value))
                }),
            );
        }
        Ok(workflow["outputs"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.clone(), context.value(value)))
            .collect())
    }

    /// Adds the step, and gives the context of its criteria and its outputs.
    fn step(
        &mut self,
        workflow: &'a Value,
        step: &'a Value,
        context: &Context,
        place: &str,
        level: usize,
    ) -> Result<Context, String> {
        let (mut parameters, mut after) = (indexmap::IndexMap::new(), context.clone());
        for written in list(&workflow["parameters"]).iter().chain(list(&step["parameters"])) {
            let parameter = self.component(written);
            parameters.insert(
                (text(parameter, "in"), text(parameter, "name")),
                context.value(written.get("value").unwrap_or(&parameter["value"])),
            );
        }
        parameters.retain(|_, value| *value.kind() != Kind::Missing);
        if let Some(called) = step["workflowId"].as_str() {
            let given = parameters.into_iter().map(|((_, name), value)| (name.to_owned(), value)).collect();
            let outputs = self.workflow(self.named_workflow(called, place)?, Some(given), level + 1)?;
            after.named.extend(outputs.into_iter().flat_map(|(name, value)| {
                [format!("$outputs.{name}"), format!("$steps.{}.outputs.{name}", text(step, "stepId"))]
                    .map(|key| (key, value.clone()))
            }));
        } else {
            let named = step["operationId"].as_str().unwrap_or(text(step, "operationPath"));
            let operation = sources::operation(&self.sources, step)
                .ok_or_else(|| format!("{place} names the operation `{named}`, which none of its sources has"))?;
            let (mut request, document) =
                (request(&operation, &parameters, &step["requestBody"], context), Some(operation.source));
            for (name, value) in request.values_mut() {
                if let Some(reason) = value.obstacle() {
                    self.draft.add_obstacle(
                        self.draft.steps.len(),
                        format!("{reason}; the plan reads that value from the configuration"),
                        place,
                        "",
                    );
                    let variable = Term::unset_variable(if name.is_empty() { "value" } else { name });
                    *value = value.replace(&mut |own| matches!(own.kind(), Kind::Unknown(_)).then(|| variable.clone()));
                }
            }
            self.draft.steps.push(Step { document, ..Step::new(text(step, "stepId"), request) });
        }
        after.step = self.draft.steps.len().checked_sub(1);
        Ok(after)
    }

    /// A plan runs its steps in order, and can repeat one. It cannot jump.
    fn actions(&mut self, workflow: &'a Value, step: &'a Value, next: Option<&Value>, context: &Context, place: &str) {
        let last = self.draft.steps.len() - 1;
        for (own, shared) in [("onSuccess", "successActions"), ("onFailure", "failureActions")] {
            for action in Vec::from_iter(
                list(&step[own]).iter().chain(list(&workflow[shared])).map(|action| self.component(action)),
            ) {
                let criteria = Term::all(list(&action["criteria"]).iter().map(|own| context.criterion(own)));
                match (own, text(action, "type")) {
                    ("onSuccess", "end") if next.is_none() => {}
                    ("onSuccess", "goto") if next.is_some_and(|next| next["stepId"] == action["stepId"]) => {}
                    ("onFailure", "end") => {}
                    ("onFailure", "retry")
                        if action.get("stepId").or(action.get("workflowId")).is_none()
                            && self.retry(last, action, &criteria) => {}
                    (_, kind) => self.draft.add_obstacle(
                        last,
                        format!("a plan cannot `{kind}` in this way"),
                        place,
                        &action.to_string(),
                    ),
                }
            }
        }
    }

    /// Gives false if neither `retry` nor `until` can say it.
    fn retry(&mut self, step: usize, action: &Value, criteria: &Term) -> bool {
        let (pause, limit) = (
            action["retryAfter"].as_f64().unwrap_or(1.0).max(SHORTEST_PAUSE_SECONDS),
            action["retryLimit"].as_f64().unwrap_or(1.0),
        );
        let within = format!("{}ms", (pause * limit * 1000.0).clamp(SHORTEST_RETRY_MS, LONGEST_RETRY_MS).round());
        let choices = if *criteria.kind() == Kind::Or { criteria.parts().to_vec() } else { vec![criteria.clone()] };
        let status = |choice: &Term| match choice.parts() {
            [subject, code] if *choice.kind() == Kind::Function("same") && *subject == Term::status(step) => {
                code.value()?.as_u64().filter(|own| *own >= 300)
            }
            _ => None,
        };
        let keys = &mut self.draft.steps[step];
        if let Some(statuses) = choices.iter().map(status).collect::<Option<Vec<_>>>() {
            keys.keys.insert("retry".into(), json!({"on": {"status": statuses}, "within": within}));
            return true;
        }
        // The last criterion on the body is what a poll waits for. The others are checked on its last response.
        let awaited = self
            .draft
            .checks
            .iter()
            .rev()
            .take_while(|own| own.step == step)
            .find_map(|own| own.condition.as_until(step));
        let Some(mut until) = awaited else { return false };
        if !criteria.is(true) || !keys.request.is_a_read() {
            return false;
        }
        until["within"] = within.into();
        keys.keys.insert("until".into(), until);
        true
    }
}

fn request(
    operation: &Operation,
    parameters: &indexmap::IndexMap<(&str, &str), Term>,
    body: &Value,
    context: &Context,
) -> Request {
    let mut request = Request::new(operation.method, "".into());
    // Where a path has one slot, its parameter can only mean that one, whatever it is called.
    let in_path = Vec::from_iter(parameters.iter().filter(|((place, _), _)| *place == "path").map(|(_, value)| value));
    let only = match in_path[..] {
        [only] if operation.path.matches('{').count() == 1 => Some(only),
        _ => None,
    };
    let segment = |segment: &str| {
        let piece = |(at, piece): (usize, &str)| match at % 2 {
            0 => Term::from(piece),
            _ => parameters
                .get(&("path", piece))
                .or(only)
                .cloned()
                .unwrap_or(Term::unknown(format!("the step gives no value for `{piece}` in its path"))),
        };
        Term::text(segment.split(['{', '}']).enumerate().map(piece))
    };
    request.path = operation.path.split('/').skip(1).map(segment).collect();
    for ((place, name), value) in parameters {
        match *place {
            "query" => request.query.push(((*name).to_owned(), value.clone())),
            "header" => request.headers.push(((*name).to_owned(), Term::text([value.clone()]))),
            "cookie" => request.headers.push(("Cookie".into(), Term::text([format!("{name}=").into(), value.clone()]))),
            _ => {}
        }
    }
    if let Some(payload) = body.get("payload") {
        let declared = operation.definition["requestBody"]["content"].as_object().and_then(|own| own.keys().next());
        let media_type = body["contentType"].as_str().or(declared.map(String::as_str)).unwrap_or("application/json");
        request.headers.push(("Content-Type".into(), media_type.into()));
        let payload = context.value(payload);
        match payload.fields() {
            Some(fields) if media_type.starts_with("multipart/") => request.body = Body::Multipart(fields, Vec::new()),
            Some(fields) if media_type.contains("urlencoded") => request.body = Body::Form(fields),
            None if payload.known_type() == Some("string") => request.set_text_body(payload),
            _ => request.body = Body::Json(payload),
        }
    }
    for replacement in list(&body["replacements"]) {
        let keys = Vec::from_iter(
            text(replacement, "target").split('/').skip(1).map(|own| own.replace("~1", "/").replace("~0", "~")),
        );
        let whole = if let Body::Json(whole) = &request.body {
            replaced(whole, &keys, context.value(&replacement["value"]))
        } else {
            None
        };
        request.body = Body::Json(whole.unwrap_or(Term::unknown("a replacement has no place in its payload")));
    }
    request
}

fn replaced(holder: &Term, keys: &[String], value: Term) -> Option<Term> {
    let Some((key, rest)) = keys.split_first() else { return Some(value) };
    if let Some(mut items) = holder.items() {
        let item = items.get_mut(key.parse::<usize>().ok()?)?;
        *item = replaced(item, rest, value)?;
        return Some(Term::list(items));
    }
    let mut fields = indexmap::IndexMap::<_, _>::from_iter(holder.fields()?);
    let field = fields.entry(key.clone()).or_insert(json!({}).into());
    *field = replaced(field, rest, value)?;
    Some(Term::object(fields.into_iter().collect()))
}
