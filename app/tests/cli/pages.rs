//! Lists that come in pages.

use serde_json::{Value, json};

use crate::project;
use crate::support::Ended;
use crate::support::server::{Reply, Server, reply};

/// Five items, two to a page, in the style that the path names. Only the last item is unpaid.
fn server() -> Server {
    Server::start(|request| {
        let (path, query) = request.line.split_once('?').unwrap_or((&request.line, ""));
        let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let number: Option<usize> = pairs.find(|(name, _)| *name != "size").map(|(_, value)| value.parse().unwrap());
        let style = path.rsplit('/').next().unwrap();
        let start = if style == "numbered" { (number.unwrap_or(1) - 1) * 2 } else { number.unwrap_or(0) };
        let items = Vec::from_iter((start..5.min(start + 2)).map(|id| json!({"id": id, "paid": id < 4})));
        let next = Some(start + 2).filter(|next| *next < 5);
        match style {
            "link" => {
                let link = next.map(|next| ("link", format!("</v1/link?from={next}>; rel=\"next\"")));
                Reply::Raw(200, Vec::from_iter(link), json!({"items": items}).to_string())
            }
            "field" => reply(200, json!({"items": items, "next": next.map(|next| format!("?from={next}"))})),
            "cursor" => reply(200, json!({"items": items, "more_at": next})),
            "total" => reply(200, json!({"items": items, "total": 5})),
            "short" => reply(200, json!({"items": items, "total": 9})),
            "twins" => {
                reply(200, json!({"items": items, "nodes": items, "next": next.map(|next| format!("?from={next}"))}))
            }
            "bare" => reply(200, json!(items)),
            "broken" => {
                reply(200, json!({"items": items, "has_more": true, "next": (start == 0).then_some("?from=2")}))
            }
            "abroad" => reply(200, json!({"items": items, "next": "http://127.0.0.1:1/v1/abroad?from=2"})),
            "circle" => reply(200, json!({"items": items, "next": format!("?from={}", 2 - start)})),
            _ => reply(200, json!({"items": items})),
        }
    })
}

fn lists(style: &str, paging: &str, pages: Value, assert: &Value) -> Ended {
    let sandbox = project(&server(), &format!("[skills.list]\nmethod = \"GET\"\npath = \"/{style}\"\n{paging}"));
    sandbox.replays(json!({"plan": [{"skill": "list", "outputs_as": "list", "pages": pages}], "asserts": [assert]}))
}

fn lacks(id: u8) -> Value {
    json!({"step": "list", "field": format!("items[?@.id=={id}]"), "op": "absent"})
}

#[test]
fn a_list_that_is_too_short_says_that_it_has_more_pages() {
    let length = |count: u8| json!({"step": "list", "field": "items", "op": "length", "expected": count});
    lists("link", "", Value::Null, &length(5)).exits(1).says("its length is 2").says(r#""pages": "all""#);
    lists("link", "", Value::Null, &length(1)).exits(1).never_says(r#""pages": "all""#);
}

#[test]
fn a_claim_about_a_whole_list_needs_all_its_pages() {
    for (style, paging) in [
        ("link", ""),
        ("field", ""),
        ("twins", ""),
        (
            "numbered",
            r#"inputs = { size = { type = "integer", default = 2 }, page = { type = "integer", required = false } }"#,
        ),
        ("cursor", r#"paging = { cursor = "from", next = "more_at" }"#),
        ("total", r#"inputs.offset = { type = "integer", required = false }"#),
        ("numbered", r#"paging.page = "p""#),
    ] {
        for claim in [lacks(4), json!({"expr": "list.items.all(one, one.paid)"})] {
            lists(style, paging, Value::Null, &claim).exits(1).says(r#""pages": "all""#);
            lists(style, paging, "all".into(), &claim).exits(1).never_says(r#""pages": "all""#);
            lists(style, paging, "first".into(), &claim).exits(0);
        }
        let whole = json!({"step": "list", "field": "items[*].id", "expected": [0, 1, 2, 3, 4]});
        lists(style, paging, "all".into(), &whole).exits(0);
        lists(style, paging, Value::Null, &json!({"step": "list", "field": "items[?@.id==1]", "op": "exists"}))
            .exits(0);
    }
}

#[test]
fn pages_are_not_followed_abroad_in_a_circle_or_by_a_guess() {
    for (style, cause) in [("abroad", "outside the service"), ("circle", "in a circle"), ("total", "declare `paging`")]
    {
        lists(style, "", "all".into(), &lacks(9)).exits(1).says(cause);
    }
    lists("broken", "", "all".into(), &lacks(9)).exits(1).says("declare `paging`");
    let (cursor, in_bare) = (
        r#"inputs.after = { type = "string", required = false }"#,
        json!({"step": "list", "field": "[?@.id==4]", "op": "absent"}),
    );
    lists("bare", cursor, "all".into(), &in_bare).exits(1).says("declare `paging`");
    lists("short", r#"paging.offset = "from""#, "all".into(), &lacks(9)).exits(1).says("gave only 5 items");
}

#[test]
fn a_step_that_asks_for_a_later_page_is_about_that_page() {
    let skill = "[skills.list]\nmethod = \"GET\"\npath = \"/total\"\ninputs.offset = \"integer\"";
    for (offset, code) in [(2, 0), (0, 1)] {
        let step = json!({"skill": "list", "inputs": {"offset": offset}, "outputs_as": "list"});
        project(&server(), skill).replays(json!({"plan": [step], "asserts": [lacks(4)]})).exits(code);
    }
}

#[test]
fn an_assert_on_each_item_of_one_page_is_about_the_whole_list() {
    let sandbox = project(&server(), "[skills.list]\nmethod = \"GET\"\npath = \"/total\"");
    let steps =
        json!([{"skill": "list", "outputs_as": "list"}, {"skill": "list", "for_each": "$list.items", "id": "each"}]);
    let asserts = json!([{"step": "each", "of": "status", "expected": 200}]);
    sandbox.replays(json!({"plan": steps, "asserts": asserts})).exits(1).says("one page");
}

#[test]
fn a_filter_by_date_is_no_later_page() {
    let server = Server::start(|_| reply(200, json!({"items": [{"id": 1}], "has_more": true})));
    let sandbox = project(&server, "[skills.list]\nmethod = \"GET\"\npath = \"/\"\ninputs.after = \"string\"");
    let step = json!({"skill": "list", "inputs": {"after": "2027-01-01T00:00:00Z"}, "outputs_as": "list"});
    sandbox.replays(json!({"plan": [step], "asserts": [lacks(4)]})).exits(1).says("one page");
}
