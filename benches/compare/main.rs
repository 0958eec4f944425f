//! Runs cargo-mcp beside its peers, and prints ratios. docs/performance.md has the method and the figures.
//!
//! `cargo bench --bench compare -- [PART]...` runs the named [`PARTS`], or else all of them.
//! It needs Linux, Node, Python, `wrk` and `taskset`.

mod apis;
mod authoring;
mod features;
mod http;
mod members;
mod scale;
mod serving;
mod shipping;
mod stdio;
mod workspace;

use std::time::{Duration, Instant};
use workspace::Workspace;

type Part = fn(&Workspace);

/// How often each side is measured. The runs alternate, so that a change in the machine's load falls on both.
const RUNS: usize = 3;

const PARTS: &[(&str, Part)] = &[
    ("stdio", serving::executable),
    ("javascript", serving::javascript),
    ("http", http::compare),
    ("features", features::measure),
    ("apis", apis::compare),
    ("loop", authoring::compare),
    ("shipping", shipping::compare),
    ("scale", scale::measure),
    ("members", members::measure),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    assert!(wanted.iter().all(|name| PARTS.iter().any(|(part, _)| part == name)), "unknown part among {wanted:?}");
    let workspace = Workspace::new();
    for (_, part) in PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|other| other == name)) {
        part(&workspace);
    }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn heading(title: &str, peer: &str) {
    println!("\n| {title} | cargo-mcp | {peer} | Peer / ours |\n|---|---|---|---|");
}

/// For figures of which less is better.
fn row(what: &str, ours: f64, peer: f64) {
    println!("| {what} | {ours:.2} | {peer:.2} | {:.2} |", peer / ours);
}
