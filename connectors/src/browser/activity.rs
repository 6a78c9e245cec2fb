//! What a page does by itself: its navigations, requests, console and dialogs.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};
use skillflow_registry::page::PageRequest;
use skillflow_registry::{is_secret_name, plain};
use tokio::time::Instant;
use url::{Origin, Url};

const REQUESTS_KEPT: usize = 200;
const LINES_KEPT: usize = 100;
const TEXT_CHARS: usize = 2_000;
/// What a page posts by itself and waits this long for is a long poll, whenever it comes again.
const LONG_POLL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Activity {
    /// The main frame's id.
    frame: String,
    origin: Option<Origin>,
    /// Added to the requests to that origin.
    pub headers: BTreeMap<String, String>,
    pub url: String,
    pub is_loading: bool,
    pub has_crashed: bool,
    /// The HTTP status of the latest document.
    pub status: Option<u16>,
    /// Why the latest document did not come.
    pub failure: Option<String>,
    /// When a document or data last came, or the address changed.
    pub loaded_at: Option<Instant>,
    pub requests: VecDeque<(String, PageRequest)>,
    pub console: VecDeque<String>,
    pending: HashMap<String, Pending>,
    /// Writes to the origin that got no answer.
    lost: Vec<PageRequest>,
    /// Whether a step has acted on this document. Until then, no request is a step's write.
    pub is_acted_on: bool,
    /// The paths of the requests that the page repeats in the background.
    polls: HashSet<String>,
    /// The document's requests for scripts and data that have failed, and not succeeded since.
    pub failed: Vec<PageRequest>,
    /// What alerts have said since the last step began.
    pub alerts: Vec<String>,
    /// What the page's own requests give away, for the case to mask.
    pub secrets: Vec<String>,
    pub warnings: Vec<String>,
    /// The input behind a file dialog that has opened.
    pub chooser: Option<Value>,
}

struct Pending {
    request: PageRequest,
    since: Instant,
    is_write: bool,
    is_document: bool,
}

impl Activity {
    pub fn new(frame: &str, site: &Url) -> Self {
        Self { frame: frame.into(), origin: Some(site.origin()), ..Self::default() }
    }

    pub fn loaded_since(&self, since: Instant) -> Option<Duration> {
        self.loaded_at?.checked_duration_since(since)
    }

    /// A read that is older than `patience` is taken for a long poll.
    pub fn is_busy(&self, patience: Duration) -> bool {
        let is_awaited = |one: &Pending| one.is_write && one.request.status.is_none() || one.since.elapsed() < patience;
        self.is_loading || self.pending.values().any(is_awaited)
    }

    /// The writes that got no answer, and with `gives_up` those that still wait for one.
    pub fn lost_writes(&mut self, gives_up: bool) -> Vec<PageRequest> {
        let late = self.pending.extract_if(|_, one| gives_up && one.is_write && one.request.status.is_none());
        self.lost.drain(..).chain(late.map(|(_, one)| one.request)).collect()
    }

    pub fn hear(&mut self, event: &str, with: Value) -> Option<(&'static str, Value)> {
        let (text, is_main) = (|value: &Value| cut(&plain(value)), with["frameId"] == self.frame);
        match event {
            "Page.frameRequestedNavigation" if is_main && with["disposition"] == "currentTab" => {
                self.loaded_at = Some(Instant::now())
            }
            "Page.frameStartedLoading" if is_main => self.is_loading = true,
            "Page.frameStoppedLoading" if is_main => (self.is_loading, self.loaded_at) = (false, Some(Instant::now())),
            "Page.frameNavigated" if with["frame"]["id"] == self.frame => self.navigated(&with["frame"]),
            "Page.navigatedWithinDocument" if is_main => {
                (self.url, self.loaded_at) = (plain(&with["url"]), Some(Instant::now()))
            }
            "Page.windowOpen" => self
                .warnings
                .push(format!("the page opened {} in a new window, which no step sees", text(&with["url"]))),
            "Page.fileChooserOpened" => self.chooser = Some(with["backendNodeId"].clone()),
            "Page.javascriptDialogOpening" => {
                self.alerts.push(text(&with["message"]));
                self.alerts.drain(..self.alerts.len().saturating_sub(LINES_KEPT));
                self.log(format!("{} dialog, accepted: {}", text(&with["type"]), text(&with["message"])));
                return Some((
                    "Page.handleJavaScriptDialog",
                    json!({"accept": true, "promptText": with["defaultPrompt"].as_str().unwrap_or_default()}),
                ));
            }
            "Inspector.targetCrashed" => self.has_crashed = true,
            "Runtime.consoleAPICalled" => {
                let shown = |argument: &Value| text(argument.get("value").unwrap_or(&argument["description"]));
                let words: Vec<_> = with["args"].as_array().into_iter().flatten().map(shown).collect();
                self.log(format!("{}: {}", text(&with["type"]), words.join(" ")));
            }
            "Runtime.exceptionThrown" => {
                let details = &with["exceptionDetails"];
                self.log(format!(
                    "uncaught: {}",
                    text(details["exception"].get("description").unwrap_or(&details["text"]))
                ));
            }
            "Network.requestWillBeSent" => self.begin(&with, is_main),
            "Network.requestWillBeSentExtraInfo" => self.learn(&with["headers"]),
            "Network.responseReceived" => self.answered(&plain(&with["requestId"]), &with["response"]),
            "Network.loadingFinished" | "Network.loadingFailed" => self.end(&with),
            "Fetch.requestPaused" => return Some(("Fetch.continueRequest", self.with_headers(&with))),
            _ => {}
        }
        None
    }

