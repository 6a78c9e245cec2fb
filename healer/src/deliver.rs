//! Writes the fixes to disk, or commits them on a branch of their own.

use std::path::{Path, PathBuf};
use std::process::Command;

use skillflow_project::{OutputFile, ProjectError};

use crate::{FileChange, Healing};

impl Healing {
    /// Writes the fixes. Nothing is written if any file has changed meanwhile or cannot be written.
    pub fn apply(&self) -> Result<(), ProjectError> {
        let staged = self.files.iter().map(FileChange::stage).collect::<Result<Vec<_>, _>>()?;
        staged.into_iter().try_for_each(OutputFile::finish)
    }

    /// Commits the fixes on a new branch, and gives its name. Other changed or staged files stay as they are.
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
