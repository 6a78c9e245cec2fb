//! Keeps a value inside its place in a URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Encodes everything that has a meaning in a URL.
pub fn percent_encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The encoded value of the path parameter `name`.
pub fn path_value(name: &str, value: &str) -> Result<String, String> {
    if value.is_empty() {
        return Err(format!("{{{name}}} cannot be \"\""));
    }
    // No encoding is safe for these: some servers decode a path before they resolve its dots.
    match dot_segment(value) {
        Some(dots) if dots == value => Err(format!("{{{name}}} cannot be \"{dots}\"")),
        Some(dots) => Err(format!("{{{name}}} cannot hold the path segment \"{dots}\"")),
        None => Ok(percent_encode(value)),
    }
}

fn dot_segment(path: &str) -> Option<&str> {
    let is_dots = |segment: &&str| matches!(segment.split(';').next(), Some("." | ".."));
    path.split(['/', '\\']).find(is_dots)
}

/// Appends `path`, where joining would let it name another host or drop the base path.
pub(crate) fn under(base: &Url, path: &str) -> Result<Url, String> {
    let decoded = percent_decode_str(path.split('?').next().unwrap_or_default()).decode_utf8_lossy();
    // A URL parser drops tabs and line breaks, which would join two dots.
    if decoded.contains('.')
        && let Some(dots) = dot_segment(&decoded.replace(['\t', '\n', '\r'], ""))
    {
        return Err(format!("its path would hold the segment \"{dots}\""));
    }
    let target = path.split('#').next().unwrap_or_default().trim_start_matches('/');
    let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
    let mut url = base.clone();
    url.set_path(&[base.path().trim_end_matches('/'), "/", path].concat());
    url.set_query(query);
    Ok(url)
}
