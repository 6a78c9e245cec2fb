//! One written case, whatever file it came from.

use std::fmt;

use serde::Serialize;
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Case {
    pub id: String,
    pub title: String,
    pub tags: Vec<String>,
    pub file: String,
    /// Where the case is in its file, such as `Orders, row 7` or `line 12`.
    pub place: String,
    /// A plain case has one variant. An outline has one for each row of its examples.
    #[serde(rename = "scenarios")]
    pub(crate) variants: Vec<Variant>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Variant {
    pub title: String,
    pub tags: Vec<String>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Line {
    pub section: Section,
    pub text: String,
    /// The cell or the line that the text comes from.
    pub place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Section {
    Precondition,
    Step,
    Data,
    Expected,
}

/// Something in a file that keeps a case, or the whole file, from being read.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub file: String,
    pub place: Option<String>,
    #[serde(rename = "case_id")]
    pub case: Option<String>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.iter().map(|place| format!(", {place}")).collect::<String>();
        let case = self.case.iter().map(|id| format!("{id}: ")).collect::<String>();
        write!(f, "{}{place}: {case}{}", self.file, self.message)
    }
}

impl Case {
    pub fn is_manual(&self) -> bool {
        is_manual(&self.tags)
    }

    /// The case's lines under their labels, as the planner gets them. For an outline, these are the lines of the first example.
    pub fn parts(&self) -> String {
        let text = self.variants.first().map(|variant| Variant { title: String::new(), ..variant.clone() }.text().0);
        text.unwrap_or_default()
    }

    /// The whole text of the case, or of each of an outline's examples.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.variants.iter().map(|variant| variant.text().0)
    }

    /// Changes with all that its plan is made from.
    pub fn fingerprint(&self) -> String {
        let texts: Vec<_> = self.texts().collect();
        fingerprint(&serde_json::json!([self.title, self.tags, texts]).to_string())
    }

    pub(crate) fn problem(&self, message: impl Into<String>) -> Problem {
        let case = Some(self.id.clone()).filter(|id| !id.is_empty());
        Problem { file: self.file.clone(), place: Some(self.place.clone()), case, message: message.into() }
    }
}

impl Variant {
    /// Adds each line of `text` that says something.
    pub fn add(&mut self, section: Section, text: &str, place: &str) {
        let lines = text.split(['\n', '\r']).map(tidy).filter(|line| !line.is_empty());
        self.lines.extend(lines.map(|text| Line { section, text, place: place.to_owned() }));
    }

    pub fn has(&self, section: Section) -> bool {
        self.lines.iter().any(|line| line.section == section)
    }

    /// As the planner reads it, and the place of each of its lines.
    pub fn text(&self) -> (String, Vec<Option<&str>>) {
        let mut lines: Vec<_> =
            (!self.title.is_empty()).then(|| (format!("Title: {}", self.title), None)).into_iter().collect();
        for (at, line) in self.lines.iter().enumerate() {
            // Data that is written beside one step is for that step first.
            let has_own_data = line.section == Section::Step
                && self.lines[at..]
                    .iter()
                    .find(|next| next.place != line.place)
                    .is_some_and(|next| next.section == Section::Data);
            let starts = at
                .checked_sub(1)
                .map(|before| &self.lines[before])
                .is_none_or(|before| before.section != line.section || has_own_data && before.place != line.place);
            let label = match line.section {
                Section::Precondition => "Preconditions:",
                Section::Step => "Steps:",
                Section::Data => "Test data:",
                Section::Expected => "Expected:",
            };
            lines.extend(starts.then(|| (label.to_owned(), None)));
            lines.push((line.text.clone(), Some(line.place.as_str())));
        }
        let (texts, places): (Vec<_>, _) = lines.into_iter().unzip();
        (texts.join("\n"), places)
    }
}

pub(crate) fn is_manual(tags: &[String]) -> bool {
    tags.iter().any(|tag| ["manual", "手工", "手动"].contains(&tag.to_lowercase().as_str()))
}

/// Puts the text on one line, with plain single spaces and no invisible characters.
pub(crate) fn tidy(text: &str) -> String {
    let visible = text.replace(['\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{feff}', '\u{ad}'], "");
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn fingerprint(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(steps: &str, place: &str) -> Case {
        let mut variant = Variant::default();
        variant.add(Section::Step, steps, place);
        Case { variants: vec![variant], place: place.into(), ..Case::default() }
    }

    #[test]
    fn only_the_words_of_a_case_change_its_fingerprint() {
        let fingerprint = case("Log in\nPay", "B2").fingerprint();
        assert_eq!(case(" Log\u{a0} in\r\n\r\nPay ", "B9").fingerprint(), fingerprint);
        assert_ne!(case("Log in\nCancel", "B2").fingerprint(), fingerprint);
    }
}
