//! Pages on which a careless check would be green.

use serde_json::{Value, json};

use super::{act, click, html, open, plan, read, shows, site};
use crate::support::server::{Received, Reply};

const TEXTS: &str = r#"<main><p>Note<mark style="padding: 3px">book</mark></p><p><b>UN</b>PAID</p><p>未支付</p>
    <p><b>State</b><span style="margin-left: 1em">DONE</span></p>
    <div style="height: 0; overflow: hidden">Folded</div><p style="opacity: 0">Faded</p>
    <div><h3>Pen</h3>Sold out</div><div><h3>Ink</h3><button>Buy</button></div>
    <button onclick="alert('Oops')">Warn</button><button onclick="sure.showModal()">Ask</button><a href="/gone">Leave</a>
    <dialog id="sure"><button>Yes</button></dialog>
    <dl><dt>Minus<dd>- $20.00<dt>Brackets<dd>($20.00)<dt>Comma<dd>0,500 €<dt>Phase<dd id="phase">Waiting</dl>
    <button onclick="setTimeout(() => { phase.textContent = 'Failed' }, 900)">Start</button></main>"#;

fn answer(request: &Received) -> Reply {
    match request.line.as_str() {
        "GET /" => html(TEXTS),
        "GET /list" => html("<h1>Tickets</h1><script>fetch('/data')</script>"),
        "GET /live" => html("<h1>Live</h1><script>fetch('/poll', {method: 'POST'})</script>"),
        "GET /wait" => html("<meta http-equiv='refresh' content='1; url=/'><h1>Waiting</h1>"),
        "GET /data" => Reply::Raw(503, Vec::new(), String::new()),
        "POST /poll" => Reply::Stall,
        _ => Reply::Raw(404, Vec::new(), "Not here".into()),
    }
}

fn lacks(inputs: Value) -> Value {
    read(inputs, "visible", false)
}

#[test]
#[ignore = "run by e2e/run"]
fn what_a_person_sees_holds() {
    let (_server, sandbox) = site(answer, "");
    let steps = [
        open("/"),
        shows("Notebook"),
        shows("UNPAID"),
        shows("DONE"),
        shows("未支付"),
        lacks(json!({"text": "PAID"})),
        lacks(json!({"text": "支付"})),
        lacks(json!({"text": "Folded"})),
        lacks(json!({"text": "Faded"})),
        read(json!({"name": "Minus"}), "number", -20),
        click("Warn"),
        shows("Oops"),
        click("Ask"),
        shows("Sold out"),
        lacks(json!({"name": "No", "within": "dialog"})),
        open("/live"),
        shows("Live"),
    ];
    sandbox.replays(plan(&steps)).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn what_only_seems_so_fails() {
    let (_server, sandbox) = site(answer, "");
    let mut not_failed = read(json!({"name": "Phase"}), "text", "Failed");
    not_failed["expect"]["op"] = "ne".into();
    let traps = [
        (vec![act("click", json!({"name": "Buy", "within": "Pen"})), shows("Ink")], r#"no element "Buy" within "Pen""#),
        (vec![open("/list"), read(json!({"role": "row"}), "count", 0)], "got 503 for GET"),
        (vec![click("Leave"), lacks(json!({"text": "Pen"}))], "answered 404"),
        (vec![click("Ask"), lacks(json!({"name": "Buy"}))], "is behind a dialog"),
        (vec![read(json!({"name": "Brackets"}), "number", 20)], "number"),
        (vec![read(json!({"name": "Comma"}), "number", 500)], "number"),
        (vec![open("/wait"), lacks(json!({"text": "UNPAID"}))], "visible"),
        (vec![click("Start"), not_failed], "Failed"),
        (vec![click("Start"), read(json!({"name": "Phase"}), "text", "Waiting")], "Failed"),
    ];
    for (steps, words) in traps {
        sandbox.replays(plan(&[vec![open("/")], steps].concat())).exits(1).says(words);
    }
}
