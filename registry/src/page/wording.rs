//! Text as a person reads it on a page: whole words, whatever the spacing and the punctuation.

/// Inside a word these belong to it, so that `qa-demo` is not found in `qa-demo-2`, nor 25 in 25.50.
const JOINERS: &str = "-_.@'";

/// Each belongs to the character after it, so that 支付 is not found in 未支付.
const NEGATIONS: &str = "未不没无非";

#[derive(Clone, Debug, Default)]
pub struct Wording(pub Vec<String>);

impl Wording {
    pub fn of(text: &str) -> Self {
        let letters: Vec<_> = text.replace('’', "'").chars().collect();
        let is_in_a_word = |letter: &char| letter.is_alphanumeric() && !is_written_unspaced(*letter);
        let (mut words, mut word) = (Vec::<String>::new(), String::new());
        for (at, letter) in letters.iter().enumerate() {
            let next = letters.get(at + 1);
            let joins = !word.is_empty() && JOINERS.contains(*letter) && next.is_some_and(is_in_a_word);
            let is_a_sign = *letter == '-' && next.is_some_and(char::is_ascii_digit);
            if is_in_a_word(letter) || joins || is_a_sign {
                word.push(*letter);
                continue;
            }
            words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
            let is_negated = is_written_unspaced(*letter) && at > 0 && NEGATIONS.contains(letters[at - 1]);
            match words.last_mut() {
                Some(negation) if is_negated => negation.push(*letter),
                _ => words.extend((!is_silent(*letter)).then(|| letter.to_string())),
            }
        }
        words.extend((!word.is_empty()).then_some(word));
        // A button may be called ">".
        words.extend(Some(text.trim().to_owned()).filter(|all| words.is_empty() && !all.is_empty()));
        Self(words)
    }

    /// Whether the text has the same words, in any letter case.
    pub fn is(&self, text: &str) -> bool {
        let other = Self::of(text).0;
        self.0.len() == other.len()
            && self.0.iter().zip(&other).all(|(own, other)| own.to_lowercase() == other.to_lowercase())
    }

    /// A word in capitals is only found in capitals: PAID is a status, and "paid" may be any sentence's.
    pub fn starts(&self, shown: &[String]) -> bool {
        let is_found = |(own, shown): (&String, &String)| match own.len() > 1 && !own.contains(char::is_lowercase) {
            true => own == shown,
            false => own.to_lowercase() == shown.to_lowercase(),
        };
        !self.0.is_empty() && self.0.len() <= shown.len() && self.0.iter().zip(shown).all(is_found)
    }

    pub fn is_in(&self, text: &str) -> bool {
        let shown = Self::of(text).0;
        (0..shown.len()).any(|at| self.starts(&shown[at..]))
    }
}

fn is_written_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{9fff}')
}

/// Spaces, punctuation, and the glyphs of icon fonts.
fn is_silent(letter: char) -> bool {
    letter.is_whitespace()
        || letter.is_ascii_punctuation() && !"+#$%&".contains(letter)
        || matches!(letter, '·' | '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{303f}' | '\u{e000}'..='\u{f8ff}' | '\u{fe00}'..='\u{ff20}')
}
