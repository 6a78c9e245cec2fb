//! The ways in which a conversation can begin.

pub(crate) enum Start {
    Sentence(String),
    /// A saved plan, by its path under `plans/`.
    File(String),
    /// Like `File`, but an invalid file opens as text to be repaired.
    Repair(String),
    /// The id of a written case.
    Case(String),
    /// A plan's text.
    Json(String),
}

impl Start {
    /// Gives `None` unless exactly one is given.
    pub fn one_of(ways: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let mut given = ways.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }
}
