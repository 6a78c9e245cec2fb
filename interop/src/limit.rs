//! The limit on the number of requests that one file may bring in.

const MOST_REQUESTS: usize = 50_000;

pub(crate) fn check_count(requests: usize) -> Result<(), String> {
    match requests {
        0 => Err("it has no request to import".into()),
        1..=MOST_REQUESTS => Ok(()),
        _ => Err(format!("it has more than the limit of {MOST_REQUESTS} requests; split it")),
    }
}
