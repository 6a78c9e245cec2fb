use skillflow_registry::{Catalogue, EACH_ITEM, Effect, Field, JsonType, MASK, Masker, Shape, SkillSpec};

use crate::text::{FAINT, STRONG, inert, lines, paint};

const SOURCES_SHOWN: usize = 5;
/// How many levels of fields are listed below an input or the output, if they fit in `NESTED_LINES`.
const NESTED_LEVELS: usize = 4;
const NESTED_LINES: usize = 250;

fn effect(spec: &SkillSpec) -> &'static str {
    match spec.effect {
        Effect::Read => "read",
        Effect::Write => "write",
    }
}

pub fn skill_list(catalogue: &Catalogue) -> String {
    let names: Vec<_> = catalogue.specs().map(|spec| catalogue.canonical_name(spec)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or_default();
    let row = |(name, spec): (&String, &SkillSpec)| {
        let summary = inert(spec.description.lines().next().unwrap_or_default());
        format!(
            "{}  {}  {summary}",
            paint(STRONG, format!("{name:<width$}")),
            paint(FAINT, format!("{:<5}", effect(spec)))
        )
    };
    lines(names.iter().zip(catalogue.specs()).map(row).collect())
}

pub fn skill_details(spec: &SkillSpec, catalogue: &Catalogue, masker: &Masker) -> String {
    let mut shown = vec![format!("{} {}", paint(STRONG, spec.qualified_name()), paint(FAINT, effect(spec)))];
    shown.extend(spec.description.lines().map(inert));
    let facts = [
        ("group", spec.group.clone().unwrap_or_default()),
        ("also called", spec.aliases.join(", ")),
        ("phrases", spec.phrases.join(", ")),
        ("cleaned up by", spec.cleanup.clone().unwrap_or_default()),
        (
            "retried on",
            spec.retry
                .as_ref()
                .map(|rule| format!("{} {}", rule.status, rule.message.as_deref().unwrap_or_default()))
                .unwrap_or_default(),
        ),
        ("error statuses", spec.refusals.iter().map(u16::to_string).collect::<Vec<_>>().join(", ")),
        ("exactly one of", spec.one_of.join(", ")),
        (
            "success",
            spec.success
                .as_ref()
                .map(|success| format!("{} is {}", success.field, success.expected))
                .unwrap_or_default(),
        ),
    ];
    shown.extend(
        facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .map(|(name, fact)| format!("{}: {}", paint(FAINT, name), inert(fact))),
    );
    shown.push(paint(STRONG, "inputs"));
    for input in spec.inputs() {
        let mut notes = vec![type_of(&input)];
        let default = spec.defaults.get(input.name).or(input.shape.keyword("default")).cloned().map(|mut value| {
            masker.mask(&mut value);
            if spec.is_secret_input(input.name) { format!("default {MASK}") } else { format!("default {value}") }
        });
        notes.extend(default.or((!input.required).then(|| "optional".into())));
        notes.extend(input.shape.aliases().iter().map(|alias| format!("also `{alias}`")));
        shown.push(field_line(input.name, &input, &notes.join(", ")));
        shown.extend(input.shape.entity().and_then(|entity| sources(entity, catalogue)));
        shown.extend(Outline::lines_below(input.name, input.shape, true));
    }
    shown.push(paint(STRONG, "output"));
    if spec.output().fields().is_empty() {
        shown.push(inert(format!("  {}", type_of(&Field { name: "", shape: spec.output(), required: true }))));
    }
    shown.extend(Outline::lines_below("", spec.output(), false));
    lines(shown)
}

/// Lists the fields inside a value, each with the path that a plan writes for it.
struct Outline<'a> {
    lines: Vec<String>,
    /// The objects that are listed so far, with their paths. Each is listed once, which also ends a recursive schema.
    listed: Vec<(Vec<Field<'a>>, String)>,
    is_input: bool,
}

impl<'a> Outline<'a> {
    fn lines_below(path: &str, shape: Shape<'a>, is_input: bool) -> Vec<String> {
        let down_to = |levels| {
            let mut outline = Self { lines: Vec::new(), listed: Vec::new(), is_input };
            let (path, fields) = fields_in(path, shape);
            outline.add(path, fields, levels);
            outline.lines
        };
        // Two levels are always shown, because the content of an envelope is on the second.
        let deeper = (3..=NESTED_LEVELS).map(down_to).take_while(|lines| lines.len() <= NESTED_LINES);
        deeper.last().unwrap_or_else(|| down_to(2))
    }

    fn add(&mut self, owner: String, fields: Vec<Field<'a>>, levels: usize) {
        self.listed.push((fields.clone(), owner.clone()));
        for field in fields {
            let path = if owner.is_empty() { field.name.to_owned() } else { format!("{owner}.{}", field.name) };
            let (inner_path, inner) = fields_in(&path, field.shape);
            let left_out = match self.path_of(&inner) {
                _ if inner.is_empty() => None,
                Some("") => Some("fields as in the output".to_owned()),
                Some(first) => Some(format!("fields as in `{first}`")),
                None => (levels == 1).then(|| "fields in --json".to_owned()),
            };
            let optional = (self.is_input && !field.required).then(|| "optional".to_owned());
            let notes: Vec<_> = [Some(type_of(&field)), optional, left_out.clone()].into_iter().flatten().collect();
            self.lines.push(field_line(&path, &field, &notes.join(", ")));
            if left_out.is_none() && !inner.is_empty() {
                self.add(inner_path, inner, levels - 1);
            }
        }
    }

    /// Where the same schema's fields are listed already.
    fn path_of(&self, fields: &[Field<'a>]) -> Option<&str> {
        let identity = |field: &Field<'a>| (field.name, std::ptr::from_ref(field.shape.schema()));
        let same = self.listed.iter().find(|(listed, _)| listed.iter().map(identity).eq(fields.iter().map(identity)));
        same.map(|(_, path)| path.as_str())
    }
}

/// The fields of an object or of a list's items, and the path that leads to them.
fn fields_in<'a>(path: &str, shape: Shape<'a>) -> (String, Vec<Field<'a>>) {
    let within_lists = std::iter::successors(Some(shape), |list| list.keyword("items").and(list.item()));
    let mut levels = within_lists.take(NESTED_LEVELS).map(Shape::fields).enumerate();
    let (lists, fields) = levels.find(|(_, fields)| !fields.is_empty()).unwrap_or_default();
    (format!("{path}{}", "[*]".repeat(lists)), fields)
}

/// The outputs that hold `entity`: first of the skills that make one, and last of those that list many.
fn sources(entity: &str, catalogue: &Catalogue) -> Option<String> {
    let mut found = Vec::new();
    for spec in catalogue.specs().filter(|spec| !spec.needs(entity)) {
        let Some(source) = spec.output().sources().into_iter().find(|source| source.entity == entity) else { continue };
        let path: String =
            source.path.iter().map(|key| if *key == EACH_ITEM { "[*]".into() } else { format!(".{key}") }).collect();
        let needed = spec.inputs().iter().filter(|input| input.required && input.shape.entity().is_some()).count();
        found.push(((source.is_listed(), spec.effect == Effect::Read, needed), catalogue.canonical_name(spec) + &path));
    }
    found.sort();
    let mut named: Vec<_> = found.iter().take(SOURCES_SHOWN).map(|(_, source)| source.clone()).collect();
    named.extend((found.len() > SOURCES_SHOWN).then(|| format!("and {} more", found.len() - SOURCES_SHOWN)));
    (!found.is_empty()).then(|| format!("    {} {}", paint(FAINT, "from"), inert(named.join(", "))))
}

fn field_line(path: &str, field: &Field, notes: &str) -> String {
    let description =
        field.shape.description().lines().next().map(|line| format!("  {}", paint(FAINT, line))).unwrap_or_default();
    format!("  {}: {}{description}", inert(path), inert(notes))
}

fn type_of(field: &Field) -> String {
    let choices: Vec<_> = field.shape.choices().iter().map(|choice| choice.value.to_string()).collect();
    let items = field.shape.item().map(Shape::types).unwrap_or_default();
    let name = |kind: &JsonType| match (kind, items.as_slice()) {
        (JsonType::Array, [item]) => format!("array of {item}"),
        _ => kind.to_string(),
    };
    let types: Vec<_> = field.shape.types().iter().map(name).collect();
    let marks = [("x-file", "a file's path, or {\"text\", \"name\"}"), ("x-base64", "base64")];
    if let Some((_, kind)) = marks.iter().find(|(mark, _)| field.shape.keyword(mark).is_some()) {
        return kind.to_string();
    }
    let listed =
        [choices, types].into_iter().find(|names| !names.is_empty()).map_or("any".into(), |names| names.join(" | "));
    field.shape.entity().map_or(listed, str::to_owned)
}
