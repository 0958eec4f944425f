//! Finds the files that a template has renamed. A folder has no history, so they are known by their contents.

use crate::ops::scaffold::template::record::Ancestor;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

/// As in git, a renamed file keeps at least half of its text.
const MIN_SIMILARITY: f64 = 0.5;
/// A file that keeps its name in another folder needs less.
const MIN_SIMILARITY_OF_NAMESAKES: f64 = 0.2;

/// Pairs files that are `gone` with files that were `added`, the most alike first. Maps each new path to the old one.
pub fn find<'a>(gone: &[(&'a str, &Ancestor)], added: &[(&'a str, &Ancestor)]) -> BTreeMap<&'a str, &'a str> {
    let mut candidates = Vec::new();
    for &(from, old) in gone {
        for &(to, new) in added {
            let is_namesake = Path::new(from).file_name() == Path::new(to).file_name();
            let similarity = match (old, new) {
                // Nothing but their names can tell that two empty files are one.
                (Ancestor::Text(text), _) if old == new && text.trim().is_empty() => {
                    f64::from(Path::new(from).extension() == Path::new(to).extension())
                }
                _ if old == new => 1.0,
                (Ancestor::Text(old), Ancestor::Text(new)) => shared_text(old, new),
                _ => MIN_SIMILARITY_OF_NAMESAKES,
            };
            if similarity >= if is_namesake { MIN_SIMILARITY_OF_NAMESAKES } else { MIN_SIMILARITY } {
                // Among copies of one file, the paths decide.
                candidates.push(([similarity, strsim::normalized_levenshtein(from, to)], from, to));
            }
        }
    }
    candidates.sort_by(|(one, ..), (other, ..)| other.partial_cmp(one).expect("no score is NaN"));
    let mut renames = BTreeMap::new();
    for (_, from, to) in candidates {
        if !renames.values().any(|taken| *taken == from) {
            renames.entry(to).or_insert(from);
        }
    }
    renames
}

/// The share of both texts, from 0 to 1, that is in lines which they have in common.
fn shared_text(old: &str, new: &str) -> f64 {
    let mut unmatched = HashMap::<_, usize>::new();
    for line in old.lines() {
        *unmatched.entry(line.trim()).or_default() += 1;
    }
    let mut shared = 0;
    for line in new.lines().map(str::trim) {
        if let Some(left @ 1..) = unmatched.get_mut(line) {
            *left -= 1;
            shared += 2 * line.len();
        }
    }
    let total: usize = old.lines().chain(new.lines()).map(|line| line.trim().len()).sum();
    shared as f64 / total.max(1) as f64
}
