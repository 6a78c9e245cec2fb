//! Finds the credentials in a draft, and makes each a secret variable, so that none is written into a plan.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_registry::{MASK, Masker, is_secret_name, may_be_ordinary};

use crate::address::known_base;
use crate::draft::{Auth, Draft};
use crate::term::{Kind, Term};

/// A shorter text is not taken for a credential unless it is the whole value under a secret name.
const SHORTEST_KEY: usize = 8;
const SCHEMES: [&str; 6] = ["bearer ", "basic ", "token ", "jwt ", "apikey ", "api-key "];

/// A name such as `key` or `X-Auth` may also hold ordinary data, so its value has to look like a credential too.
fn is_a_key(name: &str, value: &Term) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)(key|auth|sig|signature)$").expect("a valid pattern"));
    let is_about_data = ["idempotency", "partition", "routing", "cache", "sort", "search"]
        .iter()
        .any(|word| name.to_lowercase().contains(word));
    let is_random = |text: &str| {
        text.len() >= SHORTEST_KEY
            && text.contains(char::is_numeric)
            && text.contains(char::is_alphabetic)
            && !text.contains([' ', '.'])
    };
    NAME.is_match(name) && !is_about_data && value.in_environment(0).as_str().is_some_and(is_random)
}

#[derive(Default)]
pub(super) struct Secrets {
    /// Masks all of them, for text that is shown.
    pub masker: Masker,
    /// Finds those that no other text would hold by chance.
    distinct: Masker,
    /// The secrets that are plain words. They are recognised only where they are a whole value.
    words: HashSet<String>,
    /// The variables and the columns that are sent as credentials, whatever their names.
    names: HashSet<String>,
}

impl Secrets {
    /// Takes the credentials out of the drafts. `known` has those of the project.
    pub fn take_from(drafts: &mut [Draft], known: Masker) -> Self {
        let mut secrets = Self { masker: known.clone(), distinct: known, ..Self::default() };
        for draft in drafts.iter_mut() {
            draft.secrets.iter().for_each(|own| secrets.add(own));
            for request in draft.steps.iter_mut().map(|step| &mut step.request) {
                if let Some(url) = known_base(&request.base, 0).filter(|url| url.password().is_some()) {
                    let [user, password] = [url.username(), url.password().unwrap_or_default()]
                        .map(|own| crate::address::decoded(&own.into(), false));
                    request.auth.get_or_insert(Auth::Basic(user, password));
                }
                request.values_mut().into_iter().for_each(|(name, value)| *value = secrets.by_name(name, value));
            }
        }
        for draft in drafts {
            for request in draft.steps.iter_mut().map(|step| &mut step.request) {
                let segments = request.path.len();
                for (at, (name, value)) in request.values_mut().into_iter().enumerate() {
                    *value = secrets.by_value(value, at >= segments && name != "grant_type");
                }
                if !request.base.steps().is_empty() {
                    request.base = secrets.by_value(&request.base, false);
                }
            }
            draft.checks.iter_mut().for_each(|check| check.condition = secrets.in_condition(&check.condition));
        }
        secrets
    }

    fn add(&mut self, secret: &str) {
        self.masker.add_value(secret);
        if !secret.chars().all(char::is_alphabetic) && !may_be_ordinary(secret) {
            self.distinct.add_value(secret);
        } else if !may_be_ordinary(secret) {
            self.words.insert(secret.to_owned());
        }
    }

