//! Finds the project's skills by the route of a request.

use std::collections::HashMap;
use std::sync::Arc;

use skillflow_project::Project;
use skillflow_registry::Skill;

use crate::term::Term;

/// A tree with a level each for the service, the method and the segments of the path.
#[derive(Default)]
pub(super) struct Routes {
    named: HashMap<String, Routes>,
    slot: Option<Box<Routes>>,
    skills: Vec<Arc<dyn Skill>>,
}

/// The name of a segment that is one slot, such as `{id}`.
pub(super) fn slot_name(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}').filter(|name| !name.contains(['{', '}']))
}

/// The method of a skill that is one request, and the segments of its path.
pub(super) fn route_of(skill: &dyn Skill) -> Option<(String, Vec<String>)> {
    let operation = skill.operation()?;
    let (method, path) = operation.split_once(' ')?;
    Some((method.to_owned(), path.split('/').skip(1).map(str::to_owned).collect()))
}

impl Routes {
    pub fn of(project: &Project) -> Self {
        let mut routes = Self::default();
        for skill in project.validator().catalogue.skills() {
            let (Some(service), Some((method, segments))) = (&skill.spec().service, route_of(&**skill)) else {
                continue;
            };
            let mut node = routes.named.entry(service.clone()).or_default().named.entry(method).or_default();
            for segment in segments {
                node = match slot_name(&segment) {
                    Some(_) => node.slot.get_or_insert_default(),
                    None => node
                        .named
                        .entry(percent_encoding::percent_decode_str(&segment).decode_utf8_lossy().into())
                        .or_default(),
                };
            }
            node.skills.push(Arc::clone(skill));
        }
        routes
    }

    /// The skills whose route the path fits, those with the fewest slots at its start first.
    pub fn find(&self, service: &str, method: &str, path: &[Term]) -> Vec<&Arc<dyn Skill>> {
        let mut found = Vec::new();
        if let Some(node) = self.named.get(service).and_then(|own| own.named.get(method)) {
            node.gather(path, &mut found);
        }
        found
    }

    fn gather<'r>(&'r self, path: &[Term], found: &mut Vec<&'r Arc<dyn Skill>>) {
        let Some((first, rest)) = path.split_first() else { return found.extend(&self.skills) };
        // A variable may spell a fixed part of the route, such as the version.
        let known = first.in_environment(0);
        if let Some(node) = known.as_str().and_then(|name| self.named.get(name)) {
            node.gather(rest, found);
        }
        if let Some(node) = &self.slot
            && first.as_str() != Some("")
        {
            node.gather(rest, found);
        }
    }
}
