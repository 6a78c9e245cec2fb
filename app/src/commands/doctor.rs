use skillflow_project::{Finding, Health, Project};
use skillflow_report::{self as report, Mark};

use crate::exit::Exit;
use crate::output;

pub(super) async fn doctor(project: &Project) -> Exit {
    let mut worst = Health::Fine;
    let show = |Finding { subject, health, message }| {
        worst = worst.max(health);
        let mark = match health {
            Health::Fine => Mark::Fine,
            Health::Doubtful => Mark::Doubtful,
            Health::Unreachable | Health::Misconfigured => Mark::Broken,
        };
        output::out(&report::finding(mark, &subject, &message));
    };
    project.examine(show).await;
    match worst {
        Health::Fine | Health::Doubtful => Exit::Passed,
        Health::Unreachable => Exit::Unreachable,
        Health::Misconfigured => Exit::Usage,
    }
}
