use std::path::Path;

use skillflow_project::Options;
use skillflow_project::init::{self, Api, Started};
use skillflow_report as report;

use crate::exit::{Exit, Stop};
use crate::output;

pub(super) async fn init(options: &Options, api: Option<Api>, rust: bool) -> Result<Exit, Stop> {
    let config = options.config.as_deref();
    if let Some(api) = api {
        tell(&init::openapi(config, api).await?);
    }
    if rust {
        tell(&init::rust(config, Path::new(env!("CARGO_MANIFEST_DIR")))?);
    }
    if let Some(suggestion) = init::model_suggestion(options) {
        output::out(&format!("\n{suggestion}\n"));
    }
    Ok(Exit::Passed)
}

fn tell(started: &Started) {
    super::warnings::warn(&started.warnings);
    output::out(&report::started(&started.written, &started.notes, &started.next));
}
