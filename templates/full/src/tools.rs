use crate::mcp::{self, Context, Elicited};
use crate::store;
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

pub fn save_note(args: mcp::SaveNoteArgs, context: Context) -> Result<Value> {
    let uri = store::uri(&args.title);
    store::notes().insert(args.title, args.text);
    context.resource_changed(&uri);
    Ok(json!({ "uri": uri }))
}

pub fn search_notes(args: mcp::SearchNotesArgs) -> Result<mcp::SearchNotesOutput> {
    let query = args.query.to_lowercase();
    let notes = store::notes();
    let found = notes
        .iter()
        .filter(|(title, text)| format!("{title}\n{text}").to_lowercase().contains(&query));
    Ok(mcp::SearchNotesOutput {
        titles: found.map(|(title, _)| title.clone()).collect(),
    })
}

pub async fn tidy_note(args: mcp::TidyNoteArgs, context: Context) -> Result<String> {
    let tidy = strip_space(&store::text(&args.title)?)?;
    // It goes through the same checks as a client's call.
    context
        .call_tool("save_note", json!({ "title": args.title, "text": tidy }))
        .await?;
    Ok(tidy)
}

/// There is no shell, and the text goes in by stdin, so nothing in it can become a command or a flag.
fn strip_space(text: &str) -> Result<String> {
    let mut git = Command::new("git");
    git.arg("stripspace")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = git.spawn().context("cannot run git")?;
    child
        .stdin
        .take()
        .context("git has no stdin")?
        .write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "git stripspace failed");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn count_words(_args: mcp::CountWordsArgs, context: Context) -> Result<Value> {
    let notes = store::notes().clone();
    let mut counts = BTreeMap::<String, usize>::new();
    for (index, (title, text)) in notes.iter().enumerate() {
        // A blocking function has to look; an async one is stopped at its next `await`.
        ensure!(!context.is_cancelled(), "cancelled");
        for word in text.split_whitespace() {
            *counts.entry(word.to_lowercase()).or_default() += 1;
        }
        context.progress((index + 1) as f64, Some(notes.len() as f64), title);
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let top = counts
        .iter()
        .take(10)
        .map(|(word, count)| json!({ "word": word, "count": count }));
    Ok(json!({ "most_common": top.collect::<Value>() }))
}

/// The function may run again from its start once the answer arrives, so it asks before it deletes.
pub async fn delete_note(args: mcp::DeleteNoteArgs, context: Context) -> Result<String> {
    store::text(&args.title)?;
    let form = json!({
        "type": "object",
        "properties": { "delete": { "type": "boolean", "description": "Delete it for good" } },
        "required": ["delete"],
    });
    let question = format!("Delete the note `{}`?", args.title);
    match context.elicit("confirm", &question, form).await? {
        Elicited::Accepted(answer) if answer["delete"] == true => {
            store::notes().remove(&args.title);
            context.resource_changed(&store::uri(&args.title));
            context.log("info", format_args!("deleted `{}`", args.title));
            Ok("Deleted".into())
        }
        _ => Ok("Kept".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Saves a note and tries to delete it, with a user who gives `answer`.
    fn delete(title: &str, answer: Value) -> String {
        let args = mcp::SaveNoteArgs {
            title: title.into(),
            text: "text".into(),
        };
        save_note(args, Context::for_tests()).unwrap();
        let context = Context::answering(move |_, _| Ok(json!({ "confirm": answer })));
        let args = mcp::DeleteNoteArgs {
            title: title.into(),
        };
        context.wait(delete_note(args, context.clone())).unwrap()
    }

    #[test]
    fn deletes_only_when_confirmed() {
        let yes = json!({ "action": "accept", "content": { "delete": true } });
        assert_eq!(delete("first", yes), "Deleted");
        assert_eq!(delete("second", json!({ "action": "decline" })), "Kept");
        assert!(store::text("first").is_err() && store::text("second").is_ok());
    }

    #[test]
    fn shell_syntax_stays_text() {
        assert_eq!(strip_space("$(echo hi); a  ").unwrap(), "$(echo hi); a\n");
    }
}
