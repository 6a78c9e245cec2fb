//! `$random`: test data that follows from the run's id, so that a clean-up which runs later gets the same values.

use serde_json::Value;
use sha2::{Digest, Sha256};

/// An output may take this name.
pub const RANDOM: &str = "random";
pub(crate) const KINDS: [&str; 9] = ["uuid", "int", "email", "string", "username", "password", "name", "phone", "hex"];

/// `name` is one of the kinds. It may end in a number, as `email2` does, to give another value of that kind.
pub fn random_value(run_id: &str, name: &str) -> Option<Value> {
    let bytes = Sha256::digest(format!("{run_id} {name}"));
    let spell = |alphabet: &str, from: usize, count: usize| -> String {
        bytes[from..from + count]
            .iter()
            .map(|byte| char::from(alphabet.as_bytes()[usize::from(*byte) % alphabet.len()]))
            .collect()
    };
    let [letters, digits, hex] = ["abcdefghijklmnopqrstuvwxyz", "0123456789", "0123456789abcdef"];
    let word = |from, count| spell(letters, from, 1).to_uppercase() + &spell(letters, from + 1, count);
    let text = match name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_') {
        // It fits a signed 32-bit integer, and is never 0.
        "int" => return Some((1 + u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) % 999_999_999).into()),
        "uuid" => {
            let (all, variant) = (spell(hex, 0, 30), spell("89ab", 30, 1));
            format!("{}-{}-4{}-{variant}{}-{}", &all[..8], &all[8..12], &all[12..15], &all[15..18], &all[18..])
        }
        // Both the domain and the area code are reserved, so nobody gets the mail or the call.
        "email" => format!("{}@example.com", spell(letters, 0, 12)),
        "phone" => format!("+1555{}", spell(digits, 0, 7)),
        "string" | "username" => spell(letters, 0, 12),
        "password" => format!("{}-{}", word(0, 13), spell(digits, 14, 5)),
        "name" => format!("{} {}", word(0, 5), word(6, 7)),
        "hex" => spell(hex, 0, 32),
        _ => return None,
    };
    Some(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_follows_from_the_run_and_its_name() {
        for kind in KINDS {
            let value = random_value("a", kind);
            assert!(value.is_some() && value == random_value("a", kind), "{kind}");
            assert_ne!(value, random_value("b", kind));
            assert_ne!(value, random_value("a", &format!("{kind}2")));
        }
        let uuid = regex::Regex::new("^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$").unwrap();
        assert!(uuid.is_match(random_value("a", "uuid").unwrap().as_str().unwrap()));
    }
}
