//! The demo shop as a process of its own, and a proxy that changes its traffic.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::Value;

use super::Sandbox;
use super::server::{Received, Reply, Server};

pub struct Shop {
    child: Child,
    pub url: String,
}

impl Shop {
    pub fn start(sandbox: &Sandbox) -> Self {
        let (mut child, mut line) = (sandbox.spawn(&["demo", "--listen", "127.0.0.1:0"]), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
        Self { url: url.trim_end_matches([',', ';', '.']).to_owned(), child }
    }

    /// `change` gets each request's line and the JSON of its reply.
    pub fn behind(&self, change: impl Fn(&str, &mut Value) + Send + Sync + 'static) -> Server {
        let url = self.url.clone();
        Server::start(move |request| {
            let (status, mut body) = forward(&url, request);
            change(&request.line, &mut body);
            Reply::Raw(status, Vec::new(), body.to_string())
        })
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// HTTP/1.0, so that the body ends with its connection.
pub fn forward(url: &str, request: &Received) -> (u16, Value) {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    let kept =
        request.headers.iter().filter(|(name, _)| !["content-length", "accept-encoding"].contains(&name.as_str()));
    let headers: String = kept.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let Received { line, body, .. } = request;
    stream
        .write_all(format!("{line} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .unwrap();
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    let body = text.split_once("\r\n\r\n").unwrap().1;
    (text[9..12].parse().unwrap(), body.parse().unwrap_or(body.into()))
}
