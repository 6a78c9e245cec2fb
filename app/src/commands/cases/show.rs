//! What `cases` prints. A sheet may hold passwords, so every line is masked.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillflow_cases::{Case, CaseFile, Imported, Standing, State, Verdict};
use skillflow_registry::Masker;
use skillflow_report::{self as report, inert};

use crate::arguments::Cases;
use crate::output;

pub(super) struct Screen {
    masker: Masker,
    is_json: bool,
}

impl Screen {
    pub fn new(masker: &Masker, arguments: &Cases) -> Self {
        Self { masker: masker.clone(), is_json: arguments.reports.json }
    }

    fn masked(&self, mut text: String) -> String {
        self.masker.mask_text(&mut text);
        text
    }

    fn line(&self, text: String) {
        if !self.is_json {
            output::out(&(inert(self.masked(text)) + "\n"));
        }
    }

    pub fn json(&self, mut value: Value) {
        if self.is_json {
            self.masker.mask(&mut value);
            output::json(format_args!("{value:#}"));
        }
    }

    pub fn reading(&self, files: &[CaseFile]) {
        for file in files {
            file.notes.iter().for_each(|note| output::err(&report::warning(self.masked(note.clone()))));
            file.problems.iter().for_each(|problem| output::err(&report::error(self.masked(problem.to_string()))));
        }
    }

    pub fn list(&self, cases: &[&Case]) {
        for case in cases {
            self.line(format!("{} {}  ({}, {})", case.id, case.title, case.file, case.place));
            case.parts().lines().for_each(|part| self.line(format!("    {part}")));
        }
    }

    pub fn heading(&self, case: &Case, place: &str) {
        self.line(format!("? {} {}  ({}, {place})", case.id, case.title, case.file));
    }

    pub fn case(&self, case: &Case, imported: &Imported) {
        let (id, plan) =
            (&case.id, imported.plan.as_ref().map_or("not saved".into(), |path| path.display().to_string()));
        let verdict = imported.trial.as_ref().map(|trial| trial.verdict);
        let mark = match imported.state {
            State::Unchanged if imported.is_pending => '?',
            State::Unchanged | State::Manual => return,
            State::Unusable => {
                return imported
                    .problem
                    .iter()
                    .for_each(|own| output::err(&report::error(self.masked(own.to_string()))));
            }
            State::Waiting => '?',
            State::Conflict | State::Edited => '!',
            _ if verdict.is_some_and(|verdict| verdict != Verdict::Passed) => '✗',
            _ => '✓',
        };
        let pending = if imported.is_pending { ", pending review" } else { "" };
        let saved = if imported.state == State::Waiting { String::new() } else { format!(" → {plan}{pending}") };
        self.line(format!("{mark} {id} {}{saved}", case.title));
        imported.assumes.iter().for_each(|fact| self.line(format!("    assumes: {fact}")));
        for asked in &imported.questions {
            let question = &asked.question;
            let quote = question.quote.iter().map(|quote| format!("\"{quote}\": ")).collect::<String>();
            let choices = if question.choices.is_empty() || asked.is_vague {
                String::new()
            } else {
                format!(" ({})", question.choices.join(", "))
            };
            self.line(format!("    {}: {quote}{}{choices}  [{id}:{}]", asked.place, question.text, question.id));
        }
        for (number, round) in (1..).zip(imported.trial.iter().flat_map(|trial| &trial.rounds)) {
            self.line(format!("    round {number}: {}, because {}", round.change, round.because));
        }
        for why in imported.trial.iter().flat_map(|trial| &trial.left_behind) {
            self.line(format!("    left behind: {why}"));
        }
        if let Some(cause) = imported.trial.as_ref().and_then(|trial| trial.cause.as_ref()) {
            let kind = match verdict {
                Some(Verdict::PossibleBug) => "possible bug",
                _ => "could not run",
            };
            self.line(format!("    {kind}: {cause}"));
        }
        imported.diff.iter().flat_map(|diff| diff.lines()).for_each(|line| self.line(format!("    {line}")));
        if matches!(imported.state, State::Conflict | State::Edited) {
            let changed = if imported.state == State::Conflict { "the case has changed, and " } else { "" };
            self.line(format!("    {changed}its plan was edited; choose with --keep {id} or --overwrite {id}"));
        }
    }

