//! What a case expects of a page: its address, its text, its values and its controls.

use serde_json::Value;
use skillflow_plan::{Assert, Op};
use skillflow_registry::page::{Control, Locator, Page, WEB_ACTION, WEB_READ};
use skillflow_registry::plain;

use super::library::FIELDS;
use super::{Form, Phrase, inputs_of};
use crate::checks::take_time_limit;
use crate::sketch::{Sketch, follows};
use crate::words::Words;

const SHOWN: &[&str] = &["button", "link", "tab", "checkbox", "textbox", "searchbox", "spinbutton", "combobox"];
const VALUED: &[&str] = &["definition", "status", "cell", "textbox", "searchbox", "spinbutton", "combobox"];

const LISTS: &[&str] = &["list", "table"];

/// The locator for the items of a list, or the rows of a table.
fn items_of(list: &Control) -> Locator {
    let role = if list.role == "list" { "listitem" } else { "row" };
    Locator { role: role.into(), within: list.name.clone(), ..Locator::default() }
}

impl<'r> Sketch<'r> {
    pub(super) fn page_check(&mut self, form: Form, phrase: &Phrase) -> Option<()> {
        let (named, value, how) = (phrase.plain(phrase.part("c")), phrase.part("v"), phrase.part("how").to_lowercase());
        let (whole, is_denied, page) = (Locator::default(), phrase.is_denied(), phrase.part("p"));
        // A page that the words name must be the open one.
        if !["", "it", "page", "页面"].contains(&page.to_lowercase().as_str()) {
            self.expect_page(self.page_called(&phrase.plain(page))?)?;
        }
        match form {
            Form::Arrive => (!page.is_empty()).then_some(()),
            Form::LoadTime => {
                let limit = take_time_limit(&mut Words::new(&self.clause.tokens))?;
                self.expect(&whole, "load_ms", Op::Le, limit.into())
            }
            Form::Address if !value.contains(' ') => {
                let (field, op) = match how.as_str() {
                    "contains" | "包含" => ("url", Op::Contains),
                    "ends with" => ("url", Op::EndsWith),
                    _ => (if value.starts_with('/') { "path" } else { "url" }, Op::Eq),
                };
                self.expect(&whole, field, op, skillflow_validator::Template::escape(&phrase.plain(value)).into())
            }
            Form::Count => {
                let items = items_of(self.control(&named, LISTS, false)?.0);
                self.expect(&items, "count", Op::Eq, value.parse::<u64>().ok()?.into())
            }
            Form::Only => {
                let lists = self.browser.page?.controls.iter().filter(|own| LISTS.contains(&own.role.as_str()));
                let items = items_of(crate::only(lists)?);
                self.expect(&items, "count", Op::Eq, 1.into())?;
                self.expect(&Locator { text: self.literal(phrase, value)?, ..items }, "visible", Op::Eq, true.into())
            }
            Form::Change => {
                let last_action =
                    self.order.iter().rposition(|call| self.words[self.calls[*call].skill].spec.name == WEB_ACTION)?;
                self.expect_value(phrase, &named, phrase.part("w"))?;
                self.order[last_action..].rotate_right(1);
                self.expect_value(phrase, &named, value)
            }
            Form::State => {
                let (_, locator) = self.control(&named, SHOWN, false)?;
                let (field, op, expected) = match how.as_str() {
                    "empty" | "空" => ("value", if is_denied { Op::Ne } else { Op::Eq }, "".into()),
                    "checked" | "ticked" | "勾选" => ("checked", Op::Eq, (!is_denied).into()),
                    how => ("enabled", Op::Eq, (["enabled", "可用"].contains(&how) != is_denied).into()),
                };
                self.expect(&locator, field, op, expected)
            }
            Form::Shown => self.expect_shown(phrase, value),
            Form::Value => self.expect_value(phrase, &named, value),
            _ => None,
        }
    }

