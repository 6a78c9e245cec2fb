//! Recorded traffic: a HAR file, curl commands, or a session through `record`.

mod checks;
pub(crate) mod curl;
mod exchange;
mod filter;
pub(crate) mod har;
mod shell;
mod things;
mod values;

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use serde_json::Value;
use skillflow_registry::is_secret_name;
use url::Url;

use self::checks::Sent;
pub(crate) use self::exchange::{Exchange, Reply};
use self::values::{Spot, Values};
use crate::draft::{Auth, Body, Draft, Request, Step};
use crate::term::Term;

/// How the names of trackers' cookies start. Those cookies mean nothing to the service.
const TRACKER_COOKIES: [&str; 4] = ["_g", "_fb", "_hj", "Hm_"];

/// The state of turning one session into a draft.
#[derive(Default)]
struct Session {
    draft: Draft,
    values: Values,
    sent: Sent,
    /// The cookies that a response of the session has set. A replay gets its own.
    set_cookies: HashSet<String>,
    returns_cookies: bool,
}

/// `hosts` are the addresses of the user's services.
pub(crate) fn draft(name: &str, exchanges: Vec<Exchange>, hosts: &[Url]) -> Result<Draft, String> {
    let (exchanges, left_out) = filter::api_calls(exchanges, hosts);
    crate::limit::check_count(exchanges.len())
        .map_err(|fault| left_out.as_ref().map_or(fault.clone(), |own| format!("{fault}. {own}")))?;
    let draft = Draft { name: name.into(), notes: Vec::from_iter(left_out), ..Draft::default() };
    let (mut session, mut likely) = (Session { draft, ..Session::default() }, Vec::new());
    for (step, exchange) in exchanges.iter().enumerate() {
        session.add(exchange);
        if things::creates(exchange) {
            likely.push((
                step,
                things::likely_paths(step, exchange, &session.draft.steps[step].request.path, &mut session.values),
            ));
        }
    }
    things::add_removals(&mut session.draft, likely);
    // Each identity has cookies of its own, so a session in a cookie needs one identity for all its steps.
    if session.returns_cookies {
        for Step { request, .. } in &mut session.draft.steps {
            request.headers.extend(request.auth.replace(Auth::Cookies).and_then(Auth::into_header));
        }
    }
    Ok(session.draft.in_one_folder())
}

impl Auth {
    fn into_header(self) -> Option<(String, Term)> {
        let with_scheme = |scheme: &str, value| Some(("Authorization".to_owned(), Term::text([scheme.into(), value])));
        match self {
            Self::Bearer(token) => with_scheme("Bearer ", token),
            Self::Basic(user, password) => {
                with_scheme("Basic ", Term::text([user, ":".into(), password]).apply("base64"))
            }
            Self::Header(name, value) => Some((name, value)),
            Self::Cookies => None,
        }
    }
}

impl Session {
    fn add(&mut self, exchange: &Exchange) {
        let step = self.draft.steps.len();
        let mut request = Request::new(&exchange.method, exchange.url[..url::Position::BeforePath].into());
        request.headers = exchange
            .headers
            .iter()
            .filter(|(name, value)| !filter::is_incidental(name, value, exchange.reply.is_none()))
            .map(|(name, value)| (name.clone(), value.as_str().into()))
            .collect();
        let files = set_body(&mut request, exchange);
        let recorded = match &request.body {
            Body::Json(body) => body.clone(),
            Body::Form(fields) | Body::Multipart(fields, _) => Term::object(fields.clone()),
            _ => Term::null(),
        };
        let recorded = recorded.value().cloned().unwrap_or_default();
        if things::creates(exchange) {
            things::choose_unique_names(step, exchange, &recorded, &mut self.values);
        }
        request.query = exchange.url.query_pairs().map(|(name, value)| (name.into(), value.into())).collect();
        self.take_credentials(&mut request, exchange);
        request.values_mut().into_iter().for_each(|(name, value)| *value = self.linked(name, value));
        request.path = things::path_terms(&exchange.url, &mut self.values);

        let mut words = request.path.iter().filter_map(Term::as_str).filter(|own| own.contains(char::is_alphabetic));
        let name = format!("{} {}", exchange.method, words.next_back().unwrap_or("/"));
        for file in files {
            self.draft.add_obstacle(
                step,
                format!("it sends the file `{file}`; put that file into the project, and give its path there"),
                &name,
                "",
            );
        }
        self.sent.note(&recorded, &request);
        let checks = match &exchange.reply {
            Some(reply) => self.sent.checks(step, &request, reply),
            None => vec![Term::status(step).operate("<", 300)],
        };
        checks.into_iter().for_each(|check| self.draft.add_check(step, check, &name, ""));
        self.draft.steps.push(Step::new(name, request));
        if let Some(reply) = &exchange.reply {
            self.values.learn(step, exchange, reply);
            let set = reply
                .headers
                .iter()
                .filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"))
                .flat_map(|(_, own)| own.lines());
            self.set_cookies.extend(set.filter_map(|own| Some(own.split_once('=')?.0.trim().to_owned())));
        }
    }

