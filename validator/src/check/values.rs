//! Checks a value and the references in it against what its place wants.

use serde_json::Value;
use skillflow_registry::JsonType;

use super::Checker;
use super::kind::Kind;
use crate::diagnostic::{Place, either};
use crate::matrix::rows;
use crate::{Code, Path, Template};

/// Where a value is used, and what it turns out to read.
#[derive(Default)]
pub(super) struct Site<'a> {
    /// The number of steps that have ended before it.
    pub sees: usize,
    pub item: Option<Kind<'a>>,
    pub reads: Vec<usize>,
    pub secret: bool,
    /// Whether it is a value of the matrix, written in for its reference.
    pub in_matrix: bool,
    /// The JSON pointers of the inputs and fields that are wrong, missing or undeclared on purpose.
    pub invalid: Vec<String>,
}

impl Site<'_> {
    pub fn is_invalid(&self, place: &Place) -> bool {
        !self.invalid.is_empty() && self.invalid.contains(&place.pointer())
    }
}

#[derive(Clone)]
pub(super) struct Want<'a> {
    pub kind: Kind<'a>,
    /// The input or field, for messages and for picking from an object.
    pub name: String,
    /// Whether an object must have its required fields.
    pub whole: bool,
    /// Whether a value that does not fit is let through, because the step tests that the service refuses it.
    pub may_misfit: bool,
}

impl<'a> Want<'a> {
    pub fn new(kind: Kind<'a>, name: &str) -> Self {
        Self { kind, name: name.to_owned(), whole: false, may_misfit: false }
    }

    pub fn any() -> Self {
        Self::new(Kind::ANY, "")
    }

    /// A file's cell stays text wherever text will do.
    pub fn typed(&self, cell: &Value) -> Value {
        match cell.as_str() {
            Some(text) if !self.kind.may_be(&[JsonType::String]) => rows::typed(text).unwrap_or_else(|| cell.clone()),
            _ => cell.clone(),
        }
    }
}

