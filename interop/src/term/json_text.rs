//! Reads JSON text that has values put into it, such as `{"id": {{id}}, "name": "Order {{id}}"}`.

use serde_json::Value;

use super::Term;

/// While the text is parsed, each value is replaced by its position between two of one of these marks. They are
/// Unicode noncharacters, which real text does not hold.
const IN_TEXT: char = '\u{fdd0}';
const BARE: char = '\u{fdd1}';

/// Gives `None` if the text would not be JSON.
pub(super) fn parse(text: &Term) -> Option<Term> {
    let (pieces, mut marked) = (text.pieces(), String::new());
    let (mut is_in_text, mut is_escaped) = (false, false);
    for (at, piece) in pieces.iter().enumerate() {
        match piece.as_str() {
            Some(plain) if plain.contains([IN_TEXT, BARE]) => return None,
            Some(plain) => {
                for letter in plain.chars() {
                    is_in_text ^= letter == '"' && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                }
                marked += plain;
            }
            None if is_in_text => marked += &format!("{IN_TEXT}{at}{IN_TEXT}"),
            None => marked += &format!("\"{BARE}{at}{BARE}\""),
        }
    }
    filled(serde_json::from_str(&marked).ok()?, &pieces)
}

fn filled(value: Value, pieces: &[Term]) -> Option<Term> {
    let piece = |position: &str| pieces.get(position.parse::<usize>().ok()?).cloned();
    Some(match value {
        Value::String(text) if text.starts_with(BARE) => match piece(text.trim_matches(BARE))? {
            own if own.known_type() == Some("string") => own.apply("from_json"),
            own => own,
        },
        Value::String(text) => {
            let part = |(at, part)| if at % 2 == 0 { Some(Term::from(part)) } else { piece(part) };
            Term::text(text.split(IN_TEXT).enumerate().map(part).collect::<Option<Vec<_>>>()?)
        }
        Value::Array(items) => Term::list(items.into_iter().map(|item| filled(item, pieces)).collect::<Option<_>>()?),
        Value::Object(fields) if fields.keys().any(|name| name.contains([IN_TEXT, BARE])) => return None,
        Value::Object(fields) => Term::object(
            fields.into_iter().map(|(name, own)| Some((name, filled(own, pieces)?))).collect::<Option<_>>()?,
        ),
        scalar => scalar.into(),
    })
}
