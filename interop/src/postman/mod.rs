//! Postman collections, in the formats 2.0 and 2.1.

pub(crate) mod data;
mod environments;
mod request;
mod script;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub(crate) use self::environments::Surroundings;
use self::script::{Run, Script};
use crate::draft::{Body, Draft, Folder, Step};
use crate::term::{Kind, Term};

/// How many columns the note about an unused data file names.
const COLUMNS_NAMED: usize = 8;

/// A request, with the collection and the folders around it.
struct Item<'c> {
    /// The collection, the folders around the request, and the request itself, in that order.
    lineage: Vec<&'c Value>,
}

impl<'c> Item<'c> {
    fn own(&self) -> &'c Value {
        self.lineage[self.lineage.len() - 1]
    }

    fn name(&self) -> &'c str {
        name_of(self.own())
    }

    /// The request's name with its folders, such as "Orders / Create an order".
    fn place(&self) -> String {
        Vec::from_iter(self.lineage[1..].iter().map(|own| name_of(own))).join(" / ")
    }

    /// The scripts that run before or after the request, each with its place, the collection's first.
    fn scripts(&self, event: &str) -> Vec<(String, String)> {
        let mut scripts = Vec::new();
        for (depth, holder) in self.lineage.iter().enumerate() {
            let events = holder["event"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|own| own["listen"] == event && own["disabled"] != true);
            for code in
                events.map(|own| if own["script"].is_string() { &own["script"] } else { &own["script"]["exec"] })
            {
                let lines = code.as_array().map_or(std::slice::from_ref(code), Vec::as_slice);
                let owner = match depth {
                    _ if depth + 1 == self.lineage.len() => String::new(),
                    0 => " of the collection".to_owned(),
                    _ => format!(" of the folder {}", name_of(holder)),
                };
                let place =
                    format!("{}, {} script{owner}", self.place(), if event == "test" { "test" } else { "pre-request" });
                scripts.push((
                    place,
                    Vec::from_iter(lines.iter().map(|line| line.as_str().unwrap_or_default())).join("\n"),
                ));
            }
        }
        scripts.retain(|(_, code)| !code.trim().is_empty());
        scripts
    }

    /// The request, with the authorization that it inherits.
    fn request(&self) -> Term {
        let mut written = self.own()["request"].clone();
        if written.is_string() {
            written = serde_json::json!({"url": written});
        }
        let candidates = [&written["auth"]].into_iter().chain(self.lineage.iter().rev().map(|own| &own["auth"]));
        let auth =
            candidates.into_iter().find(|auth| auth["type"].as_str().is_some_and(|kind| kind != "inherit")).cloned();
        written["auth"] = auth.unwrap_or_default();
        written.into()
    }
}

fn name_of(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}

fn gather<'c>(lineage: Vec<&'c Value>, items: &mut Vec<Item<'c>>) -> Result<(), String> {
    let item = Item { lineage };
    match (&item.own()["item"], &item.own()["request"]) {
        (Value::Array(inner), _) => {
            inner.iter().try_for_each(|own| gather([&item.lineage[..], &[own]].concat(), items))
        }
        (Value::Null, Value::Object(_) | Value::String(_)) if item.lineage.len() > 1 => {
            items.push(item);
            Ok(())
        }
        _ if item.lineage.len() == 1 => {
            Err("its `item` is not a list of requests; export it from Postman again".into())
        }
        _ => Err(format!(
            "the item \"{}\" has neither a `request` nor a list under `item`; export it from Postman again",
            item.place()
        )),
    }
}

