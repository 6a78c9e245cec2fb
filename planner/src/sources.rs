//! Where each choice, value and expectation of a plan comes from.

use std::ops::Range;

pub(crate) use skillflow_plan::SourceKind as Source;

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub source: Source,
    pub quote: Option<Range<usize>>,
    pub reason: &'static str,
    /// Whether nothing else was possible, as with a link that has one answer.
    pub is_certain: bool,
}

impl Origin {
    pub fn said(quote: Range<usize>, reason: &'static str) -> Self {
        Self { source: Source::Extracted, quote: Some(quote), reason, is_certain: true }
    }

    pub fn follows(reason: &'static str) -> Self {
        Self { source: Source::ContextBased, quote: None, reason, is_certain: true }
    }

    pub fn likely(quote: Option<Range<usize>>, reason: &'static str) -> Self {
        Self { source: Source::ContextBased, quote, reason, is_certain: false }
    }

    pub fn guessed(quote: Option<Range<usize>>, reason: &'static str) -> Self {
        Self { source: Source::CommonSense, quote, reason, is_certain: false }
    }

    pub fn unknown(reason: &'static str) -> Self {
        Self { source: Source::Unknown, quote: None, reason, is_certain: false }
    }

    /// Its share in the plan's confidence.
    pub fn weight(&self) -> f64 {
        match self.source {
            _ if self.is_certain => 1.0,
            Source::Extracted | Source::ScreenshotBased | Source::ContextBased => 0.75,
            Source::CommonSense => 0.5,
            Source::Unknown => 0.0,
        }
    }
}
