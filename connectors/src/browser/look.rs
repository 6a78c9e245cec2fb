//! One look for a step's element, and `web_read`.

use futures_util::future::join_all;
use serde_json::{Map, Value};
use skillflow_registry::page::{Locator, PageRequest, Sighting, Wording};
use skillflow_registry::{Context, Error, ErrorKind, Result, plain};
use tokio::time::Instant;

use super::locate::find;
use super::number::number;
use super::tab::{STILL, Tab};
use super::tree::{TEXT, Tree, squeezed};

/// The text that is shown, and kept from the accessibility tree.
const SEEN_ONLY: &str = r#"[...document.querySelectorAll("[aria-hidden=true], [inert], body:has(:modal)")]
    .filter((one) => one.checkVisibility({opacityProperty: true, visibilityProperty: true})).map((one) => one.innerText).join("\n")"#;
/// The tree's root stands for a text that is in no node of it.
const PAGE: usize = 0;
/// The outputs that any number of matches have.
const OF_ALL_MATCHES: [&str; 3] = ["count", "visible", "texts"];

pub(super) fn locator(inputs: &Map<String, Value>) -> Result<Locator> {
    let text = |name: &str| match inputs.get(name).map(plain) {
        Some(text) if text.trim().is_empty() => {
            Err(Error::msg(format!("`{name}` is empty, so it would match anything")))
        }
        text => Ok(text.unwrap_or_default()),
    };
    Ok(Locator {
        role: text("role")?,
        name: text("name")?,
        text: text("text")?,
        test_id: text("test_id")?,
        within: text("within")?,
    })
}

pub(super) struct Look {
    pub tree: Tree,
    pub found: Vec<usize>,
}

impl Tab {
    pub(super) async fn look(&self, cx: &Context, locator: &Locator, is_to_act: bool) -> Result<Look> {
        let (path, url) = (self.path(), self.activity().url.clone());
        if !self.site.may_be_used(&url) {
            let message = format!("the page is at {url}, which is no configured service; add it under [services]");
            return Err(Error::new(ErrorKind::NotYet, message));
        }
        let tree = self.tree().await?;
        let mut sighting = Sighting { path: path.clone(), locator: locator.clone(), ..Sighting::default() };
        let mut found = find(&self.page, &tree, locator).await?;
        for (adapter, retarget) in cx.adapters().iter().filter_map(|one| Some((one, one.retarget(&path, locator)?))) {
            if found.is_empty() {
                found = find(&self.page, &tree, &retarget.to).await?;
                sighting.adapted = (!found.is_empty()).then(|| retarget.clone());
                sighting.adapted.iter().for_each(|_| cx.warn(format!("an adapter was used: {adapter}")));
            }
        }
        let mut found = if is_to_act { tree.acted_on(found) } else { self.seen(&tree, found).await };
        if found.is_empty() && !is_to_act && is_only_text(locator) {
            let mut texts = self.activity().alerts.clone();
            texts.push(plain(&self.evaluate(SEEN_ONLY).await?));
            found.extend(texts.iter().any(|text| Wording::of(&locator.text).is_in(text)).then_some(PAGE));
        }
        let nodes: Vec<_> = tree.controls().collect();
        if let Some(at) = nodes.iter().position(|node| found == [*node]) {
            sighting = sighting.among(&nodes.iter().map(|node| tree.control(*node)).collect::<Vec<_>>(), at);
        }
        cx.note(|notes| notes.sighting = Some(Sighting { matches: found.len(), ..sighting }.into()));
        Ok(Look { tree, found })
    }

    /// Keeps the nodes that a person can see, leaving out those that are transparent or folded away.
    async fn seen(&self, tree: &Tree, found: Vec<usize>) -> Vec<usize> {
        let answers = join_all(found.iter().map(|at| self.on(&tree.0[*at].element, "seen", ""))).await;
        let is_hidden = |answer: &Result<Value>| answer.as_ref().is_ok_and(|answer| answer["isSeen"] == false);
        found.into_iter().zip(answers).filter(|(_, answer)| !is_hidden(answer)).map(|(at, _)| at).collect()
    }