/// The variables that requests use and that no script sets. They come from outside, even if no file has them.
fn needed_variables(items: &[Item]) -> HashSet<String> {
    static SET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\.set\w*\(\s*["'`]([^"'`]+)"#).expect("a valid pattern"));
    let (mut used, mut scripts) = (HashSet::new(), HashSet::new());
    for item in items {
        let request = item.request().value().map(Value::to_string).unwrap_or_default();
        used.extend(Run::names_in(&request).filter(|name| !name.starts_with('$')).map(str::to_owned));
        scripts.extend(["prerequest", "test"].into_iter().flat_map(|event| item.scripts(event)).map(|(_, code)| code));
    }
    for found in scripts.iter().flat_map(|code| SET.captures_iter(code)) {
        used.remove(&found[1]);
    }
    used
}

pub(crate) fn read(collection: &Value, fallback_name: &str, surroundings: &Surroundings) -> Result<Draft, String> {
    let mut items = Vec::new();
    gather(vec![collection], &mut items)?;
    crate::limit::check_count(items.len())?;
    let name = collection["info"]["name"].as_str().unwrap_or(fallback_name).to_owned();
    let environments = surroundings.environments.iter().map(|(name, _)| name.clone()).collect();
    let tables = surroundings.tables.clone();
    let mut run =
        Run::new(Draft { name, environments, tables, is_in_sequence: true, keeps_going: true, ..Draft::default() });
    surroundings.define_variables(collection, &mut run);
    run.needed = needed_variables(&items);

    // A folder that holds everything does not divide anything.
    let is_shared = |depth: &usize| {
        items
            .iter()
            .all(|own| own.lineage.len() > depth + 1 && std::ptr::eq(own.lineage[*depth], items[0].lineage[*depth]))
    };
    let depth = (1..).find(|depth| !is_shared(depth)).unwrap_or(1);
    let mut current = None;
    for (at, item) in items.iter().enumerate() {
        let (folder, start) = (item.lineage[depth.min(item.lineage.len() - 2)], run.draft.steps.len());
        if !current.is_some_and(|own| std::ptr::eq(own, folder)) {
            let name = folder["name"].as_str().unwrap_or(&run.draft.name).to_owned();
            run.draft.folders.push(Folder { name, steps: start..start });
            current = Some(folder);
        }
        run.next_name = items.get(at + 1).map(|next| next.name().to_owned());
        add_item(item, &mut run);
        run.draft.folders.last_mut().expect("pushed above").steps.end = run.draft.steps.len();
    }
    note_idle_tables(&mut run.draft);
    Ok(run.draft)
}

/// A data file whose header is misspelt, or is not its first line, would otherwise be passed over in silence.
fn note_idle_tables(draft: &mut Draft) {
    let (terms, mut read) = (draft.steps.iter().flat_map(|step| step.request.terms()), HashSet::new());
    for term in terms.chain(draft.checks.iter().map(|check| check.condition.clone())) {
        term.walk(&mut |part| {
            read.extend(if let Kind::Column(name, _) = part.kind() { Some(name.clone()) } else { None })
        });
    }
    for table in draft.tables.clone().iter().filter(|table| table.rows[0].keys().all(|name| !read.contains(name))) {
        let columns = Vec::from_iter(table.rows[0].keys().take(COLUMNS_NAMED).map(String::as_str)).join(", ");
        draft.note(format!("Nothing reads the data file `{}`, whose columns are {columns}.", table.file));
    }
}

fn add_item(item: &Item, run: &mut Run) {
    (run.request, run.request_name) = (item.request(), item.name().to_owned());
    for (place, code) in item.scripts("prerequest") {
        Script::new(run, place, None).translate(&code);
    }
    let sends_any_body = item.lineage.iter().any(|own| own["protocolProfileBehavior"]["disableBodyPruning"] == true);
    let (written, step, mut faults) = (run.request.clone(), run.draft.steps.len(), Vec::new());
    let mut script = Script::new(run, item.place(), None);
    let mut sent = request::read(&written, sends_any_body, &mut |text| script.expand(text), &mut faults);
    script.fill_unknown_values(&mut sent);
    script.finish();
    faults.into_iter().for_each(|fault| run.draft.add_obstacle(step, fault, &item.place(), ""));
    // A test script sees the body with its variables filled in.
    let raw = match &sent.body {
        Body::Json(value) => Some(value.clone().into_json_text()),
        Body::Text(text) => Some(text.clone()),
        _ => None,
    };
    run.request =
        request::with_field(&written, "body", Term::object(Vec::from_iter(raw.map(|raw| ("raw".into(), raw)))));
    let follows = item.lineage.iter().rev().find_map(|own| own["protocolProfileBehavior"]["followRedirects"].as_bool());
    run.draft.steps.push(Step { keeps_redirects: follows == Some(false), ..Step::new(item.name(), sent) });
    for (place, code) in item.scripts("test") {
        Script::new(run, place, Some(step)).translate(&code);
    }
}
