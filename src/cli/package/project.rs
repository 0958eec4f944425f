//! A tool package on disk: finding it, and reading what its files say.

use crate::document::{Document, is_named_yaml};
use crate::package::cargo::CargoPackage;
use crate::package::dotenv;
use crate::package::features::FeatureChoice;
use crate::package::rust_source::{Features, Library};
use crate::package::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::files;
use jsonschema::Validator;
use mcp_tools_runtime::environment::Environment;
use mcp_tools_runtime::manifest::Manifest;
use serde::Deserialize;
use serde_json::Value;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub const MANIFEST: &str = "mcp-tools.yaml";
pub(super) const MISSPELT_MANIFEST: &str = "mcp-tools.yml";
/// The types that are generated from the manifest, in a new package.
pub const TYPES_FILE: &str = "src/mcp.rs";
/// A copy of the manifest's JSON Schema, for editors.
pub const SCHEMA_FILE: &str = ".mcp-tools.schema.json";
/// Records the template that the package was made from.
pub const RECORD_FILE: &str = ".mcp-template.json";

pub const SCRIPT_EXTENSIONS: [&str; 6] = ["js", "cjs", "mjs", "ts", "cts", "mts"];

pub fn is_typescript(file: &str) -> bool {
    [".ts", ".cts", ".mts"].iter().any(|extension| file.ends_with(extension))
}

/// The manifest's JSON Schema, and its validator. Compiling that takes longer than checking a package.
pub static MANIFEST_SCHEMA: LazyLock<(Value, Validator)> = LazyLock::new(|| {
    let schema = mcp_tools_runtime::manifest::json_schema();
    let validator = jsonschema::validator_for(&schema).expect("our schema is valid");
    (schema, validator)
});

/// The manifest's JSON Schema, as the text of a file for editors.
pub fn schema_text() -> String {
    format!("{:#}\n", mcp_tools_runtime::manifest::json_schema())
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    JavaScript,
}

impl Language {
    pub fn of_file(path: &str) -> Option<Self> {
        match Path::new(path).extension()?.to_str()? {
            "rs" => Some(Self::Rust),
            extension if SCRIPT_EXTENSIONS.contains(&extension) => Some(Self::JavaScript),
            _ => None,
        }
    }

    pub fn parse_package_file(self, text: &str) -> Option<Value> {
        match self {
            Self::Rust => toml_edit::de::from_str(text).ok(),
            Self::JavaScript => serde_json::from_str(files::without_bom(text)).ok(),
        }
    }

    /// `None` if it is missing or cannot be parsed.
    pub fn read_package_file(self, root: &Path) -> Option<Value> {
        self.parse_package_file(&std::fs::read_to_string(root.join(self.package_file())).ok()?)
    }

    /// The file that names the package and its version.
    pub fn package_file(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::JavaScript => "package.json",
        }
    }
}

/// The version that a parsed `Cargo.toml` or `package.json` states itself.
pub fn declared_version(package_file: &Value) -> Option<semver::Version> {
    package_file.get("package").unwrap_or(package_file)["version"].as_str()?.parse().ok()
}

/// A folder with a manifest, which may hold any mistake.
pub struct Project {
    pub root: PathBuf,
    pub document: Document,
    package_file: OnceCell<Option<Value>>,
    library: OnceCell<Library>,
    workspace: OnceCell<Option<Arc<Workspace>>>,
}

impl Project {
    pub fn new(root: PathBuf, document: Document) -> Self {
        Self { root, document, package_file: OnceCell::new(), library: OnceCell::new(), workspace: OnceCell::new() }
    }

    /// Saves each member from looking for its workspace again.
    pub(super) fn in_workspace(self, workspace: Arc<Workspace>) -> Self {
        Self { workspace: Some(workspace).into(), ..self }
    }

    /// The workspace that has this package as a member or as its root. It fails if a root's file cannot be read.
    pub fn workspace(&self) -> Result<Option<&Workspace>> {
        let found = match self.workspace.get() {
            Some(found) => found,
            None => {
                let found = Workspace::of(&self.root)?.map(Arc::new);
                self.workspace.get_or_init(|| found)
            }
        };
        Ok(found.as_deref())
    }

