//! `[databases]` in a program that was built without SQL.

use skillflow_registry::{Masker, Result, SkillSpec};

use crate::config::Config;
use crate::skills::{Draft, SkillSettings};

const TURN_ON: &str = r#"this program was built without SQL; add features = ["sql"] to `skillflow` in Cargo.toml"#;

pub(crate) struct Databases;

impl Databases {
    pub fn new(config: &Config, _: &mut Masker) -> Result<Self, String> {
        if config.settings.databases.is_empty() { Ok(Self) } else { Err(TURN_ON.into()) }
    }

    pub async fn open_ended(&self, _: &Config, _: bool, _: &mut Vec<String>) -> Vec<Draft> {
        Vec::new()
    }

    pub fn named_query(&self, _: SkillSpec, _: &str, _: &SkillSettings) -> Result<Draft, String> {
        Err(TURN_ON.into())
    }

    pub async fn tables(&self) -> Vec<(&String, Result<Vec<String>>)> {
        Vec::new()
    }
}
