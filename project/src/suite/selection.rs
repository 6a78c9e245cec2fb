//! Which cases a run takes: by tag, name and skill, and by shard.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use skillflow_registry::{Catalogue, SkillSpec};
use skillflow_runner::Shard;
use skillflow_validator::{Plan, Sampling};

use super::Case;
use crate::ProjectError;
use crate::formula::did_you_mean;

/// A case must meet one of `tags`, one of `names` and one of `uses`, where any are given.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Plans, or folders of them.
    pub paths: Vec<PathBuf>,
    pub tags: Vec<String>,
    /// Parts of a case's name, in any letter case.
    pub names: Vec<String>,
    pub uses: Vec<String>,
    pub sampling: Sampling,
    /// The shard's number, counted from 1, and how many shards there are.
    pub shard: Option<(u64, u64)>,
    /// Only the cases that did not pass when they were last due to run.
    pub only_failed: bool,
    /// Texts to read in place of files, by their real paths.
    pub drafts: HashMap<PathBuf, String>,
}

enum Test<'a> {
    Tag,
    Name,
    Uses(&'a SkillSpec),
}

/// Each test with its text, and whether any case has met it.
#[derive(Default)]
pub(super) struct Filter<'a>([Vec<(Test<'a>, &'a str, bool)>; 3]);

impl<'a> Filter<'a> {
    pub fn new(selection: &'a Selection, catalogue: &'a Catalogue) -> Result<Self, ProjectError> {
        let uses = |name: &'a String| {
            let spec = catalogue.spec(name).ok_or_else(|| {
                let near = did_you_mean(name, catalogue.specs().map(|spec| spec.name.as_str()));
                ProjectError::Usage(format!("--uses takes the name of one skill, and `{name}` is none{near}"))
            })?;
            Ok((Test::Uses(spec), name.as_str(), false))
        };
        Ok(Self([
            selection.tags.iter().map(|tag| (Test::Tag, tag.as_str(), false)).collect(),
            selection.names.iter().map(|name| (Test::Name, name.as_str(), false)).collect(),
            selection.uses.iter().map(uses).collect::<Result<_, ProjectError>>()?,
        ]))
    }

    pub fn admits(&mut self, plan: &Plan) -> bool {
        let mut is_admitted = true;
        for kind in self.0.iter_mut().filter(|kind| !kind.is_empty()) {
            let mut meets_one = false;
            for (test, text, was_met) in kind {
                let is_met = match test {
                    Test::Tag => plan.tags.iter().any(|tag| tag == text),
                    Test::Name => plan.name.to_lowercase().contains(&text.to_lowercase()),
                    Test::Uses(spec) => plan.steps.iter().any(|step| std::ptr::eq(step.skill.spec(), *spec)),
                };
                (*was_met, meets_one) = (*was_met || is_met, meets_one || is_met);
            }
            is_admitted &= meets_one;
        }
        is_admitted
    }

    /// A misspelt tag beside a right one would shrink the run unseen.
    pub fn refuse_unmet(&self) -> Result<(), ProjectError> {
        let Some((test, text, _)) = self.0.iter().flatten().find(|(.., was_met)| !was_met) else { return Ok(()) };
        Err(ProjectError::NothingSelected(match test {
            Test::Tag => format!("no plan has the tag `{text}`"),
            Test::Name => format!("no case has `{text}` in its name"),
            Test::Uses(_) => format!("no plan uses `{text}`"),
        }))
    }
}

/// Hashes a text without its carriage returns, so that Windows and Unix checkouts agree.
pub(super) fn digest(text: &[u8]) -> String {
    hex::encode(text.split(|byte| *byte == b'\r').fold(Sha256::new(), Sha256::chain_update).finalize())
}

/// Keeps the cases of one shard, whose fellows must have the same cases and `facts`. A case's shard depends on its
/// key alone, so it stays as other plans come and go. Locks hold within one process, so the cases that they join go by a
/// lock's name instead.
pub(super) fn keep_shard(
    cases: &mut Vec<Case>,
    (number, of): (u64, u64),
    facts: impl Iterator<Item = String>,
) -> Shard {
    let mut keys: Vec<_> = cases.iter().map(Case::key).chain(facts).collect();
    keys.sort_unstable();
    let suite = hex::encode(&Sha256::digest(keys.join("\n"))[..8]);
    let mut leaders: BTreeMap<String, String> =
        cases.iter().flat_map(|case| &case.locks).map(|lock| (lock.clone(), lock.clone())).collect();
    for case in cases.iter().filter(|case| case.locks.len() > 1) {
        let joined: Vec<_> = case.locks.iter().map(|lock| leaders[lock].clone()).collect();
        let first = joined.iter().min().cloned().unwrap_or_default();
        leaders.values_mut().filter(|leader| joined.contains(leader)).for_each(|leader| leader.clone_from(&first));
    }
    cases.retain(|case| {
        let digest = Sha256::digest(case.locks.first().map_or_else(|| case.key(), |lock| leaders[lock].clone()));
        digest[..8].iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte)) % of == number - 1
    });
    Shard { number, of, suite }
}
