//! One page in a browser context of its own, for one case.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use skillflow_registry::page::Cookie;
use skillflow_registry::{Context, Error, ErrorKind, Request, Result, plain};
use tokio::time::{Instant, sleep, timeout_at};

use super::Site;
use super::activity::Activity;
use super::process::Process;
use super::protocol::Protocol;
use super::tree::Tree;

const WINDOW: (u32, u32) = (1280, 800);
const POLL: Duration = Duration::from_millis(10);
/// How long a page has to be still to count as settled.
pub(super) const STILL: Duration = Duration::from_millis(100);
const AT_REST: Duration = Duration::from_millis(500);
/// A clock or an animation never is.
const RESTLESS: Duration = Duration::from_millis(1_500);
/// Of a call's time, what is kept for saying what went wrong.
const MARGIN: Duration = Duration::from_millis(300);
/// The JavaScript expression for the state that `watch.js` keeps in the page.
const WATCH: &str = r#"globalThis[Symbol.for("skillflow")]"#;

pub(super) struct Browser {
    pub protocol: Protocol,
    pub _process: Process,
}

pub(super) struct Tab {
    pub site: Arc<Site>,
    pub identity: Option<String>,
    pub page: Protocol,
    activity: Arc<Mutex<Activity>>,
    /// One step at a time has it.
    pub turn: tokio::sync::Mutex<Visit>,
    context: Value,
    browser: Arc<Browser>,
}

/// The state that the case's earlier steps have left in this tab.
pub(super) struct Visit {
    /// Each is handed over once, so that a logout on the page lasts.
    pub cookies: Vec<Cookie>,
    pub token: Option<String>,
    pub load_time: Duration,
    pub acted_at: Instant,
    /// The page and its address just before the latest action, until a read has seen the page come to rest.
    pub before_action: Option<(Tree, String)>,
}

