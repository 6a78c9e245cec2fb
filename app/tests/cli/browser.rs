//! Browser steps as far as they need no browser: plans, the page library and the planner.

use serde_json::{Value, json};

use crate::model;
use crate::support::model::{calls, scripted};
use crate::{SUITE, skillflow};

const CASE: &str = "Precondition: the user is registered with the nickname qa-demo. 1. Open the login page. 2. Enter the correct \
    username and password. 3. Click Log in. Expected: the home page shows the nickname qa-demo and loads within 2 seconds";
const IN_CHINESE: &str = "前置条件：用户已注册，昵称为qa-demo。1. 打开登录页面。2. 输入正确的用户名和密码。3. 点击登录。\
    预期结果：首页显示昵称qa-demo，并且在2秒内加载完成";

fn planned(sentence: &str, code: i32) -> Value {
    skillflow().run(&["--demo", "plan", "--json", sentence]).exits(code).json()
}

/// Each browser step's inputs with its asserts, and each other step's skill.
fn outline(planned: &Value) -> Vec<String> {
    let words = |value: &Value| skillflow_registry::plain(value);
    let line = |step: &Value| {
        let shown = if words(&step["skill"]).starts_with("web_") { usize::MAX } else { 0 };
        let inputs = step["inputs"].as_object().unwrap().values().map(words).take(shown);
        let asserts =
            planned["plan"]["asserts"].as_array().unwrap().iter().filter(|one| one["step"] == step["outputs_as"]);
        let asserts = asserts.map(|one| {
            format!("[{} {} {}]", words(&one["field"]), one["op"].as_str().unwrap_or("eq"), words(&one["expected"]))
        });
        [words(&step["skill"])].into_iter().chain(inputs).chain(asserts).collect::<Vec<_>>().join(" ")
    };
    planned["plan"]["plan"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_written_case_plans_alike_in_both_languages() {
    let steps = [
        "web_open /shop/login true",
        "web_action fill textbox Username tester",
        "web_action fill textbox Password 123",
        "web_action click button Log in",
        "web_read [path eq /shop]",
        "web_read status Nickname [text eq qa-demo]",
        "web_read [load_ms le 2000]",
    ];
    for case in [CASE, IN_CHINESE] {
        let planned = planned(case, 0);
        assert_eq!(outline(&planned), steps);
        assert_eq!(planned["plan"]["plan"][3]["sources"]["inputs.name"]["source"], "screenshot_based");
        assert!(planned["plan"]["assumes"].to_string().contains("qa-demo"));
    }
}

#[test]
fn api_steps_set_up_and_a_compound_step_is_taken_apart() {
    let paid = outline(&planned("order and pay by API, open the order page, it shows PAID", 0));
    assert_eq!(
        paid[4..],
        [
            "web_open /shop/orders/${order.id} $login.token [path eq /shop/orders/${order.id}]",
            "web_read PAID [visible eq true]"
        ]
    );
    let found =
        outline(&planned(r#"open the products page, search for "book" and filter by Virtual, 1 product is listed"#, 0));
    let atomic = [
        "fill searchbox Search products book",
        "press searchbox Search products Enter",
        "select combobox Type Virtual",
        "click button Search",
    ];
    assert_eq!(found[1..5], atomic.map(|step| format!("web_action {step}")));
    assert_eq!(found[5], "web_read listitem Products [count eq 1]");
}

#[test]
fn a_login_on_the_page_never_has_that_of_the_api_behind_it() {
    let sentence = "create an order by API, open the login page, enter the correct username and password, click Log in, the nickname is qa-demo";
    assert!(outline(&planned(sentence, 0)).contains(&"web_open /shop/login true".to_owned()));
}

#[test]
fn a_result_goes_with_its_step_only_where_it_says_so() {
    let last = |results: &str| {
        outline(&planned(&format!("Steps: 1. Open the home page. 2. Click Cart.\nExpected: {results}"), 0))
    };
    assert_eq!(last(r#"1. "Oops" is not shown. 2. It shows "Log in"."#)[1], "web_action click link Cart");
    assert_eq!(last("Step 1: the home page opens.\nIt shows \"Log in\".")[1], "web_read [path eq /shop]");
}

#[test]
fn doubt_is_a_question_and_its_choices_settle_it() {
    let sentence = r#"log in, open the products page, click Add to cart, it shows "Added""#;
    let question = planned(sentence, 5)["questions"][0].take();
    assert_eq!(question["choices"].as_array().unwrap().len(), 4);
    let answer = format!("{}={}", question["id"].as_str().unwrap(), question["choices"][2].as_str().unwrap());
    let settled = skillflow().run(&["--demo", "plan", "--json", sentence, "--answer", &answer]).exits(0).json();
    assert!(outline(&settled).contains(&"web_action click button Add to cart E-book".to_owned()));

    for rest in [
        "click Checkout, it shows \"x\"",
        "click Place order, it shows \"x\"",
        "wait 2 seconds, it shows \"x\"",
        "an error is shown",
        "the Checkout button is not shown",
        "it shows \"x\" in red",
        "enter a very long name in Username, it shows \"x\"",
        "it shows \"x\" once",
        "Username is not negative",
        "Username is not Ada or Bob",
        "enter 200 characters in Username, it shows \"x\"",
    ] {
        let asked = planned(&format!("open the login page, {rest}"), 5)["questions"][0].take();
        assert!(asked["id"] == "clause-web2" && asked["choices"] == json!([]), "{rest}: {asked}");
    }
    assert_eq!(planned("open the login page, click Log in", 5)["questions"][0]["id"], "expect");
}

#[test]
fn a_typed_password_becomes_a_variable() {
    for step in [
        "enter hunter2-x9 in the password field",
        "enter the password hunter2-x9",
        "log in as tester with password hunter2-x9",
    ] {
        let sentence = format!("open the login page, {step}, it shows \"x\"");
        let plan = planned(&sentence, 0).to_string();
        assert_eq!(["hunter2", "$vars.typed_secret_"].map(|text| plan.matches(text).count()), [0, 1], "{step}");
        skillflow().run(&["--demo", "plan", &sentence]).exits(0).never_says("hunter2");
    }
}

#[test]
fn a_model_sees_the_pages_that_it_picks_and_cannot_invent_a_control() {
    let sentence = r#"open the products page, grab the downloadable one, it shows "Log in""#;
    let plans = |button: &str, images: bool| {
        let click = json!({"action": "click", "role": "button", "name": button, "within": "E-book"});
        let plan = json!({
            "plan": [
                {"quote": "open the products page", "skill": "web_open", "inputs": {"path": "/shop/products"}},
                {"quote": "grab the downloadable one", "skill": "web_action", "inputs": click},
                {"quote": "it shows \"Log in\"", "skill": "web_read", "inputs": {"text": "Log in"}},
            ],
            "asserts": [{"quote": "it shows \"Log in\"", "step": "web_read", "field": "visible", "expected": true}],
        });
        let server = scripted(json!({"choose": [{"skills": [], "pages": ["products", "login"]}], "write": [plan]}));
        let sandbox = model::with(&server);
        let config = format!("{}\nimages = {images}", sandbox.read("skillflow.toml"));
        (sandbox.file("skillflow.toml", config).run(&["--demo", "plan", "--json", sentence]), server)
    };
    let screenshots = |body: &str| body.matches("data:image/jpeg;base64,/9j/").count();
    let (ended, server) = plans("Add to cart", true);
    let planned = ended.exits(0).json();
    assert_eq!(planned["plan"]["plan"][1]["sources"]["inputs.name"]["source"], "screenshot_based");
    assert_eq!(calls(&server), ["choose", "write", "compare"]);
    assert_eq!(server.received().iter().map(|request| screenshots(&request.body)).collect::<Vec<_>>(), [0, 2, 0]);

    let (ended, server) = plans("Download", false);
    ended.exits(5).says("No captured page has the button");
    assert!(server.received().iter().all(|request| screenshots(&request.body) == 0));
    let prompt = &server.received()[0].body;
    assert!(
        prompt.contains("correct value tester") && prompt.contains("correct value SECRET1X"),
        "the password is hidden"
    );
}

#[test]
fn the_validator_refuses_what_a_browser_step_cannot_mean() {
    let refused = [
        ("web_open", json!({"path": "https://example.com/"}), "must stay on the service"),
        ("web_open", json!({"path": "//example.com/"}), "must stay on the service"),
        ("web_read", json!({"name": "//div[1]"}), "no XPath"),
        ("web_read", json!({"role": "buton"}), "button"),
        ("web_action", json!({"action": "sleep", "value": 1}), "click"),
        ("web_action", json!({"action": "fill", "name": "A"}), "needs a `value`"),
        ("web_action", json!({"action": "click"}), "needs an element"),
        ("web_action", json!({"action": "press", "value": "Entre"}), "there is no key"),
    ];
    for (skill, inputs, words) in refused {
        let plan = json!({"plan": [{"skill": skill, "inputs": inputs}], "asserts": [{"step": skill, "field": "title", "expected": "x"}]});
        skillflow().plan(plan).run(&["--demo", "check", "plan.json"]).exits(3).says(words);
    }
}

#[test]
fn only_a_plan_with_a_browser_step_needs_a_browser() {
    let sandbox = skillflow().file("skillflow.toml", "[browser]\nprogram = \"no-such-browser\"");
    sandbox.run(&["--demo", "run", &format!("{SUITE}/refund.json")]).exits(0);
    sandbox.run(&["--demo", "ask", CASE]).exits(2).says("install Chrome or Chromium");
    skillflow().env("CHROME", "no-such-browser").run(&["--demo", "ask", CASE]).exits(2).says("correct $CHROME");
}

#[test]
fn a_library_file_is_read_as_people_save_it_or_refused_by_name() {
    let page = r#"{"version": 1, "name": "start", "service": "web", "path": "/", "controls": [{"role": "button", "name": "Go"}]}"#;
    let project = |text: String| {
        skillflow()
            .file("skillflow.toml", "[services.web]\nbase_url = \"http://127.0.0.1:1\"\nbrowser = true")
            .file("pages/start.json", text)
    };
    project(format!("\u{feff}{}", page.replace(", ", ",\r\n")))
        .run(&["plan", "click Go, it shows \"Done\""])
        .exits(0)
        .says("path=\"/\"");
    project(page.replace("role", "rol")).run(&["pages"]).exits(2).says("start.json").says("unknown field `rol`");
    project(page.replace(": 1", ": 2")).run(&["pages"]).exits(2).says("upgrade");
}

#[test]
fn numbered_results_are_not_matched_to_their_steps_without_a_question() {
    let case = "Steps:\n1. Open the login page\n2. Enter \"ada\" in Username\n3. Click Log in\n\
        Expected:\n1. The login page opens\n2. It shows \"Log in\"\n3. It shows \"Welcome\"";
    assert_eq!(planned(case, 5)["questions"][0]["id"], "numbering");
    skillflow().run(&["--demo", "plan", case, "--answer", "numbering=at the end"]).exits(0);
}
