//! What a fragment does on a page, as atomic steps.

use skillflow_registry::page::{Control, Locator, Page, Wording};

use super::controls::{Bound, CLICKED, FILLED, TICKED};
use super::pages::page_at;
use super::phrases::*;
use super::walk::{Doubt, Position, Reading, Walk, asks};

impl<'w> Walk<'w, '_> {
    /// Only where its verb says what to do.
    pub fn action(&mut self, text: &str) -> Reading {
        self.first_of(
            text,
            &[
                Self::no_step,
                Self::log_in,
                Self::reload,
                Self::key,
                Self::go,
                Self::search,
                Self::filter,
                Self::tick,
                Self::empty,
                Self::fill,
            ]
            .into_iter()
            .chain([Self::select, Self::hover, Self::upload, Self::submit, Self::click, Self::on_a_page])
            .collect::<Vec<_>>(),
        )
    }

    fn no_step(&mut self, text: &str) -> Reading {
        match () {
            _ if SLEEP.is_match(text) => {
                asks("A plan has no sleep, as every step waits for its page. Say what to wait for, or skip this.")
            }
            _ => STARTS_THE_BROWSER.is_match(text).then_some(()).ok_or(Doubt::Unread),
        }
    }

    /// "On the login page, …", and 在登录页….
    fn on_a_page(&mut self, text: &str) -> Reading {
        let mut splits = Vec::new();
        if let Some(found) = ON_A_PAGE.captures(text) {
            splits.extend(group(&found, &["page", "behind"]).zip(group(&found, &["rest", "first"])));
        } else if !OPEN.is_match(text) && !CLICK.is_match(text) {
            let (rest, is_led) = (text.trim_start_matches('在'), text.starts_with('在'));
            let ends_a_name = |page: &str| {
                page.ends_with('页')
                    || page.ends_with("页面")
                    || is_led && page.ends_with(['表', '车', '上', '中', '里'])
            };
            splits.extend(
                (1..=rest.len())
                    .rev()
                    .filter_map(|at| rest.split_at_checked(at))
                    .filter(|(page, rest)| ends_a_name(page) && (is_led || !SHOWS.is_match(rest))),
            );
        }
        let is_this_one = |page: &str| {
            ["the page", "this page", "页面", "页面上", "当前页面"].contains(&page) && self.position != Position::Closed
        };
        let found = splits.into_iter().find_map(|(page, rest)| {
            Some((if is_this_one(page) { None } else { Some(self.page_called(page).ok()?) }, rest.trim()))
        });
        let (meant, rest) = found.ok_or(Doubt::Unread)?;
        meant.map_or(Ok(()), |meant| self.be_on(&meant))?;
        if rest.is_empty() { Ok(()) } else { self.first_of(rest, &[Self::action, Self::claim, Self::bare]) }
    }

    fn go(&mut self, text: &str) -> Reading {
        let found = OPEN.captures(text).ok_or(Doubt::Unread)?;
        let target = found["page"].trim();
        let follow = |walk: &mut Self, text: &str| {
            if walk.position == Position::Closed { Err(Doubt::Unread) } else { walk.click_on(text, false) }
        };
        self.first_of(target, &[Self::open, follow]).map_err(|doubt| match doubt {
            Doubt::Unread => {
                let choices = self.library.iter().take(12).map(|page| format!("open the {} page", page.name)).collect();
                Doubt::Asks(
                    "No captured page is called so. Name one, give a path, or add it with `skillflow pages capture`."
                        .into(),
                    choices,
                )
            }
            other => other,
        })
    }

    fn reload(&mut self, text: &str) -> Reading {
        if !RELOAD.is_match(text) || self.position == Position::Closed {
            return Err(Doubt::Unread);
        }
        self.act("press", &Locator::default(), Some("F5"));
        Ok(())
    }

    fn key(&mut self, text: &str) -> Reading {
        let key = match KEY.captures(text).filter(|_| self.position != Position::Closed).ok_or(Doubt::Unread)?["key"]
            .to_lowercase()
            .as_str()
        {
            "tab" => "Tab",
            "escape" | "esc" => "Escape",
            _ => "Enter",
        };
        self.act("press", &Locator::default(), Some(key));
        self.position = if key == "Enter" { Position::MovedOn } else { self.position };
        Ok(())
    }

    fn click(&mut self, text: &str) -> Reading {
        let found = CLICK.captures(text).ok_or(Doubt::Unread)?;
        self.click_on(found["target"].trim(), true).map_err(|doubt| self.unfound(doubt, CLICKED, "click {}"))
    }

    pub fn unfound(&self, doubt: Doubt, roles: &[&str], verb: &str) -> Doubt {
        if matches!(doubt, Doubt::Unread) { self.no_such_control(roles, verb) } else { doubt }
    }

    /// "Add the pen to the cart" and "log out" say a control's whole name.
    pub fn bare(&mut self, text: &str) -> Reading {
        self.first_of(text, &[|walk, text| walk.click_on(text, false), Self::by_its_verb, Self::with_a_value])
    }

    /// "Cancel it" and "add a pen" say the verb that one button of this page starts with, and what to.
    fn by_its_verb(&mut self, text: &str) -> Reading {
        let bound = self.control_called(text, &["button"], true, "click {}")?;
        let has_an_object = text.ends_with(" it") || !bound.locator.within.is_empty();
        let is_here = self.here().iter().any(|page| page.path == bound.page.path);
        if has_an_object && is_here { self.reach(&bound).and_then(|()| self.press(&bound)) } else { Err(Doubt::Unread) }
    }

    /// "Apply the code X" fills in the one field beside the button of that name.
    fn with_a_value(&mut self, text: &str) -> Reading {
        let (rest, value) =
            text.rsplit_once(' ').filter(|(_, value)| self.literal(value).is_some()).ok_or(Doubt::Unread)?;
        let fields = |bound: &Bound<'w>| -> Vec<&'w Control> {
            let own =
                bound.page.controls.iter().filter(|other| other.form.is_some() && other.form == bound.control.form);
            own.filter(|other| FILLED.contains(&other.role.as_str())).collect()
        };
        let rest = if self.control_called(&SENDS.replace(rest, ""), &["button"], false, "").is_ok() {
            &SENDS.replace(rest, "")
        } else {
            rest
        };
        let shorter = rest.rsplit_once(' ').map(|(shorter, _)| shorter);
        let found = [Some(rest), shorter]
            .into_iter()
            .flatten()
            .find_map(|name| Some((name, self.control_called(name, &["button"], false, "").ok()?)));
        let (name, button) = found.ok_or(Doubt::Unread)?;
        let [field] = fields(&button)[..] else { return Err(Doubt::Unread) };
        if !self.phrase(&rest[name.len()..]).less(&self.phrase(&field.name)).is_spent() {
            return Err(Doubt::Unread);
        }
        self.reach(&button)?;
        let locator = field.shortest_locator(&button.page.controls).ok_or(Doubt::Unread)?;
        self.enter(&Bound { control: field, locator, ..button.clone() }, &self.literal(value).unwrap_or_default())?;
        self.press(&button)
    }

    fn click_on(&mut self, text: &str, may_be_partial: bool) -> Reading {
        match self.control_called(text, CLICKED, may_be_partial, "click {}") {
            Ok(bound) => self.reach(&bound).and_then(|()| self.press(&bound)),
            Err(Doubt::Unread) if self.position != Position::Closed => {
                // The link to something that the case has made.
                let words = without(&KIND, text);
                let made = self.known.iter().rev().find(|known| {
                    self.says(&words, &known.said) && {
                        self.phrase(&self.quotes.unmarked(&words).replacen(&known.said, " ", 1))
                            .less(&self.phrase(&known.label))
                            .is_spent()
                    }
                });
                let name =
                    made.map(|known| known.written.clone()).or_else(|| self.recall(&words)).ok_or(Doubt::Unread)?;
                self.act("click", &Locator { role: "link".into(), name, ..Locator::default() }, None);
                (self.page, self.position) = (None, Position::MovedOn);
                Ok(())
            }
            Err(doubt) => Err(doubt),
        }
    }

    pub fn press(&mut self, bound: &Bound<'w>) -> Reading {
        if let Some(count) = bound.count.as_ref().filter(|count| *count != "1") {
            let is_beside = |other: &&Control| {
                other.role == "spinbutton" && (&other.within, other.form) == (&bound.control.within, bound.control.form)
            };
            let field = bound.page.controls.iter().find(is_beside).ok_or(Doubt::Unread)?;
            self.act("fill", &Locator { within: bound.locator.within.clone(), ..field.locator() }, Some(count));
        }
        self.act("click", &bound.locator, None);
        let is_a_link = bound.control.role == "link" && !bound.control.link.is_empty();
        match page_at(self.library, &bound.control.link).filter(|_| is_a_link) {
            Some(page) => (self.page, self.position) = (Some(page), Position::There),
            None if is_a_link => (self.page, self.position) = (None, Position::MovedOn),
            None if TICKED.contains(&bound.control.role.as_str()) => return Ok(()),
            None => self.position = Position::MovedOn,
        }
        self.last_field = None;
        Ok(())
    }

    fn hover(&mut self, text: &str) -> Reading {
        let found = HOVER.captures(text).ok_or(Doubt::Unread)?;
        let roles = [CLICKED, &["image", "heading", "status"]].concat();
        let bound = self
            .control_called(&found["target"], &roles, true, "hover over {}")
            .map_err(|doubt| self.unfound(doubt, CLICKED, "hover over {}"))?;
        self.reach(&bound).map(|()| self.act("hover", &bound.locator, None))
    }

    fn tick(&mut self, text: &str) -> Reading {
        let found = TICK.captures(text).ok_or(Doubt::Unread)?;
        let (action, verb) =
            if found.name("off").is_some() { ("uncheck", "uncheck {}") } else { ("check", "check {}") };
        let bound = self.control_called(&found["target"], TICKED, true, verb)?;
        self.last_field = Some(bound.control.clone());
        self.reach(&bound).map(|()| self.act(action, &bound.locator, None))
    }

    fn upload(&mut self, text: &str) -> Reading {
        let found = UPLOAD.captures(text).ok_or(Doubt::Unread)?;
        let (file, verb) =
            (self.quotes.unmarked(&found["file"]), format!("upload {} to {{}}", self.quotes.unmarked(&found["file"])));
        let named = |name| {
            self.control_called(name, &["button"], false, &verb)
                .or_else(|_| self.control_called(name, &["button"], true, &verb))
        };
        let mut anywhere = self.here().into_iter().flat_map(|page| &page.controls).filter(|one| one.role == "button");
        let usual = anywhere.find(|one| {
            ["upload", "file", "files", "attach", "上传"].iter().any(|word| Wording::of(word).is_in(&one.name))
        });
        let bound = named(group(&found, &["field"]).or(usual.map(|one| one.name.as_str())).unwrap_or("upload"));
        let bound = bound.map_err(|doubt| self.unfound(doubt, &["button"], &verb))?;
        self.reach(&bound).map(|()| self.act("upload", &bound.locator, Some(&file)))
    }

    /// The buttons of the form that was last filled in.
    fn buttons_of_the_form(&self) -> Vec<Bound<'w>> {
        let form = self.last_field.as_ref().and_then(|field| field.form);
        let pages = self
            .here()
            .into_iter()
            .filter(|page| self.last_field.as_ref().is_some_and(|field| page.controls.contains(field)))
            .take(1);
        let own = pages.flat_map(|page| page.controls.iter().map(move |control| (page, control)));
        let buttons = own.filter(|(_, control)| control.role == "button" && form.is_some() && control.form == form);
        buttons
            .filter_map(|(page, control)| {
                Some(Bound {
                    page,
                    control,
                    locator: control.shortest_locator(&page.controls)?,
                    count: None,
                    cost: 0.0,
                })
            })
            .collect()
    }

    fn submit(&mut self, text: &str) -> Reading {
        match &self.buttons_of_the_form()[..] {
            _ if !SUBMIT.is_match(text) => Err(Doubt::Unread),
            [only] => self.press(only),
            _ => self.click_on("submit", false).map_err(|doubt| self.unfound(doubt, &["button"], "click {}")),
        }
    }

    fn search(&mut self, text: &str) -> Reading {
        let found = SEARCH.captures(text).ok_or(Doubt::Unread)?;
        let words = found["value"].trim();
        let value = self
            .quotes
            .only(words)
            .cloned()
            .or_else(|| self.recall(words).map(|_| String::new()))
            .or_else(|| self.plain_words(words))
            .ok_or(Doubt::Unread)?;
        let field = self.search_field().or_else(|_| self.control_called("search", FILLED, true, ""));
        let field =
            field.map_err(|_| Doubt::Asks("Which page's search is meant? Open it first.".into(), Vec::new()))?;
        self.reach(&field)?;
        match self.recall(words).filter(|_| value.is_empty()) {
            Some(written) => self.act("fill", &field.locator, Some(&written)),
            None => self.enter(&field, &value)?,
        }
        self.act("press", &field.locator, Some("Enter"));
        (self.last_field, self.position) = (None, Position::MovedOn);
        Ok(())
    }

    /// The one on this page, or else the one of the whole site.
    pub fn search_field(&self) -> Reading<Bound<'w>> {
        let pages = Some(self.here())
            .filter(|_| matches!(self.position, Position::There | Position::MovedOn))
            .unwrap_or(self.library.iter().collect());
        let all = pages.into_iter().flat_map(|page| page.controls.iter().map(move |control| (page, control)));
        let mut found: Vec<_> = all.filter(|(_, control)| control.role == "searchbox").collect();
        found.dedup_by_key(|(_, control)| control.locator());
        let [(page, control)] = found[..] else { return Err(Doubt::Unread) };
        Ok(Bound {
            page,
            control,
            locator: control.shortest_locator(&page.controls).ok_or(Doubt::Unread)?,
            count: None,
            cost: 0.0,
        })
    }

    /// By an option and the form's button, or else by a link or a box of that name.
    fn filter(&mut self, text: &str) -> Reading {
        let found = FILTER.captures(text).ok_or(Doubt::Unread)?;
        let by = group(&found, &["by", "first", "last"]).unwrap_or_default();
        self.first_of(by, &[Self::choose, |walk, text| walk.click_on(text, false)])
            .map_err(|doubt| self.unfound(doubt, &["combobox"], ""))?;
        match &self.buttons_of_the_form()[..] {
            [only] => self.press(only),
            _ => Ok(()),
        }
    }

    fn select(&mut self, text: &str) -> Reading {
        let found = SELECT.captures(text).ok_or(Doubt::Unread)?;
        let words =
            group(&found, &["rest"]).map_or_else(|| format!("{} {}", &found["field"], &found["value"]), str::to_owned);
        // A button would act, where the words only choose.
        let pick = |walk: &mut Self, text: &str| match walk.control_called(text, CLICKED, false, "") {
            Ok(bound) if bound.control.role == "button" && !walk.says(text, &bound.control.name) => Err(Doubt::Unread),
            _ => walk.click_on(text, false),
        };
        self.first_of(&words, &[Self::choose, pick]).map_err(|doubt| self.unfound(doubt, &["combobox", "radio"], ""))
    }

    /// The words name an option, and perhaps its list.
    pub fn choose(&mut self, text: &str) -> Reading {
        let phrase = self.phrase(&without(&KIND, text));
        let may_have_it = |page: &&Page| {
            let mut options = page.controls.iter().flat_map(|control| &control.options);
            self.position == Position::There || options.any(|option| phrase.take(&self.phrase(option), false).is_some())
        };
        let pages = Some(self.here())
            .filter(|pages| pages.iter().any(may_have_it) && self.position != Position::LoggedIn)
            .unwrap_or(self.library.iter().collect());
        let mut scored = Vec::new();
        for (page, control) in
            pages.into_iter().flat_map(|page| page.controls.iter().map(move |control| (page, control)))
        {
            for option in &control.options {
                let taken = phrase.take(&self.phrase(option), false);
                let taken = taken.filter(|(_, left)| {
                    left.less(&self.phrase(&control.name)).less(&self.phrase(&page.name)).is_spent()
                });
                let bound = control.shortest_locator(&page.controls).map(|locator| Bound {
                    page,
                    control,
                    locator,
                    count: None,
                    cost: 0.0,
                });
                scored.extend(taken.zip(bound).map(|((cost, _), bound)| (cost, (bound, option))));
            }
        }
        let mut found = super::naming::best(scored);
        found.dedup_by_key(|(bound, option)| (bound.locator.clone(), *option));
        match &found[..] {
            [] => Err(Doubt::Unread),
            [(bound, option)] => self.reach(bound).and_then(|()| self.enter(bound, option)),
            _ => Err(Doubt::Asks(
                "Several lists have this. Which is meant?".into(),
                found
                    .iter()
                    .map(|(bound, option)| format!("select \"{option}\" in \"{}\"", bound.locator.name))
                    .collect(),
            )),
        }
    }
}
