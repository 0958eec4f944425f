//! Renders a whole template into a package's files.

use super::engine::{self, Answers};
use super::load::{Conditional, RENDERED_SUFFIX, Template, matcher, target_path};
use crate::document::Document;
use crate::util::error::{Error, Result};
use crate::util::files::{self, File, Files};

pub fn render(template: &Template, answers: &Answers) -> Result<Files> {
    let mut left_out = Vec::new();
    for conditional in &template.conditionals {
        if !is_met(conditional, template, answers)? {
            left_out.extend(conditional.files.iter().cloned());
        }
    }
    let is_left_out = matcher(&left_out)?;
    let mut rendered = Files::new();
    let mut taken = std::collections::HashMap::new();
    for (origin, file) in template.files.iter().filter(|(path, _)| !is_left_out(path)) {
        let path = safe_path(origin, &engine::render_unescaped(origin, target_path(origin), answers)?)?;
        // Paths are compared without regard to case, as the file systems of macOS and Windows do.
        if let Some(other) = taken.insert(path.to_lowercase(), origin) {
            return Err(Error::package(format!(
                "the template's `{other}` and `{origin}` would both be written to `{path}`"
            )));
        }
        let bytes = if origin.ends_with(RENDERED_SUFFIX) {
            render_file(origin, &path, file, answers)?.into()
        } else {
            file.bytes.clone()
        };
        rendered.insert(path, File { bytes, is_executable: file.is_executable });
    }
    Ok(rendered)
}

fn render_file(origin: &str, path: &str, file: &File, answers: &Answers) -> Result<String> {
    let source = std::str::from_utf8(&file.bytes)
        .map_err(|_| Error::package(format!("{origin} is not UTF-8")).help("without `.hbs` it is copied as it is"))?;
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let text = engine::render(origin, files::without_bom(source), answers, extension)?;
    let why_invalid = match extension {
        "toml" => text.parse::<toml_edit::DocumentMut>().err().map(|error| error.to_string()),
        _ if path == crate::package::project::MANIFEST || path == "package.json" => {
            Document::parse(path.as_ref(), &text).syntax_error.map(|error| error.message)
        }
        _ => None,
    };
    why_invalid.map_or(Ok(text), |why| Err(Error::package(format!("{origin} does not render to a valid file: {why}"))))
}

/// Refuses a path that leaves the package, or that enters `.git`, where git could run the file as a hook.
pub fn safe_path(origin: &str, path: &str) -> Result<String> {
    let is_plain = |step: &str| {
        !step.is_empty() && step != ".." && !step.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".git")
    };
    let is_safe = path.split('/').all(is_plain)
        && !path.contains(|character: char| character.is_control() || "\\:".contains(character));
    let safe = files::normalized(path).filter(|path| is_safe && !path.is_empty());
    safe.ok_or_else(|| {
        Error::package(format!(
            "the template's `{origin}` would be written to {path:?}, which is no plain path inside the package"
        ))
    })
}

fn is_met(Conditional { when, .. }: &Conditional, template: &Template, answers: &Answers) -> Result<bool> {
    let parts = crate::util::regex!(r#"^\s*(!?)\s*([\w-]+)\s*(?:([=!])=\s*["']?(.*?)["']?)?\s*$"#).captures(when);
    let found = parts.as_ref().and_then(|parts| Some((parts, answers.get(&parts[2])?)));
    let (parts, value) = found.ok_or_else(|| {
        Error::package(format!("template.toml: `when = {when:?}` names no variable"))
            .help("write `name`, `!name`, `name == value` or `name != value`")
    })?;
    let declared = template.variables.iter().find(|variable| variable.name == parts[2]);
    if let Some(Err(why)) = declared.zip(parts.get(4)).map(|(variable, wanted)| variable.parse(wanted.as_str())) {
        return Err(Error::package(format!("template.toml: in `when = {when:?}`, {why}")));
    }
    let text = crate::util::plain_text(value);
    let is_true = match parts.get(4) {
        Some(wanted) if &parts[3] == "=" => wanted.as_str() == text,
        Some(unwanted) => unwanted.as_str() != text,
        None => !text.is_empty() && *value != false,
    };
    let is_negated = &parts[1] == "!";
    Ok(is_true != is_negated)
}
