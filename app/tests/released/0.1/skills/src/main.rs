#![deny(warnings)]

use skillflow::{
    Context, Effect, Error, ErrorKind, RequestBuilder, Response, Result, RuleStep, Value, Violation, data, entity,
    json, rule, skill,
};

/// A ticket's number.
#[entity]
struct TicketId(u64);

#[data]
#[derive(Debug)]
#[serde(rename_all = "snake_case")]
enum State {
    /// new, 打开
    Open,
    Closed,
}

#[data]
#[derive(Debug)]
struct Ticket {
    id: TicketId,
    /// 状态。
    state: State,
}

/// Open a ticket. 创建工单。
#[skill(
    service = "desk",
    idempotent,
    group = "opening",
    aliases = ["new_ticket"],
    phrases = ["file a ticket"],
    one_of = [title, template],
    timeout = "10s",
    success(state = "open")
)]
async fn open_ticket(
    cx: &Context,
    #[input(aliases = ["subject"])] title: Option<String>,
    template: Option<String>,
    #[input(secret, omit_phrases = ["as a guest"])] pass: Option<String>,
) -> Result<Ticket> {
    let request: RequestBuilder = cx.post("/tickets").json(&json!({"title": title, "template": template}));
    request.header("Idempotency-Key", cx.idempotency_key()).bearer(pass).fetch().await
}

/// Rework a ticket.
#[skill(service = "desk")]
async fn rework_ticket(cx: &Context, ticket: TicketId) -> Result<Value> {
    let found: Response =
        cx.get("/tickets/{id}").path("id", ticket).query("state", State::Open).lookup().send().await?;
    cx.put("/note").body("text/plain", found.text()).follow_redirects().send().await?;
    cx.patch("/note").form(&[("version", found.header("etag").unwrap_or_default())]).send().await?;
    cx.request("PURGE", "/cache").send().await?;
    if !found.is_success() || found.status != 200 || found.headers.is_empty() || found.body.is_empty() {
        return Err(Error::msg("nothing was found"));
    }
    match cx.delete("/note").send().await.map_err(|error| (error.kind().clone(), error)) {
        Ok(_) | Err((ErrorKind::Refused { status: 404, .. }, _)) => found.json(),
        Err((ErrorKind::Refused { body, lookup, .. }, _)) => Err(Error::msg(format!("{body} {lookup}"))),
        Err((
            ErrorKind::Unreachable | ErrorKind::UnknownOutcome | ErrorKind::Misconfigured | ErrorKind::Other,
            error,
        )) => Err(error),
        Err((_, error)) => Err(Error::msg(error.to_string())),
    }
}

/// Repeat a word.
#[skill(read)]
async fn repeat(cx: &Context, word: String, #[input(default = "2")] times: String) -> Result<String> {
    cx.warn("a warning");
    cx.log("a line");
    Ok(format!("{}in {}", format!("{word} ").repeat(times.parse()?), cx.var::<String>("queue")?))
}

#[rule]
fn no_shouting(steps: &[RuleStep]) -> Result<(), Violation> {
    let is_plain = |step: &&RuleStep| {
        let RuleStep { index: _, skill, service, group, effect, expects_error, repeats, cleanup, .. } = step;
        *skill == "repeat"
            && service.or(*group).is_none()
            && *effect == Effect::Read
            && !(expects_error | repeats | cleanup)
    };
    match steps.iter().filter(is_plain).find(|step| step.inputs["word"] == "HELLO") {
        Some(step) => Err(Violation::at(step, "do not shout")),
        None if steps.iter().all(|step| step.effect == Effect::Write) => Err(Violation::new("read something")),
        None => Ok(()),
    }
}

fn main() -> std::process::ExitCode {
    skillflow::main()
}

#[test]
fn skills_are_plain_functions() {
    use skillflow::testing::{FakeService, Request, block_on};

    let ticket = json!({"id": 7, "state": "open"});
    let desk = FakeService::new().var("queue", "sales").reply_with(200, &[("etag", "3")], ticket.clone());
    let desk = [200, 200, 200, 404].into_iter().fold(desk, |desk, status| desk.reply(status, json!({}))).hang_up();
    assert_eq!(block_on(rework_ticket(&desk.context(), TicketId(7))).unwrap(), ticket);
    let Request { method, url, headers, body, .. } = &desk.requests()[2];
    assert_eq!((method.as_str(), url.path(), &body[..]), ("PATCH", "/note", &b"version=3"[..]));
    assert!(headers.contains_key("content-type"));

    let lost = block_on(open_ticket(&desk.context(), Some("Help".into()), None, None)).unwrap_err();
    assert_eq!(*lost.kind(), ErrorKind::UnknownOutcome);
    assert_eq!(block_on(repeat(&desk.context(), "hi".into(), "1".into())).unwrap(), "hi in sales");
    let Violation { message, step, .. } = no_shouting(&[]).unwrap_err();
    assert_eq!((message.as_str(), step), ("read something", None));
}
