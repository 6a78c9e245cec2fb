//! A request as a collection writes it. `pm.sendRequest` takes the same form, so the parts are terms.

use std::sync::LazyLock;

use regex::Regex;

use crate::address;
use crate::draft::{Auth, Body, Request};
use crate::names::upload_name;
use crate::term::{Kind, Term};

const MOST_HEADER_LINES: usize = 1000;

/// Replaces each `{{name}}` in a text.
type Expand<'e> = &'e mut dyn FnMut(&Term) -> Term;

fn get(holder: &Term, key: &str) -> Option<Term> {
    holder.clone().has(key).is(true).then(|| holder.clone().field(key)).filter(|own| *own != Term::null())
}

fn word(holder: &Term, key: &str) -> String {
    get(holder, key).and_then(|own| own.as_str().map(str::to_owned)).unwrap_or_default()
}

fn as_text(value: Option<Term>) -> Term {
    Term::text(value)
}

pub(super) fn with_field(holder: &Term, key: &str, value: Term) -> Term {
    let others = holder.fields().unwrap_or_default().into_iter().filter(|(name, _)| name != key);
    Term::object(others.chain([(key.to_owned(), value)]).collect())
}

fn enabled(list: &Term) -> impl Iterator<Item = Term> {
    list.items().unwrap_or_default().into_iter().filter(|entry| !get(entry, "disabled").is_some_and(|own| own.is(true)))
}

/// Headers or parameters, written as a list of `{key, value}`, as an object, or as lines of `Name: value`.
pub(super) fn pairs(list: &Term) -> Vec<(String, Term)> {
    let of_line = |line: Term| {
        let [name, value] = line.split(':', 2).try_into().ok()?;
        let mut pieces = value.pieces();
        pieces[0] = pieces[0].as_str().map_or(pieces[0].clone(), |own| own.trim_start().trim_end_matches('\r').into());
        Some((name.as_str()?.trim().to_owned(), Term::text(pieces)))
    };
    let of_entry = |entry: Term| match entry.known_type() {
        Some("string") => of_line(entry),
        _ => Some((word(&entry, "key"), as_text(get(&entry, "value")))).filter(|(name, _)| !name.is_empty()),
    };
    match list.fields() {
        Some(fields) => fields.into_iter().map(|(name, value)| (name, Term::text([value]))).collect(),
        None if list.known_type() == Some("string") => {
            list.split('\n', MOST_HEADER_LINES).into_iter().filter_map(of_line).collect()
        }
        None => enabled(list).filter_map(of_entry).collect(),
    }
}

fn expanded_pairs(list: Option<Term>, expand: Expand) -> Vec<(String, Term)> {
    let pair = |(name, value): (String, Term)| match expand(&name.clone().into()).in_environment(0).as_str() {
        Some(name) => (name.to_owned(), expand(&value)),
        None => ("name".to_owned(), Term::unknown(format!("the name `{name}` is not known before the run"))),
    };
    list.as_ref().map(pairs).unwrap_or_default().into_iter().map(pair).collect()
}

/// Adds to `faults` what the request has and a plan cannot.
pub(super) fn read(written: &Term, sends_any_body: bool, expand: Expand, faults: &mut Vec<String>) -> Request {
    if written.fields().is_none() {
        return Request::to("GET", &expand(written));
    }
    let method = get(written, "method").map_or("GET".into(), |own| expand(&own).in_environment(0));
    faults.extend(method.as_str().is_none().then(|| "its method is not known before the run".into()));
    let mut request = with_url(method.as_str().unwrap_or("GET"), &get(written, "url").unwrap_or("".into()), expand);
    request.headers = expanded_pairs(get(written, "header").or(get(written, "headers")), expand);
    // Postman leaves the body out of these, unless the request says otherwise.
    let may_have_a_body =
        sends_any_body || !["GET", "HEAD", "COPY", "PURGE", "UNLOCK"].contains(&request.method.as_str());
    if let Some(body) =
        get(written, "body").filter(|own| may_have_a_body && !get(own, "disabled").is_some_and(|own| own.is(true)))
    {
        add_body(&mut request, &body, expand, faults);
    }
    if let Some(auth) = get(written, "auth") {
        add_auth(&mut request, &auth, expand, faults);
    }
    request
}

