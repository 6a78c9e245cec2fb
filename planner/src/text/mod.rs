//! English and Chinese, as far as testers' sentences need. Nothing here knows any one API.

mod clauses;
mod dates;
mod dictionary;
mod label;
pub(crate) mod lexicon;
mod neighbours;
mod numerals;
mod people;
mod sections;
mod tokens;

pub(crate) use clauses::{Joint, in_order};
pub(crate) use dictionary::{Dictionary, Key, Meaning, is_han, sense};
pub(crate) use label::{Label, MAX_SPAN_TOKENS, Marks, Said, marks, positions};
pub(crate) use lexicon::{Article, Lead, Role};
pub(crate) use numerals::leading as leading_number;
pub(crate) use sections::{Number, Part, Section, labels, lines};
pub(crate) use tokens::Token;