    /// The package at `path`, a folder or a manifest, or else the one that holds the current folder.
    pub fn find(path: Option<&Path>) -> Result<Self> {
        if let Some(path) = path.filter(|path| !path.exists()) {
            return Err(Error::usage(format!("{} does not exist", path.display())));
        }
        let start = match path.filter(|path| !path.is_dir()) {
            // A pipe, such as /dev/stdin, has no canonical path.
            Some(file) => files::canonical(file).unwrap_or_else(|_| file.into()),
            None => files::canonical(path.unwrap_or(Path::new(".")))?,
        };
        let misspelt = |file: &Path| {
            Error::package(format!("found {}, but the manifest is spelt {MANIFEST}", files::shown(file)))
                .help("rename the file")
        };
        if start.ends_with(MISSPELT_MANIFEST) {
            return Err(misspelt(&start));
        }
        if !start.is_dir() {
            return Ok(Self::new(start.parent().unwrap_or(&start).into(), Document::read(&start)?));
        }
        for folder in start.ancestors().take(if path.is_some() { 1 } else { usize::MAX }) {
            if folder.join(MANIFEST).exists() {
                return Self::at(folder);
            }
            if folder.join(MISSPELT_MANIFEST).exists() {
                return Err(misspelt(&folder.join(MISSPELT_MANIFEST)));
            }
        }
        let above = if path.is_some() { "" } else { " or any folder above it" };
        Err(Error::package(format!("there is no {MANIFEST} in {}{above}", start.display())).help(
            "go to a package's folder or name it with --path; `cargo mcp new NAME` starts a package, and \
             `cargo mcp init` adds a manifest to a library",
        ))
    }

    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self::new(files::canonical(root)?, Document::read(&root.join(MANIFEST))?))
    }

    /// Waits for other edits of the package to end, and reads it again. Later ones wait until the lock is dropped.
    pub fn locked(self) -> Result<(Self, std::fs::File)> {
        let lock = files::lock_for_edit(&self.root)?;
        // A pipe can be read only once.
        let document = if self.document.path.is_file() { Document::read(&self.document.path)? } else { self.document };
        Ok((Self::new(self.root, document), lock))
    }

    /// Whether the file that was named is a server's `tools/list` result, and no manifest.
    pub fn is_tools_list(&self) -> bool {
        let Document { path, value, .. } = &self.document;
        !is_named_yaml(path) && ["implementation", "http"].iter().all(|key| value["tools"][0].get(key).is_none())
    }

    /// Each `implementation` in the manifest, as it is written.
    pub fn implementations(&self) -> impl Iterator<Item = &str> {
        let entries = ["tools", "resources", "prompts"]
            .into_iter()
            .filter_map(|key| self.document.value[key].as_array())
            .flatten();
        let owners = entries.flat_map(|entry| [entry, &entry["complete"]]).chain([&self.document.value["start"]]);
        owners.filter_map(|entry| entry["implementation"].as_str())
    }

    /// The language of the first function, or else of the package file. A package with neither has no language.
    pub fn language(&self) -> Option<Language> {
        let has_package_file = |language: &Language| self.root.join(language.package_file()).exists();
        self.implementations()
            .find_map(Language::of_file)
            .or_else(|| [Language::Rust, Language::JavaScript].into_iter().find(has_package_file))
    }

    pub fn is_rust(&self) -> bool {
        self.language() == Some(Language::Rust)
    }

    /// `Cargo.toml` or `package.json`, if it is there and can be parsed.
    pub fn package_file(&self) -> Option<&Value> {
        self.package_file.get_or_init(|| self.language()?.read_package_file(&self.root)).as_ref()
    }

    pub fn package_name(&self) -> Option<&str> {
        let file = self.package_file()?;
        if self.is_rust() { &file["package"]["name"] } else { &file["name"] }.as_str()
    }

    /// Cargo is asked only for an inherited version, when the nearest workspace above does not give it.
    pub fn version(&self) -> Option<semver::Version> {
        let file = self.package_file()?;
        let inherited = || {
            let above = || Workspace::enclosing(&self.root).ok()??.version();
            let above = file["package"]["workspace"].is_null().then(above).flatten();
            above.or_else(|| CargoPackage::of(&self.root).ok().map(|cargo| cargo.package.version))
        };
        declared_version(file).or_else(|| file["package"]["version"].is_object().then(inherited)?)
    }

    /// The cargo features that the manifest and the command line turn on.
    pub fn features(&self) -> Vec<String> {
        let in_manifest = self.document.value["features"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let chosen = self.package_file().map(|file| FeatureChoice::current().for_crate(file));
        in_manifest.map(String::from).chain(chosen.unwrap_or_default()).collect()
    }

    pub fn library(&self) -> &Library {
        self.library.get_or_init(|| {
            let declared = self.package_file().map_or(&Value::Null, |file| &file["lib"]);
            let mut library = Library::new(self.root.join(declared["path"].as_str().unwrap_or("src/lib.rs")));
            library.is_linkable = declared["crate-type"]
                .as_array()
                .is_none_or(|kinds| kinds.iter().any(|kind| matches!(kind.as_str(), Some("lib" | "rlib" | "dylib"))));
            let mut table = self.package_file().map_or(Value::Null, |file| file["features"].clone());
            let features = self.features();
            if FeatureChoice::current().without_defaults
                && !features.iter().any(|feature| feature == "default")
                && let Some(table) = table.as_object_mut()
            {
                table.remove("default");
            }
            library.features = Features::new(&table, &features.into());
            let start = &self.document.value["start"];
            let start = start["implementation"].as_str().zip(start["function"].as_str());
            library.start = start.map(|(file, name)| (self.root.join(file), name.into()));
            library
        })
    }

    /// The manifest as data, if its structure allows.
    pub fn manifest(&self) -> Option<Manifest> {
        Manifest::deserialize(&self.document.value).ok()
    }

    /// The variables of the package's `.env` and then of `--env-file`, in order.
    pub fn dotenv(&self) -> Result<Vec<(String, String)>> {
        Ok([dotenv::read(&self.root.join(".env"))?, dotenv::extra_variables()?].concat())
    }

    /// This process's variables, with the package's `.env` supplying those that are not set.
    pub fn environment(&self) -> Result<Environment> {
        Ok(self.dotenv()?.into_iter().collect())
    }
}
