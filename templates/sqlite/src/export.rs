use crate::database::{self, Object, to_json};
use crate::mcp::{Context, ExportVariables};
use anyhow::{Result, ensure};
use serde_json::Value;

const CHUNK_BYTES: usize = 64 * 1024;

/// Emits the CSV in chunks of whole rows.
pub fn export(variables: ExportVariables, context: Context) -> Result<()> {
    let connection = database::open()?;
    let object = Object::find(&connection, &variables.object)?;
    let mut statement = connection.prepare(&format!("SELECT * FROM {}", object.table()))?;
    let width = statement.column_count();
    let mut chunk = line(statement.column_names().map(Value::from));
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if chunk.len() >= CHUNK_BYTES {
            ensure!(!context.is_cancelled(), "the export was cancelled");
            context.emit(&std::mem::take(&mut chunk));
        }
        chunk += &line((0..width).map(|index| to_json(row.get_ref_unwrap(index))));
    }
    context.emit(&chunk);
    Ok(())
}

fn line(values: impl Iterator<Item = Value>) -> String {
    values.map(cell).collect::<Vec<_>>().join(",") + "\r\n"
}

/// A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => {
            let is_formula = text.starts_with(['\t', '\r'])
                || text
                    .trim_start()
                    .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
            let guard = if is_formula { "'" } else { "" };
            format!("\"{guard}{}\"", text.replace('"', "\"\""))
        }
        number => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn no_cell_is_a_formula() {
        let values = [json!("=1+1"), json!(" @a"), json!(-5), json!("a\",b")];
        assert_eq!(
            line(values.into_iter()),
            "\"'=1+1\",\"' @a\",-5,\"a\"\",b\"\r\n"
        );
    }

    #[test]
    fn emits_a_heading_and_the_rows() {
        let (sender, chunks) = std::sync::mpsc::channel();
        let context = Context::answering(move |_, params| Ok(json!(sender.send(params).is_ok())));
        export(
            ExportVariables {
                object: "accounts".into(),
            },
            context,
        )
        .unwrap();
        let chunk = chunks.recv().unwrap();
        assert_eq!(chunk["text"].as_str().unwrap().lines().count(), 3);
    }
}
