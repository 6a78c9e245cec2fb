//! A plan's `matrix`: its axes, and the combinations of their values that are cases.

mod pairwise;
pub(crate) mod rows;

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use skillflow_registry::Masker;

use crate::diagnostic::{Findings, Place, suggest};
use crate::value::template::is_name;
use crate::{Code, limits, missing_from, plain};

const EXCLUDE: &str = "exclude";
const LABEL_CHARS: usize = 40;

/// Which combinations of a matrix become cases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sampling {
    #[default]
    All,
    Pairwise,
}

pub(crate) struct Axis<'a> {
    pub name: &'a str,
    pub values: &'a [Value],
    /// A file's text is never a reference, and takes the type that its place wants.
    pub is_from_file: bool,
    /// Whether the values, or their first fields, are short and tell the values apart.
    has_labels: bool,
}

/// One item of `exclude`. For each axis that it names, it has the axis's position and a flag for each value that it matches.
type Exclusion = Vec<(usize, Vec<bool>)>;

/// A plan's matrix. If it has no axes, it has one case.
#[derive(Default)]
pub(crate) struct Matrix<'a> {
    pub axes: Vec<Axis<'a>>,
    exclusions: Vec<Exclusion>,
}

/// The position of each axis's value.
pub(crate) struct Combination {
    pub picks: Vec<usize>,
    /// Otherwise it is only checked.
    pub runs: bool,
}

pub(crate) fn place() -> Place {
    Place::default().join("matrix")
}

