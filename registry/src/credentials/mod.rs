//! Credentials that have to be obtained, such as an OAuth token or the session of a login. A run obtains those of each
//! identity once, shares them between its cases, and obtains them again when they expire.

mod expiry;
mod oauth;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use http::{HeaderMap, HeaderName};
use serde_json::{Map, Value};

pub(crate) use self::expiry::{is_a_sign_in_form, says_expired};
pub use self::expiry::{says_caller_is_unknown, stated_lifetime};
pub use self::oauth::OAuth;
use crate::jars::Jars;
use crate::{Context, Error, ErrorKind, Result, Session, SkillSpec, lock};

/// How long before its end a grant is replaced, unless that is over half its life.
const MARGIN: Duration = Duration::from_secs(30);
/// How long a refused login is not tried again. Services lock an account after a few wrong passwords.
const REFUSAL_KEPT: Duration = Duration::from_secs(60);

/// A way for an identity to prove who it is.
#[async_trait]
pub trait Credentials: Send + Sync {
    /// The error is [`ErrorKind::LoginRefused`] if another attempt would not help.
    async fn obtain(&self, cx: &Context) -> Result<Grant>;

    /// The names of the headers that its grants have.
    fn headers(&self) -> Vec<HeaderName>;

    /// Whether it is obtained by running steps, which then cannot act as another identity of this kind.
    fn runs_steps(&self) -> bool {
        false
    }

    /// Whether it is obtained by a call of this skill.
    fn is_obtained_by(&self, _skill: &SkillSpec) -> bool {
        false
    }

    /// The secrets in a response of that skill, in the form of [`Notes::secrets`](crate::Notes::secrets).
    fn secrets_in(&self, _output: &Value) -> Vec<(Option<String>, String)> {
        Vec::new()
    }
}

/// What an identity's requests carry until it expires.
#[derive(Default)]
pub struct Grant {
    pub headers: HeaderMap,
    pub query: Vec<(String, String)>,
    /// The values that reports must hide.
    pub secrets: Vec<String>,
    /// How long it lasts, if the service says so.
    pub lifetime: Option<Duration>,
    /// Whether a write is sent again after the service has refused it because this grant had expired.
    pub resends_writes: bool,
    pub(crate) jars: Jars,
}

impl Grant {
    /// Takes over the cookies that were set in the session of a login, and says whether there were any.
    pub fn keep_cookies_of(&mut self, login: &Session) -> bool {
        self.jars.clone_from(&lock(&login.cookies));
        self.jars.values().any(|jar| jar.iter_unexpired().next().is_some())
    }
}

/// A grant, as one request got it.
pub(crate) struct Lease {
    pub grant: Arc<Grant>,
    /// Whether it was obtained for this very request, so that it cannot have expired.
    pub is_fresh: bool,
}

/// The latest result of obtaining one identity's credentials, and until when it counts.
type Slot = tokio::sync::Mutex<Option<(Result<Arc<Grant>, Error>, Option<Instant>)>>;

/// The grants of one run, by service and identity.
#[derive(Default)]
pub struct Grants(Mutex<HashMap<(String, String), Arc<Slot>>>);

impl Context {
    fn slot(&self) -> Arc<Slot> {
        let owner = (self.service.clone().unwrap_or_default(), self.identity.clone().unwrap_or_default());
        Arc::clone(lock(&self.session.grants.0).entry(owner).or_default())
    }

    /// The grant of the identity that calls, or `None` if it needs none for this call.
    pub(crate) async fn lease(&self) -> Result<Option<Lease>> {
        let Some(credentials) = self.identity()?.and_then(|identity| identity.credentials.as_ref()) else {
            return Ok(None);
        };
        if credentials.runs_steps()
            && let Some((_, own)) = &self.session.logging_in
        {
            let other = self.identity.as_ref().filter(|name| self.identity_is_chosen && *name != own);
            let message = |other| format!("a login cannot act as `{other}`, which has a `login` of its own");
            return other.map_or(Ok(None), |other| Err(Error::new(ErrorKind::Misconfigured, message(other))));
        } else if self.calls_its_login {
            // A test of the login itself must not arrive logged in.
            return Ok(None);
        }
        // The time that a login takes is not the step's.
        let (slot, _waiting) = (self.slot(), self.queue_time.start());
        // It stays locked during the login, so that the steps which start together share one.
        let mut kept = slot.lock().await;
        let lease = match kept.as_ref().filter(|(_, ends)| ends.is_none_or(|ends| Instant::now() < ends)) {
            Some((earlier, _)) => Lease { grant: earlier.clone()?, is_fresh: false },
            None => {
                let (asked, obtained) = (Instant::now(), credentials.obtain(self).await.map(Arc::new));
                let lasts = match &obtained {
                    Ok(grant) => grant.lifetime.map(|life| life - MARGIN.min(life / 2)),
                    Err(error) if *error.kind() == ErrorKind::LoginRefused => Some(asked.elapsed() + REFUSAL_KEPT),
                    Err(_) => Some(Duration::ZERO),
                };
                *kept = Some((obtained.clone(), lasts.and_then(|time| asked.checked_add(time))));
                Lease { grant: obtained?, is_fresh: true }
            }
        };
        self.note(|notes| {
            notes.was_logged_in = true;
            notes.secrets.extend(lease.grant.headers.keys().map(|name| (Some(name.to_string()), String::new())));
            notes.secrets.extend(lease.grant.secrets.iter().map(|secret| (None, secret.clone())));
        });
        Ok(Some(lease))
    }

    /// Forgets a grant that the service no longer takes, and the case's own cookies of the same names.
    pub(crate) async fn discard(&self, grant: &Arc<Grant>) {
        self.session.forget_cookies_like(&self.identity, &grant.jars);
        let (slot, _waiting) = (self.slot(), self.queue_time.start());
        slot.lock().await.take_if(|(kept, _)| kept.as_ref().is_ok_and(|kept| Arc::ptr_eq(kept, grant)));
    }

    /// A step may call the skill by which an identity logs in. What that identity would take from the response is a
    /// secret there too.
    #[doc(hidden)]
    pub fn note_secrets_of_logins(&self, skill: &SkillSpec, output: &Value) {
        let Some(service) = self.service.as_ref().and_then(|name| self.session.service(name)) else { return };
        let all = service.identities.values().filter_map(|identity| identity.credentials.as_ref());
        for credentials in all.filter(|own| own.is_obtained_by(skill)) {
            self.note(|notes| notes.secrets.extend(credentials.secrets_in(output)));
        }
    }

    /// The session in which the calling identity logs in. It has cookies of its own, and `vars` are its variables.
    #[doc(hidden)]
    pub fn session_for_login(&self, vars: Map<String, Value>) -> Arc<Session> {
        self.session.for_login(self.service.clone().zip(self.identity.clone()), vars)
    }
}
