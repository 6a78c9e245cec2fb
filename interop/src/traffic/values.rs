//! Finds where the values of a request came from, so that a replay uses its own ids, tokens and names.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use serde_json::Value;
use skillflow_plan::Capture;
use skillflow_registry::{is_in, is_secret_name};

use super::exchange::{Exchange, Reply};
use super::shell::VARIABLE;
use crate::term::{Kind, Term};

/// From these lengths on, a text is unlikely to equal another by chance.
const DISTINCTIVE_WITH_DIGITS: usize = 8;
const DISTINCTIVE_WITHOUT_DIGITS: usize = 20;
const MOST_LEVELS: usize = 12;
const MOST_TAGS_OF_A_PAGE: usize = 1_000;
const MOST_VALUES_OF_A_REPLY: usize = 20_000;
/// Of the places that gave one value, only the first and the latest few are remembered.
const MOST_ORIGINS: usize = 24;
const ID_WORDS: &str = "id ids uuid guid number no index key slug code ref sha hash version revision etag cursor";
/// A field such as `parent_id` names a thing of any kind.
const ROLE_WORDS: &str = "parent source target from to related";
/// A path may name a thing by one of these.
const NAME_WORDS: &str = "name login username";
const PLAIN_HEADERS: &str =
    "date content-type content-length server vary cache-control connection set-cookie expires last-modified";

/// A place in a response that had some value.
struct Origin {
    step: usize,
    term: Term,
    /// The last word of its name.
    word: String,
    /// The words of its name, of the fields around it and of its request's path, in the singular.
    about: HashSet<String>,
    /// Whether it is in the response to a write, and not inside a list.
    is_made: bool,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Values {
    origins: HashMap<String, Vec<Origin>>,
    /// What the client sent before any response had it. A response that has it later only repeats it.
    chosen: HashSet<String>,
    /// The names that get the run's id, each with what it becomes.
    pub unique: HashMap<String, Term>,
}

/// Where a request has a value.
#[derive(Clone, Copy)]
pub(super) struct Spot<'s> {
    /// The value's name. For a segment of a path, this is the segment before it.
    pub name: &'s str,
    pub is_in_path: bool,
}

fn words(name: &str) -> Vec<String> {
    let singular =
        |word: &str| word.strip_suffix("ies").map_or(word.trim_end_matches('s').to_owned(), |stem| format!("{stem}y"));
    name.to_snake_case().split('_').filter(|own| !own.is_empty()).map(singular).collect()
}

fn last_word(name: &str) -> String {
    name.to_snake_case().rsplit('_').next().unwrap_or_default().to_owned()
}

/// Whether two such texts are unlikely to be equal by chance.
fn is_distinctive(text: &str) -> bool {
    static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\d{4}-\d\d-\d\d($|T| )").expect("a valid pattern"));
    let has_digits = text.contains(|letter: char| letter.is_ascii_digit());
    !text.contains(char::is_whitespace)
        && !TIME.is_match(text)
        && (text.len() >= DISTINCTIVE_WITH_DIGITS && has_digits || text.len() >= DISTINCTIVE_WITHOUT_DIGITS)
}

impl Values {
    /// The term for a value that a request sends. `sent` is that value as a constant.
    pub fn term_for(&mut self, sent: &Value, spot: Spot) -> Term {
        let text = match sent {
            Value::String(text) if text.contains(VARIABLE) => {
                let piece = |(at, own)| if at % 2 == 0 { Term::from(own) } else { Term::unset_variable(own) };
                return Term::text(text.split(VARIABLE).enumerate().map(piece));
            }
            Value::String(text) if !text.is_empty() => text.clone(),
            Value::Number(number) => number.to_string(),
            _ => return sent.clone().into(),
        };
        let renamed = if sent.is_string() { self.unique.get(&text).cloned() } else { None };
        let found = renamed.or_else(|| self.origin(&text, spot));
        match found {
            Some(term) if sent.is_string() && term.known_type().is_none() && text.parse::<f64>().is_ok() => {
                Term::text([term])
            }
            Some(term) if sent.is_number() && term.known_type() == Some("string") => term.apply("to_number"),
            Some(term) => term,
            None if sent.is_string() => self.inside(&text),
            None => sent.clone().into(),
        }
    }

    pub fn term_in_path(&mut self, segment: &str, spot: Spot) -> Term {
        match self.unique.get(segment).cloned().or_else(|| self.origin(segment, spot)) {
            // A thing named `users` must not change the route `/users`.
            Some(_) if spot.name.is_empty() && !is_distinctive(segment) => segment.into(),
            Some(term) => term,
            None if segment.contains(VARIABLE) => self.term_for(&segment.into(), spot),
            None => segment.into(),
        }
    }

