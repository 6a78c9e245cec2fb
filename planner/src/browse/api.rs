//! The fragments that API skills carry out. The reader of sentences reads them, and their steps join the plan in their turn.

use std::ops::Range;

use serde_json::Value;
use skillflow_registry::is_secret_name;
use skillflow_registry::page::WEB_OPEN;

use super::fragments::{Fragment, bare};
use super::phrases::*;
use super::walk::{Known, Walk};
use crate::answers::EXPECT;
use crate::link::{Document, link};
use crate::questions::Question;
use crate::read::{self, Stretch};
use crate::text::{Role, Section, sense};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Channel {
    Page,
    Api,
    /// It only says that the next ones are the API's, or that an account exists.
    Neither,
}

/// The API's steps, until the walk takes them in.
#[derive(Default)]
pub(super) struct ApiPart {
    document: Document,
    taken: usize,
    /// For each fragment that ends a stretch, the number of its last clause.
    ends: Vec<(usize, usize)>,
    pub questions: Vec<Question>,
}

impl Walk<'_, '_> {
    /// Whether a login by API leaves the browser logged in: by its token, or by a cookie.
    fn can_take_over(&self) -> bool {
        let (words, catalogue) = (self.job.words, &self.job.validator.catalogue);
        let takes_a_token = catalogue.spec(&self.skill(WEB_OPEN)).is_some_and(|spec| spec.input("token").is_some());
        let mut logins =
            words.skills().map(|skill| &words[skill]).filter(|skill| skill.is(sense::LOG_IN) && skill.is_write());
        logins.any(|skill| {
            if takes_a_token {
                skill.spec.token().is_some()
            } else {
                skill.spec.token().is_none() && skill.spec.service.as_ref() == Some(&self.service)
            }
        })
    }

    /// Before any page is open, what names no page or control is the API's. After that, only what says so.
    pub fn channels(&mut self, fragments: &[Fragment]) -> Vec<Channel> {
        let (mut channels, mut is_open, mut is_by_api) = (Vec::new(), false, false);
        let mut has_logged_in = false;
        for (at, fragment) in fragments.iter().enumerate() {
            let text = self.quotes.mark(&self.job.text[fragment.span.clone()]);
            let (is_given, login) =
                (fragment.section == Section::Precondition, self.credentials(&without(&AS_A_GUEST, &text)));
            let bare = bare(&without(&AS_A_GUEST, &self.without_the_user(&text).unwrap_or(text.clone())));
            is_by_api &= at > 0 && fragments[at - 1].section == fragment.section;
            let opens = OPEN.captures(&bare).is_some_and(|found| {
                self.page_called(&found["page"]).is_ok() && !found["page"].starts_with(['a', 'A'])
                    || found["page"].eq_ignore_ascii_case("it")
            });
            let names_an_item = || {
                self.clone().action(&bare).is_ok() && FILL.is_match(&bare)
                    || self
                        .control_called(&bare, &["button"], false, "")
                        .is_ok_and(|bound| !bound.locator.within.is_empty())
            };
            let is_of_a_page = ABOUT_PAGES.is_match(&text)
                || opens
                || bare.is_empty() && !is_by_api
                || text.starts_with('在')
                || self.names_a_page(&bare)
                || has_logged_in
                    && (fragment.section == Section::Expected
                        || self.quotes.are_in(&text) && (SHOWS.is_match(&text) || IS_SHOWN.is_match(&text)));
            is_by_api = BY_API.is_match(&text)
                || fragment.is_by_api
                || is_by_api && !is_of_a_page && login.is_none() && (fragment.is_listed || !is_open);
            let is_usual = login.as_ref().is_some_and(|login| login.are_the_usual(self));
            let is_taken_over = (is_given || is_by_api)
                && (is_usual
                    || self.credentials(&without(&BY_API, &text)).is_some_and(|login| login.are_the_usual(self)))
                && self.can_take_over();
            channels.push(match () {
                _ if without(&BY_API, &text).is_empty()
                    || is_given && IS_REGISTERED.is_match(&text) && !self.is_made_by_api(&text) =>
                {
                    Channel::Neither
                }
                _ if is_taken_over => Channel::Neither,
                _ if is_by_api && (!is_of_a_page || BY_API.is_match(&text)) && !is_usual => Channel::Api,
                _ if is_of_a_page || login.is_some() || fragment.section == Section::Data || is_open && !is_given => {
                    Channel::Page
                }
                _ if !is_given && (names_an_item() || SEARCH.is_match(&text) && self.search_field().is_ok()) => {
                    Channel::Page
                }
                _ => Channel::Api,
            });
            self.is_logged_in |= is_taken_over;
            has_logged_in |= channels.last() == Some(&Channel::Page) && login.is_some();
            is_open |= channels.last() == Some(&Channel::Page)
                && login.is_none()
                && !bare.is_empty()
                && fragment.section != Section::Data;
        }
        // "Log in, buy a pen, open the order's page" logs in for the API's sake.
        for at in (1..channels.len()).filter(|_| self.can_take_over()).collect::<Vec<_>>() {
            let text = self.quotes.mark(&self.job.text[fragments[at - 1].span.clone()]);
            if channels[at - 1..=at] == [Channel::Page, Channel::Api]
                && self.credentials(&text).is_some_and(|login| login.are_the_usual(self))
            {
                (channels[at - 1], self.is_logged_in) = (Channel::Neither, true);
            }
        }
        channels
    }

