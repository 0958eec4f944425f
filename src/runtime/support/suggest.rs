//! "Did you mean".

/// The candidate that `wanted` is most likely a misspelling of.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wanted.len() > 200 {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let (wanted, allowed) = (plain(wanted), (wanted.len() / 3).max(1));
    let scored = candidates.into_iter().map(|candidate| (strsim::osa_distance(&wanted, &plain(candidate)), candidate));
    scored.filter(|&(distance, _)| distance <= allowed).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// The closest candidate as a question, or else the first few as a list.
pub fn hint<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 20;
    let candidates: Vec<_> = candidates.into_iter().collect();
    match closest(wanted, candidates.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if candidates.is_empty() => "there are none".into(),
        None if candidates.len() > LISTED => format!("there are: {}, and more", candidates[..LISTED].join(", ")),
        None => format!("there are: {}", candidates.join(", ")),
    }
}
