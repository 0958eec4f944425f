//! Resources, prompts and completions.

use crate::mcp::{CompletionArgs, NoteVariables, SummarizeNotePromptArgs};
use crate::store;
use anyhow::Result;

pub fn note(variables: NoteVariables) -> Result<String> {
    store::text(&variables.title)
}

pub fn summarize_note(args: SummarizeNotePromptArgs) -> Result<String> {
    let text = store::text(&args.title)?;
    Ok(format!("Summarise this note in one sentence:\n\n{text}"))
}

pub fn complete_title(args: CompletionArgs) -> Result<Vec<String>> {
    let notes = store::notes();
    Ok(notes
        .keys()
        .filter(|title| title.starts_with(&args.value))
        .cloned()
        .collect())
}
