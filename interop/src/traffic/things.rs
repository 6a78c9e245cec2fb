//! The things that a session creates: their names, which must differ in each run, and how to remove them.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use serde_json::Value;
use skillflow_registry::is_in;
use url::Url;

use super::exchange::Exchange;
use super::values::{Spot, Values};
use crate::draft::{Draft, Removal};
use crate::term::{Kind, Term};

const UUID_CHARS: usize = 36;
/// How many of the paths at which a thing was used are kept as places where a DELETE may remove it.
const MOST_GUESSED_PATHS: usize = 4;
/// A service seldom takes two things with the same value under a name that ends in one of these.
const UNIQUE_WORDS: &str = "name username login email slug sku handle";
const ORDINARY_NAMES: &str = "first_name last_name full_name display_name file_name branch_name";

pub(super) fn is_a_login(exchange: &Exchange) -> bool {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)/(log[-_]?(in|on|out)|sign[-_]?(in|out)|sessions?|auth|authenticate|token|refresh|search|query|graphql)/?$").expect("a valid pattern")
    });
    LOGIN.is_match(exchange.url.path())
}

pub(super) fn creates(exchange: &Exchange) -> bool {
    let status = exchange.reply.as_ref().map(|own| own.status);
    // An action such as `/orders/7/pay` gives back the thing that its path names.
    let body: Value = exchange.reply.as_ref().and_then(|own| own.body.parse().ok()).unwrap_or_default();
    let id = skillflow_registry::plain(&super::checks::content(&body, Term::null()).0["id"]);
    let is_an_action = status == Some(200) && exchange.url.path().split('/').any(|segment| segment == id);
    !is_a_login(exchange)
        && !is_an_action
        && (exchange.method == "POST" && status.is_some_and(|own| own < 400)
            || exchange.method == "PUT" && status == Some(201))
}

fn with_run_id(name: &str, step: usize) -> Term {
    let (start, end) = name.split_at(name.rfind('@').unwrap_or(name.len()));
    let separator = if start.contains([' ', '-']) { "-" } else { "" };
    Term::text([format!("{start}{separator}").into(), Term::leaf(Kind::Fresh(step, "run", "id".into())), end.into()])
}

/// Notes the names that a request gives its new thing. `fields` are those of its body.
pub(super) fn choose_unique_names(step: usize, exchange: &Exchange, fields: &Value, values: &mut Values) {
    let envelope = fields
        .as_object()
        .filter(|own| own.len() == 1)
        .and_then(|own| own.values().next())
        .filter(|own| own.is_object());
    let is_unique = |name: &str| {
        let name = name.to_snake_case();
        name == "id"
            || is_in(UNIQUE_WORDS, name.rsplit('_').next().unwrap_or_default()) && !is_in(ORDINARY_NAMES, &name)
    };
    let named = envelope.unwrap_or(fields).as_object().into_iter().flatten().filter(|(name, _)| is_unique(name));
    let in_path =
        exchange.url.path().rsplit('/').next().filter(|own| exchange.method == "PUT" && !own.contains(['%', '.']));
    for name in named.filter_map(|(_, value)| value.as_str()).chain(in_path) {
        let is_a_uuid =
            name.len() == UUID_CHARS && name.chars().all(|letter| letter == '-' || letter.is_ascii_hexdigit());
        if name.contains(char::is_alphabetic) && !values.has_seen(name) {
            let fresh = if is_a_uuid {
                Term::leaf(Kind::Fresh(step, "random", format!("uuid{}", values.unique.len() + 1)))
            } else {
                with_run_id(name, step)
            };
            values.unique.entry(name.to_owned()).or_insert(fresh);
        }
    }
}

pub(super) fn path_terms(url: &Url, values: &mut Values) -> Vec<Term> {
    let segments = Vec::from_iter(
        url.path().split('/').skip(1).map(|own| percent_encoding::percent_decode_str(own).decode_utf8_lossy()),
    );
    let term = |at: usize| {
        let name = at.checked_sub(1).map_or("", |before| &segments[before]);
        values.term_in_path(&segments[at], Spot { name, is_in_path: true })
    };
    (0..segments.len()).map(term).collect()
}

/// The paths at which the response says that the new thing is, and those at which it may be.
pub(super) fn likely_paths(step: usize, exchange: &Exchange, own_path: &[Term], values: &mut Values) -> Vec<Vec<Term>> {
    let Some(reply) = &exchange.reply else { return Vec::new() };
    if exchange.method == "PUT" {
        return vec![own_path.to_vec()];
    }
    let body: Value = serde_json::from_str(&reply.body).unwrap_or_default();
    let (thing, term) = super::checks::content(&body, Term::output(step));
    // The `Location` of a redirect is the next page, and not the new thing.
    let location = if reply.status < 300 { reply.header("location") } else { None };
    let links = location.into_iter().chain(["url", "self", "href"].iter().filter_map(|key| thing[key].as_str()));
    let mut paths =
        Vec::from_iter(links.filter_map(|link| exchange.url.join(link).ok()).map(|url| path_terms(&url, values)));
    let parent = own_path.strip_suffix(&["".into()]).unwrap_or(own_path);
    for key in ["id", "uuid", "number", "slug", "name", "username"]
        .into_iter()
        .filter(|key| thing[key].is_string() || thing[key].is_number())
    {
        paths.push([parent, &[term.clone().field(key)]].concat());
    }
    paths
}

/// Gives each step that creates something the paths at which a DELETE may remove it.
pub(super) fn add_removals(draft: &mut Draft, likely: Vec<(usize, Vec<Vec<Term>>)>) {
    let mut visited = std::collections::HashMap::<usize, Vec<Removal>>::new();
    for request in draft.steps.iter().map(|step| &step.request) {
        for (at, owner) in
            request.path.iter().enumerate().filter_map(|(at, segment)| Some((at, *segment.steps().last()?)))
        {
            let was_seen = request.method == "DELETE" && at + 1 == request.path.len();
            let paths = visited.entry(owner).or_default();
            if was_seen || paths.len() < MOST_GUESSED_PATHS {
                paths.push(Removal { path: request.path[..=at].to_vec(), was_seen });
            }
        }
    }
    for (step, paths) in likely {
        let mut removals = visited.remove(&step).unwrap_or_default();
        removals.extend(paths.into_iter().map(|path| Removal { path, was_seen: false }));
        // Only a path that ends in something of this step's can name its thing and no other.
        removals.retain(|own| own.path.last().is_some_and(|last| last.steps().contains(&step)));
        removals.sort_by_key(|own| !own.was_seen);
        if removals.is_empty() {
            draft.note(format!("If {} creates something, nothing removes it.", draft.steps[step].name));
        }
        draft.steps[step].removals = removals;
    }
}
