//! Answers that are no reply.

use super::*;

#[tokio::test]
async fn an_error_quotes_the_server_and_names_the_fix() {
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "I cannot"}}]});
    for (provider, answer, expected) in [
        (Provider::Compatible, refuses(200, "no such model"), "it answered with an error: no such model"),
        (
            Provider::Openrouter,
            (200, json!({"error": {"code": 402, "message": "pay"}})),
            "402; the account has no credit: pay",
        ),
        (
            Provider::Openrouter,
            (200, json!({"choices": [{"message": {"content": RIGHT}, "error": {"message": "lost"}}]})),
            "error: lost",
        ),
        (Provider::Gemini, (403, json!([{"error": {"message": "bad key"}}])), "or GEMINI_API_KEY: bad key"),
        (
            Provider::Ollama,
            (500, json!({"error": "the prompt is longer than the context length"})),
            "lower `prompt_bytes`",
        ),
        (
            Provider::Anthropic,
            (200, json!({"content": [], "stop_reason": "model_context_window_exceeded"})),
            "lower `prompt_bytes`",
        ),
        (Provider::Anthropic, (200, json!({"content": [], "stop_reason": "refusal"})), "refused to answer"),
        (Provider::Openai, (200, refusal), "refused to answer (I cannot)"),
        (Provider::Azure, (200, json!({"choices": [{"finish_reason": "content_filter"}]})), "refused to answer"),
        (Provider::Compatible, (200, json!({"page": "home"})), "not a chat completion; check `base_url`"),
    ] {
        let mut rig = Rig::new(provider, [answer]);
        let error = rig.ask(&prompt()).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(rig.requests().len(), 1, "{error}");
    }
}

#[tokio::test]
async fn a_busy_model_is_tried_again_only_when_that_can_help() {
    for (provider, first, is_tried_again) in [
        (Provider::Compatible, refuses(529, "overloaded"), true),
        (Provider::Openrouter, (200, json!({"error": {"code": 502, "message": "down"}})), true),
        (Provider::Deepseek, ends("insufficient_system_resource", "{"), true),
        (Provider::Qwen, refuses(429, "insufficient_quota"), true),
        (Provider::Openai, refuses(429, "insufficient_quota"), false),
        (Provider::Deepseek, refuses(402, "no balance"), false),
    ] {
        let mut rig = Rig::new(provider, [first, says(RIGHT)]);
        assert_eq!(rig.ask(&prompt()).await.is_ok(), is_tried_again, "{provider:?}");
    }
    let mut rig = Rig::new(Provider::Openai, [refuses(503, "busy")]);
    assert!(rig.ask(&prompt()).await.is_err());
    assert_eq!(rig.requests().len(), 3);
}

#[tokio::test]
async fn an_error_holds_no_key() {
    let mut rig = Rig::new(Provider::Compatible, [refuses(401, &format!("{KEY} and key-in-the-query are wrong"))]);
    rig.server().base_url.set_query(Some("code=key-in-the-query"));
    let error = rig.ask(&prompt()).await.unwrap_err().to_string();
    assert!(error.contains("are wrong") && !error.contains(KEY) && !error.contains("key-in-the-query"), "{error}");
}
