//! Repairs, cut-off replies, the cache and the count of tokens.

use std::collections::HashMap;

use super::*;
use crate::ReplyCache;

#[tokio::test]
async fn a_wrong_reply_goes_back_with_its_mistake_and_only_the_latest_is_kept() {
    let mut rig = Rig::new(Provider::Openai, [says("first"), says("<think>hm</think>{second"), says(RIGHT)]);
    rig.succeeds(&prompt()).await;
    assert_eq!(rig.sent("/messages/2/content"), [Value::Null, json!("first"), json!("{second")]);
    assert!(rig.sent("/messages/3/content")[1].as_str().unwrap().contains("holds no JSON object"));
    assert_eq!((&rig.sent("/messages/4")[2], rig.usage.calls), (&Value::Null, 3));
}

#[tokio::test]
async fn repairs_end_at_their_limit_or_when_one_mistake_has_come_three_times() {
    let mut rig = Rig::new(Provider::Openai, [says(" \n"), says("no"), says(""), says(""), says(RIGHT)]);
    assert_eq!(rig.ask(&Prompt { repairs: 9, ..prompt() }).await.unwrap().unwrap_err(), "the answer was blank");
    assert_eq!(rig.usage.calls, 4);

    let mut rig = Rig::new(Provider::Openai, [says(""), says("no"), says(RIGHT)]);
    assert!(rig.ask(&Prompt { repairs: 1, ..prompt() }).await.unwrap().unwrap_err().contains("no JSON object"));
}

#[tokio::test]
async fn a_runaway_reply_is_echoed_only_in_part() {
    let mut rig = Rig::new(Provider::Openai, [says(&"字".repeat(100_000)), says(RIGHT)]);
    rig.succeeds(&prompt()).await;
    assert!((30_000..33_000).contains(&rig.sent("/messages/2/content")[1].as_str().unwrap().len()));
}

#[tokio::test]
async fn a_cut_off_reply_is_never_used_and_is_asked_for_again_with_more_room() {
    let mut rig = Rig::new(Provider::Compatible, [ends("length", r#"{"a": 2}"#), says(RIGHT)]);
    rig.succeeds(&prompt()).await;
    assert_eq!(rig.sent("/max_tokens"), [8_192, 16_384]);
    assert_eq!(rig.sent("/messages")[0], rig.sent("/messages")[1]);

    for (provider, cut_off, limit) in [
        (Provider::Openai, ends("length", RIGHT).1, "/max_completion_tokens"),
        (Provider::Anthropic, json!({"content": [], "stop_reason": "max_tokens"}), "/max_tokens"),
        (Provider::Ollama, json!({"message": {"content": RIGHT}, "done_reason": "length"}), "/options/num_predict"),
    ] {
        let mut rig = Rig::new(provider, [(200, cut_off)]);
        rig.server().max_tokens = 100;
        let mistake = rig.ask(&Prompt { repairs: 9, ..prompt() }).await.unwrap().unwrap_err();
        assert_eq!(mistake, "the answer was cut off at 400 tokens; raise `max_tokens` under [model]");
        assert_eq!(rig.sent(limit), [100, 200, 400]);
    }
}

#[tokio::test]
async fn a_raised_limit_that_the_model_refuses_is_reported_as_the_cut_off() {
    let mut rig = Rig::new(Provider::Compatible, [ends("length", "{"), refuses(400, "too large")]);
    assert!(rig.ask(&prompt()).await.unwrap().unwrap_err().contains("cut off at 8192 tokens"));
}

#[tokio::test]
async fn tokens_that_the_server_did_not_count_are_estimated() {
    let mut rig = Rig::new(Provider::Compatible, [says(RIGHT)]);
    rig.succeeds(&Prompt::new("s".repeat(300), "u".repeat(100))).await;
    assert_eq!((rig.usage.input_tokens, rig.usage.output_tokens, rig.usage.estimated), (100, 2, true));

    let stored = json!({"calls": 1, "input_tokens": 2, "output_tokens": 3, "duration_ms": 4});
    assert!(!serde_json::from_value::<Usage>(stored).unwrap().estimated);
}

#[derive(Default)]
struct Memory(Mutex<HashMap<String, String>>);

impl ReplyCache for Memory {
    fn get(&self, request: &str) -> Option<String> {
        self.0.lock().unwrap().get(request).cloned()
    }

    fn put(&self, request: &str, reply: &str) {
        self.0.lock().unwrap().insert(request.into(), reply.into());
    }
}

#[tokio::test]
async fn the_accepted_reply_is_cached_for_the_same_model_and_prompt_or_topic() {
    let mut rig = Rig::new(Provider::Openai, [says("no"), says(RIGHT)]);
    rig.model.cache = Some(Box::new(Memory::default()));
    rig.succeeds(&prompt()).await;
    rig.succeeds(&prompt()).await;
    assert_eq!(rig.usage.calls, 2);

    rig.succeeds(&Prompt { user: "Bye".into(), ..prompt() }).await;
    rig.succeeds(&Prompt { system: "Be brief.".into(), ..prompt() }).await;
    rig.model.name = "large".into();
    rig.succeeds(&prompt()).await;
    assert_eq!(rig.usage.calls, 5);

    for user in ["order 1 failed", "order 2 failed"] {
        let prompt = Prompt { user: user.into(), ..prompt() };
        rig.model.ask_about("an order failed", &prompt, &mut rig.usage, object_in::<Value>).await.unwrap().unwrap();
    }
    assert_eq!(rig.usage.calls, 6);
}
