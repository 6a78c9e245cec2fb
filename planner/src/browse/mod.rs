//! The reader of cases that use pages. It walks through the fragments with the page library in hand, so a step can only
//! name a control that the library has. What it cannot read, or can read in two ways, is a question.

mod actions;
mod api;
mod claims;
mod controls;
mod fields;
mod fragments;
mod login;
mod naming;
mod pages;
mod phrases;
mod showing;
mod walk;

use skillflow_registry::is_secret_name;
use skillflow_registry::page::{Page, WEB_OPEN};

use self::api::Channel;
use self::fragments::{Fragment, bare, fragments};
use self::phrases::*;
use self::walk::{Doubt, Known, Reading, Walk};
use crate::answers::{EXPECT, SKIP};
use crate::job::Job;
use crate::link::Document;
use crate::sketch::Place;
use crate::text::Section;
use crate::{Question, QuestionKind};

/// `None` where the sentence is about no page.
pub(crate) fn plan(job: &Job) -> Option<(Document, Vec<Question>)> {
    let opener = job.validator.catalogue.specs().find(|spec| spec.name == WEB_OPEN && spec.is_in_browser())?;
    let library = library(job);
    let mut walk = Walk::new(job, &library, library.first().map_or(opener.service.as_deref()?, |page| &page.service));
    let (all, numbering) = fragments(job, &library);
    if !walk.is_about_pages(&all) {
        return None;
    }
    let channels = walk.channels(&all);
    let is_said_to_be_logged_in = walk.is_logged_in;
    let (mut api, mut questions) = (walk.read_api(&all, &channels), Vec::from_iter(numbering));
    let on_pages =
        || all.iter().zip(&channels).filter(|(_, channel)| **channel == Channel::Page).map(|(fragment, _)| fragment);
    on_pages()
        .filter(|fragment| fragment.section == Section::Data)
        .for_each(|fragment| walk.take_data(fragment, &mut questions));
    let fills_a_password = |fragment: &Fragment| {
        let text = walk.quotes.clone().mark(&job.text[fragment.span.clone()]);
        fragment.section != Section::Expected
            && (walk.credentials(&text).is_some()
                || PASSWORD.captures(&text).is_some_and(|found| found.name("paired").is_none())
                    && !is_said_to_be_logged_in)
    };
    walk.logs_in_itself = on_pages().any(fills_a_password);
    walk.is_logged_in &= !walk.logs_in_itself;

    let mut verb = String::new();
    walk.take_in(&mut api, Some(0));
    for (at, fragment) in all.iter().enumerate() {
        walk.span = fragment.span.clone();
        let doubt = match channels[at] {
            Channel::Neither
                if fragment.section == Section::Precondition
                    && IS_REGISTERED.is_match(&walk.quotes.mark(&job.text[fragment.span.clone()])) =>
            {
                walk.document.assumes.push(job.text[fragment.span.clone()].to_owned());
                continue;
            }
            Channel::Api if channels.get(at + 1) != Some(&Channel::Api) => {
                let is_late = walk.position != walk::Position::Closed && fragment.section != Section::Precondition;
                if walk.take_in(&mut api, Some(at)) || !is_late || !api.questions.is_empty() {
                    continue;
                }
                Doubt::Asks(
                    "No API step reads this after the page's steps. Name the call that should.".into(),
                    Vec::new(),
                )
            }
            Channel::Page if fragment.section != Section::Data => match walk.read(&all[at..], &mut verb) {
                Ok(()) => continue,
                Err(doubt) => doubt,
            },
            _ => continue,
        };
        let question = question(fragment, doubt).about(job, &Place { clause: 0, span: fragment.asked.clone() });
        questions.extend(questions.iter().all(|asked| asked.id != question.id).then_some(question));
    }
    for (_, place) in std::mem::take(&mut walk.data) {
        let id = all
            .iter()
            .find(|fragment| fragment.span == place.span)
            .map(|fragment| fragment.id.clone())
            .unwrap_or_default();
        questions.push(
            Question::new(id, QuestionKind::Doubt, "No field is given this test data. Say where it goes, or skip it.")
                .offering([SKIP.into()])
                .about(job, &place),
        );
    }
    questions.splice(0..0, walk.finish_with(api));
    if walk.expectations == 0 && questions.is_empty() {
        questions.push(Question::new(
            EXPECT.into(),
            QuestionKind::Expectation,
            "What should the page show at the end?",
        ));
    }
    Some((walk.document, questions))
}

