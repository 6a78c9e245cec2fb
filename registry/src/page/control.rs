use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Wording;

const OTHERS_KEPT: usize = 200;
/// A name that gains or loses one of these does something else.
const CONTRARY: &str = "cancel|delete|remove|discard|reset|clear|back|skip|later|not|no|don't|never|without|out|undo|all|draft|\
    close|stop|disable|reject|decline|pay|buy|purchase|publish|取消|删除|不|退出|返回|跳过|关闭|拒绝|支付|购买|发布";

/// Something on a page that a step can act on or read, as the accessibility tree has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Control {
    pub role: String,
    pub name: String,
    /// The name, the first text or the role of the row, item, form or region that it is in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub within: String,
    /// Controls of one form share its number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<usize>,
    /// Where a link leads, if that is on the service.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub link: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// What else testers call it. This and the rest are written by hand.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The correct value of a field, as a plan writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// Whether a field takes each value only once.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unique: bool,
}

/// How a step names an element. What is empty is not asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Locator {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub test_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub within: String,
}

/// What an adapter looks for where `from` finds nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retarget {
    pub from: Locator,
    pub to: Locator,
}

/// What a step found when it looked for its element.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    /// The path of the page.
    pub path: String,
    pub locator: Locator,
    pub matches: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapted: Option<Retarget>,
    /// The controls before and after the one match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub neighbours: Option<[String; 2]>,
    /// The page's other controls that it could be taken for. Only the project's history keeps them.
    #[serde(skip)]
    pub others: BTreeSet<String>,
}

impl Control {
    pub fn locator(&self) -> Locator {
        let [role, name, within] = [&self.role, &self.name, &self.within].map(String::clone);
        Locator { role, name, within, ..Locator::default() }
    }

    /// Whether its name says that it does something else than a control called `name`.
    pub fn is_contrary_to(&self, name: &str) -> bool {
        let has =
            |text: &str, word: &str| if word.is_ascii() { Wording::of(word).is_in(text) } else { text.contains(word) };
        CONTRARY.split('|').any(|word| has(&self.name, word) != has(name, word))
    }

    /// Whether its name is what a page shows when it fails to find a text: a bug, and no new name.
    pub fn has_a_broken_name(&self) -> bool {
        let is_a_key =
            !self.name.contains(' ') && self.name.is_ascii() && self.name.trim_matches('.').contains(['.', '_']);
        is_a_key
            || ["{", "[object", "%s"].iter().any(|mark| self.name.contains(mark))
            || self.name.split(' ').any(|word| ["undefined", "null", "NaN"].contains(&word))
    }

    /// The fewest words that tell it from the rest of `all`, if any do.
    pub fn shortest_locator(&self, all: &[Self]) -> Option<Locator> {
        let both = [Locator { within: String::new(), ..self.locator() }, self.locator()];
        both.into_iter().find(|locator| all.iter().filter(|other| locator.fits(other)).count() == 1)
    }

    /// The role and name of the controls before and after the control at `at`. A text is empty at either end of the page.
    pub fn neighbours(all: &[Self], at: usize) -> [String; 2] {
        let named = |other: &Self| Locator { within: String::new(), ..other.locator() }.to_string();
        [at.wrapping_sub(1), at + 1].map(|other| all.get(other).map(named).unwrap_or_default())
    }
}

impl Locator {
    /// Whether it names no element, and so the whole page.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the control matches, judging only by its role, its name and its place.
    pub fn fits(&self, control: &Control) -> bool {
        let fits = |own: &str, other: &str| own.is_empty() || Wording::of(own).is(other);
        self.text.is_empty()
            && self.test_id.is_empty()
            && fits(&self.role, &control.role)
            && fits(&self.name, &control.name)
            && fits(&self.within, &control.within)
    }

    pub fn texts(&mut self) -> [&mut String; 4] {
        [&mut self.name, &mut self.text, &mut self.test_id, &mut self.within]
    }
}

impl Sighting {
    /// Notes what stands around the control at `at`.
    pub fn among(self, all: &[Control], at: usize) -> Self {
        let is_alike = |other: &&Control| other.role == all[at].role || Wording::of(&other.name).is(&all[at].name);
        let others = all[..at].iter().rev().chain(&all[at + 1..]).filter(is_alike).take(OTHERS_KEPT);
        let others = others.map(|other| other.locator().to_string()).collect();
        Self { neighbours: Some(Control::neighbours(all, at)), others, ..self }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.role.is_empty() { "element" } else { &self.role })?;
        let parts =
            [("", &self.name), ("showing ", &self.text), ("of test id ", &self.test_id), ("within ", &self.within)];
        parts.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(lead, text)| write!(f, " {lead}\"{text}\""))
    }
}
