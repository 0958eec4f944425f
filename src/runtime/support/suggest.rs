//! "Did you mean".

/// The candidate that `wanted` is most likely a misspelling of.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let length = wanted.chars().count();
    if length > 200 {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let (wanted, allowed) = (plain(wanted), (length / 3).max(1));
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

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn the_tolerance_is_measured_in_characters() {
        assert_eq!(closest("天気", ["id", "予報"]), None);
        assert_eq!(closest("天気予保", ["id", "天気予報"]), Some("天気予報"));
    }
}
