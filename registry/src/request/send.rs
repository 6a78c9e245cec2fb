//! Sends a request: with its token, through its redirects, again after a lost connection, and for each of its pages.

use std::time::Duration;

use http::header::AUTHORIZATION;
use serde::de::DeserializeOwned;

use super::RequestBuilder;
use crate::adapter::Adapting;
use crate::paging::{Collector, Turn};
use crate::redirect::{self, MAX_REDIRECTS};
use crate::{Effect, Error, ErrorKind, Request, Response, Result, TransportError, foreign};

const READ_BACKOFF: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

impl RequestBuilder<'_> {
    /// Sends the request and reads the response as JSON.
    pub async fn fetch<T: DeserializeOwned>(self) -> Result<T> {
        self.send().await?.json()
    }

    /// Sends the request. A status outside 2xx is an error, which a plan can expect or retry on.
    pub async fn send(self) -> Result<Response> {
        let (mut request, mut response) = self.send_once(None).await?;
        let Some(paging) = self.cx.terms.all_pages.as_ref().filter(|_| !self.lookup) else { return Ok(response) };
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
        let (mut request, adapting) = self.build(turn)?;
        let mut write = self.cx.effect == Effect::Write && !self.lookup;
        let may_lead_to_sign_in = write || self.lookup;
        for hop in 0..=MAX_REDIRECTS {
            let (response, stale_token) = match hop {
                0 => self.deliver_authorised(&mut request, write, &adapting).await?,
                _ => (self.deliver(&request, write, &adapting).await?, false),
            };
            let may_follow = (!write || self.follow_redirects) && (self.lookup || !self.cx.terms.expects_redirect);
            match redirect::follow(&request, &response, write).filter(|_| may_follow) {
                // The sign-in page would answer 200 in place of what the skill asked for.
                Some(next)
                    if !may_lead_to_sign_in
                        && foreign::is_sign_in(next.url.path())
                        && !foreign::is_about_signing_in(&self.path) =>
                {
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
                None if response.is_success() => return Ok((request, response)),
                None => return Err(self.refusal(&request, &response, stale_token)?),
            }
        }
        Err(Error::msg(format!("{} was redirected more than {MAX_REDIRECTS} times", label(&request))))
    }

    fn refusal(&self, request: &Request, response: &Response, stale_token: bool) -> Result<Error> {
        let (service, status) = (self.cx.service()?, response.status);
        // Another origin got no credentials, so its refusal says nothing of the service.
        let lookup = self.lookup || stale_token || request.url.origin() != service.base_url.origin();
        let withheld = service.credentials.iter().find(|name| !request.headers.contains_key(*name));
        let why = match withheld.zip(self.cx.identity_name()) {
            _ if stale_token => "; its token was revoked early, and the next request gets a new one".into(),
            Some((header, identity)) if matches!(status, 401 | 403) => format!(
                "; `{identity}` does not send the service's `{header}`, so if it needs that, add it to the identity's `headers`"
            ),
            _ => String::new(),
        };
        let kind = ErrorKind::Refused { status, body: response.text(), lookup };
        Ok(Error::new(kind, format!("{} was refused with status {status}{why}", label(request))))
    }

    /// Sends the request with the identity's OAuth token, if it has one. Also says whether the answer only refuses a
    /// token that was kept too long.
    async fn deliver_authorised(
        &self,
        request: &mut Request,
        write: bool,
        adapting: &Adapting<'_>,
    ) -> Result<(Response, bool)> {
        let oauth = self.cx.identity()?.and_then(|identity| identity.oauth.as_ref());
        let Some(oauth) = oauth.filter(|_| !self.headers.contains_key(AUTHORIZATION)) else {
            return Ok((self.deliver(request, write, adapting).await?, false));
        };
        let mut may_repeat = !write || self.cx.idempotent;
        loop {
            let token = oauth.token(self.cx).await?;
            request.headers.insert(AUTHORIZATION, token.header.clone());
            let response = self.deliver(request, write, adapting).await?;
            let is_stale = response.status == 401 && !token.fresh;
            if is_stale {
                oauth.discard(&token).await;
            }
            if !(is_stale && std::mem::take(&mut may_repeat)) {
                return Ok((response, is_stale));
            }
        }
    }

    async fn deliver(&self, request: &Request, write: bool, adapting: &Adapting<'_>) -> Result<Response> {
        let mut adapting = adapting.clone();
        let renamed = adapting.headers(request);
        let request = renamed.as_ref().unwrap_or(request);
        let at_risk = write && !self.cx.idempotent;
        if at_risk && self.cx.lost_before(request) {
            let message = format!("{} got no answer before, so it is not sent again", label(request));
            return Err(Error::new(ErrorKind::UnknownOutcome, message));
        }
        let mut pauses = READ_BACKOFF.iter().filter(|_| !write);
        loop {
            let error = match self.cx.exchange(request, write, self.lookup, adapting.clone()).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let kind = match error {
                TransportError::Unreadable { .. } => ErrorKind::Other,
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
