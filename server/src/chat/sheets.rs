//! The files of written cases: uploading one, importing it, and giving it back with its results.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillflow_cases::{Choices, Importer, Ledger, ReadOptions, Reason, Results, Shelved, Status};
use skillflow_project::{KnownSheet, Lock, OutputFile, Project, ProjectError};
use skillflow_runner::Outcome;
use tokio_util::sync::CancellationToken;

use super::Chat;
use super::projects::Opened;
use super::work::{Work, lock};
use crate::error::{Code, Result};

/// The cases that are planned at once.
const JOBS: usize = 4;
const NAME_BYTES: usize = 200;

/// By the name of its file, the import that is under way or that last failed.
pub(super) type Imports = Mutex<HashMap<String, Import>>;

#[derive(Clone, Default, Serialize)]
pub(super) struct Import {
    done: usize,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Upload {
    name: String,
    encoding: Option<String>,
    /// One `FIELD=HEADING` on each line.
    #[serde(default)]
    columns: String,
    #[serde(default)]
    replace: bool,
}

/// Two imports at once would each find a case unplanned, and both save a plan for it.
pub(super) fn lock_imports(project: &Project) -> Result<Lock> {
    let busy = || Code::Busy.because("written cases are being imported; try again when that has ended");
    project.try_lock("import")?.ok_or_else(busy)
}

fn find(opened: &Opened, ledger: &Ledger, name: &str) -> Result<Shelved> {
    let sheet = opened.shelf.sheets(&opened.project, ledger).into_iter().find(|sheet| sheet.name == name);
    sheet.ok_or_else(|| {
        Code::NotFound.because("there is no such file of cases; upload it, or import it with `skillflow cases`")
    })
}

fn is_upload(project: &Project, sheet: &Shelved) -> bool {
    sheet.known.path.parent().and_then(|folder| folder.canonicalize().ok())
        == project.uploads_folder().canonicalize().ok()
}

fn under_plans(project: &Project, path: &Path) -> String {
    path.strip_prefix(project.plans_folder()).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

impl Chat {
    pub(crate) async fn sheets(&self) -> Result<Vec<Value>> {
        let imports = lock(&self.0.imports).clone();
        self.look(move |opened| {
            let ledger = Ledger::open(&opened.project)?;
            let sheets = opened.shelf.sheets(&opened.project, &ledger);
            Ok(sheets.iter().map(|sheet| summary(&opened.project, &ledger, sheet, imports.get(&sheet.name))).collect())
        })
        .await
    }

    /// Keeps the file, and starts to import it. A file with no case that can be read is refused, and replaces nothing.
    pub(crate) async fn upload(&self, upload: Upload, bytes: Vec<u8>) -> Result<Value> {
        self.0.projects.current().await?;
        let name = self.look(move |opened| keep_upload(opened, upload, &bytes)).await?;
        self.import(name).await
    }

    /// Returns as soon as the import has started. Its progress is in the list of sheets.
    pub(crate) async fn import(&self, name: String) -> Result<Value> {
        let (opened, wanted) = (self.0.projects.current().await?, name.clone());
        let prepare = move |opened: &Opened| {
            let (importing, ledger) = (lock_imports(&opened.project)?, Ledger::open(&opened.project)?);
            Ok((find(opened, &ledger, &wanted)?, ledger, importing))
        };
        let (sheet, ledger, importing) = self.look(prepare).await?;
        let (claim, chat) = (self.0.claims.take(&format!("sheet {name}"), Work::Reading(None))?, self.clone());
        lock(&self.0.imports).insert(name.clone(), Import::default());
        self.0.tasks.spawn_blocking(move || {
            let count = || lock(&chat.0.imports).get_mut(&sheet.name).into_iter().for_each(|import| import.done += 1);
            let work = import(&opened.project, &ledger, &sheet, &claim.cancelled, count);
            let result = tokio::runtime::Handle::current().block_on(work);
            // The list is locked first, so that the next import of this file cannot begin before this one's entry is gone.
            let mut imports = lock(&chat.0.imports);
            drop((claim, importing));
            match result {
                Ok(()) => drop(imports.remove(&sheet.name)),
                Err(refusal) => imports.entry(sheet.name).or_default().error = Some(refusal.message),
            }
        });
        Ok(json!({"name": name}))
    }

    /// Forgets a file and its waiting cases. An upload is deleted. The project's own files and all plans stay.
    pub(crate) async fn remove_sheet(&self, name: String) -> Result<()> {
        self.look(move |opened| {
            let (project, _importing) = (&opened.project, lock_imports(&opened.project)?);
            let mut files: Vec<_> = project
                .waiting_cases()
                .into_iter()
                .filter(|(_, case)| case.file == name)
                .map(|(path, _)| path)
                .collect();
            match find(opened, &Ledger::open(project)?, &name) {
                Ok(sheet) => {
                    project.forget_sheet(&sheet.known.path)?;
                    files.extend(is_upload(project, &sheet).then_some(sheet.known.path));
                }
                Err(refusal) if files.is_empty() => return Err(refusal),
                Err(_) => {}
            }
            files.into_iter().try_for_each(remove)
        })
        .await
    }

    /// Moves a plan whose case is gone from `plans/` to `.skillflow/replaced/`.
    pub(crate) async fn remove_orphan(&self, file: String) -> Result<()> {
        self.look(move |opened| {
            let (project, _importing) = (&opened.project, lock_imports(&opened.project)?);
            let (ledger, path) = (Ledger::open(project)?, project.plans_folder().join(&file));
            let sheets = opened.shelf.sheets(project, &ledger);
            if !ledger.orphans(sheets.iter().map(|sheet| &*sheet.file)).contains(&path) {
                return Err(
                    Code::WrongState.because("only a plan whose case is gone from its file can be removed here")
                );
            }
            project.keep_replaced(&file, &project.saved_text(&file)?)?;
            remove(path)
        })
        .await
    }

    /// A copy of the file with each case's last result beside it, and a name for that copy.
    pub(crate) async fn sheet_results(&self, name: String, environment: Option<String>) -> Result<(String, Vec<u8>)> {
        let plans = self.plans(environment).await?;
        self.look(move |opened| {
            let ledger = Ledger::open(&opened.project)?;
            let sheet = find(opened, &ledger, &name)?;
            let copy = results(&opened.project, &ledger, &sheet, &plans).copy(&sheet.file);
            let stem = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
            let name = format!("{stem}-results.{}", Results::ending(&sheet.file));
            Ok((name, copy.map_err(|cause| Code::Internal.because(format!("cannot write the results: {cause}")))?))
        })
        .await
    }
}

fn remove(path: PathBuf) -> Result<()> {
    Ok(fs::remove_file(&path).map_err(|cause| ProjectError::Write { path, cause })?)
}

fn summary(project: &Project, ledger: &Ledger, sheet: &Shelved, import: Option<&Import>) -> Value {
    let cases = &sheet.file.cases;
    let (manual, automatic): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.is_manual());
    let ready = automatic.iter().filter(|case| ledger.wait_of(project, sheet, case).is_none());
    let files: Vec<_> = ready.map(|case| ledger.name_for(case)).collect();
    let problems = sheet.file.problems.iter().map(|problem| {
        let mut text = skillflow_cases::Problem { file: sheet.name.clone(), ..problem.clone() }.to_string();
        sheet.masker(project).mask_text(&mut text);
        text
    });
    json!({
        "name": sheet.name,
        "uploaded": is_upload(project, sheet),
        "cases": cases.len(),
        "manual": manual.len(),
        "waiting": automatic.len() - files.len(),
        "files": files,
        "problems": Vec::from_iter(problems),
        "orphans": Vec::from_iter(ledger.orphans([&*sheet.file]).iter().map(|path| under_plans(project, path))),
        "import": import,
    })
}

/// Gives the name by which the file is known from now on.
fn keep_upload(opened: &Opened, Upload { name, encoding, columns, replace }: Upload, bytes: &[u8]) -> Result<String> {
    let is_odd = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    if name.is_empty() || name.len() > NAME_BYTES || name.starts_with('.') || name.contains(is_odd) {
        return Err(Code::BadRequest
            .because(format!("`name` is a file's own name, with no folder, of at most {NAME_BYTES} bytes")));
    }
    let (project, _importing) = (&opened.project, lock_imports(&opened.project)?);
    let sheets = opened.shelf.sheets(project, &Ledger::open(project)?);
    // The new wording of a file that the project has takes that file's place, or its cases would clash with the old ones.
    let namesakes: Vec<_> = sheets.iter().filter(|sheet| sheet.known.path.ends_with(&name)).collect();
    if let [one, other, ..] = namesakes[..] {
        let message = format!(
            "{} and {} both have this name; change the right one on disk, and import it again",
            one.name, other.name
        );
        return Err(Code::BadRequest.because(message));
    }
    let earlier = namesakes.first().copied();
    let columns: Vec<_> = columns.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
    let columns = match earlier {
        Some(sheet) if columns.is_empty() => sheet.known.columns.clone(),
        _ => columns,
    };
    let (encoding, uploads) = (encoding.filter(|label| !label.is_empty()), project.make_uploads_folder()?);
    let options = ReadOptions::new(encoding.as_deref(), &columns).map_err(|cause| Code::BadRequest.because(cause))?;

    let trial = tempfile::tempdir_in(&uploads).map_err(|cause| ProjectError::Write { path: uploads.clone(), cause })?;
    write(&trial.path().join(&name), bytes)?;
    let file = skillflow_cases::read(&[trial.path().join(&name)], &options).pop();
    if let Some(problem) = file.filter(|file| file.cases.is_empty()).and_then(|mut file| file.problems.drain(..).next())
    {
        let message = problem.message.replace(&format!("{}/", trial.path().display()), "");
        return Err(Code::BadRequest.because(skillflow_cases::Problem { file: name, message, ..problem }));
    }
    if let Some(earlier) = earlier
        && !replace
    {
        return Err(Code::Exists.because(format!("{} exists; rename your file, or replace that one", earlier.name)));
    }
    let is_inside =
        |sheet: &&Shelved| sheet.known.path.starts_with(project.folder().canonicalize().unwrap_or_default());
    let (path, known_as) = match earlier.filter(is_inside) {
        Some(sheet) => (sheet.known.path.clone(), sheet.name.clone()),
        None => (uploads.join(&name), name),
    };
    if let Ok(old) = fs::read(&path) {
        write(&uploads.join("replaced").join(path.file_name().unwrap_or_default()), &old)?;
    }
    write(&path, bytes)?;
    project.remember_sheet(KnownSheet { path, encoding, columns })?;
    Ok(known_as)
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), ProjectError> {
    let mut file = OutputFile::create(path)?;
    file.write(bytes);
    file.finish()
}

async fn import(
    project: &Project,
    ledger: &Ledger,
    sheet: &Shelved,
    interrupt: &CancellationToken,
    count: impl Fn(),
) -> Result<()> {
    let (planner, choices) = (&sheet.planner(project)?, Choices::default());
    let importer = Importer { project, planner, ledger, verifies: false, interrupt };
    let mut work = stream::iter(&sheet.file.cases).map(|case| importer.import(case, &choices)).buffered(JOBS);
    while let Some(imported) = work.next().await {
        imported?;
        count();
    }
    Ok(())
}

/// A case has a result only from a whole run of its plan as it now is.
fn results(project: &Project, ledger: &Ledger, sheet: &Shelved, plans: &[Value]) -> Results {
    let mut results = Results::new(None);
    let last_of: HashMap<_, _> =
        plans.iter().filter_map(|plan| Some((plan["file"].as_str()?, &plan["last"]))).collect();
    for problem in &sheet.file.problems {
        results.set(problem.case.as_deref().unwrap_or_default(), Status::Error, Some(problem.message.clone()));
    }
    for case in &sheet.file.cases {
        let last = last_of.get(ledger.name_for(case).as_str()).copied().unwrap_or(&Value::Null);
        // Whoever reads the sheet must know that a pass may not be about the steps as they are written there.
        let note =
            ledger.is_edited(case).then_some("a person reworded or edited its plan, which may differ from this text");
        let cause = last["cause"].as_str().or(note).map(str::to_owned);
        match (ledger.wait_of(project, sheet, case), Outcome::deserialize(&last["outcome"])) {
            _ if case.is_manual() => results.set(&case.id, Status::Manual, None),
            (Some(wait), _) if wait.reason == Reason::Unusable => results.set(&case.id, Status::Error, wait.problem),
            (Some(wait), _) => {
                let asked = wait.questions.first().and_then(|question| question["text"].as_str());
                results.set(
                    &case.id,
                    Status::NeedsReview,
                    Some(asked.unwrap_or("it waits in the review queue").into()),
                );
            }
            (None, _) if last["outdated"] == true || last["partial"] == true => results.set(
                &case.id,
                Status::NotRun,
                Some("its plan has not been run whole since it last changed".into()),
            ),
            (None, Ok(outcome)) => {
                results.note(Some(&case.id), outcome.into(), last["duration_ms"].as_f64().unwrap_or_default(), cause)
            }
            (None, Err(_)) => results.set(&case.id, Status::NotRun, cause),
        }
    }
    results
}
