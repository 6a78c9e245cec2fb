//! What may stand in a secret's place in a plan, and is no secret itself.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Whether a value only says where a secret is, as `"$login.token"`, `"Bearer ${login.token}"` and `"sid=${sid}"` do.
pub fn only_refers(value: &Value) -> bool {
    static REFERENCES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\$[^\W\d]\w*([.\[].*)?|(?i:bearer|basic|token|jwt|apikey|key) \$\{[^}]+\}|(([\w.-]+=)?\$\{[^}]+\}(; ?)?)+)$").expect("a valid pattern")
    });
    value.as_str().is_some_and(|text| REFERENCES.is_match(text))
}
