//! Plans that people wrote by hand, opened and saved in the chat.

use serde_json::json;

use super::Chat;
use crate::plan_files::by_hand;
use crate::{HEADLINE, skillflow};

#[test]
fn approving_and_editing_change_only_those_values_in_the_file() {
    let pending = by_hand().replace("\t\"plan\"", "\t\"review\": \"pending\",\r\n\t\"plan\"");
    let sandbox = skillflow().file("plans/a.json", pending);
    let chat = Chat::demo(&sandbox);
    let approved = chat.act(&chat.begin("file", "a.json"), "approve", json!({}));
    let saved = chat.act(&approved, "save", json!({"name": "a", "overwrite": true}));
    assert_eq!(sandbox.read("plans/a.json"), by_hand());
    assert_eq!((&saved["saved"], &saved["file_changed"]), (&json!(true), &json!(false)));

    let edited = chat.act(&saved, "edits", json!({"pointer": "/plan/3/skill", "value": "pay_alipay"}));
    let saved = chat.act(&edited, "save", json!({"name": "b"}));
    assert_eq!(sandbox.read("plans/b.json"), by_hand().replace("pay_card", "pay_alipay"));
    assert_eq!(chat.run_of(&chat.act(&saved, "run", json!({})))["outcome"], "passed");
}

#[test]
fn a_plan_from_elsewhere_keeps_its_own_values_and_none_of_the_file_that_it_replaces() {
    let sandbox = skillflow().file("plans/a.json", by_hand());
    let chat = Chat::demo(&sandbox);
    for (with, text) in [("sentence", HEADLINE), ("plan_text", &by_hand())] {
        let ready = chat.begin(with, text);
        chat.act(&ready, "save", json!({"name": "a", "overwrite": true}));
        assert_eq!(sandbox.read("plans/a.json"), ready["plan_text"]);
    }
}
