//! Finds a cargo workspace's manifest, and edits its lists of folders.

use crate::util::error::Result;
use crate::util::files;
use std::path::{Path, PathBuf};
use toml_edit::{Array, DocumentMut, Item, Table, Value};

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

/// Adds `folder` to the list at `path` below `[workspace]`, which stays sorted if it was.
pub fn add_to_list(manifest: &mut DocumentMut, path: &[&str], folder: &str) -> Option<()> {
    let mut item = &mut manifest["workspace"];
    for key in path {
        if item.is_none() {
            let mut table = Table::new();
            table.set_implicit(true);
            *item = table.into();
        }
        item = item.as_table_like_mut()?.entry(key).or_insert(Item::None);
    }
    let list = item.or_insert(toml_edit::value(Array::new())).as_array_mut()?;
    let names: Vec<_> = list.iter().filter_map(|entry| files::normalized(entry.as_str()?)).collect();
    insert(list, sorted_place(&names, folder), folder.into());
    Some(())
}

/// Where `name` keeps a sorted list sorted. In any other list it goes last.
pub fn sorted_place(names: &[String], name: &str) -> usize {
    if names.is_sorted() { names.partition_point(|other| other.as_str() < name) } else { names.len() }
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
