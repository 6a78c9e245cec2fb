//! An envelope is an object around what a response is about: `{"status": "ok", "data": {…}}`.

use crate::{Field, JsonType, SkillSpec};

/// Fields that name an object in a path, the likeliest first.
pub const HANDLES: [&str; 7] = ["login", "username", "slug", "key", "name", "path", "title"];
const CONTENT_NAMES: [&str; 4] = ["data", "result", "results", "items"];
/// An envelope has its content and a few facts, such as a count and a status.
const ENVELOPE_FIELDS: usize = 8;

/// The fields of the `metadata` that names an object, as Kubernetes has it. They are empty for any other object.
pub fn naming_metadata<'a>(fields: &[Field<'a>]) -> Vec<Field<'a>> {
    let metadata = fields.iter().find(|field| field.name == "metadata").map(|field| field.shape.fields());
    metadata.filter(|inner| inner.iter().any(|field| field.name == "name")).unwrap_or_default()
}

fn identifies(field: &Field) -> bool {
    ["id", "number", "sha", "uuid"].iter().chain(&HANDLES).any(|key| *key == field.name)
}

fn may_be_an_envelope(fields: &[Field]) -> bool {
    fields.len() <= ENVELOPE_FIELDS && !fields.iter().any(identifies) && naming_metadata(fields).is_empty()
}

/// The `data` of an envelope whose document leaves the content open, and lists nothing there that identifies it.
pub fn open_content<'a>(fields: &[Field<'a>]) -> Option<Field<'a>> {
    let data = fields.iter().find(|field| field.name == "data")?;
    if !may_be_an_envelope(fields) {
        return None;
    }
    let inner = data.shape.keyword("items").and(data.shape.item()).unwrap_or(data.shape);
    let is_open = inner.types().contains(&JsonType::Object) && inner.member("id").is_some();
    (is_open && !inner.fields().iter().any(identifies)).then_some(*data)
}

/// The field that holds the content, if `fields` are an envelope's.
pub fn envelope_content<'a>(fields: &[Field<'a>]) -> Option<Field<'a>> {
    if !may_be_an_envelope(fields) {
        return None;
    }
    let holds_objects = |field: &&Field| {
        let inner = field.shape.keyword("items").and(field.shape.item()).unwrap_or(field.shape);
        inner.keyword("properties").is_some()
    };
    let held: Vec<_> = fields.iter().filter(holds_objects).collect();
    let by_name = held.iter().find(|field| CONTENT_NAMES.contains(&field.name));
    by_name.or(if held.len() == 1 { held.first() } else { None }).map(|field| **field)
}

impl SkillSpec {
    /// The output's fields with their paths, also those inside an envelope. "The status" of an order in `data` is the
    /// order's, so the envelope's own is left out.
    pub fn output_fields(&self) -> Vec<(String, Field<'_>)> {
        let outer = self.output().fields();
        let content = envelope_content(&outer);
        let inner = content.map(|content| content.shape.fields()).unwrap_or_default();
        let holder = content.map(|content| content.name).unwrap_or_default();
        let is_shadowed =
            |field: &Field| CONTENT_NAMES.contains(&holder) && inner.iter().any(|one| one.name == field.name);
        let outer = outer.iter().filter(|field| !is_shadowed(field)).map(|field| (field.name.to_owned(), *field));
        outer.chain(inner.iter().map(|field| (format!("{holder}.{}", field.name), *field))).collect()
    }
}
