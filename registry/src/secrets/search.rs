//! Finds known secrets in text. Encoders disagree on which characters they escape, so the text is decoded and searched,
//! where a list of encoded spellings would miss some.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use regex::bytes::Regex;

/// A redirect's URL inside a URL, or JSON inside JSON, is escaped twice.
const LAYERS: usize = 2;
/// A shorter secret is only found as a whole word, so that `123` does not mangle 41237.
pub const FOUND_ANYWHERE_CHARS: usize = 8;
const LARGE_BATCH: usize = 256;
/// Up to this many bytes times spellings, comparing each costs less than building an automaton.
const SMALL_SEARCH: usize = 4_096;

type Unescape = fn(&str) -> Option<Vec<u8>>;

static ESCAPES: LazyLock<[(Regex, Unescape); 3]> = LazyLock::new(|| {
    let pattern = |text| Regex::new(text).expect("a valid pattern");
    [
        (pattern("%[0-9A-Fa-f]{2}"), |escape| Some(percent_encoding::percent_decode_str(escape).collect())),
        (pattern(r#"(\\u[Dd][89ABab][0-9A-Fa-f]{2})?\\u[0-9A-Fa-f]{4}|\\["\\/bfnrt]"#), |escape| {
            serde_json::from_str(&format!("\"{escape}\"")).ok().map(String::into_bytes)
        }),
        (pattern("&#?[0-9A-Za-z]{2,8};"), |escape| {
            Some(html_escape::decode_html_entities(escape).into_owned().into_bytes())
        }),
    ]
});

#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    pub spellings: BTreeSet<String>,
    batches: Vec<Batch>,
}

/// Some of the spellings. A new secret rebuilds only the last batch, and not once that is large.
#[derive(Clone, Debug, Default)]
struct Batch {
    spellings: Vec<String>,
    /// A bit for the first two bytes of each spelling, which rules most places in a text out at once.
    beginnings: [u64; 16],
    /// Built on first use.
    automaton: OnceLock<AhoCorasick>,
}

/// The word and the bit of [`Batch::beginnings`] that stand for the first two bytes. Every secret has at least three.
fn beginning(bytes: &[u8]) -> (usize, u64) {
    let hash = bytes.iter().take(2).fold(0, |hash, byte| hash * 37 + usize::from(*byte));
    (hash / 64 % 16, 1 << (hash % 64))
}

impl Batch {
    fn add(&mut self, spelling: String) {
        let (word, bit) = beginning(spelling.as_bytes());
        self.beginnings[word] |= bit;
        self.spellings.push(spelling);
        self.automaton.take();
    }

    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        if self.automaton.get().is_some() || bytes.len() * self.spellings.len() > SMALL_SEARCH {
            return self.automaton().find_overlapping_iter(bytes).map(|found| found.range()).collect();
        }
        let mut found = Vec::new();
        for (start, pair) in bytes.windows(2).enumerate() {
            let (word, bit) = beginning(pair);
            if self.beginnings[word] & bit != 0 {
                let here = self.spellings.iter().filter(|spelling| bytes[start..].starts_with(spelling.as_bytes()));
                found.extend(here.map(|spelling| start..start + spelling.len()));
            }
        }
        found
    }

    fn automaton(&self) -> &AhoCorasick {
        self.automaton.get_or_init(|| {
            let cheap_to_build = Some(AhoCorasickKind::NoncontiguousNFA);
            AhoCorasick::builder()
                .kind(cheap_to_build)
                .build(&self.spellings)
                .expect("fewer than 2^31 bytes of secrets")
        })
    }
}