    fn navigated(&mut self, frame: &Value) {
        let url = frame.get("unreachableUrl").unwrap_or(&frame["url"]);
        self.url = plain(url) + frame["urlFragment"].as_str().unwrap_or_default();
        // Nothing more is heard of the last document's requests.
        self.pending.retain(|id, _| frame["loaderId"] == *id);
        (self.failed, self.is_acted_on) = Default::default();
    }

    fn log(&mut self, line: String) {
        self.console.push_back(cut(&line));
        self.console.drain(..self.console.len().saturating_sub(LINES_KEPT));
    }

    fn is_own(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| Some(url.origin()) == self.origin)
    }

    fn begin(&mut self, with: &Value, is_main: bool) {
        let [id, method, url] = [&with["requestId"], &with["request"]["method"], &with["request"]["url"]].map(plain);
        with.get("redirectResponse").inspect(|response| self.answered(&id, response));
        // A worker's script has no loader, and only the worker hears of its end.
        if !url.starts_with("http") || with["loaderId"] == "" {
            return;
        }
        self.learn(&with["request"]["headers"]);
        let (kind, request) = (plain(&with["type"]), PageRequest { method, url: cut(&url), ..PageRequest::default() });
        let is_document = kind == "Document" && is_main;
        if is_document {
            (self.status, self.failure) = (None, None);
        }
        if is_document || ["XHR", "Fetch", "Script"].contains(&kind.as_str()) && is_main {
            let is_a_steps = self.is_acted_on && self.is_own(&url) && !self.polls.contains(without_query(&url));
            let is_write =
                !["GET", "HEAD", "OPTIONS"].contains(&request.method.as_str()) && (is_document || is_a_steps);
            self.pending
                .insert(id.clone(), Pending { request: request.clone(), since: Instant::now(), is_write, is_document });
        }
        self.requests.push_back((id, request));
        self.requests.drain(..self.requests.len().saturating_sub(REQUESTS_KEPT));
    }

    fn listed(&mut self, id: &str) -> Option<&mut PageRequest> {
        self.requests.iter_mut().rfind(|(own, _)| own == id).map(|(_, request)| request)
    }

    fn answered(&mut self, id: &str, response: &Value) {
        let status = response["status"].as_u64().and_then(|status| status.try_into().ok());
        self.listed(id).into_iter().for_each(|request| request.status = status);
        if let Some(pending) = self.pending.get_mut(id) {
            pending.request.status = status;
            self.status = if pending.is_document { status } else { self.status };
        }
    }

    fn end(&mut self, with: &Value) {
        let (id, error) = (plain(&with["requestId"]), with["errorText"].as_str().map(str::to_owned));
        self.listed(&id).into_iter().for_each(|request| request.error.clone_from(&error));
        let Some(Pending { request, is_write, is_document, since }) = self.pending.remove(&id) else { return };
        self.loaded_at = Some(Instant::now());
        if !is_write && request.method == "POST" && since.elapsed() > LONG_POLL {
            self.polls.insert(without_query(&request.url).into());
        }
        // The page may call off a request itself.
        let error = if request.status.is_none() && with["canceled"] != true { error } else { None };
        self.failed.retain(|earlier| earlier.url != request.url);
        if !is_document && (error.is_some() || request.status >= Some(400)) && self.failed.len() < REQUESTS_KEPT {
            self.failed.push(PageRequest { error: error.clone(), ..request.clone() });
        }
        let Some(error) = error else { return };
        if is_document {
            self.failure = Some(format!("{} {}: {error}", request.method, request.url));
        }
        let never_left =
            ["REFUSED", "NAME_NOT_RESOLVED", "CERT", "SSL", "BLOCKED"].iter().any(|cause| error.contains(cause));
        self.lost.extend((is_write && !never_left).then_some(PageRequest { error: Some(error), ..request }));
    }

    fn learn(&mut self, headers: &Value) {
        for (name, value) in headers.as_object().into_iter().flatten().filter(|(name, _)| is_secret_name(name)) {
            let value = plain(value);
            let values: Vec<_> = match name.eq_ignore_ascii_case("cookie") {
                true => value.split(';').filter_map(|pair| Some(pair.split_once('=')?.1)).collect(),
                false => value.rsplit(' ').take(1).collect(),
            };
            for secret in values {
                self.secrets.extend((!self.secrets.iter().any(|known| known == secret)).then(|| secret.to_owned()));
            }
        }
    }

    /// Adds the service's headers to a paused request. A header that the page has set itself is kept.
    fn with_headers(&self, paused: &Value) -> Value {
        let (request, mut answer) = (&paused["request"], json!({"requestId": paused["requestId"]}));
        if self.is_own(&plain(&request["url"]))
            && let Some(own) = request["headers"].as_object()
        {
            let added =
                self.headers.iter().filter(|(name, _)| own.keys().all(|other| !other.eq_ignore_ascii_case(name)));
            let all = own
                .iter()
                .map(|(name, value)| (name, plain(value)))
                .chain(added.map(|(name, value)| (name, value.clone())));
            answer["headers"] = all.map(|(name, value)| json!({"name": name, "value": value})).collect();
        }
        answer
    }
}

fn without_query(url: &str) -> &str {
    url.split('?').next().unwrap_or_default()
}

/// Between words, as the start of a secret could not be recognised.
fn cut(text: &str) -> String {
    let Some((end, _)) = text.char_indices().nth(TEXT_CHARS) else { return text.to_owned() };
    format!("{}…", &text[..text[..end].rfind([' ', '&', '?', ',']).unwrap_or(0)])
}
