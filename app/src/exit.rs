//! Every way of ending, and its exit code.

#[cfg(feature = "planner")]
use skillflow_planner::PlanError;
use skillflow_project::ProjectError;
use skillflow_runner::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Passed = 0,
    Failed = 1,
    Usage = 2,
    Invalid = 3,
    Unreachable = 4,
    NeedsPerson = 5,
    Interrupted = 130,
}

impl Exit {
    /// Of two ways in which parts of the work ended, the one that counts.
    pub fn or(self, other: Self) -> Self {
        use Exit::*;
        let order = [Interrupted, Usage, Invalid, Failed, Unreachable, NeedsPerson];
        order.into_iter().find(|exit| [self, other].contains(exit)).unwrap_or(Passed)
    }
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Failed => Self::Failed,
            Outcome::Misconfigured => Self::Usage,
            Outcome::Unreachable | Outcome::Unknown => Self::Unreachable,
            Outcome::NeedsReview => Self::NeedsPerson,
            Outcome::Interrupted => Self::Interrupted,
        }
    }
}

/// A command that could not do its work.
pub(crate) struct Stop {
    pub exit: Exit,
    pub message: String,
}

impl Stop {
    pub fn usage(message: impl ToString) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    pub fn without(feature: &str) -> Self {
        Self::usage(format!(
            "this program was built without skillflow's `{feature}` feature; add it to the features of `skillflow` in \
             Cargo.toml, or install with `--features {feature}`"
        ))
    }

    pub fn interrupted() -> Self {
        Self { exit: Exit::Interrupted, message: "interrupted".into() }
    }
}

impl From<ProjectError> for Stop {
    fn from(error: ProjectError) -> Self {
        let exit = if matches!(error, ProjectError::Unreachable(_)) { Exit::Unreachable } else { Exit::Usage };
        Self { exit, message: error.to_string() }
    }
}

#[cfg(feature = "planner")]
impl From<PlanError> for Stop {
    fn from(error: PlanError) -> Self {
        let exit = match error {
            PlanError::Project(error) => return error.into(),
            PlanError::Model(_) | PlanError::Unreachable => Exit::Unreachable,
            PlanError::Interrupted => Exit::Interrupted,
            _ => Exit::Usage,
        };
        Self { exit, message: error.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::Exit::{self, *};

    #[test]
    fn the_worse_ending_gives_the_exit_code_in_either_order() {
        let worst_first: [Exit; 7] = [Interrupted, Usage, Invalid, Failed, Unreachable, NeedsPerson, Passed];
        for (at, worse) in worst_first.into_iter().enumerate() {
            for milder in worst_first[at..].iter().copied() {
                assert_eq!([worse.or(milder) as u8, milder.or(worse) as u8], [worse as u8; 2]);
            }
        }
    }
}
