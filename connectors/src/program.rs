//! Runs a user's program with no shell, and ends it and its children however the call ends.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use skillflow_registry::{Error, ErrorKind, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdout, Command};

const MAX_OUTPUT_MIB: u64 = 32;
const LOG_LINE_BYTES: u64 = 16 << 10;

#[derive(Debug)]
pub struct Program {
    pub name: String,
    pub arguments: Vec<String>,
    folder: PathBuf,
}

impl Program {
    /// The program runs in `folder`, which is absolute.
    pub fn new(name: &str, arguments: &[String], folder: &Path) -> Self {
        Self { name: name.to_owned(), arguments: arguments.to_vec(), folder: folder.to_owned() }
    }

    /// A bare name is looked up in `PATH`, and a path in the program's folder.
    pub fn locate(&self) -> Result<PathBuf, String> {
        which::which_in(&self.name, std::env::var_os("PATH"), &self.folder).map_err(|_| {
            let program = &self.name;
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

    /// Gives the program `input`, and returns what it printed once it has succeeded. Each line of its standard error goes
    /// to `log`. Dropping the future kills the program.
    pub async fn run(&self, env: Vec<(String, String)>, input: String, log: impl FnMut(&str)) -> Result<Vec<u8>> {
        let misconfigured = |message| Error::new(ErrorKind::Misconfigured, message);
        let mut command = Command::new(self.locate().map_err(misconfigured)?);
        command.args(&self.arguments).envs(env).current_dir(&self.folder).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let mut child =
            command.spawn().map_err(|error| misconfigured(format!("`{}` cannot start: {error}", self.name)))?;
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
        let (_, printed, _, status) = tokio::try_join!(feed, read_output(stdout), keep_log(stderr, log), end)?;
        if status.success() { Ok(printed) } else { Err(Error::msg(format!("`{}` ended with {status}", self.name))) }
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
async fn keep_log(stderr: ChildStderr, mut log: impl FnMut(&str)) -> Result<()> {
    let (mut reader, mut line) = (BufReader::new(stderr), Vec::new());
    while (&mut reader).take(LOG_LINE_BYTES).read_until(b'\n', &mut line).await? > 0 {
        log(&String::from_utf8_lossy(&std::mem::take(&mut line)));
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
