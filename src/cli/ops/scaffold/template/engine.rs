//! Renders one text with Handlebars.

use super::quoting;
use crate::document::template_syntax;
use crate::util::error::{Error, Result};
use handlebars::{Handlebars, handlebars_helper};
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToTitleCase, ToUpperCamelCase};
use serde_json::{Map, Value};
use std::sync::LazyLock;

/// The value of each template variable, by name.
pub type Answers = Map<String, Value>;

/// Replaces the `${{` of a GitHub Actions expression during rendering, so that Handlebars leaves it alone.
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

/// The variables that `source` uses, each with its line number.
pub fn variables(source: &str) -> std::result::Result<Vec<(String, usize)>, handlebars::TemplateError> {
    template_syntax::variables(&source.replace("${{", WORKFLOW_OPENING))
}

/// Renders `source`, escaping values for a file with this `extension`. `origin` names the source in errors.
pub fn render(origin: &str, source: &str, answers: &Answers, extension: &str) -> Result<String> {
    if !source.contains("{{") {
        return Ok(quoting::resolve(source, extension));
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
    let rendered = rendered.map_err(|error| at(error.line_no, error.reason()))?;
    Ok(quoting::resolve(&rendered.replace(WORKFLOW_OPENING, "${{"), extension))
}

pub fn render_unescaped(origin: &str, source: &str, answers: &Answers) -> Result<String> {
    render(origin, source, answers, "")
}