impl Search {
    pub fn add(&mut self, secret: &str) {
        // It may be known only as another secret in capitals.
        if self.contains(secret) && secret != secret.to_uppercase() {
            return;
        }
        // A page's style may put it in capitals.
        let mut spellings = vec![secret.to_owned(), secret.replace(' ', "+"), secret.to_uppercase()];
        // Inside longer Base64 text a secret looks one of three ways, by where it starts in a group of three bytes.
        let offsets = if secret.chars().count() >= FOUND_ANYWHERE_CHARS { 0..3 } else { 0..0 };
        for bytes in offsets.filter_map(|offset| secret.as_bytes().get(offset..)) {
            let groups = &bytes[..bytes.len() / 3 * 3];
            spellings.extend([BASE64_STANDARD_NO_PAD.encode(groups), BASE64_URL_SAFE_NO_PAD.encode(groups)]);
        }
        self.add_spellings(spellings);
    }

    pub fn add_spellings(&mut self, mut spellings: Vec<String>) {
        spellings.retain(|spelling| self.spellings.insert(spelling.clone()));
        if spellings.is_empty() {
            return;
        }
        let open = self.batches.pop_if(|last| last.automaton.get().is_none() || last.spellings.len() < LARGE_BATCH);
        let mut batch = open.unwrap_or_default();
        spellings.into_iter().for_each(|spelling| batch.add(spelling));
        self.batches.push(batch);
    }

    pub fn contains(&self, text: &str) -> bool {
        self.spellings.contains(text)
    }

    /// Byte ranges of `text`, in no order.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.spellings.is_empty() {
            return Vec::new();
        }
        let find_in = |bytes: &[u8]| {
            self.batches
                .iter()
                .flat_map(|batch| batch.find(bytes))
                .filter(|found| counts(bytes, found))
                .collect::<Vec<_>>()
        };
        let mut ranges = find_in(text.as_bytes());
        let escapes = if text.bytes().any(|byte| matches!(byte, b'%' | b'\\' | b'&')) { &ESCAPES[..] } else { &[] };
        for (pattern, unescape) in escapes.iter().filter(|(pattern, _)| pattern.is_match(text.as_bytes())) {
            let mut view = View { bytes: text.into(), origins: (0..=text.len()).collect() };
            for _ in 0..LAYERS {
                view = view.decoded(pattern, *unescape);
                ranges.extend(
                    find_in(&view.bytes).into_iter().map(|found| view.origins[found.start]..view.origins[found.end]),
                );
            }
        }
        ranges
            .into_iter()
            .map(|range| text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end))
            .collect()
    }
}

/// Whether a match is long enough to count anywhere, or is a whole word. A word also goes on through the point of a number.
fn counts(bytes: &[u8], found: &Range<usize>) -> bool {
    let goes_on = |edge: u8, beyond: &mut dyn Iterator<Item = &u8>| match beyond.next() {
        Some(b'.') => edge.is_ascii_digit() && beyond.next().is_some_and(u8::is_ascii_digit),
        next => edge.is_ascii_alphanumeric() && next.is_some_and(u8::is_ascii_alphanumeric),
    };
    String::from_utf8_lossy(&bytes[found.clone()]).chars().count() >= FOUND_ANYWHERE_CHARS
        || !goes_on(bytes[found.start], &mut bytes[..found.start].iter().rev())
            && !goes_on(bytes[found.end - 1], &mut bytes[found.end..].iter())
}

/// Decoded text, with the place in the original of each byte and of the end.
#[derive(Default)]
struct View {
    bytes: Vec<u8>,
    origins: Vec<usize>,
}

impl View {
    fn decoded(&self, pattern: &Regex, unescape: Unescape) -> Self {
        let (mut view, mut copied) = (Self::default(), 0);
        for escape in pattern.find_iter(&self.bytes) {
            let Some(bytes) = str::from_utf8(escape.as_bytes()).ok().and_then(unescape) else { continue };
            view.bytes.extend(self.bytes[copied..escape.start()].iter().chain(&bytes));
            view.origins.extend(&self.origins[copied..escape.start()]);
            view.origins.resize(view.bytes.len(), self.origins[escape.start()]);
            copied = escape.end();
        }
        view.bytes.extend(&self.bytes[copied..]);
        view.origins.extend(&self.origins[copied..]);
        view
    }
}
