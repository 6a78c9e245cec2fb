//! The one order of values, for the operators `lt` to `ge` and for `<` to `>=` in expressions.

use std::cmp::Ordering;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use serde_json::Value;

use super::compare::compare_numbers;

/// No time zone is further from UTC.
const WIDEST_ZONE: TimeDelta = TimeDelta::hours(14);

#[derive(Clone, Copy)]
enum Time {
    Zoned(DateTime<FixedOffset>),
    Local(NaiveDateTime),
    Day(NaiveDate),
    OfDay(NaiveTime),
}

/// Orders two numbers or two times. Other text has no order here, because as text "900" would come after "1000".
pub fn order(left: &Value, right: &Value) -> Result<Ordering, String> {
    if let (Value::Number(left), Value::Number(right)) = (left, right) {
        return compare_numbers(left, right).ok_or("the numbers are too large to compare exactly".into());
    }
    let times = time(left).zip(time(right)).ok_or(
        "only two numbers or two times have an order; in an expression, \
        double(x) makes text a number, and bytes(x) orders text by its characters",
    )?;
    order_times(times)
}

/// As [`order`], for a `written` value that a tester typed into the plan. A tester writes a time as the service shows it,
/// so if only one of the two times has a zone, both are read in that zone.
pub fn order_to_written(actual: &Value, written: &Value) -> Result<Ordering, String> {
    match time(actual).zip(time(written)) {
        Some((Time::Local(left), Time::Zoned(right))) => Ok(left.cmp(&right.naive_local())),
        Some((Time::Zoned(left), Time::Local(right))) => Ok(left.naive_local().cmp(&right)),
        _ => order(actual, written),
    }
}

fn order_times(times: (Time, Time)) -> Result<Ordering, String> {
    let instant = |time| match time {
        Time::Zoned(time) => Ok(time.naive_utc()),
        Time::Local(time) => Ok(time),
        Time::Day(day) => Ok(day.and_time(NaiveTime::MIN)),
        Time::OfDay(_) => Err("a time of day cannot be ordered against a date"),
    };
    if let (Time::OfDay(left), Time::OfDay(right)) = times {
        return Ok(left.cmp(&right));
    }
    let (left, right) = (instant(times.0)?, instant(times.1)?);
    let lacks_a_zone = matches!(times, (Time::Local(_), Time::Zoned(_)) | (Time::Zoned(_), Time::Local(_)));
    if lacks_a_zone && (left - right).abs() <= WIDEST_ZONE {
        return Err("one of the times has no zone, and their order depends on it; \
            add the service's zone in an expression, as in order.created + '+08:00' > run.now"
            .into());
    }
    Ok(left.cmp(&right))
}

/// Reads times that start with the year, HTTP and e-mail dates, and times of day. In `01/02/2027` the month is in doubt, so it is no time.
fn time(value: &Value) -> Option<Time> {
    let text = value.as_str()?.trim();
    if let Ok(time) = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)) {
        return Some(Time::Zoned(time));
    }
    if !text.get(..4).is_some_and(|year| year.bytes().all(|digit| digit.is_ascii_digit())) {
        return time_of_day(text).filter(|(_, rest)| rest.is_empty()).map(|(time, _)| Time::OfDay(time));
    }
    let forms = ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日"];
    let (day, rest) = forms.iter().find_map(|form| NaiveDate::parse_and_remainder(text, form).ok())?;
    if rest.is_empty() {
        return Some(Time::Day(day));
    }
    let (clock, zone) = time_of_day(rest.trim_start_matches(['T', 't', ' ']))?;
    // Go adds the zone's name after its offset, and Java adds it in brackets.
    let offset = match zone.trim_start().split([' ', '[']).next()? {
        "" => return Some(Time::Local(day.and_time(clock))),
        "Z" | "z" | "UTC" | "GMT" => FixedOffset::east_opt(0)?,
        hours if hours.len() == 3 => format!("{hours}:00").parse().ok()?,
        offset => offset.parse().ok()?,
    };
    day.and_time(clock).and_local_timezone(offset).single().map(Time::Zoned)
}

fn time_of_day(text: &str) -> Option<(NaiveTime, &str)> {
    ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|form| NaiveTime::parse_and_remainder(text, form).ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_usual_spellings_of_a_time_compare() {
        for (earlier, later) in [
            ("2027-02-09 00:30:20", "2027-02-09 00:30:21"),
            ("2027/2/9 0:30", "2027-02-09T00:30:00.5"),
            ("2027-02-09", "2027年2月9日 00:01"),
            ("2027-02-09 08:00:00+08", "2027-02-09 00:00:01 UTC"),
            ("2027-02-09 08:00:00.1 +0800 CST", "Tue, 09 Feb 2027 00:00:01 GMT"),
            ("2027-02-09T08:00+08:00[Asia/Shanghai]", "2027-02-09T00:00:01Z"),
            ("2027-02-08T00:00:00Z", "2027-02-09 00:30:21"),
            ("9:30", "10:00:00"),
        ] {
            assert_eq!(order(&json!(earlier), &json!(later)), Ok(Ordering::Less), "{earlier}");
            assert_eq!(order(&json!(later), &json!(earlier)), Ok(Ordering::Greater), "{later}");
        }
    }

    #[test]
    fn an_order_that_is_in_doubt_is_an_error() {
        let (local, zoned) = (json!("2027-02-09 08:00:00"), json!("2027-02-09T05:00:00Z"));
        assert!(order(&local, &zoned).is_err_and(|cause| cause.contains("no zone")));
        assert_eq!(order_to_written(&local, &zoned), Ok(Ordering::Greater));
        for (left, right) in [("900.00", "1000.00"), ("01/02/2027", "02/01/2027"), ("09:30", "2027-02-09"), ("a", "b")]
        {
            assert!(order(&json!(left), &json!(right)).is_err(), "{left}");
        }
    }
}