impl Tab {
    pub async fn open(browser: Arc<Browser>, site: Arc<Site>, identity: Option<String>) -> Result<Self> {
        let root = &browser.protocol;
        let context =
            root.send("Target.createBrowserContext", json!({"disposeOnDetach": true})).await?["browserContextId"]
                .take();
        let refuse_downloads =
            root.send("Browser.setDownloadBehavior", json!({"behavior": "deny", "browserContextId": context}));
        let target = root
            .send("Target.createTarget", json!({"url": "about:blank", "browserContextId": context}))
            .await?["targetId"]
            .take();
        let attached = root.send("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await?;
        let activity = Arc::new(Mutex::new(Activity::new(&plain(&target), &site.url)));
        let heard = Arc::clone(&activity);
        let listener = move |event: &str, with| heard.lock().unwrap_or_else(PoisonError::into_inner).hear(event, with);
        let page = root.of_page(&plain(&attached["sessionId"]), Box::new(listener));
        let window = json!({"width": WINDOW.0, "height": WINDOW.1, "deviceScaleFactor": 1, "mobile": false});
        let set_up = ["Page.enable", "Network.enable", "Runtime.enable", "Inspector.enable", "DOM.enable"]
            .map(|method| (method, json!({})));
        let set_up = set_up.into_iter().chain([
            ("Emulation.setDeviceMetricsOverride", window),
            ("Emulation.setFocusEmulationEnabled", json!({"enabled": true})),
            ("Page.setInterceptFileChooserDialog", json!({"enabled": true})),
            ("Page.addScriptToEvaluateOnNewDocument", json!({"source": include_str!("watch.js")})),
        ]);
        let sent: Vec<_> =
            set_up.map(|(method, parameters)| page.send(method, parameters)).chain([refuse_downloads]).collect();
        let turn = Visit {
            cookies: Vec::new(),
            token: None,
            load_time: Duration::ZERO,
            acted_at: Instant::now(),
            before_action: None,
        }
        .into();
        let tab = Self { site, identity, page, activity, turn, context, browser };
        for answer in sent {
            answer.await?;
        }
        Ok(tab)
    }

    pub fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The current page's path, in the form that `web_open` takes.
    pub fn path(&self) -> String {
        let url = self.activity().url.clone();
        self.site.path_of(&url).map_or(url, |path| path.split(['?', '#']).next().unwrap_or_default().to_owned())
    }

    pub async fn evaluate(&self, expression: &str) -> Result<Value> {
        let mut answer =
            self.page.send("Runtime.evaluate", json!({"expression": expression, "returnByValue": true})).await?;
        Ok(answer["result"]["value"].take())
    }

    pub async fn tree(&self) -> Result<Tree> {
        let mut tree = Tree::new(&self.page.send("Accessibility.getFullAXTree", json!({})).await?);
        let boxes = |at: usize| self.page.send("DOM.getContentQuads", json!({"backendNodeId": tree.0[at].element}));
        let asked: Vec<_> = tree.seams().into_iter().map(|seam| (seam, seam.map(boxes))).collect();
        for (seam, [first, second]) in asked {
            let (Ok(first), Ok(second)) = (first.await, second.await) else { continue };
            let end = first["quads"].as_array().and_then(|quads| quads.last()).and_then(|quad| quad[2].as_f64());
            let gap = end.zip(second["quads"][0][0].as_f64()).map(|(end, start)| (start - end).abs());
            // A highlight is often padded.
            let is_marked = seam.iter().any(|at| tree.above(*at).any(|other| tree.0[other].role == "mark"));
            tree.0[seam[1]].is_a_suffix = gap.is_some_and(|pixels| pixels < if is_marked { 8.0 } else { 1.5 });
        }
        tree.name_values();
        Ok(tree)
    }

    /// Does a task of `element.js`.
    pub async fn on(&self, element: &Value, task: &str, value: &str) -> Result<Value> {
        let object = self.page.send("DOM.resolveNode", json!({"backendNodeId": element})).await?;
        let call = json!({
            "objectId": object["object"]["objectId"],
            "functionDeclaration": include_str!("element.js"),
            "arguments": [{"value": task}, {"value": value}],
            "awaitPromise": true,
            "returnByValue": true,
        });
        let mut answer = self.page.send("Runtime.callFunctionOn", call).await?;
        match answer["exceptionDetails"]["exception"]["description"].as_str() {
            Some(thrown) => {
                Err(Error::msg(format!("the element cannot be used: {}", thrown.lines().next().unwrap_or_default())))
            }
            None => Ok(answer["result"]["value"].take()),
        }
    }

    /// Until nothing loads, and nothing has changed for `still`, counted from `since` at the earliest.
    async fn settled(&self, since: Instant, still: Duration) {
        let mut idle_since = None;
        while !self.activity().has_crashed && !self.page.is_lost() {
            let (is_busy, loaded_at) = {
                let activity = self.activity();
                (activity.is_busy(self.site.wait), since + activity.loaded_since(since).unwrap_or_default())
            };
            idle_since = if is_busy { None } else { idle_since.or(Some(Instant::now())) };
            if !is_busy && loaded_at.elapsed() >= still {
                let is_still = self
                    .evaluate(&format!("{WATCH}?.stillFor() ?? performance.now()"))
                    .await
                    .is_ok_and(|millis| millis.as_f64() >= Some(still.as_secs_f64() * 1e3));
                let is_restless = idle_since.is_some_and(|idle| idle.elapsed() > RESTLESS);
                if (is_still || is_restless) && !self.activity().is_busy(self.site.wait) {
                    return;
                }
            }
            sleep(POLL).await;
        }
    }

    /// Waits for the page, and tells the step what it did meanwhile.
    pub async fn settle(&self, cx: &Context, began: Instant, since: Instant, still: Duration) -> Result<()> {
        let is_late =
            timeout_at(began + cx.terms.timeout.saturating_sub(MARGIN), self.settled(since, still)).await.is_err();
        let mut activity = self.activity();
        activity.warnings.drain(..).for_each(|warning| cx.warn(warning));
        cx.note(|notes| notes.secrets.extend(activity.secrets.iter().map(|secret| (None, secret.clone()))));
        for lost in activity.lost_writes(is_late) {
            if let Ok(url) = lost.url.parse() {
                let (method, headers, body) = (lost.method.parse().unwrap_or_default(), Default::default(), Vec::new());
                cx.record_lost(
                    &Request::new(method, url, headers, body),
                    lost.error.as_deref().unwrap_or("no answer came in time"),
                );
            }
        }
        match &activity.failure {
            _ if activity.has_crashed => Err(Error::msg("the page has crashed")),
            _ if self.page.is_lost() => Err(Error::new(ErrorKind::Unreachable, "the browser has ended")),
            Some(failure) => Err(Error::new(ErrorKind::Unreachable, failure)),
            None if is_late => Err(Error::msg("the page did not finish loading in time; raise the step's `timeout`")),
            None => Ok(()),
        }
    }

    /// For a check that cannot be waited for: whether the page has no timer or refresh coming, or has had its time.
    pub async fn is_at_rest(&self, cx: &Context, began: Instant, since: Instant) -> Result<bool> {
        self.settle(cx, began, since, AT_REST).await?;
        let has_plans = self.evaluate(&format!("{WATCH}?.hasPlans()")).await;
        let end = (since + self.site.wait).min(began + cx.terms.timeout / 2);
        if Instant::now() >= end || has_plans.is_ok_and(|has| has != true) {
            return Ok(true);
        }
        sleep(STILL).await;
        Ok(false)
    }

    /// The fields about the current page that are in the output of every browser skill.
    pub async fn whereabouts(&self, visit: &Visit) -> Value {
        let (title, path) = (self.evaluate("document.title").await.unwrap_or_default(), self.path());
        let activity = self.activity();
        json!({"url": activity.url, "path": path, "title": title, "status": activity.status, "load_ms": visit.load_time.as_millis() as u64})
    }
}

impl Visit {
    /// A step that loads nothing leaves the time of the last that did.
    pub fn time_load(&mut self, tab: &Tab) {
        self.load_time = tab.activity().loaded_since(self.acted_at).unwrap_or(self.load_time);
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        drop(self.browser.protocol.send("Target.disposeBrowserContext", json!({"browserContextId": self.context})));
    }
}
