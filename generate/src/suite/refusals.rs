//! The requests that must be refused, as matrices: wrong inputs, and wrong callers or keys.

use serde_json::{Map, Value, json};
use skillflow_plan::{FromMatrix, Plan};
use skillflow_registry::{Field, JsonType};

use super::checks::{DOCUMENTED, OBSERVED, USUAL, because};
use super::flow::Flow;
use super::operations::Operation;
use super::trial::{said, status};
use super::{Context, GenerateError};

const AXIS: &str = "wrong";
/// The inputs of one operation that are each left out in turn.
const MISSING_TRIED: usize = 2;
/// The longest text that is sent to pass a `maxLength`.
const LONGEST: u64 = 300;
const OTHER_USER: &str = "another user";
const NOBODY: &str = "nobody";

/// A plan whose last step takes what is wrong from each row.
pub(super) struct Matrix<'o> {
    pub file: String,
    plan: Plan,
    rows: Vec<Row<'o>>,
}

#[derive(Clone)]
struct Row<'o> {
    operation: &'o Operation<'o>,
    /// The row of the matrix. Its first field gives the case its name.
    values: Value,
    /// The statuses that would be right.
    fitting: &'static [u16],
}

impl<'o> Row<'o> {
    fn new(operation: &'o Operation<'o>, mut values: Value, fitting: &'static [u16]) -> Self {
        let documented: Vec<_> = fitting.iter().filter(|own| operation.spec.refusals.contains(own)).collect();
        values["status"] = if documented.is_empty() { json!(fitting) } else { json!(documented) };
        values["because"] = if documented.is_empty() { USUAL } else { DOCUMENTED }.into();
        Self { operation, values, fitting }
    }
}

/// One request for each kind of mistake that the operation's schema rules out.
pub(super) fn of_inputs<'o>(context: &'o Context<'o>, operation: &'o Operation<'o>) -> Option<Matrix<'o>> {
    let mut flow = Flow::new(context);
    let at = flow.add(operation, "refused", None).ok()?;
    let right: Map<_, _> = flow.steps[at].step.inputs().map(|(name, value)| (name.to_owned(), value.clone())).collect();
    let fields: Vec<_> = operation
        .spec
        .inputs()
        .into_iter()
        .filter(|field| !field.goes_in("path") && !field.goes_in("header") && field.shape.keyword("x-file").is_none())
        .collect();
    let row = |what: String, field: &Field, value: Option<Value>| {
        let mut inputs = right.clone();
        // With two inputs that exclude each other, the request would be refused whatever their values are.
        let excludes = |name: &str| operation.spec.one_of.iter().any(|own| own == name);
        inputs.retain(|name, _| name == field.name || !(excludes(name) && excludes(field.name)));
        match value {
            Some(value) => inputs.insert(field.name.into(), value),
            None => inputs.shift_remove(field.name),
        };
        let fitting: &[u16] = if field.is_secret() { &[401, 403] } else { &[400, 422] };
        Row::new(operation, json!({"what": what, "inputs": inputs, "invalid": [field.name]}), fitting)
    };
    let missing = fields
        .iter()
        .filter(|field| field.required)
        .take(MISSING_TRIED)
        .map(|field| row(format!("no {}", field.name), field, None));
    let is_typed = |field: &&Field| {
        field.shape.types().len() == 1
            && !field.goes_in("query")
            && !field.is_secret()
            && field.shape.choices().is_empty()
    };
    let mistyped =
        fields.iter().filter(is_typed).max_by_key(|field| (field.required, right.contains_key(field.name))).map(
            |field| {
                let value = if field.shape.may_be(JsonType::String) { json!({"not": "text"}) } else { "text".into() };
                row(format!("{} of the wrong type", field.name), field, Some(value))
            },
        );
    let is_an_enum = |field: &&Field| field.shape.choices().first().is_some_and(|choice| choice.value.is_string());
    let unlisted = fields
        .iter()
        .find(is_an_enum)
        .map(|field| row(format!("an unknown {}", field.name), field, Some("no-such-value".into())));
    let unbounded = fields
        .iter()
        .find_map(|field| Some(row(format!("{} out of bounds", field.name), field, Some(out_of_bounds(field)?))));
    let rows: Vec<_> = missing.chain(mistyped).chain(unlisted).chain(unbounded).collect();
    let step = &mut flow.steps[at].step;
    (step.inputs, step.invalid) = (Some(of_row("inputs")), Some(of_row("invalid")));
    Some(Matrix::new(
        format!("refusals/{}", operation.name),
        format!("{}: wrong inputs are refused", operation.summary()),
        flow,
        rows,
    ))
}

