//! SQL skills on PostgreSQL, MariaDB and SQLite, through accounts that are allowed to write.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ended, Sandbox};
use crate::{output, prepared, skillflow};

const ROWS: &str = "INSERT INTO orders VALUES (9007199254740993, '订单', 12345678901234567890.10, '2026-01-02 03:04:05.123456'), \
    (9007199254740992, 'other', 0.30, NULL);";

fn project(sandbox: Sandbox, url: &str) -> Sandbox {
    let skill = "[skills.stored_order]\nsql = \"SELECT * FROM orders WHERE id = :id\"\nresult = \"row\"";
    let config = format!("[databases.shop]\nurl = \"{url}\"\nquery_database = true\ntimeout = \"3s\"\n{skill}");
    sandbox.file("skillflow.toml", config)
}

fn query(sandbox: &Sandbox, sql: &str, params: Value, rows: Value) -> Ended {
    let step = json!({"skill": "query_database", "inputs": {"sql": sql, "params": params}});
    sandbox.replays(json!({"plan": [step], "asserts": [{"step": "query_database", "field": "rows", "expected": rows}]}))
}

/// What holds for every database. `placed` is how it gives the first order's time.
fn reads_exactly_and_never_writes(sandbox: &Sandbox, placed: &str) {
    sandbox.run(&["doctor"]).exits(0).says("database shop");
    let row = json!({"id": 9007199254740993u64, "name": "订单", "total": "12345678901234567890.10", "placed": placed});
    let stored = |id: &Value| {
        let step = json!({"skill": "stored_order", "inputs": {"id": id}});
        sandbox.replays(json!({"plan": [step], "asserts": [{"step": "stored_order", "expected": row}]}))
    };
    stored(&row["id"]).exits(0);
    stored(&json!(1)).exits(1).says("found 0");
    let by_name = "SELECT total, placed FROM orders WHERE name = :name";
    query(sandbox, by_name, json!({"name": "other"}), json!([{"total": "0.30", "placed": null}])).exits(0);
    query(sandbox, by_name, json!({"name": "' OR ''='"}), json!([])).exits(0);

    let listed = "SELECT name FROM orders WHERE id IN (:ids)";
    query(sandbox, listed, json!({"ids": [1, row["id"]]}), json!([{"name": "订单"}])).exits(0);

    let writes = [
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) UPDATE orders SET name = 'x'",
        "SELECT * INTO copied FROM orders",
        "SELECT * FROM orders INTO OUTFILE 'copied'",
        "SELECT * FROM orders FOR UPDATE",
        "SELECT 1; COMMIT; DELETE FROM orders",
    ];
    for sql in writes {
        query(sandbox, sql, json!({}), json!([])).exits(3).says("only reads");
    }
    let many = "SELECT 1 AS one FROM orders a, orders b, orders c, orders d, orders e, orders f";
    query(sandbox, many, json!({}), json!(vec![json!({"one": 1}); 50])).exits(1).says("cut at 50 rows");
    sandbox.run(&["skills", "query_database"]).exits(0).says("orders(id ");
}

/// The parser cannot see inside a function, so only the database can refuse these.
fn the_server_stops_a_write_and_a_slow_query(sandbox: &Sandbox, sleep: &str) {
    query(sandbox, "SELECT wipe() AS n", json!({}), json!([{"n": 1}])).exits(1).says("refused the query");
    query(sandbox, &format!("SELECT {sleep}(60) AS n"), json!({}), json!([{"n": 1}])).exits(1).says("took over 3s");
}

#[test]
#[ignore = "run by e2e/run"]
fn postgresql() {
    let url = prepared("E2E_POSTGRES_URL");
    let psql = |sql: &str| output(Command::new("psql").args([&url, "--no-align", "--tuples-only", "--command", sql]));
    psql(&format!(
        "CREATE TABLE orders (id bigint, name text, total numeric(30, 2), placed timestamptz); {ROWS} \
         CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1'"
    ));
    let sandbox = project(skillflow(), &url);
    reads_exactly_and_never_writes(&sandbox, "2026-01-02T03:04:05.123456+00:00");
    the_server_stops_a_write_and_a_slow_query(&sandbox, "pg_sleep");
    let id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    let kinds = "SELECT :id::uuid AS id, ARRAY[1.10] AS list, '{\"a\": [1]}'::jsonb AS doc, 2 > :n AS flag, DATE '2026-01-02' AS day";
    let row = json!({"id": id, "list": ["1.10"], "doc": {"a": [1]}, "flag": true, "day": "2026-01-02"});
    query(&sandbox, kinds, json!({"id": id, "n": 1}), json!([row])).exits(0);
    project(skillflow(), &format!("{url}?schema=app")).run(&["doctor"]).exits(2).says("options[search_path]=NAME");
    let in_schema = project(skillflow(), &format!("{url}?options[search_path]=app"));
    query(&in_schema, "SELECT 1 FROM orders", json!({}), json!([])).exits(1).says("does not exist");
    psql("ALTER ROLE CURRENT_USER SET timezone = 'Asia/Shanghai'");
    let placed = "SELECT placed, current_setting('timezone') AS zone FROM orders WHERE placed IS NOT NULL";
    query(
        &sandbox,
        placed,
        json!({}),
        json!([{"placed": "2026-01-02T11:04:05.123456+08:00", "zone": "Asia/Shanghai"}]),
    )
    .exits(0);
    assert_eq!(psql("SELECT count(*) FROM orders"), "2");
    assert_eq!(psql("SELECT wipe(); SELECT count(*) FROM orders"), "1\n0", "the account can write");
}

