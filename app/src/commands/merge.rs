//! `report`: the events of a run's shards as one run.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use skillflow_runner::{Event, RunReport, RunStart, Shard};

use crate::arguments::ReportOptions;
use crate::exit::{Exit, Stop};
use crate::reports::{Reports, overwriting};

pub(super) fn merge(files: &[PathBuf], options: &ReportOptions) -> Result<Exit, Stop> {
    let real: Vec<_> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let is_read = |path: &&PathBuf| path.canonicalize().is_ok_and(|path| real.contains(&path));
    if let Some(path) = options.files().into_iter().flatten().find(is_read) {
        return Err(overwriting(path));
    }
    let mut attempts = Vec::new();
    let runs: Vec<_> = files.iter().map(|file| whole_run(file, &mut attempts)).collect::<Result<_, _>>()?;
    refuse_gaps(&runs.iter().map(|(start, _)| start.shard.as_ref()).collect::<Vec<_>>())?;
    attempts.sort();
    if let Some([(_, one), (_, other)]) = attempts.array_windows().find(|[one, next]| one.0 == next.0) {
        return Err(Stop::usage(format!("{} and {} hold the same run; give it once", one.display(), other.display())));
    }

    let total = runs.iter().map(|(_, end)| end.clone()).reduce(RunReport::merged).ok_or(Stop::usage("name a file"))?;
    let (mut reports, mut start) = (Reports::open(options, usize::MAX)?, RunStart::default());
    start.cases = total.cases;
    reports.add(Event::RunStarted(start));
    let mut earlier = 0;
    for (file, (start, _)) in files.iter().zip(&runs) {
        each_event(file, |mut event| {
            if let Some(case) = event.case_mut() {
                case.number += earlier;
                reports.add(event);
            }
        })?;
        earlier += start.cases;
    }
    let total = total.unless_nothing_ran();
    let exit = total.outcome.into();
    reports.add(Event::RunFinished(total));
    reports.finish().map(|()| exit)
}

fn each_event(file: &Path, mut take: impl FnMut(Event)) -> Result<(), Stop> {
    let unreadable = |cause: std::io::Error| Stop::usage(format!("cannot read {}: {cause}", file.display()));
    for (number, line) in (1..).zip(BufReader::new(File::open(file).map_err(unreadable)?).lines()) {
        let line = line.map_err(unreadable)?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            take(serde_json::from_str(line).map_err(|_| {
                Stop::usage(format!(
                    "line {number} of {} is no event of a run; give what --events or --json wrote",
                    file.display()
                ))
            })?);
        }
    }
    Ok(())
}

/// A shard that was killed must not pass for a small one.
fn whole_run<'f>(file: &'f Path, attempts: &mut Vec<(String, &'f Path)>) -> Result<(RunStart, RunReport), Stop> {
    let (mut starts, mut ends, mut cases) = (Vec::new(), Vec::new(), 0);
    each_event(file, |event| match event {
        Event::RunStarted(start) => starts.push(start),
        Event::CaseStarted { case, run_id } => attempts.push((format!("{run_id} {}", case.name), file)),
        Event::RunFinished(end) => ends.push(end),
        Event::CaseFinished(_) | Event::CaseSkipped(_) => cases += 1,
        _ => {}
    })?;
    match (&starts[..], &ends[..]) {
        ([start], [end]) if start.cases == cases => Ok((start.clone(), end.clone())),
        _ => Err(Stop::usage(format!("{} does not hold one whole run; run that shard again", file.display()))),
    }
}

fn refuse_gaps(shards: &[Option<&Shard>]) -> Result<(), Stop> {
    let shards: Vec<_> = shards.iter().flatten().collect();
    for Shard { of, suite, .. } in &shards {
        let count = |number| {
            shards.iter().filter(|other| (other.number, &other.of, &other.suite) == (number, of, suite)).count()
        };
        if let Some(number) = (1..=*of).find(|number| count(*number) != 1) {
            let fault = if count(number) > 1 {
                "is given twice"
            } else {
                "is missing, or ran other plans or another --env than the rest"
            };
            return Err(Stop::usage(format!("shard {number}/{of} {fault}")));
        }
    }
    Ok(())
}
