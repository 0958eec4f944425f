use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "hidden-characters", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
Text that a model reads holds invisible or direction-changing characters.

They can carry instructions that a reviewer does not see. The joiners and selectors that emoji and some scripts need
are not reported, nor are patterns and a tool's `examples`.";

fn check(subject: &Subject, report: &mut Report) {
    subject.each_text(|pointer, text| {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
            return;
        }
        // The flags of England, Scotland and Wales are spelt in tag characters.
        let text =
            crate::util::regex!(r"\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}").replace_all(text, "");
        let before = std::iter::once(' ').chain(text.chars());
        if let Some((_, hidden)) = before.zip(text.chars()).find(|&(before, character)| is_hidden(before, character))
            && !crate::util::regex!(r"^/tools/[0-9]+/examples/|/pattern$").is_match(&pointer())
        {
            report
                .at(pointer(), format!("this text holds the hidden character U+{:04X}", hidden as u32))
                .help("remove it");
        }
    });
}

fn is_hidden(before: char, character: char) -> bool {
    match character {
        '\t' | '\n' | '\r' => false,
        '\u{200c}' | '\u{200d}' => before.is_ascii() || before == character,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' | '\u{3164}' => true,
        '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}' => true,
        // One variation selector picks a glyph; a run of them can encode hidden text.
        '\u{fe00}'..='\u{fe0d}' | '\u{e0100}'..='\u{e01ef}' => before.is_ascii() || !before.is_alphabetic(),
        _ => character.is_control(),
    }
}
