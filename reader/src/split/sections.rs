//! The sections of a written case: "Precondition: … Steps: … Test data: … Expected: …".

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Section {
    Title,
    Precondition,
    #[default]
    Steps,
    Data,
    Expected,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// "2.", which may count the results, or the steps that they belong to.
    Listed(usize),
    /// "Step 2".
    OfStep(usize),
}

/// Matches the label of a section. The pattern's groups are in the order of [`Section`].
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?imx) (?:^|[.;!。；！]) [\ \t]* (?:
          (title|(?:用例)?标题)
        | (pre-?conditions?|前置条件|前提条件|前提|前置)
        | ((?:test\ )?steps?|(?:测试|操作)?步骤|操作)
        | (test\ data|测试数据)
        | (expected(?:\ results?)?|预期(?:结果)?|期望(?:结果)?)
        ) [\ \t]* [:：]";
    Regex::new(pattern).expect("a valid pattern")
});
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?:^|[\s;；。,，]|\b) (?:[(（]?([0-9]{1,2}) (?:[)）、．]|\.(?:\s|$|\b{end-half}|\b{start})))";
    Regex::new(pattern).expect("a valid pattern")
});
static OF_STEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:(?:(?:after|in|at) )?step ?([0-9]{1,2})\b|第([0-9]{1,2})步后?|步骤([0-9]{1,2})后?)[ :：,，]*")
        .expect("a valid pattern")
});
static AFTER_STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i) after step ?([0-9]{1,2})\.?$").expect("a valid pattern"));
/// These start an item wherever they stand.
static SURE_MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)([①-⑳])|^\s*(?:预期|期望|结果|expected ?|result ?)([0-9]{1,2}) ?[:：.、]|[;；。.] *()(?:step ?[0-9]|第[0-9]+步|步骤[0-9])";
    Regex::new(pattern).expect("a valid pattern")
});
const NOTHING: [&str; 9] = ["", "无", "暂无", "none", "n/a", "na", "-", "/", "—"];

/// Each label of a section, with its colon.
pub fn labels(text: &str) -> Vec<(Section, Range<usize>)> {
    const SECTIONS: [Section; 5] =
        [Section::Title, Section::Precondition, Section::Steps, Section::Data, Section::Expected];
    let label = |found: regex::Captures| {
        let (section, label) = SECTIONS.into_iter().zip(found.iter().skip(1)).find_map(|(own, at)| Some((own, at?)))?;
        Some((section, label.start()..found.get(0)?.end()))
    };
    LABEL.captures_iter(text).filter_map(label).collect()
}

/// The items of a case, each with its section and number. Text under no label is steps, as a plain sentence is.
pub(crate) fn lines(text: &str, within: Range<usize>) -> Vec<(Section, Option<Number>, Range<usize>)> {
    let mut stretches = vec![(Section::Steps, within.clone())];
    for (section, label) in labels(&text[within.clone()]) {
        stretches.last_mut().into_iter().for_each(|(_, stretch)| stretch.end = within.start + label.start);
        stretches.push((section, within.start + label.end..within.end));
    }
    let steps_are_labelled = stretches[1..].iter().any(|(section, _)| *section == Section::Steps);
    let mut lines = Vec::new();
    for (mut section, stretch) in stretches {
        for (mut number, mut span) in items(text, stretch, section) {
            if section == Section::Precondition && !steps_are_labelled && number == Some(Number::Listed(1)) {
                section = Section::Steps;
            }
            if let Some(found) = OF_STEP.captures(&text[span.clone()]) {
                number = found.iter().skip(1).flatten().find_map(|one| one.as_str().parse().ok()).map(Number::OfStep);
                span.start += found[0].len();
            }
            if section == Section::Expected
                && let Some(found) = AFTER_STEP.captures(&text[span.clone()])
            {
                number = found[1].parse().ok().map(Number::OfStep);
                span.end -= found[0].len();
            }
            let bare = text[span.clone()].trim_end_matches(['.', '。']).to_lowercase();
            lines.extend((!NOTHING.contains(&bare.as_str())).then_some((section, number, span)));
        }
    }
    lines
}

