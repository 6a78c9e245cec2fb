//! jsonpath-rust compares numbers in filters as f64, where neighbouring 64-bit ids are equal. So for one query,
//! each big number is swapped for a stand-in that f64 holds exactly and that sorts the same way.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Number, Value};

const FIRST_BIG: i128 = 1 << 53;

/// Strings and names come first, so that the digits in them are passed over.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\d\W]\w*|(?<number>-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// The big numbers of a query and a document, by their exact value.
#[derive(Default)]
pub(super) struct StandIns {
    originals: BTreeMap<i128, Number>,
}

impl StandIns {
    /// `None` where the query has no filter, or no number needs one.
    pub fn new(query: &str, document: &Value) -> Option<Self> {
        let mut stand_ins = query.contains('?').then(Self::default)?;
        NUMBER.captures_iter(query).filter_map(|found| literal(&found)).for_each(|number| stand_ins.note(&number));
        stand_ins.collect(document);
        (!stand_ins.originals.is_empty()).then_some(stand_ins)
    }

    fn note(&mut self, number: &Number) {
        self.originals.extend(big(number).map(|exact| (exact, number.clone())));
    }

    fn collect(&mut self, value: &Value) {
        match value {
            Value::Number(number) => self.note(number),
            Value::Array(items) => items.iter().for_each(|item| self.collect(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.collect(field)),
            _ => {}
        }
    }

    /// Each original with its stand-in. f64 holds every even integer just past 2^53.
    fn pairs(&self) -> impl Iterator<Item = (i128, &Number, i64)> {
        let count = self.originals.len() as i128;
        self.originals.iter().zip(0..).map(move |((&exact, original), rank)| {
            let stand_in = if exact > 0 { FIRST_BIG + 2 * rank } else { -FIRST_BIG - 2 * (count - rank) };
            (exact, original, stand_in as i64)
        })
    }

    pub fn disguise_query(&self, query: &str) -> String {
        let swap = |found: &Captures| {
            let exact = literal(found).and_then(|number| big(&number));
            let stand_in = self.pairs().find(|pair| Some(pair.0) == exact);
            // The grammar takes a number this large only with an exponent.
            stand_in.map_or(found[0].to_owned(), |(_, _, stand_in)| format!("{:e}", stand_in as f64))
        };
        NUMBER.replace_all(query, swap).into_owned()
    }

    pub fn disguise(&self, value: &mut Value) {
        swap_numbers(value, &self.pairs().map(|(exact, _, stand_in)| (exact, stand_in.into())).collect());
    }

    pub fn restore(&self, value: &mut Value) {
        swap_numbers(value, &self.pairs().map(|(_, original, stand_in)| (stand_in.into(), original.clone())).collect());
    }
}

/// An integer past 64 bits is left as it is, for the grammar to refuse.
fn literal(found: &Captures) -> Option<Number> {
    let text = found.name("number")?.as_str();
    text.parse().ok().filter(|number: &Number| !number.is_f64() || text.contains(['.', 'e', 'E']))
}

fn big(number: &Number) -> Option<i128> {
    number
        .as_i128()
        .or(number.as_f64().map(|float| float as i128))
        .filter(|exact| exact.unsigned_abs() >= FIRST_BIG as u128)
}

fn swap_numbers(value: &mut Value, swaps: &BTreeMap<i128, Number>) {
    match value {
        Value::Number(number) => {
            if let Some(other) = big(number).and_then(|exact| swaps.get(&exact)) {
                *number = other.clone();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| swap_numbers(item, swaps)),
        Value::Object(fields) => fields.values_mut().for_each(|field| swap_numbers(field, swaps)),
        _ => {}
    }
}
