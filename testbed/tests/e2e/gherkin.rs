//! Cucumber's own feature files, and the scenarios ("pickles") that it makes of them.

use std::path::Path;

use serde_json::{Value, json};

use crate::{prepared, skillflow};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn spaced(text: &Value) -> String {
    text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "run by e2e/run"]
fn feature_files_give_the_scenarios_that_cucumber_lists() {
    let (folder, mut files) = (prepared("E2E_GHERKIN_FOLDER"), 0);
    for file in std::fs::read_dir(Path::new(&folder).join("good")).unwrap() {
        let path = file.unwrap().path();
        let listed = format!("{folder}/expected/{}.pickles.ndjson", path.file_name().unwrap().display());
        let pickle = |line: &str| {
            let pickle = &line.parse::<Value>().unwrap()["pickle"];
            let tags: Vec<_> = items(&pickle["tags"]).map(|tag| &tag["name"].as_str().unwrap()[1..]).collect();
            json!([
                spaced(&pickle["name"]),
                tags,
                items(&pickle["steps"]).map(|step| spaced(&step["text"])).collect::<Vec<_>>()
            ])
        };
        let expected: Vec<_> = std::fs::read_to_string(listed).unwrap().lines().map(pickle).collect();
        let read = skillflow().run(&["cases", "--list", "--json", path.to_str().unwrap()]).json();
        let scenario = |own: &Value| {
            // The others are a step's table or doc string.
            let steps = items(&own["lines"]).filter(|line| line["place"].as_str().unwrap().starts_with("line"));
            json!([own["title"], own["tags"], steps.map(|line| &line["text"]).collect::<Vec<_>>()])
        };
        let found: Vec<_> = items(&read["cases"]).flat_map(|case| items(&case["scenarios"])).map(scenario).collect();
        assert_eq!(found, expected, "{}", path.display());
        files += 1;
    }
    assert!(files >= 50);
}
