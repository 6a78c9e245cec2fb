//! `${NAME}` in the configuration, filled in from the process's variables.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_registry::{FOUND_ANYWHERE_CHARS, Masker, is_secret_name, says_who_logs_in};
use skillflow_runner::LOGIN;
use skillflow_validator::Template;

use crate::services::hide_password;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$\{|\$\{(?<name>[^}]*)\}").expect("a valid pattern"));

/// One `${NAME}`.
pub(crate) struct Taken {
    pub key: Vec<String>,
    pub name: String,
    pub value: Option<String>,
}

impl Taken {
    /// The service and the identity whose credential it is.
    pub fn identity(&self) -> Option<(&str, &str)> {
        match self.key.as_slice() {
            [top, service, kind, identity, ..] if top == "services" && kind == "identities" => {
                Some((service, identity))
            }
            _ => None,
        }
    }

    /// The name under `[vars]` or `[secrets]` whose value it is, or is a part of.
    pub fn variable(&self) -> Option<&String> {
        match &self.key[..] {
            [table, name, ..] if table == "vars" || table == "secrets" => Some(name),
            _ => None,
        }
    }

    /// CI gives a secret that it lacks as empty text, and a call with no credential is refused for the wrong reason.
    fn missing(&self) -> Option<String> {
        let is_missing = self.value.as_ref().is_none_or(|value| value.is_empty() && self.identity().is_some());
        is_missing.then(|| format!("`{}` needs the environment variable {}", self.key.join("."), self.name))
    }

    /// What a login takes from the environment is a credential, whatever the API calls it, unless it only says who logs in.
    fn is_for_a_login(&self) -> bool {
        self.identity().is_some()
            && self.key.get(4).is_some_and(|key| key == "login")
            && !self.key.last().is_some_and(|name| says_who_logs_in(name))
    }

    fn header(&self) -> Option<&String> {
        self.key.iter().skip(2).skip_while(|part| *part != "headers").nth(1)
    }

    /// What a header, a secret or a script takes is one whatever it is called.
    pub fn is_credential(&self) -> bool {
        self.header().is_some()
            || self.is_for_a_login()
            || self.key[0] == "secrets"
            || self.key[0] == "skills" && self.key.get(2).is_some_and(|key| key == "env")
            || is_secret_name(&self.name)
            || self.key.last().is_some_and(|last| is_secret_name(last))
    }

    /// A credential is hidden where it stands alone too.
    pub fn teach(&self, masker: &mut Masker) {
        self.header().inspect(|header| masker.add_field(header));
        self.value.iter().for_each(|value| hide_password(value, masker));
        // Any header may take a credential, but a short value there is more likely a tenant or a version.
        let is_named = self.key[0] == "secrets"
            || self.is_for_a_login()
            || is_secret_name(&self.name)
            || self.key.last().is_some_and(|last| is_secret_name(last));
        if self.is_credential()
            && let Some(value) = &self.value
            && (is_named || value.chars().count() >= FOUND_ANYWHERE_CHARS)
        {
            masker.add_value(value);
        }
    }
}

/// A command skill inherits the whole environment, and may print any credential in it.
pub(crate) fn teach_inherited(masker: &mut Masker) {
    let texts = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    // `PWD` is the working directory.
    for (_, value) in
        texts.filter(|(name, value)| is_secret_name(name) && name != "PWD" && value.len() >= FOUND_ANYWHERE_CHARS)
    {
        masker.add_value(&value);
    }
}

/// Names those of `taken` that have no value, and says to set them.
pub(crate) fn unset_among<'a>(taken: impl Iterator<Item = &'a Taken>) -> Option<String> {
    let missing: Vec<_> = taken.filter_map(Taken::missing).collect();
    let them = if missing.len() == 1 { "it" } else { "them" };
    (!missing.is_empty()).then(|| format!("{}; set {them}", missing.join(", and ")))
}

/// Whether the value under `key` is later read as a plan's values are, with references such as `${inputs.id}`.
fn is_template(key: &[String]) -> bool {
    let key: Vec<_> = key.iter().map(String::as_str).collect();
    matches!(
        key.as_slice(),
        ["services" | "skills", _, "headers", ..]
            | ["services", _, "identities", _, "login", "inputs" | "headers", ..]
            | ["skills", _, "body", ..]
            | ["skills", _, "inputs", _, "default", ..]
    )
}

