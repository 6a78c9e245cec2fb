//! Healing of a failed run.

use serde_json::json;

use super::Chat;
use crate::healing::Billing;

#[test]
fn a_fix_is_shown_first_and_written_once() {
    for (settings, state) in [("disposable = true", "verified"), ("", "verified_offline")] {
        let billing = Billing::new(settings);
        std::fs::remove_dir_all(billing.project.path().join(".skillflow")).unwrap();
        let chat = Chat::start(&billing.project, &[]);
        let passed = chat.act(&chat.begin("file", "total.json"), "run", json!({}));
        chat.try_to(&passed, "heal", json!({})).refused(409, "did not fail");

        // Only the chat's own passing run tells that `subtotal` is another field, and `gross` a new one.
        billing.answers(json!({"id": 7, "subtotal": 30, "gross": 30}));
        let failed = chat.act(&passed, "run", json!({}));
        let asked = chat.try_to(&failed, "heal", json!({})).ok();
        assert_eq!((&asked["causes"][0]["choices"], &asked["proposal"]), (&json!(["gross"]), &json!(null)));
        let answers = json!({"answers": {asked["causes"][0]["id"].as_str().unwrap(): "gross"}});
        let healing = chat.try_to(&failed, "heal", answers).ok();
        assert_eq!(healing["causes"][0]["state"], state);
        assert!(!billing.has_adapters());

        let apply = || chat.post(&format!("proposals/{}/apply", healing["proposal"].as_str().unwrap()), json!({}));
        apply().ok();
        apply().refused(404, "applied already");
        assert_eq!(chat.run_of(&chat.act(&failed, "run", json!({})))["outcome"], "passed");
    }
}
