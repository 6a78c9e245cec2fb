//! What a step asks of one call, beside its inputs.

use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::{Context, Identity, Paging, Spellings};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub timeout: Duration,
    /// The fields of its output that a browser step has asserts on.
    pub asserted: Vec<String>,
    /// Whether one of those asserts rules a value out.
    pub denies: bool,
    /// Whether the step expects a redirect, which the skill's own request then does not follow.
    pub expects_redirect: bool,
    /// Whether a 403 would meet the step's `expect_error`, whatever reason it gives.
    pub expects_any_403: bool,
    /// Set when the step wants every page of its list.
    pub all_pages: Option<Paging>,
    /// How the numbers in the inputs were written.
    pub spellings: Spellings,
    /// The step's own headers, which replace those of the skill, the identity and the service.
    pub headers: Vec<(String, String)>,
    /// The headers of the step's identity, if the plan defines that identity.
    pub identity_headers: Option<Vec<(String, String)>>,
    /// The inputs that are wrong, missing or undeclared on purpose. For a field inside an input, it is the input.
    pub invalid: Vec<String>,
    /// The text to send in place of the skill's body.
    pub raw_body: Option<String>,
    /// Whether the step searches the text of its response.
    pub wants_text: bool,
}

/// The error names a header that cannot be sent.
pub fn header_map(headers: &[(String, String)]) -> Result<HeaderMap, String> {
    let parse = |(name, value): &(String, String)| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.ok_or_else(|| format!("the header `{name}` holds a line break or another forbidden character"))
    };
    headers.iter().map(parse).collect()
}

impl Context {
    /// The error names a header that cannot be sent.
    #[doc(hidden)]
    pub fn set_terms(&mut self, terms: Terms) -> Result<(), String> {
        if let Some(headers) = &terms.identity_headers {
            self.own_identity = Some(Identity { headers: header_map(headers)?, ..Identity::default() });
        }
        self.step_headers = header_map(&terms.headers)?;
        // A step that says who calls must not also arrive as the default identity, by a key or by a session's cookie.
        if self.step_headers.contains_key(AUTHORIZATION)
            && let Ok(Some(usual)) = self.identity()
        {
            let mut own = Some(usual).filter(|usual| usual.sets(&AUTHORIZATION)).cloned().unwrap_or_default();
            own.credentials = None;
            own.headers.extend(self.step_headers.get(AUTHORIZATION).map(|value| (AUTHORIZATION, value.clone())));
            self.own_identity = Some(own);
        }
        self.terms = terms;
        Ok(())
    }
}

/// Whether a header decides where a request goes or where it ends, so that no plan or input may set it.
pub fn frames_a_request(header: &str) -> bool {
    ["host", "content-length", "transfer-encoding"].iter().any(|name| header.eq_ignore_ascii_case(name))
}
