//! Every number, code and quoted text of the request is used, or its conversion is stated.

use serde_json::{Value, json};
use skillflow_registry::plain;

use super::items::{Item, Part};
use super::request::{Mention, find_all, overlap};
use super::{Grounding, as_number, is_same};
use crate::model::Fault;
use crate::values::names_read;

/// How many of a small unit make a large one, beyond the powers of ten: of time, of data, and a dozen.
const UNITS: [f64; 12] =
    [1.0, 7.0, 12.0, 24.0, 60.0, 168.0, 1_440.0, 3_600.0, 86_400.0, 604_800.0, 1_024.0, 1_048_576.0];

impl Grounding<'_, '_> {
    pub(super) fn unused_mentions(&self) -> Vec<Fault> {
        // Words that nothing quotes are reported as that, and a remark that holds a value is judged as a remark.
        let is_unused = |mention: &&Mention| {
            let mut covering = self.covering(&mention.span).peekable();
            covering.peek().is_some()
                && !covering
                    .flat_map(|item| [item].into_iter().chain(self.added_read(item)))
                    .any(|item| self.uses(item, mention))
                && !self.covering(&mention.span).any(|item| self.refers_to(item, mention))
                && !self.is_converted(&mention.span)
                && !self.removed.iter().any(|span| overlap(span, &mention.span))
                && !self.is_replaced_value(mention)
        };
        let fault = |mention: &Mention| {
            let remedy = "Use it exactly, in an item that quotes it, or state in `conversions` what it becomes.";
            self.fault_at(
                &mention.span,
                format!("The plan does not use \"{}\" where the request says it.", self.words(&mention.span)),
                remedy,
            )
        };
        self.request.mentions.iter().filter(is_unused).map(fault).collect()
    }

    /// In "delete A2", the step uses the name by reading the output of the step that made A2.
    fn refers_to(&self, item: &Item, mention: &Mention) -> bool {
        let read = names_read(&item.content(self.plan));
        let is_read = |other: &&Item| other.as_step().is_some_and(|step| read.iter().any(|name| step.gives(name)));
        mention.number.is_none()
            && item.as_step().is_some()
            && self.items.iter().filter(is_read).any(|maker| self.uses(maker, mention))
    }

    /// The read that was added only for this check, such as one that looks for a text on a page.
    fn added_read(&self, check: &Item) -> Option<&Item<'_>> {
        let is_it = |item: &&Item| item.as_step().zip(check.step).is_some_and(|(own, step)| std::ptr::eq(own, step));
        self.items.iter().find(is_it).filter(|item| item.quotes.is_empty() && !item.is_write())
    }

    /// In "make it 3 instead of 2", the 2 is what the plan had.
    fn is_replaced_value(&self, mention: &Mention) -> bool {
        self.earlier_values.iter().any(|value| is_same(value, &self.words(&mention.span).into()))
    }

    fn uses(&self, item: &Item, mention: &Mention) -> bool {
        let said = self.words(&mention.span);
        let spec_of_step = item.as_step().and(item.spec);
        let defaults = spec_of_step.iter().flat_map(|spec| {
            let left_out = spec
                .inputs()
                .into_iter()
                .filter(|input| item.step.is_some_and(|step| step.input(input.name).is_none()));
            left_out.filter_map(|input| spec.defaults.get(input.name).or(input.shape.keyword("default")))
        });
        let is_a_value = item.values.iter().chain(defaults).any(|value| match (value, mention.number) {
            (Value::Number(own), Some(number)) => {
                own.as_f64().is_some_and(|own| own == number || item.is_check() && own == -number)
            }
            (Value::String(text), _) if mention.is_quoted => holds(text, said) && !is_longer_text(text, said),
            (Value::String(text), number) => holds(text, said) || number.is_some_and(|number| has_number(text, number)),
            (other, _) => plain(other).eq_ignore_ascii_case(said),
        });
        is_a_value
            || mention.number.is_some_and(|number| self.counts(item).contains(&number))
            || self.names(item, mention)
    }

    /// The numbers that a step stands for by how often it, or one like it, is there.
    pub(super) fn counts(&self, item: &Item) -> Vec<f64> {
        let lengths =
            |values: Vec<&Value>| values.into_iter().filter_map(Value::as_array).map(Vec::len).collect::<Vec<_>>();
        let counts = match &item.part {
            Part::Step(step) => {
                let alike: Vec<_> = self
                    .items
                    .iter()
                    .filter(|other| other.as_step().is_some_and(|own| own.skill == step.skill))
                    .collect();
                let with_these_words =
                    alike.iter().filter(|other| item.quotes.iter().any(|span| other.covers(span))).count();
                let group = self.items.iter().filter(|other| item.pointer.starts_with(&format!("{}/", other.pointer)));
                let rounds = group.filter_map(|other| other.as_step()?.repeat).map(|rounds| rounds as usize);
                let lists = lengths(step.for_each.iter().chain(step.inputs().map(|(_, value)| value)).collect());
                [alike.len(), with_these_words].into_iter().chain(rounds).chain(lists).collect()
            }
            Part::Check(check) => lengths(check.expected.iter().collect()),
            Part::Matrix => lengths(self.plan.matrix.values().collect()),
            Part::Refusal(_) => Vec::new(),
        };
        counts.into_iter().map(|count| count as f64).collect()
    }

    /// Whether the mention is a name rather than a value: of a skill, a field, an identity or a variable.
    fn names(&self, item: &Item, mention: &Mention) -> bool {
        let described = item.spec.map(|spec| spec.description.as_str()).unwrap_or_default();
        let mut content = item.content(self.plan);
        content.as_object_mut().map(|keys| keys.shift_remove("outputs_as"));
        let mut names = vec![described.to_owned()];
        collect_names(&content, &mut names);
        mention.number.is_none() && names.iter().any(|name| holds(name, self.words(&mention.span)))
    }

    pub(super) fn doubtful_conversions(&self) -> Vec<Fault> {
        let mut faults: Vec<Fault> = Vec::new();
        for (span, conversion) in &self.conversions {
            let (words, value) = (self.words(span), &conversion.value);
            let is_used = |value: &Value| self.items.iter().any(|item| self.holds_value(item, value));
            let said: Vec<_> = self
                .request
                .mentions
                .iter()
                .filter(|one| overlap(&one.span, span))
                .filter_map(|one| one.number)
                .collect();
            let problem = match (&said[..], as_number(value)) {
                _ if !self.values_of(conversion).iter().all(is_used) => {
                    format!("The model reads \"{words}\" as {value}, but the plan does not use that.")
                }
                ([said], Some(number)) if !is_in_other_units(*said, number) => {
                    format!("The model reads \"{words}\" as {value}, which is another number.")
                }
                _ => continue,
            };
            if faults.iter().all(|fault| fault.problem != problem) {
                faults.push(self.fault_at(
                    span,
                    problem,
                    "Use the request's own value, and write any calculation as an `expr`.",
                ));
            }
        }
        faults
    }

    fn holds_value(&self, item: &Item, value: &Value) -> bool {
        let names = item.as_step().map(|step| json!([step.identity, step.skill]));
        let field = if let Part::Check(check) = &item.part { check.field.as_deref().map(Value::from) } else { None };
        let mut all = item.values.iter().chain(names.iter().filter_map(Value::as_array).flatten()).chain(&field);
        all.any(|own| is_same(own, value) || own.as_str().is_some_and(|text| holds(text, &plain(value))))
            || as_number(value).is_some_and(|number| self.counts(item).contains(&number))
    }
}

