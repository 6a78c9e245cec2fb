//! "It shows X", and that it does not: X is a control, a labelled value, a count, or text.

use skillflow_registry::page::{Control, Locator, Wording};

use super::claims::number;
use super::controls::{CLICKED, FILLED};
use super::phrases::*;
use super::walk::{Doubt, Position, Reading, Walk, asks};
use crate::text::{Role, is_han};

/// Where on the page, and whether it must be missing there.
#[derive(Clone, Default)]
struct Showing {
    within: String,
    is_a_listing: bool,
    is_denied: bool,
    is_alone: bool,
}

impl<'w> Walk<'w, '_> {
    pub fn shows(&mut self, text: &str) -> Reading {
        let spaced = text.replace("只", " only ").replace("仅", " only ");
        let (is_alone, text) = (
            spaced.split(' ').any(|word| word == "only"),
            spaced.split(' ').filter(|word| *word != "only" && !word.is_empty()).collect::<Vec<_>>().join(" "),
        );
        let text = THE_LIST_SHOWS.replace(&text, "listing$1").into_owned();
        let it_is = ["it is ", "which is ", "即", "是", "为"]
            .iter()
            .find_map(|lead| text.strip_prefix(lead))
            .filter(|_| self.expectations > 0);
        let (place, what, is_denied) = match (SHOWS.captures(&text), it_is, NONE_OF.is_match(&text)) {
            (Some(found), ..) => (
                group(&found, &["where", "place"]),
                group(&found, &["what", "thing"]),
                group(&found, &["not", "never", "un"]).is_some(),
            ),
            (_, Some(what), _) => (Some("the list"), Some(what), false),
            (.., true) if !IS_SHOWN.is_match(&text) => (None, Some(text.as_str()), false),
            _ => return Err(Doubt::Unread),
        };
        let is_a_listing = text.contains(" list") || text.contains("列出");
        let showing =
            self.place(place.unwrap_or_default(), Showing { is_denied, is_alone, is_a_listing, ..Showing::default() })?;
        self.shown(what.unwrap_or_default(), showing)
    }

    pub fn is_shown(&mut self, text: &str) -> Reading {
        let found = IS_SHOWN.captures(text).ok_or(Doubt::Unread)?;
        // In "X is not red", red is no place.
        if found
            .name("not")
            .zip(found.name("where"))
            .is_some_and(|(not, rest)| not.end() == rest.start() && !rest.is_empty())
        {
            return Err(Doubt::Unread);
        }
        let is_denied = group(&found, &["not", "gone", "went", "un", "away"]).is_some();
        let showing = Showing { is_denied, is_a_listing: LISTING.is_match(text), ..Showing::default() };
        let showing = self.place(group(&found, &["where", "place"]).unwrap_or_default(), showing)?;
        self.shown(group(&found, &["what", "thing"]).unwrap_or_default(), showing)
    }

    /// A page that the words name must be the open one.
    fn place(&mut self, words: &str, mut showing: Showing) -> Reading<Showing> {
        if RANK.is_match(words) && self.page_called(words).is_err() {
            return Err(Doubt::Unread);
        }
        let is_someone = ["you", "i", "we", "the user", "user", "用户"].contains(&words.to_lowercase().as_str());
        let rest = without(&WORDS_FOR_TEXT, &without(&TOP_BAR, &without(&PAGE_WORD, &without(&LISTING, words))));
        let is_of_this_page =
            self.page.is_some_and(|page| self.phrase(&rest).less(&self.phrase(&page.name)).is_spent())
                && !PAGE_WORD.is_match(words);
        let is_a_list = LISTING.is_match(words) && self.listing(rest.trim_start_matches("the ")).is_some();
        if !(is_someone
            || is_a_list
            || self.phrase(&rest).is_spent()
            || is_of_this_page && self.position == Position::There
            || self.position != Position::Closed
                && !PAGE_WORD.is_match(words)
                && self.page_called(words).is_err()
                && self.is_a_kind(&rest))
        {
            self.arrive(&without(&TOP_BAR, words))?;
        }
        self.needs_a_page()?;
        showing.is_a_listing |= LISTING.is_match(words);
        if TOP_BAR.is_match(words) {
            let first = self.here().into_iter().chain(self.library).find_map(|page| page.controls.first());
            showing.within =
                first.map(|control| control.within.clone()).filter(|within| !within.is_empty()).ok_or(Doubt::Unread)?;
        }
        Ok(showing)
    }

    /// Whether the words only say what kind of thing a text is: "the new comment", "a product named".
    fn is_a_kind(&self, words: &str) -> bool {
        let mut left = self.phrase(&without(&WORDS_FOR_TEXT, words));
        left.drop(|token| {
            token.is_thing
                || matches!(token.role(), Role::New | Role::Named)
                || token.is_one_of("titled|one|created|posted|added|just|updated|saved|刚|新建|创建")
        });
        let labels = self.known.iter().map(|known| &known.label).chain(self.library.iter().map(|page| &page.name));
        let fields = self
            .library
            .iter()
            .flat_map(|page| &page.controls)
            .filter(|one| super::controls::VALUED.contains(&one.role.as_str()));
        let mut all = labels.chain(fields.map(|one| &one.name));
        left.is_spent() && !RANK.is_match(words)
            || !left.is_spent() && all.any(|label| left.less(&self.phrase(label)).is_spent())
    }

    fn shown(&mut self, words: &str, mut showing: Showing) -> Reading {
        let mut words = words.trim().trim_end_matches(" anymore").trim_end_matches(" any more").to_owned();
        if let Some(found) = NONE_OF.captures(&words).filter(|_| !showing.is_denied) {
            (words, showing.is_denied) = (found["what"].trim().to_owned(), true);
        }
        showing.is_alone |= ONLY.is_match(&words);
        let words = ONLY.replace(&words, "").into_owned();
        let both = words.split_once(if showing.is_denied { " or " } else { " with " }).filter(|_| !showing.is_alone);
        if both.is_some_and(|(first, second)| {
            self.attempt(|walk| walk.shown(first, showing.clone()).and_then(|()| walk.shown(second, showing.clone())))
                .is_ok()
        }) {
            return Ok(());
        }
        let located = [" in ", " on ", " at "].iter().filter_map(|lead| words.rsplit_once(lead));
        for (what, place) in located.collect::<Vec<_>>() {
            if self
                .attempt(|walk| walk.place(place, showing.clone()).and_then(|showing| walk.shown(what, showing)))
                .is_ok()
            {
                return Ok(());
            }
        }
        self.expect_no_detour();
        let readers = [Self::counted, Self::control_shown, Self::labelled, Self::text_shown];
        if readers.into_iter().any(|read| self.attempt(|walk| read(walk, &words, &showing)).is_ok()) {
            return Ok(());
        }
        asks("What exactly should the page show? Quote the text, or name a control of a captured page.")
    }

    /// The one list or table of this page that the words may mean.
    fn listing(&self, noun: &str) -> Option<(&'w Control, &'static str)> {
        let all = self
            .here()
            .into_iter()
            .flat_map(|page| &page.controls)
            .filter(|one| ["list", "table"].contains(&one.role.as_str()));
        let is_any = ["", "item", "items", "row", "rows", "entry", "entries", "line", "lines", "记录", "数据"]
            .contains(&noun)
            || without(&LISTING, noun).is_empty();
        let mut found: Vec<_> = all
            .filter(|one| {
                is_any
                    || self.phrase(noun).take(&self.phrase(&one.name), false).is_some_and(|(_, left)| left.is_spent())
            })
            .collect();
        found.dedup_by_key(|one| one.locator());
        let [only] = found[..] else { return None };
        Some((only, if only.role == "list" { "listitem" } else { "row" }))
    }

    fn counted(&mut self, words: &str, showing: &Showing) -> Reading {
        let found = COUNTED.captures(words).filter(|_| !showing.is_denied).ok_or(Doubt::Unread)?;
        let (list, role) = self
            .listing(group(&found, &["noun"]).unwrap_or_default())
            .filter(|_| words != &found["count"])
            .ok_or(Doubt::Unread)?;
        let count = number(&found["count"]).ok_or(Doubt::Unread)? as u64;
        self.expect(
            &Locator { role: role.into(), within: list.name.clone(), ..Locator::default() },
            "count",
            "eq",
            count.into(),
        );
        Ok(())
    }

    fn control_shown(&mut self, words: &str, showing: &Showing) -> Reading {
        let roles = [CLICKED, FILLED, &["heading", "dialog", "image"]].concat();
        let is_named = KIND.is_match(words) && !showing.is_alone;
        let mut locator = match self.control_called(words, &roles, false, "{}").map_err(|doubt| (doubt, is_named)) {
            Ok(bound) if is_named => bound.locator,
            // Which of several of that name is all one here.
            Err((Doubt::Asks(_, choices), true)) => {
                let name = choices[0]
                    .split('"')
                    .nth(1)
                    .filter(|name| choices.iter().all(|other| other.split('"').nth(1) == Some(name)));
                Locator { name: name.ok_or(Doubt::Unread)?.into(), role: "link".into(), ..Locator::default() }
            }
            _ => return Err(Doubt::Unread),
        };
        if locator.role == "link" && !words.contains("link") && !words.contains("链接") || showing.is_denied {
            locator.role.truncate(if words.contains("button") || words.contains("按钮") {
                locator.role.len()
            } else {
                0
            });
        }
        if !showing.within.is_empty() || showing.is_denied && !words.contains(&locator.within) {
            locator.within.clone_from(&showing.within);
        }
        self.expect(&locator, "visible", "eq", (!showing.is_denied).into());
        Ok(())
    }

    /// "The status PAID", and "a total of 25".
    fn labelled(&mut self, words: &str, showing: &Showing) -> Reading {
        let gaps = words
            .char_indices()
            .skip(1)
            .filter(|(at, letter)| *letter == ' ' || is_han(*letter) != words[..*at].ends_with(is_han));
        let mut splits = gaps.map(|(at, _)| words.split_at(at)).collect::<Vec<_>>().into_iter().rev();
        let is_on_this_page = |walk: &Self, label: &str| {
            let read = walk.control_called(label, &["definition", "status", "cell"], false, "");
            read.is_ok_and(|bound| {
                walk.here().iter().any(|page| page.path == bound.page.path) || walk.position != Position::There
            })
        };
        let (label, value) = splits
            .find(|(label, value)| {
                self.literal(value).is_some() && is_on_this_page(self, label.trim_end_matches(['为', '是', ':']))
            })
            .ok_or(Doubt::Unread)?;
        (!showing.is_alone).then_some(()).ok_or(Doubt::Unread)?;
        self.has_value(label.trim_end_matches(['为', '是', ':']), value, showing.is_denied)
    }

    fn text_shown(&mut self, words: &str, showing: &Showing) -> Reading {
        let text = self.text_meant(words, showing).ok_or(Doubt::Unread)?;
        let list = self.listing("").filter(|_| showing.is_a_listing && !showing.is_denied || showing.is_alone);
        if showing.is_alone {
            let (list, role) = list.filter(|_| !showing.is_denied).ok_or(Doubt::Unread)?;
            self.expect(
                &Locator { role: role.into(), within: list.name.clone(), ..Locator::default() },
                "count",
                "eq",
                1.into(),
            );
        }
        let within = list.map_or(showing.within.clone(), |(list, _)| list.name.clone());
        // A control that no page has may be misspelt, and would then always be missing.
        let role = KIND.captures(words).and_then(|found| {
            [("button", ["button", "knob"]), ("link", ["link", "anchor"])]
                .into_iter()
                .find(|(_, own)| group(&found, own).is_some())
        });
        if role.is_some() && showing.is_denied {
            return Err(Doubt::Unread);
        }
        self.last_item = Some(text.clone()).filter(|_| !showing.is_denied);
        let role = role.map_or("", |(role, _)| role).into();
        self.expect(
            &Locator { role, text, within, ..Locator::default() },
            "visible",
            "eq",
            (!showing.is_denied).into(),
        );
        Ok(())
    }

    /// As a plan writes it. Words that merely describe a text are not taken for it.
    fn text_meant(&self, words: &str, showing: &Showing) -> Option<String> {
        let marks: Vec<_> = words.chars().filter_map(|letter| Some((letter, self.quotes.of(letter)?))).collect();
        if let [(mark, text)] = marks[..] {
            return self
                .is_a_kind(&without(&KIND, &words.replace(mark, " ")))
                .then(|| self.written(text))
                .filter(|text| !text.is_empty());
        }
        let captured = |text: &str| {
            let all = self.library.iter().flat_map(|page| &page.controls).flat_map(|one| [&one.name, &one.within]);
            let is_it = |name: &&String| {
                name.contains(char::is_uppercase)
                    && (Wording::of(name).is(text) || Wording::of(&format!("{name}s")).is(text))
            };
            all.into_iter().find(is_it).filter(|_| text.contains(char::is_uppercase)).cloned()
        };
        let starts = words.char_indices().filter(|(at, letter)| {
            *at == 0 || words[..*at].ends_with(' ') || is_han(*letter) != words[..*at].ends_with(is_han)
        });
        let starts: Vec<_> = starts.map(|(at, _)| at).chain([words.len()]).collect();
        let spans = starts
            .iter()
            .flat_map(|start| starts.iter().rev().filter(move |end| *end > start).map(move |end| *start..*end));
        let of_span = |span: std::ops::Range<usize>| {
            let (text, around) =
                (words[span.clone()].trim(), format!("{} {}", &words[..span.start], &words[span.end..]));
            let is_a_message = WORDS_FOR_TEXT.is_match(&words[..span.start]) && span.end == words.len()
                || text.starts_with(char::is_uppercase)
                    && around.trim().is_empty()
                    && !IS_SHOWN.is_match(text)
                    && !EQUALS.is_match(text);
            let as_said = self.plain_words(text).filter(|_| {
                is_a_message
                    && !showing.is_denied
                    && !text.contains(is_han)
                    && !WORDS_FOR_TEXT.is_match(text)
                    && !KIND.is_match(text)
            });
            let is_known = self.known.iter().any(|known| known.said == text) || self.is_the_user(text);
            let one_word = self.literal(text).filter(|_| {
                number(text).is_none()
                    && !(span.start == 0 && WORDS_FOR_TEXT.is_match(text))
                    && !["The", "A", "An"].contains(&text)
            });
            let found = is_known.then(|| text.to_owned()).or_else(|| captured(text)).or(one_word).or(as_said);
            found
                .filter(|_| marks.is_empty() && self.is_a_kind(&without(&KIND, &around)))
                .map(|text| self.written(&text))
        };
        spans.into_iter().find_map(of_span).or_else(|| match THE_SAME_TEXT.is_match(words) {
            true => self.known.last().filter(|_| words != "it").map(|known| known.written.clone()),
            false => self.recall(words),
        })
    }
}
