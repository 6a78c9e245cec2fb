//! `skillflow chat`, through its HTTP API.

mod durability;
mod flow;
mod healing;
mod model;
mod plan_files;
mod safety;
mod suites;
mod workbench;
mod written;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Sandbox;

pub struct Chat {
    child: Child,
    address: String,
}

#[derive(Debug)]
struct HttpReply {
    status: u16,
    head: String,
    body: Value,
}

impl Chat {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut child = sandbox.spawn(&[arguments, &["chat", "--listen", "127.0.0.1:0"]].concat());
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        match line.trim().split_once("http://") {
            Some((_, address)) => Self { address: address.to_owned(), child },
            None => panic!("{:?}", child.wait_with_output()),
        }
    }

    pub fn demo(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, &["--demo"])
    }

    /// HTTP/1.0, so that a body ends with its connection. Each of `headers` ends its line.
    fn open(&self, line: &str, headers: &str, body: &str) -> (String, BufReader<TcpStream>) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let usual = [
            ("Host", self.address.clone()),
            ("Content-Type", "application/json".into()),
            ("Content-Length", body.len().to_string()),
        ];
        let usual = usual
            .iter()
            .filter(|(name, _)| !headers.contains(name))
            .map(|(name, value)| format!("{name}: {value}\r\n"));
        stream
            .write_all(format!("{line} HTTP/1.0\r\n{}{headers}\r\n{body}", usual.collect::<String>()).as_bytes())
            .unwrap();
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        (head.join("\n"), reader)
    }

    fn request(&self, line: &str, headers: &str, body: &str) -> HttpReply {
        let ((head, mut reader), mut text) = (self.open(line, headers, body), String::new());
        reader.read_to_string(&mut text).unwrap();
        HttpReply { status: head[9..12].parse().unwrap(), head, body: text.parse().unwrap_or(text.into()) }
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        self.request(&format!("GET /api/{route}"), "", "").ok()
    }

    fn post(&self, route: &str, body: Value) -> HttpReply {
        self.request(&format!("POST /api/{route}"), "", &body.to_string())
    }

    /// Each event's id and data.
    fn events(&self, route: &str, after: u64) -> impl Iterator<Item = (u64, Value)> + use<> {
        let (_, reader) = self.open(&format!("GET /api/{route}/events"), &format!("Last-Event-ID: {after}\r\n"), "");
        let mut lines = reader.lines().map(Result::unwrap).take_while(|line| line != "event: end");
        std::iter::from_fn(move || {
            let id = lines.find_map(|line| line.strip_prefix("id: ")?.parse().ok())?;
            Some((id, lines.next()?.strip_prefix("data: ")?.parse().unwrap()))
        })
    }

    fn at_rest(&self, conversation: &Value) -> Value {
        let mut versions = self.events(&path(conversation, ""), 0).map(|(_, version)| version);
        versions.find(|version| !["planning", "running"].contains(&version["state"].as_str().unwrap())).unwrap()
    }

    #[track_caller]
    fn begin(&self, with: &str, text: &str) -> Value {
        self.at_rest(&self.post("conversations", json!({with: text})).ok())
    }

    fn try_to(&self, conversation: &Value, action: &str, mut fields: Value) -> HttpReply {
        fields["revision"] = conversation["revision"].clone();
        let method = if action == "plan" { "PUT" } else { "POST" };
        self.request(&format!("{method} /api/{}", path(conversation, &format!("/{action}"))), "", &fields.to_string())
    }

    #[track_caller]
    pub fn act(&self, conversation: &Value, action: &str, fields: Value) -> Value {
        self.at_rest(&self.try_to(conversation, action, fields).ok())
    }

    /// Starts a run of saved plans, and gives it once it has ended.
    #[track_caller]
    fn run_suite(&self, selection: Value) -> Value {
        let route = format!("runs/{}", self.post("suite-runs", selection).ok()["id"].as_str().unwrap());
        self.events(&route, 0).for_each(drop);
        self.get(&route)
    }

    pub fn run_of(&self, conversation: &Value) -> Value {
        self.get(&run_path(conversation))
    }
}

/// As `kill -9` does.
impl Drop for Chat {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl HttpReply {
    #[track_caller]
    fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        self.body
    }

    #[track_caller]
    fn refused(self, status: u16, words: &str) -> Value {
        assert!(self.status == status && self.body.to_string().contains(words), "no {status} {words:?} in {self:?}");
        self.body
    }
}

fn path(conversation: &Value, rest: &str) -> String {
    format!("conversations/{}{rest}", conversation["id"].as_str().unwrap())
}

fn run_path(conversation: &Value) -> String {
    format!("runs/{}", conversation["run"].as_str().unwrap())
}

/// One member of each row.
fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row.pointer(key).cloned().unwrap_or_default()).collect()
}

fn answer(question: &str, answer: &str) -> Value {
    json!({"question": question, "answer": answer})
}

fn field<'c>(conversation: &'c Value, label: &str) -> &'c Value {
    let fields = conversation["fields"].as_array().unwrap();
    fields.iter().find(|field| field["label"] == label).unwrap_or_else(|| panic!("no {label} in {fields:#?}"))
}

/// A write that the server holds up, with a clean-up behind it.
fn stalling_plan() -> String {
    let send = |name: &str| json!({"skill": "send", "inputs": {"name": name}, "id": name});
    let mut undo = send("undo");
    undo["after"] = json!(["make"]);
    let wait = json!({"skill": "look", "inputs": {"name": "stall"}});
    json!({"plan": [send("make"), wait], "asserts": [{"step": "look", "field": "state", "expected": "ok"}], "finally": [undo]}).to_string()
}

fn stalling_server() -> crate::Server {
    use crate::support::server::{Reply, reply};
    crate::Server::start(|request| {
        if request.line.ends_with("stall") { Reply::Stall } else { reply(200, json!({"state": "ok"})) }
    })
}