/// Whether `text` has `part` as whole words.
pub(super) fn holds(text: &str, part: &str) -> bool {
    let goes_on =
        |rest: &str| rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    find_all(text, part).iter().any(|span| !goes_on(&text[span.end..]))
}

/// "first draft" is not the quoted text "first", though "notes/first" may be a path with it.
fn is_longer_text(text: &str, quoted: &str) -> bool {
    text.split_whitespace().count() > quoted.split_whitespace().count()
}

/// Whether the text is that number with an optional unit, as "30s" is 30.
fn has_number(text: &str, number: f64) -> bool {
    text.trim_end_matches(char::is_alphabetic).parse() == Ok(number)
}

/// The keys of a value, and the texts that are names in a plan.
fn collect_names(value: &Value, names: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_names(item, names)),
        Value::Object(members) => {
            for (key, member) in members {
                names.push(key.clone());
                let is_a_name = |text: &&str| {
                    ["skill", "use", "as", "field", "expr", "$expr", "header", "cookie", "regex"]
                        .contains(&key.as_str())
                        || text.contains("vars.")
                };
                names.extend(member.as_str().filter(is_a_name).map(str::to_owned));
                collect_names(member, names);
            }
        }
        _ => {}
    }
}

/// Whether two numbers can be one amount: 30 minutes and 1800 seconds, 36 yuan and 3600 cents, or 10% off and 0.9.
fn is_in_other_units(said: f64, value: f64) -> bool {
    let is_a_power_of_ten = |ratio: f64| (ratio.log10() - ratio.log10().round()).abs() < 1e-9;
    let ratio = (value / said).abs();
    said == value
        || UNITS.iter().any(|unit| is_a_power_of_ten(ratio / unit) || is_a_power_of_ten(ratio * unit))
        || said != 0.0 && [-1.0, 1.0].iter().any(|sign| (1.0 + sign * said / 100.0 - value).abs() < 1e-9)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_of_unit_is_a_conversion() {
        for (said, value) in
            [(30.0, 1800.0), (36.0, 3600.0), (9990.0, 99.9), (2.0, 2000.0), (10.0, 0.9), (2.0, 120_000.0)]
        {
            assert!(is_in_other_units(said, value), "{said} {value}");
        }
        for (said, value) in [(48.0, 49.0), (403.0, 404.0), (2.0, 0.0), (0.0, 1.0), (1.0, 2.0)] {
            assert!(!is_in_other_units(said, value), "{said} {value}");
        }
    }

    #[test]
    fn a_code_is_not_held_by_a_longer_code() {
        assert!(holds("refs/v1.0", "v1.0") && !holds("v1.0.1", "v1.0") && !holds("SAVE100", "SAVE10"));
    }
}
