//! What the choices of a question mean, and which of them a person's own words pick.

use serde_json::{Map, Value};
use skillflow_plan::Plan;
use skillflow_registry::{Catalogue, plain};

use crate::conversation::Conversation;

/// Words around a choice that say nothing about which one is meant, as in "by email" or "用邮箱的".
const FILLERS: [&str; 12] = ["a", "an", "the", "one", "by", "with", "via", "use", "using", "in", "it", "please"];
const CHINESE_FILLERS: [&str; 8] = ["使用", "通过", "选择", "那个", "用", "选", "的", "吧"];
const AGREEMENTS: [&str; 9] = ["yes", "ok", "okay", "right", "是", "是的", "对", "对的", "好"];

/// Adds `descriptions` to each question of a conversation's view.
pub(super) fn describe(view: &mut Value, conversation: &Conversation, catalogue: &Catalogue) {
    let plan = conversation.version().map(|version| version.outline()).unwrap_or_default();
    for question in view["questions"].as_array_mut().into_iter().flatten() {
        let described = choices(question)
            .filter_map(|choice| Some((choice.into(), meaning(question, choice, &plan, catalogue)?.into())));
        let descriptions = Map::from_iter(described);
        if !descriptions.is_empty() {
            question["descriptions"] = descriptions.into();
        }
    }
}

/// The question that words with no question's id are an answer to. It is the first that takes words, unless the words name a
/// choice of a later one and none of that first.
pub(super) fn answered<'q>(open: &'q [Value], text: &str, plan: &Plan, catalogue: &Catalogue) -> Option<&'q Value> {
    let first =
        open.iter().find(|question| question["kind"] != "review" && question["kind"] != "refused").or(open.first())?;
    let is_named = |question: &&Value| picked(question, text, plan, catalogue).is_some_and(|choice| choice != "yes");
    // A secret may happen to spell a choice of another question.
    if first["secret"] == true {
        return Some(first);
    }
    open.iter().find(is_named).or(Some(first))
}

/// The choice that the words pick, if they fit exactly one. Words that deny it, such as "not by email", fit none.
pub(super) fn picked<'q>(question: &'q Value, text: &str, plan: &Plan, catalogue: &Catalogue) -> Option<&'q str> {
    let text = text.trim().trim_end_matches(['.', '!', '。', '！']).to_lowercase();
    if AGREEMENTS.contains(&text.as_str()) {
        return choices(question).find(|choice| *choice == "yes");
    }
    // Any other answer about a clause is that clause's new wording, which the reader must see.
    if question["kind"] != "skill" && question["kind"] != "value" {
        return None;
    }
    let bare = CHINESE_FILLERS.iter().fold(text, |text, filler| text.replace(filler, " "));
    let wanted: Vec<_> = words(&bare).filter(|word| !FILLERS.contains(word)).collect();
    let fits = |choice: &&str| {
        let Some(meaning) = meaning(question, choice, plan, catalogue) else { return false };
        let own = format!("{choice} {meaning}").to_lowercase();
        let has = |word: &&str| if word.is_ascii() { words(&own).any(|one| one == *word) } else { own.contains(word) };
        !wanted.is_empty() && wanted.iter().all(has)
    };
    let mut fitting = choices(question).filter(fits);
    match (fitting.next(), fitting.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn choices(question: &Value) -> impl Iterator<Item = &str> {
    question["choices"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The description of the skill or the enum value that a choice names. It is empty for one that has no description.
fn meaning(question: &Value, choice: &str, plan: &Plan, catalogue: &Catalogue) -> Option<String> {
    let input = question["id"].as_str()?.rsplit('.').next()?;
    let shapes = plan.all_steps().filter_map(|step| Some(catalogue.spec(step.skill.as_deref()?)?.input(input)?.shape));
    let value = shapes.flat_map(|shape| shape.choices()).find(|own| plain(own.value) == choice);
    match value {
        Some(value) => Some(value.description.to_owned()),
        None if question["kind"] == "value" => None,
        None => catalogue.spec(choice).map(|spec| spec.description.clone()),
    }
}
