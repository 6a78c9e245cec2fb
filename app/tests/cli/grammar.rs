//! The built-in reader's examples in the manual, read from its pages. Each must be exact, and the snapshots hold their plans.

use serde_json::{Value, json};

use crate::reading::{echo, tracker};
use crate::sentences::outline;
use crate::skillflow;
use crate::support::Sandbox;

const READER: &str = include_str!("../../../docs/built-in-reader.md");
const BROWSER: &str = include_str!("../../../docs/browser.md");

fn in_backticks(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// Each table of examples, with the last words in backticks before it, which its examples follow.
fn tables(page: &str) -> Vec<(&str, Vec<&str>)> {
    let paragraphs: Vec<_> = page.split("\n\n").collect();
    let of_examples = paragraphs.windows(2).filter(|pair| pair[1].lines().next().unwrap().ends_with("| for example |"));
    of_examples.map(|pair| (in_backticks(pair[0]).last().unwrap(), in_backticks(pair[1]).collect())).collect()
}

/// A step with no check is asked only what it expects.
fn exact(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let planned = sandbox.run(&[arguments, &["--json"]].concat()).json();
    let is_exact = planned["questions"].as_array().unwrap().iter().all(|question| question["id"] == "expect");
    assert!(is_exact, "{arguments:?}\n{}", outline(&planned));
    outline(&json!({"plan": planned["plan"], "added": planned["added"]}))
}

#[test]
fn every_example_of_the_grammar_is_exact() {
    let (server, mut plans) = (echo(), String::new());
    let tables = tables(READER);
    let [sentences @ .., (saved, follow_ups)] = &tables[..] else { panic!() };
    assert_eq!(sentences.len(), 4);
    for (before, examples) in sentences {
        let is_the_shop = before.starts_with("log in");
        let (sandbox, project) =
            if is_the_shop { (skillflow(), "--demo") } else { (tracker(&server), "--var=name=Notes") };
        for example in examples {
            plans += &format!(
                "{before}, {example}\n{}",
                exact(&sandbox, &[project, "plan", &format!("{before}, {example}")])
            );
        }
    }
    let sandbox = skillflow();
    sandbox.run(&["--demo", "plan", saved, "--save", "a.json"]).exits(0);
    for follow_up in follow_ups {
        let arguments = ["--demo", "plan", follow_up, "--edit", "a.json", "--save", "b.json", "--overwrite"];
        plans += &format!("{follow_up}\n{}", exact(&sandbox, &arguments));
    }
    insta::assert_snapshot!(plans);
}

#[test]
fn the_checks_of_the_shop_pass_on_the_shop() {
    let (before, examples) = tables(READER).swap_remove(2);
    examples
        .iter()
        .for_each(|example| drop(skillflow().run(&["--demo", "ask", &format!("{before}, {example}")]).exits(0)));
}

#[test]
fn every_example_about_pages_is_exact() {
    let control =
        |role: &str, name: &str, within: &str| json!({"role": role, "name": name, "within": within, "form": 1});
    let mut controls: Vec<Value> = [
        ("textbox", "Title", ""),
        ("textbox", "Name", ""),
        ("spinbutton", "Quantity", ""),
        ("button", "Pay", ""),
        ("button", "Save", ""),
        ("button", "Add to cart", "Notebook"),
        ("button", "Add to cart", "Pen"),
        ("checkbox", "Remember me", ""),
        ("link", "Help", ""),
        ("button", "Choose file", ""),
        ("searchbox", "Search", ""),
        ("definition", "Status", ""),
        ("definition", "Total", ""),
        ("list", "Products", ""),
    ]
    .map(|(role, name, within)| control(role, name, within))
    .into();
    controls.push(json!({"role": "combobox", "name": "Payment method", "options": ["Card", "Cash"]}));
    controls.push(json!({"role": "combobox", "name": "Type", "options": ["Virtual"]}));
    let login =
        [control("textbox", "Username", ""), control("textbox", "Password", ""), control("button", "Log in", "")];
    let page = |name: &str, path: &str, controls: &[Value]| {
        json!({"version": 1, "name": name, "service": "web", "path": path, "controls": controls}).to_string()
    };
    let config = "vars.username = \"ada\"\nsecrets.password = \"marker-Zq7\"\n[services.web]\nbase_url = \"http://127.0.0.1:1\"\nbrowser = true";
    let sandbox = skillflow().file("skillflow.toml", config).file("files/a.txt", "a");
    let sandbox = sandbox
        .file("pages/order.json", page("order", "/order", &controls))
        .file("pages/home.json", page("home", "/", &[]))
        .file("pages/login.json", page("login", "/login", &login));
    let table = BROWSER.split("\n\n").find(|paragraph| paragraph.starts_with("| to | English | 中文 |")).unwrap();
    let plan = |example: &str| {
        let start = if example.contains("correct") || example.contains("正确") { "login" } else { "order" };
        let step = if example.contains("submit") || example.contains(" from ") { "enter \"y\" in Title, " } else { "" };
        format!("{example}\n{}", exact(&sandbox, &["plan", &format!("open the {start} page, {step}{example}")]))
    };
    insta::assert_snapshot!(in_backticks(table).map(plan).collect::<String>());
}

#[test]
fn a_click_keeps_its_item_even_where_the_captured_page_had_only_one() {
    let controls = json!([{"role": "button", "name": "Remove", "within": "Notebook"}]);
    let page = json!({"version": 1, "name": "cart", "service": "web", "path": "/cart", "controls": controls});
    let sandbox = skillflow()
        .file("skillflow.toml", "[services.web]\nbase_url = \"http://127.0.0.1:1\"\nbrowser = true")
        .file("pages/cart.json", page.to_string());
    let plan = exact(&sandbox, &["plan", "open the cart page, click Remove for Notebook"]);
    assert!(plan.contains("within=Notebook"), "{plan}");
}

/// Section E of the faults that the grammar was written against. Each was once misread with no question.
#[test]
fn what_was_once_misread_is_now_right_or_asked() {
    let server = echo();
    let plan = |sentence: &str| outline(&tracker(&server).run(&["plan", "--json", sentence]).json());
    let status = plan("list projects, returns 200");
    assert!(status.contains("status eq 200") && !status.contains("total") && !status.contains('?'), "{status}");
    assert!(plan("以guest身份查询项目列表，应返回401").contains("as guest refused 401"));
    for sentence in [
        "get a project that does not exist, expect 404",
        "archive project 5 twice, only the first succeeds",
        "get project 5, wait until it is archived",
        "list projects, they are private",
        "list projects, not all are private",
        "list projects, 2 are private",
        "get project 5, name and description are \"x\"",
        "add a task \"a\" to project 7, update the estimate by 2, it succeeds",
        "add a task \"a\" to project 7, its title is different",
        "add a task \"a\" to project 7, the estimate rose to 5",
    ] {
        let planned = tracker(&server).run(&["plan", "--json", "--yes", sentence]).exits(5).json();
        assert!(planned["confidence"].as_f64() < Some(1.0), "{sentence}");
    }
}
