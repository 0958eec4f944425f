//! Runs cargo-mcp beside its peers, and prints ratios. docs/performance.md has the method and the figures.
//!
//! `cargo bench --bench compare -- [stdio] [javascript] [http] [loop] [shipping] [scale] [members]`; with no name,
//! all of them. It needs Linux, Node, `wrk` and `taskset`.

mod authoring;
mod members;
mod scale;
mod serving;
mod shipping;
mod stdio;
mod workspace;

use std::time::{Duration, Instant};
use workspace::Workspace;

type Part = fn(&Workspace);

const PARTS: [(&str, Part); 7] = [
    ("stdio", serving::executable),
    ("javascript", serving::javascript),
    ("http", serving::http),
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
