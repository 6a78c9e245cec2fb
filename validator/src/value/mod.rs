//! The values in a plan: references, paths and expressions, and how results are compared.

mod big_numbers;
mod cel_functions;
mod cel_input;
mod cel_library;
pub(crate) mod claims;
pub(crate) mod compare;
mod dates;
mod encodings;
pub(crate) mod expression;
pub(crate) mod filters;
mod holes;
pub(crate) mod loose;
pub(crate) mod order;
pub(crate) mod path;
pub(crate) mod pointless;
pub(crate) mod random;
pub(crate) mod schema;
pub(crate) mod template;
#[cfg(test)]
mod tests;

use crate::limits;

/// Refuses a path or an expression that is too long or too deeply bracketed, before a parser sees it.
fn check_size(text: &str, max_nesting: usize) -> Result<(), String> {
    if text.chars().count() > limits::FORMULA_CHARS {
        return Err(format!("it is longer than the limit of {} characters", limits::FORMULA_CHARS));
    }
    let mut depth = 0_usize;
    for (_, letter) in outside_quotes(text) {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > max_nesting {
            return Err(format!("its brackets nest deeper than the limit of {max_nesting}"));
        }
    }
    Ok(())
}

/// The characters of `text` that are not in a quoted string, with their positions.
fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut escaped) = (None, false);
    text.char_indices().filter(move |&(_, letter)| {
        let was_quoted = quote.is_some();
        match quote {
            Some(_) if escaped || letter == '\\' => escaped = !escaped,
            Some(open) if open == letter => quote = None,
            None if matches!(letter, '"' | '\'') => quote = Some(letter),
            _ => {}
        }
        !was_quoted && quote.is_none()
    })
}
