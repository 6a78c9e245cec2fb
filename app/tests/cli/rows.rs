//! Files of rows, as people and spreadsheets save them.

use serde_json::json;

use crate::support::Ended;
use crate::{agreeable, project};

/// Gives the bodies that the rows send.
fn run(rows: &str) -> (Ended, Vec<String>) {
    let server = agreeable();
    let skill = "[skills.ship]\nmethod = \"POST\"\npath = \"/\"\ninputs = { city = \"string\", fee = \"number\" }";
    let ended = project(&server, skill).file("rows.csv", rows).replays(json!({
        "matrix": {"row": {"file": "rows.csv"}},
        "plan": [{"skill": "ship", "inputs": {"city": "$matrix.row.city", "fee": "$matrix.row.fee"}}],
        "asserts": [{"step": "ship", "of": "status", "expected": 200}],
    }));
    (ended, server.received().into_iter().map(|request| request.body).collect())
}

#[test]
fn untidy_files_read_as_the_clean_one() {
    for rows in [
        "fee,city\n1250.5,London\n",
        ",fee,city\n0,1250.5,London\n",
        "| fee | city |\n|---|---|\n| 1250.5 | London |\n",
        "fee, city\n1250.5, London\n",
        "Shipping fees\n\nfee,city\n1250.5,London\n",
        "\u{feff}sep=,\r\nfee,city\r\n1250.5,\"London\"\r\n,\r\n",
        "Fees, 2026;\nfee;city\n1250,50;London\n",
    ] {
        let (ended, bodies) = run(rows);
        ended.exits(0);
        assert_eq!(bodies, [r#"{"city":"London","fee":1250.5}"#], "{rows}");
    }
}

#[test]
fn a_cell_that_is_in_doubt_is_named_and_nothing_runs() {
    for (rows, cause) in [
        ("city,fee\nLondon,1\nParis,2\nTotal,3\n", "line 4 looks like a total"),
        ("city,fee\nLondon,1\nParis,2\n,3\n", "line 4 looks like a total"),
        ("city,fee\nLondon ,1\n", "on line 2, the cell of `city`"),
        ("city;fee\nLondon;1,250\n", "on line 2 of"),
        ("city;fee\nLondon;1.250\nParis;2,50\n", "on line 2, the point in the cell of `fee`"),
        ("city;fee;tax\nLondon;1.250;2,50\n", "on line 2, the point in the cell of `fee`"),
        ("city,fee\nLondon,1\n\"Paris,2\n", "a quote on line 3"),
    ] {
        let (ended, bodies) = run(rows);
        ended.exits(3).says(cause);
        assert_eq!(bodies.len(), 0);
    }
}
