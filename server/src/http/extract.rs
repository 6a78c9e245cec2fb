//! The parts of a request, refused in the API's own form.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;

use crate::conversation::Actor;
use crate::error::{ChatError, Code, Result};
use crate::limits;

pub(super) struct Body<T>(pub T);
pub(super) struct Asked<T>(pub T);

pub(super) fn too_large(limit: usize) -> ChatError {
    Code::TooLarge.because(format!("a request's body is at most {} MiB", limit >> 20))
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ChatError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let refuse = |rejection: JsonRejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(limits::BODY_BYTES),
            _ => Code::BadRequest.because(rejection.body_text()),
        };
        Json::from_request(request, state).await.map(|Json(body)| Self(body)).map_err(refuse)
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = ChatError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(query)| Self(query))
            .map_err(|error| Code::BadRequest.because(error.body_text()))
    }
}

/// A label for the record, which proves nothing.
impl<S: Send + Sync> FromRequestParts<S> for Actor {
    type Rejection = ChatError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let given = parts.headers.get("skillflow-user").filter(|name| !name.is_empty());
        let name = given.map_or("tester".into(), |name| percent_decode(name.as_bytes()).decode_utf8_lossy());
        if name.chars().count() > limits::NAME_CHARS {
            return Err(
                Code::BadRequest.because(format!("`Skillflow-User` has at most {} characters", limits::NAME_CHARS))
            );
        }
        Ok(Self { name: name.into_owned(), is_person: true })
    }
}
