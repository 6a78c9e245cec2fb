//! A page's accessibility tree: what is shown, under the roles and names that the browser works out.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;
use skillflow_registry::page::Control;
use skillflow_registry::plain;

pub(super) const TEXT: &str = "StaticText";
pub(super) const ACTED_ON: [&str; 16] = [
    "button",
    "link",
    "textbox",
    "searchbox",
    "spinbutton",
    "combobox",
    "listbox",
    "checkbox",
    "radio",
    "switch",
    "slider",
    "tab",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
];
/// They hold a value under a name.
const READ: [&str; 10] =
    ["heading", "status", "alert", "definition", "cell", "list", "table", "dialog", "image", "progressbar"];
/// What `within` can mean. The first have no name as a rule, and go by their first text.
const ITEMS: [&str; 3] = ["row", "listitem", "article"];
const AREAS: [&str; 16] = [
    "form",
    "search",
    "dialog",
    "alertdialog",
    "group",
    "radiogroup",
    "region",
    "navigation",
    "banner",
    "contentinfo",
    "complementary",
    "main",
    "menu",
    "tabpanel",
    "table",
    "list",
];
const CONTROLS_KEPT: usize = 1_000;
const NAME_CHARS: usize = 200;

pub(super) struct Node {
    pub role: String,
    pub name: String,
    /// Its label, placeholder and title, whichever of them is its name.
    pub labels: Vec<String>,
    /// The browser's id of its element.
    pub element: Value,
    pub parent: Option<usize>,
    /// Where its descendants end.
    end: usize,
    /// Whether it is a field or in one, so that its text was typed and is not the page's.
    is_typed: bool,
    pub value: String,
    pub is_checked: Option<bool>,
    pub is_disabled: bool,
    url: String,
}

/// In the order of the page, without what is hidden.
pub(super) struct Tree(pub Vec<Node>);

impl Node {
    fn new(raw: &Value, parent: Option<usize>, is_in_a_field: bool) -> Self {
        let text = |value: &Value| value.get("value").map(plain).unwrap_or_default();
        let all = |list: &'_ Value| list.as_array().cloned().unwrap_or_default();
        let property =
            |name: &str| all(&raw["properties"]).iter().find(|one| one["name"] == name).map(|one| text(&one["value"]));
        let sources = all(&raw["name"]["sources"]).into_iter().filter(|source| source["type"] != "contents");
        let role = match text(&raw["role"]).as_str() {
            "DisclosureTriangle" | "ToggleButton" => "button".into(),
            "Date" | "DateTime" | "InputTime" | "ColorWell" => "textbox".into(),
            role => role.to_owned(),
        };
        Self {
            name: text(&raw["name"]),
            labels: sources.map(|source| text(&source["value"])).filter(|label| !label.is_empty()).collect(),
            element: raw["backendDOMNodeId"].clone(),
            parent,
            end: 0,
            is_typed: is_in_a_field || property("editable").is_some(),
            value: text(&raw["value"]),
            is_checked: property("checked").map(|checked| checked == "true"),
            is_disabled: property("disabled").is_some_and(|disabled| disabled == "true"),
            url: property("url").unwrap_or_default(),
            role,
        }
    }

    /// Without the count that a tab or a link shows beside its name, as in "Inbox (3)", or a required field's star.
    pub fn steady_name(&self) -> String {
        let name = squeezed(self.name.trim_end_matches([' ', '*']));
        let is_a_count = |word: &&str| word.trim_matches(['(', ')']).bytes().all(|digit| digit.is_ascii_digit());
        let words: Vec<_> = name.split(' ').collect();
        match &words[..] {
            _ if !["link", "tab", "button"].contains(&self.role.as_str()) => name,
            [count, rest @ ..] | [rest @ .., count] if is_a_count(count) && !rest.is_empty() => rest.join(" "),
            _ => name,
        }
    }
}

