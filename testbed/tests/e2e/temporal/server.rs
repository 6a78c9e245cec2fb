//! Temporal's development server, kept alive for the length of one test.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use tempfile::TempDir;

use crate::{Running, prepared};

/// Below the range from which the system hands out ports, so that no other socket takes one before the server does.
static NEXT_PORT: AtomicU16 = AtomicU16::new(21_000);

pub struct DevServer {
    pub port: u16,
    pub process: Mutex<Option<Running>>,
    pub folder: TempDir,
    limits: Vec<String>,
}

impl DevServer {
    pub fn start(limits: &[&str]) -> Self {
        let mut ports = std::iter::repeat_with(|| NEXT_PORT.fetch_add(1, Ordering::Relaxed));
        let port = ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
        let limits = limits.iter().map(|limit| format!("--dynamic-config-value={limit}")).collect();
        let server = Self { port, process: Mutex::new(None), folder: TempDir::new().unwrap(), limits };
        server.restart(&mut server.process.lock().unwrap());
        server
    }

    /// Kills the server, and starts another on its database file.
    pub fn restart(&self, process: &mut Option<Running>) {
        *process = None;
        let mut command = self.cli();
        command.args(["server", "start-dev", "--headless", "--db-filename=temporal.db", "--ip=127.0.0.1"]);
        command.arg(format!("--port={}", self.port)).args(&self.limits);
        command.stdout(Stdio::null()).stderr(File::create(self.folder.path().join("temporal.log")).unwrap());
        let mut server = Running(command.spawn().unwrap());
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(200));
            // It quits if another test takes one of its inner ports between their choice and their use.
            if server.0.try_wait().unwrap().is_some() {
                server = Running(command.spawn().unwrap());
            }
            self.answers()
        };
        assert!((0..300).any(is_up), "Temporal did not start: {}", self.log());
        *process = Some(server);
    }

    /// The development server sometimes dies or stops answering under load. That is no fault of skillflow, which must
    /// outlast a restart in any case, so the server is restarted and the test goes on.
    pub fn revive(&self) {
        let mut process = self.process.lock().unwrap();
        if process.is_some() && !(0..3).any(|_| self.answers()) {
            eprintln!("Temporal stopped answering, and is restarted. Its log:\n{}", self.log());
            self.restart(&mut process);
        }
    }

    /// Only a server whose history service and database work can say that a workflow does not exist.
    fn answers(&self) -> bool {
        let asked = self.cli().args(["workflow", "describe", "--workflow-id=none", "--command-timeout=10s"]).output();
        String::from_utf8_lossy(&asked.unwrap().stderr).contains("workflow not found")
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("temporal.log")).unwrap()
    }

    pub fn cli(&self) -> Command {
        let mut command = Command::new(prepared("E2E_TEMPORAL"));
        command.current_dir(&self.folder).env("TEMPORAL_ADDRESS", format!("127.0.0.1:{}", self.port));
        command
    }
}
