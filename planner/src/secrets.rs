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
    pub fn new(sentence: &str, vocabulary: &Vocabulary, variables: &Variables, masker: &Masker) -> Self {
        let tokens = vocabulary.tokenizer.tokens(sentence);
        let spotter = Spotter { sentence, tokens: &tokens, vocabulary, masker };
        let typed = (0..tokens.len()).filter(|&at| spotter.is_named_secret(at)).map(|at| &tokens[at]);
        let mut found: Vec<(Range<usize>, String)> =
            masker.find(sentence).into_iter().map(|span| (span.clone(), sentence[span].to_owned())).collect();
        found.extend(typed.map(|token| match token.role {
            Role::Literal if token.key != token.text => (token.span.clone(), token.key.clone()),
            // A bare password may hold what is punctuation elsewhere.
            _ => {
                let rest = &sentence[token.span.start..];
                let word = rest.split(|letter: char| !letter.is_ascii_graphic()).next().unwrap_or_default();
                let ends_it = |at: &usize| {
                    !word[at + 1..].split([',', ';']).next().is_some_and(|more| more.contains(char::is_numeric))
                };
                let word =
                    &word[..word.match_indices([',', ';']).map(|(at, _)| at).find(ends_it).unwrap_or(word.len())];
                let word = Some(word.trim_end_matches('.'))
                    .filter(|word| word.len() >= token.text.len())
                    .unwrap_or(&token.text);
                (token.span.start..token.span.start + word.len(), word.to_owned())
            }
        }));
        found.extend(spotter.after_slashes().map(|span| (span.clone(), sentence[span].to_owned())));
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));

        let (mut redacted, mut copied) = (Self { sentence: String::new(), secrets: Vec::new() }, 0);
        let configured = variables.resolved();
        for (span, secret) in found {
            if span.start >= copied {
                let placeholder = format!("SECRET{}X", redacted.secrets.len() + 1);
                let variable = configured.iter().find(|(name, value)| variables.is_secret(name) && **value == secret);
                let value = variable.map_or_else(|| Template::escape(&secret), |(name, _)| format!("$vars.{name}"));
                // Apart from a slash before it, so that the pair is not taken for one value.
                let gap = if sentence[..span.start].ends_with('/') { " " } else { "" };
                redacted.sentence.extend([&sentence[copied..span.start], gap, &placeholder]);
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

/// Finds the secrets that are known only by the words around them.
struct Spotter<'s> {
    sentence: &'s str,
    tokens: &'s [Token],
    vocabulary: &'s Vocabulary<'s>,
    masker: &'s Masker,
}

impl Spotter<'_> {
    /// "Password X", "password is X", and "X as the password".
    fn is_named_secret(&self, at: usize) -> bool {
        let is_word = |at: &usize| !matches!(self.tokens[*at].role, Role::Compare(_));
        let next = |from: usize| (from + 1..self.tokens.len()).find(is_word);
        let name_behind = next(at).filter(|&name| self.tokens[name].after_as);
        (0..at).rfind(is_word).into_iter().chain(name_behind).any(|name| self.is_secret_name(name)) && self.is_value(at)
    }

    fn is_secret_name(&self, at: usize) -> bool {
        let name = &self.tokens[at];
        let mut inputs = self.vocabulary.skills.iter().flat_map(|skill| &skill.inputs);
        // A Chinese name is two tokens.
        let pair = &self.sentence[self.tokens[at.saturating_sub(1)].span.start..name.span.end];
        self.masker.is_secret_field(&name.text)
            || (!name.text.is_ascii() && is_secret_name(pair))
            || inputs.any(|input| input.field.is_secret() && input.field.name.eq_ignore_ascii_case(&name.text))
    }

    fn is_value(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        match token.role {
            Role::Literal => !token.text.starts_with("$vars."),
            Role::Word => {
                token.text.starts_with(|first: char| first.is_ascii_alphabetic()) && !self.vocabulary.knows(token)
            }
            role => role == Role::Number,
        }
    }

    /// "Log in with name/password".
    fn after_slashes(&self) -> impl Iterator<Item = Range<usize>> {
        let logins = self
            .tokens
            .split(|token| token.role.is_joint())
            .filter(|clause| clause.iter().any(|token| token.key == "login"));
        logins.filter_map(|clause| {
            let (start, end) = (clause.first()?.span.start, clause.last()?.span.end);
            let rest = self.sentence[start..end].split_once('/')?.1.trim_start();
            let secret = rest.split(|letter: char| !letter.is_ascii_graphic()).next()?;
            let is_a_word = self.vocabulary.tokenizer.tokens(secret).iter().all(|token| self.vocabulary.knows(token));
            (!is_a_word).then(|| end - rest.len()..end - rest.len() + secret.len())
        })
    }
}
