//! Input that has brought a parser down, or would without its limit. `fuzz/run` finds more.

use crate::skillflow;

#[test]
fn an_outline_that_would_fill_the_memory_is_refused() {
    let (step, value) = ("<a>".repeat(10_000), "b".repeat(30_000));
    let feature = format!("Feature: F\nScenario Outline: S\nWhen {step}\nThen c\nExamples:\n|a|\n|{value}|\n");
    skillflow().file("a.feature", feature).run(&["cases", "--list", "a.feature"]).exits(2).says("64 KiB");
}
