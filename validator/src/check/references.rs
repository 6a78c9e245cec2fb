//! What a name and a path lead to, in a reference or an expression.

use super::Checker;
use super::captures::kind_of_capture;
use super::kind::{DeadEnd, Kind};
use super::values::{Site, Want};
use crate::diagnostic::{Place, suggest};
use crate::value::expression::{EVERY_ITEM, Operand};
use crate::value::random::{self, random_value};
use crate::{Code, Expression, Path, RANDOM, ROUND, TYPED_SECRET, Template};

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self, source: &str, place: &Place, site: &mut Site<'a>) -> Option<Expression> {
        let expression = Expression::parse(source).map_err(|cause| {
            let help = match source.contains('$') {
                true => "in an expression names have no `$`: write order.total, not $order.total",
                false => "write CEL, such as order.total == 2 * product.price",
            };
            let (cause, help) = cause.split_once("; ").unwrap_or((&cause, help));
            self.findings.add(Code::BadExpression, place, format!("this is not an expression: {cause}"), help);
        });
        let (expression, found_before) = (expression.ok()?, self.findings.0.len());
        let is_a_reference = |text: &&String| match Template::parse(text) {
            Ok(Template::Reference { name, path }) => !path.is_root() || self.follow(&name, &path, site).is_some(),
            other => matches!(other, Ok(Template::Text(_))),
        };
        if expression.claims().texts.iter().any(|text| is_a_reference(&text)) {
            let message = "in an expression, a reference between quotes would be taken as plain text";
            self.findings.add(
                Code::BadReference,
                place,
                message,
                r#"write the name alone: user.name, not "${user.name}""#,
            );
        }
        if let Some(part) = expression.claims().always_true {
            let message = format!("a part of this expression could never be false: {part}");
            self.findings.add(Code::AssertOnNothing, place, message, "say what must be there");
        }
        let mut chains = expression.reads().to_vec();
        chains.sort();
        chains.dedup();
        // Sorted, a chain comes right before those that go on from it, which would repeat its mistake.
        let mut broken: Option<Vec<String>> = None;
        for chain in chains {
            if broken.as_ref().is_none_or(|start| !chain.starts_with(start))
                && self.reference(&chain[0], &Expression::path_of(&chain), place, site).is_none()
            {
                broken = Some(chain);
            }
        }
        if broken.is_none() {
            self.check_equations(&expression, place, site);
        }
        (self.findings.0.len() == found_before).then_some(expression)
    }

    /// Refuses a comparison of a value with itself, or with a value of another type.
    fn check_equations(&mut self, expression: &Expression, place: &Place, site: &Site<'a>) {
        for (chain, other) in expression.equations() {
            let (kind, subject) = match other {
                Operand::Read(other) if other == chain && !chain.iter().any(|name| name == EVERY_ITEM) => {
                    self.findings.add(
                        Code::AssertOnNothing,
                        place,
                        "this compares a value with itself",
                        "compare it with a value from elsewhere",
                    );
                    continue;
                }
                Operand::Read(other) => (self.kind_at(other, site), format!("`{}`", other.join("."))),
                Operand::Literal(value) => (Kind::Value(value.clone()), "what it is compared with".into()),
            };
            let wanted = self.kind_at(chain, site);
            // A variable's 2 is a number like any other.
            let wanted = if matches!(wanted, Kind::Shape(_)) { wanted } else { Kind::ANY };
            self.fit(&kind, &subject, place, &Want::new(wanted, &chain.join(".")));
        }
    }

    /// What is known of one value that `chain` reads.
    pub(super) fn kind_at(&self, chain: &[String], site: &Site<'a>) -> Kind<'a> {
        let path = Expression::path_of(chain);
        let kind = self.follow(&chain[0], &path, site).and_then(Result::ok);
        kind.and_then(|kind| if path.is_singular() { Some(kind) } else { kind.item() }).unwrap_or(Kind::ANY)
    }

    pub(super) fn reference(
        &mut self,
        name: &str,
        path: &Path,
        place: &Place,
        site: &mut Site<'a>,
    ) -> Option<Kind<'a>> {
        self.references_in(path, place, site);
        self.note_secret_source(name, path, site);
        if let Some(Kind::Value(secret)) = path
            .first_name()
            .filter(|own| name == "vars" && own.starts_with(TYPED_SECRET))
            .and_then(|own| self.vars.get(own))
        {
            self.masker.add_value(&crate::plain(secret));
        }
        site.secret |= self.reads_secret(path.names());
        if name == "vars" {
            self.variables_named.extend(path.first_name().map(str::to_owned));
        }
        if name == "matrix" {
            self.note_matrix_read(path, place);
        }
        let producer = self.producer(name);
        if name == RANDOM && producer.is_none() {
            self.random.extend(path.first_name().map(|own| (self.part, own.to_owned())));
        }
        let producers = producer.map(|step| self.meant_by(step)).unwrap_or_default();
        let lists = producers
            .iter()
            .filter(|&&step| self.heads[step].outputs_as == Some(name) && self.heads[step].has("for_each"));
        self.list_reads.extend(lists.map(|&step| (step, path.clone())));
        let (code, message, help) = match (self.follow(name, path, site), producer) {
            (_, Some(step)) if step >= site.sees => {
                let message = format!("`{name}` is used before {} produces it", self.describe_step(step));
                (
                    Code::UseBeforeProduction,
                    message,
                    "only a later step or an assert can read it; move this there".into(),
                )
            }
            (Some(Ok(kind)), _) => {
                site.reads.extend(producers);
                return Some(kind);
            }
            (Some(Err(dead_end)), _) => {
                site.reads.extend(producers);
                let owner = producer
                    .filter(|&step| self.heads[step].outputs_as == Some(name))
                    .map_or(format!("`{name}`"), |step| format!("the output of `{}`", self.heads[step].label()));
                (Code::UnknownField, format!("{owner} {}", dead_end.problem), dead_end.help)
            }
            (None, _) => self.unknown_name(name, path),
        };
        self.findings.add(code, place, message, help);
        None
    }

    /// Checks the references inside a path, as in `[?@.name == "${user.name}"]`.
    pub(super) fn references_in(&mut self, path: &Path, place: &Place, site: &mut Site<'a>) {
        // A filter that compares with a secret does not make its result one.
        let is_secret = site.secret;
        path.references().for_each(|reference| self.piece(reference, place, site));
        site.secret = is_secret;
    }

    /// `None` when nothing has that name.
    pub(super) fn follow(&self, name: &str, path: &Path, site: &Site<'a>) -> Option<Result<Kind<'a>, DeadEnd>> {
        let root = match name {
            "run" => Kind::named("run"),
            "item" => site.item.clone()?,
            "matrix" if !self.picks.is_empty() => Kind::Value(self.picked()),
            "vars" => {
                let Some(variable) = path.first_name() else { return Some(Ok(Kind::ANY)) };
                return Some(self.vars.get(variable)?.follow(&path.without_first()));
            }
            ROUND if self.parts[self.part].round.is_some() && self.producer(ROUND).is_none() => Kind::named("integer"),
            RANDOM if self.producer(RANDOM).is_none() => return Some(random_kind(path)),
            _ => {
                let head = &self.heads[self.producer(name)?];
                let one = if head.outputs_as == Some(name) { head.output() } else { kind_of_capture(head, name) };
                let output = if head.has("for_each") { one.list() } else { one };
                if self.is_seen_by_round(head) { output.list() } else { output }
            }
        };
        Some(root.follow(path))
    }

    fn unknown_name(&self, name: &str, path: &Path) -> (Code, String, String) {
        let near = |word: &str, known: Vec<&str>| {
            skillflow_registry::nearest(word, known).map(|near| format!("did you mean `{near}`?"))
        };
        if name == "vars"
            && let Some(variable) = path.names().next()
        {
            if variable.starts_with(TYPED_SECRET) {
                let message =
                    format!("`{variable}` is a secret that was typed on another machine, and is kept only there");
                return (
                    Code::UnknownName,
                    message,
                    format!("add {variable} = \"${{AN_ENVIRONMENT_VARIABLE}}\" under [secrets]"),
                );
            }
            let help = near(variable, self.vars.keys().map(String::as_str).collect()).unwrap_or(format!(
                "set it under [vars], earlier in the plan's `vars`, or with --var {variable}=VALUE"
            ));
            return (Code::UnknownName, format!("there is no variable `{variable}`"), help);
        }
        let outputs: Vec<_> = self
            .visible()
            .flat_map(|(_, head)| head.captures().chain(head.outputs_as))
            .chain(["vars", "run"])
            .collect();
        let help = match self.visible().map(|(_, head)| head).find(|head| head.label() == name) {
            _ if name == "matrix" => "give the plan a `matrix`".into(),
            _ if name == "item" => "`$item` is for the inputs and asserts of a step with `for_each`; `when` is decided once, so filter the list".into(),
            _ if name == ROUND && !self.vars.contains_key(name) => "`$round` is for the steps, `asserts` and `finally` inside a group with `repeat`".into(),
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

fn random_kind<'a>(path: &Path) -> Result<Kind<'a>, DeadEnd> {
    let name = path.first_name().unwrap_or_default();
    let sample = random_value("", name).ok_or_else(|| DeadEnd {
        problem: if name.is_empty() {
            "needs the kind of value".into()
        } else {
            format!("has no kind of value `{name}`")
        },
        help: suggest(name, &random::KINDS),
    })?;
    Kind::named(if sample.is_number() { "integer" } else { "string" }).follow(&path.without_first())
}