/// As trial runs have corrected it.
fn library(job: &Job) -> Vec<Page> {
    let mut library = job.pages.to_vec();
    job.lessons.iter().for_each(|lesson| library.iter_mut().for_each(|page| lesson.correct(page)));
    library
}

fn question(fragment: &Fragment, doubt: Doubt) -> Question {
    let (id, is_expected) = (fragment.id.clone(), fragment.section == Section::Expected);
    match doubt {
        Doubt::Value(field) => {
            let question = Question::new(
                fields::value_id(&field),
                QuestionKind::Value,
                format!("What should be typed in \"{field}\"?"),
            );
            Question { is_secret: is_secret_name(&field), ..question }
        }
        Doubt::Asks(text, choices) if choices.is_empty() || is_expected => {
            Question::new(id, if is_expected { QuestionKind::Expectation } else { QuestionKind::NotUnderstood }, text)
                .offering([SKIP.into()])
        }
        Doubt::Asks(text, choices) => Question::new(id, QuestionKind::NotUnderstood, text).offering(choices),
        Doubt::Unread if is_expected => Question::new(
            id,
            QuestionKind::Expectation,
            "What exactly should the page show? Quote the text, or name a control and its value.",
        ),
        Doubt::Unread => {
            let text = "Nothing on the captured pages does this. Say it another way, add \"by API\", or skip it.";
            Question::new(id, QuestionKind::NotUnderstood, text).offering([SKIP.into()])
        }
    }
}

impl Walk<'_, '_> {
    fn is_about_pages(&self, fragments: &[Fragment]) -> bool {
        fragments.iter().any(|fragment| {
            let text = self.quotes.clone().mark(&self.job.text[fragment.span.clone()]);
            let opens =
                OPEN.captures(&text).filter(|_| !text.starts_with("查看") && !text.to_lowercase().starts_with("view"));
            // "Open the issue" may be the API's as well; then only a word for a page decides.
            let is_only_a_page =
                |words: &str| self.page_called(words).is_ok_and(|meant| !meant.page.path.contains('{'));
            ABOUT_PAGES.is_match(&without(&PAGING, &text))
                || opens.is_some_and(|found| is_only_a_page(&found["page"]))
                || self.names_a_page(&text)
                || (fragment.is_by_api || BY_API.is_match(&text))
                    && fragments.iter().any(|other| OPEN.is_match(&self.job.text[other.span.clone()]))
        })
    }

    /// "Name: value".
    fn take_data(&mut self, fragment: &Fragment, questions: &mut Vec<Question>) {
        let (text, place) =
            (self.quotes.mark(&self.job.text[fragment.span.clone()]), Place { clause: 0, span: fragment.span.clone() });
        let pair = text.split_once([':', '：', '=']).or_else(|| text.rsplit_once(' '));
        match pair.and_then(|(label, value)| Some((label, self.plain_words(value)?))) {
            Some((label, said)) => {
                self.data.push((Known { label: label.into(), written: self.written(&said), said }, place))
            }
            None => questions.push(
                question(fragment, Doubt::Asks("Write test data as name: value.".into(), Vec::new()))
                    .about(self.job, &place),
            ),
        }
    }

