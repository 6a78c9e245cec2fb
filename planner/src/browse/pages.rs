//! Finds the page that some words mean, opens it, and checks that the browser is there.

use serde_json::Value;
use skillflow_registry::page::{Locator, Page, WEB_OPEN};
use skillflow_registry::{is_slot, plain};
use skillflow_validator::{Path, Template};

use super::naming::{Phrase, best};
use super::phrases::{LISTING, OF_A_NEW_THING, PAGE_WORD, PATH, without};
use super::walk::{Doubt, Position, Reading, Walk, asks};
use crate::sources::Origin;
use crate::text::Role;

/// A page, with the name of the thing that it is about where the words give one.
#[derive(Clone)]
pub(super) struct Meant<'w> {
    pub page: &'w Page,
    key: Option<String>,
}

fn entities(page: &Page) -> impl Iterator<Item = &str> {
    page.path.split(['/', '?', '&', '=']).filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
}

/// Of the pages at `path`, the one with the fewest slots.
pub(super) fn page_at<'w>(library: &'w [Page], path: &str) -> Option<&'w Page> {
    library.iter().filter(|page| page.is_at(path)).min_by_key(|page| page.path.matches('{').count())
}

impl<'w> Walk<'w, '_> {
    pub fn page_called(&self, text: &str) -> Reading<Meant<'w>> {
        let is_listing = LISTING.is_match(text);
        let text = OF_A_NEW_THING.replace(text, "$thing$made");
        let bare =
            without(&PAGE_WORD, &text.replace("homepage", "home").replace("首页", " home ").replace("主页", " home "));
        let key = self.known.iter().rev().map(|known| &known.said).find(|said| self.says(&bare, said)).cloned();
        let key = key.or_else(|| {
            bare.split_whitespace().find(|word| word.trim_start_matches('#').parse::<u64>().is_ok()).map(str::to_owned)
        });
        let mut scored = Vec::new();
        for page in self.library {
            let things: Vec<_> = entities(page).map(|entity| self.thing_words(entity)).collect();
            let own = key.as_ref().filter(|_| !things.is_empty() || page.path.contains("${"));
            let phrase = Phrase::new(
                self.job.words,
                &own.map_or(self.quotes.unmarked(&bare), |key| self.quotes.unmarked(&bare).replacen(key, " ", 1)),
            );
            for name in std::iter::once(&page.name).chain(&page.aliases) {
                let term = self.phrase(&without(&PAGE_WORD, name));
                let Some((cost, mut left)) = phrase.take(&term, false) else { continue };
                // Whose page it is, and that it is new, is said of many.
                things.iter().for_each(|thing| left = left.less(thing));
                let is_plural = term.has(|token| token.is_plural());
                left.drop(|token| {
                    token.role() == Role::New && !things.is_empty()
                        || is_plural && LISTING.is_match(&token.text)
                        || self.is_the_user(&token.text)
                        || token.text.eq_ignore_ascii_case(&page.service)
                });
                let unmet = if is_listing && !is_plural && !LISTING.is_match(name) { 0.3 } else { 0.0 };
                let explained = phrase.take(&term, false).is_some_and(|(_, rest)| rest.is_spent());
                let cost = cost + unmet + if explained { 0.0 } else { 0.2 };
                scored.extend(left.is_spent().then(|| (cost, Meant { page, key: own.cloned() })));
            }
        }
        let mut found = best(scored);
        found.dedup_by(|one, other| one.page.path == other.page.path);
        match &found[..] {
            [] => Err(Doubt::Unread),
            [only] => Ok(only.clone()),
            _ => Err(Doubt::Asks(
                "Which page is meant?".into(),
                found.iter().map(|one| format!("open the {} page", one.page.name)).collect(),
            )),
        }
    }

    /// Whether `text` has `value` as whole words.
    pub fn says(&self, text: &str, value: &str) -> bool {
        skillflow_registry::page::Wording::of(value).is_in(&self.quotes.unmarked(text))
    }

    fn thing_words(&self, entity: &str) -> Phrase {
        use heck::ToSnakeCase;
        self.phrase(&skillflow_registry::thing_of(entity).to_snake_case())
    }

    /// As a plan writes it, with `unknown` for what no step gives.
    fn path_of(&mut self, meant: &Meant, unknown: Option<&str>) -> Option<String> {
        let mut path = meant.page.path.clone();
        let last = entities(meant.page).last();
        for entity in entities(meant.page) {
            let by_key = meant
                .key
                .as_ref()
                .filter(|key| Some(entity) == last && self.known.iter().all(|known| known.said != **key));
            let value = by_key
                .map(|key| Template::escape(key.trim_start_matches('#')))
                .or_else(|| self.reference_to(entity, meant.key.as_deref()));
            path = path.replacen(&format!("{{{entity}}}"), &value.or(unknown.map(str::to_owned))?, 1);
        }
        Some(path)
    }

    /// In the output of the latest step that gives it, or of the one that was given `key`.
    fn reference_to(&mut self, entity: &str, key: Option<&str>) -> Option<String> {
        let catalogue = &self.job.validator.catalogue;
        let gives = |(at, step): (usize, &Value)| {
            let spec = catalogue.spec(step["skill"].as_str()?).filter(|_| step.get("expect_error").is_none())?;
            Some((at, Path::of(&spec.path_to(entity)?).to_string(), spec.produces(entity)))
        };
        let givers: Vec<_> = self.document.steps.iter().enumerate().filter_map(gives).collect();
        let has_key = |at: usize| {
            key.is_some_and(|key| {
                self.document.steps[at]["inputs"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .any(|(_, value)| plain(value) == self.written(key))
            })
        };
        let made: Vec<_> = givers.iter().filter(|(.., is_made)| *is_made).collect();
        let (at, path, _) = givers
            .iter()
            .find(|(at, ..)| has_key(*at))
            .or(made.last().copied().filter(|_| made.len() == 1))
            .or(givers.last().filter(|_| made.is_empty()))?
            .clone();
        Some(format!("${{{}{path}}}", self.name_of(at, skillflow_registry::thing_of(entity))))
    }

    pub fn open(&mut self, text: &str) -> Reading {
        let unmarked = self.quotes.unmarked(text);
        if let Some(found) = PATH.captures(&unmarked) {
            let (path, page) = (&found["path"], page_at(self.library, &found["path"]));
            let rest = without(&PATH, &unmarked);
            if !self.phrase(&without(&PAGE_WORD, &rest)).is_spent() && self.page_called(&rest).is_err() {
                return Err(Doubt::Unread);
            }
            return self.open_path(self.written(path), page, false);
        }
        if ["it", "its page", "它", "其页面"].contains(&text.to_lowercase().as_str()) {
            return self.open_the_latest();
        }
        let meant = self.page_called(text)?;
        self.open_page(&meant, false)
    }

    /// "Open it" means the page of what was made last.
    fn open_the_latest(&mut self) -> Reading {
        let made = |step: &Value| self.job.validator.catalogue.spec(step["skill"].as_str()?);
        let is_its_own = |page: &&Page, spec: &skillflow_registry::SkillSpec| {
            page.path.ends_with('}') && entities(page).last().is_some_and(|entity| spec.produces(entity))
        };
        let page = self
            .document
            .steps
            .iter()
            .rev()
            .filter_map(made)
            .find_map(|spec| self.library.iter().find(|page| is_its_own(page, spec)));
        self.open_page(&Meant { page: page.ok_or(Doubt::Unread)?, key: None }, false)
    }

    pub fn open_for(&mut self, page: &'w Page) -> Reading {
        self.open_page(&Meant { page, key: None }, true)
    }

    pub fn open_page(&mut self, meant: &Meant<'w>, is_added: bool) -> Reading {
        match self.path_of(meant, None) {
            Some(path) => self.open_path(path, Some(meant.page), is_added),
            // What was made on a page has no id here, and the browser is taken there.
            None if self.position == Position::MovedOn => self.expect_page(meant),
            None => {
                let things: Vec<_> = entities(meant.page).map(skillflow_registry::thing_of).collect();
                asks(format!(
                    "The page `{}` is that of one {}. Make it first, or say which by its name or number.",
                    meant.page.name,
                    things.last().unwrap_or(&"thing")
                ))
            }
        }
    }

    pub fn open_path(&mut self, path: String, page: Option<&'w Page>, is_added: bool) -> Reading {
        page.inspect(|page| self.service.clone_from(&page.service));
        let token = self.token().filter(|_| !self.is_a_guest && !self.logs_in_itself);
        if page.is_some_and(|page| page.needs_login) && !self.is_a_guest && !self.is_logged_in && token.is_none() {
            self.log_in_as_usual()?;
        }
        let mut inputs = vec![("path", path.clone().into(), if page.is_some() { self.seen() } else { self.said() })];
        inputs.extend(token.map(|token| ("token", token.into(), Origin::follows("the login of the steps before"))));
        inputs.extend(
            (self.is_a_guest || self.logs_in_itself).then(|| {
                ("guest", true.into(), Origin::follows("the case has no login but what it does on the pages"))
            }),
        );
        self.push(WEB_OPEN, inputs, is_added);
        self.checked = None;
        (self.page, self.position, self.opened, self.last_field) = (page, Position::There, Some(path.into()), None);
        Ok(())
    }

    /// Of the latest login, where the pages take one.
    fn token(&mut self) -> Option<String> {
        let catalogue = &self.job.validator.catalogue;
        catalogue.spec(&self.skill(WEB_OPEN))?.input("token")?;
        let gives =
            |(at, step): (usize, &Value)| Some((at, Path::of(&catalogue.spec(step["skill"].as_str()?)?.token()?)));
        let (at, path) = self.document.steps.iter().enumerate().rev().find_map(gives)?;
        Some(format!("${}{path}", self.name_of(at, "login")))
    }

    /// For words that say where something is done.
    pub fn be_on(&mut self, meant: &Meant<'w>) -> Reading {
        let is_there = self.page.is_some_and(|page| page.path == meant.page.path);
        match self.position {
            Position::There if is_there => Ok(()),
            Position::MovedOn if is_there => self.expect_page(meant),
            _ => self.open_page(meant, false),
        }
    }

    pub fn expect_page(&mut self, meant: &Meant<'w>) -> Reading {
        const ANY: &str = "[^/]+";
        let (page, whole) = (meant.page, Locator::default());
        if self.position == Position::Closed {
            self.open_page(meant, true)?;
        }
        let path = self.path_of(meant, Some(ANY)).unwrap_or_default().split('?').next().unwrap_or_default().to_owned();
        if self.checked.replace(path.clone()).is_some_and(|checked| checked == path) {
            return Ok(());
        } else if path.contains(ANY) {
            self.expect(&whole, "path", "matches", format!("^{path}$").into());
            let others = self.library.iter().filter(|other| !is_slot(&other.path) && page.is_at(&other.path));
            others.for_each(|other| self.expect(&whole, "path", "ne", other.path.clone().into()));
        } else {
            self.expect(&whole, "path", "eq", path.into());
        }
        // The same path may show a guest another page.
        let twins: Vec<_> = self
            .library
            .iter()
            .filter(|other| other.path == page.path && page.needs_login && !other.needs_login)
            .collect();
        let is_its_own = |locator: &Locator| {
            !twins.is_empty() && twins.iter().flat_map(|other| &other.controls).all(|control| !locator.fits(control))
        };
        if let Some(own) =
            page.controls.iter().filter_map(|control| control.shortest_locator(&page.controls)).find(is_its_own)
        {
            self.expect(&own, "visible", "eq", true.into());
        }
        (self.page, self.position, self.opened) = (Some(page), Position::There, None);
        Ok(())
    }

    /// A page that leads elsewhere, as to a login, would lack anything.
    pub fn expect_no_detour(&mut self) {
        let path = self.opened.take().map(|path| plain(&path).split('?').next().unwrap_or_default().to_owned());
        // A guest is meant to be turned away.
        let path = path.filter(|_| !(self.is_a_guest && self.page.is_some_and(|page| page.needs_login)));
        let opener = self.document.steps.iter().rposition(|step| step["skill"] == self.skill(WEB_OPEN));
        if let Some((path, at)) = path.zip(opener) {
            self.check(at, "page", "path", "eq", path.into(), Origin::follows("what is checked must be on this page"));
        }
    }
}
