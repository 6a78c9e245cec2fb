//! What is left to a model, and how far it is trusted.

use serde_json::{Value, json};

use super::{Billing, invoice, plan};
use crate::support::model::completion;
use crate::support::server::{Server, reply};

/// The model `weak` never finds a fix, and `strong` gives this one.
fn with_models(fix: Value, confidence: f64) -> (Server, Billing) {
    let models = Server::start(move |request| {
        let opinion = match request.body.contains("\"strong\"") {
            true => json!({"cause": "it has a new name", "kind": "drift", "fix": fix, "confidence": confidence}),
            false => json!({"cause": "unclear", "kind": "undecided", "fix": {"change": "none"}, "confidence": 0.2}),
        };
        completion(&opinion.to_string())
    });
    let table = |key: &str, name: &str| {
        format!(
            "[{key}]\nprovider = \"compatible\"\nname = \"{name}\"\nbase_url = \"{}\"\nrequests_per_minute = 60000\n",
            models.url
        )
    };
    let settings = format!(
        "disposable = true\nsecrets.key = \"marker-secret\"\n{}{}",
        table("model", "weak"),
        table("model.stronger", "strong")
    );
    let billing = Billing::new(&settings);
    (models, billing)
}

fn to_gross() -> Value {
    json!({"change": "response", "from": "/gross", "to": "/total"})
}

#[test]
fn a_model_sees_only_what_rules_leave_and_is_asked_once() {
    let (models, billing) = with_models(to_gross(), 0.9);
    billing.write("plans/total.json", plan("total", json!({"expected": 30.125})));
    for (body, code) in [(json!({"totalAmount": 30.125}), 0), (json!({"total": 1}), 1)] {
        billing.answers(body);
        billing.heal(&[]).exits(code);
    }
    assert!(models.lines().is_empty());

    billing.answers(json!({"gross": 30.125, "tax": 2, "memo": "private words"}));
    billing.write("CHANGES", "We split total into gross and tax. Try it with marker-secret.");
    for _ in 0..2 {
        billing.heal(&["--changelog", "CHANGES"]).exits(0).says("fix (strong, 0.90)");
    }
    let asked = models.received();
    assert_eq!(asked.len(), 2, "each model once, and then the cache");
    for request in asked {
        assert!(request.body.contains("We split total") && request.body.contains("confidence"));
        assert!(["marker-secret", "30.125", "private words"].iter().all(|kept| !request.body.contains(kept)));
    }
}

#[test]
fn a_models_fix_needs_confidence_and_evidence() {
    for (fix, confidence, changelog, words) in [
        (to_gross(), 0.7, "total became gross or tax", "under 0.75"),
        (to_gross(), 1.0, "", "a person must choose"),
        (json!({"change": "response", "from": "/subtotal", "to": "/total"}), 1.0, "see subtotal for total", "not new"),
        (json!({"change": "expected", "from": "30", "to": "31"}), 1.0, "", "nothing is taken"),
    ] {
        let (_models, billing) = with_models(fix, confidence);
        billing.answers(json!({"gross": 30, "tax": 2, "subtotal": 30}));
        billing.write("CHANGES", changelog);
        billing.heal(&["--apply", "--changelog", "CHANGES"]).exits(5).says(words);
        assert!(!billing.has_adapters());
    }
}

#[test]
fn a_model_reads_a_refusal_that_the_rules_cannot() {
    let (_models, billing) = with_models(json!({"change": "body", "from": "amount", "to": "betrag"}), 0.8);
    billing.behaves(|request| match request.body.contains("amount") {
        true => reply(400, json!({"message": "bitte betrag angeben"})),
        false => reply(200, invoice()),
    });
    billing.heal(&["--apply"]).exits(0).says("send `amount` as `betrag`");
    billing.run().exits(0);
}

#[test]
fn a_malformed_answer_goes_back_and_the_same_failure_is_not_asked_about_again() {
    let opinion = json!({"cause": "the service is at fault", "kind": "bug", "confidence": 0.9});
    let model = Server::start(move |request| match request.repeats {
        0 => completion("It looks like a bug."),
        _ => completion(&opinion.to_string()),
    });
    let table = format!("[model]\nprovider = \"compatible\"\nname = \"m\"\nbase_url = \"{}\"\n", model.url);
    let billing = Billing::new(&format!("disposable = true\n{table}"));
    for trace in [1001, 1002] {
        billing.behaves(move |_| reply(400, json!({"message": format!("abgelehnt, Vorgang {trace}")})));
        billing.heal(&[]).says("the service is at fault");
    }
    let asked = model.received();
    assert_eq!(asked.len(), 2);
    assert!(asked[0].body.contains("Vorgang 1001") && asked[1].body.contains("holds no JSON object"));
}