    /// The text with the tokens and the unique names in it replaced, as in `Bearer abc123` or `ann/shop`.
    fn inside(&mut self, text: &str) -> Term {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"[^\s/:;,&?"'<>()]+"#).expect("a valid pattern"));
        let spot = Spot { name: "", is_in_path: false };
        let (mut pieces, mut copied) = (Vec::new(), 0);
        if let Some((scheme, found)) = text
            .split_once(' ')
            .and_then(|(scheme, rest)| Some((scheme, self.origin(rest, Spot { name: "token", ..spot })?)))
        {
            return Term::text([format!("{scheme} ").into(), found]);
        }
        for token in TOKEN.find_iter(text) {
            let is_a_whole_name = !text.contains(' ') || is_distinctive(token.as_str());
            let renamed = if is_a_whole_name { self.unique.get(token.as_str()).cloned() } else { None };
            if let Some(term) = renamed.or_else(|| self.origin(token.as_str(), spot)) {
                pieces.extend([text[copied..token.start()].into(), term]);
                copied = token.end();
            }
        }
        if copied == 0 {
            self.chosen.insert(text.to_owned());
        }
        Term::text(pieces.into_iter().chain([text[copied..].into()]))
    }

    pub fn has_seen(&self, text: &str) -> bool {
        self.origins.contains_key(text)
    }

    fn origin(&self, text: &str, spot: Spot) -> Option<Term> {
        let (about, word) = (words(spot.name), last_word(spot.name));
        let score = |origin: &Origin| {
            let is_an_id = is_in(ID_WORDS, &origin.word);
            // `repos` and `repositories` are one kind of thing.
            let is_alike = |own: &String, other: &String| {
                own == other || own.len().min(other.len()) > 3 && (own.starts_with(other) || other.starts_with(own))
            };
            let is_of_its_thing =
                about.iter().any(|own| !is_in(ID_WORDS, own) && origin.about.iter().any(|other| is_alike(own, other)));
            let is_a_new_id = is_an_id && origin.is_made;
            // A short value is equal to many by chance, so the names must agree too.
            let fits = if is_distinctive(text) || is_secret_name(spot.name) && is_secret_name(&origin.word) {
                true
            } else if spot.is_in_path {
                is_of_its_thing && (is_an_id || origin.is_made && is_in(NAME_WORDS, &origin.word))
                    || is_a_new_id && text.len() > 2
            } else if spot.name.is_empty() {
                is_a_new_id && text.len() > 4
            } else if is_in(ID_WORDS, &word) {
                is_an_id && (is_of_its_thing || about == [origin.word.clone()])
                    || is_a_new_id && (text.len() > 2 || is_in(ROLE_WORDS, &about[0]))
            } else {
                is_a_new_id && origin.word == "id" && about.len() == 1 && (is_of_its_thing || word == "parent")
            };
            // A thing that has both is named by its number in a path, and by its id elsewhere.
            let is_preferred = if spot.is_in_path { is_in("number index", &origin.word) } else { word == origin.word };
            // A token may be renewed, and an id is best taken from where it was made.
            fits.then_some((
                is_of_its_thing && origin.depth < 3,
                origin.is_made,
                std::cmp::Reverse(origin.depth),
                is_preferred,
                origin.step,
            ))
        };
        let scored = self.origins.get(text)?.iter().filter_map(|origin| Some((score(origin)?, origin)));
        let best = if is_distinctive(text) {
            scored.min_by_key(|(_, own)| (own.step, own.depth))
        } else {
            scored.max_by_key(|(score, _)| *score)
        };
        best.map(|(_, origin)| origin.term.clone())
    }

