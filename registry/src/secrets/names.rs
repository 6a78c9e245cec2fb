//! Secrets that are known by the name beside them, or by their form.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use heck::ToSnakeCase;
use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::is_in;

/// Each form has two groups: the name, then the value.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // A comparison in an expression or a filter.
        r#"([A-Za-z0-9_]+)\s*[!=]=\s*["']([^"'\n]+)"#,
        // A query or a form.
        r#"([A-Za-z0-9_.%\[\]-]+)=([^=&?\s"';,，。；、][^&?\s"';,，。；、]*)"#,
        // JSON, well-formed or not.
        r#"["']([^"'\n]{1,64})["']\s*:\s*"((?:[^"\\\n]|\\.)+)"#,
        r#"["']([^"'\n]{1,64})["']\s*:\s*'([^'\n]+)"#,
        r#"["']([^"'\n]{1,64})["']\s*:\s*([^\s"'{\[,}\]]*[0-9A-Z][^\s"',}\]]*)"#,
        // An argument in GraphQL, or a field in JavaScript.
        r#"([A-Za-z0-9_]+)\s*:\s*"((?:[^"\\\n]|\\.)+)""#,
        r"<([A-Za-z0-9_:-]+)(?:\s[^<>]*)?>([^<>]+)</",
        r"((?i-u:authorization)):\s*[A-Za-z]+ ([!#-~]+)",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// A name with one of these endings is a secret's name, even if the ending is only a part of its last word.
const ENDINGS: &str = "密码 口令 令牌 密钥 验证码 卡号 token secret apikey sessionid sessid";
const LAST_WORDS: &str = "authorization cookie cookies jwt credential credentials tokens secrets apikeys bearer otp totp \
    cvv cvv2 cvc cvc2 csrf xsrf cardnumber";
/// The last two words of a secret's name: any of the first list, and then any of the second.
const PAIRS: [(&str, &str); 5] = [
    ("api secret private access auth signing encryption master session subscription license", "key keys"),
    ("session", "id ids"),
    (
        "otp totp mfa 2fa sms verify verification time auth authorization security recovery backup reset pin",
        "code codes",
    ),
    ("card", "number no num pin"),
    ("user db new old", "pass pin"),
];

/// How many names each thread remembers its answer for.
const NAMES_REMEMBERED: usize = 256;

/// A quick test that rules most texts out. If it gives false, no part of `text` is a secret's name.
pub(super) fn may_hold_a_secret_name(text: &str) -> bool {
    static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let hints =
            "pass pw token secret key auth cookie jwt credential sess bearer otp code cvv cvc card pin csrf xsrf";
        AhoCorasick::builder().ascii_case_insensitive(true).build(hints.split(' ')).expect("a few short patterns")
    });
    !text.is_ascii() || HINTS.is_match(text)
}

/// Whether a field or header of this name holds a credential, a one-time code or card data.
pub fn is_secret_name(name: &str) -> bool {
    thread_local!(static ANSWERS: RefCell<BTreeMap<String, bool>> = const { RefCell::new(BTreeMap::new()) });
    may_hold_a_secret_name(name)
        && ANSWERS.with_borrow_mut(|answers| {
            answers.get(name).copied().unwrap_or_else(|| {
                let answer = has_the_words_of_a_secret(name);
                if answers.len() < NAMES_REMEMBERED && name.len() < 100 {
                    answers.insert(name.to_owned(), answer);
                }
                answer
            })
        })
}

fn has_the_words_of_a_secret(name: &str) -> bool {
    let name = name.to_snake_case();
    let words: Vec<_> = name.split('_').collect();
    let is_a_count = matches!(
        words[..],
        ["max" | "total" | "prompt" | "completion" | "input" | "output", "tokens"] | [.., "length"]
    );
    if is_a_count {
        return false;
    }
    let password =
        |word: &&str| word.contains("password") || matches!(*word, "passwd" | "pwd" | "pw" | "passphrase" | "passcode");
    words.iter().any(password)
        || ENDINGS.split_whitespace().any(|ending| name.ends_with(ending))
        || words.last().is_some_and(|last| is_in(LAST_WORDS, last))
        || matches!(
            words[..],
            ["pass" | "pin"] | [.., "token" | "secret", "value" | "string"] | [.., "code", "verifier"]
        )
        || matches!(words[..], [.., kind, last] if PAIRS.iter().any(|(kinds, lasts)| is_in(lasts, last) && is_in(kinds, kind)))
}

/// Each name in `text` that has a value, and where the value is.
pub(super) fn named_values(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    NAMED_VALUE.captures_iter(text).filter_map(|found| {
        let mut groups = found.iter().skip(1).flatten();
        Some((percent_decode_str(groups.next()?.as_str()).decode_utf8_lossy().into_owned(), groups.next()?.range()))
    })
}

/// The places of any password in a URL, JSON Web Token or private key in `text`.
pub(super) fn known_by_form(text: &str) -> impl Iterator<Item = Range<usize>> {
    static FORMS: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r#"://[^/\s:@"]*:([^/\s@"]+)@"#,
            r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+)",
            r"PRIVATE KEY-----([^-]{32,})",
        ];
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    let is_likely = text.contains('@') && text.contains("://")
        || text.len() > 16 && (text.contains(".eyJ") || text.contains("PRIVATE KEY"));
    let found = is_likely.then(|| FORMS.captures_iter(text)).into_iter().flatten();
    found.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

/// Whether an input of a login is named like a user or a tenant.
pub fn says_who_logs_in(name: &str) -> bool {
    let words =
        ["user", "login", "mail", "name", "account", "identi", "phone", "tenant", "org", "domain", "realm", "url"];
    words.iter().any(|word| name.to_lowercase().contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_names_are_secrets_and_their_neighbours_are_not() {
        let secrets = "session_id JSESSIONID bearer api_keys X-Api-Key otp smsCode one_time_code recovery_codes cvv cardNumber pin 短信验证码";
        assert_eq!(Vec::from_iter(secrets.split(' ').filter(|name| !is_secret_name(name))), [""; 0]);
        let others = "code status_code coupon_code key sort_key idempotency_key session card_type pin_order passed token_type author max_tokens";
        assert_eq!(Vec::from_iter(others.split(' ').filter(|name| is_secret_name(name))), [""; 0]);
    }
}
