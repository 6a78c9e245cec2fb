//! The fixes as changed files: shown, written, or committed on a branch of their own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use serde::Serialize;
use skillflow_project::{OutputFile, ProjectError};

use crate::Healing;

#[derive(Serialize)]
pub struct FileChange {
    #[serde(rename = "file")]
    pub path: PathBuf,
    pub diff: String,
    #[serde(skip)]
    old: String,
    #[serde(skip)]
    new: String,
}

fn current(path: &Path) -> Result<String, ProjectError> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(ProjectError::Read { path: path.to_owned(), cause })
        }
        text => Ok(text.unwrap_or_default()),
    }
}

impl FileChange {
    pub(crate) fn new(path: PathBuf, new: String) -> Result<Self, ProjectError> {
        let (old, name) = (current(&path)?, path.display().to_string());
        let diff =
            similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(1).header(&name, &name).to_string();
        Ok(Self { path, diff, old, new })
    }
}

impl Healing {
    /// Writes nothing unless every file is as it was and can be written.
    pub fn apply(&self) -> Result<(), ProjectError> {
        let open = |change: &FileChange| {
            if current(&change.path)? != change.old {
                return Err(ProjectError::Usage(format!(
                    "{} has changed meanwhile; heal again",
                    change.path.display()
                )));
            }
            let mut file = OutputFile::create(&change.path)?;
            file.write(&change.new);
            Ok(file)
        };
        self.files.iter().map(open).collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(OutputFile::finish)
    }

    /// Applies the fixes on a new branch, whose name it gives. What else is changed or staged stays so.
    pub fn commit(&self, folder: &Path) -> Result<String, ProjectError> {
        let paths: Vec<_> = self.files.iter().filter_map(|file| std::path::absolute(&file.path).ok()).collect();
        let git = |arguments: &[&str], paths: &[PathBuf]| {
            let failed = |cause: &str| ProjectError::Usage(format!("`git {}` failed: {}", arguments[0], cause.trim()));
            let ended =
                Command::new("git").current_dir(folder).arg("--literal-pathspecs").args(arguments).args(paths).output();
            let ended = ended.map_err(|cause| failed(&format!("{cause}; install git, or use --apply")))?;
            let [said, complaint] =
                [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            if ended.status.success() { Ok(said) } else { Err(failed(&complaint)) }
        };
        if let Some(line) = git(&["status", "--porcelain", "--"], &paths)?.lines().next() {
            return Err(ProjectError::Usage(format!(
                "{} has changes of its own; commit them first, or use --apply",
                &line[3..]
            )));
        }
        git(&["var", "GIT_AUTHOR_IDENT"], &[])?;
        let fixed: Vec<_> = self
            .causes
            .iter()
            .filter(|cause| cause.state.is_fixed())
            .filter_map(|cause| Some((cause, cause.fix.as_ref()?)))
            .collect();
        let start = format!("skillflow/heal-{}", fixed.first().map_or("", |(cause, _)| &cause.id));
        let taken = git(&["branch", "--list", &format!("{start}*")], &[])?.lines().count();
        let branch = if taken == 0 { start } else { format!("{start}-{}", taken + 1) };
        let reasons: String = fixed
            .iter()
            .map(|(cause, fix)| format!("\n- {}: {}", fix.description, cause.evidence.join("; ")))
            .collect();
        git(&["switch", "--create", &branch], &[])?;
        self.apply()?;
        let message = format!("Follow the API's drift\n{reasons}");
        match git(&["add", "--"], &paths).and_then(|_| git(&["commit", "--message", &message, "--only", "--"], &paths))
        {
            Ok(_) => Ok(branch),
            Err(cause) => Err(ProjectError::Usage(format!(
                "{cause}; the fix is written, and you are on the new branch {branch}: commit it there by hand"
            ))),
        }
    }
}
