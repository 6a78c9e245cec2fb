//! The files that a project is made from, so that a long-running command can tell when to open it again.

use std::fs;
use std::path::PathBuf;

use crate::Project;
use crate::env_file::ENV_FILE;

impl Project {
    /// The configuration, its `.env`, the files that it names, such as OpenAPI documents, and the captured pages. Some of
    /// them may not exist yet.
    pub fn source_files(&self) -> Vec<PathBuf> {
        let config = &self.config.path;
        let mut texts = Vec::new();
        self.config.written.values().for_each(|value| collect_texts(value, &mut texts));
        let named = texts.into_iter().map(|text| self.folder().join(text)).filter(|path| path.is_file());
        let pages = fs::read_dir(self.pages_folder()).into_iter().flatten().flatten().map(|entry| entry.path());
        [config.clone(), config.with_file_name(ENV_FILE), self.pages_folder()]
            .into_iter()
            .chain(named)
            .chain(pages)
            .collect()
    }
}

fn collect_texts<'v>(value: &'v toml::Value, texts: &mut Vec<&'v str>) {
    match value {
        toml::Value::String(text) => texts.push(text),
        toml::Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        toml::Value::Table(table) => table.values().for_each(|member| collect_texts(member, texts)),
        _ => {}
    }
}
