//! Hands each event of a run to every report that is asked for.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use skillflow_project::OutputFile;
use skillflow_report::{self as report, Annotations, Junit, Summary, Unrun, html};
use skillflow_runner::{CaseRecord, Event, Evidence, Recorder, RunReport};
use skillflow_validator::Invalid;

use crate::arguments::ReportOptions;
use crate::exit::Stop;
use crate::output;

const PROGRESS_TICK: Duration = Duration::from_millis(250);
/// How much of a file is read to tell whether it is one of skillflow's reports.
const REPORT_START_BYTES: u64 = 1024;

pub(crate) struct Reports {
    screen: Screen,
    evidence: Evidence,
    recorder: Recorder,
    progress: Option<ProgressBar>,
    junit: Option<(Junit, OutputFile)>,
    html: Option<OutputFile>,
    events: Option<OutputFile>,
    github: Option<Github>,
    run: Option<RunReport>,
}

enum Screen {
    Json,
    #[cfg_attr(not(any(feature = "cases", feature = "generate")), expect(dead_code))]
    Silent,
    /// Each step of one case, as it happens.
    Steps {
        is_verbose: bool,
    },
    Cases(Summary),
}

/// However a run ends, the log takes commands again.
struct Github {
    annotations: Annotations,
    print: fn(&str),
}

impl Drop for Github {
    fn drop(&mut self) {
        (self.print)(&self.annotations.finish());
    }
}

