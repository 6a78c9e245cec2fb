use std::sync::Arc;

use skillflow_registry::testing::{FakeService, block_on};
use skillflow_registry::{Catalogue, ErrorKind, Lookup, Masker, Skill, json, registered_skills};

mod skills {
    use skillflow_registry::{Context, Result, Value, data, entity, json, skill};

    #[entity]
    pub struct NodeId(u64);

    #[data]
    pub struct Node {
        id: NodeId,
        parent: Option<Box<Node>>,
        #[serde(rename = "$ref")]
        reference: String,
    }

    #[skill(service = "a", read)]
    async fn tree(_: &Context, node: Node) -> Result<Node> {
        Ok(node)
    }

    #[skill(service = "a", aliases = ["tree"])]
    async fn clashing(_: &Context) -> Result<()> {
        Ok(())
    }

    #[skill(service = "b", aliases = ["tree"])]
    async fn elsewhere(_: &Context, #[input(default = 2)] count: u8, note: Option<String>) -> Result<Value> {
        Ok(json!([count, note]))
    }

    #[skill(success(size = 1))]
    async fn boastful(_: &Context) -> Result<Node> {
        Err(skillflow_registry::Error::msg("never called"))
    }
}

fn skills(names: &[&str]) -> Vec<Arc<dyn Skill>> {
    let chosen = registered_skills().into_iter().filter(|skill| names.contains(&skill.spec.name.as_str()));
    chosen.map(|skill| Arc::new(skill) as _).collect()
}

#[test]
fn misuse_is_a_compile_error_on_the_users_line() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
fn one_name_twice_in_a_service_is_refused_and_across_services_is_qualified() {
    let error = Catalogue::new(skills(&["tree", "clashing"])).err().unwrap().to_string();
    assert!(error.starts_with("two skills are called `tree`") && error.matches("main.rs:").count() == 2, "{error}");

    let catalogue = Catalogue::new(skills(&["tree", "elsewhere"])).unwrap();
    assert!(matches!(catalogue.find("tree"), Lookup::Ambiguous(names) if names == ["b.elsewhere", "a.tree"]));
    assert!(matches!(catalogue.find("b.tree"), Lookup::Found(skill) if skill.spec().name == "elsewhere"));

    let catalogue = Catalogue::with_guests(skills(&["tree"]), skills(&["elsewhere"])).unwrap();
    assert!(matches!(catalogue.find("tree"), Lookup::Found(skill) if skill.spec().name == "tree"));
}

#[test]
fn a_success_that_the_output_cannot_hold_is_refused() {
    assert!(Catalogue::new(skills(&["boastful"])).err().unwrap().to_string().contains("success(size = 1)"));
}

#[test]
fn a_type_that_refers_to_itself_keeps_its_entities_and_odd_names() {
    let skill = skills(&["tree"]).remove(0);
    for node in [skill.spec().output(), skill.spec().input("node").unwrap().shape] {
        let grandparent = node.member("parent").unwrap().member("parent").unwrap();
        assert_eq!(grandparent.member("id").unwrap().entity(), Some("NodeId"));
        assert!(grandparent.member("$ref").is_some() && grandparent.member("other").is_none());
    }
}

#[test]
fn inputs_take_their_defaults_and_refuse_other_types() {
    let (skill, cx) = (skills(&["elsewhere"]).remove(0), FakeService::new().context());
    assert!(skill.spec().inputs().iter().all(|input| !input.required));
    assert_eq!(block_on(skill.call(&cx, Default::default())).unwrap(), json!([2, null]));
    let error = block_on(skill.call(&cx, [("count".into(), json!(300))].into_iter().collect())).unwrap_err();
    assert!(error.to_string().contains("the input `count`"), "{error}");
}

#[test]
fn a_skill_cannot_send_a_lost_write_again() {
    let service = FakeService::new().hang_up().reply(200, json!({}));
    let cx = service.context();
    for _ in 0..2 {
        assert_eq!(block_on(cx.post("/pay").send()).unwrap_err().kind(), &ErrorKind::UnknownOutcome);
    }
    assert_eq!(service.requests().len(), 1);
}

