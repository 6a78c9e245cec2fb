//! Asserts: each must look at something that exists, and be able both to pass and to fail.

use serde_json::Value;
use skillflow_plan::keys_of;
use skillflow_registry::JsonType::{self, Array, Number, Object as AnObject, String as Text};

use super::kind::Kind;
use super::names::{Head, Role};
use super::object::Object;
use super::parts::Part;
use super::values::{Site, Want};
use super::{Checker, Purpose, keys};
use crate::diagnostic::Place;
use crate::value::template::has_reference;
use crate::{
    Assert, Check, Claim, Code, Of, Op, Origin, Path, Probe, Question, Template, holds_for_anything, limits,
    schema_flaw,
};

const DEFAULT_TOLERANCE: f64 = 1e-6;
const LOWEST_STATUS: f64 = 100.0;
const HIGHEST_STATUS: f64 = 599.0;

impl<'a> Checker<'a> {
    pub(super) fn asserts(&mut self) -> Vec<Assert> {
        if self.purpose == Purpose::Test {
            self.require_an_assert();
        }
        let (mut items, limit_at) = (Vec::new(), self.parts[0].root.key("asserts"));
        for part in 0..self.parts.len() {
            let Part { root, origin, .. } = &self.parts[part];
            let own = root.items("asserts", self.findings).into_iter().enumerate();
            items.extend(own.map(|(at, (value, place))| (part, value, place, origin.unwrap_or(Origin::Assert(at)))));
            if self.within_limit(items.len(), limits::ASSERTS, "asserts", &limit_at).is_none() {
                return Vec::new();
            }
        }
        let mut asserts = Vec::with_capacity(items.len());
        for (part, value, place, origin) in items {
            self.part = part;
            asserts.extend(self.assert(value, place, origin).into_iter().flatten());
            if self.within_limit(asserts.len(), limits::ASSERTS, "asserts in its rounds", &limit_at).is_none() {
                return Vec::new();
            }
        }
        asserts
    }

