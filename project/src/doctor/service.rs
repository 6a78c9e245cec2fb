//! Whether a service answers, and is at the right address.

use std::sync::Arc;

use skillflow_registry::{Context, ErrorKind, Reply, Session};

use super::{Health, PATIENCE, Verdict};
use crate::safe_reads::{SafeRead, safe_reads};
use crate::settings::ServiceSettings;
use crate::{Project, init, services};

/// How many of a service's reads are tried before its address is taken to be wrong.
const READS_TRIED: usize = 3;

impl Project {
    pub(super) async fn probe(&self, name: &str, settings: &ServiceSettings, identity: Option<&String>) -> Verdict {
        if let Some(lack) = identity.and_then(|identity| services::unset(&self.config, name, identity)) {
            return (Health::Misconfigured, lack);
        }
        if settings.base_url.contains(init::UNKNOWN_HOST) {
            return (Health::Misconfigured, format!("set `services.{name}.base_url` to the service's address"));
        }
        let session = Session::new(
            Arc::clone(&self.transport),
            Arc::new(self.services.clone()),
            self.validator().variables.resolved(),
        );
        let mut cx = services::reading(&session, name, identity.cloned());
        if settings.grpc && settings.health.is_none() {
            return probe_grpc(cx, name, &settings.base_url).await;
        }
        let is_guest =
            identity.map_or(!settings.identities.is_empty(), |identity| settings.identities[identity].is_guest());
        // A redirect to the sign-in page is an answer too.
        cx.terms.expects_redirect = settings.health.is_none() || is_guest;
        let (path, address) = (settings.health.as_deref().unwrap_or_default(), &settings.base_url);
        let reply = match get(&cx, name, address, path).await {
            Ok(reply) => reply,
            Err(verdict) => return verdict,
        };
        let answer = format!("GET {address}{path} answers {}", reply.status);
        let is_documented =
            || self.reads(name).iter().any(|read| read.path == path && !read.skill.spec().output().fields().is_empty());
        let verdict = match (reply.status, &settings.health) {
            (500.., _) => (Health::Unreachable, format!("{answer}; see the service's log")),
            (_, None) => self
                .wrong_address(&cx, name, address, &reply)
                .await
                .unwrap_or((Health::Fine, format!("{address} answers"))),
            (200..300, _) if reply.is_a_web_page() && is_documented() => {
                (Health::Misconfigured, format!("{answer} with a web page; check `base_url` and the credentials"))
            }
            (200..300, _) => (Health::Fine, answer),
            (300..=399 | 401 | 403, _) if is_guest => (Health::Fine, format!("{answer} to a guest")),
            (401 | 403, _) => (Health::Misconfigured, format!("{answer}; check the credentials")),
            _ => (Health::Misconfigured, format!("{answer}; check `base_url` and `health`")),
        };
        match verdict {
            (Health::Fine, answer) if !is_guest => self.prove(&session, name, settings, identity, answer).await,
            other => other,
        }
    }

    /// Many APIs have nothing at their base address, so only the reads that the skills name can show that it is wrong.
    async fn wrong_address(&self, cx: &Context, name: &str, address: &str, at_base: &Reply) -> Option<Verdict> {
        let fix = format!("correct `services.{name}.base_url`, or if it is right, set `health` to a path that answers");
        let (reads, mut first) = (self.reads(name), None);
        if reads.is_empty() {
            return at_base
                .is_for_no_route()
                .then(|| (Health::Doubtful, format!("{address} answers with a general error page; {fix}")));
        }
        for read in reads.iter().take(READS_TRIED) {
            let (path, spec, filled) = (&read.path, read.skill.spec(), read.filled());
            let reply = get(cx, name, address, &filled).await.ok()?;
            // With a made-up id in the path, the API's own 404 is a fair answer.
            let is_missing = reply.is_for_no_route() || reply.status == 404 && filled == *path;
            let is_a_page = reply.status == 200 && reply.is_a_web_page() && !spec.output().fields().is_empty();
            let answer = if is_a_page { "with a web page".into() } else { reply.status.to_string() };
            (is_missing || is_a_page)
                .then(|| first.get_or_insert(format!("GET {address}{filled} answers {answer}")))?;
        }
        Some((Health::Misconfigured, format!("{}; {fix}", first?)))
    }

    pub(super) fn reads(&self, service: &str) -> Vec<SafeRead<'_>> {
        let skills = self.validator().catalogue.skills().iter().map(|skill| &**skill);
        safe_reads(skills.filter(|skill| skill.spec().service.as_deref() == Some(service)))
    }
}

/// Any gRPC status shows that the server is there, even one that says that it has no reflection.
async fn probe_grpc(mut cx: Context, service: &str, address: &str) -> Verdict {
    cx.terms.timeout = PATIENCE;
    #[cfg(feature = "grpc")]
    drop(skillflow_connectors::protocols::grpc::Descriptors::reflect(&cx).await);
    let last = cx.exchanges().pop().unwrap_or_default();
    match last.response.as_ref().and_then(|reply| reply.status_name.as_deref()) {
        Some("UNAUTHENTICATED") => {
            (Health::Doubtful, format!("{address} answers UNAUTHENTICATED; check the credentials"))
        }
        Some(status) if status != "DEADLINE_EXCEEDED" => (Health::Fine, format!("{address} answers gRPC")),
        _ => {
            let cause = last.error.as_deref().unwrap_or("no answer came in time");
            (Health::Unreachable, format!("{address}: {cause}; start it, or correct `services.{service}.base_url`"))
        }
    }
}

pub(super) async fn get(cx: &Context, service: &str, address: &str, path: &str) -> Result<Reply, Verdict> {
    let reach = format!("start it, or correct `services.{service}.base_url`");
    let Ok(sent) = tokio::time::timeout(PATIENCE, cx.get(path).send()).await else {
        return Err((Health::Unreachable, format!("{address} did not answer within {PATIENCE:?}; {reach}")));
    };
    match sent.as_ref().map_err(|error| (error.kind(), error.to_string())) {
        Ok(_) | Err((ErrorKind::Refused { .. }, _)) => {
            cx.exchanges().last().and_then(|last| last.response.clone()).ok_or((Health::Unreachable, reach))
        }
        Err((ErrorKind::Unreachable, cause)) if cause.contains("; ") => Err((Health::Unreachable, cause)),
        Err((ErrorKind::Unreachable, cause)) => Err((Health::Unreachable, format!("{cause}; {reach}"))),
        Err((_, cause)) => Err((Health::Misconfigured, cause)),
    }
}
