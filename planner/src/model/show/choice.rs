//! Which skills and pages a model is shown in full. A small catalogue goes whole. From a large one, the model picks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillflow_llm::{Model, Picture, object_in};
use skillflow_registry::page::Page;
use skillflow_registry::{Lookup, Skill, SkillSpec};

use super::{pages, skills};
use crate::Planner;
use crate::complete::remover;
use crate::secrets::Redacted;

/// What a prompt keeps free for the instructions, the request, the examples and a wrong reply that goes back.
const RESERVED_BYTES: usize = 24_000;
/// For a catalogue larger than this, letting the model pick skills first costs less than showing them all in every call.
const WHOLE_BYTES: usize = 48_000;
const LEAST_BYTES: usize = 4_000;
const MOST_PICKED: usize = 40;
const MOST_PAGES: usize = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::model) struct Chosen {
    pub skills: Vec<String>,
    #[serde(default)]
    pub pages: Vec<String>,
}

fn room(model: &Model) -> usize {
    model.prompt_bytes.saturating_sub(RESERVED_BYTES).max(model.prompt_bytes / 3).max(LEAST_BYTES)
}

/// `None` where it is too large, or where screenshots would have to go with every sentence.
pub(in crate::model) fn whole_catalogue(planner: &Planner, model: &Model, secrets: &Redacted) -> Option<String> {
    let (catalogue, all_pages) = (&planner.validator.catalogue, planner.pages.iter().collect::<Vec<_>>());
    if model.takes_images && !pages::screenshots(&all_pages).is_empty() {
        return None;
    }
    let of_pages = if has_browser(planner) { pages::in_full(&all_pages, secrets) } else { String::new() };
    let most = room(model).min(WHOLE_BYTES).checked_sub(of_pages.len())?;
    let (text, count) = skills::in_full(catalogue, &catalogue.skills().iter().collect::<Vec<_>>(), most);
    (count == catalogue.skills().len()).then(|| format!("{text}\n{of_pages}"))
}

fn has_browser(planner: &Planner) -> bool {
    planner.validator.catalogue.specs().any(|spec| spec.abilities.drives_pages)
}

/// One line for each skill and page. Where that is too long, the skills that share words with the request come first,
/// and the list ends where the room does.
pub(in crate::model) fn index(planner: &Planner, model: &Model, request: &str) -> String {
    let catalogue = &planner.validator.catalogue;
    let line = |spec: &SkillSpec| skills::index_line(catalogue, spec);
    let of_pages = fitting(planner.pages.iter().map(pages::index_line), room(model) / 4);
    let mut lines: String = catalogue.specs().map(line).collect();
    if lines.len() + of_pages.len() > room(model) {
        let mut specs: Vec<_> = catalogue.specs().collect();
        let ranked = planner.words.search(request);
        specs.sort_by_cached_key(|spec| {
            let name = catalogue.canonical_name(spec);
            (!spec.abilities.drives_pages, ranked.iter().position(|own| *own == name).unwrap_or(usize::MAX))
        });
        lines = fitting(specs.into_iter().map(line), room(model) - of_pages.len());
    }
    let of_pages = if of_pages.is_empty() { of_pages } else { format!("\n# Pages\n{of_pages}") };
    format!("# Catalogue\n{lines}{of_pages}")
}

fn fitting(lines: impl Iterator<Item = String>, most_bytes: usize) -> String {
    let with_sizes = lines.scan(0, |size, line| {
        *size += line.len();
        (*size <= most_bytes).then_some(line)
    });
    with_sizes.collect()
}

impl Chosen {
    /// A name that the catalogue lacks is passed over, unless the model got none right.
    pub fn read(reply: &str, planner: &Planner) -> Result<Self, String> {
        let mut chosen: Self = object_in(reply)?;
        let first = chosen.skills.first().cloned();
        chosen.skills.retain(|name| planner.validator.catalogue.spec(name).is_some());
        chosen.skills.truncate(MOST_PICKED);
        chosen.pages.truncate(MOST_PAGES);
        match first {
            Some(name) if chosen.skills.is_empty() => {
                Err(format!("the catalogue has no skill `{name}`; copy the names exactly"))
            }
            _ => Ok(chosen),
        }
    }

    /// The chosen skills and pages in full, with the skills that remove what they make, and the pages' screenshots.
    pub fn in_full(&self, planner: &Planner, model: &Model, secrets: &Redacted) -> (String, Vec<Picture>) {
        let catalogue = &planner.validator.catalogue;
        let find = |name: &String| if let Lookup::Found(skill) = catalogue.find(name) { Some(skill) } else { None };
        let picked: Vec<_> = self.skills.iter().filter_map(find).collect();
        let own_pages: Vec<&Page> = planner.pages.iter().filter(|page| self.pages.contains(&page.name)).collect();
        let uses_pages = !own_pages.is_empty() || picked.iter().any(|skill| skill.spec().abilities.drives_pages);
        let of_browser = catalogue.skills().iter().filter(|skill| uses_pages && skill.spec().abilities.drives_pages);
        let removers = picked.iter().filter_map(|skill| remover(catalogue, skill.as_ref()));
        let mut shown: Vec<&Arc<dyn Skill>> = Vec::new();
        for skill in of_browser.chain(picked.iter().copied()).chain(removers) {
            shown.extend((!shown.iter().any(|own| Arc::ptr_eq(own, skill))).then_some(skill));
        }
        let of_pages = if uses_pages { pages::in_full(&own_pages, secrets) } else { String::new() };
        let (text, _) = skills::in_full(catalogue, &shown, room(model).saturating_sub(of_pages.len()));
        let pictures = if model.takes_images { pages::screenshots(&own_pages) } else { Vec::new() };
        (format!("{text}\n{of_pages}"), pictures)
    }
}
