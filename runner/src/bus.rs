//! The data bus: what references read.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_validator::Scope;

/// The part of what every part reads: `vars`, `run` and `matrix`.
pub(crate) const SHARED: usize = usize::MAX;

/// Values by their part of the plan and their name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bus {
    values: Vec<(usize, String, Value)>,
    /// The part of each round, with the part around its group, whose names the round also reads.
    #[serde(default)]
    outer_parts: Vec<(usize, usize)>,
}

/// The bus as one part sees it, and one item of a `for_each`.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    bus: &'a Bus,
    part: usize,
    item: Option<&'a Value>,
}

impl Bus {
    pub fn publish(&mut self, part: usize, name: &str, value: Value) {
        self.values.retain(|(own_part, own_name, _)| (*own_part, own_name.as_str()) != (part, name));
        self.values.push((part, name.to_owned(), value));
    }

    pub fn nest(&mut self, round: usize, outer: usize) {
        self.outer_parts.push((round, outer));
    }

    fn find(&self, part: usize, name: &str) -> Option<&Value> {
        let is_meant = |(own_part, own, _): &&(usize, String, Value)| [part, SHARED].contains(own_part) && own == name;
        let outside = || self.find(self.outer_parts.iter().find(|(round, _)| *round == part)?.1, name);
        self.values.iter().find(is_meant).map(|(.., value)| value).or_else(outside)
    }

    pub fn view(&self, part: usize) -> View<'_> {
        View { bus: self, part, item: None }
    }
}

impl<'a> View<'a> {
    pub fn with_item(self, item: Option<&'a Value>) -> Self {
        Self { item, ..self }
    }
}

impl Scope for View<'_> {
    fn get(&self, name: &str) -> Result<&Value, String> {
        let value = self.item.filter(|_| name == "item").or_else(|| self.bus.find(self.part, name));
        value.ok_or_else(|| format!("`{name}` has no value, because its step was skipped"))
    }
}
