//! All that reading and linking one sentence looks at.

use std::ops::Range;

use skillflow_registry::page::Page;
use skillflow_validator::Validator;

use crate::answers::Answers;
use crate::lessons::Lesson;
use crate::vocabulary::Vocabulary;

pub(crate) struct Job<'j, 'a> {
    pub validator: &'a Validator,
    pub words: &'j Vocabulary<'a>,
    /// The sentence and then the answers, with placeholders for their secrets.
    pub text: &'j str,
    pub sentence: Range<usize>,
    pub answers: Answers<'j>,
    pub lessons: &'j [Lesson],
    pub pages: &'j [Page],
}
