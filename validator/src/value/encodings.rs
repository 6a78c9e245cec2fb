//! Hashes and encodings for expressions: what a signature is made of. Each takes text, as UTF-8, or bytes.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use cel::{Context, ExecutionError, ResolveResult, Value as Cel};
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

type Unary = fn(&[u8]) -> Option<Cel>;
type Keyed = fn(&[u8], &[u8]) -> Cel;

const UNARY: [(&str, Unary); 10] = [
    ("hex", |data| Some(hex::encode(data).into())),
    ("base64", |data| Some(BASE64_STANDARD.encode(data).into())),
    ("base64url", |data| Some(BASE64_URL_SAFE_NO_PAD.encode(data).into())),
    ("from_base64", from_base64),
    ("url_encode", |data| Some(skillflow_registry::percent_encode(str::from_utf8(data).ok()?).into())),
    ("url_decode", |data| Some(percent_encoding::percent_decode(data).decode_utf8().ok()?.into_owned().into())),
    ("md5", digest::<Md5>),
    ("sha1", digest::<Sha1>),
    ("sha256", digest::<Sha256>),
    ("sha512", digest::<Sha512>),
];
const KEYED: [(&str, Keyed); 3] =
    [("hmac_sha1", hmac::<Sha1>), ("hmac_sha256", hmac::<Sha256>), ("hmac_sha512", hmac::<Sha512>)];

/// Encoding grows a value, so nesting needs a bound.
const MAX_BYTES: usize = 64 << 20;

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    UNARY.into_iter().map(|(name, _)| name).chain(KEYED.map(|(name, _)| name))
}

pub(super) fn add_to(context: &mut Context) {
    for (name, apply) in UNARY {
        let function = move |data: Cel| -> ResolveResult { bytes(&data).and_then(apply).ok_or_else(|| refusal(name)) };
        context.add_function(name, function).expect("a name that CEL does not use");
    }
    for (name, apply) in KEYED {
        let function = move |key: Cel, data: Cel| -> ResolveResult {
            bytes(&key).zip(bytes(&data)).map(|(key, data)| apply(key, data)).ok_or_else(|| refusal(name))
        };
        context.add_function(name, function).expect("a name that CEL does not use");
    }
}

fn refusal(function: &str) -> ExecutionError {
    ExecutionError::function_error(function, "")
}

fn bytes(value: &Cel) -> Option<&[u8]> {
    let bytes = match value {
        Cel::String(text) => text.as_bytes(),
        Cel::Bytes(bytes) => bytes,
        _ => return None,
    };
    (bytes.len() <= MAX_BYTES).then_some(bytes)
}

/// Services often wrap it in lines.
fn from_base64(text: &[u8]) -> Option<Cel> {
    let joined: Vec<_> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    Some(Cel::Bytes(Arc::new(BASE64_STANDARD.decode(joined).ok()?)))
}

fn digest<D: Digest>(data: &[u8]) -> Option<Cel> {
    Some(Cel::Bytes(Arc::new(D::digest(data).to_vec())))
}

fn hmac<D: EagerHash>(key: &[u8], data: &[u8]) -> Cel {
    let mac = Hmac::<D>::new_from_slice(key).expect("HMAC takes a key of any length");
    Cel::Bytes(Arc::new(mac.chain_update(data).finalize().into_bytes().to_vec()))
}
