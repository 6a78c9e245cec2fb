//! A program as a skill: its inputs as JSON on standard input, its output as JSON on standard output.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillflow_registry::{Context, Error, ErrorKind, Result, Skill, SkillSpec};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout, Command};

use crate::conformance::Conformance;

const MAX_OUTPUT_MIB: u64 = 32;
const LOG_LINE_BYTES: u64 = 16 << 10;

pub struct CommandSkill {
    pub spec: SkillSpec,
    /// Added to the program's environment.
    pub env: Vec<(String, String)>,
    program: String,
    arguments: Vec<String>,
    folder: PathBuf,
    conformance: Conformance,
}

impl CommandSkill {
    /// It runs in `folder`, which is absolute.
    pub fn new(spec: SkillSpec, program: &str, arguments: &[String], folder: &Path) -> Self {
        let (program, arguments, folder) = (program.to_owned(), arguments.to_vec(), folder.to_owned());
        Self { spec, env: Vec::new(), program, arguments, folder, conformance: Conformance::default() }
    }

    /// A bare name is looked up in `PATH`, and a path in the project.
    pub fn locate(&self) -> Result<PathBuf, String> {
        which::which_in(&self.program, std::env::var_os("PATH"), &self.folder).map_err(|_| {
            let program = &self.program;
            let fix = match program {
                _ if self.folder.join(program).is_file() => {
                    "make it executable and write ./ before it, or name its interpreter first"
                }
                _ if program.contains(' ') => "there is no shell, so give each argument as its own item of `command`",
                _ => "install it, or correct `command`",
            };
            format!("there is no program `{program}` to run; {fix}")
        })
    }

    /// What the program printed, once it has succeeded.
    async fn run(&self, cx: &Context, input: String) -> Result<Vec<u8>> {
        let misconfigured = |message| Error::new(ErrorKind::Misconfigured, message);
        let mut command = Command::new(self.locate().map_err(misconfigured)?);
        command.args(&self.arguments).envs(self.env.clone()).current_dir(&self.folder).kill_on_drop(true);
        command.env("SKILLFLOW_IDEMPOTENCY_KEY", cx.idempotency_key());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let mut child =
            command.spawn().map_err(|error| misconfigured(format!("`{}` cannot start: {error}", self.program)))?;
        let group = ProcessGroup(child.id());
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.expect("all three are piped");
        let feed = async move {
            // A program that needs no input may close it.
            let _ = stdin.write_all(input.as_bytes()).await;
            Ok(())
        };
        let end = async {
            let status = child.wait().await?;
            // What it left running would hold the pipes open.
            drop(group);
            Ok(status)
        };
        let (_, printed, _, status) = tokio::try_join!(feed, read_output(stdout), keep_log(stderr, cx), end)?;
        if status.success() { Ok(printed) } else { Err(Error::msg(format!("`{}` ended with {status}", self.program))) }
    }
}

#[async_trait]
impl Skill for CommandSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    async fn call(&self, cx: &Context, inputs: Map<String, Value>) -> Result<Value> {
        let printed = self.run(cx, format!("{}\n", Value::from(inputs))).await?;
        let printed = printed.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&printed).trim_ascii();
        let output = serde_json::from_slice(if printed.is_empty() { b"null" } else { printed }).map_err(|error| {
            cx.log(&format!("standard output:\n{}", String::from_utf8_lossy(printed)));
            Error::msg(format!(
                "the program's output is not one JSON value ({error}); print all else to standard error"
            ))
        })?;
        match self.conformance.breaks(&self.spec, &self.spec.outputs, &output) {
            Some(breaks) => Err(Error::msg(format!("the program's output breaks the skill's `outputs`: {breaks}"))),
            None => Ok(output),
        }
    }
}

async fn read_output(stdout: ChildStdout) -> Result<Vec<u8>> {
    let (mut printed, limit) = (Vec::new(), MAX_OUTPUT_MIB << 20);
    if stdout.take(limit + 1).read_to_end(&mut printed).await? as u64 > limit {
        return Err(Error::msg(format!("the program's output is larger than the limit of {MAX_OUTPUT_MIB} MiB")));
    }
    Ok(printed)
}

/// Line by line, so that a step that times out still has what came before.
async fn keep_log(stderr: ChildStderr, cx: &Context) -> Result<()> {
    let (mut reader, mut line) = (BufReader::new(stderr), Vec::new());
    while (&mut reader).take(LOG_LINE_BYTES).read_until(b'\n', &mut line).await? > 0 {
        cx.log(&String::from_utf8_lossy(&std::mem::take(&mut line)));
    }
    Ok(())
}

/// Ends the program and all that it started, however the call ends. A timeout drops the call, and so this.
struct ProcessGroup(#[cfg_attr(not(unix), expect(dead_code))] Option<u32>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            // It fails only when the group is gone already.
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}
