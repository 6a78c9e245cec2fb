//! What each release stored must open whole, and mean the same.

mod first;
mod second;

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::skillflow;
use crate::support::Sandbox;
use crate::support::server::{Received, Reply, Server};

/// The service that the releases' plans were written for.
fn desk_reply(request: &Received) -> Reply {
    let ticket = json!({"id": 7, "state": "open", "hours": 1.5, "labels": ["new", "urgent"]});
    let (status, body) = match request.line.as_str() {
        line if line.contains("/404") => (404, json!({"message": "no such ticket"})),
        line if line.ends_with("/token") => (200, json!({"access_token": "granted-token"})),
        line if line.ends_with("/graphql") => (200, json!({"data": {"viewer": {"name": "Ada"}}})),
        line if line.starts_with("GET") => (200, json!({"code": 10000, "ticket": ticket})),
        _ => (200, ticket),
    };
    let headers = vec![("content-type", "application/json".into()), ("x-version", "3".into())];
    Reply::Raw(status, headers, body.to_string())
}

fn project(release: &str, desk: &Server) -> Sandbox {
    let sandbox = skillflow().folder("", &format!("{release}/project"));
    sandbox.env("DESK_URL", &desk.url).env("DESK_TOKEN", "not-a-real-token")
}

/// Writes requests in the form of a release's `requests.txt`.
fn as_text(requests: impl IntoIterator<Item = Received>) -> String {
    let names = ["authorization", "cookie", "x-key", "x-kind", "x-request", "x-signature", "x-tenant"];
    let text = |request: Received| {
        let headers = names.map(|name| request.headers.get(name).map(|value| format!("  {name}: {value}\n")));
        format!("{} {}\n{}", request.line, request.body, headers.into_iter().flatten().collect::<String>())
    };
    requests.into_iter().map(text).collect()
}

/// Asserts that the chat's routes give all that they gave in that release.
fn assert_history(chat: &Chat, release: &str) {
    let history: Value = std::fs::read_to_string(format!("{release}/history.json")).unwrap().parse().unwrap();
    for (route, answer) in history.as_object().unwrap() {
        assert_holds(&chat.get(route), answer, route);
    }
}

/// A later release may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, then)| assert_holds(&now[key], then, &format!("{at}/{key}")))
        }
        Value::Array(items) if now.as_array().is_some_and(|now| now.len() == items.len()) => {
            (0..).zip(items).for_each(|(index, then)| assert_holds(&now[index], then, &format!("{at}/{index}")))
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}
