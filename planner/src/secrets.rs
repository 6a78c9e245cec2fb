//! Keeps secrets out of what the readers see. Each gives way to a placeholder, and comes back only as an input.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_plan::{FromMatrix, Plan, only_refers};
use skillflow_project::{Project, ProjectError};
use skillflow_reader::Vocabulary;
use skillflow_registry::page::Page;
use skillflow_registry::{MASK, Masker, is_secret_name, is_secret_pair, may_be_ordinary};
use skillflow_validator::{TYPED_SECRET, Template};

use crate::Planner;
use crate::spotting::typed_secrets;

/// What every placeholder starts with.
pub(crate) const PLACEHOLDER: &str = "SECRET";

/// What stands for a secret in text that is kept. It is planned with as the secret would be.
pub static STAND_IN: LazyLock<Regex> = LazyLock::new(|| Regex::new("HIDDEN[0-9]{9}X").expect("a valid pattern"));

/// A sentence and the answers to its questions, one a line.
#[derive(Clone, Default)]
pub(crate) struct Redacted {
    pub text: String,
    /// Each placeholder, and what a plan writes for it.
    secrets: Vec<(String, String)>,
    /// The secrets that were typed and that no variable holds, each with its position in `secrets`.
    typed: Vec<(usize, String)>,
}

