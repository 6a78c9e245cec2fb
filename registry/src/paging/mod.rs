//! Lists that come in pages: how to tell that there are more pages, and how to ask for them.

mod follow;
mod lists;
mod signs;
mod unfinished;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::follow::{Collector, Turn};
pub use self::lists::main_list;
pub use self::unfinished::{Asked, Unfinished, unfinished_lists};
use crate::{SkillSpec, folded};

/// How a skill asks for the next page of its list. Give one of `cursor`, `offset` and `page`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paging {
    /// The parameter that takes a cursor from the page before.
    pub cursor: Option<String>,
    /// The field of the response that holds the cursor or the link to the next page, such as `meta.next`. For a cursor that
    /// is a field of the last item, write `[-1].id`.
    pub next: Option<String>,
    /// The parameter that takes the number of items to skip.
    pub offset: Option<String>,
    /// The parameter that takes the number of the page.
    pub page: Option<String>,
    /// The field of the response that holds the list, such as `data.orders`.
    pub items: Option<String>,
    /// Whether it was guessed from the names of the skill's inputs, and not declared.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub is_guessed: bool,
}

impl Paging {
    fn has_a_parameter(&self) -> bool {
        self.cursor.is_some() || self.offset.is_some() || self.page.is_some()
    }

    /// Says what is wrong with a declaration.
    pub fn mistake(&self) -> Option<&'static str> {
        match [&self.cursor, &self.offset, &self.page].into_iter().flatten().count() {
            0 if self.next.is_none() => {
                Some("needs one of `cursor`, `offset` and `page`, or a `next` field that holds a link")
            }
            1 if self.cursor.is_some() && self.next.is_none() => {
                Some("has a `cursor`, so it needs `next`, the field that holds it")
            }
            0 | 1 => None,
            _ => Some("can have only one of `cursor`, `offset` and `page`"),
        }
    }
}

impl SkillSpec {
    /// The declared paging, or else what the names of the inputs suggest.
    pub fn paging_or_guess(&self) -> Paging {
        self.paging.clone().unwrap_or_else(|| {
            let input = |names: &[&str]| {
                let field = self.inputs().into_iter().find(|input| names.contains(&folded(input.name).as_str()))?;
                Some(field.shape.own_keyword("x-name").and_then(|name| name.as_str()).unwrap_or(field.name).to_owned())
            };
            Paging {
                cursor: input(&[
                    "cursor",
                    "pagetoken",
                    "nexttoken",
                    "nextpagetoken",
                    "continuationtoken",
                    "marker",
                    "continue",
                    "after",
                ]),
                offset: input(&["offset", "skip", "startat"]),
                page: input(&["page", "pageno", "pagenum", "pagenumber", "pageindex", "current", "currentpage"]),
                is_guessed: true,
                ..Paging::default()
            }
        })
    }
}
