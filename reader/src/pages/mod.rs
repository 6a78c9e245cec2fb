//! Browser steps. The clauses are cut as in any sentence, and those for the API go through the other stages. A clause
//! about a page must fit a line of `phrases.txt`, and can name only the pages and controls of the page library.

mod actions;
mod checks;
mod library;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use skillflow_plan::{Source, SourceKind, Step};
use skillflow_registry::page::{Control, Locator, Page};

use crate::DoubtKind;
use crate::sketch::{Call, Sketch, follows, said};
use crate::split::{Clause, Number, Section};
use crate::words::{Role, Token};

/// Where the browser has got to.
#[derive(Clone, Default)]
pub(crate) struct Browser<'r> {
    /// The page that was last known to be open.
    page: Option<&'r Page>,
    is_started: bool,
    /// Whether a button or a login may have led away from that page.
    may_have_moved: bool,
    /// The call that opened the page, until something is done there.
    opened_by: Option<usize>,
    last_field: Option<&'r Control>,
    is_a_guest: bool,
    has_logged_in: bool,
    /// Whether the API's steps only prepare the first page, so that any choice which they leave open will do.
    pub sets_up: bool,
    /// The numbers of the clauses that were read as being about a page.
    pub clauses: Vec<usize>,
}

/// The steps come first, and then the checks.
#[rustfmt::skip]
#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Open, Reload, Press, Submit, Described, Fill, Clear, Select, Act, Upload, Search, Filter,
    LoadTime, Address, Arrive, Count, Only, Change, State, Shown, Value,
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a valid pattern")
}

static PHRASES: LazyLock<Vec<(Form, Regex)>> = LazyLock::new(|| {
    let phrase = |(form, source): (&str, &str)| {
        let source = ["c", "v", "p", "w"].iter().fold(source.replace("(?<", "(?P{"), |own, name| {
            own.replace(&format!("<{name}>"), &format!("(?P{{{name}>.+?)"))
        });
        (
            serde_json::from_value(form.into()).expect("a form"),
            pattern(&format!("^(?:{})$", source.replace("(?P{", "(?<"))),
        )
    };
    include_str!("phrases.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(": "))
        .map(phrase)
        .collect()
});
static ABOUT_PAGES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bpage\b( *$| [^0-9s]| shows| says)|\bclicks?\b|\bgo to /|页面|首页|点击|跳转到"));
static BY_API: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(by|via|through) (the )?api\b|(通过|用) ?(接口|api)"));
static AS_A_GUEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\bas a guest\b|without logging in|(nobody is|(the user is )?not) logged in|(用户)?未登录|以?游客身份")
});
static OPENING_WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((verify|check|that|the user|the|用户|验证|检查)\b ?)*"));

/// One clause, with `«n»` in place of its quotation, so that quoted words are never read as grammar.
struct Phrase<'p> {
    found: Captures<'p>,
    quotes: &'p [Token],
}

impl Phrase<'_> {
    fn part(&self, name: &str) -> &str {
        self.found.name(name).map_or("", |part| part.as_str().trim())
    }

    fn is_denied(&self) -> bool {
        self.found.name("not").is_some()
    }

    /// The text with its quotations put back, without their marks.
    fn plain(&self, text: &str) -> String {
        self.quotes
            .iter()
            .enumerate()
            .fold(text.to_owned(), |text, (at, quote)| text.replace(&format!("«{at}»"), &quote.text))
    }
}

pub(crate) fn samples(is_a_check: bool) -> &'static str {
    match is_a_check {
        true => {
            "The nearest checks that it can read are `it shows \"…\"`, `CONTROL is …`, `the user lands on the … page`."
        }
        false => {
            "The nearest steps that it can read are `click CONTROL`, `enter \"…\" in CONTROL`, and any step with `by API`. A control must be on a captured page."
        }
    }
}

pub(crate) fn are_meant(sketch: &Sketch, clauses: &[Clause]) -> bool {
    sketch.words.skills.iter().any(|skill| skill.spec.abilities.drives_pages)
        && clauses.iter().any(|clause| ABOUT_PAGES.is_match(&marked(sketch, clause, 0).0))
}