    /// That a shared login worked says nothing of the plan's own steps.
    fn require_an_assert(&mut self) {
        let steps_of =
            |part| self.heads.iter().filter(move |head| head.part == part && head.role == Role::Skill && !head.cleanup);
        let asserts = |part: usize| {
            self.parts[part].root.get("asserts").is_some_and(|list| list.as_array().is_none_or(|list| !list.is_empty()))
                || steps_of(part).any(|head| {
                    head.has("until")
                        || head.has("expect_error")
                        || head.spec().is_some_and(|spec| spec.abilities.is_a_check)
                })
        };
        let is_own = |part: &usize| self.plan_of(*part) == 0;
        let has_own_steps = (0..self.parts.len()).filter(is_own).any(|part| steps_of(part).next().is_some());
        if !(0..self.parts.len()).filter(|part| is_own(part) || !has_own_steps).any(asserts) {
            let (root, help) = (&self.parts[0].root, r#"add "asserts": [{"step": "…", "field": "…", "expected": …}]"#);
            let place = root.key(if root.get("asserts").is_some() { "asserts" } else { "plan" });
            self.findings.add(Code::NoAssert, &place, "the plan asserts nothing, so it could never fail", help);
        }
    }

    /// An assert that names a step of a group from outside becomes one for each round.
    fn assert(&mut self, value: &'a Value, place: Place, origin: Origin) -> Option<Vec<Assert>> {
        let is_expr = value.get("expr").is_some_and(|expr| !expr.is_null());
        let (what, keys) = if is_expr {
            ("an assert with `expr`", &keys::EXPR_ASSERT[..])
        } else {
            ("an assert", keys_of::<skillflow_plan::Assert>())
        };
        let mut assert = Object::open(value, place, what, keys, self.findings)?;
        self.fill_from_matrix(&mut assert, &["step"]);
        let optional = assert.flag("optional", self.findings);
        let mut site = Site { sees: self.heads.iter().filter(|head| !head.cleanup).count(), ..Site::default() };
        let claim = match assert.get("expr") {
            Some(_) => self.expr_claim(&assert, &mut site),
            None => self.field_claim(&assert, &mut site),
        };
        let finished = |claim, subject: Option<usize>| {
            let mut needs: Vec<_> = site.reads.iter().copied().chain(subject).collect();
            needs.sort_unstable();
            needs.dedup();
            Assert { claim, needs, optional, part: self.part, origin }
        };
        Some(match claim? {
            Claim::Field { step, check } => {
                let of_round = |step| finished(Claim::Field { step, check: check.clone() }, Some(step));
                self.meant_by(step).into_iter().map(of_round).collect()
            }
            expression => vec![finished(expression, None)],
        })
    }

    fn expr_claim(&mut self, assert: &Object<'a>, site: &mut Site<'a>) -> Option<Claim> {
        let (source, place) = (assert.text("expr", self.findings)?, assert.place("expr"));
        let expression = self.expression(source, &place, site)?;
        if site.reads.is_empty() {
            let message = "this expression reads no step's output, so it says nothing about the service";
            self.findings.add(Code::AssertOnNothing, &place, message, "use a step's `outputs_as` in it");
        }
        Some(Claim::Expr(expression))
    }

    fn field_claim(&mut self, assert: &Object<'a>, site: &mut Site<'a>) -> Option<Claim> {
        assert.require("step", "a step's id, `outputs_as` or skill", self.findings);
        let name = assert.text("step", self.findings);
        let step = name.and_then(|name| self.find_step(name, &assert.place("step"), |_, head| !head.cleanup));
        let head = step.map(|step| self.heads[step].clone());
        if head.as_ref().is_some_and(|head| head.cleanup) {
            let message = "an assert cannot look at a clean-up step, which runs after the asserts";
            self.findings.add(Code::BadValue, &assert.place("step"), message, "move that step into `plan`");
        }
        site.item = head.as_ref().map_or(Some(Kind::ANY), |head| head.item.clone());
        let check = self.check(assert, head.as_ref(), site)?;
        Some(Claim::Field { step: step?, check: Box::new(check) })
    }

    /// What an assert and an `until` share. With no `head`, the step is unknown.
    pub(super) fn check(&mut self, object: &Object<'a>, head: Option<&Head<'a>>, site: &mut Site<'a>) -> Option<Check> {
        let of = self.checked_part(object);
        let op = self.operator(object);
        let tolerance = self.tolerance(object, op);
        let of = of?;
        let subject = self.subject(object, of, head, site);
        let name = object.get("field").and_then(Value::as_str).unwrap_or(of.name());
        // A header is text, and one such as `X-RateLimit-Remaining` may be ordered against a number.
        let is_counted = of == Of::Headers && op.is_some_and(Op::orders);
        let kind = match &subject {
            Some((_, _, kind)) if !is_counted => kind.clone(),
            _ => Kind::ANY,
        };
        site.secret = false;
        let op = op?;
        let expected = self.expected(object, op, Want::new(kind, name), site);
        let (field, unprefixed, kind) = subject?;
        let value = if field.is_singular() { Some(kind) } else { kind.item() };
        let is_declared = of == Of::Output && value.is_some_and(|value| !value.types().is_empty());
        let has_declared_filters = of == Of::Output && has_declared_filters(&field, head);
        let secret = site.secret || self.reads_secret(field.names());
        let check = Check { of, field, unprefixed, op, expected, tolerance, secret, is_declared, has_declared_filters };
        self.refuse_what_cannot_fail(&check, object, head);
        Some(check)
    }

    /// Reads `of`, which is the output by default.
    fn checked_part(&mut self, object: &Object<'a>) -> Option<Of> {
        let name = object.choice("of", &Of::ALL.map(Of::name), self.findings);
        Of::ALL.into_iter().find(|one| Some(one.name()) == name).or(object.get("of").is_none().then_some(Of::Output))
    }

    /// Reads `op`, which is `eq` by default.
    fn operator(&mut self, object: &Object<'a>) -> Option<Op> {
        let op = object.choice("op", &Op::SPELLINGS.map(|(name, _)| name), self.findings).and_then(Op::parse);
        op.or(object.get("op").is_none().then_some(Op::Eq))
    }

    fn tolerance(&mut self, object: &Object<'a>, op: Option<Op>) -> f64 {
        let tolerance = object.read(
            "tolerance",
            "a number, 0 or more",
            |one| one.as_f64().filter(|one| *one >= 0.0),
            self.findings,
        );
        if tolerance.is_some() && op.is_some_and(|op| op != Op::Approx) {
            let message = "only `approx` has a tolerance";
            self.findings.add(Code::BadValue, &object.key("tolerance"), message, r#"add "op": "approx""#);
        }
        tolerance.unwrap_or(DEFAULT_TOLERANCE)
    }

    fn refuse_what_cannot_fail(&mut self, check: &Check, object: &Object<'a>, head: Option<&Head<'a>>) {
        if let Some(Template::Literal(bound)) = &check.expected
            && check.of == Of::Status
            && takes_any_status(check.op, bound)
        {
            let (message, help) = ("every HTTP status is within this bound", "give the status that it must have");
            self.findings.add(Code::AssertOnNothing, &object.place("expected"), message, help);
        }
        if head.is_some_and(|head| compares_with_itself(check, head)) {
            let (message, help) = ("this compares a value with itself", "expect a value from elsewhere");
            self.findings.add(Code::AssertOnNothing, &object.place("expected"), message, help);
        }
        if check.op == Op::Exists && check.field.is_root() {
            let (message, help) = ("a step's result always exists", "name a `field` in it");
            self.findings.add(Code::AssertOnNothing, &object.at, message, help);
        }
    }

    /// The field's path, the same without a leading `outputs_as`, and what is known of the value there.
    fn subject(
        &mut self,
        object: &Object<'a>,
        of: Of,
        head: Option<&Head<'a>>,
        site: &mut Site<'a>,
    ) -> Option<(Path, Option<Path>, Kind<'a>)> {
        let (written, place) = (object.text("field", self.findings).unwrap_or_default(), object.place("field"));
        let (root, owner) = match of {
            Of::Output => (head?.output(), format!("the output of `{}`", head?.label())),
            Of::Headers if written.is_empty() => (Kind::named("headers"), String::new()),
            Of::Headers => {
                let path = header_path(written);
                if path.is_none() {
                    let help = "write a name such as `content-type`";
                    self.findings.add(Code::BadValue, &place, "no header can have this name", help);
                }
                return Some((path?, None, Kind::named("string")));
            }
            Of::Status => (Kind::named("integer"), "the status".into()),
            Of::DurationMs => (Kind::named("number"), "the duration".into()),
        };
        let parsed =
            if root.field_names().contains(&written) { Ok(Path::root().join(written)) } else { field_path(written) };
        let help = "write a path such as `status` or `items[0].id`";
        let path = parsed
            .map_err(|cause| {
                self.findings.add(Code::BadReference, &place, format!("this is not a path: {cause}"), help)
            })
            .ok()?;
        let (path, unprefixed) = match head.and_then(|head| head.outputs_as) {
            Some(own) if of == Of::Output && path.first_name() == Some(own) => readings_of_prefix(path, own, &root),
            _ => (path, None),
        };
        self.references_in(&path, &place, site);
        if of == Of::Output {
            self.refuse_unselected_field(&path, head?, &place);
        }
        if let Some(flaw) = path.pattern_flaw() {
            self.findings.add(Code::AssertOnNothing, &place, flaw, "correct the pattern");
        }
        let mut fit_literal = |Probe { field, question, .. }, kind| match question {
            Question::Equals(value) if !value.is_null() => {
                let want = Want::new(kind, &format!("@{field}"));
                self.fit(&Kind::Value(value), "what the filter compares it with", &place, &want);
            }
            _ => {}
        };
        match root.follow_with(&path, &mut fit_literal) {
            Ok(_) if unprefixed.is_some() => Some((path, unprefixed, Kind::ANY)),
            Ok(kind) => Some((path, None, kind)),
            Err(dead_end) => {
                self.findings.add(Code::UnknownField, &place, format!("{owner} {}", dead_end.problem), dead_end.help);
                None
            }
        }
    }

    /// A search at any depth passes by the output's schema, and never finds a field that the GraphQL document does not select.
    fn refuse_unselected_field(&mut self, path: &Path, head: &Head<'a>, place: &Place) {
        let Some(document) = head.skill.and_then(|skill| skill.graphql_document()) else { return };
        let is_selected =
            |name| document.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name);
        if let Some(name) = path.names().next()
            && path.searches_everywhere()
            && !head.has("expect_error")
            && !is_selected(name)
        {
            let message = format!("the GraphQL document of `{}` does not select `{name}`", head.label());
            self.findings.add(Code::UnknownField, place, message, "declare a skill whose `graphql` selects it");
        }
    }

    fn expected(&mut self, object: &Object<'a>, op: Op, subject: Want<'a>, site: &mut Site<'a>) -> Option<Template> {
        let place = object.place("expected");
        if !op.takes_expected() {
            if object.get("expected").is_some() {
                let help = "remove it; the opposite of `exists` is `absent`";
                self.findings.add(
                    Code::BadValue,
                    &object.key("expected"),
                    format!("`{}` takes no `expected`", op.name()),
                    help,
                );
            }
            return None;
        }
        let value = object
            .raw("expected")
            .or_else(|| object.require("expected", "the value to compare with", self.findings))?;
        let applies_to = subject_types(op);
        let want = if applies_to.is_empty() || subject.kind.may_be(applies_to) {
            operand(op, subject)
        } else {
            let message =
                format!("`{}` cannot look at `{}`, which is {}", op.name(), subject.name, subject.kind.describe());
            self.findings.add(Code::WrongType, &object.place("op"), message, "choose another operator or field");
            Want::any()
        };
        // In a schema, `$` starts a keyword or ends a pattern. It is never a reference.
        let schema = Some(self.pick_written(value).map_or(value, |(picked, _)| picked))
            .filter(|own| op == Op::Schema && !own.as_str().is_some_and(has_reference));
        if let Some((message, help)) = schema.and_then(schema_flaw) {
            self.findings.add(Code::BadValue, &place, message, help);
            return None;
        }
        if let Some((code, message, help)) = pointless(op, self.pick_written(value).map_or(value, |(picked, _)| picked))
        {
            self.findings.add(code, &place, message, help);
            return None;
        }
        Some(schema.map_or_else(|| self.value(value, &place, &want, site), |own| Template::Literal(own.clone())))
    }
}

/// Reads a path that starts with `own`, the step's `outputs_as`. If the output cannot have a field of that name, the name
/// is dropped. If the schema leaves that open, this gives the path both with and without the name.
fn readings_of_prefix(path: Path, own: &str, output: &Kind) -> (Path, Option<Path>) {
    match output.member(own) {
        Err(_) => (path.without_first(), None),
        Ok(_) if output.field_names().contains(&own) => (path, None),
        Ok(_) => {
            let unprefixed = Some(path.without_first()).filter(|rest| !rest.is_root());
            (path, unprefixed)
        }
    }
}

/// Whether the expected value is a reference to the very field that is checked.
fn compares_with_itself(check: &Check, head: &Head) -> bool {
    let Some(Template::Reference { name, path }) = &check.expected else { return false };
    check.of == Of::Output
        && head.outputs_as == Some(name)
        && path.is_singular()
        && std::iter::once(&check.field).chain(&check.unprefixed).any(|field| path.hops().eq(field.hops()))
}

/// Whether the path has filters, and the step's schema declares every field that they compare.
fn has_declared_filters(field: &Path, head: Option<&Head>) -> bool {
    if !field.has_a_filter() || field.searches_everywhere() {
        return false;
    }
    let Some(head) = head else { return true };
    let mut known = Vec::new();
    let followed = head.output().follow_with(field, &mut |_, kind| known.push(!kind.types().is_empty()));
    followed.is_ok() && !known.is_empty() && !known.contains(&false)
}

/// The types that an operator can look at. The list is empty if it takes any type.
fn subject_types(op: Op) -> &'static [JsonType] {
    match op {
        Op::Lt | Op::Le | Op::Gt | Op::Ge => &[Number, Text],
        Op::Approx => &[Number],
        Op::Contains | Op::NotContains => &[Text, Array],
        Op::Matches | Op::StartsWith | Op::EndsWith => &[Text],
        Op::Length => &[Text, Array, AnObject],
        Op::Subset => &[Array, AnObject],
        Op::Eq | Op::Ne | Op::OneOf | Op::Exists | Op::Absent | Op::Type | Op::Schema => &[],
    }
}

