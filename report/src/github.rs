//! GitHub Actions' workflow commands, which put each failure on its line in a pull request.

use skillflow_runner::{CaseRecord, Outcome};
use skillflow_validator::Invalid;

use crate::events::story;
use crate::text::{inert, unstyled};

/// GitHub shows ten of each level for a step.
const KEPT: usize = 10;
const MESSAGE_CHARS: usize = 4_000;

pub struct Annotations {
    token: String,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Annotations {
    /// `token` must be one that no server or plan can guess.
    pub fn new(token: String) -> Self {
        Self { token, errors: Vec::new(), warnings: Vec::new() }
    }

    /// From here to [`finish`](Self::finish), the log takes nothing that is printed for a command.
    pub fn start(&self) -> String {
        format!("::stop-commands::{}\n", self.token)
    }

    pub fn add(&mut self, record: &CaseRecord) {
        let Some((failed, events)) = record.attempts().filter(|(report, _)| report.outcome != Outcome::Passed).last()
        else {
            return;
        };
        let (level, kept, flaky) =
            if record.passed() { ("warning", &mut self.warnings, "Flaky: ") } else { ("error", &mut self.errors, "") };
        if kept.len() < KEPT {
            let message =
                format!("{}\n\n{}", inert(failed.cause.as_deref().unwrap_or_default()), unstyled(&story(events)));
            kept.push(command(
                level,
                &record.id.file,
                failed.line.unwrap_or(1),
                &format!("{flaky}{}", record.id.name),
                message.trim_end(),
            ));
        }
    }

    pub fn add_invalid(&mut self, invalid: &Invalid) {
        for one in invalid.diagnostics.iter().take(KEPT - self.errors.len()) {
            let message = format!("{}\n{}", inert(&one.message), inert(&one.help));
            self.errors.push(command("error", &one.file, one.line, &one.code.to_string(), &message));
        }
    }

    pub fn finish(&self) -> String {
        format!("::{}::\n{}{}", self.token, self.errors.concat(), self.warnings.concat())
    }
}

fn command(level: &str, file: &str, line: usize, title: &str, message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let file = within_workspace(file).unwrap_or(file.to_owned());
    let [file, title] =
        [file.trim_start_matches("./"), title].map(|text| data(&inert(text)).replace(':', "%3A").replace(',', "%2C"));
    let message = data(&message.chars().take(MESSAGE_CHARS).collect::<String>());
    format!("::{level} file={file},line={line},title={title}::{message}\n")
}

/// GitHub looks for a file from the repository's root, wherever the job runs.
fn within_workspace(file: &str) -> Option<String> {
    let [file, root] = [file.into(), std::env::var_os("GITHUB_WORKSPACE")?].map(std::fs::canonicalize);
    Some(file.ok()?.strip_prefix(root.ok()?).ok()?.to_str()?.replace('\\', "/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_or_a_message_cannot_start_another_command() {
        let line = super::command("error", "./no/such.json", 3, "a, b: 5%", "one\n::stop");
        assert_eq!(line, "::error file=no/such.json,line=3,title=a%2C b%3A 5%25::one%0A::stop\n");
    }
}
