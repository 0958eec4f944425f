//! Shortens a result to a number of bytes, and says what was left out.

use super::json_text::{Child, children, refill};
use crate::model::schema::escape_pointer;

/// An object with more large members than this is a map, and is better cut like a list than in each member.
const MAX_MEMBERS_CUT: usize = 8;
/// Less room than this holds nothing of use.
const MIN_ROOM: usize = 16;
const MAX_CUTS_NAMED: usize = 10;
const ELLIPSIS: &str = "…";

pub(crate) struct Shortened {
    pub text: String,
    pub note: String,
}

/// `None` if it is short enough.
pub(crate) fn shorten_text(text: &str, limit: usize) -> Option<Shortened> {
    (text.len() > limit).then(|| {
        let kept = &text[..text.floor_char_boundary(limit)];
        let note = format!("The reply was shortened to the first {} of its {} bytes.", kept.len(), text.len());
        Shortened { text: kept.into(), note }
    })
}

/// Gives valid JSON of the same shape, or `None` if compact `json` is short enough.
pub(crate) fn shorten_json(json: &str, limit: usize) -> Option<Shortened> {
    (json.len() > limit).then(|| {
        let mut cuts = Vec::new();
        let text = fit(json, limit, "", &mut cuts);
        if cuts.len() > MAX_CUTS_NAMED {
            let more = cuts.split_off(MAX_CUTS_NAMED).len();
            cuts.push(format!("parts of {more} other values"));
        }
        let (before, after, cuts) = (json.len(), text.len(), cuts.join("; "));
        Shortened { text, note: format!("The reply was shortened from {before} to {after} bytes. Left out: {cuts}.") }
    })
}

fn fit(json: &str, room: usize, pointer: &str, cuts: &mut Vec<String>) -> String {
    if json.len() <= room {
        return json.into();
    }
    let place = if pointer.is_empty() { String::new() } else { format!(" of {pointer:.200}") };
    if json.starts_with('"') {
        let kept = string_start(json, room.saturating_sub(ELLIPSIS.len() + 1));
        cuts.push(format!("the last {} bytes{place}", json.len() - kept.len() - 1));
        return format!("{kept}{ELLIPSIS}\"");
    }
    let children = children(json);
    let Some(first) = children.first() else {
        cuts.push(format!("all{place}"));
        return "null".into();
    };
    let mut fit_child = |child: &Child, room: usize| {
        let step = child.key().map_or("0".into(), |key| escape_pointer(&key).to_string());
        format!("{}{}", child.label, fit(child.json, room, &format!("{pointer}/{step}"), cuts))
    };
    if let Some(share) = json.starts_with('{').then(|| share_of_large_members(&children, room)).flatten() {
        return refill(json, &children.iter().map(|child| fit_child(child, share)).collect::<Vec<_>>());
    }
    let mut used = 1;
    let whole = children.iter().take_while(|child| {
        used += child.label.len() + child.json.len() + 1;
        used <= room
    });
    let mut kept: Vec<_> = whole.map(|child| format!("{}{}", child.label, child.json)).collect();
    let room_for_first = room.saturating_sub(first.label.len() + 2);
    if kept.is_empty() && room_for_first >= MIN_ROOM {
        kept.push(fit_child(first, room_for_first));
    }
    if kept.len() < children.len() {
        let kind = if json.starts_with('[') { "items" } else { "properties" };
        cuts.push(format!("the last {} of the {} {kind}{place}", children.len() - kept.len(), children.len()));
    }
    refill(json, &kept)
}

/// The room for each large member once the small ones, such as a total or a cursor, are kept whole.
fn share_of_large_members(members: &[Child], room: usize) -> Option<usize> {
    let mut left = room.checked_sub(1 + members.iter().map(|member| member.label.len() + 1).sum::<usize>())?;
    let mut sizes: Vec<_> = members.iter().map(|member| member.json.len()).collect();
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let large = sizes.len() - index;
        if size > left / large {
            return Some(left / large).filter(|&share| large <= MAX_MEMBERS_CUT && share >= MIN_ROOM);
        }
        left -= size;
    }
    None
}

/// At most `room` bytes from the start of a JSON string, not ending inside a character or an escape.
fn string_start(json: &str, room: usize) -> &str {
    // The longest escape is a surrogate pair, of 12 bytes.
    let ends = (room.saturating_sub(12).max(1)..=room).rev();
    let mut starts = ends.filter_map(|end| json.get(..end));
    starts.find(|start| serde_json::from_str::<String>(&format!("{start}\"")).is_ok()).unwrap_or("\"")
}

#[cfg(test)]
mod tests {
    use super::super::json_text::compact;
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = "[a é😀\"\\\\\n\u{1},:\\]}]{0,60}";
        let scalar = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), text.prop_map(Value::from)];
        scalar.prop_recursive(4, 120, 12, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..12).prop_map(Value::from_iter),
            ]
        })
    }

    fn seeded() -> ProptestConfig {
        ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn shortened_json_is_valid_and_within_its_limit(value in any_json(), limit in 100..600usize) {
            let json = compact(&format!("{value:#}")).unwrap();
            prop_assert_eq!(&json, &value.to_string());
            let json = json.replace('😀', "\\ud83d\\ude00");
            let text = shorten_json(&json, limit).map_or(json, |shortened| shortened.text);
            prop_assert!(text.len() <= limit && serde_json::from_str::<Value>(&text).is_ok(), "{}", text);
        }
    }
}
