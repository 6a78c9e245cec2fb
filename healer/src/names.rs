//! Decides whether two names mean the same. If one has an extra word that may change its meaning, such as the `list` of
//! `list_price`, the names are only related.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use skillflow_registry::is_in;

const SYNONYMS: &str = "status state|total amount amt sum|id identifier uuid|quantity qty count|description desc|message msg|\
    body content text|login username|email mail|phone mobile tel|number no num index idx|type kind category|url link href uri|\
    password pwd passwd passphrase|token authorization authentication auth jwt|item line entry|title subject headline|\
    method channel|repository repo|organization org|parameter param|reference ref|signature sign sig|limit size|\
    query q search keyword|get fetch read show retrieve view|create add new open|delete remove|update edit patch modify|\
    created creation|updated modified|color colour|cancel cancelled canceled|address addr|price cost|postcode postalcode zipcode zip";
/// Names of objects that only hold other fields, and add no meaning to them.
const HOLDERS: &str = "data result payload response body item list record content resource detail info summary attribute \
    value entity object pricing price amount total auth session account meta envelope node row embedded page paging pagination request input param";
const FILLERS: &str = "x is has current value at by the api v1 v2 v3";
/// In each line, the first word keeps its meaning when any of the other words is added to it.
const COMPANIONS: [&str; 9] = [
    "total price cost grand due payable",
    "amount grand due payable",
    "price unit amount",
    "token access session bearer key",
    "authorization access key",
    "status code",
    "balance available amount account wallet",
    "email address",
    "phone number",
];
/// At the end of a name, these words only repeat the field's type.
const TYPE_WORDS: &str = "amount code text string str list array flag date time timestamp";
const UNITS: &str = "cent minor fen yuan usd ms milli second sec minute hour day kg gram lb percent pct";
/// A field under one of these names does not describe the thing as it is now.
const QUALIFIERS: &str = "previous prev old expected original cached cache debug echo last initial before legacy history \
    requested snapshot default example parent source draft target next backup shadow simulate simulated sandbox mock dry preview";
/// The fields that an envelope has beside its content.
const ENVELOPE_FACTS: &str = "code status message msg success ok error errno errcode errmsg meta link page pagination total \
    count size limit offset next cursor request trace id timestamp time version api has more per";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    None,
    Related,
    Synonym,
    /// One name has extra words that do not change its meaning.
    Extended,
    /// The names differ only in letter case or in their holder.
    Same,
}

impl Likeness {
    pub fn is_enough(self) -> bool {
        self >= Self::Synonym
    }

    pub fn confidence(self) -> f64 {
        match self {
            Self::Same => 0.95,
            Self::Extended => 0.85,
            Self::Synonym => 0.8,
            _ => 0.5,
        }
    }
}

pub(crate) fn words(name: &str) -> Vec<String> {
    let singular = |word: &str| match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word
            .strip_suffix('s')
            .filter(|stem| stem.len() > 1 && !stem.ends_with(['s', 'u']) && *stem != "ha")
            .unwrap_or(word)
            .to_owned(),
    };
    let american = |word: String| {
        let endings = [("our", "or"), ("isation", "ization"), ("ised", "ized"), ("lled", "led"), ("tre", "ter")];
        let respelt = endings
            .iter()
            .find_map(|(own, other)| Some(word.strip_suffix(own).filter(|stem| stem.len() > 2)?.to_owned() + other));
        respelt.unwrap_or(word)
    };
    name.to_snake_case().split('_').filter(|word| !word.is_empty()).map(singular).map(american).collect()
}

fn sense(word: &str) -> &str {
    SYNONYMS.split('|').find(|group| is_in(group, word)).unwrap_or(word)
}

pub(crate) fn last(pointer: &str) -> &str {
    pointer.rsplit('/').next().unwrap_or_default()
}

pub(crate) fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Whether the text has the name as a whole word.
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    let is_a_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !name.is_empty()
        && text
            .match_indices(name)
            .any(|(at, _)| !text[..at].ends_with(is_a_letter) && !text[at + name.len()..].starts_with(is_a_letter))
}

pub(crate) fn is_qualified(pointer: &str) -> bool {
    words(pointer).iter().any(|word| is_in(QUALIFIERS, word))
}

/// One name is the other with more words, and none of those changes what its value means.
pub(crate) fn is_a_variant(old: &str, new: &str) -> bool {
    let [before, after] = [old, new].map(words);
    let is_within = |part: &[String], whole: &[String]| part.iter().all(|word| whole.contains(word));
    let has_a_new_unit = after.iter().any(|word| is_in(UNITS, word) && !before.contains(word));
    (is_within(&before, &after) || is_within(&after, &before)) && !has_a_new_unit && !is_qualified(new)
}

