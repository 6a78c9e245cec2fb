use serde_json::json;
use skillflow_project::{Project, ProjectError};
use skillflow_registry::{Lookup, SkillSpec};
use skillflow_report as report;

use crate::exit::{Exit, Stop};
use crate::output;

pub(super) fn skills(project: &Project, name: Option<&str>, json: bool) -> Result<Exit, Stop> {
    let catalogue = &project.validator().catalogue;
    let find = |name: &str| match catalogue.find(name) {
        Lookup::Found(skill) => Ok(skill.spec()),
        Lookup::Ambiguous(names) => {
            Err(Stop::usage(format!("several services have a skill `{name}`: {}", names.join(", "))))
        }
        Lookup::Unknown { .. } if catalogue.is_empty() => Err(ProjectError::NoSkills.into()),
        Lookup::Unknown { nearest } => {
            let help = nearest.map_or("`skillflow skills` lists them".into(), |near| format!("did you mean `{near}`?"));
            Err(Stop::usage(format!("there is no skill `{name}`; {help}")))
        }
    };
    let chosen = name.map(find).transpose()?;
    let entry = |spec: &SkillSpec| {
        let mut entry = json!(spec);
        entry["name"] = catalogue.canonical_name(spec).into();
        entry["inputs"] = spec.standalone(&spec.inputs);
        entry["outputs"] = spec.standalone(&spec.outputs);
        if !spec.refusals.is_empty() {
            entry["error_statuses"] = json!(spec.refusals);
        }
        entry
    };
    match (chosen, json) {
        (Some(spec), true) => output::json(format_args!("{:#}", json!([entry(spec)]))),
        (None, true) => output::json(format_args!("{:#}", catalogue.specs().map(entry).collect::<serde_json::Value>())),
        (Some(spec), false) => {
            output::out(&report::skill_details(spec, catalogue, &project.validator().variables.masker()))
        }
        (None, false) if catalogue.is_empty() => output::err(&format!("{}\n", ProjectError::NoSkills)),
        (None, false) => output::out(&report::skill_list(catalogue)),
    }
    Ok(Exit::Passed)
}

#[cfg(feature = "planner")]
pub(super) fn lint(project: &Project, json: bool) -> Result<Exit, Stop> {
    if project.validator().catalogue.is_empty() {
        return Err(ProjectError::NoSkills.into());
    }
    let lints = skillflow_planner::lint(&project.validator().catalogue, &project.aliases());
    if json {
        output::json(format_args!("{:#}", json!(lints)));
    } else {
        output::out(&report::lints(&lints));
    }
    Ok(Exit::Passed)
}
