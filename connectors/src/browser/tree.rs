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
/// The roles of the elements that show a value under a name.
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
/// An element with one of these roles and no name is also found by its first text.
const HEADED: [&str; 6] = ["form", "group", "radiogroup", "dialog", "alertdialog", "tabpanel"];
/// Text runs on through these.
const INLINE: [&str; 9] = [TEXT, "mark", "strong", "emphasis", "code", "insertion", "deletion", "time", "superscript"];
const CONTROLS_KEPT: usize = 1_000;
const NAME_CHARS: usize = 200;

pub(super) struct Node {
    pub role: String,
    pub name: String,
    /// The element's label, placeholder and title. A plan can find it by any of them.
    pub labels: Vec<String>,
    /// The browser's id of its element.
    pub element: Value,
    pub parent: Option<usize>,
    /// The position after the node's last descendant.
    end: usize,
    /// Whether it is a field or in one, so that its text was typed and is not the page's.
    is_typed: bool,
    pub value: String,
    pub is_checked: Option<bool>,
    pub is_disabled: bool,
    pub is_modal: bool,
    /// Whether it is a piece of text that goes on with the word before it, as the end of `Note<b>book</b>` does.
    pub is_a_suffix: bool,
    url: String,
}

/// The page's accessibility tree, flattened in the order of the page and without hidden nodes.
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
            is_modal: property("modal").is_some_and(|modal| modal == "true"),
            is_a_suffix: false,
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
        Self(nodes)
    }

    pub fn name_values(&mut self) {
        for at in 0..self.0.len() {
            if let Some(value) = self.value_of(at) {
                self.0[value].name = self.text(at);
                self.0[value].labels = vec![self.text(at)];
            }
        }
    }

    /// A definition goes by its term, and a cell by the header of its row.
    pub fn value_of(&self, at: usize) -> Option<usize> {
        let next = self.0[at].end;
        let roles = (self.0[at].role.as_str(), self.0.get(next)?.role.as_str());
        matches!(roles, ("term", "definition") | ("rowheader", "cell")).then_some(next)
    }

    /// The positions of the node and its descendants.
    pub fn under(&self, at: usize) -> Range<usize> {
        at..self.0[at].end
    }

    /// The positions of the node and its ancestors.
    pub fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |at| self.0[*at].parent)
    }

    /// The pieces of text that it shows.
    pub fn pieces(&self, at: usize) -> impl Iterator<Item = usize> {
        self.under(at).filter(|at| self.0[*at].role == TEXT && !self.0[*at].is_typed)
    }

    pub fn text(&self, at: usize) -> String {
        squeezed(&self.runs(at).into_iter().map(|(text, _)| text).collect::<Vec<_>>().join(" "))
    }

    /// Its text in parts that end between words, each with its first and last piece.
    pub fn runs(&self, at: usize) -> Vec<(String, [usize; 2])> {
        let mut runs = Vec::<(String, [usize; 2])>::new();
        for piece in self.pieces(at) {
            match runs.last_mut() {
                Some((text, [_, last])) if self.0[piece].is_a_suffix => {
                    text.push_str(&self.0[piece].name);
                    *last = piece;
                }
                _ => runs.push((self.0[piece].name.clone(), [piece; 2])),
            }
        }
        runs
    }

    /// The neighbouring pieces of one line with no space between them. Only their places tell whether they are one word.
    pub fn seams(&self) -> Vec<[usize; 2]> {
        let pieces: Vec<_> = self.0.first().into_iter().flat_map(|_| self.pieces(0)).collect();
        let line = |piece: usize| self.above(piece).find(|at| !INLINE.contains(&self.0[*at].role.as_str()));
        let is_a_seam = |[first, second]: &[usize; 2]| {
            !self.0[*first].name.ends_with(char::is_whitespace)
                && !self.0[*second].name.starts_with(char::is_whitespace)
                && line(*first) == line(*second)
        };
        pieces.windows(2).map(|pair| [pair[0], pair[1]]).filter(is_a_seam).collect()
    }

    /// Whether a container is that of the text at `at`. A text somewhere in `main` says nothing of a button in `main`.
    pub fn is_about(&self, container: usize, at: usize) -> bool {
        let role = self.0[container].role.as_str();
        let is_first = self.pieces(container).next().is_some_and(|first| self.under(at).contains(&first));
        ITEMS.contains(&role) || HEADED.contains(&role) && is_first
    }

    /// The rows, items, forms and regions around it or that it is, the nearest first.
    pub fn containers(&self, at: usize) -> impl Iterator<Item = usize> {
        self.above(at).filter(|at| ITEMS.iter().chain(&AREAS).any(|role| self.0[*at].role == *role))
    }

    /// What a step would call a container.
    pub fn title(&self, at: usize) -> Option<String> {
        let Node { role, name, .. } = &self.0[at];
        let first = || self.runs(at).into_iter().map(|(text, _)| squeezed(&text)).find(|text| !text.is_empty());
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
        let (node, whole, name) = (&self.0[at], squeezed(&self.0[at].name), self.0[at].steady_name());
        // In "Room 12" beside "Room 13", the number is no count.
        let is_a_twin = |other: &Node| {
            other.role == node.role
                && other.url != node.url
                && other.steady_name() == name
                && ![&name, &whole].contains(&&squeezed(&other.name))
        };
        let name = if whole != name && self.0.iter().any(is_a_twin) { whole } else { name };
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

/// Removes the glyphs of icon fonts, and reduces white space to single spaces.
pub(super) fn squeezed(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || ('\u{e000}'..='\u{f8ff}').contains(&letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
