//! The paths of a plan, taken apart so that another tool's notation can be written for them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_validator::{Path, Template};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Hop {
    Name(String),
    Index(i64),
    Each,
    /// The items whose field at these names equals the value.
    Where(Vec<String>, Value),
    /// The rest of the path, as the plan writes it.
    Rest(String),
}

pub(super) fn is_singular(hops: &[Hop]) -> bool {
    hops.iter().all(|hop| matches!(hop, Hop::Name(_) | Hop::Index(_)))
}

/// `resolve` gives the value of a reference in a filter.
pub(super) fn hops(
    path: &Path,
    mut resolve: impl FnMut(&Template) -> Result<Value, String>,
) -> Result<Vec<Hop>, String> {
    static HOP: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\.(?<name>\w+)",
            r#"\[['"](?<quoted>[^'"\\$]*)['"]\]"#,
            r"\[(?<index>-?\d+)\]",
            r"(?<each>\[\*\]|\.\*)",
            r#"\[\?\(?@(?<field>(?:\.\w+)*) *== *(?<value>'[^'\\]*'|"[^"\\]*"|[\w.$-]+)\)?\]"#,
        ];
        Regex::new(&format!("^(?:{})", forms.join("|"))).expect("a valid pattern")
    });
    let (text, mut hops) = (path.to_string(), Vec::new());
    let mut rest = text.as_str();
    while let Some(found) = HOP.captures(rest) {
        let group = |name| found.name(name).map(|own| own.as_str());
        hops.push(
            match (group("name").or(group("quoted")), group("index").and_then(|own| own.parse().ok()), group("value")) {
                (Some(name), ..) => Hop::Name(name.into()),
                (_, Some(index), _) => Hop::Index(index),
                (.., Some(written)) => {
                    let value = match Template::parse(written.trim_matches(['\'', '"']))? {
                        Template::Literal(_) if !written.starts_with(['\'', '"']) => {
                            written.parse().map_err(|_| "its filter cannot be read")?
                        }
                        // In a filter, a reference keeps its type even between quotes.
                        Template::Text(pieces) if pieces.len() == 1 => resolve(&pieces[0])?,
                        template => resolve(&template)?,
                    };
                    Hop::Where(found["field"].split('.').skip(1).map(str::to_owned).collect(), value)
                }
                _ => Hop::Each,
            },
        );
        rest = &rest[found[0].len()..];
    }
    if rest.contains('$') {
        return Err("its filter has a reference".into());
    }
    hops.extend((!rest.is_empty()).then(|| Hop::Rest(rest.into())));
    Ok(hops)
}

/// Writes the hops as a JSONPath. `literal` writes the value in a filter.
pub(super) fn json_path(hops: &[Hop], mut literal: impl FnMut(&Value) -> String) -> String {
    let name = |name: &String| match crate::term::is_plain_name(name) {
        true => format!(".{name}"),
        false => format!("['{}']", name.replace('\\', "\\\\").replace('\'', "\\'")),
    };
    let hop = |hop: &Hop| match hop {
        Hop::Name(own) => name(own),
        Hop::Index(at) => format!("[{at}]"),
        Hop::Each => "[*]".into(),
        Hop::Where(names, value) => format!("[?@{} == {}]", names.iter().map(name).collect::<String>(), literal(value)),
        Hop::Rest(rest) => rest.clone(),
    };
    format!("${}", hops.iter().map(hop).collect::<String>())
}
