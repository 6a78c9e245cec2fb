//! References inside a path, as in `items[?@.name == "${user.name}"]`. Each is a hole that is filled with one value
//! before the path is used. The value is written as a JSON literal, so it can never become a part of the syntax.

use std::ops::Range;

use serde_json::Value;
use skillflow_registry::JsonType;

use super::template::{Scope, Template};

/// Stands for a member's name or an index while it is unknown. It is a character for private use, which no API has as a name.
pub(super) const UNKNOWN_NAME: &str = "\u{e000}";

#[derive(Clone, Debug)]
pub(super) struct Hole {
    range: Range<usize>,
    pub template: Template,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// A value in a filter, which keeps its type.
    Operand,
    /// A member's name between quotes and brackets.
    Name,
    /// A member's name after a dot.
    DottedName,
    /// A member's name or an index, between brackets with no quotes.
    NameOrIndex,
}

pub(super) fn find(tail: &str) -> Result<Vec<Hole>, String> {
    if ["'{{", "\"{{"].iter().any(|start| tail.contains(start)) {
        return Err("`{{name}}` would be taken as plain text; a reference is written `${vars.name}`".into());
    }
    let (mut holes, mut at) = (Vec::new(), 0);
    // For each open bracket, whether it holds a filter.
    let mut open: Vec<bool> = Vec::new();
    while tail.contains('$')
        && let Some(letter) = tail[at..].chars().next()
    {
        let (rest, is_in_filter) = (&tail[at..], open.last() == Some(&true));
        let role = |outside_a_filter| if is_in_filter { Role::Operand } else { outside_a_filter };
        let mut length = letter.len_utf8();
        match letter {
            '[' | '(' => open.push(letter == '(' || rest[1..].trim_start().starts_with('?')),
            ']' | ')' => drop(open.pop()),
            '"' | '\'' => {
                length = super::outside_quotes(rest).next().map_or(rest.len(), |(end, _)| end);
                let text = unquoted(&rest[..length]);
                // A member may well be called `$ref`.
                if let Some(text) = text.filter(|text| text.contains(if is_in_filter { "$" } else { "${" })) {
                    let template = Template::parse(&text)?;
                    let is_plain = matches!(&template, Template::Literal(own) if *own == text);
                    holes.extend((!is_plain).then(|| Hole {
                        range: at..at + length,
                        template,
                        role: role(Role::Name),
                    }));
                }
            }
            '$' | '.' => {
                if let Some((end, template, role)) = unquoted_reference(rest, role(Role::NameOrIndex))? {
                    length = end;
                    holes.push(Hole { range: at..at + end, template, role });
                }
            }
            _ => {}
        }
        at += length;
    }
    Ok(holes)
}

/// Reads `${a.b}`, `.${a.b}` or `$a.b` at the start of `text`, and gives its length.
fn unquoted_reference(text: &str, role: Role) -> Result<Option<(usize, Template, Role)>, String> {
    let braced = |from: usize| {
        let end =
            super::outside_quotes(text).find(|(_, letter)| *letter == '}').ok_or("`${` has no closing `}`")?.0 + 1;
        Ok::<_, String>((end, Template::parse(&text[from..end])?))
    };
    Ok(match text {
        _ if text.starts_with(".${") => Some(braced(1).map(|(end, template)| (end, template, Role::DottedName))?),
        _ if text.starts_with("${") => Some(braced(0).map(|(end, template)| (end, template, role))?),
        // In JSONPath itself, `$` and `$.a` mean the root.
        _ if text.starts_with('$') && text[1..].starts_with(|first: char| first.is_alphabetic() || first == '_') => {
            let mut depth = 0;
            let ends = |&(_, letter): &(usize, char)| {
                depth += i32::from(letter == '[') - i32::from(letter == ']');
                depth < 0 || depth == 0 && !letter.is_alphanumeric() && !"$_.]".contains(letter)
            };
            let end = super::outside_quotes(text).find(ends).map_or(text.len(), |(end, _)| end);
            Some((end, Template::parse(&text[..end])?, role))
        }
        _ => None,
    })
}

fn unquoted(quoted: &str) -> Option<String> {
    let inside = quoted.get(1..quoted.len() - 1)?;
    let in_json =
        if quoted.starts_with('"') { inside.to_owned() } else { inside.replace("\\'", "'").replace('"', "\\\"") };
    serde_json::from_str(&format!("\"{in_json}\"")).ok()
}

/// Gives the path with a stand-in for each hole, so that it can be parsed before the run.
pub(super) fn with_stand_ins(tail: &str, holes: &[Hole]) -> String {
    let stand_in = |hole: &Hole| Ok(if hole.role == Role::Operand { "null".into() } else { hole.name(UNKNOWN_NAME) });
    filled_by(tail, holes, stand_in).unwrap_or_default()
}

pub(super) fn filled(tail: &str, holes: &[Hole], scope: &dyn Scope) -> Result<String, String> {
    filled_by(tail, holes, |hole| {
        let whole = match &hole.template {
            Template::Text(pieces) if pieces.len() == 1 => &pieces[0],
            other => other,
        };
        match (whole.resolve(scope)?, hole.role) {
            (Value::Number(number), Role::Operand | Role::NameOrIndex) => scope.spell(&number),
            (scalar, Role::Operand) if JsonType::of(&scalar).is_scalar() => Ok(scalar.to_string()),
            (Value::String(name), _) => Ok(hole.name(&name)),
            (Value::Number(number), _) => Ok(hole.name(&scope.spell(&number)?)),
            (other, _) => {
                Err(format!("`{whole}` is {}, which cannot stand in a path", JsonType::of(&other).with_article()))
            }
        }
    })
}

fn filled_by(tail: &str, holes: &[Hole], fill: impl Fn(&Hole) -> Result<String, String>) -> Result<String, String> {
    let (mut text, mut copied) = (String::new(), 0);
    for hole in holes {
        text.extend([&tail[copied..hole.range.start], &fill(hole)?]);
        copied = hole.range.end;
    }
    Ok(text + &tail[copied..])
}

impl Hole {
    fn name(&self, name: &str) -> String {
        if self.role == Role::DottedName { format!("[{}]", Value::from(name)) } else { Value::from(name).to_string() }
    }
}
