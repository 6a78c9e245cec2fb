use skillflow_project::{Capture, Project};
use skillflow_report::{self as report, inert};
use skillflow_runner::{Evidence, Outcome, Recording, RunOptions};
use tokio_util::sync::CancellationToken;

use super::run::replay;
use crate::arguments::Pages;
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn pages(project: &Project, command: Option<Pages>) -> Result<Exit, Stop> {
    let none = || Stop::usage("the page library is empty; add to it with `skillflow pages capture /PATH`");
    let Some(Pages::Capture { path, after, name, description, needs_login, identity, service }) = command else {
        let pages = project.pages()?;
        let line = |page| output::out(&report::page(page));
        pages.iter().for_each(line);
        return if pages.is_empty() { Err(none()) } else { Ok(Exit::Passed) };
    };
    let captures = if path.is_none() && after.is_none() {
        let pages = project.pages()?;
        let is_a_file = |name: &str| project.pages_folder().join(format!("{}.json", name.replace(' ', "-"))).exists();
        pages.iter().filter(|page| is_a_file(&page.name)).filter_map(Capture::of).collect()
    } else {
        let after = after.map(std::path::absolute).transpose().map_err(Stop::usage)?;
        let after = after.map(|file| file.strip_prefix(project.folder()).unwrap_or(&file).to_owned());
        vec![Capture { path, after, identity, name, service, description, needs_login }]
    };
    if captures.is_empty() {
        return Err(none());
    }
    let (interrupt, mut exit) = (interrupt::listen().map_err(Stop::usage)?, Exit::Passed);
    for one in captures.into_iter().take_while(|_| !interrupt.is_cancelled()) {
        let ended = capture(project, one, &interrupt).await;
        exit = exit.or(ended.unwrap_or_else(|stop| {
            output::err(&report::error(&stop.message));
            stop.exit
        }));
    }
    Ok(exit)
}

async fn capture(project: &Project, capture: Capture, interrupt: &CancellationToken) -> Result<Exit, Stop> {
    let capturing = project.capturing(capture)?;
    let cases = capturing.cases().map_err(|invalid| {
        output::err(&report::diagnostics(&invalid));
        Stop { exit: Exit::Invalid, message: "the page is not captured".into() }
    })?;
    let (options, mut run) =
        (RunOptions { evidence: Evidence::WithPages, ..RunOptions::default() }, Recording::default());
    let keep = |mut event: skillflow_runner::Event| run.events.extend(event.case_mut().is_some().then_some(event));
    let outcome = replay(&project.suite_of(cases), options, interrupt, keep).await?;
    if outcome != Outcome::Passed {
        run.events.iter().for_each(|event| output::err(&report::event(event)));
        return Err(Stop { exit: outcome.into(), message: "the page is not captured".into() });
    }
    let (file, page) = capturing.save(&run)?;
    output::out(&format!("{}: {}", inert(file.display()), report::page(&page)));
    Ok(Exit::Passed)
}
