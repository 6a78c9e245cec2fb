//! Runs a real binary in a fresh folder, against servers of the test's own.
// Each test binary uses a part of this.
#![allow(dead_code)]

pub mod everyday;
pub mod model;
pub mod notes;
pub mod server;
pub mod shop;

use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox {
    program: String,
    folder: TempDir,
    environment: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(program: &str) -> Self {
        Self { program: program.into(), folder: TempDir::new().unwrap(), environment: Vec::new() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// A copy of the folder `original`, as `name`.
    pub fn folder(self, name: &str, original: &str) -> Self {
        let files = walkdir::WalkDir::new(original).into_iter().map(Result::unwrap).filter(|one| one.path().is_file());
        files.fold(self, |sandbox, file| {
            let path = Path::new(name).join(file.path().strip_prefix(original).unwrap());
            sandbox.file(path.to_str().unwrap(), std::fs::read(file.path()).unwrap())
        })
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn plan(self, plan: Value) -> Self {
        self.file("plan.json", plan.to_string())
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(self.path()).env_clear().envs(self.environment.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Ended {
        Ended::of(self.spawn(arguments))
    }

    pub fn replays(&self, plan: Value) -> Ended {
        std::fs::write(self.path().join("plan.json"), plan.to_string()).unwrap();
        self.run(&["run", "plan.json"])
    }
}

impl Ended {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Self { code: output.status.code().expect("an exit code, not a signal"), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.text().contains(words), "{words:?} in:\n{}", self.text());
        self
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        let events = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    /// Compares the output, less its times and ports, with the snapshot `name`.
    pub fn looks_like(&self, name: &str, folder: &str) {
        let filters = vec![(r"\d+ ms|\d+\.\d s", "[time]"), (r"127\.0\.0\.1:\d+", "[address]")];
        insta::with_settings!({filters => filters, snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, format!("{}exit {}", self.text(), self.code));
        });
    }
}

pub fn send_ctrl_c(child: &Child) {
    send_signal(child, "INT", 1);
}

pub fn send_signal(child: &Child, name: &str, times: usize) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {};", child.id()).repeat(times)])
            .status()
            .unwrap()
            .success()
    );
}
