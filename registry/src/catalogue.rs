use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::{Effect, Skill, SkillSpec, nearest};

/// The skills that a project's plans may name, sorted by name.
#[derive(Default)]
pub struct Catalogue {
    skills: Vec<Arc<dyn Skill>>,
    /// Built-in skills that a plan may name, and that lists leave out because they are no part of the API.
    unlisted: Vec<Arc<dyn Skill>>,
    /// Every name, bare and qualified, to the positions of the skills that it may mean.
    names: HashMap<String, Vec<usize>>,
    /// Each entity to the positions of its producers. A plan that is valid never needs it.
    producers: OnceLock<HashMap<String, Vec<usize>>>,
}

pub enum Lookup<'a> {
    Found(&'a Arc<dyn Skill>),
    /// The qualified names of the skills that share the name.
    Ambiguous(Vec<String>),
    Unknown {
        nearest: Option<&'a str>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogueError {
    #[error("two skills are called `{name}`: {first} and {second}; rename one")]
    Duplicate { name: String, first: String, second: String },
    #[error("{skill} declares success({field} = {expected}), which its output cannot hold")]
    ImpossibleSuccess { skill: String, field: String, expected: String },
}

impl Catalogue {
    pub fn new(skills: Vec<Arc<dyn Skill>>) -> Result<Self, CatalogueError> {
        Self::with_guests(skills, Vec::new())
    }

    /// Also holds `guests`, which give way: where one shares a bare name with another skill, it means the other.
    pub fn with_guests(skills: Vec<Arc<dyn Skill>>, guests: Vec<Arc<dyn Skill>>) -> Result<Self, CatalogueError> {
        let own = skills.into_iter().map(|skill| (skill, false));
        let mut all: Vec<_> = own.chain(guests.into_iter().map(|skill| (skill, true))).collect();
        all.sort_by_cached_key(|(skill, _)| {
            (skill.spec().name.clone(), skill.spec().service.clone(), at(skill.spec()))
        });

        let mut names: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, (skill, _)) in all.iter().enumerate() {
            let spec = skill.spec();
            check_success(spec)?;
            for name in spec.names() {
                let sharers = names.entry(name.to_owned()).or_default();
                let mut others = sharers.iter().map(|&other| all[other].0.spec());
                if let Some(other) = others.find(|other| other.service == spec.service) {
                    return Err(CatalogueError::Duplicate {
                        name: name.to_owned(),
                        first: at(other),
                        second: at(spec),
                    });
                }
                sharers.push(position);
                if let Some(service) = &spec.service {
                    names.insert(format!("{service}.{name}"), vec![position]);
                }
            }
        }
        for sharers in names.values_mut() {
            // A skill with no service has no other name to go by.
            let rank = |position: usize| (all[position].1, all[position].0.spec().service.is_some());
            let best = sharers.iter().map(|&position| rank(position)).min();
            sharers.retain(|&position| Some(rank(position)) == best);
        }
        Ok(Self {
            skills: all.into_iter().map(|(skill, _)| skill).collect(),
            unlisted: Vec::new(),
            names,
            producers: OnceLock::new(),
        })
    }

    /// A listed skill of the same name comes before these.
    pub fn with_unlisted(self, unlisted: Vec<Arc<dyn Skill>>) -> Self {
        Self { unlisted, ..self }
    }

    pub fn skills(&self) -> &[Arc<dyn Skill>] {
        &self.skills
    }

    pub fn specs(&self) -> impl Iterator<Item = &SkillSpec> {
        self.skills.iter().map(|skill| skill.spec())
    }

    pub fn is_empty(&self) -> bool {
        self.skills.is_empty()
    }

    pub fn find(&self, name: &str) -> Lookup<'_> {
        match self.names.get(name).map(Vec::as_slice) {
            Some([position]) => Lookup::Found(&self.skills[*position]),
            Some(several) => {
                Lookup::Ambiguous(several.iter().map(|&one| self.skills[one].spec().qualified_name()).collect())
            }
            None if self.unlisted.iter().any(|skill| skill.spec().answers_to(name)) => {
                match Vec::from_iter(self.unlisted.iter().filter(|skill| skill.spec().answers_to(name)))[..] {
                    [only] => Lookup::Found(only),
                    ref several => Lookup::Ambiguous(several.iter().map(|one| one.spec().qualified_name()).collect()),
                }
            }
            None => {
                let mut known: Vec<_> = self.names.keys().map(String::as_str).collect();
                known.sort_unstable();
                Lookup::Unknown { nearest: nearest(name, known) }
            }
        }
    }

    /// The skill that `name` means, where it means one.
    pub fn spec(&self, name: &str) -> Option<&SkillSpec> {
        if let Lookup::Found(skill) = self.find(name) { Some(skill.spec()) } else { None }
    }

    /// The shortest name that means this skill and no other.
    pub fn canonical_name(&self, spec: &SkillSpec) -> String {
        match self.names.get(&spec.name).map(Vec::as_slice) {
            Some([only]) if self.skills[*only].spec().service == spec.service => spec.name.clone(),
            None if self.unlisted.iter().filter(|skill| skill.spec().name == spec.name).count() == 1 => {
                spec.name.clone()
            }
            _ => spec.qualified_name(),
        }
    }

    /// The skills that yield `entity` without being given one, those that make it before those that find it.
    pub fn producers(&self, entity: &str) -> Vec<&SkillSpec> {
        let index = self.producers.get_or_init(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for (position, spec) in self.specs().enumerate() {
                for source in spec.output().sources().iter().filter(|one| !one.is_listed() && !spec.needs(one.entity)) {
                    index.entry(source.entity.to_owned()).or_default().push(position);
                }
            }
            index.values_mut().for_each(Vec::dedup);
            index
        });
        let mut found: Vec<_> = index.get(entity).into_iter().flatten().map(|&one| self.skills[one].spec()).collect();
        found.sort_by_key(|spec| spec.effect == Effect::Read);
        found
    }
}

fn at(spec: &SkillSpec) -> String {
    match spec.source {
        Some(source) => format!("`{}` at {}:{}", spec.name, source.file, source.line),
        None => format!("`{}`", spec.name),
    }
}

fn check_success(spec: &SkillSpec) -> Result<(), CatalogueError> {
    let Some(success) = &spec.success else { return Ok(()) };
    let possible = spec.output().member(&success.field).is_some_and(|field| {
        let choices = field.choices();
        field.may_be(crate::JsonType::of(&success.expected))
            && (choices.is_empty() || choices.iter().any(|choice| *choice.value == success.expected))
    });
    if possible {
        return Ok(());
    }
    let (field, expected) = (success.field.clone(), success.expected.to_string());
    Err(CatalogueError::ImpossibleSuccess { skill: at(spec), field, expected })
}