    /// Reads "it shows …", which may go on with a text, a button or a link, or a label and its value.
    fn expect_shown(&mut self, phrase: &Phrase, shown: &str) -> Option<()> {
        let is_visible = !phrase.is_denied();
        if let Some(text) = self.literal(phrase, shown) {
            self.expect(&Locator { text, ..Locator::default() }, "visible", Op::Eq, is_visible.into())
        } else if ["button", "link", "按钮", "链接"].iter().any(|kind| shown.ends_with(kind)) {
            // A control that is not shown may be missing from the capture of this page, so all pages are searched.
            let has_moved = std::mem::replace(&mut self.browser.may_have_moved, true);
            let (page, found) = (self.browser.page, self.control(&phrase.plain(shown), SHOWN, true));
            (self.browser.page, self.browser.may_have_moved) = (page.or(self.browser.page), has_moved);
            self.expect(&found?.1, "visible", Op::Eq, is_visible.into())
        } else if is_visible {
            // In "it shows the nickname qa-demo", the last word is the value.
            let (label, value) = shown.split_at(self.words.tokens(shown, 0..shown.len()).last()?.span.start);
            self.expect_value(phrase, label, value)
        } else {
            None
        }
    }

    fn expect_value(&mut self, phrase: &Phrase, named: &str, value: &str) -> Option<()> {
        let (text, (control, locator)) = (self.literal(phrase, value)?, self.control(named, VALUED, false)?);
        let op = if phrase.is_denied() { Op::Ne } else { Op::Eq };
        match value.parse::<Value>().ok().filter(Value::is_number) {
            Some(number) => self.expect(&locator, "number", op, number),
            None => self.expect(
                &locator,
                if FIELDS.contains(&control.role.as_str()) { "value" } else { "text" },
                op,
                text.into(),
            ),
        }
    }

    fn expect_page(&mut self, page: &'r Page) -> Option<()> {
        const ANY: &str = "[^/]+";
        if !self.browser.is_started {
            self.open(page, true)?;
        }
        let path = self.path_of_page(page, Some(ANY))?.split('?').next()?.to_owned();
        self.browser.opened_by = None;
        if path.contains(ANY) {
            self.expect(&Locator::default(), "path", Op::Matches, format!("^{path}$").into())?;
            // `/issues/new` fits the pattern of an issue's page too.
            for other in self.request.pages.iter().filter(|other| !other.path.ends_with('}') && page.is_at(&other.path))
            {
                let other = self.path_of_page(other, Some(""))?;
                self.expect(&Locator::default(), "path", Op::Ne, other.into())?;
            }
        } else {
            self.expect(&Locator::default(), "path", Op::Eq, path.into())?;
        }
        // The same path may show a guest another page.
        let twins: Vec<_> = self
            .request
            .pages
            .iter()
            .filter(|other| other.path == page.path && page.needs_login && !other.needs_login)
            .collect();
        let is_its_own = |locator: &Locator| {
            !twins.is_empty() && twins.iter().flat_map(|other| &other.controls).all(|control| !locator.fits(control))
        };
        let own = page.controls.iter().filter_map(|control| control.shortest_locator(&page.controls)).find(is_its_own);
        (self.browser.page, self.browser.may_have_moved) = (Some(page), false);
        own.map_or(Some(()), |own| self.expect(&own, "visible", Op::Eq, true.into()))
    }

    /// Reads an element, or the page for an empty locator, and checks one field of the result.
    pub(super) fn expect(&mut self, locator: &Locator, field: &str, op: Op, expected: Value) -> Option<()> {
        self.browser.is_started.then_some(())?;
        // A page that leads elsewhere, as to a login, would lack anything.
        if let Some(opener) = self.browser.opened_by.take()
            && !["path", "url"].contains(&field)
        {
            let path = plain(self.calls[opener].step.input("path")?).split('?').next()?.into();
            let sources = [("expected".into(), follows("what is checked must be on this page"))].into();
            self.add_check(
                Some(opener),
                Assert { field: Some("path".into()), expected: Some(path), sources, ..Assert::default() },
            );
        }
        let call = self.web_step(WEB_READ, inputs_of(locator), false)?;
        self.add_check(
            Some(call),
            Assert { field: Some(field.into()), op: Some(op), expected: Some(expected), ..Assert::default() },
        );
        Some(())
    }
}