    /// Whether it says that the browser gets to a page of the library.
    pub fn names_a_page(&self, text: &str) -> bool {
        let arrives = ARRIVES.captures(text).or_else(|| OPENS.captures(text).filter(|_| text.contains("open")));
        let is_a_page = |words: &str| {
            PATH.is_match(words) || self.page_called(words).is_ok_and(|meant| !meant.page.path.contains('{'))
        };
        arrives.is_some_and(|found| group(&found, &["page", "named"]).is_some_and(is_a_page))
    }

    /// Whether a skill registers users, so that "a user is registered" need not be assumed.
    fn is_made_by_api(&self, text: &str) -> bool {
        let words = self.job.words;
        let registers = |skill: crate::vocabulary::SkillId| {
            self.phrase(&words[skill].spec.name).take(&self.phrase("register"), false).is_some()
                && words[skill].creates()
        };
        !text.split(' ').any(|word| self.is_the_user(word)) && words.skills().any(registers)
    }

    pub fn read_api(&mut self, fragments: &[Fragment], channels: &[Channel]) -> ApiPart {
        let (mut stretches, mut lasts): (Vec<Stretch>, Vec<usize>) = Default::default();
        for (at, fragment) in fragments.iter().enumerate().filter(|(at, _)| channels[*at] == Channel::Api) {
            let idle = self.idle_spans(&fragment.span);
            let follows = at > 0
                && lasts.last() == Some(&(at - 1))
                && (fragments[at - 1].line, fragments[at - 1].span.end < fragment.span.start) == (fragment.line, true);
            match stretches.last_mut().zip(lasts.last_mut()).filter(|_| {
                follows && fragment.asked == fragment.span && fragments[at - 1].asked == fragments[at - 1].span
            }) {
                Some((stretch, last)) => (stretch.span.end, *last) = (fragment.span.end, at),
                None => {
                    let is_set_up = !channels[..at].iter().zip(fragments).any(|(channel, one)| {
                        *channel == Channel::Page
                            && one.section == Section::Steps
                            && self.credentials(&self.job.text[one.span.clone()]).is_none()
                    });
                    stretches.push(Stretch {
                        span: fragment.span.clone(),
                        section: fragment.section,
                        is_set_up,
                        idle: Vec::new(),
                    });
                    lasts.push(at);
                }
            }
            stretches.last_mut().into_iter().for_each(|stretch| stretch.idle.extend(idle.clone()));
        }
        let says_so = |stretch: &Stretch| {
            self.job
                .words
                .tokens(self.job.text, stretch.span.clone())
                .iter()
                .any(|token| token.meaning.is(sense::LOG_IN))
        };
        let is_for_a_guest = fragments.iter().any(|one| AS_A_GUEST.is_match(&self.job.text[one.span.clone()]));
        let wants_a_login = (self.is_logged_in || !stretches.is_empty() && !is_for_a_guest)
            && self.can_take_over()
            && !stretches.iter().any(says_so);
        if stretches.is_empty() && !wants_a_login {
            return ApiPart::default();
        }
        let (sketch, clauses) = read::beside_pages(self.job, &stretches, wants_a_login);
        self.is_logged_in |=
            self.can_take_over() && sketch.steps.iter().any(|step| self.job.words[step.skill].is(sense::LOG_IN));
        self.expectations +=
            sketch.steps.iter().filter(|step| !step.is_set_up && !step.expectations.is_empty()).count();
        let (document, mut questions) = link(self.job, sketch);
        questions.retain(|question| question.id != EXPECT);
        self.document
            .reserved
            .extend(document.steps.iter().filter_map(|step| Some(step["outputs_as"].as_str()?.to_owned())));
        ApiPart { document, taken: 0, ends: lasts.into_iter().zip(clauses).collect(), questions }
    }

