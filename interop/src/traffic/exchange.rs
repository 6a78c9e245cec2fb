//! One recorded request and its response, whichever tool recorded them.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

type Pairs = Vec<(String, String)>;

pub(crate) struct Exchange {
    pub method: String,
    pub url: Url,
    pub headers: Pairs,
    pub body: Vec<u8>,
    /// The fields and the names of the files of a multipart body that is not in `body`.
    pub parts: Option<(Pairs, Pairs)>,
    /// A curl command has none.
    pub reply: Option<Reply>,
    /// Whether the request was cancelled or blocked, or opened a WebSocket.
    pub is_unwanted: bool,
}

pub(crate) struct Reply {
    pub status: u16,
    pub headers: Pairs,
    pub body: String,
}

fn header_in<'h>(headers: &'h Pairs, name: &str) -> Option<&'h str> {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

impl Exchange {
    pub fn new(method: &str, url: Url) -> Self {
        let (headers, body, parts, reply, is_unwanted) = Default::default();
        Self { method: method.to_ascii_uppercase(), url, headers, body, parts, reply, is_unwanted }
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        header_in(&self.headers, name)
    }

    /// The fields and the files of a multipart body.
    pub(super) fn multipart(&self) -> Option<(Pairs, Pairs)> {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?i)\sname="([^"]*)"(?:; filename="([^"]*)")?"#).expect("a valid pattern"));
        if self.parts.is_some() {
            return self.parts.clone();
        }
        let boundary = self.header("content-type")?.split_once("boundary=")?.1.trim_matches('"');
        let (body, (mut fields, mut files)) = (String::from_utf8_lossy(&self.body), (Vec::new(), Vec::new()));
        for (head, content) in body.split(&format!("--{boundary}")).filter_map(|part| part.split_once("\r\n\r\n")) {
            match HEAD.captures(head).map(|found| (found[1].to_owned(), found.get(2))) {
                Some((name, Some(file))) => files.push((name, file.as_str().to_owned())),
                Some((name, None)) => fields.push((name, content.strip_suffix("\r\n").unwrap_or(content).to_owned())),
                None => {}
            }
        }
        Some((fields, files))
    }
}

impl Reply {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        header_in(&self.headers, name)
    }
}
