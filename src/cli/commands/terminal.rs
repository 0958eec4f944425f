//! The terminal side of `call`, `read` and `prompt`: arguments, forms, progress, and content on the screen or in files.

use super::shell;
use crate::client::Listener;
use crate::util::error::{Cannot, Error, Result};
use crate::util::{count, files, plain_text};
use base64::prelude::{BASE64_STANDARD, Engine};
use dialoguer::{Confirm, Input, Select};
use indicatif::{ProgressBar, ProgressStyle};
use mcp_tools_runtime::schema::{Node, Types};
use mcp_tools_runtime::stderr;
use serde_json::{Map, Value, json};
use std::io::Write;
use std::path::Path;

/// Text stays text wherever the schema allows a string. What does not parse is left for the server to refuse.
fn typed(schema: &Node, text: &str) -> Value {
    if schema.allowed_types().has(Types::STRING) {
        return text.into();
    }
    mcp_tools_runtime::parse_exactly(text).unwrap_or_else(|_| text.into())
}

fn any_value<'a>() -> Node<'a> {
    Node::root(&Value::Bool(true))
}

fn typed_values(schema: &Node, texts: &[&str]) -> Option<Value> {
    let types = schema.allowed_types();
    let single = if let [text] = texts { Some(typed(schema, text)) } else { None };
    if !types.has(Types::ARRAY) || single.as_ref().is_some_and(|single| types.has(Types::of(single))) {
        return single;
    }
    let items = schema.child("items").or_else(|| schema.target()?.child("items")).unwrap_or_else(any_value);
    Some(texts.iter().map(|text| typed(&items, text)).collect())
}

pub fn typed_arguments(schema: &Value, assignments: &[(String, String)]) -> Result<Map<String, Value>> {
    let schema = Node::root(schema);
    let mut arguments = Map::new();
    for (name, _) in assignments {
        if !arguments.contains_key(name) {
            let texts: Vec<_> =
                assignments.iter().filter(|(other, _)| other == name).map(|(_, text)| text.as_str()).collect();
            let property = schema.property(name).or_else(|| schema.child("additionalProperties"));
            let value = typed_values(&property.unwrap_or_else(any_value), &texts);
            arguments.insert(
                name.clone(),
                value.ok_or_else(|| Error::usage(format!("`{name}` is given twice, and is not a list")))?,
            );
        }
    }
    Ok(arguments)
}

/// Asks for the required properties that `given` lacks, and with `also_optional` for the others too.
pub fn ask_for_properties(schema: &Value, given: &mut Map<String, Value>, also_optional: bool) -> Result {
    let schema = Node::root(schema);
    for (name, property) in schema.named("properties") {
        let is_needed = schema.requires(name) && property.get("default").is_none();
        if given.contains_key(name) || !(is_needed || also_optional) {
            continue;
        }
        let label =
            property["description"].as_str().map_or(name.into(), |description| format!("{name} ({description})"));
        let value = if let Some(choices) = property["enum"].as_array().filter(|choices| !choices.is_empty()) {
            let default = choices.iter().position(|choice| *choice == property["default"]).unwrap_or(0);
            choices[shell::ask(|| {
                Select::new().with_prompt(&label).items(choices.iter().map(plain_text)).default(default).interact()
            })?]
            .clone()
        } else if property["type"] == "boolean" {
            shell::ask(|| Confirm::new().with_prompt(&label).default(property["default"] == true).interact())?.into()
        } else {
            let text: String = shell::ask(|| Input::new().with_prompt(&label).allow_empty(!is_needed).interact_text())?;
            match typed_values(&property, &[&text])
                .filter(|_| !text.is_empty())
                .or_else(|| property.get("default").cloned())
            {
                Some(value) => value,
                None => continue,
            }
        };
        given.insert(name.into(), value);
    }
    Ok(())
}

#[derive(Default)]
pub struct Terminal {
    bar: Option<ProgressBar>,
    /// Fields of forms, given on the command line.
    answers: Vec<(String, String)>,
}

impl Terminal {
    pub fn answering(answers: Vec<(String, String)>) -> Self {
        Self { bar: None, answers }
    }