#[test]
fn a_write_that_opts_in_follows_a_redirect_only_within_its_origin() {
    for (location, requests) in [("/here", 2), ("http://other.test/there", 1)] {
        let service = FakeService::new().reply_with(307, &[("location", location)], json!({})).reply(200, json!({}));
        let sent = block_on(service.context().post("/pay").follow_redirects().send());
        assert_eq!((sent.is_ok(), service.requests().len()), (requests == 2, requests));
    }
}

#[test]
fn a_value_cannot_steer_a_request_elsewhere() {
    let service = FakeService::new().reply(200, json!({}));
    let cx = service.context();
    assert!(block_on(cx.get("/a/{id}").path("id", "..").send()).is_err());
    assert!(block_on(cx.get("/a").header("x", "1\r\ny: 2").send()).is_err());
    block_on(cx.get("//other.test/a").send()).unwrap();
    assert_eq!(
        service.requests().iter().map(|one| one.url.as_str()).collect::<Vec<_>>(),
        ["http://service.test/other.test/a"]
    );
}

#[test]
fn masking_keeps_the_structure_and_ordinary_text() {
    let mut value =
        json!({"user": {"apiKey": ["k", 1, null]}, "token_count": 3, "url": "/a?token=t&b=1", "test": "a.token==b"});
    Masker::default().mask(&mut value);
    assert_eq!(
        value,
        json!({"user": {"apiKey": ["***", "***", null]}, "token_count": 3, "url": "/a?token=***&b=1", "test": "a.token==b"})
    );
}

#[test]
fn secrets_are_found_by_name_and_in_every_encoding() {
    let mut masker = Masker::default();
    masker.add_value("p@ss \"w\"+密");
    masker.learn_header("set-cookie", "sid=s%3Aa-session-id; Path=/");
    for (text, masked) in [
        ("<p%40ss+%22w%22%2B%E5%AF%86>", "<***>"),
        ("<p%2540ss%2520%2522w%2522%252B%25e5%25af%2586>", "<***>"),
        (r#"<p@ss \"w\"+\u5bc6>"#, "<***>"),
        ("<p@ss &quot;w&#34;+密>", "<***>"),
        ("<s:a-session-id>", "<***>"),
        ("user%5Bpassword%5D=1&user[name]=2", "user%5Bpassword%5D=***&user[name]=2"),
        ("<a><password>1</password></a>", "<a><password>***</password></a>"),
        ("{'token': '1', 'id': 2}", "{'token': '***', 'id': 2}"),
        ("Authorization: Bearer 1", "Authorization: Bearer ***"),
        ("login.token != 'x'", "login.token != '***'"),
        ("100% p@ss", "100% p@ss"),
    ] {
        let mut text = text.to_owned();
        masker.mask_text(&mut text);
        assert_eq!(text, masked);
    }
}

#[test]
fn values_are_sent_in_their_json_form_without_quotes() {
    let service = FakeService::new().reply(200, json!({}));
    let (cx, none) = (service.context(), None::<u8>);
    let request = cx.post("/{kind}").path("kind", json!("a b")).query("id", [1, 2]).query("page", none).bearer(none);
    block_on(request.form(&json!({"on": true, "tags": ["x", "y&"], "note": null})).send()).unwrap();
    let sent = &service.requests()[0];
    assert_eq!(
        (sent.url.as_str(), &sent.body[..]),
        ("http://service.test/a%20b?id=1&id=2", &b"on=true&tags=x&tags=y%26"[..])
    );
    assert!(!sent.headers.contains_key("authorization"));
    assert!(block_on(cx.get("/{id}").path("id", none).send()).unwrap_err().to_string().contains("{id}"));
    assert!(block_on(cx.get("/").query("q", json!({"a": 1})).send()).unwrap_err().to_string().contains("JSON body"));
}

#[test]
fn a_skill_that_is_marked_read_deletes_nothing() {
    let service = FakeService::new();
    let services = [("api".to_owned(), skillflow_registry::Service::new("http://service.test".parse().unwrap()))];
    let session =
        skillflow_registry::Session::new(Arc::new(service.clone()), Arc::new(services.into()), Default::default());
    let mut spec = skillflow_registry::SkillSpec::default();
    (spec.service, spec.effect) = (Some("api".into()), skillflow_registry::Effect::Read);
    let refused = block_on(session.context(&spec, None, String::new()).delete("/a").send()).unwrap_err();
    assert!(refused.to_string().contains("marked `read`") && service.requests().is_empty());
}
