//! Chooses where a new function's file goes: among the package's sources, and never in build output.

use super::ignored::IgnoreRules;
use crate::package::project::{Language, MANIFEST, Project, SCRIPT_EXTENSIONS, is_typescript};
use crate::util::error::{Error, Result};
use crate::util::files;
use std::path::Path;

const OUTPUT_FOLDERS: [&str; 5] = ["dist", "build", "out", "target", "node_modules"];

/// The relative path of a source file, whose folder and extension a new one should share.
pub fn sibling(project: &Project) -> Result<String> {
    let known = known_files(project);
    let (rules, out_dir) = (IgnoreRules::of(&project.root).ok(), typescript_out_dir(&project.root));
    let is_output = |file: &str| {
        // A link can lead into build output too.
        let real_folder = files::canonical(project.root.join(file).parent().unwrap_or(&project.root)).ok();
        let real_folder = real_folder.and_then(|folder| files::normalized(folder.strip_prefix(&project.root).ok()?));
        let path = Path::new(real_folder.as_deref().unwrap_or_else(|| file.rsplit_once('/').map_or("", |it| it.0)));
        let new_file = path.join("new").with_extension(Path::new(file).extension().unwrap_or_default());
        OUTPUT_FOLDERS.into_iter().chain(out_dir.as_deref()).any(|output| path.starts_with(output))
            || rules.as_ref().zip(files::normalized(new_file)).is_some_and(|(rules, file)| rules.matches(&file))
    };
    let originals = known.iter().flat_map(|built| runnable_originals(project, built));
    known.iter().cloned().chain(originals).find(|file| !is_output(file)).ok_or_else(|| {
        Error::package(format!(
            "a new function would go beside {}, which is build output or is ignored by git, and would be lost",
            known[0]
        ))
        .help(format!(
            "write the function in the package's source and add its entry to {MANIFEST} by hand, or point an \
             `implementation` at a source file (TypeScript needs `npm install tsx`)"
        ))
    })
}

/// The files that have the package's functions, or else where they usually are. There is at least one.
fn known_files(project: &Project) -> Vec<String> {
    if project.is_rust() {
        let root_file = project.library().root_file.strip_prefix(&project.root).ok().and_then(files::normalized);
        return vec![root_file.unwrap_or_else(|| "src/lib.rs".into())];
    }
    let scripts = project.implementations().filter(|file| Language::of_file(file) == Some(Language::JavaScript));
    let scripts: Vec<_> = scripts.filter_map(files::normalized).collect();
    if !scripts.is_empty() {
        return scripts;
    }
    // A package that only checks its JavaScript has a tsconfig.json too.
    let is_typed = compiler_options(&project.root).is_some_and(|options| options["checkJs"] != true);
    vec![if is_typed { "src/index.ts" } else { "src/index.js" }.into()]
}

pub fn has_tsx(project: &Project) -> bool {
    project.package_file().is_some_and(|file| file["dependencies"].get("tsx").is_some())
}

/// The files in `src` that `built` may have been built from, if the package can run them as they are.
fn runnable_originals(project: &Project, built: &str) -> Vec<String> {
    let tails = built.match_indices('/').map(|(slash, _)| Path::new("src").join(&built[slash + 1..]));
    let candidates = tails.flat_map(|tail| SCRIPT_EXTENSIONS.map(|extension| tail.with_extension(extension)));
    let existing = candidates.filter(|file| project.root.join(file).is_file()).filter_map(files::normalized);
    existing.filter(|file| has_tsx(project) || !is_typescript(file)).collect()
}

fn typescript_out_dir(root: &Path) -> Option<String> {
    files::normalized(compiler_options(root)?["outDir"].as_str()?).filter(|folder| !folder.is_empty())
}

fn compiler_options(root: &Path) -> Option<serde_json::Value> {
    let text = files::read_text(&root.join("tsconfig.json")).ok()?;
    let config = jsonc_parser::cst::CstRootNode::parse(files::without_bom(&text), &Default::default()).ok()?;
    Some(config.to_serde_value()?["compilerOptions"].clone())
}
