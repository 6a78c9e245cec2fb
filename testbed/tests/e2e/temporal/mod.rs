//! Runs on workers, through a real Temporal server for each test.

mod agreement;
mod browser;
mod faults;
mod limits;
mod protocols;
mod server;
mod shop;
mod submitter;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use self::server::DevServer;
use crate::support::server::Server;
use crate::support::{Ended, Sandbox};
use crate::{Running, output, prepared};

const KEY: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";

struct Temporal {
    address: String,
    server: Arc<DevServer>,
}

impl Drop for Temporal {
    fn drop(&mut self) {
        // The watching thread may still hold the server, and must not keep its process alive.
        if let Ok(mut process) = self.server.process.lock() {
            *process = None;
        }
    }
}

impl Temporal {
    fn start() -> Self {
        Self::with_limits(&[])
    }

    fn with_limits(limits: &[&str]) -> Self {
        let server = Arc::new(DevServer::start(limits));
        let watched = Arc::downgrade(&server);
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(Duration::from_secs(10));
                let Some(server) = watched.upgrade() else { return };
                server.revive();
            }
        });
        Self { address: format!("127.0.0.1:{}", server.port), server }
    }

    fn restart(&mut self) {
        self.server.restart(&mut self.server.process.lock().unwrap());
    }

    fn cli(&self) -> Command {
        self.server.cli()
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
