//! How a service says that credentials will expire, or have expired.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use crate::{Response, foreign};

/// The `expires_in` of a login's response. Some services give the number as text.
pub fn stated_lifetime(reply: &Value) -> Option<Duration> {
    let stated = reply.get("expires_in").or_else(|| reply.get("expiresIn"))?;
    Duration::try_from_secs_f64(stated.as_f64().or_else(|| stated.as_str()?.parse().ok())?).ok()
}

/// Whether a refusal may mean only that the credentials are too old. 419 and 440 are what some frameworks send for that, and
/// others answer 403 to a caller whom they no longer know.
pub(crate) fn says_expired(response: &Response) -> bool {
    matches!(response.status, 401 | 419 | 440) || response.status == 403 && says_caller_is_unknown(&response.text())
}

/// Whether the body of a refusal says that the caller is not logged in, or no longer is.
pub fn says_caller_is_unknown(body: &str) -> bool {
    static UNKNOWN_CALLER: LazyLock<Regex> = LazyLock::new(|| {
        let (credential, ended) =
            ("(token|session|jwt|signature|login|credentials?)", "(expired|timed out|timeout|invalid|revoked)");
        let others =
            "not authenticated|unauthenticated|not (logged|signed) in|login required|credentials were not provided";
        let chinese = "(登录|会话|令牌).{0,4}(过期|失效|超时|无效)|未登录";
        Regex::new(&format!("(?i){credential}.{{0,20}}{ended}|{ended}.{{0,10}}{credential}|{others}|{chinese}"))
            .expect("a valid pattern")
    });
    // JSON may have its Chinese text in escapes.
    UNKNOWN_CALLER.is_match(&body.parse().map_or_else(|_| body.to_owned(), |json: Value| json.to_string()))
}

/// Whether the response is a sign-in form. A page that only has a password field, such as the account's settings, is not one.
pub(crate) fn is_a_sign_in_form(response: &Response) -> bool {
    static ACTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i)<form[^>]*\baction=["']([^"'?]*)"#).expect("a valid pattern"));
    let Some(page) = response.header("content-type").filter(|own| own.contains("html")).map(|_| response.decoded().0)
    else {
        return false;
    };
    foreign::asks_for_a_password(&page) && ACTION.captures_iter(&page).any(|form| foreign::is_sign_in(&form[1]))
}