/// A read by an unknown key, and the removal of the thing by nobody and by another user.
pub(super) fn of_access<'o>(context: &'o Context<'o>, maker: &'o Operation<'o>) -> Option<Matrix<'o>> {
    let (life, mut flow) = (context.operations.life_of(maker), Flow::new(context));
    let made = flow.add(maker, &maker.noun(), None).ok()?;
    let (caller, mut rows) = (context.caller(maker), Vec::new());
    let mut inputs_of =
        |operation: &'o Operation<'o>| flow.inputs(operation, &context.lesson(operation), Some(made), "refused").ok();
    let row = |what: &str, operation: &Operation, inputs: &Map<String, Value>, identity: Option<&str>| {
        let mut values = json!({"what": what, "skill": operation.name, "inputs": inputs});
        identity.into_iter().for_each(|name| values["as"] = name.into());
        values
    };
    if let Some((reader, mut inputs)) =
        life.reader.filter(|own| context.is_reached(own)).and_then(|own| Some((own, inputs_of(own)?)))
    {
        let is_its_key = |field: &Field| {
            reader.slots.last().map_or(field.shape.entity() == reader.key(), |(_, slot)| slot == field.name)
        };
        let key = reader.spec.inputs().into_iter().find(is_its_key)?;
        inputs.insert(key.name.into(), unknown_key(&key, maker));
        rows.push(Row::new(reader, row("an unknown key", reader, &inputs, caller.as_deref()), &[404]));
    }
    let write = life.remover.into_iter().chain(life.updaters).find(|own| context.is_reached(own));
    if caller.is_some()
        && let Some((write, inputs)) = write.and_then(|own| Some((own, inputs_of(own)?)))
    {
        let guest = context.guest(maker);
        // An identity of the plan that is refused with 403 or 404 could also be one whose sign-in failed.
        rows.push(Row::new(
            write,
            row("no credentials", write, &inputs, Some(guest.as_deref().unwrap_or(NOBODY))),
            if guest.is_some() { &[401, 403, 404] } else { &[401] },
        ));
        rows.extend(
            context
                .other_user(maker)
                .map(|other| Row::new(write, row(OTHER_USER, write, &inputs, Some(&other)), &[403, 404])),
        );
    }
    let mut step = flow.steps[made].clone();
    step.step = skillflow_plan::Step {
        skill: Some(format!("$matrix.{AXIS}.skill")),
        inputs: Some(of_row("inputs")),
        identity: caller.map(|_| format!("$matrix.{AXIS}.as")),
        ..Default::default()
    };
    flow.steps.push(step);
    let name = format!("{}: unknown keys and wrong callers are refused", maker.summary());
    Some(Matrix::new(format!("refusals/{}-access", maker.name), name, flow, rows))
}

fn of_row<T>(key: &str) -> FromMatrix<T> {
    FromMatrix::Reference(format!("$matrix.{AXIS}.{key}"))
}

fn out_of_bounds(Field { shape, .. }: &Field) -> Option<Value> {
    let bound = |key| if shape.entity().is_none() { shape.keyword(key)?.as_i64() } else { None };
    let too_long = bound("maxLength")
        .filter(|most| (0..LONGEST as i64).contains(most))
        .map(|most| "x".repeat(most as usize + 1).into());
    let number = bound("maximum")
        .and_then(|most| most.checked_add(1))
        .or(bound("minimum").and_then(|least| least.checked_sub(1)));
    number.map(Value::from).or(too_long).or(bound("minLength").filter(|least| *least > 0).map(|_| "".into()))
}

