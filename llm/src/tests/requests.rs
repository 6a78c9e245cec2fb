//! What each provider is sent.

use super::*;
use crate::{Availability, Picture};

#[tokio::test]
async fn each_provider_is_reached_at_its_address_with_its_header_and_is_counted() {
    for (provider, url, header) in [
        (Provider::Anthropic, "https://api.anthropic.com/v1/messages", "x-api-key"),
        (Provider::Azure, "https://models.test/openai/v1/chat/completions", "api-key"),
        (Provider::Deepseek, "https://api.deepseek.com/chat/completions", "authorization"),
        (Provider::Gemini, "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", "authorization"),
        (Provider::Openai, "https://api.openai.com/v1/chat/completions", "authorization"),
        (Provider::Openrouter, "https://openrouter.ai/api/v1/chat/completions", "authorization"),
        (Provider::Ollama, "http://127.0.0.1:11434/api/chat", "authorization"),
    ] {
        let mut rig = Rig::new(provider, [right(provider)]);
        rig.succeeds(&prompt()).await;
        assert_eq!(rig.requests()[0].url.as_str(), url);
        assert!(rig.requests()[0].headers[header].to_str().unwrap().ends_with(KEY));
        assert_eq!((rig.usage.input_tokens, rig.usage.output_tokens, rig.usage.estimated), (70, 8, false));
    }
}

#[tokio::test]
async fn an_address_keeps_its_query_and_may_be_pasted_whole() {
    for (provider, written, used) in [
        (Provider::Compatible, "/v1/?tenant=a", "/v1/chat/completions?tenant=a"),
        (
            Provider::Azure,
            "/openai/deployments/d/chat/completions?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
        (Provider::Ollama, "/v1", "/api/chat"),
        (Provider::Anthropic, "", "/v1/messages"),
    ] {
        let mut rig = Rig::new(provider, [right(provider)]);
        rig.server().base_url = format!("https://models.test{written}").parse().unwrap();
        rig.succeeds(&prompt()).await;
        assert_eq!(rig.requests()[0].url.as_str(), format!("https://models.test{used}"));
    }
}

#[tokio::test]
async fn a_schema_is_enforced_where_it_can_be_and_json_mode_is_used_where_it_is_safe() {
    let schema = json!({"type": "object"});
    for (provider, pointer, without, with) in [
        (Provider::Openai, "/response_format/type", json!("json_object"), json!("json_schema")),
        (Provider::Deepseek, "/response_format/type", json!("json_object"), json!("json_object")),
        (Provider::Compatible, "/response_format/type", Value::Null, json!("json_schema")),
        (Provider::Anthropic, "/output_config/format/type", Value::Null, json!("json_schema")),
        (Provider::Ollama, "/format", json!("json"), schema.clone()),
    ] {
        let mut rig = Rig::new(provider, [right(provider)]);
        rig.succeeds(&prompt()).await;
        rig.succeeds(&Prompt { schema: Some(schema.clone()), ..prompt() }).await;
        assert_eq!(rig.sent(pointer), [without, with], "{provider:?}");
    }
}

#[tokio::test]
async fn fields_that_a_server_refuses_are_left_out_or_renamed() {
    let answers = [refuses(400, "Use 'max_completion_tokens' instead."), refuses(422, "unknown field"), says(RIGHT)];
    let mut rig = Rig::new(Provider::Compatible, answers);
    rig.succeeds(&Prompt { schema: Some(json!({})), ..prompt() }).await;
    assert_eq!(rig.sent("/max_tokens"), [json!(8_192), Value::Null, Value::Null]);
    assert_eq!(rig.sent("/max_completion_tokens")[2], 8_192);
    assert_eq!(rig.sent("/response_format").iter().map(Value::is_null).collect::<Vec<_>>(), [false, false, true]);
}

#[tokio::test]
async fn pictures_go_in_each_apis_own_form() {
    let pictures = vec![Picture { caption: "the cart".into(), jpeg: Arc::from(*b"abc") }];
    for (provider, pointer, expected) in [
        (Provider::Openai, "/messages/1/content/1/image_url/url", "data:image/jpeg;base64,YWJj"),
        (Provider::Anthropic, "/messages/0/content/1/source/data", "YWJj"),
        (Provider::Ollama, "/messages/1/images/0", "YWJj"),
    ] {
        let mut rig = Rig::new(provider, [right(provider)]);
        rig.succeeds(&Prompt { pictures: pictures.clone(), ..prompt() }).await;
        assert_eq!(rig.sent(pointer), [expected]);
        assert!(rig.sent("/messages")[0].to_string().contains("the cart"));
    }
}

#[tokio::test]
async fn openrouter_is_told_to_cache_the_system_text_for_anthropics_models_only() {
    let mut rig = Rig::new(Provider::Openrouter, [says(RIGHT)]);
    rig.succeeds(&prompt()).await;
    rig.model.name = "anthropic/large".into();
    rig.succeeds(&prompt()).await;
    assert_eq!(rig.sent("/messages/0/content/0/cache_control/type"), [Value::Null, json!("ephemeral")]);
}

#[tokio::test]
async fn ollamas_context_stays_the_same_until_a_prompt_outgrows_it() {
    let mut rig = Rig::new(Provider::Ollama, [right(Provider::Ollama)]);
    for bytes in [10, 59_000, 120_000] {
        rig.succeeds(&Prompt::new("", "u".repeat(bytes))).await;
    }
    assert_eq!(rig.sent("/options/num_ctx"), [32_768, 32_768, 49_152]);
}

#[tokio::test]
async fn a_list_of_models_is_read_as_each_provider_means_it() {
    let list = |id: &str| (200, json!({"data": [{"id": id}]}));
    for (provider, name, answer, expected) in [
        (Provider::Gemini, "tiny", list("models/tiny"), Availability::Listed),
        (Provider::Openrouter, "a/tiny:nitro", list("a/tiny"), Availability::Listed),
        (Provider::Openai, "tiny", list("large"), Availability::NotListed),
        (Provider::Ollama, "tiny", (200, json!({"data": null})), Availability::NotListed),
        (Provider::Anthropic, "tiny", (200, json!({"data": [], "has_more": true})), Availability::NoList),
        (Provider::Compatible, "tiny", refuses(501, "no GET here"), Availability::NoList),
        (Provider::Azure, "my-deployment", list("large"), Availability::KeyAccepted),
    ] {
        let mut rig = Rig::new(provider, [answer]);
        rig.model.name = name.into();
        assert_eq!(rig.model.availability().await.unwrap(), expected, "{provider:?}");
    }
    let rig = Rig::new(Provider::Openrouter, [refuses(401, "no such key"), list("tiny")]);
    assert!(rig.model.availability().await.unwrap_err().to_string().contains("OPENROUTER_API_KEY"));
    assert_eq!(rig.requests()[0].url.path(), "/api/v1/key");
}