impl Reports {
    /// Fails now if a file cannot be written, or holds something else: `--junit plans/*.json` would take the first plan.
    pub fn open(options: &ReportOptions, cases: usize) -> Result<Self, Stop> {
        let paths = options.files();
        let mut given: Vec<_> = paths.into_iter().flatten().filter_map(|path| std::path::absolute(path).ok()).collect();
        given.sort();
        let is_taken =
            |path: &&PathBuf| path.metadata().is_ok_and(|own| own.is_file() && own.len() > 0) && !is_a_report(path);
        let twice = given.array_windows().find(|[one, next]| one == next).map(|[one, _]| one);
        if let Some(path) = given.iter().find(is_taken).or(twice) {
            return Err(overwriting(path));
        }
        let [junit, html, events] = paths.map(|path| path.as_deref().map(OutputFile::replace).transpose());
        let (junit, mut html, events) = (junit?.map(|file| (Junit::default(), file)), html?, events?);
        html.iter_mut().for_each(|file| file.write(html::START));

        let screen = match cases {
            _ if options.json => Screen::Json,
            1 => Screen::Steps { is_verbose: options.verbose },
            _ => Screen::Cases(Summary::new(options.verbose)),
        };
        let is_brief = matches!(screen, Screen::Cases(_)) && !options.verbose && html.is_none() && events.is_none();
        let evidence = if is_brief { Evidence::OfFailures } else { Evidence::All };
        let github = std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true").then(|| {
            let annotations = Annotations::new(format!("{:032x}", fastrand::u128(..)));
            Github { annotations, print: if options.json { output::err } else { output::out } }
        });
        github.iter().for_each(|github| (github.print)(&github.annotations.start()));
        Ok(Self {
            screen,
            evidence,
            recorder: Recorder::default(),
            progress: None,
            junit,
            html,
            events,
            github,
            run: None,
        })
    }

    /// Turns off the terminal report, for a command that prints its own output.
    #[cfg(any(feature = "cases", feature = "generate"))]
    pub fn silent(self) -> Self {
        Self { screen: Screen::Silent, ..self }
    }

    /// Adds to the HTML report how strong each plan's checks are.
    #[cfg(feature = "generate")]
    pub fn add_strength(&mut self, plans: &serde_json::Value) {
        self.html.iter_mut().for_each(|file| file.write(html::strength(plans)));
    }

    /// The least detail that the runner must keep for these reports.
    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    pub fn invalid(&mut self, invalid: &Invalid) {
        self.github.iter_mut().for_each(|github| github.annotations.add_invalid(invalid));
        if let Some(first) = invalid.diagnostics.first() {
            let all = invalid
                .diagnostics
                .iter()
                .map(|one| format!("{}, line {}: {}; {}", one.file, one.line, one.message, one.help));
            let message = &Vec::from_iter(all).join("\n");
            self.unrun(Unrun {
                name: &first.file,
                file: &first.file,
                written: None,
                error: Some("invalid_plan"),
                message,
            });
        }
        if !matches!(self.screen, Screen::Json) {
            return output::err(&report::diagnostics(invalid));
        }
        for diagnostic in &invalid.diagnostics {
            let mut line = json!(diagnostic);
            line["event"] = "diagnostic".into();
            output::json(line);
        }
    }

    /// Adds a test that could not run, so that CI does not take its absence for a pass.
    pub fn unrun(&mut self, test: Unrun) {
        self.junit.iter_mut().for_each(|(junit, _)| junit.add_unrun(&test));
    }

    /// Gives the case that the event ends.
    pub fn add(&mut self, event: Event) -> Option<CaseRecord> {
        self.events.iter_mut().for_each(|file| file.write(format!("{}\n", json!(event))));
        match (&self.screen, &event) {
            (Screen::Json, _) => output::json(json!(event)),
            (Screen::Steps { is_verbose: true }, _) => output::out(&report::event_in_full(&event)),
            (Screen::Steps { .. }, _) => output::out(&report::event(&event)),
            (Screen::Cases(_), Event::RunStarted(run)) => self.progress = progress_bar(run.cases),
            (Screen::Cases(summary), Event::RunFinished(run)) => {
                self.progress.take().iter().for_each(ProgressBar::finish_and_clear);
                output::out(&summary.end(run));
            }
            _ => {}
        }
        if let Event::RunFinished(run) = event {
            self.run = Some(run);
            return None;
        }
        self.recorder.add(event).inspect(|record| self.add_case(record))
    }

    fn add_case(&mut self, record: &CaseRecord) {
        self.junit.iter_mut().for_each(|(junit, _)| junit.add(record));
        self.html.iter_mut().for_each(|file| file.write(html::case(record)));
        self.github.iter_mut().for_each(|github| github.annotations.add(record));
        let Screen::Cases(summary) = &mut self.screen else { return };
        let text = summary.case(record);
        match &self.progress {
            Some(bar) => {
                bar.inc(1);
                bar.suspend(|| output::out(&text));
            }
            None => output::out(&text),
        }
    }

    /// Writes every file that it can, and gives the first failure.
    pub fn finish(self) -> Result<(), Stop> {
        let run = self.run.as_ref();
        let junit = self.junit.map(|(junit, file)| (file, junit.finish(run.map_or(0.0, |run| run.duration_ms))));
        let files = [junit, self.html.zip(run.map(html::end)), self.events.zip(run.map(|_| String::new()))];
        let finished = files.into_iter().flatten().map(|(mut file, end)| {
            file.write(end);
            file.finish()
        });
        Ok(finished.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?)
    }
}

pub(crate) fn overwriting(path: &Path) -> Stop {
    Stop::usage(format!("a report would overwrite {}; give it a file of its own", path.display()))
}

fn is_a_report(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(REPORT_START_BYTES).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    start.starts_with(Junit::START)
        || start.starts_with(r#"{"event":"run_started""#)
        || start.starts_with("<!doctype html>") && start.contains(html::TITLE)
}

/// So that an earlier run's report cannot pass for that of a command which stops early.
pub(crate) fn remove_earlier(files: &[&Option<PathBuf>]) {
    let earlier = files.iter().copied().flatten().filter(|path| path.is_file() && is_a_report(path));
    earlier.for_each(|path| drop(OutputFile::replace(path)));
}

pub(crate) fn progress_bar(cases: usize) -> Option<ProgressBar> {
    let is_plain =
        !std::io::stdout().is_terminal() || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if is_plain {
        return None;
    }
    let style = ProgressStyle::with_template("{bar:30.green} {pos} of {len} cases, {elapsed}").ok()?;
    let bar = ProgressBar::new(cases as u64).with_style(style);
    bar.enable_steady_tick(PROGRESS_TICK);
    Some(bar)
}
