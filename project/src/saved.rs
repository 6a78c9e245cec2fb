//! The plans under `plans/`, by their names there. A name may come from anyone, and never leads out of the folder.

use std::path::PathBuf;

use skillflow_plan::Plan;
use skillflow_validator::limits;

use crate::{OutputFile, Project, ProjectError, files, output_file, read_text};

const NAME_BYTES: usize = 200;

impl Project {
    pub fn plans_folder(&self) -> PathBuf {
        self.config.path.with_file_name("plans")
    }

    /// The path of every JSON file under `plans/`, such as `negative/no-stock.json`.
    pub fn saved_names(&self) -> Result<Vec<String>, ProjectError> {
        let folder = self.plans_folder();
        let name = |path: &files::PlanPath| Some(path.given.strip_prefix(&folder).ok()?.to_str()?.replace('\\', "/"));
        match folder.is_dir().then(|| files::select(std::slice::from_ref(&folder))) {
            None | Some(Err(ProjectError::NoPlans(_))) => Ok(Vec::new()),
            Some(paths) => Ok(paths?.iter().filter_map(name).collect()),
        }
    }

    /// The text of one of the [`saved_names`](Self::saved_names).
    pub fn saved_text(&self, name: &str) -> Result<String, ProjectError> {
        read_text(&self.plans_folder().join(name), limits::PLAN_BYTES)
    }

    /// The name with its `.json`, if it is one that every system can store.
    pub fn file_name(name: &str) -> Result<String, ProjectError> {
        let stem = name.trim().strip_suffix(".json").unwrap_or(name.trim());
        let is_plain = |part: &str| {
            let first_word = part.split('.').next().unwrap_or_default().to_ascii_lowercase();
            let is_device = matches!(first_word.as_bytes(), b"con" | b"prn" | b"aux" | b"nul")
                || matches!(first_word.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']);
            part.starts_with(|first: char| first.is_alphanumeric() || first == '_')
                && part.chars().all(|letter| letter.is_alphanumeric() || "-_. ".contains(letter))
                && !part.ends_with(['.', ' '])
                && !is_device
        };
        if stem.len() > NAME_BYTES || !stem.split('/').all(is_plain) {
            return Err(ProjectError::Usage(format!(
                "name the plan with letters, digits, spaces, `-` and `_`, in at most {NAME_BYTES} bytes, with `/` after a folder"
            )));
        }
        Ok(format!("{stem}.json"))
    }

    /// As [`saved_text`](Self::saved_text), with any byte-order mark, to be the `original` of [`save_as`](Self::save_as).
    pub fn original_text(&self, name: &str) -> Option<String> {
        files::exact_text(&self.plans_folder().join(name))
    }

    /// Keeps the text of a plan that is about to be replaced, and says where.
    pub fn keep_replaced(&self, name: &str, text: &str) -> Result<PathBuf, ProjectError> {
        let (folder, stem) = (self.config.stored("replaced"), name.trim_end_matches(".json"));
        let mut paths = (1..).map(|number| folder.join(format!("{stem}.{number}.json")));
        let path = paths.find(|path| !path.exists()).unwrap_or_default();
        output_file::ignore(&folder).and_then(|()| output_file::save(&path, text.as_bytes())).map(|()| path)
    }

    /// Saves `plan` as a changed version of the text `original`, and gives the new [`saved_text`](Self::saved_text).
    /// Fails with a [`ProjectError::Write`] of the kind `AlreadyExists` where it would replace a file and may not.
    pub fn save_as(&self, name: &str, plan: &Plan, original: &str, may_replace: bool) -> Result<String, ProjectError> {
        let folder = self.plans_folder();
        let path = folder.join(Self::file_name(name)?);
        if let Some(link) = path.ancestors().take_while(|part| *part != folder).find(|part| part.is_symlink()) {
            return Err(ProjectError::Usage(format!("{} is a link; choose another name", link.display())));
        }
        let mut file = OutputFile::create(&path)?;
        let text = plan.to_text_like(original);
        file.write(&text);
        file.keep(may_replace)?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }
}
