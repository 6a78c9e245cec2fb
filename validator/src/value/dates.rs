//! Calendar functions for expressions, so that a plan can say "next Friday". A time is RFC 3339 text, or the
//! milliseconds since 1970.

use std::sync::Arc;

use cel::{Context, ExecutionError, ResolveResult, Value as Cel};
use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat, TimeDelta, Utc};

pub(super) const NAMES: [&str; 6] = ["date", "add_days", "next_weekday", "epoch_ms", "iso_time", "http_time"];

pub(super) fn add_to(context: &mut Context) {
    let date = |time: Arc<String>| -> ResolveResult { Ok(parse("date", &time)?.date_naive().to_string().into()) };
    let add_days = |time: Arc<String>, days: i64| later("add_days", parse("add_days", &time)?, days);
    let next_weekday = |time: Arc<String>, weekday: i64| {
        let time = parse("next_weekday", &time)?;
        if !(1..=7).contains(&weekday) {
            return Err(ExecutionError::function_error("next_weekday", "a weekday is 1 (Monday) to 7"));
        }
        later("next_weekday", time, (weekday - i64::from(time.weekday().number_from_monday()) - 1).rem_euclid(7) + 1)
    };
    let epoch_ms = |time: Cel| -> ResolveResult { Ok(instant("epoch_ms", &time)?.timestamp_millis().into()) };
    let iso_time = |time: Cel| -> ResolveResult {
        Ok(instant("iso_time", &time)?.to_rfc3339_opts(SecondsFormat::Millis, true).into())
    };
    let http_time = |time: Cel| -> ResolveResult {
        Ok(instant("http_time", &time)?.format("%a, %d %b %Y %T GMT").to_string().into())
    };
    let free = "a name that CEL does not use";
    context.add_function(NAMES[0], date).expect(free);
    context.add_function(NAMES[1], add_days).expect(free);
    context.add_function(NAMES[2], next_weekday).expect(free);
    context.add_function(NAMES[3], epoch_ms).expect(free);
    context.add_function(NAMES[4], iso_time).expect(free);
    context.add_function(NAMES[5], http_time).expect(free);
}

fn instant(function: &str, time: &Cel) -> Result<DateTime<Utc>, ExecutionError> {
    let milliseconds = match time {
        Cel::String(text) => return Ok(parse(function, text)?.to_utc()),
        other => super::expression::to_json(other).ok().and_then(|own| own.as_f64()),
    };
    let instant = milliseconds.and_then(|own| DateTime::from_timestamp_millis(own as i64));
    instant.ok_or_else(|| ExecutionError::function_error(function, "it takes a time, or the milliseconds since 1970"))
}

fn parse(function: &str, time: &str) -> Result<DateTime<FixedOffset>, ExecutionError> {
    DateTime::parse_from_rfc3339(time)
        .map_err(|_| ExecutionError::function_error(function, "it takes an RFC 3339 time, such as run.now"))
}

fn later(function: &str, time: DateTime<FixedOffset>, days: i64) -> ResolveResult {
    let moved = TimeDelta::try_days(days).and_then(|days| time.checked_add_signed(days));
    let moved = moved.ok_or_else(|| ExecutionError::function_error(function, "the day is out of range"))?;
    Ok(moved.to_rfc3339_opts(SecondsFormat::Secs, true).into())
}
