//! Findings about the keys that `sync` writes, which the author changes in the code and not in the manifest.

use super::rule::Diagnostic;
use mcp_tools_runtime::manifest::Derived;
use serde_json::Value;

/// These would ask the author to change a function's types to suit a schema, where they say what the function does.
const EXEMPT: [&str; 4] = ["output-root", "additional-properties", "open-nested-object", "boolean-schema"];
/// These judge how an API's document is written, which is mostly someone else's work.
const QUIET_IF_IMPORTED: [&str; 3] = ["undescribed-property", "placeholder-description", "secret-argument"];

/// How much someone has asked for a rule.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Demand {
    ByDefault,
    /// A flag, the manifest or the policy gives it a level.
    Stated,
    Forbidden,
}

/// The derived key that `pointer` is at or within.
pub(super) fn key_at<'a>(manifest: &Value, pointer: &'a str) -> Option<&'a str> {
    let mut steps = pointer.strip_prefix("/tools/")?.split('/');
    let (index, key) = (steps.next()?.parse::<usize>().ok()?, steps.next()?);
    Derived::try_from(manifest["tools"][index].get("derived")?.clone()).ok()?.has(key).then_some(key)
}

/// Drops a finding that the author could not act on. Others lose their fix, which the next `sync` would undo.
pub(super) fn adjust(manifest: &Value, mut finding: Diagnostic, demand: Demand) -> Option<Diagnostic> {
    let Some(key) = key_at(manifest, &finding.pointer) else { return Some(finding) };
    let tool = manifest.pointer(finding.pointer.split(&format!("/{key}")).next()?)?;
    let is_imported = tool.get("http").is_some();
    let is_quiet = is_imported && demand == Demand::ByDefault && QUIET_IF_IMPORTED.contains(&finding.rule.name);
    if is_quiet || (EXEMPT.contains(&finding.rule.name) && demand != Demand::Forbidden) {
        return None;
    }
    let [function, file] = ["function", "implementation"].map(|key| tool[key].as_str().unwrap_or_default());
    let source = if is_imported { "the API's document" } else { "the code" };
    finding.fix = None;
    finding.help = Some(match (finding.rule.name, &finding.help) {
        ("structure", _) => format!("run `cargo mcp sync`, which writes it from {source}"),
        ("description-length", _) if !is_imported => {
            format!("give `{function}` in {file} a doc comment that says what it does, and run `cargo mcp sync`")
        }
        ("undescribed-property", _) if file.ends_with(".rs") => {
            format!("give the field a doc comment, or list the parameter under `# Arguments` in that of `{function}`")
        }
        (_, Some(help)) if is_imported => format!("{help} (in {source}, or here once `derived` leaves out `{key}`)"),
        (_, None) if is_imported => format!("change {source}, or leave `{key}` out of `derived` and edit it here"),
        (_, Some(help)) => format!("{help} (in the code, from which `cargo mcp sync` writes `{key}`)"),
        (_, None) => format!("change the code, from which `cargo mcp sync` writes `{key}`"),
    });
    Some(finding)
}
