//! Makes a template's `Cargo.toml` inherit from the workspace.

use crate::util::progress::Progress;
use semver::{Op, Version, VersionReq};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// The rest of `[workspace.package]` would be wrong for a server: it has its own `description` and `readme`, and the
/// workspace's `include` may leave its manifest out.
const PACKAGE_KEYS: [&str; 13] = [
    "version",
    "edition",
    "rust-version",
    "authors",
    "license",
    "license-file",
    "repository",
    "homepage",
    "documentation",
    "keywords",
    "categories",
    "exclude",
    "publish",
];
const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

/// Rewrites `member`. In an update, `earlier` is the file as it was rendered before, and its choices stand: an update
/// must not change a package's version because the workspace has gained or lost one.
pub fn inherit(member: &mut DocumentMut, workspace: &Item, earlier: Option<&DocumentMut>, progress: &dyn Progress) {
    let earlier = earlier.map(DocumentMut::as_item);
    if let Some(package) = member.get_mut("package").and_then(Item::as_table_like_mut) {
        let keys = match earlier {
            Some(earlier) => {
                PACKAGE_KEYS.into_iter().filter(|key| is_inherited(at(earlier, &["package", key]))).collect()
            }
            None => fitting_keys(package, workspace),
        };
        if keys.contains(&"license-file") && !keys.contains(&"license") {
            package.remove("license");
        }
        for key in keys {
            set(package, key, InlineTable::new());
        }
    }
    for table in DEPENDENCY_TABLES {
        let Some(dependencies) = member.get_mut(table).and_then(Item::as_table_like_mut) else { continue };
        let own = dependencies.iter().filter(|(_, wanted)| !is_inherited(Some(wanted)));
        for (name, wanted) in own.map(|(name, wanted)| (name.to_owned(), wanted.clone())).collect::<Vec<_>>() {
            let offered = at(workspace, &["dependencies", &name]);
            let fits = offered.is_some_and(|offered| fits(&wanted, offered));
            let before = earlier.and_then(|earlier| at(earlier, &[table, &name]));
            if !before.map_or(fits, |before| is_inherited(Some(before))) {
                continue;
            }
            if !fits && offered.is_some() {
                let wanted = requirement(&wanted).unwrap_or("another source");
                progress.warn(&format!("the template asks for `{name}` {wanted}; check [workspace.dependencies]"));
            }
            set(dependencies, &name, own_settings(&wanted, offered));
        }
    }
    let inherits_lints = earlier.map_or(workspace.get("lints").is_some(), |earlier| is_inherited(earlier.get("lints")));
    if inherits_lints && !member.contains_key("lints") {
        member["lints"] = Table::from_iter([("workspace", true)]).into();
    }
}

fn at<'a>(item: &'a Item, path: &[&str]) -> Option<&'a Item> {
    path.iter().try_fold(item, |item, key| item.get(key))
}

fn is_inherited(item: Option<&Item>) -> bool {
    item.and_then(|item| item.get("workspace")?.as_bool()) == Some(true)
}

/// The keys that the workspace offers, except an edition or a compiler that is too old for the package.
fn fitting_keys(package: &dyn TableLike, workspace: &Item) -> Vec<&'static str> {
    let offered = |key: &str| at(workspace, &["package", key]);
    let edition = offered("edition").and_then(Item::as_str).filter(|edition| *edition >= "2021");
    let first_compiler = match edition.or_else(|| package.get("edition")?.as_str()) {
        Some("2024") => 85,
        Some("2021") => 56,
        _ => 0,
    };
    let compiler = offered("rust-version").and_then(|version| version.as_str()?.split('.').nth(1)?.parse::<u32>().ok());
    let fits = |key: &&str| match *key {
        "edition" => edition.is_some(),
        "rust-version" => compiler >= Some(first_compiler),
        key => offered(key).is_some(),
    };
    PACKAGE_KEYS.into_iter().filter(fits).collect()
}

fn requirement(dependency: &Item) -> Option<&str> {
    dependency.as_str().or_else(|| dependency.get("version")?.as_str())
}

fn has_default_features(dependency: &Item) -> bool {
    dependency.get("default-features").and_then(Item::as_bool) != Some(false)
}

/// Whether the workspace offers the same crate, and the lowest version that it allows is one that is `wanted`.
fn fits(wanted: &Item, offered: &Item) -> bool {
    let agree = |key: &&str| wanted.get(key).and_then(Item::as_str) == offered.get(key).and_then(Item::as_str);
    // A member can turn default features on, but not off.
    if !["package", "registry"].iter().all(agree) || (has_default_features(offered) && !has_default_features(wanted)) {
        return false;
    }
    if wanted.get("git").is_some() || wanted.get("path").is_some() {
        return wanted.get("path").is_none() && ["git", "branch", "tag", "rev"].iter().all(agree);
    }
    let parsed = |dependency| requirement(dependency)?.parse::<VersionReq>().ok();
    let lowest = parsed(offered).and_then(|offered| {
        let bound = offered.comparators.into_iter().find(|bound| !matches!(bound.op, Op::Less | Op::LessEq))?;
        Some(Version {
            pre: bound.pre,
            ..Version::new(bound.major, bound.minor.unwrap_or(0), bound.patch.unwrap_or(0))
        })
    });
    parsed(wanted).zip(lowest).is_some_and(|(wanted, lowest)| wanted.matches(&lowest))
}

/// What the member still has to say of a dependency that it inherits.
fn own_settings(wanted: &Item, offered: Option<&Item>) -> InlineTable {
    let kept = |key| Some((key, wanted.get(key)?.as_value()?.clone()));
    let mut settings: InlineTable = ["features", "optional"].into_iter().filter_map(kept).collect();
    if has_default_features(wanted) && offered.is_some_and(|offered| !has_default_features(offered)) {
        settings.insert("default-features", true.into());
    }
    settings
}

/// Writes `key.workspace = true`, or a table if there are other `settings`. The key keeps its place and its comments.
fn set(table: &mut dyn TableLike, key: &str, settings: InlineTable) {
    let mut inherited = InlineTable::from_iter([("workspace", true)]);
    inherited.extend(settings);
    inherited.fmt();
    let comment = table.get(key).and_then(|old| old.as_value()?.decor().suffix()?.as_str());
    let comment = comment.filter(|comment| comment.contains('#')).map(String::from);
    let above = table.key(key).and_then(|key| key.leaf_decor().prefix()?.as_str());
    // A dotted key has no place for comments.
    inherited.set_dotted(inherited.len() == 1 && comment.is_none() && above.is_none_or(str::is_empty));
    let value = Value::from(inherited).decorated(" ", comment.unwrap_or_default());
    *table.entry(key).or_insert(Item::None) = value.into();
}
