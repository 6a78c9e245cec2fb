//! `web_open`: hands the login over, and goes to a path.

use serde_json::{Map, Value, json};
use skillflow_registry::page::Cookie;
use skillflow_registry::{Context, Error, Result, plain};
use tokio::time::Instant;

use super::TokenPlace;
use super::tab::{STILL, Tab, Visit};

impl Tab {
    pub(super) async fn go(&self, cx: &Context, inputs: &Map<String, Value>, began: Instant) -> Result<Value> {
        let mut url = self.site.url_of(&inputs.get("path").map(plain).unwrap_or_default()).map_err(Error::msg)?;
        let mut visit = self.turn.lock().await;
        let mut login = cx.login_for(&url, inputs.get("guest").is_some_and(|guest| guest == true)).await?;
        let token =
            inputs.get("token").map(plain).filter(|token| visit.token.replace(token.clone()).as_ref() != Some(token));
        let mut script = None;
        match (&self.site.token_place, token) {
            (Some(TokenPlace::Cookie(name)), Some(token)) => login.cookies.push(Cookie::new(name, &token)),
            (Some(TokenPlace::LocalStorage(key)), Some(token)) => {
                let [origin, key, token] = [&url.origin().ascii_serialization(), key, &token].map(|text| json!(text));
                let source = format!("if (location.origin === {origin}) localStorage.setItem({key}, {token})");
                script =
                    Some(self.page.send("Page.addScriptToEvaluateOnNewDocument", json!({"source": source})).await?);
            }
            _ => {}
        }
        self.give_cookies(login.cookies, &mut visit).await?;
        for (name, value) in &login.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        if !login.headers.is_empty() {
            // The protocol's own extra headers would go to every origin.
            let pattern = format!("{}/*", url.origin().ascii_serialization());
            self.page.send("Fetch.enable", json!({"patterns": [{"urlPattern": pattern}]})).await?;
        }
        self.activity().headers = login.headers;
        self.activity().alerts.clear();

        (visit.acted_at, visit.before_action) = (Instant::now(), None);
        // It answers only once the document does.
        drop(self.page.send("Page.navigate", json!({"url": url.as_str()})));
        self.activity().is_loading = true;
        self.settle(cx, began, visit.acted_at, STILL).await?;
        visit.time_load(self);
        if let Some(script) = script {
            self.page.send("Page.removeScriptToEvaluateOnNewDocument", script).await?;
        }
        let status = self.activity().status;
        match status {
            Some(status @ 400..) => {
                let body = plain(&self.evaluate("document.body?.innerText ?? ''").await?);
                let message = format!("GET {} was refused with status {status}", self.path());
                Err(Error::refused(status, body, message))
            }
            _ if self.activity().url.starts_with("about:") => {
                Err(Error::msg(format!("{} is no page, but a download or empty", url.path())))
            }
            _ => Ok(self.whereabouts(&visit).await),
        }
    }

    async fn give_cookies(&self, mut cookies: Vec<Cookie>, visit: &mut Visit) -> Result<()> {
        cookies.retain(|cookie| !visit.cookies.contains(cookie));
        for Cookie { name, value, domain, path, is_http_only } in &cookies {
            let mut cookie = json!({"name": name, "value": value, "url": self.site.url.as_str(), "path": path, "httpOnly": is_http_only});
            domain.iter().for_each(|domain| cookie["domain"] = format!(".{domain}").into());
            self.page.send("Network.setCookie", cookie).await?;
        }
        visit.cookies.extend(cookies);
        Ok(())
    }
}
