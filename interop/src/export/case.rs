//! Turns a validated case into a flow of requests.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::{Map, Value};
use skillflow_plan::{Capture, Of, Op, Pages};
use skillflow_project::Project;
use skillflow_registry::Shape;
use skillflow_validator::{self as validator, Claim, Origin, Step, ValidPlan};

use super::flow::{Call, Check, Flow, Subject, status_patterns};
use super::holes::Hole;
use super::losses::Losses;
use super::paths::{self, Hop};
use super::request;
use super::values::{Binding, Secrets, Values, is_text};
use crate::names::{Namer, output_name};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct CaseReader<'r> {
    pub project: &'r Project,
    pub settings: &'r Value,
    secrets: &'r Secrets,
    losses: &'r mut Losses,
    pub flow: Flow,
    namer: Namer,
    /// The output of each login that the flow has made, by service and identity.
    pub logins: HashMap<(String, String), Map<String, Value>>,
    /// The identities that have made a call. `None` stands for a call with no identity.
    pub callers: HashSet<Option<String>>,
    /// Whether any of the callers keeps its session in a cookie.
    pub has_cookie_session: bool,
}

/// The error says why the case cannot be exported at all.
pub(super) async fn flow(
    plan: &ValidPlan,
    project: &Project,
    settings: &Value,
    secrets: &Secrets,
    losses: &mut Losses,
) -> Result<Flow, String> {
    let flow = Flow { name: plan.name.clone(), ..Flow::default() };
    let (namer, logins, callers, has_cookie_session) = Default::default();
    let mut reader =
        CaseReader { project, settings, secrets, losses, flow, namer, logins, callers, has_cookie_session };
    let mut values = Values::new(plan, project, secrets, &mut reader.flow.holes)?;
    reader.add_plan(&mut values, false).await?;
    if reader.callers.len() > 1 && reader.has_cookie_session {
        return Err("it has several users, and their sessions are in cookies".into());
    }
    Ok(reader.flow)
}

impl<'r> CaseReader<'r> {
    pub(super) async fn add_plan(&mut self, values: &mut Values<'r>, is_a_login: bool) -> Result<(), String> {
        let (plan, mut calls) = (values.plan, HashMap::new());
        for (at, step) in plan.steps.iter().enumerate() {
            let call = self
                .add_step(at, step, values, is_a_login)
                .await
                .map_err(|fault| format!("in the step `{}`, {fault}", step.label))?;
            calls.extend(call.map(|call| (at, call)));
        }
        for assert in &plan.asserts {
            let place = match assert.origin {
                Origin::Assert(at) => format!("asserts[{at}]"),
                _ => "an assert of a sub-plan or a group".into(),
            };
            match &assert.claim {
                Claim::Expr(expression) => {
                    self.losses.check(&format!("{place}, `{}`", expression.source()), "it is an expression")
                }
                Claim::Field { step, check } => match calls.get(step) {
                    Some(call) => self.add_check(*call, &plan.steps[*step], check, (values, assert.part), &place),
                    None => self.losses.check(&place, "its step sends no request"),
                },
            }
        }
        Ok(())
    }

    /// Gives the position of its call, if it makes one.
    async fn add_step(
        &mut self,
        at: usize,
        step: &Step,
        values: &mut Values<'r>,
        is_a_login: bool,
    ) -> Result<Option<usize>, String> {
        let holes = &mut self.flow.holes;
        match step.when.as_ref().map(|when| values.resolve(when, step.part, holes)).transpose()? {
            Some(Value::Bool(false)) => return Ok(None),
            Some(Value::Bool(true)) | None if step.for_each.is_none() => {}
            _ => return Err("`when` or `for_each` decides whether it runs".into()),
        }
        let input =
            |(name, template): &(String, _)| Ok((name.clone(), values.input(name, template, step.part, holes)?));
        let inputs = step.inputs.iter().map(input).collect::<Result<Map<_, _>, String>>()?;
        if step.passes_on() {
            values
                .bindings
                .extend(step.outputs_as.clone().map(|name| ((step.home, name), Binding::Value(inputs.into()))));
            return Ok(None);
        }
        let mut call = self.request(step, inputs, values).await?;
        self.add_credentials(&mut call, step, values, is_a_login).await?;
        // A plan leaves out the clean-up of what it has removed itself.
        if step.cleanup
            && self.flow.calls.iter().any(|own| {
                (&own.method, &own.url, &own.body) == (&call.method, &call.url, &call.body) && own.statuses == ["2xx"]
            })
        {
            return Ok(None);
        }
        let position = self.flow.calls.len();
        self.flow.calls.push(call);
        values.bindings.extend(
            step.outputs_as
                .clone()
                .map(|name| ((step.home, name), Binding::Output(position, self.output_path(step), at))),
        );
        for own in &step.captures {
            let capture = Capture {
                header: own.header.clone(),
                cookie: own.cookie.clone(),
                regex: own.pattern.as_ref().map(ToString::to_string),
                of: own.part,
            };
            values.bindings.insert(
                (step.home, own.name.clone()),
                Binding::Value(self.flow.holes.marker(Hole::Captured(position, capture)).into()),
            );
        }
        self.add_expectations(position, step, values)?;
        Ok(Some(position))
    }