    /// Remembers the values of a step's response.
    pub fn learn(&mut self, step: usize, exchange: &Exchange, reply: &Reply) {
        let thing = exchange
            .url
            .path()
            .rsplit('/')
            .find(|own| own.chars().all(|letter| !letter.is_ascii_digit()) && !own.is_empty());
        let place =
            Place { step, about: words(thing.unwrap_or_default()), is_made: exchange.method != "GET", depth: 1 };
        match serde_json::from_str(&reply.body) {
            Ok(body) => self.learn_json(&body, Term::output(step), "id", &place, &mut { MOST_VALUES_OF_A_REPLY }),
            Err(_) => self.learn_page(&reply.body, &place),
        }
        let captured = |capture| Term::leaf(Kind::Captured(step, capture));
        for (name, value) in &reply.headers {
            let lower = name.to_ascii_lowercase();
            if lower == "set-cookie" {
                let Some((cookie, value)) = value.split(';').next().and_then(|own| own.split_once('=')) else {
                    continue;
                };
                let term = captured(Capture { cookie: Some(cookie.trim().into()), ..Capture::default() });
                let decoded = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
                if decoded != value {
                    self.add(&decoded, term.clone().apply("url_decode"), cookie, &place);
                }
                self.add(value, term, cookie, &place);
            } else if lower == "location" {
                let capture = |pattern: String| {
                    captured(Capture { header: Some("Location".into()), regex: Some(pattern), ..Capture::default() })
                };
                let (path, query) = value.split_once('?').unwrap_or((value, ""));
                let deeper = Place { depth: 2, about: place.about.clone(), ..place };
                self.add(
                    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default(),
                    capture(r"([^/?]+)/?(?:\?|$)".into()),
                    "id",
                    &deeper,
                );
                for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
                    self.add(
                        &value,
                        capture(format!("[?&]{}=([^&#]*)", regex::escape(&name))).apply("url_decode"),
                        &name,
                        &deeper,
                    );
                }
            } else if !is_in(PLAIN_HEADERS, &lower)
                && (is_distinctive(value) || lower == "etag" || is_secret_name(name))
            {
                self.add(
                    value,
                    Term::header(step, name),
                    &lower,
                    &Place { depth: 2, about: place.about.clone(), ..place },
                );
            }
        }
    }

    fn learn_json(&mut self, value: &Value, term: Term, name: &str, place: &Place, room: &mut usize) {
        if *room == 0 || place.depth > MOST_LEVELS {
            return;
        }
        *room -= 1;
        match value {
            Value::Object(fields) => {
                let is_an_envelope = place.depth == 1 && is_in("id data result", name);
                let about = if is_an_envelope || is_in("data result items", name) || name == "id" {
                    place.about.clone()
                } else {
                    words(name)
                };
                let inner =
                    Place { about, depth: place.depth + usize::from(name != "id" && !is_an_envelope), ..*place };
                fields.iter().for_each(|(name, field)| {
                    self.learn_json(field, term.clone().field(name.as_str()), name, &inner, room)
                });
            }
            Value::Array(items) => {
                let inner = Place { is_made: false, depth: place.depth + 1, about: place.about.clone(), ..*place };
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| self.learn_json(item, term.clone().field(at), name, &inner, room));
            }
            Value::String(text) => self.add(text, term, name, place),
            Value::Number(number) => self.add(&number.to_string(), term, name, place),
            _ => {}
        }
    }

    /// Forms and pages carry their tokens in hidden fields and in `meta` tags.
    fn learn_page(&mut self, page: &str, place: &Place) {
        static TAG: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i)<(?:input|meta)\s[^>]*>").expect("a valid pattern"));
        static ATTRIBUTE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\s(name|value|content)=(["'])([^"']*)"#).expect("a valid pattern"));
        for tag in TAG.find_iter(page).take(MOST_TAGS_OF_A_PAGE) {
            let attributes = Vec::from_iter(ATTRIBUTE.captures_iter(tag.as_str()));
            let [first, second] = &attributes[..] else { continue };
            let (name, value) = if &first[1] == "name" { (first, second) } else { (second, first) };
            let (named, valued) = (
                format!("name={0}{1}{0}", &name[2], regex::escape(&name[3])),
                format!("{0}={1}([^{1}]*){1}", &value[1], &value[2]),
            );
            let pattern =
                if &first[1] == "name" { format!("{named}[^>]*?{valued}") } else { format!("{valued}[^>]*?{named}") };
            self.add(
                &value[3],
                Term::leaf(Kind::Captured(place.step, Capture { regex: Some(pattern), ..Capture::default() })),
                &name[3],
                place,
            );
        }
    }

    fn add(&mut self, text: &str, term: Term, name: &str, place: &Place) {
        if text.is_empty() || self.chosen.contains(text) && text.parse::<u64>().is_err() {
            return;
        }
        let about = words(name).into_iter().chain(place.about.iter().cloned()).collect();
        let origins = self.origins.entry(text.to_owned()).or_default();
        if origins.len() == MOST_ORIGINS {
            origins.remove(origins.iter().skip(1).position(|own| !own.is_made).unwrap_or(0) + 1);
        }
        origins.push(Origin {
            step: place.step,
            term,
            word: last_word(name),
            about,
            is_made: place.is_made,
            depth: place.depth,
        });
    }
}

/// What surrounds a value in a response.
struct Place {
    step: usize,
    about: Vec<String>,
    is_made: bool,
    depth: usize,
}
