use std::time::Duration;

use serde_json::json;

use super::{act, click, html, open, plan, read, shows, site};
use crate::support::server::{Received, Reply};

fn form(_: &Received) -> Reply {
    html(include_str!("form.html"))
}

#[test]
#[ignore = "run by e2e/run"]
fn every_action_and_read_works_on_elements_found_in_each_way() {
    let (_server, sandbox) = site(form, "");
    let fill = |name: &str, value: &str| act("fill", json!({"name": name, "value": value}));
    let steps = [
        open("/"),
        fill("Subject", "first"),
        act("fill", json!({"role": "textbox", "name": "subject", "value": "打印机 jams"})),
        read(json!({"label": "Subject"}), "value", "打印机 jams"),
        read(json!({"text": "jams"}), "visible", false),
        fill("Who takes it", "ada"),
        fill("Owner", ""),
        read(json!({"name": "Owner"}), "value", ""),
        fill("Due", "2030-01-31"),
        read(json!({"name": "Due"}), "value", "2030-01-31"),
        act("select", json!({"name": "Priority", "value": "High"})),
        read(json!({"role": "combobox"}), "value", "High"),
        act("check", json!({"name": "Urgent"})),
        act("check", json!({"name": "Urgent"})),
        read(json!({"role": "checkbox"}), "checked", true),
        act("uncheck", json!({"name": "Urgent"})),
        read(json!({"role": "checkbox"}), "checked", false),
        act("upload", json!({"name": "Attach", "value": "files/note.txt"})),
        shows("note.txt"),
        fill("Command", "go"),
        act("press", json!({"value": "Enter"})),
        shows("entered go"),
        act("hover", json!({"name": "Help"})),
        shows("hovered"),
        click("Close"),
        shows("confirmed"),
        act("click", json!({"role": "button", "name": "Remove", "within": "Ink"})),
        read(json!({"role": "status"}), "text", "ink removed"),
        read(json!({"name": "sum"}), "number", 1299.5),
        read(json!({"role": "row"}), "count", 2),
        read(json!({"name": "State"}), "text", "UNPAID"),
        read(json!({"text": "PAID"}), "visible", false),
        read(json!({"text": "Invisible"}), "visible", false),
        shows("Decoration"),
        read(json!({}), "title", "Desk"),
    ];
    sandbox.file("files/note.txt", "x").replays(plan(&steps)).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_doubtful_element_or_an_empty_absence_fails() {
    let (_server, sandbox) = site(form, "");
    let fails = |step| sandbox.replays(plan(&[open("/"), step, shows("Ticket")])).exits(1);
    fails(click("Remove")).says(
        r#"2 elements of / match the element "Remove": button "Remove" within "Pen", button "Remove" within "Ink""#,
    );
    fails(click("Clos")).says(r#"shows no element "Clos"; it has button "Close""#);
    fails(read(json!({"text": "Pen", "within": "Basket"}), "visible", false)).says(r#"has no "Basket""#);
    fails(act("upload", json!({"name": "Attach", "value": "skillflow.toml"}))).says("never sent");
}

#[test]
#[ignore = "run by e2e/run"]
fn steps_wait_for_a_slow_page_and_a_click_is_sent_once() {
    const PAGE: &str = r#"<button disabled onclick="send(this.dataset.to)" data-to="/save">Save</button>
        <button onclick="send('/lose')">Lose</button><div id="veil" style="position: fixed; inset: 0"></div><p id="out"></p>
        <script>
        setTimeout(() => { document.querySelector("button").disabled = false }, 300); setTimeout(() => veil.remove(), 600);
        const send = (to) => fetch(to, {method: "POST"}).then(() => { out.textContent = "Error"; setTimeout(() => out.append(" later"), 700) });
        </script>"#;
    let answer = |request: &Received| match request.line.as_str() {
        "POST /lose" => Reply::Stall,
        "POST /save" => {
            std::thread::sleep(Duration::from_millis(900));
            html("")
        }
        _ => html(PAGE),
    };
    let (server, sandbox) = site(answer, "");
    let sent = |line: &str| server.lines().iter().filter(|own| *own == line).count();
    let mut save = click("Save");
    save["timeout"] = "20s".into();
    sandbox.replays(plan(&[open("/"), save.clone(), shows("Error later")])).exits(0);
    assert_eq!(sent("POST /save"), 1);
    sandbox.replays(plan(&[open("/"), save, read(json!({"text": "Error"}), "visible", false)])).exits(1);

    let mut lose = click("Lose");
    lose["timeout"] = "4s".into();
    let ended = sandbox.plan(plan(&[open("/"), lose, shows("Error")])).run(&["run", "--retries", "2", "plan.json"]);
    ended.exits(4).says("outcome unknown: POST").says("not retried");
    assert_eq!(sent("POST /lose"), 1);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_failure_has_its_evidence_and_no_secret() {
    let answer = |request: &Received| match request.line.as_str() {
        "GET /" => html(
            r#"<label>PIN <input type="password"></label><input aria-label="Note" oninput="echo.textContent = this.value">
            <p id="echo"></p><img src="/gone.png"><script>console.error("boom"); missing()</script>"#,
        ),
        _ => Reply::Raw(404, Vec::new(), String::new()),
    };
    let (_server, sandbox) = site(answer, "[secrets]\nkey = \"${KEY}\"");
    let steps = [
        open("/"),
        act("fill", json!({"name": "PIN", "value": "7s1"})),
        act("fill", json!({"name": "Note", "value": "$vars.key"})),
        shows("Saved"),
    ];
    let mut sandbox = sandbox.plan(plan(&steps));
    let mut pictures = Vec::new();
    for key in ["marker-aaaaaaaa", "marker-WWWWWWWW"] {
        sandbox = sandbox.env("KEY", key);
        let ended = sandbox
            .run(&["run", "--json", "--html", "report.html", "plan.json"])
            .exits(1)
            .never_says("marker-")
            .never_says("\"7s1\"");
        let page = ended.events("case_finished")[0]["pages"][0].clone();
        assert_eq!(page["console"][0], "error: boom");
        assert!(page["console"][1].as_str().unwrap().contains("missing is not defined"));
        assert!(
            page["requests"]
                .as_array()
                .unwrap()
                .iter()
                .any(|one| one["status"] == 404 && one["url"].as_str().unwrap().ends_with("/gone.png"))
        );
        let picture = page["screenshot"].as_str().unwrap().to_owned();
        assert!(picture.starts_with("/9j/") && sandbox.read("report.html").contains(&picture));
        pictures.push(picture);
    }
    assert!(pictures[0] == pictures[1], "the picture shows the secret");
}
