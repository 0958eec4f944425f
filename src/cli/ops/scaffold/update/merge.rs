//! The three-way merge of one file's contents.

use crate::ops::scaffold::template::record::Ancestor;
use crate::util::files::{self, File};
use diffy::{ConflictStyle, MergeOptions};

pub enum Step {
    Write(Vec<u8>),
    Remove,
    /// What to write, if anything, and what a person has to decide.
    Conflict(Option<Vec<u8>>, &'static str),
}

/// Decides what happens to one file. `ours` is the package's version, and `theirs` is the template's new version.
pub fn merge(ancestor: Option<&Ancestor>, ours: Option<&[u8]>, theirs: Option<&File>) -> Option<Step> {
    let (our_form, their_form) = (ours.map(Ancestor::of), theirs.map(|file| Ancestor::of(&file.bytes)));
    if their_form.as_ref() == ancestor || their_form == our_form {
        return None;
    }
    let is_unedited = our_form.as_ref() == ancestor;
    Some(match (&our_form, &their_form, theirs) {
        (_, _, None) if is_unedited => Step::Remove,
        (_, _, None) => Step::Conflict(None, "the template removed it, and your edited file is kept"),
        (Some(Ancestor::Text(our_text)), Some(Ancestor::Text(their_text)), _) => {
            let base = if let Some(Ancestor::Text(text)) = ancestor { text.as_str() } else { "" };
            let bytes = |text: String| {
                files::with_line_ends_of(&String::from_utf8_lossy(ours.unwrap_or_default()), &text).into()
            };
            match merge_text(base, our_text, their_text) {
                Ok(merged) => Step::Write(bytes(merged)),
                Err(marked) => Step::Conflict(Some(bytes(marked)), "both changed it; see the conflict markers"),
            }
        }
        (_, _, Some(file)) if is_unedited => Step::Write(file.bytes.clone()),
        (None, ..) => Step::Conflict(None, "the template changed it, and it stays removed"),
        _ => Step::Conflict(None, "both changed this binary file, and yours is kept"),
    })
}

fn merge_text(base: &str, ours: &str, theirs: &str) -> std::result::Result<String, String> {
    let merge = |[base, ours, theirs]: [&str; 3]| {
        MergeOptions::new().set_conflict_style(ConflictStyle::Merge).merge(base, ours, theirs)
    };
    // diffy would put a marker on the same line as a last line that has no newline.
    let ended = |text: &str| if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") };
    merge([base, ours, theirs]).or_else(|_| merge([&ended(base), &ended(ours), &ended(theirs)]))
}
