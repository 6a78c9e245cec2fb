//! A program as a skill: its inputs as JSON on standard input, its output as JSON on standard output.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillflow_registry::{Conformance, Context, Error, Result, Skill, SkillSpec};

use crate::Program;

pub struct CommandSkill {
    pub spec: SkillSpec,
    /// Added to the program's environment.
    pub env: Vec<(String, String)>,
    program: Program,
    conformance: Conformance,
    /// Why the program cannot be found, which is looked up once.
    lack: OnceLock<Option<String>>,
}

impl CommandSkill {
    /// The program runs in `folder`, which must be an absolute path.
    pub fn new(spec: SkillSpec, program: &str, arguments: &[String], folder: &Path) -> Self {
        let program = Program::new(program, arguments, folder);
        Self { spec, env: Vec::new(), program, conformance: Conformance::default(), lack: OnceLock::new() }
    }

    pub fn locate(&self) -> Result<PathBuf, String> {
        self.program.locate()
    }
}

#[async_trait]
impl Skill for CommandSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    fn lack(&self) -> Option<String> {
        self.lack.get_or_init(|| self.locate().err().map(|cause| format!("for `{}`, {cause}", self.spec.name))).clone()
    }

    async fn call(&self, cx: &Context, inputs: Map<String, Value>) -> Result<Value> {
        let mut env = self.env.clone();
        env.push(("SKILLFLOW_IDEMPOTENCY_KEY".into(), cx.idempotency_key().to_string()));
        let printed = self
            .program
            .run(env, format!("{}\n", cx.terms.spellings.plain(&inputs.into())), |line| cx.log(line))
            .await?;
        let printed = printed.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&printed).trim_ascii();
        let output = serde_json::from_slice(if printed.is_empty() { b"null" } else { printed }).map_err(|error| {
            cx.log(&format!("standard output:\n{}", String::from_utf8_lossy(printed)));
            Error::msg(format!(
                "the program's output is not one JSON value ({error}); print all else to standard error"
            ))
        })?;
        cx.note_numbers(&String::from_utf8_lossy(printed));
        match self.conformance.breaks(&self.spec, &self.spec.outputs, &output, false) {
            Some(breaks) => Err(Error::msg(format!("the program's output breaks the skill's `outputs`: {breaks}"))),
            None => Ok(output),
        }
    }
}