impl<'a> Matrix<'a> {
    pub fn read(written: &'a Value, rows: &'a HashMap<String, rows::Rows>, findings: &mut Findings) -> Option<Self> {
        let (mut matrix, found_before) = (Self::default(), findings.0.len());
        if written.is_null() {
            return Some(matrix);
        }
        for (name, values) in written.as_object().into_iter().flatten().filter(|(name, _)| *name != EXCLUDE) {
            match Axis::read(name, values, rows) {
                Ok(axis) => matrix.axes.push(axis),
                Err((code, message, help)) => findings.add(code, &place().key(name), message, help),
            }
        }
        if matrix.axes.len() > limits::AXES {
            let message = format!("the matrix has more axes than the limit of {}", limits::AXES);
            findings.add(Code::OverLimit, &place(), message, "split it into several plans");
        } else if findings.0.len() == found_before && matrix.axes.is_empty() {
            findings.add(Code::NoCase, &place(), "the matrix has no axis", r#"write {"name": ["value", …]}"#);
        } else if findings.0.len() == found_before {
            matrix.read_exclusions(&written[EXCLUDE], findings);
        }
        (findings.0.len() == found_before).then_some(matrix)
    }

    fn read_exclusions(&mut self, written: &Value, findings: &mut Findings) {
        let place = place().join(EXCLUDE);
        let is_well_formed =
            |items: &&Vec<Value>| items.len() <= limits::EXCLUSIONS && items.iter().all(Value::is_object);
        let Some(items) = written.as_array().filter(is_well_formed) else {
            if !written.is_null() {
                let message = format!("`exclude` is a list of at most {} objects", limits::EXCLUSIONS);
                findings.add(Code::BadValue, &place, message, r#"write [{"axis": "value", "other": "value"}]"#);
            }
            return;
        };
        for (at, item) in items.iter().filter_map(Value::as_object).enumerate() {
            let meant = item.iter().filter_map(|(name, value)| self.meant(name, value, &place.join(at), findings));
            let exclusion = meant.collect();
            self.exclusions.push(exclusion);
        }
    }

    /// An exclusion that is misspelt would exclude nothing.
    fn meant(&self, name: &str, wanted: &Value, place: &Place, findings: &mut Findings) -> Option<(usize, Vec<bool>)> {
        let Some(at) = self.axes.iter().position(|axis| axis.name == name) else {
            let names: Vec<_> = self.axes.iter().map(|axis| axis.name).collect();
            findings.add(
                Code::UnknownName,
                &place.key(name),
                format!("the matrix has no `{name}`"),
                suggest(name, &names),
            );
            return None;
        };
        let meant: Vec<_> = self.axes[at].values.iter().map(|value| missing_from(value, wanted).is_none()).collect();
        if !meant.contains(&true) {
            let help = "write it as the axis has it; of a row, some fields are enough, and a CSV's are text";
            findings.add(Code::BadValue, &place.join(name), format!("`{name}` has no such value"), help);
        }
        Some((at, meant))
    }

    /// Whether the values picked so far are excluded, whatever the others are.
    fn excludes(&self, picked: impl Fn(usize) -> Option<usize>) -> bool {
        let applies =
            |exclusion: &Exclusion| exclusion.iter().all(|(axis, meant)| picked(*axis).is_some_and(|at| meant[at]));
        self.exclusions.iter().any(applies)
    }

    /// The last axis changes fastest. `None` past the limit.
    fn product(&self) -> Option<Vec<Vec<usize>>> {
        let mut rows = vec![Vec::new()];
        for axis in &self.axes {
            let longer = rows.iter().flat_map(|row| (0..axis.values.len()).map(|at| [&row[..], &[at]].concat()));
            rows = longer.filter(|row| !self.excludes(|axis| row.get(axis).copied())).take(limits::CASES + 1).collect();
            if rows.len() > limits::CASES {
                return None;
            }
        }
        Some(rows)
    }

    /// Those that a sample leaves out are still checked, unless they are too many.
    pub fn combinations(&self, sampling: Sampling, findings: &mut Findings) -> Vec<Combination> {
        let all = self.product();
        let is_sampled = sampling == Sampling::Pairwise && self.axes.len() > 2;
        let Some(running) = (if is_sampled { pairwise::covering(self) } else { all.clone() }) else {
            let message = format!("the matrix has more cases than the limit of {}", limits::CASES);
            findings.add(Code::OverLimit, &place(), message, "split it into several plans, or try --pairwise");
            return Vec::new();
        };
        if running.is_empty() {
            findings.add(Code::NoCase, &place().key(EXCLUDE), "every case is excluded", "exclude fewer");
        }
        let combination = |picks| Combination { runs: running.binary_search(&picks).is_ok(), picks };
        all.unwrap_or_else(|| running.clone()).into_iter().map(combination).collect()
    }

    /// "pay=pay_card, user=#3". A value that is secret, long or like another goes by its position.
    pub fn label(&self, picks: &[usize], masker: &Masker) -> String {
        let label = |(axis, &at): (&Axis, &usize)| {
            let (field, text) = label(&axis.values[at]);
            let is_secret =
                || [axis.name, field].iter().any(|name| masker.is_secret_field(name)) || !masker.find(&text).is_empty();
            if axis.has_labels && !is_secret() {
                format!("{}={text}", axis.name)
            } else {
                format!("{}=#{}", axis.name, at + 1)
            }
        };
        self.axes.iter().zip(picks).map(label).collect::<Vec<_>>().join(", ")
    }
}

impl<'a> Axis<'a> {
    pub fn of_one(name: &'a str, value: &'a Value, is_from_file: bool) -> Self {
        Self { name, values: std::slice::from_ref(value), is_from_file, has_labels: false }
    }

    fn read(
        name: &'a str,
        written: &'a Value,
        rows: &'a HashMap<String, rows::Rows>,
    ) -> Result<Self, (Code, String, &'static str)> {
        let names_a_file = written.as_object().is_some_and(|keys| keys.len() == 1);
        let rows = if names_a_file { rows.get(name) } else { None };
        let values = rows.map(|rows| &rows.values).or(written.as_array()).ok_or_else(|| {
            (Code::BadValue, format!("`{name}` is no list of values"), r#"write ["a", "b"] or {"file": "rows.csv"}"#)
        })?;
        if !is_name(name) {
            return Err((Code::BadValue, format!("`{name}` cannot name an axis"), "use letters, digits and `_`"));
        }
        if values.is_empty() {
            let help = "give it one; a CSV file's first row only names the columns";
            return Err((Code::NoCase, format!("`{name}` has no value, so the plan has no case"), help));
        }
        let mut seen = HashSet::new();
        let is_telling = |text: String| {
            (1..=LABEL_CHARS).contains(&text.chars().count())
                && !text.contains(['{', '[', ',', '\n', '\r'])
                && seen.insert(text)
        };
        let has_labels = values.iter().map(|value| label(value).1).all(is_telling);
        Ok(Self { name, values, is_from_file: rows.is_some(), has_labels })
    }
}

/// A row goes by its first field, whose name is given too.
fn label(value: &Value) -> (&str, String) {
    let first = value.as_object().and_then(|fields| fields.iter().next());
    first.map_or_else(|| ("", plain(value)), |(name, field)| (name, plain(field)))
}