/// Whether the new name says that it counts the old one, such as `reply_count` for a number that was called `replies`.
pub(crate) fn counts(new: &str, old: &str) -> bool {
    let (added, kept): (Vec<_>, Vec<_>) =
        words(last(new)).into_iter().partition(|word| is_in("count num number of", word));
    parent(new) == parent(old) && old.ends_with('s') && !added.is_empty() && kept == words(last(old))
}

pub(crate) fn is_an_envelope_fact(name: &str) -> bool {
    words(name).iter().all(|word| is_in(ENVELOPE_FACTS, word))
}

/// The words for what a route or a skill is about. A field keeps its meaning with one of them in front, as in `order_id`.
#[derive(Clone, Default)]
pub(crate) struct Subject(pub Vec<String>);

impl Subject {
    /// Takes the last two fixed segments, so `/orders/{id}/pay` is about an order and a payment.
    pub fn of_route(route: &str) -> Self {
        let fixed = route.split('/').skip(1).filter(|segment| !skillflow_registry::is_slot(segment));
        Self(fixed.collect::<Vec<_>>().into_iter().rev().take(2).flat_map(words).collect())
    }

    pub fn has(&self, word: &str) -> bool {
        let is_derived =
            |own: &String| word.strip_prefix(own.as_str()).is_some_and(|rest| ["ment", "ing", "ation"].contains(&rest));
        self.0.iter().any(|own| sense(own) == sense(word) || is_derived(own))
    }

    pub fn is_a_holder(&self, pointer: &str) -> bool {
        words(pointer).iter().all(|word| is_in(HOLDERS, word) || self.has(word))
    }

    /// Compares two JSON Pointers or two names.
    pub fn likeness(&self, old: &str, new: &str) -> Likeness {
        let shared = parent(old).split('/').zip(parent(new).split('/')).take_while(|(one, other)| one == other).count();
        let [old, new] = [old, new].map(|pointer| {
            let own = parent(pointer)
                .split('/')
                .skip(shared)
                .filter(|holder| !self.is_a_holder(holder) || last(pointer).eq_ignore_ascii_case("value"));
            own.chain([last(pointer)]).flat_map(words).collect::<Vec<_>>()
        });
        if old.concat() == new.concat() {
            return Likeness::Same;
        }
        let is_typed = |long: &[String], short: &[String]| {
            long.split_last().is_some_and(|(word, rest)| rest == short && is_in(TYPE_WORDS, word))
        };
        if is_typed(&old, &new) || is_typed(&new, &old) {
            return Likeness::Extended;
        }
        let is_a_list = |side: &[String]| is_in("item result record row entry list", &side.concat());
        if sense(&old.concat()) == sense(&new.concat()) || is_a_list(&old) && is_a_list(&new) {
            return Likeness::Synonym;
        }
        let both = || old.iter().chain(&new);
        let is_a_companion = |word: &str| {
            let mut all = COMPANIONS.iter().filter_map(|list| list.split_once(' '));
            all.any(|(first, others)| {
                is_in(others, word)
                    && [&old, &new].iter().all(|side| side.iter().any(|own| sense(own) == sense(first)))
                    && both().any(|own| own == first)
            })
        };
        let [one, other] = [&old, &new].map(|side| side.iter().map(|word| sense(word)).collect::<BTreeSet<_>>());
        let mut extra = both().filter(|word| !one.contains(sense(word)) || !other.contains(sense(word)));
        let is_within = |part: &[String], whole: &[String]| part.iter().all(|word| whole.contains(word));
        let shares_a_word = one.intersection(&other).any(|word| !is_in(FILLERS, word));
        if shares_a_word && extra.all(|word| is_in(FILLERS, word) || is_a_companion(word) || self.has(word)) {
            return if is_within(&old, &new) || is_within(&new, &old) { Likeness::Extended } else { Likeness::Synonym };
        }
        let is_a_part =
            |part: &[String], whole: &[String]| part.iter().any(|word| word.len() > 3 && whole.concat().contains(word));
        if shares_a_word || is_a_part(&old, &new) || is_a_part(&new, &old) { Likeness::Related } else { Likeness::None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_add_nothing_keep_a_name_the_same() {
        let subject = Subject::of_route("GET /invoices/{id}");
        let same = [
            ("/user_id", "/userId"),
            ("/amount", "/total_amount"),
            ("/status", "/invoice_state"),
            ("/total", "/data/pricing/total"),
            ("/total", "/amount/value"),
            ("/owner/login", "/owner_login"),
            ("authorization", "X-Auth-Token"),
        ];
        let different = [
            ("/total", "/subtotal"),
            ("/total", "/expected_total"),
            ("/total", "/total_cents"),
            ("/price", "/total_price"),
            ("/status", "/payment_status"),
            ("/status", "/previous/status"),
            ("/id", "/user/id"),
            ("/total", "/invoice"),
        ];
        for (pairs, is_enough) in [(&same[..], true), (&different[..], false)] {
            pairs
                .iter()
                .for_each(|(old, new)| assert_eq!(subject.likeness(old, new).is_enough(), is_enough, "{old} {new}"));
        }
    }
}
