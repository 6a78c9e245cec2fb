//! Finds the operation that gives a token or a session for a user name and a password.

use skillflow_connectors::Endpoint;
use skillflow_registry::{Field, Skill, folded, is_in};

use super::quoted;

const USER_NAMES: &str = "username user login email identity identifier account name loginname userid";

pub(super) struct LoginOperation<'e> {
    pub endpoint: &'e Endpoint,
    /// The input that holds the two fields, if they are not inputs themselves.
    holder: Option<&'e str>,
    user: &'e str,
    password: &'e str,
}

impl<'e> LoginOperation<'e> {
    /// Of several, the one with the shortest path is the ordinary user's.
    pub fn among(endpoints: &'e [Endpoint]) -> Option<Self> {
        let is_a_login = |one: &&Endpoint| {
            let is_named_so = one.logs_in() || one.is_for_a_token() && !one.spec.needs_credentials;
            one.method == "POST" && is_named_so && !one.path.contains('{')
        };
        endpoints.iter().filter(is_a_login).filter_map(Self::of).min_by_key(|one| one.endpoint.path.len())
    }

    fn of(endpoint: &'e Endpoint) -> Option<Self> {
        let inputs = endpoint.spec.inputs();
        let is_alone = |name: &str| inputs.iter().all(|input| input.name == name || !input.required);
        let nested = || {
            inputs
                .iter()
                .filter(|input| is_alone(input.name))
                .find_map(|input| Some((Some(input.name), pair(&input.shape.fields())?)))
        };
        let (holder, [user, password]) = pair(&inputs).map(|pair| (None, pair)).or_else(nested)?;
        Some(Self { endpoint, holder, user, password })
    }

    /// The value of an identity's `login`. `variable` gives the placeholder of an environment variable.
    pub fn to_toml(&self, service: &str, mut variable: impl FnMut(&str) -> String) -> String {
        let user = variable(if folded(self.user) == "email" { "EMAIL" } else { "USERNAME" });
        let pair =
            format!("{{ {} = \"{user}\", {} = \"{}\" }}", key(self.user), key(self.password), variable("PASSWORD"));
        let inputs = self.holder.map_or(pair.clone(), |holder| format!("{{ {} = {pair} }}", key(holder)));
        format!("{{ skill = {}, inputs = {inputs} }}", quoted(&format!("{service}.{}", self.endpoint.spec.name)))
    }
}

/// The names of the user's field and the password's, if nothing else is required.
fn pair<'e>(fields: &[Field<'e>]) -> Option<[&'e str; 2]> {
    let users = fields.iter().filter(|field| is_in(USER_NAMES, &folded(field.name)));
    let user = users.min_by_key(|field| !field.required)?.name;
    let password = fields.iter().find(|field| is_in("password passwd pwd pass", &folded(field.name)))?.name;
    fields.iter().all(|field| !field.required || [user, password].contains(&field.name)).then_some([user, password])
}

fn key(name: &str) -> String {
    if name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_') { name.into() } else { quoted(name) }
}
