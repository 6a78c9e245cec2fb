//! The parts of a `Cookie` or `Set-Cookie` header. Only the values of its cookies are secret.

use std::ops::Range;

const ATTRIBUTES: [&str; 9] =
    ["path", "domain", "expires", "max-age", "samesite", "priority", "secure", "httponly", "partitioned"];

/// The places of the cookies' values, and of any part that is neither a cookie nor an attribute.
pub(super) fn values(header: &str) -> Vec<Range<usize>> {
    let (mut values, mut start, mut is_in_a_date) = (Vec::new(), 0, false);
    // Several `Set-Cookie` headers are joined by commas, and a date has one too.
    for part in header.split([';', ',']) {
        let (name, value) = part.split_once('=').unwrap_or((part, part));
        let name = name.trim().to_ascii_lowercase();
        let is_public = ATTRIBUTES.contains(&name.as_str()) || is_in_a_date && !part.contains('=');
        let end = start + part.trim_end().len();
        values.extend((!is_public && !value.trim().is_empty()).then(|| end - value.trim().len()..end));
        (start, is_in_a_date) = (start + part.len() + 1, name == "expires");
    }
    values
}
