//! Seeded bytes for the unit tests of parsers, which the library and the binary both have.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// What means something to one of the parsers, or is hard on all of them.
const PIECES: &str = "\"|'|\\|{|}|[|]|\n|\r|\r\n\r\n|\0|#|=|:|,|%|%ff|?|+|-|e| |é|𝄞|\u{feff}|\\ud800|1e999|\
    99999999999999999999999|18446744073709551615|Content-Length: ";

/// Calls `test` with each of `samples`, with damaged copies of them, and with random bytes.
pub fn for_any_bytes(samples: &[&str], test: impl Fn(&[u8])) {
    let samples: Vec<_> = samples.iter().map(|sample| sample.as_bytes().to_vec()).collect();
    for sample in &samples {
        test(sample);
    }
    let pieces: Vec<_> = PIECES.split('|').map(|piece| piece.as_bytes().to_vec()).collect();
    let inserted = prop_oneof![4 => select(pieces), 2 => vec(any::<u8>(), 0..2), 1 => select(samples.clone())];
    let edits = vec((any::<Index>(), prop_oneof![9 => 0..3_usize, 1 => 0..200_usize], inserted), 1..4);
    let damaged = (select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (position, removed, inserted) in edits {
            let start = position.index(bytes.len() + 1);
            bytes.splice(start..(start + removed).min(bytes.len()), inserted);
        }
        bytes
    });
    let config = Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let passes = |bytes: Vec<u8>| {
        test(&bytes);
        Ok(())
    };
    TestRunner::new(config).run(&prop_oneof![4 => damaged, 1 => vec(any::<u8>(), 0..64)], passes).unwrap();
}
