//! Writes a sketch out as a draft, and turns the words that have no place into doubts.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;
use skillflow_plan::{Assert, Op, Plan};
use skillflow_registry::plain;
use skillflow_validator::Path;

use super::Sketch;
use crate::split::{Clause, Section};
use crate::words::Role;
use crate::{Doubt, DoubtKind, Draft};

/// How many things that the reader can say are shown beside words that it cannot place.
const NEAREST: usize = 3;

impl Sketch<'_> {
    pub fn finish(mut self, clauses: &[Clause]) -> Draft {
        let is_sent = |text: &str| self.calls.iter().any(|call| call.step.inputs().any(|(_, value)| value == text));
        let unused = self.data.iter().filter(|(_, takers)| *takers == 0).map(|(clause, _)| clause.span());
        let unused: Vec<_> = unused.filter(|span| !is_sent(&self.request.text[span.clone()])).collect();
        self.unplaced.extend(
            unused.into_iter().chain(self.things.iter().filter_map(|thing| Some(thing.count.as_ref()?.span.clone()))),
        );
        self.doubt_idle_reads();
        for clause in clauses.iter().filter(|clause| !self.browser.clauses.contains(&clause.number)).collect::<Vec<_>>()
        {
            self = self.at(clause);
            let is_a_value = |token: &&crate::Token| {
                self.calls.iter().any(|call| call.step.inputs().any(|(_, value)| *value == token.text))
            };
            let loose: Vec<_> =
                clause.tokens.iter().filter(|token| token.word.is_loose && !is_a_value(token)).collect();
            loose.iter().for_each(|token| self.guess(format!("\"{}\" is read loosely", token.text)));
        }
        self.doubt_contradictions();
        let mut doubts: Vec<Doubt> = clauses.iter().filter_map(|clause| self.about_unplaced(clause)).collect();
        doubts.extend(self.doubts.iter().map(|doubt| (**doubt).clone()));
        doubts.extend(clauses.iter().map(|clause| Doubt {
            id: clause.id(),
            kind: DoubtKind::Optional,
            span: clause.span(),
            ..Doubt::default()
        }));
        doubts.sort_by_key(|doubt| {
            (!doubt.id.starts_with("clause"), doubt.id.trim_start_matches("clause").parse::<usize>().ok())
        });
        for doubt in doubts
            .iter_mut()
            .filter(|doubt| self.browser.clauses.iter().any(|number| doubt.id == format!("clause{number}")))
        {
            doubt.id = doubt.id.replace("clause", "clause-web");
        }
        let renamed = self.renamed();
        let asserts = self.checks.clone().iter().map(|check| self.with_its_step(check.0, &check.1)).collect();
        let calls: Vec<_> = self.order.iter().map(|at| &self.calls[*at]).collect();
        let positions =
            |test: fn(&super::Call) -> bool| (0..calls.len()).filter(|at| test(calls[*at])).collect::<Vec<_>>();
        let steps = calls.iter().map(|call| call.step.clone()).collect();
        Draft {
            places: calls.iter().map(|call| (call.clause.id(), call.clause.span())).collect(),
            added: positions(|call| call.is_added && call.step.sources["skill"].quote.is_none()),
            renamed,
            kept: positions(|call| call.clause.tokens.is_empty()).iter().map(|at| format!("/plan/{at}")).collect(),
            plan: Plan { steps, asserts, matrix: self.matrix, assumes: self.assumes, ..Plan::default() },
            doubts,
        }
    }

    fn renamed(&mut self) -> Vec<(Value, Value)> {
        let mut pairs = Vec::new();
        for (maker, call) in self.calls.clone().iter().enumerate() {
            let Some(thing) = call.made.filter(|thing| self.things[*thing].giver != Some(maker)) else { continue };
            for source in self.words[call.skill].spec.output().sources() {
                let old = format!("${}{}", self.output_name(maker), Path::of(&source.path));
                pairs.extend(self.key(thing, source.entity).map(|new| (old.into(), new)));
            }
        }
        pairs
    }

    /// An assert names its step by the skill where only one step has that skill.
    fn with_its_step(&mut self, call: Option<usize>, assert: &Assert) -> Assert {
        let Some(call) = call else { return assert.clone() };
        let is_unique = |name: &&String| {
            let own = self.latest_calls().filter(|(_, own)| own.step.answers_to(name));
            !name.starts_with('$')
                && own.map(|(at, _)| at).eq([call])
                && !self.words[self.calls[call].skill].spec.abilities.drives_pages
        };
        let name = assert.step.iter().chain(&self.calls[call].step.skill).find(is_unique).cloned();
        Assert { step: Some(name.unwrap_or_else(|| self.output_name(call))), ..assert.clone() }
    }

    /// "Check the order" calls a skill, but it checks nothing unless an assert reads that call.
    fn doubt_idle_reads(&mut self) {
        for (at, call) in self.calls.clone().iter().enumerate() {
            let is_read = call.step.outputs_as.is_some()
                || call.step.expect_error.is_some()
                || call.step.until.is_some()
                || self.checks.iter().any(|check| check.0 == Some(at));
            let is_to_check = call.clause.tokens.iter().any(|token| token.role() == Role::Verify)
                && !self.words[call.skill].is_write();
            if is_to_check && !self.is_a_case() && !call.is_added && !is_read {
                self.clause = call.clause.clone();
                self.doubt(DoubtKind::Expectation, format!("What should be true here? {}", self.sample_checks()));
            }
        }
    }

    fn doubt_contradictions(&mut self) {
        let checks = self.checks.clone();
        for (at, check) in checks.iter().enumerate() {
            let is_contrary = |other: &&std::rc::Rc<(Option<usize>, Assert)>| {
                let is_alike = (other.0, &other.1.field, other.1.of) == (check.0, &check.1.field, check.1.of);
                let [low, high] =
                    [&other.1, &check.1].map(|own| own.expected.as_ref().and_then(|value| value.as_f64()));
                is_alike
                    && match (other.1.op, check.1.op) {
                        (None, None) => other.1.expected != check.1.expected,
                        (Some(Op::Gt | Op::Ge), Some(Op::Lt | Op::Le)) => low > high && high.is_some(),
                        _ => false,
                    }
            };
            if let Some(call) = check.0
                && checks[..at].iter().any(|other| is_contrary(&other))
            {
                self.clause = self.calls[call].clause.clone();
                self.doubt(
                    DoubtKind::Expectation,
                    "Two different values are expected here at once. Put each check straight after its step.",
                );
            }
        }
    }

    fn about_unplaced(&self, clause: &Clause) -> Option<Doubt> {
        let mut unplaced: Vec<_> =
            self.unplaced.iter().filter(|span| clause.span().contains(&span.start)).cloned().collect();
        unplaced.sort_by_key(|span| span.start);
        unplaced.dedup();
        unplaced.first()?;
        let is_a_check = clause.section == Section::Expected
            || clause.has_words_of_a_check()
            || !self.calls.iter().any(|call| call.clause.number == clause.number) && self.ends_the_text(clause);
        let nearest = match clause.section {
            Section::Data => {
                "No step takes this test data. Write it as `name: value`, with the name of an input.".into()
            }
            _ if self.browser.clauses.contains(&clause.number) => crate::pages::samples(is_a_check).into(),
            _ if let Some(hint) = self.about_an_unknown_identity(clause, &unplaced) => hint,
            _ if is_a_check && !self.calls.is_empty() => self.sample_checks(),
            _ => self.sample_steps(clause),
        };
        let kind = if is_a_check && !self.calls.is_empty() { DoubtKind::Expectation } else { DoubtKind::Unplaced };
        let text = format!("The built-in reader has no place for the underlined words. {nearest}");
        Some(Doubt { id: clause.id(), kind, text, span: clause.span(), unplaced, ..Doubt::default() })
    }

    /// Lists the identities for a clause that starts like "as bob", where no identity has that name.
    fn about_an_unknown_identity(&self, clause: &Clause, unplaced: &[Range<usize>]) -> Option<String> {
        let [first, name, ..] = &clause.tokens[..] else { return None };
        let known: BTreeSet<_> = self.request.validator.identities.values().flat_map(|own| own.keys()).collect();
        let is_unknown = first.role() == Role::As && unplaced.contains(&name.span) && !known.contains(&name.text);
        let names: Vec<_> = known.iter().map(|name| format!("`{name}`")).collect();
        (is_unknown && !names.is_empty())
            .then(|| format!("A step can act as {}. Add other identities to skillflow.toml.", names.join(", ")))
    }

    /// Words at the very end that name no step are most likely an expectation.
    fn ends_the_text(&self, clause: &Clause) -> bool {
        self.request.earlier.is_none()
            && !self.request.text[..self.request.sentence.end]
                .get(clause.span().end..)
                .is_none_or(|rest| rest.contains(char::is_alphanumeric))
    }

    /// The skills that share most words with the clause, each in the explicit form.
    fn sample_steps(&self, clause: &Clause) -> String {
        let on_focus = self.words.ids().filter(|id| {
            self.words[*id]
                .subject_kind()
                .is_some_and(|kind| self.focus.iter().any(|thing| self.things[*thing].kind == kind))
        });
        let mut seen = std::collections::HashSet::new();
        let skills = self.words.ranked(&clause.tokens).into_iter().chain(on_focus).chain(self.words.ids());
        let skills: Vec<_> =
            skills.filter(|id| !self.words[*id].names.is_empty() && seen.insert(*id)).take(NEAREST).collect();
        let sample = |id: &usize| {
            let mut inputs: Vec<_> = self
                .words
                .inputs(*id)
                .iter()
                .filter(|field| field.entity.is_none() && field.form != crate::vocabulary::Form::Object)
                .collect();
            inputs.sort_by_key(|field| !field.is_required);
            let inputs: String = inputs.iter().take(2).map(|field| format!(" {}=…", field.name())).collect();
            format!("`{}{inputs}`", self.words[*id].name)
        };
        format!("The nearest steps that it can read are {}.", skills.iter().map(sample).collect::<Vec<_>>().join(", "))
    }

    pub fn sample_checks(&self) -> String {
        let readers = self.focus.iter().filter_map(|thing| self.words.kinds[self.things[*thing].kind].reader);
        let skills: Vec<_> = readers.chain(self.latest_calls().map(|(_, call)| call.skill).take(1)).take(1).collect();
        let mut fields: Vec<_> = skills
            .iter()
            .flat_map(|skill| self.words.outputs(*skill))
            .filter(|field| field.entity.is_none() && field.name() != "id" && field.path.len() == 1)
            .collect();
        fields.sort_by_key(|field| field.choices.is_empty());
        let sample = |field: &&crate::vocabulary::Field| {
            format!(
                "`the {} is {}`, ",
                field.name(),
                field.choices.first().map_or("…".into(), |(value, _)| plain(value))
            )
        };
        format!(
            "The nearest checks that it can read are {}`it fails with 409`.",
            fields.iter().take(NEAREST - 1).map(sample).collect::<String>()
        )
    }
}