fn with_url(method: &str, url: &Term, expand: Expand) -> Request {
    let joined = |key: &str, separator: &str| {
        let parts = get(url, key).map(|own| own.items().unwrap_or(vec![own])).unwrap_or_default();
        Term::text(parts.into_iter().flat_map(|part| [separator.into(), get(&part, "value").unwrap_or(part)]).skip(1))
    };
    let (text, query) = match get(url, "host") {
        None => (get(url, "raw").unwrap_or(if url.fields().is_some() { "".into() } else { url.clone() }), Vec::new()),
        Some(_) => {
            let scheme = get(url, "protocol").map(|own| Term::text([own, "://".into()]));
            let port = get(url, "port").map(|own| Term::text([":".into(), own]));
            let path = get(url, "path").map(|_| joined("path", "/"));
            let slash =
                path.as_ref().filter(|own| !own.as_str().is_some_and(|own| own.starts_with('/'))).map(|_| "/".into());
            let text = Term::text(scheme.into_iter().chain([joined("host", ".")]).chain(port).chain(slash).chain(path));
            (text, get(url, "query").as_ref().map(pairs).unwrap_or_default())
        }
    };
    let mut request = Request::to(method, &expand(&text));
    for (name, value) in query {
        let pair = expand(&Term::text([name.into(), "=".into(), value]));
        // An `&` that is typed into a value stays a part of it.
        let escaped =
            pair.pieces().into_iter().map(|own| own.as_str().map_or(own.clone(), |own| own.replace('&', "%26").into()));
        request.query.extend(address::pairs(&Term::text(escaped)));
    }
    let variables = expanded_pairs(get(url, "variable"), expand);
    for segment in &mut request.path {
        let named =
            variables.iter().find(|(name, _)| segment.as_str().and_then(|own| own.strip_prefix(':')) == Some(name));
        *segment = named.map_or(segment.clone(), |(_, value)| address::decoded(value, false));
    }
    request
}

fn add_body(request: &mut Request, body: &Term, expand: Expand, faults: &mut Vec<String>) {
    let upload = |path: &str| Term::object(vec![("file".into(), path.into())]);
    let mut note_file = |path: &str| {
        faults.push(format!("it sends the file `{path}`; put that file into the project, and give its path there"))
    };
    let mode = word(body, "mode");
    let content = get(body, &mode);
    request.body = match (mode.as_str(), &content) {
        ("", _) if body.known_type() == Some("string") => return add_raw_body(request, expand(body), ""),
        ("" | "none" | "raw" | "urlencoded" | "formdata" | "file" | "graphql", None) => Body::None,
        ("raw", Some(raw)) => {
            let language = get(body, "options").and_then(|own| get(&own, "raw")).map(|own| word(&own, "language"));
            let raw = if raw.fields().is_some() { raw.clone().into_json_text() } else { raw.clone() };
            let raw = if language.as_deref() == Some("json") { without_comments(raw) } else { raw };
            return add_raw_body(request, expand(&raw), &language.unwrap_or_default());
        }
        ("urlencoded", Some(text)) if text.known_type() == Some("string") => Body::Form(address::pairs(&expand(text))),
        ("urlencoded", _) => Body::Form(expanded_pairs(content, expand)),
        ("formdata", Some(entries)) => {
            let (files, fields): (Vec<_>, Vec<_>) = enabled(entries).partition(|entry| word(entry, "type") == "file");
            let sources = files.iter().flat_map(|entry| {
                let sources = get(entry, "src").map(|own| own.items().unwrap_or(vec![own])).unwrap_or_default();
                sources.into_iter().filter_map(|own| Some((word(entry, "key"), own.as_str()?.to_owned())))
            });
            let uploads =
                sources.inspect(|(_, path)| note_file(path)).map(|(name, path)| (name, upload(upload_name(&path))));
            Body::Multipart(expanded_pairs(Some(Term::list(fields)), expand), uploads.collect())
        }
        ("file", Some(file)) => {
            note_file(&word(file, "src"));
            Body::File(upload(upload_name(&word(file, "src"))))
        }
        ("graphql", Some(graphql)) => {
            let variables =
                get(graphql, "variables").filter(|own| own.as_str().is_none_or(|own| !own.trim().is_empty()));
            let variables =
                variables.map(|own| if own.fields().is_some() { own } else { expand(&own).apply("from_json") });
            let fields = [
                ("query", Some(expand(&as_text(get(graphql, "query"))))),
                ("operationName", get(graphql, "operationName")),
                ("variables", variables),
            ];
            Body::Json(Term::object(
                fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect(),
            ))
        }
        _ => {
            faults.push(format!("its body has the mode `{mode}`, which is not translated"));
            Body::None
        }
    };
    if matches!(&request.body, Body::Form(fields) if fields.is_empty()) {
        request.body = Body::None;
    }
}

