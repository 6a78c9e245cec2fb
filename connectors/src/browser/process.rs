//! The browser's process: found, started with a profile of its own, and ended however skillflow ends.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use tempfile::TempDir;
use tokio::sync::oneshot;

/// The names of browsers on the path, and their places where they are not on it, in the order in which they are tried.
const USUAL_PROGRAMS: [&str; 13] = [
    "chrome",
    "chrome-browser",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
    "google-chrome",
    "/opt/google/chrome/chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
/// No updates, sign-in or other traffic of the browser's own.
const QUIET: [&str; 12] = [
    "--disable-background-networking",
    "--disable-backgrounding-occluded-windows",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-features=Translate,OptimizationHints,MediaRouter,BackForwardCache,AutofillServerCommunication",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
];
/// A script that runs the browser. Its input closes when skillflow ends, even by `kill -9`, and it then stops the browser and
/// removes the profile.
#[cfg(unix)]
const WATCHER: &str = r#"profile=$1; shift; "$@" </dev/null & exec 2>/dev/null
read -r _; kill -9 $!; wait; command -p rm -rf "$profile" || { command -p sleep 1; command -p rm -rf "$profile"; }; kill -9 0"#;
const LAST_WORDS: usize = 3;
const TIME_TO_END: Duration = Duration::from_secs(5);

/// How to start the user's browser.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// Looked for in the usual places when `None`.
    pub program: Option<String>,
    pub arguments: Vec<String>,
    pub is_shown: bool,
    /// The project's.
    pub folder: PathBuf,
}

pub(super) struct Process {
    child: Child,
    /// Closes with the browser's log, which each of its processes holds open.
    has_ended: Mutex<mpsc::Receiver<()>>,
    _profile: TempDir,
}

impl Launch {
    pub fn locate(&self) -> Result<PathBuf, String> {
        let find = |name: &str| which::which_in(name, std::env::var_os("PATH"), &self.folder).ok();
        let named = std::env::var("CHROME").ok().filter(|name| !name.is_empty()).map(|name| (name, "$CHROME"));
        match self.program.clone().map(|program| (program, "`program` under [browser]")).or(named) {
            Some((program, place)) => find(&program).ok_or_else(|| {
                format!("there is no program `{program}`; install Chrome or Chromium, or correct {place}")
            }),
            None => USUAL_PROGRAMS.into_iter().find_map(find).or_else(installed_on_windows).ok_or_else(|| {
                "no browser was found; install Chrome or Chromium (on Debian, `apt install chromium`), \
                     or set `program` under [browser]"
                    .into()
            }),
        }
    }

    /// Gives the address of its debugging protocol.
    pub(super) async fn start(&self) -> Result<(Process, String), String> {
        let program = self.locate()?;
        let failed = |cause: String| format!("{} did not start: {cause}; check it, or [browser]", program.display());
        let profile = TempDir::with_prefix("skillflow-browser-").map_err(|cause| failed(cause.to_string()))?;
        let mut command = watched(&program, &profile);
        command.args(QUIET).args(["--remote-debugging-port=0", "--no-startup-window"]);
        command.arg(format!("--user-data-dir={}", profile.path().display())).env("TMPDIR", profile.path());
        if !self.is_shown {
            command.args(["--headless", "--disable-gpu"]);
        }
        command.args(&self.arguments);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let (child, (lives, has_ended)) = (spawned.map_err(|cause| failed(cause.to_string()))?, mpsc::channel());
        let mut process = Process { child, has_ended: has_ended.into(), _profile: profile };

        let (log, (sender, said)) = (process.child.stderr.take().expect("it is piped"), oneshot::channel());
        std::thread::spawn(move || {
            let (mut lines, mut before) = (BufReader::new(log).split(b'\n').map_while(Result::ok), Vec::new());
            let address = lines.find_map(|line| {
                before.push(String::from_utf8_lossy(&line).trim().to_owned());
                before.last()?.strip_prefix("DevTools listening on ").map(str::to_owned)
            });
            let _ = sender.send(address.ok_or_else(|| before[before.len().saturating_sub(LAST_WORDS)..].join(" ")));
            // A full pipe would block the browser.
            lines.for_each(drop);
            drop(lives);
        });
        let address =
            said.await.unwrap_or(Err(String::new())).map_err(|words| failed(format!("it ended with {words:?}")))?;
        Ok((process, address))
    }
}

fn installed_on_windows() -> Option<PathBuf> {
    let folders = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"].map(std::env::var_os);
    [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"]
        .into_iter()
        .flat_map(|program| folders.iter().flatten().map(move |folder| PathBuf::from(folder).join(program)))
        .find(|path| path.is_file())
}

#[cfg(unix)]
fn watched(program: &std::path::Path, profile: &TempDir) -> Command {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    // In a group of its own, Ctrl-C leaves it running for the clean-up steps.
    command.args(["-c", WATCHER, "skillflow-browser"]).arg(profile.path()).arg(program).process_group(0);
    // As root it refuses to start with its sandbox.
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command
}

#[cfg(not(unix))]
fn watched(program: &std::path::Path, _: &TempDir) -> Command {
    Command::new(program)
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(not(unix))]
        let _ = self.child.kill();
        // Waiting closes its input first.
        let _ = self.child.wait();
        let _ = self.has_ended.get_mut().map(|log| log.recv_timeout(TIME_TO_END));
    }
}
