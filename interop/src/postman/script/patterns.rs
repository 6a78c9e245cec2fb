//! Rewrites a JavaScript regular expression for the engine that plans use, so that it matches the same texts.

use regex::Regex;

/// The error says why there is no such pattern.
pub(super) fn translate(source: &str, flags: &str) -> Result<String, String> {
    let modes: String = flags.chars().filter(|flag| "ims".contains(*flag)).collect();
    let mut pattern = if modes.is_empty() { String::new() } else { format!("(?{modes})") };
    let (mut letters, mut is_in_a_class) = (source.char_indices(), false);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => pattern += &escape(letters.next().map_or('\\', |(_, own)| own), is_in_a_class),
            '[' if !is_in_a_class && (source[at..].starts_with("[]") || source[at..].starts_with("[^]")) => {
                return Err("its pattern has an empty class".into());
            }
            // In a class, these would start a nested class or an operation on sets.
            '[' | '&' | '~' if is_in_a_class => pattern.extend(['\\', letter]),
            '-' if is_in_a_class
                && (pattern.ends_with("\\s") || pattern.ends_with("0-9_") || source[..at].ends_with("\\d")) =>
            {
                pattern += "\\-"
            }
            '{' if !is_in_a_class && !starts_with_a_count(&source[at + 1..]) => pattern += "\\{",
            _ => {
                is_in_a_class = if is_in_a_class { letter != ']' } else { letter == '[' };
                pattern.push(letter);
            }
        }
    }
    match Regex::new(&pattern) {
        Ok(_) if !flags.contains('y') => Ok(pattern),
        _ => Err("its pattern has a look-around, a back-reference or something else that plans do not have".into()),
    }
}

/// In JavaScript, `\d` and `\w` only match ASCII, and a needless `\` is allowed.
fn escape(letter: char, is_in_a_class: bool) -> String {
    match (letter, is_in_a_class) {
        ('d', true) => "0-9".into(),
        ('w', true) => "A-Za-z0-9_".into(),
        ('d', false) => "[0-9]".into(),
        ('w', false) => "[A-Za-z0-9_]".into(),
        ('D', _) => "[^0-9]".into(),
        ('W', _) => "[^A-Za-z0-9_]".into(),
        ('b' | 'B', false) => format!("(?-u:\\{letter})"),
        _ if "sStnrfvuxpPbck".contains(letter) || letter.is_ascii_digit() => format!("\\{letter}"),
        _ => regex::escape(&letter.to_string()),
    }
}

fn starts_with_a_count(text: &str) -> bool {
    let count = text.split_once('}').map_or("", |(count, _)| count);
    count.starts_with(|first: char| first.is_ascii_digit())
        && count.chars().all(|own| own.is_ascii_digit() || own == ',')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_what_it_matches_in_javascript() {
        for (source, flags, text, matches) in [
            (r"^\d{2}$", "", "12", true),
            (r"^\d+$", "", "١٢", false),
            (r"^[\w-]+\/a\<$", "g", "a-b/a<", true),
            (r"^[\w-.]+$", "", "a-b.c", true),
            ("^a{b}[[]$", "i", "A{b}[", true),
            (r"\Aa", "", "a", false),
        ] {
            assert_eq!(Regex::new(&translate(source, flags).unwrap()).unwrap().is_match(text), matches, "{source}");
        }
        assert!(["a(?=b)", r"(a)\1", "[^]"].iter().all(|source| translate(source, "").is_err()));
    }
}
