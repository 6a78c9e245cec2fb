use std::path::PathBuf;

use clap::{ArgGroup, Subcommand};

#[derive(Subcommand)]
pub(crate) enum Pages {
    /// Record a page's controls and its screenshot under pages/; with no arguments, every page again
    #[command(group = ArgGroup::new("page").multiple(true))]
    Capture {
        /// On the service, such as /login or '/orders/${order.id}' [default: where --after ends]
        #[arg(group = "page")]
        path: Option<String>,
        /// Run this plan first, to log in or to make what the page shows
        #[arg(long, value_name = "PLAN", group = "page")]
        after: Option<PathBuf>,
        /// What testers call the page [default: the end of its path]
        #[arg(long, requires = "page")]
        name: Option<String>,
        /// What it is for [default: its title]
        #[arg(long, value_name = "TEXT", requires = "page")]
        description: Option<String>,
        /// Plans log in before they open it
        #[arg(long, requires = "page")]
        needs_login: bool,
        /// The identity to open it as
        #[arg(long = "as", value_name = "NAME", requires = "page")]
        identity: Option<String>,
        /// Where several have `browser = true`
        #[arg(long, value_name = "NAME", requires = "page")]
        service: Option<String>,
    },
}
