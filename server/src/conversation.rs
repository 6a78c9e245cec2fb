//! A conversation, as it is stored. Each entry holds the whole plan as it then was, so going back only drops entries.

use chrono::{SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillflow_plan::{Language, Line, Plan, ReadBack, document_text};
use skillflow_project::Project;

use crate::error::{Code, Result};
use crate::fields::Field;
use crate::limits;
use crate::vault::{Secrets, masked};

const NEW_ID_CHARS: usize = 12;
/// The fewest characters in an id that a caller chooses.
const SHORTEST_ID: usize = 8;
const TITLE_CHARS: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Conversation {
    pub id: String,
    /// Grows by one with each change. A change names the revision that it was made on.
    pub revision: u32,
    pub entries: Vec<Entry>,
    pub is_running: bool,
    /// The latest run of the plan as it now is.
    pub run: Option<String>,
    /// The path under `plans/` from which the plan was opened, or to which it was last saved.
    pub file: Option<String>,
    /// A hash of that file's text at the time.
    pub file_digest: String,
    /// Whether the plan is unchanged since.
    pub is_saved: bool,
    /// The digest of the plan that the file then had, by which an undo can find its way back to that plan.
    #[serde(default)]
    pub saved_plan: String,
    /// The written case that it plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<WrittenCase>,
    /// The text of the invalid file that it was opened from, with stand-ins for its secrets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invalid_text: Option<String>,
    /// Where the plan that an agent last replaced from this conversation is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced: Option<String>,
    /// Whether a plan of it was ever run or saved.
    pub is_used: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WrittenCase {
    pub id: String,
    /// The id and the title, with secrets masked.
    pub title: String,
    /// The name of the file that it is written in.
    pub sheet: String,
    /// The case's fingerprint when the conversation began.
    pub fingerprint: String,
    /// The name under `plans/` that its plan gets.
    pub file: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Planning,
    Asking,
    Ready,
    Running,
    /// No sentence of it could be read.
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub said: Said,
    pub by: Actor,
    pub at: String,
    /// The plan after this entry. An entry with neither a version nor an error is still being planned.
    pub version: Option<Version>,
    pub error: Option<String>,
}

/// What a person or an agent said. Any secrets in it have been replaced by stand-ins.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Said {
    Sentence {
        text: String,
    },
    FollowUp {
        text: String,
    },
    Answer {
        question: Value,
        text: String,
    },
    Edit {
        label: String,
        value: Value,
    },
    /// A whole plan, which leaves these questions unanswered.
    Json {
        unanswered: Vec<Value>,
    },
    Opened {
        file: String,
    },
    Approved,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Actor {
    pub name: String,
    pub is_person: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Version {
    /// It stays JSON, because a draft with gaps or with stand-ins for secrets need not have the shape of a `Plan`.
    pub plan: Option<Value>,
    pub questions: Vec<Value>,
    pub fields: Vec<Field>,
    /// The steps of its first case, with what each waits for; none while the plan is invalid.
    pub graph: Vec<Value>,
    pub cases: usize,
    /// The positions of the steps that no sentence asks for.
    pub added: Vec<usize>,
    pub planned_by: Option<Value>,
    pub usage: Option<Value>,
    /// What the planner says beside the plan, such as words that it left out and how a trial run went.
    #[serde(default)]
    pub remarks: Vec<String>,
    /// What the model has said so far, from which an answer goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Value>,
}

pub(crate) fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub(crate) fn new_id() -> String {
    std::iter::repeat_with(|| fastrand::digit(36)).take(NEW_ID_CHARS).collect()
}

/// The id that a caller chose, or a new one.
pub(crate) fn checked_id(id: Option<String>) -> Result<String> {
    let is_plain = |id: &String| {
        (SHORTEST_ID..=limits::NAME_CHARS).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let refusal = || {
        Code::BadRequest.because(format!("an `id` is {SHORTEST_ID} to {} letters, digits and `-`", limits::NAME_CHARS))
    };
    Some(id.unwrap_or_else(new_id)).filter(is_plain).ok_or_else(refusal)
}

/// A plan in words, in both languages.
pub(crate) fn in_words(plan: &Plan, project: &Project) -> Value {
    json!({"en": read_back(plan, project, Language::English), "zh": read_back(plan, project, Language::Chinese)})
}

fn read_back(plan: &Plan, project: &Project, language: Language) -> Vec<Line> {
    let lines = ReadBack::new(plan, &project.validator().catalogue, language).lines();
    lines.into_iter().map(|line| Line { text: masked(&line.text), ..line }).collect()
}

impl Entry {
    pub fn new(said: Said, by: Actor, version: Option<Version>) -> Self {
        Self { said, by, at: now(), version, error: None }
    }

    /// Whether later answers belong to it.
    pub fn is_reading(&self) -> bool {
        self.error.is_none() && matches!(self.said, Said::Sentence { .. } | Said::FollowUp { .. })
    }

    fn view(&self, is_replaced: bool) -> Value {
        let mut view = json!(self.said);
        view["replaced"] = is_replaced.into();
        if let Some(members) = view.as_object_mut() {
            members.entry("text").and_modify(|text| *text = masked(text.as_str().unwrap_or_default()).into());
        }
        (view["by"], view["at"], view["error"]) = (json!(self.by.name), json!(self.at), json!(self.error));
        view
    }
}

impl Version {
    /// Whether nothing but a person's review is wanting.
    pub fn is_whole(&self) -> bool {
        self.plan.is_some() && self.questions.iter().all(|question| question["kind"] == "review")
    }

    pub fn is_pending(&self) -> bool {
        self.outline().is_pending()
    }

    /// The plan in words, in the language of its sentence.
    pub fn read_back(&self, project: &Project) -> Vec<Line> {
        let plan = self.outline();
        read_back(&plan, project, Language::of(plan.intent.as_deref().unwrap_or_default()))
    }

    /// The plan, to look at. It is empty where there is none.
    pub fn outline(&self) -> Plan {
        self.plan.as_ref().map(Plan::salvage).unwrap_or_default()
    }
}

impl Conversation {
    pub fn state(&self) -> State {
        match self.version() {
            _ if self.is_running => State::Running,
            _ if self.entries.last().is_some_and(|last| last.version.is_none() && last.error.is_none()) => {
                State::Planning
            }
            None => State::Failed,
            Some(version) if version.questions.is_empty() => State::Ready,
            Some(_) => State::Asking,
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.state(), State::Planning | State::Running)
    }

    pub fn version(&self) -> Option<&Version> {
        self.entries.iter().rev().find_map(|entry| entry.version.as_ref())
    }

    pub fn plan(&self) -> Result<(&Version, &Value)> {
        let both = self.version().and_then(|version| Some((version, version.plan.as_ref()?)));
        both.ok_or_else(|| Code::WrongState.because("there is no plan yet; answer the questions, or send a sentence"))
    }

    /// Where the plan's relative paths start from.
    pub fn place(&self) -> &str {
        self.file.as_deref().unwrap_or("unsaved.json")
    }

    /// The text of its file, unless a later sentence has started another plan.
    pub fn original_text(&self, project: &Project) -> Option<String> {
        let text = project.original_text(self.file.as_ref()?)?;
        let starts_a_plan = |entry: &Entry| entry.version.is_some() && matches!(entry.said, Said::Sentence { .. });
        let Some(start) = self.entries.iter().rposition(starts_a_plan) else { return Some(text) };
        let intent = Plan::parse(&text).ok()?.intent?;
        let mut versions = self.entries[start..].iter().filter_map(|entry| entry.version.as_ref());
        versions.any(|version| version.outline().intent.as_ref() == Some(&intent)).then_some(text)
    }

    pub fn set_pending(&mut self) {
        let latest = self.entries.iter_mut().rev().find_map(|entry| entry.version.as_mut());
        latest.and_then(|version| version.plan.as_mut()).into_iter().for_each(|plan| plan["review"] = "pending".into());
    }

    pub fn keep_in(&mut self, file: &str, text: &str) {
        (self.file, self.file_digest, self.is_saved) = (Some(file.to_owned()), hex::encode(Sha256::digest(text)), true);
        self.saved_plan = self.plan_digest();
    }

    fn plan_digest(&self) -> String {
        hex::encode(Sha256::digest(json!(self.version().map(|version| &version.plan)).to_string()))
    }

    pub fn has_file_changed(&self, project: &Project) -> bool {
        let is_same = |text: String| hex::encode(Sha256::digest(text)) == self.file_digest;
        self.file.as_ref().is_some_and(|file| !project.saved_text(file).is_ok_and(is_same))
    }

    /// The plan has changed, so its run no longer speaks for it. Neither does its file, unless this is the plan that was saved.
    pub fn unsettle(&mut self) {
        (self.run, self.is_saved) = (None, self.saved_plan == self.plan_digest());
    }

    pub fn title(&self) -> String {
        let title = |entry: &Entry| match &entry.said {
            Said::Sentence { text, .. } => Some(masked(text)),
            Said::Opened { file } => Some(file.clone()),
            _ => None,
        };
        let name = || Some(masked(&self.version()?.outline().name?));
        let of_case = self.case.as_ref().map(|case| case.title.clone());
        let title = of_case
            .or_else(|| self.entries.iter().rev().find_map(title))
            .or_else(name)
            .unwrap_or_else(|| self.place().to_owned());
        title.chars().take(TITLE_CHARS).collect()
    }

    /// Whether it holds a plan that no person has approved, and that is in no file. A written case has its own row in the queue.
    pub fn awaits_review(&self) -> bool {
        let is_changed = self.entries.last().is_some_and(|last| !matches!(last.said, Said::Opened { .. }));
        !self.is_saved
            && is_changed
            && self.case.is_none()
            && self.version().is_some_and(|version| version.is_whole() && version.is_pending())
    }

    /// How the planner did, once a plan from a sentence was put to use.
    pub fn verdict(&self) -> Option<&'static str> {
        let (first, later) = self.entries.split_at(self.entries.iter().position(|entry| entry.version.is_some())? + 1);
        let is_rewritten = later.iter().any(|entry| matches!(entry.said, Said::Json { .. }));
        let is_changed = is_rewritten || self.version()?.fields.iter().any(Field::is_corrected);
        match first.last()?.said {
            Said::Sentence { .. } if !self.is_used => Some("unused"),
            Said::Sentence { .. } if is_changed || later.iter().any(Entry::is_reading) => Some("corrected"),
            Said::Sentence { .. } if later.iter().any(|entry| matches!(entry.said, Said::Answer { .. })) => {
                Some("confirmed")
            }
            Said::Sentence { .. } => Some("right_first_time"),
            _ => None,
        }
    }

    /// Whether the next reading came while this entry still had questions, so that the plan has nothing of it.
    fn is_replaced(&self, at: usize) -> bool {
        let next = self.entries[at + 1..].iter().position(Entry::is_reading);
        let until_next = next.map_or(&[][..], |next| &self.entries[at..=at + next]);
        !until_next.is_empty() && !until_next.iter().filter_map(|entry| entry.version.as_ref()).any(Version::is_whole)
    }

    /// The conversation in the form that `openapi.yaml` describes.
    pub fn view(&self, secrets: &Secrets, project: &Project) -> Value {
        let has_file_changed = self.has_file_changed(project);
        let mut view = json!({"id": self.id, "revision": self.revision, "state": self.state(), "title": self.title()});
        let version = Version { memory: None, ..self.version().cloned().unwrap_or_default() };
        let text = version.plan.as_ref().map(document_text).or(self.invalid_text.clone());
        let owner = if version.plan.is_some() { secrets.clone() } else { secrets.of_invalid_text() };
        let rest = json!({
            "entries": self.entries.iter().enumerate().map(|(at, entry)| entry.view(self.is_replaced(at))).collect::<Value>(),
            "forgotten_secrets": owner.forgotten(text.as_deref().unwrap_or_default()),
            "plan_text": text,
            "read_back": version.read_back(project),
            "in_words": in_words(&version.outline(), project),
            "case": self.case.as_ref().map(|case| json!({"id": case.id, "sheet": case.sheet, "file": case.file})),
            "run": self.run,
            "file": self.file,
            "saved": self.is_saved && !has_file_changed,
            "file_changed": has_file_changed,
        });
        for (key, value) in [json!(version), rest].iter().filter_map(Value::as_object).flatten() {
            view[key] = value.clone();
        }
        view
    }
}
