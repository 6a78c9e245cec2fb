//! Requests and responses with their headers, for `run --verbose` and `call`.

use serde_json::Value;
use skillflow_registry::{Exchange, plain};
use skillflow_runner::{Event, StepReport, Verdict};

use crate::detail::detail;
use crate::events::event;
use crate::text::{FAINT, STRONG, inert, is_unprintable, lines, paint};

/// An event as usual, and after a step everything that it sent and got.
pub fn event_in_full(own: &Event) -> String {
    let Event::StepFinished(step) = own else { return event(own) };
    let mut bare = step.clone();
    let exchanges = std::mem::take(&mut bare.exchanges);
    let mut shown = Vec::new();
    if step.outcome != Verdict::Failed
        && let Some(text) = &step.description
    {
        shown.push(detail("about", text));
    }
    shown.extend(
        (step.exchanges_dropped > 0)
            .then(|| detail("earlier", format!("{} requests are not kept", step.exchanges_dropped))),
    );
    shown.extend(exchanges.iter().flat_map(|one| in_full(one)));
    if exchanges.is_empty()
        && let Some(output) = &step.output
    {
        shown.push(detail("output", output));
    }
    shown.extend(step.captured.iter().map(|(name, value)| detail("captured", format!("{name} = {value}"))));
    event(&Event::StepFinished(bare)) + &lines(shown)
}

fn in_full(exchange: &Exchange) -> Vec<String> {
    let rest = |headers: &std::collections::BTreeMap<String, String>, body: &Value| {
        let headers = headers.iter().map(|(name, value)| detail("", format!("{name}: {value}")));
        Vec::from_iter(headers.chain((!body.is_null()).then(|| detail("", plain(body)))))
    };
    let mut shown = vec![detail("request", format!("{} {}", exchange.method, exchange.url))];
    shown.extend(rest(&exchange.headers, &exchange.body));
    match &exchange.response {
        Some(reply) => {
            shown.extend([detail("response", reply.status)].into_iter().chain(rest(&reply.headers, &reply.body)))
        }
        None => shown.push(detail("response", format!("none; {}", exchange.error.as_deref().unwrap_or_default()))),
    }
    shown
}

/// The requests of a `call`, and the headers of the last response. The body is only shown if the call has no output.
pub fn call(step: &StepReport) -> String {
    let mut shown = Vec::new();
    for exchange in &step.exchanges {
        let status = exchange.response.as_ref().map_or("no answer".into(), |reply| reply.status.to_string());
        shown.push(format!("{} {}  {}", exchange.method, inert(&exchange.url), paint(STRONG, status)));
    }
    let last = step.exchanges.last().and_then(|last| last.response.as_ref());
    shown.extend(
        last.iter().flat_map(|reply| &reply.headers).map(|(name, value)| paint(FAINT, format!("{name}: {value}"))),
    );
    shown.extend(step.log.lines().map(inert));
    let refusal = last.filter(|reply| step.outcome != Verdict::Passed && !reply.body.is_null());
    lines(shown) + &refusal.map(|reply| called_output(&format!("{:#}", reply.body))).unwrap_or_default()
}

/// `json` in full, or its lines if it is a text. Nothing in it can command the terminal.
pub fn called_output(json: &str) -> String {
    let text = serde_json::from_str::<String>(json).unwrap_or_else(|_| json.to_owned());
    let printable = |letter: char| {
        if is_unprintable(letter) && letter != '\t' { letter.escape_default().to_string() } else { letter.to_string() }
    };
    format!("\n{}", lines(text.lines().map(|line| line.chars().map(printable).collect()).collect()))
}