impl Tree {
    pub fn new(answer: &Value) -> Self {
        let raw = answer["nodes"].as_array().map(Vec::as_slice).unwrap_or_default();
        let by_id: HashMap<_, _> = raw.iter().map(|node| (node["nodeId"].as_str(), node)).collect();
        let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::from_iter(raw.first().map(|root| (root, None))));
        while let Some((raw, mut parent)) = open.pop() {
            if raw["ignored"] != true
                && !["InlineTextBox", "ListMarker"].iter().any(|role| raw["role"]["value"] == *role)
            {
                nodes.push(Node::new(raw, parent, parent.is_some_and(|parent: usize| nodes[parent].is_typed)));
                parent = Some(nodes.len() - 1);
            }
            let children = raw["childIds"].as_array().into_iter().flatten().rev();
            open.extend(children.filter_map(|id| by_id.get(&id.as_str())).map(|child| (*child, parent)));
        }
        for at in (0..nodes.len()).rev() {
            nodes[at].end = nodes[at].end.max(at + 1);
            if let Some(parent) = nodes[at].parent {
                nodes[parent].end = nodes[parent].end.max(nodes[at].end);
            }
        }
        let mut tree = Self(nodes);
        tree.name_values();
        tree
    }

    /// A definition goes by its term, and a cell by the header of its row.
    fn name_values(&mut self) {
        for at in 0..self.0.len() {
            let next = self.0[at].end;
            let roles = (self.0[at].role.as_str(), self.0.get(next).map_or("", |next| &next.role));
            if matches!(roles, ("term", "definition") | ("rowheader", "cell")) {
                self.0[next].name = self.text(at);
                self.0[next].labels = vec![self.text(at)];
            }
        }
    }

    /// It and its descendants.
    pub fn under(&self, at: usize) -> Range<usize> {
        at..self.0[at].end
    }

    /// It and its ancestors.
    pub fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |at| self.0[*at].parent)
    }

    /// The pieces of text that it shows.
    pub fn pieces(&self, at: usize) -> impl Iterator<Item = usize> {
        self.under(at).filter(|at| self.0[*at].role == TEXT && !self.0[*at].is_typed)
    }

    pub fn text(&self, at: usize) -> String {
        squeezed(&self.pieces(at).map(|piece| self.0[piece].name.as_str()).collect::<Vec<_>>().join(" "))
    }

    /// The rows, items, forms and regions around it or that it is, the nearest first.
    pub fn containers(&self, at: usize) -> impl Iterator<Item = usize> {
        self.above(at).filter(|at| ITEMS.iter().chain(&AREAS).any(|role| self.0[*at].role == *role))
    }

    /// What a step would call a container.
    pub fn title(&self, at: usize) -> Option<String> {
        let Node { role, name, .. } = &self.0[at];
        let first = || self.pieces(at).map(|piece| squeezed(&self.0[piece].name)).find(|text| !text.is_empty());
        match role.as_str() {
            role if ITEMS.contains(&role) => first(),
            // Its name is often the page's title.
            "main" => Some(role.clone()),
            _ if !name.trim().is_empty() => Some(squeezed(name)),
            "list" | "table" | "group" | "form" => None,
            role => Some(role.into()),
        }
    }

    pub fn control(&self, at: usize) -> Control {
        let (node, name) = (&self.0[at], self.0[at].steady_name());
        let mut titles = self.containers(at).filter(|other| *other != at).filter_map(|other| self.title(other));
        let options = self.under(at).skip(1).filter(|other| self.0[*other].role == "option");
        Control {
            role: node.role.clone(),
            within: titles.find(|title| *title != name && title.chars().count() <= NAME_CHARS).unwrap_or_default(),
            form: self.above(at).find(|other| ["form", "search"].contains(&self.0[*other].role.as_str())),
            link: if node.role == "link" { node.url.clone() } else { String::new() },
            options: options.map(|option| squeezed(&self.0[option].name)).take(CONTROLS_KEPT).collect(),
            name,
            ..Control::default()
        }
    }

    /// The nodes that count as controls.
    pub fn controls(&self) -> impl Iterator<Item = usize> {
        let counts = |at: &usize| {
            let (Node { role, labels, .. }, name) = (&self.0[*at], self.0[*at].steady_name());
            let is_in_a_list = || self.above(*at).any(|other| self.0[other].role == "combobox");
            ACTED_ON.iter().chain(&READ).any(|own| own == role)
                && !name.is_empty()
                && name.chars().count() <= NAME_CHARS
                && (role != "cell" || !labels.is_empty())
                && (role != "option" || !is_in_a_list())
        };
        (0..self.0.len()).filter(counts).take(CONTROLS_KEPT)
    }
}

/// Without the glyphs of icon fonts, and with single spaces.
pub(super) fn squeezed(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || ('\u{e000}'..='\u{f8ff}').contains(&letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
