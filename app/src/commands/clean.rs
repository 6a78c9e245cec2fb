//! `clean`: the clean-up that killed runs left undone.

use std::sync::atomic::{AtomicBool, Ordering};

use skillflow_project::Project;
use skillflow_report as report;
use skillflow_runner::{Event, Verdict};

use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn clean(project: &Project) -> Result<Exit, Stop> {
    let (interrupt, mut exit, mut cases) = (interrupt::listen().map_err(Stop::usage)?, Exit::Passed, 0);
    for unfinished in project.unfinished() {
        if interrupt.is_cancelled() {
            return Err(Stop::interrupted());
        }
        let (file, is_left) = (unfinished.file().to_owned(), AtomicBool::new(false));
        let show = |event: Event| {
            if let Event::StepFinished(step) = &event {
                let says_so = step.message.as_ref().is_some_and(|message| message.ends_with(skillflow_runner::IS_LEFT));
                is_left.fetch_or(step.id.cleanup && step.outcome == Verdict::Failed || says_so, Ordering::Relaxed);
            }
            output::out(&report::event(&event));
        };
        let ended = unfinished.clean(project, &show).await;
        let forget = format!("To give it up, delete {}.", file.display());
        cases += 1;
        exit = exit.or(match ended {
            Ok(_) if !is_left.into_inner() => Exit::Passed,
            Ok(report) if file.exists() => {
                output::out(&format!("Not all of it is removed; run `skillflow clean` again later. {forget}\n"));
                Exit::from(report.outcome).or(Exit::NeedsPerson)
            }
            Ok(report) => {
                output::out("Not all of it could be removed; remove the rest by hand.\n");
                Exit::from(report.outcome).or(Exit::NeedsPerson)
            }
            Err(cause) => {
                output::err(&report::error(format!("{cause}. {forget}")));
                Exit::Usage
            }
        });
    }
    match (cases, exit) {
        (0, _) => output::out("Nothing is left to clean up.\n"),
        (1, Exit::Passed) => output::out("The clean-up of 1 case is done.\n"),
        (_, Exit::Passed) => output::out(&format!("The clean-up of {cases} cases is done.\n")),
        _ => {}
    }
    Ok(exit)
}

/// Tells of the cases that earlier runs left unfinished, and of a journal that this run could not write.
pub(super) fn remind(project: &Project) {
    if let Some(cause) = project.journal_failure() {
        output::err(&report::warning(format!(
            "`skillflow clean` would not know of this run if it were killed: {cause}"
        )));
    }
    let left = match project.unfinished().count() {
        0 => return,
        1 => "1 case has".to_owned(),
        count => format!("{count} cases have"),
    };
    output::err(&report::warning(format!(
        "{left} clean-up left undone; run `skillflow clean` to remove what was made"
    )));
}
