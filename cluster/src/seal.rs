//! All that Temporal stores of a case is JSON, compressed and then encrypted with the team's key.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::hmac::{self, HMAC_SHA256};
use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_common::data_converters::RawValue;
use temporalio_common::protos::temporal::api::common::v1::Payload;
use zstd::zstd_safe::CParameter;

use crate::ClusterError;

pub(crate) const KEY_VARIABLE: &str = "SKILLFLOW_PAYLOAD_KEY";
/// A step's output repeats its response's body, which may be 32 MiB away.
const WINDOW_LOG: u32 = 27;

pub(crate) struct Seal {
    cipher: RandomizedNonceKey,
    signer: hmac::Key,
    to_stand_ins: Swap,
    to_secrets: Swap,
}

/// A nonce and its cipher text.
#[derive(Clone, Default)]
pub(crate) struct Sealed(pub Vec<u8>);

#[derive(Debug, PartialEq)]
pub(crate) enum Unopened {
    OtherKey,
    OtherShape,
}

struct Swap(AhoCorasick, Vec<String>);

impl Swap {
    fn new(from: &[String], to: &[String]) -> Self {
        let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(from);
        Self(search.expect("fewer than 2^31 bytes of secrets"), to.to_vec())
    }

    fn apply(&self, json: Vec<u8>) -> Vec<u8> {
        if self.1.is_empty() { json } else { self.0.replace_all_bytes(&json, &self.1) }
    }
}

impl Seal {
    pub fn from_environment(secrets: &BTreeMap<String, String>) -> Result<Self, ClusterError> {
        let (text, mut key) = (std::env::var(KEY_VARIABLE).unwrap_or_default(), [0; 32]);
        let fault = if text.is_empty() { "is not set" } else { "is not 64 hex digits" };
        hex::decode_to_slice(text.trim(), &mut key).map_err(|_| {
            ClusterError::Usage(format!(
                "{KEY_VARIABLE} {fault}. It encrypts what Temporal stores: make one with `openssl rand -hex 32`, and \
                 give it to `run` and to every worker"
            ))
        })?;
        Ok(Self::new(&key, secrets))
    }

    fn new(key: &[u8; 32], secrets: &BTreeMap<String, String>) -> Self {
        let derive = |purpose: &str| hmac::sign(&hmac::Key::new(HMAC_SHA256, key), purpose.as_bytes());
        let signer = hmac::Key::new(HMAC_SHA256, derive("sign").as_ref());
        // Keyed, so that no service can have a secret sent to it by answering with its stand-in.
        let stand_ins: Vec<_> = secrets.keys().map(|name| signature(&signer, name)).collect();
        let quoted = secrets.values().map(|secret| serde_json::json!(secret).to_string());
        let secrets: Vec<_> = quoted.map(|text| text[1..text.len() - 1].to_owned()).collect();
        Self {
            cipher: RandomizedNonceKey::new(&AES_256_GCM, derive("encrypt").as_ref()).expect("32 bytes"),
            signer,
            to_stand_ins: Swap::new(&secrets, &stand_ins),
            to_secrets: Swap::new(&stand_ins, &secrets),
        }
    }

    /// Gives a signature that is the same on every machine that has the key.
    pub fn sign(&self, value: &impl Serialize) -> String {
        signature(&self.signer, value)
    }

    /// Seals a message for a worker. Secrets are replaced by stand-ins, and the worker puts its own back, so not even someone
    /// with the key can read them in the history.
    pub fn close(&self, value: &impl Serialize) -> Sealed {
        self.encrypt(&self.to_stand_ins.apply(json(value)))
    }

    /// Seals a message for the submitter, who has no secrets to put back. `value` must already be masked.
    pub fn close_masked(&self, value: &impl Serialize) -> Sealed {
        self.encrypt(&json(value))
    }

    fn encrypt(&self, json: &[u8]) -> Sealed {
        let compress = || {
            let mut compressor = zstd::bulk::Compressor::default();
            compressor.set_parameter(CParameter::WindowLog(WINDOW_LOG))?;
            compressor.set_parameter(CParameter::EnableLongDistanceMatching(json.len() > 1 << 20))?;
            compressor.compress(json)
        };
        let mut bytes = compress().expect("valid parameters");
        let nonce = self.cipher.seal_in_place_append_tag(Aad::empty(), &mut bytes).expect("less than 64 GiB");
        Sealed([nonce.as_ref(), &bytes[..]].concat())
    }

    pub fn open<T: DeserializeOwned>(&self, Sealed(mut bytes): Sealed) -> Result<T, Unopened> {
        let (nonce, text) = bytes.split_first_chunk_mut::<NONCE_LEN>().ok_or(Unopened::OtherKey)?;
        let compressed = self.cipher.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), text);
        let json = zstd::decode_all(&*compressed.or(Err(Unopened::OtherKey))?).or(Err(Unopened::OtherShape))?;
        let json = self.to_secrets.apply(json);
        let mut reader = serde_json::Deserializer::from_slice(&json);
        // A response may nest to the limit, and here lies a few levels deeper.
        reader.disable_recursion_limit();
        T::deserialize(&mut reader).or(Err(Unopened::OtherShape))
    }
}

pub(crate) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("every key is text")
}

fn signature(signer: &hmac::Key, value: &impl Serialize) -> String {
    hex::encode(&hmac::sign(signer, &json(value)).as_ref()[..16])
}

impl From<Sealed> for RawValue {
    fn from(Sealed(data): Sealed) -> Self {
        let metadata = [("encoding".into(), "binary/encrypted".into())].into();
        Self::new(vec![Payload { metadata, data, ..Payload::default() }])
    }
}

impl From<RawValue> for Sealed {
    fn from(raw: RawValue) -> Self {
        Self(raw.payloads.into_iter().next().unwrap_or_default().data)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn seal(key: u8, password: Option<&str>) -> Seal {
        Seal::new(&[key; 32], &password.map(|text| ("password".into(), text.into())).into_iter().collect())
    }

    #[test]
    fn each_worker_reads_its_own_secret_and_the_key_alone_shows_none() {
        let sealed = seal(1, Some("first \"secret\"")).close(&json!({"note": "is first \"secret\"!"}));
        let read = |seal: Seal| seal.open::<Value>(sealed.clone());
        assert_eq!(read(seal(1, Some("the\\second"))), Ok(json!({"note": "is the\\second!"})));
        assert!(!read(seal(1, None)).unwrap().to_string().contains("first"));
        assert_eq!(read(seal(2, None)), Err(Unopened::OtherKey));
    }

    #[test]
    fn a_changed_or_empty_payload_does_not_open() {
        let seal = seal(1, None);
        let mut sealed = seal.close(&1);
        assert_eq!(seal.open::<String>(sealed.clone()), Err(Unopened::OtherShape));
        sealed.0[NONCE_LEN] ^= 1;
        assert_eq!([sealed, Sealed::default()].map(|one| seal.open::<u8>(one).is_ok()), [false; 2]);
    }

    #[test]
    fn the_deepest_response_opens_within_a_message() {
        let deep: Value = serde_json::from_str(&("[".repeat(127) + &"]".repeat(127))).unwrap();
        let message = json!({"report": {"result": {"Ok": deep}}});
        assert_eq!(seal(1, None).open(seal(1, None).close(&message)), Ok(message));
    }
}
