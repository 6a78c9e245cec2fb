//! Changes a plan's text only where a new plan differs from it.
//!
//! Both plans are compared as `to_json` gives them. So a spelling, a null key or a value that a `Plan` does not read is
//! no difference, and its text is copied. The `cst` of jsonc-parser is not used, because it spreads an object over several
//! lines whenever it adds a key.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

use super::BYTE_ORDER_MARK;
use super::align::align;
use super::layout::{Layout, Spread, indent_of};
use crate::Plan;

/// A variable may read only those before it, and the order of the axes is that of the cases.
const ORDERED_TABLES: [&str; 2] = ["vars", "matrix"];
/// Once a list that was written on one line is this long, each item that is added gets a line of its own.
const LONG_LINE: usize = 120;

/// `None` where `original` is no plan.
pub(super) fn edit(original: &str, new: &Plan) -> Option<String> {
    let (mut old, new) = (Plan::parse(original).ok()?.to_json(), new.to_json());
    let text = original.trim_start_matches(BYTE_ORDER_MARK);
    let root = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
    for table in ORDERED_TABLES {
        // JSON objects compare equal in any order, so the table is made to differ as a whole.
        if is_reordered(&old[table], &new[table]) {
            old[table] = Value::Null;
        }
    }
    let edited = Editor { text, layout: Layout::of(text) }.value(&root, &old, &new, false);
    let mark = &original[..original.len() - text.len()];
    Some([mark, &text[..root.start()], &edited, &text[root.end()..]].concat())
}

fn is_reordered(old: &Value, new: &Value) -> bool {
    let Some((old, new)) = old.as_object().zip(new.as_object()) else { return false };
    old.keys().filter(|key| new.contains_key(*key)).ne(new.keys().filter(|key| old.contains_key(*key)))
}

struct Editor<'t> {
    text: &'t str,
    layout: Layout<'t>,
}

/// An item of a list, or a key with its value, as it will be written.
enum Member<'v> {
    /// It was written at this position in its list or object.
    Kept {
        from: usize,
        text: String,
    },
    Added {
        key: Option<&'v str>,
        value: &'v Value,
    },
}

impl<'t> Editor<'t> {
    /// The new text of `node`, which reads as `old`.
    fn value(&self, node: &ast::Value, old: &Value, new: &Value, has_own_line: bool) -> String {
        let written = &self.text[span(node)];
        match (node, old, new) {
            _ if old == new => written.to_owned(),
            (ast::Value::Object(object), Value::Object(old), Value::Object(new)) if !object.properties.is_empty() => {
                let spans: Vec<_> = object.properties.iter().map(span).collect();
                self.join(span(node), &spans, self.fields(object, old, new))
            }
            (ast::Value::Array(array), Value::Array(old), Value::Array(new)) if !array.elements.is_empty() => {
                let spans: Vec<_> = array.elements.iter().map(span).collect();
                self.join(span(node), &spans, self.items(array, old, new))
            }
            _ if has_own_line => self.layout.write(new, Spread::Lines { indent: self.indent_at(node.start()) }),
            _ => self.layout.write(new, Spread::OneLine),
        }
    }

    fn fields<'v>(
        &self,
        object: &ast::Object,
        old: &Map<String, Value>,
        new: &'v Map<String, Value>,
    ) -> Vec<Member<'v>> {
        let mut members = Vec::new();
        for (from, property) in object.properties.iter().enumerate() {
            let (key, node) = (property.name.as_str(), &property.value);
            let value = match (old.get(key), new.get(key)) {
                (Some(_), None) => continue,
                (None, None) => self.text[span(node)].to_owned(),
                (old, Some(new)) => self.value(node, old.unwrap_or(&Value::Null), new, self.starts_a_line(property)),
            };
            let text = format!("{}{value}", &self.text[property.start()..node.start()]);
            members.push((key, Member::Kept { from, text }));
        }
        // A new key goes after the one that precedes it in a new file.
        let mut place = 0;
        for (key, value) in new {
            if let Some(at) = members.iter().position(|(own, _)| own == key) {
                place = at + 1;
            } else if old.get(key) != Some(value) {
                members.insert(place, (key, Member::Added { key: Some(key), value }));
                place += 1;
            }
        }
        members.into_iter().map(|(_, member)| member).collect()
    }

    fn items<'v>(&self, array: &ast::Array, old: &[Value], new: &'v [Value]) -> Vec<Member<'v>> {
        // Only a list of texts, such as `assumes`, can have items that were not read.
        let is_read = |at: &usize| array.elements.len() == old.len() || array.elements[*at].as_string_lit().is_some();
        let (read, unread): (Vec<_>, Vec<_>) = (0..array.elements.len()).partition(is_read);
        let member = |(origin, value): (Option<usize>, &'v Value)| match origin {
            Some(at) => {
                let node = &array.elements[read[at]];
                Member::Kept { from: read[at], text: self.value(node, &old[at], value, self.starts_a_line(node)) }
            }
            None => Member::Added { key: None, value },
        };
        let mut members: Vec<_> = align(old, new).into_iter().zip(new).map(member).collect();
        for from in unread {
            let text = self.text[span(&array.elements[from])].to_owned();
            members.insert(from.min(members.len()), Member::Kept { from, text });
        }
        members
    }

    /// Puts the members between the brackets of `whole`, whose members were written at `spans`. A kept member keeps the
    /// comma and the space before it. An added member is laid out like the member before it.
    fn join(&self, whole: Range<usize>, spans: &[Range<usize>], members: Vec<Member>) -> String {
        let last = spans.len() - 1;
        let (opening, closing) = (&self.text[whole.start..spans[0].start], &self.text[spans[last].end..whole.end]);
        if members.is_empty() {
            return [&opening[..1], &closing[closing.len() - 1..]].concat();
        }
        let separator_before = |at: usize| match at.max(1).min(last) {
            0 if opening.contains('\n') => format!(",{}", &opening[1..]),
            0 => format!(",{}", self.layout.space),
            at => self.text[spans[at - 1].end..spans[at].start].to_owned(),
        };
        let (mut joined, mut neighbour) = (opening.to_owned(), 0);
        for (at, member) in members.into_iter().enumerate() {
            if let Member::Kept { from, .. } = member {
                neighbour = from;
            }
            let mut separator = if at == 0 { String::new() } else { separator_before(neighbour) };
            let is_an_added_item = at > 0 && matches!(member, Member::Added { key: None, .. });
            if is_an_added_item
                && joined.len() > LONG_LINE
                && !separator.contains('\n')
                && self.text.trim().contains('\n')
            {
                separator = self.layout.line_break(self.indent_at(whole.start));
            }
            let before = if at == 0 { opening } else { &separator };
            let text = match member {
                Member::Kept { text, .. } => text,
                Member::Added { key, value } => {
                    let is_like_lines = key.is_some() || self.text[spans[neighbour].clone()].contains('\n');
                    let spread = match before.rsplit_once('\n') {
                        Some((_, line)) if is_like_lines => Spread::Lines { indent: indent_of(line) },
                        _ => Spread::OneLine,
                    };
                    self.layout.member(key, value, spread)
                }
            };
            joined.extend([separator, text]);
        }
        joined + closing
    }

    fn starts_a_line(&self, node: &impl Ranged) -> bool {
        self.text[..node.start()].trim_end_matches([' ', '\t']).ends_with('\n')
    }

    fn indent_at(&self, position: usize) -> &'t str {
        indent_of(self.text[..position].rsplit('\n').next().unwrap_or_default())
    }
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}
