//! `skillflow heal` and `skillflow drift`.

mod delivery;
mod documents;
mod guards;
mod model;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::server::{Received, Reply, Server, reply};
use crate::support::shop::Shop;
use crate::support::{Ended, Sandbox};
use crate::{SNAPSHOTS, SUITE, skillflow};

pub const ADAPTERS: &str = "skillflow.adapters.json";
const SKILLS: &str = r#"
    [skills.get_invoice]
    method = "GET"
    path = "/invoices/{id}"
    inputs.id = "integer"
    [skills.create_invoice]
    method = "POST"
    path = "/invoices"
    inputs = { amount = "integer", note = { type = "string", required = false } }
"#;

type Behaviour = Box<dyn Fn(&Received) -> Reply + Send>;

/// An API of invoices that a test changes as it goes, and a project whose plan expects a total of 30.
pub struct Billing {
    pub server: Server,
    behaviour: Arc<Mutex<Behaviour>>,
    pub project: Sandbox,
}

fn invoice() -> Value {
    json!({"id": 7, "total": 30, "subtotal": 30, "state": "open"})
}

fn plan(field: &str, check: Value) -> String {
    let mut assert = json!({"step": "get_invoice", "field": field});
    assert.as_object_mut().unwrap().extend(check.as_object().cloned().unwrap());
    let steps = json!([
        {"skill": "create_invoice", "inputs": {"amount": 30}},
        {"skill": "get_invoice", "inputs": {"id": 7}},
    ]);
    format!("{:#}", json!({"plan": steps, "asserts": [assert]}))
}

impl Billing {
    /// After one run that passed. `settings` are at the top of its configuration.
    pub fn new(settings: &str) -> Self {
        let behaviour = Arc::new(Mutex::new(Box::new(|_: &Received| reply(200, invoice())) as Behaviour));
        let shared = Arc::clone(&behaviour);
        let server = Server::start(move |request| shared.lock().unwrap()(request));
        let config = format!("{settings}\n[services.billing]\nbase_url = \"{}\"\n{SKILLS}", server.url);
        let project =
            skillflow().file("skillflow.toml", config).file("plans/total.json", plan("total", json!({"expected": 30})));
        project.run(&["run", "plans"]).exits(0);
        Self { server, behaviour, project }
    }

    pub fn disposable() -> Self {
        Self::new("disposable = true")
    }

    fn behaves(&self, behaviour: impl Fn(&Received) -> Reply + Send + 'static) {
        *self.behaviour.lock().unwrap() = Box::new(behaviour);
    }

    pub fn answers(&self, body: Value) {
        self.behaves(move |_| reply(200, body.clone()));
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.project.path().join(name), content).unwrap();
    }

    fn run(&self) -> Ended {
        self.project.run(&["run", "plans"])
    }

    fn heal(&self, flags: &[&str]) -> Ended {
        self.project.run(&[&["heal", "plans"], flags].concat())
    }

    fn cause(&self, code: i32) -> Value {
        self.heal(&["--apply", "--json"]).exits(code).json()["causes"][0].take()
    }

    pub fn has_adapters(&self) -> bool {
        self.project.path().join(ADAPTERS).exists()
    }
}

#[test]
fn one_fix_mends_every_plan_and_is_pointed_out_when_it_is_needless() {
    let (sandbox, shop) = (skillflow(), Shop::start(&skillflow()));
    let drifted = shop.behind(|line, body| {
        if line.starts_with("GET /orders/")
            && let Some(order) = body.as_object_mut()
        {
            let status = order.remove("status").unwrap();
            order.insert("order_status".into(), status);
        }
    });
    let plans = format!("{SUITE}/negative");
    let on = |url: &str, command: &str, flags: &[&str]| {
        sandbox.run(&[&[&format!("--demo={url}"), command, &plans], flags].concat())
    };
    on(&shop.url, "run", &[]).exits(0);
    on(&drifted.url, "run", &[]).exits(1);
    on(&drifted.url, "heal", &[]).exits(0).looks_like("healed", SNAPSHOTS);
    on(&drifted.url, "run", &[]).exits(1);

    on(&drifted.url, "heal", &["--apply"]).exits(0);
    let used = "an adapter was used: shop, GET /orders/{id}: read `order_status` as `status`";
    on(&drifted.url, "run", &["--junit", "junit.xml", "--html", "report.html"]).exits(0).says(used);
    assert!(sandbox.read("junit.xml").contains(used) && sandbox.read("report.html").contains(used));
    on(&drifted.url, "heal", &[]).exits(0).says("nothing to heal").never_says("no longer needed");
    on(&shop.url, "run", &[]).exits(0).says("an adapter was not needed");
    on(&shop.url, "heal", &[]).exits(0).says("An adapter is no longer needed: shop, GET /orders/{id}");
}