    pub(super) async fn read(&self, cx: &Context, inputs: &Map<String, Value>, began: Instant) -> Result<Value> {
        let (locator, mut visit) = (locator(inputs)?, self.turn.lock().await);
        let is_of_no_more =
            cx.terms.denies || cx.terms.asserted.iter().any(|field| field == "count" || field == "texts");
        while is_of_no_more && !self.is_at_rest(cx, began, visit.acted_at).await? {}
        self.settle(cx, began, visit.acted_at, STILL).await?;
        // What has not changed since the action may be about to, so a check on it would hold too early.
        while let Some(before) = &visit.before_action
            && self.is_as_before(before, &locator, cx).await?
        {
            if self.is_at_rest(cx, began, visit.acted_at).await? {
                visit.before_action = None;
            }
        }
        if locator.is_empty() {
            let mut output = self.whereabouts(&visit).await;
            let url = self.activity().url.clone();
            if self.site.may_be_used(&url) {
                output["text"] = squeezed(&plain(&self.evaluate("document.body?.innerText ?? ''").await?)).into();
            }
            return Ok(output);
        }
        let mut look = self.look(cx, &locator, false).await?;
        let is_of_all = |field: &String| OF_ALL_MATCHES.contains(&field.as_str());
        let takes_any_number = !cx.terms.asserted.is_empty() && cx.terms.asserted.iter().all(is_of_all);
        while look.found.is_empty() && takes_any_number {
            let is_at_rest = self.is_at_rest(cx, began, visit.acted_at).await?;
            look = self.look(cx, &locator, false).await?;
            if is_at_rest {
                self.refuse_empty_absence(cx, &look, &locator)?;
                break;
            }
        }
        let (Look { tree, found }, mut output) = (&look, self.whereabouts(&visit).await);
        output["texts"] = found.iter().map(|at| tree.text(*at)).collect();
        (output["count"], output["visible"]) = (found.len().into(), (!found.is_empty()).into());
        if takes_any_number && found.len() != 1 || found[..] == [PAGE] {
            return Ok(output);
        }
        let at = look.only(&locator, &self.path())?;
        let (node, read) = (&tree.0[at], self.on(&tree.0[at].element, "read", "").await?);
        let text = squeezed(if node.role == TEXT { &node.name } else { read["text"].as_str().unwrap_or_default() });
        if read["isSecret"] == true {
            cx.note(|notes| {
                notes.secrets.extend(["text", "value", "number"].map(|field| (Some(field.into()), text.clone())))
            });
        }
        let value = read["value"].as_str().unwrap_or(if node.value.is_empty() { &text } else { &node.value });
        (output["value"], output["enabled"]) = (value.into(), (!node.is_disabled).into());
        number(&text).into_iter().for_each(|number| output["number"] = number);
        node.is_checked.into_iter().for_each(|is_checked| output["checked"] = is_checked.into());
        output["text"] = text.into();
        Ok(output)
    }

    /// Whether what the step reads is still as it was before the latest action.
    async fn is_as_before(&self, (before, url): &(Tree, String), locator: &Locator, cx: &Context) -> Result<bool> {
        let is_of_the_address = cx.terms.asserted.iter().any(|field| field == "url" || field == "path");
        if is_of_the_address {
            return Ok(self.activity().url == *url);
        }
        let mut states = Vec::new();
        for tree in [before, &self.tree().await?] {
            let found = if locator.is_empty() { vec![PAGE] } else { find(&self.page, tree, locator).await? };
            let state = |at: &usize| {
                tree.0.get(*at).map(|node| (tree.text(*at), node.value.clone(), node.is_checked, node.is_disabled))
            };
            states.push(found.iter().map(state).collect::<Vec<_>>());
        }
        Ok(!states[1].is_empty() && states[0] == states[1])
    }

    /// Nothing is on an error page, in data that did not come, behind a dialog, or within what is not there itself.
    fn refuse_empty_absence(&self, cx: &Context, look: &Look, locator: &Locator) -> Result<()> {
        if !look.found.is_empty() {
            return Ok(());
        }
        let activity = self.activity();
        let (status, mut failed) = (activity.status, activity.failed.clone());
        drop(activity);
        failed.retain(|request| self.site.may_be_used(&request.url));
        let told = |request: &PageRequest| {
            let answer = request.status.map_or("no answer".into(), |status| status.to_string());
            format!("got {answer} for {} {}", request.method, request.url)
        };
        // A guest's page gets these when all is well.
        let (refused, broken): (Vec<_>, Vec<_>) =
            failed.iter().partition(|request| matches!(request.status, Some(400..=428)));
        refused
            .first()
            .inspect(|request| cx.warn(format!("the {locator} may be missing because the page {}", told(request))));
        let is_in_a_dialog = look.tree.0.iter().any(|node| node.is_modal);
        let why = match status {
            Some(status @ (404 | 500..)) => format!("answered {status}"),
            _ if !broken.is_empty() => told(broken[0]),
            _ if is_in_a_dialog && locator.within.is_empty() && !is_only_text(locator) => "is behind a dialog".into(),
            _ if look.tree.0.len() <= 1 => "is blank".into(),
            _ if !locator.within.is_empty() && look.tree.called(&locator.within).is_empty() => {
                format!("has no \"{}\"", locator.within)
            }
            _ => return Ok(()),
        };
        Err(Error::new(
            ErrorKind::NotYet,
            format!("{} {why}, so it shows nothing that the {locator} is missing", self.path()),
        ))
    }
}

impl Look {
    pub fn only(&self, locator: &Locator, path: &str) -> Result<usize> {
        match self.found[..] {
            [only] => Ok(only),
            _ => Err(Error::new(ErrorKind::NotYet, self.tree.complaint(locator, &self.found, path))),
        }
    }
}

fn is_only_text(locator: &Locator) -> bool {
    Locator { text: String::new(), ..locator.clone() }.is_empty()
}
