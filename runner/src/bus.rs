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
        let is_meant = |(part, own, _): &&(usize, String, Value)| [self.part, SHARED].contains(part) && own == name;
        let value = self.item.filter(|_| name == "item").or_else(|| Some(&self.bus.values.iter().find(is_meant)?.2));
        value.ok_or_else(|| format!("`{name}` has no value, because its step was skipped"))
    }
}
