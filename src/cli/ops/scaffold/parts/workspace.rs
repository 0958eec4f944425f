//! Adds a new package to the cargo workspace that encloses it.

use crate::util::error::Result;
use crate::util::files;
use std::path::{Path, PathBuf};
use toml_edit::{Array, DocumentMut, Item, Value};

/// The root and manifest of the workspace at or above `folder`, which need not exist yet.
pub fn enclosing(folder: &Path) -> Result<Option<(PathBuf, DocumentMut)>> {
    for above in folder.ancestors().filter(|above| above.join("Cargo.toml").is_file()) {
        let manifest = files::read_toml(&above.join("Cargo.toml"))?;
        if manifest.contains_key("workspace") {
            return Ok(Some((above.into(), manifest)));
        }
    }
    Ok(None)
}

/// The path and new text of the workspace's manifest, or `None` if `package` is already a member or is excluded.
pub fn with_member(package: &Path) -> Result<Option<(PathBuf, String)>> {
    let Some((root, mut manifest)) = enclosing(package)? else { return Ok(None) };
    let member = package.strip_prefix(&root).ok().and_then(files::normalized).unwrap_or_default();
    let listed = |key: &str| -> Vec<String> {
        let entries = manifest["workspace"].get(key).and_then(Item::as_array).into_iter().flatten();
        entries.filter_map(|entry| files::normalized(entry.as_str()?)).collect()
    };
    let matches = |glob: &String| {
        globset::GlobBuilder::new(glob)
            .literal_separator(true)
            .build()
            .is_ok_and(|glob| glob.compile_matcher().is_match(&member))
    };
    if listed("members").iter().any(matches)
        || listed("exclude").iter().any(|excluded| Path::new(&member).starts_with(excluded))
    {
        return Ok(None);
    }
    let names = listed("members");
    let place = if names.is_sorted() { names.partition_point(|name| *name < member) } else { names.len() };
    if let Some(members) = manifest["workspace"]["members"].or_insert(toml_edit::value(Array::new())).as_array_mut() {
        insert(members, place.min(members.len()), member);
    }
    let path = root.join("Cargo.toml");
    let text = files::with_line_ends_of(&files::read_text(&path)?, &manifest.to_string());
    Ok(Some((path, text)))
}

/// Lays the new member out like its neighbours, and leaves each comment on its line.
fn insert(members: &mut Array, place: usize, member: String) {
    let prefix =
        |value: &Value| value.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().to_owned();
    let trailing = members.trailing().as_str().unwrap_or_default().to_owned();
    let indent = members.iter().find_map(|value| Some(prefix(value).rsplit_once('\n')?.1.to_owned()));
    let Some(indent) = indent.or_else(|| {
        (trailing.contains('\n') || members.iter().any(|value| value.to_string().contains('#'))).then(|| "    ".into())
    }) else {
        members.insert(place, member);
        return members.fmt();
    };
    // If the list has no trailing comma, toml_edit stores the text before `]` as the last value's suffix.
    if let Some(last) = members.iter_mut().last().filter(|_| trailing.is_empty()) {
        let suffix = last.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default().to_owned();
        last.decor_mut().set_suffix("");
        members.set_trailing(suffix);
    }
    members.set_trailing_comma(members.trailing_comma() || members.is_empty());
    // toml_edit stores a comment at the end of a line as the next value's prefix.
    let following = members.get(place).map_or_else(|| members.trailing().as_str().unwrap_or_default().into(), prefix);
    let (end_of_line, rest) = following.split_at(following.find('\n').unwrap_or(0));
    match members.get_mut(place) {
        Some(next) => next.decor_mut().set_prefix(rest),
        None => members.set_trailing(rest),
    }
    members.insert_formatted(place, Value::from(member).decorated(format!("{end_of_line}\n{indent}"), ""));
}
