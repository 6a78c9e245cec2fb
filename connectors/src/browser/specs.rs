//! What the catalogue says of the three skills.

use std::time::Duration;

use serde_json::{Value, json};
use skillflow_registry::page::{WEB_ACTION, WEB_OPEN, WEB_READ};
use skillflow_registry::{Abilities, Effect, Order, SkillSpec};

use super::Site;
use super::act::ACTIONS;

const ROLES: &str = "alert alertdialog article banner button cell checkbox columnheader combobox complementary contentinfo \
    definition dialog figure form grid gridcell group heading image img link list listbox listitem main menu menuitem \
    menuitemcheckbox menuitemradio meter navigation option paragraph progressbar radio radiogroup region row rowheader search \
    searchbox slider spinbutton status switch tab table tablist tabpanel term textbox toolbar tooltip tree treeitem";

pub(super) fn open(site: &Site) -> SkillSpec {
    let mut inputs = json!({
        "path": {"type": "string", "description": "Such as /orders/${order.id}."},
        "guest": {"type": "boolean", "description": "Take over no login from the API steps or the identity."},
    });
    if site.token_place.is_some() {
        inputs["token"] = json!({"type": "string", "description": "A login's token, for the page to use."});
    }
    let mut spec = spec(site, WEB_OPEN, "Open a page in the browser. 打开页面。", closed(inputs, &["path"]), json!({}));
    // Opening it again would hide a slow or a wrong first answer.
    (spec.effect, spec.abilities.looks_again_for) = (Effect::Read, Some(Duration::ZERO));
    spec
}

pub(super) fn action(site: &Site) -> SkillSpec {
    let value = json!({"type": ["string", "number"], "description": "The text, the option, the key, or a file of the project."});
    let inputs = with_locator(json!({"action": {"type": "string", "enum": ACTIONS}, "value": value}));
    spec(
        site,
        WEB_ACTION,
        "Act on one element of the open page. 操作页面元素。",
        closed(inputs, &["action"]),
        json!({}),
    )
}

pub(super) fn read(site: &Site) -> SkillSpec {
    let outputs = json!({
        "text": {"type": "string", "description": "Of the element, or else of the page."},
        "value": {"type": "string", "description": "Of a field."},
        "number": {"type": "number", "description": "The one number in the text."},
        "checked": {"type": "boolean"},
        "enabled": {"type": "boolean"},
        "visible": {"type": "boolean", "description": "Whether anything matches."},
        "count": {"type": "integer", "description": "How many elements match."},
        "texts": {"type": "array", "items": {"type": "string"}, "description": "Of all that match."},
    });
    let mut spec = spec(
        site,
        WEB_READ,
        "Read the open page, or an element of it. 读取页面内容。",
        closed(with_locator(json!({})), &[]),
        outputs,
    );
    spec.effect = Effect::Read;
    spec
}

fn with_locator(mut inputs: Value) -> Value {
    let words = |description: &str| json!({"type": ["string", "number"], "description": description});
    inputs["role"] = json!({"type": "string", "enum": ROLES.split_whitespace().collect::<Vec<_>>()});
    inputs["name"] = words("Its whole accessible name; failing that its label or text; failing that its test id.");
    inputs["name"]["x-aliases"] = json!(["label"]);
    inputs["text"] = words("Words that it shows, among others.");
    inputs["test_id"] = words("Its data-testid.");
    inputs["within"] = words("The name, a text or the role of the row, item, form or region around it.");
    inputs
}

fn closed(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn spec(site: &Site, name: &str, description: &str, inputs: Value, mut outputs: Value) -> SkillSpec {
    outputs["url"] = json!({"type": "string"});
    outputs["path"] = json!({"type": "string", "description": "Without its query."});
    outputs["title"] = json!({"type": "string"});
    outputs["status"] = json!({"type": "integer", "description": "The HTTP status of the page."});
    outputs["load_ms"] = json!({"type": "integer", "description": "From the latest step that loaded anything, until the last of it came."});
    let mut spec = SkillSpec::default();
    (spec.name, spec.description, spec.service) = (name.into(), description.into(), Some(site.service.clone()));
    (spec.inputs, spec.outputs) = (inputs, closed(outputs, &[]));
    spec.abilities = Abilities {
        keeps_state: true,
        order: Order::InTurn,
        acts_unseen: true,
        takes_identity: true,
        looks_again_for: Some(site.wait),
        drives_pages: true,
        ..Abilities::default()
    };
    spec
}
