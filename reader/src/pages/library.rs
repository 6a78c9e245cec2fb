//! Finds the page or the control that some words name, and the value that they give.

use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::page::{Control, Locator, Page, Wording};
use skillflow_registry::plain;
use skillflow_validator::Template;

use super::{Phrase, pattern};
use crate::DoubtKind;
use crate::sketch::Sketch;
use crate::words::{Role, Words};

pub(super) const FIELDS: &[&str] = &["textbox", "searchbox", "spinbutton", "combobox"];
/// The words for a kind of control, with the roles that each stands for.
const KINDS: [(&str, &[&str]); 9] = [
    (" button", &["button"]),
    ("按钮", &["button"]),
    (" link", &["link"]),
    ("链接", &["link"]),
    (" field", FIELDS),
    (" box", FIELDS),
    ("输入框", FIELDS),
    (" checkbox", &["checkbox"]),
    (" tab", &["tab", "link"]),
];
static PAGE_WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^the | ?\bpage$|页面$"));
/// "Add to cart for Notebook", "the Price of Notebook" and "Notebook 的 Price".
static OF_AN_ITEM: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [pattern("^(?<c>.+) (for|of) (?<w>.+)$"), pattern("^(?<w>.+?) ?的 ?(?<c>.+)$")]);

/// One way to read the words for a control.
#[derive(Clone, Copy)]
struct Wanted<'w> {
    name: &'w str,
    /// The item that the control belongs to, such as "Notebook". It may be empty.
    within: &'w str,
    roles: &'w [&'w str],
}

/// The words as they stand, then without a kind such as "button", and then each of those split into a control and an item.
fn readings<'w>(words: &'w str, roles: &'w [&'w str]) -> Vec<Wanted<'w>> {
    let whole = |name, roles| Wanted { name, within: "", roles };
    let mut readings = vec![whole(words, roles)];
    readings.extend(KINDS.iter().find_map(|(kind, roles)| Some(whole(words.strip_suffix(kind)?.trim(), roles))));
    for Wanted { name, roles, .. } in readings.clone() {
        for parts in OF_AN_ITEM.iter().filter_map(|pattern| pattern.captures(name)) {
            let split = parts.name("c").zip(parts.name("w"));
            readings.extend(split.map(|(name, within)| Wanted { name: name.as_str(), within: within.as_str(), roles }));
        }
    }
    readings
}

impl<'r> Sketch<'r> {
    /// Whether the words are the name, in the same words or in their synonyms.
    fn is_called(&self, words: &str, name: &str) -> bool {
        let tokens = self.words.tokens(words, 0..words.len());
        let is_a_synonym = || Words::new(&tokens).find([&self.words.dictionary.label(name)]) == Some(0..tokens.len());
        Wording::of(name).is(words) || !name.is_empty() && is_a_synonym()
    }

