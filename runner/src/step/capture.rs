//! A step's `capture`: values from the headers, the cookies and the text of its response.

use std::borrow::Cow;

use serde_json::{Map, Value};
use skillflow_registry::{formats, plain};
use skillflow_validator::{Capture, Of, ReplyPart};

use crate::step_result::StepResult;

/// Adds what it finds to the answer, which clean-up may need. The error says what is missing. `text` is the body of the response.
pub(super) fn capture_all(captures: &[Capture], answer: &mut StepResult, text: Option<&str>) -> Result<(), String> {
    let (mut captured, mut missing) = (Map::new(), None);
    for capture in captures {
        let found = match capture.part {
            Some(part) => whole_part(part, answer, text).ok_or_else(|| "there was no response".to_owned()),
            None => find(capture, answer, text).map(Value::from),
        };
        match found {
            Ok(value) => drop(captured.insert(capture.name.clone(), value)),
            Err(cause) => {
                missing = missing.or(Some(format!("there is nothing to capture as `{}`: {cause}", capture.name)))
            }
        }
    }
    answer.captured = captured;
    missing.map_or(Ok(()), Err)
}

fn whole_part(part: ReplyPart, answer: &StepResult, text: Option<&str>) -> Option<Value> {
    let of = match part {
        ReplyPart::Text => return text.map(Value::from),
        ReplyPart::Status => Of::Status,
        ReplyPart::Headers => Of::Headers,
        ReplyPart::DurationMs => Of::DurationMs,
    };
    answer.part(of).map(Cow::into_owned)
}

fn find(capture: &Capture, answer: &StepResult, body: Option<&str>) -> Result<String, String> {
    // A redirect that was followed may have had the header or set the cookie.
    let header =
        |name: &str| answer.answered().filter_map(|one| one.adapted_headers()?.remove(name)).collect::<Vec<_>>();
    let (text, place) = match (&capture.header, &capture.cookie) {
        (Some(name), _) => {
            let value =
                header(name).into_iter().next().ok_or_else(|| format!("the response has no header `{name}`"))?;
            (value, format!("the header `{name}`"))
        }
        (_, Some(name)) => {
            let value = header("set-cookie").iter().find_map(|line| cookie(line, name));
            (value.ok_or_else(|| format!("the response sets no cookie `{name}`"))?, format!("the cookie `{name}`"))
        }
        _ => (body.map_or_else(|| plain(&answer.output), str::to_owned), "the response".into()),
    };
    let Some(pattern) = &capture.pattern else {
        return Some(text).filter(|text| !text.is_empty()).ok_or_else(|| format!("{place} is empty"));
    };
    let found = pattern
        .captures(&text)
        .and_then(|found| if found.len() == 1 { found.get(0) } else { found.iter().skip(1).flatten().next() });
    let found = found
        .filter(|found| !found.is_empty())
        .ok_or_else(|| format!("the pattern finds no text in {place}"))?
        .as_str();
    let media_type = answer.last_reply().and_then(|reply| reply.headers.get("content-type")).map_or("", String::as_str);
    let is_in_markup = capture.header.is_none()
        && capture.cookie.is_none()
        && (media_type.contains("html") || formats::is_xml(media_type));
    // A form's token often has `&#43;` for a plus sign.
    Ok(if is_in_markup { html_escape::decode_html_entities(found).into_owned() } else { found.to_owned() })
}

/// `line` is all the `Set-Cookie` headers of one response, joined by commas. The last one of a name counts.
fn cookie(line: &str, name: &str) -> Option<String> {
    let pairs = line.rsplit(", ").filter_map(|one| one.split(';').next()?.split_once('='));
    pairs.into_iter().find(|(own, _)| own.trim() == name).map(|(_, value)| value.trim().to_owned())
}
