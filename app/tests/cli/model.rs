//! The model reader, against a server that says what the test tells it to.

use serde_json::{Value, json};

use crate::sentences::outline;
use crate::skillflow;
use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};

pub const KEY: &str = "sk-a-key-for-tests";

pub fn completion(content: &str) -> Reply {
    reply(200, json!({"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": content}}]}))
}

/// Gives the answers in turn, and the last from then on.
fn model(answers: Vec<String>) -> Server {
    Server::start(move |request| completion(&answers[request.repeats.min(answers.len() - 1)]))
}

pub fn project(url: &str, provider: &str) -> Sandbox {
    let config = format!(
        "[model]\nprovider = \"{provider}\"\nname = \"tiny\"\nbase_url = \"{url}/v1\"\napi_key = \"${{KEY}}\"\ntimeout = \"60s\"\nrequests_per_minute = 60000"
    );
    skillflow().file("skillflow.toml", config).env("KEY", KEY)
}

/// Logs in by email and buys a VIP product, then takes the `last` steps.
pub fn sketch(last: &[(&str, &str)]) -> String {
    let mut steps = vec![
        json!({"quote": "log in by email", "skill": "login_email"}),
        json!({"quote": "buy a VIP product", "skill": "create_order", "inputs": [{"name": "product_type", "value": "vip"}, {"name": "quantity", "value": "1"}]}),
    ];
    steps.extend(last.iter().map(|(quote, skill)| json!({"quote": quote, "skill": skill})));
    json!({"steps": steps, "unclear": []}).to_string()
}

pub fn sentence(last: &str) -> String {
    format!("log in by email, buy a VIP product, {last}")
}

fn plan_with(server: &Server, last: &str, code: i32) -> Value {
    project(&server.url, "compatible").run(&["--demo", "plan", "--json", &sentence(last)]).exits(code).json()
}

#[test]
fn the_request_is_schema_constrained_and_holds_no_secret() {
    let server = model(vec![format!("<think>{{hm}}</think>```json\n{}\n```", sketch(&[("pay by card", "pay_card")]))]);
    let saved = json!({"intent": "log in with password old-secret-1 and pay by card", "plan": [{"skill": "login_password"}, {"skill": "pay_card"}]});
    let sandbox = project(&server.url, "ollama").file("plans/saved.json", saved.to_string());
    sandbox.run(&["--demo", "ask", &sentence("pay by card")]).exits(0).says("Plan by the model `tiny`");
    sandbox.run(&["--demo", "plan", "log in by email with password hunter2"]).exits(5);

    let requests = server.received();
    assert!(requests.iter().all(|request| !request.body.contains("hunter2") && !request.body.contains("old-secret-1")));
    assert_eq!(
        (requests[0].line.as_str(), &requests[0].headers["authorization"]),
        ("POST /v1/chat/completions", &format!("Bearer {KEY}"))
    );
    let mut body: Value = serde_json::from_str(&requests[0].body).unwrap();
    let messages = body["messages"].take();
    let said = |message: &Value| {
        format!("[{}]\n{}\n\n", message["role"].as_str().unwrap(), message["content"].as_str().unwrap())
    };
    insta::assert_snapshot!(format!("{}{body:#}", messages.as_array().unwrap().iter().map(said).collect::<String>()));
}

#[test]
fn a_model_reads_what_the_built_in_reader_cannot_and_is_not_trusted_further() {
    type Case = (&'static str, &'static [(&'static str, &'static str)], i32);
    let cases: &[Case] = &[
        ("pay by card", &[("pay by card", "pay_card")], 0),
        ("swipe the card at the till", &[("swipe the card at the till", "pay_card")], 5),
        ("pay with PayPal", &[("pay with PayPal", "pay_card")], 5),
        ("pay by card twice", &[("pay by card twice", "pay_card")], 5),
        ("pay", &[("pay", "pay_card")], 5),
        ("pay by card", &[("pay by card", "pay_wechat")], 0),
        ("apply coupon SAVE10, pay by card", &[("apply coupon SAVE10, pay by card", "pay_card")], 0),
        ("gift-wrap it, pay by card", &[("pay by card", "pay_card")], 5),
        ("pay by card and pay by WeChat", &[("pay by card", "pay_card"), ("pay by WeChat", "pay_wechat")], 5),
    ];
    let plan = |(last, steps, code): &Case| {
        let server = model(vec![sketch(steps)]);
        let planned = plan_with(&server, last, *code);
        assert_eq!(server.received().len(), 1);
        format!("{last}\n    {}\n{}", planned["planned_by"], outline(&planned))
    };
    insta::assert_snapshot!(cases.iter().map(plan).collect::<String>());
}