/// A variable that is not set counts as empty, and is noted in `taken` like the others.
pub(crate) fn expand(value: &toml::Value, key: &[String], taken: &mut Vec<Taken>) -> Result<Value, String> {
    expand_value(value, key, false, taken)
}

/// `logs_in` says that the value belongs to an identity with a `login`, whose credentials may hold references.
fn expand_value(value: &toml::Value, key: &[String], logs_in: bool, taken: &mut Vec<Taken>) -> Result<Value, String> {
    Ok(match value {
        toml::Value::String(text) => expand_text(text, key, logs_in, taken)?.into(),
        toml::Value::Array(items) => {
            items.iter().map(|item| expand_value(item, key, logs_in, taken)).collect::<Result<_, _>>()?
        }
        toml::Value::Table(table) => {
            let is_an_identity = matches!(key, [top, _, kind, _] if top == "services" && kind == "identities");
            let logs_in = logs_in || is_an_identity && table.contains_key("login");
            let entry = |(name, value): (&String, _)| {
                Ok((name.clone(), expand_value(value, &[key, std::slice::from_ref(name)].concat(), logs_in, taken)?))
            };
            table.iter().map(entry).collect::<Result<_, String>>()?
        }
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Float(number) if !number.is_finite() => {
            return Err(format!("`{}` must be a finite number", key.join(".")));
        }
        other => serde_json::json!(other),
    })
}

fn expand_text(text: &str, key: &[String], logs_in: bool, taken: &mut Vec<Taken>) -> Result<String, String> {
    let reads_the_login = logs_in && ["bearer", "api_key", "headers"].contains(&key[4].as_str());
    let (mut expanded, mut copied, is_template) = (String::new(), 0, reads_the_login || is_template(key));
    for found in PLACEHOLDER.captures_iter(text) {
        let (written, at) = (found.get_match(), || key.join("."));
        expanded += &text[copied..written.start()];
        copied = written.end();
        let Some(name) = found.name("name").map(|name| name.as_str()) else {
            expanded += if is_template { "$${" } else { "${" };
            continue;
        };
        if is_template && name.contains(['.', '[']) || reads_the_login && name == LOGIN {
            expanded += written.as_str();
        } else if name.starts_with("login.") {
            return Err(format!(
                "`{}` cannot read `{name}`; only `bearer`, `api_key` and `headers` of an identity with a `login` can",
                at()
            ));
        } else if name.starts_with("vars.") || name.starts_with("inputs.") {
            return Err(format!(
                "`{}` cannot read `{name}`; only `body`, `headers` and a `default` hold references",
                at()
            ));
        } else if key.last().is_some_and(|last| last == "$expr") {
            return Err(format!(
                "`{}` cannot hold ${{{name}}}; put it under [secrets] or [vars], and read `vars.…`",
                at()
            ));
        } else {
            let value = crate::env_file::variable(name);
            let filling = value.as_deref().unwrap_or_default();
            expanded += &match is_template {
                true if expanded.is_empty() => Template::escape(filling),
                true => filling.replace("${", "$${"),
                false => filling.to_owned(),
            };
            taken.push(Taken { key: key.to_vec(), name: name.to_owned(), value });
        }
    }
    Ok(expanded + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(key: &str, text: &str) -> (Result<Value, String>, Vec<Taken>) {
        let (key, mut taken) = (Vec::from_iter(key.split('.').map(String::from)), Vec::new());
        (expand(&text.into(), &key, &mut taken), taken)
    }

    #[test]
    fn an_unset_variable_is_named_with_its_key() {
        let (value, taken) = expanded("services.desk.base_url", "${NO_SUCH_DESK_URL}/api");
        assert_eq!(value.unwrap(), "/api");
        let message = "`services.desk.base_url` needs the environment variable NO_SUCH_DESK_URL; set it";
        assert_eq!(unset_among(taken.iter()).unwrap(), message);
    }

    #[test]
    fn a_reference_stays_only_where_a_request_reads_it() {
        assert_eq!(expanded("skills.open.body", "${inputs.id} $${x}").0.unwrap(), "${inputs.id} $${x}");
        assert_eq!(expanded("vars.note", "$${x}").0.unwrap(), "${x}");
        assert!(expanded("services.desk.base_url", "${vars.url}").0.unwrap_err().contains("cannot read `vars.url`"));
    }
}
