//! What the stages' tests share: a task tracker's catalogue, and a draft in one line.

use std::sync::LazyLock;

use skillflow_plan::{Assert, Plan, Step};
use skillflow_project::{Options, Project};
use skillflow_registry::plain;

use crate::{DoubtKind, Draft, Request, Vocabulary};

pub(crate) static TRACKER: LazyLock<Project> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("skillflow.toml");
    let document = concat!(env!("CARGO_MANIFEST_DIR"), "/../evals/tracker/openapi.yaml");
    let identities =
        "identity = 'ada'\nidentities = { ada.headers.X-User = 'ada', bob.headers.X-User = 'bob', guest = {} }";
    std::fs::write(
        &config,
        format!("[services.api]\nbase_url = 'http://127.0.0.1:1'\nopenapi = '{document}'\n{identities}"),
    )
    .unwrap();
    let opened = Project::open(Options { config: Some(config), ..Options::default() });
    tokio::runtime::Runtime::new().unwrap().block_on(opened).unwrap()
});

pub(crate) fn draft(text: &str, earlier: Option<&Plan>) -> Draft {
    let validator = TRACKER.validator();
    let (vocabulary, sentence) = (&Vocabulary::new(&validator.catalogue, &[]), 0..text.len());
    crate::read(&Request { vocabulary, validator, pages: &[], text, sentence, answers: &[], earlier, lessons: &[] })
}

/// The steps after the first `known` ones and the asserts. After them, `?` marks each guess and `[…]` each word with no place.
pub(crate) fn outline(draft: &Draft, text: &str, known: usize) -> String {
    let step = |step: &Step| {
        let inputs = step
            .inputs()
            .filter(|(name, _)| *name != "projectId")
            .map(|(name, value)| format!("{name}={}", plain(value)));
        let identity = step.identity.iter().map(|name| format!("as {name}"));
        let refusal = step.expect_error.iter().filter_map(|own| Some(format!("!{}", own.written()?.status.as_ref()?)));
        format!(
            "{}({})",
            step.skill.as_ref().unwrap(),
            inputs.chain(identity).chain(refusal).collect::<Vec<_>>().join(" ")
        )
    };
    let assert = |own: &Assert| {
        let field = own.field.as_deref().or(own.of.map(|of| of.name())).unwrap_or_default();
        own.expr.clone().unwrap_or_else(|| {
            format!("{field} {} {}", own.op.unwrap_or_default().name(), plain(own.expected.as_ref().unwrap()))
        })
    };
    let doubts =
        draft.doubts.iter().filter(|doubt| doubt.kind != DoubtKind::Optional).map(|doubt| match &doubt.unplaced[..] {
            [] => "?".to_owned(),
            spans => spans.iter().map(|span| format!("[{}]", &text[span.clone()])).collect(),
        });
    let steps = draft.plan.steps.iter().skip(known).map(step);
    steps.chain(draft.plan.asserts.iter().map(assert)).chain(doubts).collect::<Vec<_>>().join("; ")
}

/// The reading of `rest` after a project with the task "a" has been made.
pub(crate) fn after_a_task(rest: &str) -> String {
    let text = format!("create project Atlas, add a task \"a\", {rest}");
    outline(&draft(&text, None), &text, 2)
}

pub(crate) fn is_exact(rest: &str) -> bool {
    let outline = after_a_task(rest);
    !outline.ends_with(['?', ']'])
}
