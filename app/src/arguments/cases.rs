use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::ReportOptions;

#[derive(Args)]
#[command(mut_arg("json", |json| json.help(r#"Print {"cases": […], "problems": […], …}"#)))]
#[command(group = ArgGroup::new("reading").args(["check", "list"]).conflicts_with_all([
    "answers", "review", "keep", "overwrite", "verify", "run", "results", "webhook", "junit", "html", "events",
]))]
pub(crate) struct Cases {
    /// .xlsx, .xls, .csv, .tsv, .feature, .md or .txt
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The encoding of text files that are not UTF-8, such as gbk
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Which heading holds the id, title, preconditions, steps, data, expected or tags; or none
    #[arg(long = "column", value_name = "FIELD=HEADING")]
    pub columns: Vec<String>,
    /// Print the cases as they are read, and plan nothing
    #[arg(long)]
    pub list: bool,
    /// Fail if a case and its plan have drifted apart; needs no model and writes nothing
    #[arg(long)]
    pub check: bool,
    /// How many cases are with the model, or run, at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=64))]
    pub jobs: u16,
    /// Give each new plan a trial run, on a disposable environment
    #[arg(long)]
    pub verify: bool,
    /// Answer a question about a case
    #[arg(long = "answer", value_name = "CASE:ID=VALUE", help_heading = "Review")]
    pub answers: Vec<String>,
    /// Ask the open questions one by one
    #[arg(long, conflicts_with = "json", help_heading = "Review")]
    pub review: bool,
    /// Take this case's edited plan as right for it
    #[arg(long, value_name = "CASE", help_heading = "Review")]
    pub keep: Vec<String>,
    /// Plan this case anew, over any edit
    #[arg(long, value_name = "CASE", help_heading = "Review")]
    pub overwrite: Vec<String>,
    /// Then run the cases' plans; any report implies it
    #[arg(long, help_heading = "Reports")]
    pub run: bool,
    /// Write a copy with the results: a file, or a folder for several
    #[arg(long, value_name = "PATH", help_heading = "Reports")]
    pub results: Option<PathBuf>,
    /// Where the --html report will be found [default: its path]
    #[arg(long, value_name = "URL", help_heading = "Reports")]
    pub report_url: Option<String>,
    /// POST the results as JSON
    #[arg(long, value_name = "URL", help_heading = "Reports")]
    pub webhook: Option<String>,
    #[command(flatten)]
    pub reports: ReportOptions,
}
