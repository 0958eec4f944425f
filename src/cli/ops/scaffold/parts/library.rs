//! Adds modules to a Rust library: their `mod` lines, and the dependencies that they need.

use crate::package::project::Project;
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use toml_edit::Item;

/// The names that a new module must not take, since it would clash with them or hide them.
pub fn used_names(project: &Project) -> HashSet<String> {
    if !project.is_rust() {
        return HashSet::new();
    }
    let dependencies = project.package_file().and_then(|file| file["dependencies"].as_object()).into_iter().flatten();
    let reserved = ["main", "lib", "mcp", "bin", "std", "core", "serde", "serde_json"];
    let mut names = names_in_root(project);
    names.extend(dependencies.map(|(name, _)| name.as_str()).chain(reserved).map(|name| name.replace('-', "_")));
    names
}

/// The names that the library's root gives to modules and types, imports, or starts a path with.
pub fn names_in_root(project: &Project) -> HashSet<String> {
    let source = std::fs::read_to_string(&project.library().root_file).unwrap_or_default();
    let mut names = HashSet::new();
    collect_names(files::without_bom(&source).parse().unwrap_or_default(), false, &mut names);
    names
}

/// Reads tokens and not items, so as to see into macros such as `cfg_if!`.
fn collect_names(tokens: TokenStream, is_inside_import: bool, names: &mut HashSet<String>) {
    const DECLARING: [&str; 7] = ["mod", "struct", "enum", "union", "trait", "type", "as"];
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_colon = |index| matches!(tokens.get(index), Some(TokenTree::Punct(mark)) if mark.as_char() == ':');
    let mut is_import = is_inside_import;
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => collect_names(group.stream(), is_import, names),
            TokenTree::Punct(mark) if mark.as_char() == ';' => is_import = false,
            TokenTree::Ident(word) if word == "use" || word == "extern" => is_import = true,
            TokenTree::Ident(word) => {
                let is_declared = index > 0 && DECLARING.contains(&tokens[index - 1].to_string().as_str());
                if is_import || is_declared || (is_colon(index + 1) && is_colon(index + 2)) {
                    names.insert(word.unraw().to_string());
                }
            }
            _ => {}
        }
    }
}

/// Declares `modules` in the library's root, and adds the serde crates if the package lacks them.
pub fn add_modules(project: &Project, modules: &[&str], changes: &mut Changes) -> Result {
    let root_file = &project.library().root_file;
    let source = modules.iter().try_fold(files::read_text(root_file)?, |source, module| with_module(&source, module));
    let source = source.map_err(|error| {
        Error::package(format!("{}:{}: {error}", files::shown(root_file), error.span().start().line))
            .help("mend the file first")
    })?;
    changes.write(root_file.clone(), source);

    let path = project.root.join("Cargo.toml");
    let mut manifest = files::read_toml(&path)?;
    let edition = manifest.get("package").and_then(|package| package.get("edition"));
    if edition.is_none_or(|edition| edition.as_str() == Some("2015")) {
        return Err(Error::package("the package is of edition 2015, which has no `async fn`")
            .help("set a later `edition` in Cargo.toml"));
    }
    let before = manifest.to_string();
    add_dependency(&mut manifest, "serde_json", None)?;
    if modules.contains(&"mcp") {
        add_dependency(&mut manifest, "serde", Some("derive"))?;
    }
    if manifest.to_string() != before {
        changes.write(path.clone(), files::with_line_ends_of(&files::read_text(&path)?, &manifest.to_string()));
    }
    Ok(())
}

/// Inserts `pub mod NAME;` where rustfmt would sort it, without separating an item from its attributes or comments.
/// It goes between two items, and every byte of `source` stays.
fn with_module(source: &str, name: &str) -> syn::Result<String> {
    let file = syn::parse_file(source)?;
    // syn counts bytes from after the byte order mark and the shebang.
    let skipped = source.len() - files::without_bom(source).len() + file.shebang.as_ref().map_or(0, String::len);
    let start = |item: &syn::Item| skipped + item.span().byte_range().start;
    let end = |node: &dyn Spanned| skipped + node.span().byte_range().end;
    let header_end = file.attrs.last().map_or(skipped, |attribute| end(attribute));
    // The white space and comments before the item at `index`, or after the last item.
    let gap = |index: usize| {
        let from = index.checked_sub(1).map_or(header_end, |previous| end(&file.items[previous]));
        from..file.items.get(index).map_or(source.len(), start)
    };
    let declared = |index: usize| match file.items.get(index)? {
        syn::Item::Mod(module) if module.content.is_none() => {
            let is_sorted = !module.attrs.iter().any(|attribute| attribute.path().is_ident("macro_use"));
            is_sorted.then(|| module.ident.to_string())
        }
        _ => None,
    };
    let follows_blank_line = |index: usize| crate::util::regex!(r"\n\s*\n").is_match(&source[gap(index)]);
    let declaration = format!("pub mod {name};");
    let first_module = (0..file.items.len()).find(|&index| declared(index).is_some());
    let earlier = first_module.and_then(|first| {
        let group = (first..).take_while(|&index| index == first || !follows_blank_line(index.min(file.items.len())));
        group.take_while(|&index| declared(index).is_some_and(|other| other.as_str() < name)).last()
    });
    let (place, text) = if let Some(earlier) = earlier {
        let gap = gap(earlier + 1);
        match source[gap.clone()].split_once('\n') {
            Some((rest_of_line, _)) if !rest_of_line.contains("/*") || rest_of_line.trim_start().starts_with("//") => {
                (gap.start + rest_of_line.len() + 1, format!("{declaration}\n"))
            }
            None if gap.end == source.len() => (gap.end, format!("\n{declaration}\n")),
            _ => (gap.start, format!("\n{declaration}")),
        }
    } else if file.items.is_empty() {
        let text = &source[skipped..];
        let breaks = if text.is_empty() {
            0
        } else {
            2 - text.chars().rev().filter(|&c| c != '\r').take(2).take_while(|&c| c == '\n').count()
        };
        (source.len(), format!("{}{declaration}\n", "\n".repeat(breaks)))
    } else {
        let gap = gap(first_module.unwrap_or(0));
        let place = gap.end - attached_length(&source[gap.clone()], gap.start == skipped && file.shebang.is_none());
        (place, format!("{declaration}\n{}", if first_module.is_some() { "" } else { "\n" }))
    };
    Ok([&source[..place], &files::with_line_ends_of(source, &text), &source[place..]].concat())
}

/// How many bytes at the end of the `gap` before an item are its indentation and the line comments directly above it.
fn attached_length(gap: &str, starts_file: bool) -> usize {
    // Unless it starts the file, the gap's first line is the end of the line of whatever came before.
    let own_lines = if starts_file { gap } else { gap.split_once('\n').map_or("", |(_, rest)| rest) };
    let is_attached = |line: &&str| {
        let is_indentation = !line.ends_with('\n') && line.trim().is_empty();
        // A line that looks like a line comment may be the end of a block comment.
        is_indentation || (line.trim_start().starts_with("//") && !line.contains("*/"))
    };
    own_lines.split_inclusive('\n').rev().take_while(is_attached).map(str::len).sum()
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
