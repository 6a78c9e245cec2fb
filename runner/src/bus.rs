//! The data bus: what references read.

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use skillflow_registry::{SharedValue, Spellings};
use skillflow_validator::{Scope, Template};

/// The part of what every part reads: `vars`, `run` and `matrix`.
pub(crate) const SHARED: usize = usize::MAX;

/// Values by their part of the plan and their name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bus {
    values: Vec<(usize, String, SharedValue)>,
    /// The part of each round, with the part around its group, whose names the round also reads.
    #[serde(default)]
    outer_parts: Vec<(usize, usize)>,
    /// How the responses so far, and the plan, write their numbers.
    pub spellings_of_replies: Spellings,
    pub spellings_of_plan: Spellings,
}

/// The bus as one part sees it, and one item of a `for_each`.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    bus: &'a Bus,
    part: usize,
    item: Option<&'a Value>,
}

impl Bus {
    pub fn publish(&mut self, part: usize, name: &str, value: impl Into<SharedValue>) {
        self.values.retain(|(own_part, own_name, _)| (*own_part, own_name.as_str()) != (part, name));
        self.values.push((part, name.to_owned(), value.into()));
    }

    pub fn nest(&mut self, round: usize, outer: usize) {
        self.outer_parts.push((round, outer));
    }

    fn find(&self, part: usize, name: &str) -> Option<&Value> {
        let is_meant =
            |(own_part, own, _): &&(usize, String, SharedValue)| [part, SHARED].contains(own_part) && own == name;
        let outside = || self.find(self.outer_parts.iter().find(|(round, _)| *round == part)?.1, name);
        self.values.iter().find(is_meant).map(|(.., value)| &**value).or_else(outside)
    }

    pub fn view(&self, part: usize) -> View<'_> {
        View { bus: self, part, item: None }
    }
}

impl<'a> View<'a> {
    pub fn with_item(self, item: Option<&'a Value>) -> Self {
        Self { item, ..self }
    }

    pub fn has_spellings(&self) -> bool {
        !self.bus.spellings_of_replies.is_empty() || !self.bus.spellings_of_plan.is_empty()
    }

    pub fn spellings_of_replies(&self) -> &Spellings {
        &self.bus.spellings_of_replies
    }

    pub fn as_the_plan_writes(&self, value: &Value) -> String {
        self.bus.spellings_of_plan.restore(&value.to_string()).into_owned()
    }

    /// How to write the numbers of a call, so that each goes on as it came. `values` are what the `inputs` resolved to.
    pub fn spellings_for(&self, inputs: &[(String, Template)], values: &Value) -> Result<Spellings, String> {
        let parts = inputs.iter().flat_map(|(_, input)| input.computed_parts());
        let referenced = parts.filter_map(|part| part.resolve(self).ok()).collect();
        let mut spellings = self.bus.spellings_of_replies.within(&referenced);
        spellings.merge(&self.bus.spellings_of_plan.within(values));
        refuse_clash(spellings.within(values))
    }
}

impl Scope for View<'_> {
    fn get(&self, name: &str) -> Result<&Value, String> {
        let value = match self.item {
            Some(item) if name == "item" => Some(item),
            _ => self.bus.find(self.part, name),
        };
        value.ok_or_else(|| format!("`{name}` has no value, because its step was skipped"))
    }

    fn spell(&self, number: &Number) -> Result<String, String> {
        let of_replies = refuse_clash(self.bus.spellings_of_replies.within(&number.clone().into()))?;
        let known = of_replies.of_number(number).or(self.bus.spellings_of_plan.of_number(number));
        Ok(known.map_or_else(|| number.to_string(), str::to_owned))
    }
}

fn refuse_clash(spellings: Spellings) -> Result<Spellings, String> {
    match spellings.clash() {
        Some([one, other]) => {
            Err(format!("{one} and {other} have too many digits to be told apart, so neither is sent on"))
        }
        None => Ok(spellings),
    }
}
