//! Writes the steps and the asserts of a plan, each with its sources.

use serde_json::{Map, Value, json};
use skillflow_validator::Op;

use super::Linking;
use crate::answers::YES;
use crate::sketch::{Datum, Expectation, Place, Step, Test};
use crate::sources::Origin;

#[derive(Clone, Default)]
pub(crate) struct Document {
    pub matrix: Map<String, Value>,
    pub steps: Vec<Value>,
    pub asserts: Vec<Value>,
    pub finally: Vec<Value>,
    /// The positions of the steps that the sentence does not ask for.
    pub added: Vec<usize>,
    pub assumes: Vec<String>,
    /// The words of each step.
    pub places: Vec<Place>,
    /// Of each skill choice, value and expectation.
    pub weights: Vec<f64>,
    /// The names of steps that are still to join it.
    pub reserved: Vec<String>,
}

impl Linking<'_, '_> {
    pub(super) fn write(&self, order: &[usize], finally: &[(usize, Step)]) -> Document {
        let (steps, words) = (&self.sketch.steps, self.job.words);
        let added = (0..).zip(order).filter(|(_, at)| steps[**at].is_added).map(|(position, _)| position).collect();
        let places = order.iter().map(|at| steps[*at].place.clone()).collect();
        let assumes = self.sketch.assumed.iter().map(|span| self.job.text[span.clone()].to_owned()).collect();
        let mut document = Document { added, places, assumes, ..Document::default() };
        let all = || steps.iter().map(|step| &**step).chain(finally.iter().map(|(_, step)| step));
        for &at in order {
            let (step, skill) = (&steps[at], words.name(steps[at].skill));
            let is_unique =
                !self.is_an_edit && all().filter(|other| words[other.skill].spec.answers_to(&skill)).count() == 1;
            let is_read = all().flat_map(|other| &other.values).any(|(_, given)| reads(&given.datum, at))
                || all().flat_map(|other| &other.expectations).any(|one| reads(&one.expected.datum, at))
                || finally.iter().any(|(made, _)| *made == at);
            let is_named =
                is_read || step.expectations.iter().any(|one| !is_unique || as_expression(one, "").is_some());
            let weights = if at < self.kept { &mut Vec::new() } else { &mut document.weights };
            let written = self.step(step, is_named.then(|| self.names[at].as_str()), None, weights);
            document.steps.push(written);
            for expectation in &step.expectations {
                let mut assert =
                    self.assert(expectation, if is_unique { &skill } else { &self.names[at] }, &self.names[at]);
                let source = self.source(&expectation.expected.origin, step, &mut document.weights);
                if let (Test::Until(_, millis), Some(written)) = (expectation.test, document.steps.last_mut()) {
                    assert.as_object_mut().map(|until| until.shift_remove("step"));
                    assert["within"] = format!("{millis}ms").into();
                    (written["until"], written["sources"]["until"]) = (assert, source);
                    continue;
                }
                assert["sources"] = json!({"expected": source});
                document.asserts.push(assert);
            }
        }
        for (made, step) in finally {
            let after =
                (!step.values.iter().any(|(_, given)| reads(&given.datum, *made))).then(|| self.names[*made].as_str());
            document.finally.push(self.step(step, None, after, &mut Vec::new()));
        }
        document
    }

    fn step(&self, step: &Step, name: Option<&str>, after: Option<&str>, weights: &mut Vec<f64>) -> Value {
        let (slots, mut inputs, mut sources) = (&self.job.words[step.skill].slots, json!({}), Map::new());
        sources.insert("skill".into(), self.source(&step.origin, step, weights));
        let mut values: Vec<_> = step.values.iter().collect();
        values.sort_by_key(|(slot, _)| *slot);
        for (slot, given) in values.into_iter().map(|(slot, given)| (&slots[*slot], given)) {
            let holder = match slot.within {
                Some(object) => &mut inputs[object],
                None => &mut inputs,
            };
            holder[slot.field.name] = self.render(&given.datum);
            sources.insert(format!("inputs.{}", slot.name()), self.source(&given.origin, step, weights));
        }
        let mut written = json!({"skill": self.job.words.name(step.skill), "inputs": inputs});
        name.into_iter().for_each(|name| written["outputs_as"] = name.into());
        after.into_iter().for_each(|after| written["after"] = json!([after]));
        if let Some(identity) = &step.identity {
            written["as"] = self.render(&identity.datum);
            sources.insert("as".into(), self.source(&identity.origin, step, weights));
        }
        if let Some(status) = &step.refusal {
            written["expect_error"] = json!({"status": self.render(&status.datum)});
            step.message.iter().for_each(|text| written["expect_error"]["message"] = self.render(&text.datum));
            sources.insert("expect_error".into(), self.source(&status.origin, step, weights));
        }
        written["sources"] = sources.into();
        written
    }

