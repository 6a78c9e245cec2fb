//! The skills that the configuration imports, declares and corrects.

mod bodies;
mod correct;
mod declare;
mod described;
mod fields;
mod import;
mod links;
#[cfg(any(feature = "graphql", feature = "grpc"))]
mod remote_schema;
mod settings;
mod streams;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[cfg(feature = "sql")]
use skillflow_connectors::sql::SqlSkill;
use skillflow_connectors::{CommandSkill, Endpoint};
use skillflow_registry::{FunctionSkill, Skill, SkillSpec};
use wildmatch::WildMatch;

pub(crate) use self::described::described;
pub(crate) use self::settings::SkillSettings;
#[cfg(feature = "sql")]
pub(crate) use self::{declare::chosen, fields::put_field, settings::Rows};
use crate::config::Config;
use crate::databases::Databases;
use crate::formula::did_you_mean;

/// A skill that can still be corrected.
pub(crate) enum Draft {
    Function(Box<FunctionSkill>),
    Endpoint(Box<Endpoint>),
    Command(Box<CommandSkill>),
    #[cfg(feature = "sql")]
    Sql(Box<SqlSkill>),
}

impl Draft {
    pub fn spec(&self) -> &SkillSpec {
        match self {
            Self::Function(skill) => &skill.spec,
            Self::Endpoint(skill) => &skill.spec,
            Self::Command(skill) => &skill.spec,
            #[cfg(feature = "sql")]
            Self::Sql(skill) => &skill.spec,
        }
    }

    fn spec_mut(&mut self) -> &mut SkillSpec {
        match self {
            Self::Function(skill) => &mut skill.spec,
            Self::Endpoint(skill) => &mut skill.spec,
            Self::Command(skill) => &mut skill.spec,
            #[cfg(feature = "sql")]
            Self::Sql(skill) => &mut skill.spec,
        }
    }

    pub fn opens_a_stream(&self) -> bool {
        matches!(self, Self::Endpoint(endpoint) if endpoint.spec.abilities.keeps_state)
    }

    pub fn finish(self) -> Arc<dyn Skill> {
        match self {
            Self::Function(skill) => Arc::new(*skill),
            Self::Endpoint(skill) => Arc::new(*skill),
            Self::Command(skill) => Arc::new(*skill),
            #[cfg(feature = "sql")]
            Self::Sql(skill) => Arc::new(*skill),
        }
    }
}

/// Adds the configuration's skills to `drafts`, corrects them all and drops the hidden ones.
pub(crate) fn assemble(
    config: &Config,
    mut drafts: Vec<Draft>,
    databases: &Databases,
    warnings: &mut Vec<String>,
) -> Result<Vec<Draft>, String> {
    let imports = import::documents(config, &mut drafts)?;
    let mut declared = Vec::new();
    for (name, settings) in &config.settings.skills {
        settings.check_keys(&format!("skills.{name}"))?;
        if settings.declares() {
            declared.push(declare::skill(name, settings, config, databases)?);
        }
    }
    // Each takes the place of an operation that the document has wrong.
    let replaced: HashSet<_> = declared.iter().map(|draft| draft.spec().qualified_name()).collect();
    drafts.retain(|draft| !(matches!(draft, Draft::Endpoint(_)) && replaced.contains(&draft.spec().qualified_name())));
    drafts.extend(declared);
    let (mut is_hidden, mut links) = (vec![false; drafts.len()], Vec::new());
    let names: Vec<_> = drafts.iter().map(|draft| [draft.spec().name.clone(), draft.spec().qualified_name()]).collect();
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (at, [bare, qualified]) in names.iter().enumerate() {
        by_name.entry(bare).or_default().push(at);
        by_name.entry(qualified).or_default().extend((bare != qualified).then_some(at));
    }

    // The more exact a name, the later it applies.
    let mut tables: Vec<_> = config.settings.skills.iter().collect();
    tables.sort_by_key(|(pattern, _)| (!pattern.contains(['*', '?']), pattern.len()));
    let mut silenced = Vec::new();
    for (pattern, settings) in tables {
        let (key, glob) = (format!("skills.{pattern}"), WildMatch::new(pattern));
        let means = |names: &[String; 2]| glob.matches(&names[usize::from(pattern.contains('.'))]);
        let mut matched = match by_name.get(pattern) {
            Some(named) if !pattern.contains(['*', '?']) => named.clone(),
            _ => (0..drafts.len()).filter(|&at| means(&names[at])).collect(),
        };
        if settings.declares() {
            matched.drain(..matched.len() - 1);
        }
        let unread: Vec<_> = imports.iter().filter(|(names, _)| means(names)).collect();
        if matched.is_empty() && unread.is_empty() {
            let near = did_you_mean(pattern, names.iter().flatten().map(String::as_str));
            let help = if near.is_empty() { "; to declare one, give it a `path`, a `command` or `sql`" } else { &near };
            return Err(format!("[{key}] matches no skill{help}"));
        }
        if settings.hide == Some(true) || settings.declares() {
            silenced.extend(unread.iter().map(|(names, _)| names));
        }
        for &at in &matched {
            is_hidden[at] = settings.hide.unwrap_or(is_hidden[at]);
        }
        links.extend(correct::all(&mut drafts, &matched, settings, &key)?);
    }
    links::connect(&mut drafts, links)?;
    warnings.extend(imports.iter().filter(|(names, _)| !silenced.contains(&names)).map(|(_, warning)| warning.clone()));
    Ok(drafts.into_iter().zip(is_hidden).filter(|(_, is_hidden)| !is_hidden).map(|(draft, _)| draft).collect())
}