/// The clause's text with marks for its quotations. Of a list of quotations, it has the one for this round.
fn marked(sketch: &Sketch, clause: &Clause, round: usize) -> (String, Vec<Token>) {
    let (mut text, mut quotes, mut end) = (String::new(), Vec::new(), clause.span().start);
    for token in &clause.tokens {
        text += if end < token.span.start { " " } else { "" };
        text += &if token.is_quoted {
            format!("«{}»", quotes.len())
        } else {
            sketch.request.text[token.span.clone()].to_owned()
        };
        quotes.extend(
            token.is_quoted.then(|| round.checked_sub(1).and_then(|at| token.others.get(at)).unwrap_or(token).clone()),
        );
        end = token.span.end;
    }
    (text, quotes)
}

/// What comes before the first page is the API's. After that, only what says "by API" is, with the steps that "and" adds.
pub(crate) fn read<'r>(mut sketch: Sketch<'r>, mut clauses: &'r [Clause]) -> Sketch<'r> {
    let (mut last_step, mut lead, mut is_by_api) = (None, String::new(), false);
    sketch.ask_about_numbering(clauses);
    while let [clause, rest @ ..] = clauses {
        let text = marked(&sketch, clause, 0).0;
        let is_before_pages = !sketch.browser.is_started;
        let next_is_by_api = rest.first().is_some_and(|next| {
            let text = marked(&sketch, next, 0).0;
            BY_API.is_match(&text) && next.joint_role() == Role::And
                || is_before_pages
                    && !ABOUT_PAGES.is_match(&text)
                    && sketch.at(next).on_a_page(&mut String::new()).is_none()
        });
        is_by_api =
            BY_API.is_match(&text) || is_by_api && clause.joint_role() == Role::And && !ABOUT_PAGES.is_match(&text);
        let logs_in = clause.tokens.iter().any(|token| token.role() == Role::LogIn)
            && !ABOUT_PAGES.is_match(&text)
            && !AS_A_GUEST.is_match(&text);
        let is_for_the_api = if logs_in {
            sketch.takes_a_login_over()
                && is_before_pages
                && (is_by_api || next_is_by_api || clause.section == Section::Precondition)
        } else {
            is_by_api
        };
        let on_a_page =
            |clause: &Clause, lead: &mut String| (!is_for_the_api).then(|| sketch.at(clause).on_a_page(lead)).flatten();
        // "And" may be inside a step: 用 ada 和错误密码登录.
        let with_the_next = || {
            Some((
                on_a_page(
                    &clause.joined(rest.first().filter(|next| next.joint_role() == Role::And)?)?,
                    &mut String::new(),
                )?,
                &rest[1..],
            ))
        };
        if let Some((mut own, rest)) = on_a_page(clause, &mut lead).map(|own| (own, rest)).or_else(with_the_next) {
            own.browser.clauses.push(clause.number);
            (sketch, clauses, last_step) = (own, rest, None);
        } else if BY_API.replace(&text, "").trim().is_empty() {
            clauses = rest;
        } else if is_for_the_api || is_before_pages && !ABOUT_PAGES.is_match(&text) {
            sketch.browser.sets_up = is_before_pages;
            (sketch, clauses) = sketch.read_next(clauses, &mut last_step);
        } else {
            sketch = sketch.unread(clause);
            clauses = rest;
            sketch.browser.clauses.push(clause.number);
        }
    }
    sketch
}

impl<'r> Sketch<'r> {
    /// Results that are numbered like the steps may each be meant for its own step, and are read after the last.
    fn ask_about_numbering(&mut self, clauses: &[Clause]) {
        let last =
            |section| clauses.iter().rfind(|clause| clause.section == section).and_then(|clause| clause.line_number);
        let is_alike = matches!(last(Section::Steps), Some(Number::Listed(2..)))
            && last(Section::Steps) == last(Section::Expected);
        let first =
            clauses.iter().find(|clause| clause.section == Section::Expected).map(|clause| marked(self, clause, 0).0);
        if is_alike
            && first.is_some_and(|text| text.ends_with("opens") || text.contains("打开"))
            && self.answers("numbering").all(|(_, text)| text != "at the end")
        {
            let text = "Do all the results hold after the last step? If each holds after its own step, start it with \"Step 1:\" and so on.";
            self.ask("numbering".into(), DoubtKind::Skill, text).choices = vec!["at the end".into()];
        }
    }

