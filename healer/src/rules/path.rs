//! Finds the new path of a route that has moved.

use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::{Adapter, Change, EVERY_ROUTE, Exchange, Reply, is_slot, route_key, route_pattern};
use url::Url;

use super::{Diagnosis, Proposal, Scene};
use crate::changelog::RENAMING;
use crate::names::{Subject, is_qualified, words};
use crate::refusal::said;
use crate::{Kind, pattern};

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:^|[\s`'"<(：:])((?:https?://[\w.:-]+)?(?:/[\w.{}:%~-]*[\w}])+)"#));
static ENDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)deprecated|retired|removed|sunset|no longer|now (at|under)|did you mean|successor|^(not found\W+)?use |废弃|下线",
    )
});
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"/v([0-9]{1,4})\b"));

/// The path that was refused. A "whole" path below is a template that starts with the base path, such as `/api/orders/{id}`.
struct OldPath<'p> {
    url: Url,
    /// The path of the service's `base_url`, such as `/api`.
    base: &'p str,
    /// The route's path, such as `/orders/{id}`.
    template: &'p str,
}

/// A refusal that may mean that its route has moved.
struct RefusedRoute<'r> {
    scene: &'r Scene<'r>,
    /// The method and the template.
    route: &'r str,
    old: OldPath<'r>,
    reply: &'r Reply,
    /// The words of the response's body.
    said: String,
}

pub(super) fn diagnose(scene: &Scene, exchange: &Exchange, reply: &Reply, diagnosis: &mut Diagnosis) {
    let (Some(service), Ok(url)) = (scene.service, Url::parse(&exchange.url)) else { return };
    let route = &route_pattern(&exchange.route);
    // If the route accepts other requests, then the thing is missing, and not the route.
    if scene.accepted.iter().any(|other| route_key(&other.route) == route_key(route)) && reply.status >= 400 {
        diagnosis.kind = Kind::Bug;
        return diagnosis.evidence.push("the route answers other requests, so it has not moved".into());
    }
    let (base, template) = (service.base_url.path().trim_end_matches('/'), route.split_once(' ').unwrap_or_default().1);
    let refused = RefusedRoute { scene, route, old: OldPath { url, base, template }, reply, said: said(&reply.body) };
    for (text, tells_of_a_move) in refused.texts() {
        for address in refused.old.addresses_in(&text) {
            refused.consider(&address, tells_of_a_move, diagnosis);
        }
    }

    if reply.status == 405
        && let Some(methods) = reply.headers.get("allow")
    {
        diagnosis.evidence.push(format!("the path takes {methods}, and no adapter changes a method"));
    } else if diagnosis.proposals.is_empty() && refused.is_about_the_thing() {
        diagnosis.evidence.push("it speaks of the thing and not of the route, so that has not moved".into());
    } else if diagnosis.has_no_fix() {
        diagnosis.proposals = refused.guesses(&service.adapters);
    }
}

impl RefusedRoute<'_> {
    /// The texts that may name the new path, each with whether it says that something has moved.
    fn texts(&self) -> Vec<(String, bool)> {
        let headers = self.reply.headers.iter().filter(|(name, _)| ["location", "link"].contains(&name.as_str()));
        let start = self.old.template.split("/{").next().unwrap_or_default();
        let logged = self.scene.changelog.lines().filter(|line| line.contains(start) && RENAMING.is_match(line));
        let announced = headers.map(|(_, value)| value.as_str()).chain(logged).map(|text| (text.to_owned(), true));
        // A "not found" page may link to any other page, so its words must say that the route has moved.
        let tells_of_a_move =
            !matches!(self.reply.status, 404 | 405) || RENAMING.is_match(&self.said) || ENDED.is_match(&self.said);
        announced.chain([(self.reply.body.to_string().replace("</", "<"), tells_of_a_move)]).collect()
    }

    /// Adds a fix or a choice if this address could be the route's new path.
    fn consider(&self, address: &str, tells_of_a_move: bool, diagnosis: &mut Diagnosis) {
        let (old, status) = (&self.old, self.reply.status);
        let Ok(named) = old.url.join(address) else { return };
        if named.origin() != old.url.origin() {
            if self.reply.headers.contains_key("location") {
                diagnosis.evidence.push("it names another host, which no fix may; change `base_url`".into());
            }
            return;
        }
        let path = named.path().replace("%7B", "{").replace("%7D", "}");
        let whole = old.whole_path_of(&path);
        let is_new = whole != old.whole() && path != old.url.path();
        // A link to the documentation shares no segment with the route.
        let is_alike = !old.slots().is_empty()
            || old.template.split('/').skip(1).any(|segment| whole.contains(segment))
            || status != 404;
        if !is_new || !is_alike {
            return;
        }
        let quoted = if self.said.is_empty() { String::new() } else { format!(": {}", self.said) };
        let found = self.proposals(&whole, 0.9, &format!("it answers {status}, and names {address}{quoted}"));
        if tells_of_a_move && (!is_qualified(&whole) || is_qualified(old.url.path())) {
            diagnosis.proposals.extend(found);
        } else {
            diagnosis.choices.extend(found.into_iter().map(|proposal| (whole.clone(), proposal)));
        }
    }

    /// Whether the refusal says something like "no such order".
    fn is_about_the_thing(&self) -> bool {
        !self.old.slots().is_empty()
            && !self.said.contains('/')
            && words(&self.said).iter().any(|word| Subject::of_route(self.route).has(word))
    }

    /// Fixes for paths that nothing has announced. A path that passing runs used belongs to another route.
    fn guesses(&self, adapters: &[Adapter]) -> Vec<Proposal> {
        let method = self.route.split_once(' ').unwrap_or_default().0;
        let is_unused = |guess: &String| {
            let route = format!("{method} {}", guess.strip_prefix(self.old.base).unwrap_or(guess));
            *guess != self.old.whole() && self.scene.history.of(self.scene.failure.service(), &route).is_none()
        };
        let by_analogy = adapters.iter().rev().find_map(|adapter| self.old.moved_like(adapter));
        let proposal = |guess: String| {
            let reason = format!("{} answers {}, and {guess} does what it did", self.route, self.reply.status);
            self.proposals(&guess, 0.75, &reason).into_iter().next().map(Proposal::guessed)
        };
        by_analogy.into_iter().chain(self.old.usual_moves()).filter(is_unused).filter_map(proposal).collect()
    }

    /// The adapters that lead to this whole path. If the service has accepted nothing, the first moves every route.
    fn proposals(&self, whole: &str, confidence: f64, reason: &str) -> Vec<Proposal> {
        let service = self.scene.failure.service();
        let new_base = whole
            .strip_suffix(self.old.template)
            .map(|base| Change::BasePath(if base.is_empty() { "/".into() } else { base.into() }));
        let of_this_route = match whole.strip_prefix(self.old.base) {
            Some(path) if path.starts_with('/') => Some(Change::Path(path.into())),
            _ => new_base.clone(),
        };
        let of_every_route = if self.scene.accepted.is_empty() { new_base } else { None };
        [(EVERY_ROUTE, of_every_route), (self.route, of_this_route)]
            .into_iter()
            .filter_map(|(route, change)| Some(Proposal::new(service, route, change?, confidence, reason)))
            .collect()
    }
}

impl OldPath<'_> {
    fn whole(&self) -> String {
        format!("{}{}", self.base, self.template)
    }

    /// Each slot of the template with the value that was sent in it, the last slot first.
    fn slots(&self) -> Vec<(&str, &str)> {
        self.template.rsplit('/').zip(self.url.path().rsplit('/')).filter(|(segment, _)| is_slot(segment)).collect()
    }

    /// The addresses that a text names. "/a has moved to /b" also moves `/a/7` to `/b/7`.
    fn addresses_in(&self, text: &str) -> Vec<String> {
        let addresses: Vec<_> = ADDRESS.captures_iter(text).map(|found| found[1].to_owned()).collect();
        let below = |old: &String| {
            self.url.path().split_once(old.as_str()).map(|(_, rest)| rest).filter(|rest| rest.starts_with('/'))
        };
        let rest = if addresses.len() > 1 { addresses.iter().find_map(below).unwrap_or_default() } else { "" };
        addresses.into_iter().map(|address| if address.ends_with(rest) { address } else { address + rest }).collect()
    }

    /// Turns a path that the service named into a whole template, by putting back the slots and any part that it left out.
    fn whole_path_of(&self, path: &str) -> String {
        let mut slots = self.slots().into_iter().rev().peekable();
        let segments = path.split('/').map(|segment| {
            let slot = slots.next_if(|(_, value)| *value == segment || is_slot(segment) || segment.starts_with(':'));
            slot.map_or(segment, |(slot, _)| slot)
        });
        let mut whole = segments.collect::<Vec<_>>().join("/");
        if VERSION.find(&whole).is_some_and(|version| version.end() == whole.len()) {
            whole += VERSION.find(self.template).map_or(self.template, |version| &self.template[version.end()..]);
        } else if !whole.starts_with(self.base)
            && whole.split('/').nth(1) != self.base.split('/').nth(1)
            && !VERSION.is_match(&whole)
        {
            whole.insert_str(0, self.base);
        }
        whole
    }

    /// The whole path that this route would have if it had moved in the same way as the adapter's route.
    fn moved_like(&self, adapter: &Adapter) -> Option<String> {
        let Self { base, template, .. } = self;
        match &adapter.change {
            Change::BasePath(new) => Some(format!("{}{template}", new.trim_end_matches('/'))),
            Change::Path(new) => {
                let old = adapter.route.split_once(' ')?.1;
                let prefixed = new.strip_suffix(old).map(|prefix| format!("{base}{prefix}{template}"));
                let below = template.strip_prefix(old).filter(|rest| rest.starts_with('/'));
                prefixed.or(below.map(|rest| format!("{base}{new}{rest}")))
            }
            _ => None,
        }
    }

    /// The path with the next version number, or with the usual prefixes if it has no version.
    fn usual_moves(&self) -> Vec<String> {
        let (sent, template) = (self.url.path(), self.template);
        // An adapter may have changed the base path already, so this starts from the path that was sent.
        let base_segments = sent.split('/').count().checked_sub(template.split('/').count() - 1);
        let current = base_segments.map(|count| sent.split('/').take(count).collect::<Vec<_>>().join("/") + template);
        let next = |found: &regex::Captures| format!("/v{}", found[1].parse::<u32>().unwrap_or_default() + 1);
        match current {
            Some(path) if VERSION.is_match(&path) => vec![VERSION.replace(&path, next).into_owned()],
            _ => ["/v2", "/api", "/v1"].map(|prefix| format!("{}{prefix}{template}", self.base)).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order_under(base: &'static str) -> OldPath<'static> {
        OldPath { url: format!("http://shop.test{base}/orders/7").parse().unwrap(), base, template: "/orders/{id}" }
    }

    #[test]
    fn a_named_path_gets_back_its_slots_and_its_base() {
        let old = order_under("/api");
        for named in ["/api/purchases/7", "/purchases/:id", "/purchases/{number}"] {
            assert_eq!(old.whole_path_of(named), "/api/purchases/{id}", "{named}");
        }
        assert_eq!(old.whole_path_of("/api/v2"), "/api/v2/orders/{id}");
    }

    #[test]
    fn a_move_of_a_list_also_moves_its_items() {
        assert_eq!(order_under("").addresses_in("/orders has moved to /purchases"), ["/orders/7", "/purchases/7"]);
    }

    #[test]
    fn the_next_version_is_guessed_before_any_prefix() {
        assert_eq!(order_under("/api/v3").usual_moves(), ["/api/v4/orders/{id}"]);
        assert_eq!(order_under("").usual_moves()[0], "/v2/orders/{id}");
    }
}
