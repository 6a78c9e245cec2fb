//! Public OpenAPI documents.

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::{prepared, skillflow};

/// Counted without the importer.
fn operations(document: &Value) -> usize {
    let methods = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
    let of_path = |item: &Value| {
        let others = item["additionalOperations"].as_object().map_or(0, |others| others.len());
        methods.iter().filter(|method| item.get(method).is_some()).count() + others
    };
    document["paths"].as_object().map_or(0, |paths| paths.values().map(of_path).sum())
}

#[test]
#[ignore = "run by e2e/run"]
fn every_public_document_imports_with_all_its_operations() {
    let (mut documents, mut total) = (0, 0);
    for file in WalkDir::new(prepared("E2E_OPENAPI_FOLDER")).sort_by_file_name() {
        let path = file.unwrap().into_path();
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let document: Value = match path.extension().and_then(|ending| ending.to_str()) {
            Some("json") => serde_json::from_str(&text).unwrap(),
            Some("yaml" | "yml") => serde_saphyr::from_str(&text).unwrap(),
            _ => continue,
        };
        // The other files are parts of a document.
        if document.get("openapi").or(document.get("swagger")).is_none() {
            continue;
        }
        let (sandbox, count) = (skillflow(), operations(&document));
        let started = sandbox.run(&["init", "--openapi", path.to_str().unwrap()]).exits(0);
        let started = started.says(&format!("became skills: {count}."));
        if count > 0 {
            started.never_says("warning");
            let listed = sandbox.run(&["skills", "--json"]).exits(0).json();
            assert_eq!(listed.as_array().unwrap().len(), count, "{}", path.display());
        }
        if sandbox.path().join("plans").exists() {
            sandbox.run(&["check", "plans"]).exits(0);
        }
        (documents, total) = (documents + 1, total + count);
    }
    println!("{total} operations in {documents} documents");
    assert!(total > 0);
}

#[test]
#[ignore = "run by e2e/run"]
fn adyens_two_versions_differ_where_a_plan_gives_a_dropped_field() {
    let [old, new] =
        [70, 72].map(|version| format!("{}/adyen/CheckoutService-v{version}.json", prepared("E2E_OPENAPI_FOLDER")));
    let plan = |input: &str| json!({"plan": [{"skill": "post_payments", "inputs": {input: "a"}}]}).to_string();
    let sandbox = skillflow().file("plans/hit.json", plan("conversionId")).file("plans/safe.json", plan("reference"));
    let breaks = sandbox.run(&["drift", &old, &new, "--json"]).exits(1).json();
    let hitting = breaks.as_array().unwrap().iter().filter(|one| one["hits"] != json!([]));
    let found: Vec<_> =
        hitting.map(|one| (one["change"].as_str().unwrap(), one["hits"].as_array().unwrap().len())).collect();
    assert_eq!(found, [("the base path /v70/ is now /v72/", 2), ("the input `conversionId` is gone", 1)]);
}
