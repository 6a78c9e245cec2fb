//! Days that depend on the day of the run, as expressions over `run.now`.

use super::numerals;

const NEAR: [(&str, i64); 12] = [
    ("day after tomorrow", 2),
    ("today", 0),
    ("tomorrow", 1),
    ("yesterday", -1),
    ("next week", 7),
    ("今 天", 0),
    ("明 天", 1),
    ("大 后 天", 3),
    ("后 天", 2),
    ("昨 天", -1),
    ("前 天", -2),
    ("今 日", 0),
];
/// What follows a number, and how many days each stands for.
const DISTANCES: [(&str, i64); 10] = [
    ("days from now", 1),
    ("days from today", 1),
    ("days later", 1),
    ("days ago", -1),
    ("weeks from now", 7),
    ("天 之 后", 1),
    ("天 以 后", 1),
    ("天 后", 1),
    ("天 前", -1),
    ("周 后", 7),
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The time that `words` start with, and how many of them it takes.
pub(super) fn leading(words: &[String]) -> Option<(usize, String)> {
    let after = |from: usize, phrase: &str| {
        let end = from + phrase.split(' ').count();
        words.get(from..end)?.iter().eq(phrase.split(' ')).then_some(end)
    };
    let number = |from: usize| {
        let digits = words.get(from)?.parse::<u16>().ok().map(|number| (1, u64::from(number)));
        let (length, number) = digits.or_else(|| numerals::leading(&words[from..]))?;
        Some((from + length, i64::from(u16::try_from(number).ok()?)))
    };
    let in_days = |(end, days): (usize, i64)| {
        (end, if days == 0 { "run.now".into() } else { format!("add_days(run.now, {days})") })
    };

    let near = NEAR.iter().find_map(|(phrase, days)| Some((after(0, phrase)?, *days)));
    let counted = || {
        let (end, count) = number(0)?;
        DISTANCES.iter().find_map(|(phrase, days)| Some((after(end, phrase)?, count * days)))
    };
    let within = || {
        let (end, count) = number(after(0, "in")?)?;
        [("days", 1), ("weeks", 7), ("week", 7)].iter().find_map(|(unit, days)| Some((after(end, unit)?, count * days)))
    };
    let next_weekday = || {
        let day = WEEKDAYS.iter().position(|day| after(0, &format!("next {day}")).is_some())?;
        Some((2, format!("next_weekday(run.now, {})", day + 1)))
    };
    // 下周五 is in the next calendar week, even when this week's Friday is still to come.
    let in_next_week = || {
        let end = after(0, "下 周").or(after(0, "下 星 期"))?;
        let day =
            "一二三四五六日天".chars().position(|day| words.get(end).is_some_and(|word| word.starts_with(day)))?;
        Some((end + 1, format!("add_days(next_weekday(run.now, 1), {})", day.min(6))))
    };
    near.or_else(counted).or_else(within).map(in_days).or_else(next_weekday).or_else(in_next_week)
}