/// What `expected` must be for `op` to look at `subject`.
fn operand(op: Op, subject: Want) -> Want {
    let (kind, name) = (subject.kind, subject.name);
    match op {
        Op::Eq | Op::Ne | Op::Subset | Op::Exists | Op::Absent => Want::new(kind, &name),
        Op::Lt | Op::Le | Op::Gt | Op::Ge if kind.is(JsonType::is_numeric) => Want::new(Kind::named("number"), &name),
        Op::Lt | Op::Le | Op::Gt | Op::Ge if kind.is(|one| one == Text) => Want::new(Kind::named("string"), &name),
        Op::Lt | Op::Le | Op::Gt | Op::Ge => Want::new(Kind::named("ordered"), "expected"),
        Op::Approx => Want::new(Kind::named("number"), &name),
        Op::Contains | Op::NotContains if kind.may_be(&[Array]) => {
            Want::new(kind.item().unwrap_or(Kind::ANY), &format!("{name}[*]"))
        }
        Op::Contains | Op::NotContains | Op::Matches | Op::StartsWith | Op::EndsWith => {
            Want::new(Kind::named("string"), &name)
        }
        Op::OneOf => Want::new(kind.list(), "expected"),
        Op::Length => Want::new(Kind::named("count"), "expected"),
        Op::Schema => Want::any(),
        Op::Type => Want::new(Kind::named("type"), "expected"),
    }
}