    /// Reads the clause in hand as a browser step or check. `lead` keeps the words that the next clause may leave out, as in
    /// "enter the correct username and password".
    fn on_a_page(mut self, lead: &mut String) -> Option<Self> {
        let clause = self.clause.clone();
        for round in
            0..=clause.tokens.iter().filter(|token| token.is_quoted).map(|token| token.others.len()).max().unwrap_or(0)
        {
            let (text, quotes) = marked(&self, &clause, round);
            self.browser.is_a_guest |= AS_A_GUEST.is_match(&text);
            let text = AS_A_GUEST.replace(&text, "");
            let text = OPENING_WORDS.replace(text.trim(), "");
            let read = |text: &str| {
                PHRASES.iter().find_map(|(form, pattern)| {
                    let (mut own, phrase) = (self.clone(), Phrase { found: pattern.captures(text)?, quotes: &quotes });
                    match *form >= Form::LoadTime {
                        true => own.page_check(*form, &phrase).filter(|()| clause.section != Section::Precondition)?,
                        false => own.page_step(*form, &phrase).filter(|()| clause.section != Section::Expected)?,
                    }
                    let start = match form {
                        Form::Described => phrase.found.name("c"),
                        Form::Shown => phrase.found.name("v"),
                        _ => None,
                    };
                    Some((own, start.map_or("", |part| &text[..part.start()]).to_owned()))
                })
            };
            let goes_on = clause.joint_role() == Role::And && !lead.is_empty();
            (self, *lead) = match read(&text).or_else(|| if goes_on { read(&format!("{lead}{text}")) } else { None }) {
                _ if text.is_empty() => (self.clone(), String::new()),
                Some(read) => read,
                None => (self.clone().logged_in_by(&clause)?, String::new()),
            };
        }
        self.is_checking = false;
        Some(self)
    }

    /// Adds a browser step. Its inputs come from the words, or from the page library.
    fn web_step(&mut self, skill: &str, inputs: Vec<(&str, Value)>, is_added: bool) -> Option<usize> {
        let service = self.browser.page.or(self.request.pages.first()).map(|page| &page.service);
        let is_it = |id: &usize| {
            self.words[*id].spec.name == skill
                && service.is_none_or(|own| self.words[*id].spec.service.as_ref() == Some(own))
        };
        let skill = self.words.ids().find(is_it)?;
        let mut step = Step {
            skill: Some(self.words[skill].name.clone()),
            inputs: Some(skillflow_plan::FromMatrix::Written(Default::default())),
            ..Step::default()
        };
        step.sources.insert(
            "skill".into(),
            if is_added { follows("a later step needs it") } else { said(self.quote(), "the words say so") },
        );
        for (name, value) in inputs.into_iter().filter(|(name, value)| *value != "" || *name == "value") {
            let source = match name {
                "role" | "name" | "within" | "path" => {
                    Source { source: SourceKind::ScreenshotBased, ..said(self.quote(), "the captured page has it") }
                }
                "token" | "guest" => follows("it follows from the logins before"),
                _ => said(self.quote(), "the words say so"),
            };
            step.set_input(name, value);
            step.sources.insert(format!("inputs.{name}"), source);
        }
        Some(self.push(Call { skill, step, is_added, ..Call::default() }))
    }
}

fn inputs_of(locator: &Locator) -> Vec<(&'static str, Value)> {
    let parts = [("role", &locator.role), ("name", &locator.name), ("within", &locator.within)];
    parts
        .map(|(name, text)| (name, skillflow_validator::Template::escape(text).into()))
        .into_iter()
        .chain([("text", locator.text.as_str().into())])
        .collect()
}
