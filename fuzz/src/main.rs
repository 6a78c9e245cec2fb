#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| skillflow_fuzz::target(&std::env::var("FUZZ_TARGET").unwrap_or_default()));

fuzz_target!(|data: &[u8]| TARGET(data));

fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    match skillflow_fuzz::reshuffled(&data[..size], seed).filter(|other| other.len() <= room) {
        Some(other) => {
            data[..other.len()].copy_from_slice(&other);
            other.len()
        }
        None => fuzzer_mutate(data, size, room),
    }
});
