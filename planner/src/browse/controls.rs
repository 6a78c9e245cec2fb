//! Finds the control that some words mean. It gives only what the library has, or a link to what the case has made.

use skillflow_registry::page::{Control, Locator, Page, Wording};

use super::naming::{PARTIAL, Phrase, best};
use super::pages::page_at;
use super::phrases::{KIND, TOP_BAR, group, without};
use super::walk::{Doubt, Position, Reading, Walk};

pub(super) const CLICKED: &[&str] = &["button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "option"];
pub(super) const FILLED: &[&str] = &["textbox", "searchbox", "spinbutton", "combobox"];
pub(super) const TICKED: &[&str] = &["checkbox", "switch", "radio", "menuitemcheckbox"];
pub(super) const VALUED: &[&str] =
    &["definition", "status", "cell", "alert", "textbox", "searchbox", "spinbutton", "combobox"];
const LANDMARKS: [&str; 7] = ["", "main", "navigation", "search", "banner", "contentinfo", "complementary"];
const OFFERED: usize = 8;

#[derive(Clone)]
pub(super) struct Bound<'w> {
    pub page: &'w Page,
    pub control: &'w Control,
    pub locator: Locator,
    /// In "add two pens".
    pub count: Option<String>,
    pub cost: f32,
}

/// What the words ask for, beside a name.
struct Wish<'t> {
    roles: &'t [&'t str],
    kind: Option<&'static str>,
    is_in_the_top_bar: bool,
    may_be_partial: bool,
    /// Whether they say "it" or "its".
    recalls: bool,
}

/// In the words that [`Walk::control_called`] reads back.
pub(super) fn spelt(locator: &Locator) -> String {
    let kind =
        if ["button", "link"].contains(&locator.role.as_str()) { format!(" {}", locator.role) } else { String::new() };
    let within = if locator.within.is_empty() { String::new() } else { format!(" in \"{}\"", locator.within) };
    format!("the \"{}\"{kind}{within}", locator.name)
}