#[test]
fn yes_runs_a_reading_to_confirm_and_saves_it_as_pending() {
    let server = model(vec![sketch(&[("cough up the money", "pay_card")])]);
    let (sandbox, sentence) = (project(&server.url, "compatible"), sentence("cough up the money"));
    sandbox.run(&["--demo", "ask", &sentence]).exits(5).says("pass --yes");
    sandbox.run(&["--demo", "ask", &sentence, "--yes", "--save", "a.json"]).exits(0).says("PASSED");
    sandbox.run(&["--demo", "run", "a.json"]).exits(5).says("NEEDS REVIEW");
}

#[test]
fn a_right_reading_of_free_wording_costs_one_confirmation() {
    let steps = json!([
        {"quote": "Get into my account the mailbox way", "skill": "login_email"},
        {"quote": "splurge on a couple of the fancy members-only things", "skill": "create_order",
         "inputs": [{"name": "product_type", "value": "vip"}, {"name": "quantity", "value": "2"}]},
        {"quote": "put it on the plastic", "skill": "pay_card"},
        {"quote": "get cold feet and claw the cash back", "skill": "refund_order", "on": [2]},
        {"quote": "the paperwork should say REFUNDED", "skill": "check_order_status",
         "expect": [{"field": "status", "op": "eq", "value": "REFUNDED"}]},
    ]);
    let quotes: Vec<_> = steps.as_array().unwrap().iter().map(|step| step["quote"].as_str().unwrap()).collect();
    let server = model(vec![json!({"steps": steps}).to_string()]);
    let (sandbox, sentence) = (project(&server.url, "compatible"), quotes.join(", "));
    let planned = sandbox.run(&["--demo", "plan", "--json", &sentence]).exits(5).json();
    assert!(planned["questions"][0]["kind"] == "confirm" && planned["questions"][1].is_null(), "{planned:#}");
    sandbox
        .run(&["--demo", "ask", &sentence, "--answer", "reading=yes"])
        .exits(0)
        .says("quantity=2")
        .says("refund_order")
        .says("from the cache")
        .says("PASSED");
    assert_eq!(server.received().len(), 1, "answers need no second call");
}

#[test]
fn a_number_is_not_used_by_being_part_of_another() {
    let steps = json!([
        {"quote": "log in by email", "skill": "login_email"},
        {"quote": "buy 25 VIP products", "skill": "create_order",
         "inputs": [{"name": "product_type", "value": "vip"}, {"name": "quantity", "value": "25"}]},
        {"quote": "swipe the plastic at till 5", "skill": "pay_card"},
    ]);
    let server = model(vec![json!({"steps": steps}).to_string()]);
    let sentence = "log in by email, buy 25 VIP products, swipe the plastic at till 5";
    project(&server.url, "compatible").run(&["--demo", "ask", "--yes", sentence]).exits(5).says("accounts for \"5\"");
}

#[test]
fn where_both_readings_fit_the_words_a_person_chooses() {
    let steps = json!([
        {"quote": "log in by email", "skill": "login_email"},
        {"quote": "buy a VIP product", "skill": "create_order", "inputs": [{"name": "product_type", "value": "vip"}]},
        {"quote": "buy a normal product", "skill": "create_order", "inputs": [{"name": "product_type", "value": "normal"}]},
        {"quote": "cancel it", "skill": "cancel_order", "on": [2]},
    ]);
    let server = model(vec![json!({"steps": steps}).to_string()]);
    let (sandbox, sentence) = (project(&server.url, "compatible"), sentence("buy a normal product, cancel it"));
    sandbox.run(&["--demo", "ask", "--yes", &sentence]).exits(5).says("[reading]");
    for (answer, order) in [("reading=model", "$order.id"), ("reading=built-in", "$order_2.id")] {
        let planned = sandbox.run(&["--demo", "plan", "--json", &sentence, "--answer", answer]).exits(0).json();
        assert_eq!(planned["plan"]["plan"].as_array().unwrap().last().unwrap()["inputs"]["order_id"], order);
    }
}

