//! A template and its answers become a package's files.

use super::answers::Answers;
use super::template::{Conditional, RENDERED_SUFFIX, Template, matcher, target_path};
use super::{File, Files, quoting};
use crate::document::Document;
use crate::document::template_syntax;
use crate::util::error::{Error, Result};
use crate::util::files;
use handlebars::{Handlebars, handlebars_helper};
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToTitleCase, ToUpperCamelCase};
use std::sync::LazyLock;

/// Stands for the `${{` of a workflow expression while handlebars runs.
const WORKFLOW_OPENING: &str = "\u{fdd2}";

handlebars_helper!(snake_case: |text: str| text.to_snake_case());
handlebars_helper!(kebab_case: |text: str| text.to_kebab_case());
handlebars_helper!(pascal_case: |text: str| text.to_upper_camel_case());
handlebars_helper!(lower_camel_case: |text: str| text.to_lower_camel_case());
handlebars_helper!(shouty_snake_case: |text: str| text.to_shouty_snake_case());
handlebars_helper!(title_case: |text: str| text.to_title_case());

static HANDLEBARS: LazyLock<Handlebars> = LazyLock::new(|| {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(quoting::mark);
    registry.register_helper("snake_case", Box::new(snake_case));
    registry.register_helper("kebab_case", Box::new(kebab_case));
    registry.register_helper("pascal_case", Box::new(pascal_case));
    registry.register_helper("lower_camel_case", Box::new(lower_camel_case));
    registry.register_helper("shouty_snake_case", Box::new(shouty_snake_case));
    registry.register_helper("title_case", Box::new(title_case));
    registry
});

pub fn variables(source: &str) -> std::result::Result<Vec<(String, usize)>, handlebars::TemplateError> {
    template_syntax::variables(&source.replace("${{", WORKFLOW_OPENING))
}

/// Renders `source` with its values still marked. `origin` names it in errors.
fn marked(origin: &str, source: &str, answers: &Answers) -> Result<String> {
    if !source.contains("{{") {
        return Ok(source.into());
    }
    let at = |line: Option<usize>, why: &dyn std::fmt::Display| {
        Error::package(format!("{origin}:{}: {why}", line.unwrap_or(1)))
    };
    // Strict mode alone lets an unknown name pass in `#if`, and in a branch that is not taken.
    let used = variables(source).map_err(|error| at(error.pos().map(|(line, _)| line), error.reason()))?;
    if let Some((name, line)) = used.iter().find(|(name, _)| !answers.contains_key(name)) {
        let hint = mcp_tools_runtime::suggest::hint(name, answers.keys().map(String::as_str));
        return Err(at(Some(*line), &format_args!("unknown variable `{name}`")).help(hint));
    }
    let rendered = HANDLEBARS.render_template(&source.replace("${{", WORKFLOW_OPENING), answers);
    Ok(rendered.map_err(|error| at(error.line_no, error.reason()))?.replace(WORKFLOW_OPENING, "${{"))
}

/// Renders with values as they are.
pub fn text(origin: &str, source: &str, answers: &Answers) -> Result<String> {
    Ok(quoting::resolve(&marked(origin, source, answers)?, ""))
}

pub fn render(template: &Template, answers: &Answers) -> Result<Files> {
    let mut left_out = Vec::new();
    for conditional in &template.conditionals {
        if !holds(conditional, template, answers)? {
            left_out.extend(conditional.files.iter().cloned());
        }
    }
    let (is_left_out, mut rendered) = (matcher(&left_out)?, Files::new());
    let mut taken = std::collections::HashMap::new();
    for (origin, file) in template.files.iter().filter(|(path, _)| !is_left_out(path)) {
        let path = safe_path(origin, &text(origin, target_path(origin), answers)?)?;
        // Ignoring case, as the file systems of macOS and Windows do.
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
    let text = quoting::resolve(&marked(origin, files::without_bom(source), answers)?, extension);
    let why_invalid = match extension {
        "toml" => text.parse::<toml_edit::DocumentMut>().err().map(|error| error.to_string()),
        _ if path == crate::package::project::MANIFEST || path == "package.json" => {
            Document::parse(path.as_ref(), &text).syntax_error.map(|error| error.message)
        }
        _ => None,
    };
    why_invalid.map_or(Ok(text), |why| Err(Error::package(format!("{origin} does not render to a valid file: {why}"))))
}

/// No value may steer a write out of the package, or into the `.git` folder, whose files git would run.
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

fn holds(Conditional { when, .. }: &Conditional, template: &Template, answers: &Answers) -> Result<bool> {
    let parts = crate::util::regex!(r#"^\s*(!?)\s*([\w-]+)\s*(?:([=!])=\s*["']?(.*?)["']?)?\s*$"#).captures(when);
    let found = parts.as_ref().and_then(|parts| Some((parts, answers.get(&parts[2])?)));
    let (parts, value) = found.ok_or_else(|| {
        Error::package(format!("template.toml: `when = {when:?}` names no variable"))
            .help("write `name`, `!name`, `name == value` or `name != value`")
    })?;
    let declared = template.variables.iter().find(|variable| variable.name == parts[2]);
    if let Some(Err(why)) = declared.zip(parts.get(4)).map(|(variable, wanted)| variable.read(wanted.as_str())) {
        return Err(Error::package(format!("template.toml: in `when = {when:?}`, {why}")));
    }
    let text = super::answers::plain(value);
    let is_true = parts
        .get(4)
        .map_or(!text.is_empty() && *value != false, |wanted| (wanted.as_str() == text) == (&parts[3] == "="));
    Ok(is_true == parts[1].is_empty())
}
