//! Passwords that testers type into sentences and cases. A saved plan reads each as a variable, and its value is kept in a
//! file that git passes over.

use std::path::PathBuf;
use std::sync::PoisonError;
use std::{fs, io};

use serde_json::{Map, Value, json};
use skillflow_validator::TYPED_SECRET;

use crate::{OutputFile, Project, ProjectError, output_file, read_json};

const VERSION: u64 = 1;

impl Project {
    pub fn typed_secrets_file(&self) -> PathBuf {
        self.config.stored("secrets").join("typed.json")
    }

    /// Reads the file again, and makes its secrets variables of this project.
    pub(crate) fn load_typed_secrets(&self) -> Result<Map<String, Value>, ProjectError> {
        let path = self.typed_secrets_file();
        if !path.exists() {
            return Ok(Map::new());
        }
        // A parser's own message could quote a secret.
        let file = read_json(&path).ok().filter(|file| file["version"] == VERSION);
        let secrets = file.and_then(|file| file["secrets"].as_object().cloned()).ok_or_else(|| {
            let fault = "it is not a file of typed secrets of version 1; mend it, or delete it and type them again";
            ProjectError::Read { path, cause: io::Error::other(fault) }
        })?;
        self.validator().variables.typed.write().unwrap_or_else(PoisonError::into_inner).clone_from(&secrets);
        Ok(secrets)
    }

    /// Keeps a secret, and gives the reference by which a plan reads it. The name is random, so that it says nothing of the
    /// value and differs from those that other testers get.
    pub fn keep_typed_secret(&self, secret: &Value) -> Result<String, ProjectError> {
        let _writing = self.lock("secrets", || {})?;
        let (mut secrets, path) = (self.load_typed_secrets()?, self.typed_secrets_file());
        if let Some((name, _)) = secrets.iter().find(|(_, known)| *known == secret) {
            return Ok(format!("$vars.{name}"));
        }
        let name = format!("{TYPED_SECRET}{}", String::from_iter((0..6).map(|_| fastrand::lowercase())));
        secrets.insert(name.clone(), secret.clone());
        output_file::ignore(&path.with_file_name(""))?;
        keep_private(&path.with_file_name("")).map_err(|cause| ProjectError::Write { path: path.clone(), cause })?;
        let mut file = OutputFile::create(&path)?;
        file.write(format!("{:#}\n", json!({"version": VERSION, "secrets": secrets})));
        file.finish()?;
        self.load_typed_secrets().map(|_| format!("$vars.{name}"))
    }
}

/// Closes the folder to the machine's other users.
pub(crate) fn keep_private(folder: &std::path::Path) -> io::Result<()> {
    let mut permissions = fs::metadata(folder)?.permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, 0o700);
    fs::set_permissions(folder, permissions)
}
