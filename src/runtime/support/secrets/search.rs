//! Finds the forms of secrets in a text, with each character in any of its spellings.

use super::forms::Form;
use super::spelling::{ESCAPE_STARTS, Text};
use regex::bytes::Regex;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

pub(super) const MASK: &str = "[secret]";
/// How far back a search looks to tell whether a word starts.
pub(super) const CONTEXT_BYTES: usize = 16;

/// The forms of all secrets, arranged so that most of a text is passed over with one look-up a byte.
#[derive(Default)]
pub(super) struct Index {
    /// By first byte, each form with the number of its secret.
    forms: Vec<Vec<(usize, Form)>>,
    /// By first and second byte, whether a form can start with them.
    can_start: Vec<[bool; 256]>,
}

#[derive(Default)]
pub(super) struct Found {
    /// In order, and not overlapping.
    pub ranges: Vec<Range<usize>>,
    /// The first place where a secret may start if the text goes on.
    pub undecided: Option<usize>,
}

impl Index {
    pub fn add(&mut self, secret: usize, form: Form) {
        if self.forms.is_empty() {
            self.forms.resize_with(256, Vec::new);
            self.can_start = (0..=u8::MAX).map(|first| [ESCAPE_STARTS.contains(&first); 256]).collect();
        }
        let first = usize::from(form.bytes[0]);
        for second in ESCAPE_STARTS.into_iter().chain([form.bytes[1]]) {
            self.can_start[first][usize::from(second)] = true;
        }
        self.forms[first].push((secret, form));
    }

    /// Finds the secrets that are wanted, from `start` on. At least one form must have been added.
    pub fn find(&self, bytes: &[u8], mut start: usize, is_wanted: impl Fn(usize) -> bool) -> Found {
        let (text, mut found) = (Text::new(bytes), Found::default());
        while start < bytes.len() {
            let can_start = |pair: &[u8]| self.can_start[usize::from(pair[0])][usize::from(pair[1])];
            start = bytes[start..].windows(2).position(can_start).map_or(bytes.len() - 1, |skipped| start + skipped);
            text.readings(start, &mut |first, next| {
                for (secret, form) in &self.forms[usize::from(first[0])] {
                    if form.bytes.starts_with(first)
                        && is_wanted(*secret)
                        && let Some(end) = end_of_match(&text, form, next, first.len())
                        && (!form.must_start_word || starts_word(bytes, start))
                        && !is_inside_mask(bytes, start..end)
                    {
                        found.add(with_shared_characters(&text, form, start..end));
                    }
                }
            });
            if text.was_too_short.get() {
                found.undecided.get_or_insert(start);
            }
            start += 1;
        }
        found
    }
}

impl Found {
    /// Secrets that overlap are masked as one, so that no part of either is left.
    fn add(&mut self, mut range: Range<usize>) {
        while let Some(last) = self.ranges.pop_if(|last| range.start < last.end) {
            range = last.start.min(range.start)..last.end.max(range.end);
        }
        self.ranges.push(range);
    }
}

/// Where the longest spelling of `form` ends, given that its first `matched` bytes end at `at`.
fn end_of_match(text: &Text, form: &Form, at: usize, matched: usize) -> Option<usize> {
    // Taken in order, so that readings which meet again are followed only once.
    let mut pending = BTreeSet::new();
    let (mut next, mut longest) = (Some((at, matched)), None);
    while let Some((at, matched)) = next.take().or_else(|| pending.pop_first()) {
        let rest = &form.bytes[matched..];
        if rest.is_empty() {
            if !form.must_end_word || !text.byte(at).is_some_and(is_word_byte) {
                longest = longest.max(Some(at));
            }
            continue;
        }
        match text.byte(at) {
            Some(byte) if ESCAPE_STARTS.contains(&byte) => text.readings(at, &mut |reading, end| {
                if rest.starts_with(reading) {
                    pending.insert((end, matched + reading.len()));
                }
            }),
            Some(byte) if byte == rest[0] => next = Some((at + 1, matched + 1)),
            _ => {}
        }
    }
    longest
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn starts_word(bytes: &[u8], at: usize) -> bool {
    /// An escape or a terminal's colour code ends in a letter or a digit, but is no part of the word after it.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?:(?:\\|%5c)(?:[nrtbfv]|x[0-9a-f]{2}|u[0-9a-f]{4})|%(?:25)*[0-9a-f]{2}|\[[0-9;]+m)$")
            .expect("the pattern is valid")
    });
    match &bytes[at.saturating_sub(CONTEXT_BYTES)..at] {
        [.., b'0'..=b'9', b'.'] => !bytes[at].is_ascii_digit(),
        before @ [.., last] if is_word_byte(*last) => ESCAPE.is_match(before),
        _ => true,
    }
}

/// A text can be masked twice, and a password can be `secret`.
fn is_inside_mask(bytes: &[u8], range: Range<usize>) -> bool {
    bytes.get(range.start.saturating_sub(1)..range.end + 1) == Some(MASK.as_bytes())
}

fn with_shared_characters(text: &Text, form: &Form, Range { start, end }: Range<usize>) -> Range<usize> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    let has_previous = form.shares_previous && start > 0 && is_base64(text.bytes[start - 1]);
    let has_next = form.shares_next && text.byte(end).is_some_and(is_base64);
    start - usize::from(has_previous)..end + usize::from(has_next)
}

/// The `part` of `bytes`, with the mask in place of each of `ranges` that reaches into it.
pub(super) fn replace(bytes: &[u8], part: Range<usize>, ranges: &[Range<usize>]) -> Vec<u8> {
    let (mut masked, mut copied) = (Vec::with_capacity(part.len()), part.start);
    for range in overlapping(ranges, &part) {
        masked.extend_from_slice(&bytes[copied..range.start.max(copied)]);
        masked.extend_from_slice(MASK.as_bytes());
        copied = range.end.min(part.end);
    }
    masked.extend_from_slice(&bytes[copied..part.end]);
    masked
}

/// Those of the ordered `ranges` that reach into `part`.
pub(super) fn overlapping<'a>(ranges: &'a [Range<usize>], part: &Range<usize>) -> &'a [Range<usize>] {
    let rest = &ranges[ranges.partition_point(|range| range.end <= part.start)..];
    &rest[..rest.partition_point(|range| range.start < part.end && !part.is_empty())]
}
