//! An HTTP server on plain sockets, so that it can hang up or stall in the middle of an exchange.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Received {
    /// Such as `POST /things?a=1`.
    pub line: String,
    pub headers: HashMap<String, String>,
    pub body: String,
    /// How often this line came before.
    pub repeats: usize,
}

pub enum Reply {
    Raw(u16, Vec<(&'static str, String)>, String),
    /// A reply whose body need not be UTF-8.
    Bytes(u16, Vec<(&'static str, String)>, Vec<u8>),
    /// An event stream that sends each text as it comes, and stays open until the sender is dropped.
    Events(std::sync::mpsc::Receiver<String>),
    HangUp,
    Stall,
    Endless,
}

pub fn reply(status: u16, body: Value) -> Reply {
    Reply::Raw(status, Vec::new(), body.to_string())
}

type Log = (Mutex<Vec<Received>>, Condvar);

pub struct Server {
    pub url: String,
    log: Arc<Log>,
}

impl Server {
    pub fn start(answer: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (log, answer) = (Arc::clone(&server.log), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, answer) = (Arc::clone(&log), Arc::clone(&answer));
                std::thread::spawn(move || serve(stream, &log, &*answer));
            }
        });
        server
    }

    /// The address of a server that has stopped.
    pub fn stopped_url() -> String {
        format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
    }

    pub fn received(&self) -> Vec<Received> {
        self.log.0.lock().unwrap().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.received().into_iter().map(|request| request.line).collect()
    }

    pub fn wait_for(&self, line: &str) {
        self.wait_for_times(line, 1);
    }

    pub fn wait_for_times(&self, line: &str, times: usize) {
        let is_missing = |log: &mut Vec<Received>| log.iter().filter(|request| request.line == line).count() < times;
        let waited = self.log.1.wait_timeout_while(self.log.0.lock().unwrap(), Duration::from_secs(180), is_missing);
        assert!(!waited.unwrap().1.timed_out(), "{line} never came");
    }
}

fn response(status: u16, headers: &[(&str, String)], body: &[u8]) -> Vec<u8> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    [format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

fn serve(mut stream: TcpStream, log: &Log, answer: &dyn Fn(&Received) -> Reply) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    loop {
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let line = head.first()?.trim_end_matches(" HTTP/1.1").to_owned();
        let pairs = head[1..].iter().filter_map(|header| header.split_once(": "));
        let headers: HashMap<_, _> = pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;

        let mut received = log.0.lock().unwrap();
        let repeats = received.iter().filter(|earlier| earlier.line == line).count();
        let request = Received { line, headers, body: String::from_utf8_lossy(&body).into(), repeats };
        received.push(request.clone());
        drop(received);
        log.1.notify_all();

        match answer(&request) {
            Reply::Raw(status, headers, body) => stream.write_all(&response(status, &headers, body.as_bytes())).ok()?,
            Reply::Bytes(status, headers, body) => stream.write_all(&response(status, &headers, &body)).ok()?,
            Reply::Endless => {
                stream.write_all(b"HTTP/1.1 200 X\r\n\r\n").ok()?;
                loop {
                    stream.write_all(&[b' '; 1 << 16]).ok()?;
                }
            }
            Reply::Events(texts) => {
                stream.write_all(b"HTTP/1.1 200 X\r\ncontent-type: text/event-stream\r\n\r\n").ok()?;
                return texts.iter().try_for_each(|text| stream.write_all(text.as_bytes())).ok();
            }
            Reply::HangUp => return None,
            Reply::Stall => return reader.read_to_end(&mut Vec::new()).ok().map(drop),
        }
    }
}