fn pointless(op: Op, expected: &Value) -> Option<(Code, String, &'static str)> {
    match (op, expected) {
        (Op::Ne, Value::Null) => Some((
            Code::BadValue,
            "`ne` fails across types, so this could never pass".into(),
            "use `type` to say what it is",
        )),
        (Op::NotContains, Value::String(text)) if text.is_empty() => Some((
            Code::AssertOnNothing,
            "`not_contains` with empty text checks nothing".into(),
            "say what must not be there",
        )),
        (Op::OneOf, Value::Array(items)) if items.is_empty() => {
            Some((Code::BadValue, "nothing is one of an empty list".into(), "list the values"))
        }
        (Op::Matches, Value::String(pattern)) if !has_reference(pattern) && regex::Regex::new(pattern).is_err() => {
            Some((
                Code::BadValue,
                "this is not a regular expression".into(),
                "escape special characters with \\\\; there is no look-around",
            ))
        }
        _ if holds_for_anything(op, expected) => Some((
            Code::AssertOnNothing,
            format!("every value passes `{}` with this", op.name()),
            "say what must be there",
        )),
        _ => None,
    }
}

fn takes_any_status(op: Op, bound: &Value) -> bool {
    let (least, most) = (LOWEST_STATUS, HIGHEST_STATUS);
    bound.as_f64().is_some_and(|bound| match op {
        Op::Ge => bound <= least,
        Op::Gt => bound < least,
        Op::Le => bound >= most,
        Op::Lt => bound > most,
        _ => false,
    })
}

fn header_path(written: &str) -> Option<Path> {
    let name = written.strip_prefix("$.").or(written.strip_prefix("headers.")).unwrap_or(written).to_lowercase();
    let is_name =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    is_name.then(|| Path::root().join(&name))
}

/// Takes `a.b[0]`, `[0].a`, `$.a` and `$order.a`, and also plain names that JSONPath would need quoted, such as `x-id`.
fn field_path(written: &str) -> Result<Path, String> {
    let bare = written.strip_prefix('$').filter(|rest| !rest.starts_with('{')).unwrap_or(written);
    let tail = if bare.is_empty() || bare.starts_with(['.', '[']) { bare.to_owned() } else { format!(".{bare}") };
    Path::parse(&tail).or_else(|cause| {
        let is_plain = |name: &str| {
            name.contains(char::is_alphabetic) && name.chars().all(|one| one.is_alphanumeric() || "_-@#".contains(one))
        };
        bare.split('.').try_fold(Path::root(), |path, name| is_plain(name).then(|| path.join(name))).ok_or(cause)
    })
}
