//! Adds modules to a Rust library: their `mod` lines, and the dependencies that they need.

use crate::package::project::Project;
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes};
use std::collections::HashSet;
use syn::spanned::Spanned;
use toml_edit::Item;

/// The names that a new module must not take, since it would clash with them or hide them.
pub fn used_names(project: &Project) -> HashSet<String> {
    if !project.is_rust() {
        return HashSet::new();
    }
    let source = std::fs::read_to_string(&project.library().root_file).unwrap_or_default();
    let paths = crate::util::regex!(r"(?m)^\s*(?:pub\S* )?(?:use [^;]*|mod \w+)|\w+::").find_iter(&source);
    let words = paths.flat_map(|path| path.as_str().split(|c: char| !c.is_alphanumeric() && c != '_'));
    let dependencies = project.package_file().and_then(|file| file["dependencies"].as_object()).into_iter().flatten();
    let names = words.chain(dependencies.map(|(name, _)| name.as_str()));
    let reserved = ["main", "lib", "mcp", "bin", "std", "core", "serde", "serde_json"];
    names.chain(reserved).map(|name| name.replace('-', "_")).collect()
}

/// Declares `modules` in the library's root, and adds the serde crates if the package lacks them.
pub fn add_modules(project: &Project, modules: &[&str], changes: &mut Changes) -> Result {
    let root_file = &project.library().root_file;
    let original = files::read_text(root_file)?;
    let source = modules
        .iter()
        .try_fold(files::without_bom(&original).to_owned(), |source, module| with_module(&source, module));
    let source = source.map_err(|error| {
        Error::package(format!("{}:{}: {error}", files::shown(root_file), error.span().start().line))
            .help("mend the file first")
    })?;
    changes.write(root_file.clone(), files::with_line_ends_of(&original, &source));

    let path = project.root.join("Cargo.toml");
    let mut manifest = files::read_toml(&path)?;
    let edition = manifest.get("package").and_then(|package| package.get("edition"));
    if edition.is_none_or(|edition| edition.as_str() == Some("2015")) {
        return Err(Error::package("the package is of edition 2015, which has no `async fn`")
            .help("set a later `edition` in Cargo.toml"));
    }
    add_dependency(&mut manifest, "serde_json", None)?;
    if modules.contains(&"mcp") {
        add_dependency(&mut manifest, "serde", Some("derive"))?;
    }
    changes.write(path.clone(), files::with_line_ends_of(&files::read_text(&path)?, &manifest.to_string()));
    Ok(())
}

/// Inserts `pub mod NAME;` where rustfmt would sort it, without separating an item from its attributes or comments.
fn with_module(source: &str, name: &str) -> syn::Result<String> {
    let file = syn::parse_file(source)?;
    let mut lines: Vec<_> = source.lines().collect();
    let header = file.attrs.last().map_or(0, |attribute| attribute.span().end().line);
    // The index of an item's first line, counting the comments directly above it.
    let first_line = |item: &syn::Item| {
        let start = item.span().start().line - 1;
        start - lines[header.min(start)..start].iter().rev().take_while(|line| line.starts_with("//")).count()
    };
    let declared = |item: &syn::Item| match item {
        syn::Item::Mod(module) if module.content.is_none() => {
            let is_sorted = !module.attrs.iter().any(|attribute| attribute.path().is_ident("macro_use"));
            is_sorted.then(|| module.ident.to_string())
        }
        _ => None,
    };
    let is_adjacent = |one: &syn::Item, next: &syn::Item| {
        declared(one).is_some() && declared(next).is_some() && first_line(next) <= one.span().end().line
    };
    let declaration = format!("pub mod {name};");
    let (place, new_lines) = match file.items.chunk_by(is_adjacent).find(|group| declared(&group[0]).is_some()) {
        Some(group) => {
            let earlier = group.iter().take_while(|item| declared(item).as_deref() < Some(name)).last();
            (earlier.map_or_else(|| first_line(&group[0]), |item| item.span().end().line), vec![&*declaration])
        }
        None => match file.items.first() {
            Some(first) => (first_line(first), vec![&*declaration, ""]),
            None if lines.last().is_some_and(|last| !last.is_empty()) => (lines.len(), vec!["", &*declaration]),
            None => (lines.len(), vec![&*declaration]),
        },
    };
    lines.splice(place..place, new_lines);
    let joined = lines.join("\n") + "\n";
    Ok(joined.trim_start_matches('\n').into())
}

fn add_dependency(manifest: &mut toml_edit::DocumentMut, name: &str, feature: Option<&str>) -> Result {
    let dependencies = manifest.entry("dependencies").or_insert(toml_edit::table()).as_table_like_mut();
    let dependencies = dependencies.ok_or_else(|| Error::package("`dependencies` in Cargo.toml is not a table"))?;
    let dependency = dependencies.entry(name).or_insert(toml_edit::value("1"));
    if dependency.get("optional").and_then(Item::as_bool) == Some(true) {
        return Err(Error::package(format!("`{name}` is optional in Cargo.toml, and tools always need it"))
            .help("remove its `optional = true`"));
    }
    let Some(feature) = feature else { return Ok(()) };
    if let Some(toml_edit::Value::String(version)) = dependency.as_value() {
        let mut table = toml_edit::InlineTable::from_iter([("version", version.value())]);
        *table.decor_mut() = version.decor().clone();
        *dependency = toml_edit::value(table);
    }
    let table = dependency.as_table_like_mut();
    let table = table.ok_or_else(|| Error::package(format!("`{name}` in Cargo.toml is no version or table")))?;
    let features = table.entry("features").or_insert(toml_edit::value(toml_edit::Array::new())).as_array_mut();
    if let Some(features) = features.filter(|features| !features.iter().any(|other| other.as_str() == Some(feature))) {
        features.push(feature);
    }
    if let Some(inline) = dependency.as_inline_table_mut() {
        inline.fmt();
    }
    Ok(())
}
