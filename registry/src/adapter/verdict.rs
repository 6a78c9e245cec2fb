//! What an envelope says of the call, beside its content.

use heck::ToSnakeCase;
use serde_json::{Map, Value};

use crate::plain;

const CODES: &str = "code status state rc ret errno errcode retcode err_code ret_code error_code status_code result_code \
    return_code resp_code response_code outcome verdict";
/// Flags that say nothing of how the call went.
const PAGING: &str = "more next previous prev first last empty sorted paged truncated incomplete livemode";
const FAULTS: [&str; 10] =
    ["fail", "rolled", "rollback", "declined", "rejected", "denied", "aborted", "失败", "错误", "异常"];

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

/// The codes, flags and warnings that may as well mean a failure.
pub(super) fn unclear(envelope: &Value) -> Map<String, Value> {
    let is_unclear = |(name, value): &(&String, &Value)| match (name.to_snake_case().as_str(), value) {
        (_, Value::Object(_)) => false,
        ("success" | "ok" | "is_success" | "succeeded" | "error", Value::Bool(_)) => false,
        ("warning" | "warnings", _) => !is_nothing(value),
        _ if is_a_code(name) => !is_success(name, value),
        (name, Value::Bool(_)) => !name.split('_').any(|word| PAGING.split(' ').any(|own| own == word)),
        (_, Value::String(text)) => FAULTS.iter().any(|fault| text.to_lowercase().contains(fault)),
        _ => false,
    };
    let members = envelope.as_object().into_iter().flatten();
    members.filter(is_unclear).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn is_nothing(value: &Value) -> bool {
    ["null", "false", "0", "", "[]", "{}"].contains(&plain(value).as_str())
}

pub(super) fn reports_failure(envelope: &Value) -> bool {
    envelope.as_object().into_iter().flatten().any(|(name, value)| match name.to_snake_case().as_str() {
        "success" | "ok" | "is_success" | "succeeded" => ["false", "0"].contains(&plain(value).as_str()),
        "error" | "errors" | "err" | "exception" => !is_nothing(value),
        _ => {
            is_a_code(name)
                && ["error", "fail", "failed", "failure", "false"].contains(&plain(value).to_lowercase().as_str())
        }
    })
}
