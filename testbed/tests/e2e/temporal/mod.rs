//! Runs on workers, through a real Temporal server for each test.

mod agreement;
mod browser;
mod faults;
mod limits;
mod shop;
mod submitter;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::server::Server;
use crate::support::{Ended, Sandbox};
use crate::{Running, output, prepared};

const KEY: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";

struct Temporal {
    address: String,
    process: Option<Running>,
    folder: TempDir,
    limits: Vec<String>,
}

impl Temporal {
    fn start() -> Self {
        Self::with_limits(&[])
    }

    fn with_limits(limits: &[&str]) -> Self {
        let address = Server::stopped_url().replace("http://", "");
        let limits = limits.iter().map(|limit| format!("--dynamic-config-value={limit}")).collect();
        let mut temporal = Self { address, process: None, folder: TempDir::new().unwrap(), limits };
        temporal.restart();
        temporal
    }

    /// Kills it, and starts another on its database file.
    fn restart(&mut self) {
        self.process = None;
        let mut command = self.cli();
        command.args(["server", "start-dev", "--headless", "--db-filename=temporal.db", "--ip=127.0.0.1", "--port"]);
        let log = self.folder.path().join("temporal.log");
        command.arg(self.address.split_once(':').unwrap().1).args(&self.limits);
        command.stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
        let mut server = Running(command.spawn().unwrap());
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(200));
            // It quits if another test takes one of its ports between their choice and their use.
            if server.0.try_wait().unwrap().is_some() {
                server = Running(command.spawn().unwrap());
            }
            self.cli().args(["workflow", "count"]).output().unwrap().status.success()
        };
        assert!((0..300).any(is_up), "Temporal did not start: {}", std::fs::read_to_string(log).unwrap());
        self.process = Some(server);
    }

    fn cli(&self) -> Command {
        let mut command = Command::new(prepared("E2E_TEMPORAL"));
        command.current_dir(&self.folder).env("TEMPORAL_ADDRESS", &self.address);
        command
    }

    fn ask(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&output(self.cli().args(arguments).args(["--output", "json"]))).unwrap()
    }

    /// Of the first attempt at the case that has this number, from 1. It is the last history, if there are several.
    fn history(&self, run: &str, case: usize) -> Value {
        self.ask(&["workflow", "show", "--workflow-id", &format!("skillflow-{run}-{case}-1")])
    }

    fn spawn(&self, sandbox: &Sandbox, arguments: &[&str]) -> Child {
        sandbox.spawn(&[arguments, &["--temporal", &self.address]].concat())
    }

    fn run(&self, sandbox: &Sandbox, arguments: &[&str]) -> Ended {
        Ended::of(self.spawn(sandbox, &[&["run"], arguments].concat()))
    }

    fn worker(&self, sandbox: &Sandbox, arguments: &[&str]) -> Running {
        let mut worker = Running(self.spawn(sandbox, &[&["worker"], arguments].concat()));
        wait_for_line(&mut worker.0, "is polling");
        worker
    }
}

/// On its standard error.
fn wait_for_line(child: &mut Child, words: &str) -> String {
    let mut lines = BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    lines
        .by_ref()
        .inspect(|line| println!("{line}"))
        .find(|line| line.contains(words))
        .unwrap_or_else(|| panic!("it ended without saying {words:?}"))
}

fn run_id(text: &str) -> String {
    text.split_once("--attach ").unwrap().1.split_whitespace().next().unwrap().into()
}

/// A user's own binary, whose skills reach `server`. `rest` goes on from the service's table.
fn project(server: &Server, rest: &str) -> Sandbox {
    let config = format!("[services.api]\nbase_url = \"{}\"\n{rest}", server.url);
    Sandbox::new(&prepared("E2E_INVENTORY_BINARY")).file("skillflow.toml", config).env("SKILLFLOW_PAYLOAD_KEY", KEY)
}

fn step(skill: &str, name: &str) -> Value {
    json!({"skill": skill, "id": name, "inputs": {"name": name}})
}

fn is_ok(step: &str) -> Value {
    json!({"step": step, "field": "ok", "expected": true})
}
