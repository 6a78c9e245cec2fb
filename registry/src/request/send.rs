//! Sends a request: with its credentials, through its redirects, again after a lost connection, and for each of its pages.

use std::time::Duration;

use http::header::AUTHORIZATION;
use serde::de::DeserializeOwned;

use super::RequestBuilder;
use crate::adapter::Adapting;
use crate::credentials::{Lease, is_a_sign_in_form, says_expired};
use crate::paging::{Collector, Turn};
use crate::redirect::{self, MAX_REDIRECTS};
use crate::{Effect, Error, ErrorKind, Grant, Request, Response, Result, TransportError, foreign};

const READ_BACKOFF: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

const SWITCHING_PROTOCOLS: u16 = 101;

/// How often one request is sent with new credentials. When cases share them, a second set may expire before its turn.
const RENEWALS: usize = 2;

/// A request as it was first sent, and its answer.
struct Sent<'a> {
    request: Request,
    response: Response,
    adapting: Adapting<'a>,
    lease: Option<Lease>,
    /// Whether the answer only says that the credentials had expired.
    was_expired: bool,
}

impl<'a> RequestBuilder<'a> {
    /// Sends the request and reads the response as JSON.
    pub async fn fetch<T: DeserializeOwned>(self) -> Result<T> {
        self.send().await?.json()
    }

    /// Sends the request. A status outside 2xx is an error, which a plan can expect or retry on.
    pub async fn send(self) -> Result<Response> {
        let (mut request, mut response) = self.send_once(None).await?;
        let (Some(paging), false) = (&self.cx.terms.all_pages, self.lookup) else { return Ok(response) };
        let mut pages = Collector::new(paging);
        loop {
            let unfollowed = |cause| Error::msg(format!("cannot get all the pages of {}: {cause}", label(&request)));
            match pages.add(&request, &response).map_err(unfollowed)? {
                Some(turn) => (request, response) = self.send_once(Some(&turn)).await?,
                None => return Ok(pages.joined(response)),
            }
        }
    }

    /// Gives the successful response, with the request that got it after any redirects.
    async fn send_once(&self, turn: Option<&Turn>) -> Result<(Request, Response)> {
        let mut write = self.cx.effect == Effect::Write && !self.lookup;
        let Sent { mut request, mut response, adapting, lease, was_expired } =
            self.send_authorised(turn, write).await?;
        let may_lead_to_sign_in = write || self.lookup;
        // A login follows its redirect as a browser does, to see whether that leads back to the form.
        let is_followed = self.follow_redirects || self.cx.session.logging_in.is_some();
        for hop in 0..=MAX_REDIRECTS {
            if hop > 0 {
                response = self.deliver(&request, write, &adapting, lease.as_ref().map(|own| &*own.grant)).await?;
            }
            let may_follow = (!write || is_followed) && (self.lookup || !self.cx.terms.expects_redirect);
            let next = if may_follow { redirect::follow(&request, &response, write) } else { None };
            match next {
                // The sign-in page would answer 200 in place of what the skill asked for.
                Some(next) if !may_lead_to_sign_in && self.is_diverted_to(&next) => {
                    return Err(Error::msg(format!(
                        r#"{} was redirected to the sign-in page {}; log in first, or expect that with "expect_error": {{"status": {}}}"#,
                        label(&request),
                        next.url.path(),
                        response.status
                    )));
                }
                Some(next) => {
                    write &= next.method == request.method;
                    request = next;
                }
                None if response.is_success() || response.status == SWITCHING_PROTOCOLS => {
                    return Ok((request, response));
                }
                None => return Err(self.refusal(&request, &response, was_expired)?),
            }
        }
        Err(Error::msg(format!("{} was redirected more than {MAX_REDIRECTS} times", label(&request))))
    }

    /// Whether `next` is a sign-in page that the skill did not ask for.
    fn is_diverted_to(&self, next: &Request) -> bool {
        foreign::is_sign_in(next.url.path())
            && !foreign::is_about_signing_in(self.link.as_ref().map_or(&self.path, |url| url.path()))
    }

