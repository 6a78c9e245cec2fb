//! XML as a JSON value. An element is an object of its attributes (`@id`), its children and its text (`#text`), or just its
//! text if it has nothing else. Names lose their namespace prefixes.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde_json::{Map, Value};

use super::add;
use crate::folded;

/// The deepest nesting of elements, which is the same as the JSON parser's limit.
const NESTING: usize = 128;

#[derive(Default)]
struct Element {
    name: String,
    fields: Map<String, Value>,
    text: String,
}

pub(super) fn read(text: &str) -> Result<Value, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut current, mut outer) = (Element::default(), Vec::new());
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(_) if outer.len() == NESTING => return Err(format!("it nests deeper than {NESTING} levels")),
            Event::Start(_) if outer.is_empty() && !current.fields.is_empty() => {
                return Err("it has two root elements".into());
            }
            Event::Start(start) => outer.push(std::mem::replace(&mut current, Element::open(&start)?)),
            Event::End(_) => {
                let closed =
                    std::mem::replace(&mut current, outer.pop().ok_or("it closes an element that is not open")?);
                current.add_child(closed);
            }
            Event::Text(text) => current.text += &text.xml10_content(),
            Event::CData(text) => current.text += &text.xml10_content(),
            // Entities that the document defines are never expanded, so it cannot name a file or grow without end.
            Event::GeneralRef(name) => {
                current.text +=
                    &quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(|error| error.to_string())?
            }
            Event::Eof if outer.is_empty() && !current.fields.is_empty() => return Ok(current.fields.into()),
            Event::Eof => return Err("it ends too early".into()),
            _ => {}
        }
    }
}

impl Element {
    fn open(start: &BytesStart) -> Result<Self, String> {
        let mut element = Self { name: start.local_name().into_inner().to_owned(), ..Self::default() };
        for attribute in start.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            if attribute.key.as_namespace_binding().is_none() {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
                add(&mut element.fields, &format!("@{}", attribute.key.local_name().into_inner()), value.into());
            }
        }
        Ok(element)
    }

    fn add_child(&mut self, Self { name, mut fields, text }: Self) {
        if !fields.is_empty() && !text.trim().is_empty() {
            fields.insert("#text".into(), text.trim().into());
        }
        if !self.fields.contains_key(&name) && self.is_a_list_of(&name) {
            self.fields.insert(name.clone(), Value::Array(Vec::new()));
        }
        let is_only_layout = text.contains('\n') && text.trim().is_empty();
        let text = if is_only_layout { String::new() } else { text };
        add(&mut self.fields, &name, if fields.is_empty() { text.into() } else { fields.into() });
    }

    /// In `<items>`, the `<item>` elements are a list even if there is only one.
    fn is_a_list_of(&self, child: &str) -> bool {
        let (own, child) = (folded(&self.name), folded(child));
        let ending = own.strip_prefix(&child).or_else(|| own.strip_prefix(child.strip_suffix('y')?));
        matches!(ending, Some("s" | "es" | "ies" | "list")) || own.strip_prefix("arrayof") == Some(&child)
    }
}
