//! The built-in reader. The sentences and their plans are model-labelled.

use serde_json::{Value, json};

use crate::{HEADLINE, SNAPSHOTS, skillflow};

/// One line for the steps, with every input but a token that is passed on, and one for each assert and question.
pub fn outline(planned: &Value) -> String {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let step = |(at, step): (usize, &Value)| {
        let is_shown = |(name, _): &(&String, &Value)| *name != "token" || step["skill"] == "create_order";
        let inputs: Vec<_> = step["inputs"]
            .as_object()
            .unwrap()
            .iter()
            .filter(is_shown)
            .map(|(name, value)| format!("{name}={}", text(value)))
            .collect();
        let added = if list(&planned["added"]).contains(&at.into()) { "+" } else { "" };
        let notes = [
            (" as ", &step["as"]),
            (" refused ", &step["expect_error"]["status"]),
            (" ", &step["expect_error"]["message"]),
            (" until ", &step["until"]),
            (" pages ", &step["pages"]),
        ];
        let notes: String = notes
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(words, value)| format!("{words}{}", text(value)))
            .collect();
        format!("{added}{}({}){notes}", text(&step["skill"]), inputs.join(" "))
    };
    let mut lines = vec![list(&planned["plan"]["plan"]).iter().enumerate().map(step).collect::<Vec<_>>().join(" ")];
    for one in list(&planned["plan"]["asserts"]) {
        let (field, op) = (one.get("field").unwrap_or(&one["of"]), one["op"].as_str().unwrap_or("eq"));
        lines.push(
            one.get("expr").map_or(format!("{}.{} {op} {}", text(&one["step"]), text(field), one["expected"]), text),
        );
    }
    for one in list(&planned["questions"]) {
        let piece = |piece: &Value| {
            if piece["unplaced"] == true { format!("[{}]", text(&piece["text"])) } else { text(&piece["text"]) }
        };
        let about = one.get("pieces").map_or(format!("{}: {}", one["quote"], text(&one["text"])), |pieces| {
            list(pieces).iter().map(piece).collect()
        });
        lines.push(format!("? {} {about} {}", text(&one["kind"]), one["choices"]));
    }
    lines.iter().filter(|line| !line.is_empty()).map(|line| format!("    {line}\n")).collect()
}

fn plans(sentences: &[&str], code: i32) -> String {
    let sandbox = skillflow();
    let plan = |sentence: &&str| {
        let planned = sandbox.run(&["--demo", "plan", "--json", sentence]).exits(code).json();
        assert!(planned["plan"].is_null() || (planned["plan"]["review"] == "pending") == (code == 5));
        if code == 0 {
            sandbox.run(&["--demo", "ask", sentence]).exits(0);
        }
        format!("{sentence}\n{}", outline(&planned))
    };
    sentences.iter().map(plan).collect()
}

#[test]
fn a_plan_is_a_whole_document() {
    skillflow().run(&["--demo", "plan", "--json", HEADLINE]).exits(0).looks_like("plan_json", SNAPSHOTS);
}

#[test]
fn clear_sentences_give_plans_that_run_green() {
    let outlines = plans(
        &[
            "用邮箱登录，选择会员商品，加到购物车，下单，用余额支付。最后检查订单状态是PAID。",
            "用手机号登录，买一件普通商品，用微信支付",
            "用账号密码登录，买两件会员商品，用余额支付",
            "手机号登录，选普通商品，直接下单，微信支付，检查订单状态是PAID",
            "不登录直接下单虚拟商品，得到订单号，然后用手机号登录，再用登录后的token去微信支付这个订单。",
            "邮箱登录后下单十二件预售商品，下单后取消订单",
            "log in with username and password, pick 3 digital items, order, the total is 36",
            "log in by phone, add a VIP product to the cart, order and pay by card, status is not CREATED and total > 50",
            "log in by email; pay with WeChat rather than balance after ordering a normal product; ship it",
            "order a normal product as a guest, then sign in by email, apply coupon SAVE10 and check the total is 22.5",
            "log in by email, buy a VIP product, status is CREATED, pay with Alipay, status is PAID, refund the order",
            "log in with email test@test.com, password 123, check the balance is at least 100",
            "账号tester，密码123，登录，买会员商品x2，总价不到300元",
            "1. log in with username tester and 123 as the password 2. get the balance, it should be above 0",
            "手机号登录 选虚拟商品 下单 微信支付 订单已支付",
            "log in by email, buy a VIP product, buy a normal product, cancel the VIP order",
            "buy a VIP product and pay by card after logging in by phone",
            "Smoke: email login, order a normal product, refund it without paying, it must fail with 409",
            "邮箱登录，先下一单虚拟商品，再下一单预售商品，取消第一单，第二单的状态应为CREATED",
            "手机号登录，买会员商品，微信支付，订单没有发货，总价在50以上",
            "邮箱和密码登录，买普通商品，微信支付",
            "使用手机号13800138000登录，把3件普通商品加入购物车，下单，总价是75",
            "log in by phone, buy a VIP product, pay by card, the order is paid and not shipped and not refunded",
        ],
        0,
    );
    insta::with_settings!({filters => vec![("typed_secret_[a-z]+", "[typed]")]}, { insta::assert_snapshot!(outlines) });
}