    pub(super) fn page_called(&self, words: &str) -> Option<&'r Page> {
        let bare = PAGE_WORDS.replace_all(words.trim(), "");
        let names = |page: &'r Page| std::iter::once(&page.name).chain(&page.aliases);
        let by = |is_it: &dyn Fn(&String) -> bool| self.request.pages.iter().find(|page| names(page).any(is_it));
        by(&|name| Wording::of(name).is(&bare)).or_else(|| by(&|name| self.is_called(bare.trim(), name)))
    }

    pub(super) fn page_at(&self, path: &str) -> Option<&'r Page> {
        self.request.pages.iter().filter(|page| page.is_at(path)).min_by_key(|page| page.path.matches('{').count())
    }

    /// The page's path, with a reference for each `{Entity}`, or else with `unknown`.
    pub(super) fn path_of_page(&mut self, page: &Page, unknown: Option<&str>) -> Option<String> {
        let mut parts = Vec::new();
        for part in page.path.split('/') {
            let Some(entity) = part.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
                parts.push(part.to_owned());
                continue;
            };
            let among: Vec<_> = (0..self.things.len())
                .filter(|thing| self.words.is_of_kind(entity, self.things[*thing].kind))
                .collect();
            let thing = self.latest(&among, false);
            if thing.is_some_and(|(_, is_sure)| !is_sure) {
                self.guess(format!("the page `{}` is that of the latest thing", page.name));
            }
            let key = thing.and_then(|(thing, _)| self.key(thing, entity)).map(|key| plain(&key));
            parts.push(
                key.map(|key| key.strip_prefix('$').map_or(key.clone(), |name| format!("${{{name}}}")))
                    .or(unknown.map(String::from))?,
            );
        }
        Some(parts.join("/"))
    }

    /// Finds the controls of these pages that the words name: by their exact name, or else a synonym, or else the name's
    /// start. The flag says that the words also name the item that the controls belong to.
    fn named_controls(
        &self,
        pages: &[&'r Page],
        words: &str,
        roles: &[&str],
    ) -> Option<(Vec<(&'r Page, &'r Control)>, bool)> {
        let is_the_name = |name: &str, own: &Control| {
            std::iter::once(&own.name).chain(&own.aliases).any(|own| Wording::of(own).is(name))
        };
        let is_a_synonym = |name: &str, own: &Control| self.is_called(name, &own.name);
        // "Username" is part of "Username or Email Address", but "Checkout" is no part of "Cancel checkout".
        let is_its_start = |name: &str, own: &Control| {
            let words: Vec<_> =
                Wording::of(&own.name).0.into_iter().skip_while(|word| word.parse::<u64>().is_ok()).collect();
            (1..=words.len()).any(|end| {
                self.is_called(name, &words[..end].join(" "))
                    && (end == words.len() || FIELDS.contains(&own.role.as_str()) || own.role == "checkbox")
            })
        };
        type NameTest<'t> = &'t dyn Fn(&str, &Control) -> bool;
        let tests: [NameTest; 3] = [&is_the_name, &is_a_synonym, &is_its_start];
        let fitting = |test: NameTest, Wanted { name, within, roles: own_roles }: Wanted| {
            let fits = |own: &&Control| {
                let is_within = within.is_empty()
                    || Wording::of(&own.within).is(within)
                    || own.within == "navigation" && within.contains("导航");
                own_roles.contains(&own.role.as_str())
                    && roles.contains(&own.role.as_str())
                    && is_within
                    && test(name, own)
            };
            let found: Vec<_> =
                pages.iter().flat_map(|page| page.controls.iter().filter(fits).map(move |own| (*page, own))).collect();
            (!found.is_empty()).then_some((found, !within.is_empty()))
        };
        let readings = readings(words, roles);
        tests.into_iter().find_map(|test| readings.iter().find_map(|reading| fitting(test, *reading)))
    }

    /// The control of one of these roles that the words name. It is on the open page, or on any page after a step that may
    /// have led elsewhere. If the words fit several controls, that is a question, unless `may_be_several`.
    pub(super) fn control(
        &mut self,
        words: &str,
        roles: &[&str],
        may_be_several: bool,
    ) -> Option<(&'r Control, Locator)> {
        let (words, pages) = (words.strip_prefix("the ").unwrap_or(words).trim(), self.request.pages.iter());
        let here: Vec<_> =
            pages.clone().filter(|page| self.browser.page.is_some_and(|own| own.path == page.path)).collect();
        let (found, names_its_item) = match self.named_controls(&here, words, roles) {
            None if self.browser.may_have_moved || self.browser.page.is_none() => {
                self.named_controls(&Vec::from_iter(pages), words, roles)?
            }
            found => found?,
        };
        // The captured page may have had one item where the run will have several, so "for Notebook" is always kept.
        let locator = |(page, own): &(&Page, &Control)| match own.shortest_locator(&page.controls) {
            Some(shortest) if !names_its_item => shortest,
            _ => own.locator(),
        };
        // A button is likelier to be meant than a link of the same name.
        let found: Vec<_> = found
            .iter()
            .filter(|(_, own)| own.role != "link" || found.iter().all(|(_, other)| other.role == "link"))
            .copied()
            .collect();
        let mut rivals: Vec<_> = found.iter().map(locator).collect();
        rivals.dedup();
        if rivals.len() > 1 && !may_be_several {
            let spelt =
                |own: &Locator| self.quote().replacen(words, &format!("\"{}\" for \"{}\"", own.name, own.within), 1);
            let choices = found.iter().map(|(_, own)| spelt(&own.locator())).collect();
            self.doubt(DoubtKind::Skill, "Several controls have this name. Which is meant?").choices = choices;
        }
        let (page, control) = found[0];
        if !self.browser.is_started {
            self.open(page, true)?;
        }
        self.browser.page = Some(page);
        let (is_one_of_several, mut locator) = (rivals.len() > 1 && may_be_several, rivals.swap_remove(0));
        if is_one_of_several {
            locator.within.clear();
        }
        Some((control, locator))
    }

    /// A quotation, or one word that is plainly a value, such as PAID, 25 or qa-demo, as a plan writes it.
    pub(super) fn literal(&self, phrase: &Phrase, text: &str) -> Option<String> {
        let tokens = self.words.tokens(text, 0..text.len());
        let is_a_quotation = text.starts_with('«') && text.ends_with('»') && text.matches('«').count() == 1;
        let is_a_name = text.starts_with(char::is_uppercase)
            && tokens.iter().all(|token| token.text.starts_with(char::is_uppercase));
        let is_a_value = is_a_quotation
            || is_a_name
            || matches!(&tokens[..], [only] if matches!(only.role(), Role::Text | Role::Number) && only.text == text);
        is_a_value.then(|| if text.starts_with("$vars.") { text.into() } else { Template::escape(&phrase.plain(text)) })
    }
}
