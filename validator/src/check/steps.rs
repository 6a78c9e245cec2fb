//! One step and its options.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use skillflow_plan::keys_of;
use skillflow_registry::{Effect, SkillSpec};

use super::Checker;
use super::kind::Kind;
use super::names::{Head, Role};
use super::object::Object;
use super::refusals::by_rule;
use super::values::{Site, Want};
use crate::{Code, Of, Pages, Step, Template, Until, limits};

const UNTIL_WITHIN: Duration = Duration::from_secs(30);

/// A step before the plan's order is known. `step` is `None` where its skill is unknown.
pub(super) struct Draft {
    pub step: Option<Step>,
    pub reads: Vec<usize>,
    /// Whether a mistake was found in it, so that `reads` may be short.
    pub mistaken: bool,
}

impl Draft {
    pub fn finish(self, waits_for: Vec<usize>) -> Option<Step> {
        Some(Step { waits_for, reads: self.reads, ..self.step? })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn step(&mut self, index: usize) -> Draft {
        let head = self.heads[index].clone();
        let (object, found_before) = (&head.object, self.findings.0.len());
        self.part = head.part;
        let mut site = Site { sees: index, ..Site::default() };
        let when = object.get("when").map(|when| self.when(when, object, &mut site));
        let for_each = object.get("for_each").map(|list| self.for_each(list, index, &mut site));
        self.refuse_request_keys(&head);
        let invalid = self.invalid_inputs(&head, &mut site);
        let before_inputs = self.findings.0.len();
        let inputs = match head.role {
            Role::Skill => self.inputs(object, head.skill.map(Arc::as_ref), &mut site),
            _ => self.passed(index, &mut site),
        };
        if head.has("expect_error") {
            self.allow_for_a_refusal(&head, before_inputs);
        }
        let (raw_body, headers) = (self.raw_body(&head, &mut site), self.headers(object, &mut site));
        let (captures, description) = (self.captures(&head), object.text("description", self.findings));
        let (identity, plan_identity) = self.identity(&head, (&inputs, &headers), &mut site).unzip();
        let pages = self.pages(&head);
        let timeout = object.duration("timeout", self.findings);
        let until = self.until(&head, &mut site).map(Box::new);
        let retry = self.retry(object, &mut site).or_else(|| head.spec()?.retry.as_ref().map(by_rule));
        let expect_error = self.expect_error(object, &mut site);
        let tolerate = self.tolerate(object);
        if let Some(spec) = head.spec() {
            self.note_secret_fields(spec);
        }
        site.reads.sort_unstable();
        site.reads.dedup();
        let step = head.skill.map(|skill| Step {
            label: self.label(&head, skill.spec()),
            skill: Arc::clone(skill),
            description: description.map(str::to_owned),
            identity,
            plan_identity: plan_identity.flatten().map(Box::new),
            headers,
            invalid,
            raw_body: raw_body.map(Box::new),
            captures,
            outputs_as: head.outputs_as.map(str::to_owned),
            inputs,
            when: when.map(Box::new),
            for_each: for_each.map(Box::new),
            timeout,
            until,
            retry: retry.map(Box::new),
            expect_error: expect_error.map(Box::new),
            tolerate: tolerate.map(Box::new),
            pages,
            waits_for: Vec::new(),
            reads: Vec::new(),
            cleanup: head.cleanup,
            part: head.part,
            home: head.home,
            origin: head.origin,
        });
        Draft { step, reads: site.reads, mistaken: self.findings.0.len() > found_before }
    }

    /// Revises the findings from `first` on, which are about the inputs of a step that expects a refusal.
    fn allow_for_a_refusal(&mut self, head: &Head<'a>, first: usize) {
        // A number out of range is what such a test is about.
        let own = self.findings.0.split_off(first);
        self.findings.0.extend(own.into_iter().filter(|finding| finding.help != super::fit::OUT_OF_RANGE));
        if head.skill.is_some_and(|skill| skill.sends_requests()) {
            self.point_to_invalid(head, first);
        }
    }

    fn label(&self, head: &Head, spec: &SkillSpec) -> String {
        let is_alike = |other: &&Head| other.home == head.home && other.id.is_none() && other.label() == head.label();
        let name = match (head.id, head.outputs_as) {
            (Some(id), _) => id.to_owned(),
            (_, Some(output)) if self.heads.iter().filter(is_alike).count() > 1 => output.to_owned(),
            _ if head.role == Role::Skill => self.validator.catalogue.canonical_name(spec),
            _ => head.label().to_owned(),
        };
        if head.home == 0 { name } else { format!("{}{name}", self.parts[head.home].prefix) }
    }

    fn pages(&mut self, head: &Head<'a>) -> Option<Pages> {
        let pages = if head.object.choice("pages", &["all", "first"], self.findings)? == "all" {
            Pages::All
        } else {
            Pages::First
        };
        let spec = head.spec()?;
        let (message, help) = match pages {
            _ if head.has("expect_error") => ("a refusal has no pages".into(), "keep `pages` or `expect_error`"),
            Pages::All if spec.effect == Effect::Write => (
                format!("`pages` would repeat `{}`, which is a write", spec.name),
                r#"if it only searches, give the skill effect = "read""#,
            ),
            Pages::All if !head.skill?.sends_requests() => (
                format!("`{}` sends no request whose pages could be followed", spec.name),
                r#"have the skill give the whole list, or write "first""#,
            ),
            _ => return Some(pages),
        };
        self.findings.add(Code::BadValue, &head.object.place("pages"), message, help);
        None
    }

    fn note_secret_fields(&mut self, spec: &SkillSpec) {
        let outputs = spec.output().fields();
        outputs.iter().filter(|field| field.is_secret()).for_each(|field| self.masker.add_field(field.name));
        spec.secret_fields.iter().for_each(|name| self.masker.add_field(name));
    }

    /// Plain text is an expression here: as text it could never be true or false.
    fn when(&mut self, when: &Value, step: &Object<'a>, site: &mut Site<'a>) -> Template {
        match when.as_str().filter(|text| !matches!(Template::parse(text), Ok(Template::Reference { .. }))) {
            Some(source) => self
                .expression(source, &step.place("when"), site)
                .map_or(Template::Literal(false.into()), Template::Expr),
            None => self.value(when, &step.place("when"), &Want::new(Kind::named("boolean"), "when"), site),
        }
    }

    fn for_each(&mut self, list: &Value, index: usize, site: &mut Site<'a>) -> Template {
        let place = self.heads[index].object.place("for_each");
        self.within_limit(list.as_array().map_or(0, Vec::len), limits::FOR_EACH_ITEMS, "items to repeat over", &place);
        let template = self.value(list, &place, &Want::new(Kind::ANY.list(), "for_each"), site);
        site.item = Some(match self.kind_of(&template, site) {
            Kind::Value(Value::Array(items)) if !items.is_empty() => Kind::Each(items),
            list => list.item().unwrap_or(Kind::ANY),
        });
        self.heads[index].item = site.item.clone();
        template
    }

    fn until(&mut self, head: &Head<'a>, site: &mut Site<'a>) -> Option<Until> {
        let (step, keys) = (&head.object, keys_of::<skillflow_plan::Until>());
        let until = Object::open(step.get("until")?, step.place("until"), "`until`", keys, self.findings)?;
        if step.get("until")?.get("expr").is_some() {
            return None;
        }
        if let Some(spec) = head.spec().filter(|spec| spec.effect == Effect::Write) {
            let message = format!("`until` would repeat `{}`, which is a write", spec.name);
            self.findings.add(Code::BadValue, &step.key("until"), message, "poll with a read in the next step");
        } else if head.has("expect_error") {
            let message = "a step cannot both poll for a value and expect an error";
            self.findings.add(Code::BadValue, &step.key("until"), message, "keep `until` or `expect_error`");
        }
        let within = until.duration("within", self.findings).unwrap_or(UNTIL_WITHIN);
        let optional = until.flag("optional", self.findings);
        let interval = until.duration("interval", self.findings);
        if interval.is_some_and(|interval| interval > within) {
            let message = format!("`interval` is longer than the {} of `within`", humantime::format_duration(within));
            self.findings.add(Code::BadValue, &until.place("interval"), message, "shorten it, or lengthen `within`");
        }
        let check = self.check(&until, Some(head), site)?;
        let fail_on = until.get("fail_on").map(|values| {
            let field = match check.of {
                Of::Output => head.output().follow(&check.field).unwrap_or(Kind::ANY),
                _ => Kind::ANY,
            };
            let want = Want::new(if values.is_array() { field.list() } else { field }, "fail_on");
            self.value(values, &until.place("fail_on"), &want, site)
        });
        Some(Until { check, within, interval, fail_on, optional })
    }
}
