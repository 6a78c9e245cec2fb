//! The files that `eval` reads.

use std::io;
use std::path::Path;

use skillflow_project::{Project, ProjectError, read_text};

use crate::Intent;

const FILE_BYTES: usize = 16 << 20;

/// One on each line that is not blank. A skill that the project lacks would make every draft wrong, so it is refused.
pub fn read_intents(project: &Project, path: &Path) -> Result<Vec<Intent>, ProjectError> {
    let unfit = |cause: String| ProjectError::Read { path: path.to_owned(), cause: io::Error::other(cause) };
    let text = read_text(path, FILE_BYTES)?;
    let catalogue = &project.validator().catalogue;
    let intent = |line: &str| {
        let intent: Intent = serde_json::from_str(line)
            .map_err(|error| format!("{}; each line is one JSON object", error.to_string().replace(" line 1", "")))?;
        match intent.skills.iter().find(|name| catalogue.spec(name).is_none()) {
            Some(name) => Err(format!(
                "there is no skill `{name}`{}",
                skillflow_registry::nearest(name, catalogue.specs().map(|spec| spec.name.as_str()))
                    .map(|near| format!("; did you mean `{near}`?"))
                    .unwrap_or_default()
            )),
            None if intent.skills.is_empty() != intent.ask => Err("give it either `skills` or \"ask\": true".into()),
            None if !(1..=crate::SENTENCE_CHARS).contains(&intent.intent.trim().chars().count()) => {
                Err("its `intent` is empty or too long".into())
            }
            None => Ok(intent),
        }
    };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let intents: Vec<_> = lines
        .map(|(number, line)| intent(line).map_err(|fault: String| unfit(format!("line {number}: {fault}"))))
        .collect::<Result<_, _>>()?;
    if intents.is_empty() { Err(unfit("it holds no intents".into())) } else { Ok(intents) }
}
