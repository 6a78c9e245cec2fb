//! English and Chinese, as far as testers' sentences need. Nothing here knows any business.

mod clauses;
mod label;
mod lexicon;
mod tokens;

pub(crate) use clauses::{Clause, Joint, clauses};
pub(crate) use label::{Label, MAX_CLAUSE_TOKENS, Marks, marks, parts_of, whole_of};
pub(crate) use lexicon::Role;
pub(crate) use tokens::{Token, Tokenizer, is_han};
