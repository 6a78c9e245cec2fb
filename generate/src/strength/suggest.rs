//! Finds for each miss an assert that holds on every run at hand, and puts those into the plan.

use std::path::Path;

use skillflow_plan::{Assert, Plan, Source, SourceKind};
use skillflow_project::Project;
use skillflow_validator::{Origin, ValidPlan};

use super::passed::Passed;
use super::replay::run;
use super::{Kind, Miss};

/// A plan with its suggested asserts.
pub struct Strengthened {
    pub plan: Plan,
    pub cases: Vec<ValidPlan>,
    pub added: usize,
}

/// Gives each miss its `suggestion`. Each of `runs` has all the cases of the plan in `file`, in order. With two runs, a value
/// that differs from run to run gets no suggestion.
pub fn strengthen(
    project: &Project,
    file: Option<&Path>,
    plan: &Plan,
    runs: &[&[Passed]],
    missed: &mut [Miss],
) -> Option<Strengthened> {
    let (case, mut named, mut trying) = (&runs.first()?.first()?.plan, plan.clone(), Vec::new());
    for (at, miss) in missed.iter().enumerate() {
        let Some(name) = name_of(&mut named, case, miss.position) else { continue };
        let reason = if miss.kind == Kind::Written { "the plan wrote it" } else { "a passing run had it" };
        let source = if miss.kind == Kind::Written { SourceKind::ContextBased } else { SourceKind::CommonSense };
        let sources = [("expected".to_owned(), Source { source, quote: None, reason: reason.into() })];
        trying.extend(miss.candidates.iter().map(|own| {
            (
                at,
                Assert {
                    step: Some(name.clone()),
                    sources: if own.expected.is_some() {
                        sources.iter().cloned().collect()
                    } else {
                        Default::default()
                    },
                    ..own.clone()
                },
            )
        }));
    }
    let with = |asserts: &[(usize, Assert)]| Plan {
        asserts: plan.asserts.iter().chain(asserts.iter().map(|(_, own)| own)).cloned().collect(),
        ..named.clone()
    };
    while let Some(wrong) = wrong_asserts(project, file, &with(&trying), runs) {
        let (count, mut positions) = (trying.len(), plan.asserts.len()..);
        trying.retain(|_| positions.next().is_some_and(|at| !wrong.contains(&at)));
        if trying.len() == count {
            return None;
        }
    }
    trying.dedup_by_key(|(miss, _)| *miss);
    trying.iter().for_each(|(miss, assert)| missed[*miss].suggestion = Some(assert.clone()));
    let mut seen = std::collections::HashSet::new();
    trying.retain(|(_, own)| seen.insert((own.step.clone(), own.field.clone(), own.of.is_some())));
    // A step keeps a new id only if an added assert names it.
    let mut result = with(&trying);
    for (step, old) in
        result.steps.iter_mut().zip(&plan.steps).filter(|(step, _)| trying.iter().all(|(_, own)| own.step != step.id))
    {
        step.id.clone_from(&old.id);
    }
    Some(Strengthened { cases: project.validate_draft(&result, file).ok()?, plan: result, added: trying.len() })
}

/// The positions of the asserts that are invalid or fail. Gives `None` if the plan passes on every run.
fn wrong_asserts(project: &Project, file: Option<&Path>, plan: &Plan, runs: &[&[Passed]]) -> Option<Vec<usize>> {
    let cases = match project.validate_draft(&Plan { keep_going: true, ..plan.clone() }, file) {
        Ok(cases) => cases,
        Err(invalid) => {
            let position = |pointer: &str| pointer.strip_prefix("/asserts/")?.split('/').next()?.parse().ok();
            return Some(invalid.diagnostics.iter().filter_map(|one| position(&one.pointer)).collect());
        }
    };
    let mut replays =
        runs.iter().flat_map(|passed| cases.iter().zip(*passed)).map(|(case, passed)| run(case, &passed.tape, None));
    replays.find(|ended| !ended.has_passed).map(|ended| ended.failed_asserts)
}

/// The name by which an assert can mean the step. One that has none of its own gets an `id`. A step inside a group or a
/// sub-plan has no such name, and a step with `for_each` has no single response.
fn name_of(plan: &mut Plan, case: &ValidPlan, position: usize) -> Option<String> {
    let Origin::Step(at) = case.steps[position].origin else { return None };
    let step = plan.steps.get(at).filter(|step| step.for_each.is_none() && step.when.is_none())?;
    let skill = step.skill.clone()?;
    let is_own =
        |name: &&String| !name.starts_with('$') && plan.all_steps().filter(|other| other.answers_to(name)).count() == 1;
    let name = [&step.id, &step.outputs_as, &step.skill].into_iter().flatten().find(is_own).cloned();
    name.or_else(|| Some(plan.steps[at].id.insert(format!("{}_{}", skill.rsplit('.').next()?, at + 1)).clone()))
}
