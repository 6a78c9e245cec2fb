//! Checks a value and the references in it against what its place wants.

use serde_json::Value;
use skillflow_registry::JsonType;

use super::Checker;
use super::kind::{DeadEnd, Kind};
use crate::diagnostic::{Place, either, suggest};
use crate::{Code, Expression, Path, Template};

/// Where a value is used, and what it turns out to read.
#[derive(Default)]
pub(super) struct Site<'a> {
    /// The number of steps that have ended before it.
    pub sees: usize,
    pub item: Option<Kind<'a>>,
    pub reads: Vec<usize>,
    pub secret: bool,
}

#[derive(Clone)]
pub(super) struct Want<'a> {
    pub kind: Kind<'a>,
    /// The input or field, for messages and for picking from an object.
    pub name: String,
    /// Whether an object must have its required fields.
    pub whole: bool,
}

impl<'a> Want<'a> {
    pub fn new(kind: Kind<'a>, name: &str) -> Self {
        Self { kind, name: name.to_owned(), whole: false }
    }

    pub fn any() -> Self {
        Self::new(Kind::ANY, "")
    }
}

/// Stands for a value that had a mistake. The plan is refused, so it is never resolved.
fn mistaken() -> Template {
    Template::Reference { name: String::new(), path: Path::root() }
}

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, value: &Value, place: &Place, want: &Want<'a>, site: &mut Site<'a>) -> Template {
        let template = match value {
            Value::String(text) => return self.text(text, place, want, site),
            Value::Object(fields) if fields.contains_key("$expr") => {
                let Some(source) = fields["$expr"].as_str().filter(|_| fields.len() == 1) else {
                    self.findings.add(
                        Code::BadExpression,
                        place,
                        "`$expr` stands alone",
                        r#"write {"$expr": "a + 1"}"#,
                    );
                    return mistaken();
                };
                return self.expression(source, &place.join("$expr"), site).map_or_else(mistaken, Template::Expr);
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
                all_known = false;
                let message = format!("`{}` {}", want.name, dead_end.problem);
                self.findings.add(Code::UnknownField, &place.key(name), message, dead_end.help);
                Kind::ANY
            });
            let want = Want { kind, name: name.clone(), whole: want.whole };
            let secret_elsewhere = std::mem::take(&mut site.secret);
            checked.push((name.clone(), self.value(field, &place.join(name), &want, site)));
            if site.secret && want.whole {
                self.masker.add_field(name);
            }
            site.secret |= secret_elsewhere;
        }
        for field in want.kind.shape().fields().iter().filter(|_| want.whole && all_known) {
            if field.required && !fields.contains_key(field.name) {
                let message = format!("`{}` needs the field `{}`", want.name, field.name);
                self.findings.add(Code::MissingInput, place, message, format!("add \"{}\"", field.name));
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
                let Some(kind) = self.reference(name, path, place, site) else { return mistaken() };
                if let Some(typed) = self.typed_override(name, path, want) {
                    self.fit(&Kind::Value(typed.clone()), &format!("`${name}{path}`"), place, want);
                    return Template::Literal(typed);
                }
                let Some(kind) = self.pick(kind, name, path, place, want) else { return mistaken() };
                site.secret |= self.reads_secret(path.names());
                self.fit(&kind, &format!("`${name}{path}`"), place, want);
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

    fn piece(&mut self, piece: &Template, place: &Place, site: &mut Site<'a>) {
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
        let variable = path.names().next().filter(|_| name == "vars" && path.hops().count() == 1)?;
        let text = self.validator.variables.overrides.get(variable)?;
        serde_json::from_str(text).ok().filter(|_| !want.kind.may_be(&[JsonType::String]))
    }

    pub(super) fn reads_secret<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> bool {
        names.any(|name| self.masker.is_secret_field(name))
    }

    pub(super) fn expression(&mut self, source: &str, place: &Place, site: &mut Site<'a>) -> Option<Expression> {
        let expression = Expression::parse(source).map_err(|cause| {
            let help = match source.contains('$') {
                true => "in an expression names have no `$`: write order.total, not $order.total",
                false => "write CEL, such as order.total == 2 * product.price",
            };
            self.findings.add(Code::BadExpression, place, format!("this is not an expression: {cause}"), help);
        });
        let expression = expression.ok()?;
        let mut chains = expression.reads().to_vec();
        chains.sort();
        chains.dedup();
        let follow = |chain: &Vec<String>| {
            let path = chain[1..].iter().fold(Path::root(), |path, name| path.join(name));
            self.reference(&chain[0], &path, place, site).is_none()
        };
        (chains.iter().map(follow).filter(|failed| *failed).count() == 0).then_some(expression)
    }

    fn reference(&mut self, name: &str, path: &Path, place: &Place, site: &mut Site<'a>) -> Option<Kind<'a>> {
        site.secret |= self.reads_secret(path.names());
        let producer = self.heads.iter().position(|head| head.outputs_as == Some(name));
        let (code, message, help) = match (self.follow(name, path, site), producer) {
            (_, Some(step)) if step >= site.sees => {
                let message = format!("`{name}` is used before {} produces it", self.describe_step(step));
                (
                    Code::UseBeforeProduction,
                    message,
                    "only an earlier step's output can be read; reorder the steps".into(),
                )
            }
            (Some(Ok(kind)), _) => {
                site.reads.extend(producer);
                return Some(kind);
            }
            (Some(Err(dead_end)), _) => {
                site.reads.extend(producer);
                let owner = producer
                    .map_or(format!("`{name}`"), |step| format!("the output of `{}`", self.heads[step].label()));
                (Code::UnknownField, format!("{owner} {}", dead_end.problem), dead_end.help)
            }
            (None, _) => self.unknown_name(name, path),
        };
        self.findings.add(code, place, message, help);
        None
    }

    /// `None` when nothing has that name.
    fn follow(&self, name: &str, path: &Path, site: &Site<'a>) -> Option<Result<Kind<'a>, DeadEnd>> {
        let root = match name {
            "run" => Kind::named("run"),
            "item" => site.item.clone()?,
            "vars" => {
                let Some(variable) = path.first_name() else { return Some(Ok(Kind::ANY)) };
                return Some(self.vars.get(variable)?.follow(&path.without_first()));
            }
            _ => {
                let head = self.heads.iter().find(|head| head.outputs_as == Some(name))?;
                if head.has("for_each") { head.output().list() } else { head.output() }
            }
        };
        Some(root.follow(path))
    }

    fn unknown_name(&self, name: &str, path: &Path) -> (Code, String, String) {
        let near = |word: &str, known: Vec<&str>| {
            skillflow_registry::nearest(word, known).map(|near| format!("did you mean `{near}`?"))
        };
        if let Some(variable) = path.names().next().filter(|_| name == "vars") {
            let help = near(variable, self.vars.keys().map(String::as_str).collect())
                .unwrap_or(format!("set it under [vars], in the plan's `vars`, or with --var {variable}=VALUE"));
            return (Code::UnknownName, format!("there is no variable `{variable}`"), help);
        }
        let outputs: Vec<_> = self.heads.iter().filter_map(|head| head.outputs_as).chain(["vars", "run"]).collect();
        let help = match self.heads.iter().find(|head| head.label() == name) {
            _ if name == "item" => "`$item` exists only in a step with `for_each`, and in the asserts on it".into(),
            _ if self.vars.contains_key(name) => format!("did you mean `vars.{name}`?"),
            Some(head) if head.outputs_as.is_none() => format!("add \"outputs_as\": \"{name}\" to that step"),
            _ => suggest(name, &outputs),
        };
        (Code::UnknownName, format!("no step has `{name}` as its `outputs_as`"), help)
    }

    pub(super) fn kind_of(&self, template: &Template, site: &Site<'a>) -> Kind<'a> {
        match template {
            Template::Literal(value) => Kind::Value(value.clone()),
            Template::Reference { name, path } => {
                self.follow(name, path, site).and_then(Result::ok).unwrap_or(Kind::ANY)
            }
            Template::Text(_) => Kind::named("string"),
            Template::List(_) => Kind::ANY.list(),
            Template::Expr(_) | Template::Object(_) => Kind::ANY,
        }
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
