//! Keeps secrets out of what the readers see. Each gives way to a placeholder, and comes back only as an input.

use std::ops::Range;

use serde_json::Value;
use skillflow_registry::{MASK, Masker, is_secret_name};
use skillflow_validator::{Template, Variables};

use crate::text::{Role, Token};
use crate::vocabulary::Vocabulary;

pub(crate) struct Redacted {
    pub sentence: String,
    /// Each placeholder, and what a plan writes for it.
    secrets: Vec<(String, Value)>,
}

impl Redacted {
    pub fn new(sentence: &str, vocabulary: &Vocabulary, variables: &Variables) -> Self {
        let masker = variables.masker();
        let tokens = vocabulary.tokenizer.tokens(sentence);
        let typed = tokens.iter().filter(|token| follows_secret_name(token, &tokens, sentence, vocabulary, &masker));
        let mut found: Vec<(Range<usize>, String)> =
            masker.find(sentence).into_iter().map(|span| (span.clone(), sentence[span].to_owned())).collect();
        found.extend(typed.map(|token| match token.role {
            Role::Literal => (token.span.clone(), token.key.clone()),
            // A bare password may hold what is punctuation elsewhere.
            _ => {
                let rest = &sentence[token.span.start..];
                let word = rest
                    .split(|letter: char| !letter.is_ascii_graphic() || ",;".contains(letter))
                    .next()
                    .unwrap_or_default();
                let word = Some(word.trim_end_matches('.'))
                    .filter(|word| word.len() >= token.text.len())
                    .unwrap_or(&token.text);
                (token.span.start..token.span.start + word.len(), word.to_owned())
            }
        }));
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));

        let (mut redacted, mut copied) = (Self { sentence: String::new(), secrets: Vec::new() }, 0);
        let configured = variables.resolved();
        for (span, secret) in found {
            if span.start >= copied {
                let placeholder = format!("SECRET{}X", redacted.secrets.len() + 1);
                let variable = configured.iter().find(|(name, value)| variables.is_secret(name) && **value == secret);
                let value = variable.map_or_else(|| Template::escape(&secret), |(name, _)| format!("$vars.{name}"));
                redacted.sentence.extend([&sentence[copied..span.start], &placeholder]);
                redacted.secrets.push((placeholder, value.into()));
            }
            copied = copied.max(span.end);
        }
        redacted.sentence += &sentence[copied..];
        redacted
    }

    pub fn restore(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                for (placeholder, secret) in &self.secrets {
                    let secret = secret.as_str().unwrap_or_default();
                    let inside_text =
                        secret.strip_prefix("$vars.").map_or(secret.to_owned(), |name| format!("${{vars.{name}}}"));
                    *text =
                        if text == placeholder { secret.to_owned() } else { text.replace(placeholder, &inside_text) };
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.restore(field)),
            _ => {}
        }
    }

    /// For text that people read.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, (placeholder, _)| text.replace(placeholder, MASK))
    }
}

fn follows_secret_name(
    token: &Token,
    tokens: &[Token],
    sentence: &str,
    vocabulary: &Vocabulary,
    masker: &Masker,
) -> bool {
    let mut earlier = tokens.iter().rev().filter(|other| other.span.end <= token.span.start);
    let Some(name) = earlier.find(|other| !matches!(other.role, Role::Compare(_))) else { return false };
    let is_declared = || {
        let mut inputs = vocabulary.skills.iter().flat_map(|skill| &skill.inputs);
        inputs.any(|input| input.field.is_secret() && input.field.name.eq_ignore_ascii_case(&name.text))
    };
    let chinese_name =
        &sentence[sentence.floor_char_boundary(name.span.end.saturating_sub("密码".len()))..name.span.end];
    let is_value = || match token.role {
        Role::Literal => !token.text.starts_with("$vars."),
        Role::Word => token.text.starts_with(|first: char| first.is_ascii_alphabetic()) && !vocabulary.knows(token),
        role => role == Role::Number,
    };
    (masker.is_secret_field(&name.text) || (!name.text.is_ascii() && is_secret_name(chinese_name)) || is_declared())
        && is_value()
}
