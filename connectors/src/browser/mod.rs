//! The user's Chrome or Chromium as skills. A run starts one browser at its first `web_open`, and each case has a context
//! of its own in it.

mod act;
mod activity;
mod keys;
mod locate;
mod look;
mod number;
mod open;
mod process;
mod protocol;
mod site;
mod specs;
mod tab;
mod tree;
mod witness;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillflow_registry::page::{WEB_ACTION, WEB_OPEN};
use skillflow_registry::{Context, Error, ErrorKind, Result, Skill, SkillSpec};
use tokio::sync::Mutex;
use tokio::time::Instant;

pub use self::process::Launch;
use self::protocol::Protocol;
pub use self::site::{Site, TokenPlace};
use self::tab::{Browser, Tab};

pub struct BrowserSkill {
    spec: SkillSpec,
    site: Arc<Site>,
    /// Why no browser can be started, which is looked up once.
    lack: OnceLock<Option<String>>,
}

#[derive(Default)]
struct RunsBrowser(Mutex<Option<Arc<Browser>>>);

/// One for each service and identity.
#[derive(Default)]
struct CasesTabs(Mutex<Vec<Arc<Tab>>>);

impl BrowserSkill {
    pub fn all(site: Site) -> [Self; 3] {
        let site = Arc::new(site);
        [specs::open, specs::action, specs::read].map(|spec| Self {
            spec: spec(&site),
            site: Arc::clone(&site),
            lack: OnceLock::new(),
        })
    }

    async fn browser(&self, cx: &Context) -> Result<Arc<Browser>> {
        let [_, of_run] = cx.kept();
        let slot = of_run.get::<RunsBrowser>();
        let mut slot = slot.0.lock().await;
        if let Some(browser) = slot.as_ref().filter(|browser| !browser.protocol.is_lost()) {
            return Ok(Arc::clone(browser));
        }
        let misconfigured = |cause| Error::new(ErrorKind::Misconfigured, cause);
        let (process, address) = self.site.launch.start().await.map_err(misconfigured)?;
        let protocol = Protocol::connect(&address).await.map_err(misconfigured)?;
        Ok(Arc::clone(slot.insert(Browser { protocol, _process: process }.into())))
    }

    async fn tab(&self, cx: &Context) -> Result<Arc<Tab>> {
        let ([of_case, _], identity) = (cx.kept(), cx.identity_name());
        let tabs = of_case.get::<CasesTabs>();
        let mut tabs = tabs.0.lock().await;
        if let Some(tab) =
            tabs.iter().find(|tab| tab.site.service == self.site.service && tab.identity.as_ref() == identity)
        {
            return Ok(Arc::clone(tab));
        } else if self.spec.name != WEB_OPEN {
            let who = identity.map(|name| format!(" as {name}")).unwrap_or_default();
            return Err(Error::msg(format!("no page is open{who}; put `{WEB_OPEN}` before this step")));
        }
        let tab = Arc::new(Tab::open(self.browser(cx).await?, Arc::clone(&self.site), identity.cloned()).await?);
        cx.add_witness(tab.clone());
        tabs.push(Arc::clone(&tab));
        Ok(tab)
    }
}

#[async_trait]
impl Skill for BrowserSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    fn lack(&self) -> Option<String> {
        self.lack.get_or_init(|| self.site.launch.locate().err()).clone()
    }

    fn objection(&self, input: &str, value: &Value) -> Option<String> {
        let text = value.as_str()?;
        match input {
            "path" => self.site.url_of(text).err(),
            "name" | "text" | "within" | "test_id" if text.trim().is_empty() => {
                Some(format!("`{input}` is empty; remove it"))
            }
            "name" | "text" | "within" if text.starts_with("//") || text.starts_with("xpath=") => {
                Some("a plan has no XPath; name the element as a person sees it, or by its `test_id`".into())
            }
            _ => None,
        }
    }

    fn objection_to_all(&self, inputs: &Map<String, Value>) -> Option<String> {
        act::mistake(inputs)
    }

    async fn call(&self, cx: &Context, inputs: Map<String, Value>) -> Result<Value> {
        let began = Instant::now();
        let tab = self.tab(cx).await?;
        match self.spec.name.as_str() {
            WEB_OPEN => tab.go(cx, &inputs, began).await,
            WEB_ACTION => tab.act(cx, &inputs, began).await,
            _ => tab.read(cx, &inputs, began).await,
        }
    }
}
