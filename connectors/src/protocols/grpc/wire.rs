//! gRPC's bytes: messages with a length before them, and the status in the trailers.

use http::HeaderMap;
use percent_encoding::percent_decode;
use prost_reflect::prost::Message as _;
use prost_reflect::prost::bytes::{Buf, Bytes, BytesMut};
use prost_reflect::{DynamicMessage, MessageDescriptor, SerializeOptions};
use serde_json::{Value, json};
use skillflow_registry::NAMED_STATUSES;

use crate::protocols::stream::{End, ErrorStatus, MAX_BYTES, over_the_limit};

/// One byte that says whether the message is compressed, and four for its length.
const PREFIX: usize = 5;
const UNKNOWN: usize = 2;
pub(super) const DEADLINE_EXCEEDED: usize = 4;

pub(super) fn encode(kind: &MessageDescriptor, message: &Value) -> Result<Bytes, String> {
    let mut track = serde_path_to_error::Track::new();
    let message =
        DynamicMessage::deserialize(kind.clone(), serde_path_to_error::Deserializer::new(message, &mut track));
    let unfit = |error| match track.path().to_string().as_str() {
        "." | "?" => format!("this is no {}: {error}", kind.name()),
        field => format!("`{field}` does not fit a {}: {error}", kind.name()),
    };
    let bytes = message.map_err(unfit)?.encode_to_vec();
    Ok([&[0][..], &(bytes.len() as u32).to_be_bytes(), &bytes].concat().into())
}

/// Takes the first message off `received`, if all of it has arrived.
pub(super) fn next_message(kind: &MessageDescriptor, received: &mut BytesMut) -> Result<Option<Value>, End> {
    let Some([is_compressed, length @ ..]) = received.first_chunk::<PREFIX>().copied() else { return Ok(None) };
    let length = u32::from_be_bytes(length) as usize;
    if is_compressed != 0 {
        return Err(End::Broken("the server compressed a message although it was not asked to".into()));
    } else if length > MAX_BYTES {
        return Err(over_the_limit());
    } else if received.len() < PREFIX + length {
        return Ok(None);
    }
    received.advance(PREFIX);
    let unreadable = |cause: String| End::Broken(format!("a response cannot be read as a {}: {cause}", kind.name()));
    let message = DynamicMessage::decode(kind.clone(), received.split_to(length))
        .map_err(|error| unreadable(error.to_string()))?;
    // Without the default values, a test could not check that a count is 0.
    let options = SerializeOptions::new().skip_default_fields(false);
    // By way of text, a `float` of 0.1 stays 0.1. Widened to 64 bits, it would be 0.10000000149011612.
    let mut text = serde_json::Serializer::new(Vec::new());
    let value =
        message.serialize_with_options(&mut text, &options).and_then(|()| serde_json::from_slice(&text.into_inner()));
    value.map(Some).map_err(|error| unreadable(error.to_string()))
}

/// How the call ended, if these headers or trailers say so.
pub(super) fn outcome(metadata: &HeaderMap) -> Option<Result<(), End>> {
    let code = metadata.get("grpc-status")?.to_str().ok().and_then(|code| code.parse().ok()).unwrap_or(UNKNOWN);
    let message = metadata.get("grpc-message").map(|text| percent_decode(text.as_bytes()).decode_utf8_lossy());
    Some(if code == 0 { Ok(()) } else { Err(End::Refused(refusal(code, &message.unwrap_or_default()))) })
}

pub(super) fn refusal(code: usize, message: &str) -> ErrorStatus {
    let (name, status) = *NAMED_STATUSES.get(code).unwrap_or(&NAMED_STATUSES[UNKNOWN]);
    ErrorStatus { name, status, body: json!({"code": name, "message": message}) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocols::grpc::Descriptors;

    #[test]
    fn a_message_survives_the_wire_with_exact_integers_and_its_defaults() {
        let pool = Descriptors::of_text(
            r#"syntax = "proto3"; message M { uint64 big_id = 1; int64 low = 2; int32 n = 3; float f = 4; }"#,
        )
        .0;
        let kind = pool.get_message_by_name("M").unwrap();
        let bytes = encode(&kind, &json!({"big_id": u64::MAX, "low": "-9007199254740993", "f": 0.1})).unwrap();
        let mut received = BytesMut::from(&bytes[..bytes.len() - 1]);
        assert_eq!(next_message(&kind, &mut received).unwrap(), None);
        received.extend_from_slice(&bytes[bytes.len() - 1..]);
        let expected = json!({"bigId": "18446744073709551615", "low": "-9007199254740993", "n": 0, "f": 0.1});
        assert_eq!(next_message(&kind, &mut received).unwrap(), Some(expected));
        assert!(encode(&kind, &json!({"bigid": 1})).unwrap_err().contains("bigid"));
    }
}
