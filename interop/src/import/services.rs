//! Decides to which service each request goes, and adds the services that the project lacks.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::json;
use skillflow_project::Project;
use skillflow_project::init::{UNKNOWN_HOST, service_name};
use url::Url;

use super::routes::Routes;
use super::settings::{Settings, literal};
use crate::address::{known_base, segments_of};
use crate::draft::Draft;
use crate::names::{Namer, identifier};
use crate::term::{Kind, Term};

/// How many segments at the start of a request's own path may turn out to belong to the service's `base_url`.
const MOST_EXTRA_BASE_SEGMENTS: usize = 3;

/// Where a request goes.
#[derive(Clone)]
pub(super) struct Target {
    pub service: String,
    /// The segments of the service's base path that the request's own path starts with.
    pub skipped: usize,
    /// The segments of the request's base that come after the service's.
    pub leading: Vec<Term>,
}

impl Target {
    fn whole(service: &str) -> Self {
        Self { service: service.to_owned(), skipped: 0, leading: Vec::new() }
    }

    /// For a request whose base has the path `base`, of which and of its own path the service has `length` segments.
    fn after(service: &str, base: &[Term], length: usize) -> Self {
        Self {
            service: service.to_owned(),
            skipped: length.saturating_sub(base.len()),
            leading: base.get(length..).unwrap_or_default().to_vec(),
        }
    }

    /// The path under the service's `base_url`.
    pub fn path(&self, own: &[Term]) -> Vec<Term> {
        [&self.leading[..], own.get(self.skipped..).unwrap_or_default()].concat()
    }
}

pub(super) struct Services<'p> {
    project: &'p Project,
    routes: &'p Routes,
    chosen: Option<&'p Url>,
    namer: Namer,
    added: HashMap<String, String>,
    pub notes: Vec<String>,
}

/// The address under `--base-url`. If that is only a host, the base path stays.
pub(super) fn moved(base: Option<&Url>, chosen: &Url) -> Url {
    let mut address = chosen.clone();
    if let Some(base) = base
        && chosen.path() == "/"
    {
        address.set_path(base.path());
    }
    address
}

/// The address as `base_url` has it, with no credentials.
pub(super) fn written(address: Option<&Url>) -> String {
    let text = address.map_or(format!("https://{UNKNOWN_HOST}"), |url| url.origin().ascii_serialization() + url.path());
    literal(text.trim_end_matches('/'))
}

impl<'p> Services<'p> {
    pub fn new(project: &'p Project, routes: &'p Routes, chosen: Option<&'p Url>) -> Self {
        let namer = Namer::with(project.services().keys().cloned());
        Self { project, routes, chosen, namer, added: HashMap::new(), notes: Vec::new() }
    }

