//! A script's syntax tree. It is copied out of the parser's, because a function can outlive the script that defines it.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::{Node, Parser, TreeCursor};

const MOST_LEVELS: usize = 400;

pub(super) struct Syntax {
    /// The name of its rule in tree-sitter's grammar of JavaScript.
    pub kind: String,
    /// The node's name within its parent, such as `condition`.
    field: Option<String>,
    pub children: Vec<Rc<Syntax>>,
    /// The line, counted from 1.
    pub line: usize,
    source: Rc<str>,
    range: Range<usize>,
}

impl Syntax {
    /// The error says what is wrong with the script.
    pub fn parse(parser: &mut Parser, source: &str) -> Result<Rc<Self>, String> {
        let tree = parser.parse(source, None).ok_or("the script cannot be read")?;
        match tree.root_node().has_error() {
            true => Err(format!("the script is not valid JavaScript at line {}", first_error(tree.root_node()))),
            false => Self::copy(&mut tree.walk(), &source.into(), 0),
        }
    }

    fn copy(cursor: &mut TreeCursor, source: &Rc<str>, level: usize) -> Result<Rc<Self>, String> {
        if level > MOST_LEVELS {
            return Err(format!("the script has more than {MOST_LEVELS} levels"));
        }
        let (node, field, mut children) = (cursor.node(), cursor.field_name().map(str::to_owned), Vec::new());
        let mut has_more = cursor.goto_first_child();
        while has_more {
            let child = cursor.node();
            // Punctuation says nothing, except for the commas that leave a hole in `[, second]`.
            let is_kept = child.is_named() || cursor.field_name().is_some() || node.kind() == "array_pattern";
            if is_kept && !child.is_extra() {
                children.push(Self::copy(cursor, source, level + 1)?);
            }
            has_more = cursor.goto_next_sibling();
            if !has_more {
                cursor.goto_parent();
            }
        }
        let (kind, line) = (node.kind().to_owned(), node.start_position().row + 1);
        Ok(Rc::new(Self { kind, field, children, line, source: Rc::clone(source), range: node.byte_range() }))
    }

    pub fn text(&self) -> &str {
        &self.source[self.range.clone()]
    }

    pub fn field(&self, name: &str) -> Option<&Rc<Self>> {
        self.children.iter().find(|child| child.field.as_deref() == Some(name))
    }

    pub fn field_text(&self, name: &str) -> &str {
        self.field(name).map_or("", |child| child.text())
    }

    /// The children that are not the named field.
    pub fn children_but<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Rc<Self>> {
        self.children.iter().filter(move |child| child.field.as_deref() != Some(name))
    }

    pub fn is_a_function(&self) -> bool {
        ["function_declaration", "function_expression", "arrow_function", "method_definition"].contains(&&*self.kind)
    }

    /// The text that a piece of a string literal stands for.
    pub fn unescaped(&self) -> String {
        let escape = match self.text().strip_prefix('\\') {
            Some(escape) if self.kind == "escape_sequence" => escape,
            _ => return self.text().to_owned(),
        };
        let code = escape
            .strip_prefix(['u', 'x'])
            .and_then(|digits| u32::from_str_radix(digits.trim_matches(['{', '}']), 16).ok());
        let letter = match escape {
            "n" => '\n',
            "t" => '\t',
            "r" => '\r',
            "b" => '\u{8}',
            "f" => '\u{c}',
            "v" => '\u{b}',
            "0" => '\0',
            _ if escape.starts_with(['\n', '\r']) => return String::new(),
            _ => {
                return code.map_or(escape.to_owned(), |code| {
                    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).into()
                });
            }
        };
        letter.into()
    }
}

fn first_error(root: Node) -> usize {
    let mut node = root;
    while let Some(inner) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = inner;
    }
    node.start_position().row + 1
}
