//! Finds the place of a package's `mcp.d.ts`. Paths are relative to the package, with `/`.

use crate::codegen::header::is_generated;
use crate::package::project::{Language, Project, SCRIPT_EXTENSIONS};
use crate::util::files;
use std::collections::BTreeSet;
use std::path::Path;

pub const FILE_NAME: &str = "mcp.d.ts";

/// Where the file is, if the package uses one: it has our header, or is imported and not yet written.
pub fn find(project: &Project) -> Option<String> {
    let start = project.document.value["start"]["implementation"].as_str();
    let scripts = project.implementations().chain(start);
    let scripts = scripts.filter(|file| Language::of_file(file) == Some(Language::JavaScript));
    let scripts: BTreeSet<_> = scripts.filter_map(files::normalized).collect();
    let folders = scripts.iter().flat_map(|file| Path::new(file).ancestors().skip(1));
    let folders: BTreeSet<_> = folders.chain(["", "src"].map(Path::new)).collect();
    let mut candidates = folders.into_iter().filter_map(|folder| files::normalized(folder.join(FILE_NAME)));
    let written =
        candidates.find(|file| std::fs::read(project.root.join(file)).is_ok_and(|bytes| is_generated(&bytes)));
    written.or_else(|| {
        let imported = |script: &String| imported_by(script, &files::read_text(&project.root.join(script)).ok()?);
        scripts.iter().filter_map(imported).find(|file| is_free(project, file))
    })
}

/// The file that `script` means if it takes types, and only types, from a relative `mcp.js`.
pub fn imported_by(script: &str, text: &str) -> Option<String> {
    let import = crate::util::regex!(concat!(
        r"(?:(?:import\s+type|@import)\s[^;'\x22]*\sfrom\s*|@\w+\s*\{[^}\n]*import\()",
        r"['\x22]((?:\.\.?/)+)mcp(?:\.js)?['\x22]",
    ));
    files::normalized(Path::new(script).with_file_name(&import.captures(text)?[1]).join(FILE_NAME))
}

/// Whether `file` would neither replace nor stand in for a module of the package's own.
pub fn is_free(project: &Project, file: &str) -> bool {
    let module = project.root.join(file).with_file_name("mcp");
    let mut extensions = SCRIPT_EXTENSIONS.into_iter().chain(["d.ts", "tsx", "jsx", ""]);
    extensions.all(|extension| module.with_extension(extension).symlink_metadata().is_err())
}

/// What the file `from` writes to import `to`. TypeScript wants the extension that a file has once it is compiled.
pub fn specifier(from: &str, to: &str) -> String {
    let (mut folders, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    folders.pop();
    let shared = folders.iter().zip(&to).take_while(|(ours, theirs)| ours == theirs).count();
    let up = if shared == folders.len() { "./".into() } else { "../".repeat(folders.len() - shared) };
    crate::util::regex!(r"(?:\.d)?\.([cm]?)ts$").replace(&(up + &to[shared..].join("/")), ".${1}js").into()
}
