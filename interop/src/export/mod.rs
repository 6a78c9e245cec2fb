//! `export`: validated plans as Arazzo, as Hurl files, or as a script of curl commands.

mod arazzo;
mod case;
mod credentials;
mod curl;
mod flow;
mod holes;
mod hurl;
mod losses;
mod paths;
mod request;
mod sources;
mod values;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillflow_project::{Project, ProjectError};
use skillflow_report::inert;
use skillflow_validator::ValidPlan;

use self::losses::Losses;
use self::sources::Sources;
use self::values::Secrets;
use crate::files::{NewFile, write_all};
use crate::names::{Namer, file_stem, identifier};

/// The name of an Arazzo document for which the user gave no file name.
const ARAZZO_FILE: &str = "plans.arazzo.yaml";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Arazzo,
    Hurl,
    Curl,
}

#[derive(Default)]
pub struct Exported {
    /// The export itself, if it was given no file.
    pub text: Option<String>,
    pub files: Vec<PathBuf>,
    pub cases: usize,
    /// Each names a check or a whole case that the export lacks.
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
}

/// One case in the format.
struct Written {
    stem: String,
    /// The text, or for Arazzo the workflow.
    content: Value,
}

fn comments(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("# {}\n", inert(&line).replace(['\n', '\r'], " "))).collect()
}

pub async fn export(
    project: &Project,
    cases: &[ValidPlan],
    format: Format,
    output: Option<&Path>,
    overwrite: bool,
) -> Result<Exported, ProjectError> {
    let folder = output.filter(|path| names_a_folder(path, cases.len()));
    let document = match (folder, output) {
        (Some(folder), _) => folder.join(ARAZZO_FILE),
        (None, Some(file)) => file.to_owned(),
        (None, None) => ARAZZO_FILE.into(),
    };
    let (settings, secrets, mut exported) = (project.written_settings(), Secrets::of(project), Exported::default());
    let (mut sources, mut written) = (Sources::new(project, &settings, &document), Vec::new());
    let (mut stems, mut ids) = (Namer::default(), Namer::default());
    for plan in cases {
        let (mut losses, stem) = (Losses::default(), stems.take(&file_stem(&plan.name)));
        let flow = match (&plan.skip, plan.pending_review) {
            (Some(_), _) => {
                exported.notes.push(format!("{} is skipped, so it was not exported.", plan.name));
                continue;
            }
            (_, true) => Err("it is pending review, and would run there with no review".into()),
            _ => case::flow(plan, project, &settings, &secrets, &mut losses).await,
        };
        let content = flow.and_then(|flow| match format {
            Format::Arazzo => {
                arazzo::workflow(&ids.take(&identifier(&stem, "workflow")), &flow, &mut sources, &mut losses)
            }
            Format::Hurl => hurl::write(&flow, &mut losses).map(Value::from),
            Format::Curl => curl::write(&flow, &mut losses).map(Value::from),
        });
        written.extend(exported.account_for(plan, content, losses).map(|content| Written { stem, content }));
    }
    exported.cases = written.len();
    if written.is_empty() {
        return Ok(exported);
    }
    let mut files = match (format, folder) {
        (Format::Arazzo, _) => arazzo_files(&document, written, sources)?,
        (_, Some(folder)) => file_for_each(folder, format, &written),
        (_, None) => vec![NewFile::new(document, text_of(format, &written))],
    };
    if output.is_none() {
        exported.text = Some(files.remove(0).content);
        let unwritten = files
            .drain(..)
            .map(|own| format!("The document refers to {}, which is only written with -o.", own.path.display()));
        exported.notes.extend(unwritten);
    }
    write_all(&files, overwrite)?;
    exported.files = files.into_iter().map(|own| own.path).collect();
    Ok(exported)
}

impl Exported {
    /// Notes what the export of one case lacks. Gives the content to write, unless the whole case is left out.
    fn account_for(&mut self, plan: &ValidPlan, content: Result<Value, String>, losses: Losses) -> Option<Value> {
        let masked = |mut text: String| {
            plan.masker.mask_text(&mut text);
            text
        };
        match content {
            Ok(content) => {
                let lost = Vec::from_iter(losses.checks.into_iter().map(masked));
                self.left_out.extend(lost.iter().map(|check| format!("{}: {check}", plan.name)));
                self.notes.extend(losses.notes);
                Some(with_losses(content, &plan.name, &lost))
            }
            Err(fault) => {
                self.left_out.push(masked(format!("{}: the whole case, because {fault}", plan.name)));
                None
            }
        }
    }
}

/// Whether the output path means a folder, which need not exist yet.
fn names_a_folder(path: &Path, cases: usize) -> bool {
    path.is_dir() || path.extension().is_none() && cases > 1 || path.as_os_str().as_encoded_bytes().ends_with(b"/")
}

/// The text of one Hurl file or one script that holds these cases.
fn text_of(format: Format, cases: &[Written]) -> String {
    let start = if format == Format::Curl {
        format!("#!/usr/bin/env bash\n# It needs curl 7.83 and jq 1.6, or later.\n{}\n", curl::PRELUDE)
    } else {
        String::new()
    };
    start + &Vec::from_iter(cases.iter().filter_map(|own| own.content.as_str())).join("\n")
}

fn file_for_each(folder: &Path, format: Format, cases: &[Written]) -> Vec<NewFile> {
    let extension = if format == Format::Hurl { "hurl" } else { "sh" };
    let file = |case: &Written| {
        NewFile::new(folder.join(format!("{}.{extension}", case.stem)), text_of(format, std::slice::from_ref(case)))
    };
    cases.iter().map(file).collect()
}

/// Writes the lost checks into the export itself, so that whoever runs it knows what it does not check.
fn with_losses(content: Value, name: &str, lost: &[String]) -> Value {
    let lost = lost.iter().map(|check| format!("NOT CHECKED HERE: {check}"));
    match content {
        Value::String(text) => (comments([name.to_owned()].into_iter().chain(lost)) + &text).into(),
        Value::Object(mut workflow) if lost.len() > 0 => {
            workflow.shift_insert(2, "description".into(), Vec::from_iter(lost).join("\n").into());
            workflow.into()
        }
        workflow => workflow,
    }
}

fn arazzo_files(path: &Path, workflows: Vec<Written>, sources: Sources) -> Result<Vec<NewFile>, ProjectError> {
    let document = json!({
        "arazzo": "1.0.1",
        "info": {"title": "Plans from skillflow", "version": "1.0.0"},
        "sourceDescriptions": sources.descriptions(),
        "workflows": Vec::from_iter(workflows.into_iter().map(|own| own.content)),
    });
    let text = match path.extension().is_some_and(|own| own == "json") {
        true => format!("{document:#}\n"),
        false => serde_saphyr::to_string(&document)
            .map_err(|error| ProjectError::Usage(format!("the document cannot be written as YAML: {error}")))?,
    };
    let made = sources.made.into_iter().map(|(path, own)| NewFile::new(path, format!("{own:#}\n")));
    Ok([NewFile::new(path.to_owned(), text)].into_iter().chain(made).collect())
}