#[test]
fn the_prompt_keeps_to_its_budget_in_a_large_catalogue() {
    let server = model(vec![String::new()]);
    let inputs: String = (0..40).map(|input| format!("inputs.field_{input} = {{ type = \"string\" }}\n")).collect();
    let skill = |number| {
        format!(
            "[skills.create_widget_{number}]\nservice = \"api\"\nmethod = \"POST\"\npath = \"/w\"\ndescription = \"Create a widget {}\"\n{inputs}",
            "很".repeat(500)
        )
    };
    let config = format!("[model]\nprovider = \"ollama\"\nname = \"m\"\nbase_url = \"{}\"\n", server.url);
    crate::project(&server, &(config + &(0..200).map(skill).collect::<String>()))
        .run(&["plan", "create a widget"])
        .exits(5);
    let body: Value = serde_json::from_str(&server.received()[0].body).unwrap();
    assert!((4_000..=8_000).contains(&body["messages"][0]["content"].as_str().unwrap().len()));
}

#[test]
fn a_mistake_goes_back_to_the_model() {
    let server = model(vec![sketch(&[("pay by card", "pay_plastic")]), sketch(&[("pay by card", "pay_card")])]);
    plan_with(&server, "pay by card", 0);
    assert!(server.received()[1].body.contains(r#"That is wrong: there is no skill \"pay_plastic\""#));
}

#[test]
fn nonsense_stops_after_three_repairs_or_the_same_mistake_three_times() {
    let varied = [
        "".into(),
        "{\"steps\": 1}".into(),
        sketch(&[("made up", "pay_card")]),
        sketch(&[("pay", "nothing")]),
        "never asked".into(),
    ];
    for (answers, requests) in [(vec!["I like turtles".into()], 3), (varied.to_vec(), 4)] {
        let server = model(answers);
        let planned = plan_with(&server, "pay by card", 5);
        assert_eq!((server.received().len(), &planned["planned_by"]["reader"]), (requests, &json!("built-in")));
        assert!(planned["questions"][0]["text"].as_str().unwrap().contains("gave no usable answer"));
    }
}

#[test]
fn a_model_that_cannot_be_used_is_exit_4() {
    let refusing = Server::start(|_| reply(401, json!({"error": {"message": format!("Incorrect key {KEY}")}})));
    let no_model = Server::start(|_| Reply::Raw(200, Vec::new(), "<html>".into()));
    let busy = Server::start(|_| Reply::Raw(429, vec![("retry-after", "0".into())], String::new()));
    for (url, cause) in [
        (&Server::stopped_url(), "could not connect"),
        (&refusing.url, "check `api_key`"),
        (&no_model.url, "not a chat completion"),
        (&busy.url, "429"),
    ] {
        project(url, "compatible").run(&["--demo", "ask", "log in"]).exits(4).says(cause).never_says(KEY);
    }
    assert_eq!((refusing.received().len(), busy.received().len()), (1, 3));
}

#[test]
fn a_models_query_is_bound_to_earlier_steps_and_confirmed() {
    let planned = |sql: &str| {
        let mut answer: Value =
            serde_json::from_str(&sketch(&[("check that it is stored", "query_database")])).unwrap();
        answer["steps"][2]["inputs"] = json!([{"name": "sql", "value": sql}]);
        answer["steps"][2]["expect"] = json!([{"field": "count", "op": "eq", "value": "1"}]);
        let server = model(vec![answer.to_string()]);
        let database = "[databases.store]\nurl = \"sqlite:store.db\"\nquery_database = true";
        let config =
            format!("{database}\n[model]\nprovider = \"compatible\"\nname = \"tiny\"\nbase_url = \"{}\"", server.url);
        let sandbox = skillflow().file("store.db", "").file("skillflow.toml", config);
        let ended = sandbox.run(&["--demo", "ask", "--answer=reading=yes", &sentence("check that it is stored")]);
        assert!(server.received()[0].body.contains("SQLite"));
        ended
    };
    planned("SELECT ':time' WHERE :order_id IS NOT NULL").exits(0).says("$order.id");
    planned("SELECT :invoice_id").exits(5).says("What is `:invoice_id`");
    planned("DELETE FROM orders").exits(5).says("has DELETE");
}

#[test]
fn steps_that_cannot_be_mended_leave_a_sure_reading_standing_and_say_so() {
    let server = model(vec![sketch(&[("words of its own", "pay_card")])]);
    let planned = plan_with(&server, "pay by card", 0);
    assert!(planned["planned_by"]["because"].as_str().unwrap().contains("is not in the sentence"));
    assert_eq!(plan_with(&server, "put it on the plastic", 5)["questions"][0]["id"], "reading");
}
