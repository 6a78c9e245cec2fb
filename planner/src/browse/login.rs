//! "Log in" on a page: the library's page that has a password and a button for it.

use skillflow_registry::page::{Control, Locator, Page};
use skillflow_registry::{is_secret_name, plain};

use super::controls::Bound;
use super::phrases::{AROUND_A_USER, LOGS_IN, PASSWORD, WHILE_LOGGED_IN, group, without};
use super::walk::{Doubt, Position, Reading, Walk, asks};
use crate::text::{is_han, sense};

/// What a fragment says of a login. `None` is the project's own.
#[derive(Default)]
pub(super) struct Credentials {
    user: Option<String>,
    password: Option<String>,
    is_wrong: bool,
}

impl Credentials {
    pub fn are_the_usual(&self, walk: &Walk) -> bool {
        !self.is_wrong && self.password.is_none() && self.user.as_ref().is_none_or(|user| walk.is_the_user(user))
    }
}

impl<'w> Walk<'w, '_> {
    /// The page, with the user's field, the password's and the button.
    fn login_form(&self) -> Option<(&'w Page, [&'w Control; 3])> {
        let form = |page: &'w Page| {
            let password = page.controls.iter().find(|one| one.role == "textbox" && is_secret_name(&one.name))?;
            let mut beside = page.controls.iter().filter(|one| one.form == password.form);
            let user = beside.clone().take_while(|one| *one != password).filter(|one| one.role == "textbox").last()?;
            let button = beside.find(|one| {
                one.role == "button" && self.phrase(&one.name).has(|token| token.meaning.is(sense::LOG_IN))
            })?;
            Some((page, [user, password, button]))
        };
        self.here().into_iter().chain(self.library).find_map(form)
    }

    /// Whether it is the name of the account that the project tests with.
    pub fn is_the_user(&self, name: &str) -> bool {
        let Some(usual) = self.login_form().and_then(|(_, [user, ..])| self.usual_value(user)) else { return false };
        let value = usual
            .strip_prefix("$vars.")
            .and_then(|variable| self.job.validator.variables.resolved().get(variable).map(plain));
        value.unwrap_or(usual) == name
    }

    /// The words without "as the user" or "while logged in", if they have that.
    pub fn without_the_user(&self, text: &str) -> Option<String> {
        let found = WHILE_LOGGED_IN
            .captures(text)
            .filter(|_| self.credentials(text).is_none() || text.to_lowercase().starts_with("while"))?;
        group(&found, &["user", "name", "first"])
            .is_none_or(|name| self.is_the_user(name))
            .then(|| without(&WHILE_LOGGED_IN, text))
    }

    /// `None` where the words are no login, or say more than a user and a password.
    pub fn credentials(&self, text: &str) -> Option<Credentials> {
        let found = LOGS_IN.captures(text)?;
        let around = format!("{} {}", &found["before"], &found["after"]);
        let password = PASSWORD.captures(&around);
        let user = self.quotes.unmarked(&without(&AROUND_A_USER, &without(&PASSWORD, &around)));
        // In "click Log in" and "log in by phone", the other word is no user.
        let is_led =
            ["as ", "with ", "using ", "用", "以", " is ", " has ", "已", "/"].iter().any(|lead| around.contains(lead));
        let is_a_name = is_led
            && !user.contains(' ')
            && !user.contains(is_han)
            && !self
                .phrase(&user)
                .has(|token| [sense::EMAIL, sense::PHONE].iter().any(|means| token.meaning.is(*means)));
        (user.is_empty() || is_a_name || self.is_the_user(&user)).then(|| Credentials {
            user: Some(user).filter(|user| !user.is_empty()),
            password: password
                .as_ref()
                .and_then(|found| group(found, &["value", "paired"]))
                .map(|value| self.quotes.unmarked(value)),
            is_wrong: password.is_some_and(|found| found.name("wrong").is_some()),
        })
    }

    pub fn log_in(&mut self, text: &str) -> Reading {
        let credentials = self.credentials(text).ok_or(Doubt::Unread)?;
        // After its fields are filled in, it is only the button.
        if self.last_field.as_ref().is_some_and(|field| is_secret_name(&field.name)) {
            return self.bare(text);
        }
        self.log_in_with(&credentials)
    }

    pub fn log_in_as_usual(&mut self) -> Reading {
        let first = self.document.steps.len();
        self.log_in_with(&Credentials::default())?;
        self.document.added.retain(|at| *at < first);
        self.document.added.extend(first..self.document.steps.len());
        Ok(())
    }

    fn log_in_with(&mut self, credentials: &Credentials) -> Reading {
        let Some((page, [user, password, button])) = self.login_form() else {
            return asks("No captured page has a password and a button to log in. Capture it, or say each step.");
        };
        let bound = |control: &'w Control| Bound {
            page,
            control,
            locator: control.shortest_locator(&page.controls).unwrap_or(control.locator()),
            count: None,
            cost: 0.0,
        };
        (self.logs_in_itself, self.is_a_guest) = (true, false);
        if !(self.here().iter().any(|own| std::ptr::eq(*own, page)) && self.position != Position::LoggedIn) {
            self.open_for(page)?;
        }
        let is_another = credentials.user.as_ref().is_some_and(|name| !self.is_the_user(name));
        let name = match &credentials.user {
            Some(name) => self.written(name),
            None => self.value_for(user, "")?,
        };
        self.enter_written(&bound(user), credentials.user.as_deref().unwrap_or_default(), name)?;
        let secret = match &credentials.password {
            Some(value) => self.written(value),
            None if credentials.is_wrong => self.value_for(password, "wrong")?,
            None if is_another => self.value_for(
                &Control {
                    name: format!("{} of {}", password.name, credentials.user.as_deref().unwrap_or_default()),
                    ..Control::default()
                },
                "same",
            )?,
            None => self.value_for(password, "")?,
        };
        self.enter_written(&bound(password), "", secret)?;
        self.press(&bound(button))?;
        if !credentials.is_wrong && credentials.password.is_none() {
            // Behind a login that failed, a check that something is not shown would pass.
            self.expect(&Locator::default(), "path", "ne", page.path.clone().into());
            self.document.added.push(self.document.steps.len() - 1);
        }
        if !credentials.is_wrong {
            (self.is_logged_in, self.page, self.position) = (true, None, Position::LoggedIn);
        }
        Ok(())
    }
}
