//! The first stage: text becomes tokens. Each token has a role in the grammar, and the senses that the glossary gives it.

mod dates;
mod dictionary;
mod label;
mod numerals;
mod roles;
mod tokens;

pub(crate) use self::dictionary::{Dictionary, Word};
pub(crate) use self::label::{Label, MOST_TOKENS, Words};
pub use self::numerals::leading as leading_number;
pub use self::roles::Role;
pub use self::tokens::Token;

/// Whether it is a Chinese character.
pub fn is_han(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}')
}