impl<'w> Walk<'w, '_> {
    /// The page that the browser was last known to be on, in each state that is captured.
    pub fn here(&self) -> Vec<&'w Page> {
        let is_here =
            |page: &&Page| self.page.is_some_and(|own| (&own.service, &own.path) == (&page.service, &page.path));
        self.library.iter().filter(is_here).collect()
    }

    /// Of this page if it has one, and else of any. `verb` starts each choice that a question offers.
    pub fn control_called(&self, text: &str, roles: &[&str], may_be_partial: bool, verb: &str) -> Reading<Bound<'w>> {
        let kind = KIND.captures(text).and_then(|found| {
            let kinds = [
                ("button", ["button", "knob"]),
                ("link", ["link", "anchor"]),
                ("tab", ["tab", "sheet"]),
                ("heading", ["heading"; 2]),
            ];
            kinds.into_iter().find(|(_, groups)| group(&found, groups).is_some()).map(|(kind, _)| kind)
        });
        let recalls = text.split(' ').any(|word| ["it", "its"].contains(&word)) || text.contains(['它', '其']);
        let wish = Wish { roles, kind, is_in_the_top_bar: TOP_BAR.is_match(text), may_be_partial, recalls };
        let phrases = [(0.0, self.phrase(text)), (0.01, self.phrase(&without(&TOP_BAR, &without(&KIND, text))))];
        let on = |pages: &[&'w Page]| {
            let all = pages.iter().flat_map(|page| page.controls.iter().map(move |control| (*page, control)));
            let scored = all
                .flat_map(|(page, control)| phrases.iter().map(move |(extra, phrase)| (*extra, page, control, phrase)));
            best(
                scored
                    .filter_map(|(extra, page, control, phrase)| {
                        self.bind(page, control, phrase, &wish).map(|bound| (bound.cost + extra, bound))
                    })
                    .collect(),
            )
        };
        let (near, anywhere) = (on(&self.here()), || on(&self.library.iter().collect::<Vec<_>>()));
        let is_loose = near.first().is_none_or(|bound| bound.cost >= PARTIAL && self.position != Position::There);
        let found = if is_loose {
            Some(anywhere()).filter(|all| near.is_empty() || all[0].cost < PARTIAL).unwrap_or(near)
        } else {
            near
        };
        let mut distinct: Vec<Bound> = Vec::new();
        for bound in found {
            let leads_alike =
                |other: &Bound| !bound.control.link.is_empty() && other.control.link == bound.control.link;
            distinct.extend(
                distinct
                    .iter()
                    .all(|other| other.locator != bound.locator && !leads_alike(other))
                    .then_some(bound.clone()),
            );
        }
        match &distinct[..] {
            [] => Err(Doubt::Unread),
            [only] => Ok(only.clone()),
            _ => {
                let choices = distinct.iter().take(OFFERED).map(|one| verb.replace("{}", &spelt(&one.locator)));
                Err(Doubt::Asks("Several controls fit. Which is meant?".into(), choices.collect()))
            }
        }
    }

    fn bind(&self, page: &'w Page, control: &'w Control, phrase: &Phrase, wish: &Wish) -> Option<Bound<'w>> {
        let is_in_the_top_bar = page.controls.first().is_some_and(|first| first.within == control.within);
        if !wish.roles.contains(&control.role.as_str()) || wish.is_in_the_top_bar && !is_in_the_top_bar {
            return None;
        }
        let named = |name: &str| {
            let name = self.phrase(name);
            phrase.take(
                &name,
                wish.may_be_partial && (phrase.starts_like(&name) || !CLICKED.contains(&control.role.as_str())),
            )
        };
        // What stands in brackets explains a name.
        let names = [&control.name, control.name.split(" (").next().unwrap_or_default()].into_iter();
        let names = names.chain(control.aliases.iter().map(String::as_str)).filter_map(named);
        let (mut cost, mut left) = names.min_by(|one, other| one.0.total_cmp(&other.0))?;
        cost += match (wish.kind, control.role.as_str()) {
            (Some("tab"), _) if is_in_the_top_bar => 0.3,
            (Some("button" | "link"), "button" | "link") if wish.kind != Some(&control.role) => 0.3,
            (Some("button" | "link" | "heading"), role) if wish.kind != Some(role) => return None,
            // Nobody follows a link to where they are, or leaves a form that they have just filled in.
            (_, "link")
                if page_at(self.library, &control.link).is_some_and(|target| target.path == page.path)
                    && !control.link.contains('?') =>
            {
                0.2
            }
            (_, "link") if self.last_field.is_some() => 0.2,
            (_, "button") if self.last_field.as_ref().is_some_and(|field| field.form != control.form) => 0.1,
            _ => 0.0,
        };
        let twins = page
            .controls
            .iter()
            .filter(|other| other.role == control.role && Wording::of(&other.name).is(&control.name));
        let mut locator = control
            .shortest_locator(&page.controls)
            .or_else(|| (twins.clone().count() == 1).then(|| control.locator()))?;
        let (is_in_an_item, count) = (
            !LANDMARKS.contains(&control.within.as_str()),
            (control.role == "button").then(|| left.take_count()).flatten(),
        );
        if !left.is_spent() {
            left = match left.take(&self.phrase(&control.within), true).filter(|(_, rest)| rest.is_spent()) {
                Some((loosely, rest)) => {
                    (cost, locator.within) = (cost + loosely / 2.0, control.within.clone());
                    rest
                }
                None => match self.item_called(&left).filter(|_| is_in_an_item && twins.clone().count() == 1) {
                    // The page was captured with other things in it.
                    Some(item) => {
                        (cost, locator.within) = (cost + 0.3, item);
                        self.phrase("")
                    }
                    None => left.less(&self.phrase(&page.name)),
                },
            };
        } else if let Some(item) =
            self.last_item.as_ref().filter(|_| is_in_an_item && (wish.recalls || twins.clone().count() > 1))
        {
            cost += if control.within == *item { -0.1 } else { 0.0 };
            locator.within.clone_from(if twins.count() == 1 { item } else { &control.within });
        }
        (left.is_spent() && (count.is_none() || is_in_an_item)).then_some(Bound { page, control, locator, count, cost })
    }

    /// The name of a row or an item, on any page or from an earlier step.
    fn item_called(&self, phrase: &Phrase) -> Option<String> {
        let captured =
            self.library.iter().flat_map(|page| &page.controls).map(|control| (&control.within, &control.within));
        let mut all = self
            .known
            .iter()
            .map(|known| (&known.said, &known.written))
            .chain(captured.filter(|(name, _)| !LANDMARKS.contains(&name.as_str())));
        all.find(|(name, _)| phrase.take(&self.phrase(name), false).is_some_and(|(_, left)| left.is_spent()))
            .map(|(_, written)| written.clone())
    }

    /// For a control that the words do not find.
    pub fn no_such_control(&self, roles: &[&str], verb: &str) -> Doubt {
        let own =
            self.here().into_iter().flat_map(|page| page.controls.iter().rev().map(move |control| (page, control)));
        let fitting = own.filter(|(_, control)| {
            roles.contains(&control.role.as_str()) && !(control.role == "link" && control.link.is_empty())
        });
        let mut choices: Vec<_> = fitting
            .filter_map(|(page, control)| Some((control.role == "link", control.shortest_locator(&page.controls)?)))
            .collect();
        choices.sort_by_key(|(is_a_link, _)| *is_a_link);
        let choices = choices
            .iter()
            .take(OFFERED)
            .map(|(_, locator)| verb.replace("{}", &spelt(locator)))
            .filter(|_| !verb.is_empty());
        let text = "No captured page has such a control. Name one that it has, or add the page with `skillflow pages capture`.";
        Doubt::Asks(text.into(), choices.collect())
    }

    /// Gets to the page that has the control.
    pub fn reach(&mut self, bound: &Bound<'w>) -> Reading {
        let has_it = |page: &&Page| {
            page.controls.iter().any(|other| (&other.role, &other.name) == (&bound.control.role, &bound.control.name))
        };
        let mut paths: Vec<_> = self.library.iter().filter(has_it).map(|page| &page.path).collect();
        paths.dedup();
        let choices = || {
            self.library
                .iter()
                .filter(has_it)
                .map(|page| format!("open the {} page, {}", page.name, &self.job.text[self.span.clone()]))
                .take(OFFERED)
                .collect()
        };
        match self.position {
            _ if self.here().iter().any(has_it) && self.position != Position::LoggedIn => {}
            Position::There if self.page.is_none() => {}
            Position::MovedOn | Position::LoggedIn if paths.len() > 1 => self.page = None,
            Position::MovedOn => self.page = Some(bound.page),
            Position::Closed | Position::LoggedIn if paths.len() == 1 => self.open_for(bound.page)?,
            Position::There => {
                return Err(Doubt::Asks("The page that is open has no such control. Where is it?".into(), choices()));
            }
            _ => return Err(Doubt::Asks("On which page is this?".into(), choices())),
        }
        if !LANDMARKS.contains(&bound.locator.within.as_str()) {
            self.last_item = Some(bound.locator.within.clone());
        }
        Ok(())
    }
}
