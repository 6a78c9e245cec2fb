//! What `fuzz/run` calls. A target fails by panicking.

mod mutate;
mod planning;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};
use skillflow_cases::ReadOptions;
use skillflow_project::{Options, Project};
use skillflow_validator::{Scope, Template};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub use mutate::reshuffled;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime"));
/// The shop's skills and pages. Nothing is sent to its address.
static SHOP: LazyLock<Project> = LazyLock::new(|| {
    let (config, demo_url) = (Some(file("empty.toml", b"")), Some("http://127.0.0.1:1".into()));
    RUNTIME.block_on(Project::open(Options { config, demo: true, demo_url, ..Options::default() })).expect("the shop")
});

pub fn target(name: &str) -> fn(&[u8]) {
    match name {
        "references" => references,
        "plans" => plans,
        "sentences" => planning::sentences,
        "replies" => planning::replies,
        "openapi" => openapi,
        "cases" => cases,
        _ => panic!("there is no target `{name}`"),
    }
}

fn file(name: &str, content: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a folder"));
    let path = FOLDER.path().join(name);
    std::fs::write(&path, content).expect("a file");
    path
}

struct Everywhere(Value);

impl Scope for Everywhere {
    fn get(&self, _: &str) -> Result<&Value, String> {
        Ok(&self.0)
    }
}

/// Any text, once escaped, stands for itself.
fn references(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let scope = Everywhere(json!({"id": 7, "name": "é", "list": [{"price": 1.5}, {"price": i64::MIN}, null, []]}));
    for template in [Template::parse(&text), Template::of(&json!({"$expr": text}))].into_iter().flatten() {
        let _ = template.resolve(&scope);
    }
    let escaped = Template::parse(&Template::escape(&text)).and_then(|template| template.resolve(&scope));
    assert_eq!(escaped, Ok(json!(text)));
}

fn plans(data: &[u8]) {
    let _ = SHOP.validator().validate("plan.json", data);
}

/// From the document to the planner's vocabulary.
fn openapi(data: &[u8]) {
    file("document", data);
    let config = file("api.toml", b"[services.api]\nbase_url = 'http://127.0.0.1:1'\nopenapi = 'document'");
    if let Ok(project) = RUNTIME.block_on(Project::open(Options { config: Some(config), ..Options::default() })) {
        skillflow_planner::lint(&project.validator().catalogue, &project.aliases());
    }
}

fn cases(data: &[u8]) {
    let paths = ["csv", "md", "txt", "feature", "xls"].map(|ending| file(&format!("cases.{ending}"), data));
    for file in skillflow_cases::read(&paths, &ReadOptions::new(None, &[]).expect("the defaults")) {
        assert!(
            !file.cases.is_empty() || !file.problems.is_empty(),
            "{} is passed over in silence",
            file.path.display()
        );
    }
}
