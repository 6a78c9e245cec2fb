//! A plan as the text of a file.

mod align;
mod edit;
mod layout;
#[cfg(test)]
mod tests;

use serde_json::Value;

use self::layout::{Layout, Spread};
use crate::Plan;

const BYTE_ORDER_MARK: char = '\u{feff}';

impl Plan {
    /// The text may start with a byte-order mark.
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK));
        Self::from_json(&document.map_err(|error| error.to_string())?)
    }

    /// The text of a new file.
    pub fn to_text(&self) -> String {
        document_text(&self.to_json())
    }

    /// The text of this plan as a changed version of the file `original`. Only what differs is written anew, so the
    /// rest keeps its bytes, even values that a `Plan` does not read. Where `original` is no plan, the text is new.
    pub fn to_text_like(&self, original: &str) -> String {
        // A key that is written twice can defeat an edit, and the file must hold this plan whatever its layout.
        let is_this_plan = |text: &String| Self::parse(text).is_ok_and(|plan| plan == *self);
        edit::edit(original, self).filter(is_this_plan).unwrap_or_else(|| self.to_text())
    }
}

/// Lays out a document as [`Plan::to_text`] does, even a draft that does not have the shape of a plan.
pub fn document_text(document: &Value) -> String {
    Layout::default().write(document, Spread::Lines { indent: "" }) + "\n"
}
