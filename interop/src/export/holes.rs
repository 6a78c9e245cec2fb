//! The values of an exported case that are only known when it runs.
//!
//! Each is a hole, which a marker stands for in a text. A marker is only letters and digits, so it comes unchanged through
//! the building of a request, whatever is encoded there.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use skillflow_plan::Capture;

use super::paths::Hop;

static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"zqh(\d+)([tv])qz").expect("a valid pattern"));

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Hole {
    /// A secret, which whoever runs the export gives under this name.
    Input(String),
    /// A value of `$run` or `$random`, such as `run.id`.
    Fresh(String),
    /// A field of a call's response, and whether it is known to be text or known not to be.
    Field(usize, Vec<Hop>, Option<bool>),
    Captured(usize, Capture),
}

impl Hole {
    /// The call whose response gives it.
    pub fn call(&self) -> Option<usize> {
        match self {
            Self::Field(call, ..) | Self::Captured(call, _) => Some(*call),
            _ => None,
        }
    }

    pub fn is_text(&self) -> Option<bool> {
        match self {
            Self::Field(.., is_text) => *is_text,
            Self::Fresh(name) => Some(!name.starts_with("random.int")),
            _ => Some(true),
        }
    }
}

pub(super) enum Piece<'t> {
    Plain(&'t str),
    Hole(usize),
}

#[derive(Default)]
pub(super) struct Holes(pub IndexSet<Hole>);

impl Holes {
    /// The marker of the hole as a whole value, which keeps its type.
    pub fn marker(&mut self, hole: Hole) -> String {
        format!("zqh{}vqz", self.0.insert_full(hole).0)
    }

    /// The text with each marker of a whole value made one of a piece of text.
    pub fn as_text(text: &str) -> String {
        MARKER.replace_all(text, "zqh${1}tqz").into()
    }

    /// The hole that the text is, if it is a whole value.
    pub fn whole(&self, text: &str) -> Option<usize> {
        MARKER.captures(text).filter(|found| found[0].len() == text.len() && &found[2] == "v")?[1]
            .parse()
            .ok()
            .filter(|at| *at < self.0.len())
    }

    pub fn pieces<'t>(&self, text: &'t str) -> Vec<Piece<'t>> {
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for found in MARKER.captures_iter(text) {
            let (Some(all), Some(at)) = (found.get(0), found[1].parse().ok().filter(|at| *at < self.0.len())) else {
                continue;
            };
            pieces.extend([Piece::Plain(&text[copied..all.start()]), Piece::Hole(at)]);
            copied = all.end();
        }
        pieces.push(Piece::Plain(&text[copied..]));
        pieces.retain(|piece| !matches!(piece, Piece::Plain("")));
        pieces
    }

    pub fn within(&self, text: &str) -> Vec<usize> {
        self.pieces(text)
            .into_iter()
            .filter_map(|piece| if let Piece::Hole(at) = piece { Some(at) } else { None })
            .collect()
    }

    /// The text with its plain pieces and its holes each written in their own way.
    pub fn write(&self, text: &str, plain: impl Fn(&str) -> String, mut hole: impl FnMut(usize) -> String) -> String {
        self.pieces(text)
            .into_iter()
            .map(|piece| match piece {
                Piece::Plain(text) => plain(text),
                Piece::Hole(at) => hole(at),
            })
            .collect()
    }

    /// JSON text, cut at the holes that are whole values. Those lose their quotes.
    pub fn in_json<'t>(&self, json: &'t str) -> Vec<Piece<'t>> {
        static WHOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(zqh\d+vqz)""#).expect("a valid pattern"));
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for (found, at) in
            WHOLE.find_iter(json).filter_map(|own| Some((own, self.whole(own.as_str().trim_matches('"'))?)))
        {
            pieces.extend([Piece::Plain(&json[copied..found.start()]), Piece::Hole(at)]);
            copied = found.end();
        }
        pieces.push(Piece::Plain(&json[copied..]));
        pieces
    }
}