#[test]
fn a_refused_request_is_followed_to_its_new_names_defaults_and_path() {
    let billing = Billing::disposable();
    billing.behaves(|request| match request.line.as_str() {
        "POST /invoices" => reply(410, json!({"message": "use /v2/invoices"})),
        "POST /v2/invoices" if !request.body.contains("total_amount") => {
            reply(422, json!({"message": "total_amount is required"}))
        }
        "POST /v2/invoices" if !request.body.contains("EUR") => {
            reply(422, json!({"message": "currency is required; the default is EUR"}))
        }
        _ => reply(200, invoice()),
    });
    billing.heal(&["--apply"]).exits(0).says("3 of 3");
    billing.run().exits(0);
    let sent = billing.server.received().into_iter().rfind(|request| request.line.starts_with("POST")).unwrap();
    assert_eq!(sent.body, r#"{"total_amount":30,"currency":"EUR"}"#);
}

#[test]
fn nothing_is_sent_where_the_environment_is_not_disposable() {
    let billing = Billing::new("");
    billing.answers(json!({"data": {"id": 7, "totalAmount": 30, "subtotal": 30, "state": "open"}}));
    billing.heal(&[]).exits(2).says("`run` them first");
    billing.run().exits(1);
    let sent = billing.server.lines().len();
    billing.heal(&["--apply"]).exits(0).says("verified offline only");
    assert_eq!(billing.server.lines().len(), sent);
    billing.heal(&[]).exits(2).says("`run` them first");
    billing.run().exits(0);
}

#[test]
fn failures_are_sorted_by_kind() {
    let billing = Billing::disposable();
    for (status, kind, code) in
        [(503, "environment", 4), (401, "environment", 4), (500, "bug", 1), (418, "undecided", 5)]
    {
        billing.behaves(move |_| reply(status, json!({})));
        assert_eq!(billing.cause(code)["kind"], kind);
    }
    billing.behaves(|_| Reply::HangUp);
    assert_eq!(billing.cause(4)["kind"], "environment");
    assert!(!billing.has_adapters());
}

#[test]
fn an_adapter_that_the_service_no_longer_takes_is_removed() {
    let billing = Billing::disposable();
    for (name, words) in [("totalAmount", "send `amount` as `totalAmount`"), ("amount", "remove the adapter")] {
        billing.behaves(move |request| match request.body.is_empty() || request.body.contains(name) {
            true => reply(200, invoice()),
            false => reply(422, json!({"message": format!("{name} is required")})),
        });
        billing.heal(&["--apply"]).exits(0).says(words).says("1 of 1");
        billing.run().exits(0);
    }
    billing.run().never_says("adapter");
}

#[test]
fn an_environment_with_its_own_address_does_not_inherit_disposable() {
    let live = Server::start(|_| reply(404, json!({})));
    let billing = Billing::new(&format!("disposable = true\nenv.live.services.billing.base_url = \"{}\"", live.url));
    billing.project.run(&["run", "plans", "--env", "live"]).exits(1);
    billing.heal(&["--env", "live"]).exits(5);
    assert_eq!(live.lines().len(), 1);
}

#[test]
fn a_token_under_a_new_name_is_not_stored() {
    let billing = Billing::disposable();
    billing.write("plans/total.json", plan("token", json!({"op": "exists"})));
    billing.answers(json!({"token": "first-secret"}));
    billing.run().exits(0);
    billing.answers(json!({"sid": "second-secret"}));
    billing.run().exits(1);
    let file = std::fs::read_dir(billing.project.path().join(".skillflow/runs/failures")).unwrap();
    let stored: String = file.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(stored.contains("sid") && !stored.contains("second-secret"), "{stored}");
}

#[test]
fn a_captured_header_that_is_renamed_is_healed() {
    let billing = Billing::disposable();
    let steps =
        json!([{"skill": "get_invoice", "inputs": {"id": 7}, "capture": {"trace": {"header": "X-Request-Id"}}}]);
    let plan = json!({"plan": steps, "asserts": [{"expr": "trace == 'abc'"}]});
    billing.behaves(|_| crate::reply_with(200, &[("x-request-id", "abc")], &invoice().to_string()));
    std::fs::write(billing.project.path().join("plans/total.json"), plan.to_string()).unwrap();
    billing.project.run(&["run", "plans"]).exits(0);
    billing.behaves(|_| crate::reply_with(200, &[("request-id", "abc")], &invoice().to_string()));
    billing.project.run(&["run", "plans"]).exits(1);
    billing.project.run(&["heal", "plans", "--apply"]).says("the header `x-request-id` is gone");
    billing.project.run(&["run", "plans"]).exits(0);
}
