//! Paths that name a procedure and not a thing, such as `/documents.info`, `/user/delete` and `/shop.Orders/GetOrder`.

use heck::ToSnakeCase;
use skillflow_registry::is_in;

use super::names::singular;

const CREATES: &str = "create add new insert save";
/// These act on the noun after them. Other verbs may act on the group, as `teams.add_user` does.
const ON_THEIR_NOUN: &str =
    "get fetch read show view find describe info detail details update edit modify delete del destroy";
const OTHER_VERBS: &str = "list search query page remove";

/// The names are singular, and in snake case.
pub(crate) struct Procedure {
    /// What comes before the procedure's own name.
    pub group: String,
    verb: String,
    /// The rest of its name, which may be empty.
    pub noun: String,
}

impl Procedure {
    /// Gives `None` for a path with a parameter, which names a thing.
    pub fn of(path: &str) -> Option<Self> {
        let mut parts = path.rsplit(['/', '.', ':']).filter(|part| !part.is_empty() && !path.contains('{'));
        let (name, group) = (parts.next()?.to_snake_case(), parts.next().unwrap_or_default().to_snake_case());
        let (verb, noun) = name.split_once('_').unwrap_or((&name, ""));
        let noun = ["_by_id", "_info", "_details", "_detail"]
            .iter()
            .fold(format!("_{noun}"), |noun, ending| noun.trim_end_matches(ending).to_owned());
        Some(Self {
            group: singular(group.trim_end_matches("_service")),
            verb: verb.to_owned(),
            noun: singular(noun.trim_start_matches('_')),
        })
    }

    pub fn creates(&self) -> bool {
        is_in(CREATES, &self.verb)
    }

    pub fn acts_on_its_noun(&self) -> bool {
        is_in(ON_THEIR_NOUN, &self.verb)
    }

    /// What it is about, if its verb is a usual one.
    pub fn sole_noun(&self) -> Option<String> {
        let is_usual = self.creates() || self.acts_on_its_noun() || is_in(OTHER_VERBS, &self.verb);
        [&self.noun, &self.group].into_iter().find(|name| is_usual && !name.is_empty()).cloned()
    }
}