    fn refusal(&self, request: &Request, response: &Response, was_expired: bool) -> Result<Error> {
        let (service, status) = (self.cx.service()?, response.status);
        // Another origin got no credentials, so its refusal says nothing of the service.
        let lookup = self.lookup || was_expired || request.url.origin() != service.base_url.origin();
        let withheld = service.credentials.iter().find(|name| !request.headers.contains_key(*name));
        let why = match withheld.zip(self.cx.identity_name()) {
            _ if was_expired => {
                "; its credentials had expired or were revoked early, and the next request gets new ones".into()
            }
            Some((header, identity)) if matches!(status, 401 | 403) => format!(
                "; `{identity}` does not send the service's `{header}`, so if it needs that, add it to the identity's `headers`"
            ),
            _ if matches!(status, 301..=303) && !self.cx.terms.expects_redirect && !lookup => {
                format!(
                    r#"; if this redirect is its usual answer, give the step "expect_error": {{"status": {status}}}"#
                )
            }
            _ => String::new(),
        };
        let kind = ErrorKind::Refused { status, body: response.text(), lookup };
        let status = response.status_name.map_or_else(|| status.to_string(), str::to_owned);
        Ok(Error::new(kind, format!("{} was refused with status {status}{why}", label(request))))
    }

    /// Sends the request with the identity's credentials, and again with new ones if the service says that they have expired.
    async fn send_authorised(&self, turn: Option<&Turn>, write: bool) -> Result<Sent<'a>> {
        let has_its_own = self.headers.contains_key(AUTHORIZATION) || self.mistake.is_some();
        let mut renewals = 0;
        loop {
            let lease = if has_its_own { None } else { self.cx.lease().await? };
            let grant = lease.as_ref().map(|own| &*own.grant);
            let (request, adapting) = self.build(turn, grant)?;
            let response = self.deliver(&request, write, &adapting, grant).await?;
            let is_diverted = || match redirect::follow(&request, &response, write) {
                Some(next) => self.is_diverted_to(&next),
                None => is_a_sign_in_form(&response) && !foreign::is_about_signing_in(request.url.path()),
            };
            let kept = lease.as_ref().filter(|own| !own.is_fresh && renewals < RENEWALS);
            // Some services answer an ended session with the same 403 as a missing right. Only a new login tells them apart.
            let may_be_expired = |grant: &Grant| {
                response.status == 403
                    && self.cx.terms.expects_any_403
                    && grant.resends_writes
                    && !self.lookup
                    && renewals == 0
            };
            let is_refused_as_expired = |grant: &Grant| says_expired(&response) || may_be_expired(grant);
            let Some(Lease { grant, .. }) = kept.filter(|own| is_refused_as_expired(&own.grant) || is_diverted())
            else {
                return Ok(Sent { request, response, adapting, lease, was_expired: false });
            };
            self.cx.discard(grant).await;
            // A write that is redirected may have been carried out first, as a change of password is.
            if write && !self.cx.idempotent && !(grant.resends_writes && is_refused_as_expired(grant)) {
                return Ok(Sent { request, response, adapting, lease, was_expired: true });
            }
            renewals += 1;
        }
    }

    async fn deliver(
        &self,
        request: &Request,
        write: bool,
        adapting: &Adapting<'_>,
        grant: Option<&Grant>,
    ) -> Result<Response> {
        let mut adapting = adapting.clone();
        let renamed = adapting.headers(request);
        let request = renamed.as_ref().unwrap_or(request);
        let at_risk = write && !self.cx.idempotent;
        if at_risk && self.cx.lost_before(request) {
            let message = format!("{} got no answer before, so it is not sent again", label(request));
            return Err(Error::new(ErrorKind::UnknownOutcome, message));
        }
        let mut pauses = if write { [].iter() } else { READ_BACKOFF.iter() };
        loop {
            let error = match self.cx.exchange(request, write, self.lookup, adapting.clone(), grant, self.carrier).await
            {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let kind = match error {
                TransportError::Unreadable { .. } | TransportError::Unfit(_) => ErrorKind::Other,
                TransportError::NoAnswer(_) if at_risk => ErrorKind::UnknownOutcome,
                _ => ErrorKind::Unreachable,
            };
            match pauses.next() {
                Some(pause) if matches!(error, TransportError::NotSent(_) | TransportError::NoAnswer(_)) => {
                    tokio::time::sleep(*pause).await
                }
                _ => return Err(Error::new(kind, format!("{} {}: {error}", request.method, request.url))),
            }
        }
    }
}

fn label(request: &Request) -> String {
    format!("{} {}", request.method, request.url.path())
}
