//! Finds the JSON in a reply.

use serde::de::DeserializeOwned;

/// The JSON object of a reply. Thinking, code fences and remarks may surround it.
pub fn object_in<T: DeserializeOwned>(content: &str) -> Result<T, String> {
    let content = without_thinking(content);
    let mut objects = serde_json::Deserializer::from_str(&content[start_of_object(content)..]).into_iter();
    let object = objects.next().ok_or("the answer holds no JSON object")?;
    object.map_err(|error| format!("the answer is not the JSON asked for: {error}"))
}

pub(crate) fn without_thinking(content: &str) -> &str {
    content.rsplit("</think>").next().unwrap_or_default()
}

/// A remark before a code fence may hold braces, as in `/repos/{owner}`, so a brace that opens a fence is preferred.
fn start_of_object(content: &str) -> usize {
    let fenced = content.split_once("```json").map(|(_, rest)| rest.trim_start()).filter(|rest| rest.starts_with('{'));
    match fenced {
        Some(rest) if !content.trim_start().starts_with('{') => content.len() - rest.len(),
        _ => content.find('{').unwrap_or(content.len()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::object_in;

    #[test]
    fn the_object_is_found_among_thinking_fences_and_remarks() {
        for reply in [
            r#"{"a": 1} Done {really}."#,
            "<think>{\"a\": 2}</think>\n```\n{\"a\": 1}\n```",
            "It calls /repos/{owner}:\n```json\n{\"a\": 1}\n```",
        ] {
            assert_eq!(object_in::<Value>(reply), Ok(json!({"a": 1})), "{reply}");
        }
        assert_eq!(object_in::<Value>(r#"{"a": "```json {}"}"#), Ok(json!({"a": "```json {}"})));
    }

    #[test]
    fn a_part_of_a_broken_object_is_not_taken_for_the_whole() {
        assert!(object_in::<Value>(r#"{"steps": [{"a": 1},"#).unwrap_err().contains("not the JSON asked for"));
        assert!(object_in::<Value>("Sorry.").unwrap_err().contains("no JSON object"));
    }
}
