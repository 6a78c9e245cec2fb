//! Whether a service takes an identity's credentials. Only a read that refuses a guest can show that.

use std::sync::Arc;

use skillflow_registry::{Reply, Session, Terms, foreign};

use super::service::get;
use super::{Health, Verdict};
use crate::settings::ServiceSettings;
use crate::{Project, services};

const READS_TRIED: usize = 8;

impl Project {
    /// `answer` says what is known so far: that the service answers.
    pub(super) async fn prove(
        &self,
        session: &Arc<Session>,
        name: &str,
        settings: &ServiceSettings,
        identity: Option<&String>,
        answer: String,
    ) -> Verdict {
        if identity.is_none() && self.services[name].credentials.is_empty() {
            return (Health::Fine, answer);
        }
        let mut cx = services::reading(session, name, identity.cloned());
        let mut guest = services::reading(session, name, Some("a guest of doctor".into()));
        cx.terms.expects_redirect = true;
        guest.set_terms(Terms { identity_headers: Some(Vec::new()), ..cx.terms.clone() }).expect("it has no headers");
        let reads = self
            .reads(name)
            .into_iter()
            .map(|read| read.filled())
            .filter(|path| Some(path) != settings.health.as_ref());
        let (address, mut forbidden) = (&settings.base_url, None);
        for path in settings.health.clone().into_iter().chain(reads).take(READS_TRIED).collect::<Vec<_>>() {
            let Some(to_a_guest) = get(&guest, name, address, &path).await.ok().filter(is_a_refusal) else { continue };
            let reply = match get(&cx, name, address, &path).await {
                Ok(reply) => reply,
                Err(verdict) => return verdict,
            };
            let answer = format!("GET {address}{path} answers {}", reply.status);
            match reply.status {
                // This user may lack one right and have the others.
                403 => forbidden = forbidden.or(Some((to_a_guest.status == 403, answer))),
                _ if is_a_refusal(&reply) => {
                    return (Health::Misconfigured, format!("{answer}; check the credentials"));
                }
                // Some services answer a malformed token with 400.
                400 | 429 | 500.. => {}
                _ => return (Health::Fine, format!("{answer}, and {} to a guest", to_a_guest.status)),
            }
        }
        match forbidden {
            Some((true, answer)) => {
                (Health::Misconfigured, format!("{answer}, as it does to a guest; check the credentials"))
            }
            Some((false, answer)) => (Health::Doubtful, format!("{answer}; check the credentials and their rights")),
            None if identity.is_some_and(|own| self.services[name].identities[own].credentials.is_some()) => {
                (Health::Fine, format!("{answer}, and the identity has logged in"))
            }
            None => (
                Health::Doubtful,
                format!(
                    "{answer}, but the credentials are not proved: no read that was tried refuses a guest; set `health` to a path that does"
                ),
            ),
        }
    }
}

fn is_a_refusal(reply: &Reply) -> bool {
    let location = if (300..400).contains(&reply.status) { reply.headers.get("location") } else { None };
    matches!(reply.status, 401 | 403)
        || location.is_some_and(|own| foreign::is_sign_in(own.split('?').next().unwrap_or_default()))
}
