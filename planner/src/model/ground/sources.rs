//! Gives each step, value and expectation the source that the checks found for it.

use serde_json::{Value, json};
use skillflow_plan::{Plan, Source, SourceKind, Sources, Step};
use skillflow_registry::plain;

use super::items::{Item, Part, items};
use super::{Grounding, is_same};
use crate::values::{literals, names_read};

impl Grounding<'_, '_> {
    pub(super) fn with_sources(&self) -> Plan {
        let mut plan = self.plan.clone();
        let earlier = self.ground.earlier.map(|plan| (plan, items(plan, &self.ground.planner.validator.catalogue)));
        let before = |item: &Item| {
            let (plan, items) = earlier.as_ref()?;
            let same = items.iter().find(|old| old.content(plan) == item.content(self.plan));
            let same_skill = || {
                items.iter().find(|old| {
                    old.as_step()
                        .zip(item.as_step())
                        .is_some_and(|(old, new)| (&old.skill, &old.outputs_as) == (&new.skill, &new.outputs_as))
                })
            };
            same.or_else(same_skill)
        };
        let item = |pointer: &str| self.items.iter().find(|item| item.pointer == pointer);
        let mut of_steps = self.plan.located_steps().map(|(pointer, step)| {
            let mut sources = item(&pointer)
                .map(|own| self.of_step(own, step, before(own).and_then(Item::as_step)))
                .unwrap_or_default();
            for key in ["expect_error", "until"] {
                sources.remove(key);
                let Some(check) = item(&format!("{pointer}/{key}")) else { continue };
                let source = if check.is_kept {
                    before(check).and_then(|old| old.step?.sources.get(key).cloned())
                } else {
                    Some(self.of_check(check))
                };
                sources.extend(source.map(|source| (key.to_owned(), source)));
            }
            sources
        });
        plan.change_steps(|step| step.sources = of_steps.next().unwrap_or_default());
        let mut of_asserts =
            self.plan.located_asserts().filter_map(|(pointer, _)| item(&pointer)).map(|own| match before(own) {
                Some(Item { part: Part::Check(old), .. }) if own.is_kept => old.sources.clone(),
                _ => Sources::from_iter([("expected".into(), self.of_check(own))]),
            });
        plan.change_asserts(|assert| assert.sources = of_asserts.next().unwrap_or_default());
        plan
    }

    /// A source that quotes all of the item's words.
    pub(super) fn source(&self, item: &Item, kind: SourceKind, reason: &str) -> Source {
        let quotes: Vec<_> = item.quotes.iter().map(|span| self.words(span)).collect();
        Source { source: kind, quote: (!quotes.is_empty()).then(|| quotes.join(" … ")), reason: reason.to_owned() }
    }

    /// `before` is the step as the plan had it before a follow-up, whose unchanged values keep their sources.
    fn of_step(&self, item: &Item, step: &Step, before: Option<&Step>) -> Sources {
        let mut sources = before.map(|before| before.sources.clone()).unwrap_or_default();
        if item.is_kept {
            return sources;
        }
        if before.is_none() {
            let source = match (item.quotes.is_empty(), item.is_clean_up()) {
                (false, _) => self.source(item, SourceKind::Extracted, "the model's reading of these words"),
                (_, true) => self.source(item, SourceKind::ContextBased, "it removes what the plan made"),
                _ => self.source(
                    item,
                    SourceKind::ContextBased,
                    item.why.unwrap_or("a later step needs it").trim_end_matches(['.', '。']),
                ),
            };
            sources.insert("skill".into(), source);
        }
        let is_of = |key: &str, name: &str| {
            key.strip_prefix("inputs.").is_some_and(|path| path.split('.').next() == Some(name))
        };
        sources.retain(|key, _| {
            !key.starts_with("inputs.")
                || step
                    .inputs()
                    .any(|(name, value)| is_of(key, name) && before.and_then(|old| old.input(name)) == Some(value))
        });
        for (name, value) in
            step.inputs().filter(|(name, value)| before.is_none_or(|old| old.input(name) != Some(value)))
        {
            match value.as_object().filter(|members| !members.is_empty() && !members.contains_key("$expr")) {
                Some(members) => sources.extend(
                    members
                        .iter()
                        .map(|(key, value)| (format!("inputs.{name}.{key}"), self.of_input(item, key, value))),
                ),
                None => drop(sources.insert(format!("inputs.{name}"), self.of_input(item, name, value))),
            }
        }
        if before.is_none_or(|old| old.identity != step.identity) {
            sources.remove("as");
            sources.extend(step.identity.as_deref().map(|name| ("as".into(), self.of_input(item, "as", &name.into()))));
        }
        sources
    }

    fn of_input(&self, item: &Item, name: &str, written: &Value) -> Source {
        let without_quote = |kind, reason: &str| Source { source: kind, quote: None, reason: reason.to_owned() };
        let has_choices =
            item.spec.and_then(|spec| spec.input(name)).is_some_and(|input| !input.shape.choices().is_empty());
        let of_value = |value: &Value| match self.said_by(item, value) {
            Some(source) => source,
            None if !value.is_boolean() && self.request.says(&plain(value), &self.request.whole()).is_some() => {
                Source {
                    source: SourceKind::Extracted,
                    quote: Some(plain(value)),
                    reason: "the request says it".into(),
                }
            }
            None if item.spec.is_some_and(|spec| spec.abilities.drives_pages)
                && (has_choices || self.is_on_a_page(&plain(value))) =>
            {
                without_quote(SourceKind::ScreenshotBased, "the captured page has it")
            }
            None if self.earlier_values.iter().any(|own| is_same(own, value)) => {
                without_quote(SourceKind::ContextBased, "the plan had it before")
            }
            None if (value.is_boolean() || has_choices || name == "as") && !item.quotes.is_empty() => {
                self.source(item, SourceKind::ContextBased, "the model's reading of these words")
            }
            None if names_read(written).iter().any(|name| name == "matrix") => {
                without_quote(SourceKind::ContextBased, "it comes from the matrix")
            }
            None => without_quote(SourceKind::CommonSense, "made up by the model"),
        };
        let weakest = literals(written, self.plan, item.step).iter().map(of_value).min_by_key(|source| source.source);
        weakest.unwrap_or_else(|| match names_read(written).first().map(String::as_str) {
            Some("vars") => without_quote(SourceKind::ContextBased, "a variable of the project"),
            Some(_) => without_quote(SourceKind::ContextBased, "it comes from an earlier step or from the run"),
            None => without_quote(SourceKind::ContextBased, "it is left empty"),
        })
    }

    fn of_check(&self, item: &Item) -> Source {
        let unknown = || Source { source: SourceKind::Unknown, quote: None, reason: "nothing bears it out".into() };
        let origins = self
            .expected_values(item)
            .into_iter()
            .map(|value| self.origin_of_expected(item, &value).unwrap_or_else(unknown));
        let own = match item.why {
            Some(why) if item.quotes.is_empty() => self.source(item, SourceKind::ContextBased, why),
            _ if item.content(self.plan).get(1).is_some_and(|refusal| refusal["status"] == json!("4xx")) => {
                self.source(item, SourceKind::Extracted, "a refusal, with no status given")
            }
            _ => self.source(item, SourceKind::Extracted, "the model's reading of these words"),
        };
        let weakest = origins.min_by_key(|source| source.source);
        weakest.map_or(own.clone(), |source| Source { quote: own.quote, ..source })
    }
}
