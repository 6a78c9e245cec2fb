//! Finds what a locator means: by accessible name, then by label or text, then by test id.

use serde_json::{Value, json};
use skillflow_registry::page::{Locator, Wording};
use skillflow_registry::{Result, nearest, plain};

use super::protocol::Protocol;
use super::tree::{ACTED_ON, TEXT, Tree};

const TEST_IDS: [&str; 5] = ["data-testid", "data-test-id", "data-test", "data-qa", "data-cy"];
const LISTED: usize = 8;

pub(super) async fn find(page: &Protocol, tree: &Tree, locator: &Locator) -> Result<Vec<usize>> {
    let narrowed =
        |found: Vec<usize>| tree.innermost(tree.inside(tree.having_role(found, &locator.role), &locator.within));
    let (name, all) = (Wording::of(&locator.name), || 1..tree.0.len());
    let mut found = match (locator.name.as_str(), locator.test_id.as_str(), locator.text.as_str()) {
        ("", "", "") if locator.role.is_empty() => tree.called(&locator.within),
        ("", "", "") => tree.inside(all().filter(|at| tree.has_role(*at, &locator.role)).collect(), &locator.within),
        ("", "", text) => {
            let is_named_so = |at: &usize| {
                ACTED_ON.contains(&locator.role.as_str())
                    && tree.0[*at].role == locator.role
                    && Wording::of(text).is_in(&tree.0[*at].name)
            };
            return Ok(narrowed(
                tree.showing(&Wording::of(text)).into_iter().chain(all().filter(is_named_so)).collect(),
            ));
        }
        ("", id, _) => narrowed(with_test_id(page, tree, id).await?),
        _ => {
            let of_role = || all().filter(|at| tree.0[*at].role != TEXT && tree.has_role(*at, &locator.role));
            let by_label = |at: &usize| tree.0[*at].labels.iter().any(|label| name.is(label));
            let by_text = || {
                let found = tree.having_role(tree.showing(&Wording::of(&locator.name.to_lowercase())), &locator.role);
                found.into_iter().filter(|at| name.is(&tree.text(*at))).collect()
            };
            let by_name = |at: &usize| name.is(&tree.0[*at].name) || name.is(&tree.0[*at].steady_name());
            let stages: [&dyn Fn() -> Vec<usize>; 3] =
                [&|| of_role().filter(by_name).collect(), &|| of_role().filter(by_label).collect(), &by_text];
            stages.iter().map(|stage| narrowed(stage())).find(|found| !found.is_empty()).unwrap_or_default()
        }
    };
    if !locator.name.is_empty() && found.is_empty() {
        found = narrowed(with_test_id(page, tree, &locator.name).await?);
    }
    if !locator.name.is_empty() && !locator.test_id.is_empty() {
        let marked = with_test_id(page, tree, &locator.test_id).await?;
        found.retain(|at| marked.contains(at));
    }
    let text = Wording::of(&locator.text);
    found.retain(|at| locator.text.is_empty() || text.is_in(&tree.text(*at)));
    Ok(found)
}

