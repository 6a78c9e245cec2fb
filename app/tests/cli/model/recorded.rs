//! A strong model's recorded replies to the shop's everyday sentences. `e2e/run` replays those of the other APIs.

use crate::skillflow;
use crate::support::everyday::Everyday;

fn everyday(api: &str) -> Everyday<'_> {
    Everyday { api, sandbox: skillflow(), config: String::new(), flags: &["--demo"] }
}

#[test]
fn the_sentences_pass_and_their_twins_fail() {
    assert_eq!(everyday("shop").misses(&["tuning", "held-out"]), [""; 0]);
}

#[test]
fn damaged_replies_become_questions() {
    // The rules put these checks back, because each is the success that its step's skill declares.
    let mended = ["shop-h06 assert dropped", "shop-h09 assert dropped", "shop-h20 assert dropped"];
    assert_eq!(everyday("shop").unnoticed_damage(), mended);
}
