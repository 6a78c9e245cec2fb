//! What Postman's sandbox gives a script: `pm`, and the older `postman`, `tests` and `responseBody`.

use skillflow_plan::ReplyPart;
use skillflow_registry::is_in;

use super::Script;
use super::calls::argument;
use super::responses::part;
use super::value::Js;
use super::variables::{LEVELS, Level};
use crate::draft::Step;
use crate::postman::request;
use crate::term::{Kind, Term};

const GLOBALS: &str = "pm postman tests environment globals data request console JSON Math Object Array Number String Boolean Date \
    RegExp Error TypeError Buffer URL URLSearchParams Map Set Promise _ CryptoJS tv4 Ajv cheerio xml2Json moment atob btoa require eval \
    parseInt parseFloat isNaN isFinite encodeURIComponent decodeURIComponent encodeURI decodeURI setTimeout setInterval \
    clearTimeout clearInterval responseCookies iteration NaN Infinity";

/// The levels that a store of variables reads, and so the first of which it writes.
fn levels_of(store: &str) -> Option<&'static [Level]> {
    Some(match store {
        "pm.variables" => &LEVELS,
        "pm.environment" | "environment" => &[Level::Environment],
        "pm.collectionVariables" => &[Level::Collection],
        "pm.globals" | "globals" => &[Level::Global],
        "pm.iterationData" | "data" => &[Level::Data],
        _ => return None,
    })
}

