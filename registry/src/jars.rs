//! The cookies that services have set for a case, as they travel between processes.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;

use cookie_store::{Cookie, CookieStore};
use serde::{Deserialize, Serialize};

/// An identity and a port. Cookies ignore ports, but two services on one host are strangers.
pub(crate) type JarOwner = (Option<String>, Option<u16>);
pub(crate) type Jars = HashMap<JarOwner, CookieStore>;

/// Cookies by their owner, domain, path and name. `None` marks a cookie that was removed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cookies(BTreeMap<String, Option<(JarOwner, Cookie<'static>)>>);

impl Cookies {
    pub(crate) fn of(jars: &Jars) -> Self {
        let all = jars.iter().flat_map(|(owner, jar)| jar.iter_unexpired().map(move |cookie| (owner, cookie)));
        let entry = |(owner, cookie): (&JarOwner, &Cookie<'static>)| {
            let key = serde_json::json!([owner, cookie.domain.as_cow(), *cookie.path, cookie.name()]);
            (key.to_string(), Some((owner.clone(), cookie.clone())))
        };
        Self(all.map(entry).collect())
    }

    pub(crate) fn jars(&self) -> Jars {
        let mut lists = HashMap::<_, Vec<_>>::new();
        for (owner, cookie) in self.0.values().flatten().cloned() {
            lists.entry(owner).or_default().push(Ok::<_, Infallible>(cookie));
        }
        let jar = |list| CookieStore::from_cookies(list, false).unwrap_or_else(|never| match never {});
        lists.into_iter().map(|(owner, list)| (owner, jar(list))).collect()
    }

    /// Steps that run side by side each give only their changes, so that none undoes another's.
    pub fn changes_since(mut self, before: &Self) -> Self {
        for (key, earlier) in &before.0 {
            if self.0.entry(key.clone()).or_default() == earlier {
                self.0.remove(key);
            }
        }
        self
    }

    pub fn apply(&mut self, changes: Self) {
        self.0.extend(changes.0);
        self.0.retain(|_, cookie| cookie.is_some());
    }
}