/// Stands for a value that had a mistake. The plan is refused, so it is never resolved.
fn mistaken() -> Template {
    Template::Reference { name: String::new(), path: Path::root() }
}

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, value: &Value, place: &Place, want: &Want<'a>, site: &mut Site<'a>) -> Template {
        site.secret |= (self.part > 0 || !self.picks.is_empty()) && self.masker.is_secret_field(&want.name);
        let excused = site.is_invalid(place).then(|| Want { may_misfit: true, ..want.clone() });
        let want = excused.as_ref().unwrap_or(want);
        let template = match value {
            Value::String(text) => return self.text(text, place, want, site),
            Value::Object(fields) if fields.contains_key("$expr") => {
                let (Some(source), 1) = (fields["$expr"].as_str(), fields.len()) else {
                    self.findings.add(
                        Code::BadExpression,
                        place,
                        "`$expr` stands alone",
                        r#"write {"$expr": "a + 1"}"#,
                    );
                    return mistaken();
                };
                let Some(expression) = self.expression(source, &place.join("$expr"), site) else { return mistaken() };
                if let Some(chain) = expression.reads().iter().find(|chain| chain.join(".") == source.trim()) {
                    self.fit(&self.kind_at(chain, site), format_args!("`{source}`"), place, want);
                }
                return Template::Expr(expression);
            }
            Value::Object(fields) => {
                let fits = self.fit(&Kind::Value(Value::Object(Default::default())), "this", place, want);
                self.object(fields, place, &if fits { want.clone() } else { Want::any() }, site)
            }
            Value::Array(items) => {
                self.fit(&Kind::ANY.list(), "this", place, want);
                let want = Want { kind: want.kind.item().unwrap_or(Kind::ANY), ..want.clone() };
                let item = |(index, item)| self.value(item, &place.join(index), &want, site);
                Template::List(items.iter().enumerate().map(item).collect())
            }
            scalar => {
                self.fit(&Kind::Value(scalar.clone()), "this", place, want);
                Template::Literal(scalar.clone())
            }
        };
        fold(template)
    }

    fn object(
        &mut self,
        fields: &serde_json::Map<String, Value>,
        place: &Place,
        want: &Want<'a>,
        site: &mut Site<'a>,
    ) -> Template {
        let mut checked = Vec::new();
        let mut all_known = true;
        for (name, field) in fields {
            let kind = want.kind.member(name).unwrap_or_else(|dead_end| {
                if want.may_misfit || site.is_invalid(&place.join(name)) {
                    return Kind::ANY;
                }
                all_known = false;
                let message = format!("`{}` {}", want.name, dead_end.problem);
                self.findings.add(Code::UnknownField, &place.key(name), message, dead_end.help);
                Kind::ANY
            });
            let want = Want { kind, name: name.clone(), ..*want };
            let secret_elsewhere = std::mem::take(&mut site.secret);
            checked.push((name.clone(), self.value(field, &place.join(name), &want, site)));
            if site.secret && want.whole {
                self.masker.add_field(name);
            }
            site.secret |= secret_elsewhere;
        }
        if want.whole && all_known && !want.may_misfit {
            for field in want.kind.shape().fields() {
                if field.required && !fields.contains_key(field.name) && !site.is_invalid(&place.join(field.name)) {
                    let message = format!("`{}` needs the field `{}`", want.name, field.name);
                    self.findings.add(Code::MissingInput, place, message, format!("add \"{}\"", field.name));
                }
            }
        }
        Template::Object(checked)
    }

    fn text(&mut self, text: &str, place: &Place, want: &Want<'a>, site: &mut Site<'a>) -> Template {
        let mut template = match Template::parse(text) {
            Ok(template) => template,
            Err(cause) => {
                let help = "fix it, or double the `$` to mean the text itself";
                self.findings.add(Code::BadReference, place, format!("this is not a reference: {cause}"), help);
                return mistaken();
            }
        };
        match &mut template {
            Template::Reference { name, path } => {
                let is_password = self.masker.is_secret_field(&want.name) && want.kind.shape().entity().is_none();
                if is_password && name != "vars" && self.follow(name, path, site).is_none() {
                    self.masker.add_value(text);
                    let message = "this starts with `$`, so it is a reference, and nothing has its name";
                    self.findings.add(Code::UnknownName, place, message, "double the `$` to mean the text itself");
                    return mistaken();
                }
                if let Some(written_in) =
                    (name == "matrix").then(|| self.matrix_value(path, place, want, site)).flatten()
                {
                    return written_in;
                }
                let Some(kind) = self.reference(name, path, place, site) else { return mistaken() };
                if let (true, Kind::Value(secret)) = (is_password, &kind) {
                    self.masker.add_all(secret);
                }
                if let Some(typed) = self.typed_override(name, path, want) {
                    self.fit(&Kind::Value(typed.clone()), format_args!("`${name}{path}`"), place, want);
                    return Template::Literal(typed);
                }
                let Some(kind) = self.pick(kind, name, path, place, want) else { return mistaken() };
                site.secret |= self.reads_secret(path.names());
                if let (Kind::Value(value), "inputs") = (&kind, name.as_str()) {
                    return self.argument(value, &format!("`$inputs{path}`"), place, want);
                }
                self.fit(&kind, format_args!("`${name}{path}`"), place, want);
            }
            Template::Text(pieces) => {
                pieces.iter().for_each(|piece| self.piece(piece, place, site));
                self.fit(&Kind::named("string"), "this", place, want);
            }
            literal => {
                self.fit(&Kind::Value(literal.written()), "this", place, want);
            }
        }
        template
    }

    /// A sub-plan's input that is known before the run. It may be a file's cell, which has no type yet.
    fn argument(&mut self, value: &Value, subject: &str, place: &Place, want: &Want<'a>) -> Template {
        let value = if self.documents.rows.is_empty() { value.clone() } else { want.typed(value) };
        self.fit(&Kind::Value(value.clone()), subject, place, want);
        Template::Literal(value)
    }

    pub(super) fn piece(&mut self, piece: &Template, place: &Place, site: &mut Site<'a>) {
        let Template::Reference { name, path } = piece else { return };
        if let Some(kind) = self.reference(name, path, place, site).filter(|kind| kind.is(|one| !one.is_scalar())) {
            let message = format!("`{name}{path}` is {}, which cannot stand in text", kind.describe());
            let fields: Vec<_> = kind.field_names().iter().map(|field| format!("${{{name}{path}.{field}}}")).collect();
            let help =
                if fields.is_empty() { "name one value in it".into() } else { format!("write {}", either(&fields)) };
            self.findings.add(Code::WrongType, place, message, help);
        }
    }

    /// The command line has only text, so there a variable takes the type that its place wants.
    fn typed_override(&self, name: &str, path: &Path, want: &Want<'a>) -> Option<Value> {
        if name != "vars" || path.hops().count() != 1 {
            return None;
        }
        let text = self.variables.overrides.get(path.names().next()?)?;
        if want.kind.may_be(&[JsonType::String]) { None } else { serde_json::from_str(text).ok() }
    }

    /// What a matrix or a plan passes on to a secret's place is a secret from the start, under the name that it has there.
    pub(super) fn note_secret_source(&mut self, name: &str, path: &Path, site: &Site<'a>) {
        if site.secret && ["matrix", "inputs"].contains(&name) {
            path.names().last().into_iter().for_each(|field| self.masker.add_field(field));
            if let Some(Ok(Kind::Value(secret))) = self.follow(name, path, site) {
                self.masker.add_all(&secret);
            }
        }
    }

    pub(super) fn reads_secret<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> bool {
        names.any(|name| self.masker.is_secret_field(name))
    }
}

/// A list or an object with no reference in it is a literal.
fn fold(template: Template) -> Template {
    let is_literal = |part: &Template| matches!(part, Template::Literal(_));
    match &template {
        Template::List(items) if items.iter().all(is_literal) => Template::Literal(template.written()),
        Template::Object(fields) if fields.iter().all(|(_, field)| is_literal(field)) => {
            Template::Literal(template.written())
        }
        _ => template,
    }
}
