//! Arazzo's runtime expressions, such as `$steps.login.outputs.token`, and the criteria that are made of them.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_plan::ReplyPart;

use crate::term::{Kind, Term};

/// A condition is read recursively, so its length is limited.
const MOST_TOKENS: usize = 300;
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\$(url|method|statusCode|(request|response|inputs|outputs|steps|workflows|sourceDescriptions|components)\.\S+)$").expect("a valid pattern")
});
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(\$[a-z][^{}\s]*)\}").expect("a valid pattern"));

/// Arazzo has no way to write such a text as plain text.
pub(crate) fn reads_as_an_expression(text: &str) -> bool {
    WHOLE.is_match(text) || EMBEDDED.is_match(text)
}

/// What the expressions of one place in a workflow can read.
#[derive(Clone, Default)]
pub(super) struct Context {
    /// The known values, by the expression that names each, such as `$inputs.user`.
    pub named: HashMap<String, Term>,
    /// The step whose response `$response` and `$statusCode` mean.
    pub step: Option<usize>,
}

fn key(name: &str) -> Term {
    name.parse::<u32>().map_or(name.into(), Term::from)
}

impl Context {
    pub fn expression(&self, text: &str) -> Term {
        let unknown = || Term::unknown(format!("`{text}` names nothing that is known here"));
        let (head, pointer) = text.split_once('#').unwrap_or((text, ""));
        if let Some((name, step)) = head.strip_prefix("$response.header.").zip(self.step) {
            return Term::header(step, name);
        }
        // A name may have dots in it, so the longest one that is known wins.
        let ends = head.match_indices(['.', '[']).map(|(at, _)| at).chain([head.len()]);
        let root = |name: &str| match (name, self.step) {
            ("$statusCode", Some(step)) => Some(Term::status(step)),
            ("$response.body", Some(step)) => Some(Term::output(step)),
            _ => self.named.get(name).cloned(),
        };
        let Some((root, rest)) = ends.rev().find_map(|end| Some((root(&head[..end])?, &head[end..]))) else {
            return head.strip_prefix("$inputs.").map_or_else(unknown, Term::unset_variable);
        };
        if rest.is_empty() && pointer.is_empty() {
            return root;
        }
        let names = rest.split(['.', '[', ']']).filter(|own| !own.is_empty()).map(|own| key(own.trim_matches('\'')));
        let pointed = pointer.split('/').skip(1).map(|own| key(&own.replace("~1", "/").replace("~0", "~")));
        Some(names.chain(pointed).fold(root, Term::field))
            .filter(|own| *own.kind() != Kind::Missing)
            .unwrap_or_else(unknown)
    }

    /// A value of the document, with the expressions in it.
    pub fn value(&self, written: &Value) -> Term {
        match written {
            Value::String(text) if WHOLE.is_match(text) => self.expression(text),
            Value::String(text) => {
                let (mut pieces, mut copied) = (Vec::new(), 0);
                for found in
                    EMBEDDED.find_iter(text).filter(|own| WHOLE.is_match(own.as_str().trim_matches(['{', '}'])))
                {
                    pieces.extend([
                        text[copied..found.start()].into(),
                        self.expression(found.as_str().trim_matches(['{', '}'])),
                    ]);
                    copied = found.end();
                }
                Term::text(pieces.into_iter().chain([text[copied..].into()]))
            }
            Value::Array(items) => Term::list(items.iter().map(|own| self.value(own)).collect()),
            Value::Object(fields) => Term::object(
                fields
                    .iter()
                    .map(|(name, own)| (name.clone(), self.value(own)))
                    .filter(|(_, own)| *own.kind() != Kind::Missing)
                    .collect(),
            ),
            scalar => scalar.clone().into(),
        }
    }