fn without_comments(raw: Term) -> Term {
    static PARTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/"#).expect("a valid pattern"));
    raw.as_str().map_or(raw.clone(), |text| PARTS.replace_all(text, "$1").into())
}

fn add_raw_body(request: &mut Request, text: Term, language: &str) {
    if text.as_str() == Some("") {
        return;
    }
    if request.header("content-type").is_none() {
        let types = [
            ("json", "application/json"),
            ("xml", "application/xml"),
            ("html", "text/html"),
            ("javascript", "application/javascript"),
        ];
        let media_type = types.into_iter().find(|(own, _)| *own == language).map_or("text/plain", |(_, own)| own);
        request.headers.push(("Content-Type".into(), media_type.into()));
    }
    let is_whole = matches!(text.kind(), Kind::Variable(variable) if !variable.is_secret);
    request.set_text_body(if is_whole { text.in_environment(0) } else { text });
}

fn add_auth(request: &mut Request, auth: &Term, expand: Expand, faults: &mut Vec<String>) {
    let kind = word(auth, "type");
    let settings = get(auth, &kind).as_ref().map(pairs).unwrap_or_default();
    let written = |name: &str| settings.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone());
    let plain = |name: &str| written(name).and_then(|own| own.as_str().map(str::to_owned)).unwrap_or_default();
    let mut setting = |name: &str| expand(&as_text(written(name)));
    let auth = match kind.as_str() {
        "noauth" | "" => return,
        "bearer" if plain("token").is_empty() && written("token").is_none_or(|own| own.value().is_some()) => return,
        "bearer" => Auth::Bearer(setting("token")),
        "basic" => Auth::Basic(setting("username"), setting("password")),
        "apikey" => {
            let (name, value) =
                (setting("key").in_environment(0).as_str().unwrap_or("api_key").to_owned(), setting("value"));
            if plain("in") == "query" {
                return request.query.push((name, value.into_secret("api_key")));
            }
            Auth::Header(name, value)
        }
        "oauth2" if written("accessToken").is_some_and(|own| own.as_str() != Some("")) => {
            match (plain("addTokenTo").as_str(), plain("headerPrefix").trim()) {
                ("queryParams", _) => return request.query.push(("access_token".into(), setting("accessToken"))),
                (_, "" | "Bearer") => Auth::Bearer(setting("accessToken")),
                (_, prefix) => Auth::Header(
                    "Authorization".into(),
                    Term::text([format!("{prefix} ").into(), setting("accessToken")]),
                ),
            }
        }
        _ => {
            return faults.push(format!(
                "its authorization is of the type `{kind}`; give the service an identity, and the step an `as`"
            ));
        }
    };
    let replaced = if let Auth::Header(name, _) = &auth { name.as_str() } else { "authorization" };
    request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case(replaced));
    request.auth = Some(auth);
}