    /// Sends a form unasked only if `--answer` names one of its fields. Any other form is shown to the user.
    fn fill_in(&self, form: &Value) -> Result<Value> {
        let given = self.answers.iter().filter(|(name, _)| form["properties"].get(name).is_some());
        let mut content = typed_arguments(form, &given.cloned().collect::<Vec<_>>())?;
        if content.is_empty() {
            if !shell::is_interactive() {
                return Err(Error::usage("no --answer names a field of this form"));
            }
            ask_for_properties(form, &mut content, true)?;
            if !shell::ask(|| Confirm::new().with_prompt("Send this answer?").default(true).interact())? {
                return Ok(json!({ "action": "decline" }));
            }
        }
        Ok(json!({ "action": "accept", "content": content }))
    }

    fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Listener for Terminal {
    fn notice(&mut self, method: &str, params: &Value) {
        if method == "notifications/message" {
            self.clear();
            let data = plain_text(&params["data"]);
            stderr::line(format_args!("{}: {data}", params["level"].as_str().unwrap_or("info")));
        } else if method == "notifications/progress" {
            let (done, total) =
                (params["progress"].as_f64().unwrap_or(0.0), params["total"].as_f64().filter(|&total| total > 0.0));
            let template = if total.is_some() {
                "{prefix:>12.cyan} [{bar:30}] {percent:>3}% {msg}"
            } else {
                "{prefix:>12.cyan} {spinner} {msg}"
            };
            let style = || ProgressStyle::with_template(template).expect("it is valid").progress_chars("=> ");
            let bar = self.bar.get_or_insert_with(|| ProgressBar::new(1000).with_style(style()).with_prefix("Running"));
            bar.set_position(total.map_or(0.0, |total| done / total * 1000.0) as u64);
            bar.set_message(params["message"].as_str().map_or_else(|| done.to_string(), Into::into));
        }
    }

    fn elicit(&mut self, params: &Value) -> Value {
        self.clear();
        stderr::line(params["message"].as_str().unwrap_or_default());
        self.fill_in(&params["requestedSchema"]).unwrap_or_else(|error| {
            shell::warn(format_args!("the form is cancelled: {error}"));
            json!({ "action": "cancel" })
        })
    }
}

/// Prints a content block. A binary one is saved in `folder`, and its path is printed.
pub fn show(block: &Value, name: &str, folder: &Path) -> Result {
    match block["type"].as_str() {
        Some("resource_link") => shell::data(block["uri"].as_str().unwrap_or_default()),
        Some("resource") => show_contents(std::slice::from_ref(&block["resource"]), name, folder),
        _ => show_contents(std::slice::from_ref(block), name, folder),
    }
}

/// The same for a resource, whose chunks are joined again.
pub fn show_contents(parts: &[Value], name: &str, folder: &Path) -> Result {
    for chunks in
        parts.chunk_by(|one, next| one["uri"] == next["uri"] && one["text"].is_string() == next["text"].is_string())
    {
        if chunks[0]["text"].is_string() {
            let text: String = chunks.iter().filter_map(|chunk| chunk["text"].as_str()).collect();
            shell::data(text.strip_suffix('\n').unwrap_or(&text))?;
            continue;
        }
        let mut bytes = Vec::new();
        for encoded in chunks.iter().filter_map(|chunk| chunk["blob"].as_str().or(chunk["data"].as_str())) {
            BASE64_STANDARD
                .decode_vec(encoded, &mut bytes)
                .map_err(|error| Error::package(format!("the content is not base64: {error}")))?;
        }
        save(&bytes, name, chunks[0]["mimeType"].as_str().unwrap_or_default(), folder)?;
    }
    Ok(())
}

/// The server cannot choose where the file goes, and no file is overwritten.
fn save(bytes: &[u8], name: &str, mime_type: &str, folder: &Path) -> Result {
    let subtype = mime_type
        .split(['/', '+', ';'])
        .nth(1)
        .filter(|subtype| subtype.len() <= 5 && subtype.chars().all(|c| c.is_ascii_alphanumeric()));
    let (stem, extension) =
        (crate::codegen::names::snake_case(name.split('.').next().unwrap_or(name)), subtype.unwrap_or("bin"));
    files::create_dir(folder)?;
    let mut paths = (1..).map(|number| {
        folder.join(if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") })
    });
    let path = paths.find(|path| path.symlink_metadata().is_err()).expect("the numbers do not end");
    std::fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(bytes))
        .cannot(format_args!("write {}", path.display()))?;
    shell::status("Saved", format_args!("{} of {mime_type}", count(bytes.len(), "byte")));
    shell::data(path.display())
}
