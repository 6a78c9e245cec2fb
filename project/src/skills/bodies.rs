//! A correction that gives an operation a body, or shapes the body that it has.

use serde_json::json;
use skillflow_connectors::{Body, Endpoint, Place};

use super::SkillSettings;
use super::settings::FieldSettings;
use crate::formula::uses_input;

/// Gives the operation a body if the correction needs one. It runs before the correction's inputs are added.
pub(super) fn make_room(endpoint: &mut Endpoint, settings: &SkillSettings) {
    let inputs = settings.inputs.values().filter_map(|written| FieldSettings::read(written, "").ok());
    let in_body: Vec<_> = inputs.filter(FieldSettings::needs_a_body).collect();
    let has_content = !in_body.is_empty()
        || settings.body.is_some()
        || settings.content_type.is_some() && !settings.inputs.is_empty();
    if !has_content || !endpoint.may_have_a_body() {
        return;
    }
    // An input's place follows from whether there is a body, so those that the operation has are kept where they are.
    let place = |input| match endpoint.place(&input) {
        Place::Body | Place::WholeBody if settings.body.iter().any(|body| uses_input(body, input.name)) => {
            (input.name.to_owned(), Place::Template)
        }
        own => (input.name.to_owned(), own),
    };
    for (name, place) in Vec::from_iter(endpoint.spec.inputs().into_iter().map(place)) {
        endpoint.spec.inputs["properties"][name]["x-in"] = json!(place);
    }
    let is_an_upload = in_body.iter().any(|input| input.is_a_file() && input.place != Some(Place::WholeBody));
    let media_type = match in_body.iter().any(FieldSettings::is_a_file) {
        true if is_an_upload => "multipart/form-data",
        true => "*/*",
        false => "application/json",
    };
    endpoint.body.get_or_insert(Body { media_type: media_type.into(), template: None, is_always_sent: false });
}