    fn skill_settings(&self, step: &Step) -> &'r Value {
        let spec = step.skill.spec();
        self.settings["skills"].get(spec.qualified_name()).unwrap_or(&self.settings["skills"][&spec.name])
    }

    fn output_path(&self, step: &Step) -> Vec<Hop> {
        Vec::from_iter(step.skill.graphql_document().map(|_| Hop::Name("data".into())))
    }

    async fn request(&mut self, step: &Step, inputs: Map<String, Value>, values: &Values<'r>) -> Result<Call, String> {
        let (spec, own_settings) = (step.skill.spec(), self.skill_settings(step).to_string());
        let service = spec.service.clone().unwrap_or_default();
        let (Some(operation), Some(own)) = (step.skill.operation(), self.project.services().get(&service)) else {
            return Err(format!(
                "`{}` is not one HTTP request that an OpenAPI document or skillflow.toml describes",
                spec.name
            ));
        };
        if step.skill.request_layout().is_none() {
            return Err(format!("`{}` uses a stream or gRPC, which these formats cannot express", spec.name));
        }
        if own_settings.contains("$expr") || own_settings.contains("request.") {
            return Err(format!("`{}` computes a part of its request", spec.name));
        }
        let holes = &mut self.flow.holes;
        let raw_body = step.raw_body.as_ref().map(|own| values.text(own, step.part, holes)).transpose()?;
        let (needed, mut base_url) = (holes.within(&Value::from(inputs.clone()).to_string()), own.base_url.clone());
        let _ = (base_url.set_username(""), base_url.set_password(None));
        let sent = request::built(step, &base_url, inputs, raw_body, values.vars.clone()).await?;
        let body = String::from_utf8(sent.body).map_err(|_| "its body is not text")?;
        let mut cleaned = |name: &str, text: &str| self.secrets.taken_out(name, text, holes);
        let call = Call {
            id: self.namer.take(&output_name(step.outputs_as.as_ref().unwrap_or(&step.label), "step")),
            base_url: cleaned("", base_url.as_str().trim_end_matches('/')),
            method: sent.method.to_string(),
            route: operation.split_once(' ').map_or("", |(_, route)| route).to_owned(),
            url: cleaned("", sent.url.as_str()),
            headers: sent
                .headers
                .iter()
                .map(|(name, value)| {
                    (name.to_string(), cleaned(name.as_str(), &String::from_utf8_lossy(value.as_bytes())))
                })
                .collect(),
            body: (!body.is_empty()).then(|| cleaned("", &body)),
            is_cleanup: step.cleanup,
            service,
            ..Call::default()
        };
        let arrived = holes.within(&format!("{} {:?} {body}", call.url, call.headers));
        if needed.iter().any(|hole| !arrived.contains(hole)) {
            return Err("a value from the run is encoded or changed on its way into the request".into());
        }
        Ok(call)
    }

    /// What the step itself demands of its response.
    fn add_expectations(&mut self, position: usize, step: &Step, values: &Values) -> Result<(), String> {
        let place = format!("the step `{}`", step.label);
        if let Some(until) = &step.until {
            let interval = until.interval.unwrap_or(POLL_INTERVAL).as_millis().max(1);
            self.flow.calls[position].poll = Some((until.within.as_millis().div_ceil(interval), interval));
            self.add_check(position, step, &until.check, (values, step.part), &format!("`until` of {place}"));
            if until.fail_on.is_some() {
                self.losses
                    .check(&format!("`fail_on` of {place}"), "the poll only ends on the value that it waits for");
            }
        }
        let (is_graphql, is_strict) = (
            !self.output_path(step).is_empty(),
            [self.skill_settings(step), &self.settings["services"][&self.flow.calls[position].service]]
                .iter()
                .any(|own| own["responses"] == "strict"),
        );
        let call = &mut self.flow.calls[position];
        call.statuses = match &step.expect_error {
            Some(expected) => status_patterns(&expected.refusal.status),
            None if step.until.as_ref().is_some_and(|own| own.check.of == Of::Status) => vec!["xxx".into()],
            None => ["2xx".to_owned()]
                .into_iter()
                .chain(step.tolerate.iter().flat_map(|own| status_patterns(own)))
                .collect(),
        };
        if let Some(message) = step.expect_error.as_ref().and_then(|own| own.refusal.message.as_ref()) {
            let expected = values.text(message, step.part, &mut self.flow.holes)?.into();
            call.checks.push(Check {
                subject: Subject::Text,
                op: Op::Contains,
                expected,
                label: format!("the `message` of {place}"),
            });
        } else if is_graphql {
            let subject = Subject::Body(vec![Hop::Name("errors".into())], None);
            call.checks.push(Check {
                subject,
                op: Op::Absent,
                expected: Value::Null,
                label: format!("that {place} has no GraphQL errors"),
            });
        }
        if is_strict {
            self.losses.check(
                &format!("that the response to {place} fits its schema"),
                "`responses = \"strict\"` has no counterpart",
            );
        }
        if step.retry.is_some() {
            self.losses.note(format!("The export does not repeat {place} when it is refused, as its `retry` does."));
        }
        Ok(())
    }

    fn add_check(
        &mut self,
        position: usize,
        step: &Step,
        check: &validator::Check,
        (values, part): (&Values, usize),
        place: &str,
    ) {
        let (start, holes) = (self.output_path(step), &mut self.flow.holes);
        let output = step.skill.spec().output();
        let field = field_of(check, output);
        let label = format!("{place}, {}{}", step.label, describe(check, field));
        let mut read = || {
            let subject = match check.of {
                _ if step.pages == Some(Pages::All) => return Err("it is about all the pages of a list".to_owned()),
                Of::Status => Subject::Status,
                Of::DurationMs => Subject::Duration,
                Of::Headers => Subject::Header(field.first_name().ok_or("it is about all the headers")?.to_owned()),
                Of::Output
                    if field.is_root()
                        && check.expected.as_ref().is_some_and(|own| own.written().is_string())
                        && !output.types().contains(&skillflow_registry::JsonType::Array)
                        && check.op != Op::Type =>
                {
                    Subject::Text
                }
                Of::Output => {
                    let hops = paths::hops(field, |own| values.resolve(own, part, holes))?;
                    Subject::Body([&start[..], &hops].concat(), is_text(output, &hops))
                }
            };
            let expected = check
                .expected
                .as_ref()
                .map(|own| values.input(field.names().last().unwrap_or_default(), own, part, holes))
                .transpose()?
                .unwrap_or_default();
            let filters = if let Subject::Body(hops, _) = &subject {
                paths::json_path(hops, Value::to_string)
            } else {
                String::new()
            };
            if holes.within(&format!("{expected} {filters}")).iter().any(|at| holes.0[*at].call() > Some(position)) {
                return Err("it compares with the response to a later step".into());
            }
            Ok(Check { subject, op: check.op, expected, label: label.clone() })
        };
        match read() {
            Ok(own) => self.flow.calls[position].checks.extend(own.into_simpler(check.tolerance)),
            Err(fault) => self.losses.check(&label, &fault),
        }
    }
}

/// The path of a check. A plan may start it with the name of the step's output, which is dropped unless a field has that name.
fn field_of<'c>(check: &'c validator::Check, output: Shape) -> &'c validator::Path {
    let has_no_such_field = !output.fields().is_empty()
        && check.field.first_name().is_some_and(|name| output.fields().iter().all(|own| own.name != name));
    match &check.unprefixed {
        Some(unprefixed) if has_no_such_field => unprefixed,
        _ => &check.field,
    }
}

/// What a check looks at and its operator, as in `.status eq`.
fn describe(check: &validator::Check, field: &validator::Path) -> String {
    let part = if check.of == Of::Output { String::new() } else { format!(" {}", check.of.name()) };
    format!("{part}{field} {}", check.op.name())
}
