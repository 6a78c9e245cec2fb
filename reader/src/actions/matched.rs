//! What the words of a clause say about one skill: its values, and the things that it acts on.

use std::ops::Range;

use serde_json::Value;

use crate::vocabulary::Vocabulary;
use crate::words::{Token, Words};

/// One skill, fitted to the words of a clause.
#[derive(Clone)]
pub(crate) struct Match<'t> {
    pub skill: usize,
    pub words: Words<'t>,
    /// How many terms of the skill's name the clause lacks.
    pub unsaid: usize,
    /// Whether a lacking term is particular to the skill, unlike a common verb such as "create".
    pub lacks_its_own_word: bool,
    /// Whether the clause says the name by a synonym, or by a name that the reader derived.
    pub is_indirect: bool,
    /// Whether all that it says of the name is a verb of every API, such as "delete".
    pub is_only_a_verb: bool,
    /// Whether it has the skill's own identifier, such as `create_task`.
    pub is_explicit: bool,
    pub given: Vec<Given>,
    /// The inputs that take the id of a thing, though the catalogue does not say so.
    pub keys: Vec<(usize, usize)>,
    /// For each operand, which thing the words say it is.
    pub mentions: Vec<Option<Which<'t>>>,
    /// The inputs that the words leave out.
    pub omitted: Vec<String>,
    pub identity: Option<String>,
    /// How many things it makes, as in "two tasks".
    pub rounds: usize,
    /// A number of things that only a later step can take.
    pub count: Option<Token>,
}

/// The value of one input. It has several where the words list them, one for each round.
#[derive(Clone)]
pub(crate) struct Given {
    pub input: usize,
    pub values: Vec<Value>,
    pub quote: String,
}

/// Which thing the words mean.
#[derive(Clone)]
pub(crate) enum Which<'t> {
    /// The thing at this position in the sketch.
    Known(usize),
    /// A thing that is named by its key, as in "booking 5012".
    Key(Box<Token>),
    /// A thing that a step must make or pick first, as in "a VIP product". The flag says whether the words ask for that step.
    New(Box<Match<'t>>, bool),
    /// The latest thing of its kind, as in "the order".
    Latest,
    It,
}

impl<'t> Match<'t> {
    #[rustfmt::skip]
    pub fn of(vocabulary: &Vocabulary, skill: usize, words: Words<'t>) -> Self {
        let (unsaid, is_indirect, is_only_a_verb, is_explicit, given, keys, omitted, identity, count) = Default::default();
        let mentions = vec![None; vocabulary[skill].operands.len()];
        Self { skill, words, unsaid, lacks_its_own_word: false, is_indirect, is_only_a_verb, is_explicit, given, keys, mentions, omitted, identity, rounds: 1, count }
    }

    pub fn act_on(&mut self, vocabulary: &Vocabulary, which: Which<'t>) {
        if let Some(subject) = vocabulary[self.skill].subject() {
            self.mentions[subject] = Some(which);
        }
    }

    /// Whether the input has no value yet.
    pub(super) fn lacks(&self, input: usize) -> bool {
        self.given.iter().all(|given| given.input != input) && self.keys.iter().all(|(own, _)| *own != input)
    }

    /// Gives the input its values, and takes the words in `range` that said them.
    pub(super) fn give(&mut self, input: usize, range: Range<usize>, values: Vec<Value>) {
        self.given.push(Given { input, values, quote: self.words.text(range.clone()) });
        self.words.take(range);
    }
}