/// It has the type and the form of a real key, so that only its being unknown can be the reason for a refusal.
fn unknown_key(key: &Field, maker: &Operation) -> Value {
    let path = key.shape.entity().and_then(|entity| maker.spec.path_to(entity)).unwrap_or_default();
    let given = path.iter().try_fold(maker.spec.output(), |shape, name| shape.member(name));
    let shapes = || [Some(key.shape), given].into_iter().flatten();
    match () {
        _ if shapes().any(|shape| shape.types() == [JsonType::Integer]) => 2_000_000_000.into(),
        _ if shapes().any(|shape| shape.keyword("format").is_some_and(|format| format == "uuid")) => {
            "$random.uuid".into()
        }
        _ => "unknown-${run.id}".into(),
    }
}

impl<'o> Matrix<'o> {
    fn new(file: String, name: String, mut flow: Flow<'o>, rows: Vec<Row<'o>>) -> Self {
        if let Some(last) = flow.steps.last_mut() {
            last.step.expect_error = super::checks::refusal(format!("$matrix.{AXIS}.status").into());
            last.step.sources = because("expect_error", "each row says under `because` where its status is from");
        }
        Self { file, plan: flow.plan(name), rows }
    }

    fn with(&self, rows: &[Row]) -> Plan {
        let mut plan = self.plan.clone();
        plan.matrix.insert(AXIS.into(), rows.iter().map(|row| row.values.clone()).collect());
        plan.identities
            .extend(rows.iter().any(|row| row.values["as"] == NOBODY).then(|| (NOBODY.into(), Default::default())));
        plan
    }

    /// Keeps the rows that are valid and, in a disposable environment, that are refused. One that is accepted, or that gets a
    /// server error, is a finding.
    pub async fn settle(mut self, context: &'o Context<'o>) -> Result<Option<(String, Plan)>, GenerateError> {
        let valid =
            self.rows.iter().filter(|row| context.project.validate_draft(&self.with(&[(*row).clone()]), None).is_ok());
        self.rows = valid.cloned().collect();
        if context.is_disposable
            && !self.rows.is_empty()
            && context.project.validate_draft(&self.with(&self.rows), None).is_ok()
        {
            let (tried, mut kept) = (context.try_out(&self.with(&self.rows)).await?, Vec::new());
            for (mut row, tried) in self.rows.iter().cloned().zip(tried) {
                let Some((step, status)) =
                    tried.steps.get(self.plan.steps.len() - 1).and_then(|step| Some((step, status(step)?)))
                else {
                    continue;
                };
                let what = row.values["what"].as_str().unwrap_or_default().to_owned();
                let find = |summary| {
                    // Nobody has seen how the mended service refuses it, so any fitting status will do.
                    let mut mended = row.clone();
                    (mended.values["status"], mended.values["because"]) = (json!(row.fitting), USUAL.into());
                    context.find(row.operation, &crate::fields::words(&what).join("-"), summary, self.with(&[mended]))
                };
                match status {
                    500.. => find(format!("it answers {status} to a request with {what} (\"{}\")", said(step))),
                    ..300 if what == OTHER_USER => {
                        find("another user may change a thing too, which is a bug unless such things are shared".into())
                    }
                    ..300 => find(format!("it accepts a request with {what}")),
                    // Where the status was expected and the step still failed, the runner doubts that the refusal is the right one.
                    _ if tried.has_passed
                        || !row.values["status"].as_array().is_some_and(|all| all.contains(&status.into()))
                            && is_about(&row, status) =>
                    {
                        row.values["status"] = status.into();
                        row.values["because"] =
                            if row.operation.spec.refusals.contains(&status) { DOCUMENTED } else { OBSERVED }.into();
                        kept.push(row);
                    }
                    _ => {}
                }
            }
            self.rows = kept;
        }
        let plan = self.with(&self.rows);
        Ok((!self.rows.is_empty() && context.project.validate_draft(&plan, None).is_ok()).then_some((self.file, plan)))
    }
}

/// Whether a refusal with this status can be about what the row has wrong. A 404 for a wrong input may have any cause.
fn is_about(row: &Row, status: u16) -> bool {
    row.fitting.contains(&status) || row.fitting == [404] && [403, 410].contains(&status)
}
