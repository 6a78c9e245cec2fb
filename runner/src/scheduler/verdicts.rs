//! When an assert is due, its verdict: on the steps' answers, or for the lack of them.

use skillflow_validator::{Assert, Claim, Origin};

use super::{Scheduler, State, gives_bare_secret};
use crate::step_result::Source;
use crate::{AssertReport, Event, Outcome, Verdict};

impl Scheduler {
    /// `until` and `expect_error` count as asserts, so they too fail on a step that ran zero times.
    pub(super) fn report_own_assert(&mut self, index: usize, verdict: Option<AssertReport>) {
        let step = &self.plan.steps[index];
        let has_passed = matches!(self.states[index], State::Ended(Verdict::Passed));
        self.asserts_passed += usize::from(has_passed && !step.cleanup && step.skill.spec().abilities.is_a_check);
        let until = step
            .until
            .as_ref()
            .map(|until| (AssertReport::of_check(&self.case, &step.label, &until.check), until.optional));
        let refusal = (step.expect_error.as_ref())
            .map(|expected| (AssertReport::of_refusal(&self.case, &step.label, &expected.refusal), expected.optional));
        let Some((blank, optional)) = until.or(refusal) else { return };
        let report = verdict.unwrap_or_else(|| self.without_result(blank, index, optional || step.cleanup));
        self.report_assert(report, step.origin);
    }

    pub(super) fn evaluate(&self, assert: &Assert) -> AssertReport {
        let mut blank = match &assert.claim {
            Claim::Field { step, check } => AssertReport::of_check(&self.case, &self.plan.steps[*step].label, check),
            Claim::Expr(expression) => AssertReport::of_expression(&self.case, expression),
        };
        if let Some(&step) = assert.needs.iter().find(|&&step| self.states[step] != State::Ended(Verdict::Passed)) {
            return self.without_result(blank, step, assert.optional);
        }
        blank.secret |=
            assert.needs.iter().any(|&step| gives_bare_secret(&self.plan.steps[step], &self.runs[step], &self.masker));
        let bus = self.bus.view(assert.part);
        match &assert.claim {
            Claim::Expr(expression) => {
                let sources: Vec<_> = assert.needs.iter().flat_map(|&step| self.sources(step)).collect();
                let mut report = blank.evaluate_expression(expression, &sources, &bus);
                if report.outcome == Verdict::Failed {
                    report.reads = sources.iter().map(|source| source.step.label.clone()).collect();
                    report.reads.dedup();
                }
                report
            }
            Claim::Field { step, check } => {
                let (mut report, passed_on) = (blank.clone(), self.passed_on_by(*step));
                for (position, answer) in self.runs[*step].answers.iter().enumerate() {
                    let own = Source { step: &self.plan.steps[*step], answer: &answer.unpacked() };
                    report = blank.clone().evaluate_check(check, &[&[own], &passed_on[..]].concat(), &bus);
                    if report.outcome == Verdict::Failed {
                        report.item = answer.item.as_ref().map(|_| position);
                        break;
                    }
                }
                match self.doubt_on_its_list(*step) {
                    Some(doubt) if report.outcome == Verdict::Passed => {
                        AssertReport { outcome: Verdict::Failed, message: Some(doubt), ..report }
                    }
                    _ => report,
                }
            }
        }
    }

    /// Says so if the step's `for_each` went through only one page of a list.
    fn doubt_on_its_list(&self, step: usize) -> Option<String> {
        let (own, items) = (&self.plan.steps[step], self.runs[step].answers.len());
        let list = own.for_each.as_ref()?;
        let sources: Vec<_> = own.reads.iter().flat_map(|&read| self.sources(read)).collect();
        crate::doubts::of_each_item(list, items, &sources, &self.bus.view(own.part))
    }

    /// The answers of a step, and of the steps whose outputs it passes on.
    fn sources(&self, step: usize) -> Vec<Source<'_>> {
        let own = self.runs[step].answers.iter().map(|answer| Source { step: &self.plan.steps[step], answer });
        own.chain(self.passed_on_by(step)).collect()
    }

    /// The steps that give a sub-plan its inputs, and the plan its outputs, only pass on what other steps answered.
    fn passed_on_by(&self, step: usize) -> Vec<Source<'_>> {
        let own = &self.plan.steps[step];
        if !own.passes_on() {
            return Vec::new();
        }
        own.reads.iter().flat_map(|&read| self.sources(read)).collect()
    }

    /// The verdict of an assert whose step did not pass.
    fn without_result(&self, blank: AssertReport, step: usize, optional: bool) -> AssertReport {
        let label = &self.plan.steps[step].label;
        match (self.has_stopped(), optional) {
            (true, _) => blank.ended(Verdict::Skipped, "the case had stopped"),
            _ if self.is_behind_a_failure(step) => blank.ended(Verdict::Skipped, format!("`{label}` did not pass")),
            (_, true) => blank.ended(Verdict::Skipped, format!("`{label}` ran zero times")),
            (_, false) => blank.ended(
                Verdict::Failed,
                format!("`{label}` ran zero times; if that is fine, mark the assert `optional`"),
            ),
        }
    }

    pub(super) fn report_assert(&mut self, mut report: AssertReport, origin: Origin) {
        report.index = if let Origin::Assert(at) = origin { Some(at) } else { None };
        self.asserts_passed += usize::from(report.outcome == Verdict::Passed);
        if let (Verdict::Failed, Some(message)) = (report.outcome, &report.message) {
            let owner = report.step.as_ref().map(|step| format!("{step}: ")).unwrap_or_default();
            self.blame(Outcome::Failed, format!("{owner}{}: {message}", report.subject), origin);
        }
        self.emit(Event::Assert(Box::new(report)));
    }
}
