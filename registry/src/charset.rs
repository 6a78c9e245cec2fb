//! Converts between text and the bytes of a body, by the charset that its `Content-Type` declares.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use regex::bytes::Regex;
use url::form_urlencoded;

use crate::formats::FORM;

fn content_type(headers: &HeaderMap) -> &str {
    headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// A body with no charset, or with an unknown one, is taken to be UTF-8.
fn declared(headers: &HeaderMap) -> &'static Encoding {
    let Some((_, parameters)) = content_type(headers).split_once(';') else { return UTF_8 };
    let mut parameters = parameters.split(';').filter_map(|parameter| parameter.split_once('='));
    let label = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"));
    label
        .and_then(|(_, label)| Encoding::for_label_no_replacement(label.trim().trim_matches('"').as_bytes()))
        .unwrap_or(UTF_8)
}

/// Gives the text without any byte-order mark, and whether some bytes were not valid in the charset.
pub(crate) fn decode<'b>(headers: &HeaderMap, body: &'b [u8]) -> (Cow<'b, str>, bool) {
    static PROLOG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^<\?xml[^>]*encoding=["']([\w-]+)"#).expect("a valid pattern"));
    // XML may name its charset in its first line. A line that reads as ASCII is not in UTF-16, whatever it says.
    let is_left_to_xml = body.starts_with(b"<?xml") && !content_type(headers).contains("charset");
    let own = is_left_to_xml.then(|| Encoding::for_label_no_replacement(&PROLOG.captures(body)?[1])).flatten();
    let (text, _, is_malformed) = own.map_or_else(|| declared(headers), Encoding::output_encoding).decode(body);
    (text, is_malformed)
}

/// The error says that the charset lacks one of the text's characters.
pub(crate) fn encode(headers: &HeaderMap, text: &str) -> Result<Vec<u8>, String> {
    let charset = declared(headers);
    let bytes = |text: &str| match charset.encode(text) {
        (_, _, true) => Err(format!("its body has a character that the charset {} lacks", charset.name())),
        (bytes, ..) => Ok(bytes.into_owned()),
    };
    if charset == UTF_16LE || charset == UTF_16BE {
        let order = if charset == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(order).collect());
    }
    if charset == UTF_8 || !content_type(headers).starts_with(FORM) {
        return bytes(text);
    }
    // A form is percent-encoded after its text has become bytes.
    let escaped = |text: &str| bytes(text).map(|bytes| form_urlencoded::byte_serialize(&bytes).collect::<String>());
    let pairs =
        form_urlencoded::parse(text.as_bytes()).map(|(name, value)| Ok(escaped(&name)? + "=" + &escaped(&value)?));
    Ok(pairs.collect::<Result<Vec<_>, String>>()?.join("&").into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_type(content_type: &'static str) -> HeaderMap {
        HeaderMap::from_iter([(CONTENT_TYPE, content_type.try_into().unwrap())])
    }

    #[test]
    fn a_body_is_read_and_written_in_its_declared_charset() {
        for (content_type, bytes) in [
            ("application/json;Charset=\"GBK\"", &b"\xbf\xe2\xb4\xe6"[..]),
            ("text/plain; charset=utf-16be", b"\x5e\x93\x5b\x58"),
            ("text/plain", "库存".as_bytes()),
        ] {
            assert_eq!(decode(&of_type(content_type), bytes), ("库存".into(), false));
            assert_eq!(encode(&of_type(content_type), "库存").unwrap(), bytes);
        }
        let form = of_type("application/x-www-form-urlencoded; charset=gbk");
        assert_eq!(encode(&form, "a=%E5%BA%93&b=x+y").unwrap(), b"a=%BF%E2&b=x+y");
        assert!(encode(&of_type("text/plain; charset=iso-8859-1"), "库").is_err());
    }
}