#[test]
#[ignore = "run by e2e/run"]
fn mariadb() {
    let socket = format!("--socket={}", prepared("E2E_MARIADB_SOCKET"));
    let options = ["--no-defaults", &socket, "--user=root", "--default-character-set=utf8mb4", "--skip-column-names"];
    let client = |sql: &str| output(Command::new("mariadb").args(options).args(["--execute", sql]));
    client(&format!(
        "CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop; \
         CREATE USER tests@'127.0.0.1' IDENTIFIED BY 'pass/word-1'; GRANT ALL ON shop.* TO tests@'127.0.0.1'; \
         CREATE TABLE orders (id bigint, name text, total decimal(30, 2), placed datetime(6)); {ROWS}\n\
         DELIMITER //\nCREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM orders; RETURN 1; END//"
    ));
    let url = |password| format!("mysql://tests:{password}@127.0.0.1:{}/shop", prepared("E2E_MARIADB_PORT"));
    let sandbox = project(skillflow(), &url("pass%2Fword-1"));
    reads_exactly_and_never_writes(&sandbox, "2026-01-02T03:04:05.123456");
    the_server_stops_a_write_and_a_slow_query(&sandbox, "SLEEP");
    let kinds = "SELECT 18446744073709551615 AS big, SUM(total) AS sum, DATE '2026-01-02' AS day FROM orders WHERE id > 1 || id < 1";
    let row = json!({"big": u64::MAX, "sum": "12345678901234567890.40", "day": "2026-01-02"});
    query(&sandbox, kinds, json!({}), json!([row])).exits(0);
    client(
        "SET GLOBAL time_zone = '+08:00'; SET time_zone = '+08:00'; \
         CREATE TABLE shop.slips (no varchar(20), level tinyint(1) unsigned, made datetime, stamp timestamp); \
         INSERT INTO shop.slips VALUES ('2026123100000000001', 200, NOW() - INTERVAL 5 HOUR, '2026-01-02 03:04:05')",
    );
    let by_number = "SELECT level, stamp FROM slips WHERE no = :no";
    let slip = json!({"level": 200, "stamp": "2026-01-02T03:04:05+08:00"});
    query(&sandbox, by_number, json!({"no": 2026123100000000001u64}), json!([slip])).exits(0);
    query(&sandbox, by_number, json!({"no": 2026123100000000003u64}), json!([])).exits(0);
    query(&sandbox, "SELECT no FROM slips WHERE made > NOW() - INTERVAL 1 MINUTE", json!({}), json!([])).exits(0);
    project(skillflow(), &url("not-the-password")).run(&["doctor"]).exits(2).never_says("not-the-password");
    assert_eq!(client("SELECT count(*) FROM shop.orders"), "2");
    assert_eq!(client("SELECT shop.wipe(); SELECT count(*) FROM shop.orders"), "1\n0", "the function writes");
}

#[test]
#[ignore = "run by e2e/run"]
fn sqlite() {
    let sandbox = project(skillflow(), "sqlite:shop.db");
    let file = sandbox.path().join("shop.db");
    // SQLite has no decimals, so programs keep them as text.
    let rows = ROWS.replace("12345678901234567890.10", "'12345678901234567890.10'").replace("0.30", "'0.30'");
    output(
        Command::new("sqlite3")
            .arg(&file)
            .arg(format!("CREATE TABLE orders (id integer, name text, total text, placed text); {rows}")),
    );
    let before = std::fs::read(&file).unwrap();
    reads_exactly_and_never_writes(&sandbox, "2026-01-02 03:04:05.123456");
    assert_eq!(std::fs::read(&file).unwrap(), before);
}
