//! `web_action`: waits until the element is ready, acts once, and waits for what follows.

use serde_json::{Map, Value, json};
use skillflow_registry::page::Locator;
use skillflow_registry::{Context, Error, ErrorKind, Result, is_secret_pair, plain};
use tokio::time::Instant;

use super::keys::Keystroke;
use super::look::locator;
use super::tab::{STILL, Tab};
use crate::endpoint::content::sendable;

pub(super) const ACTIONS: [&str; 8] = ["click", "fill", "select", "check", "uncheck", "hover", "press", "upload"];

/// What is wrong with an action's inputs, as far as they are known.
pub(super) fn mistake(inputs: &Map<String, Value>) -> Option<String> {
    let action = inputs.get("action")?.as_str()?;
    let takes_a_value = ["fill", "select", "press", "upload"].contains(&action);
    match inputs.get("value").filter(|value| !value.is_null()) {
        _ if !ACTIONS.contains(&action) => None,
        None if takes_a_value => Some(format!("`{action}` needs a `value`; add one")),
        Some(_) if !takes_a_value => Some(format!("`{action}` takes no `value`; remove it")),
        _ if action != "press"
            && !["role", "name", "text", "test_id"].iter().any(|name| inputs.contains_key(*name)) =>
        {
            Some(format!("`{action}` needs an element; add its `role` and `name`"))
        }
        Some(Value::String(name)) if action == "press" && !name.contains('$') => Keystroke::named(name).err(),
        _ => None,
    }
}

/// Makes an error final. Once an action has been done, calling the skill again would do it twice.
fn for_good(error: Error) -> Error {
    match error.kind() {
        ErrorKind::NotYet => Error::msg(error),
        _ => error,
    }
}

impl Tab {
    pub(super) async fn act(&self, cx: &Context, inputs: &Map<String, Value>, began: Instant) -> Result<Value> {
        let [action, value] = ["action", "value"].map(|name| inputs.get(name).map(plain).unwrap_or_default());
        if let Some(mistake) =
            mistake(inputs).or((!ACTIONS.contains(&action.as_str())).then(|| format!("there is no action `{action}`")))
        {
            return Err(Error::msg(mistake));
        }
        let (locator, mut visit) = (locator(inputs)?, self.turn.lock().await);
        self.settle(cx, began, visit.acted_at, STILL).await?;
        let file =
            (action == "upload").then(|| sendable(&value, &self.site.launch.folder)).transpose().map_err(Error::msg)?;
        let look = self.look(cx, &locator, true).await?;
        let element = match locator.is_empty() {
            true => Value::Null,
            false => look.tree.0[look.only(&locator, &self.path())?].element.clone(),
        };
        visit.before_action = Some((look.tree, self.activity().url.clone()));
        let before = Instant::now();
        self.activity().alerts.clear();
        self.activity().is_acted_on = true;
        let ready =
            if element.is_null() { Value::Null } else { self.ready(&element, &locator, &action, &value).await? };
        if ready["isSecret"] == true && action == "fill" && !is_secret_pair(inputs) {
            cx.note(|notes| notes.secrets.push((Some("value".into()), value.clone())));
        }
        if let Some(most) = ready["takes"].as_u64().filter(|most| value.encode_utf16().count() as u64 > *most) {
            cx.warn(format!("the {locator} takes {most} characters, and cuts off the rest"));
        }

        visit.acted_at = if action == "select" { before } else { Instant::now() };
        let done = async {
            match action.as_str() {
                "fill" if ready["isDone"] == true => {}
                "fill" if value.is_empty() => self.press("Delete").await?,
                "fill" => drop(self.page.send("Input.insertText", json!({"text": value})).await?),
                "press" => self.press(&value).await?,
                "hover" => self.mouse(&ready, &["mouseMoved"]).await?,
                "select" if ready["isCustom"] == true => self.pick(cx, &element, &locator, &value, began).await?,
                "select" => {}
                "check" | "uncheck" => self.tick(cx, &element, &ready, action == "check", began).await?,
                "upload" => self.upload(cx, &element, &locator, &ready, json!([file]), began).await?,
                _ => self.click(&ready).await?,
            }
            self.settle(cx, began, Instant::now(), STILL).await
        };
        done.await.map_err(for_good)?;
        visit.time_load(self);
        Ok(self.whereabouts(&visit).await)
    }

