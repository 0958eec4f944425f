//! Writes a placeholder function in JavaScript or TypeScript, and the types that it uses.

use crate::codegen::typescript::{self, location, text};
use crate::package::project::{Project, is_typescript};
use crate::util::error::Result;
use crate::util::files::{self, Changes};
use mcp_tools_runtime::manifest::{Common, Manifest};
use std::path::Path;

const PLAIN_PARAMETER: &str = "Record<string, unknown>";

pub struct ScriptStub<'a> {
    pub kind: &'static str,
    pub entry: &'a Common,
    /// From the package's root.
    pub file: &'a str,
    /// Without one, the function throws.
    pub body: Option<&'a str>,
}

impl ScriptStub<'_> {
    /// `manifest` already has the entry.
    pub fn write(&self, project: &Project, manifest: &Manifest, changes: &mut Changes) -> Result {
        let beside = files::normalized(Path::new(self.file).with_file_name(location::FILE_NAME));
        let types_file = location::find(project).or(beside.filter(|file| location::is_free(project, file)));
        let Some(types_file) = types_file else {
            changes.write(project.root.join(self.file), self.source(project, PLAIN_PARAMETER, None));
            return Ok(());
        };
        let generated = typescript::generate(manifest, &types_file);
        let parameter = &generated.parameter_types[&(self.kind, self.entry.name.clone())];
        let module = location::specifier(self.file, &types_file);
        changes.write(project.root.join(self.file), self.source(project, parameter, Some(&module)));
        let old = files::read_if_present(&project.root.join(&types_file))?.unwrap_or_default();
        changes.write(project.root.join(types_file), files::with_line_ends_of(&old, &generated.source));
        Ok(())
    }

    /// A file that exports the function, in the module system that its name and the package call for.
    fn source(&self, project: &Project, parameter: &str, types_module: Option<&str>) -> String {
        let Self { entry, file, body, .. } = *self;
        let name = entry.function.as_deref().unwrap_or_default();
        let summary = text::comment_text(entry.description.as_deref().unwrap_or_default());
        let summary = summary.split_whitespace().collect::<Vec<_>>().join(" ");
        let binding = if body.is_some() { "args" } else { "_args" };
        let body = body.unwrap_or("throw new Error(\"not written yet\");");
        let module = types_module.map(|module| text::literal(&module.into()));
        let (head, signature) = if is_typescript(file) {
            let import = module.map(|module| format!("import type {{ {parameter} }} from {module};\n\n"));
            let head = format!("{}/** {summary} */", import.unwrap_or_default());
            (head, format!("({binding}: {parameter}): Promise<string>"))
        } else {
            let parameter = module.map_or(parameter.into(), |module| format!("import({module}).{parameter}"));
            let tags = format!(" * @param {{{parameter}}} {binding}\n * @returns {{Promise<string>}}\n");
            (format!("/**\n * {summary}\n{tags} */"), format!("({binding})"))
        };
        let function = format!("async function {name}{signature} {{\n  {body}\n}}\n");
        let is_module = match Path::new(file).extension().and_then(|extension| extension.to_str()) {
            Some("js") => project.package_file().is_some_and(|package| package["type"] == "module"),
            // Node's type stripping does not turn `export` into CommonJS.
            Some("cjs" | "cts") => false,
            _ => true,
        };
        if is_module {
            format!("{head}\nexport {function}")
        } else {
            format!("{head}\n{function}\nmodule.exports = {{ {name} }};\n")
        }
    }
}
