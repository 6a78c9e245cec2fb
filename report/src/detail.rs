//! One indented line of detail under a step.

use crate::text::{FAINT, inert, paint};

pub(crate) fn detail(name: &str, text: impl std::fmt::Display) -> String {
    format!("      {} {}", paint(FAINT, format!("{name:<9}")), inert(text))
}
