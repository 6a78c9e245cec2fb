//! What a case does on a page: open it, log in, type, choose and click.

use heck::ToSnakeCase;
use skillflow_plan::Op;
use skillflow_registry::page::{Control, Locator, Page, WEB_ACTION, WEB_OPEN, Wording};
use skillflow_registry::{is_secret_name, plain};
use skillflow_validator::{Path, Template};

use super::library::FIELDS;
use super::{Form, Phrase, inputs_of};
use crate::DoubtKind;
use crate::sketch::Sketch;
use crate::split::{Clause, Section};
use crate::words::{Role, Words};

const CLICKED: &[&str] = &["button", "link", "tab", "menuitem", "checkbox", "radio", "switch"];
const WRONG: &str = "wrong-${run.id}";

impl<'r> Sketch<'r> {
    pub(super) fn page_step(&mut self, form: Form, phrase: &Phrase) -> Option<()> {
        let (named, value, how) = (phrase.plain(phrase.part("c")), phrase.part("v"), phrase.part("how").to_lowercase());
        match form {
            Form::Open if phrase.part("p").starts_with('/') && !phrase.part("p").contains(' ') => {
                self.open_path(Template::escape(phrase.part("p")), self.page_at(phrase.part("p")), false)
            }
            Form::Open => self.open(self.page_called(&phrase.plain(phrase.part("p")))?, false),
            Form::Reload => self.act("press", &Locator::default(), Some("F5".into())),
            Form::Press | Form::Submit => {
                let key = if value.is_ascii() && !value.is_empty() {
                    heck::AsUpperCamelCase(value).to_string()
                } else {
                    "Enter".into()
                };
                let field =
                    self.browser.last_field.and_then(|field| field.shortest_locator(&self.browser.page?.controls));
                self.act("press", &field.or((form == Form::Press).then(Locator::default))?, Some(key))
            }
            Form::Fill | Form::Clear | Form::Described => {
                let (field, locator) = self.control(&named, &FIELDS[..3], false)?;
                let value = match how.as_str() {
                    _ if form == Form::Clear => String::new(),
                    "" => self.literal(phrase, value)?,
                    "wrong" | "错误" => WRONG.into(),
                    "unique" | "唯一" => "test-${run.id}".into(),
                    _ => self.correct_value(field),
                };
                self.enter(field, &locator, value)
            }
            Form::Select => {
                let (list, locator) = self.control(&named, &["combobox", "listbox"], false)?;
                self.act("select", &locator, Some(option(list, &phrase.plain(value))?))
            }
            Form::Act => self.use_control(&named, &how),
            Form::Upload => {
                let is_for_files = |own: &&Control| {
                    own.role == "button"
                        && ["file", "upload", "文件", "上传"].iter().any(|word| own.name.to_lowercase().contains(word))
                };
                self.act("upload", &self.only_control(is_for_files)?.1, Some(self.literal(phrase, value)?))
            }
            Form::Search => {
                let (field, locator) = self.only_control(|own| own.role == "searchbox")?;
                self.enter(field, &locator, self.literal(phrase, value)?)?;
                self.act("press", &locator, Some("Enter".into()))
            }
            Form::Filter => {
                let (list, locator) = self.only_control(|own| option(own, &phrase.plain(value)).is_some())?;
                self.act("select", &locator, option(list, &phrase.plain(value)))?;
                let button =
                    self.only_control(|own| own.role == "button" && own.form == list.form && list.form.is_some());
                button.map_or(Some(()), |(_, button)| self.act("click", &button, None))
            }
            _ => None,
        }
    }

    /// Clicks, ticks, unticks or hovers over a control. A click on a link to a captured page moves to that page.
    fn use_control(&mut self, named: &str, how: &str) -> Option<()> {
        let action = match how {
            "tick" | "勾选" => "check",
            "untick" | "uncheck" | "取消勾选" => "uncheck",
            "hover" | "悬停" => "hover",
            _ => "click",
        };
        let (control, locator) =
            self.control(named, if action.contains("check") { &CLICKED[4..] } else { CLICKED }, false)?;
        self.act(action, &locator, None)?;
        if action == "click" && !control.link.is_empty() {
            self.browser.page = self.page_at(&control.link).or(self.browser.page);
        }
        Some(())
    }

