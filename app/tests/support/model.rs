//! Servers that stand in for a language model: one that says what a test tells it to, and one that replays recordings.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::server::{Received, Reply, Server, reply};

pub fn completion(content: &str) -> Reply {
    reply(200, json!({"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": content}}]}))
}

/// The `[model]` table for such a server.
pub fn model_table(server: &Server) -> String {
    format!(
        "\n[model]\nprovider = \"compatible\"\nname = \"tiny\"\nbase_url = \"{}\"\nrequests_per_minute = 60000\n",
        server.url
    )
}

/// The text of each message of a request.
pub fn messages(received: &Received) -> Vec<String> {
    let body: Value = received.body.parse().unwrap();
    let text =
        |message: &Value| message["content"].as_str().map_or_else(|| message["content"].to_string(), str::to_owned);
    body["messages"].as_array().unwrap().iter().map(text).collect()
}

/// Which of the planner's four calls a request is: `choose`, `write`, `compare` or `refusal`.
pub fn call_of(received: &Received) -> &'static str {
    let starts =
        [("A tester's request", "choose"), ("You review a test", "compare"), ("A test expects a call", "refusal")];
    let system = messages(received).remove(0);
    starts.into_iter().find(|(start, _)| system.starts_with(start)).map_or("write", |(_, call)| call)
}

pub fn calls(server: &Server) -> Vec<&'static str> {
    server.received().iter().map(call_of).collect()
}

/// The tester's words in a request, without the answers to any questions.
fn sentence_of(received: &Received) -> String {
    let user = messages(received).remove(1);
    let rest = user.split_once("# Request\n").map_or("", |(_, rest)| rest);
    rest.split("\n\n").next().unwrap().trim().to_owned()
}

/// `script` gives the replies for a sentence, as lists under the names of the calls. Each list is used in turn, and its
/// last reply from then on. A call with no list is refused.
fn following(script: impl Fn(&str) -> Value + Send + Sync + 'static) -> Server {
    let counts = Mutex::new(HashMap::<_, usize>::new());
    Server::start(move |received| {
        let (sentence, call) = (sentence_of(received), call_of(received));
        let replies = script(&sentence)[call].as_array().cloned().unwrap_or_default();
        let count =
            *counts.lock().unwrap().entry((sentence.clone(), call)).and_modify(|count| *count += 1).or_default();
        match replies.get(count).or(replies.last()) {
            Some(Value::String(text)) => completion(text),
            Some(object) => completion(&object.to_string()),
            None => reply(400, json!({"error": {"message": format!("no `{call}` reply for: {sentence}")}})),
        }
    })
}

/// Follows one script for every sentence. Unless the script says otherwise, it approves whatever it is asked to judge.
pub fn scripted(script: Value) -> Server {
    let mut whole = json!({"compare": [{"differences": []}], "refusal": [{"intended": true}]});
    whole.as_object_mut().unwrap().extend(script.as_object().cloned().unwrap());
    following(move |_| whole.clone())
}

/// Writes these plans in turn, and approves them.
pub fn writing(replies: &[Value]) -> Server {
    scripted(json!({"write": replies}))
}

/// Each recording is the script for the sentence under its `request`.
pub fn replaying(recordings: Vec<Value>) -> Server {
    following(move |sentence| recordings.iter().find(|one| one["request"] == sentence).cloned().unwrap_or_default())
}
