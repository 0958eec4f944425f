//! Lists a new package in the files at a workspace's root, so that cargo, npm and `cargo mcp` all find it.

use super::cargo_workspace::{add_to_list, sorted_place};
use crate::document::Document;
use crate::document::edit::Edit;
use crate::package::project::Language;
use crate::package::workspace::{self, CARGO_FILE, NPM_FILE, PNPM_FILE, cargo_will_find, will_find};
use crate::util::error::{Error, Result};
use crate::util::files;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml_edit::DocumentMut;

/// The root's files that change, with their new text, or `None` if the workspace excludes `member`. `language` is that
/// of the package file, if there is one. A workspace of the other language gains a list of members for this one.
pub fn join(root: &Path, member: &str, language: Option<Language>) -> Result<Option<BTreeMap<PathBuf, String>>> {
    let parsed = |language: Language| -> Result<Value> {
        let text = files::read_if_present(&root.join(language.package_file()))?;
        Ok(text.and_then(|text| language.parse_package_file(&text)).unwrap_or_default())
    };
    let (cargo_file, npm) = (parsed(Language::Rust)?, parsed(Language::JavaScript)?);
    let pnpm = root.join(PNPM_FILE).exists().then(|| Document::read(&root.join(PNPM_FILE))).transpose()?;
    let cargo = &cargo_file["workspace"];
    // Yarn also has the form { "packages": [...] }.
    let npm_key = if npm["workspaces"].is_object() { &["workspaces", "packages"][..] } else { &["workspaces"] };
    let npm_list = pnpm.as_ref().map_or(npm_key.iter().fold(&npm, |at, key| &at[key]), |pnpm| &pnpm.value["packages"]);
    let names = |list: &Value| strings(list).iter().any(|glob| will_find(glob, member));
    let in_own_list = |key: &str| names(&cargo["metadata"]["mcp"][key]) || names(&npm["mcp"][key]);
    let cargo_excludes = workspace::cargo_excludes(cargo, root, &root.join(member));
    let is_excluded = match language {
        Some(Language::Rust) => cargo_excludes,
        _ => strings(npm_list).iter().filter_map(|glob| glob.strip_prefix('!')).any(|glob| will_find(glob, member)),
    };
    if is_excluded || in_own_list("exclude") {
        return Ok(None);
    }

    let mut edits = Edits { root, member, texts: BTreeMap::new() };
    match (language, &pnpm) {
        (Some(Language::Rust), _) if cargo.is_object() && names(&cargo["members"]) => {}
        // A new cargo workspace would break every crate below it that it does not list.
        (Some(Language::Rust), _) if cargo.is_object() || !has_crates(root) => edits.add_in_cargo(&["members"])?,
        (Some(Language::JavaScript), _) if names(npm_list) => {}
        (Some(Language::JavaScript), Some(pnpm)) => edits.add_in_pnpm(pnpm)?,
        (Some(Language::JavaScript), None) => edits.add_in_npm(npm_key)?,
        _ if names(&cargo["members"]) || names(npm_list) || in_own_list("members") => {}
        _ if cargo.is_object() => edits.add_in_cargo(&["metadata", "mcp", "members"])?,
        _ => edits.add_in_npm(&["mcp", "members"])?,
    }
    // Cargo fails on a folder that its globs match and that is no crate.
    let cargo_finds = strings(&cargo["members"]).iter().any(|glob| cargo_will_find(glob, member));
    if language != Some(Language::Rust) && cargo_finds && !cargo_excludes {
        edits.add_in_cargo(&["exclude"])?;
    }
    Ok(Some(edits.texts))
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(|entry| Some(entry.as_str()?.into())).collect()
}

fn has_crates(root: &Path) -> bool {
    let is_searched = |entry: &walkdir::DirEntry| !matches!(entry.file_name().to_str(), Some(".git" | "node_modules"));
    let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(is_searched);
    entries.flatten().any(|entry| entry.file_name() == CARGO_FILE)
}

/// Adds `member` to lists in the root's files. No file is edited twice.
struct Edits<'a> {
    root: &'a Path,
    member: &'a str,
    texts: BTreeMap<PathBuf, String>,
}

impl Edits<'_> {
    /// `blank` is the text to start from if the file is missing.
    fn edit(&mut self, file: &str, blank: &str, add: impl FnOnce(&str) -> Option<String>) -> Result {
        let path = self.root.join(file);
        let old = files::read_if_present(&path)?.unwrap_or_else(|| blank.into());
        let new = add(files::without_bom(&old)).ok_or_else(|| {
            Error::package(format!("cannot add {} to the members in {}", self.member, path.display()))
                .help("list it there yourself, and run this again")
        })?;
        self.texts.insert(path, files::with_line_ends_of(&old, &new));
        Ok(())
    }

    fn add_in_cargo(&mut self, key: &[&str]) -> Result {
        let member = self.member;
        self.edit(CARGO_FILE, "[workspace]\nresolver = \"3\"\n", |text| {
            let mut manifest: DocumentMut = text.parse().ok()?;
            add_to_list(&mut manifest, key, member)?;
            Some(manifest.to_string())
        })
    }

    fn add_in_npm(&mut self, key: &[&str]) -> Result {
        let member = self.member;
        self.edit(NPM_FILE, "{\n  \"private\": true\n}\n", |text| {
            let file = CstRootNode::parse(text, &Default::default()).ok()?;
            let (last, above) = key.split_last()?;
            let owner =
                above.iter().try_fold(file.object_value()?, |object, key| object.object_value_or_create(key))?;
            let list = owner.array_value_or_create(last)?;
            list.insert(sorted_place(&strings(&list.to_serde_value()?), member), member.into());
            Some(file.to_string())
        })
    }

    fn add_in_pnpm(&mut self, document: &Document) -> Result {
        let old = document.value.get("packages");
        let new = old.map(strings).unwrap_or_default().into_iter().chain([self.member.into()]).collect();
        self.edit(PNPM_FILE, "", |_| Some(document.edited(&Edit::between("", "packages", old, Some(&new)))?.text))
    }
}
