//! A user's program as a model: the prompt goes to its standard input, and the reply is its standard output.

use std::collections::VecDeque;

use skillflow_connectors::Program;

use crate::chat::{Chat, Completion, End};
use crate::{Model, ModelError};

/// A failure quotes this many of the last lines of standard error, where a program usually says what went wrong.
const LOG_LINES: usize = 3;

pub(crate) async fn complete(program: &Program, model: &Model, chat: &Chat<'_>) -> Result<Completion, ModelError> {
    let mut log = VecDeque::new();
    let keep = |line: &str| {
        log.extend(Some(line.trim().to_owned()).filter(|line| !line.is_empty()));
        log.drain(..log.len().saturating_sub(LOG_LINES));
    };
    match model.in_turn(program.run(Vec::new(), as_text(chat), keep)).await? {
        Ok(printed) => Ok(Completion {
            text: String::from_utf8_lossy(&printed).into_owned(),
            end: End::Complete,
            tokens: [None; 2],
        }),
        Err(error) if log.is_empty() => Err(model.failure(error.to_string())),
        Err(error) => Err(model.failure(format!("{error}: {}", Vec::from(log).join(" ")))),
    }
}

/// A program remembers nothing, so a repair repeats the whole prompt.
fn as_text(chat: &Chat) -> String {
    let correction =
        chat.correction.as_ref().map(|last| format!("\nYou replied:\n{}\n\n{}\n", last.reply, last.complaint));
    format!("{}\n\n{}\n{}", chat.system, chat.user, correction.unwrap_or_default())
}
