//! Cuts evidence down where it has to fit into a message.

use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::Exchange;

use crate::step::StepRun;
use crate::{AssertReport, Event};

const LEFT_OUT: &str = " bytes, left out)";

/// Whether the value is only the note that an [`Allowance`] leaves in place of a large one.
pub(crate) fn is_cut(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.ends_with(LEFT_OUT))
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// How many exchanges of each step are kept. They are the last ones.
    exchanges: usize,
    /// How much of each body and value is kept.
    bytes: usize,
}

impl Allowance {
    /// The allowances, from the largest to the smallest. The first cuts nothing.
    pub const ALL: [Self; 4] = [
        Self { exchanges: usize::MAX, bytes: usize::MAX },
        Self { exchanges: 10, bytes: 65 << 10 },
        Self { exchanges: 3, bytes: 4 << 10 },
        Self { exchanges: 1, bytes: 100 },
    ];

    pub fn cut_event(self, event: &mut Event) {
        match event {
            Event::StepFinished(step) => {
                step.exchanges_dropped += step.exchanges.drain(..self.excess(step.exchanges.len())).count();
                step.exchanges.iter_mut().for_each(|exchange| self.cut_exchange(exchange));
                std::iter::once(&mut step.inputs).chain(step.output.as_deref_mut()).for_each(|value| self.cut(value));
            }
            Event::Assert(assert) => self.cut_assert(assert),
            _ => {}
        }
    }

    pub(crate) fn cut_run(self, run: &mut StepRun) {
        run.exchanges_dropped += run.exchanges.drain(..self.excess(run.exchanges.len())).count();
        // An assert on an adapted answer also looks at the body as it came.
        let answered = run.answers.iter_mut().flat_map(|answer| &mut answer.exchanges);
        let unadapted = answered.filter(|exchange| exchange.adapted.is_empty());
        run.exchanges.iter_mut().chain(unadapted).for_each(|exchange| self.cut_exchange(exchange));
        run.own_assert.iter_mut().for_each(|assert| self.cut_assert(assert));
    }

    fn excess(self, exchanges: usize) -> usize {
        exchanges.saturating_sub(self.exchanges)
    }

    fn cut_assert(self, assert: &mut AssertReport) {
        assert.exchanges.iter_mut().for_each(|exchange| self.cut_exchange(exchange));
        let differing = assert.difference.iter_mut().flat_map(|one| one.expected.iter_mut().chain(&mut one.actual));
        assert
            .expected
            .iter_mut()
            .chain(assert.actual.as_deref_mut())
            .chain(differing)
            .for_each(|value| self.cut(value));
    }

    fn cut_exchange(self, exchange: &mut Arc<Exchange>) {
        let Exchange { body, response, .. } = Arc::make_mut(exchange);
        std::iter::once(body).chain(response.as_mut().map(|reply| &mut reply.body)).for_each(|body| self.cut(body));
    }

    /// All or nothing: a part of a secret could no longer be recognised.
    fn cut(self, value: &mut Value) {
        let bytes = value.to_string().len();
        if bytes > self.bytes {
            *value = format!("({bytes}{LEFT_OUT}").into();
        }
    }
}
