//! API-flow testing. Write `#[skill]` functions, call [`main`], and your program is the `skillflow` command with
//! your skills in its catalogue.
//!
//! ```no_run
//! use skillflow::{Context, Result, data, entity, skill};
//!
//! /// A ticket's number.
//! #[entity]
//! struct TicketId(u64);
//!
//! #[data]
//! struct Ticket {
//!     id: TicketId,
//!     state: String,
//! }
//!
//! /// Close a ticket.
//! #[skill(service = "desk", success(state = "closed"))]
//! async fn close_ticket(cx: &Context, ticket_id: TicketId) -> Result<Ticket> {
//!     cx.post("/tickets/{id}/close").path("id", ticket_id).fetch().await
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     skillflow::main()
//! }
//! ```

mod arguments;
mod commands;
mod exit;
mod interrupt;
mod output;
#[cfg(feature = "planner")]
mod progress;
#[cfg(feature = "planner")]
mod prompt;
mod reports;

use std::process::ExitCode;

#[doc(hidden)]
pub use skillflow_registry::__private;
pub use skillflow_registry::{
    Context, Effect, Error, ErrorKind, RequestBuilder, Response, Result, RuleStep, Value, Violation, data, entity,
    json, rule, skill, testing,
};

/// Runs the command line with every skill and rule that is linked into the program. Call it before you start any thread,
/// because it adds the variables of the project's `.env` to the environment.
pub fn main() -> ExitCode {
    let arguments = arguments::Arguments::read();
    let env_file = skillflow_project::EnvFile::read(arguments.config.as_deref());
    env_file.warnings.iter().for_each(|warning| output::err(&skillflow_report::warning(warning)));
    for (name, value) in env_file.variables {
        // SAFETY: skillflow has started no thread yet, so nothing of its own reads the environment meanwhile.
        unsafe { std::env::set_var(name, value) };
    }
    let ended = tokio::runtime::Runtime::new().map_err(exit::Stop::usage).and_then(|runtime| {
        let ended = runtime.block_on(commands::execute(arguments));
        // A skill that timed out while blocking its thread must not hold up the exit.
        runtime.shutdown_background();
        ended
    });
    let exit = ended.unwrap_or_else(|stop| {
        output::err(&skillflow_report::error(&stop.message));
        stop.exit
    });
    let lost = output::failure().inspect(|cause| output::err(&skillflow_report::error(cause)));
    ExitCode::from(lost.map_or(exit, |_| exit.or(exit::Exit::Usage)) as u8)
}
