//! Feature files. The `gherkin` crate refuses or misreads 10 of the 50 files of Cucumber's own tests, so they are read here.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use skillflow_registry::is_secret_name;

use super::found::Found;
use super::headings::id_and_title;
use super::keywords::{Keyword, Language};
use crate::case::{Case, Line, Section, Variant, is_manual, tidy};
use crate::limits;

static LANGUAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^#\s*language\s*[:：]\s*(\S+)$").expect("a valid pattern"));
/// `@id:X`, and the tags of TestRail and Xray.
static ID_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:id[:=](.+)|(C[0-9]+|TC[-_]?[0-9]\S*)|TEST_(\S+-[0-9]+))$").expect("a valid pattern")
});

/// A feature, a rule, a background, a scenario or its examples.
struct Block {
    kind: Keyword,
    name: String,
    line: usize,
    tags: Vec<String>,
    steps: Vec<Step>,
    rows: Vec<Vec<String>>,
    /// The line of each of those rows.
    row_lines: Vec<usize>,
    mistake: Option<(usize, String)>,
}

struct Step {
    kind: Keyword,
    text: String,
    line: usize,
    rows: Vec<Vec<String>>,
    document: Option<String>,
}

/// The cells that lie between two pipes.
pub(super) fn cells(line: &str) -> Vec<String> {
    let (mut cells, mut cell, mut letters) = (Vec::new(), String::new(), line.trim().chars().skip(1));
    while let Some(letter) = letters.next() {
        match (letter, if letter == '\\' { letters.next() } else { None }) {
            ('|', _) => cells.push(
                std::mem::take(&mut cell).trim_matches(|space: char| space.is_whitespace() && space != '\n').to_owned(),
            ),
            (_, Some('n')) => cell.push('\n'),
            (_, Some(escaped @ ('|' | '\\'))) => cell.push(escaped),
            (_, other) => cell.extend([letter].into_iter().chain(other)),
        }
    }
    cells
}

impl Block {
    fn new(kind: Keyword, name: &str, line: usize, tags: Vec<String>) -> Self {
        let (steps, rows, row_lines, mistake) = Default::default();
        Self { kind, name: name.to_owned(), line, tags, steps, rows, row_lines, mistake }
    }

    /// Adds a row to the table of the last step, or else to the block's own examples.
    fn add_row(&mut self, number: usize, row: Vec<String>) {
        let rows = self.steps.last_mut().map_or(&mut self.rows, |step| &mut step.rows);
        if rows.first().is_some_and(|first| first.len() != row.len()) {
            self.mistake.get_or_insert((number, "the row has not as many cells as the table's first".into()));
        }
        rows.push(row);
        self.row_lines.push(number);
    }
}

/// Reads a doc string up to its closing fence, or gives `None` if it has none.
fn document<'t>(lines: impl Iterator<Item = &'t str>, fence: &str) -> Option<String> {
    let mut inside = Vec::new();
    for line in lines {
        if line.starts_with(fence) {
            return Some(inside.join(" "));
        }
        inside.push(line);
    }
    None
}

fn blocks(text: &str) -> Result<Vec<Block>, String> {
    let (mut blocks, mut tags, mut lines) = (Vec::<Block>::new(), Vec::new(), (1..).zip(text.lines().map(str::trim)));
    let mut language =
        Language::named(if text.lines().any(|line| line.trim().starts_with("功能")) { "zh" } else { "en" })?;
    let is_a_step = |kind| matches!(kind, Keyword::Given | Keyword::When | Keyword::Then | Keyword::And);
    while let Some((number, line)) = lines.next() {
        let fence = ["\"\"\"", "```"].into_iter().find(|fence| line.starts_with(fence));
        match (language.split(line), blocks.last_mut()) {
            (_, None) if LANGUAGE.is_match(line) => language = Language::named(&LANGUAGE.replace(line, "$1"))?,
            _ if line.is_empty() || line.starts_with('#') => {}
            _ if line.starts_with('@') => {
                let written = line.split(" #").next().unwrap_or_default().split('@').map(str::trim);
                tags.extend(written.filter(|tag| !tag.is_empty()).map(str::to_owned));
            }
            (Some((kind, text)), Some(block))
                if is_a_step(kind) && matches!(block.kind, Keyword::Background | Keyword::Scenario) =>
            {
                block.steps.push(Step { kind, text: text.to_owned(), line: number, rows: Vec::new(), document: None });
            }
            (Some((kind, name)), last) if !is_a_step(kind) && (last.is_some() || kind == Keyword::Feature) => {
                blocks.push(Block::new(kind, name, number, std::mem::take(&mut tags)));
            }
            (_, None) => return Err(format!("line {number} comes before \"Feature:\"; start with that")),
            (_, Some(block))
                if line.starts_with('|') && (block.kind == Keyword::Examples || !block.steps.is_empty()) =>
            {
                block.add_row(number, cells(line));
            }
            (_, Some(Block { steps, rows, mistake, .. })) => match (fence, steps.last_mut()) {
                (Some(fence), Some(step)) => {
                    let unclosed = || format!("the {fence} on line {number} is never closed; close it");
                    step.document = Some(document(lines.by_ref().map(|(_, line)| line), fence).ok_or_else(unclosed)?);
                }
                // Any text before the first step is a description.
                (_, None) if rows.is_empty() => {}
                _ => drop(
                    mistake
                        .get_or_insert((number, "the line is no step; start it with Given, When, Then or And".into())),
                ),
            },
        }
    }
    Ok(blocks)
}