    pub fn summary(&self, imported: &[Imported], orphans: &[PathBuf], unread: usize) {
        let mut vague = imported
            .iter()
            .flat_map(|case| case.questions.iter().filter(|asked| asked.is_vague).map(move |asked| (case, asked)))
            .peekable();
        if vague.peek().is_some() {
            self.line(String::new());
            self.line("Expected results to sharpen, with a field and its value:".into());
        }
        for (case, asked) in vague {
            self.line(format!(
                "  {}  {}  \"{}\"",
                asked.place,
                case.id,
                asked.question.quote.as_deref().unwrap_or_default()
            ));
        }
        orphans.iter().for_each(|path| output::err(&report::warning(orphaned(path))));
        let mut counts = counts(imported);
        counts["unusable"] = (counts["unusable"].as_u64().unwrap_or_default() + unread as u64).into();
        let labels = [
            ("planned", "planned"),
            ("unchanged", "unchanged"),
            ("waiting", "waiting for answers"),
            ("edited", "edited"),
            ("manual", "manual"),
            ("unusable", "unusable"),
        ];
        let parts: Vec<_> = labels
            .iter()
            .filter(|(key, _)| counts[key] != 0 || *key == "planned")
            .map(|(key, label)| format!("{} {label}", counts[key]))
            .collect();
        self.line(String::new());
        self.line(format!(
            "{} {}: {}",
            imported.len() + unread,
            if imported.len() + unread == 1 { "case" } else { "cases" },
            parts.join(", ")
        ));
        if imported.iter().any(|case| case.trial.is_some()) {
            let [ran, passed, bugs] = ["ran", "passed", "possible_bugs"].map(|key| &counts["trial"][key]);
            let planned = &counts["planned"];
            self.line(format!("Trial: {planned} planned, {ran} ran, {passed} passed, {bugs} found a possible bug"));
        }
        if counts["waiting"] != 0 {
            self.line(
                "Sharpen the cases, or answer with --review, --answer CASE:ID=VALUE or the chat's review queue.".into(),
            );
        }
    }

    pub fn drift(&self, standings: &[(&Case, Standing)], orphans: &[PathBuf]) {
        for (case, standing) in standings {
            let how = match standing {
                Standing::InStep => continue,
                Standing::NoPlan => "it has no plan",
                Standing::CaseChanged => "it has changed since it was planned",
                Standing::PlanEdited => "its plan was edited",
                Standing::Both => "it has changed, and its plan was edited",
            };
            self.line(format!("✗ {} ({}, {}): {how}", case.id, case.file, case.place));
        }
        orphans.iter().for_each(|path| self.line(format!("✗ {}", orphaned(path))));
        let agreeing = standings.iter().filter(|(_, standing)| *standing == Standing::InStep).count();
        let fix = if agreeing < standings.len() { "; run the same command without --check" } else { "" };
        self.line(format!("{agreeing} of {} cases agree with their plans{fix}", standings.len()));
    }
}

fn orphaned(path: &std::path::Path) -> String {
    format!("the case of {} is gone; delete the plan, or remove its `case`", path.display())
}

pub(super) fn counts(imported: &[Imported]) -> Value {
    let states = |wanted: &[State]| imported.iter().filter(|case| wanted.contains(&case.state)).count();
    let verdicts = |wanted: &[Verdict]| {
        imported.iter().flat_map(|case| &case.trial).filter(|trial| wanted.contains(&trial.verdict)).count()
    };
    json!({
        "planned": states(&[State::Planned]),
        "unchanged": states(&[State::Unchanged, State::Kept]),
        "waiting": states(&[State::Waiting]),
        "edited": states(&[State::Edited, State::Conflict]),
        "manual": states(&[State::Manual]),
        "unusable": states(&[State::Unusable]),
        "trial": {
            "ran": verdicts(&[Verdict::Passed, Verdict::PossibleBug]),
            "passed": verdicts(&[Verdict::Passed]),
            "possible_bugs": verdicts(&[Verdict::PossibleBug]),
        },
    })
}