#[test]
fn what_is_unclear_is_asked_and_never_dropped() {
    let outlines = plans(
        &[
            "手机号登录，选普通商品，直接下单，微信支付，检查订单状态。",
            "不登录直接下单商品，得到订单号，然后用手机号登录，再用登录后的token去支付这个订单。",
            "buy a VIP product and pay by card",
            "log in by email, buy a VIP product",
            "log in by email, buy a VIP product, pay with WeChat and with balance",
            "log in by email, buy a VIP product, pay with PayPal",
            "log in by email, buy a VIP product, pay by card twice",
            "log in by email, buy a VIP product, gift-wrap it, pay by card",
            "log in by email, buy a VIP product, pay by card, check the status is DONE",
            "log in by email, buy a VIP product, pay by card, it works normally",
            "log in by email, buy a VIP product, it should not refund, pay by card",
            "log in by email, pick a normal product, pick a VIP product, order, pay by card",
            "log in by email, pick 2 VIP products, check the price is 99.9",
            "order a VIP product and pay by card without logging in",
            "邮箱登录，买会员商品，余额支付两次",
            "log in by email, buy a VIP product, pay by card, ship it, status is PAID after paying",
            "log in by email, buy a VIP product, buy a normal product, pay the orders by card",
            "log in by email, create 3 VIP orders, pay by card",
            "log in by email, buy a VIP product for 200, pay by card",
            "log in by email, buy VIP product 42, pay by card",
            "邮箱登录，买200元的会员商品，使用10元优惠券，余额支付",
            "log in by email, buy a VIP product, pay by card, order status is SUCCESS",
            "log in by email without a password, buy a VIP product, pay by card",
            "手机号登录，买会员商品，微信支付，订单发货了",
            "log in by phone, buy 2 VIP products, pay by card, refund one",
            "log in by phone, buy a VIP product, pay by card, check the refund status",
            "log in by phone, buy a VIP product, pay by card, don't ship and refund",
            "手机号登录，买普通商品，状态不是已支付和已创建",
            "手机号登录，创建2个普通商品订单，微信支付",
            "log in by email, buy a VIP product, pay by card, 500 is less than the total",
            "log in by email, buy a VIP product, pay by card, then pay by card successfully",
            "log in by phone, buy a VIP product and a virtual product, pay by card",
            "手机号登录，买会员商品，微信支付，取消退款",
            "log in by email, buy a VIP product, pay by card, the order cannot be refunded",
            "log in by email, buy a VIP product, pay by card, the order could not be refunded",
            "log in by email, buy a VIP product, pay by card, the order is not refundable",
            "log in by email, buy a VIP product, cancel it, make sure it's gone",
            "log in by email, add 2 VIP products and 3 normal products to the cart, check out, the total is 274.8",
            "hello",
        ],
        5,
    );
    insta::assert_snapshot!(outlines);
}

