//! A package's `tsconfig.json` with what it `extends` written in, since those files are not shipped.

use crate::lint::check::Checked;
use crate::package::project::is_typescript;
use crate::util::error::{Error, Result};
use crate::util::files;
use jsonc_parser::cst::CstRootNode;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

pub const NAME: &str = "tsconfig.json";

/// The text of the file to ship, if the package has one and needs it.
pub fn to_ship(package: &Checked) -> Result<Option<String>> {
    let is_needed = package.implementations().any(is_typescript) && package.root.join(NAME).exists();
    is_needed.then(|| standing_alone(&package.root)).transpose()
}

fn standing_alone(root: &Path) -> Result<String> {
    let file = root.join(NAME);
    let mut config = read(&file)?;
    let mut options = Options::default();
    options.add(&file, &[])?;
    config.shift_remove("extends");
    config.insert("compilerOptions".into(), options.seen_from(root).into());
    Ok(format!("{:#}\n", Value::from(config)))
}

/// The `compilerOptions` of a file and of those that it extends.
#[derive(Default)]
struct Options {
    values: Map<String, Value>,
    base_url: Option<PathBuf>,
    /// The folder of the file that set `paths`.
    paths_folder: PathBuf,
}

impl Options {
    fn add(&mut self, file: &Path, extended_by: &[&Path]) -> Result {
        if extended_by.contains(&file) {
            return Err(Error::package(format!("{} extends itself", files::shown(file))));
        }
        let (mut config, folder) = (read(file)?, file.parent().unwrap_or(file));
        let extends = config.shift_remove("extends").unwrap_or_default();
        let bases = extends.as_array().map_or(std::slice::from_ref(&extends), Vec::as_slice);
        for name in bases.iter().filter_map(Value::as_str) {
            let base = find(name, folder).ok_or_else(|| {
                Error::package(format!("{} extends `{name}`, which is not there", files::shown(file)))
                    .help("run `npm install` in the package, or name the file by its path")
            })?;
            self.add(&base, &[extended_by, &[file]].concat())?;
        }
        let Some(Value::Object(own)) = config.shift_remove("compilerOptions") else { return Ok(()) };
        if let Some(base_url) = own.get("baseUrl") {
            self.base_url = base_url.as_str().map(|base_url| below(folder, base_url));
        }
        if own.contains_key("paths") {
            self.paths_folder = folder.into();
        }
        self.values.extend(own);
        Ok(())
    }

    /// The options with every alias relative to `root`. What is outside `root` is not shipped, and is left out.
    fn seen_from(mut self, root: &Path) -> Map<String, Value> {
        let inside = |path: PathBuf| {
            let path = without_dots(&if path.is_absolute() { path } else { root.join(path) });
            Some(format!("./{}", files::normalized(path.strip_prefix(root).ok()?)?))
        };
        let base = self.base_url.as_ref().unwrap_or(&self.paths_folder);
        let mut paths = Map::new();
        for (alias, targets) in self.values.get("paths").and_then(Value::as_object).into_iter().flatten() {
            let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
            paths.insert(alias.clone(), targets.filter_map(|target| inside(below(base, target))).collect());
        }
        // `baseUrl` is also where any other name is looked for.
        if let Some(everything) = self.base_url.and_then(|base_url| inside(base_url.join("*"))) {
            paths.entry("*").or_insert_with(|| vec![everything].into());
        }
        self.values.shift_remove("baseUrl");
        self.values.insert("paths".into(), paths.into());
        self.values
    }
}

/// `path` as a file in `folder` means it. The result is relative if it starts from the package's own folder.
fn below(folder: &Path, path: &str) -> PathBuf {
    path.strip_prefix("${configDir}").map_or_else(|| folder.join(path), |rest| format!(".{rest}").into())
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.components() {
        if step == std::path::Component::ParentDir {
            plain.pop();
        } else {
            plain.push(step);
        }
    }
    plain
}

/// The file that `extends` means by `name`: a path, or a package or a file in one.
fn find(name: &str, folder: &Path) -> Option<PathBuf> {
    let places: Vec<_> =
        if name.starts_with('.') { vec![folder.join(name)] } else { files::in_node_modules(folder, name).collect() };
    let mut candidates =
        places.into_iter().flat_map(|place| [place.clone(), place.with_added_extension("json"), place.join(NAME)]);
    files::canonical(&candidates.find(|candidate| candidate.is_file())?).ok()
}

fn read(file: &Path) -> Result<Map<String, Value>> {
    let text = files::read_text(file)?;
    let parsed = CstRootNode::parse(files::without_bom(&text), &Default::default())
        .map_err(|error| Error::package(format!("{} is not valid JSON: {error}", files::shown(file))))?;
    Ok(parsed.to_serde_value().and_then(|value| value.as_object().cloned()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn shipped(configs: &[(&str, Value)]) -> Result<Value> {
        let folder = files::temporary_dir()?;
        let top = files::canonical(folder.path())?;
        for (path, config) in configs {
            files::write(&top.join(path), format!("\u{feff}// A comment\r\n{config}"))?;
        }
        let config: Value = serde_json::from_str(&standing_alone(&top.join("app"))?).unwrap();
        Ok(config["compilerOptions"].clone())
    }

    #[test]
    fn later_files_win_and_aliases_start_from_the_package() {
        let paths = json!({ "@/*": ["app/src/*"], "own/*": ["${configDir}/own/*"], "other": ["other/index.ts"] });
        let options = shipped(&[
            (
                "node_modules/@base/node/tsconfig.json",
                json!({ "compilerOptions": { "target": "es5", "jsx": "react" } }),
            ),
            ("base.json", json!({ "compilerOptions": { "target": "es2022", "paths": paths } })),
            ("app/tsconfig.json", json!({ "extends": ["@base/node", "../base"] })),
        ]);
        let paths = json!({ "@/*": ["./src/*"], "own/*": ["./own/*"], "other": [] });
        assert_eq!(options.unwrap(), json!({ "target": "es2022", "jsx": "react", "paths": paths }));

        let own = json!({ "compilerOptions": { "baseUrl": "src", "paths": { "lib": ["../lib/index.ts"] } } });
        let options = shipped(&[("app/tsconfig.json", own)]).unwrap();
        assert_eq!(options, json!({ "paths": { "lib": ["./lib/index.ts"], "*": ["./src/*"] } }));
    }

    #[test]
    fn a_missing_or_circular_base_is_named() {
        for (base, why) in [("./gone.json", "`./gone.json`, which is not there"), ("./tsconfig", "extends itself")] {
            let error = shipped(&[("app/tsconfig.json", json!({ "extends": base }))]).unwrap_err();
            assert!(error.message.contains(why), "{}", error.message);
        }
    }
}