    fn only_control(&self, test: impl Fn(&&'r Control) -> bool) -> Option<(&'r Control, Locator)> {
        let controls = &self.browser.page?.controls;
        let control = crate::only(controls.iter().filter(test))?;
        Some((control, control.shortest_locator(controls)?))
    }

    fn act(&mut self, action: &str, locator: &Locator, value: Option<String>) -> Option<()> {
        self.browser.is_started.then_some(())?;
        let inputs = [("action", action.into())]
            .into_iter()
            .chain(inputs_of(locator))
            .chain(value.map(|value| ("value", value.into())));
        self.web_step(WEB_ACTION, inputs.collect(), false)?;
        self.browser.may_have_moved |= ["click", "press"].contains(&action);
        self.browser.opened_by = None;
        Some(())
    }

    fn enter(&mut self, field: &'r Control, locator: &Locator, value: String) -> Option<()> {
        let value = match value.split_once('@') {
            _ if !field.unique || value.is_empty() || value.contains('$') => value,
            Some((user, host)) => format!("{user}-${{run.id}}@{host}"),
            None => format!("{value}-${{run.id}}"),
        };
        self.browser.last_field = Some(field);
        self.browser.has_logged_in |= is_secret_name(&field.name);
        self.act("fill", locator, Some(value))
    }

    /// What a field takes when the case does not say: the test data, an answer, the library's `default`, or the variable of its name.
    fn correct_value(&mut self, field: &Control) -> String {
        let (id, label) =
            (format!("web_action.{}", field.name.to_snake_case()), self.words.dictionary.label(&field.name));
        let datum = self.data.iter_mut().find_map(|(clause, takers)| {
            let mut words = Words::new(&clause.tokens);
            words.take(words.find([&label])?);
            let value = crate::only(
                words.all_free().filter(|(_, token)| !token.role().is_glue() && token.role() != Role::Equals),
            )?;
            *takers += 1;
            Some(Template::escape(&value.1.text))
        });
        let answer = self
            .answers(&id)
            .next()
            .map(|(_, text)| if text.starts_with("$vars.") { text.into() } else { Template::escape(text) });
        datum.or(answer).or_else(|| self.usual_value(field)).unwrap_or_else(|| {
            self.ask(id, DoubtKind::Value, format!("What should be typed in \"{}\"?", field.name)).is_secret =
                is_secret_name(&field.name);
            String::new()
        })
    }

    fn usual_value(&self, field: &Control) -> Option<String> {
        let (variables, name) = (self.request.validator.variables.resolved(), field.name.to_snake_case());
        let variable = [name.as_str(), name.split("_or_").next().unwrap_or_default()]
            .into_iter()
            .find(|name| variables.contains_key(*name));
        field.default.clone().or(variable.map(|name| format!("$vars.{name}")))
    }

    pub(super) fn open(&mut self, page: &'r Page, is_added: bool) -> Option<()> {
        let Some(path) = self.path_of_page(page, None) else {
            self.doubt(
                DoubtKind::Unplaced,
                format!(
                    "The page `{}` is that of one thing. Make that thing by API first, or give the path.",
                    page.name
                ),
            );
            return self.open_path(page.path.replace(['{', '}'], ""), Some(page), is_added);
        };
        self.open_path(path, Some(page), is_added)
    }

    fn open_path(&mut self, path: String, page: Option<&'r Page>, is_added: bool) -> Option<()> {
        let is_the_login = page.is_some_and(|page| login_form(page).is_some());
        let login =
            self.latest_calls().find_map(|(at, call)| Some((at, Path::of(&self.words[call.skill].spec.token()?))));
        let has_a_login =
            self.browser.has_logged_in || self.calls.iter().any(|call| self.words[call.skill].verb == Role::LogIn);
        if page.is_some_and(|page| page.needs_login) && !self.browser.is_a_guest && !has_a_login {
            self.log_in(None, None)?;
        }
        let takes_none = self.browser.is_a_guest || self.browser.has_logged_in || is_the_login;
        let login = if !takes_none && self.takes_a_login_over() { login } else { None };
        let token = login.map(|(call, path)| ("token", format!("${}{path}", self.output_name(call)).into()));
        (self.browser.page, self.browser.is_started, self.browser.may_have_moved, self.browser.sets_up) =
            (page, true, false, false);
        let inputs = [("path", path.into())].into_iter().chain(token).chain(takes_none.then(|| ("guest", true.into())));
        // A guest is meant to be turned away from a page that needs a login.
        let is_turned_away = self.browser.is_a_guest && page.is_none_or(|page| page.needs_login);
        let call = self.web_step(WEB_OPEN, inputs.collect(), is_added)?;
        self.browser.opened_by = (!is_turned_away).then_some(call);
        Some(())
    }

    /// Whether a login by API leaves the browser logged in.
    pub(super) fn takes_a_login_over(&self) -> bool {
        let takes_a_token =
            self.words.skills.iter().any(|skill| skill.spec.name == WEB_OPEN && skill.spec.input("token").is_some());
        self.words
            .skills
            .iter()
            .any(|skill| skill.verb == Role::LogIn && skill.is_write() && skill.spec.token().is_some() == takes_a_token)
    }

    /// "Log in", "log in as ada with the wrong password", 用 ada 和错误密码登录.
    pub(super) fn logged_in_by(mut self, clause: &Clause) -> Option<Self> {
        let mut words = Words::new(&clause.tokens);
        if clause.section == Section::Expected {
            return None;
        }
        words.take_one(&[Role::LogIn])?;
        let label = |text| self.words.dictionary.label(text);
        let said = words.find([&label("password")]).inspect(|said| words.take(said.clone()));
        let is_wrong = said
            .as_ref()
            .and_then(|_| words.take_one(&[Role::Wrong, Role::Correct]))
            .is_some_and(|at| words.role(at) == Role::Wrong);
        let typed = said.and_then(|said| {
            words.free(said.end).filter(|token| token.role().is_value()).inspect(|_| words.take([said.end]))
        });
        words
            .find_all(&[label("user"), label("page"), label("username")])
            .into_iter()
            .for_each(|said| words.take(said));
        words.take_all(|token| matches!(token.role(), Role::Is | Role::Has | Role::Already));
        let user = words
            .all_free()
            .find(|(_, token)| !token.role().is_glue() && !token.is_han() && !self.words.knows(token))
            .inspect(|(at, _)| words.take([*at]));
        words.unplaced().is_empty().then_some(())?;
        let password = typed.map(|token| Template::escape(&token.text)).or(is_wrong.then(|| WRONG.into()));
        self.log_in(user.map(|(_, token)| token.text.clone()), password)?;
        Some(self)
    }

    fn log_in(&mut self, user: Option<String>, password: Option<String>) -> Option<()> {
        let (page, [name, secret, button]) =
            self.browser.page.into_iter().chain(self.request.pages).find_map(|page| Some((page, login_form(page)?)))?;
        self.browser.is_a_guest = false;
        if self.browser.page.is_none_or(|own| own.path != page.path) {
            self.open(page, true)?;
        }
        let usual = self.usual_value(name).map(|usual| {
            usual
                .strip_prefix("$vars.")
                .and_then(|own| self.request.validator.variables.resolved().get(own).map(plain))
                .unwrap_or(usual)
        });
        // Another user's password is not the project's.
        let owned =
            Control { name: format!("{} of {}", secret.name, user.clone().unwrap_or_default()), ..Control::default() };
        let whose = if user.is_none() || user == usual { secret } else { &owned };
        let locator = |own: &Control| own.shortest_locator(&page.controls).unwrap_or(own.locator());
        let user = user.map_or_else(|| self.correct_value(name), |user| Template::escape(&user));
        self.enter(name, &locator(name), user)?;
        let (must_succeed, password) = (password.is_none(), password.unwrap_or_else(|| self.correct_value(whose)));
        self.enter(secret, &locator(secret), password)?;
        self.act("click", &locator(button), None)?;
        // Behind a login that failed, a check that something is not shown would pass.
        if must_succeed { self.expect(&Locator::default(), "path", Op::Ne, page.path.clone().into()) } else { Some(()) }
    }
}

/// The field for the user, the one for the password, and the button.
fn login_form(page: &Page) -> Option<[&Control; 3]> {
    let password = crate::only(page.controls.iter().filter(|own| own.role == "textbox" && is_secret_name(&own.name)))?;
    let mut beside = page.controls.iter().filter(|own| own.form == password.form);
    let user = crate::only(beside.clone().filter(|own| own.role == "textbox" && *own != password))?;
    Some([
        user,
        password,
        beside.find(|own| {
            own.role == "button" && ["log", "sign", "登"].iter().any(|word| own.name.to_lowercase().contains(word))
        })?,
    ])
}

fn option(list: &Control, words: &str) -> Option<String> {
    list.options.iter().find(|option| Wording::of(option).is(words)).map(|option| Template::escape(option))
}
