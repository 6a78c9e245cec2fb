//! Headers that are worked out from the finished request, such as a signature.

use std::time::{SystemTime, UNIX_EPOCH};

use http::{HeaderName, HeaderValue};
use serde_json::{Map, Value, json};

use crate::{Error, ErrorKind, Formula, Request, Result, Spellings};

/// The fields of `request` in a header's formula.
pub const REQUEST_FIELDS: [&str; 9] =
    ["method", "url", "path", "query", "body", "headers", "timestamp", "timestamp_ms", "nonce"];

/// All see one time and one nonce, and each sees the headers before it.
pub(crate) fn add_headers(
    request: &mut Request,
    formulas: &[&(HeaderName, Formula)],
    mut scope: Map<String, Value>,
    spellings: &Spellings,
) -> Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let described = json!({
        "method": request.method.as_str(),
        "url": request.url.as_str(),
        "path": request.url.path(),
        "query": request.url.query().unwrap_or_default(),
        "body": std::str::from_utf8(&request.body).ok(),
        "timestamp": now.as_secs().to_string(),
        "timestamp_ms": now.as_millis().to_string(),
        "nonce": format!("{:032x}", fastrand::u128(..)),
    });
    scope.insert("request".into(), described);
    for (name, formula) in formulas {
        scope["request"]["headers"] = json!(crate::exchange::header_texts(&request.headers));
        let failed = |cause| Error::new(ErrorKind::Misconfigured, format!("the header `{name}` has no value: {cause}"));
        let text = match formula(&scope, spellings).map_err(failed)? {
            // It is an optional input that the step leaves out.
            Value::Null => continue,
            value => spellings.plain(&value),
        };
        let forbidden =
            |_| Error::msg(format!("the header `{name}` holds a line break or another forbidden character"));
        request.headers.insert(name, HeaderValue::try_from(text).map_err(forbidden)?);
    }
    Ok(())
}