    pub fn criterion(&self, criterion: &Value) -> Term {
        let (condition, subject) =
            (criterion["condition"].as_str().unwrap_or_default(), criterion["context"].as_str().unwrap_or_default());
        match criterion["type"].as_str().or(criterion["type"]["type"].as_str()).unwrap_or("simple") {
            "simple" => Condition::parse(condition, self).unwrap_or(Term::unknown("its condition cannot be read")),
            _ if condition.contains("{$") => Term::unknown("its pattern has an expression in it"),
            "regex" => {
                let text = match (subject, self.step) {
                    ("$response.body", Some(step)) => Term::leaf(Kind::Reply(step, ReplyPart::Text)),
                    _ => Term::text([self.expression(subject)]),
                };
                text.method("matches", vec![condition.into()])
            }
            "jsonpath" => match condition.strip_prefix('$').filter(|path| !path.contains('$')) {
                Some("") => self.expression(subject).is_not_null(),
                Some(path) => self.expression(subject).query(path).truthy(),
                None => Term::unknown("its JSONPath does not start at `$`, or refers to `$` again"),
            },
            other => Term::unknown(format!("criteria of the type `{other}` are not translated")),
        }
    }
}

/// Reads a condition of the type `simple`.
struct Condition<'c> {
    tokens: std::iter::Peekable<std::vec::IntoIter<&'c str>>,
    context: &'c Context,
}

impl<'c> Condition<'c> {
    fn parse(text: &'c str, context: &'c Context) -> Option<Term> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"'(?:[^']|'')*'|"[^"]*"|[=!<>]=|&&|\|\||[^\s()=!<>&|]+|\S"#).expect("a valid pattern")
        });
        let tokens = Vec::from_iter(TOKEN.find_iter(text).map(|own| own.as_str()));
        if tokens.len() > MOST_TOKENS {
            return None;
        }
        let mut condition = Self { tokens: tokens.into_iter().peekable(), context };
        let term = condition.either()?;
        condition.tokens.next().is_none().then_some(term)
    }

    fn either(&mut self) -> Option<Term> {
        let left = self.both()?;
        Some(if self.tokens.next_if_eq(&"||").is_some() { left.or(self.either()?) } else { left })
    }

    fn both(&mut self) -> Option<Term> {
        let left = self.comparison()?;
        Some(if self.tokens.next_if_eq(&"&&").is_some() { left.and(self.both()?) } else { left })
    }

    fn comparison(&mut self) -> Option<Term> {
        let left = self.operand()?;
        let Some(operator) =
            ["==", "!=", "<", "<=", ">", ">="].into_iter().find(|own| self.tokens.next_if_eq(own).is_some())
        else {
            return Some(left.same(true));
        };
        let right = self.operand()?;
        Some(match operator {
            "==" => equal(left, right),
            "!=" => equal(left, right).not(),
            _ if left.known_type() == Some("string") && right.known_type() == Some("number") => {
                left.apply("to_number").operate(operator, right)
            }
            _ => left.operate(operator, right),
        })
    }

    fn operand(&mut self) -> Option<Term> {
        Some(match self.tokens.next()? {
            "!" => self.operand()?.same(true).not(),
            "(" => {
                let inner = self.either()?;
                self.tokens.next_if_eq(&")")?;
                inner
            }
            text if text.starts_with('\'') => text.get(1..text.len() - 1)?.replace("''", "'").into(),
            expression if expression.starts_with('$') => self.context.expression(expression),
            literal => literal.parse::<Value>().ok()?.into(),
        })
    }
}

/// Arazzo compares texts without regard to capitals, and a field that is not there counts as null.
fn equal(left: Term, right: Term) -> Term {
    let lower = |term: Term| Term::text([term]).method("lowerAscii", Vec::new());
    match (left.kind(), left.parts(), right.value()) {
        (Kind::Field, [holder, key], Some(Value::Null)) => holder.clone().has(key.clone()).not().or(left.same(right)),
        (.., Some(Value::String(text))) if text.contains(char::is_alphabetic) => lower(left).same(lower(right)),
        _ if left.known_type().zip(right.known_type()).is_some_and(|(own, other)| own != other) => {
            Term::call("loosely_equal", vec![left, right])
        }
        _ => left.same(right),
    }
}