    fn linked(&mut self, name: &str, value: &Term) -> Term {
        if let Some(fields) = value.fields() {
            Term::object(fields.into_iter().map(|(name, own)| (name.clone(), self.linked(&name, &own))).collect())
        } else if let Some(items) = value.items() {
            Term::list(items.iter().map(|own| self.linked(name, own)).collect())
        } else {
            let name = if name.eq_ignore_ascii_case("if-match") { "etag" } else { name };
            self.values.term_for(value.value().unwrap_or(&Value::Null), Spot { name, is_in_path: false })
        }
    }

    fn take_credentials(&mut self, request: &mut Request, exchange: &Exchange) {
        let cookies = exchange
            .headers
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case("cookie"))
            .flat_map(|(_, own)| own.split(';'));
        let (returned, brought): (Vec<_>, Vec<_>) = cookies
            .map(str::trim)
            .partition(|own| self.set_cookies.contains(own.split('=').next().unwrap_or_default()));
        self.returns_cookies |= !returned.is_empty();
        let is_a_trackers = |cookie: &str| TRACKER_COOKIES.iter().any(|start| cookie.starts_with(start));
        let brought = Vec::from_iter(brought.into_iter().filter(|own| !own.is_empty() && !is_a_trackers(own)));
        request.headers.extend((!brought.is_empty()).then(|| ("Cookie".into(), brought.join("; ").into())));
        let is_a_key = |name: &str| is_secret_name(name) && !name.to_ascii_lowercase().contains("srf");
        let named = |wanted: &dyn Fn(&str) -> bool| request.headers.iter().position(|(name, _)| wanted(name));
        let Some(at) = named(&|name| name.eq_ignore_ascii_case("authorization")).or(named(&is_a_key)) else { return };
        let (name, value) = request.headers.remove(at);
        let text = value.as_str().unwrap_or_default();
        let basic =
            text.strip_prefix("Basic ").and_then(|own| String::from_utf8(BASE64_STANDARD.decode(own).ok()?).ok());
        request.auth = Some(match (text.strip_prefix("Bearer "), basic.as_ref().and_then(|own| own.split_once(':'))) {
            (Some(token), _) if name.eq_ignore_ascii_case("authorization") => Auth::Bearer(token.into()),
            (_, Some((user, password))) => Auth::Basic(user.into(), password.into()),
            _ => Auth::Header(name, value),
        });
    }
}

/// Gives the names of the files that the body holds. A recording does not keep their content.
fn set_body(request: &mut Request, exchange: &Exchange) -> Vec<String> {
    let upload = |path: &str| Term::object(vec![("file".into(), crate::names::upload_name(path).into())]);
    if let Some((fields, files)) = exchange.multipart() {
        let uploads = files.iter().map(|(name, file)| (name.clone(), upload(file))).collect();
        request.body = Body::Multipart(fields.into_iter().map(|(name, value)| (name, value.into())).collect(), uploads);
        return files.into_iter().map(|(_, file)| file).collect();
    }
    match std::str::from_utf8(&exchange.body) {
        Ok("") => {}
        Ok(text) => request.set_text_body(text.into()),
        Err(_) => {
            request.body = Body::File(upload("body.bin"));
            return vec!["body.bin".into()];
        }
    }
    Vec::new()
}