    fn assert(&self, expectation: &Expectation, step: &str, name: &str) -> Value {
        if let Some(expression) = as_expression(expectation, name) {
            return json!({"expr": expression});
        }
        let mut assert = json!({"step": step});
        let op = match expectation.test {
            Test::Status(op) => {
                assert["of"] = "status".into();
                op
            }
            Test::Duration(op) => {
                assert["of"] = "duration_ms".into();
                op
            }
            Test::Value(op) | Test::Until(op, _) => op,
            Test::Size(_) | Test::Lacks | Test::Every => Op::Length,
        };
        if !expectation.field.is_empty() {
            assert["field"] = expectation.field.trim_start_matches('.').into();
        }
        if op != Op::Eq {
            assert["op"] = op.name().into();
        }
        assert["expected"] = self.render(&expectation.expected.datum);
        assert
    }

    pub(super) fn render(&self, datum: &Datum) -> Value {
        match datum {
            Datum::Json(value) => value.clone(),
            Datum::Of { step, path } => format!("${}{path}", self.names[*step]).into(),
            Datum::Shifted { step, path, by } => {
                json!({"$expr": format!("{}{path} {} {}", self.names[*step], if *by < 0.0 { '-' } else { '+' }, by.abs())})
            }
            Datum::List(items) => items.iter().map(|item| self.render(item)).collect(),
            Datum::Object(members) => {
                members.iter().map(|(name, member)| (name.clone(), self.render(member))).collect()
            }
        }
    }

    fn source(&self, origin: &Origin, step: &Step, weights: &mut Vec<f64>) -> Value {
        let answers = self.job.answers;
        let answer = answers.find(step.place.clause, |text| text == YES || self.job.words.find(text).is_some());
        let is_confirmed =
            !origin.is_certain && origin.quote.is_some() && answer.is_some_and(|answer| answer.is_by_person);
        weights.push(if is_confirmed { 1.0 } else { origin.weight() });
        let mut source = json!({"source": origin.source});
        origin.quote.iter().for_each(|quote| source["quote"] = self.job.text[quote.clone()].into());
        source["reason"] =
            if is_confirmed { format!("{}; a person confirmed it", origin.reason) } else { origin.reason.to_owned() }
                .into();
        source
    }
}

fn reads(datum: &Datum, at: usize) -> bool {
    match datum {
        Datum::Json(_) => false,
        Datum::Of { step, .. } | Datum::Shifted { step, .. } => *step == at,
        Datum::List(items) => items.iter().any(|item| reads(item, at)),
        Datum::Object(members) => members.iter().any(|(_, member)| reads(member, at)),
    }
}

/// For the tests that no operator has.
fn as_expression(expectation: &Expectation, name: &str) -> Option<String> {
    // JSON's text is CEL's, apart from the run's id in it.
    let value = expectation.expected.json()?.to_string().replace("${run.id}", "\" + run.id + \"");
    let (list, member) = expectation.field.split_once("[*]").unwrap_or((&expectation.field, ""));
    let symbols = [(Op::Ne, "!="), (Op::Lt, "<"), (Op::Le, "<="), (Op::Gt, ">"), (Op::Ge, ">=")];
    match expectation.test {
        Test::Lacks => Some(format!("!{name}{list}.exists(one, one{member} == {value})")),
        Test::Every => Some(format!("size({name}{list}) > 0 && {name}{list}.all(one, one{member} == {value})")),
        Test::Size(op) => {
            symbols.iter().find(|(own, _)| *own == op).map(|(_, symbol)| format!("size({name}{list}) {symbol} {value}"))
        }
        _ => None,
    }
}
