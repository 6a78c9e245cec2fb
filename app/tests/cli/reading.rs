//! Sentences about an imported API: names that survive a second run, clean-up, dates and identities.

use serde_json::{Value, json};

use crate::project;
use crate::support::Sandbox;
use crate::support::server::{Server, reply};

pub fn tracker(server: &Server) -> Sandbox {
    let identities =
        "identity = \"ada\"\nidentities = { ada = {}, bob = { headers = { X-User = \"bob\" } }, guest = {} }";
    project(server, &format!("openapi = \"api.yaml\"\nresponses = \"ignore\"\n{identities}"))
        .file("api.yaml", include_str!("../../../evals/tracker/openapi.yaml"))
}

/// Answers with what it was last sent, under a new id each time.
pub fn echo() -> Server {
    let last = std::sync::Mutex::new(json!({"id": 0}));
    Server::start(move |request| {
        let mut last = last.lock().unwrap();
        if let Ok(mut sent) = serde_json::from_str::<Value>(&request.body) {
            sent["id"] = (last["id"].as_u64().unwrap() + 1).into();
            *last = sent;
        }
        reply(200, last.clone())
    })
}

fn plan(sentence: &str) -> Value {
    tracker(&echo()).run(&["plan", "--json", sentence]).exits(0).json()["plan"].take()
}

#[test]
fn a_name_differs_by_run_and_its_assert_follows() {
    let server = echo();
    let sandbox = tracker(&server);
    sandbox.run(&["ask", "create a project named Atlas, its name should be Atlas", "--save", "a.json"]).exits(0);
    sandbox.run(&["run", "a.json"]).exits(0);
    let names: Vec<_> =
        server.received().into_iter().map(|request| request.body).filter(|body| !body.is_empty()).collect();
    assert!(names.len() == 2 && names[0] != names[1] && names[0].contains("\"Atlas-"), "{names:?}");
    let duplicate = plan("create project Atlas, create project Atlas again, expect 409");
    assert_eq!(duplicate["plan"][0]["inputs"], duplicate["plan"][1]["inputs"]);
    assert_eq!(duplicate["finally"].as_array().unwrap().len(), 1);
}

#[test]
fn what_a_plan_makes_is_deleted_in_reverse_and_nothing_else() {
    let server = echo();
    let sentence =
        "create project Atlas, add two tasks \"a\" and \"b\", complete the first one, the second task's title is \"b\"";
    tracker(&server).run(&["ask", sentence]).exits(0);
    let tasks = "/v1/projects/1/tasks";
    let expected = [
        format!("POST {tasks}/2/complete"),
        format!("GET {tasks}/3"),
        format!("DELETE {tasks}/3"),
        format!("DELETE {tasks}/2"),
        "DELETE /v1/projects/1".into(),
    ];
    assert_eq!(server.lines()[3..], expected);

    let in_theirs = plan("add a task \"a\" to project 7, its status is todo");
    assert_eq!(
        in_theirs["finally"].as_array().unwrap().iter().map(|step| &step["skill"]).collect::<Vec<_>>(),
        ["delete_task"]
    );
    let other = plan("add two tasks \"a\" and \"b\" to project 7, delete the second one, make sure the second is gone");
    assert_eq!(other["plan"][3]["inputs"]["taskId"], "$task.id");
    assert_eq!(other["plan"][1]["outputs_as"], "task");
    assert!(plan("create project Atlas, delete it, make sure it's gone").get("finally").is_none());
}

#[test]
fn a_step_with_an_effect_that_was_not_asked_for_is_shown_as_added() {
    tracker(&echo())
        .run(&["plan", "--yes", "add a task \"a\", its title is \"a\""])
        .exits(0)
        .says("create_project name=\"test-${run.id}\" → $project (added)");
}

#[test]
fn a_relative_date_is_saved_as_an_expression() {
    for (words, expression) in [
        ("due tomorrow", "date(add_days(run.now, 1))"),
        ("due next Friday", "date(next_weekday(run.now, 5))"),
        ("截止日期三天后", "date(add_days(run.now, 3))"),
        ("截止日期下周五", "date(add_days(next_weekday(run.now, 1), 4))"),
    ] {
        let plan = plan(&format!("add a task \"a\" to project 7, {words}, check the due date"));
        assert_eq!(
            [&plan["plan"][0]["inputs"]["due_date"], &plan["asserts"][0]["expected"]],
            [&json!({"$expr": expression}); 2]
        );
        tracker(&echo()).replays(plan).exits(0);
    }
}

#[test]
fn a_second_identity_acts_where_the_sentence_says() {
    for (attempt, identity) in
        [("as bob, delete it", "bob"), ("以bob身份删除它", "bob"), ("delete it without logging in", "guest")]
    {
        let plan = plan(&format!("create project Atlas, then {attempt}, expect 403"));
        assert_eq!(
            [plan["plan"][0].get("as"), plan["plan"][1].get("as"), plan["finally"][0].get("as")],
            [None, Some(&json!(identity)), None]
        );
        assert_eq!(plan["plan"][1]["expect_error"], json!({"status": 403}));
    }
}

