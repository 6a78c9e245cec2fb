use std::path::{Path, PathBuf};

use skillflow_project::{Project, read_plans};
use skillflow_report::{inert, warning};

use crate::exit::{Exit, Stop};
use crate::output;

/// The project only says where its plans are, so one that cannot be opened does not keep two documents from being compared.
pub(super) fn drift(
    project: Result<Project, Stop>,
    old: &Path,
    new: &Path,
    mut paths: Vec<PathBuf>,
    json: bool,
) -> Result<Exit, Stop> {
    let project = project.ok();
    if paths.is_empty() {
        paths.extend(
            Some(project.as_ref().map_or("plans".into(), Project::plans_folder)).filter(|folder| folder.is_dir()),
        );
    }
    let plans = read_plans(&paths)?;
    let (history, mut warnings) = (project.map(|project| project.history()).unwrap_or_default(), Vec::new());
    let breaks = skillflow_healer::drift(old, new, &plans, &history, &mut warnings)?;
    warnings.iter().for_each(|text| output::err(&warning(text)));
    let hitting = breaks.iter().filter(|one| !one.hits.is_empty()).count();
    if json {
        output::json(format_args!("{:#}", serde_json::json!(breaks)));
    } else {
        let mut lines = Vec::new();
        for of_one in breaks.chunk_by(|one, next| one.skill == next.skill) {
            lines.push(if of_one[0].skill.is_empty() {
                "every operation".into()
            } else {
                format!("{}  {}", of_one[0].skill, of_one[0].route)
            });
            for one in of_one {
                lines.push(format!("  {} {}; {}", if one.hits.is_empty() { '·' } else { '✗' }, one.change, one.fix));
                lines.extend(
                    one.hits.iter().map(|hit| format!("      {} at {} ({})", hit.file, hit.pointer, hit.skill)),
                );
            }
        }
        lines.push(format!(
            "Breaking changes: {}. Of those, hitting a plan: {hitting}. Plans read: {}.",
            breaks.len(),
            plans.len()
        ));
        lines.iter().for_each(|line| output::out(&(inert(line) + "\n")));
    }
    // With no plan to look at, nothing shows that a change is harmless.
    Ok(if hitting > 0 || plans.is_empty() && !breaks.is_empty() { Exit::Failed } else { Exit::Passed })
}