    /// Whether a variable or a column with this name and these values is a secret.
    pub fn is_secret<'v>(&self, name: &str, mut values: impl Iterator<Item = &'v Value>) -> bool {
        let holds_one = |value: &Value| {
            let text = skillflow_registry::plain(value);
            self.words.contains(&text) || !self.distinct.find(&text).is_empty()
        };
        is_secret_name(name) || self.names.contains(name) || values.any(holds_one)
    }

    /// The value, with whatever stands under a credential's name made a secret.
    fn by_name(&mut self, name: &str, value: &Term) -> Term {
        if let Some(fields) = value.fields() {
            let is_a_pair = value.value().and_then(Value::as_object).is_some_and(skillflow_registry::is_secret_pair);
            let field = |(name, own): (String, Term)| {
                (name.clone(), self.by_name(if is_a_pair && name == "value" { "secret" } else { &name }, &own))
            };
            return Term::object(fields.into_iter().map(field).collect());
        } else if let Some(items) = value.items() {
            return Term::list(items.iter().map(|own| self.by_name(name, own)).collect());
        } else if !is_secret_name(name) && !is_a_key(name, value) {
            return value.clone();
        }
        value.walk(&mut |part| match part.kind() {
            Kind::Variable(variable) => {
                self.names.insert(variable.name.clone());
                variable.values.iter().flatten().filter_map(Value::as_str).for_each(|own| self.add(own));
            }
            Kind::Column(column, _) => drop(self.names.insert(column.clone())),
            _ => {}
        });
        let is_alone = value.pieces().len() == 1;
        let mut piece = |piece: Term| match piece.value() {
            Some(Value::String(text)) => {
                let scheme =
                    SCHEMES.iter().find(|own| text.to_ascii_lowercase().starts_with(*own)).map_or(0, |own| own.len());
                let secret = &text[scheme..];
                // Beside a variable, a short piece is only a separator or a label.
                if secret.trim().is_empty() || !is_alone && secret.len() < SHORTEST_KEY {
                    return piece;
                }
                self.add(secret);
                Term::text([text[..scheme].into(), Term::from(secret).into_secret(name)])
            }
            Some(Value::Number(number)) => {
                self.add(&number.to_string());
                piece.into_secret(name)
            }
            _ => piece,
        };
        if *value.kind() == Kind::Text {
            Term::text(Vec::from_iter(value.pieces().into_iter().map(piece)))
        } else {
            piece(value.clone())
        }
    }

    /// The term, with each known secret and each token in its texts made a secret.
    fn by_value(&mut self, term: &Term, takes_words: bool) -> Term {
        term.replace(&mut |part| match (part.kind(), part.parts()) {
            (Kind::Field, [holder, key]) if key.value().is_some() => {
                Some(self.by_value(holder, takes_words).field(key.clone()))
            }
            (Kind::Has, [holder, key]) if key.value().is_some() => {
                Some(self.by_value(holder, takes_words).has(key.clone()))
            }
            (Kind::Query | Kind::Function("fits"), _) => Some(part.clone()),
            (Kind::Const(Value::String(text)), _) if takes_words && self.words.contains(text) => {
                Some(part.clone().into_secret("secret"))
            }
            (Kind::Const(Value::String(text)), _) => Some(self.in_text(text)),
            (Kind::Const(_), _) => match (part.fields(), part.items()) {
                (Some(fields), _) => Some(Term::object(
                    fields
                        .into_iter()
                        .map(|(name, own)| {
                            let takes_words = takes_words && name != "grant_type";
                            (name, self.by_value(&own, takes_words))
                        })
                        .collect(),
                )),
                (_, items) => Some(Term::list(items?.iter().map(|own| self.by_value(own, takes_words)).collect())),
            },
            _ => None,
        })
    }

    fn in_text(&mut self, text: &str) -> Term {
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for range in self.distinct.find(text) {
            self.masker.add_value(&text[range.clone()]);
            pieces.extend([text[copied..range.start].into(), Term::from(&text[range.clone()]).into_secret("secret")]);
            copied = range.end;
        }
        Term::text(pieces.into_iter().chain([text[copied..].into()]))
    }

    fn in_condition(&mut self, condition: &Term) -> Term {
        let named = condition.replace(&mut |part| match (part.kind(), part.parts()) {
            (Kind::Function(function @ ("same" | "loosely_equal")), [actual, expected])
                if expected.value().is_some() =>
            {
                let name = match (actual.kind(), actual.parts()) {
                    (Kind::Field, [_, key]) => key.as_str(),
                    _ => None,
                };
                Some(Term::call(function, vec![actual.clone(), self.by_name(name.unwrap_or_default(), expected)]))
            }
            _ => None,
        });
        self.by_value(&named, true)
    }

    pub fn masked(&self, text: &str) -> String {
        static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?<start>(?<name>[\w-]+)(?:["'`]\s*,|\s*[:=])\s*["'`])[^"'`\n]+"#).expect("a valid pattern")
        });
        // A script may give a credential to a variable that no request uses.
        let hide = |found: &regex::Captures| {
            if is_secret_name(&found["name"]) { format!("{}{MASK}", &found["start"]) } else { found[0].to_owned() }
        };
        let mut text = ASSIGNED.replace_all(text, hide).into_owned();
        self.masker.mask_text(&mut text);
        text
    }
}
