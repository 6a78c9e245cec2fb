//! The files that `eval` reads.

use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use skillflow_project::{Project, ProjectError, read_text};
use skillflow_registry::{Catalogue, nearest};

use super::outline::Expect;
use crate::SENTENCE_CHARS;

const FILE_BYTES: usize = 16 << 20;

/// One line of a file of intents.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Intent {
    pub id: Option<String>,
    pub intent: String,
    /// The same sentence with one wrong expectation, whose plan must fail.
    pub twin: Option<String>,
    /// A label. Only `vague` has a meaning, which is that of `ask`.
    kind: Option<String>,
    /// What a right plan does, for people.
    must: Option<String>,
    #[serde(default)]
    pub skills: Vec<String>,
    #[serde(default)]
    pub(super) inputs: Map<String, Value>,
    #[serde(default)]
    pub(super) expect: Vec<Expect>,
    pub(super) expect_error: Option<u16>,
    /// The sentence has no right plan until a person answers.
    #[serde(default)]
    ask: bool,
    /// Calls that are known to work. Nothing is scored by them.
    #[serde(default, rename = "gold")]
    _gold: Value,
}

impl Intent {
    pub(super) fn is_unplannable(&self) -> bool {
        self.ask || self.kind.as_deref() == Some("vague")
    }

    /// Whether only a run can tell a right plan from a wrong one. Beside a twin, `skills` is just one way to do it.
    pub fn is_judged_by_running(&self) -> bool {
        !self.is_unplannable() && (self.twin.is_some() || self.must.is_some() || self.skills.is_empty())
    }

    /// A skill that the project lacks would make every draft wrong, so it is refused.
    fn read(line: &str, catalogue: &Catalogue) -> Result<Self, String> {
        let intent: Self = serde_json::from_str(line)
            .map_err(|error| format!("{}; each line is one JSON object", error.to_string().replace(" line 1", "")))?;
        let has_an_answer = !intent.skills.is_empty() || intent.twin.is_some();
        let fits = |sentence: &String| (1..=SENTENCE_CHARS).contains(&sentence.trim().chars().count());
        if let Some(name) = intent.skills.iter().find(|name| catalogue.spec(name).is_none()) {
            let near = nearest(name, catalogue.specs().map(|spec| spec.name.as_str()));
            Err(format!(
                "there is no skill `{name}`{}",
                near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
            ))
        } else if has_an_answer == intent.is_unplannable() && (has_an_answer || intent.must.is_none()) {
            Err("give it either `skills`, a `twin` or \"ask\": true".into())
        } else if !fits(&intent.intent) || !intent.twin.iter().all(fits) {
            Err("its `intent` or its `twin` is empty or too long".into())
        } else {
            Ok(intent)
        }
    }
}

/// One on each line that is not blank.
pub fn read_intents(project: &Project, path: &Path) -> Result<Vec<Intent>, ProjectError> {
    let unfit = |cause: String| ProjectError::Read { path: path.to_owned(), cause: io::Error::other(cause) };
    let (text, catalogue) = (read_text(path, FILE_BYTES)?, &project.validator().catalogue);
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let intents: Vec<_> = lines
        .map(|(number, line): (usize, _)| {
            Intent::read(line, catalogue).map_err(|fault| unfit(format!("line {number}: {fault}")))
        })
        .collect::<Result<_, _>>()?;
    if intents.is_empty() { Err(unfit("it holds no intents".into())) } else { Ok(intents) }
}