#[test]
fn a_number_out_of_range_may_be_sent_only_to_be_refused() {
    let mut plan = plan("add a task \"a\" to project 7 with estimate -4, it should be rejected with 422");
    assert_eq!(plan["plan"][0]["inputs"]["estimate"], -4);
    plan["plan"][0]["expect_error"] = Value::Null;
    tracker(&echo()).replays(plan).exits(3).says("is at least 0");
}

#[test]
fn words_that_only_look_like_values_are_asked_about() {
    for rest in [
        "update the estimate by 2, it succeeds",
        "its title is unchanged",
        "its title is different",
        "check the priority and status is todo",
    ] {
        tracker(&echo()).run(&["plan", &format!("add a task \"a\" to project 7, then {rest}")]).exits(5);
    }
}

#[test]
fn all_items_means_each_of_at_least_one() {
    for (visibilities, exit) in [(&["private", "private"][..], 0), (&["private", "public"], 1), (&[], 1)] {
        let items = Vec::from_iter(visibilities.iter().map(|one| json!({"visibility": one})));
        let server = Server::start(move |_| reply(200, json!({"items": items})));
        tracker(&server).run(&["ask", "list projects, all are private"]).exits(exit);
    }
    assert_eq!(plan("list projects, some are private")["asserts"][0]["op"], "contains");
}

