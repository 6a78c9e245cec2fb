//! Checks of a field that the API's document does not list. The sentence names such a field by its path, as in `data.title`.

use skillflow_registry::Shape;

use super::PREDICATES;
use crate::sketch::Sketch;
use crate::vocabulary::Field;
use crate::words::{Token, Words};

impl Sketch<'_> {
    /// A field for each path in the subject of a check. A word with dots after the comparison is a value, such as a host name.
    pub(super) fn written_paths(&self, words: &Words) -> Vec<Field> {
        let subject = &words.tokens[..words.position(&PREDICATES).unwrap_or(0)];
        let field = |token: &Token| {
            let path = token.text.split('.').map(String::from).collect();
            let labels = vec![self.words.dictionary.label(&token.text)];
            Field { labels, hints: Vec::new(), ..self.words.field(path, Shape::ANY, false, &[]) }
        };
        subject.iter().filter(|token| is_a_path(token)).map(field).collect()
    }

    /// Whether the skill's output may have the field, although its schema does not list it.
    pub(super) fn may_have_unlisted(&self, skill: usize, field: &Field) -> bool {
        let shape = field.path.iter().try_fold(self.words[skill].spec.output(), |shape, name| shape.member(name));
        shape.is_some_and(|shape| shape.types().is_empty())
            && self.words.outputs(skill).iter().all(|listed| listed.path != field.path)
    }
}

fn is_a_path(token: &Token) -> bool {
    let is_a_name = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    !token.is_quoted && token.text.contains('.') && token.text.split('.').all(is_a_name)
}
