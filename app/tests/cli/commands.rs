use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Ended, send_ctrl_c};
use crate::{HEADLINE, SNAPSHOTS, SUITE, skillflow};

fn price_is(expected: f64) -> Value {
    json!({"plan": [{"skill": "select_product", "inputs": {"type": "vip"}}], "asserts": [{"step": "select_product", "field": "price", "expected": expected}]})
}

#[test]
fn the_readme_sentence_runs_green_even_behind_a_proxy() {
    assert!(include_str!("../../../README.md").contains(HEADLINE));
    let sandbox = skillflow().env("HTTP_PROXY", &Server::stopped_url());
    sandbox.run(&["--demo", "ask", HEADLINE]).exits(0).looks_like("ask", SNAPSHOTS);
}

#[test]
fn a_false_expectation_shows_both_values_and_the_exchange() {
    let sentence = "log in by phone, buy a normal product, check the order status is PAID";
    skillflow().run(&["--demo", "ask", sentence]).exits(1).looks_like("ask_failing", SNAPSHOTS);
}

#[test]
fn questions_stop_the_run_and_the_save() {
    let (sandbox, sentence) =
        (skillflow(), "不登录直接下单商品，得到订单号，然后用手机号登录，再用登录后的token去支付这个订单。");
    sandbox
        .run(&["--demo", "ask", sentence, "--yes", "--save", "a.json"])
        .exits(5)
        .looks_like("ask_questions", SNAPSHOTS);
    sandbox.run(&["--demo", "plan", sentence, "-o", "a.json"]).exits(5);
    assert!(!sandbox.path().join("a.json").exists());
}

#[test]
fn a_saved_plan_replays() {
    let sandbox = skillflow();
    sandbox.run(&["--demo", "plan", HEADLINE, "-o", "new/a.json"]).exits(0);
    sandbox.run(&["--demo", "ask", HEADLINE, "--save", "new/b.json"]).exits(0);
    sandbox.run(&["--demo", "run", "new", "new/a.json"]).exits(0).says("2 of 2 cases passed");
    sandbox.run(&["--demo", "plan", HEADLINE, "-o", "new/a.json/c.json"]).exits(2).says("cannot write");
}

#[test]
fn the_shops_suite_passes_and_leaks_no_token() {
    let ended = skillflow().run(&["--demo", "run", "--json", "--jobs=8", SUITE]).exits(0);
    assert_eq!(ended.events("run_finished")[0]["passed"], 66);
    let steps = ended.events("step_finished");
    assert!(steps.iter().all(|step| step["outcome"] == "passed"));
    let tokens: Vec<_> =
        steps.iter().filter_map(|step| step["inputs"].get("token").or(step["output"].get("token"))).collect();
    assert!(tokens.len() > 20 && tokens.iter().all(|token| *token == "***"));
    ended.never_says("Bearer ").never_says("not-the-password");
}

#[test]
fn the_worst_outcome_of_a_suite_is_its_exit_code() {
    let mut pending = price_is(99.9);
    pending["review"] = "pending".into();
    let sandbox = skillflow().file("a.json", price_is(99.9).to_string()).file("b.json", pending.to_string());
    sandbox.run(&["--demo", "run", "."]).exits(5).says("1 of 2 cases passed");
    let sandbox = sandbox.file("c.json", price_is(1.0).to_string());
    sandbox.run(&["--demo", "run", "."]).exits(1).looks_like("suite", SNAPSHOTS);
    let ended = sandbox.file("d.json", "{").run(&["--demo", "run", "--json", "."]).exits(3);
    assert_eq!((ended.events("diagnostic").len(), ended.events("case_started").len()), (1, 0));
}

#[test]
fn selecting_nothing_is_no_pass() {
    let sandbox = skillflow().file("empty/notes.txt", "").plan(price_is(99.9));
    sandbox.run(&["--demo", "run", "empty"]).exits(2).says("no plan under empty");
    sandbox.run(&["--demo", "run", "plan.json", "empty"]).exits(2);
    sandbox.run(&["--demo", "check", "missing.json"]).exits(2).says("cannot read missing.json");
    sandbox.run(&["--demo", "run"]).exits(2);
}

#[test]
fn the_demos_skills_exist_only_under_the_flag() {
    let sandbox = skillflow().plan(price_is(99.9));
    assert_eq!(sandbox.run(&["skills", "--json"]).exits(0).json(), json!([]));
    sandbox.run(&["run", "plan.json"]).exits(3).says("pass --demo");
    sandbox.run(&["ask", HEADLINE]).exits(2).says("pass --demo");
}

#[test]
#[cfg(not(feature = "temporal"))]
fn a_build_without_temporal_says_how_to_get_it() {
    for command in [&["run", "no-such-plan.json"][..], &["worker"]] {
        skillflow().run(&[command, &["--temporal", "127.0.0.1:1"]].concat()).exits(2).says("--features temporal");
    }
}

#[test]
fn the_catalogue_is_listed_and_described() {
    let sandbox = skillflow();
    sandbox.run(&["--demo", "skills"]).exits(0).looks_like("skills", SNAPSHOTS);
    sandbox.run(&["--demo", "skills", "create_order"]).exits(0).looks_like("skill", SNAPSHOTS);
    sandbox.run(&["--demo", "skills", "login_by_phone", "--json"]).exits(0).looks_like("skill_json", SNAPSHOTS);
    sandbox.run(&["--demo", "skills", "pay_crad"]).exits(2).says("did you mean `pay_card`?");
}

#[test]
fn the_shop_is_served_alone() {
    let sandbox = skillflow();
    let mut shop = sandbox.spawn(&["demo", "--listen", "127.0.0.1:0"]);
    let banner = BufReader::new(shop.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = banner.rsplit("http://").next().unwrap();
    let (mut connection, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    connection.write_all(b"GET /openapi.json HTTP/1.0\r\n\r\n").unwrap();
    connection.read_to_string(&mut response).unwrap();
    let second = sandbox.run(&["demo", "--listen", address]);
    send_ctrl_c(&shop);

    Ended::of(shop).exits(130);
    second.exits(2).says("--listen");
    let document: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
    assert!(document["paths"]["/orders/{id}/pay"]["post"].is_object(), "{document}");
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        skillflow().run(&["completions", shell]).exits(0).says("rerun-failed");
    }
}

#[test]
#[cfg(unix)]
fn the_help_lists_every_command_under_a_task_with_an_example_that_is_accepted() {
    let (sandbox, program) = (skillflow(), env!("CARGO_BIN_EXE_skillflow"));
    let help = sandbox.run(&["--help"]).exits(0).says("Write tests:").says("--demo").says("Exit codes").stdout;
    let examples: Vec<_> = help.lines().filter_map(|line| line.trim().strip_prefix("$ skillflow ")).collect();
    let completions = sandbox.run(&["completions", "fish"]).exits(0).stdout;
    let commands = completions
        .lines()
        .filter(|line| line.contains("needs_command"))
        .filter_map(|line| line.split(" -a \"").nth(1)?.split('"').next());
    let mut commands: Vec<_> = commands.filter(|name| *name != "help").collect();
    let mut shown: Vec<_> = examples.iter().filter_map(|example| example.split(' ').next()).collect();
    commands.sort_unstable();
    shown.sort_unstable();
    assert_eq!(shown, commands);
    for example in examples {
        crate::Sandbox::new("/bin/sh").run(&["-c", &format!("{program} {example} --help")]).exits(0);
    }
}
