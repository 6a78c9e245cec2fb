//! Takes a URL apart, also one that has variables in it.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::draft::Request;
use crate::term::{Kind, Term};

/// The text with the percent-encoding of its plain pieces undone.
pub(crate) fn decoded(text: &Term, is_in_a_query: bool) -> Term {
    let piece = |piece: Term| match piece.as_str() {
        Some(plain) => {
            let plain = if is_in_a_query { plain.replace('+', " ") } else { plain.to_owned() };
            percent_decode_str(&plain)
                .decode_utf8()
                .map_or(Term::unknown("its percent-encoding is not UTF-8"), Term::from)
        }
        // Any value is percent-encoded when it is sent.
        None if *piece.kind() == Kind::Function("url_encode") => piece.parts()[0].clone(),
        None => piece,
    };
    Term::text(text.pieces().into_iter().map(piece))
}

/// The text with the values of those variables written out that hold one of the `marks`, as `users/7` holds a `/`.
fn with_structure(text: &Term, marks: &[char]) -> Term {
    Term::text(text.pieces().into_iter().map(|piece| match (piece.kind(), piece.in_environment(0)) {
        (Kind::Variable(variable), known)
            if !variable.is_secret && known.as_str().is_some_and(|own| own.contains(marks)) =>
        {
            known
        }
        _ => piece,
    }))
}

/// The names and values of a query or a form.
pub(crate) fn pairs(text: &Term) -> Vec<(String, Term)> {
    let pair = |pair: Term| {
        let mut sides = pair.split('=', 2).into_iter().map(|side| decoded(&side, true));
        let (name, value) = (sides.next().unwrap_or("".into()).in_environment(0), sides.next().unwrap_or("".into()));
        match name.as_str() {
            Some(name) => (name.to_owned(), value),
            None => ("parameter".into(), Term::unknown("the name of a parameter is not known before the run")),
        }
    };
    with_structure(text, &['&', '%', '+'])
        .split('&', usize::MAX - 1)
        .into_iter()
        .filter(|own| own.as_str() != Some(""))
        .map(pair)
        .collect()
}

/// The URL of a request's base in one environment, if its variables have values there.
pub(crate) fn known_base(base: &Term, environment: usize) -> Option<Url> {
    let text = base.in_environment(environment);
    let text = text.as_str()?.trim();
    let url = Url::parse(&if text.contains("://") { text.to_owned() } else { format!("http://{text}") }).ok()?;
    ["http", "https"].contains(&url.scheme()).then_some(url)
}

pub(crate) fn segments_of(url: &Url) -> Vec<Term> {
    url.path().split('/').filter(|own| !own.is_empty()).map(|own| decoded(&own.into(), false)).collect()
}

impl Request {
    /// A request with the base, the path and the query of `url`.
    pub fn to(method: &str, url: &Term) -> Self {
        let url = url.split('#', 2).swap_remove(0);
        let (base, rest) = split_base(&url);
        if rest.pieces()[0].value().is_none() && !rest.pieces()[0].steps().is_empty() && !ends_with_a_slash(&base) {
            // A link that an earlier response gave.
            return Self::new(method, rest);
        }
        let mut halves = with_structure(&rest, &['/', '?']).split('?', 2).into_iter();
        let (path, query) = (with_structure(&halves.next().unwrap_or("".into()), &['%']), halves.next());
        let mut segments = path.split('/', usize::MAX - 1);
        if segments[0].as_str() == Some("") {
            segments.remove(0);
        }
        let path = segments.iter().map(|segment| decoded(segment, false)).collect();
        Self { path, query: query.as_ref().map(pairs).unwrap_or_default(), ..Self::new(method, base) }
    }
}

fn ends_with_a_slash(base: &Term) -> bool {
    base.in_environment(0).as_str().is_some_and(|own| own.ends_with('/'))
}

/// The base ends where the host does, or after the variable that holds the host.
fn split_base(url: &Term) -> (Term, Term) {
    let (pieces, mut seen) = (url.pieces(), String::new());
    for (at, piece) in pieces.iter().enumerate() {
        let has_a_path = seen.split_once("://").map_or(&seen[..], |(_, rest)| rest).contains('/');
        let cut = match piece.as_str() {
            _ if has_a_path && seen.ends_with('/') || !piece.steps().is_empty() => Some(0),
            Some(plain) => {
                let start =
                    plain.find("://").filter(|own| !plain[..*own].contains(['/', '?'])).map_or(0, |own| own + 3);
                plain[start..].find(['/', '?']).map(|own| start + own)
            }
            None => None,
        };
        if let Some(cut) = cut {
            let (head, tail) =
                piece.as_str().map_or((Term::from(""), piece.clone()), |own| (own[..cut].into(), own[cut..].into()));
            return (
                Term::text(pieces[..at].iter().cloned().chain([head])),
                Term::text([tail].into_iter().chain(pieces[at + 1..].iter().cloned())),
            );
        }
        seen += piece.in_environment(0).as_str().unwrap_or("x");
    }
    (url.clone(), "".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_cut_into_its_base_its_segments_and_its_query() {
        let host = Term::unset_variable("host");
        let request =
            Request::to("get", &Term::text([host.clone(), "/a%20b/".into(), Term::output(0), "/?q=1+2&r#top".into()]));
        assert_eq!((request.method.as_str(), request.base), ("GET", host));
        assert_eq!(request.path, ["a b".into(), Term::text([Term::output(0)]), "".into()]);
        assert_eq!(request.query, [("q".into(), "1 2".into()), ("r".into(), "".into())]);

        let request = Request::to("GET", &"https://shop.example:8443?to=http://x/".into());
        assert_eq!((request.base, request.path.len()), ("https://shop.example:8443".into(), 0));
        assert_eq!(Request::to("GET", &Term::header(0, "Location")).base, Term::header(0, "location"));
    }
}
