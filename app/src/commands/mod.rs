mod demo;
mod plan;
mod run;
mod skills;

use skillflow_project::Project;

use crate::arguments::{Arguments, Command};
use crate::exit::{Exit, Stop};

pub(crate) async fn execute(arguments: Arguments) -> Result<Exit, Stop> {
    let options = arguments.project_options()?;
    let project = Project::open(options);
    match arguments.command {
        Command::Ask { sentence, save, yes } => plan::ask(&project.await?, &sentence, save.as_deref(), yes).await,
        Command::Plan { sentence, output, json } => {
            plan::plan(&project.await?, &sentence, output.as_deref(), json).await
        }
        Command::Check { paths, json } => run::check(&project.await?, &paths, json),
        Command::Run { paths, json } => run::run(&project.await?, &paths, json).await,
        Command::Skills { name, json } => skills::skills(&project.await?, name.as_deref(), json),
        Command::Demo { listen } => demo::serve(listen).await,
    }
}