/// One for each line, and for each number that carries a list on within a line.
fn items(text: &str, stretch: Range<usize>, section: Section) -> Vec<(Option<Number>, Range<usize>)> {
    let (mut items, mut start, mut last) = (Vec::new(), stretch.start, 0);
    for (mut number, line) in text[stretch].split_inclusive('\n').flat_map(surely_apart) {
        let bullet = line.len() - line.trim_start().trim_start_matches(['•', '·']).len();
        let bullet = bullet + if line[bullet..].starts_with("- ") || line[bullet..].starts_with("* ") { 2 } else { 0 };
        let mut from = match SURE_MARKER.find(line) {
            Some(marker) if number.is_some() => marker.end(),
            _ => bullet,
        };
        for found in MARKER.captures_iter(line) {
            if section == Section::Title {
                break;
            }
            let (whole, digits) = (found.get(0).expect("the match"), found.get(1).expect("the number"));
            let (value, before) = (digits.as_str().parse().unwrap_or(0), &line[from.min(whole.start())..whole.start()]);
            let is_first = line[..whole.start()].trim().is_empty();
            // "The total is 2. The status …" ends a sentence with a number.
            let ends_an_item =
                line[..digits.start()].trim_end_matches([' ', '(', '（']).ends_with(['.', ';', '。', '；']);
            let goes_on =
                value == last + 1 && (ends_an_item || number.is_some()) && whole.end() < line.trim_end().len();
            let is_a_value = section == Section::Data
                || line[..digits.start()].ends_with(|mark: char| mark == '.' || mark.is_ascii_alphanumeric())
                || !ends_an_item && is_led(before);
            let is_decimal =
                line[whole.end()..].starts_with(|next: char| next.is_ascii_digit()) && whole.as_str().ends_with('.');
            if !is_decimal && (is_first || goes_on && !is_a_value) {
                items.push((number, start + from.min(whole.start())..start + whole.start()));
                (number, from, last) = (Some(Number::Listed(value)), whole.end(), value);
            }
        }
        items.push((number, start + from..start + line.len()));
        start += line.len();
    }
    for (_, span) in &mut items {
        let start = span.end - text[span.clone()].trim_start().len();
        *span = start..start + text[start..span.end].trim_end().len();
    }
    items
}

/// The line in pieces, each with the number that it starts with.
fn surely_apart(line: &str) -> Vec<(Option<Number>, &str)> {
    let mut starts = vec![(None, 0)];
    for found in SURE_MARKER.captures_iter(line) {
        let circled =
            found.get(1).and_then(|mark| mark.as_str().chars().next()).map(|mark| mark as usize - '①' as usize + 1);
        let number = circled.or(found.get(2).and_then(|digits| digits.as_str().parse().ok()));
        starts.extend(found.get(3).or(found.get(0)).map(|at| (number.map(Number::Listed), at.start())));
    }
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([line.len()]);
    starts.iter().zip(ends).map(|((number, start), end)| (*number, &line[*start..end])).collect()
}

/// Whether a value is due after these words.
fn is_led(before: &str) -> bool {
    let before = before.trim_end();
    before.ends_with(['=', ':', '：', '为', '是', '于'])
        || before.rsplit(' ').next().is_some_and(|word| ["is", "be", "to", "of", "by", "equals"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_cut_at_its_labels_and_numbers_but_not_at_a_value() {
        let text = "Precondition: none\nSteps: 1. Order 2. Set the total to 3. Expected: Step 1: the total is 2.5";
        let found: Vec<_> =
            lines(text, 0..text.len()).into_iter().map(|(own, number, span)| (own, number, &text[span])).collect();
        let expected = [
            (Section::Steps, Some(Number::Listed(1)), "Order"),
            (Section::Steps, Some(Number::Listed(2)), "Set the total to 3."),
            (Section::Expected, Some(Number::OfStep(1)), "the total is 2.5"),
        ];
        assert_eq!(found, expected);
    }
}
