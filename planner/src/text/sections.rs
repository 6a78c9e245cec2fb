//! The sections of a written case: "Precondition: … Steps: … Test data: … Expected: …".

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Section {
    Title,
    Precondition,
    Steps,
    Data,
    Expected,
}

/// Where in a case a token stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub section: Section,
    pub line: usize,
    pub number: Option<Number>,
    /// In the text, where the steps start that test data or an expected result is about.
    pub scope: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// "2.", which may count the results, or the steps that they belong to.
    Listed(usize),
    /// "Step 2".
    OfStep(usize),
}

/// Its groups are in the order of [`Section`].
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?imx) (?:^|[.;!。；！]) [\ \t]* (?:
          (title|(?:用例)?标题)
        | (pre-?conditions?|前置条件|前提条件|前提)
        | ((?:test\ )?steps?|(?:测试|操作)?步骤)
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
pub(crate) fn labels(text: &str) -> Vec<(Section, Range<usize>)> {
    const SECTIONS: [Section; 5] =
        [Section::Title, Section::Precondition, Section::Steps, Section::Data, Section::Expected];
    let label = |found: regex::Captures| {
        let (section, label) = SECTIONS.into_iter().zip(found.iter().skip(1)).find_map(|(own, at)| Some((own, at?)))?;
        Some((section, label.start()..found.get(0)?.end()))
    };
    LABEL.captures_iter(text).filter_map(label).collect()
}

/// `None` for a plain sentence. A case has expected results, and steps or preconditions, each under its label.
/// Numbered steps at its start need none.
pub(crate) fn lines(text: &str, within: Range<usize>) -> Option<Vec<(Part, Range<usize>)>> {
    let mut stretches = vec![(Section::Steps, within.clone())];
    for (section, label) in labels(&text[within.clone()]) {
        stretches.last_mut()?.1.end = within.start + label.start;
        stretches.push((section, within.start + label.end..within.end));
    }
    let has = |wanted| stretches[1..].iter().any(|(section, _)| *section == wanted);
    let starts_a_list = MARKER.find(text[within.clone()].trim_start()).is_some_and(|marker| marker.start() == 0);
    if !has(Section::Expected) || !has(Section::Steps) && !has(Section::Precondition) && !starts_a_list {
        return None;
    }
    let (mut lines, steps_are_labelled) = (Vec::new(), has(Section::Steps));
    let mut scope = 0;
    for (mut section, stretch) in stretches {
        scope = if matches!(section, Section::Steps | Section::Precondition) { stretch.start } else { scope };
        for (mut number, mut span) in items(text, stretch, section) {
            if section == Section::Precondition && !steps_are_labelled && number == Some(Number::Listed(1)) {
                section = Section::Steps;
            }
            if let Some(found) = OF_STEP.captures(&text[span.clone()]) {
                number = found.iter().skip(1).flatten().next()?.as_str().parse().ok().map(Number::OfStep);
                span.start += found[0].len();
            }
            if let Some(found) = AFTER_STEP.captures(&text[span.clone()]).filter(|_| section == Section::Expected) {
                number = found[1].parse().ok().map(Number::OfStep);
                span.end -= found[0].len();
            }
            let bare = text[span.clone()].trim_end_matches(['.', '。']).to_lowercase();
            if !NOTHING.contains(&bare.as_str()) {
                lines.push((Part { section, line: lines.len(), number, scope }, span));
            }
        }
    }
    Some(lines)
}

/// One for each line, and for each number that carries a list on within a line.
fn items(text: &str, stretch: Range<usize>, section: Section) -> Vec<(Option<Number>, Range<usize>)> {
    let (mut items, mut start, mut last) = (Vec::new(), stretch.start, 0);
    for (mut number, line) in text[stretch].split_inclusive('\n').flat_map(surely_apart) {
        let bullet = line.len() - line.trim_start().trim_start_matches(['•', '·']).len();
        let bullet = bullet + if line[bullet..].starts_with("- ") || line[bullet..].starts_with("* ") { 2 } else { 0 };
        let mut from = SURE_MARKER.find(line).filter(|_| number.is_some()).map_or(bullet, |marker| marker.end());
        for found in MARKER.captures_iter(line).filter(|_| section != Section::Title) {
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
