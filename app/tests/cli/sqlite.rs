//! SQL skills on an empty SQLite file. The end-to-end suite has tables, PostgreSQL and MariaDB.

use serde_json::{Value, json};

use crate::skillflow;
use crate::support::Sandbox;

const NUMBERS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :last) SELECT i FROM n";

fn database(rest: &str) -> Sandbox {
    skillflow()
        .file("shop.db", "")
        .file("skillflow.toml", format!("[databases.shop]\nurl = \"sqlite:shop.db\"\n{rest}"))
}

fn query(sql: &str, params: Value, field: &str, expected: Value) -> Value {
    let step = json!({"skill": "query_database", "inputs": {"sql": sql, "params": params}, "outputs_as": "found"});
    json!({"plan": [step], "asserts": [{"step": "found", "field": field, "expected": expected}]})
}

#[test]
fn a_named_query_binds_its_parameters() {
    let sandbox =
        database("[skills.echo]\nsql = \"SELECT :text AS text, ':text' AS quoted, :id AS id\"\nresult = \"row\"");
    let row = json!({"text": "'; DROP TABLE a; --", "quoted": ":text", "id": 9007199254740993u64});
    let step = json!({"skill": "echo", "inputs": {"text": row["text"], "id": row["id"]}});
    sandbox.replays(json!({"plan": [step], "asserts": [{"step": "echo", "expected": row}]})).exits(0);
    sandbox.replays(query("SELECT 1", json!({}), "value", json!(1))).exits(3).says("unknown-skill");
}

#[test]
fn only_one_statement_that_reads_is_admitted() {
    let sandbox = database("query_database = true");
    let refused = [
        ("DELETE FROM a", "has DELETE"),
        ("SELECT 1; SELECT 2", "2 statements"),
        ("WITH gone AS (DELETE FROM a RETURNING *) SELECT * FROM gone", "has DELETE"),
        ("SELECT * INTO b FROM a", "INTO"),
        ("ATTACH 'other.db' AS other", "has ATTACH"),
        ("SELECT load_extension('x')", "load_extension"),
        ("SELECT @id", "write each as :name"),
        ("SELECT '${run.id}'", "params"),
    ];
    for (sql, message) in refused {
        sandbox.replays(query(sql, json!({}), "count", json!(0))).exits(3).says(message);
    }
    database("[skills.wipe]\nsql = \"DELETE FROM a\"").run(&["skills"]).exits(2).says("skills.wipe.sql");
}

#[test]
fn no_assert_passes_because_a_result_was_cut() {
    let counts = |keys: &str, last: u64, count: u64| {
        database(&format!("query_database = true\n{keys}")).replays(query(
            NUMBERS,
            json!({"last": last}),
            "count",
            json!(count),
        ))
    };
    counts("", 50, 50).exits(0);
    counts("", 51, 50).exits(1).says("cut at 50 rows");
    counts("max_rows = 51", 51, 51).exits(0);
    let endless = query(&format!("SELECT count(*) FROM ({NUMBERS})"), json!({"last": i64::MAX}), "count", json!(1));
    database("query_database = true\ntimeout = \"1s\"").replays(endless).exits(1).says("took over 1s");
}

#[test]
fn a_misspelt_file_or_column_is_not_an_empty_result() {
    let nothing = query("SELECT 1 WHERE \"stauts\" = 'paid'", json!({}), "count", json!(0));
    let sandbox = database("query_database = true");
    sandbox.replays(nothing.clone()).exits(1).says("stauts");
    std::fs::remove_file(sandbox.path().join("shop.db")).unwrap();
    sandbox.replays(nothing).exits(2).says("databases.shop.url");
    assert!(!sandbox.path().join("shop.db").exists());
}

#[test]
fn a_list_is_spread_or_refused() {
    let sandbox = database("query_database = true");
    let finds = |test: &str, ids: Value| {
        sandbox.replays(query(&format!("SELECT 1 WHERE {test}"), json!({"ids": ids}), "count", json!(1)))
    };
    finds("2 in ( :ids )", json!([1, 2])).exits(0);
    finds("3 NOT IN (:ids)", json!([])).exits(1).says("must have an item");
    finds("2 <> :ids", json!([2])).exits(1).says("IN (:ids)");
}
