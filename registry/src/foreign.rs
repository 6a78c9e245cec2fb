//! Recognises responses that come from something in front of the API, such as a proxy or a sign-in page.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::Reply;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Whether a body is a web page. JSON that is only labelled as HTML is not one.
pub fn is_web_page(content_type: &str, text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)^\s*<(!doctype html|html)"));
    text.trim_start().starts_with('<') && (content_type.to_ascii_lowercase().contains("html") || START.is_match(text))
}

pub fn asks_for_a_password(page: &str) -> bool {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)<input[^>]*\btype\s*=\s*["']?password"#));
    FIELD.is_match(page)
}

/// Whether a path is where users sign in.
pub fn is_sign_in(path: &str) -> bool {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i-u)[/_-](log[_-]?[io]n|sign[_-]?[io]n|sso|auth|authorize|sessions?/new)([/.;]|$)")
    });
    PATH.is_match(path)
}

/// Whether a path is about signing in, out or up, so that a sign-in page is a fair answer to it.
pub fn is_about_signing_in(path: &str) -> bool {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)log[_-]?(out|off)|sign[_-]?(out|up)|register|passw(or)?d|oauth|saml|oidc"));
    is_sign_in(path) || PATH.is_match(path)
}

impl Reply {
    pub fn is_a_web_page(&self) -> bool {
        let content_type = self.headers.get("content-type").map_or("", String::as_str);
        self.body.as_str().is_some_and(|text| is_web_page(content_type, text))
    }

    /// Whether it says only that no route matched, as a wrong address would for any request.
    pub fn is_for_no_route(&self) -> bool {
        // What common routers, frameworks and gateways say then.
        static NO_ROUTE: LazyLock<Regex> = LazyLock::new(|| {
            let sayings = [
                "^404 (page|route) not found",
                "^default backend - 404",
                "^no (route matched|route found for|static resource|endpoint [A-Z]+ /|handler found for)",
                "^cannot [A-Z]+ /",
                r"^(the )?route (\S+ )+(not found|could not be found)",
                "^missing authentication token$",
                "plain HTTP request was sent to HTTPS port",
            ];
            pattern(&format!("(?i){}", sayings.join("|")))
        });
        let fields = self.body.as_object().into_iter().flat_map(|fields| fields.values());
        let says_so = fields.chain([&*self.body]).filter_map(Value::as_str).any(|text| NO_ROUTE.is_match(text.trim()));
        // An API of its own may refuse a guest with "missing authentication token", but not with this header.
        let is_a_gateway = self.status == 403 && self.headers.contains_key("x-amzn-errortype");
        matches!(self.status, 404 | 405) && self.is_a_web_page()
            || says_so && (matches!(self.status, 400 | 404 | 405) || is_a_gateway)
    }
}
