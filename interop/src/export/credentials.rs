//! The headers that an exported request gets from its service and its identity. No credential is written out.

use serde_json::{Map, Value};
use skillflow_validator::{self as validator, Step, ValidPlan};

use super::case::CaseReader;
use super::flow::Call;
use super::holes::Holes;
use super::values::{Binding, Values};

impl<'r> CaseReader<'r> {
    /// Adds the headers of the service, of the identity and of the step, each over the ones before.
    pub(super) async fn add_credentials(
        &mut self,
        call: &mut Call,
        step: &Step,
        values: &Values<'r>,
        is_a_login: bool,
    ) -> Result<(), String> {
        let (service, written) = (&self.project.services()[&call.service], &self.settings["services"][&call.service]);
        let has_its_own = step.headers.0.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        let default_identity = if has_its_own || is_a_login { None } else { service.default_identity.as_ref() };
        let identity = step.identity.as_ref().or(default_identity);
        for (name, value) in written["headers"].as_object().into_iter().flatten() {
            let is_a_credential = name.parse().is_ok_and(|name| service.identifies(&name));
            if !is_a_credential || identity.is_none() {
                let secret_name = is_a_credential.then(|| format!("{} {name}", call.service));
                call.set_header(name, values.configured(value, secret_name.as_deref(), &mut self.flow.holes)?);
            }
        }
        if !is_a_login {
            self.callers.insert(identity.cloned());
        }
        if let Some(own) = &step.plan_identity {
            self.has_cookie_session |= own.authorization.is_empty() && own.headers.0.is_empty();
            let mut text = |template| values.text(template, step.part, &mut self.flow.holes);
            match &own.authorization[..] {
                [(_, token)] => call.set_header("Authorization", format!("Bearer {}", text(token)?)),
                [(_, user), (_, password)] => call.basic = Some((text(user)?, text(password)?)),
                _ => {}
            }
        } else if let Some(name) =
            identity.filter(|name| !is_a_login || written["identities"][*name].get("login").is_none())
        {
            self.add_identity(call, name, values).await?;
        }
        for (name, template) in step.plan_identity.iter().flat_map(|own| &own.headers.0).chain(&step.headers.0) {
            let value = values.input(name, template, step.part, &mut self.flow.holes)?;
            call.set_header(name, Holes::as_text(&skillflow_registry::plain(&value)));
        }
        Ok(())
    }

    async fn add_identity(&mut self, call: &mut Call, name: &str, values: &Values<'r>) -> Result<(), String> {
        let (written, key) =
            (&self.settings["services"][&call.service]["identities"][name], (call.service.clone(), name.to_owned()));
        if written.get("oauth2").is_some() {
            return Err(format!("the identity `{name}` gets its token by OAuth"));
        }
        let mut own_values = values.for_plan(values.plan, &mut self.flow.holes)?;
        if let Some(login) = self.project.login_of(&call.service, name) {
            self.has_cookie_session |= written.as_object().is_some_and(|keys| keys.len() == 1);
            if !self.logins.contains_key(&key) {
                let output = self.log_in(login, written, values).await?;
                self.logins.insert(key.clone(), output);
            }
            own_values.bindings.insert((0, "login".into()), Binding::Value(self.logins[&key].clone().into()));
        }
        let (secret_name, holes) = (format!("{} {name}", call.service), &mut self.flow.holes);
        let mut secret = |written: &Value| own_values.configured(written, Some(&secret_name), holes);
        let key = &written["api_key"];
        match (written.get("bearer"), key["header"].as_str(), key["cookie"].as_str(), key["query"].as_str()) {
            (Some(token), ..) => call.set_header("Authorization", format!("Bearer {}", secret(token)?)),
            (_, Some(header), ..) => call.set_header(header, secret(&key["value"])?),
            (_, _, Some(cookie), _) => call.set_header("Cookie", format!("{cookie}={}", secret(&key["value"])?)),
            (.., Some(query)) => {
                call.url +=
                    &format!("{}{query}={}", if call.url.contains('?') { '&' } else { '?' }, secret(&key["value"])?)
            }
            _ => {}
        }
        for (header, value) in written["headers"].as_object().into_iter().flatten() {
            call.set_header(header, own_values.configured(value, Some(&format!("{secret_name} {header}")), holes)?);
        }
        if let Some(basic) = written.get("basic") {
            call.basic = Some((
                own_values.configured(&basic["username"], None, holes)?,
                own_values.configured(&basic["password"], Some(&secret_name), holes)?,
            ));
        }
        Ok(())
    }

    /// Adds the steps of a login, and gives the fields of its output that the identity reads.
    async fn log_in(
        &mut self,
        login: &'r ValidPlan,
        identity: &Value,
        values: &Values<'r>,
    ) -> Result<Map<String, Value>, String> {
        let mut own = values.for_plan(login, &mut self.flow.holes)?;
        Box::pin(self.add_plan(&mut own, true)).await?;
        let (written, mut output) = (identity.to_string(), Map::new());
        let names = written
            .split("login.")
            .skip(1)
            .filter_map(|rest| rest.split(|own: char| !own.is_alphanumeric() && own != '_').next());
        for name in names {
            let is_captured =
                own.bindings.contains_key(&(0, name.to_owned())) && identity["login"]["capture"].get(name).is_some();
            let reference =
                validator::Template::parse(&if is_captured { format!("${name}") } else { format!("$login.{name}") })?;
            output.insert(name.to_owned(), own.resolve(&reference, 0, &mut self.flow.holes)?);
        }
        Ok(output)
    }
}

impl Call {
    fn set_header(&mut self, name: &str, value: String) {
        self.headers.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
        self.headers.push((name.to_owned(), value));
    }
}
