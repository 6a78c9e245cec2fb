//! A field that seems to be absent, and that the response has after all.

use serde_json::{Value, json};
use skillflow_registry::{folded, is_a_slip};
use skillflow_validator::{Of, Path};

use super::Doubt;
use crate::allowance::is_cut;
use crate::step_result::{Source, is_matched};

/// The fields in which an envelope holds the thing that a response is about.
const CONTENT: [&str; 3] = ["data", "result", "payload"];

/// `is_declared` says that the skill's schema has the name, so that it can be no slip.
pub(super) fn there_after_all(path: &Path, of: Of, root: &Value, sources: &[Source], is_declared: bool) -> Doubt {
    let in_reply = |source: &Source| match of {
        Of::Headers if path.first_name() == Some("set-cookie") && source.answer.has_set_a_cookie() => {
            Some("an earlier response of this step, such as a redirect, set a cookie".into())
        }
        Of::Headers => {
            let headers = json!(source.answer.last_reply()?.headers);
            is_matched(path, &headers)
                .then(|| "the header is there in the response, before an adapter renames it".into())
        }
        _ if source.is_about_bytes() => Some("the response is not text, so it could have no such field".into()),
        _ => source.bodies_as_they_came(path).into_iter().find_map(|body| match body {
            _ if is_cut(body) => Some("the response was too large to keep, so its fields cannot be checked".into()),
            _ if is_matched(path, body) => {
                Some("the value is there in the response, though an adapter or the skill's type drops it".into())
            }
            _ => under_a_near_name(path, body, is_declared),
        }),
    };
    under_a_near_name(path, root, is_declared).or_else(|| sources.first().and_then(in_reply))
}

pub(super) fn under_a_near_name(path: &Path, root: &Value, is_declared: bool) -> Doubt {
    let (name, holders) = path.last_name(root)?;
    let mut fields = holders.iter().filter_map(|holder| holder.as_object()).flatten().filter(|(own, _)| *own != name);
    let wanted = folded(name);
    fields.find_map(|(own, value)| {
        // `_id` beside `id`, and an old `X-` header beside its standard one, are fields of their own.
        let is_its_own = ["_", "x-"].iter().any(|prefix| name.strip_prefix(prefix) == Some(own));
        let is_near =
            !wanted.is_empty() && !is_its_own && (folded(own) == wanted || !is_declared && is_a_slip(name, own));
        let is_inside = !is_declared && CONTENT.contains(&own.as_str()) && value.get(name).is_some();
        let near = if is_inside { format!("{own}.{name}") } else { own.clone() };
        (is_near || is_inside).then(|| {
            let fix = format!("check that one, or declare `{name}` among the skill's `outputs`");
            format!("there is no `{name}`, but there is `{near}`; {fix}")
        })
    })
}