    /// Reads the first of `fragments`. One with no verb takes that of the one before it, which `verb` keeps, or of a later one.
    fn read(&mut self, fragments: &[Fragment], verb: &mut String) -> Reading {
        let fragment = &fragments[0];
        let mut text = self.quotes.mark(&self.job.text[fragment.span.clone()]);
        let is_expected = fragment.section == Section::Expected;
        if AS_A_GUEST.is_match(&text) && !is_expected {
            (self.is_a_guest, text) = (true, bare(&without(&AS_A_GUEST, &text)));
        } else if let Some(rest) =
            self.without_the_user(&text).filter(|_| !is_expected && fragment.section != Section::Precondition)
        {
            text = bare(&rest);
            if !self.is_logged_in {
                self.attempt(Self::log_in_as_usual)?;
            }
        }
        if text.is_empty() {
            return Ok(());
        }
        let whole = |walk: &mut Self, text: &str| match is_expected {
            true => walk.first_of(text, &[Self::claim]),
            false if VERIFY.is_match(text) || ARRIVES.is_match(text) && !OPEN.is_match(text) => {
                walk.first_of(text, &[Self::claim, Self::action])
            }
            false => walk.first_of(text, &[Self::action, Self::claim]),
        };
        let doubt = match whole(self, &text) {
            Ok(()) => {
                *verb = lead_of(&text);
                return Ok(());
            }
            Err(doubt) => doubt,
        };
        let listed = fragments[1..].iter().take_while(|next| next.is_listed).take(4);
        let later: Vec<_> = listed.map(|next| self.quotes.mark(&self.job.text[next.span.clone()])).collect();
        let borrowed = later.iter().find_map(|next| Some(format!("{text} {}", SHARED_END.find(next)?.as_str().trim())));
        let inherited = (fragment.is_listed && !verb.is_empty()).then(|| format!("{verb} {text}"));
        let has_no_verb = matches!(doubt, Doubt::Unread) || is_expected;
        for shared in [inherited, borrowed].into_iter().flatten().filter(|_| has_no_verb) {
            if whole(self, &shared).is_ok()
                || !is_expected
                    && shared.contains(crate::text::is_han)
                    && self.attempt(|walk| walk.bare(&shared)).is_ok()
            {
                return Ok(());
            }
        }
        verb.clear();
        match doubt {
            _ if is_expected => self.attempt(|walk| walk.expected(&text)).map_err(|_| doubt),
            _ if VERIFY.is_match(&text) && text.to_lowercase().starts_with("wait") => {
                self.attempt(|walk| walk.expected(&VERIFY.replace(&text, ""))).map_err(|_| doubt)
            }
            Doubt::Unread => self.attempt(|walk| walk.bare(&text)),
            doubt => self.attempt(|walk| walk.bare(&text)).map_err(|_| doubt),
        }
    }
}

/// The words up to the verb that a list of things may share.
fn lead_of(text: &str) -> String {
    let of = |found: regex::Captures, names: &[&str]| {
        names.iter().find_map(|name| found.name(name)).map(|rest| text[..rest.start()].trim().to_owned())
    };
    let described = |lead: String| {
        let word = DESCRIBED
            .captures(text[lead.len()..].trim())
            .filter(|found| !found["field"].contains(' '))
            .and_then(|found| Some(found.name("right")?.as_str().to_owned()));
        format!("{lead} {}", word.unwrap_or_default())
    };
    let fills = FILL.captures(text).filter(|found| {
        group(found, &["field"])
            .is_none_or(|field| field.is_empty() || field.starts_with(|_| PAGE_WORD.is_match(field)))
    });
    let lead = fills.and_then(|found| {
        Some(if found.name("rest").is_some() {
            described(of(found, &["rest"])?)
        } else {
            described(of(found, &["value"])?).replacen(&text[..text.find(['输', '填']).unwrap_or(0)], "", 1)
        })
    });
    lead.or_else(|| of(TICK.captures(text).filter(|_| !text.starts_with("check"))?, &["target"]))
        .or_else(|| {
            of(SHOWS.captures(text).filter(|_| !CLICK.is_match(text) && !OPEN.is_match(text))?, &["what", "thing"])
        })
        .unwrap_or_default()
}