/// `stem` starts the ids of scenarios that have none.
pub(super) fn read(text: &str, stem: &str, found: &mut Found) -> Result<(), String> {
    let (blocks, mut taken) = (blocks(text)?, HashMap::<String, usize>::new());
    let (mut around, mut budget) = (Vec::<&Block>::new(), limits::FILE_BYTES as usize);
    for (at, block) in blocks.iter().enumerate() {
        match block.kind {
            Keyword::Feature => around.clear(),
            Keyword::Rule => {
                around.truncate(around.iter().position(|outer| outer.kind == Keyword::Rule).unwrap_or(around.len()))
            }
            Keyword::Examples => continue,
            _ => {}
        }
        if block.kind != Keyword::Scenario {
            around.push(block);
            continue;
        }
        let mut examples: Vec<_> = blocks[at + 1..].iter().take_while(|next| next.kind == Keyword::Examples).collect();
        if !examples.iter().all(|table| is_manual(&table.tags)) {
            examples.retain(|table| !is_manual(&table.tags));
        }
        let tagged = block
            .tags
            .iter()
            .find_map(|tag| ID_TAG.captures(tag)?.iter().skip(1).flatten().next().map(|id| id.as_str()));
        let (id, title) =
            tagged.map(|id| (id, block.name.as_str())).or(id_and_title(&block.name)).unwrap_or(("", &block.name));
        let id = if id.is_empty() { derived_id(stem, title, &mut taken) } else { id.to_owned() };
        let all = || around.iter().copied().chain([block]);
        let count = examples.iter().map(|table| table.rows.len().saturating_sub(1)).sum::<usize>();
        let size = filled_size(all(), &examples);
        let over_limit = match size {
            None => Some(limits::case_too_long()),
            _ if count > limits::EXAMPLES => Some(format!("it has over {} examples; split it", limits::EXAMPLES)),
            _ => None,
        };
        let over_limit = over_limit.map(|message| (block.line, message));
        // A background is repeated in every scenario, and an outline for every example.
        let total = if over_limit.is_some() { limits::CASE_BYTES } else { size.unwrap_or_default() * count.max(1) };
        budget = budget.checked_sub(total).ok_or_else(limits::too_large)?;
        if let Some((line, message)) = all()
            .chain(examples.iter().copied())
            .find_map(|own| own.mistake.clone())
            .or(over_limit)
            .or_else(|| examples.iter().find_map(|table| missing_number(table, block)))
        {
            found.problem(format!("line {line}"), Some(id), message);
            continue;
        }
        found.cases.push(Case { id, ..scenario(title, block, &around, &examples) });
    }
    Ok(())
}

/// Makes a case, with no id yet. `around` has the feature, the rule and the backgrounds that the scenario belongs to.
fn scenario(title: &str, block: &Block, around: &[&Block], examples: &[&Block]) -> Case {
    let all = || around.iter().copied().chain([block]);
    let mut tags: Vec<_> = all().flat_map(|own| own.tags.clone()).collect();
    let steps: Vec<_> = if block.steps.is_empty() { Vec::new() } else { all().flat_map(|own| &own.steps).collect() };
    let mut variants = Vec::new();
    if examples.is_empty() {
        variants.push(variant(title, tags.clone(), &steps, &[], &[]));
    }
    for table in examples {
        for row in table.rows.iter().skip(1) {
            variants.push(variant(title, [&tags[..], &table.tags].concat(), &steps, &table.rows[0], row));
        }
    }
    tags.extend(examples.iter().flat_map(|table| table.tags.clone()));
    Case { title: tidy(title), tags, place: format!("line {}", block.line), variants, ..Case::default() }
}

/// The most that a scenario comes to with an example's values in it. `None` is past the limit.
fn filled_size<'b>(blocks: impl Iterator<Item = &'b Block>, examples: &[&Block]) -> Option<usize> {
    let longest = examples.iter().flat_map(|table| table.rows.iter().flatten()).map(String::len).max().unwrap_or(0);
    let mut texts = blocks.flat_map(|block| {
        let steps =
            block.steps.iter().flat_map(|step| step.rows.iter().flatten().chain(&step.document).chain([&step.text]));
        steps.chain(&block.tags).chain([&block.name])
    });
    texts.try_fold(0, |size, text| {
        Some(size + 1 + text.len() + text.matches('<').count() * longest).filter(|size| *size <= limits::CASE_BYTES)
    })
}

