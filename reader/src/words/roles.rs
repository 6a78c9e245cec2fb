//! What a word can do in the grammar. `grammar.txt` lists the spellings of each role.

use serde::Deserialize;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A word with no role in the grammar. It means only what the catalogue makes of it.
    #[default]
    Word,
    // Values. Text is quoted, or is no word, such as an address or a code.
    Text, Number, Date, Truth, Null, Empty, Correct, Wrong,
    // The verbs of every API. `Opens` means "create" only where no skill has the word itself, as in "open an issue".
    Create, Opens, Read, List, Update, Delete, LogIn,
    // Words that make a check of their clause.
    Verify, Must, Is, Equals, Has, Returns, Already,
    Ne, Gt, Ge, Lt, Le, Contains, StartsWith, EndsWith, Within, Unit, Rises, Falls, Unchanged,
    // How a step ends.
    Success, Refused, StatusName, Gone, Exists, Http, Message, Response, Duration,
    // What is left out.
    Not, Without, Rather, Instead,
    // How often, and which one.
    Again, Times, Ordinal, Every, Some, Kind, Items, New, Named, It, Person,
    // Words that say nothing without their neighbours.
    A, The, Of, In, To, From, With, By, For, As, Currency, Filler,
    // Joints between clauses. `Afterwards` and `Beforehand` follow the clause that they are about, as 后 and 前 do.
    Then, Comma, Colon, And, After, Afterwards, Before, Beforehand, Earlier,
    /// What is before the first token of a clause and after its last.
    End,
}

impl Role {
    pub(crate) fn is_verb(self) -> bool {
        matches!(self, Self::Create | Self::Read | Self::List | Self::Update | Self::Delete | Self::LogIn)
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Text | Self::Number | Self::Date)
    }

    pub(crate) fn is_preposition(self) -> bool {
        matches!(self, Self::In | Self::To | Self::From | Self::With | Self::By | Self::For | Self::As)
    }

    #[rustfmt::skip]
    pub(crate) fn is_of_a_check(self) -> bool {
        use Role::*;
        matches!(self, Verify | Must | Is | Has | Returns | Already | Ne | Gt | Ge | Lt | Le | Contains | StartsWith | EndsWith
            | Within | Rises | Falls | Unchanged | Success | Refused | StatusName | Gone | Http | Empty | Every | Some)
    }

    pub fn is_joint(self) -> bool {
        use Role::*;
        matches!(self, Then | Comma | Colon | And | After | Afterwards | Before | Beforehand | Earlier)
    }

    /// Whether a reading is exact without a place for this word.
    pub fn is_glue(self) -> bool {
        use Role::*;
        self.is_preposition() || matches!(self, A | The | Of | Currency | Filler | Comma | Colon | And)
    }
}