/// An element that the tree leaves out, such as a `span`, is stood for by what is in it.
async fn with_test_id(page: &Protocol, tree: &Tree, id: &str) -> Result<Vec<usize>> {
    let document = page.send("DOM.getFlattenedDocument", json!({"depth": -1, "pierce": true})).await?;
    let nodes = document["nodes"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_marked = |node: &&Value| {
        let attributes = node["attributes"].as_array().map(Vec::as_slice).unwrap_or_default();
        attributes.chunks_exact(2).any(|pair| TEST_IDS.contains(&plain(&pair[0]).as_str()) && pair[1] == id)
    };
    let shown = |marked: &Value| {
        let mut open = std::collections::VecDeque::from([marked]);
        while let Some(node) = open.pop_front() {
            if let Some(at) = tree.0.iter().position(|own| own.element == node["backendNodeId"]) {
                return Some(at);
            }
            open.extend(nodes.iter().filter(|child| child["parentId"] == node["nodeId"]));
        }
        None
    };
    Ok(nodes.iter().filter(is_marked).filter_map(shown).collect())
}

impl Tree {
    fn has_role(&self, at: usize, role: &str) -> bool {
        let own = self.0[at].role.as_str();
        // People count the rows under the headers.
        let is_a_header = || role == "row" && self.under(at).any(|cell| self.0[cell].role == "columnheader");
        role.is_empty()
            || own == role && !is_a_header()
            || matches!((role, own), ("img", "image") | ("textbox", "searchbox"))
    }

    /// Replaces each node that lacks the role with its nearest ancestor that has it.
    fn having_role(&self, found: Vec<usize>, role: &str) -> Vec<usize> {
        let mut found: Vec<_> =
            found.into_iter().filter_map(|at| self.above(at).find(|at| self.has_role(*at, role))).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// A link in a cell gives the cell its name.
    fn innermost(&self, found: Vec<usize>) -> Vec<usize> {
        let holds_another = |at: usize| {
            found.iter().any(|other| *other != at && self.under(at).contains(other) && self.0[*other].role != "image")
        };
        let is_an_icon =
            |at: usize| self.0[at].role == "image" && self.above(at).skip(1).any(|other| found.contains(&other));
        let names_a_value = |at: usize| self.value_of(at).is_some_and(|value| found.contains(&value));
        found.iter().copied().filter(|at| !holds_another(*at) && !is_an_icon(*at) && !names_a_value(*at)).collect()
    }

    /// The smallest nodes that show these words.
    fn showing(&self, wanted: &Wording) -> Vec<usize> {
        let of_run =
            |(text, ends): (String, [usize; 2])| Wording::of(&text).0.into_iter().map(move |word| (word, ends));
        let (words, ends): (Vec<_>, Vec<_>) =
            self.0.first().into_iter().flat_map(|_| self.runs(0)).flat_map(of_run).unzip();
        let around = |at: usize| {
            self.above(ends[at][0]).find(|node| self.under(*node).contains(&ends[at + wanted.0.len() - 1][1]))
        };
        (0..words.len()).filter(|at| wanted.starts(&words[*at..])).filter_map(around).collect()
    }

    /// The containers of that name or role, or else the item that has that text, or the form or region that it heads.
    pub(super) fn called(&self, within: &str) -> Vec<usize> {
        let wanted = Wording::of(within);
        let all = || (0..self.0.len()).filter(|at| self.containers(*at).next() == Some(*at));
        let mut found: Vec<_> = all().filter(|at| self.title(*at).is_some_and(|title| wanted.is(&title))).collect();
        if found.is_empty() {
            found.extend(all().filter(|at| self.0[*at].role == within));
        }
        if found.is_empty() {
            let said = (0..self.0.len()).filter(|at| wanted.is(&self.0[*at].name));
            found.extend(said.filter_map(|at| self.containers(at).next().filter(|around| self.is_about(*around, at))));
            found.dedup();
        }
        found
    }

    fn inside(&self, mut found: Vec<usize>, within: &str) -> Vec<usize> {
        if !within.is_empty() {
            let containers = self.called(within);
            found.retain(|at| self.above(*at).skip(1).any(|other| containers.contains(&other)));
        }
        found
    }

    /// Of a heading and a button of one name, an action means the button.
    pub(super) fn acted_on(&self, found: Vec<usize>) -> Vec<usize> {
        let controls: Vec<_> =
            found.iter().copied().filter(|at| ACTED_ON.contains(&self.0[*at].role.as_str())).collect();
        if controls.is_empty() { found } else { controls }
    }

    /// Why `found` is not one element.
    pub(super) fn complaint(&self, locator: &Locator, found: &[usize], path: &str) -> String {
        let listed = |nodes: &mut dyn Iterator<Item = usize>| {
            let described = |at: usize| match self.control(at).locator() {
                own if own.role == TEXT => Locator { role: "text".into(), ..own }.to_string(),
                own => own.to_string(),
            };
            let all: Vec<_> = nodes.map(described).collect();
            let more = all.len().checked_sub(LISTED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            all[..all.len().min(LISTED)].join(", ") + &more.unwrap_or_default()
        };
        if !found.is_empty() {
            let all = listed(&mut found.iter().copied());
            return format!(
                "{} elements of {path} match the {locator}: {all}; choose one with `role` or `within`",
                found.len()
            );
        }
        let names: Vec<_> = self.controls().map(|at| self.0[at].name.trim()).collect();
        let (wanted, near) = (Wording::of(&locator.name), nearest(&locator.name, names.iter().copied()));
        let mut alike =
            self.controls().filter(|at| Some(self.0[*at].name.trim()) == near || wanted.is_in(&self.0[*at].name));
        let mut of_role = self.controls().filter(|at| self.0[*at].role == locator.role);
        let others = Some(listed(&mut alike)).filter(|alike| !alike.is_empty()).unwrap_or_else(|| listed(&mut of_role));
        format!("{path} shows no {locator}{}{others}", if others.is_empty() { "" } else { "; it has " })
    }
}