/// Finds an empty cell in a column of numbers that a step has in its words. Without its number, the step would mean something else.
fn missing_number(examples: &Block, outline: &Block) -> Option<(usize, String)> {
    let (names, rows) = examples.rows.split_first()?;
    names.iter().enumerate().find_map(|(column, name)| {
        let (slot, mut cells) = (format!("<{name}>"), rows.iter().filter_map(|row| row.get(column)));
        let is_bare = |step: &Step| step.text.replace(&format!("\"{slot}\""), "").contains(&slot);
        let numbers = cells.clone().filter(|cell| !cell.is_empty());
        let is_of_numbers =
            numbers.clone().next().is_some() && numbers.into_iter().all(|cell| cell.parse::<f64>().is_ok());
        let row = cells.position(String::is_empty)?;
        if !is_of_numbers || !outline.steps.iter().any(is_bare) {
            return None;
        }
        let message = format!("this row has no `{name}`; fill it in, or write a scenario that leaves it out");
        Some((*examples.row_lines.get(row + 1)?, message))
    })
}

fn derived_id(stem: &str, title: &str, taken: &mut HashMap<String, usize>) -> String {
    let words = format!("{stem} {title}").to_lowercase();
    let words: Vec<_> = words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let id: String = words.join("-").chars().take(limits::ID_CHARS - 6).collect();
    let count = taken.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
    if *count == 1 { id } else { format!("{id}-{count}") }
}

fn variant(title: &str, tags: Vec<String>, steps: &[&Step], names: &[String], row: &[String]) -> Variant {
    let filled = |text: &str| {
        let fill = |text: String, (name, value): (&String, &String)| {
            if text.len() > limits::CASE_BYTES { text } else { text.replace(&format!("<{name}>"), value) }
        };
        tidy(&names.iter().zip(row).fold(text.to_owned(), fill))
    };
    let (mut lines, mut section) = (Vec::new(), Section::Step);
    for step in steps {
        section = match step.kind {
            Keyword::Given
                if lines.iter().all(|line: &Line| matches!(line.section, Section::Precondition | Section::Data)) =>
            {
                Section::Precondition
            }
            Keyword::Given | Keyword::When => Section::Step,
            Keyword::Then => Section::Expected,
            _ => section,
        };
        let place = format!("line {}", step.line);
        lines.push(Line { section, text: filled(&step.text), place: place.clone() });
        let pairs: Vec<_> = match &step.rows[..] {
            // Two columns are usually a name and its value, unless the first row names a password.
            [names, rows @ ..]
                if !rows.is_empty()
                    && (names.len() != 2 || is_secret_name(&names[1]) && !is_secret_name(&names[0])) =>
            {
                rows.iter()
                    .flat_map(|row| names.iter().zip(row))
                    .map(|(name, value)| vec![name.clone(), value.clone()])
                    .collect()
            }
            rows => rows.to_vec(),
        };
        let (section, sign) = if section == Section::Expected { (section, " = ") } else { (Section::Data, ": ") };
        // An empty cell of the examples leaves its item of test data out.
        let is_left_out = |pair: &[String]| {
            section == Section::Data && matches!(pair, [_, value] if !value.is_empty() && filled(value).is_empty())
        };
        let texts = pairs
            .iter()
            .filter(|pair| !is_left_out(pair))
            .map(|pair| pair.join(sign))
            .chain(step.document.iter().map(|text| format!("“{text}”")));
        lines.extend(texts.map(|text| Line { section, text: filled(&text), place: format!("below {place}") }));
    }
    Variant { title: filled(title), tags, lines }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Found {
        let mut found = Found::default();
        read(text, "shop", &mut found).unwrap();
        found
    }

    const OUTLINE: &str = "Feature: Pay\nBackground:\nGiven I am logged in\n@TC-7\nScenario Outline: Totals\n\
    When I order <count> items\nThen it works\nExamples:\n| count |\n| 1 |\n";

    #[test]
    fn each_example_is_a_variant_with_the_background() {
        let case = &found(&format!("{OUTLINE}| 2 |\n")).cases[0];
        assert_eq!((case.id.as_str(), case.variants.len()), ("TC-7", 2));
        let text = "Title: Totals\nPreconditions:\nI am logged in\nSteps:\nI order 2 items\nExpected:\nit works";
        assert_eq!(case.texts().last().unwrap(), text);
    }

    #[test]
    fn an_example_that_lacks_its_number_is_named() {
        let found = found(&format!("{OUTLINE}|  |\n"));
        assert!(found.cases.is_empty() && found.problems[0].message.contains("has no `count`"));
        assert_eq!(found.problems[0].place.as_deref(), Some("line 11"));
    }

    #[test]
    fn a_doc_string_must_be_closed() {
        let unclosed = blocks("Feature: A\nScenario: B\nWhen I post\n\"\"\"\n{}\n").err().unwrap();
        assert_eq!(unclosed, "the \"\"\" on line 4 is never closed; close it");
    }

    #[test]
    fn a_cell_can_hold_a_pipe_and_a_line_break() {
        assert_eq!(cells(r"| a\|b | c\nd | \x |"), ["a|b", "c\nd", r"\x"]);
    }
}
