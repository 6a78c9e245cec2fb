//! A route that has moved.

use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::{Change, EVERY_ROUTE, Exchange, Reply, is_slot, route_pattern};
use url::Url;

use super::{Diagnosis, Proposal, Scene};
use crate::Kind;
use crate::names::{Subject, is_qualified, words};
use crate::pattern;
use crate::refusal::said;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:^|[\s`'"<(：:])((?:https?://[\w.:-]+)?(?:/[\w.{}:%~-]*[\w}])+)"#));
static ENDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)deprecated|retired|removed|sunset|no longer|now (at|under)|did you mean|successor|^(not found\W+)?use |废弃|下线",
    )
});
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"/v([0-9]{1,4})\b"));

pub(super) fn diagnose(scene: &Scene, exchange: &Exchange, reply: &Reply, diagnosis: &mut Diagnosis) {
    let (Some(service), Ok(url)) = (scene.service, Url::parse(&exchange.url)) else { return };
    let (route, name) = (route_pattern(&exchange.route), scene.failure.service());
    let (method, template) = route.split_once(' ').unwrap_or_default();
    let key = skillflow_registry::route_key(&route);
    // Where the route answers others, what is missing is one thing.
    if scene.accepted.iter().any(|other| skillflow_registry::route_key(&other.route) == key) && reply.status >= 400 {
        diagnosis.kind = Kind::Bug;
        return diagnosis.evidence.push("the route answers other requests, so it has not moved".into());
    }
    let base = service.base_url.path().trim_end_matches('/');
    let values: Vec<_> =
        template.rsplit('/').zip(url.path().rsplit('/')).filter(|(segment, _)| is_slot(segment)).collect();
    let proposals = |whole: &str, confidence: f64, reason: &str| {
        let one = |route: &str, change| Proposal::new(name, route, change, confidence, reason);
        let new_base = whole
            .strip_suffix(template)
            .map(|base| Change::BasePath(if base.is_empty() { "/".into() } else { base.into() }));
        let of_route = match whole.strip_prefix(base).filter(|rest| rest.starts_with('/')) {
            Some(path) => Some(Change::Path(path.into())),
            None => new_base.clone(),
        };
        let of_all = new_base.filter(|_| scene.accepted.is_empty()).map(|change| one(EVERY_ROUTE, change));
        of_all.into_iter().chain(of_route.map(|change| one(&route, change))).collect::<Vec<_>>()
    };

    let headers = reply
        .headers
        .iter()
        .filter(|(name, _)| ["location", "link"].contains(&name.as_str()))
        .map(|(_, value)| value.clone());
    let start = template.split("/{").next().unwrap_or_default();
    let logged = scene
        .changelog
        .lines()
        .filter(|line| line.contains(start) && super::RENAMING.is_match(line))
        .map(str::to_owned);
    let said = said(&reply.body);
    // A page that is not found may name any other.
    let tells_of_a_move =
        !matches!(reply.status, 404 | 405) || super::RENAMING.is_match(&said) || ENDED.is_match(&said);
    for (text, is_a_move) in headers
        .chain(logged)
        .map(|text| (text, true))
        .chain([(reply.body.to_string().replace("</", "<"), tells_of_a_move)])
    {
        let addresses: Vec<_> = ADDRESS.captures_iter(&text).map(|found| found[1].to_owned()).collect();
        // "/a has moved to /b" also moves what is under /a.
        let under = |old: &String| {
            url.path().split_once(old.as_str()).map(|(_, rest)| rest).filter(|rest| rest.starts_with('/'))
        };
        let rest = addresses.iter().filter(|_| addresses.len() > 1).find_map(under).unwrap_or_default();
        for address in
            addresses.iter().map(|own| if own.ends_with(rest) { own.clone() } else { format!("{own}{rest}") })
        {
            let Ok(named) = url.join(&address) else { continue };
            if named.origin() != url.origin() {
                diagnosis.evidence.extend(
                    reply
                        .headers
                        .contains_key("location")
                        .then(|| "it names another host, which no fix may; change `base_url`".into()),
                );
                continue;
            }
            let mut slots = values.iter().rev().peekable();
            let path = named.path().replace("%7B", "{").replace("%7D", "}");
            let segments = path.split('/').map(|segment| {
                let slot =
                    slots.next_if(|(_, value)| *value == segment || is_slot(segment) || segment.starts_with(':'));
                slot.map_or(segment, |(slot, _)| slot)
            });
            let mut whole = segments.collect::<Vec<_>>().join("/");
            if VERSION.find(&whole).is_some_and(|version| version.end() == whole.len()) {
                whole += VERSION.find(template).map_or(template, |version| &template[version.end()..]);
            } else if !whole.starts_with(base)
                && whole.split('/').nth(1) != base.split('/').nth(1)
                && !VERSION.is_match(&whole)
            {
                whole.insert_str(0, base);
            }
            let is_new = whole != format!("{base}{template}") && path != url.path();
            // A documentation page has no word of the route.
            let is_alike = !values.is_empty()
                || template.split('/').skip(1).any(|segment| whole.contains(segment))
                || reply.status != 404;
            if is_new && is_alike {
                let quoted = if said.is_empty() { String::new() } else { format!(": {said}") };
                let found =
                    proposals(&whole, 0.9, &format!("it answers {}, and names {address}{quoted}", reply.status));
                match is_a_move && (!is_qualified(&whole) || is_qualified(url.path())) {
                    true => diagnosis.proposals.extend(found),
                    false => diagnosis.choices.extend(found.into_iter().map(|one| (whole.clone(), one))),
                }
            }
        }
    }

    if let Some(methods) = reply.headers.get("allow").filter(|_| reply.status == 405) {
        return diagnosis.evidence.push(format!("the path takes {methods}, and no adapter changes a method"));
    } else if diagnosis.proposals.is_empty()
        && !values.is_empty()
        && !said.contains('/')
        && words(&said).iter().any(|word| Subject::of_route(&route).has(word))
    {
        return diagnosis.evidence.push("it speaks of the thing and not of the route, so that has not moved".into());
    }
    let whole = format!("{base}{template}");
    let learnt = service.adapters.iter().rev().filter_map(|adapter| match &adapter.change {
        Change::BasePath(new) => Some(format!("{}{template}", new.trim_end_matches('/'))),
        Change::Path(new) => {
            let old = adapter.route.split_once(' ')?.1;
            let prefixed = new.strip_suffix(old).map(|prefix| format!("{base}{prefix}{template}"));
            prefixed.or(template
                .strip_prefix(old)
                .filter(|rest| rest.starts_with('/'))
                .map(|rest| format!("{base}{new}{rest}")))
        }
        _ => None,
    });
    let current = url
        .path()
        .split('/')
        .count()
        .checked_sub(template.split('/').count() - 1)
        .map(|count| url.path().split('/').take(count).collect::<Vec<_>>().join("/") + template);
    let next = |path: &str| {
        VERSION
            .replace(path, |found: &regex::Captures| format!("/v{}", found[1].parse::<u32>().unwrap_or_default() + 1))
            .into_owned()
    };
    let usual = match current.filter(|path| VERSION.is_match(path)) {
        Some(path) => vec![next(&path)],
        None => ["/v2", "/api", "/v1"].map(|prefix| format!("{base}{prefix}{template}")).into(),
    };
    for guess in learnt
        .take(1)
        .chain(usual)
        .filter(|guess| *guess != whole && diagnosis.proposals.is_empty() && diagnosis.choices.is_empty())
        .collect::<Vec<_>>()
    {
        if scene.history.of(name, &format!("{method} {}", guess.strip_prefix(base).unwrap_or(&guess))).is_none() {
            let reason = format!("{route} answers {}, and {guess} does what it did", reply.status);
            diagnosis.proposals.extend(proposals(&guess, 0.75, &reason).into_iter().take(1).map(Proposal::guessed));
        }
    }
}
