//! The results of `eval`.

use skillflow_planner::{Grade, Scored, Summary};

use crate::text::{BAD, FAINT, GOOD, OPEN, STRONG, inert, lines, paint};

pub fn scored(scored: &Scored) -> String {
    let (style, word) = match scored.grade {
        Grade::Right => (GOOD, "right"),
        Grade::RightlyAsked => (GOOD, "rightly asked"),
        Grade::RightWithQuestions => (OPEN, "right, asked"),
        Grade::WrongButAsked => (OPEN, "wrong, asked"),
        Grade::Asked => (OPEN, "asked"),
        Grade::TwinPassed => (BAD, "TWIN PASSES"),
        _ => (BAD, "SILENTLY WRONG"),
    };
    let mut shown =
        vec![format!("{} {}", paint(style, format!("{word:<14}")), inert(scored.intent.replace('\n', " ")))];
    let failed = (scored.passed == Some(false) && scored.fault.is_none()).then_some("it fails when run");
    shown
        .extend(scored.fault.as_deref().into_iter().chain(failed).map(|note| paint(FAINT, format!("{:15}{note}", ""))));
    lines(shown)
}

pub fn summary(summary: &Summary) -> String {
    let row = |name: &str, count: usize, of: usize| {
        format!("  {name:<28}{count:>4} of {of:<4}{:>4}%", 100 * count / of.max(1))
    };
    let plannable = summary.intents - summary.unplannable;
    let mut shown = vec![
        String::new(),
        paint(STRONG, format!("{} intents", summary.intents)),
        row("right with no question", summary.right, plannable),
        row("right draft with questions", summary.right_with_questions, plannable),
        row("wrong but asked", summary.wrong_but_asked, plannable),
        row("silently wrong", summary.silently_wrong, summary.intents),
    ];
    shown.extend((summary.asked > 0).then(|| row("asked, so not run", summary.asked, plannable)));
    shown.extend((summary.twins > 0).then(|| row("twins that pass", summary.twins_passed, summary.twins)));
    shown.extend(
        (summary.unplannable > 0).then(|| row("no right plan, and asked", summary.rightly_asked, summary.unplannable)),
    );
    let has_picked = summary.model_calls > 0 && summary.skills > 0;
    shown.extend(has_picked.then(|| row("right skills shown", summary.skills_retrieved, summary.skills)));
    shown.extend((summary.ran > 0).then(|| row("passed when run", summary.passed, summary.ran)));
    let each = |total: u64| total / summary.intents.max(1) as u64;
    shown.push(format!("  {} ms a sentence", each(summary.duration_ms)));
    if summary.model_calls > 0 {
        shown.push(format!(
            "  {} model calls, {} in the median; {} tokens in and {} out a sentence",
            summary.model_calls,
            summary.median_model_calls,
            each(summary.input_tokens),
            each(summary.output_tokens)
        ));
    }
    lines(shown)
}