impl Redacted {
    /// Adds a line, and gives its place. All of it is a secret where `is_secret`, unless it names a variable.
    pub fn add(&mut self, line: &str, is_secret: bool, planner: &Planner) -> Range<usize> {
        let (variables, masker) = (&planner.validator.variables, planner.known_secrets());
        // In "order 123 pens", the number is no password, even where 123 is one. Only the words around it can make it one.
        let found_by = |masker: &Masker| {
            let all = masker.find(line).into_iter().map(|span| (span.clone(), line[span].to_owned()));
            Vec::from_iter(all.filter(|(_, secret)| !may_be_ordinary(secret)))
        };
        let mut found = found_by(masker);
        found.extend((is_secret && !line.starts_with("$vars.")).then(|| (0..line.len(), line.to_owned())));
        found.extend(STAND_IN.find_iter(line).map(|one| (one.range(), one.as_str().to_owned())));
        found.extend(typed_secrets(line, &planner.words, masker));
        let mut spotted = Masker::default();
        found.iter().for_each(|(_, secret)| spotted.add_value(secret));
        found.extend(found_by(&spotted));
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));

        self.text.push('\n');
        let (start, mut copied, mut configured) = (self.text.len(), 0, variables.resolved());
        // A password that was typed before is typed again here, and gets its variable when the plan is saved.
        configured.retain(|name, _| !name.starts_with(TYPED_SECRET) || variables.values.contains_key(name));
        for (span, secret) in found {
            if span.start >= copied {
                let variable = configured.iter().find(|(name, value)| variables.is_secret(name) && **value == secret);
                let value = variable.map_or_else(|| Template::escape(&secret), |(name, _)| format!("$vars.{name}"));
                let number = self.number_of(value);
                self.typed.extend((variable.is_none() && !STAND_IN.is_match(&secret)).then_some((number, secret)));
                // Apart from a slash before it, so that the pair is not taken for one value.
                let gap = if line[..span.start].ends_with('/') { " " } else { "" };
                let before = &line[copied..span.start];
                let before =
                    before.strip_suffix('/').map_or(before.to_owned(), |user| format!("{} /", user.trim_end()));
                self.text.extend([&before, gap, &self.secrets[number].0]);
            }
            copied = copied.max(span.end);
        }
        self.text += &line[copied..];
        start..self.text.len()
    }

    /// Gives a placeholder to each password that the page library spells out as a field's correct value.
    pub fn learn_defaults(&mut self, pages: &[Page]) {
        let fields = pages.iter().flat_map(|page| &page.controls).filter(|control| is_secret_name(&control.name));
        for default in
            fields.filter_map(|field| field.default.clone()).filter(|own| !own.is_empty() && !own.starts_with("$vars."))
        {
            self.number_of(default);
        }
    }

    /// The placeholder for a value as a plan writes it, or the value if it is no secret.
    pub fn hidden<'v>(&'v self, written: &'v str) -> &'v str {
        let known = self.secrets.iter().find(|(_, secret)| secret == written && !secret.starts_with("$vars."));
        known.map_or(written, |(placeholder, _)| placeholder)
    }

    /// The position of the secret that a plan writes so, which is added if it is new.
    fn number_of(&mut self, written: String) -> usize {
        self.secrets.iter().position(|(_, known)| *known == written).unwrap_or_else(|| {
            self.secrets.push((format!("{PLACEHOLDER}{}X", self.secrets.len() + 1), written));
            self.secrets.len() - 1
        })
    }

    /// The plan with a variable in place of each typed secret, which the project keeps.
    pub fn with_variables(&self, plan: &Plan, planner: &Planner) -> Result<Plan, ProjectError> {
        if self.typed.is_empty() {
            return Ok(plan.clone());
        }
        let mut own = self.clone();
        let mut hidden = own.hide(plan, planner).to_json();
        for (number, secret) in &self.typed {
            let placeholder = &self.secrets[*number].0;
            hide_in_expressions(&mut hidden, secret, placeholder);
            if hidden.to_string().contains(placeholder) {
                own.secrets[*number].1 = planner.project.keep_typed_secret(&secret.as_str().into())?;
            }
        }
        Ok(Plan::from_json(&hidden).map_or_else(|_| plan.clone(), |hidden| own.restored(&hidden)))
    }

    /// Teaches a masker the secrets that were typed.
    pub fn teach(&self, masker: &mut Masker) {
        self.typed.iter().for_each(|(_, secret)| masker.add_value(secret));
    }

    /// The plan with a placeholder for each secret that it spells out.
    pub fn hide(&mut self, plan: &Plan, planner: &Planner) -> Plan {
        // The validator knows which variables and rows feed a secret's place.
        let case = planner.project.validate_draft(plan, None).ok().and_then(|cases| cases.into_iter().next());
        let mut masker = case.map_or_else(|| planner.validator.variables.masker(), |case| case.masker.clone());
        self.teach(&mut masker);
        let mut plan = plan.clone();
        for identity in plan.identities.values_mut() {
            let password = identity.basic.iter_mut().map(|basic| &mut basic.password);
            let credentials = identity.bearer.iter_mut().chain(password).chain(identity.headers.values_mut());
            credentials.for_each(|value| self.hide_value(value, true, &masker));
        }
        plan.change_steps(|step| {
            step.headers
                .iter_mut()
                .for_each(|(name, value)| self.hide_value(value, masker.is_secret_field(name), &masker));
            for text in step.raw_body.iter_mut().chain(&mut step.description) {
                let mut value = Value::from(text.as_str());
                self.hide_value(&mut value, false, &masker);
                *text = skillflow_registry::plain(&value);
            }
            let spec = step.skill.as_deref().and_then(|name| planner.validator.catalogue.spec(name));
            if let Some(FromMatrix::Written(inputs)) = &mut step.inputs {
                let is_a_pair = is_secret_pair(inputs);
                for (name, value) in inputs {
                    let is_secret = is_a_pair && name == "value" || spec.is_some_and(|spec| spec.is_secret_input(name));
                    self.hide_value(value, is_secret || masker.is_secret_field(name), &masker);
                }
            }
        });
        for (name, value) in plan.vars.iter_mut().chain(&mut plan.matrix) {
            self.hide_value(value, masker.is_secret_field(name), &masker);
        }
        plan.change_asserts(|assert| {
            let is_secret =
                assert.field.iter().flat_map(|field| field.split('.')).any(|name| masker.is_secret_field(name));
            let compares_it = matches!(assert.op.unwrap_or_default(), skillflow_plan::Op::Eq | skillflow_plan::Op::Ne);
            // A schema names secret fields, and has no value of theirs.
            if assert.op != Some(skillflow_plan::Op::Schema)
                && let Some(value) = &mut assert.expected
            {
                self.hide_value(value, is_secret && compares_it, &masker);
            }
        });
        plan
    }

    fn hide_value(&mut self, value: &mut Value, is_secret: bool, masker: &Masker) {
        match value {
            _ if only_refers(value) => {}
            Value::String(text) if text.is_empty() || text.starts_with(PLACEHOLDER) && self.mask(text) == MASK => {}
            Value::String(text) if is_secret || self.secrets.iter().any(|(_, secret)| secret == text) => {
                let number = self.number_of(text.clone());
                text.clone_from(&self.secrets[number].0);
            }
            Value::String(text) => {
                let mut spans = masker.find(text);
                spans.extend(STAND_IN.find_iter(text).map(|found| found.range()));
                spans.sort_by_key(|span| std::cmp::Reverse(span.start));
                spans.dedup_by(|earlier, later| earlier.end > later.start);
                for span in spans {
                    let number = self.number_of(text[span.clone()].to_owned());
                    text.replace_range(span, &self.secrets[number].0);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_value(item, is_secret, masker)),
            Value::Object(members) => {
                for (name, member) in members.iter_mut().filter(|(name, _)| *name != "$expr" && *name != "file") {
                    self.hide_value(member, is_secret || masker.is_secret_field(name), masker);
                }
            }
            _ => {}
        }
    }

    /// Hides the secrets in a message that goes to a model and may quote a value of the plan.
    pub fn hide_text(&self, text: &str) -> String {
        let typed = self.secrets.iter().filter(|(_, secret)| !secret.starts_with("$vars."));
        typed.fold(text.to_owned(), |text, (placeholder, secret)| {
            let plain = Template::parse(secret)
                .map_or_else(|_| secret.clone(), |own| skillflow_registry::plain(&own.written()));
            text.replace(&plain, placeholder)
        })
    }

    /// The plan with its secrets back in its values.
    pub fn restored(&self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        plan.intent.iter_mut().chain(&mut plan.assumes).for_each(|text| *text = self.mask(text));
        let mut document = plan.to_json();
        self.restore(&mut document);
        Plan::from_json(&document).unwrap_or(plan)
    }

    /// In an expression a secret is a quoted text, and a variable has no `$`.
    fn restore_expression(&self, source: &mut String) {
        for (placeholder, secret) in &self.secrets {
            let quoted = || Template::parse(secret).map_or(Value::Null, |own| own.written()).to_string();
            let written = secret.strip_prefix("$vars.").map_or_else(quoted, |name| format!("vars.{name}"));
            *source =
                source.replace(&format!("\"{placeholder}\""), &written).replace(&format!("'{placeholder}'"), &written);
        }
    }

    /// Puts the secrets into the plan's values, and masks them in the text that people read.
    pub fn restore(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                for (placeholder, secret) in &self.secrets {
                    let inside_text =
                        secret.strip_prefix("$vars.").map_or(secret.clone(), |name| format!("${{vars.{name}}}"));
                    *text = if text == placeholder { secret.clone() } else { text.replace(placeholder, &inside_text) };
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    if key == "sources"
                        && field
                            .as_object()
                            .is_some_and(|sources| sources.values().all(|one| one.get("reason").is_some()))
                    {
                        let sources = field
                            .as_object_mut()
                            .into_iter()
                            .flatten()
                            .filter_map(|(_, source)| source.as_object_mut());
                        let texts = sources.flat_map(|source| source.values_mut());
                        texts.for_each(|text| *text = self.mask(text.as_str().unwrap_or_default()).into());
                    } else if let ("expr" | "$expr", Value::String(source)) = (key.as_str(), &mut *field) {
                        self.restore_expression(source);
                    } else {
                        self.restore(field);
                    }
                }
            }
            _ => {}
        }
    }

    /// The text with a stand-in for each secret, which `stand_in` is given as a plan would write it.
    pub fn concealed(&self, stand_in: impl Fn(&str) -> String) -> String {
        let text = self.text.trim_start().to_owned();
        self.secrets.iter().fold(text, |text, (placeholder, secret)| text.replace(placeholder, &stand_in(secret)))
    }

    /// Replaces each placeholder with `***`, for text that people read.
    pub fn mask(&self, text: &str) -> String {
        static ANY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!("{PLACEHOLDER}[0-9]+X")).expect("a valid pattern"));
        ANY.replace_all(text, MASK).into_owned()
    }
}

fn hide_in_expressions(value: &mut Value, secret: &str, placeholder: &str) {
    for (key, member) in value.as_object_mut().into_iter().flatten() {
        match member {
            Value::String(source) if key.ends_with("expr") => {
                *source = source.replace(&Value::from(secret).to_string(), &format!("'{placeholder}'"))
            }
            Value::Array(items) => items.iter_mut().for_each(|item| hide_in_expressions(item, secret, placeholder)),
            _ => hide_in_expressions(member, secret, placeholder),
        }
    }
}

/// Gives a masker that knows the project's secrets, and the passwords that are typed in these texts.
pub fn masker_for<'t>(project: &Project, texts: impl Iterator<Item = &'t str>) -> Masker {
    let validator = project.validator();
    let (words, mut masker) = (Vocabulary::new(&validator.catalogue, &project.aliases()), validator.variables.masker());
    for line in texts.flat_map(str::lines) {
        typed_secrets(line, &words, &masker).iter().for_each(|(_, secret)| masker.add_value(secret));
    }
    masker
}
