//! Corrections that name another skill or its entity. One that is misspelt would wire nothing, so it is refused.

use super::Draft;
use super::settings::FieldSettings;
use crate::formula::did_you_mean;

pub(super) struct Link {
    key: String,
    skill: usize,
    input: String,
    /// `skill.field`; with none, the input names its entity.
    from: Option<String>,
}

impl Link {
    pub fn of(skill: usize, input: &str, settings: &FieldSettings, key: &str) -> Option<Self> {
        let is_linked = settings.from.is_some() || settings.entity.as_ref().is_some_and(|name| !name.is_empty());
        is_linked.then(|| Self { key: key.to_owned(), skill, input: input.to_owned(), from: settings.from.clone() })
    }
}

pub(super) fn connect(drafts: &mut [Draft], links: Vec<Link>) -> Result<(), String> {
    for Link { key, skill, input, from } in &links {
        let Some(from) = from else { continue };
        let parts: Vec<_> = from.split('.').map(str::to_owned).collect();
        let source = (1..=2.min(parts.len()))
            .find_map(|cut| Some((find(drafts, &parts[..cut].join("."), *skill)?, &parts[cut..])));
        let (source, path) = source.ok_or_else(|| {
            format!("`{key}.from` must start with a skill, as in \"create_order.id\"{}", near(drafts, &parts[0]))
        })?;
        let entity = drafts[source].spec_mut().offer(path, None);
        let entity = entity.ok_or_else(|| {
            format!("`{key}.from` names `{}`, which is no field of that skill's output", path.join("."))
        })?;
        drafts[*skill].spec_mut().inputs["properties"][input]["x-entity"] = entity;
    }
    let named: Vec<_> = links.iter().filter(|link| link.from.is_none()).collect();
    // Listing the entities of a large catalogue is slow, so it is done only if a link names one.
    let searched = if named.is_empty() { &[] } else { &drafts[..] };
    let yielded = searched.iter().flat_map(|draft| draft.spec().output().sources());
    let yielded: std::collections::BTreeSet<_> = yielded.map(|source| source.entity).collect();
    for Link { key, skill, input, .. } in named {
        let entity = drafts[*skill].spec().input(input).and_then(|input| input.shape.entity());
        if let Some(entity) = entity.filter(|entity| !yielded.contains(entity)) {
            let near = did_you_mean(entity, yielded.iter().copied());
            let help = if near.is_empty() { "; give an output that `entity`, or use `from`" } else { &near };
            return Err(format!("`{key}.entity` is `{entity}`, which no skill yields{help}"));
        }
    }
    for at in 0..drafts.len() {
        let Some(name) = drafts[at].spec().cleanup.clone() else { continue };
        let unknown = || {
            format!(
                "the `cleanup` of `{}` is `{name}`, which is no skill{}",
                drafts[at].spec().name,
                near(drafts, &name)
            )
        };
        let cleanup = drafts[find(drafts, &name, at).ok_or_else(unknown)?].spec().qualified_name();
        drafts[at].spec_mut().cleanup = Some(cleanup);
    }
    Ok(())
}

/// Of several by that name, the one in the service of the skill that asks.
fn find(drafts: &[Draft], name: &str, asker: usize) -> Option<usize> {
    let found = (0..drafts.len()).filter(|&at| drafts[at].spec().answers_to(name));
    found.min_by_key(|&at| drafts[at].spec().service != drafts[asker].spec().service)
}

fn near(drafts: &[Draft], name: &str) -> String {
    did_you_mean(name, drafts.iter().map(|draft| draft.spec().name.as_str()))
}
