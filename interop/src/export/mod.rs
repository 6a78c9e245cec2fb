//! `export`: validated plans as Arazzo, as Hurl files, or as a script of curl commands.

mod arazzo;
mod case;
mod credentials;
mod curl;
mod flow;
mod holes;
mod hurl;
mod paths;
mod request;
mod sources;
mod values;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillflow_project::{Project, ProjectError};
use skillflow_report::inert;
use skillflow_validator::ValidPlan;

use self::sources::Sources;
use self::values::Secrets;
use crate::files::{NewFile, write_all};
use crate::names::{Namer, file_stem, identifier};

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

/// What the export of one case lacks.
#[derive(Default)]
struct Losses {
    checks: Vec<String>,
    notes: Vec<String>,
}

impl Losses {
    fn check(&mut self, what: &str, why: &str) {
        let line = format!("{what}, because {why}");
        self.checks.extend((!self.checks.contains(&line)).then_some(line));
    }

    fn note(&mut self, note: String) {
        self.notes.push(note);
    }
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
    let is_a_folder = output.is_some_and(|path| {
        path.is_dir()
            || path.extension().is_none() && cases.len() > 1
            || path.as_os_str().as_encoded_bytes().ends_with(b"/")
    });
    let document = output.map_or("plans.arazzo.yaml".into(), |path| {
        if is_a_folder { path.join("plans.arazzo.yaml") } else { path.to_owned() }
    });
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
        let masked = |mut text: String| {
            plan.masker.mask_text(&mut text);
            text
        };
        match content {
            Ok(content) => {
                let lost = Vec::from_iter(losses.checks.into_iter().map(masked));
                written.push(Written { stem, content: with_losses(content, &plan.name, &lost) });
                exported.left_out.extend(lost.iter().map(|check| format!("{}: {check}", plan.name)));
                exported.notes.extend(losses.notes);
            }
            Err(fault) => exported.left_out.push(masked(format!("{}: the whole case, because {fault}", plan.name))),
        }
    }
    exported.cases = written.len();
    let text_of = |cases: &[Written]| {
        let start = if format == Format::Curl {
            format!("#!/usr/bin/env bash\n# It needs curl 7.83 and jq 1.6, or later.\n{}\n", curl::PRELUDE)
        } else {
            String::new()
        };
        start + &Vec::from_iter(cases.iter().filter_map(|own| own.content.as_str())).join("\n")
    };
    let mut files = match (format, output.filter(|_| is_a_folder)) {
        _ if written.is_empty() => return Ok(exported),
        (Format::Arazzo, _) => arazzo_files(&document, written, sources)?,
        (_, Some(folder)) => {
            let extension = if format == Format::Hurl { "hurl" } else { "sh" };
            written
                .chunks(1)
                .map(|one| NewFile::new(folder.join(format!("{}.{extension}", one[0].stem)), text_of(one)))
                .collect()
        }
        (_, None) => vec![NewFile::new(document, text_of(&written))],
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

/// The export says itself what it lacks.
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
