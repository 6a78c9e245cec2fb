//! The flags of `import`, `record` and `export`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

#[derive(Args)]
pub(crate) struct Import {
    /// Postman collections with their environments and data files, HAR files, files of curl commands, or Arazzo documents
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Where the service is [default: where the files say]
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Replace plans that exist
    #[arg(long)]
    pub overwrite: bool,
    /// Print {"plans": […], "requests": …, "checks": {"carried": …, "left": …}}
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Record {
    /// The service of skillflow.toml to forward to
    #[arg(long, value_name = "NAME")]
    pub service: String,
    /// A loopback address. Port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7980")]
    pub listen: SocketAddr,
    /// The plan to write when Ctrl-C ends the recording
    #[arg(long, short = 'o', value_name = "FILE.json")]
    pub save: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    pub overwrite: bool,
}

#[derive(Args)]
pub(crate) struct Export {
    /// Plans, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_name = "FORMAT")]
    pub to: Format,
    /// A file, or a folder for one file of each case [default: stdout]
    #[arg(long, short = 'o', value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    pub overwrite: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    /// An Arazzo 1.0 document, in YAML unless the output ends in .json
    Arazzo,
    /// Files for Hurl 8
    Hurl,
    /// A bash script that uses curl and jq
    Curl,
}