    /// What the reader of sentences need not see: the channel, and who acts if that is the usual account.
    fn idle_spans(&self, span: &Range<usize>) -> Vec<Range<usize>> {
        let text = &self.job.text[span.clone()];
        let quoted: Vec<_> = QUOTATION.find_iter(text).map(|found| found.range()).collect();
        let found = BY_API.find_iter(text).chain(ANYWAY.find_iter(text)).map(|found| found.range());
        let mut idle: Vec<_> = found
            .filter(|own| quoted.iter().all(|quote| !quote.contains(&own.start)))
            .map(|own| span.start + own.start..span.start + own.end)
            .collect();
        let tokens = self.job.words.tokens(self.job.text, span.clone());
        for (at, token) in tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| !token.is_quoted && self.is_the_user(token.text.trim_end_matches("'s")))
        {
            let before = at
                .checked_sub(1)
                .map(|before| &tokens[before])
                .filter(|before| before.is_one_of("as|for|by|under|user|以|为|给|用户"));
            if before.is_some()
                || tokens[..at]
                    .iter()
                    .all(|other| idle.iter().any(|own| own.contains(&other.span.start)) || other.role() == Role::Colon)
            {
                let after = tokens.get(at + 1).filter(|after| after.is_one_of("身份|的|名下"));
                idle.push(before.unwrap_or(token).span.start..after.unwrap_or(token).span.end);
            }
        }
        idle
    }

    /// The steps that are due once the fragment at `at` is read, or all that are left. Says whether there were any.
    pub fn take_in(&mut self, part: &mut ApiPart, at: Option<usize>) -> bool {
        let clause = at.map_or(usize::MAX, |at| {
            part.ends.iter().filter(|(last, _)| *last <= at).map(|(_, clause)| *clause).max().unwrap_or(0)
        });
        let due = part
            .document
            .places
            .iter()
            .rposition(|place| place.clause <= clause)
            .map_or(0, |last| last + 1)
            .max(part.taken);
        for own in part.taken..due {
            let step = part.document.steps[own].clone();
            self.document.added.extend(part.document.added.contains(&own).then_some(self.document.steps.len()));
            self.document.places.push(part.document.places[own].clone());
            self.document.steps.push(step.clone());
            self.learn_values(&step);
        }
        std::mem::replace(&mut part.taken, due) < due
    }

    /// What a step was given, and the name of what it made.
    fn learn_values(&mut self, step: &Value) {
        let Some(skill) = step["skill"].as_str().and_then(|name| self.job.words.find(name)) else { return };
        let (words, at) = (self.job.words, self.document.steps.len() - 1);
        let thing = words[skill].makes.first().map_or("", |thing| words[*thing].name);
        let texts =
            step["inputs"].as_object().into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_str()?)));
        for (name, written) in texts.filter(|(name, written)| !written.starts_with('$') && !is_secret_name(name)) {
            self.known.push(Known {
                label: format!("{thing} . {name}"),
                said: written.replace("-${run.id}", ""),
                written: written.into(),
            });
        }
        let handle = words[skill]
            .handle
            .map(|slot| words[skill].slots[slot].field.name)
            .filter(|name| step["inputs"].get(name).is_none());
        if let Some(name) =
            handle.filter(|name| words[skill].creates() && words[skill].spec.output().member(name).is_some())
        {
            let written = format!("${{{}.{name}}}", self.name_of(at, thing));
            self.known.push(Known { label: format!("{thing} . {name}"), said: written.clone(), written });
        }
    }

    pub fn finish_with(&mut self, mut part: ApiPart) -> Vec<Question> {
        self.take_in(&mut part, None);
        let Document { asserts, finally, assumes, weights, .. } = part.document;
        self.document.asserts.splice(0..0, asserts);
        self.document.assumes.extend(assumes);
        self.document.weights.extend(weights);
        self.document.finally = finally;
        part.questions
    }
}
