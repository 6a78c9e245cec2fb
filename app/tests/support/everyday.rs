//! The sets in `evals/everyday/`, planned from a strong model's recorded replies.

use serde_json::{Value, json};

use super::Sandbox;
use super::model::{model_table, replaying};

/// Found from either package that includes this file.
pub const EVERYDAY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../evals/everyday");

pub fn lines_of(path: &str) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

/// One API of the sets. `config` and `flags` make its project in the sandbox.
pub struct Everyday<'e> {
    pub api: &'e str,
    pub sandbox: Sandbox,
    pub config: String,
    pub flags: &'e [&'e str],
}

impl Everyday<'_> {
    fn recordings(&self) -> Vec<Value> {
        lines_of(&format!("{EVERYDAY}/{}/replies.jsonl", self.api))
    }

    /// Runs `eval` on the intents, and gives each result.
    fn eval(&self, recordings: Vec<Value>, intents: &[Value], flags: &[&str]) -> Vec<Value> {
        let model = replaying(recordings);
        let write = |name: &str, text: String| std::fs::write(self.sandbox.path().join(name), text).unwrap();
        write("skillflow.toml", format!("{}{}cache = false", self.config, model_table(&model)));
        write("intents.jsonl", intents.iter().map(|intent| format!("{intent}\n")).collect());
        let ended = self.sandbox.run(&[self.flags, &["eval", "intents.jsonl", "--json"], flags].concat());
        assert!(matches!(ended.code, 0 | 1), "{}", ended.text());
        let results = ended.json()["results"].as_array().cloned().unwrap();
        assert_eq!(results.len(), intents.len());
        results
    }

    /// Plans and runs the sentences of the sets, with their twins. Gives the id and the grade of each that is not right.
    pub fn misses(&self, sets: &[&str]) -> Vec<String> {
        let intents: Vec<_> =
            sets.iter().flat_map(|set| lines_of(&format!("{EVERYDAY}/{}/{set}.jsonl", self.api))).collect();
        let results = self.eval(self.recordings(), &intents, &["--run"]);
        let misses = results.iter().filter(|result| result["grade"] != "right" && result["grade"] != "rightly_asked");
        let miss = |result: &Value| {
            println!("{result}");
            format!("{} {}", result["id"].as_str().unwrap(), result["grade"].as_str().unwrap())
        };
        misses.map(miss).collect()
    }

    /// Plans each sentence from a model that gives one damaged reply again and again, and runs nothing. Gives the id and
    /// the damage of each plan that got no question.
    pub fn unnoticed_damage(&self) -> Vec<String> {
        let (recordings, mut damaged) =
            (self.recordings(), lines_of(&format!("{EVERYDAY}/{}/damaged.jsonl", self.api)));
        let mut unnoticed = Vec::new();
        while !damaged.is_empty() {
            // The model tells its scripts apart by their sentences, so a batch has each sentence once.
            let mut seen = std::collections::HashSet::new();
            let batch: Vec<_> = damaged.extract_if(.., |one| seen.insert(one["id"].to_string())).collect();
            let script = |one: &Value| {
                let mut script = recordings.iter().find(|own| own["id"] == one["id"]).unwrap().clone();
                let mut reply =
                    script["write"].as_array().unwrap().iter().rfind(|reply| reply["plan"].is_array()).unwrap().clone();
                one["edits"].as_array().unwrap().iter().for_each(|edit| apply(edit, &mut reply));
                // Where no review is recorded the rules found the damage, and they must go on finding it.
                let review = one.get("compare").cloned().unwrap_or(json!({"differences": []}));
                (script["write"], script["compare"]) = (json!([reply]), json!([review]));
                script
            };
            let scripts: Vec<_> = batch.iter().map(script).collect();
            let intents: Vec<_> =
                scripts.iter().map(|script| json!({"intent": script["request"], "ask": true})).collect();
            let results = batch.iter().zip(self.eval(scripts, &intents, &[]));
            let silent = results.filter(|(_, result)| result["grade"] != "rightly_asked");
            unnoticed.extend(
                silent.map(|(one, _)| format!("{} {}", one["id"].as_str().unwrap(), one["damage"].as_str().unwrap())),
            );
        }
        unnoticed.sort();
        unnoticed
    }
}

/// An edit is `["remove", POINTER]`, `["set", POINTER, VALUE]` or `["insert", POINTER, VALUE]`.
fn apply(edit: &Value, reply: &mut Value) {
    let (parent, key) = edit[1].as_str().unwrap().rsplit_once('/').unwrap();
    match (edit[0].as_str().unwrap(), reply.pointer_mut(parent).unwrap()) {
        ("remove", Value::Array(items)) => drop(items.remove(key.parse().unwrap())),
        ("remove", Value::Object(members)) => drop(members.shift_remove(key).unwrap()),
        ("insert", Value::Array(items)) => items.insert(key.parse().unwrap(), edit[2].clone()),
        ("set", Value::Array(items)) => items[key.parse::<usize>().unwrap()] = edit[2].clone(),
        ("set", parent) => parent[key] = edit[2].clone(),
        _ => panic!("{edit} is no edit"),
    }
}