#[test]
fn each_of_two_things_takes_its_own_values() {
    let plan =
        plan(r#"add two tasks "a" and "b" to project 7 with estimates 10 and 20, complete the first, it is done"#);
    let tasks = plan["plan"].as_array().unwrap().iter().filter(|step| step["skill"] == "create_task");
    let inputs: Value = tasks.map(|step| json!([step["inputs"]["title"], step["inputs"]["estimate"]])).collect();
    assert_eq!(inputs, json!([["a", 10], ["b", 20]]));
}

#[test]
fn no_answer_is_offered_that_weakens_a_check() {
    let sandbox = tracker(&echo());
    for sentence in [
        "list projects, they are private",
        "list projects, not all are private",
        "list projects, 2 are private",
        "list projects that are not private, there are 2",
        "list projects, all are private and archived",
        "list projects, all are private except archived ones",
        "only project 5 is private",
        "project 5 is private rather than archived",
        "list comments of task 5 in project 7, the last one's body is \"x\"",
        "list projects, one is named \"a\" and has description \"x\"",
        "get project 5, name and description are \"x\"",
    ] {
        let planned = sandbox.run(&["plan", "--json", sentence]).exits(5).json();
        let questions = planned["questions"].as_array().unwrap();
        assert!(questions.iter().all(|question| question["choices"] == json!([])), "{sentence}: {questions:?}");
        let yes = questions.iter().map(|question| format!("--answer={}=yes", question["id"].as_str().unwrap()));
        let yes: Vec<_> = yes.collect();
        sandbox.run(&["plan", sentence].into_iter().chain(yes.iter().map(String::as_str)).collect::<Vec<_>>()).exits(5);
    }
}

#[test]
fn all_guesses_are_confirmed_at_once_from_the_read_back() {
    let (sandbox, sentence) = (tracker(&echo()), "project Atlas, task \"a\", its status is todo");
    sandbox
        .run(&["plan", "--yes", sentence])
        .exits(5)
        .says("2. Create a task")
        .says("is taken as `create_project`")
        .never_says("1.00");
    let confirmed = sandbox.run(&["plan", "--json", sentence, "--answer=clause1=yes"]).exits(0).json();
    assert_eq!(confirmed["plan"]["plan"][1]["sources"]["skill"]["reason"], "a person confirmed it");
}

#[test]
fn an_answer_may_replace_what_would_not_be_asked() {
    let answers = ["--answer=create_project.name=Mine", "--answer=archive_project.refusal=409", "--answer=clause1=yes"];
    let arguments =
        [&["plan", "--json", "create a project, archive it twice, the second is refused"][..], &answers].concat();
    let plan = tracker(&echo()).run(&arguments).exits(0).json()["plan"]["plan"].take();
    assert_eq!(
        [&plan[0]["inputs"]["name"], &plan[2]["expect_error"]["status"]],
        [&json!("Mine-${run.id}"), &json!(409)]
    );
}

#[test]
fn a_thing_that_is_made_under_a_parent_is_removed_at_its_own_address() {
    let skills = r#"
        [skills.add_reply]
        description = "Add a reply"
        method = "POST"
        path = "/threads/{thread}/replies"
        inputs.thread = "integer"
        outputs = { id = { type = "integer", entity = "Reply.id" } }
        [skills.delete_reply]
        description = "Delete a reply"
        method = "DELETE"
        path = "/replies/{id}"
        inputs.id = { type = "integer", from = "add_reply.id" }
    "#;
    let planned = project(&echo(), skills).run(&["plan", "--json", "add_reply thread=5, it succeeds"]).exits(0).json();
    assert_eq!(planned["plan"]["finally"][0]["skill"], "delete_reply");
}

#[test]
fn a_field_that_the_document_does_not_list_is_checked_by_its_path() {
    let skills = r#"
        [skills.get_note]
        description = "Get the note"
        method = "GET"
        path = "/note"
        outputs = { data = "object", author = { type = "object", properties = { name = "string" } } }
    "#;
    let server = Server::start(|_| reply(200, json!({"data": {"title": "a.b"}, "author": {"name": "Ada"}})));
    let asks = |check: &str| project(&server, skills).run(&["ask", &format!("get the note, {check}")]);
    asks(r#"data.title is "a.b""#).exits(0).says("data.title eq");
    asks(r#"data.title is "c""#).exits(1);
    asks(r#"data.titel is not "c""#).exits(1).says("the value is missing");
    asks(r#"author.title is "a.b""#).exits(5);
}

#[test]
fn a_name_that_is_no_identity_gets_the_list_of_identities() {
    tracker(&echo())
        .run(&["plan", "create a project, as zoe delete it"])
        .exits(5)
        .says("can act as `ada`, `bob`, `guest`");
}

fn bank() -> Sandbox {
    let skills = r#"
        [skills.open_account]
        description = "Open an account. 开户。"
        method = "POST"
        path = "/accounts"
        outputs = { id = { type = "integer", entity = "Account.id" } }
        [skills.get_account]
        description = "Get an account"
        method = "GET"
        path = "/accounts/{id}"
        inputs.id = { type = "integer", from = "open_account.id" }
        outputs = { verified = "boolean", tier = { type = "string", enum = ["basic", "gold"] } }
        [skills.freeze_account]
        description = "Freeze an account"
        method = "POST"
        path = "/accounts/{id}/freeze"
        inputs.id = { type = "integer", from = "open_account.id" }
        [skills.confirm_account]
        description = "Confirm an account"
        method = "POST"
        path = "/accounts/{id}/confirm"
        inputs.id = { type = "integer", from = "open_account.id" }
        [skills.issue_card]
        description = "Issue a card"
        method = "POST"
        path = "/cards"
        inputs.kind = { type = "string", enum = ["debit", "credit"], required = false }
        [skills.list_cards]
        description = "List cards"
        method = "GET"
        path = "/cards"
        inputs.account_id = { type = "integer", from = "open_account.id", required = false }
        [skills.transfer]
        description = "Transfer money"
        method = "POST"
        path = "/transfers"
        inputs = { from_wallet = "integer", to_wallet = "integer" }
    "#;
    project(&echo(), skills)
}

#[test]
fn a_step_is_given_what_its_words_say() {
    let sandbox = bank();
    for (sentence, last, inputs) in [
        ("transfer to wallet 13 from wallet 12", "transfer", json!({"from_wallet": 12, "to_wallet": 13})),
        ("issue a credit card", "issue_card", json!({"kind": "credit"})),
        ("open an account, get account 12, freeze the new account", "freeze_account", json!({"id": "$account.id"})),
        ("get account 12, list its cards", "list_cards", json!({"account_id": 12})),
        ("freeze account 12, but first issue a card", "freeze_account", json!({"id": 12})),
        ("freeze account 12, but first issue a card and get account 13", "freeze_account", json!({"id": 12})),
    ] {
        let plan = sandbox.run(&["plan", "--json", &format!("{sentence}, it fails with 409")]).exits(0).json();
        let step = plan["plan"]["plan"].as_array().unwrap().last().unwrap();
        assert_eq!((&step["skill"], &step["inputs"]), (&last.into(), &inputs), "{sentence}");
    }
}

#[test]
fn a_step_that_the_draft_loses_or_misplaces_is_asked_about() {
    let sandbox = bank();
    for sentence in [
        "freeze account 12, do the same for account 13, it is gold",
        "freeze account 12, but first confirm the account, it fails with 409",
        "get account 12, issue a card from the frozen account, it fails with 409",
        "issue a credit card and a debit card, it fails with 409",
    ] {
        sandbox.run(&["plan", sentence]).exits(5);
    }
    sandbox
        .run(&["plan", "freeze account 12, confirming it fails with 409"])
        .exits(0)
        .says("2. confirm_account id=12 must be refused");
}

#[test]
fn a_status_is_that_of_the_step_that_was_asked_for() {
    let asserts = plan("archive project 5, it is private, status code 200")["asserts"].take();
    assert_eq!([&asserts[1]["step"], &asserts[1]["of"]], ["archive_project", "status"]);
}

#[test]
fn nothing_but_a_person_is_deleted_as_him() {
    let sentence = "get member 4, get project 5, delete him, expect 409";
    tracker(&echo()).run(&["plan", sentence]).exits(5).says("3. Delete a project");
}

#[test]
fn a_check_of_a_part_of_a_name_follows_its_ending() {
    tracker(&echo())
        .run(&["ask", r#"create a project named Atlas, the name ends with "las" and the name starts with "At""#])
        .exits(0);
    let twins = plan(r#"create a project named Atlas, create a project named "atlas", it fails with 409"#);
    assert_eq!(twins["plan"][1]["inputs"]["name"], "atlas-${run.id}");
}