    /// The target of each step of the draft.
    pub fn targets(&mut self, draft: &Draft, settings: &mut Settings) -> Vec<Target> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (at, step) in draft
            .steps
            .iter()
            .enumerate()
            .filter(|(_, own)| own.document.is_none() && own.request.base.steps().is_empty())
        {
            groups.entry(&step.request.base).or_default().push(at);
        }
        groups.sort_by(|_, left, _, right| right.len().cmp(&left.len()));
        let main_origin = groups.first().and_then(|(base, _)| known_base(base, 0)).map(|url| url.origin());
        let mut targets = HashMap::new();
        for (rank, (base, steps)) in groups.iter().enumerate() {
            let url = known_base(base, 0);
            let is_main = rank == 0 || url.as_ref().map(Url::origin) == main_origin && url.is_some();
            let chosen = if is_main || url.is_none() { self.chosen } else { None };
            let address = chosen.map(|chosen| moved(url.as_ref(), chosen)).or(url.clone());
            let by_operations = self.by_operations(draft, steps, url.as_ref(), chosen, rank == 0);
            for &at in steps {
                let path = &draft.steps[at].request.path;
                // A recorded path has the base path in it already.
                let own_base = chosen
                    .map(segments_of)
                    .filter(|own| url.as_ref().is_some_and(|url| url.path() == "/") && path.starts_with(own));
                let skipped = own_base.map_or(0, |own| own.len());
                let target = match address.as_ref().and_then(|own| self.by_address(own, &path[skipped..])) {
                    Some(target) => Target { skipped: target.skipped + skipped, ..target },
                    None => by_operations
                        .clone()
                        .filter(|(_, start)| path.starts_with(start))
                        .map(|(target, _)| target)
                        .unwrap_or_else(|| {
                            let name =
                                self.added_service(draft, base, address.as_ref(), is_main, chosen.is_some(), settings);
                            Target { skipped, ..Target::whole(&name) }
                        }),
                };
                targets.insert(at, target);
            }
        }
        // A link goes to the service of the step before it.
        let mut last = groups.first().map_or(String::new(), |(_, steps)| targets[&steps[0]].service.clone());
        let target = |(at, step): (usize, &crate::draft::Step)| {
            let of_document = step.document.map(|document| Target::whole(&draft.documents[document].service));
            let target = targets.remove(&at).or(of_document).unwrap_or(Target::whole(&last));
            last.clone_from(&target.service);
            target
        };
        draft.steps.iter().enumerate().map(target).collect()
    }

    /// The project's service under whose `base_url` the request is.
    fn by_address(&self, address: &Url, path: &[Term]) -> Option<Target> {
        let base = segments_of(address);
        let whole = Vec::from_iter(base.iter().chain(path).map(|own| own.in_environment(0)));
        let services = self.project.services().iter().filter(|(_, own)| own.base_url.origin() == address.origin());
        let fitting = services
            .map(|(name, own)| (segments_of(&own.base_url), name))
            .filter(|(start, _)| whole.starts_with(start));
        let (start, name) = fitting.max_by_key(|(start, name)| (start.len(), std::cmp::Reverse(*name)))?;
        Some(Target::after(name, &base, start.len()))
    }

    /// The project's service that has operations for at least half of the requests, and how their paths start.
    fn by_operations(
        &self,
        draft: &Draft,
        steps: &[usize],
        url: Option<&Url>,
        chosen: Option<&Url>,
        is_main: bool,
    ) -> Option<(Target, Vec<Term>)> {
        let (base, services) = (url.map(segments_of).unwrap_or_default(), self.project.services());
        let mut names = Vec::from_iter(
            services.keys().filter(|name| chosen.is_none_or(|own| own.origin() == services[*name].base_url.origin())),
        );
        names.sort();
        let candidates = names.iter().flat_map(|name| {
            (0..=base.len() + MOST_EXTRA_BASE_SEGMENTS).map(|length| Target::after(name, &base, length))
        });
        let scored = candidates.map(|target| {
            let requests =
                steps.iter().map(|at| &draft.steps[*at].request).filter(|own| own.path.len() > target.skipped);
            let matched = Vec::from_iter(
                requests
                    .filter(|own| !self.routes.find(&target.service, &own.method, &target.path(&own.path)).is_empty()),
            );
            let start = matched.first().map(|own| own.path[..target.skipped].to_vec()).unwrap_or_default();
            (matched.iter().filter(|own| own.path.starts_with(&start)).count(), target, start)
        });
        let (count, target, start) = scored.min_by_key(|(count, ..)| std::cmp::Reverse(*count))?;
        let is_the_only_choice = url.is_none() && chosen.is_none() && is_main && names.len() == 1;
        (count * 2 >= steps.len() || is_the_only_choice).then_some((target, start))
    }

    fn added_service(
        &mut self,
        draft: &Draft,
        base: &Term,
        address: Option<&Url>,
        is_main: bool,
        is_chosen: bool,
        settings: &mut Settings,
    ) -> String {
        let mut variables = Vec::new();
        base.walk(&mut |part| {
            variables.extend(if let Kind::Variable(own) = part.kind() { Some(own.name.clone()) } else { None })
        });
        let key = address.map_or(variables.join(" "), |own| written(Some(own)));
        if let Some(name) = self.added.get(&key) {
            return name.clone();
        }
        let host = address.and_then(Url::domain).unwrap_or_default().trim_start_matches("www.");
        let words = if is_main {
            draft.name.clone()
        } else {
            format!("{} {host}", variables.join(" ").to_lowercase().replace("url", ""))
        };
        let name = self.namer.take(&identifier(&service_name(&words), "api"));
        settings.add(&["services", &name], json!({"base_url": written(address)}));
        if !is_chosen {
            for (at, environment) in settings.environments.clone().iter().enumerate().skip(1) {
                let own = written(known_base(base, at).as_ref());
                if own != written(address) {
                    settings.add(&["env", environment, "services", &name, "base_url"], own.into());
                }
            }
        }
        self.notes.push(match address {
            Some(_) => format!("The new service `{name}` is at {}.", written(address)),
            None => {
                format!("No file gives the address of the new service `{name}`. Set its `base_url` in skillflow.toml.")
            }
        });
        self.added.insert(key, name.clone());
        name
    }
}
