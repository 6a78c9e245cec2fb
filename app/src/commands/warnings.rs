//! Prints the warnings that several commands share.

use skillflow_project::Suite;
use skillflow_report as report;

use crate::exit::Stop;
use crate::output;

const WARNINGS_SHOWN: usize = 5;

pub(super) fn warn(warnings: &[String]) {
    warnings.iter().take(WARNINGS_SHOWN).for_each(|warning| output::err(&report::warning(warning)));
    if warnings.len() > WARNINGS_SHOWN {
        output::err(&report::warning(format!(
            "and {} more; `skillflow doctor` lists them all",
            warnings.len() - WARNINGS_SHOWN
        )));
    }
}

pub(super) fn check_variables(suite: &Suite) -> Result<(), Stop> {
    suite.check_variables()?.iter().for_each(|warning| output::err(&report::warning(warning)));
    Ok(())
}