#[test]
fn a_typed_password_becomes_a_variable_and_is_shown_nowhere() {
    let rest = ", buy a VIP product, pay by card";
    let sandbox = skillflow().file("skillflow.toml", "secrets.shared = \"from-the-vault\"");
    for (login, typed, input) in [
        ("log in by email with password hunter2!", "hunter2", "hunter2!"),
        ("邮箱登录，密码是\"$ecret 1\"", "ecret 1", "$ecret 1"),
        ("log in by email, password: 0042", "0042", "0042"),
        ("log in by email with hunter2 as the password", "hunter2", "hunter2"),
        ("log in by email with password abc,def123", "def123", "abc,def123"),
        ("log in by email as test@test.com/Zq9pass", "Zq9pass", "Zq9pass"),
        ("log in by email with password from-the-vault", "from-the-vault", "$vars.shared"),
    ] {
        let sentence = format!("{login}{rest}");
        let plan = &sandbox.run(&["--demo", "plan", "--json", &sentence]).exits(0).json()["plan"];
        let kept: Value = sandbox.read(".skillflow/secrets/typed.json").parse().unwrap();
        let reference = plan["plan"][0]["inputs"]["password"].as_str().unwrap();
        assert_eq!(kept["secrets"][reference.strip_prefix("$vars.").unwrap()].as_str().unwrap_or(reference), input);
        assert!(!plan.to_string().contains(typed));
        sandbox.run(&["--demo", "ask", &sentence]).exits(1).says("401").never_says(typed);
    }
    sandbox.run(&["--demo", "plan", "log in by email with password \"Zq7hunter22"]).exits(5).never_says("Zq7");
}

#[test]
fn a_sentence_that_is_empty_or_too_long_is_a_usage_error() {
    skillflow().run(&["--demo", "plan", " "]).exits(2).says("empty");
    skillflow().run(&["--demo", "plan", &"order ".repeat(400)]).exits(2).says("2000 characters");
    skillflow().run(&["--demo", "plan", &"order, ".repeat(41)]).exits(2).says("40 clauses");
    skillflow().run(&["--demo", "plan", &"order ".repeat(300)]).exits(5).says("no place for the underlined words");
}

#[test]
fn a_state_that_is_claimed_beside_a_value_is_checked_too() {
    let sentence = "log in by email, buy a VIP product, cancel the order, check it's cancelled with total 99.9";
    let planned = plans(&[sentence], 0);
    assert!(
        planned.contains("check_order_status.status eq \"CANCELLED\"")
            && planned.contains("check_order_status.total eq 99.9"),
        "{planned}"
    );
}

#[test]
fn a_wrong_password_is_sent_as_the_password() {
    let sentence = "log in by email with a wrong password, it must fail with 401";
    let planned = skillflow().run(&["--demo", "plan", "--json", sentence]).exits(0).json();
    assert_eq!(planned["plan"]["plan"][0]["inputs"], json!({"password": "wrong-${run.id}"}));
}

#[test]
fn a_plan_is_saved_where_a_suite_finds_it_and_over_nothing() {
    let sandbox = skillflow().file("mine.json", "by hand");
    let save = |flags: &[&str]| sandbox.run(&[&["--demo", "plan", crate::HEADLINE, "--save"], flags].concat());
    save(&["plans/checkout"]).exits(2).says(".json");
    save(&["/dev/shm/skillflow-checkout"]).exits(2).says(".json");
    save(&["mine.json"]).exits(2).says("--overwrite");
    assert_eq!(sandbox.read("mine.json"), "by hand");
    save(&["mine.json", "--overwrite"]).exits(0);
    assert!(sandbox.read("mine.json").contains("pay_balance"));
}

#[test]
fn a_saved_password_is_kept_from_git_and_a_short_one_stays_a_number_elsewhere() {
    let sandbox = skillflow();
    sandbox
        .run(&[
            "--demo",
            "plan",
            "log in with email test@test.com, password 123, check the balance is at least 100",
            "--save",
            "plans/a.json",
        ])
        .exits(0);
    assert!(!sandbox.read("plans/a.json").contains("123") && sandbox.read(".skillflow/secrets/.gitignore") == "*\n");
    sandbox.run(&["--demo", "run", "plans"]).exits(0);
    sandbox.run(&["--demo", "ask", "log in by phone, check the balance is at least 123"]).exits(0).says("123");
    let elsewhere = skillflow().file("a.json", sandbox.read("plans/a.json"));
    elsewhere.run(&["--demo", "run", "a.json"]).exits(3).says("under [secrets]");
}
