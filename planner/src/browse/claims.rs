//! What a fragment expects of the browser: where it is, how long that took, and the state of a control.

use serde_json::Value;
use skillflow_registry::page::{Locator, WEB_ACTION};
use skillflow_validator::Template;

use super::controls::{Bound, CLICKED, FILLED, TICKED, VALUED};
use super::pages::page_at;
use super::phrases::*;
use super::walk::{Doubt, Position, Reading, Walk, asks};
use crate::text::is_han;

const CURRENCIES: [&str; 4] = ["€", "£", "¥￥", "$"];
const NUMERALS: [&str; 6] = ["one|a single|一", "two|两|二", "three|三", "four|四", "five|五", "six|六"];

pub(super) fn number(text: &str) -> Option<f64> {
    let spelt = || {
        NUMERALS
            .iter()
            .position(|words| words.split('|').any(|word| word.eq_ignore_ascii_case(text)))
            .map(|at| at as f64 + 1.0)
    };
    text.trim_start_matches(|sign| CURRENCIES.iter().any(|signs| signs.contains(sign)))
        .trim_end_matches('元')
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .or_else(spelt)
}

fn json_number(number: f64) -> Value {
    if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
}

impl<'w> Walk<'w, '_> {
    pub fn claim(&mut self, text: &str) -> Reading {
        let text = without(&ADVERB, &VERIFY.replace(&text.replace("n't", " not").replace("cannot", "not"), ""));
        let readers = [
            Self::load_time,
            Self::address,
            Self::title,
            Self::arrival,
            Self::state,
            Self::change,
            Self::equality,
            Self::shows,
            Self::is_shown,
        ];
        self.first_of(&text, &readers)?;
        self.expectations += 1;
        Ok(())
    }

    /// Under "Expected", "back on the list" is where the browser is and no step.
    pub fn expected(&mut self, text: &str) -> Reading {
        let is_there = |walk: &mut Self, text: &str| {
            let found = IS_THERE.captures(text).ok_or(Doubt::Unread)?;
            walk.arrive(&found["page"]).map(|()| walk.expectations += 1)
        };
        let on_a_page = |walk: &mut Self, text: &str| {
            let found = ON_A_PAGE.captures(text).ok_or(Doubt::Unread)?;
            walk.arrive(group(&found, &["page", "behind"]).unwrap_or_default())?;
            walk.claim(group(&found, &["rest", "first"]).unwrap_or_default())
        };
        let as_shown = |walk: &mut Self, text: &str| walk.claim(&format!("it shows {text}"));
        self.first_of(text, &[Self::claim, is_there, on_a_page, as_shown])
    }

    pub fn needs_a_page(&self) -> Reading {
        if self.position == Position::Closed { asks("No page is open here. Say which to open first.") } else { Ok(()) }
    }

    fn load_time(&mut self, text: &str) -> Reading {
        let found = LOAD_TIME.captures(text).ok_or(Doubt::Unread)?;
        let amount = group(&found, &["time", "amount"])
            .and_then(|amount| number(amount).or((amount == "十").then_some(10.0)))
            .ok_or(Doubt::Unread)?;
        let is_in_millis = group(&found, &["unit", "measure"]).is_some_and(|unit| unit.starts_with(['m', '毫']));
        let page = group(&found, &["page", "named"]).unwrap_or_default();
        if !self.phrase(&without(&PAGE_WORD, page)).is_spent() {
            self.arrive(page)?;
        }
        self.needs_a_page()?;
        self.expect_no_detour();
        self.expect(
            &Locator::default(),
            "load_ms",
            "le",
            json_number(if is_in_millis { amount } else { (amount * 1e3).round() }),
        );
        Ok(())
    }

    fn address(&mut self, text: &str) -> Reading {
        let found = ADDRESS.captures(text).ok_or(Doubt::Unread)?;
        let value = self.quotes.unmarked(group(&found, &["value", "text"]).unwrap_or_default());
        let op = match (group(&found, &["part", "some"]), group(&found, &["end", "last"])) {
            (Some(_), _) => "contains",
            (_, Some(_)) => "ends_with",
            _ => "eq",
        };
        self.needs_a_page()?;
        self.expect_address(&value, op);
        Ok(())
    }

    fn expect_address(&mut self, value: &str, op: &str) {
        let is_a_path = value.starts_with('/') && !value.contains(['?', '#']);
        let (field, op) = if is_a_path {
            ("path", op)
        } else {
            ("url", if op == "eq" && value.starts_with('/') { "ends_with" } else { op })
        };
        self.expect(&Locator::default(), field, op, self.written(value).into());
        if op == "eq" {
            (self.page, self.position, self.opened) = (page_at(self.library, value), Position::There, None);
        }
    }

    fn title(&mut self, text: &str) -> Reading {
        let found = TITLE.captures(text).ok_or(Doubt::Unread)?;
        let value = self.plain_words(group(&found, &["value", "text"]).unwrap_or_default()).ok_or(Doubt::Unread)?;
        self.needs_a_page()?;
        self.expect(
            &Locator::default(),
            "title",
            if group(&found, &["part", "some"]).is_some() { "contains" } else { "eq" },
            self.written(&value).into(),
        );
        Ok(())
    }

    fn arrival(&mut self, text: &str) -> Reading {
        let found = ARRIVES.captures(text).or_else(|| OPENS.captures(text)).ok_or(Doubt::Unread)?;
        let words = group(&found, &["page", "named"]).unwrap_or_default();
        // In "Orders is shown", that may be any text.
        if !ARRIVES.is_match(text)
            && !PAGE_WORD.is_match(words)
            && !text.contains("open")
            && !text.contains("load")
            && !words.to_lowercase().starts_with("the ")
        {
            return Err(Doubt::Unread);
        }
        self.arrive(words)
    }

    /// By a page's name, by a path, or by both.
    pub fn arrive(&mut self, words: &str) -> Reading {
        let unmarked = self.quotes.unmarked(words);
        let Some(found) = PATH.captures(&unmarked) else {
            return self.page_called(words).and_then(|meant| self.expect_page(&meant));
        };
        let (path, rest) = (found["path"].to_owned(), without(&PATH, &unmarked));
        let agrees = self.phrase(&without(&PAGE_WORD, &rest)).is_spent() || self.page_called(&rest)?.page.is_at(&path);
        self.needs_a_page()?;
        if agrees {
            self.expect_address(&path, "eq");
            Ok(())
        } else {
            asks("The page that this names is not at this path. Which is meant?")
        }
    }

    fn subject(&mut self, words: &str, roles: &[&str]) -> Reading<Bound<'w>> {
        if LISTING.is_match(words) || PAGE_WORD.is_match(words) && !words.contains(" on ") {
            return Err(Doubt::Unread);
        }
        let bound =
            self.control_called(words, roles, false, "").or_else(|_| self.control_called(words, roles, true, ""));
        let bound = bound.map_err(|doubt| {
            if matches!(doubt, Doubt::Unread) {
                doubt
            } else {
                Doubt::Asks("Several controls fit. Say which, as in: the price of X is 5.".into(), Vec::new())
            }
        })?;
        // No page is opened for a claim once one is open: being there is part of it.
        if self.position == Position::Closed {
            self.reach(&bound)?;
        }
        Ok(bound)
    }

    fn state(&mut self, text: &str) -> Reading {
        let found = STATE.captures(text).ok_or(Doubt::Unread)?;
        let is_denied = group(&found, &["not", "un"]).is_some();
        let (roles, field, expected): (_, _, Value) = match found["state"].to_lowercase().as_str() {
            "checked" | "ticked" | "勾选" | "选中" => (TICKED.to_vec(), "checked", (!is_denied).into()),
            "unchecked" | "unticked" => (TICKED.to_vec(), "checked", is_denied.into()),
            "enabled" | "可用" | "可点击" => ([CLICKED, FILLED].concat(), "enabled", (!is_denied).into()),
            "disabled" | "禁用" | "置灰" => ([CLICKED, FILLED].concat(), "enabled", is_denied.into()),
            _ => (FILLED.to_vec(), "value", "".into()),
        };
        let bound = self.subject(&found["target"], &roles)?;
        self.expect(&bound.locator, field, if field == "value" && is_denied { "ne" } else { "eq" }, expected);
        Ok(())
    }

    /// "From A to B" also reads the value before the last action.
    fn change(&mut self, text: &str) -> Reading {
        let found = CHANGES.captures(text).ok_or(Doubt::Unread)?;
        let action = self
            .document
            .steps
            .iter()
            .rposition(|step| step["skill"] == self.skill(WEB_ACTION))
            .ok_or(Doubt::Unread)?;
        let later = (self.document.steps.split_off(action), self.document.places.split_off(action));
        let names: Vec<_> = later.0.iter().filter_map(|step| Some(step["outputs_as"].as_str()?.to_owned())).collect();
        self.document.reserved.extend(names);
        self.has_value(&found["target"], &found["from"], false)?;
        let inserted = self.document.steps.len() - action;
        self.document.added.iter_mut().filter(|at| **at >= action).for_each(|at| *at += inserted);
        self.document.steps.extend(later.0);
        self.document.places.extend(later.1);
        self.has_value(&found["target"], &found["value"], false)
    }

    fn equality(&mut self, text: &str) -> Reading {
        let found = EQUALS.captures(text).ok_or(Doubt::Unread)?;
        // "The button changes to Undo".
        if KIND.is_match(&found["target"])
            && self.phrase(&without(&KIND, &found["target"])).is_spent()
            && group(&found, &["not", "un"]).is_none()
        {
            return self.shows(&format!("it shows {} {}", &found["value"], found["target"].trim_start_matches("the ")));
        }
        self.has_value(&found["target"], &found["value"], group(&found, &["not", "un"]).is_some())
    }

    pub fn has_value(&mut self, target: &str, words: &str, is_denied: bool) -> Reading {
        let bound = self.subject(&THE_VALUE_OF.replace(target.trim(), ""), VALUED)?;
        let words = words.trim().trim_start_matches("as ").trim_start_matches("at ");
        let words = words.trim_end_matches(" anymore").trim_end_matches(" any more");
        let is_foreign = words.contains(is_han) && !bound.control.name.contains(is_han) && number(words).is_none();
        let is_a_state = IS_SHOWN.is_match(&format!("it is {words}")) || STATE.is_match(&format!("it is {words}"));
        let is_one_value = match () {
            _ if self.literal(words).is_some() || number(words).is_some() => true,
            // Any words that are misread would not be the value, and so pass.
            _ if is_denied => words.split(' ').all(|word| word.starts_with(char::is_uppercase)),
            _ => (!words.contains(' ') || words.starts_with(char::is_uppercase)) && !GOES_ON.is_match(words),
        };
        let said =
            self.plain_words(words).filter(|_| !is_foreign && !is_a_state && is_one_value).ok_or(Doubt::Unread)?;
        let (op, is_a_field) = (if is_denied { "ne" } else { "eq" }, FILLED.contains(&bound.control.role.as_str()));
        match number(&said).filter(|_| !said.contains(char::is_alphabetic) || said.ends_with('元')) {
            Some(number) => {
                self.expect(&bound.locator, "number", op, json_number(number));
                if !is_denied && said.starts_with(|sign| CURRENCIES.iter().any(|signs| signs.contains(sign))) {
                    let others = CURRENCIES.iter().filter(|signs| !said.starts_with(|sign| signs.contains(sign)));
                    let pattern = format!("^[^{}]*$", others.copied().collect::<String>());
                    self.expect(&bound.locator, "text", "matches", Template::escape(&pattern).into());
                }
            }
            // People write "paid" for PAID, and then neither case may decide.
            None if !is_a_field
                && (is_denied
                    || !self.quotes.are_in(words) && said.chars().all(|letter| letter.is_ascii_lowercase())) =>
            {
                let text = Some(self.written(&said)).filter(|text| *text != said).unwrap_or(said.to_lowercase());
                self.expect(&Locator { text, ..bound.locator.clone() }, "visible", "eq", (!is_denied).into());
                if is_denied {
                    self.expect(&bound.locator, "visible", "eq", true.into());
                }
            }
            None => {
                self.expect(&bound.locator, if is_a_field { "value" } else { "text" }, op, self.written(&said).into())
            }
        }
        Ok(())
    }
}
