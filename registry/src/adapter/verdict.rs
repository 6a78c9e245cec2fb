//! What an envelope says of the call, beside its content.

use heck::ToSnakeCase;
use serde_json::{Map, Value};

use crate::plain;

const CODES: &str = "code status state rc ret errno errcode retcode err_code ret_code error_code status_code result_code \
    return_code resp_code response_code";

fn is_a_code(name: &str) -> bool {
    let name = name.to_snake_case();
    CODES.split_whitespace().any(|own| own == name)
}

pub(super) fn is_success(name: &str, value: &Value) -> bool {
    let said = plain(value).to_lowercase();
    is_a_code(name)
        && (said.bytes().all(|digit| digit == b'0')
            || said.parse().is_ok_and(|status: u16| (200..300).contains(&status))
            || ["ok", "success", "succeeded", "successful", "true", "null"].contains(&said.as_str()))
}

/// The codes that may as well mean a failure.
pub(super) fn unclear(envelope: &Value) -> Map<String, Value> {
    let members = envelope.as_object().into_iter().flatten();
    let codes = members.filter(|(name, value)| is_a_code(name) && !value.is_object() && !is_success(name, value));
    codes.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(super) fn reports_failure(envelope: &Value) -> bool {
    envelope.as_object().into_iter().flatten().any(|(name, value)| match name.to_snake_case().as_str() {
        "success" | "ok" | "is_success" | "succeeded" => ["false", "0"].contains(&plain(value).as_str()),
        "error" | "errors" | "err" | "exception" => {
            !["null", "false", "0", "", "[]", "{}"].contains(&plain(value).as_str())
        }
        _ => {
            is_a_code(name)
                && ["error", "fail", "failed", "failure", "false"].contains(&plain(value).to_lowercase().as_str())
        }
    })
}
