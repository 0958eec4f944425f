//! The ways in which printed text spells a character: as it is, or escaped for a URL, a string literal or HTML.

use std::cell::Cell;

/// The bytes that can begin something other than themselves.
pub(super) const ESCAPE_STARTS: [u8; 4] = *b"%\\+&";
/// Each round of escaping doubles the backslashes, so this allows for six.
const MAX_BACKSLASHES: usize = 64;
const MAX_URL_ENCODINGS: usize = 4;
const ENTITIES: [(&str, u8); 5] = [("amp;", b'&'), ("lt;", b'<'), ("gt;", b'>'), ("quot;", b'"'), ("apos;", b'\'')];

/// Takes the bytes that a spelling stands for, and where that spelling ends.
type Visit<'a> = &'a mut dyn FnMut(&[u8], usize);

/// A text that notes any attempt to read past its end, since more of it could then change the outcome.
pub(super) struct Text<'a> {
    pub bytes: &'a [u8],
    pub was_too_short: Cell<bool>,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, was_too_short: Cell::new(false) }
    }

    pub fn byte(&self, at: usize) -> Option<u8> {
        if at >= self.bytes.len() {
            self.was_too_short.set(true);
        }
        self.bytes.get(at).copied()
    }

    /// Visits everything that the text at `at` can stand for.
    pub fn readings(&self, at: usize, visit: Visit) {
        self.url_readings(at, &mut |byte, end| {
            visit(&[byte], end);
            match byte {
                b'+' => visit(b" ", end),
                b'\\' => self.backslash_readings(end, visit),
                b'&' => self.entity_reading(end, visit),
                _ => {}
            }
        });
    }

    /// The byte at `at`, and what it gives each time that it is percent-decoded.
    fn url_readings(&self, at: usize, visit: &mut dyn FnMut(u8, usize)) {
        let Some(mut byte) = self.byte(at) else { return };
        let mut end = at + 1;
        visit(byte, end);
        for _ in 0..MAX_URL_ENCODINGS {
            let Some(decoded) = (byte == b'%').then(|| self.hex(end, 2)).flatten() else { return };
            (byte, end) = (decoded as u8, end + 2);
            visit(byte, end);
        }
    }

    /// Where the backslash at `at` ends, if there is one. It may be percent-encoded.
    fn backslash(&self, at: usize) -> Option<usize> {
        if self.byte(at)? == b'\\' {
            return Some(at + 1);
        }
        let mut found = None;
        self.url_readings(at, &mut |byte, end| found = found.or((byte == b'\\').then_some(end)));
        found
    }

    /// The readings of an escape whose first backslash ends at `at`.
    fn backslash_readings(&self, mut at: usize, visit: Visit) {
        for count in 2..=MAX_BACKSLASHES {
            let Some(end) = self.backslash(at) else { break };
            at = end;
            if count.is_power_of_two() {
                visit(b"\\", at);
            }
        }
        self.url_readings(at, &mut |byte, end| match byte {
            b'n' => visit(b"\n", end),
            b'r' => visit(b"\r", end),
            b't' => visit(b"\t", end),
            b'b' => visit(b"\x08", end),
            b'f' => visit(b"\x0c", end),
            b'v' => visit(b"\x0b", end),
            // JavaScript means a character by `\xe4`, and Rust a byte.
            b'x' => {
                if let Some(code) = self.hex(end, 2) {
                    visit(&[code as u8], end + 2);
                    visit_character(Some((code, end + 2)), visit);
                }
            }
            b'u' if self.byte(end) == Some(b'{') => visit_character(self.number_until(end + 1, 16, b'}'), visit),
            b'u' => visit_character(self.utf16(end), visit),
            b'\\' => {}
            _ if byte.is_ascii_punctuation() || byte == b' ' => visit(&[byte], end),
            _ => {}
        });
    }

    /// The code of a `\uXXXX`, or of a surrogate pair of them, whose digits begin at `at`.
    fn utf16(&self, at: usize) -> Option<(u32, usize)> {
        let first = self.hex(at, 4)?;
        if !(0xD800..0xDC00).contains(&first) {
            return Some((first, at + 4));
        }
        let backslashes = std::iter::successors(self.backslash(at + 4), |&end| self.backslash(end));
        let digits = self.after(backslashes.take(MAX_BACKSLASHES).last()?, "u")?;
        let character = char::decode_utf16([first as u16, self.hex(digits, 4)? as u16]).next()?.ok()?;
        Some((character.into(), digits + 4))
    }

    /// The reading of an HTML entity whose `&` ends at `at`.
    fn entity_reading(&self, at: usize, visit: Visit) {
        let named = ENTITIES.iter().find_map(|&(name, byte)| Some((byte.into(), self.after(at, name)?)));
        let hexadecimal = || self.number_until(self.after(at, "#x")?, 16, b';');
        let decimal = || self.number_until(self.after(at, "#")?, 10, b';');
        visit_character(named.or_else(hexadecimal).or_else(decimal), visit);
    }

    /// Where `expected` ends, if it stands at `at`.
    fn after(&self, at: usize, expected: &str) -> Option<usize> {
        expected.bytes().try_fold(at, |at, byte| (self.byte(at)? == byte).then_some(at + 1))
    }

    fn hex(&self, at: usize, digits: usize) -> Option<u32> {
        (at..at + digits).try_fold(0, |code, at| Some(code * 16 + char::from(self.byte(at)?).to_digit(16)?))
    }

    /// A character's code that is closed by `closer`, and where that ends.
    fn number_until(&self, start: usize, radix: u32, closer: u8) -> Option<(u32, usize)> {
        let mut code = 0;
        for at in start..start + 8 {
            match self.byte(at)? {
                byte if byte == closer => return Some((code, at + 1)),
                byte => code = code * radix + char::from(byte).to_digit(radix)?,
            }
        }
        None
    }
}

fn visit_character(found: Option<(u32, usize)>, visit: Visit) {
    if let Some((character, end)) = found.and_then(|(code, end)| Some((char::from_u32(code)?, end))) {
        visit(character.encode_utf8(&mut [0; 4]).as_bytes(), end);
    }
}