impl Script<'_> {
    pub(super) fn global(&mut self, name: &str) -> Js {
        match (name, self.step) {
            ("responseBody", Some(step)) => part(step, ReplyPart::Text).into(),
            ("responseTime", Some(step)) => part(step, ReplyPart::DurationMs).into(),
            ("responseCode" | "responseHeaders", Some(step)) => Js::Response(step, name.into()),
            _ if is_in(GLOBALS, name) => Js::Host(name.into()),
            _ => Js::Foreign(name.into()),
        }
    }

    pub(super) fn host_member(&mut self, path: &str, name: &str) -> Js {
        let request = self.run.request.clone();
        let of_request = |holder: Term, key: &str| match holder.clone().has(key).is(true) {
            true => holder.field(key).into(),
            false => Js::undefined(),
        };
        match (path, name) {
            ("pm", "response") => self.step.map_or(Js::undefined(), |step| Js::Response(step, "".into())),
            ("pm.info", "requestName") | ("request", "name") => Term::from(self.run.request_name.clone()).into(),
            ("pm.request" | "request", "method") | ("pm.request", "auth") => of_request(request, name),
            ("pm.request.body", "raw") | ("request", "data") if request.clone().field("body").has("raw").is(true) => {
                request.field("body").field("raw").into()
            }
            ("tests", _) => {
                let cell = self.test_cell(name);
                self.read(&cell)
            }
            ("environment" | "globals" | "data", _) => self.variable(levels_of(path).unwrap_or_default(), name),
            _ => Js::Host(format!("{path}.{name}").into()),
        }
    }

    pub(super) fn host_call(&mut self, path: &str, arguments: &[Js]) -> Js {
        let (holder, name) = path.rsplit_once('.').unwrap_or(("", path));
        if let Some(levels) = levels_of(holder) {
            return self.store_call(levels, name, arguments);
        }
        let (first, second) = (argument(arguments, 0), argument(arguments, 1));
        match (holder, name, self.step) {
            ("pm", "test", _) => self.test(&second),
            ("pm" | "chai", "expect", _) => return self.expect(first),
            ("pm.expect" | "chai.expect" | "assert" | "chai.assert", "fail", _) => self.check(false.into()),
            ("", "done", _) => {
                let is_an_error = self.truthy(&first);
                self.require(is_an_error.not());
            }
            ("pm", "sendRequest", _) => return self.send(&first, &second),
            ("postman" | "pm.execution", "setNextRequest", _) => {
                let name = self.term(&first);
                if name != self.run.next_name.clone().map_or(Term::null(), Term::from) {
                    self.obstacle("`setNextRequest` changes the order of the requests; for polling, use `until`");
                }
            }
            ("postman", "getResponseHeader", Some(step)) => return Js::Data(self.header(step, &first)),
            ("postman", _, _) if name.contains("Variable") => return self.older_store_call(name, arguments),
            ("pm.cookies", "get", Some(step)) => return self.cookie(step, &first).into(),
            ("pm.cookies", "has", Some(_)) => return Js::unknown("it asks whether a cookie is set"),
            ("pm.request.headers", "add" | "upsert" | "remove", None)
            | ("pm.request", "addHeader" | "upsertHeader" | "removeHeader", None) => {
                self.change_header(name, arguments);
            }
            ("", "setTimeout" | "setInterval", _) => {
                self.obstacle("the script waits; to wait for a result, use `until`");
                return self.call_unfollowed("it runs after a pause", arguments);
            }
            ("pm.test", "skip", _) | ("console" | "pm.visualizer", ..) => {}
            _ if path.starts_with("pm.request.")
                && is_in("add upsert remove update clear addQueryParams removeQueryParams", name)
                || is_in("skipRequest runRequest jar", name) && path.starts_with("pm.") =>
            {
                self.obstacle(format!("`{path}` is not translated"));
                return self.opaque(path, arguments);
            }
            _ => return self.library_call(path, arguments),
        }
        Js::undefined()
    }

    /// A test catches what its function throws, and fails.
    fn test(&mut self, function: &Js) {
        let was_in_try = std::mem::replace(&mut self.is_in_try, false);
        if !function.is_undefined() {
            self.call(function, vec![Js::Host("done".into())]);
        }
        self.is_in_try = was_in_try;
    }

    fn store_call(&mut self, levels: &[Level], name: &str, arguments: &[Js]) -> Js {
        let first = argument(arguments, 0);
        match (name, self.known_text(&first)) {
            ("get", Some(variable)) => return self.variable(levels, &variable),
            ("has", Some(variable)) => {
                let value = self.variable(levels, &variable);
                return self.data_if_set(&value).defined.into();
            }
            ("replaceIn", _) => {
                let text = self.term(&first);
                return self.expand(&text).into();
            }
            ("set", _) => self.set_variable(levels[0], &first, Some(argument(arguments, 1))),
            ("unset", _) => self.set_variable(levels[0], &first, None),
            ("clear", _) => self.clear_variables(levels[0]),
            _ => return self.opaque(name, arguments),
        }
        Js::undefined()
    }

    /// `postman.setEnvironmentVariable` and its like. They store a value as text.
    fn older_store_call(&mut self, name: &str, arguments: &[Js]) -> Js {
        let levels = if name.contains("Global") { [Level::Global] } else { [Level::Environment] };
        match name.trim_end_matches(char::is_lowercase).get(..3) {
            Some("set") => {
                let value = self.data(&argument(arguments, 1));
                let text = super::value::Data { value: value.as_text(), ..value };
                self.store_call(&levels, "set", &[argument(arguments, 0), Js::Data(text)])
            }
            Some("get") => self.store_call(&levels, "get", arguments),
            _ => self.store_call(&levels, if name.ends_with('s') { "clear" } else { "unset" }, arguments),
        }
    }

    fn change_header(&mut self, method: &str, arguments: &[Js]) {
        let given = self.term(&argument(arguments, 0));
        let given = if method.starts_with("remove") {
            vec![("key".to_owned(), given)]
        } else {
            request::pairs(&Term::list(vec![given]))
        };
        let is_certain = self.run.facts.simplify(&Term::all(self.guards.clone())).is(true) && self.loops.is_empty();
        let (Some((key, value)), true) = (given.into_iter().next(), is_certain) else {
            return self.obstacle("a script changes the request's headers under a condition");
        };
        let name = if method.starts_with("remove") { value.as_str().unwrap_or_default().to_owned() } else { key };
        let mut headers = request::pairs(&self.run.request.clone().field("header"));
        headers.retain(|(own, _)| method.starts_with("add") || !own.eq_ignore_ascii_case(&name));
        headers.extend((!method.starts_with("remove")).then_some((name, value)));
        let as_entry =
            |(key, value): (String, Term)| Term::object(vec![("key".into(), key.into()), ("value".into(), value)]);
        self.run.request =
            request::with_field(&self.run.request, "header", Term::list(headers.into_iter().map(as_entry).collect()));
    }

    /// `pm.sendRequest` becomes a step, if it is sure to be sent.
    fn send(&mut self, options: &Js, callback: &Js) -> Js {
        let (when, code) = (self.run.facts.simplify(&Term::all(self.guards.clone())), self.source().code.clone());
        if !when.is(true) && self.step.is_none() && self.run.sent.contains(&code) {
            // A script that fetches a token only when it has none. The plan uses the first token, and fails if it got none.
            let guards = std::mem::take(&mut self.guards);
            self.require(when.not());
            self.guards = guards;
            return Js::undefined();
        }
        let options = self.term(options);
        let mut faults = Vec::from_iter(
            (!when.is(true) || !self.loops.is_empty()).then(|| "its request is only sent under a condition".to_owned()),
        );
        let mut sent = request::read(&options, true, &mut |text| text.clone(), &mut faults);
        faults.extend(sent.base.obstacle());
        if !faults.is_empty() {
            self.obstacle(faults[0].clone());
            return self.call_unfollowed(&faults[0], std::slice::from_ref(callback));
        }
        self.fill_unknown_values(&mut sent);
        let response = Js::Response(self.run.draft.steps.len(), "".into());
        self.run.draft.steps.push(Step { is_from_a_script: true, ..Step::new("", sent) });
        self.run.sent.insert(code);
        if callback.is_callable() {
            self.callbacks.push_back((
                self.guards.clone(),
                callback.clone(),
                vec![Term::null().into(), response.clone()],
            ));
        }
        response
    }

    /// A value that cannot be worked out becomes a variable, for the user to give.
    pub fn fill_unknown_values(&mut self, request: &mut crate::draft::Request) {
        for (name, value) in request.values_mut() {
            let Some(reason) = value.obstacle() else { continue };
            let name = if name.is_empty() { "value" } else { name };
            self.obstacle(format!(
                "a value of the request is not known, because {reason}; the plan reads `{name}` from the configuration"
            ));
            let is_whole = |own: &Term| !matches!(own.kind(), Kind::Text | Kind::List | Kind::Object(_));
            *value = value
                .replace(&mut |own| (is_whole(own) && own.obstacle().is_some()).then(|| Term::unset_variable(name)));
        }
    }
}
