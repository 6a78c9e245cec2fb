//! Secrets that are known by the name beside them.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use heck::ToSnakeCase;
use percent_encoding::percent_decode_str;
use regex::Regex;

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
        r"<([A-Za-z0-9_:-]+)>([^<>]+)</",
        r"((?i-u:authorization)):\s*[A-Za-z]+ ([!#-~]+)",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// Whether a field or header of this name holds a password, a token or the like.
pub fn is_secret_name(name: &str) -> bool {
    // Every field of every request is asked about, and few come near.
    static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let hints = ["pass", "pwd", "token", "secret", "key", "authorization", "cookie", "jwt", "credential"];
        AhoCorasick::builder().ascii_case_insensitive(true).build(hints).expect("a few short patterns")
    });
    if name.is_ascii() && !HINTS.is_match(name) {
        return false;
    }
    let name = name.to_snake_case();
    let words: Vec<_> = name.split('_').collect();
    let password = |word: &&str| word.contains("password") || matches!(*word, "passwd" | "pwd" | "passphrase");
    words.iter().any(password)
        || ["密码", "口令", "令牌", "token", "secret", "apikey"].iter().any(|ending| name.ends_with(ending))
        || matches!(
            words[..],
            [.., "authorization" | "cookie" | "jwt" | "credential" | "credentials" | "tokens" | "secrets"]
                | [.., "api" | "secret" | "private" | "access" | "auth", "key"]
                | [.., "token" | "secret", "value" | "string"]
        )
}

/// Each name in `text` that has a value, and where the value is.
pub(super) fn named_values(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    let found = text.contains(['=', ':', '<']).then(|| NAMED_VALUE.captures_iter(text));
    found.into_iter().flatten().filter_map(|found| {
        let mut groups = found.iter().skip(1).flatten();
        Some((percent_decode_str(groups.next()?.as_str()).decode_utf8_lossy().into_owned(), groups.next()?.range()))
    })
}
