//! Ranks tools for a query with BM25F, which is BM25 with a weight for each field.

use super::manifest::Tool;
use std::collections::BTreeMap;

/// The weights of the fields: the name and title, the description's first sentence, the tags and path, and the rest.
const WEIGHTS: [f32; FIELDS] = [3.0, 2.0, 1.0, 0.5];
const FIELDS: usize = 4;
/// BM25's `k1`: how soon further mentions of a word stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much less a word counts in a long field.
const LENGTH_PENALTY: f32 = 0.75;
/// What a word counts for if it only begins the other, as `repo` begins `repository`.
const PREFIX_WEIGHT: f32 = 0.5;
const SHORTEST_PREFIX: usize = 3;
/// These bound the work that one query can cause.
const MAX_QUERY_WORDS: usize = 32;
pub(crate) const MAX_QUERY_LENGTH: usize = 1000;

/// Words that say nothing of a tool. Many are rare in descriptions, and would otherwise weigh the most.
const STOP_WORDS: [&str; 36] = [
    "a", "am", "an", "and", "are", "as", "at", "be", "by", "can", "did", "do", "does", "for", "from", "have", "how",
    "i", "in", "is", "it", "me", "my", "of", "on", "or", "please", "that", "the", "this", "to", "was", "what", "which",
    "who", "with",
];

/// The words that a tool is found by.
pub(crate) struct Keywords {
    /// Each stem, and how often each field has it.
    counts: Vec<(String, [u16; FIELDS])>,
    lengths: [f32; FIELDS],
}

impl Keywords {
    pub fn of(tool: &Tool) -> Self {
        let (summary, details) = split_summary(tool.common.description.as_deref().unwrap_or_default());
        let fields = [
            format!("{} {}", tool.common.name, tool.common.title.as_deref().unwrap_or_default()),
            summary.into(),
            format!("{} {}", tool.tags.join(" "), tool.http.as_ref().map_or("", |http| http.path())),
            details.into(),
        ];
        let (mut counts, mut lengths) = (BTreeMap::<_, [u16; FIELDS]>::new(), [0.0; FIELDS]);
        for (field, text) in fields.iter().enumerate() {
            for stem in stems(text) {
                let count = &mut counts.entry(stem).or_default()[field];
                *count = count.saturating_add(1);
                lengths[field] += 1.0;
            }
        }
        Self { counts: counts.into_iter().collect(), lengths }
    }

    /// How often it has `wanted`, weighted by field and by each field's length.
    fn frequency(&self, wanted: &str, average_lengths: &[f32; FIELDS]) -> f32 {
        let mut frequency = 0.0;
        // The stems are sorted, and any that matches has the same first byte.
        let first_byte = |stem: &str| stem.bytes().next();
        let start = self.counts.partition_point(|(stem, _)| first_byte(stem) < first_byte(wanted));
        for (stem, counts) in self.counts[start..].iter().take_while(|(stem, _)| first_byte(stem) == first_byte(wanted))
        {
            let likeness = likeness(stem, wanted);
            for field in (0..FIELDS).filter(|&field| likeness > 0.0 && counts[field] > 0) {
                let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * self.lengths[field] / average_lengths[field];
                frequency += likeness * WEIGHTS[field] * f32::from(counts[field]) / length;
            }
        }
        frequency
    }
}

fn likeness(one: &str, other: &str) -> f32 {
    if one == other {
        1.0
    } else if one.len().min(other.len()) >= SHORTEST_PREFIX && (one.starts_with(other) || other.starts_with(one)) {
        PREFIX_WEIGHT
    } else {
        0.0
    }
}

/// Each tool's score, which is zero if it has no word of the query. Only these tools count towards a word's rarity.
pub(crate) fn scores(query: &str, tools: &[&Keywords]) -> Vec<f32> {
    let mut wanted = stems(query);
    wanted.truncate(MAX_QUERY_WORDS);
    wanted.sort();
    wanted.dedup();
    let total = tools.len() as f32;
    let average_lengths =
        std::array::from_fn(|field| tools.iter().map(|tool| tool.lengths[field]).sum::<f32>() / total);
    let mut scores = vec![0.0; tools.len()];
    for stem in &wanted {
        let frequencies: Vec<_> = tools.iter().map(|tool| tool.frequency(stem, &average_lengths)).collect();
        let having = frequencies.iter().filter(|&&frequency| frequency > 0.0).count() as f32;
        let rarity = (1.0 + (total - having + 0.5) / (having + 0.5)).ln();
        for (score, frequency) in scores.iter_mut().zip(frequencies) {
            *score += rarity * frequency / (SATURATION + frequency);
        }
    }
    scores
}

/// A description's first sentence or line, and the rest.
pub(crate) fn split_summary(description: &str) -> (&str, &str) {
    let description = description.trim();
    let ends = [description.find('\n'), description.find(". ").map(|stop| stop + 1)];
    let (summary, rest) = description.split_at(ends.into_iter().flatten().min().unwrap_or(description.len()));
    (summary.trim_end(), rest)
}

fn stems(text: &str) -> Vec<String> {
    // Chinese and Japanese have no spaces, so each of their characters is a word.
    let stands_alone = |character: char| ('\u{2e80}'..='\u{9fff}').contains(&character);
    let (mut spaced, mut last) = (String::new(), ' ');
    for character in text.chars() {
        if (last.is_lowercase() && character.is_uppercase()) || stands_alone(character) || stands_alone(last) {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        last = character;
    }
    let words = spaced.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !STOP_WORDS.contains(word)).map(stem).collect()
}

/// Drops the commonest English endings, so that `create`, `creates`, `created` and `creating` are one word.
fn stem(word: &str) -> String {
    fn without<'a>(word: &'a str, ending: &str) -> Option<&'a str> {
        word.strip_suffix(ending).filter(|rest| rest.len() >= 3)
    }
    if let Some(rest) = without(word, "ies").or_else(|| without(word, "ied")) {
        return format!("{rest}y");
    }
    let singular = without(word, "s").filter(|rest| !rest.ends_with(['s', 'u'])).unwrap_or(word);
    let Some(root) = without(singular, "ing").or_else(|| without(singular, "ed")) else {
        return without(singular, "e").unwrap_or(singular).into();
    };
    // `running` and `starred` double the last letter of their root.
    match root.as_bytes() {
        [_, _, .., before, last] if before == last && b"bgmnprt".contains(last) => root[..root.len() - 1].into(),
        _ => root.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::stems;

    #[test]
    fn forms_of_a_word_have_one_stem() {
        for forms in [
            "create creates created creating",
            "repository repositories",
            "branch branches",
            "status statuses",
            "address addresses",
            "run runs running",
            "add added",
            "Größe größe",
        ] {
            let stems = stems(forms);
            assert!(stems.len() > 1 && stems.iter().all(|stem| *stem == stems[0]), "{stems:?}");
        }
        assert_eq!(stems("the listPull_requests/{id} 天気"), ["list", "pull", "request", "id", "天", "気"]);
    }
}