    async fn ready(&self, element: &Value, locator: &Locator, action: &str, value: &str) -> Result<Value> {
        // A `select` is changed by this very call, and the page may leave before it answers.
        let answer = self
            .on(element, action, value)
            .await
            .map_err(|error| if action == "select" { for_good(error) } else { error })?;
        match answer["problem"].as_str() {
            Some(problem) => {
                Err(Error::new(ErrorKind::NotYet, format!("the {locator} is not ready to {action}: {problem}")))
            }
            None => Ok(answer),
        }
    }

    async fn mouse(&self, at: &Value, events: &[&str]) -> Result<()> {
        for event in events {
            let button = if *event == "mouseMoved" { "none" } else { "left" };
            let event = json!({"type": event, "x": at["x"], "y": at["y"], "button": button, "clickCount": 1});
            self.page.send("Input.dispatchMouseEvent", event).await?;
        }
        Ok(())
    }

    async fn click(&self, at: &Value) -> Result<()> {
        self.mouse(at, &["mouseMoved", "mousePressed", "mouseReleased"]).await
    }

    async fn press(&self, name: &str) -> Result<()> {
        let stroke = Keystroke::named(name).map_err(Error::msg)?;
        if stroke.key.value == "F5" {
            // A reload would send a form's POST again, so this asks for the address anew.
            let url = self.activity().url.split('#').next().unwrap_or_default().to_owned();
            return self.page.send("Page.navigate", json!({"url": url})).await.map(drop);
        }
        let mut event = stroke.key_down();
        self.page.send("Input.dispatchKeyEvent", event.clone()).await?;
        event["type"] = "keyUp".into();
        // The first may have led to another page.
        drop(self.page.send("Input.dispatchKeyEvent", event));
        Ok(())
    }

    /// Picks an option from a list that the page draws itself, and that is no `<select>`.
    async fn pick(&self, cx: &Context, element: &Value, locator: &Locator, value: &str, began: Instant) -> Result<()> {
        self.click(&self.ready(element, locator, "click", "").await?).await?;
        self.settle(cx, began, Instant::now(), STILL).await?;
        let (option, tree) = (Locator { name: value.into(), ..Locator::default() }, self.tree().await?);
        let mut found = super::locate::find(&self.page, &tree, &option).await?;
        found.retain(|at| tree.0[*at].role == "option" || tree.0[*at].role.starts_with("menuitem"));
        let look = super::look::Look { tree, found };
        let at = look.only(&Locator { role: "option".into(), ..option.clone() }, &self.path())?;
        self.click(&self.ready(&look.tree.0[at].element, &option, "click", "").await?).await
    }

    async fn tick(&self, cx: &Context, element: &Value, at: &Value, is_wanted: bool, began: Instant) -> Result<()> {
        if self.on(element, "checked", "").await?["isChecked"] == is_wanted {
            return Ok(());
        }
        self.click(at).await?;
        self.settle(cx, began, Instant::now(), STILL).await?;
        // The click may have replaced it.
        match self.on(element, "checked", "").await {
            Ok(state) if state["isChecked"] != is_wanted => Err(Error::msg("it was clicked, and did not change")),
            _ => Ok(()),
        }
    }

    /// To a file input, or through the dialog that a button or a label opens.
    async fn upload(
        &self,
        cx: &Context,
        element: &Value,
        locator: &Locator,
        ready: &Value,
        files: Value,
        began: Instant,
    ) -> Result<()> {
        let mut input = (ready["isFileInput"] == true).then(|| element.clone());
        if input.is_none() {
            self.activity().chooser = None;
            self.click(&self.ready(element, locator, "click", "").await?).await?;
            self.settle(cx, began, Instant::now(), STILL).await?;
            input = self.activity().chooser.take();
        }
        let input = input.ok_or_else(|| Error::msg(format!("the {locator} was clicked, and asked for no file")))?;
        self.page.send("DOM.setFileInputFiles", json!({"files": files, "backendNodeId": input})).await.map(drop)
    }
}
