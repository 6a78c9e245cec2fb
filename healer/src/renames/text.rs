//! Changes names in a plan's text, and leaves every other byte as it is.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

/// Each value, with its pointer and the bytes of its key.
type Nodes<'t> = Vec<(String, Range<usize>, &'t Value<'t>)>;

fn gather<'t>(value: &'t Value<'t>, pointer: String, key: Range<usize>, nodes: &mut Nodes<'t>) {
    match value {
        Value::Object(object) => object.properties.iter().for_each(|member| {
            gather(
                &member.value,
                format!("{pointer}/{}", member.name.as_str()),
                member.name.start()..member.name.end(),
                nodes,
            )
        }),
        Value::Array(list) => {
            list.elements.iter().enumerate().for_each(|(at, item)| gather(item, format!("{pointer}/{at}"), 0..0, nodes))
        }
        _ => {}
    }
    nodes.push((pointer, key, value));
}

fn replaced(text: &str, new: &str, find: impl Fn(&str, &Nodes) -> Vec<Range<usize>>) -> String {
    let (mark, json) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    let tree =
        jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default()).ok().and_then(|parsed| parsed.value);
    let (mut nodes, mut changed) = (Vec::new(), json.to_owned());
    tree.iter().for_each(|root| gather(root, String::new(), 0..0, &mut nodes));
    find(json, &nodes)
        .into_iter()
        .rev()
        .for_each(|range| changed.replace_range(range, &serde_json::json!(new).to_string()));
    mark.to_owned() + &changed
}

pub(super) fn with_input(text: &str, pointer: &str, new: &str) -> String {
    replaced(text, new, |_, nodes| {
        nodes.iter().filter(|(own, ..)| own == pointer).map(|(_, key, _)| key.clone()).collect()
    })
}

/// The segments of a pointer into a plan. For a place in a group with `repeat`, they start from that group.
fn within_group(pointer: &str) -> Vec<&str> {
    let segments: Vec<_> = pointer.split('/').skip(1).collect();
    let is_in_group = matches!(segments[..], ["plan", _, "steps" | "asserts" | "finally", ..]);
    segments[if is_in_group { 2 } else { 0 }..].to_vec()
}

/// Wherever a step calls the skill, and wherever a step is named by it.
pub(super) fn with_skill(text: &str, old: &str, new: &str) -> String {
    replaced(text, new, |json, nodes| {
        let is_old = |value: &Value| value.as_string_lit().is_some_and(|text| text.value == old);
        let is_a_step_s_own = nodes.iter().any(|(pointer, _, value)| {
            is_old(value) && matches!(within_group(pointer)[..], ["plan" | "steps" | "finally", _, "id" | "outputs_as"])
        });
        let is_expected = |axis: &str| {
            let mut claims = nodes
                .iter()
                .filter(|(pointer, ..)| ["/expected", "/expr", "/message"].iter().any(|key| pointer.ends_with(key)));
            claims.any(|(.., value)| json[value.start()..value.end()].contains(&format!("matrix.{axis}")))
        };
        let is_a_name = |pointer: &str| match within_group(pointer)[..] {
            ["plan" | "steps" | "finally", _, "skill"] => true,
            ["plan" | "steps" | "finally", _, "after", ..] | ["asserts", _, "step"] => !is_a_step_s_own,
            ["matrix", "exclude", _, axis] | ["matrix", axis, _] => !is_expected(axis),
            ["matrix", axis, _, field] => !is_expected(&format!("{axis}.{field}")),
            _ => false,
        };
        nodes
            .iter()
            .filter(|(pointer, _, value)| is_old(value) && is_a_name(pointer))
            .map(|(.., value)| value.start()..value.end())
            .collect()
    })
}
