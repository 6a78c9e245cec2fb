//! Undoes a response's `Content-Encoding`. reqwest could do that too, but it removes the headers that asserts look at.

use std::io::{self, Read};

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

use super::size::{MAX_RESPONSE_MIB, too_large};

const MAX_CODINGS: usize = 4;

/// A name that is no compression, such as `identity`, leaves the body as it is.
pub(super) fn decoded(headers: &HeaderMap, mut body: Vec<u8>) -> Result<Vec<u8>, String> {
    let lines = headers.get_all(CONTENT_ENCODING).iter().filter_map(|line| line.to_str().ok());
    let codings: Vec<_> = lines.flat_map(|line| line.split(',')).map(|name| name.trim().to_ascii_lowercase()).collect();
    if codings.len() > MAX_CODINGS {
        return Err(format!("the response has more content codings than the limit of {MAX_CODINGS}"));
    }
    for coding in codings.iter().rev() {
        let broken =
            |cause: io::Error| format!("the response is not valid {coding}, as its Content-Encoding says: {cause}");
        let Some(decoder) = decoder(coding, &body).map_err(broken)? else { continue };
        let (mut plain, limit) = (Vec::new(), MAX_RESPONSE_MIB << 20);
        if decoder.take(limit as u64 + 1).read_to_end(&mut plain).map_err(broken)? > limit {
            return Err(too_large());
        }
        body = plain;
    }
    Ok(body)
}

fn decoder<'b>(coding: &str, body: &'b [u8]) -> io::Result<Option<Box<dyn Read + 'b>>> {
    Ok(Some(match (coding, body) {
        // The answer to HEAD has the header and no body.
        (_, []) => return Ok(None),
        ("gzip" | "x-gzip", _) => Box::new(MultiGzDecoder::new(body)),
        // The standard asks for a zlib header here, and many servers leave it out.
        ("deflate", [method, flags, ..]) if method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0 => {
            Box::new(ZlibDecoder::new(body))
        }
        ("deflate", _) => Box::new(DeflateDecoder::new(body)),
        ("br", _) => Box::new(brotli_decompressor::Decompressor::new(body, 8 << 10)),
        ("zstd", _) => Box::new(ruzstd::decoding::StreamingDecoder::new(body).map_err(io::Error::other)?),
        _ => return Ok(None),
    }))
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    fn all(mut reader: impl Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn decode(coding: &'static str, body: Vec<u8>) -> Result<Vec<u8>, String> {
        decoded(&HeaderMap::from_iter([(CONTENT_ENCODING, coding.try_into().unwrap())]), body)
    }

    #[test]
    fn each_coding_is_undone() {
        let (text, level) = (&b"{}"[..], Compression::fast());
        for (coding, body) in [
            ("GZIP", all(GzEncoder::new(text, level))),
            ("deflate", all(ZlibEncoder::new(text, level))),
            ("deflate", all(DeflateEncoder::new(text, level))),
            ("deflate, gzip", all(GzEncoder::new(ZlibEncoder::new(text, level), level))),
            ("br", b"\x8b\x00\x80{}\x03".to_vec()),
            ("zstd", b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00{}".to_vec()),
            ("identity", text.to_vec()),
        ] {
            assert_eq!(decode(coding, body).as_deref(), Ok(text), "{coding}");
        }
    }

    #[test]
    fn a_broken_body_and_a_bomb_are_errors() {
        assert!(decode("gzip", b"{}".to_vec()).is_err_and(|cause| cause.contains("not valid gzip")));
        let mebibyte = all(GzEncoder::new(io::repeat(0).take(1 << 20), Compression::fast()));
        assert_eq!(decode("gzip", mebibyte.repeat(MAX_RESPONSE_MIB + 1)), Err(too_large()));
    }
}
