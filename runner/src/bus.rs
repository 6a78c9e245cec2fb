//! The data bus: what references read.

use std::collections::HashMap;

use serde_json::Value;
use skillflow_validator::Scope;

#[derive(Default)]
pub(crate) struct Bus {
    values: HashMap<String, Value>,
}

impl Bus {
    pub fn publish(&mut self, name: &str, value: Value) {
        self.values.insert(name.to_owned(), value);
    }

    /// The bus as one item of a `for_each` sees it.
    pub fn with_item<'a>(&'a self, item: Option<&'a Value>) -> impl Scope + 'a {
        WithItem { bus: self, item }
    }
}

impl Scope for Bus {
    fn get(&self, name: &str) -> Result<&Value, String> {
        self.values.get(name).ok_or_else(|| format!("`{name}` has no value, because its step was skipped"))
    }
}

struct WithItem<'a> {
    bus: &'a Bus,
    item: Option<&'a Value>,
}

impl Scope for WithItem<'_> {
    fn get(&self, name: &str) -> Result<&Value, String> {
        self.item.filter(|_| name == "item").map_or_else(|| self.bus.get(name), Ok)
    }
}
